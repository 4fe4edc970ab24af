"""Rows near the end of a table that sum up the others, and so are no points."""

import re
from contextlib import suppress
from functools import cache

import numpy as np

from ccexact.io.tables.cells import Arrays
from ccexact.io.tables.spelling import is_number
from ccexact.io.tables.table import Table
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array

LAST_ROWS = 4
# A row of any name is a summary if its numbers agree too well to do so by chance.
CHANCE = 2e-4
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?", re.IGNORECASE)
# These are also names and ratings, so the numbers have to agree.
_MEAN = re.compile(r"(all|mean|average):?", re.IGNORECASE)


def refuse_summary(table: Table, earlier: dict[int, float] | None = None) -> None:
    """Of a stream, the table is only the end, and `earlier` has the column sums before it."""
    rows, count, sums = table.grid.rows, table.grid.first, earlier or {}
    if isinstance(rows, Arrays):
        ends = rows[-LAST_ROWS:].numbers(list(range(table.width)))
        if ends and all(np.isfinite(end).all() for end in ends):
            return

    @cache
    def floats(column: int) -> Array | None:
        with suppress(InputError):
            return (
                rough_floats(table.values([column]))[:, 0] if column in sums or not count else None
            )
        return None

    def chance(at: int) -> float | None:
        found = []
        for c, cell in enumerate(rows[at]):
            if is_number(cell) and (column := floats(c)) is not None:
                odds = _chance(cell, column[at], column[:at], sums.get(c, 0), count + at)
                if odds is None:
                    return None
                found.append(odds)
        return float(np.prod(found)) if found else None

    for at in range(max(len(rows) - LAST_ROWS, 1), len(rows)):
        names = [(c, x) for c, x in enumerate(rows[at]) if not is_number(x) and (x or rows[0][c])]
        odds = chance(at) if names else None
        for c, cell in names:
            agrees = odds is not None and (odds < CHANCE or _MEAN.fullmatch(cell))
            if (agrees or _TOTAL.fullmatch(cell)) and table.cells([c]).count(cell) == 1:
                raise InputError(
                    f"{table.place(at, c)}: {shown(cell)} looks like a summary, "
                    "not a point; delete the row, or move it up to keep it"
                )


def rough_floats(values: RationalMatrix | Array) -> Array:
    """Floats that are about right, or zeros where they would overflow."""
    if not isinstance(values, RationalMatrix):
        return values.astype(float)
    with suppress(OverflowError):
        return np.asarray(values.numerators.astype(float) / float(values.denominator))
    return np.zeros(values.numerators.shape)


def _chance(cell: str, own: float, above: Array, earlier: float, count: int) -> float | None:
    """About how often a cell is by chance the sum or mean of those above; None if it is neither."""
    total, distinct = earlier + above.sum(), len(set(above[above != 0][-9:]))
    step = 0.1 ** len(re.split("[.,]", cell + ".")[1]) + 2e-9 * abs(own)
    is_sum, is_mean = (abs(total / n - own) <= step / 2 for n in (1, count))
    if distinct > 2 and is_sum and abs(own) > np.abs(above).max():
        return 0.1 ** (distinct - 1)
    if distinct > 2 and is_mean:
        return min(1, step / float(np.ptp(above)))
    return 1 if is_sum or is_mean else None
