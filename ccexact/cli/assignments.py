"""`--param NAME=VALUE`, which sets a parameter of an algorithm or a family in any command."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ccexact.model.errors import InputError, shown


def add_param_option(parser: argparse.ArgumentParser, *spellings: str) -> None:
    about = "set a parameter; in compare, ALGORITHM.NAME sets it for one algorithm"
    parser.add_argument("--param", *spellings, action="append", metavar="NAME=VALUE", help=about)


def read_assignments(
    given: Iterable[str] | None, option: str = "--param", owner: str | None = None
) -> dict[str, Any]:
    """The values by name. A name may have its `owner` and a dot before it."""
    found: dict[str, Any] = {}
    for text in given or ():
        key, _, value = text.partition("=")
        if not (key and value):
            raise InputError(f"{option} takes NAME=VALUE, not {shown(text)}")
        name = key.replace("-", "_").removeprefix(f"{owner}.".replace("-", "_"))
        found[name] = {"true": True, "false": False}.get(value.lower(), value)
    return found


def with_params(
    options: Mapping[str, Any], given: Iterable[str] | None, owner: str
) -> dict[str, Any]:
    """The parameters that have options of their own, with those of --param."""
    values = read_assignments(given, owner=owner)
    for name in values:
        if name not in options:
            known = ", ".join(options) or "none"
            raise InputError(f"{owner} has no parameter {shown(name)}; it has {known}")
        if options[name] is not None:
            raise InputError(f"the parameter {name} is given twice")
    return {**options, **values}


def parameters_by_algorithm(
    given: Iterable[str] | None, algorithms: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """A bare NAME goes to each built-in that has it, unless ALGORITHM.NAME says otherwise."""
    from ccexact.approx.catalog import parameters_of

    found: dict[str, dict[str, Any]] = {}
    spelt = {name.replace("-", "_"): name for name in algorithms}
    builtins = [name for name in algorithms if ":" not in name]
    for key, value in sorted(read_assignments(given).items(), key=lambda x: "." in x[0]):
        owner, _, name = key.rpartition(".")
        takers = (x for x in builtins if any(p.name == name for p in parameters_of(x)))
        owners = [spelt.get(owner, owner)] if owner else list(takers)
        if not owners:
            raise InputError(f"none of the algorithms has a parameter {shown(name)}")
        for each in owners:
            found.setdefault(each, {})[name] = value
    return found
