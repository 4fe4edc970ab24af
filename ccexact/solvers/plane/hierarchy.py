"""Divisive hierarchical clustering, each split the exact optimum for its allowed sizes."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import combinations

import numpy as np

from ccexact.checker.dual.plane import MAX_DIMENSION
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Array, Number, exact, integer
from ccexact.solvers.plane.cloud import Candidate, PointCloud, read_points
from ccexact.solvers.plane.support import Fan

# Up to here, trying every subset is quicker than a fan.
TINY = 9


def divisive_linkage(
    points: object,
    min_fraction: Number | None = None,
    *,
    sizes: Callable[[int], Iterable[int]] | None = None,
) -> Array:
    """Build a hierarchy from the top, in which each split is the exact optimum of 2-means.

    The tree as a whole is greedy: cutting it into three or more clusters need not give the
    optimum for that k.

    Parameters:
        points: At least two points, in up to three dimensions.
        min_fraction: Each part of a cluster of n points has at least ⌊`min_fraction`·n⌋ of them.
            The default, 1/2, halves each cluster, and 0 is plain 2-means.
        sizes: Instead, a function of n that lists the sizes that one part may have. Those outside
            1 to n − 1 are skipped.

    Returns:
        A linkage matrix for `scipy.cluster.hierarchy`. A cluster's height is its k-means cost,
        rounded to a float, so heights never fall towards the root.

    Examples:
        >>> import ccexact as cc
        >>> cc.divisive_linkage([0, 1, 10, 12]).tolist()
        [[0.0, 1.0, 0.5, 2.0], [2.0, 3.0, 2.0, 2.0], [4.0, 5.0, 112.75, 4.0]]
    """
    matrix = read_points(points, "divisive clustering", MAX_DIMENSION, None)
    if sizes is not None and min_fraction is not None:
        raise InputError("give min_fraction or sizes, not both")
    if sizes is not None and not callable(sizes):
        raise InputError("sizes must be a function from a cluster's size to the sizes of a part")
    share = exact("1/2" if min_fraction is None else min_fraction, "min_fraction")
    if not 0 <= share <= Fraction(1, 2):
        raise InputError(f"min_fraction must be from 0 to 1/2, not {shown(min_fraction)}")
    n = len(matrix)
    # Clusters are numbered from n on as they are met, and again once they are in order of height.
    waiting, met = deque([np.arange(n)]), n + 1
    merges = []
    while waiting:
        rows = waiting.popleft()
        cloud = PointCloud(matrix.take(rows))
        height = _height(cloud.scatter)
        labels = cloud.labels(_best(cloud, _part_sizes(len(rows), share, sizes)))
        children = []
        for part in (rows[labels == 0], rows[labels == 1]):
            children.append(met if len(part) > 1 else part[0])
            if len(part) > 1:
                waiting.append(part)
                met += 1
        merges.append((*children, height, len(rows)))
    linkage = np.array(merges, dtype=float)
    # A part costs no more than its cluster and is smaller, so it comes first.
    order = np.lexsort((linkage[:, 3], linkage[:, 2]))
    numbers = np.concatenate([np.arange(n), n + np.argsort(order)])
    linkage[:, :2] = np.sort(numbers[linkage[:, :2].astype(np.int64)], axis=1)
    return linkage[order]


def _height(cost: Fraction) -> float:
    try:
        return float(cost)
    except OverflowError:
        raise InputError("the costs are too large for the floats of a linkage matrix") from None


def _part_sizes(n: int, share: Fraction, sizes: Callable[[int], Iterable[int]] | None) -> Array:
    if sizes is None:
        least = max(math.floor(share * n), 1)
        return np.arange(least, n - least + 1)
    given = sizes(n)
    if not isinstance(given, Iterable):
        raise InputError(f"sizes({n}) must be a list, not {shown(given)}")
    # A rule such as n − 3 leaves the possible sizes once clusters are small.
    listed = [m for m in (integer(m, f"sizes({n})", -sys.maxsize) for m in given) if 0 < m < n]
    if not listed:
        raise InputError(f"sizes({n}) has no size from 1 to {n - 1}")
    return np.union1d(listed, n - np.array(listed))


def _best(cloud: PointCloud, sizes: Array) -> Candidate:
    if cloud.n > TINY:
        return deque(Fan(cloud, sizes), maxlen=1)[0]
    rows = cloud.exact.T.tolist()
    candidates = (
        cloud.candidate(size, [sum(axis) for axis in zip(*subset, strict=True)])
        for size in sizes[sizes <= cloud.n // 2].tolist()
        for subset in combinations(rows, size)
    )
    return max(candidates, key=lambda found: found.gain)
