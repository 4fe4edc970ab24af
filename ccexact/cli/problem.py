"""The options that state a problem, shared by every command that takes data."""

import argparse
import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ccexact.cli.constraints import (
    FLAG,
    add_constraint_options,
    check_companions,
    color_columns,
    column_constraints,
    listed,
    option_group,
    row_constraints,
)
from ccexact.cli.sites import add_site_options, amended_sites, site_columns, site_file, stated_sites
from ccexact.io.documents import Instance, parse_instance
from ccexact.io.files import data_limit, same_file, suffix_of
from ccexact.io.labels import label_column
from ccexact.io.reading import name_of, naming, read_bytes
from ccexact.io.tables.grid import DELIMITERS
from ccexact.io.tables.reader import read_matrix
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.errors import InputError, notify
from ccexact.model.metrics import METRICS, ROUNDINGS
from ccexact.model.numbers import integer
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem
from ccexact.model.reformulations import fault_tolerant
from ccexact.model.registry import OBJECTIVES, built_in

if TYPE_CHECKING:
    from ccexact.io.formats.dataset import Dataset

DATA_HELP = "the points: a table such as CSV, an instance (.json), or - for standard input"
FORMAT_HELP = "table, parquet, mat, arff, tsplib, pa, libsvm, phylip, pmedcap or pmed"
EPILOG = (
    "COL is a column's name, or its number from 0. Rows count from 0 too. Exit codes: 0 yes, 1 no, "
    "2 bad input, 3 stopped before a proof, 4 internal error."
)
COLUMN_OPTIONS = ("weights", "colors", "loads", "uncertain", "radii")
TABLE_OPTIONS = ("format", "part", "columns", "header", "delimiter", "sheet", "precomputed")
# The objectives that have a parameter, and its option.
PARAMETERS = {"pnorm": "p", "mahalanobis": "matrix"}


@dataclass(frozen=True)
class Data:
    """What DATA and the problem options state. `names` are those of the coordinates."""

    instance: Instance
    names: list[str] | None = None


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    """Call it after the positional arguments. Every option is None unless it is given."""
    first = len(parser._actions)
    # The default would list some sixty options before it says anything.
    needed = [
        f"{x.metavar}..." if x.nargs == "+" else str(x.metavar)
        for x in parser._actions
        if not x.option_strings
    ]
    parser.usage = parser.usage or f"%(prog)s {' '.join(needed)} [options]"
    parser.epilog = parser.epilog or EPILOG
    add = option_group(parser, "problem")
    add("-k", metavar="K", help="exactly K non-empty clusters; with --sites, at most K")
    names = sorted(OBJECTIVES)
    about = f"the cost to minimise: {', '.join(names)} (default: kmeans)"
    add("--objective", type=_objective_name, choices=names, metavar="NAME", help=about)
    add("--p", metavar="P", help="the exponent of pnorm, at least 1")
    add("--matrix", metavar="FILE", help="the positive definite matrix of mahalanobis")
    add("--weights", metavar="COL", help="the column of each point's weight in the cost")
    about = "the distance of kmedoids, kcenter, diameter and pairwise (default: euclidean)"
    add("--metric", choices=tuple(METRICS), help=about)
    add("--round", choices=tuple(ROUNDINGS), help="round those distances to integers")
    add_site_options(parser)
    add_constraint_options(parser)

    add = option_group(parser, "data file")
    add("--format", metavar="NAME", help=f"{FORMAT_HELP} (default: from the contents)")
    add("--part", metavar="NAME", help="the variable of a .mat file, or the instance of a pmedcap")
    add("--columns", type=listed, metavar="A,B,..", help="the coordinates, as x,y or 0,2..5")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row has names")
    add("--delimiter", metavar="{" + ",".join(DELIMITERS) + "}", help="what separates the cells")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    add("--precomputed", **FLAG, help="DATA is a matrix of distances, not of points")
    options = {action.dest: action.option_strings[0] for action in parser._actions[first:]}
    parser.set_defaults(problem_options=options)


