"""Answers: one label for each point, or one centre for each cluster."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ccexact.io.documents import parse_json
from ccexact.io.files import suffix_of, write_bytes, write_text
from ccexact.io.reading import Source, name_of, naming, read_bytes
from ccexact.io.results import FORMULA, csv_cell
from ccexact.io.tables.columns import LABEL_NAME, is_unnamed_index, role_of
from ccexact.io.tables.grid import Grid, parse_grid
from ccexact.io.tables.heading import MAX_TITLE_ROWS, counts_rows
from ccexact.io.tables.reader import read_matrix, rectangle
from ccexact.io.tables.spelling import is_number, is_word
from ccexact.io.tables.table import Column, Table, category_names, whole_number
from ccexact.model.arrays import rational_matrix
from ccexact.model.errors import InputError, counted, notify, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import integer, sequence

_ESCAPED = re.compile(f"^'(?={FORMULA})")


def read_labels(
    path: Source, n: int, column: Column | None = None, items: Sequence[str] = ()
) -> list[str]:
    """Read one label for each row, from a column, a single line, an array or JSON.

    Parameters:
        path: The file.
        n: The number of rows of the data. Any other number of labels is an error.
        column: The column that holds the labels, by name or number.
        items: Where several rows are copies of one item, the item of each row. The file may then
            have all of an item's labels on one line.

    Returns:
        The labels as text, in which `1` and `1.0` are the same label.

    Examples:
        >>> import ccexact as cc
        >>> cc.read_labels(cc.example("species.txt"), 150)[49:51]
        ['setosa', 'versicolor']
    """
    labels: list[str] = read_answer_file(path, n, column, items, bare=True)["labels"]
    return labels


def read_answer_file(
    path: Source,
    n: int,
    column: Column | None = None,
    items: Sequence[str] = (),
    bare: bool = False,
) -> dict[str, Any]:
    """The `labels` of `read_labels`, and whatever else a JSON object has.

    Unless `bare` labels are wanted, its `centers` or `sites` will do without them.
    """
    from ccexact.io.formats.registry import parse_labels

    data, name = read_bytes(path), name_of(path)
    parts: dict[str, Any] = {}
    if _is_json(path, data):
        document = parse_json(data, name)
        parts = document if isinstance(document, dict) else {}
        if (
            not bare
            and parts.get("labels") is None
            and (parts.get("centers") or parts.get("sites"))
        ):
            return parts
        cells = [str(label) for label in _listed(document, "labels", name, True)]
        labels = category_names(cells, lambda row: f"{name}, row {row}")
    elif found := parse_labels(data, name):
        table, column = found.columns(), found.labels if column is None else column
        labels = table.texts(label_column(table) if column is None else column)
    else:
        grid = parse_grid(data, name)
        if len(grid.rows) == len(set(items)) < len(items):
            labels = _item_labels(grid, items)
        else:
            labels = _grid_labels(grid, n, column)
            plain = {label: _ESCAPED.sub("", label) for label in set(labels)}
            labels = [plain[label] for label in labels]
    if len(labels) != n:
        raise InputError(f"{name}: {counted(len(labels), 'label')} for {counted(n, 'row')}")
    return parts | {"labels": labels}


def read_sites(path: Source) -> list[int]:
    """Row numbers, in a row or a column that may have a header, or as JSON."""
    data, name = read_bytes(path), name_of(path)
    if _is_json(path, data):
        cells = _listed(parse_json(data, name), "sites", name, False)
    else:
        rows = (grid := parse_grid(data, name)).rows
        rows = rows[len(rows) > 1 and _is_heading(grid, 1) :]
        if len(rows) > 1 and max(map(len, rows)) > 1 and not rows[0][0].startswith("["):
            raise InputError(f"{name}: the sites must be one row or one column of numbers")
        cells = [cell for row in rows for text in row if (cell := text.strip("[]"))]
    return [integer(cell, f"{name}: a site") for cell in cells]


def _is_json(path: Source, data: bytes) -> bool:
    return suffix_of(path) == ".json" or bool(re.match(rb"\s*(\{|\[[^\]]*,)", data[:4096]))


def write_labels(path: Source, labels: Iterable[int | str]) -> None:
    """Write labels so that `read_labels` gives them back, and no spreadsheet sees a formula.

    Parameters:
        path: A name that ends in `.json`, `.npy` or `.xlsx` chooses that format. Any other file
            has one label on each line.
        labels: Integers or names.

    Examples:
        >>> import ccexact as cc
        >>> cc.write_labels("labels.txt", [0, 0, 1])
        >>> cc.read_labels("labels.txt", 3)
        ['0', '0', '1']
    """
    numbers = np.asarray(sequence(labels, "labels")).tolist()
    match suffix_of(path):
        case ".json":
            write_text(path, json.dumps(numbers) + "\n")
        case ".npy":
            np.save(stream := io.BytesIO(), numbers)
            write_bytes(path, stream.getvalue())
        case ".xlsx":
            from ccexact.io.tables.workbook import column_workbook

            write_bytes(path, column_workbook(numbers))
        case _:
            write_text(path, "".join(f"{csv_cell(str(label))}\n" for label in numbers))


def read_centers(
    path: Source,
    d: int,
    names: Sequence[str] | None = None,
    decimal: str | None = None,
    k: int | None = None,
) -> RationalMatrix:
    """Read centres exactly, from a table with one in each row or from a `.json` file.

    Parameters:
        path: The file.
        d: The number of coordinates.
        names: The data's column names. If the file has them too, its columns are matched by name.
        decimal: The decimal mark, `point` or `comma`, in case the file's cells are ambiguous.
        k: The number of centres that is expected, which helps to tell a header from a centre.

    Returns:
        A matrix with one centre in each row.

    Examples:
        >>> import ccexact as cc
        >>> from pathlib import Path
        >>> _ = Path("centers.csv").write_text("y,x\\n1,0.5\\n7,6.5\\n")
        >>> print(*cc.read_centers("centers.csv", 2, names=["x", "y"])[0])
        1/2 1
    """
    name = name_of(path)
    if suffix_of(path) == ".json":
        rows = _listed(parse_json(read_bytes(path), name), "centers", name, False)
        with naming(name):
            centers = rational_matrix(rows, "centers")
    else:
        table = read_matrix(path, k, d, decimal)
        known = {title.casefold() for title in table.names or ()}
        named = names and len(set(names)) == d and all(x.casefold() in known for x in names)
        centers = table.numbers(names if names and named else table.coordinates(width=d))
    if (width := centers.numerators.shape[1]) != d:
        raise InputError(
            f"{name}: the centres have {counted(width, 'coordinate')}, but the points have {d}"
        )
    return centers


def _listed(document: object, key: str, name: str, flat: bool) -> list[object]:
    values = document.get(key) if isinstance(document, dict) else document
    if not isinstance(values, list):
        raise InputError(f'{name}: expected a JSON list, or an object with a list "{key}"')
    for row, value in enumerate(values):
        if flat and (value is None or isinstance(value, list | dict)):
            raise InputError(f"{name}, row {row}: {shown(value)} is no label")
    return values


def _item_labels(grid: Grid, items: Sequence[str]) -> list[str]:
    cells, lines = [""] * len(items), [0] * len(items)
    for at, rows in enumerate(rows_by_name(items)):
        given = [cell for cell in grid.rows[at] if cell]
        if len(given) != len(rows):
            raise InputError(f"{grid.place(at)}: this point needs {len(rows)} labels")
        for row, cell in zip(rows, given, strict=True):
            cells[row], lines[row] = cell, at
    return category_names(cells, lambda row: grid.place(lines[row]))


def _grid_labels(grid: Grid, n: int, column: Column | None) -> list[str]:
    rows = grid.rows
    if len(rows) < n and column is None:
        # One row of labels, which may be wrapped and bracketed as NumPy prints it.
        # R starts each line with a position, such as [1].
        parts = (row[bool(row[1:] and re.fullmatch(r"\[\d+\]", row[0])) :] for row in rows)
        cells = [cell for row in parts for text in row if (cell := text.strip("[]"))]
        if len(rows) == 1 or (rows and rows[0][0].startswith("[")):
            return category_names(cells, lambda row: f"{grid.source}, label {row}")
    extra = len(rows) - n
    if extra < 0 or extra > MAX_TITLE_ROWS or (extra and not _is_heading(grid, extra)):
        count = len(rows) - (len(rows) > 1 and _is_heading(grid, 1))
        hint = "; delete the first line if it is the header 0 that pandas writes"
        hint *= extra == 1 and rows[0] == ("0",)
        raise InputError(f"{grid.source}: {counted(count, 'label')} for {counted(n, 'row')}{hint}")
    if not extra and n > 2 and _is_header(grid):
        raise InputError(f"{grid.source}: a header and {n - 1} labels for {n} rows")
    if extra:
        notify(f"{grid.place(extra - 1)}: {shown(' '.join(rows[extra - 1]))} is read as a header")
    if grid.delimiter == " " and column is None and _are_phrases(rows[extra:]):
        phrases = [" ".join(row) for row in rows[extra:]]
        return category_names(phrases, lambda row: grid.place(extra + row))
    width = len(rows[extra])
    names = (("",) * width + rows[extra - 1])[-width:] if extra else None
    table = Table(rectangle(grid, extra, width), names)
    return table.texts(label_column(table) if column is None else column)


def _is_heading(grid: Grid, count: int) -> bool:
    """Whether the first rows can be a title and a header, and not labels."""
    head, body = grid.rows[:count], grid.rows[count:]
    if head[-1] == ("", "0"):
        return True
    seen = set(body)
    # Among names, only a phrase or a line set apart is a title.
    alike = count > 1 and is_word(body[0][-1]) and len(head[0]) == len(body[0])
    if alike and " " not in head[0][0] and grid.lines[count - 1] == grid.lines[0] + count - 1:
        return False
    titles = all(is_word(next(filter(None, row))) and row not in seen for row in head)
    return titles and not any(map(is_number, head[-1]))


def _is_header(grid: Grid) -> bool:
    """Whether the first row is surely no label."""
    first, rest = grid.rows[0], grid.rows[1:]
    if first in rest or not is_word(first[-1]):
        return False
    return bool(LABEL_NAME.fullmatch(first[-1])) or all(is_number(row[-1]) for row in rest)


def _are_phrases(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the spaces are inside the labels, as in `Iris setosa`, and not between columns."""
    firsts = [row[0] for row in rows]
    return all(map(is_word, firsts)) and len(set(firsts)) < len(firsts)


