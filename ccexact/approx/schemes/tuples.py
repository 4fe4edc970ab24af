"""The k^k tuples of given centres, each through the exact partition step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, combinations_with_replacement, islice

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.clustering import penalty
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.stopping import limited, stopped
from ccexact.solvers.partition.assign import assign, assigned_cost


@dataclass(frozen=True)
class BestTuple:
    """Cluster c has the centre `choice[c]`. If `proved`, no tuple and labels pay less."""

    labels: Array | None
    choice: tuple[int, ...]
    value: Fraction | None
    proved: bool
    steps: int


def constrained_ratio(unconstrained: Fraction, median: bool) -> Fraction:
    """λ + 2, or 1 + (1 + √λ)², rounded up to thousandths. Both are concave in λ."""
    ratio = unconstrained + 2 + (0 if median else 2 * radicals.root(unconstrained).high)
    return Fraction(math.ceil(ratio * 1000), 1000)


def tuple_count(problem: Problem, centers: int) -> int:
    """How many tuples differ by more than a renaming of like clusters."""
    return math.prod(
        math.comb(centers + len(x.clusters) - 1, centers - 1) for x in problem.cluster_types
    )


def best_tuple(root: Node, table: Array, unit: Fraction, most: int) -> BestTuple:
    """The best of the first `most` tuples of the table's columns, repeats included."""
    problem, centers = root.problem, table.shape[1]
    k, kept = problem.k or centers, problem.n - problem.outliers
    first = tuple(c % centers for c in range(k))
    others = (choice for choice in _tuples(problem, centers) if choice != first)
    best, choice, value, steps = None, first, None, 0
    proved, floors = tuple_count(problem, centers) <= most, {}
    for tried in islice(chain([first], others), most):
        if stopped():
            proved = False
            break
        if (used := frozenset(tried)) not in floors:
            nearest = table[:, sorted(used)].min(axis=1).tolist()
            floors[used] = unit * sum(sorted(nearest)[: max(kept, 0)])
        if value is not None and floors[used] >= value:
            continue
        labels, exact = None, False
        with limited():
            labels, exact = assign(root, table[:, tried], unit)
        proved, steps = proved and exact, steps + 1
        if labels is None:
            return BestTuple(best, choice, value, exact, steps)
        paid = assigned_cost(table[:, tried], labels) * unit + penalty(problem, labels)
        if value is None or paid < value:
            best, choice, value = labels, tried, paid
    return BestTuple(best, choice, value, proved and best is not None, steps)


def _tuples(problem: Problem, centers: int) -> Iterator[tuple[int, ...]]:
    positions = np.argsort([c for ctype in problem.cluster_types for c in ctype.clusters]).tolist()

    def after(s: int, taken: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if s == len(problem.cluster_types):
            yield tuple(taken[at] for at in positions)
            return
        count = len(problem.cluster_types[s].clusters)
        for more in combinations_with_replacement(range(centers), count):
            yield from after(s + 1, taken + more)

    return after(0, ())
