"""Constraints on distances: those of the problem, which are Euclidean by default."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.constraints.amounts import amount
from ccexact.model.constraints.constraint import Constraint, Pairs, Violation
from ccexact.model.distances import within
from ccexact.model.errors import InputError, shown
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array, Number
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# Every pair of rows may turn into a link.
MAX_ROWS = 2000


def pairs_of(marked: Array) -> list[tuple[int, int]]:
    return [(i, j) for i, j in np.argwhere(np.triu(marked, 1)).tolist()]


class DistanceConstraint(Constraint):
    anonymous = True

    def validate(self, problem: Problem) -> None:
        if problem.n > MAX_ROWS:
            raise InputError(f"{self.describe()}: this takes at most {MAX_ROWS:,} rows")


@dataclass(frozen=True, init=False)
class MaxDiameter(DistanceConstraint):
    """Any two rows of one cluster are at most `diameter` apart. It takes up to 2,000 rows.

    Parameters:
        diameter: A distance in the problem's metric, which is Euclidean by default.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 4, 6], 2, [cc.MaxDiameter(1)])).status
        'infeasible'
    """

    name = "max_diameter"
    diameter: Fraction

    def __init__(self, diameter: Number) -> None:
        object.__setattr__(self, "diameter", amount(diameter, "the diameter"))

    def viewed(self, problem: Problem) -> bool:
        return True

    def apart(self, problem: Problem) -> Pairs:
        return pairs_of(~within(problem, self.diameter))

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        near = within(problem, self.diameter)
        why = f"share a cluster but are more than {exact_text(self.diameter)} apart"
        return [
            Violation(self.name, f"rows {i} and {j} {why}", (i, j), len(far) // 2)
            for far in (
                rows[np.argwhere(~near[np.ix_(rows, rows)])] for rows in clusters_of(labels)
            )
            for i, j in far[:1].tolist()
        ]

    def describe(self) -> str:
        return f"maximum diameter {exact_text(self.diameter)}"


@dataclass(frozen=True, init=False)
class MaxRadius(DistanceConstraint):
    """All rows of a cluster are within `radius` of its centre.

    It takes up to 2,000 rows, unless the radius is around a site.

    Parameters:
        radius: A distance in the problem's metric, which is Euclidean by default.
        around: "mean" for the cluster's weighted mean, or "row" for any one of its rows. The
            default is the cluster's site if the problem has sites, a row if the objective needs
            only distances, and the mean otherwise.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 9], 2, [cc.MaxRadius(1)])).labels
        [0, 0, 1]
        >>> cc.solve(cc.Problem([0, 2, 9], 2, [cc.MaxRadius(1, around="row")])).status
        'infeasible'
    """

    name = "max_radius"
    radius: Fraction
    around: str | None

    def __init__(self, radius: Number, around: str | None = None) -> None:
        if around not in (None, "mean", "row"):
            raise InputError(f'a radius is around "mean" or "row", not {shown(around)}')
        self.__dict__.update(radius=amount(radius, "the radius"), around=around)

    def around_mean(self, problem: Problem) -> bool:
        return self.around == "mean" if self.around else not problem.objective.metric

    def viewed(self, problem: Problem) -> bool:
        return bool(problem.sites) and self.around is None

    def validate(self, problem: Problem) -> None:
        if not self.viewed(problem):
            super().validate(problem)
        if problem.rational_distances and self.around_mean(problem):
            raise InputError("a radius around the mean needs coordinates, with Euclidean distances")

    def apart(self, problem: Problem) -> Pairs:
        if self.viewed(problem):
            return ()
        if self.around_mean(problem):
            return pairs_of(~within(problem, 2 * self.radius))
        balls = np.packbits(within(problem, self.radius), axis=1)
        return pairs_of(np.array([~(balls & ball).any(axis=1) for ball in balls]))

    def strays(self, problem: Problem, rows: Array) -> Array:
        """The rows of a cluster that are too far from its mean."""
        points = problem.points.numerators[rows].astype(object)
        weights = problem.weight_numerators[rows].astype(object)
        squares = ((points * weights.sum() - weights @ points) ** 2).sum(axis=1)
        reach = (self.radius * problem.points.denominator * weights.sum()) ** 2
        return np.asarray(rows[squares > math.floor(reach)])

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        if self.viewed(problem):
            return []
        radius = exact_text(self.radius)
        if self.around_mean(problem):
            return [
                Violation(self.name, f"row {i} is more than {radius} from its cluster's mean", (i,))
                for rows in clusters_of(labels)
                for i in self.strays(problem, rows).tolist()
            ]
        near = within(problem, self.radius)
        return [
            Violation.of_cluster(self, rows, f"has no row within {radius} of all the others", far)
            for rows in clusters_of(labels)
            if (far := int((~near[np.ix_(rows, rows)]).sum(axis=1).min()))
        ]

    def describe(self) -> str:
        around = {None: "", "mean": " around the mean", "row": " around a row"}[self.around]
        return f"maximum radius {exact_text(self.radius)}{around}"


@dataclass(frozen=True, init=False)
class MinSeparation(DistanceConstraint):
    """Rows of different clusters are at least `delta` apart. It takes up to 2,000 rows.

    This is the δ-constraint of Davidson and Ravi. It does not bind outliers.

    Parameters:
        delta: A distance in the problem's metric, which is Euclidean by default.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 4, 6, 9], 2, [cc.MinSeparation(3)])).labels
        [0, 0, 0, 0, 1]
    """

    name = "min_separation"
    delta: Fraction

    def __init__(self, delta: Number) -> None:
        object.__setattr__(self, "delta", amount(delta, "the separation"))

    def close(self, problem: Problem) -> Array:
        return within(problem, self.delta, strictly=True)

    def viewed(self, problem: Problem) -> bool:
        return not problem.outliers

    def together(self, problem: Problem) -> Pairs:
        # Leaving out one of two close rows also keeps the clusters separated.
        return () if problem.outliers else pairs_of(self.close(problem))

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        close = self.close(problem)
        why = f"are in different clusters but closer than {exact_text(self.delta)}"
        return [
            Violation(self.name, f"rows {rows[i]} and {j} {why}", (int(rows[i]), j), len(pairs))
            for cluster, rows in enumerate(clusters_of(labels))
            if len(pairs := np.argwhere(close[rows] & (labels > cluster)))
            for i, j in pairs[:1].tolist()
        ]

    def describe(self) -> str:
        return f"minimum separation {exact_text(self.delta)}"


@dataclass(frozen=True, init=False)
class NeighborWithin(DistanceConstraint):
    """Each row is alone in its cluster, or has another row of it within `epsilon`.

    This is the ε-constraint of Davidson and Ravi. It takes up to 2,000 rows.

    Parameters:
        epsilon: A distance in the problem's metric, which is Euclidean by default.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 4, 6, 9], 2, [cc.NeighborWithin(2)])).labels
        [0, 0, 0, 0, 1]
    """

    name = "neighbor_within"
    epsilon: Fraction

    def __init__(self, epsilon: Number) -> None:
        object.__setattr__(self, "epsilon", amount(epsilon, "the distance to a neighbour"))

    def neighbors(self, problem: Problem) -> Array:
        return np.asarray(within(problem, self.epsilon) & ~np.eye(problem.n, dtype=bool))

    def apart(self, problem: Problem) -> Pairs:
        lonely = ~self.neighbors(problem).any(axis=1)
        return pairs_of(np.logical_or.outer(lonely, lonely))

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        near = self.neighbors(problem)
        why = f"has no cluster-mate within {exact_text(self.epsilon)}"
        return [
            Violation(self.name, f"row {i} {why}", (i,))
            for rows in clusters_of(labels)
            if len(rows) > 1
            for i in rows[~near[np.ix_(rows, rows)].any(axis=1)].tolist()
        ]

    def describe(self) -> str:
        return f"a neighbour within {exact_text(self.epsilon)}"
