"""The objectives that need only distances. None assumes the triangle inequality."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.arrays import rational_matrix
from ccexact.model.distances import (
    center_keys,
    denominator,
    floors,
    keys,
    shortfalls,
    strips,
    term,
    weighted_keys,
    whole_roots,
)
from ccexact.model.errors import InputError
from ccexact.model.extremes import best_center, medoid_candidates, widest
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.rows import offsets, remembered, row_weight
from ccexact.model.reals.enclosure import BITS, ROUGH_BITS, ZERO, Enclosure
from ccexact.model.reals.radicals import Term, is_zero, minus, root, root_sum, sign

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# An exact term takes about as long as this many keys.
_TERM_WORK = 8
# The pairs of a larger cluster are added up in 64 bits, unless a comparison needs more.
_MANY_ROWS = 1000


class Metric(Objective):
    """A cost that is a sum of multiples of distances, so ties can be decided."""

    metric = True

    @abstractmethod
    def terms(self, problem: Problem, rows: Array) -> list[Term]:
        """The exact cost of a cluster, as multiples of square roots."""

    def total_terms(self, problem: Problem, labels: Array) -> list[Term]:
        if problem.sites:
            return problem.sites.terms(problem, labels)
        costs = [self.terms(problem, rows) for rows in clusters_of(labels)]
        if self.bottleneck:
            return max(costs, key=lambda cost: cost[0][0] ** 2 * cost[0][1])
        return [x for cost in costs for x in cost]

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        return remembered(
            problem, rows, (self, bits), lambda: root_sum(self.terms(problem, rows), bits)
        )

    def difference_is(self, problem: Problem, a: Array, b: Array | None, value: Fraction) -> bool:
        other = [] if b is None else self.total_terms(problem, b)
        return is_zero(minus(self.total_terms(problem, a), [*other, (value, 1)]))

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        raise InputError(f"{self.name} has no centres")


class Centered(Metric):
    """Each cluster is served by the best of its own rows.

    With sites only the totals have a meaning, and those take an assignment for `labels`.
    """

    def total_cost(self, problem: Problem, labels: Array, bits: int = BITS) -> Enclosure:
        if problem.sites:
            return root_sum(self.total_terms(problem, labels), bits)
        return super().total_cost(problem, labels, bits)

    @abstractmethod
    def center_row(self, problem: Problem, rows: Array) -> int:
        """The row that serves the cluster; the first, if several are equally good."""

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction] | None:
        return None if problem.precomputed else problem.points[self.center_row(problem, rows)]

    def ceiling(self, problem: Problem) -> Fraction:
        _without_sites(problem)
        # A part may lose the row that served it best, but none is farther than the farthest.
        rows = np.arange(problem.n)
        far = [keys(problem, strip, rows).max(axis=1) for strip in strips(rows, problem.n)]
        terms = (
            term(problem, x, row_weight(problem, i)) for i, x in enumerate(np.concatenate(far))
        )
        paid = [root_sum([x]).high for x in terms]
        return max(paid) if self.bottleneck else sum(paid, Fraction(0))

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        if problem.precomputed:
            raise InputError("a distance matrix has no coordinates to measure from a centre")
        if problem.rational_distances:
            table, bottom = center_keys(problem, np.array([row]), rational_matrix([list(center)]))
            return Enclosure.of(Fraction(int(table[0, 0]), bottom) * row_weight(problem, row))
        square = sum(x * x for x in offsets(problem, row, center))
        return root(square, bits) * row_weight(problem, row)


@dataclass(frozen=True)
class KMedoids(Centered):
    """The sum of weight × distance from each row to its medoid, the best row of its own cluster.

    It needs only distances, and all ties are proved. With `Sites`, the centres come from those
    candidates instead, which gives k-median and facility location.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([0, 1, 3, 20], 2, objective=cc.KMedoids()))
        >>> result.objective, result.labels
        (Fraction(3, 1), [0, 0, 0, 1])
    """

    name = "kmedoids"

    def center_row(self, problem: Problem, rows: Array) -> int:
        _without_sites(problem)
        return remembered(problem, rows, self, lambda: self._medoid(problem, np.asarray(rows)))

    def _medoid(self, problem: Problem, rows: Array) -> int:
        if len(candidates := medoid_candidates(problem, rows)) == 1:
            return int(candidates[0])
        sums, _ = _distance_sums(problem, rows, candidates)
        # Each distance is short by less than a unit, so only these rows can be the best.
        slack = 0 if problem.rational_distances else sum(problem.weight_numerators[rows].tolist())
        close = candidates[sums <= sums.min() + slack].tolist()
        if not slack or len(close) == 1:
            return int(close[0])
        places = {tuple(problem.points.numerators[j].tolist()): j for j in reversed(close)}
        costs = {j: _star(problem, rows, j) for j in sorted(places.values())}
        return int(min(costs, key=cmp_to_key(lambda i, j: sign(minus(costs[i], costs[j])))))

    def terms(self, problem: Problem, rows: Array) -> list[Term]:
        return _star(problem, rows, self.center_row(problem, rows))

    def floor_cost(self, problem: Problem, rows: Array) -> Fraction:
        # Any row may yet join the cluster and be its medoid.
        sums, unit = _distance_sums(problem, rows, np.arange(problem.n))
        return int(sums.min()) * unit


@dataclass(frozen=True)
class KCenter(Centered):
    """The largest weight × distance from a row to its centre, the best row of its own cluster.

    It needs only distances, and all ties are proved. With `Sites`, the centres come from those
    candidates instead, which gives k-supplier.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 3, 20], 2, objective=cc.KCenter())).objective
        Fraction(2, 1)
    """

    name = "kcenter"
    bottleneck = True

    def center_row(self, problem: Problem, rows: Array) -> int:
        return self._best(problem, rows)[0]

    def _best(self, problem: Problem, rows: Array) -> tuple[int, int]:
        _without_sites(problem)
        return remembered(problem, rows, self, lambda: best_center(problem, rows))

    def terms(self, problem: Problem, rows: Array) -> list[Term]:
        return [level_term(problem, self._best(problem, rows)[1])]

    def floor_cost(self, problem: Problem, rows: Array) -> Fraction:
        # Any row may yet join the cluster and be its centre.
        key = _radii(problem, rows, np.arange(problem.n)).min()
        return root_sum([level_term(problem, key)], ROUGH_BITS).low


@dataclass(frozen=True)
class Diameter(Metric):
    """The largest distance between two rows of one cluster.

    It needs only distances and takes no weights. All ties are proved.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 3, 20], 2, objective=cc.Diameter())).objective
        Fraction(3, 1)
    """

    name = "diameter"
    regular = True
    bottleneck = True

    def validate(self, problem: Problem) -> None:
        if problem.weights is not None:
            raise InputError("weights have no meaning for the diameter, which is one distance")

    def terms(self, problem: Problem, rows: Array) -> list[Term]:
        key, _, _ = remembered(problem, rows, self, lambda: widest(problem, rows))
        return [level_term(problem, key)]


@dataclass(frozen=True)
class Pairwise(Metric):
    """The sum of w·w'·distance over the unordered pairs of rows that share a cluster.

    w and w' are the two rows' weights. It needs only distances, and all ties are proved.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 3, 20], 2, objective=cc.Pairwise())).objective
        Fraction(6, 1)
    """

    name = "pairwise"
    regular = True

    def terms(self, problem: Problem, rows: Array) -> list[Term]:
        if problem.rational_distances:
            return [(self.cluster_cost(problem, rows).low, 1)]
        return [
            (coefficient * row_weight(problem, rows[i]), radicand)
            for strip in strips(np.arange(1, len(rows)), _TERM_WORK * len(rows))
            for i in strip
            for coefficient, radicand in _star(problem, rows[:i], rows[i])
        ]

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        weights = problem.weight_numerators.astype(object)
        if problem.rational_distances:
            sums, unit = _distance_sums(problem, rows, rows)
            return Enclosure.of((weights[rows] @ sums) * unit / (2 * problem.weight_denominator))
        if len(rows) > _MANY_ROWS and bits == BITS and _has_irrational(problem, rows):
            return _rough_pairs(problem, rows)
        low = lost = 0
        for strip in strips(rows, len(rows)):
            table = keys(problem, strip, rows)
            rounded, unit = floors(problem, table, bits)
            low += weights[strip] @ rounded @ weights[rows]
            lost += weights[strip] @ shortfalls(problem, table, rounded, bits) @ weights[rows]
        unit /= 2 * problem.weight_denominator**2
        return Enclosure(low * unit, (low + lost) * unit)


def _without_sites(problem: Problem) -> None:
    if problem.sites:
        raise InputError("with sites, a cluster has a cost only together with its site")


def level_term(problem: Problem, key: int) -> Term:
    """The weight × distance that has this key."""
    return term(problem, key, Fraction(1, problem.weight_denominator))


def _has_irrational(problem: Problem, rows: Array) -> bool:
    """Whether a distance from the first row is irrational. Then so is the sum of all pairs."""
    table = keys(problem, rows[:1], rows)
    return bool((whole_roots(table) ** 2 != table).any())


def _rough_pairs(problem: Problem, rows: Array) -> Enclosure:
    """The pairwise cost, with each distance rounded to 30 bits of the longest in its strip."""
    weights, total = problem.weight_numerators, ZERO
    weights = widened(weights, (magnitude(weights) * len(rows)) ** 2 << 31)
    for strip in strips(rows, len(rows)):
        table = keys(problem, strip, rows)
        shift = (60 - magnitude(table).bit_length()) // 2
        roots = whole_roots(table << 2 * shift if shift >= 0 else table >> -2 * shift)
        low = int(weights[strip] @ (roots @ weights[rows]))
        lost = int(weights[strip] @ ((table > 0) @ weights[rows]))
        total += Enclosure(Fraction(low), Fraction(low + lost)) * Fraction(2) ** -shift
    return total * Fraction(1, 2 * denominator(problem) * problem.weight_denominator**2)


def _star(problem: Problem, rows: Array, center: int) -> list[Term]:
    terms: list[Term] = []
    for run in strips(rows, _TERM_WORK):
        column = keys(problem, run, np.array([center]))[:, 0].tolist()
        weights = problem.weight_numerators[run].tolist()
        bottom = problem.weight_denominator * denominator(problem)
        scales = {w: Fraction(w, bottom) for w in set(weights)}
        pairs = zip(weights, column, strict=True)
        if problem.rational_distances:
            terms.append((Fraction(sum(w * x for w, x in pairs), bottom), 1))
        else:
            terms += [(scales[w], x) for w, x in pairs]
    return terms


def _distance_sums(problem: Problem, rows: Array, centers: Array) -> tuple[Array, Fraction]:
    """Σ w·distance from the rows to each centre, in the returned unit, rounded down."""
    weights, sums = problem.weight_numerators[rows], []
    unit = Fraction(1, denominator(problem))
    for strip in strips(centers, len(rows)):
        table = keys(problem, rows, strip)
        if problem.rational_distances:
            table = widened(table, max(magnitude(table), 1) * magnitude(weights) * len(rows))
        else:
            table, unit = floors(problem, table, ROUGH_BITS)
        sums.append((weights.astype(table.dtype) @ table).astype(object))
    return np.concatenate(sums), unit / problem.weight_denominator


def _radii(problem: Problem, rows: Array, centers: Array) -> Array:
    """The key of the largest w·distance from the rows to each centre."""
    tables = (weighted_keys(problem, rows, strip) for strip in strips(centers, len(rows)))
    return np.concatenate([table.max(axis=0) for table in tables])
