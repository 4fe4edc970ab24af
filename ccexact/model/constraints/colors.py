"""Constraints on the colours within a cluster."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

from ccexact.model.budget import earn, reserve
from ccexact.model.constraints.base import Limit, one_per_row
from ccexact.model.constraints.constraint import Constraint, Pairs, Violation
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.labels import clusters_of
from ccexact.model.names import names, rows_by_name
from ccexact.model.numbers import Array, Number, exact, integer
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# There is a limit or two for each colour, with one value for each row.
MAX_LIMIT_VALUES = 20_000_000


class Distinct(Constraint):
    """No cluster holds two rows of one colour."""

    colors: tuple[str, ...]

    def validate(self, problem: Problem) -> None:
        one_per_row(self.colors, "colours", problem)

    def viewed(self, problem: Problem) -> bool:
        return True

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return range(1, len(set(self.colors)) + 1)

    def classes(self) -> list[list[int]]:
        """The rows of each colour."""
        return rows_by_name(self.colors)

    def apart(self, problem: Problem) -> Pairs:
        # One row more than fits already makes the problem infeasible.
        enough = (problem.k or problem.n) + problem.outliers + 1
        classes = [rows[:enough] for rows in self.classes()]
        reserve(sum(math.comb(len(rows), 2) for rows in classes), "the pairs apart", each=400)
        return [pair for rows in classes for pair in combinations(rows, 2)]

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        return [
            Violation(
                self.name,
                f"rows {rows[0]} and {rows[1]} share a cluster and the colour "
                f"{shown(self.colors[rows[0]])}",
                tuple(rows),
                len(rows) - 1,
            )
            for rows in rows_by_name(zip(self.colors, labels.tolist(), strict=True))
            if len(rows) > 1 and labels[rows[0]] >= 0
        ]


@dataclass(frozen=True, init=False)
class Chromatic(Distinct):
    """No colour occurs twice in a cluster.

    Parameters:
        colors: Each row's colour, as a name or an integer.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.Chromatic(["red", "red", "blue"])])).labels
        [0, 1, 1]
    """

    name = "chromatic"
    colors: tuple[str, ...]

    def __init__(self, colors: Iterable[str | int]) -> None:
        object.__setattr__(self, "colors", names(colors, "colours"))

    def describe(self) -> str:
        return f"chromatic with {len(set(self.colors))} colours"


@dataclass(frozen=True, init=False)
class DistinctDiversity(Distinct):
    """Every cluster has at least `level` rows, and no colour occurs twice in it.

    This is the l-diversity of Li, Yi and Zhang. k may be left out.

    Parameters:
        colors: Each row's colour, as a name or an integer.
        level: The least number of rows in a cluster.

    Examples:
        >>> import ccexact as cc
        >>> diverse = cc.DistinctDiversity(["a", "a", "b", "b"], level=2)
        >>> cc.solve(cc.Problem([0, 1, 8, 9], constraints=[diverse])).labels
        [0, 1, 0, 1]
    """

    name = "distinct_diversity"
    any_k = True
    colors: tuple[str, ...]
    level: int

    def __init__(self, colors: Iterable[str | int], level: int) -> None:
        self.__dict__.update(colors=names(colors, "colours"), level=integer(level, "diversity", 1))

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        return range(self.level, len(set(self.colors)) + 1)

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        return super().violations(problem, labels) + [
            Violation.of_cluster(self, rows, f"has size {len(rows)}, below {self.level}", lack)
            for rows in clusters_of(labels)
            if (lack := self.level - len(rows)) > 0
        ]

    def describe(self) -> str:
        return f"at least {self.level} rows a cluster, of distinct colours"


class ColorCounts(Constraint):
    """Bounds on how many rows of each colour a cluster has, as limits."""

    any_k = True
    colors: tuple[str, ...]

    @abstractmethod
    def allowed(self, color: str, size: int) -> tuple[Fraction | int, Fraction | int]:
        """The least and the greatest number of rows of this colour in a cluster of this size."""

    def _read_colors(self, colors: object) -> None:
        self.__dict__["colors"] = names(colors, "colours")
        if len(self.totals) * len(self.colors) > MAX_LIMIT_VALUES:
            raise InputError(f"{self.name} takes at most {MAX_LIMIT_VALUES:,} rows times colours")

    @cached_property
    def totals(self) -> Counter[str]:
        """The number of rows of each colour, in order of first rows."""
        return Counter(self.colors)

    def limit(self, color: str, own: int, other: int, cap: int = 0) -> Limit:
        """A limit with one value for the rows of this colour, and one for the others."""
        earn()
        return Limit(tuple([own if x == color else other for x in self.colors]), cap)

    def validate(self, problem: Problem) -> None:
        one_per_row(self.colors, "colours", problem)

    def viewed(self, problem: Problem) -> bool:
        return True

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        found, needed = [], [x for x in self.totals if self.allowed(x, 1)[0]]
        for rows in clusters_of(labels):
            earn()
            members = tuple(rows.tolist())
            counts = Counter(dict.fromkeys(needed, 0))
            counts.update(map(self.colors.__getitem__, members))
            for color, count in counts.items():
                least, most = self.allowed(color, len(rows))
                if (miss := max(least - count, count - most)) > 0:
                    text = (
                        f"the cluster of row {rows[0]} has the colour {shown(color)} in {count} of "
                        f"its {counted(len(rows), 'row')}, against {self.describe()}"
                    )
                    found.append(Violation(self.name, text, members, miss))
        return found


@dataclass(frozen=True, init=False)
class Diversity(ColorCounts):
    """No colour makes up more than 1/`level` of a cluster's rows (l-diversity).

    k may be left out.

    Parameters:
        colors: Each row's colour, as a name or an integer.
        level: The number l, which is at least 1 and may be a fraction.

    Examples:
        >>> import ccexact as cc
        >>> diverse = cc.Diversity(["a", "a", "b", "b"], level=2)
        >>> cc.solve(cc.Problem([0, 1, 8, 9], 2, [diverse])).labels
        [0, 1, 0, 1]
    """

    name = "diversity"
    colors: tuple[str, ...]
    level: Fraction

    def __init__(self, colors: Iterable[str | int], level: Number) -> None:
        self._read_colors(colors)
        self.__dict__["level"] = exact(level, "diversity")
        if self.level < 1:
            raise InputError(f"diversity must be at least 1, not {shown(level)}")

    def allowed(self, color: str, size: int) -> tuple[int, Fraction]:
        return 0, size / self.level

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int]:
        """A cluster of size s holds at most ⌊s/level⌋ rows of each colour."""
        counts = Counter(self.totals.values()).items()
        top, bottom = self.level.as_integer_ratio()
        return [
            size
            for size in range(math.ceil(self.level), n + 1)
            if sum(min(rows, size * bottom // top) * colors for rows, colors in counts) >= size
        ]

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        top, bottom = self.level.as_integer_ratio()
        return tuple(self.limit(color, top - bottom, -bottom) for color in self.totals)

    def describe(self) -> str:
        return f"{exact_text(self.level)}-diversity"
