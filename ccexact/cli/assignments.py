"""Options that are given as NAME=VALUE, once for each parameter."""

from collections.abc import Iterable
from typing import Any

from ccexact.model.errors import InputError, shown


def read_assignments(
    given: Iterable[str] | None, option: str, owned: bool = False
) -> dict[str, Any]:
    """The values by name. If `owned`, each is ALGORITHM.NAME=VALUE, and they go by algorithm."""
    found: dict[str, Any] = {}
    for text in given or ():
        key, _, value = text.partition("=")
        owner, _, name = key.rpartition(".")
        if not (name and value) or bool(owner) != owned:
            raise InputError(f"{option} takes {'ALGORITHM.' * owned}NAME=VALUE, not {shown(text)}")
        values = found.setdefault(owner, {}) if owned else found
        values[name.replace("-", "_")] = {"true": True, "false": False}.get(value.lower(), value)
    return found
