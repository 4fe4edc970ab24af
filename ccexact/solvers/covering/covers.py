"""k-center on a sample of the rows: a set cover, by local search and then by branch and bound."""

from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ccexact.checker.dual.cover import can_open, class_program, most_centers
from ccexact.checker.fields import Rejected, TooLarge, indices, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import center_columns, group_serves, serves
from ccexact.model.distances import strips, weighted_keys
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.proximity import grid_of, radius
from ccexact.model.stopping import poll
from ccexact.solvers.covering.cover_tree import CoverTree
from ccexact.solvers.covering.kernels import dominators, swap_centers
from ccexact.solvers.covering.lengths import BEYOND
from ccexact.solvers.covering.regions import balls
from ccexact.solvers.covering.sample import MANY_ROWS, Leaf, Sampled, level_leaf, search_work
from ccexact.solvers.engine.search import Search
from ccexact.solvers.packing import pack

if TYPE_CHECKING:
    from scipy.spatial import KDTree

# Local search chooses among this many centres, and then among the neighbours of those that it took.
POOL, NEIGHBORS = 4000, 40
# The entries that local search reads, for each centre: in one call, and at least for one level.
SLICE, WORK = 20_000_000, 1_000_000
# Centres are compared with their neighbours first, in blocks of this many.
BLOCK = 4096
MAX_SAMPLE = 8000
# With more classes times groups than this, classes are joined, which weakens the bound.
MAX_CELLS = 12_000_000
# Up to this many pairs of a row and a centre, a centre is closed if the rows near it cannot meet
# the sizes and limits of a cluster.
MAX_PAIRS = 10_000_000


