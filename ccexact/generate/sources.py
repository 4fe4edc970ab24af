"""Graphs and formulas as parameters, and assignments as solutions."""

import os
from collections.abc import Iterable
from itertools import combinations
from random import Random
from typing import Any

from ccexact.io.dimacs import Formula, Graph, read_formula, read_graph
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import integer, sequence
from ccexact.parameters import Parameter

ASSIGNMENT = "the true variables; negative numbers, as SAT solvers print them, may be among them"


def _graph(value: Any, name: str) -> Graph:
    if isinstance(value, str | os.PathLike):
        return read_graph(value)
    count, edges = _counted(value, name, "vertices", "edges")
    for edge in edges:
        if len(edge) != 2 or edge[0] == edge[1] or not 1 <= min(edge) <= max(edge) <= count:
            raise InputError(f"{shown(edge)} is no edge between two vertices from 1 to {count}")
    return Graph(count, tuple(sorted({(min(edge), max(edge)) for edge in edges})))


def _formula(value: Any, name: str) -> Formula:
    if isinstance(value, str | os.PathLike):
        value = read_formula(value)
    count, clauses = _counted(value, name, "variables", "clauses")
    for place, clause in enumerate(clauses, 1):
        if not clause:
            raise InputError(f"clause {place} is empty")
        _check_literals(clause, count, f"clause {place}")
    if not clauses:
        raise InputError("the formula has no clause")
    return Formula(count, clauses)


def _counted(
    value: object, name: str, things: str, groups: str
) -> tuple[int, tuple[tuple[int, ...], ...]]:
    if len(parts := sequence(value, name)) != 2:
        raise InputError(f"a {name} is a DIMACS file, or a pair (number of {things}, {groups})")
    what = f"each of the {groups}"
    return integer(parts[0], f"the number of {things}"), tuple(
        tuple(integer(x, f"a number in the {groups}", -(2**62)) for x in sequence(group, what))
        for group in sequence(parts[1], groups)
    )


def _check_literals(literals: Iterable[int], count: int, what: str) -> None:
    for x in literals:
        if not 1 <= abs(x) <= count:
            raise InputError(f"{what}: variable {abs(x)} is out of range; they are 1 to {count}")


GRAPH = Parameter("graph", _graph, None, "a DIMACS graph", file=True, source=True)
FORMULA = Parameter("formula", _formula, None, "a DIMACS formula", file=True, source=True)


def random_graph(rng: Random, vertices: int, degree: int) -> Graph:
    """Each edge has the same chance, for about this mean degree."""
    pairs = combinations(range(1, vertices + 1), 2)
    return Graph(vertices, tuple(x for x in pairs if rng.random() * vertices < degree))


def split_graph(rng: Random, sides: list[int], inside: int, across: int) -> Graph:
    """So many random edges within the sides, and so many between them."""
    pairs = list(combinations(range(1, len(sides) + 1), 2))
    same = [(u, v) for u, v in pairs if sides[u - 1] == sides[v - 1]]
    other = [(u, v) for u, v in pairs if sides[u - 1] != sides[v - 1]]
    return Graph(len(sides), tuple(sorted(rng.sample(same, inside) + rng.sample(other, across))))


def true_literals(solution: list[int], variables: int) -> list[int]:
    """One literal for each variable. Those that the solution leaves out are false."""
    listed = set(solution) - {0}
    _check_literals(listed, variables, "the assignment")
    for x in listed & {-x for x in listed}:
        raise InputError(f"the assignment makes variable {abs(x)} both true and false")
    return [v if v in listed else -v for v in range(1, variables + 1)]
