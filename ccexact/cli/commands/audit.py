"""Test an algorithm's guarantee over many runs, each decided against a proved optimum."""

import argparse
import inspect
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ccexact.approx.catalog import algorithm_names, find_algorithm
from ccexact.audit.campaign.algorithms import Builtin, Command, named_algorithm
from ccexact.audit.campaign.instances import (
    Generated,
    NamedInstance,
    path_argument,
    random_distances,
    random_points,
)
from ccexact.audit.campaign.result import Audit, check_report_name
from ccexact.audit.campaign.run import audit
from ccexact.audit.campaign.spaces import MAX_ROWS, SPACES
from ccexact.audit.ratios import range_text
from ccexact.cli.allowance import add_allowance_options
from ccexact.cli.assignments import add_param_option, read_assignments
from ccexact.cli.constraints import FLAG, row_constraints
from ccexact.cli.lines import keep_going
from ccexact.cli.output import Exit, Report
from ccexact.cli.problem import (
    DATA_HELP,
    add_problem_options,
    amended,
    default_objective,
    given_options,
    input_paths,
    load_data,
)
from ccexact.cli.sites import stated_sites
from ccexact.cli.tables import (
    add_table_options,
    check_table_options,
    progress_bar,
    write_table_and_plot,
)
from ccexact.generate import find_family
from ccexact.model.errors import InputError, counted
from ccexact.model.numbers import integer
from ccexact.model.problem import Problem
from ccexact.solvers.methods import METHODS

CODES = {
    "holds": Exit.YES,
    "supported": Exit.YES,
    "violated": Exit.NO,
    "refuted": Exit.NO,
    "undecided": Exit.STOPPED,
}
# Options that are arguments of `audit` under the same name, and have its defaults.
SETTINGS = (
    *("epsilon", "ratio", "probability", "expectation", "confidence", "max_ratio"),
    *("allow_violation", "allow_factor", "allow_centers"),
    *("trials", "seed", "timeout", "method", "time_limit", "jobs", "scheduler"),
    *("search", "search_over", "search_first", "search_steps", "search_time", "store", "tag"),
)
# An option on the left means nothing without the one on the right.
NEEDS = {
    **dict.fromkeys(("family_param", "family_seed", "instances"), "family"),
    **dict.fromkeys(
        ("search_over", "search_first", "search_steps", "search_time", "save"), "search"
    ),
    "tag": "store",
}
SEARCHED_POINTS = 8
SHOWN_FAULTS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s (ALGORITHM | --command CMD | --relaxation) [DATA ... | --family NAME] [options]"
    )
    add = parser.add_argument
    choices = ", ".join([*algorithm_names(), "module:function", "file.py:function"])
    # With nargs "?" and "*", argparse would take no DATA after an option.
    add("algorithm", metavar="ALGORITHM", help=f"one of {choices}").required = False
    add("data", metavar="DATA", nargs="+", help=DATA_HELP).required = False
    add(
        "--command",
        metavar="CMD",
        help="in place of ALGORITHM, a program that prints an answer for an instance and a seed",
    )
    add("--relaxation", **FLAG, help="in place of ALGORITHM, the promise optimum ≤ R·(textbook LP)")
    add_param_option(parser)

    add = parser.add_argument_group("promise").add_argument
    add("--epsilon", metavar="E", help="it promises cost ≤ (1+E)·optimum (default: 0)")
    add("--ratio", metavar="R", help="it promises cost ≤ R·optimum")
    add(
        "--probability",
        metavar="P",
        help="the promise holds with at least probability P, not always",
    )
    add("--expectation", action="store_true", help="the promise is about the mean cost over seeds")
    add(
        "--confidence",
        metavar="C",
        help="the confidence level for --probability and --expectation (default: 0.95)",
    )
    add("--max-ratio", metavar="B", help="for --expectation: assume that no ratio can exceed B")
    add_allowance_options(parser)

    add = parser.add_argument_group("runs").add_argument
    add(
        "--family",
        metavar="NAME",
        help="in place of DATA, instances from this family of ccexact generate",
    )
    add(
        "--family-param",
        action="append",
        metavar="NAME=VALUE",
        help="set a parameter of the family; a reduction needs random=N or its source",
    )
    add(
        "--family-seed",
        metavar="N",
        help="the first instance's seed; the rest count up (default: 0)",
    )
    add("--instances", metavar="N", help="how many instances to generate (default: 10)")
    add("--points", metavar="N", help="points in each instance that --family or --search makes up")
    add(
        "--dimension",
        metavar="D",
        help="their dimension; with --sites columns, the number of sites",
    )
    add("--trials", metavar="N", help="runs on each instance (default: 20)")
    add("--seed", metavar="N", help="the first run's seed; the rest count up (default: 0)")
    add("--timeout", metavar="S", help="seconds for one run of the algorithm (default: 60)")
    add("--time-limit", metavar="S", help="seconds to prove one optimum (default: 60)")
    add(
        "--method",
        choices=("auto", *METHODS),
        help="how optima are proved (default: auto)",
    )
    add("--jobs", metavar="N", help="cores to use (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")

    add = parser.add_argument_group("search").add_argument
    add("--search", action="store_true", help="look for the worst input, and shrink a violation")
    add("--search-over", choices=SPACES, help="the inputs to try (default: those like DATA)")
    add("--search-first", **FLAG, help="stop at the first input that breaks the promise")
    add("--search-steps", metavar="N", help="inputs to try before shrinking (default: 400)")
    add("--search-time", metavar="S", help="seconds for searching and shrinking (default: 45)")
    add(
        "--save",
        metavar="DIR",
        help="the folder for the inputs found (default: that of --store, or the current one)",
    )

    add_table_options(output := parser.add_argument_group("output"))
    add = output.add_argument
    add("--report", metavar="F", help="write the results as one page: .html or .htm")
    add(
        "--store",
        metavar="DIR",
        help="keep results in this folder as they come, and resume from them",
    )
    add("--tag", metavar="TEXT", help="resume only from runs that were stored with this tag")
    add_problem_options(parser)


