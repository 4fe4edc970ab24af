"""Better prices for the bound in which a slot takes whole numbers of groups of each kind.

That bound is not smooth, so these are deflected subgradient steps from the smoothed bound's prices.
"""

import numpy as np

from ccexact.checker.programs.screen import Rounded
from ccexact.checker.programs.windows import Windows
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.sites.ascent import Ascent

# Limits that tell more kinds of group apart than this are treated as knapsacks.
MAX_KINDS = 5
# A slot tries about so many combinations of counts, each at most so far from its best value alone.
COUNTS, MAX_WIDTH = 10_000, 12
STEPS = 40
# The steps look at so many times the slots that are open.
RIVALS = 6


def kinds_of(rounded: Rounded) -> int:
    """How many kinds of group the limits tell apart."""
    return int(np.unique(rounded.values[0], axis=1).shape[1])


def has_knapsacks(rounded: Rounded) -> bool:
    return kinds_of(rounded) > MAX_KINDS


class Counting:
    def __init__(self, ascent: Ascent, windows: Windows) -> None:
        self.ascent, self.windows, ascent.windows = ascent, windows, windows
        self.pace, self.direction = 0.3, np.zeros(ascent.costs.groups)

    @classmethod
    def of(cls, ascent: Ascent) -> "Counting | None":
        """None unless the limits tell a few kinds of group apart."""
        values, kinds = ascent.rounded.values[0], kinds_of(ascent.rounded)
        if not 1 < kinds <= MAX_KINDS or ascent.has_cliques or not len(ascent.limits):
            return None
        width = min(int((COUNTS ** (1 / kinds) - 1) / 2), MAX_WIDTH)
        return cls(ascent, Windows(values, width, ascent.rounded.top))

    def run(self, goal: float) -> None:
        """Some steps aimed at this bound. The bound does not fall."""
        ascent = self.ascent
        gap = goal - ascent.bound
        ascent.counted |= ascent.losses < 1.5 * gap
        ascent.counted = np.repeat(
            ascent.counted.reshape(-1, ascent.types).any(axis=1), ascent.types
        )
        ascent.scan(np.flatnonzero(ascent.counted))
        start = best = ascent.bound, ascent.prices
        slots = np.argsort(ascent.losses, kind="stable")[: RIVALS * (ascent.slots < 0).sum()]
        slots = slots[ascent.counted[slots] & (ascent.losses[slots] < 1.5 * gap)]
        for _ in range(STEPS if len(slots) else 0):
            poll()
            slope = self._slope(slots)
            best = max(best, (ascent.bound, ascent.prices), key=lambda pair: pair[0])
            if ascent.bound >= goal or not slope.any():
                break
            self.direction = 0.7 * self.direction + 0.3 * slope
            length = (
                self.pace * (goal - ascent.bound) / max(float(self.direction @ self.direction), 1)
            )
            top = 0.99 * ascent.rounded.top
            ascent.prices = np.clip(ascent.prices + length * self.direction, -top, top)
        for ascent.prices in (best[1], start[1]):
            ascent.scan(np.arange(len(ascent.slots)))
            if ascent.bound >= start[0]:
                break
        if ascent.bound - start[0] < 0.1 * (goal - start[0]):
            self.pace *= 0.6

    def _slope(self, slots: Array) -> Array:
        ascent = self.ascent
        reduced = ascent.reduced(slots)
        extra, counts = ascent.counts(slots, reduced)
        ascent.slots[slots] = ascent.fees(slots) + np.minimum(reduced, 0).sum(axis=1) + extra
        ascent.add_up()
        slope, leaving = np.ones(ascent.costs.groups), ascent.leaving()
        out = np.argsort(leaving, kind="stable")[: ascent.found.node.problem.outliers]
        slope[out[leaving[out] <= 0]] = 0
        for t in np.flatnonzero((ascent.slots[slots] < 0) & (ascent.losses[slots] == 0)):
            for groups, taken in zip(self.windows.profiles, counts[t], strict=True):
                slope[groups[np.argsort(reduced[t, groups])[: max(taken, 0)]]] -= 1
        return slope
