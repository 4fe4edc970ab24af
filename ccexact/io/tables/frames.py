"""A pandas DataFrame as a table."""

from typing import Any

from ccexact.io.tables.cells import Arrays
from ccexact.io.tables.grid import Grid
from ccexact.io.tables.summary import refuse_summary
from ccexact.io.tables.table import FRAME, Table
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix


def frame_table(frame: Any) -> Table:
    """A pandas DataFrame as a table, under the same rules for columns as a file.

    Parameters:
        frame: The DataFrame. A float in it means the shortest decimal that rounds to it.

    Returns:
        The table, from which columns can be picked by name.

    Examples:
        >>> import ccexact as cc
        >>> import pandas as pd
        >>> table = cc.frame_table(pd.DataFrame({"x": [0.1, 5.0], "colour": ["red", "blue"]}))
        >>> print(table.numbers(["x"])[0][0], table.texts("colour"))
        1/10 ['red', 'blue']
    """
    if frame.empty:
        raise InputError("the DataFrame is empty")
    rows = Arrays([column.to_numpy() for _, column in frame.items()])
    grid = Grid(FRAME, rows, range(len(rows)), unit="row")
    table = Table(grid, tuple(str(name).strip() for name in frame.columns))
    refuse_summary(table)
    return table


def read_frame(frame: Any, columns: list[int] | None = None) -> tuple[list[int], RationalMatrix]:
    """The coordinate columns and their numbers. In a distance matrix, all numeric ones are."""
    table, n = frame_table(frame), len(frame)
    square = table.width == n and (
        list(frame.index) == list(frame.columns)
        or all(str(frame.iat[i, i]) in ("0", "0.0") for i in range(n))
    )
    columns = columns or table.coordinates(width=n if square else None)
    return columns, table.numbers(columns)
