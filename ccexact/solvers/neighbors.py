"""A first lower bound from each row's nearest neighbour, for any sum of costs."""

import time

from ccexact.checker.dual.neighbors import OBJECTIVES
from ccexact.checker.node import Node
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.search import Search

# A first leaf has about this many rows. Its time shows how many more there is time for.
FIRST_ROWS = 2000


def prove_neighbors_bound(search: Search, seconds: float) -> None:
    """Uses as many of the rows as fit in about this time. Does nothing where the rule does not."""
    problem, node = search.problem, Node(search.problem)
    if problem.objective.name not in OBJECTIVES or not node.count or node.count[-1] >= problem.n:
        return
    if problem.sites and problem.precomputed:
        return
    # A larger group spares fewer of its rows, but its neighbours are nearer, unless d is large.
    size = max(node.count[-1] * min(2 + problem.d // 2, 16), 8)
    groups = 1 if problem.precomputed else max(problem.n // size, 1)

    def prove(used: int) -> float:
        start = time.monotonic()
        search.prove([CheckedLeaf(node, {"rule": "neighbors", "groups": groups, "used": used})])
        return (time.monotonic() - start) / used

    first = min(max(FIRST_ROWS // size, 1), groups)
    each = prove(first)
    if (used := int(min(min(seconds, share(0.25)) / (each + 1e-9), groups))) > first:
        prove(used)
