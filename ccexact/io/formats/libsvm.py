"""LIBSVM and SVMlight: on each line a label, and `index:value` for the values that are not 0.

scikit-learn's reader rounds numbers to doubles.
"""

import re

from ccexact.io.formats.dataset import Dataset, declared_table
from ccexact.io.formats.lines import TextLine, read_lines
from ccexact.io.tables.grid import check_cells
from ccexact.model.errors import InputError

_PAIR = re.compile(r"([0-9]{1,9}):([^:]+)")
# A time of day is no pair.
_TIME = re.compile(r"\d\d?:[0-5]\d")


def recognizes(head: list[TextLine], data: bytes) -> bool:
    rows = [_words(line) for line in head[:-1] or head]
    pairs = [word for row in rows for word in row[1:]]
    shaped = bool(pairs) and all(map(_PAIR.fullmatch, pairs)) and "," not in "".join(pairs[:3])
    return shaped and not all(map(_TIME.fullmatch, pairs))


def read(data: bytes, source: str) -> Dataset:
    rows = []
    for line in read_lines(data, source):
        words, values = _words(line), dict[int, str]()
        label = "" if not words or ":" in words[0] else words.pop(0)
        for word in words:
            if not (pair := _PAIR.fullmatch(word)) or int(pair[1]) in values:
                raise line.expected("a label and pairs index:value, each index once")
            values[int(pair[1])] = pair[2]
        rows.append((line.number, label, values))
    used = {index for _, _, values in rows for index in values}
    if not used:
        raise InputError(f"{source}: there are no pairs index:value")
    # Indices count from 1, but some programs write them from 0.
    indices = range(min(1, *used), max(used) + 1)
    check_cells(source, len(rows) * len(indices))
    # With the label first, a column's number is its index where those count from 1.
    cells = [(at, [label, *(values.get(i, "0") for i in indices)]) for at, label, values in rows]
    names = ["label", *(f"f{i}" for i in indices)]
    table = declared_table(source, names, cells, axes=range(1, len(names)))
    return Dataset(source, table, labels=0)


def _words(line: TextLine) -> list[str]:
    return [word for word in line.text.partition("#")[0].split() if not word.startswith("qid:")]
