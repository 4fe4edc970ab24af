"""Rows that are held in arrays. A cell becomes a Python string only when it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from ccexact.model.conversion import as_text
from ccexact.model.decimals import Decimals, chunks
from ccexact.model.numbers import Array, exact, fraction_text

Row = tuple[str, ...]

# No longer cell is read by `Cells.decimals`.
_LONGEST = 32


@dataclass(frozen=True, eq=False)
class Cells(Sequence[Any]):
    """Rows of cells, or one list of cells, as stretches of UTF-8. Indexed like an array."""

    data: bytes
    starts: Array
    ends: Array

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, at: Any) -> Any:
        starts, ends = self.starts[at], self.ends[at]
        if not isinstance(at, int | np.integer):
            return Cells(self.data, starts, ends)
        spans = zip(starts.flat, ends.flat, strict=True)
        cells = tuple(self.data[start:end].decode().strip() for start, end in spans)
        return cells if starts.ndim else cells[0]

    def __iter__(self) -> Iterator[Any]:
        flat = self.flat()
        cells = chain.from_iterable(flat[part]._texts() for part in chunks(len(flat), 2**12))
        return cells if self.starts.ndim == 1 else zip(*[cells] * self.starts.shape[1], strict=True)

    def _texts(self) -> Iterator[str]:
        """A list of cells, gathered with a zero byte after each, and decoded at once."""
        ends = np.cumsum(sizes := self.ends - self.starts + 1)
        sources = np.arange(ends[-1]) + np.repeat(self.ends + 1 - ends, sizes)
        text = np.frombuffer(self.data, np.uint8).take(sources, mode="clip")
        text[ends - 1] = 0
        return map(str.strip, text[:-1].tobytes().decode().split("\0"))

    def flat(self) -> "Cells":
        return Cells(self.data, self.starts.ravel(), self.ends.ravel())

    def decimals(self, mark: str | None) -> Decimals | None:
        """A list of cells as numbers, if all are plain and of up to 19 digits."""
        lengths, data = self.ends - self.starts, np.frombuffer(self.data, np.uint8)
        if not 0 < (longest := int(lengths.max())) <= _LONGEST:
            return None
        # A row for each position in a cell.
        at, size = np.arange(longest, dtype=np.uint8)[:, None], lengths.astype(np.uint8)
        starts, text = self.starts.astype(np.intp), np.empty((longest, len(size)), np.uint8)
        for i, row in enumerate(text):
            data[i:].take(starts, mode="clip", out=row)
        text *= at < size
        value, minus = text - np.uint8(ord("0")), text == ord("-")
        digit, dot, letter = (
            value < 10,
            text == (ord(mark) if mark else 255),
            (text | 32) == ord("e"),
        )
        scaled = letter.any(0)
        end = np.where(scaled, (letter * at).max(0), size)
        point = np.where(dot.any(0), (dot * at).max(0), end)
        sign = (minus | (text == ord("+"))) & ((at == 0) | (at == end + 1))
        main, power = digit & (at < end), digit & (at > end)
        known = digit | sign | (at == end) | (at == point) | (at >= size)
        valid = main.any(0) & (point <= end) & (power.any(0) == scaled)
        if not (known.all() and valid.all()) or (power & (at + 2 < size)).any():
            return None
        if (digits := _whole(value, main)) is None:
            return None
        places = np.maximum(end.astype(np.int16) - point - 1, 0)
        if len(few := np.flatnonzero(scaled)):
            exponents = np.array(_whole(value[:, few], power[:, few]), np.int16)
            places[few] -= np.where(minus[1:, few].any(0), -exponents, exponents)
        return Decimals(1 - 2 * minus[0].view(np.int8), digits, places)


def _whole(values: Array, used: Array) -> Array | None:
    """The number that each column's used digits spell, or None if one has over 19."""
    # Neighbouring runs of digits are joined, in the narrowest type that holds them.
    values, scales = values * used, used * np.uint8(9) + np.uint8(1)
    for kind in ("u1", "u2", "u4"):
        odd = len(values) % 2
        tops, sizes = values[1 - odd :: 2].astype(kind), scales[1 - odd :: 2].astype(kind)
        tops[odd:] += values[odd::2] * sizes[odd:]
        sizes[odd:] *= scales[odd::2]
        values, scales = tops, sizes
    total: Array = values[0].astype(np.uint64)
    for value, scale in zip(values[1:], scales[1:], strict=True):
        if len(used) > 19 and (total >= np.uint64(10**19) // scale).any():
            return None
        total = total * scale + value
    return total


def split_cells(data: bytes, delimiter: str) -> Cells | None:
    """Whole lines without quotes, if they all have the same number of cells and none is empty."""
    text = np.frombuffer(data, np.uint8)
    breaks = np.flatnonzero(text == ord("\n"))
    if delimiter == " ":
        filled = (text != ord(" ")) & (text != ord("\t")) & (text != ord("\n"))
        starts, ends = np.flatnonzero(np.diff(filled, prepend=False)).reshape(-1, 2).T
    else:
        ends = np.flatnonzero((text == ord(delimiter)) | (text == ord("\n")))
        starts = np.append(0, ends[:-1] + 1)
    if not len(ends) or len(ends) % len(breaks):
        return None
    starts, ends = starts.reshape(len(breaks), -1), ends.reshape(len(breaks), -1)
    in_line = (ends[:, -1] <= breaks).all() and (starts[1:, 0] > breaks[:-1]).all()
    solid = (ends > starts) & (text.take(starts) > ord(" "))
    if not (in_line and (solid.all() or solid.any(1).all())):
        return None
    return Cells(data, starts.astype(np.int32), ends.astype(np.int32))


def packed(rows: Sequence[Row]) -> Cells:
    """Rows of equal length, with no zero character in them."""
    if isinstance(rows, Cells):
        return rows
    data = "\0".join(chain(*rows, [""])).encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0).astype(np.int32)
    starts = np.append(np.int32(0), ends[:-1] + 1)
    return Cells(data, starts.reshape(len(rows), -1), ends.reshape(len(rows), -1))


@dataclass(frozen=True, eq=False)
class Arrays(Sequence[Any]):
    """Rows from one array for each column, or from the transpose of a matrix."""

    columns: Sequence[Array] | Array

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            columns = self.columns
            return Arrays(
                columns[:, at] if isinstance(columns, np.ndarray) else [x[at] for x in columns]
            )
        return tuple(cell_text(column[at]) for column in self.columns)

    def numbers(self, chosen: list[int]) -> list[Array]:
        """One matrix if these columns have one numeric type, one each if several, or else none."""
        if isinstance(self.columns, np.ndarray):
            table, every = self.columns.T, chosen == list(range(len(self.columns)))
            return [table if every else table.take(chosen, 1)] if table.dtype.kind in "iuf" else []
        columns = [self.columns[c][:, None] for c in chosen]
        if any(column.dtype.kind not in "iuf" for column in columns):
            return []
        return [np.hstack(columns)] if len({x.dtype for x in columns}) == 1 else columns


def row_lengths(rows: Sequence[Row]) -> set[int]:
    if isinstance(rows, Cells | Arrays):
        return {rows.starts.shape[1] if isinstance(rows, Cells) else len(rows.columns)}
    return set(map(len, rows))


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if type(value) is int or isinstance(value, Fraction):
        number = exact(value)
        # With its sign, 1/2020 is no date.
        return "+" * (number > 0 and number.denominator > 1) + fraction_text(number)
    return as_text(value).strip()
