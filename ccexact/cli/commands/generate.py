"""Write an instance with a known answer: a hardness reduction or a seeded family."""

import argparse
from typing import Any

from ccexact.cli.assignments import add_param_option, with_params
from ccexact.cli.lines import keep_going, write_if_any
from ccexact.cli.output import Exit, Report, number_text
from ccexact.generate import (
    Family,
    Reduction,
    Undecided,
    exercise,
    family_names,
    find_family,
    generate,
    reduce,
    write_csv,
)
from ccexact.generate.catalog import DECIDING_SECONDS, Reducing
from ccexact.io.documents import Instance, write_instance
from ccexact.io.files import check_outputs, suffix_of
from ccexact.io.labels import read_labels, write_labels
from ccexact.io.links import write_links
from ccexact.model.display import list_text
from ccexact.model.errors import InputError, notify
from ccexact.model.names import name_numbers
from ccexact.model.numbers import MAX_RESULT_DIGITS, exact, integer
from ccexact.parameters import flag


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="families", metavar="FAMILY")
    parser.set_defaults(family=None, solution=None, labels=None, time_limit=DECIDING_SECONDS)
    for family in map(find_family, family_names()):
        command = commands.add_parser(
            family.name, help=family.summary, description=family.module.__doc__
        )
        command.set_defaults(family=family)
        _configure_family(command, family)


def _configure_family(parser: argparse.ArgumentParser, family: Family) -> None:
    add_param_option(parser)
    add = parser.add_argument_group("parameters").add_argument
    for x in family.parameters:
        text = x.help if x.default is None else f"{x.help} (default: {x.default})"
        if x.file:
            add(x.name, nargs="?", metavar=x.name.upper(), help=text)
        elif x.read is flag:
            add(f"--{x.name}", action="store_true", default=None, help=text)
        else:
            add(f"--{x.name}", *[f"-{x.name}"] * (len(x.name) == 1), help=text)
    add("--seed", metavar="N", help="fixes the random choices (default: 0, secret with --student)")
    if family.is_reduction:
        text = f"for the proof of --answer (default: {DECIDING_SECONDS})"
        add("--time-limit", metavar="S", default=DECIDING_SECONDS, help=text)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="F", help="write the instance: .json or .csv, or either with .gz")
    add(
        "--student",
        action="store_true",
        help="keep every solution out of -o, --plot and the report",
    )
    add("--key", metavar="F", help="write the instance with all that is known of it: .json")
    add("--labels-out", metavar="F", help="write the known clustering, one label a line")
    add("--links-out", metavar="F", help="write its links, for --links or --soft-links")
    add("--plot", metavar="F", help="draw it, with the known clustering: .png, .svg, .pdf")
    add("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object")
    if isinstance(family.module, Reducing):
        add = parser.add_argument_group("solutions").add_mutually_exclusive_group().add_argument
        text = f"map this solution of the source to a clustering: {family.module.SOLUTION}"
        add("--solution", metavar="A,B,..", help=text)
        add("--labels", metavar="F", help="map the clustering in F to a solution of the source")


def run(args: argparse.Namespace) -> Report:
    family: Family | None = args.family
    if family is None:
        raise InputError(f"give a family: {', '.join(family_names())}")
    given = {x.name: getattr(args, x.name) for x in family.parameters}
    given = with_params(given, args.param, family.name)
    inputs = [args.labels, *(given[x.name] for x in family.parameters if x.file)]
    beside = [args.key, args.labels_out, args.links_out, args.plot]
    if all(x is None for x in (args.output, *beside, args.solution, args.labels)):
        raise InputError("give -o F for the instance, or ask for another output")
    family.check_source(given, "--random N")
    check_outputs([args.output, *beside], inputs)
    _check_usage(args)
    try:
        shown, key, reduction = _build(family, given, args)
    except Undecided as error:
        return Report(Exit.STOPPED, {"error": str(error)}, [f"nothing is written: {error}"])
    labels = _labels(key, reduction, args)
    solution = reduction.from_labels(labels) if reduction and labels is not None else None
    if key.parameters.get("shuffle") and (args.links_out or args.labels_out) and not args.output:
        raise InputError("the rows are shuffled, so links and labels fit only the table of -o F")
    # Links and CSV can be refused, so they come before the other files.
    if args.links_out:
        write_links(args.links_out, shown.problem)
    command = None
    if args.output and suffix_of(args.output) == ".csv":
        command = write_csv(args.output, shown.problem, keep=[*inputs, *beside])
    elif args.output:
        with keep_going():
            write_instance(args.output, shown)
    if args.key:
        with keep_going():
            write_instance(args.key, key)
    write_if_any(args.labels_out, write_labels, labels, "no clustering is known")
    if args.student:
        labels = solution = None
    if args.plot:
        from ccexact.cli.pictures import draw_generated

        with keep_going():
            draw_generated(args.plot, shown, reduction.layout if reduction else None, labels)
    return _report(shown, labels, solution, command, args)


