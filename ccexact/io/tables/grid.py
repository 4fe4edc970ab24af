"""A file as rows of text cells, before any of them has a meaning."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any

import numpy as np

from ccexact.io.files import ZERO_BYTES, data_limit, parsing, text_stream
from ccexact.io.tables.cells import Arrays, Cells, Row, packed, row_lengths, split_cells
from ccexact.io.tables.comments import HASHED, is_row
from ccexact.io.tables.spelling import is_number, is_word
from ccexact.model.errors import InputError, notify
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
# Of a table that is built from a shorter file, such as a sparse one.
MAX_CELLS = 50_000_000
MAX_LINE = 20_000_000
# Of a line that is only looked at. The csv module takes no longer cell.
MAX_SAMPLED = 100_000
HEAD_LINES = 2000
PIECE_BYTES = 2**19

NPY, XLSX, XLS = b"\x93NUMPY", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

_HINT = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True)
class Grid:
    """The rows that hold something, and the line of each. Arrays count rows from 0 instead.

    `remark` has the cells of a comment straight above the first row, where NumPy puts a header.
    A piece of a table comes after `first` rows of data.
    """

    source: str
    rows: Sequence[Row]
    lines: Sequence[int] | Array
    delimiter: str | None = None
    unit: str = "line"
    remark: Row = ()
    first: int = 0

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"


# Whether the commas of a file's first lines are inside its numbers.
OneColumn = Callable[[Grid], bool] | None


def parse_grid(data: bytes, name: str, one_column: OneColumn = None) -> Grid:
    """A whole file, with rows of any lengths."""
    grids = list(parse_pieces(data, name, None, None, one_column))
    rows = list(chain.from_iterable(grid.rows for grid in grids))
    return replace(grids[0], rows=rows, lines=np.concatenate([x.lines for x in grids]).tolist())


def parse_pieces(
    data: bytes, name: str, delimiter: str | None, sheet: str | None, one_column: OneColumn
) -> Iterator[Grid]:
    """Text, a NumPy array or a workbook, told apart by their first bytes."""
    if data.startswith(XLSX):
        return iter([_workbook(data, name, sheet)])
    if sheet is not None:
        raise InputError(f"{name}: only an .xlsx workbook has sheets")
    if data.startswith(NPY):
        return array_pieces(io.BytesIO(data), name, data)
    if data.startswith(XLS):
        raise InputError(f"{name}: an old or encrypted Excel file; save it as .xlsx or CSV")
    if len(data) > (limit := cell_limit()):
        check_cells(name, max(sum(map(data.count, b"\n,;\t|")), data.count(b"\r")), limit=limit)
    return _counted(text_pieces(text_stream(data, name), name, delimiter, one_column))


def in_one_piece(grids: Iterator[Grid]) -> Grid:
    """Pieces whose rows all have one length."""
    first = next(grids)
    if (second := next(grids, None)) is None:
        return first
    data, spans, lines = io.BytesIO(), [], []
    for grid in chain([first, second], grids):
        cells, size = packed(grid.rows), data.tell()
        offset = np.int32(size) if size + len(cells.data) < 2**31 else np.int64(size)
        spans.append((cells.starts + offset, cells.ends + offset))
        lines.append(grid.lines)
        data.write(cells.data)
    rows = Cells(data.getvalue(), *map(np.concatenate, zip(*spans, strict=True)))
    return replace(first, rows=rows, lines=np.concatenate(lines))


def text_pieces(
    file: IO[str], name: str, delimiter: str | None, one_column: OneColumn
) -> Iterator[Grid]:
    """The first lines, which settle the delimiter, and then the others a piece at a time."""
    given = delimiter and DELIMITERS.get(delimiter, delimiter)
    if delimiter is not None and given not in DELIMITERS.values():
        raise InputError(f"the delimiter is one of {', '.join(DELIMITERS)}")
    count = 0

    def read(size: int = 0) -> str:
        """Whole lines: `size` characters, and the rest of the last one's line."""
        nonlocal count
        poll()
        text = file.read(size) + (last := file.readline(MAX_LINE + 1))
        if "\0" in text or len(last) > MAX_LINE:
            line = count + text.partition("\0")[0][:-1].count("\n") + 1
            long = f"longer than the limit of {MAX_LINE:,} characters"
            raise InputError(f"{name}, line {line}: {ZERO_BYTES if chr(0) in text else long}")
        text = text.rstrip("\x1a")
        text += "\n" * (text[-1:] not in "\n")
        count += text.count("\n")
        return text

    def parsed(lines: list[str], first: int, delimiter: str, model: Row | None) -> Grid:
        def source() -> Iterator[str]:
            yield from lines
            # The last row may go on, inside quotation marks.
            while line := read():
                lines.append(line)
                yield line

        kept = data_lines(source(), first, delimiter, model, name)
        rows = split_lines(kept, delimiter, name, first, len(lines)) if lines else ()
        return _collected(name, rows, delimiter, "line")

    lines, filled, size = list[str](), 0, 0
    while filled < HEAD_LINES and (size < 2 * PIECE_BYTES or filled < 4) and (line := read()):
        lines.append(line)
        filled, size = filled + (not line.isspace() and line[0] != "#"), size + len(line)
    if lines and (hint := _HINT.fullmatch(lines[0])) and hint[1] in DELIMITERS.values():
        given, lines[0] = given or hint[1], "\n"
    delimiter, model = _layout(lines, given)
    head = parsed(lines, 1, delimiter, model)
    if not given and delimiter == "," and one_column and one_column(head):
        delimiter, model = _layout(lines, "\t")
        head = parsed(lines, 1, delimiter, model)
    above = lines[head.lines[0] - 2] if head.rows and head.lines[0] > 1 else ""
    yield replace(head, remark=line_cells(above.lstrip("# "), delimiter))
    while (first := count + 1) and (text := read(PIECE_BYTES)):
        plain = '"' not in text and "#" not in text
        tight = (
            text.replace(delimiter + " ", delimiter) if " " in text and delimiter != " " else text
        )
        if plain and (cells := split_cells(tight.encode(), delimiter)):
            yield Grid(name, cells, np.arange(first, count + 1), delimiter)
        elif (grid := parsed(list(io.StringIO(text)), first, delimiter, model)).rows:
            yield grid


