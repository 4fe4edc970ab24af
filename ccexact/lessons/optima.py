"""Optima for a lesson, which count only with a certificate that the checker accepts."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from ccexact.checker.certificate import check
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve


class Unproved(Exception):
    """A search ended without a proof, so a lesson cannot go on.

    A notebook shows it as an error. `reproduce` catches it, and returns an undecided lesson.

    Examples:
        >>> import ccexact as cc
        >>> cc.reproduce("r-gather", time_limit=0).reason
        'the time limit came before a proof'
    """


@dataclass(frozen=True)
class Optimum:
    """A clustering that is proved to be optimal.

    Attributes:
        labels: Each row's cluster.
        cost: The exact optimum. If that is irrational, this is a rational just above it.
        lower_bound: The same, but just below an irrational optimum.
        result: The `Result` of `solve`, with the centres, the sites and the certificate.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.lessons import proved_optimum
        >>> proved_optimum(cc.Problem([0, 1, 5], 2))
        Optimum(labels=[0, 0, 1], cost=Fraction(1, 2), lower_bound=Fraction(1, 2))
    """

    labels: list[int]
    cost: Fraction
    lower_bound: Fraction
    result: Result = field(repr=False)


def proved_optimum(problem: Problem, *, seed: int = 0) -> Optimum:
    """Solve a problem to optimality, and have the checker replay the certificate.

    Parameters:
        problem: A problem that has a clustering.
        seed: The seed of the solver's heuristics.

    Returns:
        The optimal clustering and its cost.

    Raises:
        InputError: If no clustering meets the constraints.
        Unproved: If the search ends without a proof.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.lessons import proved_optimum
        >>> proved_optimum(cc.Problem([0, 1, 5, 9], 2)).cost
        Fraction(17, 2)
    """
    result = _checked(problem, seed)
    if result.labels is None or result.upper_bound is None or result.lower_bound is None:
        raise InputError("no clustering meets the constraints")
    return Optimum(result.labels, result.upper_bound, result.lower_bound, result)


def proved_status(problem: Problem) -> str:
    """Whether a problem is "feasible" or "infeasible", by a certificate that the checker accepts.

    Parameters:
        problem: A problem that is small enough to be solved to optimality.

    Returns:
        "feasible" or "infeasible".

    Raises:
        Unproved: If the search ends without a proof.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.lessons import proved_status
        >>> proved_status(cc.Problem([0, 1, 5], 2, [cc.MinSize(2)]))
        'infeasible'
    """
    return "feasible" if _checked(problem) else "infeasible"


def _checked(problem: Problem, seed: int = 0) -> Result:
    result = solve(problem, seed=seed)
    if result.interrupted:
        raise KeyboardInterrupt
    if result.status not in ("optimal", "infeasible"):
        raise Unproved(result.reason)
    report = check(result.certificate, problem, time_limit=math.inf)
    if not report.checked:
        raise Unproved(report.reason)
    if not report.valid:
        raise AssertionError(f"the checker rejects a certificate: {report.reason}")
    return result
