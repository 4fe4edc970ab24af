"""Minimum bisection to two clusters of equal size, for any p > 1.

The vertices are to be split into equal halves with at most `cut` edges between them.
"""

import math
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np

from ccexact.generate.answers import Drawn
from ccexact.generate.decision import settle
from ccexact.generate.limits import check_size
from ccexact.generate.reduction import Reduction
from ccexact.generate.sources import GRAPH, random_graph, split_graph
from ccexact.io.dimacs import Graph
from ccexact.io.documents import Instance
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.errors import InputError
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.pnorm import MAX_P, PNorm
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import PRECISIONS
from ccexact.model.reals.powers import Column
from ccexact.model.text import exact_text
from ccexact.parameters import Parameter, number, whole

SOLUTION = "the vertices of one half"
PARAMETERS = (
    GRAPH,
    Parameter("cut", whole(0, 10**9), None, "the most edges between the halves", source=True),
    Parameter("p", number(1, MAX_P), 2, "the exponent of the cost, above 1"),
)


def reduce(graph: Graph, cut: int, p: Fraction) -> Reduction:
    n, edges = graph
    if p == 1:
        raise InputError("p must be above 1, since with p = 1 the cost does not show the cut")
    _check_even(n)
    check_size(n * (len(edges) + n), "coordinates")
    objective: Objective | str = "kmeans" if p == 2 else PNorm(p)
    points = np.zeros((n, len(edges)), np.int64)
    for column, (u, v) in enumerate(edges):
        points[[u - 1, v - 1], column] = 1
    # A coordinate of its own for each vertex makes the points a set.
    private = n if len({row.tobytes() for row in points}) < n else 0
    points = np.hstack([points, np.eye(n, private, dtype=np.int64)])
    threshold = _threshold(n // 2, p, len(edges), min(cut, len(edges)), private)

    def encode(half: list[int]) -> list[int]:
        side = set(half)
        if len(side) != n // 2 or not 1 <= min(side) <= max(side) <= n:
            raise InputError(f"a half has {n // 2} different vertices from 1 to {n}")
        if (crossing := sum((u in side) != (v in side) for u, v in edges)) > cut:
            raise InputError(f"this bisection cuts {crossing} edges, which is more than {cut}")
        return [int(v not in side) for v in range(1, n + 1)]

    return Reduction(
        Instance(Problem(points, 2, [Sizes([n // 2] * 2)], objective), threshold),
        encode,
        lambda labels: np.flatnonzero(labels == labels[0]) + 1,
    )


def _check_even(n: int) -> None:
    if n % 2 or n < 4:
        raise InputError(f"a bisection needs an even number of vertices, at least 4, not {n}")


def _threshold(half: int, p: Fraction, edges: int, cut: int, private: int) -> Fraction:
    """The cost at this cut or, if that is irrational, a short number below the next cut's cost."""
    columns = [Column.of([1] * ones + [0] * (half - ones), [1] * half, p) for ones in (1, 2)]
    for bits in PRECISIONS[:2]:
        one, two = (column.cost(bits) for column in columns)
        at, above = (one * (2 * c + private) + two * (edges - c) for c in (cut, cut + 1))
        if at.value is not None and at.high < above.low:
            return at.value
        if (room := above.low - at.high) > 0:
            scale = 10 ** len(str(math.ceil(4 / room)))
            return Fraction(round((at.high + room / 2) * scale), scale)
    raise InputError(f"p = {exact_text(p)} is so near 1 that the costs of two cuts look alike")


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` vertices, and a cut near the least that such graphs have."""
    graph = random_graph(rng, size, 4)
    return {"graph": graph, "cut": len(graph.edges) // 3}


def draw_answer(rng: Random, size: int, answer: bool, **_: object) -> Drawn:
    """Planted halves. For a no, the first random graph with as many edges that has none as good."""
    _check_even(size)
    count = min(2 * size, math.comb(size, 2) // 2)
    # A little below the least cut of most random graphs.
    cut = max(1, min(count // 4, count // 8 + 4))
    if answer:
        sides = [v % 2 for v in rng.sample(range(size), size)]
        half = [v for v, side in enumerate(sides, 1) if side]
        return Drawn({"graph": split_graph(rng, sides, count - cut, cut), "cut": cut}, half)
    while True:
        graph = split_graph(rng, [0] * size, count, 0)
        if not settle(reduce(graph, cut, Fraction(2)).instance):
            reason = f"an exact search shows that every bisection cuts more than {cut} edges"
            return Drawn({"graph": graph, "cut": cut}, reason=reason)
