"""Solve the relaxation by ADMM, between the semidefinite cone and the polyhedral rows.

The state is one matrix T. Each step projects it on the cone (X), takes a few passes of
Hildreth's dual ascent towards the rows (Y), and moves T by Y − X.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel, subkernel
from ccexact.solvers.engine.search import Search
from ccexact.solvers.sdp.cone import Cone
from ccexact.solvers.sdp.cuts import NO_CUTS, Cuts
from ccexact.solvers.sdp.hildreth import DiagonalBounds, Exclusions, Sweep
from ccexact.solvers.sdp.relaxation import Dual, MatrixRelaxation, Rows
from ccexact.solvers.sdp.warm import WarmStart

OVER_RELAXATION = 1.3
# Passes over the cuts in a step, and steps in a round.
PASSES = 3
STEPS = 30
# The share of a move that still counts for a diagonal entry that a size row holds.
SOFTNESS = 0.07
# The newest multipliers' share in their blend with the best so far.
BLEND = 0.35
# The penalty follows BALANCE·(dual change / primal change)**RESPONSE at the rate ADAPTATION.
# A response of 1 would feed back, since a low penalty makes the primal change more.
BALANCE = 0.5
RESPONSE = 0.75
ADAPTATION = 0.3
# From this many entries on, the steps are in single precision until the gap is this small.
MANY_ENTRIES = 300**2
SINGLE_PRECISION_GAP = 3e-6
# A fast start takes this many steps, with this over-relaxation.
FAST_STEPS, FAST_RELAXATION = 180, 1.6


@dataclass(frozen=True)
class _Multipliers:
    """A dual point: multipliers, the slack matrices that they leave, and their dual value."""

    dense: list[Array]
    cuts: Cuts
    slacks: list[Array]
    constant: float

    def blend(self, other: "_Multipliers", share: float) -> "_Multipliers":
        def mix(ours: list[Array], theirs: list[Array]) -> list[Array]:
            return [a + share * (b - a) for a, b in zip(ours, theirs, strict=True)]

        return _Multipliers(
            mix(self.dense, other.dense),
            self.cuts.times(1 - share).joined(other.cuts.times(share)),
            mix(self.slacks, other.slacks),
            self.constant + share * (other.constant - self.constant),
        )


class Admm:
    window: ClassVar[int] = 6
    # From this many entries on, a root without dense rows starts fast: long steps, short rounds.
    fast_start_entries = MANY_ENTRIES
    # The share for `_first_slack`. Where clusters touch, the solution has less than all of it.
    first_trace = 0.5

    def __init__(
        self, search: Search, relaxation: MatrixRelaxation, warm: WarmStart | None
    ) -> None:
        self.relaxation = relaxation
        blocks, size = relaxation.blocks, len(relaxation.costs)
        # With one block, the cone's projection takes care of the row sums.
        self.single = len(blocks) == 1
        self.cones = [
            Cone(root, block.count, self.single)
            for root, block in zip(relaxation.roots, blocks, strict=True)
        ]
        self.state, self.x = np.zeros((2, size), np.float32 if size > MANY_ENTRIES else float)
        self.diagonal = DiagonalBounds(relaxation)
        plain_root = self.single and not (relaxation.families or warm)
        self.fast_start = plain_root and size > self.fast_start_entries
        self.cuts_per_group = 45 if self.fast_start else 30
        # The dual shrinks with the share of one cluster in the cost.
        start = min(2 / blocks[0].count[-1], 1.0) if self.fast_start else 1.0
        self.penalty = warm.penalty if warm else start
        self.cuts = NO_CUTS
        self.excluded: list[Array] = []
        self.remembered: dict[Hashable, Array] = dict(warm.multipliers) if warm else {}
        if warm:
            self.state[:], self.cuts = warm.state_for(relaxation), warm.cuts_for(relaxation)
        elif search.best:
            self._start_at(search.best.labels)
        self.families = ([] if self.single else [relaxation.row_sums]) + relaxation.families
        self.sweeps = [self._sweep(f.rows, self._recall(f.key, f.groups)) for f in self.families]
        self.exclusions = Exclusions(relaxation, [], np.zeros(0))
        self.cut_sweep = self._sweep(relaxation.cut_rows(self.cuts), self.cuts.multipliers)
        self.previous: tuple[Array, Array] | None = None
        self.best: tuple[float, _Multipliers] | None = None
        self.softness = SOFTNESS
        self.primals: list[float] = []
        self.latest = 0.0
        self.iterations = 0

    def _start_at(self, labels: Array) -> None:
        relaxation = self.relaxation
        of_group = relaxation.of_groups(labels)
        totals = np.bincount(of_group, relaxation.weights)
        parts = zip(
            relaxation.blocks_in(self.state), relaxation.blocks, relaxation.roots, strict=True
        )
        for state, block, root in parts:
            local = of_group[block.members]
            state[:] = np.equal.outer(local, local) * np.outer(root, root / totals[local])
            state /= len(relaxation.blocks)
            if self.fast_start:
                (costs,) = relaxation.blocks_in(relaxation.costs)
                state -= _first_slack(costs, root, local, self.first_trace) / self.penalty

    def _recall(self, key: Hashable, groups: Array) -> Array:
        if key not in self.remembered:
            return np.zeros(len(groups))
        return np.bincount(self.relaxation.node.group_of, self.remembered[key])[groups]

    def _sweep(self, rows: Rows, multipliers: Array) -> Sweep:
        return Sweep.of(rows, multipliers, self.penalty, self.diagonal)

    def exclude(self, excluded: Sequence[Array]) -> None:
        self._remember_exclusions()
        self.excluded, self.best = list(excluded), None
        multipliers = [self.remembered.get(labels.tobytes(), 0.0) for labels in excluded]
        self.exclusions = Exclusions(
            self.relaxation, excluded, np.array(multipliers) / self.penalty
        )

    def _remember_exclusions(self) -> None:
        for labels, step in zip(self.excluded, self.exclusions.steps, strict=True):
            self.remembered[labels.tobytes()] = step * self.penalty

    def add_cuts(self, cuts: Cuts) -> None:
        """Add these cuts, and drop those that carry no weight."""
        self.cuts = self.cuts.where(self.cuts.multipliers > 0).joined(cuts)
        self.cut_sweep = self._sweep(self.relaxation.cut_rows(self.cuts), self.cuts.multipliers)

    def advance(self, steps: int = 0) -> float:
        """Take a round of steps, and return the bound that their multipliers would give.

        Raises LinAlgError if the floats break down.
        """
        relaxation = self.relaxation
        self._adapt_penalty()
        slacks = self._iterate(steps)
        if not np.isfinite(self.state).all():
            raise np.linalg.LinAlgError("the iterates are no longer finite")
        self.cuts = Cuts(self.cuts.table, self.cut_sweep.steps * self.penalty)
        latest = _Multipliers(
            [sweep.steps * self.penalty for sweep in self._all_rows[:-1]],
            self.cuts.where(self.cuts.multipliers > 0),
            slacks,
            self.penalty * sum(sweep.dual_value for sweep in self._all_rows),
        )
        # The iterates circle the solution, and the bound is concave, so a blend often beats both.
        candidates = [latest, self.best[1].blend(latest, BLEND)] if self.best else [latest]
        scored = [(self._value(candidate), candidate) for candidate in candidates]
        if not np.isfinite([value for value, _ in scored]).all():
            raise np.linalg.LinAlgError("the bound is no longer finite")
        self.best = max([*scored, self.best or scored[0]], key=lambda pair: pair[0])
        self.primals.append(relaxation.cost_of(self.x))
        self.latest = scored[0][0]
        gap = np.ptp([self.latest, *self.primals[-2:]])
        if self.x.dtype != float and gap < SINGLE_PRECISION_GAP:
            self.state, self.x = self.state.astype(float), self.x.astype(float)
        if self.latest < -0.5 and self.iterations > 4 * STEPS:
            # Holding the diagonal is no exact ascent. If the multipliers run away, let it go.
            self.softness = 1.0
        return self.best[0]

    @property
    def _all_rows(self) -> list[Sweep | Exclusions]:
        return [*self.sweeps, self.exclusions, self.cut_sweep]

    def _reduced_costs(self) -> Array:
        """The costs plus the multiplied rows, in the lower triangles and in double precision."""
        reduced = self.relaxation.costs.copy()
        for sweep in self._all_rows:
            sweep.apply(reduced, self.penalty)
        return reduced

    def _iterate(self, steps: int) -> list[Array]:
        """Take the steps of a round, and return the slacks of the last."""
        split, held = self.relaxation.blocks_in, self.diagonal.held
        reduced = self._reduced_costs().astype(self.x.dtype, copy=False)
        free = np.zeros_like(self.x)
        reduced /= self.penalty
        by_block = list(zip(*map(split, (self.state, self.x, reduced, free)), strict=True))
        sizes = [s for f, s in zip(self.families, self.sweeps, strict=True) if f.is_size]
        for cone in self.cones:
            cone.restart()
        slacks: list[Array] = []
        early = self.fast_start and self.iterations < FAST_STEPS
        last = self.iterations + (steps or (STEPS // 2 if early else STEPS))
        while not slacks:
            self.iterations += 1
            for cone, block in zip(self.cones, by_block, strict=True):
                cone.project(*block[:2])
                _reflect(*block)
            if len(self.cuts):
                held[:] = self.diagonal.unbounded
                for sweep in sizes:
                    sweep.hold(free, held)
                self.cut_sweep.ascend(free, held, self.softness, PASSES)
            for dense in self._all_rows[:-1]:
                dense.ascend(free, self.diagonal.unbounded)
            if self.iterations == last or stopped():
                slacks = split(self._reduced_costs())
                for (state, x, *_), slack in zip(by_block, slacks, strict=True):
                    _slack(state, x, self.penalty, slack)
            for state, x, reduced_block, moved in by_block:
                _step(state, x, reduced_block, moved, FAST_RELAXATION if early else OVER_RELAXATION)
        return slacks

    def _value(self, multipliers: _Multipliers) -> float:
        slacks = zip(self.cones, multipliers.slacks, strict=True)
        return multipliers.constant + sum(cone.least_value(slack) for cone, slack in slacks)

    def _adapt_penalty(self) -> None:
        """Move the penalty towards the ratio of the dual's recent change to the primal's."""
        if not self.iterations:
            return
        dual = (self.state - self.x) * self.penalty
        before, self.previous = self.previous, (self.x.copy(), dual)
        if before is None:
            return
        changes = np.linalg.norm(dual - before[1]), np.linalg.norm(self.x - before[0])
        wanted = BALANCE * ((changes[0] + 1e-12) / (changes[1] + 1e-12)) ** RESPONSE
        factor = np.clip((wanted / self.penalty) ** ADAPTATION, 0.5, 2)
        # Once the primal has settled above the bound, only the dual's error is left, and that
        # falls with the penalty. Rows of loads or links converge slowly, and only look settled.
        simple = all(family.is_size for family in self.relaxation.families)
        if simple and min(self.primals[-3:]) - self.latest > np.ptp(self.primals[-3:]):
            factor = min(factor, 0.6)
        factor = float(np.clip(factor * self.penalty, 1e-3, 1e3) / self.penalty)
        self.penalty *= factor
        self.state[:] = self.x + dual / self.penalty
        for sweep in self._all_rows:
            sweep.divide(factor)

    def solution(self) -> Array:
        return self.x

    def dual(self) -> Dual:
        assert self.best is not None
        best, tolerance = self.best[1], 1e-9 + abs(1 - self.best[0]) / 100
        *multipliers, exclusions = best.dense
        parts = [
            cone.factorize(x, tolerance) for cone, x in zip(self.cones, best.slacks, strict=True)
        ]
        if self.single:
            multipliers.insert(0, -parts[0][1] * self.relaxation.roots[0])
        # An estimate that was too high must not keep better multipliers out.
        self.best = best.constant + sum(value for *_, value in parts), best
        return Dual(multipliers, exclusions, best.cuts, [spectrum for spectrum, *_ in parts])

    def warm(self) -> WarmStart:
        relaxation, node = self.relaxation, self.relaxation.node
        self._remember_exclusions()
        for family, sweep in zip(self.families, self.sweeps, strict=True):
            multipliers = np.zeros(len(node.groups))
            multipliers[family.groups] = sweep.steps * self.penalty
            self.remembered[family.key] = (multipliers / node.group_sizes)[node.group_of]
        states = relaxation.blocks_in(self.state.astype(np.float32))
        bare = WarmStart.of(relaxation, self.cuts)
        return replace(bare, states=states, penalty=self.penalty, multipliers=self.remembered)


def _first_slack(costs: Array, root: Array, labels: Array, share: float) -> Array:
    """The slack that would prove these clusters optimal, if they were far enough apart.

    Each row's price is what it pays in its cluster, plus its part of the trace's multiplier. For a
    proof, that must be all of the largest principal component of a cluster, and not only a `share`.
    """
    prices, totals, spreads = np.empty(len(root)), np.bincount(labels, root**2), []
    for rows in clusters_of(labels):
        own, unit = costs[np.ix_(rows, rows)], root[rows] / np.linalg.norm(root[rows])
        image = own @ unit
        image -= (image @ unit) / 2 * unit
        prices[rows] = image / np.linalg.norm(root[rows])
        products = np.outer(image, unit) + np.outer(unit, image) - own
        vector = products[products.diagonal().argmax()]
        for _ in range(8):
            vector = products @ (vector / (np.linalg.norm(vector) + 1e-300))
        spreads.append(np.linalg.norm(vector))
    prices += share * max(spreads) * root / (2 * totals[labels])
    slack = np.outer(prices, root)
    slack = np.minimum(slack + slack.T, costs)
    np.copyto(slack, costs, where=np.equal.outer(labels, labels))
    return slack


@kernel
def _slack(state: Array, x: Array, penalty: float, reduced: Array) -> None:
    """Turn the reduced costs into the slack, by taking off the multipliers of Y ≥ 0."""
    for i in range(len(x)):
        for j in range(i):
            reduced[i, j] = min(reduced[i, j], (2 * x[i, j] - state[i, j]) * penalty)
    _mirror(reduced)


@kernel
def _reflect(state: Array, x: Array, reduced: Array, free: Array) -> None:
    for i in range(len(x)):
        for j in range(i + 1):
            free[i, j] = x[i, j] + x[i, j] - state[i, j] - reduced[i, j]


@kernel
def _step(state: Array, x: Array, reduced: Array, free: Array, length: float) -> None:
    """Keep what the sweeps added to the reduced costs, and move T."""
    zero, share = x.dtype.type(0), x.dtype.type(length)
    for i in range(len(x)):
        for j in range(i + 1):
            reduced[i, j] = x[i, j] + x[i, j] - state[i, j] - free[i, j]
        for j in range(i):
            state[i, j] += share * (max(free[i, j], zero) - x[i, j])
        state[i, i] += share * (free[i, i] - x[i, i])
    _mirror(state)


@subkernel
def _mirror(matrix: Array) -> None:
    """Copy the lower triangle to the upper one, in bands that stay in the cache."""
    size = np.uint64(len(matrix))
    for start in range(np.uint64(0), size, np.uint64(32)):
        end = min(start + np.uint64(32), size)
        for j in range(end):
            for i in range(max(start, j), end):
                matrix[j, i] = matrix[i, j]
