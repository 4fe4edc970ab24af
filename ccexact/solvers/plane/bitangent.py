"""Lin's sweep: turn a line that cuts off m points, and swap the two points of each bitangent.

Through half a turn the cluster is the m highest rows by y − slope·x, so only its lower hull and the
upper hull of the other rows matter. Among rows with one x, the cluster always has the highest.
Each hull therefore sees one row for each x, and duplicates need no special care.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from ccexact.checker.dual.plane import Vector
from ccexact.model.errors import InputError
from ccexact.model.numbers import integer
from ccexact.solvers.plane.cloud import Candidate, PointCloud, read_points
from ccexact.solvers.plane.hull import UpperHull

MAX_ROWS = 100_000


@dataclass(frozen=True)
class SweepStep:
    """One step of `bitangent_sweep`: a cluster that a line cuts off.

    Attributes:
        entering: The rows that join the cluster. In the first step that is all of it. After that
            it is one row, and the line passes through it and the row that leaves.
        leaving: The row that leaves the cluster. There is none in the first step.
        normal: An integer vector across the line, towards the cluster. It turns anticlockwise
            from (1, 0).
        cost: The exact cost of the two clusters after the step.

    Examples:
        >>> import ccexact as cc
        >>> first = next(cc.bitangent_sweep([(0, 0), (1, 0), (4, 4), (5, 4)], 2))
        >>> first.entering, first.leaving, first.cost
        ((2, 3), (), Fraction(1, 1))
    """

    entering: tuple[int, ...]
    leaving: tuple[int, ...]
    normal: tuple[int, int]
    cost: Fraction


Swap = tuple[tuple[int, ...], tuple[int, ...], tuple[int, int]]


def bitangent_sweep(points: object, size: int) -> Iterator[SweepStep]:
    """Visit every cluster of `size` points that a line cuts off, one swap at a time.

    The least cost among the steps is the exact optimum of 2-means for the sizes `size` and
    n − `size`. This is Lin's algorithm: the line turns until it touches the convex hulls of both
    clusters, and the two points that it touches change sides. With dynamic hulls a step takes
    O(log² n), and points in general position have O(n·size^(1/3)) steps.

    Parameters:
        points: From 2 to 100,000 points, in one or two dimensions.
        size: The size of one cluster, from 1 to n − 1.

    Returns:
        The steps, the last of which returns to the first cluster.

    Examples:
        >>> import ccexact as cc
        >>> steps = list(cc.bitangent_sweep([(0, 0), (1, 0), (0, 1), (4, 4), (5, 4)], 2))
        >>> print(steps[0].entering, min(step.cost for step in steps))
        (3, 4) 11/6
    """
    cloud = PointCloud(read_points(points, "the bitangent sweep", 2, MAX_ROWS))
    size = integer(size, "size", 1)
    if size >= cloud.n:
        raise InputError(f"size must be below the number of points, {cloud.n}, not {size}")
    return (SweepStep(*swap, cloud.cost(found)) for swap, found in sweep(cloud, size))


def sweep(cloud: PointCloud, size: int) -> Iterator[tuple[Swap, Candidate]]:
    """Each swap, with the cluster that it leaves. Its sum is updated in constant time."""
    xs, ys = (axis.tolist() for axis in cloud.plane())
    x = y = 0
    for swap in _swaps(xs, ys, size):
        for rows, sign in zip(swap[:2], (1, -1), strict=True):
            for row in rows:
                x, y = x + sign * xs[row], y + sign * ys[row]
        total: Vector = (x, y)[: cloud.d]
        yield swap, cloud.candidate(size, total)


def _swaps(xs: list[int], ys: list[int], size: int) -> Iterator[Swap]:
    order = sorted(range(len(xs)), key=lambda row: (xs[row], ys[row]))
    cluster = set(order[-size:])
    yield tuple(sorted(cluster)), (), (1, 0)
    for sign in (1, -1):
        turn = _HalfTurn([sign * x for x in xs], [sign * y for y in ys], order, cluster)
        for entering, leaving in turn:
            normal = (ys[entering] - ys[leaving], xs[leaving] - xs[entering])
            yield (entering,), (leaving,), normal
        # The line is now vertical, and the rows on it change places end for end.
        order.reverse()
        after = set(order[-size:])
        leavers = [row for row in order if row in cluster and row not in after]
        newcomers = [row for row in reversed(order) if row in after and row not in cluster]
        for entering, leaving in zip(newcomers, leavers, strict=True):
            yield (entering,), (leaving,), (-sign, 0)
        cluster = after


class _HalfTurn:
    """The swaps, as (entering, leaving), while the slope runs from −∞ to ∞. Updates `cluster`."""

    def __init__(
        self, xs: Sequence[int], ys: Sequence[int], order: Sequence[int], cluster: set[int]
    ) -> None:
        self.ys, self.cluster = ys, cluster
        self.columns = [list(rows) for _, rows in groupby(order, xs.__getitem__)]
        column_xs = [xs[rows[0]] for rows in self.columns]
        self.column_at = {x: column for column, x in enumerate(column_xs)}
        # In each column, the rows from this place upwards are in the cluster.
        self.cuts = [sum(row not in cluster for row in rows) for rows in self.columns]
        below, above = zip(*map(self._ends, range(len(self.columns))), strict=True)
        self.outside = UpperHull(column_xs, below)
        # Upside down, so that its upper hull is the cluster's lower hull.
        self.inside = UpperHull(column_xs, above)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        while columns := self._bitangent():
            left, right = columns
            self.cuts[left] -= 1
            entering = self.columns[left][self.cuts[left]]
            leaving = self.columns[right][self.cuts[right]]
            self.cuts[right] += 1
            for column in columns:
                below, above = self._ends(column)
                self.outside.set(column, below)
                self.inside.set(column, above)
            self.cluster ^= {entering, leaving}
            yield entering, leaving

    def _ends(self, column: int) -> tuple[int | None, int | None]:
        """The y of the highest row outside the cluster, and the −y of the lowest row inside."""
        rows, cut = self.columns[column], self.cuts[column]
        return (
            self.ys[rows[cut - 1]] if cut else None,
            -self.ys[rows[cut]] if cut < len(rows) else None,
        )

    def _bitangent(self) -> tuple[int, int] | None:
        """The columns where the steepest separating line touches the others and the cluster.

        A slope is too steep if some row outside rises above a row of the cluster to its right.
        That test steers a binary search over the edges of each hull.
        """
        (ax, ay), (bx, by), parts = self.inside.root
        while parts:
            run, rise = bx - ax, ay - by
            x, y = self.outside.highest(run, rise)
            too_steep = x < ax and (y + ay) * run > (x - ax) * rise
            (ax, ay), (bx, by), parts = parts[not too_steep]
        (cx, cy), (dx, dy), parts = self.outside.root
        while parts:
            too_steep = dx < ax and (dy + ay) * (dx - cx) > (dx - ax) * (dy - cy)
            (cx, cy), (dx, dy), parts = parts[too_steep]
        return (self.column_at[cx], self.column_at[ax]) if cx < ax else None
