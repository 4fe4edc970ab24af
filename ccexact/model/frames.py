"""Which columns of a table are no coordinates, and the values of a pandas DataFrame."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np

from ccexact.model.errors import notify, shown
from ccexact.model.numbers import exact

# What pandas and R call their index when it has been read in and saved again.
_INDEX_NAME = re.compile(r"|#|Unnamed: 0(\.\d+)?|\.\.\.1")
_ID_NAME = re.compile(r"(?i:(.*[ _.])?id|index|row|no\.?|nr\.?)|.*[a-z]I[Dd]")
LABEL_NAME = re.compile(r"(cluster|label|class|group|assignment|target)s?([ _]?(id|label))?", re.I)


def is_unnamed_index(names: Sequence[str], column: int) -> bool:
    return any(names[column + 1 :]) and all(map(_INDEX_NAME.fullmatch, names[: column + 1]))


def role_of(name: str, cells: Iterable[object]) -> str | None:
    """What a column of whole numbers is for, where its name says that it measures nothing."""
    labels = LABEL_NAME.fullmatch(name)
    if not (labels or _ID_NAME.fullmatch(name)):
        return None
    texts = list(map(str, cells))
    if not all(re.fullmatch(r"-?\d+([.,]0)?", text) for text in texts):
        return None
    repeats = len(set(texts)) < len(texts)
    return None if repeats != bool(labels) else "holds labels" if labels else "names the rows"


def frame_values(frame: Any, what: str) -> Any:
    """The coordinates, as an array if they are of one type, and otherwise as exact rows."""
    names, kept, roles = [str(name).strip() for name in frame.columns], {}, {}
    for c, (_, column) in enumerate(frame.items()):
        if is_unnamed_index(names, c):
            notify(f"{what}: column {shown(names[c])} is an unnamed index, and is left out")
        elif column.dtype.kind in "bM" or (column.count() and all(map(_is_word, column.dropna()))):
            notify(f"{what}: column {shown(names[c])} holds no numbers, and is left out")
        else:
            kept[c], roles[c] = column.to_numpy(), role_of(names[c], column)
    for c, role in roles.items() if None in roles.values() else ():
        if role:
            notify(f"{what}: column {shown(names[c])} {role}, and is left out")
            del kept[c]
    # One array would turn large integers beside floats into floats.
    if len({x.dtype for x in kept.values()}) == 1:
        array = np.column_stack(list(kept.values()))
        if array.dtype.kind in "iuf" and np.isfinite(array).all():
            return array
    columns = (
        [exact(x, f"{what}, row {i}, column {shown(names[c])}") for i, x in enumerate(values)]
        for c, values in kept.items()
    )
    return list(zip(*columns, strict=True))


def _is_word(cell: object) -> bool:
    return isinstance(cell, date) or (isinstance(cell, str) and cell.strip()[:1].isalpha())
