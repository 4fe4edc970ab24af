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
    """Solve a problem on the line with 1, 2, ..., `problem.k` clusters, sorting it only once.

    Each result is `optimal`, or `infeasible` where the size constraints exclude that many clusters.
    After `time_limit` seconds or Ctrl-C, those that were not reached are `unknown`.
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
