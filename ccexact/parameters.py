"""How an algorithm or a family declares its parameters, once, for Python and for the command."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import exact, integer, sequence

# Takes a value, or its text on a command line, and the parameter's name.
Reader: TypeAlias = Callable[[Any, str], Any]


@dataclass(frozen=True)
class Parameter:
    """A setting that an algorithm, a family or a lesson takes.

    Attributes:
        name: Its name in Python. On the command line, `sample_size` is `--sample-size`.
        read: A function that checks and converts a value. With `flag`, the option is a switch.
        default: Its value if it is not given.
        help: What it means, in one line.
        file: Whether it is a file, which stands on the command line by itself.
        source: Whether it is part of the problem that a reduction translates. It must then be
            given, unless that problem is drawn at random.

    Examples:
        >>> from ccexact.generate import find_family
        >>> graph = find_family("coloring").parameters[0]
        >>> graph.name, graph.file
        ('graph', True)
    """

    name: str
    read: Reader
    default: object
    help: str
    file: bool = False
    source: bool = False


def flag(value: object, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be true or false, not {shown(value)}")
    return bool(value)


def whole(least: int = 1, most: int | None = None) -> Reader:
    def read(value: object, what: str) -> int:
        number = integer(value, what, least)
        if most is not None and number > most:
            raise InputError(f"{what} must be at most {most:,}, not {shown(value)}")
        return number

    return read


def positive(value: object, what: str) -> Fraction:
    number = exact(value, what)
    if number <= 0:
        raise InputError(f"{what} must be positive, not {shown(value)}")
    return number


def number(low: int | str, high: int | str) -> Reader:
    def read(value: object, name: str) -> Fraction:
        if not Fraction(low) <= (found := exact(value, name)) <= Fraction(high):
            most = f"{high:,}" if isinstance(high, int) else high
            raise InputError(f"{name} must be from {low} to {most}, not {shown(value)}")
        return found

    return read


def choice(names: Iterable[str]) -> Reader:
    """One of the names, with hyphens or underscores."""
    spelt = {name.replace("_", "-"): name for name in names}

    def read(value: object, name: str) -> str:
        if (found := spelt.get(str(value).replace("_", "-"))) is None:
            raise InputError(f"unknown {name} {shown(value)}; choose from {', '.join(spelt)}")
        return found

    return read


def wholes(low: int, most: int) -> Reader:
    """At most `most` whole numbers of any length, as a list or separated by commas."""

    def read(value: object, name: str) -> tuple[int, ...]:
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        items = sequence(listed, name)
        if not 1 <= len(items) <= most:
            raise InputError(f"{name} must list 1 to {most:,} numbers, not {len(items):,}")
        numbers = [exact(item, name) for item in items]
        for item, x in zip(items, numbers, strict=True):
            if x.denominator != 1 or x < low:
                raise InputError(f"{name}: {shown(item)} is no whole number of at least {low}")
        return tuple(x.numerator for x in numbers)

    return read


def read_parameters(
    owner: str, declared: Sequence[Parameter], given: Mapping[str, object]
) -> dict[str, Any]:
    """Every declared parameter, read and checked. One that is None takes its default."""
    names = [parameter.name for parameter in declared]
    for name in given:
        if name not in names:
            known = ", ".join(names) or "none"
            raise InputError(f"{owner} has no parameter {shown(name)}; it has {known}")
    values = {p.name: p.default if given.get(p.name) is None else given[p.name] for p in declared}
    return {
        p.name: None if values[p.name] is None else p.read(values[p.name], p.name) for p in declared
    }