def given_options(args: argparse.Namespace) -> list[str]:
    """The problem options that are on the command line, as they are spelt there."""
    return [flag for name, flag in args.problem_options.items() if getattr(args, name) is not None]


def input_paths(args: argparse.Namespace) -> list[str]:
    """The files that the problem options read."""
    paths = [*(args.links or ()), args.soft_links, args.prior, args.matrix, site_file(args)]
    return [path for path in paths if path is not None]


def default_objective(args: argparse.Namespace, name: str | None, paths: Iterable[str]) -> None:
    """Take an algorithm's own objective, unless an option or an instance file states one."""
    stated = any(suffix_of(path) == ".json" for path in paths)
    if not stated and (args.objective, args.p, args.matrix) == (None,) * 3:
        args.objective = name


def load_problem(path: str, args: argparse.Namespace) -> Problem:
    return load_data(path, args).instance.problem


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", help="also confirm that it is about these data and options")
    add_problem_options(parser)
    parser.set_defaults(load=confirmed_problem)


def confirmed_problem(args: argparse.Namespace) -> Problem | None:
    """The problem that `check` is to find in each certificate, if --data is given."""
    if args.data is None and (given := given_options(args)):
        raise InputError(f"{given[0]} needs --data; a certificate states its own problem")
    return None if args.data is None else load_problem(args.data, args)


def load_data(path: str, args: argparse.Namespace, answer: str | None = None) -> Data:
    """If the file of an `answer` or of --prior is DATA itself, its labels are no coordinate."""
    # Not at the top, since `check` takes the problem options but seldom reads data.
    from ccexact.io.formats.registry import TableOptions, parse_data

    if [path, *input_paths(args)].count("-") > 1:
        raise InputError("only one file can be standard input")
    data, source = read_bytes(path, data_limit()), name_of(path)
    if not args.format and (suffix_of(path) == ".json" or re.match(rb'\s*\{\s*"', data[:4096])):
        return Data(_instance(parse_instance(data, source), path, args))
    options = TableOptions(args.header, args.delimiter, args.decimal, args.sheet)
    found, args = parse_data(data, source, args.format, args.part, options), copy.copy(args)
    if found.capacity is not None:
        args.loads = found.loads if args.loads is None else args.loads
        args.capacity = args.capacity or found.capacity
    check_companions(args)
    problem, names = _problem(found, path, args, answer)
    return Data(Instance(_with_copies(problem, args)), names)


def _problem(
    found: "Dataset", path: str, args: argparse.Namespace, answer: str | None
) -> tuple[Problem, list[str] | None]:
    """The problem, and the names of its coordinates."""
    columns = names = weights = table = None
    if found.table is None and all(getattr(args, x) is None for x in ("columns", *COLUMN_OPTIONS)):
        if args.objective is None:
            fitting = ", ".join(x for x in OBJECTIVES if built_in(Objective, x).metric)
            raise InputError(f"{found.source}: it holds distances; give --objective: {fitting}")
        constraints = list(row_constraints(args, found.rows))
    else:
        table = found.columns()
        single = (getattr(args, name) for name in COLUMN_OPTIONS if name != "colors")
        others = [*(table.index(x) for x in single if x is not None), *color_columns(args, table)]
        others += site_columns(args, table) if args.sites == "rows" else []
        for file, chosen in ((answer, vars(args).get("label_column")), (args.prior, None)):
            if file and same_file(file, path) and table.width > 1:
                chosen = found.labels if chosen is None else chosen
                others.append(label_column(table) if chosen is None else table.index(chosen))
        width = len(table) if args.precomputed else None
        if args.sites == "columns":
            width = table.width - len(set(others))
        columns = table.indices(args.columns or table.coordinates(others, width))
        columns = [column for column in columns if column not in others]
        names = [table.names[c] for c in columns] if table.names else None
        constraints = [*row_constraints(args, len(table)), *column_constraints(args, table)]
        weights = None if args.weights is None else table.numbers([args.weights])
    sites = stated_sites(args, table, names, len(columns or ()))
    problem = found.problem(
        _cluster_count(args, constraints, found, bool(sites and sites.any_k)),
        constraints,
        _objective(args, len(columns or ())) or "kmeans",
        weights,
        columns=columns,
        precomputed=bool(args.precomputed),
        metric=args.metric,
        round=args.round,
        sites=sites,
    )
    return problem, None if problem.precomputed and found.distances else names


