"""Chvátal–Gomory cuts from one row of an open slot, such as its capacity, and the slot's links."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.numbers import Array
from ccexact.solvers.lp.relaxation import TOLERANCE

LEAST_VIOLATION = 0.02
CUTS_PER_ROW = 2
# A row is multiplied by t/w, for each w among its factors and so many t.
MULTIPLES = 12


def knapsack_cuts(program: BinaryProgram, x: Array) -> Iterator[dict[str, Any]]:
    """Steps that cut off x."""
    if program.value.dtype == object:
        return
    link_of, fixed = np.full(len(x), -1), program.low[program.parent]
    link_of[program.child[fixed]] = program.link[fixed]
    split = (abs(x - np.rint(x)) > TOLERANCE) & (link_of >= 0)
    for row in np.unique(program.row[split[program.column] & (abs(program.value) > 1)]).tolist():
        entries = program.row == row
        columns, values = program.column[entries], program.value[entries]
        room = int(program.row_high[row] - values[program.low[columns]].sum())
        free = program.free[columns]
        columns, values = columns[free], values[free]
        if (link_of[columns] >= 0).all() and abs(values).max() < 2**24:
            for times, divisor, raised in _roundings(values, room, x[columns]):
                rows, factors = link_of[columns[raised > 0]].tolist(), raised[raised > 0].tolist()
                step = {"rows": [row, *rows], "multipliers": [times, *factors], "divisor": divisor}
                yield {"step": "cut", **step}


def _roundings(values: Array, room: int, x: Array) -> Iterator[tuple[int, int, Array]]:
    """The best fractions of values·x ≤ room, each with what it adds to round values up."""
    sizes = np.unique(abs(values[x > TOLERANCE]))[-30:]
    times, divisors = (
        a.ravel() for a in np.meshgrid(np.arange(1, MULTIPLES), [*sizes, *(2 * sizes + 1)])
    )
    times, divisors = (a[np.gcd(times, divisors) == 1, None] for a in (times, divisors))
    down, up = times * values % divisors, -times * values % divisors
    raised = up * (up * (1 - x) < down * x)
    factors = (times * values + raised) // divisors
    violations = factors @ x - (times[:, 0] * room + raised.sum(axis=1)) // divisors[:, 0]
    depths = violations / np.sqrt((factors**2).sum(axis=1) + 1)
    best = np.unique(-depths.round(9), return_index=True)[1][:CUTS_PER_ROW]
    for t in best[violations[best] > LEAST_VIOLATION]:
        yield int(times[t, 0]), int(divisors[t, 0]), raised[t]
