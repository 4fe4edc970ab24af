"""Lin's Full 2-RCC: the best split of every size at once, by turning a line about each point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from ccexact.model.matrix import widened
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.plane.cloud import Candidate, PointCloud, read_points

MAX_ROWS = 30_000


@dataclass(frozen=True)
class BestSplit:
    """The optimum for the sizes `size` and n − `size`.

    Attributes:
        size: The number of rows in one of the two clusters.
        cost: The exact optimum of 2-means for these sizes.

    Examples:
        >>> import ccexact as cc
        >>> best = cc.all_sizes([0, 1, 5, 6])[1]
        >>> best.size, best.cost
        (2, Fraction(1, 1))
    """

    size: int
    cost: Fraction
    _labels: Callable[[], Array] = field(repr=False, compare=False)

    @cached_property
    def labels(self) -> list[int]:
        """0 for the cluster of `size` rows and 1 for the other, worked out when first asked for."""
        labels: list[int] = self._labels().tolist()
        return labels


def all_sizes(points: object, progress: Callable[[int], None] | None = None) -> list[BestSplit]:
    """Find the exact optimum of 2-means in the plane for every pair of cluster sizes.

    This is Lin's algorithm for Full 2-RCC. It turns a line about each point in turn, and prices
    every cluster that the line cuts off, in O(n² log n) time and O(n) memory. It writes no
    certificate; for one, `solve` the sizes that you want.

    Parameters:
        points: From 2 to 30,000 points, in one or two dimensions.
        progress: Called with the number of points done. It may raise an exception to stop.

    Returns:
        One entry for each size from 1 to ⌊n/2⌋, with that `size`, the exact `cost`, and `labels`
        in which 0 marks the cluster of that size.

    Examples:
        >>> import ccexact as cc
        >>> for split in cc.all_sizes([(0, 0), (1, 0), (0, 1), (4, 4), (5, 4)]):
        ...     print(split.size, split.cost, split.labels)
        1 43/2 [1, 1, 1, 1, 0]
        2 11/6 [1, 1, 1, 0, 0]
    """
    cloud = PointCloud(read_points(points, "solving all sizes at once", 2, MAX_ROWS))
    best: dict[int, Candidate] = {}
    for done, improved in enumerate(improvements(cloud), 1):
        best.update((found.size, found) for found in improved)
        if progress:
            progress(done)

    def split(found: Candidate) -> BestSplit:
        return BestSplit(found.size, cloud.cost(found), partial(cloud.labels, found))

    return [split(best[size]) for size in sorted(best)]


def improvements(cloud: PointCloud) -> Iterator[list[Candidate]]:
    """For each pivot, the clusters of up to n/2 rows that beat all earlier ones of their size.

    The m highest rows by y − slope·x are the rows above a line through the m-th, and that row. As
    the slope grows, rows to the right of this pivot leave, and rows to its left enter.
    """
    n = cloud.n
    x, y = cloud.plane()
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    exact = widened(cloud.exact[:, order], 2 * n * n * cloud.size)
    centered = n * exact - np.array(cloud.total, exact.dtype)[:, None]
    suffixes = np.cumsum(centered[:, ::-1], axis=1)[:, ::-1]
    # Floats only pass over clusters that are shorter than another by more than their errors. With
    # coordinates scaled below 1, a running sum is off by less than (n + 2)·n·2**-53.
    scale = 2 * n * cloud.size + 1
    floats, starts = ((a.astype(object) / scale).astype(float) for a in (centered, suffixes))
    slack = (n + 8) * n * 2.0**-50
    longest = np.zeros(n // 2 + 1)
    longest[0] = np.inf
    squares = np.full(n // 2 + 1, -1, dtype=object)
    signed = np.hstack([centered, -centered])
    for pivot in range(n):
        poll()
        rows = _by_slope(x - x[pivot], y - y[pivot], cloud.size)
        signs = np.where(rows < pivot, 1, -1)
        sizes = _running(np.array(n - pivot), signs)
        smaller = np.minimum(sizes, n - sizes)
        sums = _running(starts[:, pivot], floats.take(rows, axis=1) * signs)
        lengths = np.sqrt((sums * sums).sum(axis=0))
        np.maximum.at(longest, smaller, lengths)
        close = np.flatnonzero(lengths >= longest[smaller] - slack)
        improved = []
        if len(close):
            changes = signed.take(rows + n * (signs < 0), axis=1)
            sums = _running(suffixes[:, pivot], changes)[:, close].astype(object)
            exact_squares = (sums * sums).sum(axis=0)
            for k in np.flatnonzero(exact_squares > squares[smaller[close]]):
                size = int(smaller[close[k]])
                if exact_squares[k] > squares[size]:
                    squares[size] = exact_squares[k]
                    # The other cluster has the opposite sum.
                    side = 1 if size == sizes[close[k]] else -1
                    improved.append(cloud.centered_candidate(size, tuple(side * sums[:, k])))
        yield improved


def _running(start: Array, changes: Array) -> Array:
    """`start`, and its value after each change."""
    return np.cumsum(np.concatenate([start[..., None], changes], axis=-1), axis=-1)


def _by_slope(dx: Array, dy: Array, size: int) -> Array:
    """The rows with dx ≠ 0 in the exact order of dy/dx. No entry is larger than 2·size."""
    rows = np.flatnonzero(dx)
    dx, dy = dx[rows], dy[rows]
    # This grows with the slope, and stays between −1 and 1.
    rise, run = np.where(dx > 0, dy, -dy), abs(dx) + abs(dy)
    keys = (rise / run).astype(float)
    order = np.argsort(keys)
    near = np.diff(keys[order], prepend=-np.inf, append=np.inf) < 2.0**-49
    places = np.flatnonzero(near[:-1] | near[1:])
    if len(places):
        doubtful = order[places]
        # Two different fractions differ by at least one over the product of their denominators.
        bits = 2 * (4 * size).bit_length()
        exact = (widened(rise[doubtful], 2 * size << bits) << bits) // run[doubtful]
        order[places] = doubtful[np.argsort(exact, kind="stable")]
    return rows[order]
