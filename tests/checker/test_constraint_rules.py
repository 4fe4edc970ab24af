"""No leaf, however it is filled in, shows more than is true of its node."""

import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.penalties import SoftCannotLink
from tests.brute import feasible_partitions, total_cost
from tests.matrix import ROUNDS, make_case, pairs

MIXES = [
    ["cannot_link", "soft_must_link", "soft_cannot_link"],
    ["cannot_link", "outliers"],
    ["max_load", "min_size"],
    ["min_load", "max_load", "outliers"],
    ["neighbor_within", "must_link"],
    ["diversity", "outliers"],
]


def random_leaves(rng, node):
    n = node.problem.n
    yield {"rule": "empty"}
    yield {"rule": "exhaust", "bound": None, "order": list(range(len(node.groups)))}
    for row in range(n):
        rows = rng.sample(range(n), rng.randint(2, n))
        yield {"rule": "clique", "rows": rows}
        yield {"rule": "cycle", "rows": rows}
        yield {"rule": "coloring", "soft": row % 2 == 0, "parts": [rows[:row], rows[row:]]}
        pushes = [
            [rng.choice([0, 0, 1, 3]) for _ in range(2 + len(x.limits))] for x in node.cluster_types
        ]
        yield {"rule": "limits", "multipliers": pushes}


def test_no_random_leaf_proves_too_much():
    proved = set()
    for seed in range(18 * ROUNDS):
        rng = random.Random(seed)
        case = make_case(seed, MIXES[seed % len(MIXES)], n=5)
        case = replace(case, points=[[0]] * 5) if seed % len(MIXES) == 0 else case
        problem, every = case.to_problem(), list(feasible_partitions(case))
        node = Node(problem)
        for i, j in [*pairs(rng, 5, 5), (0, 0)]:
            answer = rng.random() < 0.3
            node = node.child(Disjunction("together", i, j), answer)
            every = [x for x in every if (x[i] == x[j] != -1) == answer]
            truth = min((total_cost(case, x) for x in every), default=math.inf)
            for leaf in random_leaves(rng, node):
                try:
                    bound = evaluate(node, leaf).bound
                except Rejected:
                    continue
                assert bound <= truth, (seed, leaf)
                proved |= {leaf["rule"]} if bound else set()
    assert proved >= {"empty", "exhaust", "clique", "coloring", "limits"}


@pytest.mark.parametrize(
    "leaf",
    [
        {"rule": "coloring", "soft": True, "parts": [[0, 1, 2], [0, 1, 2]]},
        {"rule": "coloring", "soft": 1, "parts": []},
        {"rule": "coloring", "soft": True, "parts": [[7]]},
        {"rule": "limits", "multipliers": [[-1, 0]]},
        {"rule": "limits", "multipliers": [[1]]},
        {"rule": "limits", "multipliers": [0]},
        {"rule": "empty"},
    ],
)
def test_malformed_leaves_are_rejected(leaf):
    links = SoftCannotLink([(0, 1), (1, 2), (0, 2)], ["1/3", 1, 2])
    node = Node(cc.Problem([0, 0, 0], 2, [links]))
    honest = {"rule": "coloring", "soft": True, "parts": [[0, 1, 2]]}
    assert evaluate(node, honest).bound == Fraction(1, 3)
    with pytest.raises(Rejected):
        evaluate(node, leaf)


def test_rules_and_methods_that_know_no_outliers_are_refused():
    triangle = cc.CannotLink([(0, 1), (1, 2), (0, 2)])
    problem = cc.Problem([0, 1, 5], 2, [triangle, Outliers(1)])
    with pytest.raises(Rejected, match="outliers"):
        evaluate(Node(problem), {"rule": "cycle", "rows": [0, 1, 2]})
    with pytest.raises(cc.InputError, match="outliers"):
        cc.solve(problem, "plane")
    certificate = cc.solve(problem).certificate
    assert cc.check(certificate) and -1 in certificate["claim"]["labels"]
    certificate["claim"]["labels"] = [-1, -1, 0]
    assert not cc.check(certificate)
