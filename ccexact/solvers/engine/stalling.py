"""A stop for a search whose bounds have ceased to move."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from ccexact.model.stopping import limited
from ccexact.solvers.engine.search import PROGRESS_SECONDS, Search

STALLED = "neither bound was moving, and no proof was in sight"
# The wait is at least this many times as long as the first clustering took.
FACTOR = 10
# A longer pause between two looks counts as this long: Numba may have been compiling.
MAX_PAUSE = 1.0


@dataclass
class Watch:
    """Counts the seconds since the gap last halved."""

    patience: float
    gap: Fraction | None = None
    idle: float = 0.0
    stalled: bool = False

    def look(self, gap: Fraction | None, pause: float) -> None:
        self.idle += min(pause, MAX_PAUSE)
        if gap is None:
            return
        if self.gap is None:
            self.patience = max(self.patience, FACTOR * self.idle)
        if self.gap is None or 2 * gap < self.gap:
            self.gap, self.idle = gap, 0.0
        self.stalled |= self.idle >= self.patience


@contextmanager
def while_moving(search: Search, patience: float) -> Iterator[Watch]:
    """A block that stops once there is a clustering, and the gap has not halved for so long."""
    watch, last = Watch(patience), time.monotonic()

    def tick() -> None:
        nonlocal last
        if (pause := time.monotonic() - last) >= min(PROGRESS_SECONDS, patience):
            last += pause
            watch.look(search.progress().gap, pause)
            if watch.stalled:
                stop.request()

    with limited() as stop:
        stop.tick = tick if patience < math.inf else None
        yield watch
