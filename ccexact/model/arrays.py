"""Many numbers at once, without a Python number for each: reading them, and their products."""

import math
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np

from ccexact.model import containers
from ccexact.model.conversion import is_frame
from ccexact.model.decimal_matrix import DecimalMatrix, as_decimals, decimal_matrix
from ccexact.model.decimals import Decimals, chunks, on_one_grid, parse_decimals, shortest_decimals
from ccexact.model.errors import InputError
from ccexact.model.limbs import inner, split
from ccexact.model.matrix import (
    RationalMatrix,
    common_multiple,
    exact_rows,
    magnitude,
    reduced,
    widened,
)
from ccexact.model.numbers import MAX_DIGITS, Array

MAX_SPARSE_CELLS = 10**8


def at_once(data: Any, what: str) -> tuple[RationalMatrix | None, object]:
    """The numbers if they can be read so, and the rows from which to read them otherwise."""
    if np.ma.is_masked(data):
        raise InputError(f"{what}: some values are masked; fill them or leave their rows out")
    if hasattr(data, "toarray"):
        if math.prod(data.shape) > MAX_SPARSE_CELLS:
            raise InputError(f"{what}: a sparse matrix may have {MAX_SPARSE_CELLS:,} cells at most")
        data = data.toarray()
    if hasattr(data, "__array__"):
        array = np.asarray(data)
        if array.ndim not in (1, 2) or array.size == 0:
            raise InputError(f"{what} must be a non-empty table, not of shape {array.shape}")
        data = array = array.reshape(len(array), -1)
        if array.dtype.kind in "iu":
            return reduced(array, 1), data
        if array.dtype.kind == "f" and array.itemsize <= 8 and np.isfinite(array).all():
            if array.itemsize == 8 and (short := on_one_grid(array)):
                return reduced(*short, copy=False), data
            return decimal_matrix(shortest_decimals(array)), data
        if array.dtype.kind in "OSU":
            data = array.tolist()
    return _plain_matrix(data, what), data


def _plain_matrix(data: object, what: str) -> RationalMatrix | None:
    """A list, or a list of equally long lists, of floats, short integers or ordinary decimals."""
    if not isinstance(data, list) or not data:
        return None
    nested = set(map(type, data)) <= {list, tuple} and len(set(map(len, data))) == 1
    values = list(chain.from_iterable(data)) if nested else data
    types = set(map(type, values))
    if types == {float} or (types == {int} and max(max(values), -min(values)) < 2**63):
        return at_once(np.array(values).reshape(len(data), -1), what)[0]
    if values and types <= {int, float, str, Decimal}:
        # Python refuses to print very long integers.
        cells = ["" if type(x) is int and x.bit_length() > 64 else str(x) for x in values]
        if parsed := parse_decimals(cells):
            return decimal_matrix(parsed.reshape(len(data), -1))
    return None


def dot(a: Array, b: Array) -> int:
    """The exact sum of the products of two integer arrays' entries."""
    a, b = a.ravel(), b.ravel()
    if len(a) < 500 or object in (a.dtype, b.dtype):
        return int(a.astype(object) @ b.astype(object))
    return sum(inner(split(a[part]), split(b[part])) for part in chunks(len(a)))


def rational_matrix(data: Any, what: str = "points", digits: int = MAX_DIGITS) -> RationalMatrix:
    """Read rows of numbers exactly. A flat list is one column."""
    if is_frame(data):
        _, data = containers.read_frame(data)
    if isinstance(data, RationalMatrix):
        return data
    if hasattr(data, "columns"):  # a table of Arrow or Polars
        return from_columns([data[x] for x in getattr(data, "column_names", data.columns)], what)
    found, data = at_once(data, what)
    return found or exact_rows(data, what, digits)


def weight_column(weights: object, n: int) -> RationalMatrix | None:
    """The weights of n rows, or None if they are all 1."""
    column = rational_matrix(weights, "weights")
    if column.numerators.shape != (n, 1):
        raise InputError(f"weights: {column.numerators.size} values for {n} rows")
    for row in np.flatnonzero(column.numerators <= 0)[:1]:
        raise InputError(f"weights, row {row}: a weight must be positive")
    return None if column.denominator == 1 and (column.numerators == 1).all() else column


def from_columns(columns: Iterable[object], what: str) -> RationalMatrix:
    """Columns side by side. Each is read in its own type: one array would round large integers."""
    parts = [rational_matrix(column, f"{what}, column {c}") for c, column in enumerate(columns)]
    if not parts:
        raise InputError(f"{what} must not be empty")
    if any(isinstance(part, DecimalMatrix) for part in parts):
        listed = [found for part in parts if (found := as_decimals(part))]
        if len(listed) == len(parts):
            return decimal_matrix(Decimals(*map(np.hstack, zip(*listed, strict=True))))
    denominator = common_multiple({part.denominator for part in parts}, what)
    return reduced(np.hstack([over(part, denominator) for part in parts]), denominator, copy=False)


def over(matrix: RationalMatrix, denominator: int) -> Array:
    """The numerators over a multiple of the matrix's denominator."""
    factor = denominator // matrix.denominator
    return widened(matrix.numerators, max(magnitude(matrix.numerators), 1) * factor) * factor
