"""Exact figures as decimals and floats that claim no more than was proved.

A figure's name says which way it rounds, with spaces or underscores between the words:
`lower_bound`, `low` and `ratio_low` round down; `upper_bound`, `high`, `ratio_high` and `gap`
round up; any other rounds to the nearest.
"""

import math
import re
import sys
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from typing import Any

from ccexact.model.numbers import exact

# Under these keys, null and numerals stand for exact figures too.
FIGURES = re.compile(
    r"(.*_)?(amount|bound|break_values|centers|cost|gap|high|low|objective|optimum|ratio|relaxation)"
)
# These keys hold a lower and an upper bound, either of which may be missing or infinite.
BOUNDS = re.compile(r".*_bounds|interval")
# A program may hand these back to us or compare them whole, so nothing is added inside them.
VERBATIM = ("claim", "parameters")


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
    result: dict[str, Any] = {}
    for key, value in record.items():
        named = bool(FIGURES.fullmatch(str(key)))
        if key in VERBATIM and isinstance(value, Mapping):
            floats = {
                x.removesuffix("_float"): y for x, y in with_floats(value).items() if x not in value
            }
            result |= {key: value} | ({f"{key}_float": floats} if floats else {})
        elif BOUNDS.fullmatch(str(key)) and (value is None or _is_pair(value)):
            ends = value and _inside(value)
            result |= {
                key: ends,
                f"{key}_float": ends and list(map(_floats, ends, ("low", "high"))),
            }
        elif _all_exact(value, named):
            result |= {key: value, f"{key}_float": _floats(value, str(key))}
        else:
            result[key] = _inside(value)
            if named and result[key] is None:
                result[f"{key}_float"] = None
    return result


def _is_pair(value: object) -> bool:
    pair = value if isinstance(value, list | tuple) else ()
    return len(pair) == 2 and all(x in (None, math.inf) or _all_exact(x, True) for x in pair)


def _all_exact(value: object, numerals: bool) -> bool:
    if isinstance(value, Mapping):
        return _all_exact(list(value.values()), False)
    if isinstance(value, list | tuple):
        return bool(value) and all(_all_exact(x, numerals) for x in value)
    if isinstance(value, str):
        return numerals and bool(re.fullmatch(r"-?\d+(\.\d+|/[1-9]\d*)?", value, re.ASCII))
    return isinstance(value, Fraction | Decimal)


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
    if value is None:
        return None
    figure = exact(value, name, sys.maxsize) if isinstance(value, str) else Fraction(value)
    return _inside(to_float(figure, name))
