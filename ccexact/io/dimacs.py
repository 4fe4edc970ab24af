"""Graphs and formulas in the DIMACS formats, as public collections write them."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ccexact.io.formats.lines import TextLine, read_lines
from ccexact.io.reading import Source, name_of, read_bytes
from ccexact.model.errors import InputError, notify

MAX_BYTES = 16 * 2**20


class Graph(NamedTuple):
    """An undirected graph, as `read_graph` gives it.

    Attributes:
        vertices: Their number. They count from 1, as in the file.
        edges: Pairs of vertices.

    Examples:
        >>> from ccexact.io import Graph
        >>> Graph(3, ((1, 2), (2, 3))).vertices
        3
    """

    vertices: int
    edges: tuple[tuple[int, int], ...]


class Formula(NamedTuple):
    """A formula in conjunctive normal form, as `read_formula` gives it.

    Attributes:
        variables: Their number. They count from 1.
        clauses: Tuples of literals, in which v is a variable and −v is its negation.

    Examples:
        >>> from ccexact.io import Formula
        >>> Formula(2, ((1, -2),)).variables
        2
    """

    variables: int
    clauses: tuple[tuple[int, ...], ...]


def read_graph(path: Source) -> Graph:
    """Read a DIMACS graph. An edge that is listed twice counts once, and loops are left out.

    Parameters:
        path: A file with a line `p edge VERTICES EDGES`, and then lines `e U V`.

    Returns:
        The graph, with its edges sorted.

    Examples:
        >>> from pathlib import Path
        >>> from ccexact.io import read_graph
        >>> _ = Path("edge.col").write_text("p edge 2 1\\ne 2 1\\n")
        >>> read_graph("edge.col")
        Graph(vertices=2, edges=((1, 2),))
    """
    lines = _lines(path)
    count, stated = _header(lines, path, ("edge", "edges", "col"), "p edge VERTICES EDGES")
    listed = []
    for line in lines:
        # A vertex's weight has no bearing on cuts or colourings.
        if line.words[0].lower() == "n":
            continue
        if line.words[0].lower() != "e" or len(line.words) not in (3, 4):
            raise line.expected("'e U V'")
        u, v, *weight = line.integers(1)
        if weight not in ([], [1]):
            raise line.fault("the edge has a weight, but the graph must be unweighted")
        for vertex in (u, v):
            if not 1 <= vertex <= count:
                raise line.fault(f"vertex {vertex} is out of range; vertices are 1 to {count}")
        listed.append((min(u, v), max(u, v)))
    edges = set(listed)
    # Some collections count each edge in both directions, whether or not they list both.
    if stated not in (len(listed), len(edges), 2 * len(edges)):
        raise _miscounted(path, stated, len(listed), "edges")
    if loops := [u for u, v in edges if u == v]:
        notify(f"{name_of(path)}: loops are left out, such as that at vertex {min(loops)}")
    return Graph(count, tuple(sorted((u, v) for u, v in edges if u != v)))


def read_formula(path: Source) -> Formula:
    """Read a DIMACS formula.

    Parameters:
        path: A file with a line `p cnf VARIABLES CLAUSES`, and then clauses that each end in 0.
            A line `%` ends it.

    Returns:
        The formula.

    Examples:
        >>> from pathlib import Path
        >>> from ccexact.io import read_formula
        >>> _ = Path("clause.cnf").write_text("p cnf 2 1\\n1 -2 0\\n")
        >>> read_formula("clause.cnf")
        Formula(variables=2, clauses=((1, -2),))
    """
    lines = _lines(path)
    count, stated = _header(lines, path, ("cnf",), "p cnf VARIABLES CLAUSES")
    clauses: list[list[int]] = [[]]
    for line in takewhile(lambda line: line.words[0] != "%", lines):
        for literal in line.integers():
            if abs(literal) > count:
                raise line.fault(
                    f"variable {abs(literal)} is out of range; variables are 1 to {count}"
                )
            if literal:
                clauses[-1].append(literal)
            else:
                clauses.append([])
    # Some files leave out the last 0, and some add another.
    if not clauses[-1]:
        clauses.pop()
    if clauses[stated:] == [[]]:
        clauses.pop()
    if stated != len(clauses):
        raise _miscounted(path, stated, len(clauses), "clauses")
    return Formula(count, tuple(map(tuple, clauses)))


def _lines(path: Source) -> Iterator[TextLine]:
    return read_lines(read_bytes(path, MAX_BYTES), name_of(path), "cC#")


def _header(
    lines: Iterator[TextLine], path: Source, kinds: tuple[str, ...], form: str
) -> list[int]:
    line = next(lines, None)
    if line is None:
        raise InputError(f"{name_of(path)}: no DIMACS file, since it has no line {form!r}")
    words = [word.lower() for word in line.words]
    if len(words) != 4 or words[0] != "p" or words[1] not in kinds or min(line.integers(2)) < 0:
        raise line.expected(repr(form))
    return line.integers(2)


def _miscounted(path: Source, stated: int, found: int, what: str) -> InputError:
    return InputError(f"{name_of(path)}: its p line states {stated} {what}, but it has {found}")
