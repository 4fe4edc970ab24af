"""Answers to problems with sites cost what a brute force finds."""

import random

import pytest

import ccexact as cc
from ccexact.audit import audit
from ccexact.audit.answers import read_answer
from ccexact.audit.pricing import price
from tests.sites_brute import SitedCase, assignments, pricer, sited_case

LINE = cc.Problem([0, 1, 9, 10], 2, objective="kmedoids", sites=[0, 5, 10, 30])
MIXES = [
    ((), ("none",), "kcenter"),
    ((), ("opening_cost", "open"), "kmedoids"),
    ((), ("loads", "radii"), "kmedoids"),
    (("outliers",), ("capacity",), "kcenter"),
    (("outliers",), ("quota", "radii"), "kmedoids"),
    (("sizes",), ("none",), "kmedoids"),
    (("fair",), ("opening_cost",), "kmedoids"),
]


def pattern(assignment):
    order = [x for x in dict.fromkeys(assignment) if x >= 0]
    return [order.index(x) if x >= 0 else -1 for x in assignment], order


def least(costs):
    return min((cost for cost in costs if cost is not None), default=None)


def cost_of(problem, answer):
    priced = price(problem, read_answer(problem, answer))
    assert priced.settled and not priced.doubt
    return None if priced.violations else pytest.approx(float(priced.cost.high))


@pytest.mark.parametrize(("constraints", "conditions", "objective"), MIXES)
def test_each_form_of_answer(constraints, conditions, objective):
    sited = sited_case(1, constraints, conditions, objective, n=4, m=3)
    problem, cost, every = sited.to_problem(), pricer(sited), list(assignments(sited))
    rng = random.Random(0)
    feasible = [x for x in every if cost(x) is not None]
    for assignment in [*rng.sample(feasible, min(len(feasible), 2)), rng.choice(every[1:])]:
        labels, sites = pattern(assignment)
        assert cost(assignment) == cost_of(problem, {"labels": labels, "sites": sites})
        same = (x for x in every if pattern(x)[0] == labels)
        assert least(map(cost, same)) == cost_of(problem, labels)
        opened = {*sites, *sited.sites.get("open", ())}
        forced = SitedCase(sited.case, sited.sites | {"open": opened}, sited.metric, sited.table)
        using = (x for x in every if set(x) <= opened | {-1})
        assert least(map(pricer(forced), using)) == cost_of(problem, {"sites": sites})


def test_verify_names_the_sites_of_both_clusterings():
    found = cc.verify(LINE, sites=[1, 2])
    assert (found.verdict, found.cost, found.ratio_low, found.ratio_high) == ("violated", 10, 5, 5)
    assert (found.labels, found.sites, found.better_sites) == ([0, 0, 1, 1], [1, 2], [0, 2])
    assert cc.check(found.certificate, LINE)
    assert cc.verify(LINE, centers=[10, 0]) and cc.verify(LINE, cc.solve(LINE))
    assert cc.verify(LINE, list("aabb")).priced_at == "best"
    for answer in (
        {"centers": [0, 9]},
        {"sites": [0, 1, 2]},
        {"labels": [0, 0, 1, 1], "sites": [1, 1]},
    ):
        assert cc.verify(LINE, answer, 100).verdict == "infeasible"
    with pytest.raises(cc.InputError, match="sites are 0 to 3"):
        cc.verify(LINE, sites=[4])


def test_a_site_that_serves_nobody_is_paid_for():
    problem = LINE.replace(k=None, sites=cc.Sites([0, 5, 10, 30], opening_cost=3))
    for answer in ({"sites": [0, 2, 3]}, {"labels": [0, 0, 2, 2], "sites": [0, 3, 2]}):
        found = cc.verify(problem, answer, "3/8", measure=True)
        assert (found.verdict, found.cost, found.sites) == ("holds", 11, [0, 2, 3])
        assert cc.verify(problem, answer, "0.37").verdict == "violated"


def test_capacities_and_k_may_be_exceeded():
    problem = LINE.replace(points=[0, 1, 2, 10], sites=cc.Sites([0, 5, 10], capacity=2))
    assert cc.verify(problem, sites=[0, 2], measure=True).cost == 9
    found = cc.verify(problem, sites=[0, 2], allow_factor="1.5")
    assert (found.verdict, found.cost, found.largest_violations) == (
        "holds",
        3,
        {"site_capacity": 1},
    )
    assert cc.verify(problem, sites=[0, 1, 2], allow_centers="k+1").cost == 4


def test_audit_and_compare(tmp_path):
    def middle(problem, seed):
        return {"sites": [1, 2]}

    settings = {"ratio": 4, "trials": 1, "store": tmp_path, "report": tmp_path / "a.html"}
    found, again = (audit(middle, LINE, **settings) for _ in "12")
    assert (found.verdict, found.worst_ratio, again.resumed_runs) == ("violated", 5, 1)
    worst = again.to_json()["worst"]
    assert (worst["best_labels"], worst["best_sites"]) == ([0, 0, 1, 1], [0, 2])
    ratios = [x.ratio for x in cc.compare([LINE], [middle, "single-swap"], trials=1).summaries]
    assert ratios == [1, 5, 1]
