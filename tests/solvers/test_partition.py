"""The partition step against every labelling, and against SciPy on larger inputs."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import ccexact as cc
from ccexact.model.clustering import violations
from ccexact.model.constraints.loads import MaxLoad
from ccexact.model.matching import cheapest_matching
from ccexact.solvers.partition import partition, screen
from ccexact.solvers.partition.flow import cheapest_flow
from tests.brute import Case, obeys
from tests.matrix import CONSTRAINTS, ROUNDS, make_case, mixed_case
from tests.meanings import point_cost, price, square


def cost_at(case, centers, labels):
    kind, weights = case.objective["type"], case.weights or [1] * len(labels)
    paid = [
        w
        * (square(x, centers[c]) if kind == "kmeans" else point_cost(case.objective, x, centers[c]))
        for w, x, c in zip(weights, case.points, labels, strict=True)
        if c >= 0
    ]
    return (max if kind == "kcenter" else sum)(paid) + sum(price(x, labels) for x in case.rules)


def least_cost(case, centers):
    every = product(range(-bool(case.outliers), case.k), repeat=len(case.points))
    few = (labels for labels in every if labels.count(-1) <= case.outliers)
    return min((cost_at(case, centers, x) for x in few if obeys(case, x)), default=None)


def agree(case, seed):
    rng = random.Random(seed)
    # Offsets far below float precision turn ties into differences.
    nudges = [0, 0, Fraction(1, 10**30)]
    centers = [[rng.randint(1, 8) + rng.choice(nudges) for _ in "xy"] for _ in range(case.k)]
    problem, expected = case.to_problem(), least_cost(case, centers)
    found, rough = partition(problem, centers), screen(problem, centers)
    if expected is None:
        assert (found.status, found.labels, rough) == ("infeasible", None, None)
        return
    assert obeys(case, found.labels) and obeys(case, rough[0].tolist())
    costs = [found.lower_bound, found.cost.high, cost_at(case, centers, found.labels), rough[1]]
    assert list(map(float, costs)) == pytest.approx([float(expected)] * 4, rel=1e-5)
    if case.objective["type"] == "kmeans":
        assert (found.status, costs[:3]) == ("optimal", [expected] * 3)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_each_constraint(constraint):
    for seed in range(ROUNDS):
        agree(make_case(seed, [constraint], n=5 + (ROUNDS > 1)), seed)


@pytest.mark.parametrize("seed", range(24 * ROUNDS))
def test_constraints_and_objectives_combine(seed):
    objectives = ["kmeans", "kcenter", "kmeans", "kmedian", "kl", "pnorm", "kmeans", "mahalanobis"]
    agree(mixed_case(seed, objectives[seed % 8], n=5), seed)


@pytest.mark.parametrize("seed", range(12))
def test_flow_and_matching_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    costs = rng.integers(0, [3, 1000][seed % 2], (90, 5)) + rng.integers(0, 500, 5)
    low = rng.integers(0, 18, 5)
    high = low + rng.multinomial(90 - low.sum(), [0.2] * 5) + seed % 3 * 4
    places = np.repeat(np.arange(5), high)
    needed = np.concatenate([np.arange(b) < a for a, b in zip(low, high, strict=True)])
    rows, columns = linear_sum_assignment(costs[:, places] - 10**6 * needed)
    labels, _ = cheapest_flow(costs.astype(object) * 10 ** (seed * 30), low.tolist(), high.tolist())
    assert costs[rows, labels].sum() == costs[rows, places[columns]].sum()
    assert (low <= np.bincount(labels, minlength=5)).all()
    assert (np.bincount(labels, minlength=5) <= high).all()
    table = costs[: seed + 1]
    matched = tuple(zip(*cheapest_matching(table.tolist()), strict=True))
    assert table[matched].sum() == table[linear_sum_assignment(table)].sum()


def test_any_order_deals_the_centres_to_the_sizes():
    case = Case([[0], [1], [2], [10], [11], [20]], 3, sizes=[1, 3, 2])
    centers = [[1], [10], [20]]
    found = partition(case.to_problem(), centers, any_order=True)
    assert found.cost.value == min(least_cost(case, x) for x in permutations(centers)) == 3
    assert (found.status, found.order, found.labels) == ("optimal", (2, 0, 1), [1, 1, 1, 2, 2, 0])


def test_a_load_that_is_over_by_less_than_any_tolerance_is_not_accepted():
    loads = [1, 1 + Fraction(1, 10**40), 1, 0]
    problem = cc.Problem([[0], [1], [9], [10]], 2, [MaxLoad(loads, 2)])
    assert partition(problem, [[0], [10]]).labels == [1, 0, 1, 1]


def test_irrational_costs_are_optimal_only_when_told_apart():
    case = Case([[0, 0], [1, 1], [5, 6]], 2, objective={"type": "kmedian"})
    assert partition(case.to_problem(), [[0, 1], [4, 4]]).status == "optimal"
    tied = partition(replace(case, points=[[0, 0]] * 2).to_problem(), [[1, 1], [2, 3]])
    assert tied.status == "feasible" and tied.cost.high - tied.lower_bound < 1e-20


def test_a_distance_matrix_takes_rows_as_centres():
    table = [[0, 9, 1, 8], [9, 0, 7, 2], [1, 7, 0, 9], [8, 2, 9, 0]]
    for objective, cost in (("kmedoids", 3), ("kcenter", 2)):
        problem = cc.Problem(table, None, [cc.MinSize(2)], objective, precomputed=True)
        assert partition(problem, [0, 1]).cost.value == cost


def test_no_time_gives_no_claim():
    problem = cc.Problem([[0], [1], [2], [9]], 2, [MaxLoad([3, 3, 1, 1], 4)])
    assert partition(problem, [[0], [9]], time_limit=0).status == "unknown"


@pytest.mark.parametrize(
    ("objective", "centers", "cause"),
    [
        ("kmeans", [[0]], "1 centre for 2 clusters"),
        ("kmeans", [[0, 1], [2, 3]], "2 coordinates"),
        ("diameter", [[0], [1]], "has no centres"),
    ],
)
def test_bad_centres_are_refused(objective, centers, cause):
    with pytest.raises(cc.InputError, match=cause):
        partition(cc.Problem([[0], [1], [2]], 2, objective=objective), centers)


@pytest.mark.parametrize("objective", ["kmeans", "kcenter"])
@pytest.mark.parametrize("rule", [cc.Balanced(), cc.Sizes([5, 100, 195]), cc.MinSize(90)])
def test_a_stopped_flow_still_gives_feasible_labels(rule, objective):
    problem, centers = cc.Problem(range(300), 3, [rule], objective), [0, 1, 2]
    found, best = partition(problem, centers, time_limit=0), partition(problem, centers)
    assert found.status == "feasible" and not violations(problem, np.array(found.labels))
    assert found.lower_bound <= best.cost.value <= found.cost.value


def test_many_near_ties_are_told_apart():
    rng, tiny = random.Random(0), Fraction(1, 10**40)
    points = [x * tiny for x in rng.sample(range(1000), 60)]
    found = partition(cc.Problem(points, 2, [MaxLoad([1] * 60, 30)]), [1, 2])
    assert found.status == "optimal"
    assert found.labels == [int(x > sorted(points)[29]) for x in points]


def test_loads_that_fit_only_in_fractions_are_refuted():
    problem = cc.Problem(range(33), 5, [MaxLoad([7] * 17 + [11] * 16, 59)])
    assert partition(problem, [2, 9, 16, 23, 30]).status == "infeasible"


def test_clusters_in_order_of_size_only_give_a_start(monkeypatch):
    monkeypatch.setattr("ccexact.solvers.partition.program.NODES_WITHOUT_SOLUTION", 0)
    found = partition(cc.Problem([0, 7, 8, 9], 2, [MaxLoad([3, 1, 1, 3], 4)]), [0, 9])
    assert (found.status, found.labels) == ("optimal", [0, 0, 1, 1])
    found = partition(cc.Problem([0, 6, 7, 8, 9], 2, [MaxLoad([3, 1, 1, 1, 2], 4)]), [0, 9])
    assert (found.status, found.labels) == ("optimal", [0, 0, 1, 1, 1])


def leaning(n):
    """Points, and colours that depend on where they lie."""
    rng = np.random.default_rng(n)
    points = rng.integers(0, 1000, (n, 2))
    return points, (points + rng.integers(0, 800, (n, 2)) > 900).sum(axis=1)


@pytest.mark.parametrize("others", [[], [cc.Outliers(4)], [cc.MaxSize([30, 50, 60])]])
def test_moves_between_clusters_come_near_the_integer_program(others, monkeypatch):
    points, colors = leaning(120)
    problem = cc.Problem(points, 3, [cc.Fair(colors, 0.2), *others])
    best = partition(problem, points[:3])
    with monkeypatch.context() as patch:
        patch.setattr("ccexact.solvers.partition.program.by_program", None)
        labels, cost = screen(problem, points[:3])
    assert not violations(problem, labels) and best.cost.value <= cost <= 1.01 * best.cost.value
    monkeypatch.setattr("ccexact.solvers.partition.moves.by_moves", lambda *_: None)
    assert (best.status, best.cost) == ("optimal", partition(problem, points[:3]).cost)


def test_many_rows_get_fair_labels_without_the_integer_program(monkeypatch):
    monkeypatch.setattr("ccexact.solvers.partition.program.by_program", None)
    points, colors = leaning(20_000)
    problem = cc.Problem(points, 4, [cc.Fair(colors, 0.01)])
    assert not violations(problem, screen(problem, points[:4])[0])
