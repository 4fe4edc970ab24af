"""Branch and price agrees with brute force, and with the methods that share no code with it."""

import json
import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import ccexact as cc
from ccexact.model.objectives.pnorm import PNorm
from ccexact.solvers.colgen import quadratic
from ccexact.solvers.colgen.bitsets import packed, unpacked
from ccexact.solvers.colgen.master import Columns, Master
from ccexact.solvers.colgen.medoids import close_node
from ccexact.solvers.engine.closing import solve_by_count
from ccexact.solvers.engine.search import Search
from tests.brute import Case, obeys, optimum
from tests.matrix import FREE_CENTERS, ROUNDS, make_case, mixed_case
from tests.solvers.engine.test_engine import local_cluster

SIZES = [{"sizes": [3, 4]}, {}, {"min_size": 3}, {"allowed": [1, 3, 4, 6]}, {"max_size": [2, 6]}]


@pytest.fixture(autouse=True)
def no_handing_over(monkeypatch):
    monkeypatch.setattr("ccexact.solvers.methods.TINY", 0)


def searched(problem, method="boxes", **options):
    result = cc.solve(problem, method, jobs=1, **options)
    report = cc.check(json.loads(json.dumps(result.certificate)), problem)
    assert report.valid, report.reason
    return result


def agree(case):
    result = searched(case.to_problem())
    assert result.status == "optimal", result.reason
    assert obeys(case, result.labels)
    assert float(result.upper_bound) == pytest.approx(float(optimum(case)), rel=1e-6)


@pytest.mark.parametrize("seed", range(len(FREE_CENTERS)))
def test_two_clusters_in_the_plane(seed):
    rng, objective = random.Random(seed), FREE_CENTERS[seed]
    least, top = int(objective["type"] != "kl"), rng.choice([3, 30])
    points = [[rng.randint(least, top) for _ in range(2)] for _ in range(7)]
    weights = rng.choice([None, [rng.choice([1, 2, Fraction(1, 3)]) for _ in points]])
    agree(Case(points, 2, weights, objective=objective, **SIZES[seed % len(SIZES)]))


@pytest.mark.parametrize("sizes", [{"sizes": [2, 2, 3]}, {"allowed": [1, 3, 5]}, {"min_size": 2}])
def test_three_clusters_on_a_line(sizes):
    points = [[x] for x in (0, 1, 1, 4, 9, 11, 30)]
    agree(Case(points, 3, objective={"type": "pnorm", "p": 3}, **sizes))


@pytest.mark.parametrize("seed", sorted({13, *range(6 * ROUNDS)}))
def test_counts_of_colours(seed):
    names = [["fair", "shares", "min_per_color", "diversity"][seed % 4]]
    names += [[], ["must_link"], ["cannot_link"], ["outliers"], ["max_size"]][seed % 5]
    objective = ["kmeans", "kmedian", "kmedoids"][seed % 3]
    case = make_case(seed, names, objective, 7)
    result, best = (
        searched(case.to_problem(), "boxes" if seed % 3 < 2 else "medoids"),
        optimum(case),
    )
    assert result.status == ("infeasible" if best is None else "optimal"), result.reason
    assert best is None or float(result.upper_bound) == pytest.approx(float(best), rel=1e-6)


def test_twins_do_not_multiply_the_ties():
    points = [0] * 15 + [1] * 30 + [2] * 15
    result = searched(cc.Problem(points, constraints=[cc.Sizes([30, 30])], objective=PNorm(3)))
    assert (result.status, result.objective) == ("optimal", Fraction(15, 2))


def test_whole_costs_close_the_many_ties_of_p_1():
    # The twenty rows on the diagonal are as near to one centre as to the other.
    points = [[0, 21]] * 21 + [[x, x] for x in range(1, 21)] + [[21, 0]] * 21
    problem = cc.Problem(points, constraints=[cc.Sizes([31, 31])], objective=PNorm(1))
    result = searched(problem)
    assert (result.status, result.objective) == ("optimal", 420)


