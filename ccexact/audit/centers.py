"""An answer that consists of centres: its clustering, and what it costs at those centres."""

from dataclasses import dataclass

import numpy as np

from ccexact.model.constraints.base import Violation
from ccexact.model.distances import keys, term
from ccexact.model.errors import counted
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import row_weight
from ccexact.model.objectives.bregman import Bregman
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import Enclosure
from ccexact.solvers.obstructions import find_obstruction
from ccexact.solvers.partition import partition
from ccexact.solvers.partition.costs import read_centers


@dataclass(frozen=True)
class Served:
    """The best feasible labels for some centres, if any were found, and their cost there.

    `tight` says that the centres are provably the best ones for these labels. With a `doubt`,
    the true cost may be above `cost`.
    """

    labels: Array | None = None
    cost: Enclosure | None = None
    violations: tuple[Violation, ...] = ()
    tight: bool = False
    doubt: str | None = None


def serve(problem: Problem, centers: object, time_limit: float) -> Served:
    matrix = read_centers(problem, centers)
    if problem.k not in (None, len(matrix)):
        message = f"the answer has {counted(len(matrix), 'centre')}, but k is {problem.k}"
        return Served(violations=(Violation("k", message),))
    objective = problem.objective
    homes = _homes(problem, matrix) if isinstance(objective, Centered) else []
    if strays := [c for c, rows in enumerate(homes) if not len(rows)]:
        cause = f"is not one of the points, as {objective.name} requires"
        return Served(violations=tuple(Violation("centers", f"centre {c} {cause}") for c in strays))
    found = partition(problem, centers, any_order=True, time_limit=time_limit)
    if found.status == "infeasible":
        obstruction = find_obstruction(problem.replace(k=len(matrix)))
        message = f"no assignment to these {len(matrix)} centres meets the constraints"
        message += f": {obstruction.reason}" if obstruction else ""
        return Served(violations=(Violation("centers", message),))
    if found.cost is None or found.lower_bound is None:
        return Served(doubt="the time limit came before an assignment to the centres")
    labels, cost = np.array(found.labels), Enclosure(found.lower_bound, found.cost.high)
    if not isinstance(objective, Centered):
        ordered = [list(matrix[c]) for c in found.order]
        means = objective.centers(problem, labels) if isinstance(objective, Bregman) else None
        return Served(labels, cost, tight=means is not None and list(map(list, means)) == ordered)
    own = [homes[c][labels[homes[c]] == cluster] for cluster, c in enumerate(found.order)]
    for c, rows in zip(found.order, own, strict=True):
        if not len(rows):
            doubt = f"the best assignment puts centre {c} in another cluster; verify labels instead"
            return Served(labels, cost, doubt=doubt)
    return Served(labels, cost, tight=_tight(problem, objective, labels, [x[0] for x in own]))


def _homes(problem: Problem, centers: RationalMatrix) -> list[Array]:
    """For each centre, the rows that lie on it."""
    if problem.precomputed:
        return list(centers.numerators)
    points = problem.points.numerators.astype(object) * centers.denominator
    places = centers.numerators.astype(object) * problem.points.denominator
    return [np.flatnonzero((points == place).all(axis=1)) for place in places]


def _tight(problem: Problem, objective: Centered, labels: Array, centers: list[int]) -> bool:
    """Whether the labels cost exactly as much at these rows as at their own best centres."""
    clusters = clusters_of(labels)
    paid = [
        term(problem, key, row_weight(problem, row))
        for rows, center in zip(clusters, centers, strict=True)
        for row, key in zip(rows, keys(problem, rows, np.array([center]))[:, 0], strict=True)
    ]
    least = [objective.terms(problem, rows) for rows in clusters]
    if objective.bottleneck:
        worst = max(paid, key=lambda x: x[0] ** 2 * x[1])
        return any(radicals.is_zero([(-worst[0], worst[1]), *terms]) for terms in least)
    return radicals.is_zero([(-c, x) for c, x in paid] + [x for terms in least for x in terms])
