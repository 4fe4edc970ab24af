"""Find the optimal clustering and prove it."""

import argparse
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ccexact.cli.lines import elapsed, fact_lines, keep_going, write_if_any
from ccexact.cli.output import Exit, Report, number_text
from ccexact.cli.problem import DATA_HELP, add_problem_options, input_paths, load_data
from ccexact.cli.search import (
    add_long_run_options,
    add_search_options,
    live_bounds,
    search_settings,
    seconds_left,
    unknown_report,
)
from ccexact.generate.decision import answer, decide
from ccexact.io.documents import Instance, write_certificate
from ccexact.io.files import check_outputs
from ccexact.io.labels import read_labels, write_labels
from ccexact.io.models import export_model
from ccexact.model.clustering import clusters, violations
from ccexact.model.constraints.copies import FaultTolerant, Uncertain
from ccexact.model.display import list_text
from ccexact.model.errors import InputError, notify
from ccexact.model.names import name_numbers
from ccexact.model.numbers import Array, decimal_text, exact
from ccexact.model.problem import Problem
from ccexact.model.reformulations import item_labels
from ccexact.model.stopping import limited
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve

if TYPE_CHECKING:
    from ccexact.solvers.sites.relaxation import Relaxation

# Reading may take this long past the time limit, so that a small file always gets a report.
READING_SECONDS = 0.3
ANSWERS = {True: ("yes", Exit.YES), False: ("no", Exit.NO), None: ("undecided", Exit.STOPPED)}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_problem_options(parser)
    search = add_search_options(parser)
    search.add_argument("--gap", metavar="G", default=0, help="stop at (upper - lower)/upper <= G")
    search.add_argument(
        "--decide", action="store_true", help="only decide whether the instance's threshold is met"
    )
    search.add_argument("--start", metavar="F", help="start from the labels in this file")
    search.add_argument(
        "--relaxation", action="store_true", help="with --sites, also solve the LP relaxation"
    )
    add_long_run_options(search)
    add = parser.add_argument_group("output").add_argument
    add("--labels-out", metavar="F", help="write one label a line")
    add("--certificate", metavar="F", help="write the proof, gzipped if F ends in .gz")
    add("--export-model", metavar="F", help="write the mixed-integer model: .lp or .mps")
    add(
        "--plot",
        metavar="F",
        help="draw the result: .png, .svg, .pdf; or .gif for method bitangent",
    )
    add = (
        parser.add_argument_group("many optima at once").add_mutually_exclusive_group().add_argument
    )
    add("--all-sizes", action="store_true", help="two clusters in the plane, of every size")
    add("--all-k", action="store_true", help="points on a line, with every k up to K")


def run(args: argparse.Namespace) -> Report:
    outputs = [args.labels_out, args.certificate, args.export_model, args.plot, args.checkpoint]
    check_outputs(outputs, [args.data, args.start, *input_paths(args)])
    if args.decide and (args.all_sizes or args.all_k or exact(args.gap, "gap")):
        raise InputError("--decide does not go with --gap, --all-sizes or --all-k")
    if args.relaxation and (args.all_sizes or args.all_k):
        raise InputError("--relaxation does not go with --all-sizes or --all-k")
    if args.all_sizes or args.all_k:
        from ccexact.cli.series import solve_series

        return solve_series(args)
    data = None
    with limited(seconds_left(args) + READING_SECONDS):
        data = load_data(args.data, args)
    if data is None:
        return unknown_report("the time limit came before the data was read", args)
    instance = data.instance
    start = args.start and _start(args.start, instance.problem)
    if args.plot:
        from ccexact.cli.pictures import check_solve_picture, draw_result

        check_solve_picture(args.plot, instance.problem)
    if args.export_model:
        export_model(instance.problem, args.export_model)
    lp = None
    # One Ctrl-C stops both the LP and the search.
    with interruptible() if args.relaxation else nullcontext(), live_bounds() as progress:
        if args.relaxation:
            from ccexact.solvers.sites.relaxation import relaxation

            lp = relaxation(instance.problem, time_limit=seconds_left(args) / 2)
        settings: dict[str, Any] = search_settings(args, instance.problem) | {
            "progress": progress,
            "start": start,
            "checkpoint": args.checkpoint,
            "scheduler": args.scheduler,
        }
        if args.decide:
            result = decide(instance, **settings).result
        else:
            result = solve(instance.problem, gap=args.gap, **settings)
    try:
        _write(result, args)
        if args.plot:
            with keep_going():
                draw_result(args.plot, result, data.names)
    except KeyboardInterrupt:
        notify("interrupted before all files were written")
        return replace(_report(result, instance, args, lp), code=Exit.STOPPED)
    return _report(result, instance, args, lp)


