"""TSPLIB (Reinelt, "TSPLIB 95"): coordinates with a kind of distance, or an explicit matrix."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from ccexact.io.formats import triangles
from ccexact.io.formats.dataset import Dataset, declared_table
from ccexact.io.formats.lines import TextLine, exact_column, read_lines
from ccexact.io.tables.grid import check_cells
from ccexact.io.tables.table import Table
from ccexact.model.arrays import over
from ccexact.model.distances import squared_distances, strips, whole_roots
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix, magnitude, reduced, widened
from ccexact.model.numbers import Array, integer

_KEYWORD = re.compile(r"\s*([A-Za-z][A-Za-z_]*)\s*(?::(.*))?")
_NEEDED = ("DIMENSION", "EDGE_WEIGHT_TYPE")
_METRICS = {"EUC": "euclidean", "MAN": "cityblock"}
# The columns of one triangle are the rows of the other.
_LAYOUTS = {
    "FULL_MATRIX": triangles.FULL,
    "UPPER_ROW": triangles.UPPER,
    "LOWER_COL": triangles.UPPER,
    "LOWER_ROW": triangles.LOWER,
    "UPPER_COL": triangles.LOWER,
    "UPPER_DIAG_ROW": triangles.UPPER_DIAGONAL,
    "LOWER_DIAG_COL": triangles.UPPER_DIAGONAL,
    "LOWER_DIAG_ROW": triangles.LOWER_DIAGONAL,
    "UPPER_DIAG_COL": triangles.LOWER_DIAGONAL,
}


def recognizes(head: list[TextLine], data: bytes) -> bool:
    keys = (_KEYWORD.fullmatch(line.text) for line in head)
    return any(key and key[2] and key[1].upper() in _NEEDED for key in keys)


def read(data: bytes, source: str) -> Dataset:
    keys, sections = _parts(read_lines(data, source))
    for key in _NEEDED:
        if key not in keys:
            raise InputError(f"{source}: a TSPLIB file needs a line {key}")
    n, kind = integer(keys["DIMENSION"], f"{source}: DIMENSION", 1), keys["EDGE_WEIGHT_TYPE"]
    table = None
    if kind != "EXPLICIT" or "NODE_COORD_SECTION" in sections:
        table = _nodes(source, n, 3 if kind.endswith("3D") else 2, sections)
    found = Dataset(source, table, origin=f"TSPLIB's {kind}", rows=n)
    if re.fullmatch("(EUC|MAN)_[23]D", kind):
        return replace(found, metric=_METRICS[kind[:3]], round="nearest")
    if table is None or kind == "EXPLICIT":
        lines, layout = sections.get("EDGE_WEIGHT_SECTION", []), keys.get("EDGE_WEIGHT_FORMAT", "")
        return replace(found, distances=partial(_explicit, source, n, layout, lines))
    return replace(found, distances=partial(_measured, source, kind, table))


def _parts(lines: Iterable[TextLine]) -> tuple[dict[str, str], dict[str, list[TextLine]]]:
    """The values of the keywords, and the lines of each section."""
    keys: dict[str, str] = {}
    sections: dict[str, list[TextLine]] = {}
    section = None
    for line in lines:
        match = _KEYWORD.fullmatch(line.text)
        key, value = (match[1].upper(), (match[2] or "").strip().upper()) if match else ("", "")
        if key == "EOF":
            break
        if key.endswith("_SECTION"):
            section = sections.setdefault(key, [])
        elif value and keys.setdefault(key, value) != value and key != "COMMENT":
            raise line.fault(f"{key} is given twice")
        elif not value and section is not None:
            section.append(line)
    return keys, sections


def _nodes(source: str, n: int, d: int, sections: dict[str, list[TextLine]]) -> Table:
    """The coordinates, and any demands, in the order of the nodes' numbers."""
    rows = _numbered(source, n, d, sections, "NODE_COORD_SECTION")
    names, cells = [*"xyz"[:d]], [line.words[1:] for line in rows]
    if "DEMAND_SECTION" in sections:
        names.append("demand")
        for row, line in zip(
            cells, _numbered(source, n, 1, sections, "DEMAND_SECTION"), strict=True
        ):
            row.append(line.words[1])
    numbered = [(line.number, row) for line, row in zip(rows, cells, strict=True)]
    return declared_table(source, names, numbered, axes=range(d))


