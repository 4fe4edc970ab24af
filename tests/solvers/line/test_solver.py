"""The line method agrees with brute force, with and without floats, and its proofs check."""

import json
import random
from fractions import Fraction
from itertools import accumulate, pairwise, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ccexact as cc
from ccexact.model.clustering import compare
from ccexact.model.objectives.pnorm import PNorm
from ccexact.solvers.auto import choose_method
from ccexact.solvers.line import narrowing, prices, solver
from ccexact.solvers.series import solve_each_k
from tests.brute import obeys
from tests.line_reference import brute_optimum, cluster_cost, interval_optimum, line_cases


@pytest.fixture(params=["exact", "floats"])
def arithmetic(request, monkeypatch):
    """Small inputs take the roads that are meant for large ones."""
    monkeypatch.setattr(prices, "ROUGH_CUTS", 1)
    if request.param == "floats":
        monkeypatch.setattr(solver, "FEW_ARCS", 0)
        monkeypatch.setattr(narrowing, "FEW_SIZES", 2)


def proved(problem):
    result = cc.solve(problem, "line")
    report = cc.check(json.loads(json.dumps(result.certificate)), problem)
    assert report.valid, report.reason
    return result


@settings(max_examples=80)
@given(
    line_cases(6), st.sampled_from([("kmeans", 2), ("kmedian", 1), (PNorm(1), 1), (PNorm(2), 2)])
)
def test_matches_the_best_of_all_partitions(arithmetic, case, objective):
    result = proved(case.to_problem().replace(objective=objective[0]))
    expected = brute_optimum(case, objective[1])
    assert result.status == ("infeasible" if expected is None else "optimal")
    assert result.objective == expected
    assert expected is None or obeys(case, result.labels)


def awkward_values(rng, n):
    """Ties, near ties far below a float's precision, and outliers."""
    spread, scale = rng.choice([3, 30, 10**6]), rng.choice([1, 1, 10**9, 10**17, 10**40])
    cells = range(n) if rng.random() < 0.3 else [rng.randrange(spread) for _ in range(n)]
    values = [x * scale + rng.randrange(2) * (scale > 1) for x in cells]
    if rng.random() < 0.3:
        values[0] = -rng.choice([10**9, 10**18, 10**30])
    return values


