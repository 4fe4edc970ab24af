"""The dynamic program for points on a line, where some optimum consists of intervals."""

from ccexact.check.line.costs import line_of
from ccexact.check.line.program import refusal as rule_refusal
from ccexact.model.problem import Problem
from ccexact.solvers.line.solver import Solver
from ccexact.solvers.search import Search


def refusal(problem: Problem) -> str | None:
    return rule_refusal(problem)


def preference(problem: Problem) -> int:
    return 90


def run(search: Search) -> None:
    Solver(line_of(search.problem)).run(search)