def amended(problem: Problem, args: argparse.Namespace) -> Problem:
    """The problem with the options' constraints added. Their k and objective replace its own."""
    check_companions(args)
    for name in (*TABLE_OPTIONS, *COLUMN_OPTIONS):
        if getattr(args, name) is not None:
            raise InputError(f"{args.problem_options[name]} is for tables, and this is an instance")
    added = [c for c in row_constraints(args, problem.n) if c not in problem.constraints]
    problem = problem.replace(
        k=problem.k if args.k is None else args.k,
        constraints=[*problem.constraints, *added],
        objective=_objective(args, problem.d) or problem.objective,
        metric=args.metric or problem.metric,
        round=args.round or (None if args.metric else problem.round),
        sites=amended_sites(args, problem),
    )
    return _with_copies(problem, args)


def _instance(instance: Instance, path: str, args: argparse.Namespace) -> Instance:
    problem = amended(instance.problem, args) if given_options(args) else instance.problem
    if problem == instance.problem:
        return instance
    if instance.threshold is not None:
        notify(f"{path}: the options change the problem, so its threshold is left out")
    return replace(instance, problem=problem, threshold=None, known={})


def _with_copies(problem: Problem, args: argparse.Namespace) -> Problem:
    if args.fault_tolerance is None:
        return problem
    for constraint in problem.constraints:
        if not constraint.anonymous:
            raise InputError(
                f"--fault-tolerance copies the rows, so {constraint.describe()} "
                "is ambiguous; state both in an instance file, for the copies"
            )
    return fault_tolerant(problem, args.fault_tolerance)


def _objective_name(text: str) -> str:
    """`k-means` is `kmeans`, and `itakura-saito` is `itakura_saito`."""
    spelt = {name.replace("_", ""): name for name in OBJECTIVES}
    return spelt.get(text.lower().replace("-", ""), text)


def _objective(args: argparse.Namespace, d: int) -> Objective | str | None:
    chosen: str | None = args.objective
    for name, option in PARAMETERS.items():
        if getattr(args, option) is None:
            if chosen == name:
                raise InputError(f"--objective {name} needs --{option}")
        elif chosen not in (None, name):
            raise InputError(f"--{option} belongs to the objective {name}, not {chosen}")
        else:
            chosen = name
    if chosen == "pnorm":
        return PNorm(args.p)
    if chosen == "mahalanobis":
        table = read_matrix(args.matrix, d, d, args.decimal)
        matrix = table.numbers(table.coordinates(width=d))
        with naming(name_of(args.matrix)):
            return Mahalanobis(matrix)
    return chosen


def _cluster_count(
    args: argparse.Namespace, constraints: list[Constraint], found: "Dataset", free: bool
) -> int | None:
    if args.k is not None:
        return integer(args.k, "-k", 1)
    if (k := found.cluster_count(constraints)) is None:
        if not free and not any(c.named_clusters() or c.any_k for c in constraints):
            raise InputError(
                "give -k; it may be left out only with --sizes, --opening-cost or --quota, or "
                "with a constraint that keeps clusters from being tiny, such as --min-size"
            )
    elif found.k is None:
        notify(f"{found.source}: k = {k}, as its first line says")
    return k
