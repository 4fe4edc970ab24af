"""Solve many instances for many k, and write the table of their optima."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ccexact.audit.batch import Batch, BatchRow, batch
from ccexact.audit.batch_inputs import data_files
from ccexact.cli.output import Exit, Report, emit, failures
from ccexact.cli.problem import add_problem_options, input_paths, load_problem
from ccexact.cli.search import LOG_SECONDS, add_search_options
from ccexact.cli.tables import (
    add_table_options,
    check_table_options,
    progress_bar,
    write_table_and_plot,
)
from ccexact.io.files import same_file
from ccexact.model.errors import InputError, printable
from ccexact.model.numbers import exact
from ccexact.model.problem import Problem

HELP = {
    "k": "the numbers of clusters, such as 2..10,20 (default: each file's own)",
    "time_limit": "seconds for each row, over all runs on the store (default: no limit)",
}


def configure(parser: argparse.ArgumentParser) -> None:
    about = "tables, files of another --format, instances (.json), or folders of these"
    parser.add_argument("data", metavar="DATA", nargs="+", help=about)
    add_problem_options(parser)
    add = add_search_options(parser).add_argument
    add("--gap", metavar="G", default=0, help="stop a row at (upper - lower)/upper <= G")
    add("--scheduler", metavar="ADDRESS", help="solve the rows on the Dask cluster at this address")
    output = parser.add_argument_group("output")
    about = "keep the certificates and unfinished searches in this folder, and resume from them"
    output.add_argument("--store", metavar="DIR", required=True, help=about)
    add_table_options(output)
    for action in parser._actions:
        action.help = HELP.get(action.dest, action.help)


def run(args: argparse.Namespace) -> Report:
    if "-" in input_paths(args):
        raise InputError("batch reads its files more than once, so none can be standard input")
    paths = [file for path in args.data for file in data_files(path)]
    check_table_options(args, [*paths, *input_paths(args)])
    for output in filter(None, (args.table, args.plot)):
        if any(same_file(os.path.dirname(os.path.abspath(output)), x) for x in args.data):
            raise InputError(f"{output}: the next run would read it as data; choose another folder")

    def read(path: str, k: int | None) -> Problem:
        return load_problem(path, argparse.Namespace(**vars(args) | {"k": k}))

    with progress_bar() as show:

        def progress(row: BatchRow, done: int, total: int) -> None:
            show(_name(row), done, total)
            if not (sys.stderr.isatty() or row.reused) and (row.seconds or 0) >= LOG_SECONDS:
                emit(printable(f"{done} of {total}: {_name(row)}: {row.status}"), sys.stderr)

        names = ("store", "time_limit", "method", "gap", "seed", "jobs", "scheduler")
        settings = {name: getattr(args, name) for name in names}
        found = batch(paths, args.k, read=read, progress=progress, **settings)
    failures.extend(row.error for row in found.rows if row.error and row.status != "error")
    write_table_and_plot(found, args)
    gap = exact(args.gap)
    done = all(x.proved or (gap and x.gap is not None and x.gap <= gap) for x in found.rows)
    data = {"rows": list(map(vars, found.rows)), "interrupted": found.interrupted}
    return Report(Exit.YES if done else Exit.STOPPED, data, list(_lines(found, args.store)))


def _name(row: BatchRow) -> str:
    return row.instance if row.k is None else f"{row.instance}, k = {row.k}"


def _lines(found: Batch, store: str) -> Iterator[str | tuple[str, object]]:
    # An error would make the table too wide for a terminal.
    rows = tuple(replace(row, error=None) for row in found.rows)
    yield from replace(found, rows=rows).table().lines()
    yield ""
    first: dict[tuple[str, str], BatchRow] = {}
    for row in found.rows:
        if row.status == "error":
            first.setdefault((row.instance, str(row.error)), row)
    for (instance, error), row in first.items():
        yield "error", error if error.startswith(instance) else f"{_name(row)}: {error}"
    counts = Counter(row.status for row in found.rows)
    yield "rows", ", ".join(f"{count:,} {status}" for status, count in counts.items())
    yield "from the store", sum(row.reused for row in found.rows) or None
    yield "certificates", store if any(row.certificate for row in found.rows) else None
    yield "interrupted", "yes; run the same command again to go on" if found.interrupted else None
