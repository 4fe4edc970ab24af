"""The points as the planar methods see them: centred sums, and the top m rows along a direction.

With T the sum of all rows, a cluster of m rows has the centred sum S = n·Σx − m·T. Its gain is
‖S‖²/(m(n−m)), and the clustering with the greatest gain is the cheapest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from ccexact.checker.dual.plane import Cone, Vector, dot
from ccexact.model.arrays import rational_matrix
from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.errors import InputError
from ccexact.model.limbs import WIDTH, floats, split
from ccexact.model.matrix import RationalMatrix, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.problem import Problem
from ccexact.model.reals.rationals import from_fmpq
from ccexact.solvers.floats import middle, offset_limbs

# Floats hold this many bits of a coordinate, which leaves room to add them up.
FLOAT_BITS = 900


@dataclass(frozen=True)
class Candidate:
    """A cluster, known by its size and centred sum."""

    size: int
    centered: Vector
    gain: fmpq


@dataclass(frozen=True)
class Pool:
    """The rows whose side is still open, and the number and sum of those known to be inside."""

    rows: Array
    inside: int
    total: Vector


@dataclass(frozen=True)
class Top:
    """The highest rows along a direction: their sum, and the lowest of them."""

    total: Vector
    last: int


def read_points(points: object, what: str, dimension: int, most: int | None) -> RationalMatrix:
    """The argument of a public function, within its limits."""
    matrix = rational_matrix(points)
    n, d = matrix.shape
    if d > dimension:
        raise InputError(f"{what} takes at most {dimension} dimensions, not {d}")
    if n < 2:
        raise InputError(f"{what} needs at least 2 points")
    if most is not None and n > most:
        raise InputError(f"{what} takes at most {most:,} points, not {n:,}")
    return matrix


class PointCloud:
    """Integer points moved near the origin, one column of `exact` and of `floats` for each."""

    def __init__(self, points: RationalMatrix) -> None:
        self.points = points
        self.n, self.d = points.shape
        # A median, so that a few far rows do not cost the others their precision.
        self._origin = middle(points, 100)
        if isinstance(points, DecimalMatrix):
            self._width, self.dropped = WIDTH, 0
            parts = [np.array(x, np.int32) for x in offset_limbs(points, self._origin)]
            self._digits = np.ascontiguousarray(np.concatenate(parts, axis=1).transpose(0, 2, 1))
            self.floats, self.size = floats(list(self._digits)), 2 << points.bits
        else:
            self.size = magnitude(self.exact)
            bits = self.size.bit_length()
            self.dropped = max(bits - FLOAT_BITS, 0)
            self.floats = (self.exact >> self.dropped if self.dropped else self.exact).astype(float)
            # Digits so narrow that int64 can add up all rows.
            self._width = 62 - self.n.bit_length()
            self._digits = np.array(split(self.exact, bits, self._width))
        self.everything = Pool(np.arange(self.n), 0, (0,) * self.d)
        self.total = self.add(self.everything.total, self.everything.rows)

    @cached_property
    def exact(self) -> Array:
        moved = np.ascontiguousarray(self.columns(slice(None)))
        return widened(moved, 4 * magnitude(moved))

    def columns(self, rows: Any) -> Array:
        """`exact[:, rows]`, without the others."""
        return np.asarray((self.points.at(rows) - self._origin).T)

    def add(self, total: Vector, rows: Array) -> Vector:
        """`total` plus the sum of the rows."""
        sums = self._digits.take(rows, axis=2).sum(axis=2, dtype=np.int64).T.tolist()
        return tuple(
            start + sum(digit << self._width * place for place, digit in enumerate(digits))
            for start, digits in zip(total, sums, strict=True)
        )

    def candidate(self, size: int, total: Sequence[int]) -> Candidate:
        centered = tuple(self.n * s - size * t for s, t in zip(total, self.total, strict=True))
        return self.centered_candidate(size, centered)

    def centered_candidate(self, size: int, centered: Vector) -> Candidate:
        return Candidate(size, centered, fmpq(dot(centered, centered), size * (self.n - size)))

    @cached_property
    def scatter(self) -> Fraction:
        """The cost of all rows as one cluster."""
        return KMeans().total_cost(Problem(self.points, 1), np.zeros(self.n, np.int64)).low

    def cost(self, candidate: Candidate) -> Fraction:
        return self.scatter - from_fmpq(candidate.gain / (self.n * self.points.denominator**2))

    def labels(self, candidate: Candidate) -> Array:
        """0 for the highest rows along the candidate's sum, which gain no less than it, else 1."""
        labels = np.ones(self.n, np.int64)
        labels[Selector(self, self.everything).select(candidate.centered, candidate.size)] = 0
        return labels

    def plane(self) -> tuple[Array, Array]:
        """The coordinates x and y. Points on a line have y = 0."""
        return self.exact[0], self.exact[1] if self.d > 1 else 0 * self.exact[0]


class Selector:
    """A pool with its floats at hand. Floats settle the rows that are clear of a threshold."""

    def __init__(self, cloud: PointCloud, pool: Pool, floats: Array | None = None) -> None:
        self.cloud, self.pool = cloud, pool
        self.floats = cloud.floats.take(pool.rows, axis=1) if floats is None else floats
        # Along a direction of 1-norm 1, a difference of two heights is off by less than 24 units
        # of 2**-53 times the largest coordinate, and by 2 for dropped bits. This is over twice it.
        largest = max(self.floats.max(), -self.floats.min())
        self.slack = largest * 2.0**-47 + 8 * bool(cloud.dropped)

    def select(self, direction: Vector, size: int) -> Array:
        """The pool's rows among the `size` highest, with the lowest of them at the end."""
        rows, wanted = self.pool.rows, size - self.pool.inside
        heights = _unit(direction) @ self.floats
        level = _largest(heights, wanted)
        clear = heights > level + self.slack
        sure, close = rows.compress(clear), rows.compress(~clear & (heights >= level - self.slack))
        if len(close) > 1:
            limit = (self.cloud.size + 1) * (sum(map(abs, direction)) + 1)
            exact = widened(self.cloud.columns(close), limit)
            close = close[np.argsort(-np.array(direction, exact.dtype) @ exact, kind="stable")]
        return np.concatenate([sure, close[: wanted - len(sure)]])

    def top(self, direction: Vector, size: int) -> Top:
        rows = self.select(direction, size)
        return Top(self.cloud.add(self.pool.total, rows), int(rows[-1]))

    def narrowed(self, cone: Cone, pivots: Sequence[int], low: int, high: int) -> "Selector":
        """Keep the rows that may rank from `low` to `high` somewhere in the cone.

        Heights are taken from one row of the pool for each ray, best one near those ranks.
        """
        pool, rays = self.pool, np.array([_unit(ray) for ray in cone])
        heights = rays @ self.floats
        heights -= (rays * self.cloud.floats[:, pivots].T).sum(axis=1, keepdims=True)
        least, most = heights.min(axis=0), heights.max(axis=0)
        inside = least > _largest(most, low - pool.inside) + self.slack
        kept = np.flatnonzero(~inside & (most >= _largest(least, high - pool.inside) - self.slack))
        taken = pool.rows.compress(inside)
        rest = Pool(pool.rows[kept], pool.inside + len(taken), self.cloud.add(pool.total, taken))
        return Selector(self.cloud, rest, self.floats.take(kept, axis=1))


def _unit(direction: Vector) -> Array:
    norm = sum(map(abs, direction)) or 1
    return np.array([a / norm for a in direction])


def _largest(values: Array, rank: int) -> float:
    return float(np.partition(values, -rank)[-rank])
