"""Try every partition of the node's groups, dropping those that already cost too much."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ccexact.checker.fields import Step, get, rational, require, within_limit
from ccexact.checker.masks import apart_masks, permutation
from ccexact.checker.node import Node
from ccexact.checker.tree import Bound, excluded_in
from ccexact.model.clustering import compare, numbered, violations
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

MAX_GROUPS = 500
MAX_STEPS = 20_000_000
_GRID = 2**48
_CACHE = 500_000


def bound(node: Node, leaf: Step) -> Bound:
    claimed = math.inf if get(leaf, "bound") is None else rational(leaf["bound"])
    within_limit(len(node.groups), MAX_GROUPS, "groups to exhaust")
    order = permutation(get(leaf, "order"), len(node.groups))
    left_out = {labels.tobytes() for labels in excluded_in(node.problem, leaf)}
    for steps, labels in enumerate(Walk(node, order, claimed)):
        within_limit(steps + 1, MAX_STEPS, "steps to exhaust")
        poll()
        if labels is not None and labels.tobytes() not in left_out:
            sign = compare(node.problem, labels, claimed) if isinstance(claimed, Fraction) else -1
            require(sign in (0, 1), "a clustering beats the bound")
    return claimed


def _earlier_copies(node: Node, order: Sequence[int]) -> dict[int, int]:
    """Where fault-tolerant copies can swap, each one's predecessor in the order, as a bit."""
    stated = [constraint for constraint in node.problem.constraints if not constraint.anonymous]
    whole = not node.path and not node.problem.outliers and len(order) == node.problem.n
    if not (whole and len(stated) == 1 and node.problem.named("fault_tolerant")):
        return {}
    runs = [sorted(x, key=order.index) for x in node.problem.named("fault_tolerant")[0].classes()]
    return {b: 1 << a for run in runs for a, b in pairwise(run)}


class Walk:
    """Yields each feasible clustering that may cost less than `limit`, and None at other steps.

    `limit` may be lowered on the way. Sets of groups are bit masks.
    """

    def __init__(self, node: Node, order: Sequence[int], limit: Bound) -> None:
        self.node, self.order, self.limit = node, order, limit
        sizes = [ctype.sizes for ctype in node.cluster_types if ctype.sizes] or [range(1)]
        self.smallest, self.largest = min(s[0] for s in sizes), max(s[-1] for s in sizes)
        self.group_sizes = node.group_sizes.tolist()
        self.cannot_links = apart_masks(node)
        self.combine = max if node.problem.objective.bottleneck else sum
        self.earlier_copy = _earlier_copies(node, order)
        self.may_leave = node.may_leave.tolist()
        # Each soft link, under the later of its two groups: (other group, joins, penalty).
        self.links: list[list[tuple[int, bool, Fraction]]] = [[] for _ in order]
        for i, j, joins, penalty in node.problem.soft_links:
            g, h = sorted(node.group_of[[i, j]].tolist(), key=order.index)
            self.links[h].append((g, joins, penalty))

    @property
    def limit(self) -> Bound:
        return self._limit

    @limit.setter
    def limit(self, value: Bound) -> None:
        self._limit = value
        self._shares: dict[int, int] = {}

    def __iter__(self) -> Iterator[Array | None]:
        if self.node.count and self.limit > 0:
            yield from self._extend([], [], self.node.problem.n, 0, 0)

    def _share(self, cluster: int) -> int:
        """The least cost of any cluster around this one, in steps of limit/_GRID, rounded down."""
        if not isinstance(self.limit, Fraction):
            return 0
        if cluster not in self._shares:
            if len(self._shares) > _CACHE:
                self._shares.clear()
            rows = np.concatenate([r for g, r in enumerate(self.node.groups) if cluster >> g & 1])
            least = self.node.problem.objective.floor_cost(self.node.problem, np.sort(rows))
            self._shares[cluster] = least * _GRID // self.limit if self.limit else _GRID
        return self._shares[cluster]

    def _paid(self, g: int, cluster: int) -> Fraction | int:
        """The penalties that fall due when group g completes this set, or is left out of all."""
        return sum(price for h, joins, price in self.links[g] if cluster >> h & 1 != joins)

    def _extend(
        self,
        clusters: list[int],
        sizes: list[int],
        rows_left: int,
        depth: int,
        paid: Fraction | int,
    ) -> Iterator[Array | None]:
        unopened = max(self.node.count[0] - len(clusters), 0)
        wanted = sum(max(self.smallest - size, 0) for size in sizes) + unopened * self.smallest
        short = wanted > rows_left or unopened > len(self.order) - depth
        room = _GRID
        if paid and isinstance(self.limit, Fraction):
            room -= paid * _GRID // self.limit if self.limit else _GRID
        if short or (clusters and self.combine(map(self._share, clusters)) >= room):
            yield None
        elif depth == len(self.order):
            yield self._feasible(clusters)
        else:
            yield None
            g = self.order[depth]
            added = self.group_sizes[g]
            copy = self.earlier_copy.get(g, 0)
            first = next((c for c, cluster in enumerate(clusters) if cluster & copy), 0)
            for c in range(first, min(len(clusters) + 1, self.node.count[-1])):
                cluster, size = (clusters[c], sizes[c]) if c < len(clusters) else (0, 0)
                if size + added <= self.largest and not (cluster | 1 << g) & self.cannot_links[g]:
                    yield from self._extend(
                        [*clusters[:c], cluster | 1 << g, *clusters[c + 1 :]],
                        [*sizes[:c], size + added, *sizes[c + 1 :]],
                        rows_left - added,
                        depth + 1,
                        paid + self._paid(g, cluster | 1 << g),
                    )
            left_out = self.node.problem.n - rows_left - sum(sizes)
            if self.may_leave[g] and left_out < self.node.problem.outliers:
                due = paid + self._paid(g, 0)
                yield from self._extend(clusters, sizes, rows_left - 1, depth + 1, due)

    def _feasible(self, clusters: list[int]) -> Array | None:
        problem, groups = self.node.problem, range(len(self.order))
        of_group = [next((c for c, x in enumerate(clusters) if x >> g & 1), -1) for g in groups]
        labels = numbered(problem, np.array(of_group)[self.node.group_of])
        return None if violations(problem, labels) else labels
