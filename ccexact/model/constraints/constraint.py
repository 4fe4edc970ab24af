"""What every constraint provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

from ccexact.model.numbers import Array

if TYPE_CHECKING:
    from ccexact.model.constraints.base import Limit
    from ccexact.model.problem import Problem

Pairs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Violation:
    """One way in which a clustering breaks a constraint.

    Attributes:
        constraint: The constraint's name.
        message: What is wrong, in words.
        rows: The rows that break it.
        amount: By how many rows, pairs or units of load it is broken.

    Examples:
        >>> import ccexact as cc
        >>> cc.verify(cc.Problem([0, 1, 5], 2, [cc.MustLink([(0, 2)])]), [0, 0, 1]).violations[0]
        Violation(constraint='must_link', message='rows 0 and 2 must share a cluster', ...)
    """

    constraint: str
    message: str
    rows: tuple[int, ...] = ()
    amount: Fraction | int = 1

    @classmethod
    def of_cluster(
        cls, constraint: Constraint, rows: Array, fault: str, by: Fraction | int = 1
    ) -> Violation:
        message = f"the cluster of row {rows[0]} {fault}"
        return cls(constraint.name, message, tuple(rows.tolist()), by)


class Constraint(ABC):
    """The base of all constraints. A subclass is a frozen dataclass, whose fields go into files.

    `violations` defines it, and every answer is tested against that. Proofs use only the implied
    constraints `sizes`, `limits`, `together` and `apart`, so **each of those must hold for every
    feasible clustering**. Only `sizes` and `limits` may tell clusters apart by their numbers.

    Examples:
        >>> import ccexact as cc
        >>> link = cc.MustLink([(2, 1)])
        >>> isinstance(link, cc.Constraint), link.together(cc.Problem([0, 1, 5], 2, [link]))
        (True, ((1, 2),))
    """

    name: ClassVar[str]
    # The constraint keeps clusters from being tiny, so k may be left out.
    any_k: ClassVar[bool] = False
    # The constraint names no row and holds no value for each row.
    anonymous: ClassVar[bool] = False
    is_penalty: ClassVar[bool] = False

    @abstractmethod
    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        """Where the labels break this constraint. Clusters count from 0, and outliers are −1."""

    @abstractmethod
    def describe(self) -> str:
        """The constraint in a few words."""

    def validate(self, problem: Problem) -> None:  # noqa: B027
        """Raise InputError if the constraint makes no sense for this problem."""

    def viewed(self, problem: Problem) -> bool:
        """Whether the implied constraints together are equivalent to this one."""
        return False

    def named_clusters(self) -> int | None:
        """How many clusters the constraint lists, if it treats them one by one."""
        return None

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int] | None:
        """The sizes that the cluster may have, ascending, or None for any."""
        return None

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        """Linear inequalities that the rows of the cluster must meet."""
        return ()

    def together(self, problem: Problem) -> Pairs:
        """Pairs of rows that must share a cluster."""
        return ()

    def apart(self, problem: Problem) -> Pairs:
        """Pairs of rows that must not share a cluster."""
        return ()
