"""Price an answer that names centres, with the partition step where it has no labels."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from heapq import heappop, heappush

import numpy as np

from ccexact.approx.streaming.metric import nearest_center
from ccexact.audit.answers import Answer
from ccexact.audit.priced import (
    LATE,
    Priced,
    allows_fewer_sites,
    centers_of,
    checked,
    cost_of,
    cost_terms,
    misplaced_centers,
    rows_on_centers,
    wrong_center_count,
)
from ccexact.model.clustering import penalty
from ccexact.model.constraints.constraint import Violation
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.radicals import minus, sign
from ccexact.model.stopping import stopped
from ccexact.solvers.obstructions import find_obstruction
from ccexact.solvers.partition import partition
from ccexact.solvers.partition.costs import exact_costs

# So many choices among an answer's spare centres get an assignment. The others get only a bound.
MAX_CHOICES = 64


def at_some_centers(problem: Problem, centers: RationalMatrix, k: int) -> Priced:
    """The best assignment to k or more of the centres. A spare one need not serve a row."""
    costs, combine = exact_costs(problem, centers), max if problem.objective.bottleneck else sum
    # A bound, the chosen centres, and how many of the first ones stay in all further choices.
    waiting = [(Fraction(0), list(range(len(centers))), 0)]
    tried: list[Priced] = []
    lows, best = list[Fraction](), Priced()
    while waiting and len(tried) < MAX_CHOICES and not stopped():
        if best.cost and waiting[0][0] >= best.cost.high:
            break
        _, chosen, fixed = heappop(waiting)
        nearest = sorted(costs.low[:, chosen].min(axis=1).tolist())
        least = combine(nearest[: problem.n - problem.outliers]) * costs.unit
        if best.cost and least >= best.cost.high:
            continue
        found = at_centers(problem.replace(k=len(chosen)), Answer(centers=centers.take(chosen)))
        tried.append(found)
        if found.cost and not (found.violations or found.doubt):
            better = best.cost is None or found.cost.high < best.cost.high
            found, best = (best, found) if better else (found, best)
        if not found.violations and (found.cost or found.doubt):
            lows.append(found.cost.low if found.cost else least)
        for at in range(fixed, len(chosen)) if len(chosen) > k else ():
            heappush(waiting, (least, chosen[:at] + chosen[at + 1 :], at))
    lows += [least for least, _, _ in waiting]
    if best.cost is None:
        doubt = LATE if stopped() else "no assignment to the centres was found; verify labels"
        return Priced(doubt=doubt) if lows else tried[0]
    if min(lows, default=best.cost.high) >= best.cost.high:
        return best
    return replace(best, cost=Enclosure(min(*lows, best.cost.low), best.cost.high), settled=False)


def at_rows(
    problem: Problem, labels: Array, centers: RationalMatrix, on_center: Sequence[Array]
) -> Priced:
    """The problem asks that each centre be a row of its cluster. An equal row will do."""
    if faults := misplaced_centers(problem, on_center):
        return checked(problem, Priced(labels, centers=centers), faults)
    own = [rows[labels[rows] == c] for c, rows in enumerate(on_center)]
    sites = tuple(int((x if len(x) else rows)[0]) for x, rows in zip(own, on_center, strict=True))
    outside = (site for site, rows in zip(sites, own, strict=True) if not len(rows))
    cause = f"is outside the cluster that it serves, which {problem.objective.name} does not allow"
    faults = [Violation("centers", f"site {site} {cause}", (site,)) for site in outside]
    return checked(problem, Priced(labels, sites=sites), faults)


def at_centers(problem: Problem, answer: Answer) -> Priced:
    """The cheapest feasible assignment of rows to the answer's centres, which has no labels."""
    centers, free = centers_of(problem, answer), allows_fewer_sites(problem)
    on_center = rows_on_centers(problem, centers) if isinstance(problem.objective, Centered) else []
    if faults := misplaced_centers(problem, on_center):
        return Priced(violations=tuple(faults))
    if free:
        distinct = list({int(rows[0]): c for c, rows in enumerate(on_center)}.values())
        centers, on_center = centers.take(distinct), [on_center[c] for c in distinct]
    count, k = len(centers), problem.k or len(centers)
    if count > k or (count < k and not free):
        return wrong_center_count(count, k)
    if free and not problem.outliers:
        labels = nearest_center(problem, [int(rows[0]) for rows in on_center])[0]
        nearest = at_rows(problem, labels, centers, on_center)
        return replace(nearest, cost=cost_of(problem, nearest))
    found = _partitioned(problem, centers, on_center)
    return (
        _pinned(problem, centers, on_center, found)
        if on_center and found.cost and found.violations
        else found
    )


def _partitioned(
    problem: Problem, centers: RationalMatrix, on_center: Sequence[Array], pins: Sequence[int] = ()
) -> Priced:
    """By the partition step. Each of the `pins` is a row that must go to its own centre."""
    asked = problem.replace(k=len(centers))
    given = centers.numerators[:, 0] if problem.precomputed else centers
    found = partition(asked, given, any_order=True, pins=pins)
    if found.status == "infeasible":
        obstruction = find_obstruction(asked)
        message = f"no assignment to these {len(centers)} centres meets the constraints"
        message += ", with each in its own cluster" * bool(pins)
        message += f": {obstruction.reason}" if obstruction else ""
        return Priced(violations=(Violation("centers", message),))
    if found.cost is None or found.lower_bound is None:
        return Priced(doubt="the time limit came before an assignment to the centres")
    labels, centers = np.array(found.labels), centers.take(list(found.order))
    if on_center:
        on_center = [on_center[c] for c in found.order]
        priced = at_rows(problem, labels, centers, on_center)
        if priced.violations:
            # A site that is left out pays nothing in its own cluster either.
            kept = labels.copy()
            for c, site in enumerate(priced.sites or ()):
                kept[site] = c if labels[site] < 0 else labels[site]
            other = at_rows(problem, kept, centers, on_center)
            if not other.violations and penalty(problem, kept) <= penalty(problem, labels):
                priced = other
    else:
        priced = checked(problem, Priced(labels, centers=centers))
    bounds = Enclosure(found.lower_bound, found.cost.high)
    return replace(priced, cost=bounds, settled=found.status == "optimal")


def _pinned(
    problem: Problem, centers: RationalMatrix, on_center: Sequence[Array], relaxed: Priced
) -> Priced:
    """The best assignment in which each site serves itself, where the `relaxed` one is not such.

    That one still bounds the cost from below, so it may prove the answer too dear.
    """
    assert relaxed.cost is not None and relaxed.labels is not None
    pins: list[int] = []
    for rows in on_center:
        if not (unused := [row for row in rows.tolist() if row not in pins]):
            site = int(rows[0])
            return Priced(violations=(Violation("centers", f"site {site} opens twice", (site,)),))
        pins.append(unused[0])
    found = _partitioned(problem, centers, on_center, pins)
    # Among equal rows, another choice of pins might do better.
    forced = all(len(rows) == 1 for rows in on_center)
    if forced and (found.feasible is not None or (found.violations and not found.cost)):
        return found
    if found.feasible is None or found.cost is None:
        doubt = "no assignment was found that keeps each site in its own cluster; verify labels"
        return replace(relaxed, violations=(), doubt=doubt)
    ours = cost_terms(problem, found.feasible, found.sites)
    tied = not sign(minus(ours, cost_terms(problem, relaxed.labels, relaxed.sites)))
    bounds = Enclosure(relaxed.cost.low, found.cost.high)
    return replace(found, cost=bounds, settled=tied and relaxed.settled)
