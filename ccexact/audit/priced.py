"""An answer with its cost and its violations, and what the ways of pricing it share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import numpy as np

from ccexact.audit.answers import Answer, are_own_centers, candidates, site_centers
from ccexact.audit.sites import labelled, with_open
from ccexact.model.clustering import cost, numbered, penalty, violations
from ccexact.model.constraints.constraint import Violation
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
from ccexact.model.reals.radicals import Term, root_sum
from ccexact.model.stopping import poll
from ccexact.model.text import exact_text
from ccexact.solvers.partition.assign import assigned_cost
from ccexact.solvers.partition.costs import exact_costs

Centers: TypeAlias = tuple[tuple[Fraction, ...], ...]
PricedAt = Literal["named", "best"]
PRICED_AT: dict[str | None, str] = {
    "named": "the centres that the answer names",
    "best": "each cluster's best centre, since the answer names no others",
    "mixed": "the centres that an answer names, or else each cluster's best centre",
}
LATE = "the time limit came before the answer had its price"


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


def cost_of(problem: Problem, priced: Priced, bits: int = BITS) -> Enclosure:
    """What the labels pay."""
    labels, centers, objective = priced.labels, priced.centers, problem.objective
    assert labels is not None
    if priced.sites is not None:
        return root_sum(cost_terms(problem, labels, priced.sites), bits)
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


def cost_terms(problem: Problem, labels: Array, sites: Sequence[int] | None = None) -> list[Term]:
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


def wrong_center_count(count: int, k: int) -> Priced:
    message = f"the answer has {counted(count, 'centre')}, but k is {k}"
    return Priced(violations=(Violation("k", message, amount=abs(count - k)),))


def centers_of(problem: Problem, answer: Answer) -> RationalMatrix:
    """The centres that the answer names, directly or as sites."""
    return answer.centers or site_centers(problem, list(answer.sites or ()))


def checked(
    problem: Problem, priced: Priced, faults: Sequence[Violation] = (), renumber: bool = False
) -> Priced:
    """The answer with the constraints that its labels break, and these further `faults`."""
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


def rows_on_centers(problem: Problem, centers: RationalMatrix) -> list[Array]:
    """For each centre, the rows or sites that lie on it."""
    points = candidates(problem)
    table, on_center = points.numerators, []
    for c in range(len(centers)):
        poll()
        if problem.precomputed:
            site = int(centers[c][0])
            rows = np.flatnonzero(table[site] == 0)
            on_center.append(rows[(table[rows] == table[site]).all(axis=1)])
            continue
        rows = np.arange(len(table))
        for axis, x in enumerate(x * points.denominator for x in centers[c]):
            rows = rows[table[rows, axis] == x.numerator] if x.denominator == 1 else rows[:0]
        on_center.append(rows)
    return on_center


def misplaced_centers(problem: Problem, on_center: Sequence[Array]) -> list[Violation]:
    """A violation for each centre that lies on no row or site."""
    what = "sites" if problem.sites else "points"
    cause = f"is not one of the {what}, as {problem.objective.name} requires"
    return [
        Violation("centers", f"centre {c} {cause}") for c, x in enumerate(on_center) if not len(x)
    ]


def allows_fewer_sites(problem: Problem) -> bool:
    """Whether any row can become a site and serve only itself, so that fewer than k will do."""
    free = all(isinstance(x, Outliers) for x in problem.constraints)
    return free and isinstance(problem.objective, Centered) and (problem.k or 0) <= problem.n


def _opened(problem: Problem, labels: Array, sites: Sequence[int]) -> Array:
    """The labels with k clusters, where further sites open freely."""
    if not allows_fewer_sites(problem) or (lack := (problem.k or 0) - len(sites)) <= 0:
        return labels
    opened = labels.copy()
    opened[np.setdiff1d(np.arange(problem.n), sites)[:lack]] = len(sites) + np.arange(lack)
    return opened
