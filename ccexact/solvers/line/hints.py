"""The hints of a large proof, from floats. Only the close calls take exact arithmetic."""

from itertools import pairwise

import numpy as np
from flint import fmpq

from ccexact.checker.line.costs import Value
from ccexact.checker.line.program import PathGraph
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.compiled import strict_kernel
from ccexact.solvers.line.kernels import _add, _arc, one_run, walk
from ccexact.solvers.line.narrowing import ROUNDING, PrefixSums, as_pair
from ccexact.solvers.line.prices import Path


def hinted(
    table: PrefixSums, program: PathGraph, price: Value, hints: list[list[int]]
) -> Path | None:
    """As `exact.shortest` through every cut of one run of sizes. None if the floats misled."""
    (low, high), cost, cuts = program.runs[0][0], table.line.cost, np.arange(program.n + 1)
    scaled = as_pair(fmpq(price) / table.unit)
    lengths, parents = one_run(table.rows, table.mode, cuts, low, high, *scaled)
    reached = np.flatnonzero(cuts // low * high >= cuts)
    if not np.array_equal(np.flatnonzero(parents >= 0), reached[1:]) or parents[-1] < 0:
        return None
    # On ties the parents may descend, and the later of two is then as good.
    parents[reached] = np.maximum.accumulate(parents[reached])
    chosen = reached.searchsorted(parents[reached[1:]])
    sizes = reached[1:] - reached[chosen]
    if sizes.min() < low or sizes.max() > high:
        return None
    # Each of two lengths is off by an arc's error for each of its arcs, and by the drift.
    largest = table.size + fmpq(int(np.abs(lengths[reached, 0]).max() + abs(scaled[0])) + 1)
    margin = as_pair(16 * (program.n + 2) * ROUNDING * largest + 4 * table.drift)[0]
    known: dict[int, Value] = {0: 0}

    def length(cut: int) -> Value:
        way = [cut]
        while way[-1] not in known:
            way.append(int(parents[way[-1]]))
        for i, j in pairwise(way[::-1]):
            known[j] = known[i] + cost(i, j) + price
        return known[cut]

    close = _close_calls(table.rows, table.mode, reached, chosen, low, high, *scaled, margin)
    for i, j in close.tolist():
        poll()
        if length(i) + cost(i, j) + price < length(j):
            return None
    hints[:] = [chosen.tolist()]
    path = walk(parents)
    return Path(path, table.line.total(path), price)


@strict_kernel
def _close_calls(
    table: Array,
    mode: int,
    cuts: Array,
    hints: Array,
    low: int,
    high: int,
    price: float,
    price_low: float,
    margin: float,
) -> Array:
    """The arcs that the checker compares with a hint's, and that are not clearly longer."""
    lengths = np.zeros((len(cuts), 2))
    close, count = np.empty((3 * len(cuts), 2), np.int64), 0
    for at in range(len(hints)):
        hint, j = hints[at], cuts[at + 1]
        cost, cost_low = _arc(table, mode, cuts[hint], j)
        best, best_low = _add(lengths[hint, 0], lengths[hint, 1], cost, cost_low)
        lengths[at + 1, 0], lengths[at + 1, 1] = _add(best, best_low, price, price_low)
        last = hints[at + 1] if at + 1 < len(hints) else at
        for c in range(hints[at - 1] if at else 0, last + 1):
            if c != hint and low <= j - cuts[c] <= high:
                cost, cost_low = _arc(table, mode, cuts[c], j)
                way, way_low = _add(lengths[c, 0], lengths[c, 1], cost, cost_low)
                if not _add(way, way_low, -best, -best_low)[0] > margin:
                    close[count, 0], close[count, 1], count = cuts[c], j, count + 1
    return close[:count]
