"""Link files: lines `ML i j` and `CL i j`, lines `i j ±1`, or a matrix of 0 and ±1."""

import re
from dataclasses import dataclass
from itertools import takewhile

from ccexact.io.files import write_text
from ccexact.io.reading import Source, name_of, read_bytes
from ccexact.io.tables.cells import Row
from ccexact.io.tables.columns import COUNTER_NAME
from ccexact.io.tables.grid import Grid, parse_grid
from ccexact.io.tables.spelling import ERROR_VALUE, is_number, is_word, read_numbers
from ccexact.io.tables.table import whole_number
from ccexact.model.constraints.amounts import amount
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftLinks, SoftMustLink
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.numbers import Number
from ccexact.model.problem import Problem
from ccexact.model.text import exact_text

_KINDS = {"ml": "ML", "mustlink": "ML", "cl": "CL", "cannotlink": "CL"}
_SIGNS = {"1": "ML", "-1": "CL"}

_PENALTY_NAME = re.compile(r"(penalty|weight|cost|price|w)\b.*", re.IGNORECASE)
_INDEX_NAME = re.compile(r"|id|Unnamed: 0", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    """One line of a link file. A fourth value is the penalty of a soft link."""

    kind: str
    i: int
    j: int
    penalty: str | None
    place: str


def read_links(path: Source, n: int) -> list[Constraint]:
    """Read must-links and cannot-links.

    Parameters:
        path: A file with lines `ML i j` and `CL i j`, lines `i j ±1`, or a matrix of 0 and ±1.
        n: The number of rows of the data, which count from 0.

    Returns:
        A `MustLink` and a `CannotLink`, as far as the file has links of each kind.

    Examples:
        >>> import ccexact as cc
        >>> from pathlib import Path
        >>> _ = Path("links.txt").write_text("CL 0 1")
        >>> cc.read_links("links.txt", 3) == [cc.CannotLink([(0, 1)])]
        True
    """
    links, _ = _read(path, n)
    for link in links:
        if link.penalty is not None:
            raise InputError(f"{link.place}: a link with a penalty is soft; use --soft-links")
    must, cannot = ([(x.i, x.j) for x in links if x.kind == kind] for kind in ("ML", "CL"))
    return [x for x in (MustLink(must), CannotLink(cannot)) if x.pairs]


def read_soft_links(
    path: Source, n: int, penalty: Number = 1, decimal: str | None = None
) -> list[Constraint]:
    """Read links that may be broken at a price.

    Parameters:
        path: A file like that of `read_links`, in which a line may end in its own penalty.
        n: The number of rows of the data, which count from 0.
        penalty: The price for a line that has none.
        decimal: The decimal mark, `point` or `comma`, in case the penalties are ambiguous.

    Returns:
        A `SoftMustLink` and a `SoftCannotLink`, as far as the file has links of each kind.

    Examples:
        >>> import ccexact as cc
        >>> from pathlib import Path
        >>> _ = Path("links.txt").write_text("ML 0 2 2.5")
        >>> cc.read_soft_links("links.txt", 3) == [cc.SoftMustLink([(0, 2)], 2.5)]
        True
    """
    (links, delimiter), usual = _read(path, n), amount(penalty, "a penalty")
    priced = [link for link in links if link.penalty is not None]
    cells, places = [str(x.penalty) for x in priced], [x.place for x in priced]
    own = {}
    if cells:
        values = read_numbers(cells, 1, places.__getitem__, None, delimiter == ";", decimal)
        own = {x: amount(values[t][0], f"{x.place}: a penalty") for t, x in enumerate(priced)}
    constraints: list[Constraint] = []
    for kind, make in (("ML", SoftMustLink), ("CL", SoftCannotLink)):
        if chosen := [link for link in links if link.kind == kind]:
            prices = [own.get(link, usual) for link in chosen]
            constraints.append(make([(link.i, link.j) for link in chosen], prices))
    return constraints


def _read(path: Source, n: int) -> tuple[list[Link], str | None]:
    """The links, and the file's delimiter."""
    grid = parse_grid(read_bytes(path), name_of(path))
    signed = not any(_kind(word) for row in grid.rows for cell in row for word in cell.split())
    if signed and (listed := _matrix_links(grid, n)) is not None:
        return listed, grid.delimiter
    width = max(map(len, grid.rows), default=0)
    if width > 3 and all(len(row) == width and _is_remark(row[-1]) for row in grid.rows):
        notify(f"{grid.source}: column {width - 1} holds text, and is left out")
        width -= 1
    links: list[Link] = []
    header: Row = ()
    for at, row in enumerate(row[:width] for row in grid.rows):
        place = grid.place(at)
        # No cell of a link has a space in it, so lines may mix their delimiters.
        cells = list(takewhile(_is_no_comment, " ".join(row).split()))
        kinds = [c for c, cell in enumerate(cells) if _kind(cell)]
        if (
            not links
            and (at + 1 < len(grid.rows) or len(cells) > 2)
            and _is_heading(cells, bool(kinds))
        ):
            header = row
            notify(f"{place}: {shown(' '.join(cells))} is read as a header")
            continue
        values = [cell for cell in cells if not _kind(cell)]
        if signed and header[:1] and _INDEX_NAME.fullmatch(header[0]) and len(cells) == 4:
            cells = cells[1:]
        if signed and len(cells) == 3 and (sign := whole_number(cells[2])) in _SIGNS:
            cells, values, kinds = [_SIGNS[sign]], cells[:2], [0]
        elif len(header) == len(row) and all(" " not in cell for cell in row):
            values = _by_names(header, row)
        elif kinds == [1] and len(values) > 2:
            values = values[1:]  # the index that pandas and R write
        if len(kinds) != 1 or len(values) not in (2, 3):
            forms = "`ML i j` or `CL i j`" + f", or `i j ±1`, or a {n}×{n} matrix" * signed
            raise InputError(f"{place}: expected {forms}, not {shown(' '.join(row))}")
        i, j = (_row(cell, n, place) for cell in values[:2])
        penalty = values[2] if values[2:] else None
        links.append(Link(_kind(cells[kinds[0]]), i, j, penalty, place))
    if not links:
        notify(f"{grid.source}: there are no links in it")
    return links, grid.delimiter


def _matrix_links(grid: Grid, n: int) -> list[Link] | None:
    """The links of an n × n matrix, which may fill only one triangle. None for any other file."""
    rows = [row[:n] if not any(row[n:]) else row for row in grid.rows]
    if len(rows) != n or any(len(row) != n for row in rows):
        return None
    signs = {cell: whole_number(cell) for row in rows for cell in set(row)}
    # Three lines `i j ±1` also have this shape, but they name row 2.
    if n == 3 and "2" in signs.values():
        return None
    links: dict[tuple[int, int], Link] = {}
    for i, row in enumerate(rows):
        for j, sign in enumerate(map(signs.get, row)):
            if sign == "0" or (sign, i) == ("1", j):
                continue
            place = f"{grid.place(i)}, column {j}"
            if sign not in _SIGNS or i == j:
                allowed = "0 or 1 on the diagonal" if i == j else "1, -1 or 0"
                raise InputError(f"{place}: a matrix of links has {allowed}, not {shown(row[j])}")
            link = Link(_SIGNS[sign], min(i, j), max(i, j), None, place)
            if links.setdefault((link.i, link.j), link).kind != link.kind:
                raise InputError(f"{place}: the sign differs from that of its mirror image")
    if not links:
        notify(f"{grid.source}: there are no links in it")
    return list(links.values())


def _by_names(header: Row, row: Row) -> list[str]:
    """The two rows and then any penalty, wherever the header puts them."""
    index = bool(_INDEX_NAME.fullmatch(header[0]) or COUNTER_NAME.fullmatch(header[0]))
    named = [(name, cell) for name, cell in zip(header, row, strict=True) if not _kind(cell)]
    named = named[index and len(named) > 2 :]
    named.sort(key=lambda pair: bool(_PENALTY_NAME.fullmatch(pair[0])))
    return [cell for _, cell in named if cell and _is_no_comment(cell)]


def _is_no_comment(cell: str) -> bool:
    return cell[0] != "#" or bool(ERROR_VALUE.fullmatch(cell) and re.search("[/!?]", cell))


def _kind(cell: str) -> str:
    return _KINDS.get(re.sub("[_-]", "", cell.lower()), "")


def _is_remark(cell: str) -> bool:
    return is_word(cell) and not _kind(cell) and cell[0] != "#" and not re.search(r"\d", cell)


def _is_heading(cells: list[str], has_kind: bool) -> bool:
    """Words with at most one number: a line with two could be a misspelt link."""
    if cells in (["0", "1", "2"], ["0", "1", "2", "3"]):  # the column names that pandas writes
        return True
    numbers = sum(any(map(str.isdigit, cell)) and is_number(cell) for cell in cells)
    misspelt = any(re.match(r"[mc]l[\W\d]", cell, re.IGNORECASE) for cell in cells)
    return not (has_kind or misspelt) and numbers < 2 and any(map(is_word, cells))


def _row(cell: str, n: int, place: str) -> int:
    digits = whole_number(cell)
    if digits is None or re.fullmatch(r"[1-9]\d*[.,]000", cell):
        raise InputError(f"{place}: {shown(cell)} is not a row number")
    if not 0 <= int(digits) < n:
        raise InputError(f"{place}: row {digits} is out of range; rows are 0 to {n - 1}")
    return int(digits)


def write_links(path: Source, problem: Problem) -> None:
    """Write a problem's links, one on each line. The line of a soft link ends in its penalty.

    Parameters:
        path: The file.
        problem: A problem with hard links or with soft links, but not both.

    Examples:
        >>> import ccexact as cc
        >>> from pathlib import Path
        >>> cc.write_links("links.txt", cc.Problem([0, 1, 5], 2, [cc.MustLink([(0, 2)])]))
        >>> print(Path("links.txt").read_text())
        ML 0 2
    """
    if not any(isinstance(x, Links | SoftLinks) for x in problem.constraints):
        raise InputError(f"{path} is not written, since the problem has no links")
    hard = (("ML", MustLink), ("CL", CannotLink))
    lines = [f"{kind} {i} {j}\n" for kind, cls in hard for i, j in linked_pairs(problem, cls)]
    if lines and problem.soft_links:
        raise InputError(f"{path} is not written, since hard and soft links need a file each")
    for i, j, joins, penalty in problem.soft_links:
        lines.append(f"{'ML' if joins else 'CL'} {i} {j} {exact_text(penalty)}\n")
    write_text(path, "".join(lines))
