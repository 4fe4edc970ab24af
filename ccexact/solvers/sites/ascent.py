"""Prices for the checker's Lagrangian bound.

The bound is smoothed, and maximised by L-BFGS within a box around the last prices. Only the slots
and groups that can matter within the box take part. The smoothing then shrinks. Unlike an LP's
duals, such prices lie deep inside the optimal set, where they rule out the most columns.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array

from ccexact.checker.programs.screen import classes_of
from ccexact.checker.programs.windows import Windows
from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.packing import pack
from ccexact.solvers.sites.costs import Costs

# The box, and the greatest reduced cost that takes part, in units of the smoothing.
BOX, NEAR = 5.0, 10.0
ITERATIONS = 50
PAIRS = 40_000


class Warm(NamedTuple):
    """What a node leaves to its children."""

    unit: Fraction
    smoothing: float
    prices: Array
    duals: Array
    multipliers: Array

    @property
    def nbytes(self) -> int:
        return self.prices.nbytes + self.multipliers.nbytes


class Ascent:
    """Slot s is site s // types in column type s % types.

    `bound` is the bound at the current prices, `slots` has what each slot would add to it, and
    `opened` how far the smoothed bound opens each.
    """

    def __init__(
        self,
        costs: Costs,
        cliques: Sequence[Sequence[int]],
        prices: Array,
        smoothing: float,
        warm: Warm | None = None,
    ) -> None:
        self.costs, self.rounded, self.found = costs, costs.rounded, costs.found
        rounded, self.types = self.rounded, len(self.found.joining)
        self.smoothing, self.classes = smoothing, classes_of(cliques, costs.groups)
        self.order = np.argsort(self.classes, kind="stable")
        self.starts = np.flatnonzero(np.diff(self.classes[self.order], prepend=-1))
        self.has_cliques = bool(cliques)
        # Branchings are a bonus that no prices outweigh.
        self.bonus = 64.0 * rounded.top * (self.found.closed * 1 - self.found.required)
        self.charges = np.where(self.found.joining, rounded.charges, np.inf)
        self.entries = rounded.entries.transpose(2, 0, 1).reshape(-1, len(rounded.low))
        caps = np.stack(rounded.caps, axis=1).reshape(len(self.entries), -1)
        self.all_caps = caps
        # The first two limits are the sizes, which often limit nothing.
        sized = caps[:, 0].min() <= self.found.node.problem.n - self.found.node.count.start
        self.limits = np.flatnonzero([sized, caps[:, 1].min() < -1, *[1] * (caps.shape[1] - 2)])
        self.values, self.caps = rounded.values[0][self.limits] * 1.0, caps[:, self.limits] * 1.0
        self.sizes = np.maximum(abs(self.values).max(axis=1), 1)
        self.prices, self.duals = np.minimum(prices, 0.99 * rounded.top), np.zeros(len(rounded.low))
        self.multipliers, self.opened = np.zeros(self.caps.shape), np.zeros(len(self.caps))
        self.slots, self.near = np.zeros(len(self.caps)), np.zeros(len(self.caps), int)
        self.windows: Windows | None = None
        self.extra, self.counted = np.zeros(len(self.caps)), np.zeros(len(self.caps), bool)
        if warm:
            self.duals, self.multipliers = warm.duals.copy(), warm.multipliers.copy()
        self.scan(np.arange(len(self.slots)))

    def warm(self) -> Warm:
        return Warm(
            self.costs.unit, self.smoothing, self.prices, self.duals.copy(), self.multipliers.copy()
        )

    def fields(self) -> dict[str, Any]:
        rounded, unit = self.rounded, self.rounded.unit
        tables = np.zeros((len(self.slots), len(rounded.values[0])))
        tables[:, self.limits] = np.floor(self.multipliers)
        return {
            "unit": unit and str(unit),
            "shift": rounded.shift,
            "width": self.windows.width if self.windows else 0,
            "counted": np.flatnonzero(self.counted[:: self.types]).tolist(),
            "prices": pack(self.prices),
            "duals": pack(self.duals),
            "multipliers": [pack(tables[r :: self.types].ravel()) for r in range(self.types)],
        }

    @property
    def losses(self) -> Array:
        """How much the bound rises if each slot opens."""
        least = np.minimum(self.slots.reshape(-1, self.types).min(axis=1), 0)
        return np.asarray(self.slots - np.repeat(least, self.types))

    def room_for(self, columns: int) -> float:
        """About the most that a cutoff may exceed the bound, to leave only so many columns."""
        losses, found, room = self.losses, np.zeros(0), np.inf
        for slots in strips(np.argsort(losses, kind="stable"), self.costs.groups):
            if losses[slots[0]] >= room:
                break
            table = np.maximum(self.reduced(slots), 0) + (losses - self.extra)[slots, None]
            table = np.maximum(table, losses[slots, None])
            if len(found := np.append(found, table[table < room])) > columns:
                found = np.partition(found, columns)[: columns + 1]
                room = found[-1]
        return float(room)

    def step(self) -> bool:
        """Whether the prices have settled for this smoothing."""
        size = self.costs.groups / max((self.slots < 0).sum(), self.found.node.count.start, 1)
        order = np.argsort(np.where(self.opened > 0.01, -np.inf, self.slots), kind="stable")
        most = max(
            PAIRS, 3 * self.near[self.opened > 0.01].sum(), 2 * self.near[self.slots < 0].sum()
        )
        order = order[~self.found.closed[order // self.types]]
        chosen = np.sort(order[np.cumsum(self.near[order]) - self.near[order] <= most])
        blur = max(size / 8, 1)
        settled = self._maximize(chosen, blur)
        self.scan(np.arange(len(self.slots)), level=False)
        others = np.setdiff1d(np.flatnonzero(self.slots < 5 * blur * self.smoothing), chosen)
        self.fit_multipliers(others)
        return settled and not (self.slots[others] < 0).any()

    def fit_multipliers(self, slots: Array) -> None:
        """Give each multiplier of these slots its best value in turn."""
        if not self.has_cliques:
            for run in (
                strips(slots, self.costs.groups * len(self.limits)) if len(self.limits) else ()
            ):
                reduced = np.minimum(self.reduced(run), 4.0 * self.rounded.top)
                for t in [*range(len(self.limits))] * min(len(self.limits), 2):
                    self._best_multiplier(run, reduced, t)
        self.scan(slots)

    def _best_multiplier(self, slots: Array, reduced: Array, t: int) -> None:
        values, old = self.values[t], self.multipliers[slots, t]
        moving = np.flatnonzero(((reduced < 0) @ values > self.caps[slots, t]) | (old > 0))
        if len(moving) and (used := values != 0).any():
            # The slope falls by a group's value where the group enters or leaves.
            turns = old[moving, None] - reduced[np.ix_(moving, used)] / values[used]
            order = np.argsort(turns, axis=1)
            start = np.maximum(values, 0).sum() - self.caps[slots[moving], t]
            last = (np.cumsum(abs(values[used])[order], axis=1) < start[:, None]).sum(axis=1)
            each = np.arange(len(moving))
            best = turns[each, order[each, np.minimum(last, used.sum() - 1)]] * (start > 0)
            best = np.clip(best, 0, self._most_multipliers[t])
            reduced[moving] += np.outer(best - old[moving], values)
            self.multipliers[slots[moving], t] = best

    @property
    def _most_multipliers(self) -> Array:
        return np.asarray(0.99 * self.rounded.top / (self.sizes * len(self.sizes)))

    def reduced(self, slots: Array) -> Array:
        table = self.costs.at(slots // self.types)
        table += (self.charges - self.prices)[slots % self.types if self.types > 1 else 0]
        if self.multipliers[slots].any():
            table += self.multipliers[slots] @ self.values
        return table

    def fees(self, slots: Array) -> Array:
        """What these slots add apart from their groups."""
        limits = (self.multipliers[slots] * self.caps[slots]).sum(axis=1)
        sides = self.entries[slots] @ self.duals
        return np.asarray((self.rounded.opening + self.bonus)[slots // self.types] - sides - limits)

    def leaving(self) -> Array:
        rounded = self.rounded
        reduced = rounded.leaving - self.prices - self.duals[rounded.last_master]
        return np.where(self.found.node.may_leave, reduced, np.inf)

    def counts(self, slots: Array, reduced: Array) -> tuple[Array, Array]:
        assert self.windows
        whole = np.minimum(reduced, 8.0 * self.rounded.top).astype(np.int64)
        factors = np.zeros((len(slots), self.all_caps.shape[1]), np.int64)
        factors[:, self.limits] = self.multipliers[slots]
        return self.windows.losses(whole, factors, self.all_caps[slots])

    def scan(self, slots: Array, level: bool = True) -> None:
        for run in strips(slots, self.costs.groups):
            reduced = self.reduced(run)
            self.near[run] = np.count_nonzero(reduced < NEAR * self.smoothing, axis=1)
            self.extra[run] = 0
            if len(some := np.flatnonzero(self.counted[run])):
                self.extra[run[some]] = self.counts(run[some], reduced[some])[0]
            best = np.minimum(reduced, 0, out=reduced)
            if self.has_cliques:
                best = np.minimum.reduceat(best[:, self.order], self.starts, axis=1)
            self.slots[run] = self.fees(run) + best.sum(axis=1) + self.extra[run]
        self.add_up(level)

    def add_up(self, level: bool = True) -> None:
        rounded = self.rounded
        if level:
            self._level()
        sides = self.duals @ np.where(self.duals > 0, rounded.low, rounded.high)
        opened = (
            np.minimum(self.slots.reshape(-1, self.types).min(axis=1), 0).sum()
            + np.minimum(self.leaving(), 0).sum()
        )
        opened -= self.bonus[self.found.required].sum()
        self.bound = float(self.prices.sum() + sides + opened + rounded.fixed)

    def _level(self) -> None:
        """Move the dual of each side row in turn to the middle of its best values."""
        rounded = self.rounded
        for t, marked in enumerate(self.entries.T):
            if not marked.any() or (most := int(rounded.high[t])) < 0:
                continue
            self.slots += self.duals[t] * marked
            own, others = (
                np.where(x, self.slots, np.inf).reshape(-1, self.types).min(axis=1)
                for x in (marked, ~marked)
            )
            extra = np.sort((own - np.minimum(others, 0))[own < np.inf])
            if most < len(extra):
                self.duals[t] = extra[max(most - 1, 0) : most + 1].mean()
            if rounded.low[t] < most:
                self.duals[t] = min(self.duals[t], 0) * (most < len(extra))
            self.slots -= self.duals[t] * marked

    def _maximize(self, slots: Array, blur: float) -> bool:
        """Over moves in units of the smoothing. A slot's opening is `blur` times as smooth."""
        rounded, mu, groups = self.rounded, self.smoothing, self.costs.groups
        parts = []
        for run in strips(np.arange(len(slots)), groups):
            table = self.reduced(slots[run])[:, self.order]
            at, place = np.nonzero(table < NEAR * mu)
            parts.append((run[at], self.order[place], table[at, place] / mu))
        slot, group, reduced = map(np.concatenate, zip(*parts, strict=True))
        cells, at_site = _Runs(slot * groups + self.classes[group]), _Runs(slots // self.types)
        free = np.flatnonzero(self.found.node.may_leave)
        out, leaving, slot_of_cell = _Runs(free), self.leaving()[free] / mu, slot[cells.starts]
        count, caps, entries = len(self.limits), self.caps[slots], self.entries[slots] * 1.0
        columns = (slot[:, None] * count + np.arange(count)).ravel()
        used = self.values.T[group].ravel(), columns, count * np.arange(len(slot) + 1)
        limits, fees = csr_array(used, (len(slot), caps.size)), self.fees(slots) / mu
        # Only differences matter, and a bonus would drown them.
        start = fees + np.bincount(slot_of_cell, cells.soft_least(reduced)[0], len(slots))
        fees -= np.minimum(np.minimum.reduceat(start, at_site.starts) + 1e3 * groups, 0)[
            at_site.run
        ]
        # Scale the variables to about the same curvature.
        bend = limits.power(2).T @ (np.exp(-abs(reduced)) + 0.01) + np.tile(
            self.sizes**2, len(slots)
        )
        scale = np.concatenate([np.ones(groups), np.full(len(self.duals), blur**0.5), bend**-0.5])
        ends = groups, groups + len(self.duals)

        def loss(z: Array) -> tuple[float, Array]:
            poll()
            prices, duals, multipliers = np.split(z * scale, ends)
            moved = reduced - prices[group] + (limits @ multipliers if count else 0)
            gains, served = cells.soft_least(moved)
            worth = fees - entries @ duals - (multipliers.reshape(caps.shape) * caps).sum(axis=1)
            total, opened = at_site.soft_least(
                (worth + np.bincount(slot_of_cell, gains, len(slots))) / blur
            )
            spared, left = out.soft_least(leaving - prices[free] - duals[rounded.last_master])
            served *= opened[slot]
            slopes = [1.0 - np.bincount(group, served, groups), rounded.high - opened @ entries]
            slopes[0][free] -= left
            slopes[1][rounded.last_master] -= left.sum()
            slopes.append(served @ limits - (caps * opened[:, None]).ravel())
            self.opened[slots] = opened
            value = prices.sum() + duals @ rounded.high + blur * total.sum() + spared.sum()
            return -value, -np.concatenate(slopes) * scale

        point = np.concatenate([self.prices, self.duals, self.multipliers[slots].ravel()])
        sides = np.full(len(self.duals), 8 * blur * BOX)
        box = np.concatenate([np.full(groups, BOX), sides, np.tile(BOX / self.sizes, len(slots))])
        top = 0.99 * rounded.top
        least = np.concatenate([np.full(groups, -top), -15 * top + 0 * sides, np.zeros(caps.size)])
        most = [np.full(groups, top), 15 * top * (rounded.low == rounded.high)]
        most.append(np.tile(self._most_multipliers, len(slots)))
        low, high = (
            np.clip((x - point) / mu, -box, box) / scale for x in (least, np.concatenate(most))
        )
        self.opened[:] = 0
        options = {"maxiter": ITERATIONS, "ftol": 0, "gtol": 1e-3, "maxcor": 6}
        found = minimize(
            loss, 0 * point, jac=True, method="L-BFGS-B", bounds=Bounds(low, high), options=options
        )
        move = found.x * scale
        self.prices, self.duals, multipliers = np.split(point + mu * move, ends)
        self.multipliers[slots] = np.maximum(multipliers, 0).reshape(caps.shape)
        return bool((abs(move[:groups]) > 0.99 * BOX).mean() < 0.02)


class _Runs:
    """The runs of equal values in a sorted array."""

    def __init__(self, names: Array) -> None:
        new = np.diff(names, prepend=-1) > 0
        self.starts, self.run = np.flatnonzero(new), np.cumsum(new) - 1

    def soft_least(self, values: Array) -> tuple[Array, Array]:
        """About the least of 0 and each run, and the slope in each value."""
        if len(self.starts) == len(values):
            small = np.exp(-np.minimum(abs(values), 30))
            total = 1 + small
            return np.minimum(values, 0) - np.log(total), np.where(values < 0, 1, small) / total
        least = np.minimum(np.minimum.reduceat(values, self.starts), 0)
        shares = np.exp(least[self.run] - values)
        total = np.exp(least) + np.add.reduceat(shares, self.starts)
        return least - np.log(total), shares / total[self.run]
