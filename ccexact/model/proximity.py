"""Which rows are near each other, exactly, and at the speed of floats (proofs/cover.md).

The points are cut down to a grid of whole numbers, so small that doubles add and multiply them
without error. Only the pairs that the grid leaves in doubt are measured in full.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.budget import expect, reserve
from ccexact.model.distances import keys, measured, places, strips, weighted_keys, whole_roots
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

_BLOCK, _FEW = 1024, 64


@dataclass(frozen=True)
class Grid:
    """The length between two `cells` is within `slack` of `scale` times that of the numerators.

    Each cell has its coordinates, then 1, and then the square of its norm.
    """

    cells: Array
    scale: Fraction
    slack: int
    power: int

    def powers(self, rows: Array, columns: Array) -> Array:
        """The lengths from rows to columns, to the `power`: whole numbers below 2**53."""
        return self.between(self.cells.take(rows, axis=0), self.cells.take(columns, axis=0))

    def between(self, a: Array, b: Array) -> Array:
        """The same from cells to cells."""
        if len(a) > len(b):
            return self.between(b, a).T
        if self.power == 1:
            axes = zip(a.T[:-2], b.T[:-2], strict=True)
            return np.asarray(sum(abs(x[:, None] - y) for x, y in axes))
        return np.asarray(np.column_stack([-2 * a[:, :-2], a[:, -1], a[:, -2]]) @ b.T)

    def lengths(self, powers: Array) -> Array:
        """The lengths that have these powers, rounded down."""
        capped = np.minimum(powers, 2**53).astype(np.int64)
        return whole_roots(capped) if self.power == 2 else capped

    def around(self, powers: Array, slacks: int) -> tuple[Array, Array]:
        """Powers whose lengths are at least so many slacks shorter, or 0, and that much longer."""
        lengths, margin = self.lengths(powers), slacks * self.slack
        ends = np.maximum(lengths - margin, 0), lengths + 1 + margin
        low, high = (np.minimum(x**self.power, 2**53).astype(float) for x in ends)
        return low, high


def grid_of(problem: Problem) -> Grid:
    """The grid of a problem that has coordinates. It is built once."""
    if "_grid" not in vars(problem):
        points, d = places(problem).numerators, problem.d
        points = points - points.min(axis=0)
        shift = (51 - d.bit_length()) // 2 - bit_size(points)
        cells = (widened(points, 0) << shift if shift >= 0 else points >> -shift).astype(float)
        cells = np.column_stack([cells, np.ones(len(cells)), (cells * cells).sum(axis=1)])
        slack, power = (d, 1) if problem.metric == "cityblock" else (math.isqrt(d - 1) + 1, 2)
        vars(problem)["_grid"] = Grid(cells, Fraction(2) ** shift, slack, power)
    grid: Grid = vars(problem)["_grid"]
    return grid


def pair_keys(problem: Problem, rows: Array, columns: Array) -> Array:
    """The key of each row's distance to the column in the same place."""
    points = places(problem).numerators
    parts = strips(np.arange(len(rows)), problem.d)
    return np.concatenate([measured(problem, points[rows[x]] - points[columns[x]]) for x in parts])


def near(problem: Problem, rows: Array, columns: Array, level: int) -> Array:
    """The table `weighted_keys(problem, rows, columns) < level`."""
    weights = problem.weight_numerators[rows] if problem.weights else np.ones(1, int)
    factors = weights.astype(object) ** (1 if problem.rational_distances else 2)
    reserve(4 * len(factors), "the rows' levels", level.bit_length())
    expect(len(factors) * level.bit_length() * bit_size(factors) / 500_000**2)
    return at_most(problem, rows, columns, (level - 1) // factors)


def at_most(problem: Problem, rows: Array, columns: Array, most: Array) -> Array:
    """The table `keys(problem, rows, columns) <= most`, with one limit, or one for each row."""
    table = np.zeros((len(rows), len(columns)), bool)
    limits = np.broadcast_to(widened(most, magnitude(most)), len(rows))
    if problem.precomputed:
        for run in strips(np.arange(len(rows)), len(columns)) if table.size else ():
            table[run] = keys(problem, rows[run], columns) <= limits[run, None]
        return table
    grid = grid_of(problem)
    ends = grid.around(_first_beyond(problem, grid, most.astype(object))[:, None], 1)
    low, high = (np.broadcast_to(x, (len(rows), 1)) for x in ends)
    a, width = grid.cells.take(rows, axis=0), _BLOCK * (1 + _FEW // (len(rows) + 1))
    for start in range(0, len(columns), width) if table.size else ():
        poll()
        block, part = columns[start : start + width], table[:, start : start + width]
        b, unsure = grid.cells.take(block, axis=0), np.arange(len(rows))
        if min(len(a), len(b)) >= _FEW:
            # Where the columns lie together, one of them settles most rows for all.
            spread = grid.lengths(grid.between(b[:1], b).max(keepdims=True)) + 2
            away = grid.lengths(grid.between(a, b[:1]))
            inside = (away + spread < grid.lengths(low))[:, 0]
            part[inside] = True
            unsure = unsure[~inside & (away - spread < grid.lengths(high))[:, 0]]
        for run in strips(unsure, len(b)):
            powers = grid.between(a.take(run, axis=0), b)
            sure = powers < low[run]
            if (doubt := (powers < high[run]) ^ sure).any():
                i, j = np.divmod(np.flatnonzero(doubt), len(b))
                sure[i, j] = pair_keys(problem, rows[run[i]], block[j]) <= limits[run[i]]
            part[run] = sure
    return table


def radius(problem: Problem, rows: Array, column: int) -> int:
    """The largest key of weight × distance from the rows to the column."""
    to = np.array([column])
    if problem.precomputed or problem.weights or not len(rows):
        return int(weighted_keys(problem, rows, to).max(initial=0))
    grid = grid_of(problem)
    powers = grid.powers(rows, to)[:, 0]
    return int(
        keys(problem, rows[powers >= grid.around(powers.max(keepdims=True), 2)[0]], to).max()
    )


def _first_beyond(problem: Problem, grid: Grid, most: Array) -> Array:
    """The power on the grid, rounded down, from which on distances have a key above `most`."""
    bottom, tops, factor = places(problem).denominator, most + 1, grid.scale**grid.power
    if problem.round:
        halves = np.maximum(2 * tops - (problem.round == "nearest"), 0)
        power = 1 if problem.metric == "sqeuclidean" else grid.power
        tops, factor = halves**power, factor * Fraction(bottom**grid.power, 2**power)
    return np.asarray(np.maximum(tops, 0) * factor.numerator // factor.denominator)
