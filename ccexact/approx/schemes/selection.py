"""The partition step on exact costs: to choose among tuples, to price one, and to polish."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.arrays import rational_matrix
from ccexact.model.clustering import compare, penalty
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.stopping import limited
from ccexact.solvers.heuristics.lloyd import lloyd
from ccexact.solvers.partition import Partition, partition
from ccexact.solvers.partition.assign import assign, assigned_cost
from ccexact.solvers.partition.costs import CostTable, exact_costs

MAX_LLOYD_STEPS = 100


def select(problem: Problem, tuples: Iterable[object]) -> tuple[int, Partition]:
    """The best of a list of tuples of centres, by the exact partition step on every one.

    Of two costs that are too close to tell apart, the first wins.

    Parameters:
        problem: The problem.
        tuples: Tables of k centres each, in any order.

    Returns:
        The position of the best tuple, and its `Partition`, whose cost is that at those centres.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx import select
        >>> index, best = select(cc.Problem([0, 2, 10], k=2), [[[0], [2]], [[1], [10]]])
        >>> print(index, best.labels, best.cost.value)
        1 [0, 0, 1] 2
    """
    best: tuple[int, Partition] | None = None
    for index, centers in enumerate(tuples):
        found = partition(problem, centers, any_order=True)
        if found.cost is None:
            return index, found
        if best is None or (best[1].cost and found.cost.high < best[1].cost.low):
            best = index, found
    if best is None:
        raise InputError("the list of tuples is empty")
    return best


def cost_at_centers(problem: Problem, costs: CostTable, labels: Array) -> Enclosure:
    """What the labels pay at the centres of a table."""
    extra = penalty(problem, labels)
    low, high = (assigned_cost(x, labels) * costs.unit + extra for x in (costs.low, costs.high))
    return Enclosure(low, high)


def reassign(
    root: Node, centers: Sequence[Sequence[Fraction]], labels: Array
) -> tuple[Array, Enclosure]:
    """The partition step on exact costs, if it beats `labels`, and the cost at these centres."""
    costs = exact_costs(root.problem, rational_matrix(centers))
    found = assign(root, costs.high, costs.unit, prove=False)[0]
    both = [(x, cost_at_centers(root.problem, costs, x)) for x in (labels, found) if x is not None]
    return min(both, key=lambda pair: pair[1].high)


def polished(root: Node, labels: Array) -> tuple[Array, int]:
    """Recentre and partition while the cost provably falls. Returns the number of steps too."""
    problem, found = root.problem, [labels]

    def recenter(labels: Array) -> Array:
        return np.array(problem.objective.centers(problem, labels), object)

    def cheaper(centers: Array) -> Array | None:
        moved = reassign(root, centers.tolist(), found[-1])[0]
        return moved if compare(problem, moved, found[-1]) == -1 else None

    with limited():
        for moved in lloyd(recenter(labels), cheaper, recenter, MAX_LLOYD_STEPS):
            found.append(moved)
    return found[-1], len(found) - 1
