"""Decide whether an answer is feasible and costs at most (1 + epsilon) times the optimum."""

import argparse
import os
from typing import Any

from ccexact.audit.priced import violation_json
from ccexact.audit.verify import Verification, verify
from ccexact.cli.allowance import add_allowance_options
from ccexact.cli.lines import elapsed, fact_lines, keep_going, write_if_any
from ccexact.cli.output import Exit, Report
from ccexact.cli.problem import DATA_HELP, Data, add_problem_options, input_paths, load_data
from ccexact.cli.search import (
    add_long_run_options,
    add_search_options,
    live_bounds,
    search_settings,
)
from ccexact.io.documents import parse_json, write_certificate
from ccexact.io.files import check_outputs, suffix_of
from ccexact.io.labels import read_answer_file, read_centers, read_sites, write_labels
from ccexact.io.reading import read_bytes
from ccexact.model.constraints.copies import FaultTolerant
from ccexact.model.display import list_text
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem

CODES = {"holds": Exit.YES, "violated": Exit.NO, "infeasible": Exit.NO, "undecided": Exit.STOPPED}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help=DATA_HELP)
    add("answer", metavar="ANSWER", help="one label a point, or JSON with labels, centers or sites")
    add("--epsilon", metavar="E", default=0, help="the allowed excess (default: 0, for optimal)")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--centers", action="store_true", help="ANSWER has one centre a row")
    form("--site-numbers", action="store_true", help="ANSWER lists the open sites, counted from 0")
    form("--label-column", metavar="COL", help="the column of ANSWER that holds the labels")
    add("--claimed-cost", metavar="C", help="also check this cost, up to rounding")
    add_allowance_options(parser)
    add_problem_options(parser)
    group = add_search_options(parser)
    add_long_run_options(group)
    add = group.add_argument
    add("--measure", action="store_true", help="go on to the optimum, for the exact ratio")
    add("--gap", metavar="G", help="with --measure, stop once (upper - lower)/upper <= G")
    add = parser.add_argument_group("output").add_argument
    add("--labels-out", metavar="F", help="write the better clustering, if one is found")
    add("--certificate", metavar="F", help="write the proof of both bounds on the optimum")
    add("--plot", metavar="F", help="draw the answer beside the best clustering: .png, .svg, .pdf")


def run(args: argparse.Namespace) -> Report:
    if args.data == args.answer == "-":
        raise InputError("DATA and ANSWER cannot both be standard input")
    if args.gap is not None and not args.measure:
        raise InputError("--gap needs --measure")
    outputs = [args.labels_out, args.certificate, args.plot, args.checkpoint]
    check_outputs(outputs, [args.data, args.answer, *input_paths(args)])
    data = load_data(args.data, args, None if args.centers or args.site_numbers else args.answer)
    problem, answer = data.instance.problem, _answer(args, data)
    if args.plot:
        from ccexact.cli.pictures import draw_verification
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    with live_bounds() as progress:
        found = verify(
            problem,
            answer,
            args.epsilon,
            measure=args.measure,
            gap=args.gap or 0,
            allow_violation=args.allow_violation,
            allow_factor=args.allow_factor,
            allow_centers=args.allow_centers,
            claimed_cost=args.claimed_cost,
            witness=_witness_in(answer, problem),
            progress=progress,
            checkpoint=args.checkpoint,
            scheduler=args.scheduler,
            **search_settings(args, problem),
        )
    lack = "no better clustering was found"
    write_if_any(args.labels_out, write_labels, found.better_labels, lack)
    proof = found.result.document if args.certificate and found.result is not None else None
    write_if_any(args.certificate, write_certificate, proof, "there was no search")
    if args.plot:
        with keep_going():
            draw_verification(args.plot, found, data.names)
    return _report(found, args)


def _answer(args: argparse.Namespace, data: Data) -> dict[str, Any]:
    problem = data.instance.problem
    if args.site_numbers:
        return {"sites": read_sites(args.answer)}
    if not args.centers:
        copies = [c.items for c in problem.constraints if isinstance(c, FaultTolerant)]
        return read_answer_file(
            args.answer, problem.n, args.label_column, copies[0] if copies else ()
        )
    d = 1 if problem.precomputed else problem.d
    centers = read_centers(args.answer, d, data.names, args.decimal, problem.k)
    rows = [centers[c][0] for c in range(len(centers))]
    answer: dict[str, Any] = {"sites": rows} if problem.precomputed else {"centers": centers}
    # The JSON of `approx --stream` also has a witness. A pipe cannot be read a second time.
    if suffix_of(args.answer) == ".json" and os.path.isfile(args.answer):
        document = parse_json(read_bytes(args.answer), args.answer)
        answer["details"] = document.get("details") if isinstance(document, dict) else None
    return answer


def _report(found: Verification, args: argparse.Namespace) -> Report:
    seconds, bounds = elapsed(args), found.cost_bounds
    data = {
        "verdict": found.verdict,
        "cost": found.cost,
        "cost_bounds": bounds and [bounds.low, bounds.high],
        "priced_at": found.priced_at,
        "ratio_low": found.ratio_low,
        "ratio_high": found.ratio_high,
        "epsilon": found.epsilon,
        "lower_bound": found.lower_bound,
        "upper_bound": found.upper_bound,
        "violations": list(map(violation_json, found.violations)),
        "largest_violations": found.largest_violations,
        "sites": found.sites,
        "better_labels": found.better_labels,
        "better_sites": found.better_sites,
        "claimed_cost_matches": found.claimed_cost_matches,
        "claimed_cost_reason": found.claimed_cost_reason,
        "reason": found.reason,
        "seconds": seconds,
    }
    lines = [
        *fact_lines(found.facts()),
        ("better labels", list_text(found.better_labels)),
        ("better sites", list_text(found.better_sites)),
        ("time", f"{seconds:.2f} s"),
    ]
    code = Exit.NO if found.claimed_cost_matches is False else CODES[found.verdict]
    return Report(code, data, lines)


def _witness_in(answer: dict[str, Any], problem: Problem) -> Any:
    """The witness of a JSON answer, if it has one and the problem can use it."""
    usable = problem.objective.bottleneck and problem.k and not (problem.outliers or problem.sites)
    details = answer.get("details")
    return details.get("witness") if usable and isinstance(details, dict) else None