def test_far_apart_groups_at_a_large_offset():
    values = [10**18 + far * 10**12 + x for x in (0, 1, 5) for far in (0, 1)]
    result = searched(cc.Problem(values, 2, objective=PNorm(4)))
    assert (result.status, result.labels) == ("optimal", [0, 1] * 3)


def test_a_far_outlier_in_a_cluster_of_its_own():
    values = [0, 3, 4, 9, 10**9]
    result = searched(cc.Problem(values, constraints=[cc.Sizes([4, 1])], objective="kmedian"))
    assert (result.status, result.objective) == ("optimal", 10)


@cache
def example():
    rng = random.Random(1)
    points = [rng.randint(0, 99) for _ in range(14)]
    problem = cc.Problem(points, constraints=[cc.Sizes([5, 9])], objective=PNorm(3))
    return cc.solve(problem, "boxes")


def test_an_early_end_leaves_a_proved_bound():
    best = example()
    loose = searched(best.problem, gap=Fraction(1, 2))
    assert best.lower_bound / 2 <= loose.lower_bound <= best.upper_bound


def test_an_objective_without_free_centres_is_refused():
    with pytest.raises(cc.InputError, match="centres may be anywhere"):
        cc.solve(example().problem.replace(objective="kcenter"), "boxes")


def test_a_rounded_solution_may_leave_the_last_cluster_empty():
    agree(mixed_case(97, "itakura_saito", 6, 0.2))


def scattered(seed, n, d=2):
    return np.random.default_rng(seed).integers(0, 1000, (n, d))


