"""The search over metrics finds known bad inputs, and what it reports is exact."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import ccexact as cc
from ccexact.audit import audit, audit_relaxation, random_distances
from ccexact.audit.answers import read_answer
from ccexact.audit.campaign.distances import DistanceProgram
from ccexact.audit.campaign.spaces import Space
from ccexact.audit.campaign.structure import DistanceSearch
from ccexact.audit.campaign.variants import is_graph, restricted, untied, with_sites
from ccexact.audit.pricing import price
from ccexact.io import read_certificate, read_instance


def median(n, m, k, seed=0, **sites):
    table = random_distances(n, m, seed)
    return cc.Problem(
        table, k, (), "kmedoids", precomputed=True, sites=cc.Sites("columns", **sites)
    )


def optimum(problem):
    """For k-median on columns, which must be those of a metric."""
    d, n, m = np.array([problem.points[i] for i in range(problem.n)]), problem.n, problem.d
    corners = product(range(n), range(m), range(n), range(m))
    assert all(d[i, j] <= d[i, b] + d[a, b] + d[a, j] for i, j, a, b in corners)
    return min(d[:, list(x)].min(axis=1).sum() for x in combinations(range(m), problem.k))


def climbed(algorithm, problem, seed):
    def ask(other):
        return price(other, read_answer(other, algorithm(other)))

    rng = np.random.default_rng(seed)
    run = ask(start := untied(problem, rng))
    climb = DistanceSearch(start, run, run.labels, ask, rng)
    climb.run(1)
    return climb.found, ask(climb.found).cost.value


def test_it_learns_the_order_of_distances_that_farthest_first_needs():
    def farthest(problem):
        return {"sites": [0, max(range(problem.n), key=problem.points[0].__getitem__)]}

    problem = cc.Problem(random_distances(5), 2, (), "kcenter", precomputed=True)
    found, cost = climbed(farthest, problem, 0)
    assert Fraction(199, 100) < cost / cc.solve(found).objective <= 2


def test_it_learns_the_neighbourhood_of_a_local_search():
    def swaps(problem):
        return cc.approximate("single-swap", problem, start="worst")

    found, cost = climbed(swaps, median(4, 6, 3, 2), 2)
    assert Fraction(5, 2) < cost / optimum(found) <= 5


def test_forms_are_the_costs_up_to_one_scale():
    problem = median(4, 3, None, opening_cost=[1, 7, "5/2"]).replace(
        weights=[1, 2, "1/3", 5], constraints=[cc.SoftMustLink([(0, 1)], 3), cc.Outliers(1)]
    )
    program = DistanceProgram(problem)
    point = program.point_of(problem)
    assert program.problem_at(point * 48).points == problem.points
    solutions = [np.array(x) for x in ([0, 1, 1, 2], [1, 1, -1, 1], [2, 0, 0, 0])]
    answers = ({"labels": x, "sites": [0, 1, 2]} for x in solutions)
    costs = [price(problem, read_answer(problem, x)).cost.value for x in answers]
    values = [(program.forms(x, np.arange(3)) @ point)[0] for x in solutions]
    assert [x / values[0] for x in values] == pytest.approx([float(x / costs[0]) for x in costs])


def test_a_users_algorithm_from_points_to_a_graph_with_its_certificate(tmp_path):
    def first_rows(problem, seed):
        return {"sites": [0, 1]}

    start = cc.Problem([0, 9, 1, 10, 2], 2, objective="kcenter")
    settings = {"ratio": "2.5", "trials": 1, "search": True, "search_first": True}
    found = audit(first_rows, start, search_over="graphs", save=tmp_path, **settings)
    small = read_instance(found.saved).problem
    assert found.cases[0].count("held") == 1 and is_graph(small)
    assert cc.check(read_certificate(found.saved.with_suffix(".cert.json")), small)
    radius = max(min(small.points[i][:2]) for i in range(small.n))
    assert found.counterexample.worst.low == radius / cc.solve(small).objective > 2.5


def test_an_integrality_gap(tmp_path):
    settings = {"ratio": "1.2", "search": True, "search_first": True, "search_time": None}
    found = audit_relaxation(median(3, 4, 2), save=tmp_path, **settings)
    small = read_instance(found.counterexample.saved).problem
    assert found.verdict == "violated"
    assert found.counterexample.low == optimum(small) / cc.relaxation(small).value > 1.2
    assert cc.check(read_certificate(found.counterexample.saved.with_suffix(".cert.json")), small)
    assert audit_relaxation(small, ratio=found.counterexample.low).verdict == "holds"


def test_rows_and_sites_take_their_values_with_them():
    def stated(points, places, **values):
        return cc.Problem(points, 2, (), "kmedoids", sites=cc.Sites(places, **values))

    full = stated([0, 1, 9], [0, 5, 10], open=[2], capacity=[4, 5, 6], loads=[1, 2, 3], radii=7)
    cut = with_sites(restricted(full, [0, 0, 2], [1, 2]), [1, 2])
    assert cut == stated([1, 9], [5, 10], open=[1], capacity=[5, 6], loads=[2, 3], radii=7)
    rng = np.random.default_rng(0)
    for name in ("metrics", "graphs"):
        drawn = Space(name).restart(stated(range(20), range(30)), [0] * 10 + [29] * 10, rng)
        assert Space(name).holds(drawn) and optimum(Space(name).near(drawn, rng) or drawn) > 0


@pytest.mark.parametrize(
    ("problem", "over", "cause"),
    [
        (cc.Problem([0, 1, 3], 2), "metrics", "no meaning for kmeans"),
        (median(3, 3, 2), "points", "no points to move"),
        (median(3, 3, 2), "trees", "choose from points"),
    ],
)
def test_a_space_that_does_not_fit(problem, over, cause):
    with pytest.raises(cc.InputError, match=cause):
        audit("single-swap", problem, search=True, search_over=over)