def random_rules(rng, n):
    low = rng.randint(1, 7)
    sizes = rng.choice(
        [range(1, n + 1), range(low, n + 1), range(low, low + 6), (2, 5, 6), (1, *range(4, 11))]
    )
    k = rng.choice([None, rng.randint(2, 8), rng.randint(2, n // sizes[0])])
    weights = None
    if k and len(sizes) == n and rng.random() < 0.7:
        weights = [rng.choice([1, 2, rng.choice([5, 10**20])]) for _ in range(n)]
    return k, sizes, weights


@pytest.mark.parametrize("p", [1, 2])
def test_matches_the_textbook_recurrence(arithmetic, p):
    rng = random.Random(p)
    for _ in range(60):
        n = rng.randint(15, 28)
        values, (k, sizes, weights) = awkward_values(rng, n), random_rules(rng, n)
        result = proved(cc.Problem(values, k, [cc.AllowedSizes(sizes)], PNorm(p), weights))
        assert result.objective == interval_optimum(values, p, k, sizes, weights)


def test_exact_sizes_try_every_order(arithmetic):
    rng = random.Random(0)
    for _ in range(10):
        sizes = [rng.randint(1, 4) for _ in range(4)]
        xs = sorted(awkward_values(rng, sum(sizes)))
        expected = min(
            sum(cluster_cost(xs[i:j], [1] * (j - i), 2) for i, j in pairwise([0, *accumulate(way)]))
            for way in set(permutations(sizes))
        )
        result = proved(cc.Problem(xs, constraints=[cc.Sizes(sizes)]))
        assert (result.objective, np.bincount(result.labels).tolist()) == (expected, sizes)


@settings(max_examples=40)
@given(line_cases(6), st.sampled_from([3, 4, 5]))
def test_higher_powers_match_enumeration(case, p):
    problem = case.to_problem().replace(objective=PNorm(p))
    ours, theirs = proved(problem), cc.solve(problem, "enumerate")
    assert ours.status == theirs.status
    if ours.labels:
        assert compare(problem, np.array(ours.labels), np.array(theirs.labels)) == 0


@pytest.mark.parametrize("p", [3, 4])
def test_irrational_ties_need_an_irrational_price(p):
    """Four copies of one shape: splitting any two of them is best."""
    values = [1000 * copy + x for copy in range(4) for x in (0, 1, 3, 20, 22, 27)]
    result = proved(cc.Problem(values, 6, objective=PNorm(p)))
    assert (result.status, result.objective) == ("optimal", None)
    assert sorted(np.bincount(result.labels)) == [3, 3, 3, 3, 6, 6]
    assert result.certificate["proof"][0]["terms"]


@pytest.mark.parametrize(
    ("values", "k", "rules", "optimum"),
    [
        ([0, *(1700000000 + x for x in (0, 1, 2, 10, 11, 12))], 3, [], 4),
        (range(6), 4, [], 1),
        ([1, 1, 1, 5, 5], 3, [], 0),
        ([10**9 + x for x in (0, 1, 10, 11, 20, 21)], None, [cc.MinSize(2)], Fraction(3, 2)),
        ([0, 1, 2, 3, 10, 11], None, [cc.Sizes([1, 5])], Fraction(314, 5)),
        ([0, 4], 1, [cc.MaxSize(5)], 8),
        ([7], 1, [], 0),
        ([*range(13), *range(14, 27)], None, [cc.Sizes([4, 4, 4, 4, 5, 5])], 40),
        ([*range(13), *range(14, 27)], None, [cc.Sizes([4, 4, 4, 4, 4, 6])], Fraction(185, 4)),
    ],
)
def test_known_optima(arithmetic, values, k, rules, optimum):
    assert proved(cc.Problem(values, k, rules)).objective == optimum


@pytest.mark.parametrize(("k", "rules"), [(7, []), (900, []), (None, [cc.MinSize(40)])])
def test_thousands_of_timestamps(k, rules):
    rng = np.random.default_rng(0)
    values = np.append(0, np.round(1.7e9 + rng.exponential(size=3000), 3))
    assert proved(cc.Problem(values, k, rules)).status == "optimal"


def test_a_grid_is_split_evenly():
    result = cc.solve(cc.Problem(np.arange(10_000), 3000))
    assert (result.method, result.objective) == ("line", 2000 * 2 + 1000 * 5)


def test_breaks_count_points_from_the_left():
    result = cc.solve(cc.Problem([50, 1, 20, 2, 21, 3], 3))
    assert result.details == {"breaks": [3, 5], "break_rows": [2, 0], "break_values": ["20", "50"]}


def test_infeasible_sizes_beyond_the_subset_sum(monkeypatch, arithmetic):
    monkeypatch.setattr("ccexact.model.size_sets.MAX_SUBSET_SUM", 0)
    for k in (None, 7):
        result = proved(cc.Problem(range(31), k, [cc.AllowedSizes([2, 4, 6, 8, 10])]))
        assert (result.status, result.certificate["proof"][0]["rule"]) == ("infeasible", "line")


def test_a_stopped_search_keeps_a_clustering_and_claims_nothing():
    problem = cc.Problem([x * x for x in range(3000)], 3, objective=PNorm(4))
    result = cc.solve(problem, time_limit=0)
    assert (result.status, result.lower_bound) == ("feasible", 0)
    assert result.details["breaks"] == [1000, 2000]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"points": [[0, 1], [1, 2], [3, 4]]}, "one coordinate"),
        ({"constraints": [cc.MustLink([(0, 2)])]}, "need not be intervals"),
        ({"constraints": [cc.MinSize(2)], "weights": [1, 9, 1, 9]}, "weights and size constraints"),
        ({"objective": PNorm("3/2")}, "whole p"),
        ({"objective": "kmedoids"}, "it takes kmeans"),
        ({"k": None, "constraints": [cc.MinSize(2), cc.Balanced()]}, "needs k"),
        ({"points": range(231), "k": 21, "constraints": [cc.Sizes(range(1, 22))]}, "multisets"),
    ],
)
def test_refusals_name_the_reason_and_another_method(arguments, reason):
    problem = cc.Problem(**{"points": range(4), "k": 2, **arguments})
    assert choose_method(problem) != "line"
    with pytest.raises(cc.InputError, match=f"{reason}.*; use "):
        cc.solve(problem, "line")


def test_each_k():
    values = [0, 1, 3, 10, 11, 30, 31, 32, 50]
    results = solve_each_k(cc.Problem(values, 5, [cc.MinSize(2), cc.MaxSize(8)]))
    expected = {k: interval_optimum(values, 2, k, range(2, 9)) for k in range(1, 6)}
    assert {k: result.objective for k, result in results.items()} == expected
    assert results[1].status == results[5].status == "infeasible"
    assert all(cc.check(result.certificate) for result in results.values())


@pytest.mark.parametrize(
    "arguments",
    [
        {"k": 9},
        {"constraints": [cc.Sizes([1, 3])]},
        {"constraints": [cc.MinSize(2)]},
        {"k": 2, "constraints": [cc.CannotLink([(0, 1)])]},
    ],
)
def test_each_k_refuses(arguments):
    with pytest.raises(cc.InputError):
        solve_each_k(cc.Problem(range(4), **arguments))
