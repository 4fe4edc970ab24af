"""The table of families, and how one builds an instance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Protocol, runtime_checkable

from ccexact.generate.families import (
    bisection,
    coloring,
    degenerate,
    links,
    list_bound,
    no_locality,
    one_in_three,
    planar_3sat,
    planted,
    sites,
    sqrt_sum,
    three_partition,
)
from ccexact.generate.reduction import Reduction
from ccexact.io.documents import Instance
from ccexact.model.encoding import to_json
from ccexact.model.errors import InputError
from ccexact.model.numbers import integer
from ccexact.parameters import Parameter, choice, read_parameters, whole


class Seeded(Protocol):
    """A module whose `build` takes a `Random` and the `PARAMETERS`."""

    @property
    def PARAMETERS(self) -> tuple[Parameter, ...]: ...

    @property
    def build(self) -> Callable[..., Instance]: ...


@runtime_checkable
class Reducing(Protocol):
    """A module whose `reduce` takes the `PARAMETERS`. `SOLUTION` says what solves its source."""

    SOLUTION: str

    @property
    def PARAMETERS(self) -> tuple[Parameter, ...]: ...

    @property
    def reduce(self) -> Callable[..., Reduction]: ...

    def draw(self, rng: Random, size: int) -> dict[str, Any]:
        """A random source problem, as values of the `source` parameters."""


FAMILIES: dict[str, Seeded | Reducing] = {
    "bisection": bisection,
    "coloring": coloring,
    "degenerate": degenerate,
    "links": links,
    "list-bound": list_bound,
    "no-locality": no_locality,
    "one-in-three": one_in_three,
    "planar-3sat": planar_3sat,
    "planted": planted,
    "sites": sites,
    "sqrt-sum": sqrt_sum,
    "three-partition": three_partition,
}
RANDOM = Parameter(
    "random",
    whole(1, 300),
    None,
    "draw a random source problem of this size, in place of a given one",
)


@dataclass(frozen=True)
class Family:
    name: str

    @property
    def module(self) -> Seeded | Reducing:
        return FAMILIES[self.name]

    @property
    def summary(self) -> str:
        return str(self.module.__doc__).splitlines()[0]

    @property
    def is_reduction(self) -> bool:
        return isinstance(self.module, Reducing)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.module.PARAMETERS, *[RANDOM] * self.is_reduction)

    def check_source(self, values: Mapping[str, object], option: str = "random=N") -> None:
        """A reduction needs its source or a size. `option` is how the caller gives the size."""
        sources = [x.name for x in self.parameters if x.source]
        given = [name for name in sources if values.get(name) is not None]
        if given != (sources if values.get("random") is None else []):
            raise InputError(
                f"{self.name} needs either its {' and '.join(sources)}, "
                f"or {option} to draw a source of size N"
            )

    def record(self, instance: Instance, values: dict[str, Any], seed: int) -> Instance:
        recorded = {name: to_json(x) for name, x in values.items() if x is not None}
        return replace(instance, family=self.name, parameters=recorded, seed=seed)


def family_names() -> tuple[str, ...]:
    return tuple(FAMILIES)


def find_family(name: str) -> Family:
    return Family(choice(FAMILIES)(name, "family"))


def generate(family: str, *, seed: int = 0, **parameters: Any) -> Instance:
    """An instance of the family. Its recorded parameters and seed give the same one again."""
    found, seed = find_family(family), integer(seed, "seed")
    if isinstance(found.module, Reducing):
        return reduce(family, seed=seed, **parameters).instance
    values = read_parameters(found.name, found.parameters, parameters)
    return found.record(found.module.build(Random(seed), **values), values, seed)


def reduce(family: str, *, seed: int = 0, **parameters: Any) -> Reduction:
    """The instance that `generate` gives, with the maps between solutions and clusterings."""
    found, seed = find_family(family), integer(seed, "seed")
    if not isinstance(found.module, Reducing):
        raise InputError(f"{found.name} is no reduction")
    values = read_parameters(found.name, found.parameters, parameters)
    found.check_source(values)
    if (size := values.pop("random")) is not None:
        values |= found.module.draw(Random(seed), size)
    reduction = found.module.reduce(**values)
    return replace(reduction, instance=found.record(reduction.instance, values, seed))
