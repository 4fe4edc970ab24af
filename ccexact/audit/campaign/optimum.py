"""What a checked certificate says about an instance, and one answer judged against it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from ccexact.audit.answers import Answer
from ccexact.audit.optima import Solved, checked_result
from ccexact.audit.priced import Centers, Priced, PricedAt, named_centers
from ccexact.audit.ratios import Ratio, judge
from ccexact.audit.sites import labelled
from ccexact.model.ceiling import ceiling
from ccexact.model.clustering import cost
from ccexact.model.constraints.constraint import Violation
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.solvers.result import Result

Outcome = Literal["held", "violated", "infeasible", "undecided", "error"]


@dataclass(frozen=True)
class Run:
    """One run, decided. `low` and `high` enclose its cost divided by the optimum.

    `labels` are the answer's, or those that the partition step gave its centres. `violations`
    are those of the problem as it is stated, even if the promise allows them.
    """

    seed: int
    outcome: Outcome
    answer: Answer
    reason: str | None = None
    cost: Enclosure | None = None
    low: Ratio = Fraction(1)
    high: Ratio = math.inf
    labels: tuple[int, ...] | None = field(default=None, repr=False)
    centers: Centers | None = field(default=None, repr=False)
    priced_at: PricedAt | None = None
    violations: tuple[Violation, ...] = field(default=(), repr=False)
    sites: tuple[int, ...] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Optimum:
    """`labels` is the best clustering known, and `lower_bound` is proved by the certificate.

    In a problem with sites, `labels` are the rows' sites, as they are in the certificate.
    """

    status: str
    labels: tuple[int, ...] | None
    lower_bound: Fraction
    problem: Problem = field(repr=False)
    certificate: Mapping[str, Any] = field(repr=False, compare=False)

    @cached_property
    def bounds(self) -> Enclosure | None:
        if self.labels is None:
            return None
        best = cost(self.problem, np.array(self.labels))
        return best if self.status == "optimal" else Enclosure(self.lower_bound, best.high)


def checked(problem: Problem, certificate: Mapping[str, Any]) -> Optimum:
    """Raises InputError unless the certificate is valid, and is about this problem."""
    return _optimum(checked_result(problem, certificate))


def solved_optimum(solved: Solved) -> Optimum:
    """Verdicts on others rest on it, so a new result is checked just as a stored one has been."""
    result = solved.result
    try:
        return _optimum(result) if solved.reused else checked(result.problem, result.certificate)
    except InputError as error:
        raise AssertionError(f"{result.problem.describe()}: {error}") from error


def _optimum(result: Result) -> Optimum:
    labels = None if result.labels is None else tuple(result.assignment or result.labels)
    lower = result.lower_bound or Fraction(0)
    return Optimum(result.status, labels, lower, result.problem, result.certificate)


def improved(optimum: Optimum, answers: Iterable[Priced]) -> Optimum:
    """Where the solver gave up, one run's clustering may be what refutes another's."""
    if optimum.status == "optimal":
        return optimum
    # The cost at named centres is at least that of the labels, so it is only a guide.
    costed = ((x.cost.high, x.feasible) for x in answers if x.cost and x.feasible is not None)
    _, labels = min(costed, key=lambda other: other[0], default=(0, None))
    if labels is None:
        return optimum
    other = replace(optimum, labels=tuple(labels.tolist()))
    ours, theirs = optimum.bounds, other.bounds
    return other if ours is None or (theirs and theirs.high < ours.high) else optimum


def decide_run(optimum: Optimum, ratio: Fraction, seed: int, answer: Answer, priced: Priced) -> Run:
    """Decide cost ≤ ratio·optimum."""
    if answer.error:
        return Run(seed, "error", answer, f"{answer.error}: {answer.message}")
    labels, sites = labelled(optimum.problem, priced.labels, priced.sites)
    run = partial(
        Run,
        seed,
        answer=answer,
        labels=None if labels is None else tuple(labels),
        sites=None if sites is None else tuple(sites),
        centers=named_centers(optimum.problem, priced),
        priced_at=priced.at,
        violations=priced.missed or priced.violations,
        low=priced.least_ratio,
    )
    if optimum.bounds is None:
        return run("undecided", reason="it is not known whether any clustering is feasible")
    for violation in priced.violations:
        return run("infeasible", reason=violation.message, cost=priced.cost, low=math.inf)
    best, proved = np.array(optimum.labels), optimum.status == "optimal"
    found = judge(optimum.problem, priced, ratio, optimum.bounds, best, proved)
    run = partial(run, cost=priced.cost, low=found.low, high=found.high)
    if found.verdict != "undecided":
        return run("held" if found.verdict == "holds" else "violated")
    unproved = "the optimum is not proved, and its bounds do not decide"
    reason = "the two costs could not be told apart" if proved else unproved
    return run("undecided", reason=priced.doubt or reason)


def ratio_ceiling(optimum: Optimum, named: bool = False) -> Ratio:
    """No feasible answer has a greater ratio. Centres that are `named` may be anywhere."""
    if optimum.problem.sites or (named and not optimum.problem.objective.metric):
        return math.inf
    most, bounds = ceiling(optimum.problem), optimum.bounds
    if most is None:
        return math.inf
    if not most:
        return Fraction(1)
    return most / bounds.low if bounds and bounds.low else math.inf
