"""The pruned radius and diameter equal those from the table of all pairs."""

from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.model import distances, extremes, proximity


@pytest.mark.parametrize("seed", range(12))
def test_pruning_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(extremes, "FEW", 3)
    monkeypatch.setattr(distances, "_STRIP", 50)
    rng = np.random.default_rng(seed)
    points = rng.integers([1, 2, 5, 1000][seed % 4], size=(60, 1 + seed % 5)).astype(object)
    weights = rng.integers(1, 5, 60) if seed % 3 == 0 else None
    problem = cc.Problem((points * 10 ** (seed * 2)).tolist(), 1, [], "kcenter", weights)
    rows = np.flatnonzero(rng.random(60) < 0.8)
    radii = distances.weighted_keys(problem, rows, rows).max(axis=0)
    assert extremes.best_center(problem, rows) == (rows[radii.argmin()], radii.min())
    assert extremes.widest(problem, rows)[0] == distances.keys(problem, rows, rows).max()


@pytest.mark.parametrize("rounding", [None, "floor", "nearest"])
@pytest.mark.parametrize("seed", range(24))
def test_the_filter_keeps_the_first_best_medoid(seed, rounding, monkeypatch):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, [3, 40, 10**6][seed % 3], (60, seed % 4 + 1)).astype(object)
    points[0] *= 10 ** [0, 0, 0, 7, 30][seed % 5]
    weights = rng.integers(1, [2, 9, 10**18][seed // 8], 60)
    rows = rng.permutation(60)[:50]

    def medoid():
        problem = cc.Problem(points, 1, objective="kmedoids", weights=weights, round=rounding)
        return problem.objective.center_row(problem, rows)

    filtered = medoid()
    monkeypatch.setattr("ccexact.model.extremes.FEW", 1000)
    assert filtered == medoid()


@pytest.mark.parametrize("rounding", [None, "floor", "nearest"])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("seed", range(6))
def test_the_grid_decides_as_the_keys_do(seed, metric, rounding, monkeypatch):
    monkeypatch.setattr(extremes, "FEW", 3)
    monkeypatch.setattr(proximity, "_FEW", 4)
    monkeypatch.setattr(proximity, "_BLOCK", 5)
    rng, rows = np.random.default_rng(seed), np.arange(30)
    # Ties on a lattice, broken in digits that the grid cannot see.
    points = np.sort(rng.integers(-6, 6, (30, 1 + seed % 3)), axis=0).astype(object)
    points = points * 10 ** (seed * 5) + rng.integers(0, 3, points.shape)
    points = points * Fraction(1, [1, 2, 7 * 10**9][seed % 3])
    weights = rng.integers(1, 5, 30) if seed % 2 else None
    problem = cc.Problem(points.tolist(), 1, [], "kcenter", weights, metric=metric, round=rounding)
    table = distances.weighted_keys(problem, rows, rows)
    for level in (
        0,
        1,
        10**200,
        *(int(x) + t for x in rng.choice(table.ravel(), 4) for t in (0, 1)),
    ):
        assert (proximity.near(problem, rows, rows, level) == (table < level)).all()
    radii = table.max(axis=0)
    assert proximity.radius(problem, rows, 7) == radii[7]
    assert extremes.best_center(problem, rows) == (radii.argmin(), radii.min())
    (key, i, j), plain = extremes.widest(problem, rows), distances.keys(problem, rows, rows)
    assert key == plain.max() == plain[i, j]
