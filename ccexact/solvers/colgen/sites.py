"""The pricer for k-medoids, which scans every site."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from ccexact.checker.centers.items import Items
from ccexact.checker.centers.regions import Region
from ccexact.checker.centers.replay import BOUNDED
from ccexact.checker.centers.sites import LENGTH_BITS, farthest_key
from ccexact.model.distances import denominator, keys, strips
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.colgen import box_tree
from ccexact.solvers.colgen.bitsets import ONE, WORD, unpacked
from ccexact.solvers.colgen.climbing import gaining
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.pricer import NO_POINTS, NOWHERE, Fees, Goal, Pricer, Searched
from ccexact.solvers.compiled import kernel
from ccexact.solvers.floats import capped_float, scaled_floats
from ccexact.solvers.heuristics.geometry import Geometry

NEIGHBORS = 12
# Under constraints, a round finds the best set at no more than so many sites beside those in use.
TRIED = 200


@kernel
def _scan(table: Array, nearest: Array, prices: Array, dearest: Array, gains: Array) -> None:
    """What each site gains from all the items that it can serve at a profit."""
    for j in range(len(table)):
        total = 0.0
        for w in range(len(dearest)):
            if nearest[j, w] < dearest[w]:
                costs, own = table[j, WORD * w :], prices[WORD * w :]
                for i in range(WORD):
                    total += max(own[i] - costs[i], 0.0)
        gains[j] = total


@kernel
def _gaining(
    table: Array, nearest: Array, prices: Array, dearest: Array, sites: Array, bits: Array
) -> None:
    """Add to each site's set the items that it can serve at a profit."""
    for s in range(len(sites)):
        for w in range(len(dearest)):
            if nearest[sites[s], w] < dearest[w]:
                bits[s, w] |= gaining(prices, table[sites[s]], w)


