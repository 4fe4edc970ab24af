"""Hartigan's descent, and annealing, with penalties for broken constraints.

Items and clusters share one layout, so that a cluster is the sum of its items: weight, number of
rows, the value under each limit, and then weight × coordinates. Costs that are no scatter about
a mean are listed instead: for each item in each cluster, and for pairs of items in one cluster.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel, subkernel
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.kernels import FAR

WEIGHT, SIZE, VALUES = 0, 1, 2
SWEEPS = 100
WORK = 10**8
# On large inputs only about this many items are tried for pushing out, so the time stays linear.
SAMPLE = 1000
# The first and last temperature, in the cost of a typical item, and the number of temperatures.
TEMPERATURES, STAGES = (4.0, 0.3), 50
# The violation that annealing tolerates at first, and the factor by which its price follows that.
TOLERANCE, RISE = 0.5, 1.25
# The lists of cannot-links and of partners, each after its offsets; the partners' prices; the
# table of `Items.extra`; and the number of clusters in which links count.
Links = tuple[Array, Array, Array, Array, int]


@dataclass(frozen=True)
class Items:
    """Groups of rows as single weighted points, and the constraints on clusters of them."""

    points: Array
    table: Array
    # Pairs that must be apart, in both orders and sorted.
    apart: Array
    # misfit[c, s] is how badly the size s misses those that cluster c may have.
    misfit: Array
    # caps[c, t] is the most that cluster c may hold under limit t.
    caps: Array
    # What two items pay for sharing a cluster, as a symmetric matrix, and what all pay anyway.
    pairs: csr_array
    constant: float = 0.0
    # What each item pays in each cluster, besides.
    listed: Array | None = None
    # The last cluster holds the outliers, among which no link counts.
    has_outliers: bool = False

    def extra(self, labels: Array) -> Array:
        """What each item would pay in each cluster, apart from scatter. Empty if nothing."""
        k = len(self.caps)
        if not self.pairs.nnz:
            return np.zeros((0, k)) if self.listed is None else self.listed
        paid: Array = self.pairs @ (labels[:, None] == np.arange(k)).astype(float)
        paid[:, k - self.has_outliers :] = 0
        return paid if self.listed is None else paid + self.listed

    def links(self, labels: Array) -> Links:
        size, pairs = len(labels), self.pairs
        starts = np.searchsorted(self.apart[:, 0], np.arange(size + 1))
        neighbors = np.concatenate([starts + size + 1, self.apart[:, 1]])
        partners = np.concatenate([pairs.indptr + size + 1, pairs.indices], dtype=np.int64)
        linked = len(self.caps) - self.has_outliers
        return neighbors, partners, pairs.data, self.extra(labels), linked

    def sums(self, labels: Array) -> Array:
        return np.column_stack([np.bincount(labels, x, len(self.caps)) for x in self.table.T])

    def centers(self, sums: Array) -> Array:
        weights = np.maximum(sums[:, WEIGHT, None], 1e-90)
        return np.asarray(sums[:, VALUES + self.caps.shape[1] :] / weights)

    def cost(self, labels: Array, sums: Array) -> float:
        offsets = self.points - self.centers(sums)[labels]
        total = np.einsum("i,ij,ij", self.table[:, WEIGHT], offsets, offsets) + self.constant
        # Each pair is in the first table twice.
        for table in (self.extra(labels), self.listed):
            if table is not None and len(table):
                total += table[np.arange(len(labels)), labels].sum() / 2
        return max(float(total), 0.0)

    def violation(self, labels: Array, sums: Array) -> float:
        total = self.misfit[np.arange(len(sums)), sums[:, SIZE].astype(int)].sum()
        total += np.maximum(sums[:, VALUES : VALUES + self.caps.shape[1]] - self.caps, 0).sum()
        a, b = labels[self.apart.T]
        return round(float(total + ((a == b) & (a < len(sums) - self.has_outliers)).sum() / 2), 8)


def descend(items: Items, labels: Array, ejecting: bool = True) -> tuple[float, float]:
    """Improve `labels` in place. Returns how much they break the constraints, and their cost.

    The price of a broken constraint rises until none is broken, so the cheapest repairs come first.
    """
    sums, size = items.sums(labels), len(labels)
    typical = items.cost(labels, sums) / size + 1e-40
    first, second = np.zeros((2, len(sums), 2))
    arrays = items.table, sums, items.misfit, items.caps, items.links(labels), labels, first, second
    # So many items are moved, or tried for pushing out, in one call of the kernel.
    chunk = 1 + WORK // (sums.size * (min(size, SAMPLE) if ejecting else 1))

    def sweep(penalty: float, noise: float, ejecting: bool) -> None:
        for _ in range(SWEEPS):
            moved = False
            for start in range(0, size, chunk):
                moved |= _sweep(*arrays, penalty, noise, ejecting, start, min(start + chunk, size))
                if start and stopped():
                    return
            if not moved or stopped():
                return

    for rise in range(16):
        # Once stopped, only a clustering that meets the constraints is of use.
        rise = 15 if stopped() else rise
        sweep(0.01 * typical * 4**rise, 1e-9 * typical, ejecting and rise > 7)
        if not items.violation(labels, sums):
            sweep(1e6 * typical, 1e-8 * typical, ejecting)
            break
        if rise == 15:
            break
    return items.violation(labels, sums), items.cost(labels, sums)


def anneal(items: Items, labels: Array, near: Array, steps: int, rng: np.random.Generator) -> Array:
    """The best feasible labels that simulated annealing meets, or else its last ones.

    Each line of `near` is an item that may move, and then those near it. A step moves it to the
    cluster of one of them, or swaps the two.
    """
    labels, best, sums = labels.copy(), labels.copy(), items.sums(labels)
    cost, violation = items.cost(labels, sums), items.violation(labels, sums)
    state, typical = np.array([cost, violation, FAR]), cost / len(labels) + 1e-40
    arrays = items.table, sums, items.misfit, items.caps, items.links(labels), labels
    penalty = 1.0
    for stage, temperature in until_stopped(enumerate(np.geomspace(*TEMPERATURES, STAGES))):
        # What the first stages meet is only the start over again.
        state[2] = FAR if stage < STAGES // 5 else state[2]
        draws = rng.random((steps // STAGES, 4))
        _anneal(*arrays, near, draws, temperature * typical, penalty * typical, state, best)
        # The price of a violation follows a tolerance that falls to nothing.
        tolerance = 1e-7 + TOLERANCE * max(1 - stage / (0.8 * STAGES), 0) ** 2
        penalty *= RISE if state[1] > tolerance else 1 / RISE
    return best if state[2] < FAR else labels


@subkernel
def _change(
    table: Array,
    sums: Array,
    misfit: Array,
    caps: Array,
    links: Links,
    labels: Array,
    g: int,
    c: int,
) -> tuple[float, float]:
    """What it adds to the cost and the violation if item g joins cluster c, or leaves it."""
    neighbors, _, _, extra, linked = links
    sign, limits = -1.0 if c == labels[g] else 1.0, caps.shape[1]
    size = sums[c, SIZE] + sign * table[g, SIZE]
    violation = misfit[c, int(size)] - misfit[c, int(sums[c, SIZE])]
    for t in range(limits):
        over = sums[c, VALUES + t] - caps[c, t]
        after = over + sign * table[g, VALUES + t]
        violation += after * (after > 0) - over * (over > 0)
    for e in range(neighbors[g], neighbors[g + 1]):
        violation += sign * (labels[neighbors[e]] == c and c < linked)
    cost, weight, mass = 0.0, table[g, WEIGHT], sums[c, WEIGHT]
    if size > 0 and sums[c, SIZE] > 0:
        for axis in range(VALUES + limits, table.shape[1]):
            offset = table[g, axis] * mass - sums[c, axis] * weight
            cost += offset * offset
        cost *= sign / (abs(weight * mass * (mass + sign * weight)) + 1e-250)
    if len(extra):
        cost += sign * extra[g, c]
    return cost, violation


@subkernel
def _price_moves(
    table: Array,
    sums: Array,
    misfit: Array,
    caps: Array,
    links: Links,
    labels: Array,
    g: int,
    penalty: float,
    out: Array,
) -> int:
    """Put in out[c] what moving item g to cluster c does to the cost, and to the penalised cost.

    Returns the best other cluster.
    """
    home = labels[g]
    best, least = home, 1e300
    leaving_cost = leaving = out[home, 0] = out[home, 1] = 0.0
    for turn in range(len(sums)):
        c = home + turn - len(sums) * (home + turn >= len(sums))
        cost, violation = _change(table, sums, misfit, caps, links, labels, g, c)
        if turn == 0:
            leaving_cost, leaving = cost, cost + penalty * violation
        else:
            out[c, 0], out[c, 1] = leaving_cost + cost, leaving + cost + penalty * violation
            if out[c, 1] < least:
                best, least = c, out[c, 1]
    return int(best)


@subkernel
def _move(table: Array, sums: Array, links: Links, labels: Array, g: int, c: int) -> None:
    _, partners, prices, extra, linked = links
    for e in range(partners[g], partners[g + 1]):
        price = prices[e - partners[0]]
        extra[partners[e], labels[g]] -= price * (labels[g] < linked)
        extra[partners[e], c] += price * (c < linked)
    for column in range(table.shape[1]):
        sums[labels[g], column] -= table[g, column]
        sums[c, column] += table[g, column]
    labels[g] = c


@kernel
def _sweep(
    table: Array,
    sums: Array,
    misfit: Array,
    caps: Array,
    links: Links,
    labels: Array,
    first: Array,
    second: Array,
    penalty: float,
    noise: float,
    ejecting: bool,
    start: int,
    stop: int,
) -> bool:
    """Move each of these items if that pays, and say whether any moved. With `ejecting`, an item
    that the constraints keep out of a cheaper cluster may push another one out of it."""
    stride, moved = 1 + len(labels) // SAMPLE, False
    for g in range(start, stop):
        home = labels[g]
        best = _price_moves(table, sums, misfit, caps, links, labels, g, penalty, first)
        if first[best, 1] < -noise:
            _move(table, sums, links, labels, g, best)
        for c in range(len(sums) * ejecting):
            if labels[g] == home and first[c, 0] < -noise:
                _move(table, sums, links, labels, g, c)
                mover, goal, least = g, home, -noise - first[c, 1]
                for h in range(g % stride, len(labels), stride):
                    if h != g and labels[h] == c:
                        best = _price_moves(
                            table, sums, misfit, caps, links, labels, h, penalty, second
                        )
                        if second[best, 1] < least:
                            mover, goal, least = h, best, second[best, 1]
                _move(table, sums, links, labels, mover, goal)
        moved |= labels[g] != home
    return moved


@kernel
def _anneal(
    table: Array,
    sums: Array,
    misfit: Array,
    caps: Array,
    links: Links,
    labels: Array,
    near: Array,
    draws: Array,
    temperature: float,
    penalty: float,
    state: Array,
    best: Array,
) -> None:
    """A step for each line of `draws`. `state` is the cost, the violation and `best`'s cost."""
    for step in range(len(draws)):
        line = int(draws[step, 0] * len(near))
        g, h = near[line, 0], near[line, int(draws[step, 1] ** 2 * near.shape[1])]
        a, b, swap = labels[g], labels[h], draws[step, 2] < 0.6
        if a == b or (not swap and sums[a, SIZE] == table[g, SIZE]):
            continue
        cost = violation = 0.0
        for turn in range(4 if swap else 2):
            if turn == 2:
                _move(table, sums, links, labels, g, b)
            item, c = g if turn < 2 else h, b if turn == 1 or turn == 2 else a
            more, worse = _change(table, sums, misfit, caps, links, labels, item, c)
            cost, violation = cost + more, violation + worse
        if cost + penalty * violation < -temperature * math.log(1 - draws[step, 3]):
            _move(table, sums, links, labels, h if swap else g, a if swap else b)
            state[0] += cost
            state[1] += violation
            if state[1] < 1e-7 and state[0] < state[2]:
                state[2] = state[0]
                for i in range(len(labels)):
                    best[i] = labels[i]
        elif swap:
            _move(table, sums, links, labels, g, a)
