"""A problem as JSON, the form that instance files and certificates share."""

import dataclasses
import hashlib
import json
from fractions import Fraction
from typing import Any

from ccexact.model.codec import PROBLEM_KEYS
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.matrix import RationalMatrix
from ccexact.model.matrix_text import matrix_json
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem
from ccexact.model.sites import Sites
from ccexact.model.text import json_number


def to_json(value: Any) -> Any:
    """Exact numbers become strings, except the integers that every JSON reader keeps."""
    if isinstance(value, Constraint | Objective):
        fields = dataclasses.fields(value)  # type: ignore[arg-type]
        return {"type": value.name} | {f.name: to_json(getattr(value, f.name)) for f in fields}
    if isinstance(value, Sites):
        stated = ((f.name, getattr(value, f.name)) for f in dataclasses.fields(value))
        return {name: to_json(x) for name, x in stated if x}
    if isinstance(value, RationalMatrix):
        return json.loads(b"".join(matrix_json(value)))
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, Fraction):
        return json_number(value)
    return value


# Written only where they differ from these, so that the digests of stored problems stay the same.
_DEFAULTS = {"metric": "euclidean", "round": None, "sites": None}


def problem_to_json(problem: Problem, without: str = "") -> dict[str, Any]:
    data = {key: to_json(getattr(problem, key)) for key in PROBLEM_KEYS if key != without}
    for key, default in _DEFAULTS.items():
        if data[key] == default:
            del data[key]
    if problem.weights:
        data["weights"] = [row[0] for row in data["weights"]]
    return data


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, or of a problem, in one fixed spelling."""
    plain = problem_to_json(value) if isinstance(value, Problem) else value
    text = json.dumps(plain, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
