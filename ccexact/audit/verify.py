"""Decide whether one answer is feasible and costs at most (1 + ε) times the optimum."""

import math
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

import numpy as np

from ccexact.audit.allowance import STRICT, Allowance, Stated, read_allowance
from ccexact.audit.answers import read_answer
from ccexact.audit.claims import Claim, judge_claim, read_claim
from ccexact.audit.priced import (
    PRICED_AT,
    Centers,
    Priced,
    PricedAt,
    amounts_text,
    largest_amounts,
    named_centers,
)
from ccexact.audit.pricing import price
from ccexact.audit.ratios import CLOSE, ONE, Ratio, judge, range_text
from ccexact.audit.sites import labelled
from ccexact.audit.witness import witnessed
from ccexact.model.constraints.constraint import Violation
from ccexact.model.display import Facts, between_text, violation_facts
from ccexact.model.displayed import Displayed
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Number, exact
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.stopping import limited, stopped
from ccexact.model.text import exact_text
from ccexact.solvers.engine.interrupts import interruptible, share
from ccexact.solvers.engine.search import Search
from ccexact.solvers.enumeration.partitions import TINY
from ccexact.solvers.result import Progress, Result
from ccexact.solvers.solve import solve

Verdict = Literal["holds", "violated", "infeasible", "undecided"]

# After `violated`, the bounds get this many seconds, or as many as the verdict took. While the
# lower one is 0, they get `PATIENCE` times that.
MEASURING_SECONDS = 1
PATIENCE = 10


