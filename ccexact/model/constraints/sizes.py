"""What all constraints on sizes share, and exact sizes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.cluster_types import between
from ccexact.model.constraints.constraint import Constraint, Violation
from ccexact.model.errors import InputError
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array, integer, sequence

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


class SizeConstraint(Constraint):
    """A constraint whose whole meaning is the sizes that each cluster may have."""

    anonymous = True

    @abstractmethod
    def wanted(self, n: int, k: int, cluster: int) -> str:
        """The allowed sizes in words."""

    def viewed(self, problem: Problem) -> bool:
        return True

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        counts = np.bincount(labels[labels >= 0]).tolist()
        n, k = sum(counts), len(counts)
        shared = None if self.named_clusters() or not k else self.sizes(n, k, 0)
        if shared and all(size in shared for size in set(counts)):
            return []
        found = []
        for c, rows in enumerate(clusters_of(labels)):
            size, allowed = len(rows), self.sizes(n, k, c)
            if allowed is not None and not between(allowed, size, size):
                from ccexact.model.size_sets import size_distance

                fault = f"has size {size}, but must have {self.wanted(n, k, c)}"
                found.append(Violation.of_cluster(self, rows, fault, size_distance(size, allowed)))
        return found


def read_sizes(values: object, what: str, minimum: int) -> tuple[int, ...]:
    numbers = tuple(integer(value, what, minimum) for value in sequence(values, what))
    if not numbers:
        raise InputError(f"{what} needs at least one number")
    return numbers


def size_list(values: int | Iterable[int]) -> str:
    return str(values) if isinstance(values, int) else ", ".join(map(str, values))


@dataclass(frozen=True, init=False)
class Sizes(SizeConstraint):
    """Every cluster has exactly the stated number of rows, whatever their weights.

    Parameters:
        values: The size of cluster 0, 1, and so on. Their number is k.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], constraints=[cc.Sizes([1, 2])])).labels
        [1, 1, 0]
    """

    name = "sizes"
    values: tuple[int, ...]

    def __init__(self, values: Iterable[int]) -> None:
        object.__setattr__(self, "values", read_sizes(values, "a cluster size", 1))

    def named_clusters(self) -> int:
        return len(self.values)

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return range(self.values[cluster], self.values[cluster] + 1)

    def wanted(self, n: int, k: int, cluster: int) -> str:
        return f"exactly {self.values[cluster]}"

    def describe(self) -> str:
        return f"sizes {size_list(self.values)}"
