"""The k-median objective: weighted Euclidean distances to each cluster's geometric median."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.objectives.rows import integer_offsets, remembered, row_weight, unshared
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import BITS, Enclosure
from ccexact.model.reals.medians import Cloud

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# The most pairings that a search for a congruence tries.
MAX_PAIRINGS = 100_000


@dataclass(frozen=True)
class KMedian(Objective):
    """The sum of w·‖x − c‖ over the rows x with weights w, where c is the geometric median.

    The centre may be anywhere; `KMedoids` keeps it on a row. The cost is usually irrational, and
    is then enclosed between two rationals. Ties are proved among clusters that are similar in
    shape, have a rational median, or are triangles of equal weights.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([[0, 0], [1, 1], [9, 9]], 2, objective=cc.KMedian()))
        >>> result.status, result.objective, round(float(result.upper_bound), 6)
        ('optimal', None, 1.414214)
    """

    name = "kmedian"
    regular = True

    def cloud(self, problem: Problem, rows: Array) -> Cloud:
        """The cluster, over the numerators of points and weights."""
        points, weights = problem.points.numerators[rows], problem.weight_numerators[rows]
        return Cloud.of(points.tolist(), weights.tolist())

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        if problem.d == 1:
            return PNorm(1).cluster_cost(problem, rows, bits)
        found = (
            self._solved(problem, rows)[0] if bits == BITS else self.cloud(problem, rows).cost(bits)
        )
        return found * _unit(problem)

    def _solved(self, problem: Problem, rows: Array) -> tuple[Enclosure, Sequence[Fraction]]:
        def solve() -> tuple[Enclosure, Sequence[Fraction]]:
            cloud = self.cloud(problem, rows)
            return cloud.cost(BITS), cloud.median()

        return remembered(problem, rows, self, solve)

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        if problem.d == 1:
            return PNorm(1).center(problem, rows)
        return [x / problem.points.denominator for x in self._solved(problem, rows)[1]]

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        gaps, scale = integer_offsets(problem, row, center)
        length = radicals.root(sum(x * x for x in gaps), bits)
        return length * (row_weight(problem, row) / scale)

    def difference_is(self, problem: Problem, a: Array, b: Array | None, value: Fraction) -> bool:
        """Each cost is a sum of roots, or a root times an unknown that its shape fixes."""
        known: list[radicals.Term] = [(-value / _unit(problem), 1)]
        triangles: dict[Fraction, list[radicals.Term]] = defaultdict(list)
        others = []
        for sign, rows in unshared(a, b):
            cloud = self.cloud(problem, rows)
            if cloud.rational_median is not None:
                known += radicals.product([(sign, 1)], cloud.terms(cloud.rational_median))
            elif (form := _fermat(cloud)) is None:
                others.append((sign, cloud))
            else:
                weight, size, ratio = sign * cloud.weights[0], *form
                if (rest := radicals.root(1 - ratio, 0).value) is None:
                    triangles[ratio].append((weight, size))
                else:
                    known += [(weight, size * (1 + rest) / 2), (weight, size * (1 - rest) / 2)]
        return all(map(radicals.is_zero, [known, *triangles.values()])) and _cancel(others)


def _unit(problem: Problem) -> Fraction:
    return Fraction(1, problem.points.denominator * problem.weight_denominator)


def _squared_distances(cloud: Cloud) -> Array:
    return np.array([((cloud.points - point) ** 2).sum(axis=1) for point in cloud.points], object)


def _fermat(cloud: Cloud) -> tuple[Fraction, Fraction] | None:
    """(s, r) such that three equal weights with a median inside cost √(s·(1 + √r)) each."""
    if len(cloud.weights) != 3 or len(set(cloud.weights)) != 1:
        return None
    a, b, c = _squared_distances(cloud)[[0, 1, 2], [1, 2, 0]]
    sixteen_areas = 2 * (a * b + b * c + c * a) - a * a - b * b - c * c
    return Fraction(a + b + c, 2), Fraction(3 * sixteen_areas, (a + b + c) ** 2)


def _cancel(signed: list[tuple[int, Cloud]]) -> bool:
    """Whether the costs cancel within each class of similar clusters."""
    sizes = [len(cloud.weights) for _, cloud in signed]
    if any(sizes.count(size) == 1 for size in sizes):
        return False
    classes: list[tuple[Array, list[radicals.Term]]] = []
    for sign, cloud in signed:
        # Squared distances in lowest terms, with the weights on the diagonal.
        table = _squared_distances(cloud)
        square, weight = math.gcd(*table.flat), math.gcd(*cloud.weights)
        table = table // square + np.diag(cloud.weights // weight)
        for other, terms in classes:
            if _congruent(table.tolist(), other.tolist()):
                terms.append((sign * weight, square))
                break
        else:
            classes.append((table, [(sign * weight, square)]))
    return all(radicals.is_zero(terms) for _, terms in classes)


def _congruent(a: list[list[int]], b: list[list[int]]) -> bool:
    """Whether some renumbering was found that turns one symmetric table into the other."""
    ours, theirs = ([sorted(row) for row in table] for table in (a, b))
    if sorted(ours) != sorted(theirs):
        return False
    waiting: list[list[int]] = [[]]
    for _ in range(MAX_PAIRINGS):
        if not waiting:
            break
        paired = waiting.pop()
        if (i := len(paired)) == len(a):
            return True
        for j in set(range(len(a))).difference(paired):
            images = enumerate([*paired, j])
            if ours[i] == theirs[j] and all(a[i][g] == b[j][h] for g, h in images):
                waiting.append([*paired, j])
    return False
