"""The p-norm objective: Σ w·‖x − c‖_p^p around each cluster's p-centroid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import Points
from ccexact.model.numbers import Array, Number, exact, integer
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.rows import integer_offsets, row_weight, unshared, weighted
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.algebraic import sign_of_costs
from ccexact.model.reals.enclosure import BITS, Enclosure
from ccexact.model.reals.powers import Column
from ccexact.model.text import exact_text

MAX_P = 64
MAX_NUMERATOR = 1000
MAX_BITS = 1_000_000


@dataclass(frozen=True, init=False)
class PNorm(Objective):
    """The sum of w·Σ|x − c|^p over the rows x with weights w, where c is the best centre.

    That centre, the p-centroid, is found for each coordinate on its own. p = 2 is k-means, and
    p = 1 has the lowest median of each coordinate. All ties are proved for p = 1, 2 and 3.

    Parameters:
        p: A rational from 1 to 64, whose numerator is at most 1,000. Write `"4/3"`, since the
            float 1.3333333333333333 is a much longer fraction.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 9], 2, objective=cc.PNorm(3))).objective
        Fraction(2, 1)
    """

    name = "pnorm"
    regular = True
    p: Fraction

    def __init__(self, p: Number) -> None:
        power = exact(p, "p")
        if not 1 <= power <= MAX_P:
            raise InputError(f"p must be from 1 to {MAX_P}, not {shown(p)}")
        if power.numerator > MAX_NUMERATOR:
            raise InputError(
                f"p = {shown(p)} has a numerator above {MAX_NUMERATOR}; "
                "write a short fraction, such as 4/3"
            )
        object.__setattr__(self, "p", power)

    def describe(self) -> str:
        return f"pnorm with p = {exact_text(self.p)}"

    def columns(self, problem: Problem, rows: Array) -> list[Column]:
        """The cluster's coordinates, over the numerators of points and weights."""
        weights = problem.weight_numerators[rows].tolist()
        return [Column.of(x, weights, self.p) for x in problem.points.numerators[rows].T.tolist()]

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        costs = [x.cost(bits, problem.points.denominator) for x in self.columns(problem, rows)]
        return sum(costs[1:], costs[0]) * Fraction(1, problem.weight_denominator)

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        found = [x.centroid(BITS) for x in self.columns(problem, rows)]
        return [(x.low + x.high) / (2 * problem.points.denominator) for x in found]

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        gaps, scale = integer_offsets(problem, row, center)
        power, degree = self.p.numerator, self.p.denominator
        if degree == 1:
            return weighted(problem, row, sum(abs(x) ** power for x in gaps), scale**power)
        terms = [(row_weight(problem, row), Fraction(abs(x), scale) ** power) for x in gaps]
        return radicals.root_sum(terms, bits, degree)

    def difference_sign(
        self, problem: Problem, a: Array, b: Array | None, value: Fraction
    ) -> int | None:
        """The exact sign of total(a) − total(b) − value, or None if it is out of reach."""
        signed = [(s, x) for s, rows in unshared(a, b) for x in self.columns(problem, rows)]
        value *= problem.weight_denominator
        return sign_of_costs(signed, self.p, problem.points.denominator, value)

    def difference_is(self, problem: Problem, a: Array, b: Array | None, value: Fraction) -> bool:
        return self.difference_sign(problem, a, b, value) == 0


def p_centroid(
    values: Iterable[Number], p: Number, weights: Iterable[Number] | None = None, bits: int = BITS
) -> Enclosure:
    """Enclose the number c that minimises Σ w·|x − c|^p, to any precision.

    Parameters:
        values: The numbers x.
        p: The exponent, as in `PNorm`. For p = 1, c is the lowest median.
        weights: A positive number w for each value. They are 1 by default.
        bits: The enclosure is at most 2^−bits wide. The most is 1,000,000.

    Returns:
        Two rationals with c between them.

    Examples:
        >>> import ccexact as cc
        >>> near = cc.p_centroid([0, 1, 7], p=3, bits=500)
        >>> round(float(near.low), 6), near.high - near.low <= 2**-500
        (3.165151, True)
    """
    if integer(bits, "bits") > MAX_BITS:
        raise InputError(f"bits must be at most {MAX_BITS:,}")
    column, denominator = _column(values, p, weights)
    return column.centroid(int(bits)) * Fraction(1, denominator)


def centroid_exceeds(
    values: Iterable[Number], p: Number, h: Number, weights: Iterable[Number] | None = None
) -> bool:
    """Decide exactly whether the p-centroid is above a threshold (Lin's problem p-LC).

    The answer is exact for every p, also when the centroid equals the threshold.

    Parameters:
        values: The numbers whose centroid is meant.
        p: The exponent, as in `PNorm`.
        h: The threshold.
        weights: A positive number for each value. They are 1 by default.

    Returns:
        Whether the centroid is strictly greater than `h`.

    Examples:
        >>> import ccexact as cc
        >>> cc.centroid_exceeds([20, 26, 0], "3/2", 18)  # √2 + √8 = √18, so the centroid is 18
        False
        >>> cc.centroid_exceeds([20, 26, 0], "3/2", "17.999999999999999999999999")
        True
    """
    column, denominator = _column(values, p, weights)
    return column.slope_sign(exact(h, "h") * denominator - column.origin) < 0


def _column(values: Points, p: Number, weights: Points | None) -> tuple[Column, int]:
    objective = PNorm(p)
    problem = Problem(values, 1, objective=objective, weights=weights)
    if problem.d != 1:
        raise InputError(f"expected one column of values, not {problem.d}")
    return objective.columns(problem, np.arange(problem.n))[0], problem.points.denominator
