"""The instances of an audit, each with a name and the arguments that state it to the command."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ccexact.io.documents import Instance, read_instance
from ccexact.model.encoding import digest
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Array, integer
from ccexact.model.problem import Problem
from ccexact.model.text import exact_text

MAX_INSTANCES = 10_000
MAX_RANDOM_VALUES = 10**6
RANDOM_SPAN = 10


@dataclass(frozen=True)
class NamedInstance:
    """`arguments` name the problem on a command line. `names` are those of its coordinates."""

    name: str
    problem: Problem = field(repr=False)
    arguments: tuple[str, ...] = ()
    names: tuple[str, ...] | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.problem)

    @property
    def stem(self) -> str:
        """That of the files of a saved case."""
        return f"case-{self.digest[:12]}"


@dataclass(frozen=True)
class Generated:
    """Instances of a family of `generate`, for `audit`. Repeated instances are left out.

    Attributes:
        name: The family.
        parameters: Its parameters, other than the seed.
        count: How many seeds are used.
        seed: The first of them. The others count up.

    Examples:
        >>> from ccexact.audit import Generated
        >>> [x.name for x in Generated("planted", {"n": 6, "k": 2}, count=2)]
        ['planted #0', 'planted #1']
    """

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    count: int | str = 10
    seed: int | str = 0

    def __iter__(self) -> Iterator[NamedInstance]:
        from ccexact.generate import generate

        first, count = integer(self.seed, "the family's seed"), integer(self.count, "instances", 1)
        if count > MAX_INSTANCES:
            raise InputError(f"an audit takes at most {MAX_INSTANCES:,} instances")
        if "seed" in self.parameters:
            raise InputError("the family's seed is given on its own, not as a parameter")
        settings = assignments("--family-param", self.parameters)
        seen = set()
        for seed in range(first, first + count):
            problem = generate(self.name, seed=seed, **self.parameters).problem
            # A family that ignores its seed has only one instance.
            if problem not in seen:
                seen.add(problem)
                words = (f"--family={self.name}", f"--family-seed={seed}", "--instances=1")
                arguments = () if settings is None else (*words, *settings)
                yield NamedInstance(f"{self.name} #{seed}", problem, arguments)


def assignments(option: str, parameters: Mapping[str, object]) -> list[str] | None:
    """`option=NAME=VALUE` for each parameter, or None if a value has no such spelling."""
    texts = {name: _spelt(value) for name, value in parameters.items() if value is not None}
    return None if None in texts.values() else [f"{option}={x}={y}" for x, y in texts.items()]


def _spelt(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple) and all(type(item) is int for item in value):
        return ",".join(map(str, value))
    if isinstance(value, Fraction):
        return exact_text(value)
    return str(value) if isinstance(value, str | int | float) else None


def path_argument(path: str | os.PathLike[str]) -> str:
    """The path, spelt so that it is not taken for an option."""
    text = os.fspath(path)
    return os.path.join(".", text) if text.startswith("-") else text


def random_points(n: int | str, d: int | str = 2, seed: int = 0) -> Array:
    """Random points with whole coordinates from 1 to 10, for a search to start from.

    Such points are easy to read, rich in ties, and valid for every objective.

    Parameters:
        n: The number of points.
        d: Their dimension.
        seed: The same seed gives the same points.

    Returns:
        An integer array with a row for each point.

    Examples:
        >>> from ccexact.audit import random_points
        >>> random_points(5, 3).shape
        (5, 3)
    """
    shape = integer(n, "the number of points", 1), integer(d, "the dimension", 1)
    if shape[0] * shape[1] > MAX_RANDOM_VALUES:
        raise InputError(f"random points have at most {MAX_RANDOM_VALUES:,} coordinates")
    return np.random.default_rng(seed).integers(1, RANDOM_SPAN + 1, shape)


def random_distances(n: int | str, sites: int | str | None = None, seed: int = 0) -> Array:
    """A random metric with whole distances, for a search to start from.

    Parameters:
        n: The number of rows.
        sites: The number of columns, if they are sites. Otherwise the matrix is square.
        seed: The same seed gives the same distances.

    Returns:
        A matrix of distances from 5 to 10, among which every triangle inequality holds.

    Examples:
        >>> from ccexact.audit import random_distances
        >>> random_distances(4, sites=3).shape
        (4, 3)
    """
    table = random_points(n, n if sites is None else sites, seed) // 2 + RANDOM_SPAN // 2
    upper = np.triu(table, 1)
    return np.asarray(upper + upper.T if sites is None else table)


def read_instances(instances: object) -> list[NamedInstance]:
    """From a problem, an instance, an instance file, a family, or several of these."""
    single = isinstance(instances, str) or not isinstance(instances, Iterable)
    items: Iterable[object] = [instances] if single else instances  # type: ignore[assignment]
    found: list[NamedInstance] = []
    for item in items:
        name = f"instance {len(found)}"
        if isinstance(item, NamedInstance | Generated):
            found += [item] if isinstance(item, NamedInstance) else item
        elif isinstance(item, Problem | Instance):
            found.append(NamedInstance(name, item.problem if isinstance(item, Instance) else item))
        elif isinstance(item, str | os.PathLike):
            problem = read_instance(item).problem
            found.append(NamedInstance(os.fspath(item), problem, (path_argument(item),)))
        else:
            raise InputError(f"{name}: {shown(item)} is no problem, instance file or family")
        if len(found) > MAX_INSTANCES:
            raise InputError(f"an audit takes at most {MAX_INSTANCES:,} instances")
    if not found:
        raise InputError("there is no instance to audit")
    return found
