"""The objective of PCKM-Mono, its exact optimum, and the two non-monotonicity indices."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.approx.pairwise.linked import softened
from ccexact.model.arrays import dot
from ccexact.model.clustering import cost, numbered
from ccexact.model.constraints.monotonic import check_comparable, dominance
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array, Number
from ccexact.model.objectives.preference import coordinate_sums
from ccexact.model.problem import Problem
from ccexact.model.stopping import poll
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve


@dataclass(frozen=True)
class NonMonotonicity:
    """The share of pairs that clash (NMI1), and of rows that are in some clash (NMI2)."""

    pairs: Fraction
    rows: Fraction


def pckm_problem(problem: Problem, penalty: Number = 1) -> Problem:
    """The problem whose cost is J: the objective `preference`, and hard links at `penalty`."""
    return softened(problem, penalty).replace(objective="preference")


def pckm_objective(problem: Problem, labels: Labels, penalty: Number = 1) -> Fraction:
    """The exact value of J, the objective of PCKM-Mono, for some labels.

    Parameters:
        problem: A problem with hard or soft links. Its own objective is ignored.
        labels: The cluster of each row.
        penalty: The price of breaking a hard link.

    Returns:
        The cost under the objective `preference`, plus the penalties of the broken links.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx.pairwise.monotonic import pckm_objective
        >>> problem = cc.Problem([0, 2, 10], k=2, constraints=[cc.CannotLink([(0, 1)])])
        >>> print(pckm_objective(problem, [0, 0, 1]))
        2
    """
    return cost(pckm_problem(problem, penalty), numbered(problem, labels)).low


def solve_pckm(problem: Problem, penalty: Number = 1, **settings: Any) -> Result:
    """The least value of PCKM-Mono's objective over all clusterings, with a certificate.

    The search takes exponential time, and is meant for about 15 rows.

    Parameters:
        problem: A problem with hard or soft links. Its own objective is ignored.
        penalty: The price of breaking a hard link.
        **settings: The keyword arguments of `solve`.

    Returns:
        The result of `solve`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx.pairwise.monotonic import solve_pckm
        >>> result = solve_pckm(cc.Problem([0, 2, 10], k=2))
        >>> print(result.status, result.objective)
        optimal 1
    """
    return solve(pckm_problem(problem, penalty), **{"method": "enumerate", **settings})


def cluster_ranks(problem: Problem, labels: Array) -> Array:
    """Each cluster's place in the order of s(μ), the coordinate sum of its mean."""
    weights = problem.weight_numerators
    sums = [
        Fraction(dot(weights[rows], coordinate_sums(problem, rows)), sum(weights[rows].tolist()))
        for rows in clusters_of(labels)
    ]
    return np.argsort(sorted(range(len(sums)), key=sums.__getitem__))


def non_monotonicity(problem: Problem, labels: Labels, ordinal: bool = False) -> NonMonotonicity:
    """How far a clustering is from monotonic, by the indices NMI1 and NMI2.

    Two rows clash if one is no larger in any coordinate, yet its cluster ranks higher. Outliers
    clash with nothing.

    Parameters:
        problem: A problem of up to 20,000 rows.
        labels: The cluster of each row.
        ordinal: Rank the clusters by their labels, and not by the coordinate sums of their means.

    Returns:
        The share of `pairs` that clash (NMI1), and of `rows` that are in some clash (NMI2).

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx.pairwise.monotonic import non_monotonicity
        >>> found = non_monotonicity(cc.Problem([0, 1, 5], k=2), [1, 0, 1])
        >>> print(found.pairs, found.rows)
        1/3 2/3
    """
    check_comparable(problem)
    clusters = numbered(problem, labels)
    ranks = np.asarray(labels) if ordinal else cluster_ranks(problem, clusters)[clusters]
    kept, pairs, involved = clusters >= 0, 0, np.zeros(problem.n, bool)
    for rows, below in dominance(problem):
        poll()
        clash = below & (ranks[rows, None] > ranks) & kept[rows, None] & kept
        pairs += int(clash.sum())
        involved[rows] |= clash.any(axis=1)
        involved |= clash.any(axis=0)
    every = max(problem.n * (problem.n - 1) // 2, 1)
    return NonMonotonicity(Fraction(pairs, every), Fraction(int(involved.sum()), problem.n))
