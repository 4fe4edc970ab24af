"""Decide whether one answer is feasible and costs at most (1 + ε) times the optimum."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np

from ccexact.audit.allowance import STRICT, Allowance, Stated, read_allowance
from ccexact.audit.answers import read_answer
from ccexact.audit.priced import Centers, Priced, PricedAt, cost_of, largest_amounts, named_centers
from ccexact.audit.pricing import price
from ccexact.audit.ratios import CLOSE, ONE, Ratio, judge
from ccexact.audit.sites import labelled
from ccexact.audit.witness import witnessed
from ccexact.model.constraints.constraint import Violation
from ccexact.model.conversion import as_text
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import MAX_RESULT_DIGITS, Number, exact
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.enclosure import PRECISIONS, Enclosure
from ccexact.model.stopping import limited, stopped
from ccexact.model.text import exact_text
from ccexact.solvers.engine.interrupts import interruptible, share
from ccexact.solvers.engine.search import Search
from ccexact.solvers.enumeration.partitions import TINY
from ccexact.solvers.result import Progress, Result
from ccexact.solvers.solve import solve

Verdict = Literal["holds", "violated", "infeasible", "undecided"]

# What adding up a cost in double precision may lose.
CLAIM_TOLERANCE = Fraction(1, 10**9)
# After `violated`, the bounds get this many seconds, or as many as the verdict took. While the
# lower one is 0, they get `PATIENCE` times that.
MEASURING_SECONDS = 1
PATIENCE = 10


@dataclass(frozen=True)
class Verification:
    """The verdict on an answer, and what it rests on.

    `labels` is the answer with its clusters numbered as the problem numbers them, and
    `cost_bounds` encloses its cost. `better_labels` is a provably cheaper clustering, if the search
    met one. `result` is that search; there is none for an answer that breaks a constraint.
    `priced_at` says whether the cost is at the centres that the answer "named", or at the "best"
    ones. `ratio_low` and `ratio_high` enclose cost/optimum, unless the answer is infeasible.
    `sites` and `better_sites` go with the two clusterings, where those have sites. `violations`
    are those of the problem as it is stated, even if the `allowance` lets them pass.
    """

    verdict: Verdict
    reason: str
    epsilon: Fraction
    cost_bounds: Enclosure | None
    problem: Problem = field(repr=False)
    labels: list[int] | None = field(repr=False)
    violations: tuple[Violation, ...] = ()
    claimed_cost_matches: bool | None = None
    better_labels: list[int] | None = field(default=None, repr=False)
    result: Result | None = field(default=None, repr=False)
    priced_at: PricedAt | None = None
    centers: Centers | None = field(default=None, repr=False)
    ratio_low: Ratio | None = ONE
    ratio_high: Ratio | None = math.inf
    sites: list[int] | None = field(default=None, repr=False)
    better_sites: list[int] | None = field(default=None, repr=False)
    allowance: Allowance = field(default=STRICT, repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "holds" and self.claimed_cost_matches is not False

    @property
    def cost(self) -> Fraction | None:
        """The answer's exact cost, or None when that is irrational."""
        return self.cost_bounds.value if self.cost_bounds else None

    @property
    def largest_violations(self) -> dict[str, Fraction]:
        """For each broken constraint, the largest `amount` by which it is missed."""
        return largest_amounts(self.violations)

    @property
    def lower_bound(self) -> Fraction | None:
        """A proved lower bound on the optimum."""
        return None if self.result is None else self.result.lower_bound

    @property
    def upper_bound(self) -> Fraction | None:
        """The cost of the best clustering known."""
        return None if self.result is None else self.result.upper_bound

    @property
    def certificate(self) -> dict[str, Any] | None:
        """The proof of both bounds."""
        return None if self.result is None else self.result.certificate


