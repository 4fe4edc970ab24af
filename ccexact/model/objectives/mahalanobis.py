"""The Mahalanobis objective: k-means under the inner product of a positive definite matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpz_mat

from ccexact.model.arrays import rational_matrix
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.kmeans import KMeans, cost_unit
from ccexact.model.objectives.rows import integer_offsets, weighted
from ccexact.model.reals.enclosure import BITS, Enclosure

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

MAX_DIMENSION = 200


@dataclass(frozen=True, init=False)
class Mahalanobis(Objective):
    """The sum of w·(x − c)ᵀA(x − c) over the rows x with weights w, where c is the cluster's mean.

    The cost is rational.

    Parameters:
        matrix: A, the inverse of a covariance matrix, with at most 200 rows. It must be positive
            definite and exactly symmetric. A computed inverse rarely is, so pass `(A + A.T) / 2`.

    Examples:
        >>> import ccexact as cc
        >>> stretched = cc.Mahalanobis([[100, 0], [0, 1]])
        >>> cc.solve(cc.Problem([[0, 0], [1, 0], [1, 5]], 2, objective=stretched)).labels
        [0, 1, 1]
    """

    name = "mahalanobis"
    regular = True
    matrix: RationalMatrix

    def __init__(self, matrix: object) -> None:
        form = rational_matrix(matrix, "the Mahalanobis matrix")
        table = form.numerators
        rows, columns = table.shape
        if rows != columns:
            raise InputError(f"the Mahalanobis matrix must be square, not {rows}×{columns}")
        if rows > MAX_DIMENSION:
            raise InputError(f"the Mahalanobis matrix may have at most {MAX_DIMENSION} rows")
        for i, j in np.argwhere(table != table.T)[:1]:
            raise InputError(
                f"the Mahalanobis matrix is not symmetric at row {i}, column {j}; "
                "(A + Aᵀ)/2 gives the same costs"
            )
        # The eigenvalues are real, so they are all positive if and only if every
        # coefficient of det(tI + A) is.
        if min((-fmpz_mat(table.tolist())).charpoly().coeffs()) <= 0:
            raise InputError("the Mahalanobis matrix is not positive definite")
        object.__setattr__(self, "matrix", form)

    def validate(self, problem: Problem) -> None:
        if (size := len(self.matrix)) != problem.d:
            raise InputError(
                f"the Mahalanobis matrix is {size}×{size}, but the points have {problem.d} columns"
            )

    @cached_property
    def _form(self) -> Array:
        return self.matrix.numerators.astype(object)

    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        points = problem.points.numerators[rows].astype(object)
        weights = problem.weight_numerators[rows].astype(object)
        weight, first = weights.sum(), weights @ points
        second = (weights @ (points @ self._form * points)).sum()
        spread = weight * second - first @ self._form @ first
        return Enclosure.of(Fraction(spread, weight * self.matrix.denominator) * cost_unit(problem))

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction]:
        return KMeans().center(problem, rows)

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        gaps, scale = integer_offsets(problem, row, center)
        gap = np.array(gaps, object)
        return weighted(problem, row, gap @ self._form @ gap, scale**2 * self.matrix.denominator)