def _start(path: str, problem: Problem) -> Array:
    labels = clusters(problem, name_numbers(read_labels(path, problem.n), problem.outliers > 0))
    for violation in [] if problem.sites else violations(problem, labels)[:1]:
        notify(f"the labels of {path} are not used, since {violation.message}")
    return labels


def _write(result: Result, args: argparse.Namespace) -> None:
    write_if_any(args.labels_out, write_labels, result.labels, "there is no clustering")
    if args.certificate:
        with keep_going():
            write_certificate(args.certificate, result.document)


def _report(
    result: Result, instance: Instance, args: argparse.Namespace, lp: "Relaxation | None"
) -> Report:
    seconds = elapsed(args)
    data: dict[str, Any] = {
        "status": result.status,
        "objective": result.objective,
        "lower_bound": result.lower_bound,
        "upper_bound": result.upper_bound,
        "gap": result.gap,
        "labels": result.labels,
        "centers": result.centers if args.json else None,
        "method": result.method,
        "reason": result.reason,
        "seconds": seconds,
        "details": dict(result.details),
    }
    problem = result.problem
    if result.sites is not None:
        data["sites"] = result.sites
    if result.labels and any(isinstance(c, FaultTolerant | Uncertain) for c in problem.constraints):
        data["item_labels"] = item_labels(problem, result.labels)
    left_out = np.flatnonzero(np.less(result.labels or [], 0)).tolist() if problem.outliers else []
    lines: list[str | tuple[str, object]] = [
        *fact_lines(result.facts()),
        ("sites", list_text(result.sites)),
        ("rows left out", list_text(left_out) if left_out else None),
        ("labels", list_text(result.labels)),
        *_details(result.details),
        ("time", f"{seconds:.2f} s, method {result.method}"),
    ]
    if lp:
        lines[-1:-1] = _relaxation_lines(lp, result, data)
    if (threshold := instance.threshold) is not None:
        word, code = ANSWERS[answer(instance, result)]
        data |= {"threshold": threshold, "answer": word}
        name = "centroid above" if instance.question == "centroid" else "threshold"
        lines += [(name, number_text(threshold)), ("answer", word)]
        if args.decide:
            return Report(code, data, lines)
    if result.status == "infeasible":
        return Report(Exit.NO, data, lines)
    gap = exact(args.gap)
    close = gap > 0 and result.gap is not None and result.gap <= gap
    done = (result.status == "optimal" or close) and not (lp and lp.reason)
    return Report(Exit.YES if done else Exit.STOPPED, data, lines)


def _relaxation_lines(
    lp: "Relaxation", result: Result, data: dict[str, Any]
) -> list[tuple[str, object]]:
    """Adds the LP to `data` too."""
    low, high, cost = lp.lower_bound, lp.upper_bound, result.upper_bound
    ratio = cost / low if low and cost and result.status == "optimal" else None
    exactly = lp.value is not None and result.objective is not None
    data |= {"relaxation": lp.value, "integrality_gap": ratio if exactly else None}
    data["lp"] = {"status": lp.status, "lower_bound": low, "upper_bound": high}
    data["lp"] |= {"primal": dict(lp.primal), "dual": dict(lp.dual), "reason": lp.reason}
    value = number_text(low) if low == high else low and f"≈ {decimal_text(low)}"
    gap = number_text(ratio) if exactly else ratio and f"≈ {decimal_text(ratio)}"
    return [("relaxation", value or lp.reason or lp.status), ("integrality gap", gap)]


def _details(details: Mapping[str, Any]) -> list[tuple[str, object]]:
    """What a reader wants of them. --json has them all."""
    return [
        ("closed form", details.get("closed_forms", {}).get("cost")),
        ("breaks before", list_text(details.get("break_values")) or None),
    ]
