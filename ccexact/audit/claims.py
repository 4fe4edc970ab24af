"""Whether a claimed cost is the exact one, a rounding of it, a float computation of it, or wrong.

None of this bears on a verdict, which is about the exact cost.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from ccexact.audit.priced import Priced, cost_of
from ccexact.audit.ratios import CLOSE
from ccexact.model.conversion import as_text
from ccexact.model.display import percent_text
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import MAX_RESULT_DIGITS, Number, decimal_text, exact, fraction_text
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import PRECISIONS, Enclosure
from ccexact.model.reals.radicals import root_sum
from ccexact.model.stopping import limited

DOUBLE, SINGLE = Fraction(1, 2**53), Fraction(1, 2**24)
# As shares of the cost: what any float computation may be off by, and what none may.
LEAST_ERROR, MOST_ERROR = Fraction(1, 10**9), Fraction(1, 1000)
# A shorter decimal is the text of some float32, wherever it came from.
SINGLE_DIGITS = 7


@dataclass(frozen=True)
class Claim:
    """`rounding` is half a unit in the last place shown, or None if the claim is meant exactly."""

    value: Fraction
    text: str
    rounding: Fraction | None = None
    is_single: bool = False


def read_claim(claimed: Number) -> Claim:
    value = exact(claimed, "claimed cost", MAX_RESULT_DIGITS)
    if isinstance(claimed, Fraction | int | np.integer) or "/" in as_text(claimed):
        return Claim(value, _short(fraction_text(value), value))
    text = as_text(claimed).strip()
    _, digits, last = Decimal(text).as_tuple()
    rounding = Fraction(10) ** int(last) / 2
    if "." not in text:
        # 2370690 may well be rounded, but 1 is no rounding of 2/3 that anyone would accept.
        rounding = min(rounding, abs(value) * MOST_ERROR, Fraction(1, 2))
    single = isinstance(claimed, np.float32) or (len(digits) >= SINGLE_DIGITS and _fits(value))
    return Claim(value, _short(text, value), rounding, single)


def judge_claim(problem: Problem, priced: Priced, claim: Claim) -> tuple[bool | None, str]:
    """Whether the claim matches the answer's cost, or None if that is not known, and why."""
    assert priced.cost is not None
    matches, why = _judge(problem, priced, priced.cost, claim)
    if matches is None and priced.settled:
        with limited():
            matches, why = _judge(problem, priced, cost_of(problem, priced, PRECISIONS[1]), claim)
    return matches, f"{claim.text} {why}"


def _short(text: str, value: Fraction) -> str:
    return text if len(text) <= 40 else f"about {decimal_text(value)}"


def _fits(value: Fraction) -> bool:
    """Whether it is a float32, printed as one or, as scikit-learn's are, as a double."""
    if not 1e-37 < abs(value) < 1e38:
        return False
    single = np.float32(float(value))
    return value == exact(single) or float(value) == float(single)


def _judge(
    problem: Problem, priced: Priced, cost: Enclosure, claim: Claim
) -> tuple[bool | None, str]:
    if cost.value == claim.value:
        return True, "matches exactly"
    overlaps = False
    for margin, why in _margins(problem, cost.high, claim):
        low, high = claim.value - margin, claim.value + margin
        overlaps = Enclosure(low, high).compare(cost) in (0, None)
        if overlaps and (cost.high <= cost.low * CLOSE or low <= cost.low <= cost.high <= high):
            return True, f"matches {why}"
    if overlaps:
        return None, "cannot be compared, since the cost is not known closely enough"
    return False, f"does not match the cost: {_fault(problem, priced, cost, claim)}"


def _margins(problem: Problem, cost: Fraction, claim: Claim) -> Iterator[tuple[Fraction, str]]:
    """How far off the claim may be under each explanation, from the strictest to the loosest."""
    if claim.rounding is None:
        yield Fraction(0), "as closely as the cost is known"
        return
    yield claim.rounding, "when the cost is rounded to the places shown"
    least = claim.rounding + abs(claim.value) * LEAST_ERROR
    yield least, "up to the rounding errors of double precision"
    for name, unit in [("double", DOUBLE)] + [("single", SINGLE)] * claim.is_single:
        error = _float_error(problem, cost, unit)
        margin = least + (min(error, cost * MOST_ERROR) if cost else error)
        yield margin, f"up to the rounding errors of {name} precision"


def _float_error(problem: Problem, cost: Fraction, unit: Fraction) -> Fraction:
    """What a computation of the cost may lose in floats with this unit roundoff.

    A sum loses up to one unit for each term. Far from the origin, more is lost by rounding the
    points and the centres, which changes each distance by up to `shift`.
    """
    error, name = (problem.n + problem.d) * unit * cost, problem.objective.name
    if problem.rational_distances or name not in ("kmeans", "kmedian", "kmedoids"):
        return error
    largest = Fraction(magnitude(problem.points.numerators), problem.points.denominator)
    shift = root_sum([(2 * unit * largest, problem.d)]).high
    weight = Fraction(sum(problem.weight_numerators.tolist()), problem.weight_denominator)
    if name != "kmeans":
        return error + weight * shift
    return error + root_sum([(2 * shift, weight * cost)]).high + weight * shift**2


def _fault(problem: Problem, priced: Priced, cost: Enclosure, claim: Claim) -> str:
    """By how much it is off, and the likely cause."""
    above = claim.value > cost.high
    miss = claim.value - cost.high if above else cost.low - claim.value
    amount = percent_text(miss / cost.high) if cost.high else decimal_text(miss, 3)
    fault = f"it is {amount} too {'high' if above else 'low'}"
    if claim.rounding is None:
        near = miss <= cost.high * MOST_ERROR
        return fault + ". An integer or a fraction must be exact, so give a decimal" * near
    if "." not in claim.text and miss <= Fraction(1, 2):
        return f"{fault}. If it is rounded to a whole number, end it with a decimal point"
    at_means = priced.at == "best" and problem.objective.name == "kmeans"
    floats_can = miss <= min(_float_error(problem, cost.high, SINGLE), cost.high / 10)
    # scikit-learn's tolerance is relative to the spread of the data, which may dwarf the cost.
    if above and at_means and (miss <= cost.high / 100 or not floats_can):
        return (
            f"{fault}. A tool that stops before it converges, as scikit-learn may unless tol=0, "
            "reports the cost at centres that are not yet the means; verify those centres too"
        )
    if floats_can:
        if not claim.is_single and miss <= cost.high * MOST_ERROR:
            return f"{fault}. If it was computed in single precision, give all its digits"
        return f"{fault}. Floats can lose that much on these data; centre them, and use doubles"
    return fault
