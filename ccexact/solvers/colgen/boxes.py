"""The pricer for centres that may lie anywhere."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from ccexact.checker.centers.costs import stretch
from ccexact.checker.centers.items import Items
from ccexact.checker.centers.regions import EUCLIDEAN as ANY_AXES
from ccexact.checker.centers.regions import GRID_BITS, Axes, Region, grid_of
from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import root
from ccexact.solvers.colgen import box_tree, climbing
from ccexact.solvers.colgen.bitsets import WORD
from ccexact.solvers.colgen.box_tree import CELL, BoxTree
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.points import Points
from ccexact.solvers.colgen.pricer import NEVER, Fees, Goal, Pricer, Searched
from ccexact.solvers.engine.executors import each_in_thread
from ccexact.solvers.floats import below_one, capped_float, scaled_floats
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.heuristics.kernels import EUCLIDEAN, ITAKURA_SAITO, KL, POWERS, SQUARES

STEPS = 8
# So many pairs of an item and a climb are worth another thread.
THREAD_WORK = 1_000_000
# A centre is moved by this share of a typical cluster's radius to start another climb.
JITTER = 0.3
# From so many clusters on, a search looks for sets anew after testing each item so many times.
MANY_CLUSTERS, STRETCH = 12, 4
FORMS = {"kmedian": EUCLIDEAN, "pnorm": POWERS, "kl": KL, "itakura_saito": ITAKURA_SAITO}


def principal_axes(problem: Problem) -> Axes:
    """Along these, boxes fit the data best. For Mahalanobis they also make the cost k-means's."""
    if problem.objective.name not in ANY_AXES:
        return None
    points, factor = Geometry.of(problem).points, np.eye(problem.d)
    if isinstance(problem.objective, Mahalanobis):
        values, vectors = np.linalg.eigh(below_one(problem.objective.matrix.numerators))
        factor = vectors * np.sqrt(np.maximum(values, 1e-30))
    points = (points - points.mean(axis=0)) @ factor
    axes = (factor @ np.linalg.eigh(points.T @ points)[1][:, ::-1]).T
    whole = np.rint(axes / abs(axes).max() * 2.0**52).astype(np.int64)
    return tuple(tuple(axis) for axis in whole.tolist() if any(axis))


