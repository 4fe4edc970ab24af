"""Disjoint parts of the rows, each clustered freely, cost no more than the whole does."""

from fractions import Fraction

import numpy as np

from ccexact.checker.fields import Step, get, indices, require
from ccexact.checker.node import Node
from ccexact.checker.tree import Evaluate, evaluate, replay
from ccexact.model.clustering import cost
from ccexact.model.problem import Problem

OBJECTIVES = ("kmeans", "mahalanobis")


def part_problem(problem: Problem, rows: list[int], k: int) -> Problem:
    weights = problem.weights and problem.weights.take(rows)
    return Problem(
        problem.points.take(rows), min(k, len(rows)), weights=weights, objective=problem.objective
    )


def bound(node: Node, leaf: Step, evaluate: Evaluate = evaluate) -> Fraction:
    problem = node.problem
    require(problem.objective.name in OBJECTIVES, "the rule split is for k-means and Mahalanobis")
    require(node.count, "the node has no possible number of clusters")
    uses = np.zeros(problem.n, dtype=int)
    total = Fraction(0)
    for part in get(leaf, "parts", list):
        rows, proof = indices(get(part, "rows"), problem.n), get(part, "proof", list)
        np.add.at(uses, rows, 1)
        require(rows and uses[rows].max() == 1, "a part is empty, or a row is used twice")
        nested = any(isinstance(step, dict) and step.get("rule") == "split" for step in proof)
        require(not nested, "a part may not be split again")
        smaller = part_problem(problem, rows, node.count[-1])
        proved = replay(smaller, proof, evaluate)
        total += Fraction(min([proved.bound, *(cost(smaller, x).low for x in proved.excluded)]))
    return total
