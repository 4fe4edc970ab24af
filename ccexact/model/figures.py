"""Exact figures as decimals and floats that claim no more than was proved.

A figure's name says which way it rounds, with spaces or underscores between the words:
`lower_bound`, `low` and `ratio_low` round down; `upper_bound`, `high`, `ratio_high` and `gap`
round up; any other rounds to the nearest.
"""

import math
import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN
from fractions import Fraction
from typing import Any

from ccexact.model.numbers import exact

# Keys that hold an exact figure or null. Their floats are there even when both are null.
FIGURES = re.compile(
    r"(.*_)?(bound|centers|cost|gap|high|low|objective|optimum|ratio|relaxation|violation)"
)


def rounding_for(name: str) -> str:
    words = re.split("[ _]", name.lower())
    if "lower" in words or words[-1] == "low":
        return ROUND_FLOOR
    if "upper" in words or words[-1] == "high" or words == ["gap"]:
        return ROUND_CEILING
    return ROUND_HALF_EVEN


def to_float(value: Fraction | int, name: str = "") -> float:
    """The nearest float whose shortest decimal is on the safe side. It may be infinite."""
    toward = {ROUND_FLOOR: -math.inf, ROUND_CEILING: math.inf}.get(rounding_for(name))
    try:
        near = float(value)
    except OverflowError:
        near = math.inf if value > 0 else -math.inf
    if toward is None:
        return near
    printed = exact(near) if math.isfinite(near) else near
    safe = printed <= value if toward < 0 else printed >= value
    return near if safe else math.nextafter(near, toward)


def with_floats(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record with `KEY_float` after each `KEY` that holds Fractions, at any depth.

    A list or mapping of nothing but Fractions stays as it is, and gets a twin of floats. JSON has
    no infinity, so an infinite float, or one for a figure past 1.8e308, is None. `--json` applies
    this to every report, so a command only has to leave its Fractions as they are.
    """
    result = {}
    for key, value in record.items():
        result[key] = inner = value if _all_exact(value) else _inside(value)
        if _all_exact(inner) or (inner is None and FIGURES.fullmatch(str(key))):
            result[f"{key}_float"] = _floats(inner, str(key))
    return result


def _all_exact(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_all_exact, value))
    return isinstance(value, Fraction)


def _inside(value: Any) -> Any:
    if isinstance(value, Mapping):
        return with_floats(value)
    # Labels may be millions of integers, which need no look each.
    if isinstance(value, list | tuple) and set(map(type, value)) != {int}:
        return list(map(_inside, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _floats(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _floats(x, str(key)) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return [_floats(x, name) for x in value]
    return None if value is None else _inside(to_float(value, name))
