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
    """One broken constraint, the rows that break it, and by how many rows, pairs or load units."""

    constraint: str
    message: str
    rows: tuple[int, ...] = ()
    amount: Fraction | int = 1

    @classmethod
    def of_cluster(
        cls, rule: Constraint, rows: Array, fault: str, by: Fraction | int = 1
    ) -> Violation:
        return cls(rule.name, f"the cluster of row {rows[0]} {fault}", tuple(rows.tolist()), by)


class Constraint(ABC):
    """A condition on clusterings. Subclasses are frozen dataclasses whose fields go into files.

    `violations` is the meaning. `sizes`, `limits`, `together` and `apart` are implied constraints,
    in the terms that proofs and solvers use. It may depend on a cluster's number only through
    `sizes` and `limits`.
    """

    name: ClassVar[str]
    # The constraint keeps clusters from being tiny, so k may be left out.
    any_k: ClassVar[bool] = False
    # The constraint names no row and holds no value for each row.
    anonymous: ClassVar[bool] = False
    is_penalty: ClassVar[bool] = False

    @abstractmethod
    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        """Where the clustering breaks this constraint. Its clusters are numbered from 0.

        Rows that are left out have the label −1.
        """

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
        return ()

    def together(self, problem: Problem) -> Pairs:
        return ()

    def apart(self, problem: Problem) -> Pairs:
        return ()
