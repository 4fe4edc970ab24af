"""k-center and diameter by row generation, against brute forces that share nothing with it."""

import json
import math
import random
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ccexact as cc
from ccexact.checker.dual.cover import can_open
from ccexact.checker.node import Node
from ccexact.solvers.covering import colorings, cover_tree, covers, fitting, levels, whole
from ccexact.solvers.lp.relaxation import Relaxation
from tests import sites_brute
from tests.brute import optimum
from tests.matrix import CONSTRAINTS, ROUNDS, make_case


def solved(problem, jobs=1, **options):
    result = cc.solve(problem, "threshold", jobs=jobs, **options)
    report = cc.check(json.loads(json.dumps(result.certificate)), problem)
    assert report.valid, report.reason
    return result


def best_radius(table, k, outliers=0, allowed=lambda centers: True):
    chosen = filter(allowed, combinations(range(table.shape[1]), k))
    return min(np.sort(table[:, c].min(axis=1))[-1 - outliers] for c in chosen)


@pytest.fixture(params=["few", "many"])
def scale(request, monkeypatch):
    """With "many", a few dozen rows take the paths of a million."""
    if request.param == "many":
        for name, value in {"POOL": 8, "NEIGHBORS": 2, "BLOCK": 16, "MANY_ROWS": 5}.items():
            monkeypatch.setattr(covers, name, value)
        monkeypatch.setattr(levels, "MANY_ROWS", 5)


