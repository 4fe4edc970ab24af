"""Which columns of a table are no coordinates, and the values of a pandas DataFrame."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np

from ccexact.model.errors import InputError, notify, shown
from ccexact.model.numbers import exact, integer

# What pandas and R call their index when it has been read in and saved again.
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1")
_ID_NAME = re.compile(r"(?i:(.*[ _.])?id)|.*[a-z]I[Dd]")
# These may also be measurements, such as nitric oxide.
COUNTER_NAME = re.compile(r"#|index|row|no\.?|nr\.?", re.IGNORECASE)
LABEL_NAME = re.compile(r"(cluster|label|class|group|assignment)s?([ _]?(id|label))?", re.I)


def is_unnamed_index(names: Sequence[str], column: int) -> bool:
    return any(names[column + 1 :]) and all(map(_INDEX_NAME.fullmatch, names[: column + 1]))


def role_of(name: str, cells: Iterable[object]) -> str | None:
    """What a column of whole numbers is for, where its name says that it measures nothing."""
    labels, counter = LABEL_NAME.fullmatch(name) or name == "target", COUNTER_NAME.fullmatch(name)
    if not (labels or counter or _ID_NAME.fullmatch(name)):
        return None
    texts = [str(cell).replace(",", ".") for cell in cells]
    try:
        numbers = {integer(text, name, -1) for text in set(texts)}
    except InputError:
        return None
    if labels:
        return "holds labels" if len(numbers) < len(texts) else None
    counts = min(numbers) in (0, 1) and max(numbers) - min(numbers) == len(texts) - 1
    return "names the rows" if len(numbers) == len(texts) and (counts or not counter) else None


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
    distances = list(frame.index) == list(frame.columns) if len(frame) == len(names) else False
    for c, role in roles.items() if None in roles.values() and not distances else ():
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
