"""Constraint × condition on sites: the method agrees with brute force, and its proof checks."""

import json
import random

import numpy as np
import pytest

import ccexact as cc
from ccexact.model.clustering import cost
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.start import offer_start
from ccexact.solvers.lp.formulations import float_labels
from tests.matrix import CONSTRAINTS, FULL, ROUNDS
from tests.sites_brute import CONDITIONS, optimum, pricer, sited_case

# By default, one condition for each constraint.
CELLS = [
    (constraint, condition)
    for row, constraint in enumerate(CONSTRAINTS)
    for column, condition in enumerate(CONDITIONS)
    if FULL or constraint == "none" or (row + column) % len(CONDITIONS) == 0
]


def agree_with_brute_force(sited, monkeypatch, priced):
    if priced:
        monkeypatch.setattr("ccexact.solvers.sites.prover.FEW_COLUMNS", 0)
    result, expected = cc.solve(sited.to_problem(), "sites", jobs=1, time_limit=15), optimum(sited)
    report = cc.check(json.loads(json.dumps(result.certificate)), sited.to_problem())
    assert report.valid, report.reason
    assert result.status == ("infeasible" if expected is None else "optimal"), result.reason
    if expected is not None:
        assignment = [result.sites[c] if c >= 0 else -1 for c in result.labels]
        found = [result.lower_bound, result.upper_bound, pricer(sited)(assignment)]
        assert [float(x) for x in found] == [pytest.approx(expected)] * 3
        assert sorted(result.sites) == sorted({*assignment, *sited.sites.get("open", ())} - {-1})


@pytest.mark.parametrize(("constraint", "condition"), CELLS)
def test_each_constraint_with_each_condition(constraint, condition, monkeypatch):
    for seed in range(ROUNDS):
        sited = sited_case(seed, [constraint], [condition], n=4 + FULL, m=3 + FULL)
        agree_with_brute_force(sited, monkeypatch, seed or len(constraint + condition) % 2)


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_constraints_and_conditions_combine(seed, monkeypatch):
    rng = random.Random(seed)
    names = rng.sample(sorted(set(CONSTRAINTS) - {"uncertain", "fault_tolerant"}), 1)
    names.append(rng.choice(["outliers", "prior", "soft_must_link", "min_size", "balanced"]))
    conditions = rng.sample(sorted(set(CONDITIONS) - {"capacity"}), 2)
    center = seed % 4 == 3 and "opening_cost" not in conditions
    sited = sited_case(seed, sorted(set(names)), conditions, "kcenter" if center else "kmedoids", 4)
    agree_with_brute_force(sited, monkeypatch, seed % 2 == 0)


def packing(seed, n=24, m=7):
    rng = np.random.default_rng(seed)
    fees, loads = rng.integers(40, 90, m), rng.integers(1, 10, n)
    room = rng.integers(loads.sum() // 5, loads.sum() // 2, m)
    sites = cc.Sites(rng.integers(0, 99, (m, 2)), (), fees, room, loads)
    return cc.Problem(rng.integers(0, 99, (n, 2)), objective="kmedoids", sites=sites)


def by_highs(problem):
    return float(cost(problem, float_labels(problem)).low)


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_knapsacks_are_closed_by_branching_on_sites_and_by_cuts(seed, monkeypatch):
    monkeypatch.setattr("ccexact.solvers.sites.prover.FEW_COLUMNS", -20)
    problem = packing(seed)
    result = cc.solve(problem, jobs=1, time_limit=60)
    assert result.status == "optimal" and cc.check(result.certificate)
    assert float(result.upper_bound) == pytest.approx(by_highs(problem))
    proof = result.certificate["proof"]
    cuts = [x for leaf in proof for x in leaf.get("steps", ()) if x["step"] == "cut"]
    assert seed or (len(proof) > 1 and cuts)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_whole_counts_bound_fair_clusters_above_the_lp(seed):
    rng = np.random.default_rng(seed)
    fair = cc.Fair(rng.choice(3, 26, p=[0.6, 0.25, 0.15]), "0.2")
    problem = cc.Problem(rng.integers(0, 99, (26, 2)), 3, [fair], "kmedoids", sites="rows")
    result = cc.solve(problem, jobs=1, time_limit=60)
    assert result.status == "optimal" and cc.check(result.certificate)
    bounds = [x.lower_bound for x in result.history if x.lower_bound < result.lower_bound]
    assert seed or max(bounds) > cc.relaxation(problem).upper_bound
    assert result.certificate["proof"][0]["screen"]["counted"]


def test_a_site_need_not_be_in_its_cluster():
    halves = cc.Shares(["red"] * 3 + ["blue"] * 3, {"red": ("1/2", "1/2")})
    problem = cc.Problem([8, 6, 7, 5, 6, 5], 2, [halves], "kcenter")
    assert cc.solve(problem, "enumerate").objective == 2
    assert cc.solve(problem.replace(sites="rows"), "sites").objective == 1


def test_a_start_may_number_sites_or_clusters():
    problem = cc.Problem([0, 1, 9, 10], 2, objective="kmedoids", sites=[50, 10, 0])
    for start in ([2, 2, 1, 1], [0, 0, 7, 7]):
        search = Search(problem)
        offer_start(search, start)
        assert search.best.labels.tolist() == [2, 2, 1, 1]
    assert cc.solve(problem, start=[0, 0, 7, 7]).centers == [(0,), (10,)]


@pytest.mark.parametrize("n", [4, 300])
@pytest.mark.parametrize(
    ("sites", "constraints", "reason"),
    [
        ({"open": [0, 1, 2]}, [], "3 sites must be open, but k is 2"),
        ({"open": [0, 1], "colors": [7, 7, 8], "quota": {7: 1}}, [], "'7' has 2 sites that must"),
        ({"colors": [7, 7, 7], "quota": {7: 0}}, [], "at most 0 sites can open"),
        ({"capacity": [1, 1, "3/2"]}, [], "but 2 open sites can hold at most 2.5"),
        ({"radii": "1/2"}, [], "no site is within the radius of row 3"),
        ({"radii": 1}, [cc.CannotLink([(2, 3)])], "no choice of sites meets all of these"),
    ],
)
def test_an_infeasible_problem_gets_a_reason(sites, constraints, reason, n):
    points = [0] * 2 + [5, 11] + [0] * (n - 4)
    problem = cc.Problem(points, 2, constraints, "kmedoids", sites=cc.Sites([0, 5, 10], **sites))
    result = cc.solve(problem, jobs=1, time_limit=60)
    assert result.status == "infeasible" and reason in result.reason
    assert cc.check(result.certificate)
