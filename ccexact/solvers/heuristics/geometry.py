"""The problem's numbers as floats, centred and scaled so that its offset and units drop out."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.solvers.floats import centered_floats, scaled_floats
from ccexact.solvers.heuristics.lloyd import means


def scaled_weights(problem: Problem) -> tuple[Array, int]:
    """The numerators of the weights over a power of two, and its exponent."""
    weights = problem.weight_numerators
    bits = (sum(weights.tolist()) // problem.n).bit_length() - 1 if problem.weights else 0
    return np.maximum(scaled_floats(weights, bits), 1e-60), bits


@dataclass(frozen=True)
class Geometry:
    """Points within the unit cube, and weights whose mean is near 1."""

    problem: Problem
    points: Array
    weights: Array
    point_bits: int
    weight_bits: int

    @classmethod
    def of(cls, problem: Problem) -> "Geometry":
        points, point_bits = centered_floats(problem.points)
        weights, weight_bits = scaled_weights(problem)
        return cls(problem, points, weights, point_bits, weight_bits)

    @property
    def length(self) -> Fraction:
        """The true length that 1 in these floats stands for."""
        return Fraction(1 << self.point_bits, self.problem.points.denominator)

    @cached_property
    def unit(self) -> Fraction:
        """The true cost that a cost of 1 in these floats stands for."""
        return self.length**2 * Fraction(1 << self.weight_bits, self.problem.weight_denominator)

    def centers(self, labels: Array, k: int) -> Array:
        """The mean of each cluster. Rows labelled −1 are in none."""
        kept = labels >= 0
        return means(self.points[kept], self.weights[kept], labels[kept], k)

    def costs(self, centers: Array) -> Array:
        """Each row's weighted squared distance to each centre."""
        from scipy.spatial.distance import cdist

        runs = strips(self.points, centers.size // 16)
        table = np.concatenate([cdist(run, centers, "sqeuclidean") for run in runs])
        return np.asarray(np.multiply(table, self.weights[:, None], out=table))
