"""A node of the proof tree: the feasible clusterings that agree with the decisions above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.budget import earn, reserve
from ccexact.model.cluster_types import ClusterType, between, cluster_counts, cluster_types_for
from ccexact.model.constraints.constraint import Pairs
from ccexact.model.labels import clusters_of, renumbered
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

if TYPE_CHECKING:
    from ccexact.checker.branching import Disjunction


@dataclass(frozen=True)
class Node:
    """Rows known to be together form a group. Groups are numbered by their first rows."""

    problem: Problem
    path: tuple[tuple["Disjunction", bool], ...] = ()

    def child(self, branching: "Disjunction", answer: bool) -> "Node":
        return Node(self.problem, (*self.path, (branching, answer)))

    def decided(self, question: str, answer: bool) -> list[tuple[int, int]]:
        return [(s.a, s.b) for s, given in self.path if s.question == question and given == answer]

    def _pairs(self, together: bool) -> Pairs:
        """The pairs of rows that the path puts together, or apart."""
        if not (twins := self.decided("twins", together)):
            return self.decided("together", together)
        from ccexact.checker.symmetry import implied_pairs

        return [*self.decided("together", together), *implied_pairs(self.problem, twins, together)]

    @cached_property
    def group_of(self) -> Array:
        if not (pairs := [*self.problem.together, *self._pairs(True)]):
            return np.arange(self.problem.n)
        parent = list(range(self.problem.n))

        def root(i: int) -> int:
            while parent[i] != i:
                parent[i] = parent[parent[i]]
                i = parent[i]
            return i

        for i, j in pairs:
            parent[root(i)] = root(j)
        return renumbered([root(i) for i in range(self.problem.n)])

    @cached_property
    def groups(self) -> list[Array]:
        return clusters_of(self.group_of)

    @cached_property
    def group_sizes(self) -> Array:
        """The number of rows in each group."""
        return np.bincount(self.group_of)

    @cached_property
    def firsts(self) -> Array:
        """The first row of each group."""
        return np.unique(self.group_of, return_index=True)[1]

    def by_group(self, table: Array, combine: np.ufunc) -> Array:
        """Join the lines of a table, one for each row, into one for each group."""
        starts = np.cumsum(self.group_sizes) - self.group_sizes
        joined: Array = combine.reduceat(table[np.concatenate(self.groups)], starts)
        return joined

    @cached_property
    def apart(self) -> set[tuple[int, int]]:
        """The pairs of groups known not to share a cluster, in both orders."""
        group = self.group_of.tolist()
        found = {(group[i], group[j]) for i, j in (*self.problem.apart, *self._pairs(False))}
        return found | {(h, g) for g, h in found}

    def apart_table(self) -> Array:
        table = np.zeros((len(self.groups),) * 2, bool)
        table[tuple(np.array(list(self.apart), np.int64).reshape(-1, 2).T)] = True
        return table

    @cached_property
    def may_leave(self) -> Array:
        """Which groups may be left out as outliers. Each is a single row."""
        free = np.full(len(self.group_sizes), self.problem.outliers > 0)
        kept = [*self.problem.together, *self.decided("together", True)]
        kept += self.decided("kind", True) + self.decided("size", False)
        free[self.group_of[[row for row, _ in kept]]] = False
        return free

    @cached_property
    def count(self) -> range:
        """The possible numbers of clusters."""
        counts = cluster_counts(self.problem)
        low, high = [counts.start], [counts.stop - 1, len(self.group_sizes)]
        low += [b + 1 for _, b in self.decided("count", False)]
        high += [b for _, b in self.decided("count", True)]
        return range(max(low), min(high) + 1)

    @cached_property
    def cluster_types(self) -> tuple[ClusterType, ...]:
        if self.problem.exact_k is None and len(self.count) == 1:
            return cluster_types_for(self.problem, self.count[0])
        return self.problem.cluster_types

    def count_of(self, ctype: int) -> range:
        """The possible numbers of clusters of one type."""
        listed = len(self.cluster_types[ctype].clusters)
        return range(listed, listed + 1) if listed else self.count

    @cached_property
    def limit_values(self) -> list[list[Array]]:
        """For each type and each of its limits, what each group adds."""
        return [
            [self.by_group(np.array(x.values, object), np.add) for x in ctype.limits]
            for ctype in self.cluster_types
        ]

    @cached_property
    def sizes(self) -> list[list[Sequence[int]]]:
        """For each type and group, the sizes that the group's cluster may have as that type."""
        group, low = self.group_of, self.group_sizes.copy()
        high, base = np.full(len(low), self.problem.n), self.problem.n + 1
        for row, size in self.decided("size", True):
            high[group[row]] = min(high[group[row]], size)
        for row, size in self.decided("size", False):
            low[group[row]] = max(low[group[row]], size + 1)
        ranges, which = np.unique(low * base + high, return_inverse=True)
        table: list[list[Sequence[int]]] = []
        for s, ctype in enumerate(self.cluster_types):
            earn()
            gaps = 0 if isinstance(ctype.sizes, range) else len(ctype.sizes)
            reserve((s + 1) * (len(low) + len(ranges) * gaps), "the groups' sizes", each=8)
            sizes = (between(ctype.sizes, *divmod(x, base)) for x in ranges.tolist())
            barred = {group[row] for row, other in self.decided("kind", True) if other != s}
            barred |= {group[row] for row, other in self.decided("kind", False) if other == s}
            for limit, values in zip(ctype.limits, self.limit_values[s], strict=True):
                least = np.maximum(values, 0) + np.minimum(values, 0).sum()
                barred |= set(np.flatnonzero(least > limit.cap))
            if self.problem.outliers:
                barred |= {g for g, h in self.apart if g == h}
            table.append(np.fromiter(sizes, object)[which].tolist())
            for g in barred:
                table[-1][g] = ()
        return table
