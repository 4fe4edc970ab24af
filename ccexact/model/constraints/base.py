"""What a new constraint is built from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sized
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from ccexact.model.constraints.constraint import Constraint, Violation
from ccexact.model.errors import InputError, counted
from ccexact.model.numbers import Array

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

__all__ = ["Constraint", "Limit", "Penalty", "Violation", "one_per_row"]


@dataclass(frozen=True)
class Limit:
    """The values of a cluster's rows add up to at most `cap`."""

    values: tuple[int, ...]
    cap: int


class Penalty(Constraint):
    """A constraint that forbids nothing, and adds to the cost instead."""

    is_penalty = True

    @abstractmethod
    def price(self, problem: Problem, labels: Array) -> Fraction:
        """What the clustering pays. Never negative, and the same however clusters are numbered."""

    @abstractmethod
    def most(self) -> Fraction:
        """No clustering pays more than this."""

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        return []


def one_per_row(values: Sized, what: str, problem: Problem) -> None:
    if len(values) != problem.n:
        raise InputError(f"{what}: {counted(len(values), 'value')} for {counted(problem.n, 'row')}")
