"""The geometric median of weighted integer points, in integer arithmetic (proofs/centers.md).

Newton's method only suggests centres. Each centre that it tries gives a bound from both sides.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import BITS, ROUGH_BITS, Enclosure
from ccexact.model.reals.padding import padded
from ccexact.model.stopping import poll

MAX_STEPS = 100
MAX_DOUBLINGS = 4
MAX_CONJUGATE_STEPS = 40
MANY_VALUES = 2000


@dataclass(frozen=True, eq=False)
class Cloud:
    """Distinct points in lexicographic order, and their weights, all Python integers."""

    points: Array
    weights: Array

    @classmethod
    def of(cls, points: Sequence[Sequence[int]], weights: Sequence[int]) -> "Cloud":
        totals: dict[tuple[int, ...], int] = defaultdict(int)
        for point, weight in zip(points, weights, strict=True):
            poll()
            totals[tuple(point)] += weight
        order = sorted(totals)
        poll()
        return cls(np.array(order, object), np.array([totals[x] for x in order], object))

    def cost(self, bits: int) -> Enclosure:
        """The least sum of weighted distances."""
        center = self._line_median() if bits <= ROUGH_BITS else self.rational_median
        if center is not None:
            return radicals.root_sum(self.terms(center), bits)
        return self._near[0] if bits == BITS else _descend(self, bits)[0]

    def median(self) -> Sequence[Fraction]:
        """A median, or a rational point that costs within a share of 2**-BITS of one."""
        return self.rational_median or self._near[1]

    def terms(self, center: Sequence[Fraction]) -> list[radicals.Term]:
        """The cost at a centre, as square roots."""
        gaps, scale = self._gaps(center)
        squares = (gaps * gaps).sum(axis=1)
        return [(Fraction(w, scale), x) for w, x in zip(self.weights, squares, strict=True)]

    @cached_property
    def rational_median(self) -> Sequence[Fraction] | None:
        """A median that is one of the points, or has a short denominator."""
        if (center := self._line_median()) is not None:
            return center
        bits, near = BITS, self._near[1]
        if len(self.points) == 4:
            # The diagonals of a quadrilateral cross at a point with a long denominator.
            bits += 8 * int(np.ptp(self.points, axis=0).max()).bit_length()
            near = _descend(self, bits)[1]
        center = [x.limit_denominator(1 << bits // 3) for x in near]
        close = all(
            abs(x - c) * (1 << 3 * bits // 4) < 1 for x, c in zip(near, center, strict=True)
        )
        if close and self._is_median(center):
            return center
        # Where the median only just stays on a point, a search may end beside it.
        gaps, _ = self._gaps(near)
        nearest = np.argmin((gaps * gaps).sum(axis=1))
        # The formula for a triangle's cost needs all its corners ruled out.
        points = self.points if len(self.points) == 3 else self.points[[nearest]]
        return next(filter(self._is_median, ([Fraction(x) for x in p] for p in points)), None)

    @cached_property
    def _near(self) -> tuple[Enclosure, list[Fraction]]:
        return _descend(self, BITS)

    def _gaps(self, center: Sequence[Fraction]) -> tuple[Array, int]:
        scale = math.lcm(*(c.denominator for c in center))
        return np.array([int(c * scale) for c in center], object) - self.points * scale, scale

    def _line_median(self) -> list[Fraction] | None:
        """The median of points on one line, along which they are already in order."""
        first, along = self.points[0], self.points[-1] - self.points[0]
        axis = int(np.argmax(along != 0))
        for point in self.points[1:-1]:
            poll()
            if ((point - first) * along[axis] != along * (point[axis] - first[axis])).any():
                return None
        below = list(accumulate(self.weights))
        return [Fraction(x) for x in self.points[bisect_left(below, (below[-1] + 1) // 2)]]

    def _is_median(self, center: Sequence[Fraction]) -> bool:
        """Whether the pull of the other points is at most the weight at the centre, exactly."""
        gaps, _ = self._gaps(center)
        norms = (gaps * gaps).sum(axis=1)
        held, error = self.weights[norms == 0].sum(), 2 * self.weights.sum()
        poll()
        # Unit vectors times 2**64, with each coordinate off by at most 2.
        units = (gaps << 128) // np.maximum(radicals.floor_roots(norms << 128), 1)[:, None]
        rough = abs(self.weights @ units)
        if sum(max(x - error, 0) ** 2 for x in rough) > held**2 << 128:
            return False
        if sum((x + error) ** 2 for x in rough) <= held**2 << 128:
            return True
        rows = list(zip(self.weights, gaps, norms, strict=True))
        pull = []
        for axis in range(len(center)):
            poll()
            pull.append([(Fraction(w * gap[axis], x), x) for w, gap, x in rows if x])
        if not held:
            return all(map(radicals.is_zero, pull))
        squares = [term for x in map(radicals.collect, pull) for term in radicals.product(x, x)]
        return radicals.sign([*squares, (-(held**2), 1)]) <= 0


class _Probe:
    """What one centre shows. Points and centre are on a grid, and so are `low` and `high`."""

    def __init__(self, points: Array, weights: Array, center: Array, places: int) -> None:
        poll()
        self.center = center
        self.gaps = center - points
        squares = (self.gaps * self.gaps).sum(axis=1)
        poll()
        self.lengths = radicals.floor_roots(squares) + 1
        self.high: int = weights @ self.lengths
        # pulls[i]·gaps[i] is no longer than weights[i]·2**places, which is all the bound needs.
        self.pulls = (weights << places) // self.lengths
        self.nearest = int(self.lengths.argmin())
        self.held = 0 if squares[self.nearest] else weights[self.nearest] << places
        if self.held:
            self.pulls[self.nearest] = 0
        poll()
        self.gradient = self.pulls @ self.gaps
        self.excess = max(math.isqrt(self.gradient @ self.gradient) + 1 - self.held, 0)
        self.low: int = self.pulls @ squares - self.excess * self.lengths.max() >> places

    def step(self) -> Array:
        """Newton's step by conjugate gradients, or the steepest way down from a point."""
        total, squares = self.pulls.sum(), self.lengths * self.lengths
        residual = direction = -self.gradient
        step, size = 0 * residual, residual @ residual
        if self.held:
            return np.asarray(residual * self.excess // (total * (self.excess + self.held)))
        if self.gaps.size > MANY_VALUES and (found := self._float_step()) is not None:
            return found
        for _ in range(min(len(step), len(squares), MAX_CONJUGATE_STEPS)):
            poll()
            bent = total * direction - (self.pulls * (self.gaps @ direction) // squares) @ self.gaps
            if (curvature := direction @ bent) <= 0:
                break
            step = step + direction * size // curvature
            residual = residual - bent * size // curvature
            previous, size = size, residual @ residual
            direction = residual + direction * size // previous
        # The median is no farther than the farthest point.
        return np.asarray(step // (abs(step).max() // self.lengths.max() + 1))

    def _float_step(self) -> Array | None:
        """Newton's step in floats, unless the points are nearly on a line."""
        total, size = self.pulls.sum(), abs(self.gradient).max() + 1
        units = (self.gaps / self.lengths[:, None]).astype(float)
        units *= np.sqrt((self.pulls / total).astype(float))[:, None]
        # The Hessian is I − UᵀU. With few points in many dimensions it is too large to form.
        _, values, axes = np.linalg.svd(units, full_matrices=False)
        if (bends := 1 - values**2)[0] < 1e-3:
            return None
        step = (self.gradient / size).astype(float)
        step += axes @ step * (1 / bends - 1) @ axes
        return np.array([-int(x * 2**60) * size // total >> 60 for x in step.tolist()], object)


def _descend(cloud: Cloud, bits: int) -> tuple[Enclosure, list[Fraction]]:
    """The cost and a near median, for points that are not on one line."""
    weights, total = cloud.weights, cloud.weights.sum()
    spread = int(np.ptp(cloud.points, axis=0).max()).bit_length()
    shift = bits + 2 * total.bit_length() + 8
    center, low = (weights @ cloud.points << shift) // total, 0
    for _ in range(MAX_DOUBLINGS):
        best, reached = _newton(cloud.points << shift, weights, center, 2 * shift + spread, bits)
        low = max(low, reached)
        found = padded(low, best.high, shift, bits), [Fraction(x, 1 << shift) for x in best.center]
        if best.high - low << bits + 1 <= low:
            break
        center, low, shift = best.center << shift, low << shift, 2 * shift
    return found


def _newton(
    points: Array, weights: Array, center: Array, places: int, bits: int
) -> tuple[_Probe, int]:
    """The best centre reached on one grid, and the best lower bound."""
    best, tried, rounding = _Probe(points, weights, center, places), set(), weights.sum()
    low = best.low
    for _ in range(MAX_STEPS):
        if best.high - low << bits + 1 <= low:
            break
        step = best.step()
        # The sum has a kink at each point. Newton's method creeps towards it, so go there.
        if best.nearest not in tried and 4 * abs(step).max() > best.lengths[best.nearest]:
            tried.add(best.nearest)
            probe = _Probe(points, weights, points[best.nearest], places)
            low = max(low, probe.low)
            if probe.high <= best.high:
                best = probe
                continue
        while abs(step).max() > 1:
            probe = _Probe(points, weights, best.center + step, places)
            low = max(low, probe.low)
            # Near the end, rounding hides the fall of the sum, but not that of its gradient.
            gain = best.high - probe.high
            if gain > rounding or (gain >= -rounding and probe.excess < best.excess):
                best = probe
                break
            step //= 4
        else:
            break
    return best, low
