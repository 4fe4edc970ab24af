"""Capacitated p-median files, in two layouts.

OR-Library's has, for each instance, the lines `number best` and `n p capacity`, and n lines
`i x y demand`. The number of instances may come first. Its distances are rounded down.
Lorena and Senne's has a line `n p`, and n lines `x y capacity demand`. They are not rounded.
"""

from dataclasses import replace

from ccexact.io.formats.dataset import Dataset, declared_table
from ccexact.io.formats.lines import TextLine, exact_column, number_lines, read_lines
from ccexact.model.errors import InputError, shown


def recognizes(head: list[TextLine], data: bytes) -> bool:
    if not (head := list(number_lines(head))):
        return False
    lines = head[head[0].has_integers(1) :]
    if [len(line.words) for line in lines[:3]] == [2, 3, 4]:
        return lines[0].words[0].isdecimal() and lines[2].words[0] in ("0", "1")
    rows = [line.words for line in head[1:]]
    if not head[0].has_integers(2) or not rows or any(len(row) != 4 for row in rows[:-1] or rows):
        return False
    if len({row[2] for row in rows[:-1] or rows}) > 1:
        return False
    if head[0].integers()[1] != 4:
        return True
    # `n 4` is also the first line of a table of n points in dimension 4.
    whole = all(line.has_integers(4) for line in head[1:])
    if whole and rows[4:] and all(0 < int(row[3]) < int(row[2]) for row in rows):
        raise head[0].fault(
            "4 could be the dimension, or the number of capacitated medians; "
            "give --format table or --format pmedcap"
        )
    return False


def read(data: bytes, source: str, part: str | None) -> Dataset:
    lines = list(number_lines(read_lines(data, source)))
    if len(lines) < 2:
        raise InputError(f"{source}: there are no data")
    if len(lines[1].words) == 4:
        if part is not None:
            raise InputError(f"{source}: it has one instance, so --part has no meaning")
        return _with_capacities(lines[0], lines[1:])
    instances = _instances(lines[lines[0].has_integers(1) :])
    if lines[0].has_integers(1) and lines[0].integers() != [len(instances)]:
        raise lines[0].fault(f"announces {lines[0].words[0]} instances, but has {len(instances)}")
    if part not in instances and (part is not None or len(instances) > 1):
        wrong = "" if part is None else f", not {shown(part)}"
        raise InputError(
            f"{source}: give --part with one of its instances {', '.join(instances)}{wrong}"
        )
    sizes, *rows = instances[part or next(iter(instances))]
    cells = [(line.number, line.words[1:]) for line in rows]
    table = declared_table(source, ["x", "y", "demand"], cells, axes=(0, 1))
    capacity = exact_column([(sizes, sizes.words[2])])[0][0]
    return Dataset(
        source, table, sizes.integers(1, 2)[0], loads=2, capacity=capacity, round="floor"
    )


def _instances(lines: list[TextLine]) -> dict[str, list[TextLine]]:
    """For each instance's number, its line `n p capacity` and its rows."""
    found, at = {}, 0
    while at < len(lines):
        title, sizes = lines[at], lines[min(at + 1, len(lines) - 1)]
        if len(title.words) != 2:
            raise title.expected("an instance's number and its best known cost")
        if len(sizes.words) != 3:
            raise sizes.expected("the numbers of points and medians, and the capacity")
        rows = lines[at + 2 : at + 2 + sizes.integers(0, 1)[0]]
        _check_rows(sizes, rows, "a number, x, y and a demand")
        if (number := str(title.integers(0, 1)[0])) in found:
            raise title.fault(f"instance {number} is given twice")
        found[number], at = [sizes, *rows], at + 2 + len(rows)
    return found


def _with_capacities(sizes: TextLine, rows: list[TextLine]) -> Dataset:
    if not sizes.has_integers(2):
        raise sizes.expected("the numbers of points and medians")
    _check_rows(sizes, rows, "x, y, a capacity and a demand")
    cells = [(line.number, line.words) for line in rows]
    table = declared_table(sizes.source, ["x", "y", "capacity", "demand"], cells, axes=(0, 1))
    capacities = table.numbers([2])
    found = Dataset(sizes.source, table, sizes.integers()[1], loads=3)
    if (capacities.numerators != capacities.numerators[0]).any():
        return replace(found, site_capacities=2)
    return replace(found, capacity=capacities[0][0])


def _check_rows(sizes: TextLine, rows: list[TextLine], form: str) -> None:
    for line in rows:
        if len(line.words) != 4:
            raise line.expected(form)
    if [len(rows)] != sizes.integers(0, 1):
        raise sizes.fault(f"announces {sizes.words[0]} points, but {len(rows)} follow")
