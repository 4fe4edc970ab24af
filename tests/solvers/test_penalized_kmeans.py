"""Every constraint in the MILP, and penalties and outliers in the matrix bound."""

import math
import random

import pytest

from ccexact.checker.branching import Disjunction
from ccexact.checker.dual.empty import is_empty
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate, excluded_in
from ccexact.model.clustering import numbered
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.sdp.admm import Admm
from ccexact.solvers.sdp.relaxation import MatrixRelaxation
from tests.brute import feasible_partitions, total_cost
from tests.matrix import ROUNDS, make_case, pairs

MIXES = [
    ["soft_must_link", "soft_cannot_link"],
    ["prior"],
    ["outliers"],
    ["outliers", "prior", "soft_must_link", "soft_cannot_link"],
    ["prior", "max_size"],
    ["diversity"],
    ["chromatic"],
    ["min_load"],
]


@pytest.mark.parametrize("seed", range(len(MIXES) * ROUNDS))
def test_the_bound_is_true_at_any_node_and_useful_at_the_root(seed):
    rng, case = random.Random(seed), make_case(seed, MIXES[seed % len(MIXES)])
    problem = case.to_problem()
    costs = {x: total_cost(case, x) for x in feasible_partitions(case)}
    node = Node(problem)
    for i, j in [*pairs(rng, 6, 2), (0, 0)]:
        if is_empty(node) or not min(costs.values(), default=0):
            return
        best = min(costs, key=costs.get)
        relaxation = MatrixRelaxation(Geometry.of(problem), node, costs[best])
        engine = Admm(Search(problem), relaxation, None)
        engine.exclude([x for x in [numbered(problem, best)] if relaxation.may_hold(x)])
        for _ in range(5):
            engine.advance()
        leaf = relaxation.leaf(engine.dual(), engine.excluded)
        rest = [v for x, v in costs.items() if x != best or not excluded_in(problem, leaf)]
        bound = evaluate(node, leaf).bound
        assert bound <= min(rest, default=math.inf)
        # With clusters that differ, the prior counts only once the tree has matched them.
        assert node.path or case.max_size or bound > costs[best] / 2
        for link in leaf["links"]:
            link["multipliers"]["shift"] += 1
        assert evaluate(node, leaf).bound <= min(rest, default=math.inf)
        answer = rng.random() < 0.4
        node = node.child(Disjunction("together", i, j), answer)
        costs = {x: v for x, v in costs.items() if (x[i] == x[j] != -1) == answer}
