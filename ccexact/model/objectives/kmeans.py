"""The k-means objective: weighted squared distances to each cluster's mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.reals.enclosure import BITS, Enclosure

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


def cost_unit(problem: Problem) -> Fraction:
    """What a cost of 1 in numerators is worth."""
    return Fraction(1, problem.points.denominator**2 * problem.weight_denominator)


@dataclass(frozen=True)
class KMeans(Objective):
    """The sum of w·‖x − c‖² over the rows x with weights w, where c is the cluster's mean.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, objective=cc.KMeans())).objective
        Fraction(1, 2)
    """

    name = "kmeans"
    regular = True

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        points = problem.points.numerators[rows].astype(object)
        weights = problem.weight_numerators[rows].astype(object)
        weight, first = weights.sum(), weights @ points
        spread = weight * (weights @ (points * points)).sum() - first @ first
        return Enclosure.of(Fraction(spread, weight) * cost_unit(problem))

    def total_cost(self, problem: Problem, labels: Array, bits: int = BITS) -> Enclosure:
        if problem.n * problem.d <= 2000 and labels.max() < 10:
            return super().total_cost(problem, labels, bits)
        from ccexact.model.objectives.scatter import within_scatter

        return Enclosure.of(within_scatter(problem, labels) * cost_unit(problem))

    def ceiling(self, problem: Problem) -> Fraction:
        return self.total_cost(problem, np.zeros(problem.n, np.int64)).high

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        from ccexact.model.objectives.scatter import cluster_means

        return cluster_means(problem, np.zeros(len(rows), np.int64), rows)[0]

    def centers(self, problem: Problem, labels: Array) -> list[Sequence[Fraction]]:
        from ccexact.model.objectives.scatter import cluster_means

        return cluster_means(problem, labels[labels >= 0], np.flatnonzero(labels >= 0))