def verify(
    problem: Problem,
    labels: Iterable[object] | Mapping[str, object] | None = None,
    epsilon: Number = 0,
    *,
    centers: object = None,
    sites: Iterable[int] | None = None,
    measure: bool = False,
    gap: Number = 0,
    allow_violation: Stated = None,
    allow_factor: Stated = None,
    allow_centers: int | str | None = None,
    claimed_cost: Number | None = None,
    witness: Iterable[int] | None = None,
    method: str = "auto",
    time_limit: Number | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
) -> Verification:
    """Decide cost ≤ (1 + epsilon)·optimum for an answer, priced at the centres that it names.

    The answer is `labels`, `centers` or `sites`, alone or together, or a mapping with those keys
    in place of `labels`. Bare labels are any integers or names, and pay for their best centres.
    Without labels, rows go to the centres by the best feasible assignment.

    The verdict seldom needs the optimum itself. Before `violated`, local search runs to its end
    and a first bound is proved, so that the bounds on the ratio say how far off the answer is.
    With `measure` the search goes on to the optimum or the `gap`.

    For a bicriteria guarantee, a cluster may miss a bound on its size, load or colours by the
    amount `allow_violation` and the factor `allow_factor`. Each is a number, or a mapping from
    names of constraints. There may be `allow_centers` centres: a number, or text such as "2k" or
    "k+1". The optimum is still that of the problem as it is stated.

    `claimed_cost` matches if it is the cost rounded to the decimals that it shows.
    For kcenter and diameter, a `witness` of k + 1 rows may prove the ratio without a solver.
    The other settings are those of `solve`, and `time_limit` covers the pricing too.
    """
    require_problem(problem, sites=True)
    started, allowance = (
        time.monotonic(),
        read_allowance(allow_violation, allow_factor, allow_centers),
    )
    allowance.validate(problem)
    slack = exact(epsilon, "epsilon")
    if slack < 0:
        raise InputError(f"epsilon must not be negative, not {shown(epsilon)}")
    if exact(gap, "gap") and not measure:
        raise InputError("a gap is for measuring the ratio; give measure too")
    claim = None if claimed_cost is None else _claimed(claimed_cost)
    given: object = labels
    if centers is not None or sites is not None:
        if isinstance(labels, Mapping):
            raise InputError("give the centres in the mapping or beside labels, not both")
        given = {"labels": labels, "centers": centers, "sites": sites}

    found = Verification("undecided", "", slack, None, problem, None, allowance=allowance)
    with interruptible(time_limit) as stop:
        priced = price(problem, read_answer(problem, given), allowance)
        found = _unsearched(found, priced, claim)
        if priced.violations or priced.cost is None:
            cut = stop.interrupted and not priced.violations
            return (
                replace(found, reason="interrupted before the answer had its price")
                if cut
                else found
            )
        if method == "auto" and (proof := witnessed(problem, priced, 1 + slack, witness)):
            found = _witnessed(found, priced, proof)
            if not measure:
                return found
        search = partial(
            solve,
            problem,
            method,
            gap=gap,
            seed=seed,
            jobs=jobs,
            progress=progress,
            checkpoint=checkpoint,
            scheduler=scheduler,
        )
        target = None if measure else priced.cost.high / (1 + slack)
        result = search(target=target, start=priced.feasible)
        if (
            target
            and result.upper_bound
            and result.upper_bound < target <= result.upper_bound * CLOSE
        ):
            # Below the target only by rounding, which may be a tie.
            result = search(start=result.assignment or result.labels)
        searched = _judged(found, priced, result)
        if searched.verdict == "violated" and result.status != "optimal" and not measure:
            seconds = max(MEASURING_SECONDS, time.monotonic() - started)
            if closer := _closer(search, result, seed, seconds, progress):
                again = _judged(found, priced, closer)
                searched = again if again.verdict == "violated" else searched
        found = found if found.result is not None and searched.verdict == "undecided" else searched
    cause = "interrupted" if stop.interrupted else "the time limit came"
    return found if found.reason else replace(found, reason=f"{cause} before a proof")


def _closer(
    search: Callable[..., Result],
    first: Result,
    seed: int,
    seconds: float,
    progress: Callable[[Progress], None] | None,
) -> Result | None:
    """Bounds that are closer than those of a search that stopped at its first better clustering."""
    problem, start, found = first.problem, first.assignment or first.labels or [], None
    # Few rows are solved before local search has loaded.
    if problem.n > TINY and not stopped():
        from ccexact.solvers.heuristics.start import improve

        local = Search(problem, seed=seed)
        with local.running(share(0.5), progress):
            local.offer(start)
            improve(local)
        start = local.best.labels.tolist() if local.best else start

    def watch(now: Progress) -> None:
        if progress:
            progress(now)
        if now.lower_bound and now.seconds > seconds:
            stop.request()

    with limited(PATIENCE * seconds) as stop:
        found = search(start=start, progress=watch)
    if found is None or found.upper_bound is None or first.upper_bound is None:
        return None
    raised = (found.lower_bound or 0) >= (first.lower_bound or 0)
    return found if raised or found.upper_bound < first.upper_bound else None


