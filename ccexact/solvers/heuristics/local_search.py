"""Local search for a given number of clusters."""

import math
from functools import cached_property
from itertools import islice

import numpy as np

from ccexact.model.cluster_types import cluster_types_for
from ccexact.model.constraints.colors import Distinct
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, share, stopped
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.alternation import MAX_VARIABLES, Alternation
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.heuristics.kernels import SQUARES
from ccexact.solvers.heuristics.lloyd import fill_empty
from ccexact.solvers.heuristics.moves import Moves
from ccexact.solvers.heuristics.relocation import Placement, Relocation
from ccexact.solvers.heuristics.space import Space
from ccexact.solvers.heuristics.summaries import merged, summary

# Trials for each cluster and unit of effort.
TRIALS = 4
# A summary has this many points for each cluster, and no fewer than `SMALL` in all.
POINTS, SMALL = 64, 1000
# Each finer summary has this many times more points.
GROWTH = 16
# Of the time that is left, this share goes to the search, and the rest to exact pricing.
SHARE = 0.6


class LocalSearch:
    """Relocation of centres finds the shape. Under other constraints, moves of single
    rows and the partition step go on from there."""

    def __init__(self, search: Search, k: int) -> None:
        self.search, self.k, problem = search, k, search.problem
        self.rng, self.offered = np.random.default_rng([search.seed, k]), math.inf
        if "space" not in search.memo:
            search.memo["space"] = Space.of(problem)
        space: Space = search.memo["space"]
        self.space, self.spent = space, 0
        types, n = cluster_types_for(problem, k), problem.n
        self.possible = k <= n and all(ctype.sizes for ctype in types)
        bounds = np.zeros((2, k), np.int64)
        for ctype in types if self.possible else ():
            bounds[:, list(ctype.clusters)] = [[ctype.sizes[0]], [ctype.sizes[-1]]]
        self.possible &= bounds[0].sum() <= n <= bounds[1].sum() + problem.outliers
        sized = bounds[0].max() > 1 or bounds[1].min() <= n - k
        self.limits = any(ctype.limits for ctype in types)
        # Whether relocation knows all the constraints.
        self.simple = (
            all(c.viewed(problem) or isinstance(c, Outliers) for c in problem.constraints)
            and all(isinstance(ctype.sizes, range) for ctype in types)
            and not (self.limits or problem.together or problem.apart)
            and not (sized and problem.outliers)
        )
        self.counted, self.places = sized or problem.outliers > 0, np.arange(n)
        if n > SMALL and not self.counted and len((distinct := merged(space))[0]) >= k:
            space, self.places = distinct
        bounded = sized and not problem.outliers
        self.whole = Relocation(space, bounds if bounded else None, min(problem.outliers, n - k))

    def run(self, effort: int) -> None:
        """Search until `effort` is spent in all. The time is about linear in it."""
        if not self.possible or effort <= self.spent:
            return
        if self.search.problem.objective.bottleneck and not self.spent:
            self._traverse()
        effort, self.spent = effort - self.spent, effort
        # Among few rows, moves under all constraints are quick, and a relaxation adds nothing.
        if self.simple or not self._means or len(self.space) > SMALL:
            found = None
            with limited(share(SHARE)):
                found = self._relocate(effort)
            if found:
                self._finish(found)
        for other in self._others:
            other.run(effort * min(self.k, 20))

    def suggest(self, labels: Array) -> None:
        """Descend from labels, which may break the constraints. −1 is a row without one."""
        if not self.possible:
            return
        labels = np.where(np.asarray(labels) < self.k, labels, -1).astype(np.int64)
        centers = self.space.centers(labels, self.k)
        if self.simple:
            self._finish(self.whole.descend(centers, np.zeros(self.k)))
        for other in self._others:
            other.suggest(labels, centers)

    def _traverse(self) -> None:
        """Farthest-first, which is within twice the optimum if there are no constraints."""
        space = self.space

        def distances(row: int) -> Array:
            return np.asarray(space.costs(space.sites(np.array([row])))[0])

        rows = np.array(list(islice(farthest_first(distances(0), distances), self.k)))
        labels = space.two_nearest(space.sites(rows))[0][0]
        labels[rows] = np.arange(self.k)
        self.search.offer(labels)

    @property
    def _means(self) -> bool:
        return self.space.form == SQUARES and not self.space.medoids

    @cached_property
    def _others(self) -> list[Moves | Alternation]:
        """Moves know only means, no penalty or outlier, and stall under loads and colours."""
        problem, k = self.search.problem, self.k
        if self.simple:
            return []
        colored = any(isinstance(c, Distinct) for c in problem.constraints)
        plain = all(c.viewed(problem) for c in problem.constraints)
        hard = not (plain and self._means) or colored or self.limits
        found: list[Moves | Alternation] = []
        if not (problem.outliers or problem.precomputed):
            found.append(Moves(self.search, self.space, k))
        if not found or (hard and problem.n * k <= MAX_VARIABLES):
            found.append(Alternation(self.search, self.space, k))
        return found

    def _relocate(self, effort: int) -> Placement:
        """Anneal on a small summary, and descend on finer ones up to the points themselves."""
        whole, k, rng = self.whole, self.k, self.rng
        n, size = len(whole.space), max(POINTS * k, SMALL) + 2 * whole.outliers
        sizes = [size * GROWTH**i for i in range(3) if size * GROWTH**i * 2 < n]
        levels = (whole.scaled(summary(whole.space, x, self.counted, rng)) for x in sizes)
        coarse = next(levels, whole)
        coarse = coarse if len(coarse.space) >= k + coarse.outliers else whole
        trials = effort * min(TRIALS * k, n // 4 + 1)
        found = coarse.descend(coarse.space.seed(k, rng), np.zeros(k))
        found = coarse.anneal(found, trials, rng, heat=1)
        for level in levels:
            if not stopped() and len(level.space) >= k + level.outliers:
                found = level.descend(found.centers, found.prices)
        found = whole.descend(found.centers, found.prices)
        if coarse is not whole:
            found = whole.anneal(found, trials * size // (4 * n), rng, heat=0)
        return found

    def _finish(self, found: Placement) -> None:
        labels = found.labels[self.places]
        fill_empty(labels, found.paid[self.places], self.k)
        if found.cost < self.offered * (1 - 1e-12):
            self.offered = found.cost
            if self.search.offer(labels):
                return
        for other in self._others:
            other.suggest(labels, found.centers)
