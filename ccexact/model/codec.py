"""Read a problem from JSON, the form that instance files and certificates share."""

import re
from collections.abc import Mapping
from typing import Any

from ccexact.model.budget import read_number
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import exact_rows
from ccexact.model.numbers import MAX_DIGITS, MAX_RESULT_DIGITS, sequence
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem
from ccexact.model.registry import from_json

PROBLEM_KEYS = (
    "k", "objective", "constraints", "precomputed", "metric", "round", "sites", "weights", "points"
)  # fmt: skip
FEW_VALUES = 10_000
_NAMES = ("colors", "quota", "candidates")


def problem_from_json(data: object, repair: bool = True) -> Problem:
    """Without `repair`, a distance matrix that is off by rounding is refused."""
    if not isinstance(data, dict) or "points" not in data:
        raise InputError('a problem is a JSON object with the key "points"')
    # Ignoring a key could ignore a constraint.
    for key in data:
        if key not in PROBLEM_KEYS:
            raise InputError(f"unknown key {shown(key)}; a problem has {', '.join(PROBLEM_KEYS)}")
    listed = sequence(_long_numbers(data.get("constraints", [])), "constraints")
    objective = _long_numbers(data.get("objective", "kmeans"))
    if not isinstance(objective, str):
        objective = from_json(Objective, objective)  # type: ignore[type-abstract]
    # Few numbers need no fast reader, which a referee would then have to trust.
    if 0 < point_values(data) <= FEW_VALUES:
        points = exact_rows(data["points"], "points", MAX_RESULT_DIGITS)
    else:
        from ccexact.model.arrays import rational_matrix

        points = rational_matrix(data["points"], "points", MAX_RESULT_DIGITS)
    problem = Problem(
        points,
        data.get("k"),
        [from_json(Constraint, constraint) for constraint in listed],  # type: ignore[type-abstract]
        objective,
        _long_numbers(data.get("weights")),
        data.get("precomputed", False),
        data.get("metric", "euclidean"),
        data.get("round"),
        _long_numbers(data.get("sites")),
    )
    if not repair and problem.points != points:
        raise InputError("the distances must be exactly symmetric, with 0 on the diagonal")
    return problem


def point_values(problem: Mapping[str, object]) -> int:
    points = problem.get("points")
    rows = points if isinstance(points, list) else []
    return sum(len(row) if isinstance(row, list) else 1 for row in rows)


def _long_numbers(value: Any) -> Any:
    """Read the numbers that are longer in full than a user may type them, such as 1e-1000."""
    if isinstance(value, dict):
        return {key: x if key in _NAMES else _long_numbers(x) for key, x in value.items()}
    if isinstance(value, list):
        return list(map(_long_numbers, value))
    long = isinstance(value, str) and len(value) > MAX_DIGITS and re.fullmatch(r"[-\d./]+", value)
    return read_number(value, "a number", MAX_RESULT_DIGITS) if long else value
