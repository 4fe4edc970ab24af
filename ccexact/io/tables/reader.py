"""From the rows of a file to a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from ccexact.io.reading import Source, name_of, read_bytes
from ccexact.io.tables.cells import packed, row_lengths
from ccexact.io.tables.grid import Grid, in_one_piece, parse_grid, parse_pieces
from ccexact.io.tables.heading import Heading, find_heading
from ccexact.io.tables.spelling import check_decimal, is_number, is_word
from ccexact.io.tables.summary import refuse_summary
from ccexact.io.tables.table import Table
from ccexact.model.errors import InputError, counted, notify, shown


def parse_table(
    data: bytes,
    name: str,
    header: bool | None,
    delimiter: str | None,
    decimal: str | None,
    sheet: str | None,
) -> Table:
    check_decimal(decimal)
    pieces = parse_pieces(data, name, delimiter, sheet, partial(is_one_column, header, decimal))
    head = next(pieces)
    heading = find_heading(head, header, size_line=True)
    grid = in_one_piece(rectangles(heading, head, pieces))
    table = Table(grid, heading.names, decimal, heading.stated_k(len(grid.rows), header))
    refuse_summary(table)
    return table


def read_matrix(path: Source, rows: int | None, width: int, decimal: str | None = None) -> Table:
    """A table beside the data, whose shape settles what the data's options would.

    It may come from another program, so `decimal` holds only where its own cells are ambiguous.
    """
    check_decimal(decimal)
    one_column = partial(is_one_column, None, decimal) if width == 1 else None
    grid, header = parse_grid(read_bytes(path), name_of(path), one_column=one_column), None
    if len(grid.rows) == rows and all(map(is_number, grid.rows[0])):
        header = False
    elif len(grid.rows) - 1 == rows and grid.rows[0] == tuple(map(str, range(width))):
        header = all("." in cell for row in grid.rows[1:] for cell in row)
        if header:
            notify(f"{grid.place(0)} is read as the header that pandas writes")
    heading = find_heading(grid, header, size_line=False)
    return Table(rectangle(grid, heading.start, heading.width), heading.names, if_open=decimal)


def rectangles(heading: Heading, head: Grid, others: Iterable[Grid]) -> Iterator[Grid]:
    """The pieces of a table's data."""
    grid = None
    for piece in chain([head], others):
        if grid is None:
            grid = rectangle(piece, heading.start, heading.width)
        else:
            grid = rectangle(
                replace(piece, first=grid.first + len(grid.rows)), 0, heading.width, grid
            )
        yield replace(grid, rows=packed(grid.rows)) if grid.unit == "line" else grid


def rectangle(grid: Grid, start: int, width: int, before: Grid | None = None) -> Grid:
    """The rows from `start` on, each of `width` cells. Empty cells at the end do not count."""
    rows, lines = grid.rows[start:], grid.lines[start:]
    if row_lengths(rows) != {width}:
        models = [(before.rows[-1], before.lines[-1])] if before else []
        models += [x for x in zip(rows, lines, strict=True) if len(x[0]) <= width]
        if not models:
            raise InputError(
                f"{grid.place(start)}: {len(rows[0])} values, but {width} are expected"
            )
        used = max(c + 1 for row, _ in models for c in range(len(row)) if row[c])
        for i, row in enumerate(rows):
            if len(row) < used or any(row[width:]):
                model, line = next(x for x in models if len(x[0]) >= used)
                raise InputError(
                    f"{grid.place(start + i)} (row {grid.first + i}): "
                    f"{counted(len(row), 'value')}, but {grid.unit} {line} has {len(model)}"
                )
        rows = [(row + ("",) * width)[:width] for row in rows]
    return replace(grid, rows=rows, lines=lines)


def is_one_column(header: bool | None, decimal: str | None, grid: Grid) -> bool:
    """Whether lines such as `1,5` hold one number each. They usually hold two."""
    words = 0
    while words < len(grid.rows) and is_word(grid.rows[words][0]):
        words += 1
    if words and len(grid.rows[words - 1]) > 1:
        return False
    pattern = re.compile(r"[+-]?\d+(,\d+([eE][+-]\d+)?)?")
    if not all(pattern.fullmatch(",".join(row)) for row in grid.rows[words:]):
        return False
    pairs = [row for row in grid.rows[words:] if len(row) == 2]
    if not pairs or (header and not words):
        return False
    if decimal == "comma":
        return True
    padded = any(re.match(r"0\d", b) for _, b in pairs)
    thousands = all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", f"{a},{b}") for a, b in pairs)
    at = grid.rows.index(pairs[0])
    doubt = f"{grid.place(at)}: {shown(','.join(pairs[0]))} could be two numbers or one"
    if words or padded or thousands:
        raise InputError(
            f"{doubt}; give --delimiter comma for two, --decimal comma for a decimal"
            + ", or --delimiter tab --decimal point for thousands" * thousands
        )
    if decimal is None and all(not b.endswith("0") for _, b in pairs):
        notify(f"{doubt}; read as two, unless you give --decimal comma")
    return False
