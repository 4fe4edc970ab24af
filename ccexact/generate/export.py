"""A problem as CSV, with the `ccexact solve` command that states it."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np

from ccexact.io.files import check_outputs, same_file, suffix_of, write_text
from ccexact.io.labels import write_labels
from ccexact.io.links import write_links
from ccexact.io.reading import Source
from ccexact.io.results import csv_cell
from ccexact.io.tables.spelling import MISSING, is_number
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.links import Links
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.encoding import to_json
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reformulations import fault_tolerant
from ccexact.model.registry import built_in
from ccexact.model.sites import Sites

# Linux refuses a command with a longer word.
MAX_WORD = 130_000
# The constraints whose option has another name than they have.
OPTIONS = {"max_load": "capacity"}


@dataclass
class _Export:
    """The options, the columns beside the coordinates, and a writer for each further file."""

    stem: str
    options: dict[str, str | None] = field(default_factory=dict)
    columns: dict[str, Sequence[Any] | None] = field(default_factory=dict)
    files: dict[str, Callable[[str], None]] = field(default_factory=dict)

    def add_file(self, option: str, ending: str, write: Callable[[str], None]) -> None:
        self.options[option] = path = f"{self.stem}.{option.replace('_', '-')}.{ending}"
        self.files[path] = write

    def add_column(self, option: str, name: str, values: Sequence[Any]) -> bool:
        """An option names one column, so it is refused for other values than it has."""
        if fits := self.columns.setdefault(name, values) == values:
            self.options[option] = name
        return fits


def write_csv(path: Source, problem: Problem, *, keep: Iterable[Source | None] = ()) -> str:
    """Write a problem as CSV, without rounding, and return the command that solves it.

    The table has the coordinates, and the columns that the constraints need. Links, a prior, the
    sites and a Mahalanobis matrix go into files beside it, such as `NAME.links.txt`. A constraint
    that has no option or column left stands in the command, as `--constraint JSON`.

    Parameters:
        path: A name that ends in `.csv` or `.csv.gz`. Missing folders are made.
        problem: The problem.
        keep: Files that must not be replaced.

    Returns:
        A `ccexact solve` command, quoted for a POSIX shell.

    Raises:
        InputError: If the files and a command cannot state the problem. Nothing is written then.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.generate import write_csv
        >>> write_csv("a.csv", cc.Problem([0, 1, 5], 2, [cc.CannotLink([(0, 1)])]))
        'ccexact solve a.csv --columns x -k 2 --links a.links.txt'
    """
    require_problem(problem, sites=True)
    if suffix_of(path) != ".csv":
        raise InputError(f"{path}: the name of a table must end in .csv or .csv.gz")
    name = "./" * os.fspath(path).startswith("-") + os.fspath(path)
    export = _Export(re.sub(r"(?i)\.csv(\.gz)?$", "", name))
    problem, copies = _without_copies(problem)
    names = _coordinate_names(problem)
    export.options["columns"] = ",".join(names) if len(names) <= 3 else f"0..{len(names) - 1}"
    _state_objective(export, problem)
    if copies:
        export.options["fault_tolerance"] = str(copies)
    if problem.sites:
        _state_sites(export, problem, problem.sites)
    others = [x for x in problem.constraints if not _state_constraint(export, problem, x)]
    words = ["ccexact", "solve", name]
    for option, value in export.options.items():
        words.append("-k" if option == "k" else f"--{option.replace('_', '-')}")
        words += [] if value is None else [value]
    for constraint in others:
        words += ["--constraint", json.dumps(to_json(constraint), separators=(",", ":"))]
    for option, word in pairwise(words):
        if len(word) > MAX_WORD:
            raise _cannot_hold(f"the value of {option} would be too long for a command")
    export.files[name] = partial(_write_table, problem.points, names, export.columns)
    for file, other in product(export.files, filter(None, keep)):
        if same_file(file, other):
            raise InputError(f"{other}: the CSV form needs this name too, so choose another")
    check_outputs(export.files)
    for file, write in export.files.items():
        write(file)
    return shlex.join(words)


def _cannot_hold(cause: str) -> InputError:
    return InputError(f"CSV cannot hold this problem, since {cause}; write .json instead")


def _without_copies(problem: Problem) -> tuple[Problem, int]:
    """The problem to which `--fault-tolerance` adds the copies, and their number, if it can."""
    for rule in problem.named("fault_tolerant")[:1]:
        copies, rest = rule.items.count("0"), [x for x in problem.constraints if x is not rule]
        plain = not (problem.sites or problem.precomputed or problem.weights)
        if copies and plain and all(x.anonymous for x in rest):
            points = problem.points.take(np.arange(0, problem.n, copies))
            single = problem.replace(points=points, constraints=rest)
            if fault_tolerant(single, copies) == problem:
                return single, copies
    return problem, 0


def _coordinate_names(problem: Problem) -> list[str]:
    if problem.precomputed:
        return [f"to{j}" for j in range(problem.d)]
    return list("xyz"[: problem.d]) if problem.d <= 3 else [f"x{j}" for j in range(problem.d)]


def _state_objective(export: _Export, problem: Problem) -> None:
    objective, options = to_json(problem.objective), export.options
    if built_in(Objective, objective["type"]) is None:
        raise _cannot_hold(f"the command does not know the objective {objective['type']}")
    if problem.precomputed:
        options["precomputed"] = None
    if problem.k is not None:
        options["k"] = str(problem.k)
    for option, value, default in (
        ("objective", objective["type"], "kmeans"),
        ("p", objective.get("p"), None),
        ("metric", problem.metric, "euclidean"),
        ("round", problem.round, None),
    ):
        if value != default:
            options[option] = str(value)
    if "matrix" in objective:
        export.add_file("matrix", "csv", partial(_write_rows, objective["matrix"]))
    if problem.weights:
        export.add_column("weights", "weight", [x for (x,) in to_json(problem.weights)])


def _state_sites(export: _Export, problem: Problem, sites: Sites) -> None:
    stated, options, count = to_json(sites), export.options, sites.count(problem)
    columns: dict[str, Sequence[Any] | None] = {}
    if isinstance(sites.candidates, RationalMatrix):
        names = _coordinate_names(problem)
        export.add_file("sites", "csv", partial(_write_table, sites.candidates, names, columns))
    else:
        options["sites"], columns = sites.candidates, export.columns
    # In a list of colours, a single one would be taken for the name of a column.
    if sites.colors and (not _survive(sites.colors) or (sites.candidates, count) == ("columns", 1)):
        raise _cannot_hold("the colours of its sites would not be read back as they are")
    for key, option in (
        ("opening_cost", "opening_cost"),
        ("capacity", "site_capacity"),
        ("colors", "site_colors"),
    ):
        if key in stated and sites.candidates == "columns":
            options[option] = _listed(stated[key])
        elif key in stated:
            options[option] = name = option.removesuffix("s")
            columns[name] = stated[key] * (count // len(stated[key]))
    if sites.open:
        options["open_sites"] = _listed(sites.open)
    if sites.quota:
        options["quota"] = _listed(f"{color}={most}" for color, most in sites.quota)
    if sites.radii:
        export.add_column("radii", "radius", stated["radii"] * (problem.n // len(sites.radii)))
    if sites.loads:
        export.add_column("loads", "load", stated["loads"])
    elif sites.capacity:
        # A column of loads would count against the sites' capacities too.
        export.columns["load"] = None


def _state_constraint(export: _Export, problem: Problem, constraint: Constraint) -> bool:
    """State it by an option of its own. False if it has none, or if that is taken."""
    fields, options = to_json(constraint), export.options
    if built_in(Constraint, name := fields.pop("type")) is None:
        raise _cannot_hold(f"the command does not know the constraint {name}")
    if isinstance(constraint, Links | SoftLinks):
        return _state_links(export, problem, constraint)
    if (option := OPTIONS.get(name, name)) in options or name == "fault_tolerant":
        return False
    if name == "prior":
        export.add_file("prior", "txt", partial(write_labels, labels=fields["labels"]))
        options["prior_penalty"] = str(fields["penalty"])
        return True
    if name == "uncertain":
        if not (problem.weights and _survive(fields["items"])):
            return False
        if not fields["assigned"]:
            options["unassigned"] = None
        return export.add_column("uncertain", "item", fields["items"])
    colors = fields.pop("colors", None)
    if colors and not (_survive(colors) and export.add_column("colors", "color", colors)):
        return False
    if (loads := fields.pop("loads", None)) and not export.add_column("loads", "load", loads):
        return False
    if around := fields.pop("around", None):
        options["radius_around"] = around
    # What is left is the option's value, unless it is a switch.
    value = next(iter(fields.values()), None)
    if name == "shares":
        value = [f"{color}={low}:{high}" for color, (low, high) in value or ()]
    elif name == "min_per_color":
        value = [f"{color}={count}" for color, count in value or ()]
    options[option] = (
        _listed(value) if isinstance(value, list) else None if value is None else str(value)
    )
    return True


def _state_links(export: _Export, problem: Problem, links: Links | SoftLinks) -> bool:
    """All hard links share one file, and so do the soft ones."""
    soft = isinstance(links, SoftLinks)
    names = ("soft_must_link", "soft_cannot_link") if soft else ("must_link", "cannot_link")
    # Two soft constraints may have the same link, which a file would count once.
    if not links.pairs or (soft and any(len(problem.named(name)) > 1 for name in names)):
        return False
    linked = Problem([0] * problem.n, 1, problem.named(*names))
    export.add_file("soft_" * soft + "links", "txt", partial(write_links, problem=linked))
    return True


def _survive(names: Sequence[str]) -> bool:
    """Whether the names mean the same in a table and in an option: plain integers, or words."""
    kinds = set(names)
    return all(re.fullmatch(r"0|[1-9][0-9]{0,14}", x) for x in kinds) or all(
        re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", x) and not (MISSING.fullmatch(x) or is_number(x))
        for x in kinds
    )


def _listed(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


def _write_table(
    points: RationalMatrix, names: list[str], columns: dict[str, Sequence[Any] | None], path: str
) -> None:
    kept = {name: values for name, values in columns.items() if values is not None}
    rows = ([*point, *rest] for point, *rest in zip(to_json(points), *kept.values(), strict=True))
    _write_rows([[*names, *kept], *rows], path)


def _write_rows(rows: Iterable[Iterable[object]], path: str) -> None:
    """Numbers stand as they are, since the escape of a negative fraction would make it text."""
    lines = (_listed(x if is_number(str(x)) else csv_cell(str(x)) for x in row) for row in rows)
    write_text(path, "".join(f"{line}\n" for line in lines))
