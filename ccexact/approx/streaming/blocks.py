"""Chunks of any kind and size as short blocks of rows: floats to search in, and exact values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ccexact.model import containers
from ccexact.model.arrays import rational_matrix
from ccexact.model.conversion import is_frame
from ccexact.model.decimal_matrix import DecimalMatrix, decimal_matrix
from ccexact.model.decimals import Decimals
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix, magnitude, reduced
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped

BLOCK_ROWS = 8192
# Squares of doubles neither overflow nor vanish between 1/LARGEST and LARGEST.
LARGEST = 10**150


@dataclass(frozen=True, eq=False)
class RowBlock:
    """The rows from `first` on: floats that mean their shortest decimals, or integer numerators.

    Or else they are `decimals`, and the values are only their digits.
    """

    first: int
    values: Array
    denominator: int = 1
    decimals: Decimals | None = None

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def floats(self) -> Array:
        if self.decimals:
            signs, digits, places = self.decimals
            least, most = int(places.min()), int(places.max())
            scales = np.array([float(f"1e{-p}") for p in range(least, most + 1)])
            return np.asarray(scales.take(places - least) * digits * signs)
        if self.denominator == 1:
            return np.ascontiguousarray(self.values, float)
        values = self.values if self.denominator < 2**53 else self.values.astype(object)
        return np.ascontiguousarray(values / self.denominator, float)

    @property
    def precision(self) -> float:
        """Each float is within this share of the exact value, or within 1/LARGEST of it."""
        if self.values.dtype.kind == "f":
            return float(np.finfo(self.values.dtype).eps)
        whole = self.denominator == 1 and not self.decimals
        return 0.0 if whole and magnitude(self.values) <= 2**53 else 2.0**-51

    def rounding(self, size: float) -> float:
        """How far from its exact place a row can be whose coordinates are at most `size`."""
        kind = self.values.dtype if self.values.dtype.kind == "f" else float
        floor = max(float(np.finfo(kind).smallest_subnormal), 1 / LARGEST)
        return self.precision and float(self.values.shape[1] ** 0.5) * (
            self.precision * size + floor
        )

    def exact(self, rows: Any) -> RationalMatrix:
        """Some rows, counted within the block."""
        if self.decimals:
            return decimal_matrix(self.decimals.at(rows))
        if self.values.dtype.kind == "f":
            return rational_matrix(self.values[rows])
        return reduced(self.values[rows], self.denominator)

    def part(self, start: int, stop: int) -> "RowBlock":
        """A copy, so that it does not keep a whole chunk in memory."""
        values = self.values[start:stop].copy()
        decimals = self.decimals and self.decimals.at(np.arange(start, start + len(values)))
        return RowBlock(self.first + start, values, self.denominator, decimals)

    def point(self) -> tuple[Fraction, ...]:
        """The first row."""
        return self.exact([0])[0]


def blocks_of(chunks: Iterable[object]) -> Iterator[RowBlock]:
    """Raises InputError for a stream with no rows. One whole table is a stream of one chunk.

    The stream ends early at the stop.
    """
    if hasattr(chunks, "__array__"):
        chunks = [chunks]
    if isinstance(chunks, str | bytes) or not isinstance(chunks, Iterable):
        raise InputError(f"a stream is an iterable of tables, not {shown(chunks)}")
    count, width = 0, None
    for number, chunk in enumerate(_without_frames(chunks)):
        what = f"chunk {number}"
        if (table := _table(chunk, what)) is None:
            continue
        values = table.values
        if width not in (None, values.shape[1]):
            raise InputError(f"{what}: {values.shape[1]} columns, but earlier rows have {width}")
        width = values.shape[1]
        for start in range(0, len(values), BLOCK_ROWS):
            block = replace(table.part(start, start + BLOCK_ROWS), first=count)
            _check_range(block, what, start)
            count += len(block)
            yield block
            if stopped():
                return
    if not count:
        raise InputError("the stream has no rows")


def _without_frames(chunks: Iterable[Any]) -> Iterator[object]:
    """The first rows of the first DataFrame decide which columns of them all are coordinates."""
    columns, width = None, 0
    for number, chunk in enumerate(chunks):
        if not is_frame(chunk) or chunk.empty:
            yield chunk
            continue
        if columns is None:
            columns, width = containers.read_frame(chunk.head(BLOCK_ROWS))[0], chunk.shape[1]
        if (own := chunk.shape[1]) != width:
            raise InputError(f"chunk {number}: {own} columns, but earlier rows have {width}")
        if len(set(chunk.dtypes)) > 1:
            yield containers.read_frame(chunk, columns)[1]
        else:
            yield chunk.to_numpy() if len(columns) == width else chunk.to_numpy()[:, columns]


def _table(chunk: Any, what: str) -> RowBlock | None:
    """A whole chunk, or None if it has no rows."""
    if not isinstance(chunk, RationalMatrix):
        shape = getattr(chunk, "shape", None)
        if shape is None and isinstance(chunk, list | tuple):
            shape = (len(chunk), *np.shape(np.array(chunk[:1], object))[1:])
        if shape and not shape[0]:
            return None
        # A flat list could be one point or one column.
        if shape is None or len(shape) != 2 or not shape[1]:
            raise InputError(f"{what} must be a table with a row for each point, such as [[1, 2]]")
        plain = isinstance(chunk, np.ndarray) and not np.ma.is_masked(chunk)
        if plain and chunk.dtype.kind in "iuf" and chunk.itemsize <= 8:
            return RowBlock(0, np.asarray(chunk))
    matrix = rational_matrix(chunk, what)
    if isinstance(matrix, DecimalMatrix):
        return RowBlock(0, matrix.decimals.digits, decimals=matrix.decimals)
    return RowBlock(0, matrix.numerators, matrix.denominator)


def _check_range(block: RowBlock, what: str, start: int) -> None:
    if block.values.dtype == object:
        fits = np.abs(block.values) <= LARGEST * block.denominator
    else:
        fits = np.abs(block.floats) <= float(LARGEST)
    if not fits.all():
        row = int(np.argmin(fits.all(axis=1)))
        raise InputError(
            f"{what}, row {start + row} (row {block.first + row} of the stream): "
            "a coordinate is not a finite number within ±1e150"
        )
