"""Graph colouring to feasibility under cannot-links.

All points are the same, so any feasible clustering meets the threshold 0.
"""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import combinations
from random import Random
from typing import Any

from ccexact.generate.answers import AlwaysYes, Drawn
from ccexact.generate.decision import settle
from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.generate.reduction import Reduction
from ccexact.generate.sources import GRAPH, random_graph, split_graph
from ccexact.io.dimacs import Graph
from ccexact.io.documents import Instance
from ccexact.model.constraints.links import CannotLink
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, whole

MAX_VERTICES = 100_000
# The vertices that make a drawn graph impossible to colour.
CORE = 12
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


def draw_answer(rng: Random, size: int, answer: bool, k: int) -> Drawn:
    """A planted colouring. For a no, a few vertices get edges until they cannot be coloured."""
    colors = [v % k + 1 for v in rng.sample(range(size), size)]
    room = sum(a != b for a, b in combinations(colors, 2))
    # About as many edges as a random graph can have and still be coloured.
    count = min(round(0.7 * size * k * math.log(k)), 3 * room // 4)
    graph = split_graph(rng, colors, 0, count)
    if answer:
        return Drawn({"graph": graph}, colors)
    if size <= k:
        raise AlwaysYes(f"{k} colours are enough for {size} vertices")
    core = sorted(rng.sample(range(1, size + 1), min(size, max(CORE, k + 1))))
    pairs = list(combinations(range(1, len(core) + 1), 2))
    rng.shuffle(pairs)

    def too_many(end: int) -> bool:
        return not settle(reduce(Graph(len(core), tuple(pairs[:end])), k).instance)

    # All the pairs are too many, since the core has more than k vertices.
    end = bisect_left(range(len(pairs)), True, math.comb(k + 1, 2), key=too_many)
    edges = {(core[u - 1], core[v - 1]) for u, v in pairs[:end]}
    others = [edge for edge in graph.edges if edge not in edges]
    edges.update(rng.sample(others, max(count - end, 0)))
    reason = f"the vertices {', '.join(map(str, core))} alone need more than {k} colours"
    return Drawn({"graph": Graph(size, tuple(sorted(edges)))}, reason=reason)
