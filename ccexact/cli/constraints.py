"""The options that state constraints."""

import argparse
import contextlib
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

from ccexact.io.labels import read_labels
from ccexact.io.links import read_links, read_soft_links
from ccexact.io.reading import naming
from ccexact.io.strict import strict_json
from ccexact.io.tables.table import Table, category_names
from ccexact.model.constraints.colors import Chromatic, DistinctDiversity, Diversity
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.copies import Uncertain
from ccexact.model.constraints.fairness import Fair, MinPerColor, Shares, unknown_color
from ccexact.model.constraints.geometry import MaxDiameter, MaxRadius, MinSeparation, NeighborWithin
from ccexact.model.constraints.loads import MaxLoad, MinLoad
from ccexact.model.constraints.monotonic import Monotonic
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.penalties import Prior
from ccexact.model.constraints.size_bounds import MaxSize, MinSize
from ccexact.model.constraints.size_choices import AllowedSizes, Balanced
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.errors import InputError, shown
from ccexact.model.names import name_numbers
from ccexact.model.registry import from_json

# Options whose value is the one argument of a constraint.
SIMPLE: dict[str, Callable[[Any], Constraint]] = {
    "sizes": Sizes,
    "min_size": MinSize,
    "max_size": MaxSize,
    "allowed_sizes": AllowedSizes,
    "max_diameter": MaxDiameter,
    "min_separation": MinSeparation,
    "neighbor_within": NeighborWithin,
    "outliers": Outliers,
}
COLOR_OPTIONS = ("fair", "shares", "min_per_color", "chromatic", "diversity", "distinct_diversity")
# An option on the left means nothing without one of those on the right.
NEEDS = {
    "colors": COLOR_OPTIONS,
    **dict.fromkeys(COLOR_OPTIONS, ("colors",)),
    "loads": ("capacity", "min_load", "site_capacity"),
    "site_colors": ("quota",),
    "quota": ("site_colors",),
    "capacity": ("loads",),
    "min_load": ("loads",),
    "radius_around": ("max_radius",),
    "link_penalty": ("soft_links",),
    "prior_penalty": ("prior",),
    "uncertain": ("weights",),
    "unassigned": ("uncertain",),
}
FLAG: dict[str, Any] = {"action": "store_true", "default": None}


class Once(argparse.Action):
    """If the last of two values won, a constraint would be dropped without a word."""

    def __call__(self, parser: Any, args: Any, value: object, option: str | None = None) -> None:
        if getattr(args, self.dest) not in (None, value):
            parser.error(f"{option} is given twice; --constraint can state a second one")
        setattr(args, self.dest, value)


def option_group(parser: argparse.ArgumentParser, title: str) -> Callable[..., object]:
    """The function that adds an option of the problem."""
    return partial(parser.add_argument_group(title).add_argument, action=Once)


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def add_constraint_options(parser: argparse.ArgumentParser) -> None:
    each = "one number, or one per cluster"
    add = option_group(parser, "sizes and loads")
    add("--sizes", type=listed, metavar="A,B,..", help="the exact size of each cluster")
    add("--min-size", type=listed, metavar="N", help=f"the least size of a cluster: {each}")
    add("--max-size", type=listed, metavar="N", help=f"the largest size: {each}")
    add("--allowed-sizes", type=listed, metavar="A,B,..", help="every size is one of these")
    add("--balanced", **FLAG, help="sizes differ by at most 1")
    add("--loads", metavar="COL", help="the column of each point's load")
    add("--capacity", type=listed, metavar="C", help=f"the largest total load: {each}")
    add("--min-load", type=listed, metavar="C", help=f"the least total load: {each}")
    add("--outliers", metavar="N", help="up to N points are left out, with the label -1")

    add = option_group(parser, "links, colours and order")
    about = "must-links and cannot-links, as lines `ML i j` and `CL i j`, `i j ±1` or a matrix"
    add("--links", action="append", metavar="FILE", help=about)
    add("--soft-links", metavar="FILE", help="links that may be broken: `ML i j [penalty]`")
    add("--link-penalty", metavar="P", help="the cost of a broken soft link (default: 1)")
    add("--prior", metavar="FILE", help="the labels of an earlier clustering")
    add("--prior-penalty", metavar="P", help="the cost of moving a point from it (default: 1)")
    add("--colors", metavar="COL,..", help="the columns of each point's group, such as its sex")
    about = "a colour with the share p of all points has (1-DELTA)p to p/(1-DELTA) of each cluster"
    add("--fair", metavar="DELTA", help=about)
    add("--shares", metavar="red=A:B,..", help="a colour's least and greatest share of a cluster")
    add("--min-per-color", metavar="red=N,..", help="each cluster has at least N of that colour")
    add("--chromatic", **FLAG, help="no colour twice in a cluster")
    add("--diversity", metavar="L", help="no colour above 1/L of a cluster")
    add("--distinct-diversity", metavar="L", help="at least L points, and no colour twice")
    add("--monotonic", **FLAG, help="clusters have ranks, and larger points rank no lower")

    add = option_group(parser, "distances")
    add("--max-radius", metavar="R", help="every point is within R of its centre")
    add("--radius-around", choices=("mean", "row"), help="that centre: a cluster's mean or row")
    add("--max-diameter", metavar="D", help="points of one cluster are at most D apart")
    add("--min-separation", metavar="D", help="points of different clusters are at least D apart")
    add("--neighbor-within", metavar="D", help="a point is alone or within D of one in its cluster")

    add = option_group(parser, "several rows for one item")
    add("--fault-tolerance", metavar="L", help="each point pays for L distinct centres")
    about = "the column of each row's item; its rows are locations, with --weights as probabilities"
    add("--uncertain", metavar="COL", help=about)
    add("--unassigned", **FLAG, help="an uncertain item's cluster may depend on its location")
    add = option_group(parser, "any constraint")
    add("--constraint", action="append", metavar="JSON", help="as an instance file states it")


