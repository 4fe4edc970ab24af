"""Price an answer to a problem with sites."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ccexact.audit.answers import Answer
from ccexact.audit.priced import (
    LATE,
    Priced,
    checked,
    cost_of,
    misplaced_centers,
    rows_on_centers,
    wrong_center_count,
)
from ccexact.audit.sites import nearest_sites, with_clusters, with_open
from ccexact.model.constraints.constraint import Violation
from ccexact.model.errors import counted
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.sites import Sites
from ccexact.solvers.solve import solve


def at_sites(problem: Problem, answer: Answer) -> Priced:
    """What the answer leaves open, its sites or its assignment, is chosen at the least cost."""
    assert problem.sites
    labels, sites = None if answer.labels is None else np.array(answer.labels), answer.sites
    if answer.centers is not None:
        on_center = rows_on_centers(problem, answer.centers)
        if faults := misplaced_centers(problem, on_center):
            return Priced(violations=tuple(faults))
        if any(len(x) > 1 for x in on_center) and problem.sites != Sites(problem.sites.candidates):
            return Priced(doubt="several sites lie on one centre; name the sites by their numbers")
        # Equal centres take equal sites in turn.
        firsts = [int(x[0]) for x in on_center]
        sites = tuple(int(x[firsts[:c].count(x[0]) % len(x)]) for c, x in enumerate(on_center))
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
        return wrong_center_count(count, problem.exact_k or 0)
    if (nearest := nearest_sites(opened)) is not None:
        return _served(problem, nearest, sites)
    lack = f"no assignment to these {counted(count, 'site')} meets the constraints"
    return _completed(problem, opened.replace(k=count), np.arange(problem.n), lack, sites)


def _at_best_sites(problem: Problem, labels: Array) -> Priced:
    if (count := int(labels.max()) + 1) > (problem.k or count) or not count:
        return wrong_center_count(count, problem.k or 1)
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
    """A complete answer: each row's site, and the `sites` that are open even if they serve none."""
    assert problem.sites
    opened = tuple(sorted({*sites, *problem.sites.opened(assignment)}))
    found = checked(problem, Priced(assignment, sites=opened), faults)
    return replace(found, cost=cost_of(problem, found))