def label_column(table: Table) -> int:
    """The column that holds the labels, where no option names it."""
    rows = table.grid.rows
    used = [c for c in range(table.width) if any(row[c] for row in rows)]
    named = [c for c, name in enumerate(table.names or ()) if LABEL_NAME.fullmatch(name)]
    if len(named) == 1 and named[0] not in used:
        return named[0]
    if len(used) > 1:
        first = [row[used[0]] for row in rows]
        numbers = [whole_number(cell) or "" for cell in first]
        if counts_rows(numbers):
            used = used[1:]
        elif all(numbers) and counts_rows(sorted(numbers, key=int)) and used[0] not in named:
            title = table.names[used[0]] if table.names else None
            index = title is not None and (
                is_unnamed_index(table.names or (), used[0])
                or role_of(title, lambda: table.numbers(used[:1]))
            )
            if index or len(used) == 2:
                raise InputError(
                    f"{table.grid.source}: the row numbers in column {used[0]} are out of order; "
                    "sort the file, or give --label-column to take it as it stands"
                )
        elif len(used) == 2 and all(map(is_word, first)) and len(set(first)) == len(first):
            used = used[1:]
    if len(used) == 1 or len(named) == 1:
        return (used if len(used) == 1 else named)[0]
    raise InputError(
        f"{table.grid.source}: {len(used)} columns, but a point has one label; "
        "give --label-column, or --centers if the rows are centres"
    )
