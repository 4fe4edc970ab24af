"""What marks a column as no coordinate."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array

# What pandas and R call their index when it has been read in and saved again.
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_ID_NAME = re.compile(r"(?i:(.*[ _.])?id)|.*[a-z]I[Dd]")
# These may also be measurements, such as nitric oxide.
COUNTER_NAME = re.compile(r"#|index|row|no\.?", re.IGNORECASE)
LABEL_NAME = re.compile(r"(cluster|label|class|group|assignment)s?([ _]?(id|label))?", re.I)


def is_unnamed_index(names: Sequence[str], column: int) -> bool:
    unnamed = all(_INDEX_NAME.fullmatch(names[c]) for c in range(column + 1))
    return unnamed and any(names[column + 1 :])


def role_of(name: str, numbers: Callable[[], RationalMatrix]) -> str | None:
    """What a column of whole numbers is for, where its name says that it measures nothing."""
    labels, counter = LABEL_NAME.fullmatch(name) or name == "target", COUNTER_NAME.fullmatch(name)
    if not (labels or counter or _ID_NAME.fullmatch(name)):
        return None
    try:
        column = numbers()
    except InputError:
        return None
    values = np.sort(column.numerators[:, 0])
    distinct = (values[1:] != values[:-1]).all()
    if column.denominator > 1 or values[0] < -1:
        return None
    if labels:
        return None if distinct else "holds labels"
    return "names the rows" if distinct and (not counter or _counts(values)) else None


def suspect_columns(points: RationalMatrix) -> dict[int, str]:
    """The columns that look like row numbers or like labels, and why."""
    (n, d), unit = points.shape, points.denominator
    found = {}
    for c, (first, last) in enumerate(zip(*points.at([0, -1]).tolist(), strict=True)):
        if d == 1 or first == last or first % unit or last % unit:
            continue
        column = points.at(np.s_[:, c])
        starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
        if last - first == (n - 1) * unit and not (column % unit).any() and _counts(column // unit):
            found[c] = "counts the rows"
        elif unit > 1 and len(starts) ** 2 <= n:
            runs = column[starts]
            whole = len(set(runs)) == len(runs) and not (runs % unit).any()
            if whole and not _is_grid(np.delete(points.numerators, c, axis=1), len(runs)):
                found[c] = "holds a few whole numbers in sorted runs"
    return found


def _counts(values: Array) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _is_grid(others: Array, runs: int) -> bool:
    """Whether the other columns are the same in every run."""
    period = len(others) // runs
    return not len(others) % runs and np.array_equal(others[period:], others[:-period])
