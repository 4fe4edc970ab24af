"""The k-means objective: weighted squared distances to each cluster's mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.matrix import dot, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.reals.enclosure import BITS, Enclosure

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


@dataclass(frozen=True)
class Moments:
    """Σw, Σw·x and Σw·‖x‖² of each part, over the numerators of points and weights."""

    weight: Array
    first: Array
    second: Array


def moments(points: Array, weights: Array, parts: Array) -> Moments:
    """The moments of the parts numbered from 0, as Python integers."""
    heaviest = magnitude(weights) * len(weights)
    size = max(magnitude(points), 1)
    weighted = widened(points, heaviest * size) * widened(weights, heaviest)[:, None]
    reach = heaviest * size * size * points.shape[1]
    squares = (widened(weighted, reach) * points).sum(axis=1)
    values = widened(weights, heaviest), weighted, squares
    return Moments(*(_totals(each, parts).astype(object) for each in values))


def _totals(values: Array, parts: Array) -> Array:
    sums = np.zeros((int(parts.max()) + 1, *values.shape[1:]), dtype=values.dtype)
    if values.shape[1:] == (1,):
        # NumPy adds single values several times faster than rows.
        np.add.at(sums[:, 0], parts, values[:, 0])
    else:
        np.add.at(sums, parts, values)
    return sums


def cost_unit(problem: Problem) -> Fraction:
    """What a cost of 1 in numerators is worth."""
    return Fraction(1, problem.points.denominator**2 * problem.weight_denominator)


@dataclass(frozen=True)
class KMeans(Objective):
    """Σ w·‖x − mean‖² over every cluster."""

    name = "kmeans"
    regular = True

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        points = problem.points.numerators[rows].astype(object)
        weights = problem.weight_numerators[rows].astype(object)
        weight, first = weights.sum(), weights @ points
        spread = weight * (weights @ (points * points)).sum() - first @ first
        return Enclosure.of(Fraction(spread, weight) * cost_unit(problem))

    def total_cost(self, problem: Problem, labels: Array, bits: int = BITS) -> Enclosure:
        # The cost ignores a shift, and small numbers stay in machine integers.
        points, weights = problem.points.numerators, problem.weight_numerators
        heaviest = magnitude(weights) * problem.n
        if points.dtype != object:
            points = points - points[0]
            weighted = widened(points, heaviest * magnitude(points))
        else:
            weighted = points
        weights = widened(weights, heaviest)
        if problem.weights:
            weighted = weighted * weights[:, None]
        weight, first = _totals(weights, labels), _totals(weighted, labels)
        # One fraction for each distinct weight, however many clusters have it.
        order = np.argsort(weight)
        weight, first = weight[order], first[order]
        ends = [0, *(np.flatnonzero(weight[1:] != weight[:-1]) + 1).tolist(), len(weight)]
        explained = sum(
            Fraction(dot(first[a:b], first[a:b]), int(weight[a])) for a, b in pairwise(ends)
        )
        return Enclosure.of((dot(weighted, points) - explained) * cost_unit(problem))

    def ceiling(self, problem: Problem) -> Fraction:
        return self.total_cost(problem, np.zeros(problem.n, np.int64)).high

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        weights = problem.weight_numerators[rows].astype(object)
        scale = weights.sum() * problem.points.denominator
        return [Fraction(x, scale) for x in weights @ problem.points.numerators[rows]]
