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