def _claimed(claimed_cost: Number) -> Enclosure:
    """The costs that a claim may stand for. A fraction stands only for itself."""
    value = exact(claimed_cost, "claimed cost", MAX_RESULT_DIGITS)
    if isinstance(claimed_cost, Fraction | int) or "/" in as_text(claimed_cost):
        return Enclosure.of(value)
    text = as_text(claimed_cost).strip()
    last = int(Decimal(text).as_tuple().exponent)
    rounding = Fraction(10) ** last / 2 if "." in text else 0
    margin = max(rounding, abs(value) * CLAIM_TOLERANCE)
    return Enclosure(value - margin, value + margin)


def _unsearched(found: Verification, priced: Priced, claim: Enclosure | None) -> Verification:
    """What the answer shows by itself."""
    paid = priced.cost
    if claim and paid and not priced.doubt:
        found = replace(found, claimed_cost_matches=_matches(found.problem, priced, paid, claim))
    labels, sites = labelled(found.problem, priced.labels, priced.sites)
    found = replace(
        found,
        reason=priced.doubt or "",
        cost_bounds=paid,
        labels=labels,
        sites=sites,
        violations=priced.missed or priced.violations,
        ratio_low=priced.least_ratio,
        priced_at=priced.at,
        centers=named_centers(found.problem, priced),
    )
    reason = "the answer breaks the constraints" + " by more than is allowed" * bool(
        found.allowance
    )
    return _infeasible(found, reason) if priced.violations else found


def _matches(problem: Problem, priced: Priced, paid: Enclosure, claim: Enclosure) -> bool | None:
    """None if the cost is not known closely enough to tell."""
    if claim.compare(paid):
        return False
    if paid.high <= paid.low * CLOSE or claim.low <= paid.low <= paid.high <= claim.high:
        return True
    with limited():
        if priced.settled:
            return not claim.compare(cost_of(problem, priced, PRECISIONS[1]))
    return None


def _infeasible(found: Verification, reason: str) -> Verification:
    return replace(found, verdict="infeasible", reason=reason, ratio_low=None, ratio_high=None)


def _witnessed(found: Verification, priced: Priced, proof: Result) -> Verification:
    found, factor = _judged(found, priced, proof), 1 + found.epsilon
    reason = f"a witness shows that it is within {exact_text(factor)} times the optimum"
    high = min(found.ratio_high or factor, factor)
    return replace(found, verdict="holds", reason=reason, ratio_high=high)


def _judged(found: Verification, priced: Priced, result: Result) -> Verification:
    found, factor = replace(found, result=result), 1 + found.epsilon
    if result.status == "infeasible":
        return _infeasible(found, str(result.reason))
    if result.labels is None or result.lower_bound is None or result.upper_bound is None:
        return replace(found, verdict="undecided", reason=priced.doubt or str(result.reason))
    assert priced.cost is not None
    best = np.array(result.assignment or result.labels)
    bounds = Enclosure(result.lower_bound, result.upper_bound)
    judged = judge(found.problem, priced, factor, bounds, best, result.status == "optimal")
    times = "" if factor == 1 else f"{exact_text(factor)} times "
    if judged.verdict == "holds":
        optimal = not times and priced.least_ratio
        reason = (
            "the answer is optimal" if optimal else f"the answer costs at most {times}the optimum"
        )
    elif judged.verdict == "undecided":
        reason = priced.doubt or result.reason or "the two costs could not be told apart"
        if not priced.doubt and priced.cost.high > priced.cost.low * CLOSE:
            reason = "the best assignment to the centres is not proved; verify labels with them"
        elif not result.reason and stopped():
            reason = ""
    elif result.labels == found.labels:
        reason = f"the centres cost more than {times}the best centres for the same clusters"
    else:
        reason = f"the answer costs more than {times}another feasible clustering"
    better = judged.verdict == "violated" or judged.low > 1
    return replace(
        found,
        verdict=judged.verdict,
        reason=reason,
        better_labels=result.labels if better else None,
        better_sites=result.sites if better and found.problem.sites else None,
        ratio_low=judged.low,
        ratio_high=judged.high,
    )