def run(args: argparse.Namespace) -> Report:
    for name, needed in NEEDS.items():
        if getattr(args, name) is not None and not getattr(args, needed):
            raise InputError(f"--{name.replace('_', '-')} needs --{needed}")
    words = [word for word in (args.algorithm, *(args.data or ())) if word is not None]
    settings = {name: getattr(args, name) for name in SETTINGS if getattr(args, name) is not None}
    if args.relaxation:
        return _gaps(words, settings, args)
    if args.command is None and not words:
        raise InputError("give ALGORITHM, --command or --relaxation")
    parameters = read_assignments(args.param, owner=args.algorithm)
    if args.command is not None and parameters:
        raise InputError("--param is for built-in algorithms")
    algorithm = (
        named_algorithm(words.pop(0), parameters) if args.command is None else Command(args.command)
    )
    if isinstance(algorithm, Builtin):
        own = find_algorithm(algorithm.name).objective
        if not args.family:
            default_objective(args, own, words)
    check_report_name(args.report)
    check_table_options(args, [*words, *input_paths(args), *algorithm.roots()[0]], args.report)
    given = _instances(words, args)
    with progress_bar() as progress:
        save = args.save or args.store or "."
        found = audit(algorithm, given, save=save, progress=progress, **settings)
    if args.report is not None:
        with keep_going():
            found.write_report(args.report)
    write_table_and_plot(found, args)
    code = CODES[found.verdict]
    if found.interrupted and code == Exit.YES:
        code = Exit.STOPPED
    return Report(code, found.to_json(), [*found.facts(), *_details(found)])


def _gaps(paths: list[str], settings: dict[str, Any], args: argparse.Namespace) -> Report:
    from ccexact.audit.campaign.gaps import audit_relaxation

    taken = inspect.signature(audit_relaxation).parameters
    for name in (*settings, "command", "param", "report"):
        if name not in taken and getattr(args, name) not in (None, False):
            raise InputError(f"--{name.replace('_', '-')} is for an algorithm, not --relaxation")
    if not args.family:
        default_objective(args, "kmedoids", paths)
    if not (paths or args.family or args.sites):
        args.sites = "rows" if args.search_over == "points" else "columns"
    settings = {name: value for name, value in settings.items() if name in taken}
    check_table_options(args, [*paths, *input_paths(args)])
    save = args.save or args.store or "."
    found = audit_relaxation(_instances(paths, args), save=save, **settings)
    write_table_and_plot(found, args)
    cases = {"worst": found.worst, "counterexample": found.counterexample}
    keys = ("verdict", "reason", "ratio", "inputs", "interrupted", "seconds")
    data = {x: getattr(found, x) for x in keys} | {x: y and y.figures() for x, y in cases.items()}
    lines = []
    for name, value in found.facts():
        lines.append((name, value))
        if (case := cases.get(name)) and case.saved:
            replay = ["ccexact", "solve", path_argument(case.saved), "--relaxation"]
            lines.append(("replay", shlex.join(replay)))
    return Report(CODES[found.verdict], data, [*lines, ("time", f"{found.seconds:.2f} s")])


