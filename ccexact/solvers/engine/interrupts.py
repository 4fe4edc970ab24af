"""How a search ends early, at Ctrl-C or at its time limit, with the best that it has."""

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, TypeVar

from ccexact.model.numbers import Number
from ccexact.model.stopping import Stop, limited, seconds_left, stopped

T = TypeVar("T")


@contextmanager
def interruptible(time_limit: Number | None = None) -> Iterator[Stop]:
    """`limited`, where the first Ctrl-C also stops the block. A second one is raised as usual.

    The program's own handlers still decide: a signal counts if they raise KeyboardInterrupt.
    """
    main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if main else ()
    before: dict[int, Any] = {x: old for x in signals if callable(old := signal.getsignal(x))}
    with limited(time_limit) as stop:

        def press(number: int, frame: FrameType | None) -> None:
            try:
                before[number](number, frame)
            except KeyboardInterrupt:
                if stop.interrupted:
                    raise
                stop.pressed = True
                stop.request()

        try:
            for number in before:
                signal.signal(number, press)
            yield stop
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def share(part: float) -> float:
    """A time limit that takes this part of the time that is left."""
    return max(seconds_left(), 0) * part


def until_stopped(items: Iterable[T]) -> Iterator[T]:
    """The first item in any case, and the others until the stop."""
    for item in items:
        yield item
        if stopped():
            return
