"""What the commands that solve or judge share: lines of their reports, and optional outputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from ccexact.cli.output import failures
from ccexact.model.constraints.constraint import Violation
from ccexact.model.errors import InputError, notify
from ccexact.model.numbers import decimal_text


def percent_text(value: Fraction | None) -> str | None:
    return None if value is None else f"{decimal_text(100 * value, 3)}%"


def list_text(values: Iterable[object] | None, most: int = 30) -> str | None:
    if values is None:
        return None
    items = list(values)
    more = f" … ({len(items):,} in all)" if len(items) > most else ""
    return " ".join(map(str, items[:most])) + more


def violation_lines(violations: Sequence[Violation], most: int = 10) -> list[tuple[str, object]]:
    more = [f"and {len(violations) - most:,} more; --json lists them all"] * (
        len(violations) > most
    )
    return [("broken", text) for text in [*(x.message for x in violations[:most]), *more]]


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
