"""Cluster sizes from a set: a given one, or the balanced sizes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccexact.model.constraints.sizes import SizeConstraint, read_sizes, size_list

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


@dataclass(frozen=True, init=False)
class AllowedSizes(SizeConstraint):
    """Every cluster has one of the allowed sizes. k may then be left out.

    Parameters:
        values: The allowed numbers of rows. Each may be used any number of times.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 2, 8, 9], constraints=[cc.AllowedSizes([2, 3])])).labels
        [0, 0, 0, 1, 1]
    """

    name = "allowed_sizes"
    any_k = True
    values: tuple[int, ...]

    def __init__(self, values: Iterable[int]) -> None:
        listed = list(values) if isinstance(values, Set) else values
        object.__setattr__(self, "values", tuple(sorted(set(read_sizes(listed, "a size", 1)))))

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return self.values

    def wanted(self, n: int, k: int, cluster: int) -> str:
        return f"one of {size_list(self.values)}"

    def describe(self) -> str:
        return f"allowed sizes {size_list(self.values)}"


@dataclass(frozen=True)
class Balanced(SizeConstraint):
    """The sizes of any two clusters differ by at most 1. Outliers count in no size.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 2, 3, 20], 2, [cc.Balanced()])).labels
        [0, 0, 0, 1, 1]
    """

    name = "balanced"

    def viewed(self, problem: Problem) -> bool:
        return problem.exact_k is not None and not problem.outliers

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int] | None:
        return None if k is None else range(n // k, -(-n // k) + 1)

    def wanted(self, n: int, k: int, cluster: int) -> str:
        return " or ".join(map(str, self.sizes(n, k, cluster) or ())) + " to be balanced"

    def describe(self) -> str:
        return "balanced sizes"
