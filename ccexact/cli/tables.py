"""--table and --plot, and the progress bar, of the commands that work through many instances."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ccexact.audit.tabulated import Tabulated
from ccexact.cli.lines import keep_going
from ccexact.cli.output import print_notices
from ccexact.io.files import check_outputs
from ccexact.io.reading import Source
from ccexact.io.results import check_table_format
from ccexact.model.errors import printable


def add_table_options(group: Any) -> None:
    add = group.add_argument
    add("--table", metavar="F", help="write a short table as .tex or .md, or a full one as .csv")
    add("--plot", metavar="F", help="draw the ratios and times: .png, .svg or .pdf")


def check_table_options(
    args: argparse.Namespace, inputs: Iterable[Source | None], *outputs: Source | None
) -> None:
    """Refuse a bad name before the long work."""
    if args.table is not None:
        check_table_format(args.table)
    if args.plot is not None:
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    check_outputs([args.table, args.plot, *outputs], inputs)


def write_table_and_plot(found: Tabulated, args: argparse.Namespace) -> None:
    if args.table is not None:
        with keep_going():
            found.write_table(args.table)
    if args.plot is not None:
        from ccexact.plot import new_figure, save_figure

        figure, axes = new_figure(found.panels)
        found.plot(axes)
        with keep_going():
            save_figure(figure, args.plot)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function that shows a stage, what is done, and of how much. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: print_notices()
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task("loading", total=None)

        def show(stage: str, done: int, total: int) -> None:
            print_notices()
            text = escape(printable(stage))
            bars.update(bar, description=text, completed=done, total=total or done + 1)

        yield show
