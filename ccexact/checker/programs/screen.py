"""The Lagrangian bound of facility location, and the columns that it leaves below a cutoff.

It needs no program, so it takes any number of sites. Costs are whole units, rounded down, and every
number stays so far below 2**63 that a sum over all groups does.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import require, within_limit
from ccexact.checker.programs.sites import MAX_CELLS, Facilities
from ccexact.checker.programs.windows import MAX_COUNTS, Windows
from ccexact.model.budget import earn, expect, reserve
from ccexact.model.distances import denominator, strips, whole_roots
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array

LENGTH_BITS = 30
LIMIT_BITS = 18
CELL_SECONDS = 2e-6
BIT_SECONDS = 5e-11


def top_of(found: Facilities) -> int:
    """No cost, price or multiplied limit is larger."""
    return 1 << 59 - found.node.problem.n.bit_length()


class Rounded:
    """The costs in whole `unit`s, from lengths in steps of 2**`shift`. With no unit, all are 0.

    Side row t adds up the open slots with `entries[r][t]`, and the groups left out if it is the
    `last_master`, to between `low[t]` and `high[t]`. A slot of column type r at site j keeps
    `values[r]` of its groups at most `caps[r][j]`.
    """

    def __init__(self, found: Facilities, unit: Fraction | None, shift: int) -> None:
        node, master, problem = found.node, found.master, found.node.problem
        self.found, self.unit, self.shift, self.top = found, unit, shift, top_of(found)
        self.degree, groups = 1 if problem.rational_distances else 2, len(node.group_sizes)
        step = Fraction(2) ** shift / (denominator(problem) * problem.weight_denominator)
        step = step / unit if unit and not problem.objective.bottleneck else Fraction(0)
        self.bits = max(31 - int(step * magnitude(problem.weight_numerators)).bit_length(), 0)
        each = problem.weight_numerators.astype(object) * (step.numerator << self.bits)
        self.factors = np.minimum(each // step.denominator, 2**32).astype(np.int64)
        self.opening = self._whole(np.array(found.opening, object), Fraction(1))
        self.fixed = found.fixed_cost // unit if unit else 0
        share = Fraction(1, master.denominator)
        self.leaving = self._whole(master.leaving, share)
        self.charges = [self._whole(x.charge, share) for x in master.column_types]
        most = np.array([most for _, most in found.quotas], np.int64)
        self.low = np.append(master.low[groups:], np.minimum(most, 0))
        self.high = np.append(master.high[groups:], most)
        self.last_master = len(master.low) - groups - 1
        reserve(len(self.charges) * len(self.low) * found.count, "the side rows", each=9)
        self.entries = np.zeros((len(self.charges), len(self.low), found.count), bool)
        for entries, column_type in zip(self.entries, master.column_types, strict=True):
            entries[np.array(column_type.rows) - groups] = True
            for t, (marked, _) in enumerate(found.quotas, self.last_master + 1):
                entries[t] = marked
        lines = [self._inequalities(s) for s in range(len(node.cluster_types))]
        self.values, self.caps = ([lines[x.ctype][t] for x in master.column_types] for t in (0, 1))

    def _whole(self, values: Array, worth: Fraction) -> Array:
        ratio = worth / self.unit if self.unit else Fraction(0)
        whole = values.astype(object) * ratio.numerator // ratio.denominator
        return np.asarray(np.minimum(whole, self.top), np.int64)

    def _inequalities(self, s: int) -> tuple[Array, Array]:
        found, node = self.found, self.found.node
        sizes, limits = node.cluster_types[s].sizes or [0], node.cluster_types[s].limits
        reserve((len(limits) + 3) * (found.count + node.problem.n), "the limits", each=60)
        lines: list[tuple[Array, Array | int]] = [
            (node.group_sizes, sizes[-1]),
            (-node.group_sizes, -sizes[0]),
        ]
        lines += zip(node.limit_values[s], (limit.cap for limit in limits), strict=True)
        lines += [] if found.loads is None else [(found.loads, found.capacities)]
        table, caps = [], []
        for values, cap in lines:
            shift = max(magnitude(values).bit_length() - LIMIT_BITS, 0)
            table.append((values >> shift).astype(np.int64))
            reach = int(abs(table[-1]).sum()) + 1
            caps.append(np.clip(np.full(found.count, cap, object) >> shift, -reach, reach))
        return np.array(table), np.array(caps, np.int64).T

    def costs(self, sites: Array) -> tuple[Array, Array]:
        """A line for each site: what each group costs there, and whether it may be served."""
        table, fits = self.found.keys(sites)
        shift, most = self.degree * self.shift, (1 << self.degree * (LENGTH_BITS + self.shift)) - 1
        table = widened(table, max(magnitude(table), most, 1 << max(shift, 0)))
        table = np.minimum(table, most)
        table = (table >> shift if shift >= 0 else table << -shift).astype(np.int64)
        lengths = whole_roots(table) if self.degree == 2 else table
        paid = self.found.by_group(
            np.minimum(lengths * self.factors[:, None] >> self.bits, self.top), np.add
        )
        return np.minimum(paid, self.top).T, fits.T


class Screen:
    """No solution costs less than `total` units. Any prices, duals and multipliers are valid.

    `multipliers[r]` has a line for each site, and none is negative.
    """

    def __init__(
        self,
        rounded: Rounded,
        cliques: Sequence[Sequence[int]],
        prices: Array,
        duals: Array,
        multipliers: Sequence[Array],
        width: int,
        counted: Sequence[int],
    ) -> None:
        self.rounded, found, top = rounded, rounded.found, rounded.top
        require(magnitude(prices) <= top, "a price is too large")
        for table, values in zip(multipliers, rounded.values, strict=True):
            sizes = np.maximum(abs(values).max(axis=1), 1).astype(object)
            require(magnitude(table @ sizes) <= top, "a multiplier is too large")
        self.prices = prices.astype(np.int64)
        self.multipliers = [table.astype(np.int64) for table in multipliers]
        self.classes = classes_of(cliques, len(prices))
        reserve(4 * len(multipliers) * found.count, "the slots' prices", bits := bit_size(duals))
        expect(rounded.entries.size * (bits + 1000) * BIT_SECONDS)
        # What each slot adds to the bound if it opens.
        self.slots = np.array(
            [
                rounded.opening - duals @ entries - (table * caps).sum(axis=1)
                for entries, table, caps in zip(
                    rounded.entries, multipliers, rounded.caps, strict=True
                )
            ]
        )
        for r, sites, _, best in self._reduced(np.arange(found.count)):
            self.slots[r, sites] += best.sum(axis=1).astype(object)
        # What the counted slots lose beyond that.
        self.extra = np.zeros(self.slots.shape, object)
        require(not (counted and cliques), "slots are counted only without cliques")
        reserve(bool(counted) * sum(map(len, rounded.values)) * MAX_COUNTS, "the windows", each=8)
        windows = [Windows(x, width, top) for x in rounded.values] if counted else []
        for r, sites, reduced, _ in self._reduced(np.array(counted, int)):
            for run in strips(np.arange(len(sites)), windows[r].moves.size // 8):
                earn(seconds=CELL_SECONDS * len(run) * windows[r].added.size / 10)
                known = self.multipliers[r][sites[run]], rounded.caps[r][sites[run]]
                self.extra[r, sites[run]] = (
                    windows[r].losses(reduced[run], *known)[0].astype(object)
                )
        best = (self.slots + self.extra).min(axis=0)
        self.least = np.where(found.required, best, np.minimum(best, 0) * ~found.closed)
        out = (rounded.leaving - prices - duals[rounded.last_master])[found.node.may_leave]
        sides = duals * np.where(duals > 0, rounded.low, rounded.high)
        self.total: int = (
            sum(map(sum, (prices, sides, np.minimum(out, 0), self.least))) + rounded.fixed
        )

    def _reduced(self, sites: Array) -> Iterator[tuple[int, Array, Array, Array]]:
        """For runs of slots, the groups' reduced costs, and the least of each class or else 0."""
        rounded, order = self.rounded, np.argsort(self.classes, kind="stable")
        starts = np.flatnonzero(np.diff(self.classes[order], prepend=-1))
        alone = np.array_equal(self.classes, np.arange(len(order)))
        for run in strips(sites, rounded.found.node.problem.n):
            costs, fits = rounded.costs(run)
            for r, table in enumerate(self.multipliers):
                used = table[run].any(axis=0)
                earn(seconds=CELL_SECONDS * costs.size)
                reduced = costs + (rounded.charges[r] - self.prices)
                reduced += table[run][:, used] @ rounded.values[r][used] if used.any() else 0
                reduced[~(fits & rounded.found.joining[r])] = 8 * rounded.top
                best = np.minimum(reduced, 0)
                if not alone:
                    best = np.minimum.reduceat(best[:, order], starts, axis=1)
                yield r, run, reduced, best

    def kept(self, cutoff: int) -> list[tuple[Array, Array]]:
        """The slots and groups that a cheaper solution may use, as `site_program` takes them."""
        gap = cutoff - 1 - self.total
        reserve(self.slots.size, "the slots' room", gap.bit_length())
        room = gap - (self.slots - self.least)
        wanted, groups = (room >= self.extra) & ~self.rounded.found.closed, len(self.prices)
        within_limit(int(wanted.sum()) * groups, MAX_CELLS, "pairs of a slot and a group")
        room = np.clip(room, -1, 16 * self.rounded.top).astype(np.int64)
        tables = [[np.zeros((0, groups), bool)] for _ in room]
        for r, sites, reduced, best in self._reduced(np.flatnonzero(wanted.any(axis=0))):
            near = reduced - best[:, self.classes] <= room[r, sites][:, None]
            tables[r].append(near[wanted[r, sites]])
        return [(np.flatnonzero(x), np.concatenate(y)) for x, y in zip(wanted, tables, strict=True)]


def classes_of(cliques: Sequence[Sequence[int]], groups: int) -> Array:
    """Number the groups so that those with one number are apart: by their last clique, if any."""
    classes = np.arange(groups)
    for t, clique in enumerate(cliques):
        classes[list(clique)] = groups + t
    return np.unique(classes, return_inverse=True)[1]
