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
    """A linear inequality on a cluster: the values of its rows add up to at most `cap`.

    `Constraint.limits` returns these. For a lower limit, negate the values and the cap.

    Attributes:
        values: An integer for each row of the problem.
        cap: The most that they add up to in one cluster.

    Examples:
        >>> import ccexact as cc
        >>> constraint = cc.MaxLoad([0.5, 1, 1.5], capacity=2)
        >>> constraint.limits(cc.Problem([0, 1, 5], 2, [constraint]), cluster=0)
        (Limit(values=(1, 2, 3), cap=4),)
    """

    values: tuple[int, ...]
    cap: int


class Penalty(Constraint):
    """The base of the constraints that forbid nothing, and add to the cost instead.

    A subclass is a frozen dataclass with a `name`, `price`, `most` and `describe`. Proofs rely on
    the price being from 0 to `most()` for every clustering.

    Examples:
        >>> import ccexact as cc
        >>> from dataclasses import dataclass
        >>> from fractions import Fraction
        >>> @dataclass(frozen=True)
        ... class LastAlone(cc.Penalty):
        ...     name = "last_alone"
        ...
        ...     def price(self, problem, labels):
        ...         return Fraction(10 if labels[-1] not in labels[:-1] else 0)
        ...
        ...     def most(self):
        ...         return Fraction(10)
        ...
        ...     def describe(self):
        ...         return "a price of 10 if the last row is alone"
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [LastAlone()])).labels
        [0, 1, 1]
    """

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
    """Raise InputError unless there is one of the values, named `what`, for each row."""
    if len(values) != problem.n:
        raise InputError(f"{what}: {counted(len(values), 'value')} for {counted(problem.n, 'row')}")
