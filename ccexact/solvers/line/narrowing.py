"""Find a nearly best path in floats, and the few cuts through which a better one could pass."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from ccexact.checker.line.costs import Line, Value, running
from ccexact.checker.line.program import PathGraph
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.line import kernels
from ccexact.solvers.line.prices import Path, priced_path

LIMB = 50
# Above the error of one arc's step, relative to the largest number in it.
ROUNDING = fmpq(1, 2**100)
FEW_SIZES = 24
# Arcs between two looks at the clock.
BATCH = 20_000_000


@dataclass(frozen=True)
class PrefixSums:
    """The points as the kernels read them, rounded if their sums would not fit.

    A cost here is worth `unit` on the line, and the rounding moves none by more than `drift`.
    `size` bounds every number that arises in an arc's cost.
    """

    line: Line
    rows: Array
    mode: int
    unit: int
    drift: int
    size: fmpq

    @cached_property
    def mirrored(self) -> Array:
        """The table of the negated points, whose cut t is cut n − t here."""
        rows = self.rows[::-1].copy()
        rows[:, 2] *= -1
        rows[:-1, 3:] = -rows[1:, 3:]
        return rows

    def total(self, cuts: Array) -> fmpq:
        return _exact(*kernels.total(self.rows, self.mode, cuts))


def prefix_sums(line: Line) -> PrefixSums:
    points, weights, n, power = line.points, line.weights, len(line.points), line.power
    lighter = max((magnitude(weights) * n).bit_length() - LIMB + 1, 0)
    if lighter:
        weights = ((weights >> lighter) + 1).astype(np.int64)
    mass = int(weights.sum())
    shorter = max((magnitude(points) * mass).bit_length() - 2 * LIMB + 1, 0)
    if shorter:
        points = points >> shorter
    span = int(points[-1]) - int(points[0]) + 2
    drift = (n * span**power if lighter else 0) + (mass * power * span ** (power - 1)) * (
        shorter > 0
    )
    rows = np.zeros((n + 1, 3 if power == 2 else 5))
    first = running(widened(points, magnitude(points) * magnitude(weights)) * weights)
    rows[:, 0], rows[:, 1] = _limbs(first)
    rows[:, 2] = running(weights)
    mode = kernels.SQUARES
    if power == 1:
        mode = kernels.MEDIAN if (weights == weights[0]).all() else kernels.WEIGHTED_MEDIAN
        rows[:-1, 3], rows[:-1, 4] = _limbs(points)
    floats = points.astype(float)
    size = _exact(float((np.abs(floats) ** power * weights).sum()) * (1.01 if power == 2 else 6.01))
    return PrefixSums(line, rows, mode, 2 ** (power * shorter + lighter), drift, size)


def _limbs(integers: Array) -> tuple[Array, Array]:
    return (integers >> LIMB).astype(float) * 2.0**LIMB, (integers & (2**LIMB - 1)).astype(float)


def _exact(*floats: float) -> fmpq:
    return sum((fmpq(*float(x).as_integer_ratio()) for x in floats), fmpq(0))


def as_pair(value: Value) -> tuple[float, float]:
    value = fmpq(value)
    high = int(value.p) / int(value.q)
    rest = value - _exact(high)
    return high, int(rest.p) / int(rest.q)


@dataclass(frozen=True)
class Narrowed:
    """A path, a price near the one that makes it shortest, and where the optimum can lie.

    `states` is None if the path is proved best. With free k, the optimum passes through each of
    the cuts that `forced` marks.
    """

    cuts: Array
    price: Value
    states: dict[int, list[int]] | None = None
    forced: Array | None = None


class Narrowing:
    """`cuts` are those of a one-layer program that an optimum needs."""

    def __init__(self, table: PrefixSums, program: PathGraph, cuts: Array) -> None:
        self.table, self.program, self.cuts = table, program, cuts
        # With free k, it is fastest to try each of a few sizes at every cut.
        self.listed = program.k is None and (
            len(program.runs[0]) > 1 or len(program.sizes[0]) <= FEW_SIZES
        )
        if self.listed:
            self.cuts = np.arange(program.n + 1)
        self.first, last = program.ends
        self.starts = running(last - self.first + 1)
        self.lengths = np.empty((0, 2))

    def narrow(self, known: Array | None) -> Narrowed | None:
        """None if there is no path. A priced program needs a `known` one of k clusters."""
        table, program = self.table, self.program
        if known is None:
            path = self._shortest(self.cuts, 0)
        else:
            tolerance = 8 * ROUNDING * table.size * len(known)
            path = priced_path(self._shortest, table.total, table.line, self.cuts, known, tolerance)
        if path is None:
            return None
        before, price = self.lengths, path.price
        arcs = program.k or program.n // program.sizes[0][0]
        length = table.total(path.cuts) + price * path.count
        # Every optimum has a computed length, through each of its states, of at most this.
        limit = length + 2 * table.drift + (arcs + 2) * self._error(before, price)
        if _must_tie(table, program, limit - _exact(*before[-1])):
            return Narrowed(path.cuts, price * table.unit)
        after, _ = self._lengths(table.mirrored, price, program.n - self.cuts[::-1])
        bound = as_pair(limit + (arcs + 2) * self._error(after, price))
        kept = np.flatnonzero(kernels.within(before, after, *bound))
        layers, cuts = self._located(kept, self.cuts)
        if program.counts:
            states: dict[int, list[int]] = {}
            for layer, cut in zip(layers.tolist(), cuts.tolist(), strict=True):
                states.setdefault(layer, []).append(cut)
            return Narrowed(path.cuts, 0, states)
        if program.priced:
            states = {0: np.union1d(cuts, path.cuts).tolist()}
            return Narrowed(path.cuts, price * table.unit, states)
        allowed = np.zeros(program.sizes[0][-1] + 1, bool)
        allowed[np.asarray(program.sizes[0])] = True
        before, after = before[kept], after[::-1][kept]
        forced = kernels.unavoidable(table.rows, table.mode, cuts, allowed, before, after, *bound)
        return Narrowed(path.cuts, 0, {0: cuts.tolist()}, forced)

    def _error(self, lengths: Array, price: Value) -> fmpq:
        """A bound on how far each arc can raise a computed length above the true one."""
        highs = lengths[:, 0]
        largest = _exact(np.abs(highs).max(where=highs < np.inf, initial=0))
        prices = abs(price) * ((self.program.k or 0) + 1)
        levels = self.program.n.bit_length() + 1
        return fmpq((2 * levels + 4) * ROUNDING * (self.table.size + largest + prices))

    def _shortest(self, cuts: Array, price: Value) -> Path | None:
        self.lengths, parents = self._lengths(self.table.rows, price, cuts)
        if parents[-1] < 0:
            return None
        _, found = self._located(kernels.walk(parents), cuts)
        return Path(found, self.table.total(found), price)

    def _located(self, states: Array, cuts: Array) -> tuple[Array, Array]:
        """The layer and the cut of each state."""
        if not self.program.counts:
            return np.zeros_like(states), cuts[states]
        layers = self.starts.searchsorted(states, "right") - 1
        return layers, states - self.starts[layers] + self.first[layers]

    def _lengths(self, rows: Array, price: Value, cuts: Array) -> tuple[Array, Array]:
        poll()
        program, mode = self.program, self.table.mode
        if program.counts:
            types = zip(program.strides, program.counts, program.runs, strict=True)
            moves = np.array([(stride, c, *run) for stride, c, runs in types for run in runs])
            found = kernels.layered(rows, mode, self.first, self.starts, moves)
        elif not self.listed:
            found = kernels.one_run(rows, mode, cuts, *program.runs[0][0], *as_pair(price))
        else:
            found, sizes = kernels.unreached(len(cuts)), np.array(program.sizes[0])
            step = BATCH // len(sizes) + 1
            for start in range(1, len(cuts), step):
                poll()
                kernels.listed_sizes(rows, mode, sizes, *found, start, min(start + step, len(cuts)))
        return found


def _must_tie(table: PrefixSums, program: PathGraph, gap: fmpq) -> bool:
    """Whether two costs that differ by at most `gap` must be equal."""
    squares = table.line.power == 2
    # A cluster's cost has its weight as denominator, and that is its size only without weights.
    if table.drift or (squares and table.rows[-1, 2] != program.n):
        return False
    denominator = 1
    for size in (size for sizes in program.sizes for size in sizes) if squares else ():
        denominator = math.lcm(denominator, size)
        if gap * denominator >= 1:
            break
    return bool(gap * denominator < 1)