@pytest.mark.parametrize("seed", range(6))
def test_the_radius_is_that_of_the_best_centres(seed, scale, monkeypatch):
    # Without local search, the tree has to find the covers.
    monkeypatch.setattr(covers, "WORK", 1000 * (seed % 3))
    rng, outliers = np.random.default_rng(seed), seed % 3
    points, metric = rng.random((28, 2)), ["euclidean", "cityblock"][seed // 4]
    weights = rng.integers(1, 4, 28) if seed % 2 else np.ones(28, int)
    problem = cc.Problem(points, 3, [cc.Outliers(outliers)], "kcenter", weights, metric=metric)
    result, table = solved(problem), cdist(points, points, metric) * weights[:, None]
    assert result.status == "optimal"
    assert float(result.upper_bound) == pytest.approx(best_radius(table, 3, outliers))


def test_quotas_and_open_sites_limit_the_centres(scale):
    rng = np.random.default_rng(1)
    rows, places, colors = rng.random((60, 2)), rng.random((18, 2)), np.arange(18) % 3

    def allowed(centers):
        return 5 in centers and np.bincount(colors[list(centers)], minlength=2)[:2].max() <= 1

    sites = cc.Sites(places, open=[5], colors=colors, quota={0: 1, 1: 1})
    result = solved(cc.Problem(rows, 4, objective="kcenter", sites=sites))
    assert result.status == "optimal"
    assert float(result.upper_bound) == pytest.approx(
        best_radius(cdist(rows, places), 4, 0, allowed)
    )


@pytest.mark.parametrize("name", sorted(set(CONSTRAINTS) - {"uncertain"}))
def test_sites_under_each_constraint(name):
    conditions = sorted(set(sites_brute.CONDITIONS) - {"opening_cost"})
    for seed in range(ROUNDS):
        chosen = random.Random(f"{name} {seed}").sample(conditions, 1 + seed % 2)
        sited = sites_brute.sited_case(seed, [name], chosen, "kcenter")
        result, best = solved(sited.to_problem()), sites_brute.optimum(sited)
        if best is not None and result.problem.penalties:
            assert result.lower_bound - 1e-9 <= best <= result.upper_bound + 1e-9
            continue
        assert result.status == ("infeasible" if best is None else "optimal"), (seed, result.reason)
        assert best is None or float(result.upper_bound) == pytest.approx(best)


def test_a_site_need_not_be_in_its_own_cluster():
    halves = [cc.Fair(["red"] * 3 + ["blue"] * 3, 0)]
    problem = cc.Problem([8, 6, 7, 5, 6, 5], 2, halves, "kcenter")
    assert (solved(problem).objective, solved(problem.replace(sites="rows")).objective) == (2, 1)


@pytest.mark.parametrize("seed", range(8))
def test_the_diameter_is_that_of_the_best_partition(seed, monkeypatch):
    monkeypatch.setattr(colorings, "WORK", 1000 * (seed % 2))
    monkeypatch.setattr(colorings, "NODE_STEPS", 200 * (seed % 4 < 3))
    names = ["outliers", "cannot_link", "must_link"][seed % 2 : 1 + seed // 3]
    case = make_case(seed, names, "diameter", 7)
    result = solved(case.to_problem())
    assert result.status == "optimal" and float(result.upper_bound) == pytest.approx(optimum(case))


@pytest.mark.parametrize(("objective", "expected"), [("kcenter", 500), ("diameter", 1000)])
def test_more_rows_than_a_table_of_pairs_takes(objective, expected):
    assert solved(cc.Problem(np.arange(3003), 3, objective=objective)).objective == expected


@pytest.mark.parametrize("objective", ["kcenter", "diameter"])
@pytest.mark.parametrize("rule", [cc.MaxSize(170), cc.SoftCannotLink([(0, 1)], 3)])
def test_beyond_a_proof_the_free_bound_stays(objective, rule, monkeypatch):
    monkeypatch.setattr(whole, "MAX_ROWS", 100)
    monkeypatch.setattr(fitting, "STEPS", 2)
    problem = cc.Problem([*range(200), *range(900, 921)], 2, [rule], objective)
    result = solved(problem)
    assert result.labels and result.lower_bound >= {"kcenter": 100, "diameter": 199}[objective]


def test_many_outliers_leave_a_packing_bound():
    problem = cc.Problem(np.arange(200), 2, [cc.Outliers(20)], "diameter")
    assert 20 <= solved(problem, gap="0.9").lower_bound <= 89


def test_two_limits_together_close_a_site():
    colors = ["a"] * 5 + ["b"] * 3 + ["c"] * 5 + ["b"] * 30
    shares = cc.Shares(colors, {"a": (0, "1/4"), "c": (0, "1/4")})
    node = Node(cc.Problem(range(43), 2, [shares, cc.MinSize(7)], "kcenter", sites="rows"))
    assert can_open(node, np.arange(43)[:, None] < [13, 15]).tolist() == [False, True]


def test_joined_classes_still_give_a_bound(monkeypatch):
    points = np.random.default_rng(0).random((40, 2))
    monkeypatch.setattr(covers, "MAX_CELLS", 150)
    monkeypatch.setattr(covers, "WORK", 1000)
    monkeypatch.setattr(levels.Levels, "_settle_constraints", lambda self: None)
    result = solved(cc.Problem(points, 3, [cc.Outliers(4)], "kcenter"))
    assert 0 < result.lower_bound <= best_radius(cdist(points, points), 3, 4) + 1e-12


@pytest.mark.parametrize("work", [0, 1000])
def test_subtrees_in_threads_join_to_one_proof(work, monkeypatch):
    monkeypatch.setattr(cover_tree, "MANY_ENTRIES", 0)
    monkeypatch.setattr(cover_tree, "DEPTH", 1)
    monkeypatch.setattr(covers, "WORK", work)
    table = np.triu(np.random.default_rng(0).integers(1, 10**4, (26, 26)), 1)
    result = solved(cc.Problem(table + table.T, 4, objective="kcenter", precomputed=True), jobs=2)
    assert (result.status, result.objective) == ("optimal", best_radius(table + table.T, 4))
    assert any(step["step"] == "split" for step in result.certificate["proof"][0]["steps"])


def test_a_resumed_cover_repeats_little_work(monkeypatch, tmp_path):
    table = np.triu(np.random.default_rng(0).integers(1, 10**4, (26, 26)), 1)
    problem = cc.Problem(table + table.T, 4, objective="kcenter", precomputed=True)
    solve, calls = Relaxation.solve, []

    def counted(path, stop=math.inf):
        def counting(lp, program):
            calls.append(None)
            if len(calls) == stop:
                raise KeyboardInterrupt
            return solve(lp, program)

        calls.clear()
        monkeypatch.setattr(Relaxation, "solve", counting)
        return solved(problem, checkpoint=path).upper_bound, len(calls)

    value, total = counted(None)
    with pytest.raises(KeyboardInterrupt):
        counted(tmp_path / "saved", total - 1)
    again, rest = counted(tmp_path / "saved")
    assert again == value and rest < total / 2


def test_no_site_has_room_for_a_linked_group():
    sites = cc.Sites([4, 1, 11, 3], capacity=2, colors=list("rrbb"), quota={"r": 0})
    linked = cc.MustLink([(0, 1), (0, 2), (0, 3)])
    result = cc.solve(cc.Problem([11, 3, 11, 10], 1, [linked], "kcenter", sites=sites), jobs=1)
    assert result.status == "infeasible" and cc.check(result.certificate)
