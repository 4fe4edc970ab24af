"""The methods price, medoids and threshold, beyond the sizes of the shared test matrix."""

import json
import random
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import ccexact as cc
from ccexact.model.constraints.loads import MaxLoad
from tests.brute import Case, optimum

IRIS = np.loadtxt(Path(__file__).parents[3] / "instances" / "iris.csv", delimiter=",", skiprows=2)
METHODS = {
    "kmedoids": "medoids",
    "kcenter": "threshold",
    "diameter": "threshold",
    "pairwise": "price",
}
HEXAGON = [(0, 0), (5, 0), (8, -4), (5, -8), (0, -8), (-3, -4)]


def proved(problem, method, **options):
    result = cc.solve(problem, method, jobs=1, **options)
    report = cc.check(json.loads(json.dumps(result.certificate)))
    assert report.valid, report.reason
    assert options or result.status in ("optimal", "infeasible"), result.reason
    return result


def steps(result):
    return {step["step"] for leaf in result.certificate["proof"] for step in leaf["steps"]}


def scattered(n, seed=0):
    rng = random.Random(seed)
    return [[rng.randint(1, 99), rng.randint(1, 99)] for _ in range(n)]


def wild_distances(n, seed, values):
    rng, table = random.Random(seed), np.zeros((n, n), int)
    for i, j in combinations(range(n), 2):
        table[i, j] = table[j, i] = rng.choice(values)
    return table


@pytest.mark.parametrize("method", ["auto", "price"])
def test_a_ready_made_distance_matrix(method):
    table = [[0, 9, 1, 8], [9, 0, 7, 2], [1, 7, 0, 9], [8, 2, 9, 0]]
    problem = cc.Problem(table, None, [cc.Sizes([2, 2])], "pairwise", precomputed=True)
    assert proved(problem, method).objective == 3


@pytest.mark.parametrize("objective", METHODS)
@pytest.mark.parametrize("rules", [[], [cc.MinSize(2), cc.CannotLink([(0, 1)])]])
def test_no_triangle_inequality_is_assumed(objective, rules):
    table = wild_distances(8, objective, [0, 1, 2, 3, 40, 900])
    problem = cc.Problem(table, 3, rules, objective, precomputed=True)
    assert proved(problem, METHODS[objective]).objective == cc.solve(problem, "enumerate").objective


@pytest.fixture
def compact_program(monkeypatch):
    monkeypatch.setattr(
        "ccexact.solvers.methods._medoid_pricer_refusal", lambda problem: "not here"
    )


def test_medoids_branch_to_the_best_set_of_centres(compact_program):
    table = wild_distances(24, 4, range(20, 40))
    result = proved(cc.Problem(table, 3, (), "kmedoids", precomputed=True), "medoids")
    assert result.objective == min(
        table[:, c].min(axis=1).sum() for c in combinations(range(24), 3)
    )
    assert "split" in steps(result)


def test_medoids_and_prices_agree_under_a_capacity():
    problem = cc.Problem(
        scattered(12), 3, [MaxLoad([1 + i % 4 for i in range(12)], 11)], "kmedoids"
    )
    first, second = proved(problem, "medoids"), proved(problem, "price")
    assert float(first.lower_bound) == pytest.approx(float(second.lower_bound), rel=1e-15)


def test_exponentially_many_irrational_ties_take_one_step(compact_program):
    # Either row of each of 30 pairs may be its medoid.
    points = [[100 * t + s, s * (1 + t % 3)] for t in range(30) for s in (0, 1)]
    result = proved(cc.Problem(points, 30, (), "kmedoids"), "medoids")
    assert float(result.upper_bound) == pytest.approx(10 * (2**0.5 + 5**0.5 + 10**0.5))
    assert "flat" in steps(result) and result.nodes < 5


