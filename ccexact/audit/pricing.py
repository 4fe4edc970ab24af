"""What an answer breaks, and what it costs at the centres that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from heapq import heappop, heappush
from typing import Any, Literal, TypeAlias

import numpy as np

from ccexact.approx.streaming.metric import nearest_center
from ccexact.audit.allowance import STRICT, Allowance
from ccexact.audit.answers import (
    Answer,
    are_own_centers,
    candidates,
    has_centers,
    read_answer,
    site_centers,
)
from ccexact.audit.sites import labelled, nearest_sites, with_clusters, with_open
from ccexact.model.clustering import cost, numbered, penalty, violations
from ccexact.model.constraints.base import Violation
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.distances import keys, term, weighted_keys
from ccexact.model.errors import counted
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.objectives.bregman import Bregman
from ccexact.model.objectives.kmedian import KMedian
from ccexact.model.objectives.metric import Centered, Metric, level_term
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import BITS, ZERO, Enclosure
from ccexact.model.reals.padding import greatest
from ccexact.model.reals.radicals import Term, minus, root_sum, sign
from ccexact.model.sites import Sites
from ccexact.model.stopping import limited, poll, stopped
from ccexact.model.text import exact_text
from ccexact.solvers.obstructions import find_obstruction
from ccexact.solvers.partition import partition
from ccexact.solvers.partition.assign import assigned_cost
from ccexact.solvers.partition.costs import exact_costs
from ccexact.solvers.solve import solve

Centers: TypeAlias = tuple[tuple[Fraction, ...], ...]
PricedAt = Literal["named", "best"]
PRICED_AT: dict[str | None, str] = {
    "named": "the centres that the answer names",
    "best": "each cluster's best centre, since the answer names no others",
    "mixed": "the centres that an answer names, or else each cluster's best centre",
}
LATE = "the time limit came before the answer had its price"
# So many choices among an answer's spare centres get an assignment. The others get only a bound.
MAX_CHOICES = 64


@dataclass(frozen=True)
class Priced:
    """An answer's labels, given or assigned, and an enclosure of its cost.

    The labels pay for `centers`, for the rows `sites`, or else for their best centres.
    `feasible` is a clustering of the problem that costs no more. Unless it is `settled` that the
    labels are the best for the centres, `cost` also covers those that may be better. With a
    `doubt`, which says what is not known, only the low end of `cost` holds.

    In a problem with sites, `labels` and `feasible` are assignments, and `sites` are all the open
    ones. Under an allowance, `violations` are those beyond it, and `missed` those of the problem.
    """

    labels: Array | None = None
    cost: Enclosure | None = None
    violations: tuple[Violation, ...] = ()
    centers: RationalMatrix | None = None
    sites: tuple[int, ...] | None = None
    feasible: Array | None = None
    at: PricedAt | None = "named"
    settled: bool = True
    doubt: str | None = None
    missed: tuple[Violation, ...] = ()
    # No ratio is below this. An answer that may break a constraint can beat the optimum.
    least_ratio: Fraction = Fraction(1)


def price(problem: Problem, answer: Answer, allowance: Allowance = STRICT) -> Priced:
    """Rows without labels go to the centres by the partition step. It stops when it is told to."""
    found = Priced(doubt=LATE, at="named" if answer.names_centers else _best(problem))
    with limited():
        if allowance:
            found = replace(found, least_ratio=Fraction(0))
            found = _within(problem, answer, allowance)
        elif problem.sites:
            found = _sited(problem, answer)
        elif answer.labels is None:
            found = _assigned(problem, answer)
        else:
            # What the labels break is worth knowing, even if there is no time for their cost.
            found = replace(_labelled(problem, answer), doubt=LATE)
            found = replace(found, cost=cost_of(problem, found), doubt=None)
    return found


def cost_of(problem: Problem, priced: Priced, bits: int = BITS) -> Enclosure:
    """What the labels pay."""
    labels, centers, objective = priced.labels, priced.centers, problem.objective
    assert labels is not None
    if priced.sites is not None:
        return root_sum(terms_of(problem, labels, priced.sites), bits)
    if centers is None:
        return cost(problem, labels, bits)
    paid = []
    for c, rows in enumerate(clusters_of(labels)):
        poll()
        if objective.name == "kmeans":
            costs = exact_costs(problem, centers.take([c]))
            paid.append(Enclosure.of(assigned_cost(costs.low, (labels == c) - 1) * costs.unit))
            continue
        total, center = ZERO, centers[c]
        for row in rows.tolist():
            poll()
            total += objective.point_cost(problem, row, center, bits)
        paid.append(total)
    total = greatest(paid) if objective.bottleneck else sum(paid, ZERO)
    return total + Enclosure.of(penalty(problem, labels))


def terms_of(problem: Problem, labels: Array, sites: Sequence[int] | None = None) -> list[Term]:
    """A cost that is made of distances, exactly: at these sites, or else at the best ones."""
    assert isinstance(problem.objective, Metric)
    paid: list[Term] = [(penalty(problem, labels), 1)]
    if sites is None or problem.sites:
        opened = with_open(problem, sites) if sites else problem
        return paid + problem.objective.total_terms(opened, labels)
    stars = [(rows, np.array([x])) for rows, x in zip(clusters_of(labels), sites, strict=True)]
    if problem.objective.bottleneck:
        return [*paid, level_term(problem, max(weighted_keys(problem, *x).max() for x in stars))]
    for rows, site in stars:
        poll()
        lengths = zip(rows, keys(problem, rows, site)[:, 0], strict=True)
        paid += [term(problem, key, row_weight(problem, row)) for row, key in lengths]
    return paid


def named_centers(problem: Problem, priced: Priced) -> Centers | None:
    """The coordinates that each cluster paid for, unless they are its best centre.

    Sites in a distance matrix have none, and give an empty tuple.
    """
    if sites := labelled(problem, priced.labels, priced.sites)[1]:
        return () if problem.precomputed else tuple(map(candidates(problem).__getitem__, sites))
    matrix = priced.centers
    return None if matrix is None else tuple(matrix[c] for c in range(len(matrix)))


def violation_json(violation: Violation) -> dict[str, Any]:
    return vars(violation) | {
        "rows": list(violation.rows),
        "amount": fraction_text(Fraction(violation.amount)),
    }


def largest_amounts(broken: Iterable[Violation]) -> dict[str, Fraction]:
    """For each constraint, the most by which one cluster or one answer misses it."""
    found: dict[str, Fraction] = {}
    for x in broken:
        found[x.constraint] = max(found.get(x.constraint, Fraction(0)), Fraction(x.amount))
    return found


def amounts_text(amounts: dict[str, Fraction]) -> str | None:
    return ", ".join(f"{name} by {exact_text(x)}" for name, x in amounts.items()) or None


def _within(problem: Problem, answer: Answer, allowance: Allowance) -> Priced:
    count = len(answer.sites or answer.centers or ()) or max(answer.labels or [0]) + 1
    loose = allowance.loosened(problem, count)
    spare = problem.k and problem.k < count == loose.k and answer.labels is None
    if spare and not (problem.sites or _opens_freely(loose)):
        found = _at_some_centers(loose, _centers(loose, answer), problem.k or count)
    else:
        # Other clusters may now fit other sizes.
        found = price(loose, read_answer(loose, answer.to_json()))
    if found.labels is None:
        return replace(found, least_ratio=Fraction(0))
    faults = [x for x in found.violations if x.constraint == "centers"]
    strict = _checked(problem, found, faults, renumber=True)
    least = Fraction(found.settled and not found.doubt and not strict.violations)
    return replace(found, feasible=strict.feasible, missed=strict.violations, least_ratio=least)


def _at_some_centers(problem: Problem, centers: RationalMatrix, k: int) -> Priced:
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
        found = _assigned(problem.replace(k=len(chosen)), Answer(centers=centers.take(chosen)))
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


def _sited(problem: Problem, answer: Answer) -> Priced:
    assert problem.sites
    labels, sites = None if answer.labels is None else np.array(answer.labels), answer.sites
    if answer.centers is not None:
        homes = _homes(problem, answer.centers)
        if faults := _strays(problem, homes):
            return Priced(violations=tuple(faults))
        if any(len(x) > 1 for x in homes) and problem.sites != Sites(problem.sites.candidates):
            return Priced(doubt="several sites lie on one centre; name the sites by their numbers")
        # Equal centres take equal sites in turn.
        firsts = [int(x[0]) for x in homes]
        sites = tuple(int(x[firsts[:c].count(x[0]) % len(x)]) for c, x in enumerate(homes))
    if sites is None:
        assert labels is not None
        return replace(_at_best_sites(problem, labels), at="best")
    if labels is not None:
        serving = sites[: labels.max() + 1]
        twice = sorted({x for x in serving if serving.count(x) > 1})
        faults = [Violation("centers", f"site {site} opens twice") for site in twice]
        return _served(problem, np.take([*sites, -1], labels), sites, faults)
    opened = with_open(problem, sites)
    assert opened.sites
    if faults := opened.sites.violations(opened, np.full(problem.n, -1)):
        return Priced(violations=tuple(faults))
    if (count := len(opened.sites.open)) < (problem.exact_k or 0):
        return _miscounted(count, problem.exact_k or 0)
    if (nearest := nearest_sites(opened)) is not None:
        return _served(problem, nearest, sites)
    lack = f"no assignment to these {counted(count, 'site')} meets the constraints"
    return _completed(problem, opened.replace(k=count), np.arange(problem.n), lack, sites)


def _at_best_sites(problem: Problem, labels: Array) -> Priced:
    if (count := int(labels.max()) + 1) > (problem.k or count) or not count:
        return _miscounted(count, problem.k or 1)
    lack = "no choice of sites can serve these clusters"
    return _completed(problem, with_clusters(problem, labels), np.flatnonzero(labels >= 0), lack)


def _completed(
    problem: Problem, part: Problem, rows: Array, lack: str, sites: Sequence[int] = ()
) -> Priced:
    """The answer, once `part` has been solved for the sites of these rows."""
    result = solve(part, jobs=1)
    if result.status == "infeasible":
        return Priced(violations=(Violation("centers", lack),))
    if result.assignment is None or result.lower_bound is None:
        return Priced(doubt=LATE)
    assignment = np.full(problem.n, -1)
    assignment[rows] = result.assignment
    found = _served(problem, assignment, sites)
    if result.status == "optimal" or found.cost is None:
        return found
    return replace(found, cost=Enclosure(result.lower_bound, found.cost.high), settled=False)


def _served(
    problem: Problem, assignment: Array, sites: Sequence[int], faults: Sequence[Violation] = ()
) -> Priced:
    assert problem.sites
    opened = tuple(sorted({*sites, *problem.sites.opened(assignment)}))
    found = _checked(problem, Priced(assignment, sites=opened), faults)
    return replace(found, cost=cost_of(problem, found))


def _miscounted(count: int, k: int) -> Priced:
    message = f"the answer has {counted(count, 'centre')}, but k is {k}"
    return Priced(violations=(Violation("k", message, amount=abs(count - k)),))


def _best(problem: Problem) -> PricedAt | None:
    return "best" if has_centers(problem) else None


def _labelled(problem: Problem, answer: Answer) -> Priced:
    labels = np.array(answer.labels)
    if not answer.names_centers:
        return _checked(problem, Priced(labels, at=_best(problem)))
    centers = _centers(problem, answer)
    if isinstance(problem.objective, Centered):
        return _at_sites(problem, labels, centers, _homes(problem, centers))
    # Where best centres may be irrational, our own results give close fractions for them.
    rounded = problem.objective.name in ("kmedian", "pnorm")
    if rounded and are_own_centers(problem, labels, centers):
        return _checked(problem, Priced(labels, at="best"))
    return _checked(problem, Priced(labels, centers=centers))


def _centers(problem: Problem, answer: Answer) -> RationalMatrix:
    return answer.centers or site_centers(problem, list(answer.sites or ()))


def _checked(
    problem: Problem, priced: Priced, faults: Sequence[Violation] = (), renumber: bool = False
) -> Priced:
    assert priced.labels is not None
    labels = numbered(problem, priced.labels) if renumber else priced.labels
    if problem.sites:
        problem = with_open(problem, priced.sites or ())
    elif priced.sites is not None:
        labels = _opened(problem, labels, priced.sites)
    broken = (*violations(problem, labels), *faults)
    return replace(priced, violations=broken, feasible=None if broken else labels)


def at_best_centers(problem: Problem, labels: Array, centers: RationalMatrix) -> bool:
    """Whether these are provably best for the labels, which then cost what bare ones do."""
    objective = problem.objective
    if isinstance(objective, KMedian):
        medians = (objective.cloud(problem, rows).rational_median for rows in clusters_of(labels))
        return None not in medians and are_own_centers(problem, labels, centers)
    return isinstance(objective, Bregman) and are_own_centers(problem, labels, centers)


def _at_sites(
    problem: Problem, labels: Array, centers: RationalMatrix, homes: Sequence[Array]
) -> Priced:
    """The problem asks that each centre be a row of its cluster. An equal row will do."""
    if faults := _strays(problem, homes):
        return _checked(problem, Priced(labels, centers=centers), faults)
    own = [rows[labels[rows] == c] for c, rows in enumerate(homes)]
    sites = tuple(int((x if len(x) else rows)[0]) for x, rows in zip(own, homes, strict=True))
    outside = (site for site, rows in zip(sites, own, strict=True) if not len(rows))
    cause = f"is outside the cluster that it serves, which {problem.objective.name} does not allow"
    faults = [Violation("centers", f"site {site} {cause}", (site,)) for site in outside]
    return _checked(problem, Priced(labels, sites=sites), faults)


def _homes(problem: Problem, centers: RationalMatrix) -> list[Array]:
    """For each centre, the rows or sites that lie on it."""
    points = candidates(problem)
    table, homes = points.numerators, []
    for c in range(len(centers)):
        poll()
        if problem.precomputed:
            site = int(centers[c][0])
            rows = np.flatnonzero(table[site] == 0)
            homes.append(rows[(table[rows] == table[site]).all(axis=1)])
            continue
        rows = np.arange(len(table))
        for axis, x in enumerate(x * points.denominator for x in centers[c]):
            rows = rows[table[rows, axis] == x.numerator] if x.denominator == 1 else rows[:0]
        homes.append(rows)
    return homes


def _strays(problem: Problem, homes: Sequence[Array]) -> list[Violation]:
    what = "sites" if problem.sites else "points"
    cause = f"is not one of the {what}, as {problem.objective.name} requires"
    return [Violation("centers", f"centre {c} {cause}") for c, x in enumerate(homes) if not len(x)]


def _opens_freely(problem: Problem) -> bool:
    """Whether any row can become a site and serve only itself, so that fewer than k will do."""
    free = all(isinstance(x, Outliers) for x in problem.constraints)
    return free and isinstance(problem.objective, Centered) and (problem.k or 0) <= problem.n


def _opened(problem: Problem, labels: Array, sites: Sequence[int]) -> Array:
    """The labels with k clusters, where further sites open freely."""
    if not _opens_freely(problem) or (lack := (problem.k or 0) - len(sites)) <= 0:
        return labels
    opened = labels.copy()
    opened[np.setdiff1d(np.arange(problem.n), sites)[:lack]] = len(sites) + np.arange(lack)
    return opened


def _assigned(problem: Problem, answer: Answer) -> Priced:
    centers, free = _centers(problem, answer), _opens_freely(problem)
    homes = _homes(problem, centers) if isinstance(problem.objective, Centered) else []
    if faults := _strays(problem, homes):
        return Priced(violations=tuple(faults))
    if free:
        distinct = list({int(rows[0]): c for c, rows in enumerate(homes)}.values())
        centers, homes = centers.take(distinct), [homes[c] for c in distinct]
    count, k = len(centers), problem.k or len(centers)
    if count > k or (count < k and not free):
        return _miscounted(count, k)
    if free and not problem.outliers:
        labels = nearest_center(problem, [int(rows[0]) for rows in homes])[0]
        nearest = _at_sites(problem, labels, centers, homes)
        return replace(nearest, cost=cost_of(problem, nearest))
    found = _partitioned(problem, centers, homes)
    return (
        _pinned(problem, centers, homes, found)
        if homes and found.cost and found.violations
        else found
    )


def _partitioned(
    problem: Problem, centers: RationalMatrix, homes: Sequence[Array], pins: Sequence[int] = ()
) -> Priced:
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
    if homes:
        homes = [homes[c] for c in found.order]
        priced = _at_sites(problem, labels, centers, homes)
        if priced.violations:
            # A site that is left out pays nothing in its own cluster either.
            kept = labels.copy()
            for c, site in enumerate(priced.sites or ()):
                kept[site] = c if labels[site] < 0 else labels[site]
            other = _at_sites(problem, kept, centers, homes)
            if not other.violations and penalty(problem, kept) <= penalty(problem, labels):
                priced = other
    else:
        priced = _checked(problem, Priced(labels, centers=centers))
    bounds = Enclosure(found.lower_bound, found.cost.high)
    return replace(priced, cost=bounds, settled=found.status == "optimal")


def _pinned(
    problem: Problem, centers: RationalMatrix, homes: Sequence[Array], relaxed: Priced
) -> Priced:
    """The best assignment in which each site serves itself, where the `relaxed` one is not such.

    That one still bounds the cost from below, so it may prove the answer too dear.
    """
    assert relaxed.cost is not None and relaxed.labels is not None
    pins: list[int] = []
    for rows in homes:
        if not (unused := [row for row in rows.tolist() if row not in pins]):
            site = int(rows[0])
            return Priced(violations=(Violation("centers", f"site {site} opens twice", (site,)),))
        pins.append(unused[0])
    found = _partitioned(problem, centers, homes, pins)
    # Among equal rows, another choice of pins might do better.
    forced = all(len(rows) == 1 for rows in homes)
    if forced and (found.feasible is not None or (found.violations and not found.cost)):
        return found
    if found.feasible is None or found.cost is None:
        doubt = "no assignment was found that keeps each site in its own cluster; verify labels"
        return replace(relaxed, violations=(), doubt=doubt)
    ours = terms_of(problem, found.feasible, found.sites)
    tied = not sign(minus(ours, terms_of(problem, relaxed.labels, relaxed.sites)))
    bounds = Enclosure(relaxed.cost.low, found.cost.high)
    return replace(found, cost=bounds, settled=tied and relaxed.settled)
