"""Numbers and lists in the types of NumPy, pandas and others, as Python's own."""

from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from ccexact.model.errors import InputError, shown


def is_frame(data: object) -> bool:
    return hasattr(data, "itertuples")


def plain_number(value: object, what: str) -> int | Fraction | str:
    """The number in Python integers, or else the decimal that it means."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, str | bytes | float | np.floating | Decimal):
        return as_text(value)
    if isinstance(value, bool) or not isinstance(value, Rational):
        raise InputError(f"{what}: {shown(value)} is not a number")
    # A Fraction keeps the NumPy integers that it was made of, and those overflow.
    return Fraction(int(value.numerator), int(value.denominator))


def as_text(value: object) -> str:
    """`str(value)`, but bytes are decoded, and NumPy's print options cannot cut a float short."""
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, np.floating):
        if not value or 1e-4 <= abs(float(value)) < 1e16:
            return np.format_float_positional(value, trim="0")
        return np.format_float_scientific(value, trim="-")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def plain_list(values: object, what: str) -> list[Any]:
    if is_frame(values):  # which would list its columns' names
        rows = zip(*(plain_list(x, what) for _, x in values.items()), strict=True)  # type: ignore[attr-defined]
        return [row[0] if len(row) == 1 else row for row in rows]
    if hasattr(values, "__array__") and not isinstance(values, np.ndarray):
        # A Series would list its single-precision floats as doubles, which mean other decimals.
        array = np.asarray(values)
        values = array if array.dtype in (np.float16, np.float32) else values
    if isinstance(values, np.ndarray) and values.ndim == 0:
        values = values.item()
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {shown(values)}")
    return list(values)
