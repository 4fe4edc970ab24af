"""Run an approximation algorithm or a heuristic, and compute its answer's exact cost."""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ccexact.approx.catalog import algorithm_names, find_algorithm, parameters_of
from ccexact.approx.result import Approximation, Interrupted
from ccexact.approx.run import (
    approximate,
    approximate_stream,
    requirements,
)
from ccexact.audit.answers import chosen_by, has_centers
from ccexact.audit.priced import violation_json
from ccexact.cli.assignments import add_param_option, with_params
from ccexact.cli.lines import elapsed, fact_lines, keep_going, write_if_any
from ccexact.cli.output import Exit, Report, number_text
from ccexact.cli.problem import (
    DATA_HELP,
    add_problem_options,
    default_objective,
    input_paths,
    load_data,
)
from ccexact.cli.streams import open_stream
from ccexact.io.files import check_outputs
from ccexact.io.labels import write_labels
from ccexact.model.display import MAX_ITEMS, list_text
from ccexact.model.errors import InputError, notify
from ccexact.model.figures import rounding_for
from ccexact.model.numbers import decimal_text
from ccexact.model.stopping import limited, seconds_allowed
from ccexact.parameters import flag

CODES = {"done": Exit.YES, "broken": Exit.NO, "infeasible": Exit.NO, "failed": Exit.STOPPED}


def configure(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(title="algorithms", metavar="ALGORITHM", required=True)
    for name in algorithm_names():
        about = find_algorithm(name).about
        command = choices.add_parser(
            name,
            help=about.splitlines()[0].replace("%", "%%"),
            description=about,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.set_defaults(algorithm=name, stream=False, requirements=False)
        _configure_algorithm(command, name)


def _configure_algorithm(parser: argparse.ArgumentParser, name: str) -> None:
    algorithm, add = find_algorithm(name), parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
    add("--json", action="store_true", help="print one JSON object")
    add("--seed", metavar="N", default=0, help="fixes the random choices (default: 0)")
    if not algorithm.epsilon:
        add("--epsilon", metavar="E", help="ignored: this algorithm has no ε")
    if algorithm.run_stream:
        add(
            "--stream",
            action="store_true",
            help="read DATA in one pass without keeping it; gives centres, but no labels",
        )
    if algorithm.requirements:
        add(
            "--requirements",
            action="store_true",
            help="run nothing; print the sizes that the theorem would need",
        )
    add_param_option(parser)
    add = parser.add_argument_group("parameters").add_argument
    for parameter in parameters_of(name):
        default = "" if parameter.default is None else f" (default: {parameter.default})"
        form: dict[str, Any] = {"metavar": parameter.name.upper()}
        if parameter.read is flag:
            form = {"action": argparse.BooleanOptionalAction}
        option, about = parameter.name.replace("_", "-"), parameter.help + default
        add(
            f"--{option}", dest=f"parameter_{parameter.name}", help=about.replace("%", "%%"), **form
        )
    add_problem_options(parser)
    add = parser.add_argument_group("output").add_argument
    add("--labels-out", metavar="F", help="write the labels, one a line")
    add("--plot", metavar="F", help="draw the clustering: .png, .svg, .pdf")


def run(args: argparse.Namespace) -> Report:
    name, algorithm = args.algorithm, find_algorithm(args.algorithm)
    given = {p.name: getattr(args, f"parameter_{p.name}") for p in parameters_of(name)}
    given = with_params(given, args.param, name)
    check_outputs([args.labels_out, args.plot], [args.data, *input_paths(args)])
    if args.stream or (args.data == "-" and algorithm.run_stream):
        if args.labels_out or args.plot:
            raise InputError("a stream leaves centres, but no labels to write or draw")
        chunks = open_stream(args.data, args)
        try:
            return _report(approximate_stream(name, chunks, args.k, seed=args.seed, **given))
        except Interrupted as interrupted:
            return _report(interrupted.found)
    default_objective(args, algorithm.objective, [args.data])
    data = load_data(args.data, args)
    problem = data.instance.problem
    if args.requirements:
        needs = requirements(name, problem, **given)
        return Report(Exit.YES, needs, list(_detail_lines(needs)))
    if args.plot:
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    try:
        # The limit counts from the start of the command.
        limit = seconds_allowed(given.get("time_limit")) - elapsed(args)
        with limited(max(limit, 0)):
            found = approximate(name, problem, seed=args.seed, **given)
    except Interrupted as interrupted:
        found = interrupted.found
    if found.labels is None:
        for path in filter(None, (args.labels_out, args.plot)):
            notify(f"{path} is not written, since there are no labels")
        return _report(found)
    try:
        write_if_any(args.labels_out, write_labels, found.labels, "there are no labels")
        if args.plot:
            from ccexact.cli.pictures import draw_clustering

            with keep_going():
                sites = found.details.get("center_rows")
                draw_clustering(problem, found.labels, sites, data.names, name, args.plot)
    except KeyboardInterrupt:
        notify("interrupted before all files were written")
        return replace(_report(found), code=Exit.STOPPED)
    return _report(found)


def _report(found: Approximation) -> Report:
    bounds, problem = found.cost_bounds, found.problem
    sites = (
        chosen_by(problem, found).get("sites")
        if problem and "center_rows" in found.details
        else None
    )
    data = {
        "algorithm": found.algorithm,
        "status": found.status,
        "stopped": found.stopped,
        "labels": found.labels,
        "cost": found.cost,
        "cost_bounds": bounds and [bounds.low, bounds.high],
        "centers": found.centers,
        "sites": sites,
        "guarantee": found.guarantee and asdict(found.guarantee),
        "reason": found.reason,
        "violations": list(map(violation_json, found.violations)),
        "details": {name: _short(x) for name, x in found.details.items()},
        "parameters": dict(found.parameters),
        "seed": found.seed,
        "seconds": round(found.seconds, 3),
    }
    centers = (found.centers or []) if found.problem is None else []
    lines = fact_lines(found.facts())
    if problem and bounds and has_centers(problem):
        priced_at = "the sites that it chose" if problem.sites else "each cluster's best centre"
        lines.insert([name for name, _ in lines].index("cost") + 1, ("priced at", priced_at))
    lines += [
        *_detail_lines(found.details),
        *(("centre", list_text(map(decimal_text, c))) for c in centers[:MAX_ITEMS]),
        ("centre", "and more; --json lists them all" if centers[MAX_ITEMS:] else None),
        ("labels", list_text(found.labels)),
        ("time", f"{found.seconds:.2f} s"),
    ]
    code = Exit.STOPPED if found.stopped == "interrupt" else CODES[found.status]
    return Report(code, data, lines)


def _short(value: object) -> object:
    """A bound that equals a short decimal is written as one. As a fraction, it would look exact."""
    if isinstance(value, Fraction) and Fraction(text := decimal_text(value)) == value:
        return Decimal(text)
    return value


def _detail_lines(details: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    """The details that fit on a line. --json has them all."""
    for key, stated in details.items():
        name, value = key.replace("_", " "), _short(stated)
        if isinstance(value, bool):
            yield name, "yes" if value else "no"
        elif isinstance(value, Fraction):
            yield name, number_text(value, rounding_for(name))
        elif isinstance(value, Decimal | str | int | float):
            yield name, value
