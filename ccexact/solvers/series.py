"""The optimum on a line for every number of clusters up to k."""

from ccexact.checker.line.costs import line_of
from ccexact.model.errors import InputError
from ccexact.model.numbers import Number
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped
from ccexact.solvers.auto import choose_method
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.engine.search import Search
from ccexact.solvers.line.solver import LineSolver
from ccexact.solvers.obstructions import obstructed
from ccexact.solvers.result import Result


def solve_each_k(problem: Problem, *, time_limit: Number | None = None) -> dict[int, Result]:
    """Find the exact optimum on a line for every number of clusters up to k, sorting only once.

    Parameters:
        problem: A problem that the method `line` covers. Its k is the largest one wanted, and its
            size constraints must be the same for all clusters.
        time_limit: Seconds for the whole series. Ctrl-C ends it in the same way.

    Returns:
        A `Result` for each k from 1. It is `optimal`, or `infeasible` if the size constraints
        exclude that k, or `unknown` if the series was stopped before it.

    Examples:
        >>> import ccexact as cc
        >>> results = cc.solve_each_k(cc.Problem([0, 2, 10, 12, 30, 32], k=3))
        >>> print(results[2].objective, results[3].objective)
        106 6
    """
    choose_method(problem, "line")
    if problem.k is None or any(c.named_clusters() for c in problem.constraints):
        raise InputError(
            "give the largest k, and only size constraints that hold for every cluster"
        )
    if problem.k > problem.n:
        raise InputError(f"{problem.n} points cannot fill {problem.k} clusters")
    problems = {k: problem.replace(k=k) for k in range(1, problem.k + 1)}
    for each in problems.values():
        choose_method(each, "line")
    searches = {k: Search(each) for k, each in problems.items()}
    with interruptible(time_limit):
        solver = LineSolver(line_of(problem))
        for search in searches.values():
            with search.running(None):
                if not (stopped() or obstructed(search)):
                    solver.run(search)
    return {k: search.result("line") for k, search in searches.items()}
