"""What the commands that solve or judge share: lines of their reports, and optional outputs."""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from ccexact.cli.output import failures, number_text
from ccexact.model.errors import InputError, notify
from ccexact.model.figures import rounding_for
from ccexact.model.reals.enclosure import Enclosure


def fact_lines(facts: Iterable[tuple[str, object]]) -> list[tuple[str, object]]:
    """The facts of an answer as a terminal shows them, but for its time."""
    return [
        (name, number_text(x, rounding_for(name)) if isinstance(x, Fraction | Enclosure) else x)
        for name, x in facts
        if name != "time"
    ]


def elapsed(args: argparse.Namespace) -> float:
    """The seconds since the command began."""
    return float(round(time.monotonic() - args.started, 3))


def write_if_any(
    path: str | None, write: Callable[[str, Any], None], content: Any, lack: str
) -> None:
    """Write an output that was asked for, or say what it lacks."""
    if path and content is None:
        notify(f"{path} is not written, since {lack}")
    elif path:
        with keep_going():
            write(path, content)


@contextmanager
def keep_going() -> Iterator[None]:
    """Write one output. If that fails, the other outputs and the report are still written."""
    try:
        yield
    except InputError as error:
        failures.append(str(error))
