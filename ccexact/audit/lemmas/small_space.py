"""The two lemmas behind Small-Space, for medians among the rows (proofs/small-space.md).

Both need the triangle inequality, so a distance matrix that breaks it may violate them.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from ccexact.audit.lemmas.finding import Finding, judged
from ccexact.audit.lemmas.parts import TIME_LIMIT, parts_of, unproved, weight
from ccexact.model.constraints.amounts import amount
from ccexact.model.distances import keys, term
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.matrix import reduced
from ccexact.model.numbers import Array, Number, integer, sequence
from ccexact.model.objectives.metric import KMedoids
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.radicals import Term, minus, product, signed
from ccexact.solvers.solve import solve


def pieces_lemma(
    problem: Problem, pieces: Labels, *, factor: Number = 2, time_limit: Number | None = TIME_LIMIT
) -> Finding:
    """Decide whether the optima of the pieces add up to at most `factor` times the optimum.

    Parameters:
        problem: A problem under kmedoids, without constraints.
        pieces: The piece of each row.
        factor: The lemma's is 2.
        time_limit: Seconds for each optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` with the cost of the `pieces`, their `medians` and the `optimum`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import pieces_lemma
        >>> problem = cc.Problem([0, 1, 5, 9, 2, 6, 7, 20], k=2, objective="kmedoids")
        >>> pieces_lemma(problem, [0, 0, 0, 0, 1, 1, 1, 1]).verdict
        'holds'
    """
    statement, times = "Σ OPT(piece) ≤ factor · OPT", amount(factor, "the factor")
    parts = _pieces(problem, pieces)
    medians, best = _best_medians(problem, parts, time_limit), _optimum(problem, time_limit)
    if medians is None or best is None:
        return unproved(statement)
    paid, _ = _serve(problem, parts, medians)
    margin = signed(minus(product([(times, 1)], best), paid))
    return judged(statement, margin, pieces=signed(paid), optimum=signed(best), medians=medians)


def weighted_lemma(
    problem: Problem,
    pieces: Labels,
    medians: Iterable[int] | None = None,
    *,
    factor: Number = 2,
    time_limit: Number | None = TIME_LIMIT,
) -> Finding:
    """Decide whether the weighted medians have an optimum of at most `factor` times C + OPT.

    Each row goes to the nearest median in its own piece, and C is what that costs. A median's
    weight is that of the rows that it serves.

    Parameters:
        problem: A problem under kmedoids, without constraints.
        pieces: The piece of each row.
        medians: Any number of rows, with at least one in each piece. By default, each one's best k.
        factor: The lemma's is 2.
        time_limit: Seconds for each optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` with the `weighted` optimum, C as `pieces`, the `optimum`, and the `medians`
        with their `weights`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import weighted_lemma
        >>> problem = cc.Problem([0, 1, 5, 9, 2, 6, 7, 20], k=2, objective="kmedoids")
        >>> weighted_lemma(problem, [0, 0, 0, 0, 1, 1, 1, 1]).verdict
        'holds'
    """
    statement, times = "OPT(weighted) ≤ factor · (C + OPT)", amount(factor, "the factor")
    parts = _pieces(problem, pieces)
    if medians is None:
        chosen = _best_medians(problem, parts, time_limit)
    else:
        chosen = sorted({integer(row, "a median") for row in sequence(medians, "the medians")})
        if max(chosen, default=0) >= problem.n:
            raise InputError(f"the medians are rows, from 0 to {problem.n - 1}")
    if chosen is None:
        return unproved(statement)
    paid, owners = _serve(problem, parts, chosen)
    rows = np.unique(owners)
    loads = [weight(problem, np.flatnonzero(owners == row)) for row in rows]
    weighted = _optimum(_restricted(problem, rows, loads), time_limit)
    if weighted is None or (best := _optimum(problem, time_limit)) is None:
        return unproved(statement)
    return judged(
        statement,
        signed(minus(product([(times, 1)], [*paid, *best]), weighted)),
        weighted=signed(weighted),
        pieces=signed(paid),
        optimum=signed(best),
        medians=rows.tolist(),
        weights=loads,
    )


def _pieces(problem: Problem, pieces: Labels) -> list[Array]:
    require_problem(problem)
    if problem.objective != KMedoids() or problem.constraints:
        raise InputError("the small-space lemmas are about kmedoids without constraints")
    if (problem.k or 0) > problem.n:
        raise InputError(f"{problem.k} clusters need more rows than {problem.n}")
    return parts_of(problem, pieces)


def _restricted(problem: Problem, rows: Array, weights: Sequence[Fraction]) -> Problem:
    table = problem.points.numerators[np.ix_(rows, rows) if problem.precomputed else rows]
    points = reduced(table, problem.points.denominator)
    return problem.replace(points=points, k=min(problem.k or 1, len(rows)), weights=weights)


def _best_labels(problem: Problem, time_limit: Number | None) -> Array | None:
    result = solve(problem, time_limit=time_limit, jobs=1)
    return np.array(result.labels) if result.status == "optimal" else None


def _optimum(problem: Problem, time_limit: Number | None) -> list[Term] | None:
    labels = _best_labels(problem, time_limit)
    return None if labels is None else KMedoids().total_terms(problem, labels)


def _best_medians(
    problem: Problem, parts: Sequence[Array], time_limit: Number | None
) -> list[int] | None:
    medians = []
    for rows in parts:
        piece = _restricted(problem, rows, [row_weight(problem, row) for row in rows])
        if (labels := _best_labels(piece, time_limit)) is None:
            return None
        medians += [int(rows[KMedoids().center_row(piece, x)]) for x in clusters_of(labels)]
    return medians


def _serve(
    problem: Problem, parts: Sequence[Array], medians: Sequence[int]
) -> tuple[list[Term], Array]:
    """What the rows pay at the nearest median of their piece, and which that is."""
    paid, owners = [], np.zeros(problem.n, np.int64)
    for rows in parts:
        if not len(own := np.intersect1d(rows, medians)):
            raise InputError(f"the piece of row {rows[0]} has no median")
        table = keys(problem, rows, own)
        owners[rows] = own[table.argmin(axis=1)]
        gaps = zip(rows, table.min(axis=1), strict=True)
        paid += [term(problem, key, row_weight(problem, row)) for row, key in gaps]
    return paid, owners
