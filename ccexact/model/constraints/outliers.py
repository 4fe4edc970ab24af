"""Rows that may be left out of every cluster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.constraints.constraint import Constraint, Violation
from ccexact.model.errors import InputError, counted
from ccexact.model.numbers import Array, integer

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


@dataclass(frozen=True, init=False)
class Outliers(Constraint):
    """At most `count` rows are left out. They have the label −1, and cost nothing.

    An outlier counts in no size, load or colour, and shares a cluster with no row. So it meets
    its cannot-links, and a row with a must-link is never left out.

    Parameters:
        count: The most rows that may be left out, which is less than the number of rows.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 8, 9, 50], 2, [cc.Outliers(1)])).labels
        [0, 0, 1, 1, -1]
    """

    name = "outliers"
    anonymous = True
    count: int

    def __init__(self, count: int) -> None:
        object.__setattr__(self, "count", integer(count, "the number of outliers"))

    def validate(self, problem: Problem) -> None:
        if self.count >= problem.n:
            raise InputError(f"{self.count} outliers would leave none of the {problem.n} rows")

    def viewed(self, problem: Problem) -> bool:
        return not problem.outliers

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        rows = tuple(np.flatnonzero(labels < 0).tolist())
        message = f"{len(rows)} rows are left out, but at most {self.count} may be"
        excess = len(rows) - self.count
        return [Violation(self.name, message, rows, excess)] if excess > 0 else []

    def describe(self) -> str:
        return f"at most {counted(self.count, 'outlier')}"
