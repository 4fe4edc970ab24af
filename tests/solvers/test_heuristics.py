"""Local search finds the optimum of small problems, and its parts agree with plain references."""

from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import ccexact as cc
from ccexact.model.clustering import cost, violations
from ccexact.model.labels import clusters_of
from ccexact.model.stopping import limited
from ccexact.solvers.cliques import table_cover
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.moves import Moves
from ccexact.solvers.heuristics.relocation import Relocation
from ccexact.solvers.heuristics.sizes import assign_sized
from ccexact.solvers.heuristics.space import Space
from ccexact.solvers.heuristics.start import _counts, good_clustering, improve, local_search

POINTS = np.random.default_rng(1).integers(1, 60, (8, 2))
OBJECTIVES = {
    "kmeans": {},
    "kmedian": {"objective": "kmedian"},
    "p=1": {"objective": cc.PNorm(1)},
    "p=3": {"objective": cc.PNorm(3)},
    "mahalanobis": {"objective": cc.Mahalanobis([[5, 2], [2, 1]])},
    "kl": {"objective": "kl"},
    "itakura_saito": {"objective": "itakura_saito"},
    "kmedoids": {"objective": "kmedoids"},
    "rounded": {"objective": "kmedoids", "round": "nearest"},
    "cityblock": {"objective": "kmedoids", "metric": "cityblock"},
}
CONSTRAINTS = {
    "free": [],
    "sizes": [cc.Sizes([2, 6])],
    "outliers": [cc.Outliers(1)],
    "links": [cc.MustLink([(0, 1)]), cc.CannotLink([(2, 3), (1, 4)])],
}


def found(problem, effort=10):
    search = Search(problem)
    good_clustering(search, effort)
    return search.best


def least_cost(problem):
    names = range(-bool(problem.outliers), 2)
    every = map(np.array, product(names, repeat=problem.n))
    few = (x for x in every if (x < 0).sum() <= problem.outliers and set(x) >= {0, 1})
    return min(cost(problem, x, 30).high for x in few if not violations(problem, x))


