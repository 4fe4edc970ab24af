"""A numerical failure costs a bound, never the run."""

import itertools

import numpy as np
import pytest

import ccexact as cc
from ccexact.solvers.sdp.cone import Cone


@pytest.mark.parametrize("row_sums", [False, True])
@pytest.mark.parametrize("scale", [0, 1e-18, 1e-6, 1, 1e12])
def test_a_singular_slack_has_a_triangular_factor(scale, row_sums):
    rng = np.random.default_rng(0)
    for size in range(2, 12):
        root, side = 10.0 ** rng.integers(-6, 1, size), rng.normal(size=size)
        slack = scale * np.outer(side, side)
        parts, prices, _ = Cone(root, range(2, 3), row_sums).factorize(slack)
        total = parts.trace * np.eye(size) + parts.factor @ parts.factor.T
        total += (np.outer(prices, root) + np.outer(root, prices)) / 2
        assert not np.triu(parts.factor, 1).any()
        assert np.abs(total - parts.stretch @ parts.stretch.T - slack).max() < 1e-12 * (1 + scale)


def test_loads_on_duplicates():
    problem = cc.Problem([0, 0, 1, 0, 1, 1, 0], None, [cc.MinLoad([3, 0, 4, 0, 2, 0, 0], 1)])
    result = cc.solve(problem, "sdp")
    assert (result.status, result.objective) == ("optimal", 0)


@pytest.mark.parametrize(("n", "failures"), [(9, range(10**9)), (16, (0, 1, 20))])
@pytest.mark.parametrize("failure", ["error", "nan"])
def test_the_search_outlives_lapack(monkeypatch, failure, n, failures):
    calls, eigh = itertools.count(), np.linalg.eigh

    def failing(matrix):
        if next(calls) not in failures:
            return eigh(matrix)
        if failure == "error":
            raise np.linalg.LinAlgError("Eigenvalues did not converge")
        return matrix[0] * np.nan, matrix * np.nan

    problem = cc.Problem(np.random.default_rng(0).integers(0, 50, (n, 2)), 3)
    optimum = cc.solve(problem, "enumerate").objective
    monkeypatch.setattr(np.linalg, "eigh", failing)
    result = cc.solve(problem, "sdp", time_limit=60)
    assert next(calls) > 0
    assert (result.status, result.objective) == ("optimal", optimum)
    assert cc.check(result.certificate).valid
