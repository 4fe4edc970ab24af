"""Local search for a given number of clusters."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from ccexact.model.cluster_types import cluster_types_for
from ccexact.model.constraints.colors import ColorCounts, Distinct
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, seconds_left, stopped
from ccexact.solvers.engine.interrupts import share, until_stopped
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics import pairs
from ccexact.solvers.heuristics.alternation import MAX_VARIABLES, Alternation
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.heuristics.kernels import SQUARES
from ccexact.solvers.heuristics.lloyd import fill_empty
from ccexact.solvers.heuristics.moves import Moves
from ccexact.solvers.heuristics.relocation import Placement, Relocation
from ccexact.solvers.heuristics.space import Space
from ccexact.solvers.heuristics.summaries import merged, pooled, summary

# Trials for each cluster and unit of effort.
TRIALS = 4
# The first clustering is offered after at most this many trials.
FIRST_TRIALS = 30
# A unit of effort makes STARTS / k fresh starts, and at most MAX_STARTS.
STARTS, MAX_STARTS = 48, 9
# The distances that a unit of effort may spend on trying every point as a medoid.
SWAP_WORK = 10**8
# The distances between so few wide points are worked out once.
MAX_TABLED = 3000
# Clusters are cut into about 2k and this many pieces.
PIECES = 60
# A summary has this many points for each cluster, and no fewer than `SMALL` in all.
POINTS, SMALL = 64, 1000
# Each finer summary has this many times more points.
GROWTH = 8
# Among more rows, no swaps are begun after the stop, and moves only with this much time for each.
MANY_ROWS, ROW_SECONDS = 200_000, 5e-7
# Of the time that is left, this share goes to the search, and the rest to exact pricing.
SHARE = 0.6


class LocalSearch:
    """Relocation of centres finds good clusters under bounds on sizes and outliers. Under other
    constraints, moves of single rows and the partition step go on from its result."""

    def __init__(self, search: Search, k: int) -> None:
        self.search, self.k, problem = search, k, search.problem
        self.rng, self.offered = np.random.default_rng([search.seed, k]), math.inf
        if "space" not in search.memo:
            search.memo["space"] = replace(Space.of(problem), time_left=search.time_left)
        space: Space = search.memo["space"]
        self.space, self.spent = space, 0
        types, n = cluster_types_for(problem, k), problem.n
        self.possible = k <= n and all(ctype.sizes for ctype in types)
        bounds = np.zeros((2, k), np.int64)
        for ctype in types if self.possible else ():
            bounds[:, list(ctype.clusters)] = [[ctype.sizes[0]], [ctype.sizes[-1]]]
        self.possible &= bounds[0].sum() <= n <= bounds[1].sum() + problem.outliers
        sized = bounds[0].max() > 1 or bounds[1].min() <= n - k
        # Relocation knows bounds on sizes and outliers. Are those all the constraints?
        self.only_sizes = (
            all(c.viewed(problem) or isinstance(c, Outliers) for c in problem.constraints)
            and all(isinstance(ctype.sizes, range) for ctype in types)
            and not (any(ctype.limits for ctype in types) or problem.together or problem.apart)
        )
        self._counts_colors = any(isinstance(c, ColorCounts) for c in problem.constraints)
        self.bounds, self.pairwise = bounds, problem.objective.name == "pairwise"
        self.pairs_listed = self.pairwise and n <= pairs.MAX_ROWS
        if self.possible and problem.outliers and problem.named("balanced"):
            size = (n - problem.outliers) // k
            bounds, sized = self._narrowed(size, size + 1), True
        elif self.possible and self.pairwise and not problem.outliers:
            # Pairs grow with the square of a cluster's size, which keeps the sizes close.
            bounds, sized = self._narrowed(int(0.8 * n // k), int(1.2 * n // k + 1)), True
        self.counts_rows, self.point_of = sized or problem.outliers > 0, np.arange(n)
        merging = n > SMALL and not self.counts_rows and search.time_left() > 0
        if merging and len((distinct := merged(space))[0]) >= k:
            space, self.point_of = distinct
        swaps = self.only_sizes and space.medoids and not self.pairwise
        if swaps and space.wide and len(space) <= MAX_TABLED:
            space = space.tabled()
        self.whole = Relocation(space, bounds if sized else None, min(problem.outliers, n - k))
        self.best: Placement | None = None
        # The costs on a summary of the placements that were refined on the points themselves.
        self.refined: set[float] = set()

    def run(self, effort: int) -> None:
        """Search until `effort` is spent in all. The time is about linear in it."""
        if not self.possible or effort <= self.spent:
            return
        problem = self.search.problem
        if not self.spent and (problem.objective.bottleneck or problem.named("max_radius")):
            self._offer_farthest_first()
        effort, self.spent = effort - self.spent, effort
        # Among few rows, moves under all constraints are quick, and a relaxation adds nothing.
        if self.only_sizes or not self._means or problem.outliers or problem.n > SMALL:
            for stage in (self._begin, self._restart, self._regroup, self._refine):
                if stage == self._begin or not self.search.finished:
                    # A stage that is stopped must still assign all the rows once.
                    spare = max(self.search.time_left() - self.whole.assignment_seconds(self.k), 0)
                    with limited(min(share(SHARE), spare)):
                        stage(effort)
                    # Other costs take longer to price exactly than to search for.
                    if self._means:
                        self._offer_best()
            self._offer_best()
        for other in () if self._too_late_for_moves else self._constrained_searches():
            other.run(effort * min(self.k, 20))

    def suggest(self, labels: Array) -> None:
        """Descend from labels, which may break the constraints. −1 is a row without one."""
        if not self.possible:
            return
        labels = np.where(np.asarray(labels) < self.k, labels, -1).astype(np.int64)
        if self.only_sizes and not self.whole.too_large(self.k):
            distinct = np.empty(len(self.whole.space), np.int64)
            distinct[self.point_of] = labels
            centers = self.whole.space.centers(distinct, self.k)
            self._keep(self.whole.descend(centers, np.zeros(self.k)))
            self._offer_best()
        others = list(self._constrained_searches())
        # A share that is just met lets no single row move, so the partition step does better.
        if self._counts_colors and not self._alternation.large and self._alternation not in others:
            others.append(self._alternation)
        for other in others:
            other.suggest(labels, self.space.centers(labels, self.k))

    def _narrowed(self, low: int, high: int) -> Array:
        """The bounds narrowed to these two sizes, if that leaves room for the rows."""
        problem, bounds = self.search.problem, np.clip([[low], [high]], *self.bounds)
        fits = bounds[0].sum() <= problem.n <= bounds[1].sum() + problem.outliers
        return np.asarray(bounds if fits else self.bounds)

    def _offer_farthest_first(self) -> None:
        """Farthest-first, which is within twice the optimum if there are no constraints."""
        space = self.space

        def distances(row: int) -> Array:
            return np.asarray(space.costs(space.as_centers(np.array([row])))[0])

        rows = np.array(list(islice(farthest_first(distances(0), distances), self.k)))
        labels = space.two_nearest(space.as_centers(rows))[0][0]
        labels[rows] = np.arange(self.k)
        self.search.offer(labels)

    @property
    def _means(self) -> bool:
        return self.space.form == SQUARES and not self.space.medoids

    @property
    def _too_late_for_moves(self) -> bool:
        return len(self.space) > MANY_ROWS and seconds_left() <= len(self.space) * ROW_SECONDS

    def _constrained_searches(self) -> Iterator[Moves | Alternation]:
        """The searches that go on from relocation. Moves know only the costs of means and of
        pairs, and neither outliers nor distinct colours."""
        if self.only_sizes and not self.pairs_listed:
            return
        problem = self.search.problem
        small, known = problem.n * self.k <= MAX_VARIABLES, self._means or self.pairs_listed
        rough = small and not (problem.precomputed or self.pairwise)
        if moving := (known or rough) and not problem.outliers:
            yield self._moves
        plain = all(c.viewed(problem) and not isinstance(c, Distinct) for c in problem.constraints)
        if not moving or (small and not (known and plain and self.search.best)):
            yield self._alternation

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self.search, self.space, self.k)

    @cached_property
    def _alternation(self) -> Alternation:
        return Alternation(self.search, self.space, self.k)

    @cached_property
    def _levels(self) -> list[Relocation]:
        """Ever finer summaries, and then the points themselves."""
        whole, k = self.whole, self.k
        n, size = len(whole.space), max(POINTS * k, SMALL)
        sizes = [size * GROWTH**i for i in range(3) if size * GROWTH**i * 3 < n]
        levels = (whole.scaled(summary(whole.space, x, self.counts_rows, self.rng)) for x in sizes)
        usable = [] if whole.too_large(k) or self.search.time_left() <= 0 else levels
        return [*(x for x in usable if len(x.space) >= k + x.outliers), whole]

    def _begin(self, effort: int) -> None:
        if self.best is None:
            self._start(min(self.k, FIRST_TRIALS), 0)

    def _regroup(self, effort: int) -> None:
        """Anneal on pieces of the clusters. In many dimensions, no single point leads a piece
        from one cluster to another."""
        whole, k, rng = self.whole, self.k, self.rng
        space, count = whole.space, 2 * k + PIECES
        if self.counts_rows or space.medoids or len(space.points) < 4 or len(space) < 8 * count:
            return
        # These trials take about as long as cutting the pieces does.
        trials = min(max(space.points.size // 3000, PIECES), 5 * PIECES)
        for turn in until_stopped(range(effort * (1 + (k <= STARTS // 3)))):
            if (best := self.best) is None:
                return
            sites = space.as_centers(rng.choice(len(space), count, replace=False))
            fine = whole.descend(sites, np.zeros(count), goal=-math.inf).labels
            pieces = Relocation(pooled(space, fine if turn % 2 else fine * k + best.labels))
            if len(pieces.space) < k:
                return
            found = pieces.start(k, rng) if turn % 2 else pieces.descend(best.centers, best.prices)
            found = pieces.anneal(found, max(TRIALS * k // 2, trials), rng, heat=1)
            self._keep(whole.descend(found.centers, found.prices, best.cost))

    def _restart(self, effort: int) -> None:
        """Few clusters need several starts, and many need one long search."""
        starts = effort * min(STARTS // self.k, MAX_STARTS) * (self.k <= STARTS // 3)
        if len(self._levels) == 1:
            starts = min(starts // 2, effort * len(self.space) // 100)
        elif not starts:
            self._start(effort * TRIALS * self.k, 1)
        for turn in until_stopped(range(starts)):
            # A summary may favour the wrong one of two close optima, so some starts do not anneal.
            self._start(0 if turn % 3 else 2 * self.k, 1)
            if self._means:
                self._offer_best()

    def _start(self, trials: int, heat: float) -> None:
        """Anneal on the smallest summary, and descend on finer ones up to the points themselves."""
        coarse, *finer = self._levels
        found = coarse.anneal(coarse.start(self.k, self.rng), trials, self.rng, heat)
        if found.cost in self.refined:
            return
        self.refined.add(found.cost)
        for level in finer:
            if level is self.whole or not stopped():
                goal = self.best.cost if self.best and level is self.whole else math.inf
                found = level.descend(found.centers, found.prices, goal)
        if self.whole.swapping and (len(self.space) <= MANY_ROWS or self.search.time_left() > 0):
            found = self.whole.swap(found.centers, 128 + 16 * self.k)
        self._keep(found)

    def _refine(self, effort: int) -> None:
        """Anneal on the points themselves, with fewer trials the more points there are."""
        whole, n = self.whole, len(self.whole.space)
        if self.best is None:
            return
        trials = effort * min(TRIALS * max(self.k, 5), n // 4 + 1)
        if len(self._levels) > 1:
            # Under sizes, a trial sends many points along a path each, which is too slow for more.
            least = effort * MAX_STARTS if whole.bounds is None or n < 10 * SMALL else 0
            trials = max(trials * len(self._levels[0].space) // n, least)
        self._keep(whole.anneal(self.best, trials, self.rng, heat=len(self._levels) == 1))
        if whole.swapping:
            work = n * (1 + len(whole.space.points) // 16)
            self._keep(whole.swap(self.best.centers, min(3 * n, effort * SWAP_WORK // work)))

    def _keep(self, found: Placement) -> None:
        if self.best is None or found.cost < self.best.cost:
            self.best = found

    def _offer_best(self) -> None:
        """Offer the best placement if it is new. Under other constraints, go on from it."""
        if (found := self.best) is None or found.cost >= self.offered * (1 - 1e-12):
            return
        labels, self.offered = found.labels[self.point_of], found.cost
        fill_empty(labels, found.paid[self.point_of], self.k)
        if self.pairwise and self.only_sizes and not self.pairs_listed and labels.min() >= 0:
            with limited(share(SHARE)):
                labels = pairs.descend_pairs(self.space, labels, self.bounds)
        if not self.search.offer(labels) or self.search.problem.penalties or self.pairwise:
            if self._too_late_for_moves:
                return
            for other in self._constrained_searches():
                other.suggest(labels, found.centers)
