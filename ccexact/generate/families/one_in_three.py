"""Positive one-in-three 3SAT to hierarchical feasibility, with links and the ε rule.

Each clause is to have exactly one true variable. The number of clusters is free.
"""

from fractions import Fraction
from itertools import combinations, pairwise
from random import Random
from typing import Any

import numpy as np

from ccexact.generate.answers import AlwaysYes, Drawn, places, satisfiable
from ccexact.generate.limits import check_size
from ccexact.generate.reduction import Reduction
from ccexact.generate.sources import ASSIGNMENT, FORMULA, true_literals
from ccexact.io.dimacs import Formula
from ccexact.io.documents import Instance
from ccexact.model.constraints.geometry import NeighborWithin
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.size_bounds import MinSize
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem

MAX_POINTS = 1400
# The clauses that make a drawn formula impossible to satisfy.
CORE = 8
SOLUTION = ASSIGNMENT
PARAMETERS = (FORMULA,)


def reduce(formula: Formula) -> Reduction:
    count, clauses = formula
    for place, clause in enumerate(clauses, 1):
        if min(clause) < 0:
            raise InputError(
                f"clause {place} negates variable {-min(clause)}; all must be positive"
            )
        if len(clause) != 3 or len(set(clause)) != 3:
            raise InputError(f"clause {place} does not have exactly three different variables")
    # A lone clause point could be a cluster by itself, to which the ε rule does not apply.
    clauses *= 2 if len(clauses) == 1 else 1
    n = count + len(clauses)
    check_size(n, "points", MAX_POINTS)
    distances = 2 - 2 * np.eye(n, dtype=np.int64)
    for row, clause in enumerate(clauses, count):
        for v in clause:
            distances[row, v - 1] = distances[v - 1, row] = 1
    rules = [
        MustLink(pairwise(range(count, n))),
        CannotLink((u - 1, v - 1) for clause in clauses for u, v in combinations(clause, 2)),
        NeighborWithin(1),
        MinSize(1),
    ]

    def encode(solution: list[int]) -> list[int]:
        true = set(true_literals(solution, count)) & {v for clause in clauses for v in clause}
        for place, clause in enumerate(clauses, 1):
            if (held := len(true.intersection(clause))) != 1:
                raise InputError(f"clause {place} has {held} true variables, not one")
        return [0 if v in true else v for v in range(1, count + 1)] + [0] * len(clauses)

    problem = Problem(distances, None, rules, "diameter", precomputed=True)
    return Reduction(
        Instance(problem, Fraction(2)),
        encode,
        lambda labels: [v if labels[v - 1] == labels[-1] else -v for v in range(1, count + 1)],
    )


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` clauses, over few enough variables for either answer to occur."""
    count = max(4, size + 1)
    clauses = tuple(tuple(sorted(rng.sample(range(1, count + 1), 3))) for _ in range(size))
    return {"formula": Formula(count, clauses)}


def draw_answer(rng: Random, size: int, answer: bool) -> Drawn:
    """A planted assignment. For a no, a few clauses are drawn until they have no assignment."""
    if not answer and size < 4:
        raise AlwaysYes("any three clauses have an assignment")
    count = max(4, size + 1)
    variables = rng.sample(range(1, count + 1), count)
    true, false = variables[: count // 3], variables[count // 3 :]
    clauses = [tuple(sorted([rng.choice(true), *rng.sample(false, 2)])) for _ in range(size)]
    if answer:
        return Drawn({"formula": Formula(count, tuple(clauses))}, true)
    few, core = rng.sample(variables, min(size, CORE) + 1), clauses[:0]
    while satisfiable(core, lambda truths: sum(truths) == 1):
        core = [tuple(sorted(rng.sample(few, 3))) for _ in few[1:]]
    clauses = rng.sample(core + clauses[len(core) :], size)
    reason = f"the clauses {places(core, clauses)} alone have no such assignment"
    return Drawn({"formula": Formula(count, tuple(clauses))}, reason=reason)
