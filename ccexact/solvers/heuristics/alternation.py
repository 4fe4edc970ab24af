"""Lloyd's algorithm over the partition step, which honours every constraint and penalty.

On large inputs, moves of single rows stand in for that step.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.descent import Items, descend
from ccexact.solvers.heuristics.items import items_of, with_priors
from ccexact.solvers.heuristics.lloyd import lloyd
from ccexact.solvers.heuristics.space import Space
from ccexact.solvers.lp.rows import missing_rows
from ccexact.solvers.partition.step import assign_floats

MAX_STEPS, LARGE_STEPS = 30, 8
# Beyond this, an integer program takes too long to build.
MAX_VARIABLES = 20_000
# A run or a suggestion may take this long: one assignment can be a hard integer program.
SECONDS = 2.0
# Once there is a clustering, suggestions get at most this share of the time.
SHARE = 0.15


class Alternation:
    def __init__(self, search: Search, space: Space, k: int) -> None:
        self.search, self.space, self.k = search, space, k
        self.root = Node(search.problem.replace(k=k))
        self.rng = np.random.default_rng([search.seed, k])
        self.seen: set[bytes] = set()
        self.resting_until = 0.0
        self.large = search.problem.n * k > MAX_VARIABLES
        # The groups' labels in the last step by moves.
        self.last: Array | None = None

    def run(self, patience: int) -> None:
        """Descend from random centres. One descent is worth several by moves of single rows."""
        count = -(-patience // 10)
        if self.large:
            count = max(count * MAX_VARIABLES // (len(self.space) * self.k), not self.search.best)
        self._descend(self.space.kmeans_plus_plus(self.k, self.rng) for _ in range(count))

    def suggest(self, labels: Array, centers: Array) -> None:
        start = time.monotonic()
        if labels.tobytes() not in self.seen and start >= self.resting_until:
            self._descend([centers])
            self.seen.add(labels.tobytes())
            if self.search.best:
                self.resting_until = start + (time.monotonic() - start) / SHARE

    def _descend(self, starts: Iterable[Array]) -> None:
        search, deadline = self.search, time.monotonic() + (math.inf if self.large else SECONDS)
        steps = LARGE_STEPS if self.large else MAX_STEPS
        for start in starts if self.large or not missing_rows(self.root.problem) else ():
            if search.finished or time.monotonic() > deadline:
                return
            last = self.last = None
            with limited(max(deadline - time.monotonic(), 0)):
                for labels in lloyd(start, self._assign, self._recenter, steps):
                    last = labels
            if last is not None:
                search.offer(last)

    def _assign(self, centers: Array) -> Array | None:
        table = (self.space.costs(centers) * self.space.weights).T
        labels = (
            self._move(table) if self.large else assign_floats(self.root, table, self.space.unit)
        )
        if labels is None or labels.tobytes() in self.seen:
            return None
        self.seen.add(labels.tobytes())
        return labels

    @cached_property
    def _items(self) -> Items:
        points = np.zeros((len(self.root.group_sizes), 0))
        return items_of(self.root, self.space, self.k, points, self.root.problem.outliers > 0)

    def _move(self, table: Array) -> Array | None:
        root, items = self.root, self._items
        listed = np.zeros((len(root.group_sizes), len(items.caps)))
        np.add.at(listed[:, : self.k], root.group_of, table)
        if self.last is None:
            self.last = listed[:, : self.k].argmin(axis=1)
            dearest = np.argsort(-listed[:, : self.k].min(axis=1) / root.group_sizes)
            counts = np.cumsum(np.take(root.group_sizes, dearest))
            self.last[dearest[counts <= root.problem.outliers]] = self.k
        items = with_priors(replace(items, listed=listed), root, self.space, self.last)
        # Pushing items out takes long, so it is for when nothing else is feasible.
        if all(descend(items, self.last, ejecting)[0] for ejecting in (False, True)):
            return None
        return np.where(self.last < self.k, self.last, -1)[root.group_of]

    def _recenter(self, labels: Array) -> Array:
        return self.space.centers(labels, self.k)
