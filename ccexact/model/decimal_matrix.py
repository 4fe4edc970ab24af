"""Decimals over one denominator, and the matrix that keeps long ones in arrays."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ccexact.model.decimals import CHUNK, Decimals, chunks
from ccexact.model.limbs import Limbs, split, times
from ccexact.model.matrix import RationalMatrix, bit_size, magnitude, reduced
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

# With fewer values, or with places that differ by more, Python integers are quicker than limbs.
FEW_VALUES, MAX_SHIFT = 2000, 50
# So many numerators are made even after the time limit.
PROMPT_VALUES = 10**6


class DecimalMatrix(RationalMatrix):
    """Decimals whose numerators are too long for int64, as those of most doubles are.

    A Python integer for each is slow to make and to use, so `numerators` waits until it is asked
    for. By its shift `most − places`, a numerator is sign · digits / divisor · factor.
    """

    decimals: Decimals
    # No numerator reaches 2**bits in size.
    bits: int
    _most: int
    _divisors: Array
    _factors: Array

    def __init__(self, denominator: int, **fields: Any) -> None:
        self.__dict__.update(fields, denominator=denominator)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.decimals.digits.shape

    @cached_property
    def numerators(self) -> Array:
        table = np.empty(self.shape, object)
        for rows in row_chunks(*self.shape):
            if rows.start * self.shape[1] > PROMPT_VALUES:
                poll()
            table[rows] = self.at(rows)
        table.flags.writeable = False
        return table

    def at(self, index: Any) -> Array:
        if "numerators" in self.__dict__:
            return super().at(index)
        signs, digits, shifts = self._terms(index)
        factors = np.stack([self._factors, -self._factors])[(signs < 0) * 1, shifts]
        return np.asarray(factors * digits.astype(object))

    def limbs(self, index: Any) -> Limbs:
        signs, digits, shifts = self._terms(index)
        factors = [limb.take(shifts) * signs for limb in self._factor_limbs]
        return times(split(digits, 64), factors, self.bits)

    @cached_property
    def _factor_limbs(self) -> Limbs:
        return split(self._factors)

    def _terms(self, index: Any) -> tuple[Array, Array, Array]:
        signs, digits, places = self.decimals.at(index)
        shifts = self._most - places.astype(np.intp)
        return signs, digits // self._divisors[shifts] if self._divisors[0] > 1 else digits, shifts


def decimal_matrix(decimals: Decimals) -> RationalMatrix:
    """A table of decimals in lowest terms."""
    shape, flat = decimals.digits.shape, decimals.reshape(-1)
    most = max(int(flat.places.max()), 0)
    powers = np.array([10**j for j in range(most - int(flat.places.min()) + 1)], object)
    if flat.digits.dtype != object and len(powers) <= MAX_SHIFT:
        scales = powers.astype(float)
        largest = max(
            (scales.take(most - flat.places[part]) * flat.digits[part]).max()
            for part in chunks(len(flat.digits))
        )
        common = _common_divisor(flat, most, len(powers)) if largest else 10**most
        divisors = np.array([common // math.gcd(power, common) for power in powers], object)
        factors, largest = powers * divisors // common, largest / float(min(common, 2**1000))
        # What is too large for its type meets only the digits 0.
        fields = {"_divisors": np.minimum(divisors, 2**64 - 1).astype(np.uint64), "_most": most}
        bits = int(largest * 1.001).bit_length()
        long = DecimalMatrix(
            10**most // common, decimals=decimals, bits=bits, _factors=factors, **fields
        )
        if bits < 64:
            table = np.empty(shape, np.int64)
            small = np.minimum(factors, 2**63 - 1).astype(np.int64)
            for rows in row_chunks(*shape):
                signs, digits, shifts = long._terms(rows)
                table[rows] = digits.view(np.int64) * small.take(shifts) * signs
            return reduced(table, long.denominator, copy=False)
        if len(flat.digits) > FEW_VALUES:
            return long
    table = flat.digits.astype(object) * flat.signs * powers[most - flat.places]
    return reduced(table.reshape(shape), 10**most, copy=False)


def _common_divisor(flat: Decimals, most: int, shifts: int) -> int:
    """That of 10**most and all numerators over it. A few with the most places usually settle it."""
    common: int = 10**most
    for shift in range(shifts):
        for part in chunks(len(flat.digits), 8 * CHUNK):
            if 10**shift % common == 0:
                return common
            digits = flat.digits[part][flat.places[part] == most - shift]
            common = math.gcd(common, int(np.gcd.reduce(digits)) * 10**shift)
    return common


def as_decimals(matrix: RationalMatrix) -> Decimals | None:
    """The matrix as decimals whose digits fit in uint64, if that is at hand."""
    if isinstance(matrix, DecimalMatrix):
        return matrix.decimals
    table, bottom = matrix.numerators, matrix.denominator
    places = next((p for p in range(MAX_SHIFT) if 10**p % bottom == 0), None)
    if places is None or (magnitude(table) + 1) * (factor := 10**places // bottom) >= 2**64:
        return None
    digits = np.abs(table).astype(np.uint64) * np.uint64(factor)
    return Decimals(
        1 - 2 * (table < 0).view(np.int8), digits, np.full(table.shape, places, np.int16)
    )


def row_chunks(n: int, d: int) -> Iterator[slice]:
    return chunks(n, max(CHUNK // d, 1))


def limbs_of(matrix: RationalMatrix, index: Any, bits: int) -> Limbs:
    """Some numerators, given their `bits_of`."""
    return (
        matrix.limbs(index) if isinstance(matrix, DecimalMatrix) else split(matrix.at(index), bits)
    )


def bits_of(matrix: RationalMatrix, index: Any) -> int:
    return matrix.bits if isinstance(matrix, DecimalMatrix) else bit_size(matrix.at(index))


def is_boxed(matrix: RationalMatrix) -> bool:
    """Whether it is held only as Python integers, which are slow to split into limbs."""
    return not isinstance(matrix, DecimalMatrix) and matrix.numerators.dtype == object
