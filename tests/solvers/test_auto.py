"""`auto` gives every problem a clustering and a bound, and moves on from a method that fails."""

import numpy as np
import pytest

import ccexact as cc
from ccexact.model.stopping import Abandoned
from ccexact.solvers import methods
from ccexact.solvers.colgen import rounds

RNG = np.random.default_rng(0)
WIDE = RNG.integers(1, 50, (300, 70))
BLOBS = RNG.integers(0, 1000, (600, 2)) + np.arange(600)[:, None] % 3 * 900


@pytest.mark.parametrize(
    "objective", ["kmedian", "pairwise", "kl", "itakura_saito", cc.PNorm(1), cc.PNorm(3)]
)
def test_beyond_every_exact_method_there_is_a_clustering_and_a_bound(objective):
    problem = cc.Problem(WIDE, 3, objective=objective)
    result = cc.solve(problem, gap="0.9999", jobs=1)
    assert (result.status, result.method) == ("feasible", "heuristic")
    assert result.lower_bound > 0 and cc.check(result.certificate)


def test_a_search_that_cannot_go_on_ends_and_says_so():
    result = cc.solve(cc.Problem(WIDE, 2, objective="kmedian"), jobs=1)
    assert result.gap < 0.5 and "beyond the reach" in result.reason


def test_a_forced_method_names_its_limit_and_the_one_to_use():
    with pytest.raises(cc.InputError, match="at most 60 coordinates; use heuristic"):
        cc.solve(cc.Problem(WIDE, 2, objective="kmedian"), "boxes")


def test_the_next_method_takes_over_from_one_that_brings_nothing(monkeypatch):
    idle = methods.Method(lambda problem: None, lambda search: None)
    monkeypatch.setitem(methods.METHODS, "line", idle)
    result = cc.solve(cc.Problem([[0, 0], [1, 5], [4, 4], [9, 0]], 3))
    assert (result.status, result.method) == ("optimal", "enumerate")


def test_a_pricer_that_is_too_slow_for_a_proof_first_gives_a_coarse_bound(monkeypatch):
    exactly, abandoned = rounds.price_exactly, []

    def only_coarsely(node, worst, slack, *others):
        if slack < 0.1:
            abandoned.append(slack)
            raise Abandoned
        return exactly(node, worst, slack, *others)

    monkeypatch.setattr(rounds, "price_exactly", only_coarsely)
    monkeypatch.setattr(rounds, "MAX_ROUNDS", 60)
    problem = cc.Problem(BLOBS, 3, objective="kmedian")
    result = cc.solve(problem, "boxes", jobs=2)
    assert abandoned and 0 < result.gap < 0.01 and cc.check(result.certificate)


def test_medians_on_a_line_are_proved_beside_far_outliers():
    near = [*RNG.integers(3560, 3600, 300), *RNG.integers(10_800, 10_860, 300)]
    problem = cc.Problem([*near, 4_000_000, 9_000_000], 2, [cc.Outliers(2)], "kmedian")
    result, without = cc.solve(problem), cc.solve(cc.Problem(near, 2, objective="kmedian"))
    assert (result.status, result.objective) == ("optimal", without.objective)
    assert cc.check(result.certificate)
