"""The problem's numbers as floats, centred and scaled so that its offset and units drop out."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ccexact.model.clustering import ceiling
from ccexact.model.gram import gram
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import cost_unit
from ccexact.model.problem import Problem


def scaled_floats(integers: Array, bits: int) -> Array:
    """integers / 2**bits, which works for integers beyond the range of floats."""
    if integers.dtype == object:
        return np.asarray(integers / (1 << bits), dtype=float)
    return np.asarray(np.ldexp(integers.astype(float), -bits))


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
        numerators, weights = problem.points.numerators, problem.weight_numerators
        centred = numerators - np.sort(numerators, axis=0)[problem.n // 2]
        point_bits = magnitude(centred).bit_length()
        weight_bits = (sum(weights.tolist()) // problem.n).bit_length() - 1
        masses = np.maximum(scaled_floats(weights, weight_bits), 1e-60)
        return cls(problem, scaled_floats(centred, point_bits), masses, point_bits, weight_bits)

    @cached_property
    def unit(self) -> Fraction:
        """The true cost that a cost of 1 in these floats stands for."""
        return cost_unit(self.problem) * (1 << 2 * self.point_bits + self.weight_bits)

    @cached_property
    def ceiling(self) -> Fraction:
        return ceiling(self.problem)

    @cached_property
    def squared_distances(self) -> Array:
        """Found exactly and then rounded, so that close points keep their digits anywhere."""
        products = gram(self.problem.points.numerators)
        norms = products.diagonal()
        return scaled_floats(np.add.outer(norms, norms) - 2 * products, 2 * self.point_bits)
