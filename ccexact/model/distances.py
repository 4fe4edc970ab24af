"""Distances between rows: given, or measured in the problem's metric, and perhaps rounded.

A *key* is an integer that orders distances exactly. Where `problem.rational_distances`, it is the
distance times `denominator(problem)`. Otherwise it is the square of that.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.arrays import over
from ccexact.model.budget import expect, reserve
from ccexact.model.matrix import RationalMatrix, bit_size, magnitude, reduced, widened
from ccexact.model.numbers import Array
from ccexact.model.reals.radicals import Term, floor_roots
from ccexact.model.stopping import poll

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

_STRIP = 2**17


def places(problem: Problem) -> RationalMatrix:
    """The rows, followed by the sites if those are a table of their own."""
    if not problem.sites or isinstance(table := problem.sites.candidates, str):
        return problem.points
    if (joined := vars(problem).get("_places")) is None:
        bottom = math.lcm(problem.points.denominator, table.denominator)
        parts = problem.points, table
        bits = max(bit_size(x.numerators) + (bottom // x.denominator).bit_length() for x in parts)
        reserve(2 * (problem.n + len(table)) * problem.d, "the rows and sites", bits, 8)
        both = np.concatenate([over(x, bottom) for x in parts])
        joined = vars(problem)["_places"] = reduced(both, bottom)
    return joined


def keys(problem: Problem, rows: Array, columns: Array) -> Array:
    """The key of each row's distance to each column. `Sites.columns` are columns too."""
    return _keys(places(problem), problem.precomputed, problem.metric, problem.round, rows, columns)


def measured(problem: Problem, gaps: Array) -> Array:
    """The keys of pairs of points whose numerators differ by these vectors."""
    bottom = places(problem).denominator
    return _measured(gaps, 0 * gaps[:1], bottom, problem.metric, problem.round)[:, 0]


def denominator(problem: Problem) -> int:
    return _denominator(problem, places(problem).denominator)


def center_keys(problem: Problem, rows: Array, centers: RationalMatrix) -> tuple[Array, int]:
    """The keys from rows to centres, which need not be rows, and the denominator of those keys.

    With a distance matrix, each centre is the number of a column.
    """
    if problem.precomputed:
        return keys(problem, rows, centers.numerators[:, 0]), denominator(problem)
    points = RationalMatrix(problem.points.numerators[rows], problem.points.denominator)
    bottom = math.lcm(points.denominator, centers.denominator)
    a, b = over(points, bottom), over(centers, bottom)
    return _measured(a, b, bottom, problem.metric, problem.round), _denominator(problem, bottom)


def within(problem: Problem, distance: Fraction, strictly: bool = False) -> Array:
    """Which pairs of rows are at most this far apart, or `strictly` closer."""
    reach = distance * _denominator(problem, problem.points.denominator)
    reach **= 1 if problem.rational_distances else 2
    most = math.ceil(reach) - 1 if strictly else math.floor(reach)
    return _within(problem.points, problem.precomputed, problem.metric, problem.round, most)


def squared_distances(a: RationalMatrix, b: RationalMatrix) -> tuple[Array, int]:
    """From each row of `a` to each row of `b`, as integers and their denominator."""
    bottom = math.lcm(a.denominator, b.denominator)
    return _measured(over(a, bottom), over(b, bottom), bottom, "sqeuclidean", None), bottom**2


