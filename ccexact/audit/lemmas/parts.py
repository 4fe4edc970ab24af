"""The checkers' input: points, a partition of them, and exact sums over its parts."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ccexact.approx.grids import Point
from ccexact.approx.scope import require_objective
from ccexact.audit.lemmas.finding import Finding, refined
from ccexact.model.arrays import rational_matrix
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array, Number
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.objectives.kmedian import KMedian
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import ZERO, Enclosure
from ccexact.model.reals.radicals import signed
from ccexact.solvers.solve import solve

# The objectives whose best centre is the mean.
MEANS = ("kmeans", "mahalanobis", "kl", "itakura_saito")
TIME_LIMIT = 60


def require_coordinates(problem: Problem, what: str, objectives: Sequence[str]) -> None:
    require_objective(problem, what, objectives)
    if problem.rational_distances:
        raise InputError(f"{what} needs coordinates, with Euclidean distances")


def parts_of(problem: Problem, labels: Labels) -> list[Array]:
    """The rows of each label, by ascending label. With outliers, −1 is in no part."""
    array = np.asarray(labels)
    if array.shape != (problem.n,) or array.dtype.kind not in "iu":
        raise InputError(f"expected an integer label for each of the {problem.n} rows")
    values, inverse = np.unique(array, return_inverse=True)
    parts = clusters_of(inverse)
    parts = [rows for x, rows in zip(values, parts, strict=True) if x != -1 or not problem.outliers]
    if not parts:
        raise InputError("every row is left out")
    return parts


def given_or_optimal(
    problem: Problem, labels: Labels | None, time_limit: Number | None
) -> list[Array] | None:
    """The parts of the labels, or without labels those of an optimum, if one is proved in time."""
    if labels is not None:
        return parts_of(problem, labels)
    result = solve(problem, time_limit=time_limit, jobs=1)
    if result.status == "infeasible":
        raise InputError("no clustering meets the constraints")
    return parts_of(problem, result.labels or ()) if result.status == "optimal" else None


def unproved(statement: str) -> Finding:
    return Finding(statement, "undecided", None, {"reason": "no optimum was proved"})


def read_points(problem: Problem, points: object, what: str, count: int | None) -> list[Point]:
    matrix = rational_matrix(points, what)
    if (width := matrix.numerators.shape[1]) != problem.d:
        raise InputError(f"{what}: {width} coordinates, but the points have {problem.d}")
    if count not in (None, len(matrix)):
        raise InputError(f"{what}: there are {len(matrix)}, but there must be {count}")
    return [matrix[i] for i in range(len(matrix))]


def mean(problem: Problem, rows: Array) -> Point:
    return tuple(KMeans().center(problem, rows))


def weight(problem: Problem, rows: Array) -> Fraction:
    return Fraction(sum(problem.weight_numerators[rows].tolist()), problem.weight_denominator)


def spread(problem: Problem, rows: Array) -> Fraction:
    """The weighted sum of squared distances to the mean."""
    return KMeans().cluster_cost(problem, rows).low


def squared_distance(a: Sequence[Fraction | int], b: Sequence[Fraction | int]) -> Fraction:
    """The exact square of the Euclidean distance between two points.

    Parameters:
        a: A point with integer or rational coordinates.
        b: Another, in the same dimension.

    Returns:
        The sum of the squared differences of their coordinates.

    Examples:
        >>> from ccexact.lessons import squared_distance
        >>> squared_distance((0, 0), (3, 4))
        Fraction(25, 1)
    """
    return Fraction(sum((x - y) ** 2 for x, y in zip(a, b, strict=True)))


def paid(problem: Problem, rows: Array, center: Sequence[Fraction], bits: int) -> Enclosure:
    """What the rows pay at a centre."""
    return sum((problem.objective.point_cost(problem, i, center, bits) for i in rows), ZERO)


def distances(problem: Problem, rows: Array, center: Sequence[Fraction]) -> list[radicals.Term]:
    return [(row_weight(problem, i), squared_distance(problem.points[i], center)) for i in rows]


def median_margin(
    problem: Problem, parts: Sequence[Array], factor: Fraction, terms: Sequence[radicals.Term]
) -> Enclosure:
    """`factor` times the parts' k-median cost, minus a sum of square roots."""
    objective, rest = KMedian(), []
    known: list[radicals.Term] = [(-c, x) for c, x in terms]
    for rows in parts:
        if (center := objective.cloud(problem, rows).rational_median) is None:
            rest.append(rows)
        else:
            place = [x / problem.points.denominator for x in center]
            known += [(factor * c, x) for c, x in distances(problem, rows, place)]
    if not rest:
        return signed(known)

    def margin(bits: int) -> Enclosure:
        costs = sum((objective.cluster_cost(problem, rows, bits) for rows in rest), ZERO)
        return costs * factor + radicals.root_sum(known, bits)

    return refined(margin)
