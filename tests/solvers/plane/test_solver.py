"""Which problems the planar methods take, and what they leave behind when they are stopped."""

import numpy as np
import pytest

import ccexact as cc
from ccexact.solvers.auto import choose_method
from ccexact.solvers.engine.search import Search
from ccexact.solvers.methods import METHODS
from ccexact.solvers.plane import solver

POINTS = np.random.default_rng(0).integers(0, 1000, (60, 4))


@pytest.mark.parametrize("d", [2, 3])
def test_auto_takes_the_support_line_search(d):
    assert choose_method(cc.Problem(POINTS[:, :d], 2, [cc.MinSize(5)])) == "plane"


@pytest.mark.parametrize("method", ["plane", "bitangent"])
@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (cc.Problem(POINTS, 2), "dimensions"),
        (cc.Problem(POINTS[:, :2], 3), "k = 2"),
        (cc.Problem(POINTS[:, :2], None, [cc.MinSize(30)]), "k = 2"),
        (cc.Problem(POINTS[:, :2], 2, weights=range(1, 61)), "weights"),
        (cc.Problem(POINTS[:, :2], 2, objective="kcenter"), "k-means"),
        (cc.Problem(POINTS[:, :2], 2, [cc.MustLink([(0, 1)])]), "constraints on sizes"),
    ],
)
def test_other_problems_are_refused_with_the_reason(method, problem, reason):
    with pytest.raises(cc.InputError, match=f"{reason}.*; use "):
        cc.solve(problem, method)


class Impatient(Search):
    """Stops after so many steps."""

    steps = 0

    @property
    def finished(self):
        return self.nodes >= self.steps


@pytest.mark.parametrize("method", [METHODS["plane"], METHODS["bitangent"]])
@pytest.mark.parametrize("rules", [[], [cc.Sizes([20, 40])]])
@pytest.mark.parametrize("steps", [1, 15])
def test_a_stopped_run_keeps_a_clustering_and_a_checked_bound(monkeypatch, method, rules, steps):
    monkeypatch.setattr(solver, "BOUND_SECONDS", 0)
    problem = cc.Problem(POINTS[:, :2], 2, rules)
    search = Impatient(problem)
    search.steps = steps
    method.run(search)
    result = search.result("plane")
    assert result.status == "feasible" and result.nodes == steps
    assert result.lower_bound <= cc.solve(problem).objective <= result.upper_bound
    assert cc.check(result.certificate).valid


@pytest.mark.parametrize("method", [METHODS["plane"], METHODS["bitangent"]])
def test_sizes_that_cannot_add_up_are_proved_infeasible(method):
    search = Search(cc.Problem(POINTS[:, :2], 2, [cc.AllowedSizes([10, 29, 32, 51])]))
    method.run(search)
    result = search.result("plane")
    assert result.status == "infeasible" and cc.check(result.certificate).valid
