"""ExactKMeans behaves as scikit-learn expects, and its answers are the exact ones."""

import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import ccexact as cc
from ccexact.estimator import ExactKMeans

X = np.array([[2, 8], [2, 8], [2, 6], [5, 9], [5, 9], [9, 7]])


@parametrize_with_checks([ExactKMeans(2)])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_it_finds_and_proves_what_a_heuristic_misses():
    model = pickle.loads(pickle.dumps(ExactKMeans(3, 2, 2).fit(X)))
    assert (model.status_, model.inertia_, model.lower_bound_) == ("optimal", 17, 17)
    assert ((X - model.cluster_centers_[model.labels_]) ** 2).sum() == 17
    assert cc.check(model.certificate_, cc.Problem(X, 3, [cc.MinSize(2), cc.MaxSize(2)])).valid
    assert len(set(model.predict([[2, 8]] * 5))) == 1


def test_weights_links_and_limits_for_each_cluster():
    line = [[0], [1], [10], [11]]
    assert ExactKMeans(2).fit(line, must_link=[(1, 2)]).objective_ == Fraction(182, 3)
    assert ExactKMeans(2).fit(line, sample_weight=[3, 1, 1, 0]).objective_ == Fraction(3, 4)
    assert np.bincount(ExactKMeans(2, size_max=[3, 1]).fit_predict(line)).tolist() == [3, 1]
    with pytest.raises(ValueError, match="no clustering"):
        ExactKMeans(1).fit(line, cannot_link=[(0, 1)])
    with pytest.raises(ValueError, match="must be positive"):
        ExactKMeans(2, 2).fit(line, sample_weight=[1, 1, 1, 0])


def test_it_warns_without_a_proof(monkeypatch):
    def stopped(problem, *_, **__):
        return replace(cc.solve(problem), status="feasible", lower_bound=Fraction(1, 10))

    monkeypatch.setattr("ccexact.estimator.solve", stopped)
    with pytest.warns(ConvergenceWarning, match="without a proof"):
        model = ExactKMeans(2).fit(X)
    assert model.status_ == "feasible" and 0.09 < Fraction(model.lower_bound_) <= Fraction(1, 10)
    assert ExactKMeans(2, gap=0.999).fit(X).status_ == "feasible"


def test_predict_takes_limits_only_when_given():
    model, new = ExactKMeans(2, size_min=2).fit([[0], [1], [10], [11]]), [[0], [1], [2], [11]]
    assert model.predict(new, size_min=None, size_max=None).tolist() == [0, 0, 0, 1]
    for limits in ({"size_min": "init"}, {"size_max": 2}):
        assert model.predict(new, **limits).tolist() == [0, 0, 1, 1]
    with pytest.raises(ValueError, match="do not fit"):
        model.predict(new, size_max=1)
    with pytest.raises(ValueError, match="too large for a float"):
        ExactKMeans(1).fit([[0], [1e200]])


def test_predict_is_exact():
    model = ExactKMeans(2, 2, 2).fit([[0], [1], [10], [11]])
    rows = [[1], [2], [8], [9], [1e9], [-1e9]]
    assert model.predict(rows, 3, 3).tolist() == [0, 0, 1, 1, 1, 0]
    tiny = Fraction(1, 10**30)
    rows = [[Fraction(11, 2) + x] for x in (-tiny, 0, tiny, 10**40, 10**200)]
    assert model.predict(rows).tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("limit", ["initial", 1.5, -1, [1, 1, 1]])
def test_predict_refuses_what_is_no_limit(limit):
    with pytest.raises(ValueError, match="size_min"):
        ExactKMeans(2).fit(X).predict(X, size_min=limit)


def test_large_integers_beside_floats_and_flags_keep_their_digits():
    times = [17 * 10**17 + t for t in (0, 1, 100, 101, 130, 131)]
    frame = pd.DataFrame({"id": times, "x": 0.5, "flag": True})
    for given in (frame, [[t, 0.5, True] for t in times]):
        model = ExactKMeans(2).fit(given)
        assert model.objective_ == Fraction(1803, 2)
        assert model.transform(given)[0].tolist() == [0.5, 115.5]
        assert model.score(given) == -901.5


def test_by_default_it_stops_without_a_proof_and_beats_kmeans(monkeypatch):
    monkeypatch.setattr("ccexact.estimator.SMALL_PATIENCE", 0)
    monkeypatch.setattr("ccexact.solvers.engine.stalling.FACTOR", 0)
    rows = np.random.default_rng(0).normal(size=(400, 20)).round(2)
    with pytest.warns(ConvergenceWarning, match="neither bound was moving"):
        model = ExactKMeans().fit(rows)
    assert model.status_ == "feasible" and "neither bound" in model.reason_
    assert model.inertia_ <= KMeans(n_init=10, random_state=0).fit(rows).inertia_
    assert ExactKMeans(2, time_limit=60).fit(X).reason_ is None
