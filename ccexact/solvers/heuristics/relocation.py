"""Search over centres: move one to another place, repair the clusters around both places, and
keep the result as simulated annealing does. It knows sizes and outliers, and no other constraint.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.stopping import GRACE_SECONDS, Abandoned, stopped
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics import kernels
from ccexact.solvers.heuristics.lloyd import fill_empty, lloyd
from ccexact.solvers.heuristics.sizes import assign_sized
from ccexact.solvers.heuristics.space import BLOCK, Space

STEPS = 200
# A trial is given up when this many more steps like its last would not reach the goal.
LOOKAHEAD = 4
# This share of the trials moves a centre only a little, which finds the optima close by.
NUDGES = 0.15
# The first temperature, as a share of a cluster's cost.
TEMPERATURE = 0.06
# Among more points than this, medoids are so near free centres that repairs need no swaps.
MAX_SWAPPING = 1500
# A repair by swaps tries at most this many points for each cluster.
CANDIDATES = 16
# Swaps keep a table of at most this many costs.
MAX_TABLE = 30_000_000
# Late in a descent, only one point in so many is near enough to a border to be looked at.
BORDER = 5
# That pays once n·(k + d) is this large.
MIN_BORDERED = 150_000
# Under sizes, more clusters than this are found in parts, and never assigned all at once.
MAX_CLUSTERS = 200
# An assignment under sizes takes about this long for each pair of a point and a centre. With
# more pairs than the second number, it is begun only if it can end in time.
PAIR_SECONDS, MANY_PAIRS = 4e-8, 10**7


@dataclass(frozen=True)
class Placement:
    """Centres, labels, each point's weighted cost, and what it would add at its second centre.

    `prices` are the multipliers of the bounds on sizes.
    """

    centers: Array
    prices: Array
    labels: Array
    paid: Array
    margins: Array

    @property
    def cost(self) -> float:
        return float(self.paid.sum())


@dataclass(frozen=True)
class Relocation:
    """Cluster c holds `bounds[0, c]` to `bounds[1, c]` points, and `outliers` are left out."""

    space: Space
    bounds: Array | None = None
    outliers: int = 0

    @property
    def swapping(self) -> bool:
        return self.space.medoids and self.bounds is None and not self.outliers

    def too_large(self, k: int) -> bool:
        return self.bounds is not None and k > MAX_CLUSTERS and k * len(self.space) > 10**6

    def assignment_seconds(self, k: int) -> float:
        """About how long one assignment of all the points takes, or 0 if that is of no concern."""
        parts = 1 << ((k - 1) // MAX_CLUSTERS).bit_length()
        pairs = 0 if self.bounds is None else len(self.space) * k / parts
        return pairs * PAIR_SECONDS if pairs > MANY_PAIRS else 0.0

    def _too_late(self, k: int) -> bool:
        seconds = self.assignment_seconds(k)
        return seconds > 0 and seconds > self.space.time_left() + GRACE_SECONDS

    def descend(
        self, centers: Array, prices: Array, goal: float = math.inf, old: Placement | None = None
    ) -> Placement:
        """A local optimum near these centres, which differ in a few places from those of `old`."""
        space, k, n = self.space, len(centers), len(self.space)
        if old and self.swapping and (n <= MAX_SWAPPING or space.wide or space.matrix is not None):
            return self.swap(centers, 64 + k * CANDIDATES, old)
        means = space.form not in (kernels.EUCLIDEAN, kernels.POWERS) and not space.medoids
        free = self.bounds is None and not self.outliers
        large = n * (k + len(space.points)) > MIN_BORDERED and n > 8 * BORDER * k
        prices, cost, moved = prices.copy(), math.inf, n
        found: list[Placement] = []
        before: list[Placement] = []

        def assign(centers: Array) -> Array | None:
            nonlocal moved
            if self._too_late(k):
                return None
            if self.bounds is None:
                ranked, costs = space.two_nearest(centers)
                labels: Array = ranked[0]
                paid, second = costs * space.weights
                if self.outliers:
                    dearest = paid.argpartition(-self.outliers)[-self.outliers :]
                    labels[dearest], paid[dearest] = -1, 0
                margins = second - paid
            else:
                labels, paid, margins = self._assign_sized(centers, prices, means and large)
            mass = np.bincount(labels + 1, space.weights, k + 1)[1:]
            if not mass.all():
                fill_empty(labels, paid, k)
            elif free and means and space.form == kernels.SQUARES and found:
                kernels.hartigan(space.points, space.weights, ranked, costs, centers.copy(), mass)
            if large and found:
                moved = int(np.count_nonzero(labels != found[0].labels))
            found[:] = [Placement(centers, prices, labels, paid, margins)]
            return labels

        def recenter(labels: Array) -> Array:
            if means and not self.outliers and 4 * BORDER * moved < n:
                return self._descend_on_border(found[0])
            return space.recenter(labels, found[0].centers, fresh=step == 0)

        for step, _ in enumerate(lloyd(centers, assign, recenter, STEPS)):
            gain, cost = cost - (now := found[0].cost), now
            # The last assignment may have been rough.
            if gain < 0 and space.time_left() <= 0:
                return before[0]
            before = found.copy()
            # On many points, the last steps take long and gain next to nothing.
            if step > 1 and (cost - LOOKAHEAD * gain > goal or gain < cost * n * 1e-11):
                break
        if not found:
            raise Abandoned
        return found[0]

    def _assign_sized(self, centers: Array, prices: Array, exact: bool) -> tuple[Array, ...]:
        """Labels, costs and margins. Unless they are `exact`, the costs stand in for margins."""
        assert self.bounds is not None
        space, k, rows = self.space, len(centers), np.arange(len(self.space))
        table = space.costs(centers) * space.weights
        if self.outliers:
            # The outliers are one more cluster, in which nothing is paid.
            least = np.partition((table + prices[:, None]).min(axis=0), -self.outliers)
            both = np.append(prices, max(least[-self.outliers], 0))
            table = np.vstack([table, np.zeros(len(space))])
            labels = assign_sized(table, np.column_stack([self.bounds, [0, self.outliers]]), both)
            labels[labels == k], prices[:] = -1, both[:k]
        else:
            labels = assign_sized(table, self.bounds, prices)
        paid = table[labels, rows]
        if self.outliers or not exact:
            return labels, paid, paid
        table += prices[:, None]
        table[labels, rows] = kernels.FAR
        return labels, paid, table.min(axis=0) - paid - prices[labels]

    def _descend_on_border(self, now: Placement) -> Array:
        """The means after a descent in which all but the points near a border stay together."""
        space, k, size = self.space, len(now.centers), len(self.space) // BORDER
        near = (now.margins / space.weights).argpartition(size)[:size]
        labels = now.labels.copy()
        labels[near] = -1
        counts, mass = (np.bincount(labels + 1, x, k + 1)[1:] for x in (None, space.weights))
        cores, border = space.recenter(labels, now.centers)[counts > 0], space.take(near)
        points = np.vstack([border.points.T, cores]).T
        small = replace(space, points=points, weights=np.append(border.weights, mass[counts > 0]))
        bounds = self.bounds
        if bounds is not None:
            bounds = np.maximum(bounds - np.maximum(counts - 1, 0), 0)
        found = Relocation(small, bounds).descend(now.centers, now.prices)
        now.prices[:] = found.prices
        return small.recenter(found.labels, found.centers)

    def swap(self, centers: Array, candidates: int, old: Placement | None = None) -> Placement:
        """Swap medoids for other points while that pays, as FasterPAM does.

        It tries so many points at most. Given `old`, it starts only where that has changed.
        """
        space, k, n = self.space, len(centers), len(self.space)
        if k == 1 or k * n > MAX_TABLE:
            return self.descend(centers, np.zeros(k))
        table, centers = space.costs(centers), centers.copy()
        ranked, costs, losses = np.empty((2, n), np.int64), np.empty((2, n)), np.zeros((2, k))
        kernels.two_nearest(table, 0, ranked, costs)
        touched = np.ones(n, bool)
        if old:
            moved = (centers != old.centers).any(axis=1)
            touched = moved[old.labels] | moved[ranked].any(axis=0)
        size = min(max(4 * BLOCK // n, 16), 32 if old else 64)
        for _ in until_stopped(range(-(-candidates // size))):
            if not len(rows := np.flatnonzero(touched)):
                break
            # Points near a medoid come first, since relocation makes the long moves.
            if len(rows) > size:
                rows = rows[costs[0, rows].argpartition(size)[:size]]
            touched[rows], taken, sites = False, np.full(k, -1), space.as_centers(rows)
            offers = space.costs(sites)
            kernels.swap_medoids(
                offers, space.weights, table, ranked, costs, touched, taken, losses
            )
            centers[taken >= 0] = sites[taken[taken >= 0]]
        paid, second = costs * space.weights
        return Placement(centers, np.zeros(k), ranked[0], paid, second - paid)

    def start(self, k: int, rng: np.random.Generator) -> Placement:
        """A first placement. Very many clusters are found in halves of the points, recursively."""
        space, bounds, n = self.space, self.bounds, len(self.space)
        if bounds is None or not self.too_large(k):
            return self.descend(space.kmeans_plus_plus(k, rng, 2 + int(math.log(k))), np.zeros(k))
        if self._too_late(k):
            raise Abandoned
        left, right = bounds[:, : k // 2], bounds[:, k // 2 :]
        far = space.costs(space.as_centers(np.array([0]))).argmax(axis=1)
        first = space.costs(space.as_centers(far))
        order = (first - space.costs(space.as_centers(first.argmax(axis=1))))[0].argsort()
        kept = max(n - self.outliers, bounds[0].sum())
        size = np.clip(kept * (k // 2) // k, *left.sum(axis=1))
        size = int(np.clip(size, *(kept - right.sum(axis=1))[::-1]))
        out = int(n - kept) // 2
        a, b = (
            Relocation(space.take(rows), part.copy(), outliers_of_part).start(part.shape[1], rng)
            for rows, part, outliers_of_part in (
                (order[: size + out], left, out),
                (order[size + out :], right, int(n - kept) - out),
            )
        )
        b.labels[b.labels >= 0] += k // 2
        both = [np.concatenate(x) for x in zip(vars(a).values(), vars(b).values(), strict=True)]
        return Placement(*both[:2], *(x[order.argsort()] for x in both[2:]))

    def anneal(
        self, now: Placement, trials: int, rng: np.random.Generator, heat: float
    ) -> Placement:
        """The best placement that these trials meet. `heat` scales the temperature."""
        space, k, best, changed = self.space, len(now.centers), now, True
        # How many clusters touch one place.
        reach = min(3 + 2 * len(space.points), 16)
        if space.matrix is not None:
            reach = max(16, k * MAX_SWAPPING * 2 // (3 * len(space)))
        # Where each trial covers all the clusters, a long time without gain is a sign to end.
        patience = deadline = trials if k > reach else trials // 3 + 1
        period = math.inf if space.medoids or k <= reach or self.too_large(k) else max(16, k // 6)
        for trial in range(trials):
            if stopped() or not best.cost or k == 1 or trial >= deadline:
                break
            if changed:
                odds = np.cumsum(np.sqrt(now.paid * space.weights))
                losses = np.bincount(now.labels + 1, now.margins, k + 1)[1:]
                center_space = replace(space, points=now.centers.T.copy(), weights=losses)
                by_loss = losses.argsort()
                temperature = heat * TEMPERATURE * now.cost / k
            place, move, rank, acceptance = rng.random(4).tolist()
            site = space.as_centers(odds.searchsorted([place * odds[-1]]))
            around = center_space.costs(site)[0].argsort()
            a = around[int(rank * min(k, 3))] if move < 0.5 else by_loss[int(rank**3 * k)]
            inside = np.zeros(k + 1, bool)
            inside[around[:reach]] = inside[a] = inside[k] = True
            inside[center_space.costs(now.centers[a : a + 1])[0].argsort()[:reach]] = True
            centers = now.centers.copy()
            centers[a] = site[0]
            if move < NUDGES and not space.medoids:
                centers[a] += (now.centers[a] - site[0]) * 0.8
            if self.bounds is not None and move > 0.75 and np.ptp(self.bounds, axis=1).any():
                centers[[a, around[0]]] = now.centers[[around[0], a]]
            slack = -temperature * (1 - trial / trials) * math.log(1 - acceptance)
            found = self._repair(now, centers, inside, slack)
            if changed := found is not now:
                now = found
                if (trial + 1) % period == 0:
                    now = self.descend(now.centers, now.prices)
                if now.cost < best.cost * (1 - 1e-12):
                    best, deadline = now, trial + patience
        return best

    def _repair(self, now: Placement, centers: Array, inside: Array, slack: float) -> Placement:
        """Descend within the clusters `inside`. Keep the result if it adds less than `slack`."""
        rows, clusters = np.flatnonzero(inside[now.labels]), np.flatnonzero(inside[:-1])
        if len(rows) < len(clusters) + self.outliers:
            return now
        bounds = None if self.bounds is None else self.bounds.take(clusters, axis=1)
        part, paid = Relocation(self.space.take(rows), bounds, self.outliers), now.paid[rows]
        labels = clusters.searchsorted(now.labels[rows])
        prices, cost = now.prices[clusters], paid.sum()
        old = Placement(now.centers[clusters], prices, labels, paid, paid)
        new = part.descend(centers[clusters], prices, cost + slack, old)
        if new.cost > cost + slack or new.cost == cost:
            return now
        found = Placement(*(array.copy() for array in vars(now).values()))
        found.centers[clusters], found.prices[clusters] = new.centers, new.prices
        found.labels[rows] = np.append(clusters, -1)[new.labels]
        found.paid[rows], found.margins[rows] = new.paid, new.margins
        return found

    def scaled(self, space: Space) -> "Relocation":
        """The same constraints for a sample of the points."""
        n, size, bounds = len(self.space), len(space), self.bounds
        if bounds is not None:
            bounds = np.array([bounds[0] * size // n, -(-bounds[1] * size // n)])
        return Relocation(space, bounds, -(-self.outliers * size // n))