class BoxPricer(Pricer):
    def __init__(self, items: Items, scale: Fraction, axes: Axes) -> None:
        problem, objective = items.problem, items.problem.objective
        self.axes, grid = axes, grid_of(problem, axes)
        positions = scaled_floats(grid.offsets[items.rows], grid.bits)
        super().__init__(items, scale, positions[items.starts])
        self.high, self.d = grid.high * CELL, len(grid.high)
        form, span = (
            FORMS.get(objective.name, SQUARES),
            Fraction(2**grid.bits, problem.points.denominator),
        )
        self.tangents = form != SQUARES
        p = objective.p if isinstance(objective, PNorm) else Fraction(1 + (form == SQUARES))
        if form <= EUCLIDEAN:
            span /= root(stretch(problem, axes)).high
        worth = 1 if form == ITAKURA_SAITO else root(span**p.numerator, 64, p.denominator).low
        weights = self.row_weights * capped_float(worth * self.weight_unit / scale)
        masses = items.total(weights)
        self.largest = float(masses.max()) * (self.d + 1) if form <= EUCLIDEAN else 0.0
        rounded = form == EUCLIDEAN and not grid.whole_line
        self.noise = float(weights.sum()) * 4 * CELL * rounded
        if form == SQUARES:
            means = items.total(positions * weights[:, None]) / np.maximum(masses, 1e-300)[:, None]
            gaps = positions - np.repeat(means, items.sizes, axis=0)
            self.fixed = self.spread(items.total(weights * (gaps * gaps).sum(axis=1)))
            rows, positions, weights, sizes = self.order, means, masses, np.ones(items.count, int)
        else:
            rows = np.argsort(np.repeat(self.place, items.sizes), kind="stable")
            sizes = items.sizes[self.order]
        filler = self.size - items.count
        self.points = Points(
            form,
            float(p),
            np.pad(positions[rows], ((0, filler), (0, 0)), "edge"),
            np.pad(weights[rows], (0, filler)),
            np.cumsum([0, *sizes, *[1] * filler]),
            scaled_floats(grid.origin, grid.bits) if form >= KL else np.zeros(self.d),
        )
        self.blocks, self.check_ratio = self._blocks(), 2.0 if form == SQUARES else 1.2
        self.radii = np.full(self.d, 0.1)

    def _blocks(self) -> climbing.Blocks:
        positions, weights = self.points.positions, self.points.weights
        if self.points.form > EUCLIDEAN or len(weights) > self.size:
            empty = np.zeros((self.size // WORD, self.d))
            return climbing.Blocks(np.zeros((0, 0)), empty, empty, empty)
        words = positions.reshape(-1, WORD, self.d)
        terms = np.column_stack([(positions**2).sum(axis=1), np.ones(self.size), positions])
        moments = (terms * weights[:, None]).reshape(len(words), WORD, -1).sum(axis=1)
        return climbing.Blocks(positions.T.copy(), words.min(axis=1), words.max(axis=1), moments)

    def costs_at(self, center: Array) -> Array:
        return np.asarray(self._costs(center[None])[0])

    def _costs(self, centers: Array) -> Array:
        costs = np.empty((len(centers), self.size))
        climbing.all_costs(self.points, self.blocks, centers, costs)
        return costs

    def centered(self, bits: Array, types: Array) -> Columns:
        centers = np.tile(self.high / 2, (len(bits), 1))
        found = self._settled(0, bits, centers, self._cells(self._regions([]), centers), 30)
        if len(bits) > 1:
            # The spread of the rows around these centres is what distances are measured in.
            sample = self.points.positions[:: 1 + self.size // 2000]
            gaps = (sample[:, None] - found.centers[:: 1 + len(bits) // 500]) ** 2
            nearest = gaps[np.arange(len(sample)), gaps.sum(axis=2).argmin(axis=1)]
            self.radii[:] = np.sqrt(nearest.mean(axis=0)) + 1e-9
        return Columns(found.bits, types, found.centers, found.costs)

    def climb(self, prices: Array, c: int, fees: Fees, starts: Array, level: float) -> Columns:
        count = max(40, 3 * self.items.node.count[0]) // 2
        count = math.ceil(count * self.effort / len(self.items.column_types))
        rng, positions = self.rng, self.points.positions
        moved = starts[rng.integers(len(starts), size=count)]
        moved = moved + JITTER * self.radii * rng.normal(size=moved.shape)
        fresh = positions[rng.integers(len(positions), size=count)]
        centers = np.clip(np.vstack([starts, moved, fresh]), 0, self.high - CELL / 2)
        net, regions = self.net_prices(prices, c), self._regions(fees)
        work = self.size * len(centers) * (1 if self.is_free(c) else 20)
        pricers = [self, *self.spares[: work // THREAD_WORK]]
        parts = [
            partial(x._climb, net, c, regions, centers[j :: len(pricers)].copy())
            for j, x in enumerate(pricers)
        ]
        return Columns.joined(*each_in_thread(parts))

    def _climb(self, prices: Array, c: int, regions: Array, centers: Array) -> Columns:
        bits = np.zeros((len(centers), self.size // WORD), np.uint64)
        cells, reach = self._cells(regions, centers), self._reach(prices)
        found, room = np.ones(len(centers), bool), np.empty(self.size)
        for moving in strips(
            np.arange(len(centers)), self.size * self.d // (256 if self.is_free(c) else 32)
        ):
            for _ in range(STEPS):
                at, sets = centers[moving], bits[moving]
                if self.is_free(c):
                    climbing.free_sets(self.points, self.blocks, prices, reach, at, room, sets)
                else:
                    sets, found[moving] = self.best_sets(
                        c, prices - self._costs(at), -1 - 0 * moving
                    )
                moves = self._recenter(sets, at, cells[moving], 2)
                bits[moving], centers[moving] = sets, at
                if not len(moving := moving[found[moving] & (moves > climbing.SETTLED)]):
                    break
        return self._settled(
            c, bits[found], centers[found], cells[found], 3 * (self.points.form != SQUARES)
        )

    def _recenter(self, bits: Array, centers: Array, cells: Array, steps: int) -> Array:
        """A mean is reached in one step, and a median only approached."""
        moves, room = np.empty(len(bits)), np.empty((3, max(self.d, WORD)))
        steps = min(steps, 1) if self.points.form == SQUARES else steps
        climbing.recenter(self.points, self.blocks, bits, centers, cells, steps, room, moves)
        return moves

    def _settled(self, c: int, bits: Array, centers: Array, cells: Array, steps: int) -> Columns:
        costs = np.empty(len(bits))
        self._recenter(bits, centers, cells, steps)
        climbing.set_costs(self.points, self.blocks, bits, centers, np.empty(self.size), costs)
        return Columns(bits, np.full(len(bits), c), centers, costs)

    def _reach(self, prices: Array) -> Array:
        """For each word, the least and greatest squared distance at which its items still gain."""
        if not self.blocks.lines.size:
            return np.tile([[-1.0], [NEVER]], self.size // WORD)
        radii = np.maximum(prices, 0) / (self.points.weights + 1e-100)
        words = (radii * radii if self.points.form == EUCLIDEAN else radii).reshape(-1, WORD)
        return np.array([words.min(axis=1), words.max(axis=1)])

    def _cells(self, regions: Array, centers: Array) -> Array:
        """For each centre, a box around it that crosses the face of no region."""
        low, high = np.zeros_like(centers), np.tile(self.high, (len(centers), 1))
        for start, end in zip(regions[:, :-1:2], regions[:, 1::2], strict=True):
            away = np.maximum(start - centers, centers - end)
            within = ((start <= centers) & (centers < end)).all(axis=1)[:, None]
            wall = ~within & (np.arange(self.d) == away.argmax(axis=1)[:, None])
            low = np.maximum(
                low, np.where(within, start, np.where(wall & (centers >= end), end, 0))
            )
            high = np.minimum(
                high, np.where(within, end, np.where(wall & (centers < start), start, 1))
            )
        return np.stack([low, high - 1e-15], axis=1)

    def _regions(self, fees: Fees) -> Array:
        lines = [[*np.column_stack([x.low, x.high]).ravel() * CELL, fee] for x, fee in fees]
        return np.array(lines).reshape(-1, 2 * self.d + 1)

    def search(self, prices: Array, c: int, fees: Fees, goal: Goal) -> Searched:
        fees = [(region, fee) for region, fee in fees if fee]
        regions, net = self._regions(fees), self.net_prices(prices, c)
        tree, count, d = self.new_tree(self.d, c, goal), self.items.count, self.d
        box_tree.plant(tree, self.limits_of(c), net, -NEVER, -1)
        tree.floats[0, d : 2 * d] = self.high
        if self.points.form == SQUARES:
            x, weights = self.points.positions, self.points.weights
            tree.features[:, 0], tree.features[:, 1] = net - weights * (x * x).sum(axis=1), weights
            tree.features[:, 2 : 2 + d] = x * weights[:, None]
            tree.ranges[0, :count] -= (weights * (np.maximum(x, self.high - x) ** 2).sum(axis=1))[
                :count
            ]
        tree, bits, centers = self._grow_in_stretches(c, regions, net, tree, goal)
        found = Columns.joined(
            self._settled(c, bits, centers.copy(), self._cells(regions, centers), 3 * STEPS),
            self._climb(net, c, regions, centers),
        )
        planes = [(a, end[a]) for x, _ in fees for a in range(self.d) for end in (x.low, x.high)]
        return self.searched(tree, np.zeros(1, int), found, tuple(planes))

    def _grow_in_stretches(
        self, c: int, regions: Array, prices: Array, tree: BoxTree, goal: Goal
    ) -> tuple[BoxTree, Array, Array]:
        """The tree, and the sets that it found, with their centres.

        A set above the ceiling would hide lesser ones elsewhere, which the master needs too.
        So each stretch of the search starts again from the ceiling.
        """
        found, clusters = [], self.items.node.count[0]
        while True:
            tests, before = tree.counts[[box_tree.TESTS, box_tree.FOUND]].tolist()
            until = tests + max(STRETCH * self.size, tests // clusters)
            until = min(until, goal.tests) if clusters >= MANY_CLUSTERS else goal.tests
            tree = self.grow(self.points, c, regions, prices, tree, replace(goal, tests=until))
            gains, room = tree.gains, len(tree.found_bits)
            slots = np.arange(before, tree.counts[box_tree.FOUND])[-room:] % room
            found.append((tree.found_bits[slots], tree.found_centers[slots]))
            if not until <= tree.counts[box_tree.TESTS] < goal.tests:
                bits, centers = map(np.concatenate, zip(*found, strict=True))
                return tree, bits, centers
            if gains[box_tree.BEST] > goal.ceiling:
                gains[box_tree.WORST] = gains[[box_tree.BEST, box_tree.WORST]].max()
                gains[box_tree.BEST] = goal.ceiling

    def inside(self, region: Region, centers: Array) -> Array:
        positions = centers / CELL
        return np.asarray(((region.low <= positions) & (positions < region.high)).all(axis=1))

    def surround(self, centers: Array, middle: int) -> tuple[Array, Callable[[float], Region]]:
        radius = math.hypot(*self.radii)
        sides = radius * np.exp(0.4 * self.rng.normal(size=self.d))
        center = centers[middle] + 0.1 * self.radii * self.rng.normal(size=self.d)

        def within(distance: float) -> Region:
            corners = np.rint((center + np.outer([-distance, distance], sides)) / CELL)
            low, high = np.clip(corners, 0, 2**GRID_BITS).astype(int).tolist()
            return Region(None, self.axes, tuple(low), tuple(high))

        gaps = abs(centers - center) / sides
        return gaps.max(axis=1), within
