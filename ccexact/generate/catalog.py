"""The table of families, and how one builds an instance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Protocol, runtime_checkable

from ccexact.generate.answers import AlwaysYes, Drawn
from ccexact.generate.decision import proving, settle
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
from ccexact.model.numbers import Number, integer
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

    @property
    def draw_answer(self) -> Callable[..., Drawn]:
        """Like `draw`, with the answer after the size, and then the other parameters by name."""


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


def _read_answer(value: object, name: str) -> object:
    word = ("no", "yes")[value] if isinstance(value, bool) else value
    return choice(("yes", "no", "any"))(word, name)


ANSWER = Parameter(
    "answer",
    _read_answer,
    None,
    "yes or no: make an instance that is proved to have this answer; any: prove either",
)
DECIDING_SECONDS = 10


@dataclass(frozen=True)
class Family:
    """A family of instances, as `find_family` returns it.

    Attributes:
        name: The name by which `generate` knows it.
        summary: What it makes, in one line.
        is_reduction: Whether it reduces a source problem, so that its instances ask yes or no.
        parameters: What `generate` takes for it, each with its `name`, `default` and `help`.

    Examples:
        >>> from ccexact.generate import find_family
        >>> find_family("coloring").is_reduction
        True
    """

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
        return (*self.module.PARAMETERS, *[RANDOM, ANSWER] * self.is_reduction)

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
    """List the families that `generate` knows.

    Returns:
        Their names, in alphabetical order.

    Examples:
        >>> from ccexact.generate import family_names
        >>> family_names()[:2]
        ('bisection', 'coloring')
    """
    return tuple(FAMILIES)


def find_family(name: str) -> Family:
    """Look up a family, to learn its parameters.

    Parameters:
        name: One of `family_names()`.

    Returns:
        The family.

    Examples:
        >>> from ccexact.generate import find_family
        >>> [parameter.name for parameter in find_family("coloring").parameters]
        ['graph', 'k', 'random', 'answer']
    """
    return Family(choice(FAMILIES)(name, "family"))


def generate(
    family: str, *, seed: int = 0, time_limit: Number | None = DECIDING_SECONDS, **parameters: Any
) -> Instance:
    """Make an instance of a family. Everything in its `known` is proved exactly.

    The instance records its family, parameters and seed, which give the same instance again.

    Parameters:
        family: One of `family_names()`.
        seed: Fixes the random choices.
        time_limit: The seconds allowed for proving an `answer`. It never changes the instance.
        **parameters: Those of the family. A reduction takes its source problem or `random=SIZE`,
            and `answer="yes"`, `"no"` or `"any"` for an instance whose answer is proved.

    Returns:
        The instance.

    Raises:
        InputError: If a parameter is wrong, or no such instance has the answer asked for.
        Undecided: If the answer was not proved in time.

    Examples:
        >>> from ccexact.generate import generate
        >>> generate("planted", n=9, separation=20).known["optimum"]
        '39097/5000'
        >>> generate("coloring", random=8, answer="no").known["answer"]
        'no'
    """
    found, seed = find_family(family), integer(seed, "seed")
    if isinstance(found.module, Reducing):
        return reduce(family, seed=seed, time_limit=time_limit, **parameters).instance
    values = read_parameters(found.name, found.parameters, parameters)
    return found.record(found.module.build(Random(seed), **values), values, seed)


def reduce(
    family: str, *, seed: int = 0, time_limit: Number | None = DECIDING_SECONDS, **parameters: Any
) -> Reduction:
    """Reduce a source problem to a clustering problem that has the same answer.

    Parameters:
        family: The name of a reduction.
        seed: Fixes the random choices.
        time_limit: The seconds allowed for proving an `answer`.
        **parameters: As for `generate`.

    Returns:
        The instance that `generate` gives, with the maps between solutions and clusterings.

    Examples:
        >>> from ccexact.generate import reduce
        >>> path = reduce("coloring", graph=(3, [(1, 2), (2, 3)]), k=2)
        >>> path.to_labels([1, 2, 1])
        [0, 1, 0]
    """
    found, seed = find_family(family), integer(seed, "seed")
    if not isinstance(module := found.module, Reducing):
        raise InputError(f"{found.name} is no reduction")
    asked = read_parameters(found.name, found.parameters, parameters)
    found.check_source(asked)
    values, rng = dict(asked), Random(seed)
    size, answer = values.pop("random"), values.pop("answer")
    if answer is None:
        asked = values | ({} if size is None else module.draw(rng, size))
        reduction = module.reduce(**asked)
    elif size is None:
        reduction = _decided(module.reduce(**values), answer, time_limit)
    else:
        fixed = {x.name: values[x.name] for x in module.PARAMETERS if not x.source}
        with proving(time_limit):
            drawn = _draw(module, rng, size, answer, fixed)
        reduction = module.reduce(**drawn.source, **fixed)
        labels = None if drawn.solution is None else reduction.to_labels(drawn.solution)
        source = {name: to_json(x) for name, x in drawn.source.items()}
        reduction = _answered(reduction, labels, drawn.reason, source=source)
    return replace(reduction, instance=found.record(reduction.instance, asked, seed))


def _draw(module: Reducing, rng: Random, size: int, answer: str, fixed: dict[str, Any]) -> Drawn:
    if answer != "any":
        return module.draw_answer(rng, size, answer == "yes", **fixed)
    try:
        return module.draw_answer(rng, size, rng.random() < 0.5, **fixed)
    except AlwaysYes:
        return module.draw_answer(rng, size, True, **fixed)


def _decided(reduction: Reduction, answer: str, time_limit: Number | None) -> Reduction:
    """The reduction of a given source, whose answer must be the one asked for."""
    with proving(time_limit):
        decision = settle(reduction.instance)
    if answer == ("no" if decision else "yes"):
        raise InputError(f"the answer of this source problem is proved not to be {answer}")
    result = decision.result
    reason = result.reason if result.status == "infeasible" else None
    # The centroid of a single cluster is decided even if the search was stopped before it began.
    labels = (result.labels or [0] * result.problem.n) if decision else None
    return _answered(reduction, labels, reason)


def _answered(
    reduction: Reduction, labels: list[int] | None, reason: str | None, **facts: object
) -> Reduction:
    """Record a yes with its clustering and the source's solution, or a no with its reason."""
    if labels is None:
        facts = {"answer": "no", "reason": reason or "an exact search finds no solution"} | facts
    else:
        solution = reduction.from_labels(labels)
        facts = {"answer": "yes", "solution": solution, "labels": labels} | facts
    instance = reduction.instance
    return replace(reduction, instance=replace(instance, known={**instance.known, **facts}))
