"""What the reductions share to draw a source problem with a given answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ccexact.model.errors import InputError

Clauses = Sequence[tuple[int, ...]]


@dataclass(frozen=True)
class Drawn:
    """The values of a reduction's source parameters, with a solution or the reason for none."""

    source: Mapping[str, Any]
    solution: list[int] | None = None
    reason: str | None = None


class AlwaysYes(InputError):
    """No source problem with these parameters has the answer no."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"there is no such instance with the answer no, since {cause}")


def satisfiable(clauses: Clauses, holds: Callable[[Iterable[bool]], bool] = any) -> bool:
    """By a truth table. `holds` says whether a clause holds, given the truth of its literals."""
    variables = sorted({abs(x) for clause in clauses for x in clause})
    return any(
        all(holds(x in true for x in clause) for clause in clauses)
        for true in map(set, product(*((v, -v) for v in variables)))
    )


def places(chosen: Iterable[object], among: Sequence[object]) -> str:
    """Where the chosen things first stand, counted from 1."""
    return ", ".join(map(str, sorted({among.index(x) + 1 for x in chosen})))
