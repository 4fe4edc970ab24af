"""Compare algorithms with the proved optimum, with known classes and with each other."""

import argparse
import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from ccexact.audit.compare import OPTIMUM, Comparison, compare
from ccexact.audit.optima import PROVED
from ccexact.audit.priced import PRICED_AT
from ccexact.cli.assignments import add_param_option, parameters_by_algorithm
from ccexact.cli.constraints import listed
from ccexact.cli.output import Exit, Report
from ccexact.cli.problem import DATA_HELP, add_problem_options, input_paths, load_problem
from ccexact.cli.tables import (
    add_table_options,
    check_table_options,
    progress_bar,
    write_table_and_plot,
)
from ccexact.io.documents import Instance, read_instance
from ccexact.io.files import suffix_of
from ccexact.io.labels import read_labels
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem

PAIRWISE = "cop-kmeans,pck-means,pckm-mono,3shacc"
TITLES = {
    "ratio": "cost ratio",
    "violation": "violation",
    "links_broken": "links broken",
    "ari": "ARI",
    "nmi": "NMI",
}
SHOWN_FAULTS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=DATA_HELP)
    about = f"of ccexact approx, or your own as file.py:function (default: {PAIRWISE})"
    add("--algorithms", type=listed, default=PAIRWISE, metavar="A,B,..", help=f"algorithms {about}")
    add("--link-sets", nargs="+", metavar="FILE", help="link files; each DATA is run with each one")
    add(
        "--classes",
        nargs="+",
        metavar="FILE",
        help="true classes: one file, or one for each DATA (default: those in an instance file)",
    )
    add("--class-column", metavar="COL", help="the column of those files that holds the classes")
    add_param_option(parser, "--set")
    add("--trials", metavar="N", default=5, help="runs on each instance (default: 5)")
    add(
        "--seed",
        metavar="N",
        default=0,
        help="the first run's seed; the rest count up (default: 0)",
    )
    add("--timeout", metavar="S", help="seconds for one run of an algorithm (default: no limit)")
    add("--time-limit", metavar="S", default=60, help="seconds to prove one optimum (default: 60)")
    add("--jobs", metavar="N", help="cores to use (default: all)")
    output = parser.add_argument_group("output")
    about = "keep the optima in this folder, and take them from it"
    output.add_argument("--store", metavar="DIR", help=about)
    add_table_options(output)
    add_problem_options(parser)


def run(args: argparse.Namespace) -> Report:
    link_sets, class_files = args.link_sets or [None], args.classes or [None]
    inputs = [*args.data, *link_sets, *class_files, *input_paths(args)]
    if "-" in inputs:
        raise InputError("compare reads its files more than once, so none can be standard input")
    if len(class_files) not in (1, len(args.data)):
        raise InputError(f"--classes: {len(class_files)} files for {len(args.data)} of DATA")
    if args.class_column is not None and not args.classes:
        raise InputError("--class-column needs --classes")
    check_table_options(args, inputs)
    problems, classes = {}, {}
    for number, path in enumerate(args.data):
        for links in link_sets:
            options, name = copy.copy(args), path if links is None else f"{path} with {links}"
            if name in problems:
                raise InputError(f"{name} is given twice")
            options.links = args.links if links is None else [*(args.links or ()), links]
            problem = load_problem(path, options)
            problems[name] = Instance(problem, known={} if args.classes else _known(path, problem))
            if file := class_files[number % len(class_files)]:
                classes[name] = read_labels(file, problem.n, args.class_column)
    with progress_bar() as show:
        found = compare(
            problems,
            args.algorithms,
            classes=classes or None,
            parameters=parameters_by_algorithm(args.param, args.algorithms),
            trials=args.trials,
            seed=args.seed,
            timeout=args.timeout,
            time_limit=args.time_limit,
            jobs=args.jobs,
            store=args.store,
            progress=lambda name: show(name, list(problems).index(name), len(problems)),
        )
    write_table_and_plot(found, args)
    keys = ("status", "objective", "lower_bound", "upper_bound")
    data = {
        "summaries": list(map(asdict, found.summaries)),
        "tests": [asdict(tests) for tests in found.tests],
        "optima": {
            name: {x: getattr(best, x) for x in keys} for name, best in found.optima.items()
        },
        "runs": list(map(asdict, found.runs)),
        "interrupted": found.interrupted,
        "reused_optima": found.reused_optima,
    }
    settled = all(best.status in PROVED for best in found.optima.values())
    code = Exit.YES if settled and not found.interrupted else Exit.STOPPED
    return Report(code, data, list(_lines(found)))


def _known(path: str, problem: Problem) -> dict[str, object]:
    """An instance file's classes. They outlast options that change the problem but not its rows."""
    if suffix_of(path) != ".json":
        return {}
    stored = read_instance(path)
    return {"classes": stored.known.get("classes")} if stored.problem.n == problem.n else {}


def _lines(found: Comparison) -> Iterator[str]:
    unproved = {name: best for name, best in found.optima.items() if best.status != "optimal"}
    count = len(found.optima)
    yield f"instances: {count}, with a proved optimum: {count - len(unproved)}"
    if found.reused_optima:
        yield f"from the store: {found.reused_optima:,}"
    if found.interrupted:
        yield "interrupted: only the seeds that every algorithm had finished are counted"
    for name, best in unproved.items():
        yield f"no proved optimum for {name} ({best.status}): {best.reason}"
    for place in ("named", "best"):
        runs = (run for run in found.runs if run.priced_at == place and run.algorithm != OPTIMUM)
        if names := dict.fromkeys(run.algorithm for run in runs):
            yield f"{', '.join(names)}: priced at {PRICED_AT[place]}"
    yield ""
    yield from found.table().lines()
    faults = Counter((run.algorithm, run.reason) for run in found.runs if run.reason)
    for (name, cause), times in faults.most_common(SHOWN_FAULTS):
        yield f"{name} failed: {times:,} × {cause}"
    if len(faults) > SHOWN_FAULTS:
        yield "and for other causes; --json lists them all"
    for tests in found.tests:
        friedman = "" if tests.friedman is None else f": Friedman p = {tests.friedman:.2g}"
        yield f"\n{TITLES[tests.measure]}, on {tests.instances} instances{friedman}"
        yield "  mean ranks: " + ", ".join(f"{x} {r:.2f}" for x, r in tests.mean_ranks.items())
        for pair in tests.wilcoxon:
            yield (
                f"  {pair.first} against {pair.second}: {pair.wins} better, {pair.losses} worse; "
                f"Wilcoxon p = {pair.p_value:.2g}, by Holm {pair.adjusted:.2g}"
            )
