"""The shortcuts for large clusters agree with all pairs in floats."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ccexact as cc

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("d", [3, 40, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_medoid_in_many_dimensions(d, weighted):
    points, weights = RNG.normal(size=(200, d)).round(3), RNG.integers(1, 1 + 9**weighted, 200)
    problem = cc.Problem(points, 1, objective="kmedoids", weights=weights)
    medoid = problem.objective.center_row(problem, np.arange(200))
    assert medoid == (weights @ cdist(points, points)).argmin()


@pytest.mark.parametrize("scale", [1, 10**12])
def test_the_rough_sum_over_pairs_encloses_the_fine_one(monkeypatch, scale):
    monkeypatch.setattr("ccexact.model.objectives.metric._MANY_ROWS", 10)
    points, weights = RNG.integers(0, 9 * scale, (40, 4)), RNG.integers(1, 9 * scale, 40)
    problem = cc.Problem(points, 1, objective="pairwise", weights=weights)
    rough, fine = (problem.objective.cluster_cost(problem, np.arange(40), x) for x in (96, 256))
    assert rough.low <= fine.low < fine.high < rough.high < rough.low * (1 + 1e-8)


def test_a_rational_sum_over_pairs_stays_exact(monkeypatch):
    monkeypatch.setattr("ccexact.model.objectives.metric._MANY_ROWS", 2)
    problem = cc.Problem([[0, 0], [3, 4], [6, 8]], 1, objective="pairwise")
    assert problem.objective.cluster_cost(problem, np.arange(3)).value == 20


@pytest.mark.parametrize(("claim", "matches"), [(5, False), (2 + 2**0.5, True), ("17/5", False)])
def test_a_claim_is_compared_with_a_rough_sum_over_pairs(monkeypatch, claim, matches):
    monkeypatch.setattr("ccexact.model.objectives.metric._MANY_ROWS", 2)
    problem = cc.Problem([[0, 0], [1, 1], [0, 1]], 1, objective="pairwise")
    assert cc.verify(problem, [0, 0, 0], claimed_cost=claim, jobs=1).claimed_cost_matches is matches
