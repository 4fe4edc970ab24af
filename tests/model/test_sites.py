"""What a problem with sites means, how it is stored, and what refuses it."""

import random
from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.branching import read_branching
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.rules import RULES
from ccexact.checker.tree import evaluate
from ccexact.model.clustering import compare, cost, numbered, violations
from ccexact.model.codec import problem_from_json
from ccexact.model.encoding import problem_to_json
from tests.matrix import CONSTRAINTS
from tests.sites_brute import CONDITIONS, assignments, pricer, sited_case

LINE = cc.Problem([0, 1, 9, 10], 2, objective="kmedoids", sites=[0, "1/2", 10])


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_violations_and_costs_agree_with_the_brute_force(name):
    rng = random.Random(name)
    conditions = rng.sample(sorted(CONDITIONS), 2)
    sums = name == "uncertain" or "opening_cost" in conditions
    sited = sited_case(0, [name], conditions, "kmedoids" if sums else "kcenter")
    problem, expected = sited.to_problem(), pricer(sited)
    assert problem_from_json(problem_to_json(problem), repair=False) == problem
    every = list(assignments(sited))
    for assignment in rng.sample(every, 30) + [x for x in every if expected(x) is not None][:10]:
        array = numbered(problem, assignment)
        assert bool(violations(problem, array)) == (expected(assignment) is None)
        if expected(assignment) is not None:
            assert float(cost(problem, array).low) == pytest.approx(expected(assignment))


def test_one_partition_costs_differently_at_other_sites():
    problem = LINE.replace(sites=cc.Sites([0, 3, 10], open=[1], opening_cost="1/4"), k=3)
    near, far = np.array([0, 0, 2, 2]), np.array([1, 1, 2, 2])
    assert cost(problem, near).value == Fraction(11, 4)
    assert compare(problem, near, far) == -1
    assert [x.constraint for x in violations(problem.replace(k=2), near)] == ["k"]


def test_a_radius_is_around_the_site_unless_it_names_another_centre():
    assignment = np.array([1, 1, 2, 2])
    for radius, rows in ((1, []), ("1/2", [(2,)])):
        broken = violations(LINE.replace(constraints=[cc.MaxRadius(radius)]), assignment)
        assert [x.rows for x in broken] == rows
    assert len(violations(LINE.replace(constraints=[cc.MaxRadius("1/2", "row")]), assignment)) == 2


@pytest.mark.parametrize("given", [False, True])
def test_fault_tolerance_copies_clients_and_no_sites(given):
    points = [[0, 4], [4, 0]] if given else [0, 4]
    sites = cc.Sites("rows", capacity=5, loads=[1, 2], radii=[4, 5])
    problem = cc.fault_tolerant(cc.Problem(points, 2, (), "kmedoids", None, given, sites=sites), 2)
    assert (problem.n, problem.sites.count(problem)) == (4, 2)
    assert (problem.sites.loads, problem.sites.radii) == ((1, 1, 2, 2), (4, 4, 5, 5))
    assert cost(problem, np.array([0, 1, 0, 1])).value == 8


def test_a_problem_without_sites_is_stored_as_before():
    assert "sites" not in problem_to_json(LINE.replace(sites=None))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"objective": "kmeans"}, "kmedoids with the metric sqeuclidean"),
        ({"objective": "kcenter", "sites": {"opening_cost": 1}}, "no meaning for kcenter"),
        ({"sites": {"candidates": [[1, 2]]}}, "2 coordinates, but the rows have 1"),
        ({"sites": {"candidates": "columns"}}, "precomputed"),
        ({"sites": {"open": [4]}}, "no site 4"),
        ({"sites": {"capacity": [1, 2]}}, "2 values for 4 sites"),
        ({"sites": {"radii": [1, 2]}}, "2 values for 4 rows"),
        ({"sites": {"colors": ["a"] * 4, "quota": {"b": 1}}}, "no site has the colour 'b'"),
        ({"sites": {"quota": {"b": 1}}}, "need each other"),
        ({"sites": {"colour": 1}}, "has the key candidates"),
        ({"k": None}, "give k"),
        ({"precomputed": True, "sites": "columns", "points": [[1, -1]]}, "column 1 is negative"),
        (
            {"precomputed": True, "sites": "columns", "constraints": [cc.MaxDiameter(1)]},
            "needs distances between rows",
        ),
    ],
)
def test_a_combination_without_a_meaning_is_named(changes, message):
    if isinstance(changes.get("sites"), dict):
        changes = changes | {"sites": {"candidates": "rows"} | changes["sites"]}
    with pytest.raises(cc.InputError, match=message):
        LINE.replace(**changes)


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if not rule.sites])
def test_rules_for_other_problems_are_rejected(name):
    with pytest.raises(Rejected, match="not for sites"):
        evaluate(Node(LINE), {"rule": name})


def test_a_region_names_sites_and_no_rows():
    region = {"split": "region", "most": 0, "type": None}
    assert read_branching(LINE, region | {"sites": [2]}).a.sites == (2,)
    with pytest.raises(Rejected, match="from 0 to 2"):
        read_branching(LINE, region | {"sites": [3]})


def test_more_open_sites_than_rows_is_not_refuted_by_counting():
    with pytest.raises(Rejected, match="counting"):
        evaluate(Node(LINE.replace(k=9, constraints=[cc.MinSize(3)])), {"rule": "empty"})


def test_a_quota_is_for_its_own_colour_alone():
    """NumPy drops the NUL at the end of a text."""
    sites = cc.Sites([0, 9, 5], colors=["a", "a\0", "a\0"], quota={"a\0": 0})
    assert [members.tolist() for _, members, _ in sites.quotas()] == [[1, 2]]


def test_opening_costs_have_a_common_denominator_of_bounded_length():
    with pytest.raises(cc.InputError, match="opening costs: the common denominator"):
        cc.Sites("rows", opening_cost=[f"1/{10**900 + j}" for j in range(9)])
