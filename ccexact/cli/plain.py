"""Exact numbers and arrays in a report, as JSON."""

import json
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.model.figures import with_floats
from ccexact.model.numbers import fraction_text


def report_json(data: Mapping[str, Any]) -> str:
    return json.dumps(with_floats(data), default=_plain)


def _plain(value: object) -> object:
    """The JSON form of the values that `json` does not know."""
    if isinstance(value, Fraction):
        return fraction_text(value)
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")
