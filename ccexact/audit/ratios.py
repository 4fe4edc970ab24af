"""A priced answer against what is known of the optimum: bounds on their ratio, and a verdict."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import Literal, TypeAlias

import numpy as np

from ccexact.audit.priced import Priced, at_best_centers, cost_of, cost_terms
from ccexact.model.clustering import compare, cost
from ccexact.model.numbers import Array, decimal_text
from ccexact.model.objectives.metric import Metric
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import PRECISIONS, Enclosure
from ccexact.model.stopping import limited
from ccexact.model.text import exact_text

# The only float is infinity: no upper bound, or a positive cost against an optimum of 0.
Ratio: TypeAlias = Fraction | float
ONE = Fraction(1)
# Two ends within this factor enclose one irrational number.
CLOSE = 1 + Fraction(1, 2**64)


@dataclass(frozen=True)
class Judgement:
    """Whether cost ≤ factor·optimum. `low` and `high` enclose cost/optimum."""

    verdict: Literal["holds", "violated", "undecided"]
    low: Ratio = ONE
    high: Ratio = math.inf


def judge(
    problem: Problem,
    priced: Priced,
    factor: Fraction,
    bounds: Enclosure,
    best: Array | None = None,
    proved: bool = False,
) -> Judgement:
    """For an answer that breaks nothing, or only what it may. `bounds` enclose the optimum.

    Their upper end is the cost of `best`, if that is given, and it may be `proved` optimal.
    Only a close call prices anything again.
    """
    paid, sure, least = priced.cost, priced.doubt is None, priced.least_ratio
    if paid is None:
        return Judgement("undecided", least)
    if sure and least and paid.high < bounds.low:
        raise AssertionError("an answer is cheaper than a proved bound")
    low = max(least, paid.low / bounds.high) if bounds.high else math.inf if paid.low else ONE
    high: Ratio = math.inf
    if sure and (bounds.low or not paid.high):
        high = paid.high / bounds.low if bounds.low else ONE
    if low <= factor and high > 1:
        with limited():
            if best is not None and sure and proved and low <= 1:
                high = ONE if excess(problem, priced, best, ONE) == 0 else high
            if best is not None and high > factor and paid.high * CLOSE >= factor * bounds.high:
                sign = excess(problem, priced, best, factor)
                if sign == 1 and priced.settled:
                    return Judgement("violated", factor, high)
                high = factor if sure and proved and sign in (-1, 0) else high
            if sure and high > factor and paid.low <= factor * bounds.low:
                high = factor if excess(problem, priced, bounds.low, factor) in (-1, 0) else high
    if low > factor:
        return Judgement("violated", low, high)
    return Judgement("holds" if high <= factor else "undecided", low, high)


def excess(
    problem: Problem, priced: Priced, base: Array | Fraction, factor: Fraction
) -> int | None:
    """The sign of what the labels pay minus `factor` times a value or a clustering's cost."""
    labels, centers = priced.labels, priced.centers
    assert labels is not None
    # Enclosures never show that irrational costs tie, but `compare` may.
    bare = priced.sites is None and (centers is None or at_best_centers(problem, labels, centers))
    if bare and factor == 1 and isinstance(base, np.ndarray) and (labels == base).all():
        return 0
    if isinstance(problem.objective, Metric):
        theirs = [(base, 1)] if isinstance(base, Fraction) else cost_terms(problem, base)
        scaled = [(coefficient * factor, radicand) for coefficient, radicand in theirs]
        return radicals.sign(radicals.minus(cost_terms(problem, labels, priced.sites), scaled))
    if bare and (factor == 1 or isinstance(base, Fraction)):
        return compare(problem, labels, base * factor if isinstance(base, Fraction) else base)
    for bits in PRECISIONS:
        other = Enclosure.of(base) if isinstance(base, Fraction) else cost(problem, base, bits)
        if (sign := cost_of(problem, priced, bits).compare(other * factor)) is not None:
            return sign
    return None


def ratio_text(value: Ratio, rounding: str = ROUND_FLOOR) -> str:
    """Six digits, and more near 1, so that a tiny excess still shows."""
    if not isinstance(value, Fraction):
        return "infinity"
    if 1 < value < 2:
        return exact_text(1 + Fraction(decimal_text(value - 1, 5, rounding)))
    return decimal_text(value, 6, rounding)


def range_text(low: Ratio, high: Ratio) -> str:
    """One number only where the ratio is known."""
    if low == high or (isinstance(low, Fraction) and high <= low * CLOSE):
        return ratio_text(low)
    return f"between {ratio_text(low)} and {ratio_text(high, ROUND_CEILING)}"