def _instances(paths: list[str], args: argparse.Namespace) -> list[NamedInstance]:
    options = tuple(_problem_arguments(args))
    if paths and args.family:
        raise InputError("give DATA or --family, not both")
    if paths and (args.points, args.dimension) != (None, None):
        raise InputError("--points and --dimension are for generated instances, not for DATA")
    if args.family:
        parameters = read_assignments(args.family_param, "--family-param")
        named = find_family(args.family)
        named.check_source(parameters, "--family-param random=N")
        shape = {"n": args.points, "d": args.dimension}
        if any(parameter.name == "k" for parameter in named.parameters):
            shape["k"] = args.k
        parameters = {name: x for name, x in shape.items() if x is not None} | parameters
        family = Generated(args.family, parameters, args.instances or 10, args.family_seed or 0)
        return [
            replace(x, problem=amended(x.problem, args), arguments=x.arguments + options)
            if given_options(args)
            else x
            for x in family
        ]
    if not paths:
        if not args.search:
            raise InputError("give DATA or --family; only --search can do without")
        return [NamedInstance("random start", _random_start(args))]
    given = []
    for path in paths:
        data = load_data(path, args)
        arguments = () if path == "-" else (path_argument(path), *options)
        names = tuple(data.names) if data.names else None
        given.append(NamedInstance(path, data.instance.problem, arguments, names))
    return given


def _random_start(args: argparse.Namespace) -> Problem:
    """Random points, as many as the sizes suggest."""
    n = args.points or SEARCHED_POINTS
    if args.points is None and args.sizes:
        n = sum(integer(size, "a cluster size", 1) for size in args.sizes)
    elif args.points is None and args.k:
        k = integer(args.k, "-k", 1)
        low, high = (
            sum(integer(size, "a size") for size in sizes) * (k if len(sizes) == 1 else 1)
            for sizes in (args.min_size or ["1"], args.max_size or [str(k + SEARCHED_POINTS)])
        )
        n = max(min(max(SEARCHED_POINTS, k + 2), high), low)
    seed, columns = integer(args.seed or 0, "seed"), args.sites == "columns"
    matrix = columns or bool(args.precomputed) or args.search_over in ("metrics", "graphs")
    if matrix and not columns and args.dimension:
        raise InputError("--dimension is for points, or for the number of --sites columns")
    # Room for an answer and an optimum that share no site.
    sites = args.dimension or min(2 * integer(args.k or 3, "-k", 1), MAX_ROWS)
    if matrix:
        points = random_distances(n, sites if columns else None, seed)
    else:
        points = random_points(n, args.dimension or 2, seed)
    args = argparse.Namespace(**vars(args) | {"precomputed": None})
    stated = stated_sites(args, None, None, 0 if matrix else points.shape[1])
    objective = args.objective if matrix or stated else None
    constraints = list(row_constraints(args, len(points)))
    problem = Problem(
        points, args.k, constraints, objective or "kmeans", None, matrix, sites=stated
    )
    args.sites = None if stated else args.sites
    return amended(problem, args)


def _problem_arguments(args: argparse.Namespace) -> Iterator[str]:
    """The problem options again, for the command that replays a run."""
    for name, flag in args.problem_options.items():
        value = getattr(args, name)
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-")
        elif name in ("links", "constraint"):
            yield from (f"{flag}={each}" for each in value or ())
        elif value is not None:
            text = ",".join(value) if isinstance(value, list) else value
            yield from [f"{flag}={text}"] if flag.startswith("--") else [flag, text]


def _details(found: Audit) -> Iterator[tuple[str, object]]:
    faults = found.faults
    for cause, count, case, run in faults[:SHOWN_FAULTS]:
        yield "fault", f"{count:,} × {cause} (first on {case.instance.name}, seed {run.seed})"
    if faults[SHOWN_FAULTS:]:
        yield (
            "fault",
            f"and {counted(len(faults) - SHOWN_FAULTS, 'more cause')}; --json lists them all",
        )
    small = found.counterexample
    if (worst := found.worst) and worst[0] is not small:
        yield "worst run", f"{worst[0].instance.name}, seed {worst[1].seed}"
        yield "replay", found.replay(*worst)
    if small and (bad := small.worst):
        what = (
            "infeasible"
            if bad.outcome == "infeasible"
            else f"ratio {range_text(bad.low, bad.high)}"
        )
        yield (
            "counterexample",
            f"{counted(small.instance.problem.n, 'point')}, seed {bad.seed}, {what}",
        )
        yield "saved as", found.saved
        yield "replay", found.replay(small, bad)
    yield "time", f"{found.seconds:.2f} s"
