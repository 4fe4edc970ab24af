"""Weka's ARFF, dense or sparse. Only numeric attributes can be coordinates.

SciPy's reader rounds numbers to doubles, and takes neither strings nor sparse rows.
"""

import re
from typing import NamedTuple

from ccexact.io.formats.dataset import Dataset, declared_table
from ccexact.io.formats.lines import TextLine, read_lines
from ccexact.io.tables.columns import LABEL_NAME
from ccexact.io.tables.grid import check_cells
from ccexact.model.errors import InputError, shown

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_NUMERIC = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    """`zero` is the value that a sparse row leaves out."""

    name: str
    kind: str
    zero: str


def recognizes(head: list[TextLine], data: bytes) -> bool:
    return any(line.words[0].lower() in ("@relation", "@attribute") for line in head)


def read(data: bytes, source: str) -> Dataset:
    lines, attributes = read_lines(data, source, "%"), []
    for line in lines:
        keyword = line.words[0].lower().partition("%")[0]
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(line))
    else:
        raise InputError(f"{source}: an ARFF file needs a line @data")
    rows = []
    for line in lines:
        rows.append((line.number, _row(line, attributes)))
        check_cells(source, len(rows) * len(attributes))
    names = [x.name for x in attributes]
    texts = [c for c, x in enumerate(attributes) if x.kind not in _NUMERIC]
    # Weka's class is the last attribute, unless one is named so.
    classes = [c for c, name in enumerate(names) if LABEL_NAME.fullmatch(name)] or texts
    table = declared_table(source, names, rows, texts)
    return Dataset(source, table, labels=classes[-1] if classes else None)


def _tokens(line: TextLine) -> list[str]:
    return [token for token in _TOKEN.findall(line.text) if token[0] != "%"]


def _text(token: str) -> str:
    quoted = token[0] in "'\"" and re.fullmatch(_QUOTED, token)
    return re.sub(r"\\(.)", r"\1", token[1:-1]).strip() if quoted else token


def _attribute(line: TextLine) -> _Attribute:
    tokens = _tokens(line)
    if "{" in tokens[2:-1]:
        at = tokens.index("{")
        return _Attribute(" ".join(map(_text, tokens[1:at])), "nominal", _text(tokens[at + 1]))
    if len(tokens) < 3:
        raise line.expected("an attribute's name and type")
    # A range may follow the type, as in `real[0, 1]`.
    kind = re.split(r"[\[(]", tokens[2].lower())[0]
    if kind not in (*_NUMERIC, "string", "date"):
        raise line.fault(f"an attribute of the type {shown(tokens[2])} cannot be read")
    return _Attribute(_text(tokens[1]), kind, "0" if kind in _NUMERIC else "")


def _row(line: TextLine, attributes: list[_Attribute]) -> list[str]:
    tokens = _tokens(line)
    if "{" in tokens[1:]:
        raise line.fault("the row has a weight in braces; make it an attribute, for --weights")
    # Commas and white space both separate values.
    values = ["" if x == "?" else _text(x) for x in tokens if x not in ("{", ",", "}")]
    if tokens[0] != "{":
        if len(values) != len(attributes):
            raise line.fault(f"{len(values)} values, but {len(attributes)} attributes are declared")
        return values
    row, indices = [x.zero for x in attributes], values[::2]
    known = all(re.fullmatch("[0-9]{1,9}", x) and int(x) < len(row) for x in indices)
    if not known or len(values) != 2 * len(set(indices)) or tokens[-1] != "}":
        raise line.expected(f"{{index value, …}} with distinct indices from 0 to {len(row) - 1}")
    for index, value in zip(indices, values[1::2], strict=True):
        row[int(index)] = value
    return row
