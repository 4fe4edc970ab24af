"""Soft links, and Lloyd's iteration with their penalties."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftLink, SoftLinks, SoftMustLink
from ccexact.model.numbers import Array, Number
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, whole
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.heuristics.lloyd import fill_empty, lloyd

NO_GUARANTEE = "a heuristic, with no guarantee"
RESTARTS = Parameter("restarts", whole(), 1, "keep the best of this many runs")
ITERATIONS = Parameter("iterations", whole(), 100, "the most passes over the rows in a run")


def softened(problem: Problem, penalty: Number) -> Problem:
    """The problem in which each hard link may be broken at this price."""
    soft = {MustLink: SoftMustLink, CannotLink: SoftCannotLink}
    return problem.replace(
        constraints=[
            soft[type(c)](c.pairs, penalty) if isinstance(c, Links) else c
            for c in problem.constraints
        ]
    )


def links_of(problem: Problem) -> list[SoftLink]:
    """Every must-link and cannot-link. A hard one has the penalty 1."""
    constraints = [c for c in problem.constraints if isinstance(c, Links | SoftLinks)]
    return list(softened(problem.replace(constraints=constraints), 1).soft_links)


def passes(
    centers: Array,
    costs: Callable[[Array], Array],
    geometry: Geometry,
    links: Sequence[SoftLink],
    unit: Fraction,
    iterations: int,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """The labels after each pass, in which the rows in turn take their cheapest cluster.

    `costs` gives each row's cost in each cluster from the centres, in this `unit`. A row also
    pays for the links that it would break with rows that have a cluster.
    """
    # For each linked row, what it saves by sharing a cluster with each of its partners.
    savings: dict[int, list[tuple[int, float]]] = {}
    for i, j, joins, penalty in links:
        price = float(min(penalty / unit, Fraction(10**100))) * (1 if joins else -1)
        for a, b in ((i, j), (j, i)) if i != j else ():
            savings.setdefault(a, []).append((b, price))
    last = np.full(len(geometry.points), -1)

    def assign(centers: Array) -> Array:
        table, rows = costs(centers), rng.permutation(list(savings)).astype(int)
        nearest = table.argmin(axis=1)
        labels: Array = nearest.copy()
        labels[rows] = last[rows]
        for row in until_stopped(rows.tolist()):
            paid = np.zeros(table.shape[1])
            for other, price in savings[row]:
                if labels[other] >= 0:
                    # Charging each broken link keeps a huge price from swamping the distances.
                    shared = np.arange(len(paid)) == labels[other]
                    paid += abs(price) * (shared != (price > 0))
            labels[row] = (table[row] + (paid - paid.min())).argmin()
        labels[labels < 0] = nearest[labels < 0]
        fill_empty(labels, table[np.arange(len(labels)), labels], len(centers))
        last[:] = labels
        return labels

    return lloyd(centers, assign, lambda x: geometry.centers(x, len(centers)), iterations)


def components(n: int, pairs: Sequence[tuple[int, int]]) -> Array:
    """The group of each row, when each pair joins two."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(pairs, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(n, n))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
