"""Fault-tolerant and probabilistic clustering, restated exactly with several rows an item."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ccexact.model.constraints.base import one_per_row
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.copies import FaultTolerant, Uncertain
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.matrix import reduced
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import integer, sequence
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem

MAX_COPIES = 10_000_000


def fault_tolerant(problem: Problem, centers: int | Iterable[int]) -> Problem:
    """Each row pays for this many distinct centres: one number, or one for each row.

    The new problem has one copy of a row for each of its centres, in row order.
    """
    single = isinstance(centers, str) or not isinstance(centers, Iterable)
    listed = [centers] * problem.n if single else sequence(centers, "fault tolerance")
    counts = [integer(count, "fault tolerance", 1) for count in listed]
    one_per_row(counts, "fault tolerance", problem)
    sites = problem.sites
    square = problem.precomputed and not sites
    if sum(counts) ** (1 + square) > MAX_COPIES:
        raise InputError(f"fault tolerance would make {sum(counts):,} rows, which is too many")
    for constraint in problem.constraints:
        if not constraint.anonymous:
            raise InputError(
                f"{constraint.describe()}: add this after fault tolerance, for the copies"
            )
    rows = np.repeat(np.arange(problem.n), counts)
    table = problem.points.numerators[np.ix_(rows, rows) if square else rows]
    if sites:
        # The copies are clients only: a site still opens at most once.
        own = "columns" if problem.precomputed else problem.points
        sites = replace(
            sites,
            candidates=own if sites.candidates == "rows" else sites.candidates,
            loads=sites.loads and tuple(sites.loads[i] for i in rows),
            radii=sites.radii and tuple(sites.radii[i % len(sites.radii)] for i in rows),
        )
    return Problem(
        reduced(table, problem.points.denominator),
        problem.k,
        [*problem.constraints, FaultTolerant(rows)],
        problem.objective,
        problem.weights and problem.weights.take(rows),
        problem.precomputed,
        problem.metric,
        problem.round,
        sites,
    )


def probabilistic(
    items: Iterable[Iterable[tuple[object, object]]],
    k: int | None = None,
    constraints: Iterable[Constraint] = (),
    objective: Objective | str = "kmeans",
    assigned: bool = True,
) -> Problem:
    """Minimise the expected cost. Each item lists pairs (location, probability), a row each."""
    rows = []
    for item, places in enumerate(sequence(items, "items")):
        pairs = [sequence(place, f"item {item}") for place in sequence(places, f"item {item}")]
        if {len(pair) for pair in pairs} != {2}:
            raise InputError(f"item {item} must list pairs of a location and a probability")
        rows += [(item, *pair) for pair in pairs]
    owners, points, chances = ([row[column] for row in rows] for column in range(3))
    stated = [*sequence(constraints, "constraints"), Uncertain(owners, assigned)]
    return Problem(points, k, stated, objective, chances)


def item_labels(problem: Problem, labels: Labels) -> list[list[int]]:
    """For each item of such a problem, the clusters of its copies or locations."""
    one_per_row(labels, "labels", problem)
    for constraint in problem.constraints:
        if isinstance(constraint, FaultTolerant | Uncertain):
            return [[int(labels[i]) for i in rows] for rows in rows_by_name(constraint.items)]
    raise InputError("the problem is neither fault-tolerant nor probabilistic")