class SitePricer(Pricer):
    """A centre is the number of a row. The table has each item's cost at each site."""

    once = True

    def __init__(self, items: Items, scale: Fraction) -> None:
        problem = items.problem
        places = (
            None if problem.precomputed else Geometry.of(problem).points[items.rows[items.starts]]
        )
        super().__init__(items, scale, places)
        self.own: Array = self.place[items.twins[items.of_row]]
        degree, farthest = 1 if problem.rational_distances else 2, farthest_key(items)
        bits = -(-farthest.bit_length() // degree)
        worth = capped_float(2**bits * self.weight_unit / (denominator(problem) * scale))
        weights = self.row_weights * worth
        self.largest = float(items.total(weights).max())
        exact = degree == 1 and bits <= LENGTH_BITS
        self.noise = (
            float(weights.sum()) * 2.0 ** (1 - LENGTH_BITS) * (not exact) + items.count * 1e-9
        )
        rows = np.argsort(np.repeat(self.place, items.sizes), kind="stable")
        starts = np.cumsum(items.sizes[self.order]) - items.sizes[self.order]
        self.table = np.zeros((problem.n, self.size), np.float32)
        for sites in strips(np.arange(problem.n), len(rows)):
            costs = scaled_floats(keys(problem, sites, items.rows[rows]), bits * degree)
            costs = (costs if degree == 1 else np.sqrt(costs)) * weights[rows]
            costs = costs if len(rows) == items.count else np.add.reduceat(costs, starts, axis=1)
            self.table[sites, : items.count] = costs
        self.nearest = self.table.reshape(problem.n, -1, WORD).min(axis=2)
        self.item_weights = self.spread(items.total(self.row_weights) / self.row_weights.mean())
        self.neighbors = self._neighbors()

    def _neighbors(self) -> Array:
        n, found = self.items.problem.n, []
        for sites in strips(np.arange(n), n):
            count = min(NEIGHBORS, n - 1)
            found.append(self._distances(sites).argpartition(count, axis=1)[:, : count + 1].copy())
        return np.concatenate(found)

    def _distances(self, sites: Array) -> Array:
        """To every row, roughly, for a row of typical weight."""
        table = self.table[sites] / (self.item_weights + 1e-30).astype(np.float32)
        return np.asarray(table.take(self.own, axis=1))

    def costs_at(self, center: Array) -> Array:
        return np.asarray(self.table[center[0]], float)

    def centered(self, bits: Array, types: Array) -> Columns:
        sites, costs = [], []
        for taken in unpacked(bits):
            rows = np.flatnonzero(taken[self.place[self.items.of_row]])
            runs = strips(rows, self.size)
            sums = np.concatenate([self.table[x][:, taken].sum(axis=1, dtype=float) for x in runs])
            sites.append(rows[sums.argmin()])
            costs.append(sums.min())
        return Columns(bits, types, np.array(sites, int).reshape(-1, 1), np.array(costs))

    def _free_gains(self, net: Array, fees: Fees) -> tuple[Array, Array]:
        """What each site would gain without constraints, after its fees; and those fees."""
        gains, paid = np.empty(len(self.table)), np.zeros(len(self.table))
        dearest = net.reshape(-1, WORD).max(axis=1)
        for at in range(0, len(gains), 4096):
            poll()
            some = slice(at, at + 4096)
            _scan(self.table[some], self.nearest[some], net, dearest, gains[some])
        gains += np.minimum(net[self.own] - self.table[np.arange(len(gains)), self.own], 0)
        for region, fee in fees:
            paid[list(region.sites)] += fee
        return gains - paid, paid

    def _columns(self, c: int, sites: Array, bits: Array) -> Columns:
        some, words = np.nonzero(bits)
        blocks = self.table.reshape(len(self.table), -1, WORD)[sites[some], words]
        sums = np.where(unpacked(bits[some, words][:, None]), blocks, 0).sum(axis=1, dtype=float)
        costs = np.bincount(some, sums, len(sites))
        return Columns(bits, np.full(len(sites), c), sites[:, None], costs)

    def climb(self, prices: Array, c: int, fees: Fees, starts: Array, level: float) -> Columns:
        net, count = self.net_prices(prices, c), self.items.node.count[0]
        gains = self._free_gains(net, fees)[0]
        ranked = np.argsort(-gains, kind="stable")
        peaks = ranked[gains[ranked] >= gains[self.neighbors[ranked]].max(axis=1)]
        sites = np.concatenate([starts[:, 0], peaks[: 2 * count + 20], ranked[:count]])
        if free := self.is_free(c):
            sites = np.unique(sites)
        else:
            around = self.rng.permutation(self.neighbors[starts[:, 0]].ravel())
            others = np.concatenate(
                [around[: TRIED // 2], self.rng.permutation(ranked[gains[ranked] > level])]
            )
            sites = np.unique(np.concatenate([sites, others[:TRIED]]))
        sites = np.union1d(sites[gains[sites] > level], ranked[:count])
        if free:
            bits, own = np.zeros((len(sites), len(self.metric)), np.uint64), self.own[sites]
            bits[np.arange(len(sites)), own // WORD] = ONE << (own % WORD).astype(np.uint64)
            dearest = net.reshape(-1, WORD).max(axis=1)
            _gaining(self.table, self.nearest, net, dearest, sites, bits)
            return self._columns(c, sites, bits)
        bits, found = self.best_sets(c, net - self.table[sites], self.own[sites])
        return self._columns(c, sites[found], bits[found])

    def search(self, prices: Array, c: int, fees: Fees, goal: Goal) -> Searched:
        net, limits, tree = self.net_prices(prices, c), self.limits_of(c), self.new_tree(0, c, goal)
        gains, paid = self._free_gains(net, fees)
        # All the sites that gain too little share the first node.
        roots, sites, bits = np.zeros(len(gains), int), [], []
        tree.nodes[0, 0], tree.multipliers[0], tree.counts[box_tree.NODES] = BOUNDED, 0, 1
        moving = [box_tree.BEST, box_tree.WORST, box_tree.CEILING]
        for j in np.argsort(-gains, kind="stable").tolist():
            if gains[j] <= tree.gains[box_tree.BEST] - tree.gains[box_tree.DEPTH]:
                break
            values, before = net - self.table[j], tree.counts[box_tree.FOUND]
            box_tree.plant(tree, limits, values, -1e100, self.own[j])
            roots[j] = tree.counts[box_tree.NODES]
            tree.gains[moving] += paid[j]
            tree = self.grow(NO_POINTS, c, NOWHERE, values, tree, goal)
            tree.gains[moving] -= paid[j]
            if tree.counts[box_tree.WAITING]:
                break
            if (after := tree.counts[box_tree.FOUND]) > before:
                sites.append(j)
                bits.append(tree.found_bits[(after - 1) % len(tree.found_bits)].copy())
        words = np.array(bits, np.uint64).reshape(len(sites), self.size // WORD)
        return self.searched(tree, roots, self._columns(c, np.array(sites, int), words))

    def inside(self, region: Region, centers: Array) -> Array:
        return np.isin(centers[:, 0], region.sites)

    def surround(self, centers: Array, middle: int) -> tuple[Array, Callable[[float], Region]]:
        away = self._distances(centers[middle])[0].astype(float)

        def within(distance: float) -> Region:
            return Region(None, sites=tuple(np.flatnonzero(away < distance).tolist()))

        return away[centers[:, 0]], within
