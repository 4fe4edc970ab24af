"""What an algorithm promises on every instance, and what its runs say about that."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING
from fractions import Fraction
from typing import Literal

from ccexact.audit.allowance import STRICT, Allowance
from ccexact.audit.campaign.confidence import mean_floor, probability_floor
from ccexact.audit.campaign.instances import NamedInstance
from ccexact.audit.campaign.optimum import Optimum, Run, ratio_ceiling
from ccexact.audit.ratios import Ratio, ratio_text
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.numbers import Number, exact
from ccexact.model.text import exact_text

Verdict = Literal["holds", "violated", "supported", "refuted", "undecided"]
BROKEN = ("violated", "infeasible")


@dataclass(frozen=True)
class Promise:
    """cost ≤ ratio·optimum: always, with at least this `probability`, or in `expectation`.

    `max_ratio` is the user's word that no run can exceed it. A bicriteria promise has an
    `allowance` for what an answer may break.
    """

    ratio: Fraction
    probability: Fraction | None
    expectation: bool
    confidence: Fraction
    max_ratio: Fraction | None
    allowance: Allowance = STRICT

    @property
    def always(self) -> bool:
        return self.probability is None and not self.expectation

    def describe(self) -> str:
        when = "in expectation" if self.expectation else "always"
        if self.probability is not None:
            when = f"with probability {exact_text(self.probability)}"
        allowed = f" with {self.allowance.describe()}" * bool(self.allowance)
        return f"cost ≤ {exact_text(self.ratio)} × optimum{allowed}, {when}"


@dataclass(frozen=True)
class Case:
    """One instance and its runs. `missing` counts those that an interruption prevented."""

    instance: NamedInstance
    optimum: Optimum
    runs: tuple[Run, ...] = field(repr=False)
    missing: int = 0

    @property
    def name(self) -> str:
        """The stem of its files."""
        return self.instance.stem

    def count(self, *outcomes: str) -> int:
        return sum(run.outcome in outcomes for run in self.runs)

    @property
    def worst(self) -> Run | None:
        judged = (run for run in self.runs if run.cost or run.outcome == "infeasible")
        return max(judged, key=badness, default=None)


@dataclass(frozen=True)
class Conclusion:
    """`interval` bounds the least probability, or the greatest expectation, over the instances."""

    verdict: Verdict
    reason: str
    interval: tuple[Ratio, Ratio] | None = None


def breaks(promise: Promise, case: Case) -> bool:
    """Whether this instance alone speaks against the promise."""
    return decide(promise, [case]).verdict in ("violated", "refuted")


def badness(run: Run) -> tuple[bool, Ratio]:
    return run.outcome in BROKEN, run.low


def read_promise(
    epsilon: Number | None,
    ratio: Number | None,
    probability: Number | None,
    expectation: bool,
    confidence: Number,
    max_ratio: Number | None,
    allowance: Allowance = STRICT,
) -> Promise:
    if epsilon is not None and ratio is not None:
        raise InputError("give epsilon or ratio, not both")
    factor = 1 + exact(epsilon or 0, "epsilon") if ratio is None else exact(ratio, "ratio")
    if factor < 1:
        raise InputError("epsilon must be at least 0, and ratio at least 1")
    if not isinstance(expectation, bool):
        raise InputError(f"expectation must be true or false, not {shown(expectation)}")
    if expectation and probability is not None:
        raise InputError("a promise holds with a probability or in expectation, not both")
    chance = Fraction(1) if probability is None else exact(probability, "probability")
    if not 0 < chance <= 1:
        raise InputError(f"probability must be above 0 and at most 1, not {shown(probability)}")
    level = exact(confidence, "confidence")
    if not Fraction(1, 2) <= level <= 1 - Fraction(1, 10**100):
        raise InputError(f"confidence must be from 0.5 to 1 − 1e-100, not {shown(confidence)}")
    most = None if max_ratio is None else exact(max_ratio, "the maximum ratio")
    if most is not None and (not expectation or most < factor):
        raise InputError("a maximum ratio belongs to a promise in expectation, and is no less")
    return Promise(factor, None if chance == 1 else chance, expectation, level, most, allowance)


def decide(promise: Promise, cases: Sequence[Case], unreached: int = 0) -> Conclusion:
    """The verdict on all instances, of which `unreached` more have no runs yet.

    Half the risk goes to each end of the interval. To refute, any instance may be picked after
    the fact, so they share that half. To support, only the truly worst one's bound must be right.
    A run that is missing, undecided or an error weakens both ends.
    """
    if not any(case.runs for case in cases):
        return Conclusion("undecided", "no run has finished")
    if promise.always:
        return _always(cases, unreached)
    risk = (1 - promise.confidence) / 2
    shared = risk / (len(cases) + unreached)
    if promise.probability is None:
        return _expectation(promise, cases, risk, shared, unreached)
    draws = len(cases[0].runs) + cases[0].missing
    held = 0 if unreached else min(case.count("held") for case in cases)
    low = probability_floor(held, draws, risk)
    high = 1 - probability_floor(max(case.count(*BROKEN) for case in cases), draws, shared)
    verdict: Verdict = "supported" if low >= promise.probability else "undecided"
    verdict = "refuted" if high < promise.probability else verdict
    return _sampled(promise, verdict, "the least probability of success", low, high)


def _always(cases: Sequence[Case], unreached: int) -> Conclusion:
    counts = Counter(run.outcome for case in cases for run in case.runs)
    total = counts.total()
    runs = counted(total, "run")
    if broken := counts["violated"] + counts["infeasible"]:
        return Conclusion("violated", f"the promise is provably broken by {broken:,} of {runs}")
    if unsettled := total - counts["held"]:
        reason = (
            f"no run breaks the promise, but {unsettled:,} of {runs} failed or stayed undecided"
        )
        return Conclusion("undecided", reason)
    if unreached or any(case.missing for case in cases):
        return Conclusion("undecided", "no run has broken the promise, but not all were made")
    return Conclusion("holds", "every run kept the promise; this proves nothing about other runs")


def _expectation(
    promise: Promise, cases: Sequence[Case], risk: Fraction, shared: Fraction, unreached: int
) -> Conclusion:
    peak = max(run.low for case in cases for run in case.runs)
    if peak == math.inf:
        reason = "a run is infeasible, or costs more than an optimum of 0: the mean is infinite"
        return Conclusion("refuted", reason, (math.inf, math.inf))
    # An answer that may break a constraint can beat the optimum.
    low = least = Fraction(not promise.allowance)
    high: Ratio = math.inf if unreached else low
    false = promise.max_ratio is not None and peak > promise.max_ratio
    named = any(run.answer.names_centers for case in cases for run in case.runs)
    for case in cases:
        absent = [Fraction(0)] * case.missing
        excess = [Fraction(run.low) - least for run in case.runs]
        low = max(low, least + mean_floor(excess + absent, shared))
        proved = math.inf if promise.allowance else ratio_ceiling(case.optimum, named)
        most = min(proved, promise.max_ratio or math.inf)
        # A run without an answer has no cost, so nothing bounds the mean.
        if isinstance(most, Fraction) and not false and all(run.cost for run in case.runs):
            room = [most - Fraction(min(run.high, most)) for run in case.runs]
            high = max(high, most - mean_floor(room + absent, risk))
        else:
            high = math.inf
    low = Fraction(ratio_text(low))
    high = Fraction(ratio_text(high, ROUND_CEILING)) if isinstance(high, Fraction) else high
    verdict: Verdict = "supported" if high <= promise.ratio else "undecided"
    verdict = "refuted" if low > promise.ratio else verdict
    note = "" if promise.max_ratio is None else ", if no run can exceed the stated maximum"
    note = "; a run exceeds the stated maximum" if false else note
    return _sampled(promise, verdict, "the greatest expected ratio", low, high, note)


def _sampled(
    promise: Promise, verdict: Verdict, what: str, low: Ratio, high: Ratio, note: str = ""
) -> Conclusion:
    reason = (
        f"with {exact_text(100 * promise.confidence)}% confidence, {what} on these instances is "
        f"between {ratio_text(low)} and {ratio_text(high, ROUND_CEILING)}{note}; "
        "sampling is no proof"
    )
    return Conclusion(verdict, reason, (low, high))
