"""The branchings of a proof tree, and reading them."""

from typing import Any, NamedTuple

from ccexact.checker.fields import Step, get, indices, require, whole
from ccexact.model.problem import Problem

BRANCHINGS = ("together", "twins", "kind", "size", "count", "match", "region")


class Disjunction(NamedTuple):
    """A question that each clustering answers with yes or no.

    together: rows a and b share a cluster.
    twins:    the same, for interchangeable rows a < b (see `symmetry`).
    kind:     the cluster of row a is of type b.
    size:     the cluster of row a has at most b rows.
    count:    there are at most b clusters (a is 0).
    region:   at most b clusters have their centre in the region a (see `centers.regions`).
    match:    cluster a continues the b-th cluster of the tracked prior.

    A row that is left out shares no cluster, even with itself, has no type, and has size 0.
    """

    question: str
    a: Any
    b: int

    def step(self) -> Step:
        if self.question == "region":
            return {"split": "region", "most": self.b, **self.a.fields()}
        return {"split": self.question, "on": [int(self.a), int(self.b)]}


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
