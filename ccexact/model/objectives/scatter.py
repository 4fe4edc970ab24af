"""Sums over many rows or clusters at once, in machine integers where they suffice."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.arrays import dot
from ccexact.model.decimal_matrix import bits_of, is_boxed, limbs_of, row_chunks
from ccexact.model.limbs import WIDTH, inner, joined, split, times
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


def within_scatter(problem: Problem, labels: Array) -> Fraction:
    """The cost over the numerators of the points and weights."""
    weight, first, second = cluster_sums(problem, labels)
    # One fraction for each distinct weight, however many clusters have it.
    order = np.argsort(weight)
    weight, first = weight[order], first[order]
    ends = [0, *(np.flatnonzero(weight[1:] != weight[:-1]) + 1).tolist(), len(weight)]
    explained = sum(
        Fraction(dot(first[a:b], first[a:b]), int(weight[a])) for a, b in pairwise(ends)
    )
    return Fraction(second - explained)


def cluster_means(problem: Problem, labels: Array, rows: Array) -> list[Sequence[Fraction]]:
    weight, first, _ = cluster_sums(problem, labels, np.asarray(rows))
    bottoms = (x * problem.points.denominator for x in weight.tolist())
    return [[Fraction(x, y) for x in row] for row, y in zip(first.tolist(), bottoms, strict=True)]


def cluster_sums(
    problem: Problem, labels: Array, rows: Array | None = None
) -> tuple[Array, Array, int]:
    """Σw and Σw·x of each cluster, and Σw·‖x‖² of them all. The labels may be of some `rows`."""
    points, d, chosen = problem.points, problem.d, slice(None) if rows is None else rows
    weights = problem.weight_numerators[chosen]
    weight = totals(widened(weights, magnitude(weights) * len(weights)), labels)
    if is_boxed(points):
        table = points.at(chosen)
        weighted = table * weights[:, None] if problem.weights else table
        return weight, totals(weighted, labels), dot(weighted, table)
    bits, second = bits_of(points, chosen), 0
    heavy = bits + bit_size(weights) * bool(problem.weights)
    first = np.zeros((heavy // WIDTH + 1, len(weight) * d), np.int64)
    for part in row_chunks(len(labels), d):
        limbs = products = limbs_of(points, part if rows is None else rows[part], bits)
        if problem.weights:
            products = times(limbs, split(weights[part, None]), heavy)
        second += inner(products, limbs)
        cells = (labels[part, None].astype(np.intp) * d + np.arange(d)).ravel()
        for sums, limb in zip(first, products, strict=True):
            np.add.at(sums, cells, limb.ravel())
    return weight, joined(list(first)).reshape(-1, d), second


def totals(values: Array, parts: Array) -> Array:
    """The sum of the values in each of the parts, which are numbered from 0."""
    sums = np.zeros((int(parts.max()) + 1, *values.shape[1:]), dtype=values.dtype)
    if values.shape[1:] == (1,):
        # NumPy adds single values several times faster than rows.
        np.add.at(sums[:, 0], parts, values[:, 0])
    else:
        np.add.at(sums, parts, values)
    return sums
