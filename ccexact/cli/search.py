"""The options of commands that search, and the live display of their bounds."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

from ccexact.cli.lines import elapsed
from ccexact.cli.output import Exit, Report, emit, print_notices
from ccexact.model.display import percent_text
from ccexact.model.numbers import decimal_text
from ccexact.model.problem import Problem
from ccexact.model.stopping import seconds_allowed
from ccexact.solvers.methods import METHODS
from ccexact.solvers.result import Progress

# The time to write one label, or one value of a certificate.
WRITING_SECONDS = 2.5e-7
# The first line of a log comes after this long, and later ones ever more rarely.
LOG_SECONDS = 15.0


def add_search_options(parser: argparse.ArgumentParser) -> Any:
    """--method, --time-limit, --jobs and --seed. Returns their group."""
    group = parser.add_argument_group("search")
    about = f"one of {', '.join(METHODS)} (default: auto, which chooses)"
    group.add_argument(
        "--method", default="auto", choices=("auto", *METHODS), metavar="NAME", help=about
    )
    group.add_argument("--time-limit", metavar="S", help="stop after S seconds, reading included")
    group.add_argument("--jobs", metavar="N", help="cores to use (default: all)")
    group.add_argument("--seed", metavar="N", default=0, help="for random choices (default: 0)")
    return group


def add_long_run_options(group: Any) -> None:
    group.add_argument("--checkpoint", metavar="F", help="save the search here, and resume from it")
    group.add_argument("--scheduler", metavar="ADDRESS", help="search on this Dask cluster")


def search_settings(args: argparse.Namespace, problem: Problem) -> dict[str, Any]:
    """The options as arguments of `solve` or `verify`, with the time that is left now.

    The search leaves time for writing. Up to 0.3 s of that may follow a short limit.
    """
    # Building and writing the proof on a line costs as much as three more coordinates.
    width = (problem.d + 3 * (problem.d == 1)) if args.certificate else 0
    left, writing = seconds_left(args), problem.n * (1 + width) * WRITING_SECONDS
    return {
        "method": args.method,
        "time_limit": max(left - max(writing - 0.3, min(writing, left / 4)), 0),
        "jobs": args.jobs,
        "seed": args.seed,
    }


def seconds_left(args: argparse.Namespace) -> float:
    return max(seconds_allowed(args.time_limit) - elapsed(args), 0)


@contextmanager
def live_bounds() -> Iterator[Callable[[Progress], None]]:
    """A `progress` function that keeps both bounds on a terminal, or logs them now and then."""
    if not sys.stderr.isatty():
        due = LOG_SECONDS

        def log(progress: Progress) -> None:
            nonlocal due
            print_notices()
            if progress.seconds >= due:
                due = progress.seconds + min(max(progress.seconds / 4, LOG_SECONDS), 600)
                emit(progress_text(progress), sys.stderr)

        yield log
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    console = Console(stderr=True)
    with Live(spinner, console=console, transient=True, auto_refresh=False) as live:

        def show(progress: Progress) -> None:
            print_notices()
            spinner.update(text=Text(progress_text(progress)))
            live.refresh()

        yield show


def progress_text(now: Progress) -> str:
    lower = "–" if now.lower_bound is None else decimal_text(now.lower_bound, 8, ROUND_FLOOR)
    upper = "–" if now.upper_bound is None else decimal_text(now.upper_bound, 8, ROUND_CEILING)
    gap = percent_text(now.gap) or "–"
    return f"lower {lower}  upper {upper}  gap {gap}  nodes {now.nodes:,}  {now.seconds:.0f} s"


def unknown_report(reason: str, args: argparse.Namespace) -> Report:
    """The report of a solve that was stopped before it had anything."""
    data = {
        **dict.fromkeys(("objective", "lower_bound", "upper_bound", "gap", "labels", "centers")),
        "status": "unknown",
        "method": args.method,
        "reason": reason,
        "seconds": elapsed(args),
    }
    return Report(Exit.STOPPED, data, [("status", "unknown"), ("reason", reason)])
