"""Limits on the total load of a cluster."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from ccexact.model.arrays import rational_matrix
from ccexact.model.constraints.amounts import amounts
from ccexact.model.constraints.base import Limit, one_per_row
from ccexact.model.constraints.constraint import Constraint, Violation
from ccexact.model.errors import InputError
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array, Number, sequence
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


class LoadConstraint(Constraint):
    """Bounds `sign` times a cluster's load from above."""

    sign: ClassVar[int]
    word: ClassVar[str]
    loads: tuple[Fraction, ...]

    @property
    @abstractmethod
    def bounds(self) -> tuple[Fraction, ...]:
        """One for all clusters, or one for each."""

    def _read(self, loads: object, field: str, bounds: object) -> None:
        self.__dict__["loads"] = amounts(sequence(loads, "loads"), "a load")
        self.__dict__[field] = amounts(bounds, f"a {self.word} load")
        if not self.bounds:
            raise InputError(f"a {self.word} load needs at least one number")

    @cached_property
    def _column(self) -> RationalMatrix:
        return rational_matrix(self.loads, "loads")

    def of(self, cluster: int) -> Fraction:
        return self.bounds[cluster if len(self.bounds) > 1 else 0]

    def validate(self, problem: Problem) -> None:
        one_per_row(self.loads, "loads", problem)

    def viewed(self, problem: Problem) -> bool:
        return True

    def named_clusters(self) -> int | None:
        return len(self.bounds) if len(self.bounds) > 1 else None

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        values = self._column.numerators[:, 0].tolist()
        common = math.gcd(*values) or 1
        cap = self.sign * self.of(cluster) * self._column.denominator // common
        return (Limit(tuple(self.sign * value // common for value in values), cap),)

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        found = []
        for cluster, rows in enumerate(clusters_of(labels)):
            total = sum(self._column.numerators[rows, 0].tolist())
            load, bound = Fraction(total, self._column.denominator), self.of(cluster)
            if self.sign * load > self.sign * bound:
                text = f"has load {exact_text(load)}, but its {self.word} is {exact_text(bound)}"
                found.append(Violation.of_cluster(self, rows, text, abs(load - bound)))
        return found

    def describe(self) -> str:
        return f"{self.word} load {', '.join(map(exact_text, self.bounds))}"


@dataclass(frozen=True, init=False)
class MaxLoad(LoadConstraint):
    """The loads of each cluster's rows add up to at most its capacity, compared exactly.

    For two resources, state the constraint twice.

    Parameters:
        loads: A number for each row, none negative.
        capacity: One number for all clusters, or a list with one for each.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.MaxLoad([3, 3, 1], capacity=4)])).labels
        [0, 1, 1]
    """

    name = "max_load"
    sign = 1
    word = "maximum"
    loads: tuple[Fraction, ...]
    capacity: tuple[Fraction, ...]

    def __init__(self, loads: Iterable[Number], capacity: Number | Iterable[Number]) -> None:
        self._read(loads, "capacity", capacity)

    @property
    def bounds(self) -> tuple[Fraction, ...]:
        return self.capacity


@dataclass(frozen=True, init=False)
class MinLoad(LoadConstraint):
    """The loads of each cluster's rows add up to at least its minimum. k may then be left out.

    Parameters:
        loads: A number for each row, none negative.
        minimum: One number for all clusters, or a list with one for each.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.MinLoad([3, 2, 1], minimum=3)])).labels
        [0, 1, 1]
    """

    name = "min_load"
    any_k = True
    sign = -1
    word = "minimum"
    loads: tuple[Fraction, ...]
    minimum: tuple[Fraction, ...]

    def __init__(self, loads: Iterable[Number], minimum: Number | Iterable[Number]) -> None:
        self._read(loads, "minimum", minimum)

    @property
    def bounds(self) -> tuple[Fraction, ...]:
        return self.minimum
