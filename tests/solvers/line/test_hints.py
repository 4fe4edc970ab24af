"""The hints that floats find for a large proof pass the checker, ties and all."""

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.line.costs import line_of
from ccexact.solvers.line import hints, solver

RNG = np.random.default_rng(0)
POINTS = {
    "doubles": RNG.normal(size=2100),
    "evenly spaced": np.arange(300),
    "repeated": RNG.integers(0, 25, 300),
    "rounded for the kernels": [int(x) * 10**40 + int(y) for x, y in RNG.integers(0, 40, (300, 2))],
}
RULES = {
    "k": (7, []),
    "sizes": (7, [cc.MinSize(20), cc.MaxSize(400)]),
    "free": (None, [cc.MinSize(9)]),
}


@pytest.mark.parametrize("objective", ["kmeans", "kmedian"])
@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("points", POINTS)
def test_the_certificate_checks(monkeypatch, points, rules, objective):
    found, hinted = [], hints.hinted
    monkeypatch.setattr(solver, "FEW_ARCS", 0)
    monkeypatch.setattr(hints, "hinted", lambda *x: found.append(hinted(*x)) or found[-1])
    result = cc.solve(cc.Problem(POINTS[points], *RULES[rules], objective), "line")
    assert result.status == "optimal" and cc.check(result.certificate)
    # Where floats cannot tell, the exact pass takes over.
    assert found and (found[-1] is not None or points == "rounded for the kernels")


def test_doubles_are_sorted_as_their_numerators_are():
    values = np.tile(POINTS["doubles"] * 10.0 ** RNG.integers(-9, 9, 2100), 2)
    line = line_of(cc.Problem(values, 2))
    assert line.order.tolist() == np.argsort(values, kind="stable").tolist()
