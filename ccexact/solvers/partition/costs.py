"""What each row costs at each of the given centres."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ccexact.model.arrays import rational_matrix
from ccexact.model.distances import center_keys, strips
from ccexact.model.errors import InputError, counted
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array, integer, sequence
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import ROUGH_BITS
from ccexact.model.stopping import poll

# The objectives under which a row pays its distance from the centre.
DISTANCE_OBJECTIVES = ("kmedian", "kmedoids", "kcenter")


@dataclass(frozen=True)
class CostTable:
    """Row i costs between `low[i, c]` and `high[i, c]` units at centre c. Both hold integers."""

    low: Array
    high: Array
    unit: Fraction


def center_matrix(problem: Problem, centers: object) -> RationalMatrix:
    """Coordinates, or with a distance matrix one row number for each centre."""
    if problem.objective.metric and problem.objective.name not in DISTANCE_OBJECTIVES:
        raise InputError(f"{problem.objective.name} has no centres")
    if problem.precomputed:
        rows = [integer(row, "a centre's row") for row in sequence(centers, "centres")]
        if max(rows, default=0) >= problem.n:
            raise InputError(f"centres: row {max(rows)} is out of range")
        return rational_matrix(rows, "centres")
    matrix = rational_matrix(centers, "centres")
    if matrix.numerators.shape[1] != problem.d:
        width = matrix.numerators.shape[1]
        raise InputError(
            f"the centres have {counted(width, 'coordinate')}, but the points have {problem.d}"
        )
    return matrix


def exact_costs(problem: Problem, centers: RationalMatrix) -> CostTable:
    if problem.rational_distances or problem.objective.name == "kmeans":
        table, bottom = center_keys(problem, np.arange(problem.n), centers)
        if problem.weights or problem.rational_distances:
            table = weighted(table, problem.weight_numerators)
        bottom **= 1 if problem.rational_distances else 2
        return CostTable(table, table, Fraction(1, bottom * problem.weight_denominator))
    places, found = [centers[c] for c in range(len(centers))], []
    for i in range(problem.n):
        poll()
        found += [problem.objective.point_cost(problem, i, c) for c in places]
    ends = np.array([end for x in found for end in (x.low, x.high)], object)
    bottom = math.lcm(*{end.denominator for end in ends})
    whole = [x.numerator * (bottom // x.denominator) for run in strips(ends, 1) for x in run]
    low, high = np.array(whole, object).reshape(-1, 2).T.reshape(2, problem.n, -1)
    return CostTable(low, high, Fraction(1, bottom))


def weighted(table: Array, factors: Array) -> Array:
    """Each row of integers times its factor."""
    runs = strips(np.arange(len(table)), table.shape[1])
    return np.concatenate([table[rows].astype(object) * factors[rows, None] for rows in runs])


def float_costs(problem: Problem, centers: Array) -> Array:
    objective, name = problem.objective, problem.objective.name
    points = np.asarray(problem.points.numerators / problem.points.denominator, float)
    if name == "kmeans" or name in DISTANCE_OBJECTIVES or isinstance(objective, PNorm):
        power = float(objective.p) if isinstance(objective, PNorm) else 2
        table = (np.abs(points[:, None] - centers) ** power).sum(axis=2)
        weights = np.asarray(problem.weight_numerators / problem.weight_denominator, float)
        return np.asarray(
            (np.sqrt(table) if name in DISTANCE_OBJECTIVES else table) * weights[:, None]
        )
    places = [[Fraction(x) for x in center] for center in centers.tolist()]
    return np.array(
        [
            [float(objective.point_cost(problem, i, c, ROUGH_BITS).high) for c in places]
            for i in range(problem.n)
        ]
    )
