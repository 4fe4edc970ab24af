"""What an answer breaks, and what it costs at the centres that it names."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from ccexact.audit.allowance import STRICT, Allowance
from ccexact.audit.answers import Answer, are_own_centers, has_centers, read_answer
from ccexact.audit.at_centers import at_centers, at_rows, at_some_centers
from ccexact.audit.at_sites import at_sites
from ccexact.audit.priced import (
    LATE,
    Priced,
    PricedAt,
    allows_fewer_sites,
    centers_of,
    checked,
    cost_of,
    rows_on_centers,
)
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited


def price(problem: Problem, answer: Answer, allowance: Allowance = STRICT) -> Priced:
    """Rows without labels go to the centres by the partition step. A time limit leaves a doubt."""
    found = Priced(doubt=LATE, at="named" if answer.names_centers else _best(problem))
    with limited():
        if allowance:
            found = replace(found, least_ratio=Fraction(0))
            found = _within(problem, answer, allowance)
        elif problem.sites:
            found = at_sites(problem, answer)
        elif answer.labels is None:
            found = at_centers(problem, answer)
        else:
            # What the labels break is worth knowing, even if there is no time for their cost.
            found = replace(_labelled(problem, answer), doubt=LATE)
            found = replace(found, cost=cost_of(problem, found), doubt=None)
    return found


def _within(problem: Problem, answer: Answer, allowance: Allowance) -> Priced:
    """Priced in the loosened problem, with what it misses of the stated one."""
    count = len(answer.sites or answer.centers or ()) or max(answer.labels or [0]) + 1
    loose = allowance.loosened(problem, count)
    spare = problem.k and problem.k < count == loose.k and answer.labels is None
    if spare and not (problem.sites or allows_fewer_sites(loose)):
        found = at_some_centers(loose, centers_of(loose, answer), problem.k or count)
    else:
        # Other clusters may now fit other sizes.
        found = price(loose, read_answer(loose, answer.to_json()))
    if found.labels is None:
        return replace(found, least_ratio=Fraction(0))
    faults = [x for x in found.violations if x.constraint == "centers"]
    strict = checked(problem, found, faults, renumber=True)
    least = Fraction(found.settled and not found.doubt and not strict.violations)
    return replace(found, feasible=strict.feasible, missed=strict.violations, least_ratio=least)


def _best(problem: Problem) -> PricedAt | None:
    return "best" if has_centers(problem) else None


def _labelled(problem: Problem, answer: Answer) -> Priced:
    labels = np.array(answer.labels)
    if not answer.names_centers:
        return checked(problem, Priced(labels, at=_best(problem)))
    centers = centers_of(problem, answer)
    if isinstance(problem.objective, Centered):
        return at_rows(problem, labels, centers, rows_on_centers(problem, centers))
    # Where best centres may be irrational, our own results give close fractions for them.
    rounded = problem.objective.name in ("kmedian", "pnorm")
    if rounded and are_own_centers(problem, labels, centers):
        return checked(problem, Priced(labels, at="best"))
    return checked(problem, Priced(labels, centers=centers))
