"""Graph colouring to feasibility under cannot-links.

All points are the same, so any feasible clustering meets the threshold 0.
"""

from fractions import Fraction
from random import Random
from typing import Any

from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.generate.reduction import Reduction
from ccexact.generate.sources import GRAPH, random_graph
from ccexact.io.dimacs import Graph
from ccexact.io.documents import Instance
from ccexact.model.constraints.links import CannotLink
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, whole

MAX_VERTICES = 100_000
SOLUTION = "the colour of each vertex"
PARAMETERS = (GRAPH, Parameter("k", whole(1, MAX_VALUES), 3, "the most colours"))


def reduce(graph: Graph, k: int) -> Reduction:
    n, edges = graph
    if not n:
        raise InputError("the graph has no vertex")
    check_size(n, "points", MAX_VERTICES)
    count = min(k, n)

    def encode(colors: list[int]) -> list[int]:
        if len(colors) != n or len(set(colors)) > k:
            raise InputError(f"a colouring gives each of the {n} vertices one of {k} colours")
        for u, v in edges:
            if colors[u - 1] == colors[v - 1]:
                raise InputError(f"the neighbours {u} and {v} have the same colour")
        # No cluster may be empty, so each spare colour takes a vertex from a larger class.
        firsts: dict[int, int] = {}
        labels = [firsts.setdefault(color, row) for row, color in enumerate(colors)]
        for row in [row for row in range(n) if labels[row] != row][: count - len(firsts)]:
            labels[row] = row
        return labels

    problem = Problem([0] * n, count, [CannotLink([(u - 1, v - 1) for u, v in edges])])
    return Reduction(Instance(problem, Fraction(0)), encode, lambda labels: labels + 1)


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` vertices, at about the density where three colours stop being enough."""
    return {"graph": random_graph(rng, size, 4)}
