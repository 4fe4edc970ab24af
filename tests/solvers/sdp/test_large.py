"""What large inputs rely on: tracked eigenvectors, a last check, and a split that ends."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.model import stopping
from ccexact.solvers.sdp import admm
from ccexact.solvers.sdp.cone import Cone


def crowded_spectrum(size, rng):
    """A symmetric matrix with twelve nearly equal least eigenvalues, and its eigenvalues."""
    values = np.append(np.linspace(-0.01, 0, 12), np.linspace(0.5, 1, size - 12))
    vectors = np.linalg.qr(rng.normal(size=(size, size)))[0]
    return (vectors * values) @ vectors.T, values


def test_tracking_finds_the_least_eigenvalues_without_a_full_decomposition(monkeypatch):
    slack, values = crowded_spectrum(300, np.random.default_rng(0))
    cone, eigh = Cone(np.ones(300), range(3, 4), False), np.linalg.eigh
    monkeypatch.delattr(np.linalg, "eigvalsh")
    monkeypatch.setattr(np.linalg, "eigh", lambda x: eigh(x) if len(x) < 200 else pytest.fail())
    parts, _, value = cone.factorize(slack, 1e-9)
    total = parts.trace * np.eye(300) + parts.factor @ parts.factor.T
    assert np.abs(total - parts.stretch @ parts.stretch.T - slack).max() < 1e-12
    assert values[:3].sum() - 1e-7 < value <= values[:3].sum() + 1e-12
    assert cone.least_value(slack) == pytest.approx(values[:3].sum())


def test_a_factor_survives_eigenvalues_that_were_missed(monkeypatch):
    slack, values = crowded_spectrum(300, np.random.default_rng(0))
    monkeypatch.setattr("ccexact.solvers.sdp.cone.DEPTH", 0)
    parts, _, value = Cone(np.ones(300), range(3, 4), False).factorize(slack)
    total = parts.trace * np.eye(300) + parts.factor @ parts.factor.T
    assert np.abs(total - parts.stretch @ parts.stretch.T - slack).max() < 1e-12
    assert value <= values[:3].sum()


def test_single_precision_and_tracking_reach_a_proof():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 100, (320, 2)) + 70 * rng.integers(0, 2, (320, 1))
    result = cc.solve(problem := cc.Problem(points, 2), "sdp", jobs=1)
    assert (result.status, result.objective) == ("optimal", cc.solve(problem, "plane").objective)
    assert cc.check(result.certificate)


def test_a_stop_in_the_middle_of_the_first_round_leaves_a_bound(monkeypatch):
    steps, step = itertools.count(), admm._step

    def stopping_step(*args):
        step(*args)
        stop = stopping._current.get()
        while stop and next(steps) >= 20:
            stop.request()
            stop = stop.outer

    monkeypatch.setattr(admm, "_step", stopping_step)
    monkeypatch.setattr(stopping, "GRACE_SECONDS", 60)
    result = cc.solve(cc.Problem(np.random.default_rng(0).integers(0, 99, (60, 2)), 4), "sdp")
    assert next(steps) < admm.STEPS
    assert result.status == "feasible" and 0 < result.gap < Fraction(1, 2)
    assert cc.check(result.certificate)


def test_split_ends_by_itself_where_constraints_keep_the_gap_open():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 20, (500, 3)) + 60 * (np.arange(500)[:, None] < 100)
    result = cc.solve(cc.Problem(points, 2, [cc.Balanced()]), "split", jobs=1)
    free = cc.solve(cc.Problem(points, 2), "plane").objective
    assert "stopped rising" in result.reason
    assert free * Fraction(97, 100) < result.lower_bound <= free
