"""The distance term of PCKM-Mono. With soft links, a problem has that method's whole objective."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.arrays import dot
from ccexact.model.errors import InputError
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.reals.enclosure import BITS, Enclosure
from ccexact.model.stopping import poll

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


@dataclass(frozen=True)
class Preference(Objective):
    """The distance term of the method PCKM-Mono: (1/k)·Σ w·|s(x) − s(μ)|, which is rational.

    s adds up the coordinates, and μ is the weighted mean of the cluster of the row x. The mean is
    not the best centre here, so centres cannot be given, and a new row can make a cluster
    cheaper. The problem must state k.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([[0, 9], [9, 0], [1, 1]], 2, objective=cc.Preference())).labels
        [0, 0, 1]
    """

    name = "preference"

    def validate(self, problem: Problem) -> None:
        if problem.k is None:
            raise InputError("the preference objective divides by k, so give k")

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        poll()
        scores, weights = coordinate_sums(problem, rows), problem.weight_numerators[rows]
        mass, total = sum(weights.tolist()), dot(scores, weights)
        reach = 2 * mass * max(magnitude(scores), 1)
        spread = dot(abs(widened(scores, reach) * mass - total), weights)
        return Enclosure.of(Fraction(spread, mass * _denominator(problem)))

    def ceiling(self, problem: Problem) -> Fraction:
        # Splitting a cluster can raise its cost, though never beyond twice.
        return 2 * self.cluster_cost(problem, np.arange(problem.n)).high

    def floor_cost(self, problem: Problem, rows: Array) -> Fraction:
        # Wherever the mean ends up, these rows pay no less than at their median.
        scores = sorted(_scores(problem, rows))
        masses = list(accumulate(w for _, w in scores))
        median = next(s for (s, _), m in zip(scores, masses, strict=True) if 2 * m >= masses[-1])
        return Fraction(sum(w * abs(s - median) for s, w in scores), _denominator(problem))

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        raise InputError("under preference each centre is its cluster's mean, and cannot be given")


def coordinate_sums(problem: Problem, rows: Array) -> Array:
    """The numerator of s for each row."""
    points = problem.points.numerators[rows]
    return np.asarray(widened(points, problem.d * magnitude(points)).sum(axis=1))


def _scores(problem: Problem, rows: Array) -> list[tuple[int, int]]:
    """The numerators of s and of the weight, for each row."""
    sums = coordinate_sums(problem, rows).tolist()
    return list(zip(sums, problem.weight_numerators[rows].tolist(), strict=True))


def _denominator(problem: Problem) -> int:
    assert problem.k is not None
    return problem.k * problem.points.denominator * problem.weight_denominator
