"""Of more rows than there are clusters, two share one (proofs/witness.md)."""

from collections.abc import Sequence

import numpy as np

from ccexact.checker.fields import Step, get, indices, require, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.steps import reach
from ccexact.checker.tree import Bound, feasible_excluded
from ccexact.model.budget import earn
from ccexact.model.distances import keys, strips, weighted_keys
from ccexact.model.objectives.metric import Diameter, KCenter, level_term
from ccexact.model.problem import Problem

MAX_ROWS = 2000


def bound(node: Node, leaf: Step) -> Bound:
    problem = node.problem
    require(problem.objective in (KCenter(), Diameter()), "a witness bounds a radius or a diameter")
    rows = indices(get(leaf, "rows"), problem.n)
    require(len(rows) >= 2, "a witness has at least 2 rows")
    within_limit(len(rows), MAX_ROWS, "rows in a witness")
    earn(seconds=0 if node.path else len(rows) * (problem.n + len(rows)) * 1e-6)
    require(len(set(rows)) == len(rows), "the witness repeats a row")
    kept = len(rows) - problem.outliers
    require(kept >= node.count.stop, "the witness has no more rows than there are clusters")
    return reach(
        problem, [level_term(problem, level(problem, rows))], feasible_excluded(problem, leaf)
    )


def level(problem: Problem, witness: Sequence[int]) -> int:
    """The key of the least cost of a cluster that holds two of these rows."""
    rows = np.array(witness)
    if problem.objective == Diameter():
        return int(keys(problem, rows, rows)[np.triu_indices(len(rows), 1)].min())
    # Any row may be that cluster's centre, and must then reach its second nearest witness.
    return min(
        int(np.sort(weighted_keys(problem, rows, centers), axis=0)[1].min())
        for centers in strips(np.arange(problem.n), len(rows) + problem.d)
    )