class Covers(Sampled):
    """A *class* is a set of centres that share one column of the set cover."""

    def __init__(self, search: Search, node: Node) -> None:
        super().__init__(search, node)
        lengths, n = self.lengths, self.problem.n
        self.most, self.every = most_centers(node), np.arange(lengths.count)
        self.pool = self.spread = np.sort(self.rng.permutation(lengths.count)[:POOL])
        self.current = lengths.opened
        # Only centres under the same quota can stand in for each other, and none for an open one.
        self.quota_ids = lengths.quota.copy()
        self.quota_ids[lengths.opened] = -2 - lengths.opened
        constrained = any(x.limits or 1 not in x.sizes for x in node.cluster_types)
        self.constrained = constrained and n * lengths.count <= MAX_PAIRS
        self._usable: dict[int | None, Array] = {}

    def resume(self) -> None:
        super().resume()
        with suppress(Rejected):
            saved = self.search.checkpoint.load(["centers", self.node.path])
            for center in indices(saved, len(self.every))[: self.most]:
                if self.lengths.room(self.current)[center]:
                    self.current = np.append(self.current, center)

    def start(self) -> None:
        if self._too_many_open():
            return
        fresh = not len(self.sample)
        self.current = self._completed(self.current[: self.most], None, fresh)
        self._extend(self.current, None)
        if fresh and len(self.labels):
            self.grow(self._farthest(*self._nearest(self.current)))

    def _too_many_open(self) -> bool:
        opened = self.lengths.opened
        taken = np.bincount(self.lengths.quota[opened] + 1, minlength=len(self.lengths.quotas) + 1)
        return len(opened) > self.most or bool((taken[1:] > self.lengths.quotas).any())

    def refute(self, level: int | None, nodes: float) -> Leaf | None:
        while not (self.search.finished or self.beats(level)):
            within_limit(len(self.sample), MAX_SAMPLE, "rows in its sample")
            if (centers := self._swap(level, nodes)) is None:
                if not nodes or self.search.finished:
                    return None
                classes, firsts, table = self._classes(level)
                if len(self.every) > POOL:
                    self.pool = firsts
                    centers = self._swap(level, nodes)
            if centers is None:
                program = class_program(self.node, self.sample, classes, table)
                choose = balls(np.arange(len(firsts)), firsts, self.lengths.between)
                tree = CoverTree(self.search, choose, self.most, nodes)
                if steps := tree.steps(program):
                    packed = pack(classes, width=2 if len(firsts) < 30_000 else 4)
                    sample = {"order": self.sample.tolist(), "classes": packed}
                    return level_leaf("cover", level) | sample | {"steps": steps}
                if tree.best is None:
                    return None
                centers = firsts[tree.best[: len(firsts)]]
            self.current = self._completed(centers, level)
            if not self._extend(self.current, level):
                raise TooLarge(f"more than {MAX_CELLS:,} pairs of a row and a centre")
        return None

    def usable(self, level: int | None) -> Array:
        """The centres that may have a cluster below the level."""
        if level not in self._usable:
            usable, rows = np.ones(len(self.every), bool), np.arange(self.problem.n)
            for run in strips(self.every, len(rows)) if self.constrained else ():
                usable[run] = can_open(self.node, serves(self.problem, rows, run, level))
            usable[self.lengths.opened] = True
            self._usable = {level: usable}
        return self._usable[level]

    def _opening_key(self, center: int) -> int:
        """The highest level at which the centre can have no cluster."""
        rows, at = np.arange(self.problem.n), np.array([center])
        found = weighted_keys(self.problem, rows, center_columns(self.problem, at))
        allowed, levels = serves(self.problem, rows, at, None), np.sort(found[:, 0])

        def opens(key: int) -> bool:
            return bool(can_open(self.node, allowed & (found <= key))[0])

        place = bisect_left(levels.tolist(), True, key=opens)
        return int(levels[place]) if place < len(levels) else 0

    def _completed(self, centers: Array, level: int | None, sampling: bool = False) -> Array:
        """These centres, and then farthest first as many more as are allowed."""
        lengths, usable = self.lengths, self.usable(level)
        listed = dict.fromkeys([*lengths.opened.tolist(), *centers[usable[centers]].tolist()])
        centers = np.array(list(listed), np.int64)
        if len(centers) == self.most:
            return centers
        paid = self._nearest(centers)[1]
        while len(centers) < self.most and (room := lengths.room(centers) & usable).any():
            poll()
            free = np.flatnonzero(room)
            # The very farthest are likely to be left out.
            rank = max(len(paid) - 1 - self.problem.outliers, 0)
            far = np.argpartition(paid, rank)[rank : rank + 1]
            centers = np.append(centers, free[lengths.of_groups(far, free)[0].argmin()])
            paid = np.minimum(paid, lengths.of_groups(self.groups, centers[-1:])[:, 0])
            if sampling:
                self.grow(far)
        return centers

    def _nearest(self, centers: Array, level: int | None = None) -> tuple[Array, Array]:
        """Each group's nearest centre, and its length: at least `BEYOND` if none serves it."""
        labels, paid = np.zeros(len(self.groups), np.int64), np.full(len(self.groups), 2 * BEYOND)
        for run in strips(self.groups, len(centers)) if len(centers) else ():
            table = self.lengths.of_groups(run, centers)
            if level is not None:
                missed = ~group_serves(self.node, run, centers, level)
                table[missed] = (table[missed] + 1).clip(max=1e100) * BEYOND
            labels[run], paid[run] = table.argmin(axis=1), table.min(axis=1)
        return labels, paid

    def _extend(self, centers: Array, level: int | None) -> bool:
        """Serve all groups from these centres. False if neither the sample nor the best changes."""
        self._widen_pool(centers)
        labels, paid = self._nearest(centers)
        # Floats usually show that some groups are missed.
        worst = self._farthest(labels, paid)
        missed = worst[~group_serves(self.node, worst, centers, level).any(axis=1)]
        if self._may_leave(missed) and level is not None:
            labels, paid = self._nearest(centers, level)
            missed = np.flatnonzero(paid >= BEYOND)
        if not self._may_leave(missed) or not len(centers):
            worst = self._farthest(labels, paid)
            return self.grow(worst[np.isin(worst, missed)])
        for _ in range(2):
            kept = self._keep_if_best(centers, labels, paid)
            if not kept or self.constrained or len(paid) > MANY_ROWS:
                break
            rows = self._trimmed(labels, paid)[self.node.group_of]
            centers = self._completed(self.lengths.recenter(rows, centers), level)
            labels, paid = self._nearest(centers)
        return self.beats(level)

    def _may_leave(self, groups: Array) -> bool:
        return len(groups) <= self.problem.outliers and bool(self.node.may_leave[groups].all())

    def _trimmed(self, labels: Array, paid: Array) -> Array:
        """The labels, with the farthest groups left out."""
        labels, free = labels.copy(), np.flatnonzero(self.node.may_leave)
        spare = min(self.problem.outliers, len(labels) - (1 if self.problem.sites else self.most))
        labels[free[np.argsort(-paid[free], kind="stable")[: max(spare, 0)]]] = -1
        return labels

    def _farthest(self, labels: Array, paid: Array) -> Array:
        """The farthest group of each cluster, and those that would be left out."""
        labels = self._trimmed(labels, paid)
        tops = np.zeros(labels.max() + 2)
        np.maximum.at(tops, labels, paid)
        farthest = np.flatnonzero(paid == tops[labels])
        farthest = farthest[np.unique(labels[farthest], return_index=True)[1]]
        return np.union1d(farthest, np.flatnonzero(labels < 0))

    def _keep_if_best(self, centers: Array, labels: Array, paid: Array) -> bool:
        """Take a solution for all groups if it is the best so far."""
        problem, labels = self.problem, self._trimmed(labels, paid)
        if (paid[labels >= 0] >= BEYOND).any():
            return False
        rows, columns = labels[self.node.group_of], center_columns(problem, centers)
        parts = [(c, part) for c, part in enumerate(clusters_of(rows)) if len(part)]
        key = max(radius(problem, part, columns[c]) for c, part in parts)
        if self.constrained:
            chosen = (centers[c] for c, _ in parts if centers[c] not in self.lengths.opened)
            key = max([key, *map(self._opening_key, chosen)])
        if self.high is not None and key >= self.high:
            return False
        self.high, self.centers, self.labels = key, centers, rows
        self.search.checkpoint.save(["centers", self.node.path], centers)
        if problem.sites:
            self.search.offer(np.append(centers, -1)[rows])
        else:
            labels[self.node.group_of[centers]] = np.arange(len(centers))
            self.search.offer(labels[self.node.group_of])
        return True

    def _widen_pool(self, centers: Array) -> None:
        if len(self.every) > POOL and len(centers := centers[: POOL // NEIGHBORS]):
            if self._tree:
                found = self._tree.query(self._tree.data[centers], NEIGHBORS)[1]
            else:
                found = self.lengths.between(centers, self.every).argpartition(NEIGHBORS)
            self.pool = np.union1d(self.pool, found[:, :NEIGHBORS])

    @cached_property
    def _tree(self) -> "KDTree | None":
        """Finds neighbours among many centres."""
        if len(self.every) <= POOL or self.problem.precomputed:
            return None
        from scipy.spatial import KDTree

        cells = grid_of(self.problem).cells[center_columns(self.problem, self.every), :-2]
        return KDTree(cells, BLOCK // 8, compact_nodes=False, balanced_tree=False)

    def _dominators(self, centers: Array, level: int | None) -> tuple[Array, Array]:
        """For each centre the place of one that serves no less, and the groups that each serves."""
        table = group_serves(self.node, self.sample, centers, level)
        table[:, ~self.usable(level)[centers]] = False
        quota_ids, dominator = self.quota_ids[centers], np.arange(len(centers))
        varied = table[table.any(axis=1) & ~table.all(axis=1)]
        words = np.zeros((len(centers), len(varied) // 64 * 8 + 8), np.uint8)
        words[:, : -(-len(varied) // 8)] = np.packbits(varied, axis=0).T
        order = np.argsort(-varied.sum(axis=0), kind="stable")
        for quota in np.unique(quota_ids):
            dominators(words.view(np.uint64), order[quota_ids[order] == quota], dominator)
        return dominator, table

    def _swap(self, level: int | None, nodes: float) -> Array | None:
        """Centres that cover the sample, if local search finds them."""
        if self._too_many_open() or not len(self.current):
            return None
        pool = np.unique(np.concatenate([self.pool, self.spread, self.current]))
        dominator, table = self._dominators(pool, level)
        kept, place = np.unique(dominator, return_inverse=True)
        if len(self.pool) > 3 * POOL:
            self.pool = pool[kept]
        table = table.take(kept, axis=1)
        lists = _sparse_lines(np.ascontiguousarray(table.T)), _sparse_lines(table)
        chosen, weights = place[pool.searchsorted(self.current)], np.ones(len(table), np.int64)
        quotas = np.array([self.most + 1, *(min(x, self.most) for x in self.lengths.quotas)])
        given = *lists, chosen, len(self.lengths.opened), self.lengths.quota[pool[kept]] + 1, quotas
        spare, free = self.problem.outliers, self.node.may_leave[self.sample]
        work = search_work(min(WORK, 30 * len(lists[0][1])) * self.most, nodes)
        for done in range(0, work, SLICE):
            seed, part = int(self.rng.integers(2**31)), min(SLICE, work - done)
            if swap_centers(*given, weights, free, spare, part, seed):
                return np.asarray(pool[kept[chosen]])
            if self.search.finished:
                break
        return None

    def _classes(self, level: int | None) -> tuple[Array, Array, Array]:
        """The class of every centre, one member of each, and the groups that each class serves."""
        usable, dominator = self.usable(level), self.every.copy()
        order = self._tree.indices if self._tree else self.every
        for block in np.split(order, range(BLOCK, len(order), BLOCK)):
            poll()
            dominator[block] = block[self._dominators(block, level)[0]]
        left = np.unique(dominator[usable])
        if len(left) * len(self.sample) > 10 * MAX_CELLS:
            return self._joined(level, dominator, left)
        dominator[left] = left[self._dominators(left, level)[0]]
        dominator = dominator[dominator]
        if len(left := np.unique(dominator[usable])) * len(self.sample) > MAX_CELLS:
            return self._joined(level, dominator, left)
        classes = np.where(usable, left.searchsorted(dominator), -1)
        return classes, left, group_serves(self.node, self.sample, left, level) & usable[left]

    def _joined(
        self, level: int | None, dominator: Array, left: Array
    ) -> tuple[Array, Array, Array]:
        """Fewer classes, each of all the centres that are nearest to one of some seeds."""
        seeds = self.rng.permutation(left)[: MAX_CELLS // len(self.sample) // 4]
        firsts = np.union1d(seeds, left[np.unique(self.quota_ids[left], return_index=True)[1]])
        classes = np.full(len(self.every), -1)
        table = np.zeros((len(firsts), len(self.sample)), bool)
        for run in strips(left, len(firsts)):
            away = self.lengths.between(run, firsts)
            away[self.quota_ids[run, None] != self.quota_ids[firsts]] = np.inf
            classes[run] = away.argmin(axis=1)
            np.logical_or.at(
                table, classes[run], group_serves(self.node, self.sample, run, level).T
            )
        return np.where(self.usable(level), classes[dominator], -1), firsts, table.T


def _sparse_lines(table: Array) -> tuple[Array, Array]:
    """Where each line starts among the true entries, and their places in their lines."""
    places = np.flatnonzero(table)
    starts = places.searchsorted(np.arange(len(table) + 1) * table.shape[1])
    return starts, (places % table.shape[1]).astype(np.int32)
