"""Constraints and objectives that a user's program defines."""

from collections.abc import Iterable
from typing import Any

from ccexact.model.constraints.base import Penalty
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.errors import InputError, shown
from ccexact.model.objectives.base import Objective


def own_class(base: type, name: object, built_in: Iterable[str]) -> Any:
    known = _own_classes(base)
    if not isinstance(name, str) or name not in known:
        choices = ", ".join(dict.fromkeys([*built_in, *known]))
        raise InputError(f"unknown {base.__name__.lower()} {shown(name)}; choose from {choices}")
    return known[name]


def _own_classes(base: Any) -> dict[str, Any]:
    """Those that this process has defined anywhere. Of two with one name, the later counts."""
    found: dict[str, Any] = {}
    for subclass in base.__subclasses__():
        found |= {vars(subclass)["name"]: subclass} if "name" in vars(subclass) else {}
        found |= _own_classes(subclass)
    return found


def check_own(own: type, base: type, reserved: bool) -> None:
    ours = {x for x in own.__mro__[1:] if x.__module__.startswith("ccexact.")}
    if reserved or not ours <= {Constraint, Penalty, Objective}:
        raise InputError(
            f"{own.__name__} must have a name of its own, and derive from {base.__name__} "
            "and not from one of the built-in ones"
        )
