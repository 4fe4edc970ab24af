"""The sorted points, and the exact cost of the cluster between two cuts."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from ccexact.checker.line.reals import Powers
from ccexact.model.arrays import dot
from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.matrix import RationalMatrix, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

# An int, an fmpq or a `Real`. They add, scale and compare with each other exactly.
Value: TypeAlias = Any
Cost: TypeAlias = Callable[[int, int], Value]


def power_of(problem: Problem) -> int | None:
    """The p for which a cluster on the line costs the least Σ w·|x − c|^p, if it is whole."""
    name = problem.objective.name
    power = (
        vars(problem.objective)["p"] if name == "pnorm" else {"kmedian": 1, "kmeans": 2}.get(name)
    )
    return int(power) if power and power.denominator == 1 else None


def running(values: Array) -> Array:
    """The sums of the first 0, 1, 2, ... values."""
    values = widened(values, magnitude(values) * len(values))
    return np.concatenate([np.zeros(1, values.dtype), np.cumsum(values)])


def _integers(values: Array) -> Sequence[int]:
    """A view whose items are Python integers, which cannot overflow."""
    items: Sequence[int] = values.tolist() if values.dtype == object else values.data
    return items


@dataclass(frozen=True)
class Line:
    """Row `order[t]` is the t-th from the left. Points and weights are numerators.

    A clustering costs `unit` times the sum of `offset` and the `cost` of each cluster.
    """

    order: Array
    points: Array
    weights: Array
    power: int
    unit: fmpq

    def __reduce__(self) -> tuple[Any, ...]:
        return Line, (self.order, self.points, self.weights, self.power, self.unit)

    @cached_property
    def offset(self) -> int:
        return dot(self.weighted, self.points) if self.power == 2 else 0

    @cached_property
    def weighted(self) -> Array:
        reach = magnitude(self.points) * magnitude(self.weights)
        weighted: Array = widened(self.points, reach) * self.weights
        return weighted

    @cached_property
    def cost(self) -> Cost:
        if self.power > 2:
            return Powers(self.points.tolist(), self.weights.tolist(), self.power).cost
        first = _integers(running(self.weighted))
        mass: Sequence[int] = range(len(first))
        if (self.weights != 1).any():
            mass = _integers(running(self.weights))
        if self.power == 2:
            return lambda i, j: fmpq(-((first[j] - first[i]) ** 2), mass[j] - mass[i])
        points = _integers(self.points)

        def around_median(i: int, j: int) -> int:
            both = mass[i] + mass[j]
            t = both // 2 if isinstance(mass, range) else bisect_right(mass, both // 2, i, j) - 1
            return first[i] + first[j] - 2 * first[t] + points[t] * (2 * mass[t] - both)

        return around_median

    def total(self, cuts: Array) -> Value:
        return sum(self.cost(i, j) for i, j in pairwise(cuts.tolist()))


def _ascending(column: RationalMatrix) -> Array:
    if isinstance(column, DecimalMatrix):
        # Only the last limb has a sign, so limbs sort as their numbers do.
        return np.asarray(np.lexsort(column.limbs(np.s_[:, 0])))
    points, n = column.numerators[:, 0], len(column)
    least = int(points.min())
    if (int(points.max()) - least + 1) * n >= 2**63:
        return np.argsort(points, kind="stable")
    # Several times faster than a stable sort of the rows.
    return np.asarray(np.sort((points - least).astype(np.int64) * n + np.arange(n)) % n)


def line_of(problem: Problem) -> Line:
    """Sort a covered problem's points, equal ones by row, and move the middle one to 0."""
    power, n = power_of(problem), problem.n
    assert power is not None
    order = _ascending(problem.points)
    points = problem.points.at((order, 0))
    points = widened(points - points[n // 2], 2 * (int(points[-1]) - int(points[0])))
    unit = fmpq(1, problem.points.denominator**power * problem.weight_denominator)
    return Line(order, points, problem.weight_numerators[order], power, unit)