def _layout(lines: list[str], delimiter: str | None) -> tuple[str, Row | None]:
    """The delimiter, and a row that shows the shape of the data."""
    # Until there is a delimiter, only lines of which none could be a comment are trusted.
    filled = [line for line in lines if not line.isspace()]
    plain = [line for line in filled if not HASHED.match(line)]
    sample = plain if plain[1:] else [line for line in filled if not re.match(r'\s*"?#+\s', line)]
    delimiter = delimiter or _delimiter(sample)
    last = line_cells(plain[-1], delimiter) if plain else ()
    return delimiter, last if plain[1:] or any(map(is_number, last)) else None


def data_lines(
    lines: Iterable[str], first: int, delimiter: str, model: Row | None, name: str
) -> Iterator[str]:
    """The lines, with comments blanked. `model` is a row of the data."""
    titled = False
    for at, line in enumerate(lines, first):
        if "#" in line and HASHED.match(line):
            cells, quoted = line_cells(line, delimiter), line.lstrip()[0] == '"'
            row = is_row(cells, model, f"{name}, line {at}", quoted, delimiter == " ")
            yield line if row else "\n"
        elif line.strip() == '""' and not titled:
            # That is how pandas writes a missing value in a single column.
            yield "NaN\n"
        else:
            # Under a title, which is the first line and has a space in it, that is an empty row.
            titled = at == 1 and " " in line.strip() and is_word(line.strip())
            yield line


def line_cells(line: str, delimiter: str) -> Row:
    rows = split_lines([line[:MAX_SAMPLED]], delimiter, "the file")
    return tuple(cell.strip() for _, row in rows for cell in row)


