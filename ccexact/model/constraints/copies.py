"""Problems in which several rows stand for one item. `model.reformulations` builds them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ccexact.model.constraints.base import one_per_row
from ccexact.model.constraints.colors import Distinct
from ccexact.model.constraints.constraint import Constraint, Pairs, Violation
from ccexact.model.errors import InputError, shown
from ccexact.model.labels import share
from ccexact.model.names import names, rows_by_name
from ccexact.model.numbers import Array

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


@dataclass(frozen=True, init=False)
class FaultTolerant(Distinct):
    """Rows with the same entry in `items` are copies of one point, each in another cluster."""

    name = "fault_tolerant"
    items: tuple[str, ...]

    def __init__(self, items: Iterable[str | int]) -> None:
        self.__dict__["items"] = self.__dict__["colors"] = names(items, "items")

    def validate(self, problem: Problem) -> None:
        one_per_row(self.items, "items", problem)
        points, weights = problem.points.numerators, problem.weight_numerators
        for i, j in (pair for rows in rows_by_name(self.items) for pair in pairwise(rows)):
            if (points[i] != points[j]).any() or weights[i] != weights[j]:
                raise InputError(f"rows {i} and {j} are copies of one point, but they differ")

    def describe(self) -> str:
        return f"fault tolerance for {len(set(self.items))} points"


@dataclass(frozen=True, init=False)
class Uncertain(Constraint):
    """Rows with the same entry in `items` are one item's locations, weighted by probability.

    If `assigned`, an item goes to one cluster wherever it turns out to be.
    """

    name = "uncertain"
    items: tuple[str, ...]
    assigned: bool

    def __init__(self, items: Iterable[str | int], assigned: bool = True) -> None:
        if not isinstance(assigned, bool):
            raise InputError(f"assigned must be true or false, not {shown(assigned)}")
        self.__dict__.update(items=names(items, "items"), assigned=assigned)

    def validate(self, problem: Problem) -> None:
        one_per_row(self.items, "items", problem)
        if problem.objective.bottleneck or problem.objective.name == "pairwise":
            raise InputError(
                f"the expected {problem.objective.name} cost is not a weighted cost, "
                "so it cannot be used with uncertain data"
            )
        for rows in rows_by_name(self.items):
            if sum(problem.weight_numerators[rows].tolist()) > problem.weight_denominator:
                item = shown(self.items[rows[0]])
                raise InputError(f"the probabilities (weights) of item {item} add up to over 1")

    def viewed(self, problem: Problem) -> bool:
        return True

    def together(self, problem: Problem) -> Pairs:
        groups = rows_by_name(self.items) if self.assigned else []
        return [pair for rows in groups for pair in pairwise(rows)]

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        return [
            Violation(self.name, f"rows {i} and {j} are one item and must share a cluster", (i, j))
            for i, j in self.together(problem)
            if not share(labels, i, j)
        ]

    def describe(self) -> str:
        return f"{len(set(self.items))} uncertain items, {'un' * (not self.assigned)}assigned"
