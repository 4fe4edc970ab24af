"""Must-links and cannot-links."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccexact.model.constraints.constraint import Constraint, Pairs, Violation
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.labels import share
from ccexact.model.numbers import Array, integer, sequence

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


def read_pair(pair: object) -> tuple[int, int]:
    rows = [integer(row, "a linked row") for row in sequence(pair, "a link")]
    if len(rows) != 2:
        raise InputError(f"a link joins two rows, not {shown(rows)}")
    return min(rows), max(rows)


def check_range(pairs: Pairs, n: int) -> None:
    for i, j in pairs:
        if j >= n:
            raise InputError(f"link ({i}, {j}): row {j} is out of range; rows are 0 to {n - 1}")


@dataclass(frozen=True, init=False)
class Links(Constraint):
    """Pairs of rows, counted from 0. Their order and repeats do not matter."""

    pairs: tuple[tuple[int, int], ...]

    def __init__(self, pairs: Iterable[Iterable[int]]) -> None:
        listed = sequence(list(pairs) if isinstance(pairs, Set) else pairs, "links")
        object.__setattr__(self, "pairs", tuple(sorted(set(map(read_pair, listed)))))

    def validate(self, problem: Problem) -> None:
        check_range(self.pairs, problem.n)

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        must = "must" if (wanted := isinstance(self, MustLink)) else "must not"
        return [
            Violation(self.name, f"rows {i} and {j} {must} share a cluster", (i, j))
            for i, j in self.pairs
            if share(labels, i, j) != wanted
        ]

    def viewed(self, problem: Problem) -> bool:
        return True

    def describe(self) -> str:
        return counted(len(self.pairs), self.name.replace("_", "-"))


class MustLink(Links):
    """The two rows of each pair share a cluster, so neither is ever an outlier.

    Parameters:
        pairs: Pairs of rows, counted from 0. Their order and repeats do not matter.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.MustLink([(1, 2)])])).labels
        [0, 1, 1]
    """

    name = "must_link"

    def together(self, problem: Problem) -> Pairs:
        return self.pairs


class CannotLink(Links):
    """The two rows of each pair do not share a cluster.

    Parameters:
        pairs: Pairs of rows, counted from 0. Their order and repeats do not matter.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.CannotLink([(0, 1)])])).labels
        [0, 1, 1]
    """

    name = "cannot_link"

    def apart(self, problem: Problem) -> Pairs:
        return self.pairs