def _numbered(
    source: str, n: int, width: int, sections: dict[str, list[TextLine]], name: str
) -> list[TextLine]:
    nodes: dict[int, TextLine] = {}
    for line in sections.get(name, []):
        if len(line.words) != width + 1:
            raise line.expected(f"a node's number and {width} more")
        if nodes.setdefault(line.integers(0, 1)[0], line) is not line:
            raise line.fault(f"node {line.words[0]} is given twice")
    if len(nodes) != n:
        raise InputError(f"{source}: DIMENSION is {n}, but {name} has {len(nodes)} nodes")
    return [nodes[number] for number in sorted(nodes)]


def _explicit(source: str, n: int, name: str, lines: list[TextLine]) -> RationalMatrix:
    if name not in _LAYOUTS:
        known = ", ".join(_LAYOUTS)
        raise InputError(f"{source}: EDGE_WEIGHT_FORMAT is one of {known}, not {shown(name)}")
    check_cells(source, n * n)
    cells, layout = [(line, word) for line in lines for word in line.words], _LAYOUTS[name]
    if len(cells) != layout.total(n):
        raise InputError(
            f"{source}: {name} needs {layout.total(n)} distances for {n} nodes, "
            f"but EDGE_WEIGHT_SECTION has {len(cells)}"
        )
    return layout.matrix(n, exact_column(cells) if cells else None)


def _measured(source: str, kind: str, table: Table) -> RationalMatrix:
    instead = "; give --metric to measure the coordinates in another way"
    if kind not in _FUNCTIONS:
        raise InputError(f"{source}: distances of the type {shown(kind)} are not known{instead}")
    check_cells(source, len(table) ** 2, f" in the matrix of its {kind} distances{instead}")
    points, blocks = table.points(), []
    for rows in strips(np.arange(len(points)), len(points)):
        blocks.append(_FUNCTIONS[kind](points.take(rows), points))
    matrix = np.concatenate(blocks)
    # The formula of GEO is for two different nodes: it would put a node 1 km from itself.
    np.fill_diagonal(matrix, 0)
    return reduced(matrix, 1)


def _ceiling(a: RationalMatrix, b: RationalMatrix, divisor: int = 1) -> Array:
    """⌈√(squared distance / divisor)⌉."""
    squares, bottom = squared_distances(a, b)
    whole = -(-widened(squares, max(magnitude(squares), bottom * divisor)) // (bottom * divisor))
    return np.where(whole > 0, whole_roots(np.maximum(whole - 1, 0)) + 1, 0)


def _maximum(a: RationalMatrix, b: RationalMatrix) -> Array:
    """The largest difference of a coordinate, to the nearest integer. `b` includes `a`."""
    unit = b.denominator
    ours, theirs = (widened(over(x, unit), 4 * magnitude(b.numerators) + 2 * unit) for x in (a, b))
    return np.asarray((2 * abs(ours[:, None] - theirs).max(axis=2) + unit) // (2 * unit))


def _geographical(a: RationalMatrix, b: RationalMatrix) -> Array:
    """Kilometres between places written DDD.MM. TSPLIB defines them in doubles."""
    ours, theirs = _radians(a)[:, None], _radians(b)
    q1, q2 = np.cos(ours[..., 1] - theirs[:, 1]), np.cos(ours[..., 0] - theirs[:, 0])
    q3 = np.cos(ours[..., 0] + theirs[:, 0])
    angle = np.arccos(np.clip(0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3), -1, 1))
    return np.asarray(6378.388 * angle + 1.0).astype(np.int64)


def _radians(places: RationalMatrix) -> Array:
    """With TSPLIB's own value of π."""
    values = np.asarray(places)
    degrees = np.trunc(values)
    return np.asarray(3.141592 * (degrees + 5.0 * (values - degrees) / 3.0) / 180.0)


_FUNCTIONS: dict[str, Callable[[RationalMatrix, RationalMatrix], Array]] = {
    "CEIL_2D": _ceiling,
    "ATT": partial(_ceiling, divisor=10),
    "MAX_2D": _maximum,
    "MAX_3D": _maximum,
    "GEO": _geographical,
}
