"""Tables of points, and which of their columns are coordinates."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, groupby
from unicodedata import normalize

import numpy as np

from ccexact.io.tables.cells import Arrays, Cells, Row, cell_text, row_lengths
from ccexact.io.tables.columns import is_unnamed_index, role_of, suspect_columns
from ccexact.io.tables.grid import Grid
from ccexact.io.tables.spelling import (
    CAUSES,
    MISSING,
    PERIOD,
    UNCALCULATED,
    decimal_mark,
    is_number,
    is_word,
    read_numbers,
)
from ccexact.model.arrays import from_columns, rational_matrix
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array

Column = str | int

FRAME = "the DataFrame"
# Fewer rows may be a typed example, where 1, 2, 3 is an ordinary coordinate.
MIN_CHECKED_ROWS = 30


@dataclass(frozen=True)
class Table:
    """The columns of a file or a DataFrame.

    A column is given by its name in any letter case, or by its number from 0. In a list of
    columns, `"2..5"` stands for the numbers 2 to 5.

    Attributes:
        names: The names of the columns, or None if there is no header.
        k: The number of clusters, if a first line `n d k` states it.
        grid: The cells, as they were read.
        decimal: The decimal mark, if it was stated.
        if_open: The decimal mark to take where the cells allow both.

    Examples:
        >>> import ccexact as cc
        >>> table = cc.read_table(cc.example("iris.csv"))
        >>> table.names[0], table.points(without=["Sepal Length"]).shape
        ('sepal_length', (150, 3))
    """

    grid: Grid
    names: Row | None = None
    decimal: str | None = None
    k: int | None = None
    if_open: str | None = None
    _read: dict[tuple[int, ...], RationalMatrix] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    def __len__(self) -> int:
        return len(self.grid.rows)

    @cached_property
    def width(self) -> int:
        return max(row_lengths(self.grid.rows))

    def points(
        self, columns: Iterable[Column] | None = None, without: Iterable[Column] = ()
    ) -> RationalMatrix:
        """The coordinates, as an exact matrix for `Problem`.

        Parameters:
            columns: The columns to take. By default, all numeric ones but for ids and labels.
            without: Columns to leave out of that default.
        """
        return self.numbers(self.coordinates(without) if columns is None else columns)

    def coordinates(self, without: Iterable[Column] = (), width: int | None = None) -> list[int]:
        """The columns that are coordinates by default. If `width` are numeric, all of those."""
        taken = set(map(self.index, without))
        found, rows = [c for c in range(self.width) if c not in taken], self.grid.rows
        if self.names or not (isinstance(rows, Arrays) and rows[:1].numbers(found)):
            first = rows[0]
            found = [c for c in found if self._is_coordinate(c, first[c])]
        if not found:
            cell = shown(self.grid.rows[0][0])
            raise InputError(f"{self.place(0, 0)}: {cell} is no coordinate, and no column has any")
        if self.names and len(found) not in (1, width):
            whole = replace(self, if_open="comma")  # under which 2,000 and 2.000 are both whole
            roles = {c: role_of(self.names[c], partial(whole.numbers, [c])) for c in found}
            for c in found if not all(roles.values()) else ():
                if roles[c]:
                    notify(
                        f"{self._about(c)} {roles[c]}, and is left out unless --columns names it"
                    )
            found = [c for c in found if not roles[c]] or found
        if width is None:
            self.check_coordinates(found)
        return found

    def check_coordinates(self, columns: list[int]) -> None:
        """Refuse columns that look like row numbers or labels. A short table gets only a note."""
        if len(self) < 5 or len(columns) == 1:
            return
        if not (found := suspect_columns(self.numbers(columns))):
            return
        about = ", and ".join(
            f"column {self._title(columns[c])} {found[c]}" for c in list(found)[:3]
        )
        if len(self) < MIN_CHECKED_ROWS:
            notify(f"{self.grid.source}: {about}, but is a coordinate unless --columns omits it")
            return
        others = self._as_ranges(
            [x for c, x in enumerate(columns) if c not in found] or columns[:1]
        )
        both = others, self._as_ranges(columns)
        if self.grid.source == FRAME:
            advice = "pass cc.frame_table(frame).points({}) for the others, or {} for all".format(
                *both
            )
        else:
            advice = "give --columns {} for the others, or --columns {} for all".format(
                *map(",".join, both)
            )
            advice += f" (in Python, columns={others})"
        raise InputError(f"{self.grid.source}: {about}, so it may be no coordinate; {advice}")

    def numbers(self, columns: Iterable[Column]) -> RationalMatrix:
        """These columns, exactly."""
        chosen = self.indices(columns)
        if (key := tuple(chosen)) not in self._read:
            values = self.values(chosen)
            self._read.clear()
            self._read[key] = rational_matrix(values, self.grid.source)
        return self._read[key]

    def values(self, chosen: list[int]) -> RationalMatrix | Array:
        """The same, but left as an array where the table holds them in one type."""
        rows, place = self.grid.rows, partial(self._place_among, chosen)
        if isinstance(rows, Arrays) and (arrays := rows.numbers(chosen)):
            for c, array in enumerate(arrays):
                if not (finite := np.isfinite(array)).all():
                    row, at = np.argwhere(~finite)[0]
                    cause = f"{array[row, at]} is not a finite number"
                    raise InputError(f"{self.place(row, chosen[c + at])}: {cause}")
            return arrays[0] if len(arrays) == 1 else from_columns(arrays, self.grid.source)
        cells, semicolons = self.cells(chosen), self.grid.delimiter == ";"
        try:
            return read_numbers(cells, len(chosen), place, self.decimal, semicolons, self.if_open)
        except InputError as error:
            words = [cell for cell in cells[: len(chosen)] if re.search(r"[^\W\d]", cell)]
            odd = not all(is_number(x) or MISSING.fullmatch(x) for x in words)
            if odd and self.names is None and not self.grid.first:
                raise InputError(f"{error}; if that row is a header, give --header") from None
            raise

    def mark(self, chosen: list[int]) -> str | None:
        """The decimal mark of these columns, if they have one."""
        place = partial(self._place_among, chosen)
        return decimal_mark(self.cells(chosen), place, self.grid.delimiter == ";")

    def texts(self, column: Column) -> list[str]:
        """A column of names, such as colours or labels. `1` and `1.0` are the same name."""
        index = self.index(column)
        return category_names(list(self.cells([index])), lambda row: self.place(row, index))

    def indices(self, columns: Iterable[Column]) -> list[int]:
        chosen: list[int] = []
        for column in columns:
            ends = isinstance(column, str) and re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", column)
            if ends and int(ends[1]) <= int(ends[2]) and column not in (self.names or ()):
                chosen += range(int(ends[1]), self.index(int(ends[2])) + 1)
            else:
                chosen.append(self.index(column))
        if not chosen or len(set(chosen)) < len(chosen):
            raise InputError(f"{self.grid.source}: choose at least one column, and each only once")
        return chosen

    def index(self, column: Column) -> int:
        if type(column) is int and 0 <= column < self.width:
            return column
        if isinstance(column, str):
            for spelling in (str.strip, _folded):
                names = enumerate(self.names or ())
                found = [c for c, name in names if spelling(name) == spelling(column)]
                if len(found) == 1:
                    return found[0]
                if found:
                    raise InputError(
                        f"{self.grid.source}: columns {found[0]} and {found[1]} are both named "
                        f"{shown(column)}; give the number"
                    )
        if re.fullmatch(r"[0-9]{1,9}", str(column).strip()) and int(column) < self.width:
            return int(column)
        known = f"0 to {self.width - 1}"
        if self.names:
            known = f"{', '.join(map(shown, self.names[:20]))}, or {known}"
        raise InputError(f"{self.grid.source}: no column {shown(column)}; the columns are {known}")

    def place(self, row: int, column: int) -> str:
        counted = "" if self.grid.unit == "row" else f" (row {self.grid.first + row})"
        return f"{self.grid.place(row)}{counted}, column {self._title(column)}"

    def _title(self, column: int) -> str:
        return shown(self.names[column]) if self.names and self.names[column] else str(column)

    def _about(self, column: int) -> str:
        return f"{self.grid.source}: column {self._title(column)}"

    def _place_among(self, chosen: list[int], index: int) -> str:
        return self.place(index // len(chosen), chosen[index % len(chosen)])

    def _as_ranges(self, columns: list[int]) -> list[str]:
        """The columns as `indices` reads them. A single number could be taken for a name."""
        runs = (
            [c for _, c in run] for _, run in groupby(enumerate(columns), lambda x: x[1] - x[0])
        )
        names = self.names or ()
        return [f"{x[0]}..{x[-1]}" if x[1:] or str(x[0]) in names else str(x[0]) for x in runs]

    def cells(self, chosen: list[int]) -> Sequence[str]:
        rows = self.grid.rows
        if isinstance(rows, Cells):
            cells: Cells = rows if chosen == list(range(self.width)) else rows[:, chosen]
            return cells.flat()
        if isinstance(rows, Arrays):
            columns = [map(cell_text, rows.columns[c]) for c in chosen]
            return list(
                chain.from_iterable(zip(*columns, strict=True)) if chosen[1:] else columns[0]
            )
        return [row[c] for row in rows for c in chosen]

    def _is_coordinate(self, column: int, first: str) -> bool:
        if self.names and is_unnamed_index(self.names, column):
            notify(f"{self._about(column)} is an unnamed index, and is left out")
            return False
        if is_number(first) and "/" not in first:
            return True
        rows = self.grid.rows
        alike = isinstance(rows, Arrays) and rows.columns[column].dtype.kind in "bM"
        cells = {first} if alike else set(self.cells([column]))
        if cells == {""}:
            if self.names and self.names[column]:
                notify(f"{self._about(column)} holds nothing, and is left out")
            return False
        others = (x for x in cells if not (x[:1].isalpha() or is_word(x) or PERIOD.fullmatch(x)))
        if not all(map(MISSING.fullmatch, others)) or all(map(MISSING.fullmatch, cells)):
            return True
        kind = "dates" if PERIOD.fullmatch(first) else "text"
        notify(f"{self._about(column)} holds {kind}, and is left out")
        return False


def category_names(cells: Sequence[str], place: Callable[[int], str]) -> list[str]:
    """The cells as names, with whole numbers in one spelling."""
    # An accent may be typed in two ways, and a digit in two widths.
    names = {
        cell: whole_number(normalize("NFKC", cell)) or normalize("NFC", cell)
        for cell in dict.fromkeys(cells)
    }
    others = [cell for cell in names if not is_number(names[cell])]
    for cell in others:
        if cell == UNCALCULATED:
            raise InputError(f"{place(cells.index(cell))}: {CAUSES[cell]}")
        # Among names, NA may be North America.
        numeric = len(others) == 1 and len(names) > 1
        if cell.lower() in ("", "nan", "<na>", "#n/a") or (numeric and MISSING.fullmatch(cell)):
            raise InputError(f"{place(cells.index(cell))}: {shown(cell)} is a missing value")
        if numeric:
            notify(f"{place(cells.index(cell))}: among numbers, {shown(cell)} is a name of its own")
    folded: dict[str, str] = {}
    for cell in others:
        if (other := folded.setdefault(cell.casefold(), cell)) != cell:
            notify(f"{place(cells.index(cell))}: {shown(cell)} is not the name {shown(other)}")
            break
    return [names[cell] for cell in cells]


def whole_number(cell: str) -> str | None:
    """The plain digits of a whole number, also when it is written 3.0, 3,0 or 3.000e+00."""
    match = re.fullmatch(
        r"([+−-]?)([0-9]{1,40})(?:[.,]([0-9]{0,40}))?(?:[eE]\+?([0-9]{1,2}))?", cell
    )
    if match is None:
        return None
    sign, whole, part, power = match.groups("")
    value, rest = divmod(int(whole + part) * 10 ** int(power or 0), 10 ** len(part))
    return None if rest else str(value if sign in ("", "+") else -value)


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()
