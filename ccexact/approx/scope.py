"""Refuse the problems that an algorithm does not cover."""

from collections.abc import Sequence

from ccexact.model.errors import InputError
from ccexact.model.problem import Problem, require_problem


def require_objective(problem: Problem, what: str, objectives: Sequence[str]) -> None:
    require_problem(problem, sites=True)
    if problem.objective.name not in objectives:
        raise InputError(f"{what} is for {', '.join(objectives)}, not {problem.objective.name}")


def cluster_count(
    problem: Problem,
    name: str,
    objectives: Sequence[str],
    allowed: tuple[type, ...] = (),
    weights: bool = True,
) -> int:
    """k, for a problem with one of these objectives and only these kinds of constraint."""
    require_objective(problem, name, objectives)
    for constraint in problem.constraints:
        if not isinstance(constraint, allowed):
            raise InputError(f"{name} cannot take this constraint: {constraint.describe()}")
    if problem.weights is not None and not weights:
        raise InputError(f"{name} takes no weights")
    assert problem.k is not None
    if problem.k > problem.n and not problem.sites:
        raise InputError(f"{problem.k} clusters need more rows than {problem.n}")
    return problem.k