def split_lines(
    lines: Iterable[str], delimiter: str, name: str, first: int = 1, count: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """The rows that start on `count` lines, and the number of each one's line."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            # An open quote would swallow the rows after it without a word.
            if reader.line_num > done + 1 and any(_holds_rows(cell, delimiter) for cell in row):
                raise csv.Error("a quotation mark is not closed")
            yield first + done, row
            if (done := reader.line_num) >= count:
                return
    except csv.Error as error:
        raise InputError(f"{name}, line {first + done}: {error}") from None


def _holds_rows(cell: str, delimiter: str) -> bool:
    later = cell.split("\n")[1:]
    return delimiter == " " or any(is_number(x) for row in later for x in row.split(delimiter))


def _delimiter(lines: list[str]) -> str:
    """The delimiter that leaves the fewest digits outside numbers, in a sample of the lines."""
    sample = [line[:2000] for line in lines[:: len(lines) // 40 + 1] + lines[-1:]]
    # The first lines may be a title and a header, so they only break ties.
    later = sample[(len(sample) - 1) // 2 :]
    present = [d for d in DELIMITERS.values() if any(d in line for line in sample)]
    return min([*present, "\t"], key=lambda d: (_misfit(later, d), _misfit(sample, d)))


def _misfit(lines: list[str], delimiter: str) -> tuple[int, bool]:
    """The digits that end up outside numbers, and whether most lines stay in one piece."""
    rows = [row for line in lines for _, row in split_lines([line], delimiter, "the file")]
    cells = [cell.strip() for row in rows for cell in row]
    # A space between digits marks thousands only where something else marks the cells.
    words = [c for row in rows if len(row) == 1 for c in row if " " in c.strip()]
    stray = "".join(words + [cell for cell in cells if not is_number(cell)])
    return sum(map(str.isdigit, stray)), 2 * sum(len(row) > 1 for row in rows) <= len(rows)


def _collected(
    name: str, numbered: Iterable[tuple[int, Iterable[str]]], delimiter: str | None, unit: str
) -> Grid:
    rows, lines, gap, told = list[Row](), [], 0, False
    for line, cells in numbered:
        row = tuple(map(str.strip, cells))
        if any(row):
            if gap and not told:
                notify(f"{name}, {unit} {gap}: a row of empty cells is skipped, and has no number")
                told = True
            rows.append(row)
            lines.append(line)
        elif len(row) > 1 and rows and any(map(is_number, rows[-1])):
            gap = gap or line
    return Grid(name, rows, lines, delimiter, unit)


def _counted(grids: Iterator[Grid]) -> Iterator[Grid]:
    count = 0
    for grid in grids:
        count += len(grid.rows) * max(row_lengths(grid.rows), default=0)
        check_cells(grid.source, count, limit=cell_limit())
        yield grid


def cell_limit() -> int:
    """As many cells as fit in memory while they are read."""
    return max(data_limit() // 8, MAX_CELLS)


def check_cells(source: str, count: int, hint: str = "", limit: int = MAX_CELLS) -> None:
    if count > limit:
        raise InputError(f"{source}: more than the limit of {limit:,} cells{hint}")


def array_pieces(file: Any, name: str, whole: bytes | None = None) -> Iterator[Grid]:
    """A `.npy` array. Given the `whole` file, it is one piece, which shares those bytes."""
    with parsing(name, ".npy array"):
        old = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, by_column, kind = read(file)
    if len(shape) not in (1, 2) or min(*shape, kind.itemsize) < 1 or kind.kind not in "biufUS":
        raise InputError(f"{name}: expected a table, not {kind} of shape {shape}")
    count, width = (*shape, 1)[:2]
    size = width * kind.itemsize
    step = count if whole else PIECE_BYTES // size + 1
    check_cells(name, step * width, limit=cell_limit())
    if by_column and not whole and min(count, width) > 1:
        raise InputError(f"{name}: stored by columns; save np.ascontiguousarray(points) instead")
    for first in range(0, count, step):
        poll()
        lines = range(first, min(first + step, count))
        wanted = len(lines) * size
        raw = memoryview(whole)[file.tell() :][:wanted] if whole else file.read(wanted)
        if len(raw) < wanted:
            raise InputError(f"{name}: ends in row {first + len(raw) // size} of {count}")
        array = np.frombuffer(raw, kind).reshape(-1, width, order="F" if by_column else "C")
        yield Grid(
            name, Arrays(array.astype(kind.newbyteorder("="), copy=False).T), lines, unit="row"
        )


def _workbook(data: bytes, name: str, sheet: str | None) -> Grid:
    from ccexact.io.tables.workbook import sheet_rows

    source, cells = sheet_rows(data, name, sheet)
    grid = _collected(source, enumerate(cells, 1), None, "sheet row")
    width = max(map(len, grid.rows), default=0)
    check_cells(name, width * len(grid.rows))
    rows = [row + ("",) * (width - len(row)) for row in grid.rows]
    model = next((row for row in reversed(rows[1:]) if not row[0].startswith("#")), None)
    kept = [
        i for i, x in enumerate(rows) if x[0][:1] != "#" or is_row(x, model, source, True, False)
    ]
    return replace(grid, rows=[rows[i] for i in kept], lines=[grid.lines[i] for i in kept])
