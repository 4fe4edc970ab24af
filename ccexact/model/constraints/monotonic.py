"""Monotonicity: a row that is no larger in any coordinate is in no higher cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.constraints.constraint import Constraint, Pairs, Violation
from ccexact.model.distances import strips
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# Every pair of rows is compared.
MAX_ROWS = 20_000


def check_comparable(problem: Problem) -> None:
    if problem.precomputed:
        raise InputError("monotonicity needs coordinates, not distances")
    if problem.n > MAX_ROWS:
        raise InputError(f"monotonicity takes at most {MAX_ROWS:,} rows")


def dominance(problem: Problem) -> Iterator[tuple[Array, Array]]:
    """Runs of rows, each with a table: is its row at most row j in every coordinate?"""
    axes = [np.unique(axis, return_inverse=True)[1] for axis in problem.points.numerators.T]
    for rows in strips(np.arange(problem.n), problem.n):
        below = np.ones((len(rows), problem.n), bool)
        for ranks in axes:
            below &= ranks[rows, None] <= ranks
        yield rows, below


@dataclass(frozen=True)
class Monotonic(Constraint):
    """The clusters can be ranked so that x ≤ y in every coordinate implies rank(x) ≤ rank(y).

    Cluster numbers are only names, so any ranking will do. Outliers are free. It needs
    coordinates, and takes up to 20,000 rows.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([[0, 0], [1, 1], [2, 2]], 2, [cc.Monotonic()])
        >>> cc.verify(problem, [0, 1, 0]).violations[0].rows
        (0, 1, 2)
    """

    name = "monotonic"
    anonymous = True

    def validate(self, problem: Problem) -> None:
        check_comparable(problem)

    def together(self, problem: Problem) -> Pairs:
        if problem.outliers:
            return ()
        first: dict[tuple[int, ...], int] = {}
        rows = enumerate(map(tuple, problem.points.numerators.tolist()))
        return [(j, i) for i, point in rows if (j := first.setdefault(point, i)) != i]

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        """One cycle of clusters, each of which has a row below a row of the next."""
        count = int(labels.max()) + 1
        # For each cluster, those that must rank lower, each with a pair of rows that says so.
        lower: dict[int, dict[int, tuple[int, int]]] = {c: {} for c in range(count)}
        pairs: Counter[int] = Counter()
        for rows, below in dominance(problem):
            own = labels[rows, None]
            at, above = np.nonzero(below & (own != labels) & (own >= 0) & (labels >= 0))
            arcs = labels[rows[at]] * count + labels[above]
            arcs, firsts, counts = np.unique(arcs, return_index=True, return_counts=True)
            pairs.update(dict(zip(arcs.tolist(), counts.tolist(), strict=True)))
            for i, j in zip(rows[at[firsts]].tolist(), above[firsts].tolist(), strict=True):
                lower[int(labels[j])].setdefault(int(labels[i]), (i, j))
        try:
            TopologicalSorter(lower).prepare()
        except CycleError as error:
            steps = [lower[b][a] for a, b in pairwise(error.args[1])]
            cycle = ", ".join(f"row {i} ≤ row {j}" for i, j in steps)
            message = f"the clusters cannot be ranked, since these lead round them: {cycle}"
            named = tuple(sorted({i for x in steps for i in x}))
            fewest = min(pairs[a * count + b] for a, b in pairwise(error.args[1]))
            return [Violation(self.name, message, named, fewest)]
        return []

    def describe(self) -> str:
        return "monotonic clusters"
