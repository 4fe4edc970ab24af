"""Write an instance with a known answer: a hardness reduction or a seeded family."""

import argparse
from typing import Any

from ccexact.cli.assignments import add_param_option, with_params
from ccexact.cli.lines import keep_going, write_if_any
from ccexact.cli.output import Exit, Report, number_text
from ccexact.generate import Family, Reduction, family_names, find_family, generate, reduce
from ccexact.generate.catalog import Reducing
from ccexact.io.documents import Instance, write_instance
from ccexact.io.files import check_outputs, suffix_of
from ccexact.io.labels import read_labels, write_labels
from ccexact.io.links import write_links
from ccexact.model.display import list_text
from ccexact.model.errors import InputError
from ccexact.model.names import name_numbers
from ccexact.model.numbers import MAX_RESULT_DIGITS, exact, integer

DRAWN = "planar-3sat"


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="families", metavar="FAMILY")
    parser.set_defaults(family=None, solution=None, labels=None, plot=None)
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
        else:
            add(f"--{x.name}", *[f"-{x.name}"] * (len(x.name) == 1), help=text)
    add("--seed", metavar="N", default=0, help="fixes the random choices (default: 0)")
    group = parser.add_argument_group("output")
    add = group.add_argument
    add("-o", "--output", metavar="F", help="write the instance: .json or .json.gz")
    add("--labels-out", metavar="F", help="write the known clustering, one label a line")
    add(
        "--links-out",
        metavar="F",
        help="write its links, if it has any, for --links or --soft-links",
    )
    add("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON object")
    if family.name == DRAWN:
        add("--plot", metavar="F", help="draw the layout and an assignment: .png, .svg, .pdf")
    if isinstance(family.module, Reducing):
        add = parser.add_argument_group("solutions").add_mutually_exclusive_group().add_argument
        add(
            "--solution",
            metavar="A,B,..",
            help=f"map this solution of the source to a clustering: {family.module.SOLUTION}",
        )
        add(
            "--labels", metavar="F", help="map the clustering in F back to a solution of the source"
        )


def run(args: argparse.Namespace) -> Report:
    family: Family | None = args.family
    if family is None:
        raise InputError(f"give a family: {', '.join(family_names())}")
    given = {x.name: getattr(args, x.name) for x in family.parameters}
    given = with_params(given, args.param, family.name)
    sources = [given[x.name] for x in family.parameters if x.file]
    outputs = [args.output, args.labels_out, args.links_out, args.plot]
    if all(x is None for x in (*outputs, args.solution, args.labels)):
        raise InputError("give -o F for the instance, or ask for another output")
    family.check_source(given, "--random N")
    check_outputs(outputs, [*sources, args.labels])
    if args.output and suffix_of(args.output) != ".json":
        raise InputError(f"{args.output}: the name of an instance must end in .json or .json.gz")
    if args.plot:
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    solution = reduction = None
    if family.is_reduction:
        reduction = reduce(family.name, seed=args.seed, **given)
        instance, labels = reduction.instance, _labels(reduction, args)
        solution = None if labels is None else reduction.from_labels(labels)
    else:
        instance = generate(family.name, seed=args.seed, **given)
        labels = instance.known.get("labels")
    # The links come first, since a problem without any is refused.
    if args.links_out:
        write_links(args.links_out, instance.problem)
    if args.output:
        with keep_going():
            write_instance(args.output, instance)
    if reduction and args.plot:
        with keep_going():
            _draw(reduction, labels, args.plot)
    write_if_any(args.labels_out, write_labels, labels, "no clustering is known")
    return _report(instance, args.output, labels, solution)


def _labels(reduction: Reduction, args: argparse.Namespace) -> list[int] | None:
    if args.labels:
        return name_numbers(read_labels(args.labels, reduction.instance.problem.n))
    if args.solution is not None:
        words = args.solution.replace(",", " ").split()
        return reduction.to_labels([integer(x, "--solution", -(2**62)) for x in words])
    if args.plot:
        from ccexact.generate.planar.formulas import find_assignment

        found = find_assignment(reduction.instance.parameters["formula"])
        return None if found is None else reduction.to_labels(found)
    return None


def _draw(reduction: Reduction, labels: list[int] | None, path: str) -> None:
    from ccexact.plot import new_figure, plot_layout, save_figure

    assert reduction.layout is not None
    figure, [ax] = new_figure()
    inches = min(6 + reduction.instance.problem.n**0.5 / 8, 24)
    figure.set_size_inches(inches, inches)
    title = "no satisfying assignment was found" if labels is None else "a satisfying assignment"
    plot_layout(reduction.layout, labels, ax, title)
    save_figure(figure, path)


def _report(
    instance: Instance, path: str | None, labels: list[int] | None, solution: list[int] | None
) -> Report:
    problem, known = instance.problem, instance.known
    data: dict[str, Any] = {
        "family": instance.family,
        "seed": instance.seed,
        "output": path,
        "n": problem.n,
        "d": None if problem.precomputed else problem.d,
        "k": problem.k,
        "threshold": instance.threshold,
        "known": dict(known),
        "labels": labels,
        "solution": solution,
    }
    hidden = ("labels", "sites", "classes", *("lower_bound", "upper_bound") * ("optimum" in known))
    facts = [
        (key.replace("_", " "), number_text(exact(value, key, MAX_RESULT_DIGITS)))
        for key, value in known.items()
        if key not in hidden
    ]
    lines = [
        ("problem", problem.describe()),
        ("threshold", number_text(instance.threshold)),
        *facts,
        ("solution", list_text(solution) or None),
        ("labels", list_text(labels) if solution is not None else None),
        ("written to", path),
    ]
    return Report(Exit.YES, data, lines)
