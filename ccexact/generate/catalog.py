"""Find a family by its name, read its parameters, and build an instance."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from types import ModuleType
from typing import Any

from ccexact.generate.reduction import Reduction
from ccexact.io.documents import Instance
from ccexact.model.discovery import hyphenated_names, named_module
from ccexact.model.errors import InputError
from ccexact.model.numbers import integer
from ccexact.model.registry import to_json
from ccexact.parameters import Parameter, read_parameters, whole

FAMILIES = "ccexact.generate.families"
RANDOM = Parameter(
    "random",
    whole(1, 300),
    None,
    "draw a random source problem of this size, in place of a given one",
)


@dataclass(frozen=True)
class Family:
    name: str
    module: ModuleType

    @property
    def summary(self) -> str:
        return str(self.module.__doc__).splitlines()[0]

    @property
    def is_reduction(self) -> bool:
        return hasattr(self.module, "reduce")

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
    return hyphenated_names(FAMILIES)


def find_family(name: str) -> Family:
    module = named_module(FAMILIES, name, "family")
    return Family(name.replace("_", "-"), module)


def generate(family: str, *, seed: int = 0, **parameters: Any) -> Instance:
    """An instance of the family. Its recorded parameters and seed give the same one again."""
    found, seed = find_family(family), integer(seed, "seed")
    if found.is_reduction:
        return reduce(family, seed=seed, **parameters).instance
    values = read_parameters(found.name, found.parameters, parameters)
    return found.record(found.module.build(Random(seed), **values), values, seed)


def reduce(family: str, *, seed: int = 0, **parameters: Any) -> Reduction:
    """The instance that `generate` gives, with the maps between solutions and clusterings."""
    found, seed = find_family(family), integer(seed, "seed")
    if not found.is_reduction:
        raise InputError(f"{found.name} is no reduction")
    values = read_parameters(found.name, found.parameters, parameters)
    found.check_source(values)
    if (size := values.pop("random")) is not None:
        values |= found.module.draw(Random(seed), size)
    reduction: Reduction = found.module.reduce(**values)
    return replace(reduction, instance=found.record(reduction.instance, values, seed))
