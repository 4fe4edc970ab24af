"""Constraints and objectives by name, as they stand in files."""

import dataclasses
import inspect
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

from ccexact.model.constraints.base import Constraint, Penalty
from ccexact.model.decimals import json_numbers
from ccexact.model.discovery import find_module, module_names
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import json_number
from ccexact.model.objectives.base import Objective

Part = TypeVar("Part", Constraint, Objective)


@cache
def classes(base: type) -> dict[str, Any]:
    """Every constraint or objective class of the package, by its name."""
    package = base.__module__.rpartition(".")[0]
    return {
        vars(value)["name"]: value
        for module in module_names(package)
        for value in vars(find_module(package, module)).values()
        if isinstance(value, type) and issubclass(value, base) and "name" in vars(value)
    }


def _own_classes(base: Any) -> dict[str, Any]:
    """Those that this process has defined anywhere. Of two with one name, the later counts."""
    found: dict[str, Any] = {}
    for subclass in base.__subclasses__():
        found |= {vars(subclass)["name"]: subclass} if "name" in vars(subclass) else {}
        found |= _own_classes(subclass)
    return found


def check_class(part: Constraint | Objective) -> None:
    """Proofs rely on what the built-in classes mean, so no other may pass for one of them."""
    own, base = type(part), Objective if isinstance(part, Objective) else Constraint
    if classes(base).get(part.name) is own:
        return
    ours = {x for x in own.__mro__ if x.__module__.startswith("ccexact.")}
    if part.name in classes(base) or not ours <= {Constraint, Penalty, Objective}:
        raise InputError(
            f"{own.__name__} must have a name of its own, and derive from {base.__name__} "
            "and not from one of the built-in ones"
        )


def from_json(base: type[Part], data: object) -> Part:
    what, known = base.__name__.lower(), _own_classes(base) | classes(base)
    name = data.get("type") if isinstance(data, dict) else None
    if not isinstance(data, dict) or not isinstance(name, str) or name not in known:
        raise InputError(f"unknown {what} {shown(name or data)}; choose from {', '.join(known)}")
    fields = {key: value for key, value in data.items() if key != "type"}
    try:
        inspect.signature(known[name]).bind(**fields)
    except TypeError as error:
        raise InputError(f"{what} {name}: {error}") from None
    part: Part = known[name](**fields)
    return part


def to_json(value: Any) -> Any:
    """Exact numbers become strings, except the integers that every JSON reader keeps."""
    if isinstance(value, Constraint | Objective):
        fields = dataclasses.fields(value)  # type: ignore[arg-type]
        return {"type": value.name} | {f.name: to_json(getattr(value, f.name)) for f in fields}
    if isinstance(value, RationalMatrix):
        flat = json_numbers(value.numerators.ravel().tolist(), value.denominator)
        width = len(flat) // len(value)
        return [flat[start : start + width] for start in range(0, len(flat), width)]
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, Fraction):
        return json_number(value)
    return value
