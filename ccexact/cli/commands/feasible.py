"""Decide whether any clustering meets the constraints, and if not, why."""

import argparse
from typing import Any

from ccexact.cli.lines import keep_going, write_if_any
from ccexact.cli.output import Exit, Report
from ccexact.cli.problem import DATA_HELP, add_problem_options, input_paths, load_data
from ccexact.cli.search import seconds_left
from ccexact.io.documents import write_certificate
from ccexact.io.files import check_outputs
from ccexact.io.labels import read_labels, write_labels
from ccexact.model.constraints.constraint import Constraint, Pairs
from ccexact.model.constraints.links import Links, MustLink
from ccexact.model.display import list_text
from ccexact.model.encoding import to_json
from ccexact.model.errors import InputError, notify
from ccexact.model.infeasibility import infeasibility
from ccexact.model.names import name_numbers
from ccexact.model.problem import Problem
from ccexact.solvers.result import Result

CODES = {"feasible": Exit.YES, "infeasible": Exit.NO, "unknown": Exit.STOPPED}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_problem_options(parser)
    group = parser.add_argument_group("question")
    group.add_argument("--hierarchical", action="store_true", help="allow any number of clusters")
    add = group.add_mutually_exclusive_group().add_argument
    add("--least-broken", action="store_true", help="find the fewest links that must be broken")
    add("--count-broken", metavar="LABELS", help="count the links that these labels break")
    add("--dead-end", metavar="LABELS", help="can merging these clusters still reach a clustering?")
    add("--clean", action="store_true", help="list the needed, redundant and contradictory links")
    add("--closure", action="store_true", help="list every link that follows from the links")
    group.add_argument("--time-limit", metavar="S", help="stop after S seconds, reading included")
    add = parser.add_argument_group("output").add_argument
    add("--labels-out", metavar="F", help="write the clustering that was found")
    add("--certificate", metavar="F", help="write the proof, gzipped if F ends in .gz")
    add("--plot", metavar="F", help="draw the clustering, or the conflict: .png, .svg, .pdf")


def run(args: argparse.Namespace) -> Report:
    from ccexact.solvers.feasibility import questions
    from ccexact.solvers.links import least_infeasibility

    answer = args.count_broken or args.dead_end
    outputs = [args.labels_out, args.certificate, args.plot]
    check_outputs(outputs, [args.data, *input_paths(args), *filter(None, [answer])])
    if args.plot:
        from ccexact.cli.pictures import draw_clustering, draw_feasibility
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    needs_no_k = args.hierarchical or args.clean or args.closure or args.count_broken
    if needs_no_k and args.k is None and not args.sizes and not args.min_size:
        args.min_size = ["1"]
    read = load_data(args.data, args)
    problem = read.instance.problem
    problem = questions.with_any_k(problem) if args.hierarchical else problem
    if (args.clean or args.closure or args.count_broken) and any(outputs):
        raise InputError("this question has no clustering and no certificate to write")
    if args.clean or args.closure:
        return _links(problem, args.closure)
    if args.count_broken:
        count = infeasibility(problem, _labels(args.count_broken, problem))
        return Report(Exit.NO if count else Exit.YES, {"broken": count}, [("broken links", count)])
    data: dict[str, Any]
    if args.least_broken:
        result = least_infeasibility(problem, time_limit=seconds_left(args))
        data = {"status": result.status, "broken": result.objective, "at_least": result.lower_bound}
        code = {"optimal": Exit.YES, "infeasible": Exit.NO}.get(result.status, Exit.STOPPED)
        _write(args, result.labels, result)
        if args.plot:
            heading = "fewest broken links" if result.status == "optimal" else result.status
            with keep_going():
                draw_clustering(problem, result.labels, None, read.names, heading, args.plot)
        return _report(code, problem, data | {"reason": result.reason}, result.labels)
    if args.dead_end:
        labels = _labels(args.dead_end, problem)
        end = questions.dead_end(problem, labels, time_limit=seconds_left(args))
        found, data = end.onward, {"dead_end": end.dead}
    else:
        found, data = questions.feasible(problem, time_limit=seconds_left(args)), {}
    _write(args, found.labels, found.result)
    if args.plot:
        with keep_going():
            draw_feasibility(args.plot, problem, found, read.names)
    data |= {"status": found.status, "reason": found.reason}
    report = _report(CODES[found.status], problem, data, found.labels)
    title = "minimal conflict" if found.minimal else "conflict"
    if args.dead_end and found.conflict:
        notify("the clusters of LABELS count as must-links")
    return Report(
        report.code,
        {**report.data, "conflict": to_json(found.conflict), "minimal": found.minimal},
        [*report.lines, *((title, _constraint_text(c)) for c in found.conflict)],
    )


def _labels(path: str, problem: Problem) -> list[int]:
    return name_numbers(read_labels(path, problem.n), outliers=True)


def _report(code: Exit, problem: Problem, data: dict[str, Any], labels: list[int] | None) -> Report:
    plain = {key: ("no", "yes")[x] if isinstance(x, bool) else x for key, x in data.items()}
    lines = [(key.replace("_", " "), value) for key, value in plain.items()]
    lines = [("problem", problem.describe()), *lines, ("labels", list_text(labels))]
    return Report(code, data | {"labels": labels}, lines)


def _write(args: argparse.Namespace, labels: list[int] | None, result: Result | None) -> None:
    write_if_any(args.labels_out, write_labels, labels, "there is no clustering")
    proof = result.document if args.certificate and result is not None else None
    write_if_any(args.certificate, write_certificate, proof, "no proof was found for it")


def _link_lines(word: str, pairs: Pairs) -> list[str]:
    return [f"{word} {i} {j}" for i, j in pairs]


def _constraint_text(constraint: Constraint) -> str:
    if not isinstance(constraint, Links):
        return constraint.describe()
    return ", ".join(
        _link_lines("ML" if isinstance(constraint, MustLink) else "CL", constraint.pairs)
    )


def _links(problem: Problem, closure: bool) -> Report:
    """The text is itself a file of links."""
    from ccexact.solvers.links import clean_links

    found = clean_links(problem)
    must, cannot = (x.pairs for x in found.closure()) if closure else (found.must, found.cannot)
    lines = _link_lines("ML", must) + _link_lines("CL", cannot)
    if not closure:
        lines += _link_lines("# redundant: ML", found.redundant_must)
        lines += _link_lines("# redundant: CL", found.redundant_cannot)
    for chain in found.contradictions:
        joined = " - ".join(map(str, chain))
        lines.append(f"# contradictory: CL {chain[0]} {chain[-1]}, but must-links join {joined}")
    data = vars(found) | {"must": must, "cannot": cannot}
    return Report(Exit.NO if found.contradictions else Exit.YES, data, lines)
