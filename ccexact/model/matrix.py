"""A rational matrix, kept as integers over one common denominator."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ccexact.model.budget import expect, read_number, reserve
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array, Number, sequence

MAX_DENOMINATOR_BITS = 20_000


@dataclass(frozen=True, eq=False)
class RationalMatrix:
    """`numerators / denominator`, in lowest terms.

    The numerators are int64 when all are below 2**62 in size, and Python integers otherwise.
    """

    numerators: Array
    denominator: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numerators.shape

    def at(self, index: Any) -> Array:
        """`numerators[index]`. A large matrix of long decimals makes only these."""
        return np.asarray(self.numerators[index])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, row: int) -> tuple[Fraction, ...]:
        return tuple(Fraction(x, self.denominator) for x in self.at(row).tolist())

    def __eq__(self, other: object) -> bool:
        alike = isinstance(other, RationalMatrix) and self.denominator == other.denominator
        return self is other or (alike and np.array_equal(self.numerators, other.numerators))  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.shape, self.denominator))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The nearest floats, for plots and other tools. No decision may rest on them."""
        return np.asarray(self.numerators.astype(object) / self.denominator, dtype or float)

    def take(self, rows: Any) -> "RationalMatrix":
        return reduced(self.at(rows), self.denominator)


# Rows of numbers, or one column of them. Data frames and sparse matrices count as arrays.
Points: TypeAlias = RationalMatrix | ArrayLike | Iterable[Number | Iterable[Number]]


def reduced(numerators: Array, denominator: int, copy: bool = True) -> RationalMatrix:
    """Bring integers over a positive denominator to the one form that equal matrices share."""
    common = math.gcd(denominator, *numerators.flat[:64].tolist())
    if common > 1:
        common = math.gcd(common, int(np.gcd.reduce(numerators, axis=None)))
    if common > 1 and numerators.any():
        numerators = numerators // common
    kind = np.int64 if magnitude(numerators) < 2**62 else object
    numerators = np.array(numerators, kind, copy=copy or None)
    numerators.flags.writeable = False
    return RationalMatrix(numerators, denominator // common)


def magnitude(integers: Array) -> int:
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))


def bit_size(integers: Array) -> int:
    return magnitude(integers).bit_length()


def widened(integers: Array, reach: int) -> Array:
    """The integers, in a type in which results of size up to `reach` cannot overflow."""
    return integers.astype(np.int64 if reach < 2**63 else object, copy=False)


def exact_rows(data: object, what: str, digits: int) -> RationalMatrix:
    """Read rows of numbers exactly, one at a time. `arrays.rational_matrix` is faster for many."""
    rows: list[list[Fraction]] = []
    for i, row in enumerate(sequence(data, what)):
        rows.append(_row(row, f"{what}, row {i}", digits))
        reserve(len(rows) * len(rows[-1]), what, each=250)
    if not rows or not rows[0]:
        raise InputError(f"{what} must not be empty")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(f"{what}, row {i}: {len(row)} values, but row 0 has {len(rows[0])}")
    denominator = common_multiple({x.denominator for row in rows for x in row}, what)
    bits = denominator.bit_length() + max(x.numerator.bit_length() for row in rows for x in row)
    reserve(len(rows) * len(rows[0]), what, bits)
    expect(len(rows) * len(rows[0]) * (bits / 10**6) ** 2 / 4)
    scaled = [[x.numerator * (denominator // x.denominator) for x in row] for row in rows]
    return reduced(np.array(scaled, dtype=object), denominator)


def common_multiple(denominators: set[int], what: str) -> int:
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            raise InputError(f"{what}: the common denominator exceeds {MAX_DENOMINATOR_BITS} bits")
    return common


def _row(row: object, what: str, digits: int) -> list[Fraction]:
    single = (
        isinstance(row, str | bytes) or not hasattr(row, "__len__") or getattr(row, "ndim", 1) == 0
    )
    return [read_number(x, what, digits) for x in ([row] if single else sequence(row, what))]
