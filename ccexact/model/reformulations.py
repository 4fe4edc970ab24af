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
    """Restate a problem so that each row pays for several different centres.

    The new problem has one copy of a row for each of its centres, in row order, and no two copies
    of a row may share a cluster. Its optimum is exactly the fault-tolerant one. Sizes count copies.

    Parameters:
        problem: A problem whose constraints name no rows. Add links, loads or colours afterwards,
            for the copies.
        centers: How many centres a row pays for: one number, or one for each row.

    Returns:
        The problem on the copies. `item_labels` turns its labels into each row's clusters.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.fault_tolerant(cc.Problem([0, 1, 9], 3), centers=2)
        >>> clusters = cc.item_labels(problem, cc.solve(problem).labels)
        >>> problem.n, [len(set(own)) for own in clusters]
        (6, [2, 2, 2])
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
    """State the problem of clustering uncertain items at the least expected cost.

    Each location becomes a row whose weight is its probability, so the cost of the new problem is
    exactly the expected cost. Sizes count these rows.

    Parameters:
        items: For each item, a list of pairs (location, probability). An item's probabilities
            add up to at most 1.
        k: The number of clusters.
        constraints: Constraints on the rows, which are the locations in the order given.
        objective: Any but `kcenter`, `diameter` and `pairwise`, whose expected costs are not
            weighted costs.
        assigned: Whether an item has one cluster wherever it turns out to be. Otherwise its
            cluster may depend on its location.

    Returns:
        The problem on the locations. `item_labels` turns its labels into each item's clusters.

    Examples:
        >>> import ccexact as cc
        >>> items = [[([0], 0.5), ([10], 0.25)], [([0], 1)], [([10], 1)]]
        >>> problem = cc.probabilistic(items, k=2)
        >>> cc.item_labels(problem, cc.solve(problem).labels)
        [[0, 0], [0], [1]]
    """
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
    """Group the labels of a fault-tolerant or probabilistic problem by the original items.

    Parameters:
        problem: A problem made by `fault_tolerant` or `probabilistic`.
        labels: A label for each of its rows.

    Returns:
        For each item in order, the clusters of its copies or locations.

    Examples:
        >>> import ccexact as cc
        >>> cc.item_labels(cc.fault_tolerant(cc.Problem([0, 9], 2), 2), [0, 1, 1, 0])
        [[0, 1], [1, 0]]
    """
    one_per_row(labels, "labels", problem)
    for constraint in problem.constraints:
        if isinstance(constraint, FaultTolerant | Uncertain):
            return [[int(labels[i]) for i in rows] for rows in rows_by_name(constraint.items)]
    raise InputError("the problem is neither fault-tolerant nor probabilistic")