@pytest.mark.parametrize("rules", CONSTRAINTS)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_small_problem_gets_its_optimum(objective, rules):
    weights = [1, 2, 1, 3, 1, 1, 2, 1]
    problem = cc.Problem(POINTS, 2, CONSTRAINTS[rules], weights=weights, **OBJECTIVES[objective])
    assert float(found(problem).cost.high) == pytest.approx(float(least_cost(problem)))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_float_costs_follow_the_objective(objective):
    problem = cc.Problem(POINTS / 4, 2, weights=np.arange(1, 9) / 2, **OBJECTIVES[objective])
    space = Space.of(problem)
    floats = space.costs(space.as_centers(np.array([3])))[0] * space.weights * float(space.unit)
    exact = [problem.objective.point_cost(problem, i, problem.points[3]).high for i in range(8)]
    assert floats == pytest.approx(list(map(float, exact)), abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_sized_assignment_is_optimal_from_any_prices(seed):
    rng = np.random.default_rng(seed)
    table, low = rng.integers(20, size=(4, 24)) * 1.0, rng.integers(1, 7, 4)
    high = rng.integers(6, 12, 4)
    labels = assign_sized(table, np.array([low, high]), rng.normal(size=4) * 5)
    sizes = np.bincount(labels)
    assert (low <= sizes).all() and (sizes <= high).all()
    seats = np.array([table[c] - 1000 * (s < low[c]) for c in range(4) for s in range(high[c])])
    least = seats[linear_sum_assignment(seats)].sum() + 1000 * low.sum()
    assert table[labels, np.arange(24)].sum() == least


def blobs(count, size):
    truth = np.arange(count * size) % count
    noise = np.random.default_rng(0).integers(-9, 10, (len(truth), 2))
    return np.column_stack([truth // 5, truth % 5]) * 100 + noise, truth


@pytest.mark.parametrize("rules", [[], [cc.Balanced()]])
@pytest.mark.parametrize("objective", ["kmeans", "kmedian", "kmedoids"])
def test_many_separate_blobs_are_all_found(objective, rules):
    points, truth = blobs(20, 150)
    best = found(cc.Problem(points, 20, rules, objective=objective), effort=2)
    assert best.labels.tolist() == truth.tolist()


def test_a_distance_matrix_gets_its_medoids():
    points, truth = blobs(10, 30)
    table = abs(points[:, None] - points).sum(axis=2)
    best = found(cc.Problem(table, 10, objective="kmedoids", precomputed=True), effort=2)
    assert best.labels.tolist() == truth.tolist()


@pytest.mark.parametrize("rules", [[], [cc.Balanced()], [cc.CannotLink([(0, 1)])]])
def test_a_suggestion_may_leave_rows_out(rules):
    points, truth = blobs(4, 10)
    search = Search(cc.Problem(points, 4, rules))
    local_search(search, 4).suggest(np.where(np.arange(40) < 6, truth, -1))
    assert search.best.labels.tolist() == truth.tolist()


@pytest.mark.parametrize("rules", [[], [cc.Balanced()], [cc.Outliers(3)]])
def test_a_run_that_is_stopped_at_once_leaves_a_clustering(rules):
    problem = cc.Problem(blobs(20, 1000)[0], 7, rules)
    with limited(0):
        best = found(problem)
    assert not violations(problem, best.labels)


@pytest.mark.parametrize("precomputed", [False, True])
def test_out_of_time_points_choose_among_nearby_centres(precomputed, monkeypatch):
    monkeypatch.setattr("ccexact.solvers.heuristics.space.MAX_LATE_COSTS", 0)
    points = np.random.default_rng(0).integers(10**4, size=(600, 2))
    table = cdist(points, points, "cityblock") if precomputed else points
    space = Space.of(cc.Problem(table, 150, objective="kmedoids", precomputed=precomputed))
    centers = space.as_centers(np.arange(150))
    every = space.costs(centers)
    ranked, costs = replace(space, time_left=lambda: 0).two_nearest(centers)
    assert np.array_equal(costs, every[ranked, np.arange(600)]) and (ranked[0] != ranked[1]).all()
    exact = np.sort(every, axis=0)[:2]
    assert costs[0].sum() <= 1.1 * exact[0].sum() and not np.array_equal(costs, exact)
    with limited(0):
        assert np.array_equal(space.two_nearest(centers)[1], exact)


@pytest.mark.parametrize("k", [5, 600])
def test_an_assignment_under_sizes_is_begun_only_if_it_can_end_in_time(k, monkeypatch):
    monkeypatch.setattr("ccexact.solvers.heuristics.relocation.MANY_PAIRS", 0)
    monkeypatch.setattr("ccexact.solvers.heuristics.relocation.PAIR_SECONDS", 1)
    search = Search(cc.Problem(blobs(20, 100)[0], k, [cc.Balanced()]))
    search.time_left = lambda: 1000
    good_clustering(search)
    assert search.best is None


@pytest.mark.parametrize("objective", ["kmeans", "kmedian", "kmedoids"])
@pytest.mark.parametrize("copies", [3, 600])
def test_fewer_distinct_rows_than_clusters(objective, copies):
    assert found(cc.Problem([[0, 0], [1, 1]] * copies, 4, objective=objective)).cost.high == 0


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9])
def test_cliques_cover_exactly_the_edges_among_the_groups(density):
    apart = np.random.default_rng(0).random((30, 30)) < density
    apart, groups = apart & apart.T, list(range(29, 4, -1))
    pairs = {pair for clique in table_cover(apart, groups) for pair in permutations(clique, 2)}
    assert pairs == {pair for pair in permutations(groups, 2) if apart[pair]}


def test_a_second_call_repeats_no_work(monkeypatch):
    search = Search(cc.Problem(blobs(6, 20)[0], 4))
    good_clustering(search)
    improve(search)
    calls = []
    monkeypatch.setattr(Space, "costs", lambda *given: calls.append(given))
    good_clustering(search)
    improve(search)
    assert search.best and not calls


@pytest.mark.parametrize("objective", ["kmeans", "kmedian"])
def test_wide_costs_keep_their_digits_beside_a_far_row(objective):
    points = np.random.default_rng(0).integers(50, size=(40, 20))
    points[20:] += 10**9
    space = Space.of(cc.Problem(points, 2, objective=objective))
    squares = ((points[:, None] - points).astype(float) ** 2).sum(axis=2)
    floats = space.costs(space.as_centers(np.arange(40))) * float(space.unit)
    assert space.wide and floats == pytest.approx(squares ** (1 if objective == "kmeans" else 0.5))


@pytest.mark.parametrize("columns", [3, 16])
def test_a_descent_by_borders_ends_where_no_point_would_move(columns):
    points = np.random.default_rng(0).random((12_000, columns))
    space = Space(points.T, np.ones(len(points)))
    labels = Relocation(space).descend(points[:12].copy(), np.zeros(12)).labels
    centers = [points[labels == c].mean(axis=0) for c in range(12)]
    assert (cdist(points, centers).argmin(axis=1) != labels).mean() < 0.001


def test_no_swap_improves_the_medoids():
    points = np.random.default_rng(0).integers(100, size=(300, 14))
    problem, table = cc.Problem(points, 6, objective="kmedoids"), cdist(points, points)
    best = found(problem, effort=1)
    medoids = [problem.objective.center_row(problem, rows) for rows in clusters_of(best.labels)]
    for kept in combinations(medoids, 5):
        swapped = np.minimum(table, table[list(kept)].min(axis=0)).sum(axis=1)
        assert swapped.min() >= float(best.cost.low) - 1e-6


PENALIZED = {
    "soft": [cc.SoftMustLink([(0, 1), (2, 5)], 400), cc.SoftCannotLink([(2, 3), (1, 4)], 40)],
    "prior": [cc.Prior([0, 1, 0, 1, -1, 1, 0, 0], 300)],
    "load": [cc.MaxLoad([5, 1, 1, 4, 2, 2, 3, 2], 10)],
}


@pytest.mark.parametrize("rules", [*PENALIZED, "links", "sizes"])
@pytest.mark.parametrize("objective", ["kmeans", "pairwise"])
def test_moves_alone_find_a_small_optimum(objective, rules):
    problem = cc.Problem(POINTS, 2, (PENALIZED | CONSTRAINTS)[rules], objective)
    search = Search(problem)
    Moves(search, Space.of(problem), 2).run(20)
    assert float(search.best.cost.high) == pytest.approx(float(least_cost(problem)))


@pytest.mark.parametrize("rules", [[], [cc.Balanced()]])
def test_pairwise_without_a_table_comes_close(monkeypatch, rules):
    points = np.random.default_rng(0).integers(1000, size=(200, 2)) ** 2
    problem = cc.Problem(points, 4, rules, "pairwise", metric="cityblock")
    tabled = found(problem, effort=1).cost.high
    monkeypatch.setattr("ccexact.solvers.heuristics.pairs.MAX_ROWS", 0)
    assert found(problem, effort=1).cost.high < tabled * 1.02


ROWS = np.arange(400)
MANY = {
    "balance and outliers": [cc.Balanced(), cc.Outliers(7)],
    "sizes and outliers": [cc.MaxSize(79), cc.Outliers(7)],
    "links and outliers": [cc.CannotLink([(i, i + 5) for i in range(30)]), cc.Outliers(7)],
    "load": [cc.MaxLoad(ROWS % 5, 165)],
    "chromatic": [cc.Chromatic(ROWS % 100)],
    "monotonic": [cc.Monotonic()],
    "monotonic and sized": [cc.Monotonic(), cc.MinSize(60)],
    "neighbours": [cc.NeighborWithin(150)],
}


@pytest.mark.parametrize("rules", MANY)
@pytest.mark.parametrize("objective", ["kmeans", "diameter"])
def test_constraints_are_met_without_an_integer_program(monkeypatch, objective, rules):
    for module in ("alternation", "local_search"):
        monkeypatch.setattr(f"ccexact.solvers.heuristics.{module}.MAX_VARIABLES", 0)
    points = np.random.default_rng(0).integers(1000, size=(400, 2))
    problem = cc.Problem(points, 5, MANY[rules], objective)
    assert not violations(problem, found(problem, effort=1).labels)


@pytest.mark.parametrize("outliers", [0, 11])
def test_very_many_sized_clusters_are_found_in_parts(outliers):
    points = np.random.default_rng(0).random((2, 3000))
    bounds = np.repeat([[7], [8]], 401, axis=1)
    whole = Relocation(Space(points, np.ones(3000)), bounds, outliers)
    assert whole.too_large(401)
    layout = whole.start(401, np.random.default_rng(0))
    out, *sizes = np.bincount(layout.labels + 1)
    assert out == outliers and len(sizes) == 401 and set(sizes) == {7, 8}
    paid = ((points.T - layout.centers[layout.labels]) ** 2).sum(axis=1) * (layout.labels >= 0)
    assert paid == pytest.approx(layout.paid) and layout.cost < 1.5 * 3000 / (6 * 401)


def test_loads_narrow_a_free_number_of_clusters():
    points, truth = blobs(4, 15)
    loads = [cc.MinLoad(np.ones(60), 14), cc.MaxLoad(np.ones(60), 16)]
    assert found(cc.Problem(points, None, loads), effort=1).labels.tolist() == truth.tolist()


def test_no_more_clusters_are_tried_than_there_are_rows_with_a_load():
    problem = cc.Problem([0, 1] * 7, None, [cc.MinLoad([3, 4, 2] * 2 + [0] * 8, 1)])
    assert max(_counts(problem)) == 6
