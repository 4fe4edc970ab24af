"""The master problem of set partitioning, solved by a proximal bundle method.

A simplex method stalls here, since the problem is very degenerate. So each step keeps the prices
near a stability centre, which turns the master into a small quadratic program over the columns.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy.sparse import csr_array

from ccexact.model.numbers import Array
from ccexact.solvers.colgen.bitsets import WORD, overlaps, subtract_cover, totals
from ccexact.solvers.colgen.quadratic import minimize_nonnegative
from ccexact.solvers.compiled import kernel

MOST_STEP = 100.0
# The centre moves past the new prices, which gets inside the set of optimal ones sooner.
OVERSHOOT = 1.7
# A column stays for at least so many rounds at 0, and the centre moves after so many at the latest.
IDLE_ROUNDS = 3
NULL_STEPS = 4


@dataclass(frozen=True, eq=False)
class Columns:
    """Sets of items as bits, each with its column type, its centre and its cost there."""

    bits: Array
    types: Array
    centers: Array
    costs: Array

    def __len__(self) -> int:
        return len(self.costs)

    def take(self, some: Array) -> "Columns":
        return Columns(*(getattr(self, x.name)[some] for x in fields(self)))

    @staticmethod
    def joined(*parts: "Columns") -> "Columns":
        return Columns(
            *(np.concatenate([getattr(p, x.name) for p in parts]) for x in fields(Columns))
        )


def sums_over(bits: Array, values: Array) -> Array:
    out = np.empty(len(bits))
    totals(bits, values, values.reshape(-1, WORD).sum(axis=1), out)
    return out


Sparse = tuple[Array, Array, Array]


@kernel
def _extend(old: Sparse, kept: Array, numbers: Array, new: Array, grown: Sparse) -> None:
    """Renumber the kept lines of a symmetric CSR matrix, and border them with the dense `new`."""
    (values, places, starts), end = grown, np.uint64(0)
    for i in range(new.shape[1]):
        if i < len(kept):
            for p in range(np.uint32(old[2][kept[i]]), np.uint32(old[2][kept[i] + 1])):
                values[end], places[end] = old[0][p], numbers[np.uint32(old[1][p])]
                end += np.uint64(places[end] >= 0)
        line, first = (new[:, i], len(kept)) if i < len(kept) else (new[i - len(kept), :], 0)
        for j in range(len(line)):
            if line[j]:
                values[end], places[end] = line[j], first + j
                end += np.uint64(1)
        starts[i + 1] = end


class Master:
    """Minimise the columns' cost, so that each item is covered `demand` times.

    Side row r adds up the columns' entries to `caps[r]`, or to no more unless it is `equal`. The
    price of an item moves in proportion to the `metric` of its word.
    """

    def __init__(
        self, demand: Array, metric: Array, caps: Array, equal: Array, prices: Array, duals: Array
    ) -> None:
        self.demand, self.metric, self.caps, self.equal = demand, metric, caps, equal
        self.item_metric = np.repeat(metric, WORD)
        self.center, self.center_duals = prices, duals
        self.prices, self.duals = prices, duals
        self.salt = np.random.default_rng(0).integers(2**63, size=len(metric), dtype=np.uint64) | 1

    def start(self, columns: Columns, entries: Array, amounts: Array, size: float) -> None:
        """`size` is the number of items in a typical column, which a side row weighs as much as."""
        self.columns, self.entries, self.amounts, self.weight = columns, entries, amounts, size
        # Shorter steps never get far where the clusters are small and many.
        self.least_step = min(7 / np.sqrt(size), 1.0)
        self.shrinking = max(min(0.5 + 2 * self.least_step, 0.9), 0.6)
        self.step, self.null_steps = max(self.least_step, 0.5), 0
        self.idle = np.zeros(len(columns), int)
        self.slacks = np.zeros(int((~self.equal).sum()))
        self.keys = self._keys(columns, entries)
        self.gram = self._gram(csr_array((0, 0)), np.arange(0))

    def _gram(self, old: csr_array, kept: Array) -> csr_array:
        """The overlaps of the columns, of which the first are the `kept` ones of `old`."""
        bits, count = self.columns.bits, len(self.columns)
        new, numbers = np.empty((count - len(kept), count)), np.full(old.shape[0], -1, np.int32)
        overlaps(bits[len(kept) :], bits.T.copy(), self.metric, new)
        numbers[kept], room = np.arange(len(kept)), min(old.nnz + 2 * new.size, count**2) + 1
        grown = np.empty(room), np.empty(room, np.int32), np.zeros(count + 1, np.int32)
        _extend((old.data, old.indices, old.indptr), kept, numbers, new, grown)
        return csr_array(grown, (count, count))

    def solve(self) -> None:
        """Set the columns' `amounts`, and the `prices` and `duals` that go with them."""
        t, bits, count = self.step, self.columns.bits, len(self.columns)
        entries = np.vstack([self.entries, np.eye(len(self.caps))[~self.equal]])
        paid = sums_over(bits, self.center + t * self.item_metric * self.demand)
        slope = entries @ (self.center_duals / t - self.weight * self.caps)
        slope[:count] += (self.columns.costs - paid) / t
        start = np.concatenate([self.amounts, self.slacks])
        found = minimize_nonnegative(self.gram, entries * np.sqrt(self.weight), slope, start)
        self.amounts, self.slacks = found[:count], found[count:]
        words, uncovered = np.zeros(len(self.metric)), self.demand.copy()
        subtract_cover(bits, self.amounts, words, uncovered)
        uncovered += np.repeat(words, WORD)
        self.prices = self.center + t * self.item_metric * uncovered
        duals = self.center_duals + t * self.weight * (found @ entries - self.caps)
        self.duals = np.where(self.equal, duals, np.maximum(duals, 0))
        self.residual = float(self.item_metric @ uncovered**2)
        self.value = float(self.prices @ self.demand - self.duals @ self.caps)
        self.idle = np.where(self.amounts > 0, 0, self.idle + 1)

    @property
    def fractionality(self) -> float:
        """How far the least integral amount is from a whole number."""
        return float(abs(self.amounts - np.rint(self.amounts)).max(initial=0))

    @property
    def proximal_value(self) -> float:
        """The value less what the step is charged. Unlike the value, new columns only lower it."""
        sides = ((self.duals - self.center_duals) ** 2).sum() / (self.step * self.weight)
        return float(self.value - (self.step * self.residual + sides) / 2)

    def add(self, new: Columns, entries: Array) -> None:
        """Take in new columns, and drop idle ones. A known column only gets its lower cost."""
        keys = self._keys(new, entries)
        cheapest = np.argsort(new.costs, kind="stable")
        some = cheapest[np.unique(keys[cheapest], return_index=True)[1]]
        known = dict(zip(self.keys.tolist(), range(len(self.keys)), strict=True))
        places = np.array([known.get(key, -1) for key in keys[some].tolist()], int)
        again, places = some[places >= 0], places[places >= 0]
        better = new.costs[again] < self.columns.costs[places]
        self.columns.costs[places[better]] = new.costs[again[better]]
        self.columns.centers[places[better]] = new.centers[again[better]]
        self.idle[places] = 0
        # Climbing is slow to find a column again, so about as many idle ones stay as are in use.
        room = np.sort(self.idle)[: 2 * np.count_nonzero(self.idle == 0)].max(initial=0)
        some = np.setdiff1d(some, again)
        kept = np.flatnonzero(self.idle < max(room, IDLE_ROUNDS))
        self.columns = Columns.joined(self.columns.take(kept), new.take(some))
        self.keys = np.append(self.keys[kept], keys[some])
        self.entries = np.vstack([self.entries[kept], entries[some]])
        self.amounts = np.append(self.amounts[kept], np.zeros(len(some)))
        self.idle = np.append(self.idle[kept], np.zeros(len(some), int))
        self.gram = self._gram(self.gram, kept)

    def _keys(self, columns: Columns, entries: Array) -> Array:
        bits = columns.bits
        sides = (entries != 0) @ (np.arange(1, entries.shape[1] + 1, dtype=np.uint64) ** 7)
        mixed = (bits ^ bits >> np.uint64(29)) * self.salt
        return np.asarray((mixed ^ mixed >> np.uint64(32)).sum(axis=1) + sides)

    def advance(self, shortfall: float) -> None:
        """Move the centre if the true bound at the prices is not far below the master's value."""
        self.null_steps += 1
        near = shortfall < 2 * self.step * self.residual
        if near or self.null_steps >= NULL_STEPS:
            length = OVERSHOOT if near else 1.0
            self.center = self.center + length * (self.prices - self.center)
            self.center_duals = self.center_duals + length * (self.duals - self.center_duals)
            factor = 1.3 if self.null_steps <= 2 else self.shrinking
            self.step, self.null_steps = min(max(self.step * factor, self.least_step), MOST_STEP), 0
