"""Exact numbers of any size as floats."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ccexact.model.decimal_matrix import DecimalMatrix, row_chunks
from ccexact.model.distances import keys
from ccexact.model.limbs import Limbs, carried, floats, split
from ccexact.model.matrix import RationalMatrix, magnitude
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

SAMPLED_VALUES = 50_000


def scaled_floats(integers: Array, bits: int) -> Array:
    """integers / 2**bits, which works for integers beyond the range of floats."""
    if integers.dtype == object:
        return np.asarray(integers / (1 << bits), dtype=float)
    return np.asarray(np.ldexp(integers.astype(float), -bits))


def below_one(integers: Array) -> Array:
    """The integers over the least power of two that exceeds them all."""
    return scaled_floats(integers, magnitude(integers).bit_length())


def middle(points: RationalMatrix, sample: int) -> Array:
    """The numerators of each column's median among about so many rows."""
    rows = np.sort(points.at(np.s_[:: len(points) // sample + 1]), axis=0)
    return np.asarray(rows[len(rows) // 2])


def centered_floats(points: RationalMatrix) -> tuple[Array, int]:
    """The numerators less a median, over the least power of two above them; and its exponent."""
    origin = middle(points, max(SAMPLED_VALUES // points.shape[1], 100))
    if not isinstance(points, DecimalMatrix):
        bits = magnitude(centered := points.numerators - origin).bit_length()
        return scaled_floats(centered, bits), bits
    table = np.concatenate(list(map(floats, offset_limbs(points, origin))))
    bits = int(max(table.max(), -table.min())).bit_length()
    return np.ldexp(table, -bits, out=table), bits


def offset_limbs(points: DecimalMatrix, origin: Array) -> Iterator[Limbs]:
    """The numerators minus those of one point, some rows at a time."""
    theirs = split(origin, points.bits)
    for rows in row_chunks(*points.shape):
        pairs = zip(points.limbs(rows), theirs, strict=True)
        yield carried([x - y for x, y in pairs], points.bits + 1)


def capped_float(value: Fraction | float) -> float:
    return float(min(value, 10**300))


def float_distances(problem: Problem) -> Array:
    """All the distances, scaled to at most 1."""
    rows = np.arange(problem.n)
    table = below_one(keys(problem, rows, rows))
    return table if problem.rational_distances else np.sqrt(table)