def test_pairs_are_a_least_perfect_matching_and_need_cuts():
    points = scattered(40)
    graph = nx.Graph()
    for (i, a), (j, b) in combinations(enumerate(points), 2):
        graph.add_edge(i, j, weight=(a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
    least = sum(graph.edges[edge]["weight"] for edge in nx.min_weight_matching(graph))
    result = proved(cc.Problem(points, 20, [cc.AllowedSizes([2])]), "price")
    assert result.objective == Fraction(least, 2)
    assert "cut" in steps(result)


def test_a_minimum_size_with_any_k_matches_the_line():
    problem = cc.Problem([x for x, _ in scattered(30)], None, [cc.MinSize(3)])
    assert proved(problem, "price").objective == cc.solve(problem, "line").objective


@pytest.mark.parametrize(
    ("clause", "expected"),
    [(("1667/150", "-473/50"), "110483/1350"), (("5/2", "-413/30"), "149243/1350")],
)
def test_a_gadget_among_many_tied_circuits(clause, expected):
    """Each further hexagon has two matchings that cost 75/2, and only λ means satisfiable."""

    def solved(hexagons):
        points = [(x + 40 * t, y) for t in range(hexagons) for x, y in HEXAGON]
        points += [("5/2", "173/30"), clause]
        return proved(cc.Problem(points, 3 * hexagons, [cc.AllowedSizes([2, 3])]), "price")

    assert solved(1).objective == Fraction(expected)
    excess = solved(13).objective - Fraction(110483, 1350) - 12 * Fraction(75, 2)
    assert excess == 0 if expected == "110483/1350" else excess > 0


def test_a_table_of_boxes_agrees_with_enumeration():
    problem = cc.Problem(scattered(13), 2, [cc.MinSize(5)])
    result = proved(problem, "price")
    assert result.certificate["proof"][0]["halvings"]
    assert result.objective == cc.solve(problem, "enumerate").objective


def test_the_radius_of_iris_is_that_of_the_best_three_rows():
    tenths = np.rint(IRIS * 10).astype(int)
    squares = ((tenths[:, None] - tenths) ** 2).sum(axis=2).astype(np.int16)
    least = min(
        np.maximum.reduce(np.minimum(np.minimum(squares[i], squares[j]), squares[j:]), axis=1).min()
        for i, j in combinations(range(150), 2)
    )
    result = proved(cc.Problem(IRIS, 3, (), "kcenter"), "auto")
    assert result.lower_bound**2 < Fraction(int(least), 100) < result.upper_bound**2


@pytest.mark.parametrize(("k", "expected"), [(3, 2), (4, 1)])
def test_a_diameter_that_no_clique_shows(k, expected):
    # This graph has no triangle, and needs 4 colours.
    table = nx.to_numpy_array(nx.mycielski_graph(4), dtype=int) + 1 - np.eye(11, dtype=int)
    problem = cc.Problem(table, k, (), "diameter", precomputed=True)
    assert proved(problem, "threshold").objective == expected


@pytest.mark.parametrize("objective", METHODS)
def test_balanced_sizes_with_any_k(objective):
    case = Case(scattered(7), min_size=2, balanced=True, objective={"type": objective})
    found = proved(case.to_problem(), METHODS[objective]).upper_bound
    assert float(found) == pytest.approx(float(optimum(case)))


@pytest.mark.parametrize(("objective", "n"), list(product(METHODS, [6, 16])))
def test_loads_that_cannot_be_packed(objective, n):
    loads = [6, 6, 6] + [0] * (n - 3)
    problem = cc.Problem(scattered(n), 2, [MaxLoad(loads, 10)], objective)
    assert proved(problem, METHODS[objective]).status == "infeasible"


def test_a_gap_ends_the_search_with_a_checked_bound():
    problem = cc.Problem(wild_distances(24, 4, range(20, 40)), 3, (), "kmedoids", precomputed=True)
    result = proved(problem, "medoids", gap="0.05")
    assert result.status == "feasible" and 0 < result.gap <= Fraction(1, 20)


def test_problems_beyond_the_limits_are_refused():
    with pytest.raises(cc.InputError, match="cover"):
        cc.solve(cc.Problem(scattered(20_001), 2, (), "kmedoids"), "medoids")