@dataclass(frozen=True, repr=False)
class Verification(Displayed):
    """The verdict on an answer, and what it rests on.

    It is true only if the verdict is "holds" and no claimed cost is wrong.

    Attributes:
        verdict: "holds" by a proved lower bound; "violated" by a feasible clustering that is
            cheaper by more than the factor 1 + ε; "infeasible"; or "undecided".
        reason: The verdict in a sentence, and what is wrong with a claimed cost.
        cost: The answer's exact cost, or None if that is irrational.
        priced_at: "named" if that cost is at the centres that the answer names, "best" if it is at
            each cluster's best centre, or None if the objective has no centres.
        labels: The answer, with its clusters numbered as the problem numbers them.
        centers: The centres that it named, if any.
        sites: The sites that it pays for, if any.
        lower_bound: A proved lower bound on the optimum.
        upper_bound: The cost of the best clustering known.
        ratio_low: A proved lower bound on cost/optimum. None if the answer is infeasible.
        ratio_high: A proved upper bound on it, which may be `math.inf`.
        better_labels: A provably cheaper clustering, if the search met one.
        better_sites: Its sites, in a problem with sites.
        violations: Each `Violation` of the problem as stated, even one that is allowed.
        largest_violations: For each broken constraint, the largest amount by which it is missed.
        claimed_cost_matches: None if no cost was claimed, or the two could not be compared.
        claimed_cost_reason: Whether the claim is exact, rounded, a float computation, or wrong.
        result: The search for the optimum. There is none if the answer breaks a constraint.
        certificate: The proof of both bounds on the optimum.
        problem: The problem as stated.
        epsilon: The ε that was asked about.
        cost_bounds: Two rationals around the cost, also where it is irrational.
        allowance: What the answer was allowed to break.

    Examples:
        >>> import ccexact as cc
        >>> cc.verify(cc.Problem([0, 1, 5, 7], 2), [0, 0, 1, 1], claimed_cost=2.5)
        Verification
          problem       kmeans on 4 rows in dimension 1; k = 2
          verdict       holds
          reason        the answer is optimal
          cost          2.5 = 5/2
          priced at     each cluster's best centre, since the answer names no others
          claimed cost  2.5 matches exactly
          optimum       2.5 = 5/2
          ratio         1
    """

    verdict: Verdict
    reason: str
    epsilon: Fraction
    cost_bounds: Enclosure | None
    problem: Problem
    labels: list[int] | None
    violations: tuple[Violation, ...] = ()
    claimed_cost_matches: bool | None = None
    better_labels: list[int] | None = None
    result: Result | None = None
    priced_at: PricedAt | None = None
    centers: Centers | None = None
    ratio_low: Ratio | None = ONE
    ratio_high: Ratio | None = math.inf
    sites: list[int] | None = None
    better_sites: list[int] | None = None
    allowance: Allowance = STRICT
    claimed_cost_reason: str | None = None

    def __bool__(self) -> bool:
        return self.verdict == "holds" and self.claimed_cost_matches is not False

    @property
    def cost(self) -> Fraction | None:
        return self.cost_bounds.value if self.cost_bounds else None

    @property
    def largest_violations(self) -> dict[str, Fraction]:
        return largest_amounts(self.violations)

    @property
    def lower_bound(self) -> Fraction | None:
        return None if self.result is None else self.result.lower_bound

    @property
    def upper_bound(self) -> Fraction | None:
        return None if self.result is None else self.result.upper_bound

    @property
    def certificate(self) -> dict[str, Any] | None:
        return None if self.result is None else self.result.certificate

    def facts(self) -> Facts:
        cost, low, high = self.cost_bounds, self.ratio_low, self.ratio_high
        wide = cost and cost.high > cost.low * CLOSE
        lower, upper = self.lower_bound, self.upper_bound
        optimum: object = None
        if lower is not None and upper is not None:
            optimum = lower if lower == upper else between_text(lower, upper)
        return [
            ("problem", self.problem.describe()),
            ("allowed", self.allowance.describe() or None),
            ("verdict", self.verdict),
            ("reason", self.reason),
            *violation_facts(self.violations),
            ("worst misses", amounts_text(self.largest_violations)),
            ("cost", between_text(cost.low, cost.high) if cost and wide else cost),
            ("priced at", PRICED_AT.get(self.priced_at) if cost else None),
            ("claimed cost", self.claimed_cost_reason),
            ("optimum", optimum),
            ("ratio", None if low is None or high is None else range_text(low, high)),
            ("better cost", upper if self.better_labels else None),
        ]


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
    """Decide whether an answer is feasible and costs at most (1 + epsilon) times the optimum.

    Every verdict but "undecided" is proved in exact arithmetic. That seldom needs the optimum
    itself. Before "violated", local search runs to its end and a first bound is proved, so that the
    bounds on the ratio say how far off the answer is.

    Parameters:
        problem: The problem that the answer is meant to solve.
        labels: One integer or name a row, or a mapping with some of the keys `labels`, `centers`
            and `sites`. Labels alone are priced at each cluster's best centre.
        epsilon: With 0, the question is whether the answer is optimal.
        centers: The answer is priced at these, and the label c means the c-th of them. Without
            labels, rows go to them by the best feasible assignment.
        sites: The same, as numbers of rows or of candidate sites.
        measure: Go on past the verdict, to the optimum, the `gap` or the time limit.
        gap: With `measure`, stop once (upper − lower)/upper is at most this.
        allow_violation: A cluster may miss a bound on its size, load or colours by this amount: a
            number, or a mapping from names of constraints. The optimum stays that of the problem.
        allow_factor: The same, as a factor.
        allow_centers: The answer may have so many centres: a number, or text like "2k" or "k+1".
        claimed_cost: A cost to compare with the exact one. An `int` or a fraction must be exact. A
            decimal may be rounded, or off by the rounding errors of floats, up to 0.1%.
        witness: For kcenter and diameter, k + 1 rows that may prove the ratio without a solver.
        time_limit: In seconds. It covers pricing the answer too.
        method: As in `solve`.
        seed: As in `solve`.
        jobs: As in `solve`.
        progress: As in `solve`.
        checkpoint: As in `solve`.
        scheduler: As in `solve`.

    Returns:
        The verdict, with proved bounds on cost/optimum.

    Raises:
        InputError: If the answer cannot be read, as when it has too few labels.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 2, 10, 11, 12], k=2)
        >>> found = cc.verify(problem, ["a", "a", "b", "b", "b", "b"], epsilon=0.5)
        >>> found.verdict, found.better_labels
        ('violated', [0, 0, 0, 1, 1, 1])
    """
    require_problem(problem, sites=True)
    started = time.monotonic()
    allowance = read_allowance(allow_violation, allow_factor, allow_centers)
    allowance.validate(problem)
    slack = exact(epsilon, "epsilon")
    if slack < 0:
        raise InputError(f"epsilon must not be negative, not {shown(epsilon)}")
    if exact(gap, "gap") and not measure:
        raise InputError("a gap is for measuring the ratio; give measure too")
    claim = None if claimed_cost is None else read_claim(claimed_cost)
    given: object = labels
    if centers is not None or sites is not None:
        if isinstance(labels, Mapping):
            raise InputError("give the centres in the mapping or beside labels, not both")
        given = {"labels": labels, "centers": centers, "sites": sites}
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

    found = Verification("undecided", "", slack, None, problem, None, allowance=allowance)
    with interruptible(time_limit) as stop:
        priced = price(problem, read_answer(problem, given), allowance)
        found = _unsearched(found, priced, claim)
        if priced.cost is not None and not priced.violations:
            proof = witnessed(problem, priced, 1 + slack, witness) if method == "auto" else None
            if proof:
                found = _witnessed(found, priced, proof)
            if measure or not proof:
                target = None if measure else priced.cost.high / (1 + slack)
                result = _search(search, priced, target)
                searched = _judged(found, priced, result)
                rough = searched.verdict == "violated" and result.status != "optimal"
                if rough and not (measure or stopped()):
                    seconds = max(MEASURING_SECONDS, time.monotonic() - started)
                    if closer := _closer(search, result, seed, seconds, progress):
                        again = _judged(found, priced, closer)
                        searched = again if again.verdict == "violated" else searched
                found = found if proof and searched.verdict == "undecided" else searched
        elif stop.interrupted and not priced.violations:
            found = replace(found, reason="interrupted before the answer had its price")
    cause = "interrupted" if stop.interrupted else "the time limit came"
    reason = found.reason or f"{cause} before a proof"
    if found.claimed_cost_matches is False:
        first_sentence = re.split(r"\. (?=[A-Z])", str(found.claimed_cost_reason))[0]
        reason += f"; the claimed cost {first_sentence}"
    return replace(found, reason=reason)


def _search(search: Callable[..., Result], priced: Priced, target: Fraction | None) -> Result:
    """Search until it is settled whether a clustering costs less than the target."""
    result = search(target=target, start=priced.feasible)
    if target and result.upper_bound and result.upper_bound < target <= result.upper_bound * CLOSE:
        # Below the target only by rounding, which may be a tie.
        return search(start=result.assignment or result.labels)
    return result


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
    if problem.n > TINY:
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


def _unsearched(found: Verification, priced: Priced, claim: Claim | None) -> Verification:
    """What the answer shows by itself."""
    paid = priced.cost
    if claim and paid and not priced.doubt:
        matches, why = judge_claim(found.problem, priced, claim)
        found = replace(found, claimed_cost_matches=matches, claimed_cost_reason=why)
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
    if not priced.violations:
        return found
    beyond = " by more than is allowed" if found.allowance else ""
    return _infeasible(found, f"the answer breaks the constraints{beyond}")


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
