"""A table a piece at a time, never held whole. The first piece settles how all are read."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ccexact.io.files import suffix_of
from ccexact.io.formats.registry import format_of
from ccexact.io.reading import Source, name_of, opened
from ccexact.io.tables.cells import Row
from ccexact.io.tables.grid import NPY, XLS, XLSX, Grid, array_pieces, text_pieces
from ccexact.io.tables.heading import find_heading
from ccexact.io.tables.reader import is_one_column, rectangles
from ccexact.io.tables.spelling import check_decimal
from ccexact.io.tables.summary import refuse_summary, rough_floats
from ccexact.io.tables.table import MIN_CHECKED_ROWS, Column, Table
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array

# The rows that are kept for the rules that need the whole table: evenly spread, and the last.
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 2**17
TAIL_ROWS = 10


def read_chunks(
    path: Source,
    *,
    columns: Iterable[Column] | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Iterator[RationalMatrix | Array]:
    """Read the points of a file a chunk at a time, for `approximate_stream`.

    Parameters:
        path: Delimited text or `.npy`, gzipped or not, or `"-"` for standard input.
        columns: The coordinates, by name or number.
        header: Whether the first row names the columns.
        delimiter: As in `read_data`.
        decimal: As in `read_data`.

    Returns:
        An iterator of tables. A malformed row raises `InputError` only when it is reached.

    Examples:
        >>> import ccexact as cc
        >>> sum(len(chunk) for chunk in cc.read_chunks(cc.example("iris.csv")))
        150
    """
    name = name_of(path)
    check_decimal(decimal)
    with opened(path) as data:
        start = data.peek(len(NPY))
        other = format_of(start, name, bare=(header, delimiter) == (None, None)) != "table"
        if other or start.startswith((XLSX, XLS)) or suffix_of(path) == ".json":
            raise InputError(f"{name}: only delimited text and .npy can be read as a stream")
        if start.startswith(NPY):
            yield from _chunks(array_pieces(data, name), columns, header, decimal)
            return
        # A byte that is no text cannot be part of a number, so it never passes for one.
        text = io.TextIOWrapper(data, json.detect_encoding(start), errors="replace")
        try:
            pieces = text_pieces(text, name, delimiter, partial(is_one_column, header, decimal))
            yield from _chunks(pieces, columns, header, decimal)
        finally:
            text.detach()


def _chunks(
    pieces: Iterator[Grid],
    columns: Iterable[Column] | None,
    header: bool | None,
    decimal: str | None,
) -> Iterator[RationalMatrix | Array]:
    head = next(pieces)
    heading = find_heading(head, header, size_line=True)
    grids = rectangles(heading, head, pieces)
    table = Table(first := next(grids), heading.names, decimal)
    chosen = table.coordinates() if columns is None else table.indices(columns)
    # Only a column that starts out constant can turn out to hold sorted labels.
    kept = min(SAMPLE_ROWS, SAMPLE_CELLS // table.width + 1)
    checkable = columns is None and kept >= MIN_CHECKED_ROWS
    suspect = checkable and any(np.array(first.rows[0])[chosen] == np.array(first.rows[-1])[chosen])
    sample, tail, step = list[Row](), list[tuple[Row, int]](), 1
    sums, last = np.zeros(len(chosen)), np.zeros((0, len(chosen)))
    for grid in chain([first], grids):
        table = table if grid is first else Table(grid, heading.names, decimal)
        yield (values := table.values(chosen))
        if grid.unit == "line":
            decimal = decimal or table.mark(chosen)
        count = grid.first + len(table)
        while count > step * kept:
            sample, step = sample[::2], 2 * step
        sample += grid.rows[-grid.first % step :: step] if suspect else ()
        # Only a row with a name can be a summary.
        if len(chosen) < table.width and grid.unit == "line":
            tail += zip(grid.rows[-TAIL_ROWS:], grid.lines[-TAIL_ROWS:], strict=True)
            last = np.concatenate([last, rough_floats(values)])
            tail, sums, last = tail[-TAIL_ROWS:], sums + last[:-TAIL_ROWS].sum(0), last[-TAIL_ROWS:]
    heading.stated_k(count, header)
    if grid.first and len(sample) >= MIN_CHECKED_ROWS:
        spread = replace(grid, rows=sample, lines=range(len(sample)))
        Table(spread, heading.names, decimal).check_coordinates(chosen)
    if tail:
        rows, lines = zip(*tail, strict=True)
        end = replace(grid, rows=rows, lines=lines, first=count - len(tail))
        refuse_summary(Table(end, heading.names, decimal), dict(zip(chosen, sums, strict=True)))
