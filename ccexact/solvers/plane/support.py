"""The support-line search: branch and bound over cones of directions and runs of sizes.

The centred sums of the m-subsets span a polytope, and the best cluster is its farthest vertex. A
support plane of the polytope costs one selection. A cone is cut for as long as its support planes
leave room beyond the best vertex so far; the cones that remain are the certificate.
"""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import Any

from flint import fmpq

from ccexact.checker.dual.plane import Cone, Vector, dot, halves, orthants, reach
from ccexact.checker.fields import Step
from ccexact.model.numbers import Array
from ccexact.solvers.plane.cloud import Candidate, PointCloud, Pool, Selector, Top


@dataclass(frozen=True)
class Box:
    """The clusters with one of `sizes` whose centred sum is in `cone`.

    `tops` has the highest rows along each ray at the middle size. The gain is at most `bound`, and
    at most `middle_bound` at that size. `tree` receives the step and the subtrees of a cut.
    """

    cone: Cone
    sizes: Array
    pool: Pool
    tops: Sequence[Top]
    bound: fmpq
    middle_bound: fmpq
    tree: list[Any] = field(default_factory=list)


class Fan:
    """Iterating yields the best cluster so far, and ends when that is the optimum.

    `sizes` ascend, and hold n − m along with each m, so half of all directions are enough.
    """

    def __init__(self, cloud: PointCloud, sizes: Array) -> None:
        self.cloud, self.sizes = cloud, sizes
        self.best = Candidate(0, (), fmpq(-1))
        self._trees: list[list[Any]] = []

    def __iter__(self) -> Iterator[Candidate]:
        heap: list[tuple[fmpq, int, Box]] = []
        order = count()
        rows = Selector(self.cloud, self.cloud.everything, self.cloud.floats)
        trees = self._trees
        new: Iterator[Box] = (self._box(rows, cone, self.sizes) for cone in orthants(self.cloud.d))
        while True:
            for box in new:
                trees.append(box.tree)
                if box.bound > self.best.gain:
                    heapq.heappush(heap, (-box.bound, next(order), box))
                yield self.best
            if not heap or -heap[0][0] <= self.best.gain:
                return
            box = heapq.heappop(heap)[2]
            trees, new = box.tree, self._cut(box)

    def proof(self) -> list[Step]:
        """The finished fan, as the rule `plane` reads it. Runs the search if nothing has yet."""
        if not self._trees:
            deque(self, maxlen=0)
        return self.proof_so_far()

    def proof_so_far(self) -> list[Step]:
        """The fan as it stands, which proves a lower bound. A cut that is half done is left out."""
        unopened = len(orthants(self.cloud.d)) - len(self._trees)
        fan, waiting = [], [*self._trees, *[[]] * unopened][::-1]
        while waiting:
            tree = waiting.pop()
            if len(tree) == 3:
                step, first, second = tree
                fan.append(step)
                waiting += [second, first]
            else:
                fan.append("cap")
        return [{"rule": "plane", "fan": fan}]

    def _cut(self, box: Box) -> Iterator[Box]:
        cone, sizes, half = box.cone, box.sizes, len(box.sizes) // 2
        pivots = [top.last for top in box.tops]
        rows = Selector(self.cloud, box.pool).narrowed(cone, pivots, int(sizes[0]), int(sizes[-1]))
        # Cut whichever accounts for more of the distance from the box's own clusters to its bound.
        found = max(self.cloud.candidate(int(sizes[half]), top.total).gain for top in box.tops)
        if half and box.bound - box.middle_bound > box.middle_bound - found:
            box.tree.append("sizes")
            yield self._box(rows, cone, sizes[:half])
            yield self._box(rows, cone, sizes[half:])
            return
        i, j = max(
            combinations(range(len(cone)), 2), key=lambda pair: _squared_distance(cone, *pair)
        )
        box.tree.append([i, j])
        parts = halves(cone, i, j)
        top = self._top(rows, parts[0][i], int(sizes[half]))
        for k, part in zip((i, j), parts, strict=True):
            yield self._box(rows, part, sizes, [*box.tops[:k], top, *box.tops[k + 1 :]])

    def _top(self, rows: Selector, ray: Vector, size: int) -> Top:
        top = rows.top(ray, size)
        found = self.cloud.candidate(size, top.total)
        if found.gain > self.best.gain:
            self.best = found
        return top

    def _box(self, rows: Selector, cone: Cone, sizes: Array, tops: Sequence[Top] = ()) -> Box:
        cloud, n = self.cloud, self.cloud.n
        low, middle, high = int(sizes[0]), int(sizes[len(sizes) // 2]), int(sizes[-1])
        tops = tops or [self._top(rows, ray, middle) for ray in cone]
        # The height of the top m rows is concave in m, so it stays under its tangent.
        tangents = [
            (
                dot(ray, top.total),
                dot(ray, cloud.columns(top.last).tolist()),
                dot(ray, cloud.total),
            )
            for ray, top in zip(cone, tops, strict=True)
        ]
        bounds = {
            m: reach(cone, [n * (at + (m - middle) * slope) - m * t for at, slope, t in tangents])
            / (m * (n - m))
            for m in {low, middle, high}
        }
        return Box(cone, sizes, rows.pool, tops, max(bounds[low], bounds[high]), bounds[middle])


def _squared_distance(cone: Cone, i: int, j: int) -> int:
    return sum((a - b) ** 2 for a, b in zip(cone[i], cone[j], strict=True))
