"""The matrix and split bounds for Mahalanobis and pairwise costs, beside a brute force."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.dual import matrix_costs
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate
from ccexact.model import products
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.sdp.admm import Admm
from ccexact.solvers.sdp.cuts import separate
from ccexact.solvers.sdp.relaxation import MatrixRelaxation
from tests.brute import feasible_partitions, total_cost
from tests.checker.test_certificates import bound_or_zero, mutated, random_case

OBJECTIVES = [
    {"type": "mahalanobis", "matrix": [["2.5", -1], [-1, "0.75"]]},
    {"type": "pairwise"},
    {"type": "kmeans"},
]


def solved_leaf(node, scale):
    relaxation = MatrixRelaxation(Geometry.of(node.problem), node, Fraction(scale))
    engine = Admm(Search(node.problem), relaxation, None)
    for turn in range(4):
        engine.advance()
        blocks = relaxation.z_blocks(engine.solution())
        engine.add_cuts(separate(blocks, relaxation.roots, relaxation.shares, 200, turn))
    return relaxation.leaf(engine.dual(), [])


@pytest.mark.parametrize("seed", range(18))
def test_a_leaf_is_nearly_tight_never_too_high_and_the_same_in_any_strips(seed, monkeypatch):
    rng = random.Random(seed)
    case = replace(random_case(rng), objective=OBJECTIVES[seed % 3])
    (a, b), together = rng.sample(range(7), 2), seed % 2 == 0
    node = Node(case.to_problem()).child(Disjunction("together", a, b), together)
    inside = [x for x in feasible_partitions(case) if (x[a] == x[b]) == together]
    least = min(total_cost(case, x) for x in inside) * (1 + 1e-12)
    leaf = solved_leaf(node, least + 1)
    bound = evaluate(node, leaf).bound
    tight = (seed % 3 != 1 and not case.allowed) or (case.sizes and not case.weights)
    assert (least / 2 if tight else 0) < bound <= least
    assert all(bound_or_zero(node, mutated(leaf, rng)) <= least for _ in range(8))
    for module in (products, matrix_costs):
        monkeypatch.setattr(module, "STRIP", 2)
    assert evaluate(node, leaf).bound == bound


@pytest.mark.parametrize("objective", ["kmedoids", "kcenter", "diameter", "kmedian", "kl"])
def test_the_rules_reject_other_objectives(objective):
    problem = cc.Problem([1, 2, 4, 8, 9, 12], 2)
    leaf, other = solved_leaf(Node(problem), 20), Node(problem.replace(objective=objective))
    with pytest.raises(Rejected, match="does not cover"):
        evaluate(other, leaf)
    with pytest.raises(Rejected, match="is for"):
        evaluate(other, {"rule": "split", "parts": []})


def test_auto_proves_pairwise_in_large_equal_clusters():
    """With squared distances, a cluster of s rows costs s times as much as under k-means."""
    points, rules = np.random.default_rng(1).integers(0, 100, (28, 2)), [cc.Sizes([14, 14])]
    result = cc.solve(cc.Problem(points, 2, rules, "pairwise", metric="sqeuclidean"), jobs=1)
    assert (result.status, result.method) == ("optimal", "sdp")
    assert result.objective == 14 * cc.solve(cc.Problem(points, 2, rules), "plane").objective
    assert cc.check(result.certificate)


@pytest.mark.parametrize(("method", "n"), [("sdp", 40), ("split", 400)])
def test_mahalanobis_is_kmeans_on_transformed_points(method, n):
    rng, root = np.random.default_rng(0), np.array([[3, 0], [-2, 1]])
    points = rng.integers(0, 30, (n, 2)) + 40 * rng.integers(0, 2, (n, 1))
    optimum = cc.solve(cc.Problem(points @ root, 2), "plane").objective
    problem = cc.Problem(points, 2, objective=cc.Mahalanobis(root @ root.T))
    result = cc.solve(problem, method, jobs=1, gap="0.02" if method == "split" else 0)
    assert (
        optimum * (Fraction(98, 100) if method == "split" else 1) <= result.lower_bound <= optimum
    )
    assert cc.check(result.certificate, problem)
