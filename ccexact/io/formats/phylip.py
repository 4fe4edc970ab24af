"""PHYLIP distance matrices: the number of rows, then each row's name and distances.

The matrix is square or triangular, and a row may go on over several lines. A name is one word,
or in the strict form the first ten characters.
"""

from itertools import product
from typing import NamedTuple

from ccexact.io.formats import triangles
from ccexact.io.formats.dataset import Dataset
from ccexact.io.formats.lines import TextLine, exact_column, read_lines
from ccexact.io.tables.grid import check_cells
from ccexact.io.tables.spelling import is_number, is_word
from ccexact.model.errors import InputError

NAME_WIDTH = 10
_LAYOUTS = (
    triangles.FULL,
    triangles.LOWER,
    triangles.UPPER,
    triangles.LOWER_DIAGONAL,
    triangles.UPPER_DIAGONAL,
)


class _Attempt(NamedTuple):
    """How many rows fit a layout, their cells, and why the next one does not."""

    rows: int
    cells: list[tuple[TextLine, str]]
    fault: InputError | None = None


def recognizes(head: list[TextLine], data: bytes) -> bool:
    return head[0].has_integers(1) and len(head) > 1 and is_word(head[1].words[0])


def read(data: bytes, source: str) -> Dataset:
    first, *lines = list(read_lines(data, source, "")) or [TextLine(source, 1, "", [])]
    if not first.has_integers(1) or (n := first.integers()[0]) < 1:
        raise first.expected("the number of rows of a distance matrix")
    check_cells(source, n * n)
    attempts = []
    for strict, layout in product((False, True), _LAYOUTS):
        attempts.append(attempt := _attempt(first, lines, layout, strict))
        if attempt.fault is None:
            break
    else:
        raise max(attempts, key=lambda x: x.rows).fault or AssertionError
    matrix = layout.matrix(n, exact_column(attempt.cells) if attempt.cells else None)
    return Dataset(source, distances=lambda: matrix, rows=n)


def _attempt(
    first: TextLine, lines: list[TextLine], layout: triangles.Entries, strict: bool
) -> _Attempt:
    n, cells, at = first.integers()[0], list[tuple[TextLine, str]](), 0
    for row in range(n):
        if at == len(lines):
            return _Attempt(row, cells, first.fault(f"announces {n} rows, but {row} follow"))
        line, count, at = lines[at], layout.in_row(n, row), at + 1
        own = [(line, x) for x in (line.text[NAME_WIDTH:].split() if strict else line.words[1:])]
        while len(own) < count and at < len(lines) and is_number(lines[at].words[0]):
            own += [(lines[at], word) for word in lines[at].words]
            at += 1
        if len(own) != count:
            return _Attempt(
                row, cells, line.fault(f"{len(own)} distances, but {count} are expected")
            )
        # This also tells the end of a name such as `Taxon 1` from a distance.
        if layout.diagonal and layout != triangles.FULL and own[-layout.lower][1].strip("+-0.eE"):
            return _Attempt(row, cells, line.fault("the distance on the diagonal is not 0"))
        cells += own
    extra = lines[at].fault(f"more rows than the {n} that are announced") if lines[at:] else None
    return _Attempt(n, cells, extra)