def _check_usage(args: argparse.Namespace) -> None:
    if args.output and suffix_of(args.output) not in (".json", ".csv"):
        raise InputError(f"{args.output}: the name must end in .json or .csv, perhaps with .gz")
    if args.key and suffix_of(args.key) != ".json":
        raise InputError(f"{args.key}: the name of the key must end in .json or .json.gz")
    if args.student and not args.key:
        raise InputError("--student needs --key F, for the teacher's copy with the solution")
    if args.student and (args.solution, args.labels, args.labels_out) != (None,) * 3:
        raise InputError("--student writes no solution but the one in the key, and maps none")
    if args.plot:
        from ccexact.plot.canvas import check_format

        check_format(args.plot)


def _build(
    family: Family, given: dict[str, Any], args: argparse.Namespace
) -> tuple[Instance, Instance, Reduction | None]:
    """The instance to show, the one with all that is known, and the reduction if it is one."""
    if args.student:
        made = exercise(family.name, seed=args.seed, time_limit=args.time_limit, **given)
        return made.student, made.key, made.reduction
    seed = 0 if args.seed is None else args.seed
    if family.is_reduction:
        reduction = reduce(family.name, seed=seed, time_limit=args.time_limit, **given)
        return reduction.instance, reduction.instance, reduction
    instance = generate(family.name, seed=seed, **given)
    return instance, instance, None


def _labels(
    instance: Instance, reduction: Reduction | None, args: argparse.Namespace
) -> list[int] | None:
    """The clustering that the user gives, or else the known one."""
    if reduction and args.labels:
        return name_numbers(read_labels(args.labels, instance.problem.n))
    if reduction and args.solution is not None:
        words = args.solution.replace(",", " ").split()
        return reduction.to_labels([integer(x, "--solution", -(2**62)) for x in words])
    if reduction and reduction.layout and args.plot and "answer" not in instance.known:
        from ccexact.generate.planar.formulas import find_assignment

        found = find_assignment(instance.parameters["formula"])
        return None if found is None else reduction.to_labels(found)
    return instance.known.get("labels")


def _report(
    instance: Instance,
    labels: list[int] | None,
    solution: list[int] | None,
    command: str | None,
    args: argparse.Namespace,
) -> Report:
    problem, known = instance.problem, instance.known
    question = None
    if instance.threshold is not None:
        asked = "the centroid above" if instance.question == "centroid" else "the optimum at most"
        question = f"is {asked} the threshold?"
    data: dict[str, Any] = {
        "family": instance.family,
        "seed": instance.seed,
        "output": args.output,
        "key": args.key,
        "command": command,
        "n": problem.n,
        "d": None if problem.precomputed else problem.d,
        "k": problem.k,
        "threshold": instance.threshold,
        "question": question,
        "known": dict(known),
        "labels": labels,
        "solution": solution,
    }
    hidden = ("lower_bound", "upper_bound") * ("optimum" in known) + ("answer", "reason")
    facts = [
        (name.replace("_", " "), number_text(exact(value, name, MAX_RESULT_DIGITS)))
        for name, value in known.items()
        if name not in hidden and isinstance(value, str | int)
    ]
    lost = ["the question and its threshold"] * bool(question)
    lost += ["the known results"] * bool(known and not args.key)
    if command and lost:
        notify(f"{args.output}: CSV does not hold {', nor '.join(lost)}; a .json instance does")
    lines = [
        ("problem", problem.describe()),
        ("question", question),
        ("threshold", number_text(instance.threshold)),
        *facts,
        ("answer", known.get("answer")),
        ("reason", known.get("reason")),
        ("solution", list_text(solution) or None),
        ("labels", list_text(labels) if solution is not None else None),
        ("written to", args.output),
        ("key", args.key),
        ("command", command),
    ]
    return Report(Exit.YES, data, lines)
