"""What every objective provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.reals.enclosure import BITS, ROUGH_BITS, ZERO, Enclosure

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


class Objective(ABC):
    """The base of all objectives. A subclass is a frozen dataclass, whose fields go into files.

    It needs a `name` and `cluster_cost`, which is never negative. An irrational cost is enclosed to
    a relative width of about 2^−bits. No float takes part, so costs are the same on every machine.

    Examples:
        >>> import ccexact as cc
        >>> cc.KMeans().cluster_cost(cc.Problem([0, 1, 5], 2), rows=[0, 1]).value
        Fraction(1, 2)
    """

    name: ClassVar[str]
    # The total is the largest cluster cost instead of their sum.
    bottleneck: ClassVar[bool] = False
    # The cost needs only distances, so a distance matrix may stand in for the points.
    metric: ClassVar[bool] = False
    # A new row never makes a cluster cheaper, and splitting one never raises the total.
    regular: ClassVar[bool] = False

    @abstractmethod
    def cluster_cost(self, problem: Problem, rows: Array, bits: int = BITS) -> Enclosure:
        """The cost of one non-empty cluster."""

    def center(self, problem: Problem, rows: Array) -> Sequence[Fraction] | None:
        """The cluster's centre, a close rational point if it is irrational, or None."""
        return None

    def centers(self, problem: Problem, labels: Array) -> list[Sequence[Fraction]] | None:
        found = [self.center(problem, rows) for rows in clusters_of(labels)]
        return None if None in found else [c for c in found if c is not None]

    def point_cost(
        self, problem: Problem, row: int, center: Sequence[Fraction], bits: int = BITS
    ) -> Enclosure:
        """The weighted cost of one row at a given centre: by default, the squared distance.

        An objective whose centres are priced otherwise must override this.
        """
        from ccexact.model.objectives.rows import integer_offsets, weighted

        gaps, scale = integer_offsets(problem, row, center)
        return weighted(problem, row, sum(x * x for x in gaps), scale * scale)

    def validate(self, problem: Problem) -> None:  # noqa: B027
        """Raise InputError if the objective has no meaning for this problem."""

    def describe(self) -> str:
        return self.name

    def floor_cost(self, problem: Problem, rows: Array) -> Fraction:
        """A lower bound on the cost of every cluster that contains these rows.

        Searches call it often, so an irrational cost is taken only to about 24 bits.
        """
        return self.cluster_cost(problem, rows, ROUGH_BITS).low if self.regular else Fraction(0)

    def ceiling(self, problem: Problem) -> Fraction | None:
        """No clustering costs more. None if no such bound is known."""
        return self.cluster_cost(problem, np.arange(problem.n)).high if self.regular else None

    def total_cost(self, problem: Problem, labels: Array, bits: int = BITS) -> Enclosure:
        costs = [self.cluster_cost(problem, rows, bits) for rows in clusters_of(labels)]
        if self.bottleneck:
            return Enclosure(max(x.low for x in costs), max(x.high for x in costs))
        return sum(costs, ZERO)

    def difference_is(self, problem: Problem, a: Array, b: Array | None, value: Fraction) -> bool:
        """Whether total(a) − total(b) is provably `value`. No `b` counts as a cost of 0.

        Enclosures never show that two irrational costs tie, so this is asked when they overlap.
        """
        return False

    def difference_sign(
        self, problem: Problem, a: Array, b: Array | None, value: Fraction
    ) -> int | None:
        """The sign of total(a) − total(b) − value, asked when no enclosure has shown it."""
        return None