def check_companions(args: argparse.Namespace) -> None:
    flags = args.problem_options
    for name, others in NEEDS.items():
        if getattr(args, name) is not None and all(getattr(args, x) is None for x in others):
            raise InputError(f"{flags[name]} needs {' or '.join(flags[x] for x in others)}")


def row_constraints(args: argparse.Namespace, n: int) -> Iterator[Constraint]:
    """The constraints that the options put on `n` rows, apart from those that name a column."""
    for name, constraint in SIMPLE.items():
        if (value := getattr(args, name)) is not None:
            with naming(args.problem_options[name]):
                yield constraint(value)
    if args.balanced:
        yield Balanced()
    if args.monotonic:
        yield Monotonic()
    if args.max_radius is not None:
        yield MaxRadius(args.max_radius, args.radius_around)
    for path in args.links or ():
        yield from read_links(path, n)
    if args.soft_links is not None:
        yield from read_soft_links(args.soft_links, n, args.link_penalty or 1, args.decimal)
    if args.prior is not None:
        old = name_numbers(read_labels(args.prior, n), outliers=True)
        yield Prior(old, args.prior_penalty or 1)
    for text in args.constraint or ():
        stated = strict_json(text, "--constraint")
        with naming("--constraint"):
            yield from_json(Constraint, stated)  # type: ignore[type-abstract]


def column_constraints(args: argparse.Namespace, table: Table) -> Iterator[Constraint]:
    if args.colors is not None:
        yield from _color_constraints(args, table)
    if args.loads is not None:
        loads = column_amounts(table, table.index(args.loads), "a load")
        if args.capacity is not None:
            yield MaxLoad(loads, args.capacity)
        if args.min_load is not None:
            yield MinLoad(loads, args.min_load)
    if args.uncertain is not None:
        yield Uncertain(table.texts(args.uncertain), not args.unassigned)


def column_amounts(table: Table, column: int, what: str) -> list[Fraction]:
    """A column of numbers, none of which may be negative."""
    numbers = table.numbers([column])
    values = [numbers[row][0] for row in range(len(table))]
    if min(values) < 0:
        place = table.place(values.index(min(values)), column)
        raise InputError(f"{place}: {what} must not be negative")
    return values


def color_columns(args: argparse.Namespace, table: Table) -> list[int]:
    if args.colors is None:
        return []
    with contextlib.suppress(InputError):  # A column's name may have a comma.
        return [table.index(args.colors)]
    return table.indices(listed(args.colors))


def _color_constraints(args: argparse.Namespace, table: Table) -> Iterator[Constraint]:
    columns = {column: table.texts(column) for column in color_columns(args, table)}
    shares = _color_entries(args.shares, "--shares", "red=0.3:0.6", table, columns)
    counts = _color_entries(args.min_per_color, "--min-per-color", "red=5", table, columns)
    for column, colors in columns.items():
        if args.fair is not None:
            yield Fair(colors, args.fair)
        if column in shares:
            yield Shares(colors, [(color, ends.split(":")) for color, ends in shares[column]])
        if column in counts:
            yield MinPerColor(colors, counts[column])
        if args.chromatic:
            yield Chromatic(colors)
        if args.diversity is not None:
            yield Diversity(colors, args.diversity)
        if args.distinct_diversity is not None:
            yield DistinctDiversity(colors, args.distinct_diversity)


def _color_entries(
    text: str | None, option: str, example: str, table: Table, columns: dict[int, list[str]]
) -> dict[int, list[tuple[str, str]]]:
    """Each `COLOUR=VALUE` or `COLUMN:COLOUR=VALUE`, by its column. A colour may hold , and =."""
    found: dict[int, list[tuple[str, str]]] = {}
    while text is not None:
        if not (entry := re.fullmatch(r"\s*(\S.*?)=([^=,]*)(?:,(.*\S))?[,\s]*", text)):
            raise InputError(f"{option} takes entries such as {example}, not {shown(text)}")
        stated, value, text = entry.groups()
        column, color = _color_named(stated, option, table, columns)
        found.setdefault(column, []).append((color, value))
    return found


def _color_named(
    stated: str, option: str, table: Table, columns: dict[int, list[str]]
) -> tuple[int, str]:
    [color] = category_names([stated.strip()], lambda _: option)
    having = [column for column, colors in columns.items() if color in colors]
    if len(having) > 1:
        raise InputError(f"{option}: several columns have {shown(color)}; write COLUMN:{color}")
    if having:
        return having[0], color
    title, _, rest = stated.partition(":")
    column = None
    with contextlib.suppress(InputError):
        column = table.index(title)
    if rest.strip() and column in columns:
        return _color_named(rest, option, table, {column: columns[column]})
    raise unknown_color(option, color, dict.fromkeys(chain(*columns.values())))
