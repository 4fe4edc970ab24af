"""The one way to stop: a time limit that holds for everything inside a `with` block.

Searches ask `stopped()`, and then hand over the best that they have. Exact computations have no
partial answer, so their loops call `poll()`, which leaves the block once a short grace is over.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction

from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Number, exact

GRACE_SECONDS = 0.4


class Abandoned(BaseException):
    """Raised by `poll`. Like KeyboardInterrupt, it passes through `except Exception`."""


@dataclass(eq=False)
class Stop:
    """When a block has to end. `tick` is called whenever the block asks."""

    deadline: float = math.inf
    outer: "Stop | None" = None
    pressed: bool = False
    tick: Callable[[], None] | None = None
    # The seconds by which this block may outlast those around it.
    overtime: float = 0.0

    def request(self) -> None:
        self.deadline = min(self.deadline, time.monotonic())

    @property
    def interrupted(self) -> bool:
        """Whether it was Ctrl-C, here or in a block around this one."""
        return self.pressed or bool(self.outer and self.outer.interrupted)

    def left(self) -> float:
        """The seconds until the earliest deadline; negative after it."""
        if self.tick:
            self.tick()
        own = self.deadline - time.monotonic()
        return min(own, self.outer.left() + self.overtime) if self.outer else own


_current: ContextVar[Stop | None] = ContextVar("stop", default=None)


@contextmanager
def limited(time_limit: Number | None = None, overtime: float = 0.0) -> Iterator[Stop]:
    """A block that ends early when `poll` finds that its time, or an outer block's, is over."""
    stop = Stop(time.monotonic() + seconds_allowed(time_limit), _current.get(), overtime=overtime)
    token = _current.set(stop)
    try:
        yield stop
    except Abandoned:
        pass
    finally:
        _current.reset(token)


def seconds_left() -> float:
    stop = _current.get()
    return stop.left() if stop else math.inf


def stopped() -> bool:
    return seconds_left() <= 0


def poll() -> None:
    if seconds_left() <= -GRACE_SECONDS:
        raise Abandoned


def seconds_allowed(time_limit: Number | None, what: str = "time limit") -> float:
    if time_limit is None or time_limit == math.inf:
        return math.inf
    seconds = exact(time_limit, what)
    if seconds < 0:
        raise InputError(f"the {what} must not be negative, not {shown(time_limit)}")
    return float(min(seconds, Fraction(10**9)))
