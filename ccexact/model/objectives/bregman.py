"""Bregman divergences D(x, c) from a row to its centre. The best centre is always the mean."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.errors import InputError
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.objectives.rows import row_weight, unshared
from ccexact.model.reals import logarithms
from ccexact.model.reals.enclosure import BITS, ZERO, Enclosure
from ccexact.model.reals.logarithms import Log

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


class Bregman(Objective):
    """A divergence that adds over the coordinates, and whose cluster costs are logarithms."""

    @abstractmethod
    def _column_logs(self, values: list[int], weights: list[int]) -> list[Log]:
        """The cost of one coordinate of a cluster, in `_unit`."""

    @abstractmethod
    def _unit(self, problem: Problem) -> Fraction:
        """What a cost of 1 in numerators is worth."""

    @abstractmethod
    def _divergence(self, x: int, c: int, scale: int, bits: int) -> Enclosure:
        """D(x/scale, c/scale), for x ≠ c and c > 0."""

    def _logs(self, problem: Problem, rows: Array) -> list[Log]:
        """The cluster's cost. Constant columns cost 0 and give none; any other costs more."""
        weights = problem.weight_numerators[rows].tolist()
        columns = problem.points.numerators[rows].T.tolist()
        return [log for x in columns if min(x) < max(x) for log in self._column_logs(x, weights)]

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        if not (logs := self._logs(problem, rows)):
            return ZERO
        return logarithms.positive_sum(logs, 0, bits) * self._unit(problem)

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        return KMeans().center(problem, rows)

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        total, unit = ZERO, problem.points.denominator
        for top, c in zip(problem.points.numerators[row].tolist(), center, strict=True):
            x, at = top * c.denominator, c.numerator * unit
            if x != at:
                if at <= 0:
                    raise InputError(f"{self.name}: row {row} has no finite cost at a centre ≤ 0")
                total += self._divergence(x, at, unit * c.denominator, bits)
        return total * row_weight(problem, row)

    def difference_is(self, problem: Problem, a: Array, b: Array | None, value: Fraction) -> bool:
        # The difference is a multiple of the logarithm of a rational, so it is 0 or irrational.
        return value == 0 and logarithms.is_zero(
            (sign * c, x) for sign, rows in unshared(a, b) for c, x in self._logs(problem, rows)
        )

    def _refuse(self, wrong: Array, cause: str) -> None:
        for i, j in np.argwhere(wrong)[:1]:
            raise InputError(f"points, row {i}: the value in column {j} is {cause}")


@dataclass(frozen=True)
class KL(Bregman):
    """The generalised Kullback–Leibler divergence Σ x·ln(x/c) − x + c from a row x to its centre c.

    The centre is the cluster's mean. Values must not be negative, 0·ln 0 is 0, and rows need not
    add up to 1. A cost is 0 or irrational, and all ties between costs are proved.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([1, 5, 10], 2, objective=cc.KL()))
        >>> result.status, result.labels
        ('optimal', [0, 1, 1])
    """

    name = "kl"
    regular = True

    def validate(self, problem: Problem) -> None:
        self._refuse(problem.points.numerators < 0, "negative, where kl has no meaning")

    def _unit(self, problem: Problem) -> Fraction:
        return Fraction(1, problem.points.denominator * problem.weight_denominator)

    def _column_logs(self, values: list[int], weights: list[int]) -> list[Log]:
        mass = sum(map(mul, values, weights))
        own = [(w * x, x) for x, w in zip(values, weights, strict=True) if x]
        return [*own, (-mass, mass), (mass, sum(weights))]

    def _divergence(self, x: int, c: int, scale: int, bits: int) -> Enclosure:
        if x == 0:
            return Enclosure.of(Fraction(c, scale))
        return logarithms.positive_sum([(x, x), (-x, c)], c - x, bits) * Fraction(1, scale)


@dataclass(frozen=True)
class ItakuraSaito(Bregman):
    """The Itakura–Saito divergence Σ x/c − ln(x/c) − 1 from a row x to its centre c.

    The centre is the cluster's mean, and values must be positive. A cost is 0 or irrational, and
    all ties between costs are proved.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([1, 5, 20], 2, objective=cc.ItakuraSaito()))
        >>> result.status, result.labels
        ('optimal', [0, 1, 1])
    """

    name = "itakura_saito"
    regular = True

    def validate(self, problem: Problem) -> None:
        cause = "not positive, where itakura_saito has no meaning"
        self._refuse(problem.points.numerators <= 0, cause)

    def _unit(self, problem: Problem) -> Fraction:
        return Fraction(1, problem.weight_denominator)

    def _column_logs(self, values: list[int], weights: list[int]) -> list[Log]:
        mass, weight = sum(map(mul, values, weights)), sum(weights)
        own = [(-w, x) for x, w in zip(values, weights, strict=True)]
        return [*own, (weight, mass), (-weight, weight)]

    def _divergence(self, x: int, c: int, scale: int, bits: int) -> Enclosure:
        return logarithms.positive_sum([(c, c), (-c, x)], x - c, bits) * Fraction(1, c)