ROWS = np.arange(45)
BINDING = {
    "none": [],
    "sizes": [cc.Sizes([10, 15, 20])],
    "links": [cc.MustLink([(0, 1), (2, 3), (3, 4)]), cc.CannotLink([(5, 6), (7, 8), (0, 9)])],
    "chromatic": [cc.Chromatic(ROWS // 2)],
    "outliers": [cc.Outliers(3)],
    "load": [cc.MaxLoad(1 + ROWS % 3, 31)],
    "prior": [cc.Prior(ROWS % 3, 20_000)],
    "fair": [cc.Fair(ROWS % 3 // 2, 0.2)],
}


@pytest.mark.parametrize("name", BINDING)
def test_means_agree_with_the_semidefinite_method(name):
    problem = cc.Problem(scattered(1, 45), 3, BINDING[name])
    result = searched(problem)
    assert result.status == "optimal", result.reason
    assert result.objective == cc.solve(problem, "sdp", jobs=1).objective


@pytest.mark.parametrize("name", BINDING)
def test_medoids_agree_with_the_compact_program(name, monkeypatch):
    monkeypatch.setattr("ccexact.solvers.methods.MAX_COMPACT_ROWS", 0)
    constraints = BINDING[name] if name != "prior" else [cc.Prior(ROWS % 3, 50)]
    problem = cc.Problem(scattered(2, 45), 3, constraints, "kmedoids", round="floor")
    result, search = searched(problem, "medoids"), Search(problem, jobs=1)
    with search.running(None):
        solve_by_count(search, close_node)
    assert "centers" in cc.check(result.certificate).rules
    assert (result.status, result.objective) == ("optimal", search.result("medoids").objective)


def test_thousands_of_weighted_rows_on_a_line_agree_with_dynamic_programming():
    rng = np.random.default_rng(3)
    values, weights = rng.integers(0, 5000, 3000), rng.integers(1, 4, 3000)
    problem = cc.Problem(values, 4, weights=weights)
    assert searched(problem).objective == cc.solve(problem, "line").objective


def test_two_clusters_of_many_rows_agree_with_the_planar_method():
    problem = cc.Problem(scattered(4, 2000) * [2, 1], 2)
    assert searched(problem).objective == cc.solve(problem, "plane").objective


def test_auto_finds_that_many_columns_hold_a_plane():
    flat = scattered(5, 400) @ np.random.default_rng(0).integers(-3, 4, (2, 20))
    result = cc.solve(cc.Problem(flat, 3), jobs=1)
    assert (result.method, result.status) == ("boxes", "optimal")


def test_auto_moves_on_when_the_boxes_multiply():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 100, (270, 30)) + 12 * (np.arange(270) % 2)[:, None]
    result = cc.solve(cc.Problem(points, 2), jobs=1, gap="0.05")
    assert result.method == "sdp" and result.gap <= Fraction(1, 20)
    assert cc.check(result.certificate)


@cache
def branched():
    turns = np.arange(60) * np.pi / 30
    ring = np.rint(1000 * np.column_stack([np.cos(turns), np.sin(turns)]))
    result = searched(cc.Problem(ring + scattered(0, 60) // 8, 7))
    assert result.status == "optimal" and "region" in json.dumps(result.certificate["proof"])
    return result


def test_a_tree_of_regions_resumes(tmp_path):
    best, path = branched(), tmp_path / "saved"
    assert searched(best.problem, checkpoint=path, gap="0.05").lower_bound > 0
    assert searched(best.problem, checkpoint=path).objective == best.objective


@pytest.mark.filterwarnings("error::ccexact.Notice")
def test_a_tree_of_regions_runs_on_a_cluster():
    best = branched()
    with local_cluster(n_workers=2, processes=False) as cluster:
        result = searched(best.problem, scheduler=cluster.scheduler_address)
    assert result.objective == best.objective and result.nodes > 1


@pytest.mark.parametrize(
    ("count", "width", "at_a_time"), [(30, 60, 99), (300, 9, 999), (90, 9, 40)]
)
def test_the_quadratic_program_reaches_the_least_squares_of_scipy(
    count, width, at_a_time, monkeypatch
):
    from scipy.optimize import nnls
    from scipy.sparse import csr_array

    monkeypatch.setattr(quadratic, "MAX_COLUMNS", at_a_time)
    # Each column holds items near its own place. Some are equal, and two slacks hold none.
    rng = np.random.default_rng(count)
    near = abs(np.arange(2 * count)[:, None] - rng.integers(2 * count, size=count)) < width
    items = (near & (rng.random(near.shape) < 0.5))[:, rng.integers(count, size=count)] * 1.0
    sides = np.vstack([rng.integers(2, size=(count, 2)), np.eye(2)])
    table = np.vstack([np.pad(items, ((0, 0), (0, 2))), sides.T])
    wanted, y = rng.normal(size=len(table)) + 1, np.zeros(count + 2)
    for _ in range(3 if at_a_time > count else 200):
        y = quadratic.minimize_nonnegative(csr_array(items.T @ items), sides, -wanted @ table, y)
    assert y.min() >= 0
    assert np.linalg.norm(table @ y - wanted) == pytest.approx(nnls(table, wanted)[1], rel=1e-6)


def test_the_gram_matrix_follows_the_columns_as_they_come_and_go():
    rng, metric = np.random.default_rng(0), np.array([1.0, 2.0])

    def columns(count):
        bits = packed(rng.random((count, 128)) < 0.04)
        return Columns(bits, np.zeros(count, int), np.zeros((count, 1)), rng.random(count))

    master = Master(np.ones(128), metric, np.ones(1), np.ones(1, bool), np.ones(128), np.zeros(1))
    master.start(columns(0), np.ones((0, 1)), np.zeros(0), 5)
    for _ in range(12):
        master.solve()
        master.add(columns(20), np.ones((20, 1)))
        taken = unpacked(master.columns.bits)
        assert (master.gram.toarray() == taken * master.item_metric @ taken.T).all()
    assert len(master.columns) < 200


def test_ties_among_few_medoids_take_few_nodes():
    grid = [[i, j] for i in range(6) for j in range(6)]
    result = searched(cc.Problem(grid, 5, objective="kmedoids"), "medoids")
    assert result.status == "optimal" and result.nodes < 50


def test_an_irrational_optimum_of_medoids_is_not_proved_a_second_time(monkeypatch):
    monkeypatch.setattr("ccexact.solvers.colgen.medoids.close_node", None)
    result = searched(cc.Problem(scattered(6, 110), 3, objective="kmedoids"), "medoids")
    assert (result.status, result.objective) == ("optimal", None)
