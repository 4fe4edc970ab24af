"""Hildreth's dual coordinate ascent: project a target on sparse rows and Y ≥ 0.

`free` is the target less the costs and the multiplied rows. The point is Y = max(free, 0) off the
diagonal, and `free` on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import kernel
from ccexact.solvers.sdp.relaxation import MatrixRelaxation, Rows

_HUGE = 1e300


class DiagonalBounds:
    """Bounds on the diagonal entries of Y, each of which has a slot from 1 on.

    Many cuts share a diagonal entry, and one size row holds it. Left alone, the first cut would
    lift that entry enough for all, and the size row would undo it. So while the cuts are swept,
    the entry is kept where its size rows allow.
    """

    def __init__(self, relaxation: MatrixRelaxation) -> None:
        sizes = [len(root) for root in relaxation.roots]
        self.slots = np.zeros(len(relaxation.costs), np.min_scalar_type(max(sum(sizes), 256)))
        for slots, end in zip(relaxation.blocks_in(self.slots), np.cumsum(sizes), strict=True):
            np.fill_diagonal(slots, np.arange(end - len(slots), end) + 1)
        # The cone keeps the diagonal from being negative. A floor here would hide from a size
        # row how far the cuts have pushed its entry down.
        self.unbounded = np.tile([-_HUGE, _HUGE], (sum(sizes) + 1, 1))
        self.held = self.unbounded.copy()


@dataclass(frozen=True)
class Sweep:
    """Rows and their multipliers, which are kept divided by the penalty."""

    # The starts, columns and values of the rows' entries off the diagonal, and on it.
    off: tuple[Array, Array, Array]
    on: tuple[Array, Array, Array]
    slots: Array
    # Rows of right-hand side, least multiplier, 1/‖row‖², and greatest multiplier.
    table: Array
    steps: Array

    @classmethod
    def of(
        cls, rows: Rows, multipliers: Array, penalty: float, diagonal: DiagonalBounds
    ) -> "Sweep":
        matrix, steps = rows.matrix, multipliers / penalty
        slots, norms, parts = diagonal.slots[matrix.indices], np.zeros(len(steps)), []
        # An entry off the diagonal stands for two.
        for chosen, share in ((np.flatnonzero(slots == 0), 0.5), (np.flatnonzero(slots), 1)):
            starts, values = chosen.searchsorted(matrix.indptr), matrix.data[chosen]
            filled = np.flatnonzero(np.diff(starts))
            norms[filled] += np.add.reduceat(values**2, starts[filled]) * share
            columns = matrix.indices[chosen].astype(np.uint32)
            parts.append((starts.astype(np.uint32), columns, values))
        floors = np.where(rows.equality, -_HUGE, 0.0)
        ceilings = np.minimum(rows.prices / penalty, np.full(len(steps), 1e200))
        table = np.column_stack([rows.rhs, floors, 1 / np.where(norms > 0, norms, 1), ceilings])
        steps = np.clip(steps, floors, ceilings)
        return cls(parts[0], parts[1], slots[chosen].astype(np.uint32), table, steps)

    def divide(self, factor: float) -> None:
        """Follow a penalty that has grown by this factor."""
        self.steps[:] /= factor
        self.table[:, 3] /= factor

    @property
    def dual_value(self) -> float:
        return -float(self.steps @ self.table[:, 0])

    def apply(self, reduced: Array, factor: float) -> None:
        """Add the multiplied rows, times the factor."""
        _apply(*self.off, self.steps * factor / 2, reduced)
        _apply(*self.on, self.steps * factor, reduced)

    def ascend(self, free: Array, bounds: Array, softness: float = 1.0, passes: int = 1) -> None:
        """An entry outside its bounds counts with the share `softness` of its excess."""
        _ascend(
            *self.off, *self.on, self.slots, self.table, self.steps, free, bounds, softness, passes
        )

    def hold(self, free: Array, bounds: Array) -> None:
        """Narrow the bounds of each row's one diagonal entry to what the row allows."""
        _hold(*self.off, self.on[0], self.on[2], self.slots, self.steps, free, bounds)