def strips(rows: Array, width: int) -> Iterator[Array]:
    """The rows in runs short enough that a table with `width` columns stays small.

    Between two runs, the computation may be abandoned.
    """
    step = max(_STRIP // max(width, 1), 1)
    for start in range(0, len(rows), step):
        if start:
            poll()
        yield rows[start : start + step]


def weighted_keys(problem: Problem, rows: Array, columns: Array) -> Array:
    """The keys of weight × distance, with the weight of each row."""
    table = keys(problem, rows, columns)
    if problem.weights is None:
        return table
    power = 1 if problem.rational_distances else 2
    factors = problem.weight_numerators[rows].astype(object) ** power
    reach = max(magnitude(table), 1) * magnitude(factors)
    reserve(2 * table.size, "the weighted distances", reach.bit_length(), 8)
    products: Array = widened(table, reach) * widened(factors, reach)[:, None]
    return products


def term(problem: Problem, key: int, factor: Fraction | int = 1) -> Term:
    """factor × the distance with this key, as a multiple of a square root."""
    scale = Fraction(factor, denominator(problem))
    return (scale * int(key), 1) if problem.rational_distances else (scale, int(key))


def floors(problem: Problem, table: Array, bits: int) -> tuple[Array, Fraction]:
    """The distances with these keys, each rounded down to a whole number of the returned unit."""
    if problem.rational_distances:
        return table.astype(object), Fraction(1, denominator(problem))
    roots = [floor_roots(run.astype(object) << 2 * bits) for run in strips(table.ravel(), 1)]
    unit = Fraction(1, denominator(problem) << bits)
    return np.concatenate(roots or [np.zeros(0, object)]).reshape(table.shape), unit


def shortfalls(problem: Problem, table: Array, rounded: Array, bits: int) -> Array:
    """1 where `floors` lost something, and 0 where it is exact."""
    if problem.rational_distances:
        return np.zeros(table.shape, object)
    return np.where(rounded * rounded == table.astype(object) << 2 * bits, 0, 1).astype(object)


def whole_roots(squares: Array) -> Array:
    """The square roots of integers, rounded down."""
    if magnitude(squares) >= 2**62:
        return np.asarray(floor_roots(squares.astype(object)))
    squares = squares.astype(np.int64, copy=False)
    # At this size the root in doubles is off by less than 1.
    roots: Array = np.sqrt(squares).astype(np.int64)
    roots -= roots * roots > squares
    roots += roots * (roots + 2) < squares
    return roots


def _denominator(problem: Problem, bottom: int) -> int:
    return 1 if problem.round else bottom**2 if problem.metric == "sqeuclidean" else bottom


@lru_cache(maxsize=8)
def _within(
    points: RationalMatrix, given: bool, metric: str, rounding: str | None, most: int
) -> Array:
    rows = np.arange(len(points))
    tables = (_keys(points, given, metric, rounding, run, rows) for run in strips(rows, len(rows)))
    return np.concatenate([table <= most for table in tables])


def _keys(
    points: RationalMatrix, given: bool, metric: str, rounding: str | None, rows: Array, to: Array
) -> Array:
    table, bottom = points.numerators, points.denominator
    if given:
        return _rounded(table[np.ix_(rows, to)], bottom, rounding, False)
    return _measured(table[rows] - table[0], table[to] - table[0], bottom, metric, rounding)


def _measured(a: Array, b: Array, bottom: int, metric: str, rounding: str | None) -> Array:
    """The keys between two sets of points, whose coordinates are integers over `bottom`."""
    power = 1 if metric == "cityblock" else 2
    reach = a.shape[1] * (2 * max(magnitude(a), magnitude(b))) ** power
    reserve(2 * len(a) * len(b), "the distances", reach.bit_length(), 8)
    # A product for each coordinate, and the root that may follow.
    expect(len(a) * len(b) * (a.shape[1] + 3) * (reach.bit_length() / 3e6) ** 2)
    a, b = widened(a, reach), widened(b, reach)
    # Doubles hold such products exactly, and multiply many times faster.
    across = b.T.astype(float) if reach < 2**53 and a.shape[1] > 3 else b.T
    norms = (b * b).sum(axis=1) if power == 2 else 0

    def block(run: Array) -> Array:
        if power == 1:
            table = np.asarray(sum(abs(x[:, None] - y) for x, y in zip(run.T, b.T, strict=True)))
        else:
            table = (run * run).sum(axis=1)[:, None] + norms - 2 * (run @ across).astype(run.dtype)
        return _rounded(table, bottom**power, rounding, metric == "euclidean")

    # A product of long numbers takes time in proportion to the square of their length.
    work = (1 + a.shape[1] // 16) * (1 + (reach.bit_length() // 512) ** 2)
    blocks = [block(run) for run in strips(a, len(b) * work)] or [block(a)]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _rounded(table: Array, bottom: int, rounding: str | None, roots: bool) -> Array:
    """Each table / bottom, or its square root, as a whole number. A half is rounded up."""
    if rounding is None:
        return table
    # The whole number nearest to x is (⌊2x⌋ + 1) // 2, and ⌊√x⌋ is ⌊√⌊x⌋⌋.
    factor = 1 if rounding == "floor" else 4 if roots else 2
    whole = widened(table, max(factor * magnitude(table) + 1, bottom)) * factor // bottom
    whole = whole_roots(whole) if roots else widened(whole, magnitude(whole) + 1)
    return whole if rounding == "floor" else (whole + 1) // 2
