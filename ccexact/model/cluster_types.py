"""Cluster types: the clusters that obey the same constraints are interchangeable."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ccexact.model.budget import earn, reserve

if TYPE_CHECKING:
    from ccexact.model.constraints.base import Limit
    from ccexact.model.problem import Problem


@dataclass(frozen=True)
class ClusterType:
    """Clusters with the same allowed sizes and limits. `clusters` is empty when k is free."""

    clusters: Sequence[int]
    sizes: Sequence[int]
    limits: tuple[Limit, ...]


def between(sizes: Sequence[int], low: int, high: int) -> Sequence[int]:
    """The sizes from `low` to `high`. A run without gaps is always a `range`."""
    kept = sizes[bisect_left(sizes, low) : bisect_right(sizes, high)]
    if not kept:
        return range(0)
    return range(kept[0], kept[-1] + 1) if kept[-1] - kept[0] < len(kept) else tuple(kept)


def cluster_types_for(problem: Problem, k: int | None) -> tuple[ClusterType, ...]:
    """The types when there are k clusters, in order of their first cluster."""
    tracked = problem.tracked_prior is not None
    named = tracked or any(constraint.named_clusters() for constraint in problem.constraints)
    found: dict[tuple[Sequence[int], tuple[Limit, ...], int], list[int]] = {}
    for cluster in range(k if named and k else 1):
        earn()
        sizes, limits = _allowed(problem, k, cluster), list["Limit"]()
        for constraint in problem.constraints:
            limits += constraint.limits(problem, cluster)
            width = len(limits) * problem.n + (0 if isinstance(sizes, range) else len(sizes))
            reserve((len(found) + 1) * width, "the clusters' limits")
        found.setdefault((sizes, tuple(limits), cluster * tracked), []).append(cluster)
    types = [
        ClusterType(tuple(clusters) if named else range(k or 0), sizes, limits)
        for (sizes, limits, _), clusters in found.items()
    ]
    if k is None or not all(ctype.sizes for ctype in types):
        return tuple(types)
    # A cluster holds whatever the others leave.
    spare = problem.n - sum(x.sizes[0] * len(x.clusters) for x in types)
    room = sum(x.sizes[-1] * len(x.clusters) for x in types) - problem.n + problem.outliers
    return tuple(
        ClusterType(x.clusters, between(x.sizes, x.sizes[-1] - room, x.sizes[0] + spare), x.limits)
        for x in types
    )


def _allowed(problem: Problem, k: int | None, cluster: int) -> Sequence[int]:
    allowed: Sequence[int] = range(1, problem.n + 1)
    for constraint in problem.constraints:
        sizes = constraint.sizes(problem.n, k, cluster)
        if constraint.name == "balanced" and k:
            # Balance is among the rows that are kept.
            sizes = range((problem.n - problem.outliers) // k, -(-problem.n // k) + 1)
        if isinstance(sizes, range):
            allowed = between(allowed, sizes.start, sizes.stop - 1)
        elif sizes is not None:
            allowed = between(sorted(set(sizes).intersection(allowed)), 1, problem.n)
    return allowed


def cluster_counts(problem: Problem) -> range:
    """The numbers of clusters that k and the smallest and largest sizes leave possible."""
    ends = [size for x in problem.cluster_types for size in (*x.sizes[:1], *x.sizes[-1:])]
    if not ends:
        return range(0)
    n, k = problem.n, problem.k
    return range(
        max(problem.exact_k or 1, -((problem.outliers - n) // max(ends))),
        min(k or n, n // min(ends)) + 1,
    )