class Exclusions:
    """The same for the rows that exclude clusterings. They are dense, so they are never listed."""

    def __init__(self, relaxation: MatrixRelaxation, excluded: Sequence[Array], steps: Array):
        self.relaxation, self.steps = relaxation, steps
        self.labels = [
            [relaxation.of_groups(x)[block.members].astype(np.int32) for block in relaxation.blocks]
            for x in excluded
        ]
        self.norms = np.full(len(excluded), 1e-100)
        for r, by_block in enumerate(self.labels):
            for labels, root in zip(by_block, relaxation.roots, strict=True):
                totals = np.bincount(labels, root**2)
                self.norms[r] += 2 * totals[1:] @ totals.cumsum()[:-1]

    def divide(self, factor: float) -> None:
        self.steps /= factor

    @property
    def dual_value(self) -> float:
        return float(self.steps.sum()) * self.relaxation.least_crossing

    def _parts(self, r: int, flat: Array) -> list[tuple[Array, Array, Array]]:
        roots = (root.astype(flat.dtype) for root in self.relaxation.roots)
        return list(zip(self.relaxation.blocks_in(flat), roots, self.labels[r], strict=True))

    def apply(self, reduced: Array, factor: float) -> None:
        for r in np.flatnonzero(self.steps).tolist():
            for part in self._parts(r, reduced):
                _add_crossing(*part, -self.steps[r] * factor)

    def ascend(self, free: Array, bounds: Array) -> None:
        for r, step in enumerate(self.steps):
            parts = self._parts(r, free)
            excess = self.relaxation.least_crossing - 2 * sum(_crossing(*part) for part in parts)
            if change := max(excess / self.norms[r], -step):
                self.steps[r] += change
                for part in parts:
                    _add_crossing(*part, change)


@kernel
def _crossing(free: Array, root: Array, labels: Array) -> float:
    total, zero = 0.0, free.dtype.type(0)
    for i in range(len(root)):
        line, own, part = free[i], labels[i], zero
        for j in range(i):
            part += max(line[j], zero) * root[j] * free.dtype.type(labels[j] != own)
        total += part * root[i]
    return total


@kernel
def _add_crossing(free: Array, root: Array, labels: Array, change: float) -> None:
    for i in range(len(root)):
        line, own, share = free[i], labels[i], free.dtype.type(change * root[i])
        for j in range(i):
            line[j] += share * root[j] * free.dtype.type(labels[j] != own)


@kernel
def _apply(starts: Array, columns: Array, values: Array, steps: Array, reduced: Array) -> None:
    for r in range(len(steps)):
        if steps[r]:
            for e in range(starts[r], starts[r + 1]):
                reduced[columns[e]] += steps[r] * values[e]


@kernel
def _ascend(
    starts: Array,
    columns: Array,
    values: Array,
    own_starts: Array,
    own_columns: Array,
    own_values: Array,
    slots: Array,
    table: Array,
    steps: Array,
    free: Array,
    bounds: Array,
    softness: float,
    passes: int,
) -> None:
    for turn in range(passes):
        for r in range(len(steps)):
            # Rows that the first pass leaves idle wait for the next call.
            if turn and not steps[r]:
                continue
            excess, end = -table[r, 0], starts[r + 1]
            for e in range(starts[r], end):
                excess += values[e] * max(free[columns[e]], 0.0)
            for e in range(own_starts[r], own_starts[r + 1]):
                y = free[own_columns[e]]
                held = min(max(y, bounds[slots[e], 0]), bounds[slots[e], 1])
                excess += own_values[e] * (held + (y - held) * softness)
            change = max(excess * table[r, 2], table[r, 1] - steps[r])
            change = min(change, table[r, 3] - steps[r])
            if change != 0:
                steps[r] += change
                for e in range(starts[r], end):
                    free[columns[e]] -= 0.5 * change * values[e]
                for e in range(own_starts[r], own_starts[r + 1]):
                    free[own_columns[e]] -= change * own_values[e]


@kernel
def _hold(
    starts: Array,
    columns: Array,
    values: Array,
    own_starts: Array,
    own_values: Array,
    slots: Array,
    steps: Array,
    free: Array,
    bounds: Array,
) -> None:
    for r in range(len(steps)):
        rest = 0.0
        for e in range(starts[r], starts[r + 1]):
            rest += values[e] * max(free[columns[e]], 0.0)
        for e in range(own_starts[r], own_starts[r + 1]):
            if own_values[e] < 0 or steps[r] != 0:
                bounds[slots[e], 0] = -rest / own_values[e]
            if own_values[e] > 0 or steps[r] != 0:
                bounds[slots[e], 1] = -rest / own_values[e]
