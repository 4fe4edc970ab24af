"""Read a branching of the proof tree. `Disjunction` says what each one asks."""

from ccexact.checker.fields import (
    Step,
    get,
    indices,
    require,
    whole,
)
from ccexact.checker.node import Disjunction
from ccexact.model.problem import Problem

BRANCHINGS = ("together", "twins", "kind", "size", "count", "match", "region")


def read_branching(problem: Problem, step: Step) -> Disjunction:
    question = get(step, "split", str)
    require(question in BRANCHINGS, "unknown split")
    if question == "region":
        from ccexact.checker.centers.regions import read_region

        most = whole(get(step, "most"), 0, problem.n)
        return Disjunction(question, read_region(problem, step), most)
    a, b = indices(get(step, "on"), problem.n + 1, 2)
    whole(a, 0, problem.n - 1)
    if question in ("together", "twins"):
        whole(b, 0, problem.n - 1)
    elif question == "kind":
        whole(b, 0, len(problem.cluster_types) - 1)
    elif question == "match":
        require(
            problem.tracked_prior and a < len(problem.cluster_types),
            "no such cluster under a prior",
        )
    if question == "twins":
        from ccexact.checker.symmetry import twin_sets

        require(a < b and any(a in s and b in s for s in twin_sets(problem)), "rows are not twins")
    return Disjunction(question, a, b)
