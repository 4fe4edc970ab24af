"""The options that state sites."""

import argparse
from dataclasses import replace
from typing import Any

from ccexact.cli.constraints import column_amounts, listed, option_group
from ccexact.io.reading import naming
from ccexact.io.tables.reader import read_matrix
from ccexact.io.tables.spelling import is_number
from ccexact.io.tables.table import Table
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.problem import Problem
from ccexact.model.sites import Sites

# The options that give a value for each site, and their fields of Sites.
PER_SITE = {"opening_cost": "opening_cost", "site_capacity": "capacity", "site_colors": "colors"}
OPTIONS = ("open_sites", *PER_SITE, "quota", "radii")


def add_site_options(parser: argparse.ArgumentParser) -> None:
    each = "a column of the sites, or one for each site, as A,B,.."
    add = option_group(parser, "sites, for kmedoids and kcenter")
    about = "choose at most K centres from a table of sites, or from the rows or columns of DATA"
    add("--sites", metavar="FILE|rows|columns", help=about)
    add("--open-sites", type=listed, metavar="A,B,..", help="these sites must be open")
    add("--opening-cost", metavar="C|COL", help=f"added for an open site: one number, {each}")
    add("--site-capacity", metavar="COL", help=f"the most rows, or --loads, at a site: {each}")
    add("--site-colors", metavar="COL", help=f"the colours for --quota: {each}")
    add("--quota", type=listed, metavar="COLOR=N,..", help="at most N open sites of that colour")
    add("--radii", metavar="COL", help="the column of how far each row may be from its site")


def site_file(args: argparse.Namespace) -> str | None:
    return None if args.sites in ("rows", "columns") else args.sites


def site_columns(args: argparse.Namespace, table: Table) -> list[int]:
    """The columns of a table of sites that the options name."""
    return [column for name in PER_SITE if (column := _column(args, name, table)) is not None]


def stated_sites(
    args: argparse.Namespace, data: Table | None, names: list[str] | None, d: int
) -> Sites | None:
    """`data` has the rows, with `d` coordinates that may have `names`."""
    if args.sites is None:
        for name in OPTIONS:
            if getattr(args, name) is not None:
                raise InputError(f"{args.problem_options[name]} needs --sites")
        return None
    candidates, table = args.sites, data if args.sites == "rows" else None
    if path := site_file(args):
        if args.precomputed or not d:
            raise InputError("with distances for DATA, give --sites rows or --sites columns")
        table = read_matrix(path, None, d, args.decimal)
        candidates = _coordinates(table, site_columns(args, table), names, d)
    fields = _fields(args, table)
    if data is not None and args.radii is not None:
        fields["radii"] = column_amounts(data, data.index(args.radii), "a radius")
    if data is not None and args.loads is not None and args.site_capacity is not None:
        fields["loads"] = column_amounts(data, data.index(args.loads), "a load")
    return Sites(candidates, **fields)


def amended_sites(args: argparse.Namespace, problem: Problem) -> Sites | None:
    """The sites of an instance. Options replace what it states."""
    if args.sites is None and problem.sites:
        return replace(problem.sites, **_fields(args, None))
    if args.sites is not None and problem.sites:
        raise InputError("the instance has sites already, so --sites has no meaning")
    return stated_sites(args, None, None, 0 if problem.precomputed else problem.d)


def _fields(args: argparse.Namespace, table: Table | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, field in PER_SITE.items():
        if (text := getattr(args, name)) is None:
            continue
        if table is None or (column := _column(args, name, table)) is None:
            fields[field] = listed(text)
            if "," not in text and not is_number(text):
                cause = "these sites have no table; give one value for each, as A,B,.."
                raise InputError(f"{args.problem_options[name]} {shown(text)}: {cause}")
        elif field == "colors":
            fields[field] = table.texts(column)
        else:
            fields[field] = column_amounts(
                table, column, f"a value of {args.problem_options[name]}"
            )
    if args.open_sites is not None:
        fields["open"] = args.open_sites
    if args.quota is not None:
        pairs = [item.rpartition("=") for item in args.quota]
        if not all(color for color, _, _ in pairs):
            raise InputError("--quota lists COLOR=N, such as red=2,blue=1")
        fields["quota"] = [(color.strip(), most.strip()) for color, _, most in pairs]
    return fields


def _column(args: argparse.Namespace, name: str, table: Table) -> int | None:
    """The column that an option names, unless it gives the values themselves."""
    text = getattr(args, name)
    if text is None or (name == "opening_cost" and is_number(text)):
        return None
    if "," in text and text not in (table.names or ()):
        return None
    with naming(args.problem_options[name]):
        return table.index(text)


def _coordinates(table: Table, taken: list[int], names: list[str] | None, d: int) -> RationalMatrix:
    """By name if the sites have any name of the rows' coordinates, and else by position."""
    known = {name.strip().casefold() for name in table.names or ()}
    if names and any(name.strip().casefold() in known for name in names):
        return table.numbers(names)
    if len(columns := table.coordinates(taken, d)) != d:
        have = counted(len(columns), "coordinate")
        raise InputError(f"{table.grid.source}: the sites have {have}, but the rows have {d}")
    return table.numbers(columns)
