"""Planar 3-SAT to clusters of two or three points in the plane.

The graph that joins each clause to its variables must be planar.
"""

from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import Any

from ccexact.generate.answers import AlwaysYes, Drawn, places, satisfiable
from ccexact.generate.limits import check_size
from ccexact.generate.planar.layout import SCALE
from ccexact.generate.reduction import Reduction
from ccexact.generate.sources import ASSIGNMENT, FORMULA, true_literals
from ccexact.io.dimacs import Formula
from ccexact.io.documents import Instance
from ccexact.model.constraints.size_choices import AllowedSizes
from ccexact.model.errors import InputError
from ccexact.model.matrix import reduced
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.problem import Problem

MAX_CLAUSES = 300
MAX_VARIABLES = 10_000
# The clauses that make a drawn formula impossible to satisfy.
CORE = 5
SOLUTION = ASSIGNMENT
PARAMETERS = (FORMULA,)


def reduce(formula: Formula) -> Reduction:
    from ccexact.generate.planar.circuits import lay_out
    from ccexact.generate.planar.formulas import mixed_signs, plain_clauses

    check_size(len(formula.clauses), "clauses", MAX_CLAUSES)
    check_size(formula.variables, "variables", MAX_VARIABLES)
    clauses, copies = mixed_signs(plain_clauses(formula), formula.variables)
    layout = lay_out(clauses)
    problem = Problem(reduced(layout.scaled_points, SCALE), layout.k, [AllowedSizes([2, 3])])

    def encode(solution: list[int]) -> list[int]:
        true = set(true_literals(solution, formula.variables))
        for place, clause in enumerate(formula.clauses, 1):
            if true.isdisjoint(clause):
                raise InputError(f"the assignment does not satisfy clause {place}")
        return layout.labels(true | {new if old in true else -new for new, old in copies.items()})

    def decode(labels: Array) -> list[int]:
        true = layout.assignment(labels)
        return [v if v in true else -v for v in range(1, formula.variables + 1)]

    known = {"lower_bound": fraction_text(layout.threshold)}
    return Reduction(Instance(problem, layout.threshold, known=known), encode, decode, layout)


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` clauses over two thirds as many variables, in the faces of a random triangulation."""
    faces, count = _triangulation(rng, size)
    # Each face has room for one clause of three. Shorter ones lie along its edges.
    scopes: list[Sequence[int]] = list(rng.sample(faces, min(size, len(faces))))
    scopes += [rng.sample(rng.choice(faces), rng.randint(1, 2)) for _ in range(size - len(scopes))]
    clauses = tuple(tuple(v * rng.choice((1, -1)) for v in scope) for scope in scopes)
    return {"formula": Formula(count, clauses)}


def draw_answer(rng: Random, size: int, answer: bool) -> Drawn:
    """A few clauses in one face contradict each other. For a yes, they get other signs.

    The signs of all other clauses suit a planted assignment.
    """
    if not answer and size < 2:
        raise AlwaysYes("one clause can always be satisfied")
    faces, count = _triangulation(rng, size)
    rng.shuffle(faces)
    true = [v * rng.choice((1, -1)) for v in range(1, count + 1)]
    core = _contradiction(rng, faces.pop(), min(max(size, 2), CORE))[:size]
    clauses = core + faces[: size - len(core)]
    for place in range(0 if answer else len(core), size):
        scope, clauses[place] = clauses[place], ()
        while not set(true).intersection(clauses[place]):
            clauses[place] = tuple(v * rng.choice((1, -1)) for v in scope)
    rng.shuffle(clauses)
    source = {"formula": Formula(count, tuple(clauses))}
    if answer:
        return Drawn(source, true)
    return Drawn(source, reason=f"the clauses {places(core, clauses)} contradict each other")


def _triangulation(rng: Random, size: int) -> tuple[list[tuple[int, ...]], int]:
    """The faces of a random triangulation for `size` clauses, and the number of its vertices."""
    faces: list[tuple[int, ...]] = [(1, 2, 3)] * 2
    count = max(3, 2 * size // 3)
    for v in range(4, count + 1):
        a, b, c = faces.pop(rng.randrange(len(faces)))
        faces += [(a, b, v), (b, c, v), (a, c, v)]
    return faces, count


def _contradiction(rng: Random, face: tuple[int, ...], size: int) -> list[tuple[int, ...]]:
    """Clauses that fit in a face and along its edges, and that are all needed to contradict."""
    while True:
        scopes = [rng.sample(face, rng.randint(1, 2 if i else 3)) for i in range(size)]
        core = [tuple(v * rng.choice((1, -1)) for v in scope) for scope in scopes]
        if not satisfiable(core) and all(map(satisfiable, combinations(core, size - 1))):
            return core
