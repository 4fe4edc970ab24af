"""Iterated moves of single rows, under links, loads, penalties and any sizes.

The cost is the scatter about the means, or else that of `pairwise`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.node import Node
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.descent import SAMPLE, anneal, descend
from ccexact.solvers.heuristics.items import items_of, with_priors
from ccexact.solvers.heuristics.lloyd import means
from ccexact.solvers.heuristics.pairs import pair_costs
from ccexact.solvers.heuristics.space import Space

LARGE = 2000
# Annealing pairs an item with those near it, as many as this many clusters hold.
NEAR = 6
# It takes about so many clusters at a time, with at most so many items, and so many steps for each.
REGION, MAX_ANNEALED, SWEEPS = (5, 13), 600, 1000
# It goes on from a result that is dearer than the best by this share of a cluster's cost.
DRIFT = 1.0
# Its steps for each unit of patience, item and cluster, and at most for each unit of patience.
STEPS, MAX_STEPS = 10, 50_000
# What a run may spend for each unit of patience, in steps of the innermost loop.
WORK = 2 * 10**7


class Moves:
    """Clusterings into k clusters. Those that improve on the best are offered to the search."""

    def __init__(self, search: Search, space: Space, k: int) -> None:
        self.search, self.space, self.k = search, space, k
        self.root = Node(search.problem)
        if search.problem.k is None:
            at_most_k = self.root.child(Disjunction("count", 0, k), True)
            self.root = at_most_k.child(Disjunction("count", 0, k - 1), False)
        group_of, size = self.root.group_of, len(self.root.group_sizes)
        if search.problem.objective.name == "pairwise":
            self.groups = space.take(self.root.firsts)
            items = items_of(self.root, space, k, np.zeros((size, 0)))
            self.items = replace(items, pairs=items.pairs + pair_costs(space, group_of))
        else:
            points = means(space.points.T, space.weights, group_of, size)
            self.groups = Space(points.T, np.bincount(group_of, space.weights))
            self.items = items_of(self.root, space, k, points)
        self.rng = np.random.default_rng([search.seed, k])
        self.score = math.inf, math.inf
        self.best: Array | None = None
        self._walk = self._annealing()

    def run(self, patience: int) -> None:
        """Iterated local search, and then annealing. The time is about linear in `patience`."""
        self._iterate(patience)
        steps = patience * min(STEPS * len(self.groups) * self.k, MAX_STEPS)
        steps //= 1 + (self.items.pairs.nnz // len(self.groups) + self.items.table.shape[1]) // 40
        before = self.score
        while steps > 0 and not self.search.finished:
            steps -= next(self._walk, steps)
        if self.best is not None and self.score < before:
            self._polish(self.best.copy())

    def _annealing(self) -> Iterator[int]:
        """Anneal one region after another, and start anew when that stalls. Yields their steps."""
        labels, rng = self.best, self.rng
        while labels is not None:
            least, idle = (math.inf, math.inf), 0
            while idle < 2 * self.k:
                if (near := self._region(labels)) is None:
                    return
                items = with_priors(self.items, self.root, self.space, labels)
                trial = anneal(items, labels, near, SWEEPS * len(near), rng)
                sums = items.sums(trial)
                violation, cost = items.violation(trial, sums), items.cost(trial, sums)
                self._keep(trial, violation, cost)
                idle = 0 if (violation, cost * (1 + 1e-9)) < least else idle + 1
                least = min(least, (violation, cost))
                if (violation, cost / (1 + DRIFT / self.k)) <= least:
                    labels = trial
                yield SWEEPS * len(near)
            labels = self.groups.costs(self.groups.kmeans_plus_plus(self.k, rng)).argmin(axis=0)
            self._polish(labels)

    def _region(self, labels: Array) -> Array | None:
        """The items of the clusters around a random one, each followed by those near it."""
        groups, rng = self.groups, self.rng
        around = labels[
            groups.costs(groups.as_centers(rng.integers(len(groups), size=1)))[0].argsort()
        ]
        clusters = around[np.sort(np.unique(around, return_index=True)[1])]
        rows = np.flatnonzero(np.isin(labels, clusters[: rng.integers(*REGION)]))
        if len(rows) > MAX_ANNEALED:
            return None
        table = groups.take(rows).costs(groups.as_centers(rows))
        np.fill_diagonal(table, -1)
        return np.ascontiguousarray(
            rows[table.argsort(axis=1)[:, : 1 + NEAR * len(groups) // self.k]]
        )

    def _iterate(self, patience: int) -> None:
        """Until `patience` descents in a row bring nothing better, or fewer on large inputs."""
        groups, rng = self.groups, self.rng
        score, labels = (math.inf, math.inf), None
        idle = stale = 0
        work = self.items.table.size * self.k * min(len(groups), SAMPLE) + 20 * self.items.pairs.nnz
        for _ in range(max(patience * WORK // work, not self.search.best)):
            if idle >= patience or self.search.finished:
                return
            if labels is None or stale > patience // 3:
                score = math.inf, math.inf
                centers = self.groups.kmeans_plus_plus(self.k, rng)
            else:
                centers = groups.centers(labels, self.k)
                a, b = rng.integers(self.k, size=2)
                if len(self.root.cluster_types) > 1 and a != b and rng.random() < 0.5:
                    centers[[a, b]] = centers[[b, a]]
                else:
                    centers[a] = groups.as_centers(rng.integers(len(groups), size=1))[0]
            before, trial = self.score, groups.costs(centers).argmin(axis=0)
            found = self._polish(trial)
            stale = 0 if found < (score[0], score[1] * (1 - 1e-9)) else stale + 1
            if found <= score:
                score, labels = found, trial
            idle = 0 if self.score < before else idle + 1

    def suggest(self, labels: Array, centers: Array) -> None:
        groups = labels[self.root.firsts]
        self._polish(np.where(groups < 0, self.groups.costs(centers).argmin(axis=0), groups))

    def _polish(self, labels: Array) -> tuple[float, float]:
        # Swaps take long on large inputs, and a stopped search should have something to show.
        if self.search.best is None and len(labels) > LARGE:
            self._descend(labels, ejecting=False)
        return self._descend(labels, ejecting=True)

    def _descend(self, labels: Array, ejecting: bool) -> tuple[float, float]:
        poll()
        items = with_priors(self.items, self.root, self.space, labels)
        violation, cost = descend(items, labels, ejecting)
        self._keep(labels, violation, cost)
        return violation, cost

    def _keep(self, labels: Array, violation: float, cost: float) -> None:
        if (violation, cost * (1 + 1e-12)) < self.score:
            self.score, self.best = (violation, cost), labels.copy()
            if not violation:
                self.search.offer(labels[self.root.group_of])
