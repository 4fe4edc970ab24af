"""The linear rows of the constraints that say more than their sizes, limits and links.

`x[i][c]` is 1 when row i is in cluster c. Every variable is 0 or 1, and every factor an integer.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import Any, TypeAlias

import numpy as np

from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.geometry import (
    MaxRadius,
    MinSeparation,
    NeighborWithin,
    pairs_of,
)
from ccexact.model.constraints.monotonic import Monotonic, dominance
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.penalties import Prior, SoftCannotLink, SoftLinks, SoftMustLink
from ccexact.model.constraints.size_choices import Balanced
from ccexact.model.distances import within
from ccexact.model.problem import Problem
from ccexact.solvers.lp.model import Model, ones

Table: TypeAlias = Sequence[Sequence[int]]


def add_constraints(model: Model, problem: Problem, x: Table) -> None:
    for t, constraint in enumerate(problem.constraints):
        if _needs_rows(problem, constraint) and constraint not in mean_radii(problem):
            ROWS[type(constraint)](model, problem, x, constraint, f"{constraint.name}_{t}")


def missing_rows(problem: Problem) -> str | None:
    """Why the problem has no linear model. A search that only wants a first answer goes without."""
    for constraint in problem.constraints:
        if _needs_rows(problem, constraint) and type(constraint) not in ROWS:
            return f"{constraint.describe()} has no linear formulation"
    return None


def _needs_rows(problem: Problem, constraint: Constraint) -> bool:
    return not (constraint.viewed(problem) or isinstance(constraint, Outliers))


def mean_radii(problem: Problem) -> list[MaxRadius]:
    return [c for c in problem.constraints if isinstance(c, MaxRadius) and c.around_mean(problem)]


def _add_balance(model: Model, problem: Problem, x: Table, constraint: Balanced, name: str) -> None:
    # With k free, some clusters stay empty.
    least = [(2**b, model.variable(f"{name}_least_{b}")) for b in range(problem.n.bit_length())]
    for c, column in enumerate(zip(*x, strict=True)):
        used = model.variable(f"{name}_used_{c}")
        model.row(f"{name}_empty_{c}", [*ones(column), (-problem.n, used)], 0)
        model.row(f"{name}_above_{c}", [*ones(column), *((-a, j) for a, j in least)], 1)
        below = [*ones(column, -1), *least, (problem.n, used)]
        model.row(f"{name}_below_{c}", below, problem.n)


def _add_separation(
    model: Model, problem: Problem, x: Table, constraint: MinSeparation, name: str
) -> None:
    for i, j in pairs_of(constraint.close(problem)):
        for c in range(len(x[i])):
            model.row(f"{name}_{i}_{j}_{c}", [(1, x[i][c]), *ones(x[j]), (-1, x[j][c])], 1)


def _add_neighbors(
    model: Model, problem: Problem, x: Table, constraint: NeighborWithin, name: str
) -> None:
    neighbors = [np.flatnonzero(row) for row in constraint.neighbors(problem)]
    for c, column in enumerate(zip(*x, strict=True)):
        alone = model.variable(f"{name}_alone_{c}")
        model.row(f"{name}_size_{c}", [*ones(column), (problem.n - 1, alone)], problem.n)
        for i, near in enumerate(neighbors):
            mates = ones([alone, *(column[j] for j in near)], -1)
            model.row(f"{name}_{i}_{c}", [(1, column[i]), *mates], 0)


def _add_hubs(model: Model, problem: Problem, x: Table, constraint: MaxRadius, name: str) -> None:
    balls = [np.flatnonzero(row) for row in within(problem, constraint.radius)]
    for c, column in enumerate(zip(*x, strict=True)):
        hubs = [model.variable(f"{name}_hub_{j}_{c}") for j in range(problem.n)]
        model.row(f"{name}_one_{c}", ones(hubs), 1)
        for i, ball in enumerate(balls):
            model.row(f"{name}_member_{i}_{c}", [(1, hubs[i]), (-1, column[i])], 0)
            model.row(f"{name}_{i}_{c}", [(1, column[i]), *((-1, hubs[j]) for j in ball)], 0)


def _add_soft_links(
    model: Model, problem: Problem, x: Table, constraint: SoftLinks, name: str
) -> None:
    for t, ((i, j), penalty) in enumerate(zip(constraint.pairs, constraint.penalty, strict=True)):
        broken = model.variable(f"{name}_broken_{t}", cost=penalty)
        places = list(enumerate(zip(x[i], x[j], strict=True)))
        if constraint.joins:
            both = [model.variable(f"{name}_both_{t}_{c}") for c, _ in places]
            model.row(f"{name}_{t}", ones([broken, *both]), 1, True)
            for c, (first, second) in places:
                model.row(f"{name}_first_{t}_{c}", [(1, both[c]), (-1, first)], 0)
                model.row(f"{name}_second_{t}_{c}", [(1, both[c]), (-1, second)], 0)
        else:
            for c, pair in places:
                model.row(f"{name}_{t}_{c}", [*ones(pair), (-1, broken)], 1)


def _add_prior(model: Model, problem: Problem, x: Table, constraint: Prior, name: str) -> None:
    clusters = range(len(x[0]))
    match = {
        old: [model.variable(f"{name}_match_{old}_{c}") for c in clusters]
        for old in constraint.classes
    }
    for old, partners in match.items():
        model.row(f"{name}_old_{old}", ones(partners), 1)
    for c in clusters:
        model.row(f"{name}_new_{c}", ones(partners[c] for partners in match.values()), 1)
    for i, old in enumerate(constraint.labels):
        if old >= 0:
            moved = model.variable(f"{name}_moved_{i}", cost=constraint.penalty)
            stays = [model.variable(f"{name}_stays_{i}_{c}") for c in clusters]
            model.row(f"{name}_{i}", ones([moved, *stays]), 1, True)
            for c in clusters:
                model.row(f"{name}_in_{i}_{c}", [(1, stays[c]), (-1, x[i][c])], 0)
                model.row(f"{name}_matched_{i}_{c}", [(1, stays[c]), (-1, match[old][c])], 0)


def _add_ranking(
    model: Model, problem: Problem, x: Table, constraint: Monotonic, name: str
) -> None:
    """Each cluster takes a rank, and each row that of its cluster. A row that is left out may
    take the highest rank of the rows below it, so neighbours in the order are enough to compare."""
    ranks = range(len(x[0]))
    holds = [[model.variable(f"{name}_rank_{c}_{r}") for r in ranks] for c in ranks]
    for c in ranks:
        model.row(f"{name}_one_rank_{c}", ones(holds[c]), 1, True)
        model.row(f"{name}_one_cluster_{c}", ones(line[c] for line in holds), 1, True)
    steps = _dominance_steps(problem)
    for r in ranks[1:]:
        reaches = [model.variable(f"{name}_reaches_{i}_{r}") for i in range(problem.n)]
        for i, j in steps:
            model.row(f"{name}_{i}_{j}_{r}", [(1, reaches[i]), (-1, reaches[j])], 0)
        for i, c, sign in product(range(problem.n), ranks, (1, -1)):
            terms = [(1, x[i][c]), (sign, reaches[i]), *ones(holds[c][r:], -sign)]
            model.row(f"{name}_{'high' if sign > 0 else 'low'}_{i}_{c}_{r}", terms, 1)


def _dominance_steps(problem: Problem) -> list[tuple[int, int]]:
    """Pairs of a row and one that is nowhere smaller, from which all such pairs follow."""
    # Rows come after those below them, so the first that is not yet implied is a neighbour.
    points = problem.points.numerators.tolist()
    order = sorted(range(problem.n), key=points.__getitem__)
    tables = dominance(Problem(problem.points.take(order), 1))
    packed = (np.packbits(table, axis=1, bitorder="little") for _, table in tables)
    above = [int.from_bytes(line.tobytes(), "little") for table in packed for line in table]
    steps = [(j, i) for i, j in pairwise(order) if points[i] == points[j]]
    for a, mask in enumerate(above):
        mask &= -2 << a
        while mask:
            b = (mask & -mask).bit_length() - 1
            steps.append((order[a], order[b]))
            mask &= ~above[b]
    return steps


ROWS: dict[type[Constraint], Callable[[Model, Problem, Table, Any, str], None]] = {
    Balanced: _add_balance,
    MaxRadius: _add_hubs,
    MinSeparation: _add_separation,
    Monotonic: _add_ranking,
    NeighborWithin: _add_neighbors,
    Prior: _add_prior,
    SoftCannotLink: _add_soft_links,
    SoftMustLink: _add_soft_links,
}
