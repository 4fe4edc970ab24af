"""A verdict is never wrong, however close the call."""

import signal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ccexact as cc
from ccexact.audit.verify import verify
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.stopping import poll
from tests.brute import kmeans_cost, partitions, point_sets

TINY = Fraction(1, 10**40)
LINE = cc.Problem([0, 1, 2, 10, 11, 12], 2)
CORNERS = [[0, 0], [1, 1], [2, 3], [9, 0], [10, 1]]


@settings(max_examples=12)
@given(point_sets(6, 2), st.permutations([7, 7, -1, -1, -1, -1]))
def test_the_verdict_turns_exactly_at_the_ratio(points, labels):
    problem = cc.Problem(points, constraints=[cc.Sizes([4, 2])])
    optimum = min(kmeans_cost(points, x) for x in partitions(6) if max(x) == 1 and sum(x) in (2, 4))
    cost = kmeans_cost(points, [int(label == 7) for label in labels])
    epsilon = cost / optimum - 1 if optimum else Fraction(10**9)
    report = verify(problem, labels, epsilon)
    assert report.cost == cost and report.lower_bound <= optimum <= report.upper_bound
    assert report.verdict == ("holds" if cost <= (1 + epsilon) * optimum else "violated")
    checked = cc.check(report.certificate, problem)
    assert checked.valid
    if report:
        assert cost <= (1 + epsilon) * Fraction(checked.claim["lower_bound"])
    if cost > optimum:
        smaller = epsilon * (1 - TINY)
        report = verify(problem, labels, smaller)
        assert report.verdict == "violated"
        assert (1 + smaller) * kmeans_cost(points, report.better_labels) < cost


@pytest.mark.parametrize(
    "labels",
    [
        list("aaabbb"),
        np.array([5.0] * 3 + [2] * 3),
        [True] * 3 + [False] * 3,
        [10**30] * 3 + [0] * 3,
    ],
)
def test_any_names_are_labels(labels):
    assert verify(LINE, labels).verdict == "holds"


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"labels": [0, 1]},
        {"labels": [0, 0, 0, 1, 1, float("nan")]},
        {"labels": [0, 0, 0, 1, 1, 1], "epsilon": -1},
        {"labels": [1, 1, 1, 2, 2, 2], "centers": [1, 11]},
        {"labels": [0, 0, 0, 1, 1, -1], "centers": [1, 11]},
        {"labels": list("aaabbb"), "centers": [1, 11]},
        {"labels": {"centres": [1, 11]}},
        {"centers": [1, 11], "sites": [1, 5]},
        {"sites": [1, 6]},
        {"sites": []},
        {"centers": [[1, 1], [2, 2]]},
    ],
)
def test_bad_input(arguments):
    with pytest.raises(cc.InputError):
        verify(LINE, **arguments)


def test_broken_constraints_are_named_with_their_rows():
    report = verify(LINE.replace(constraints=[cc.CannotLink([(0, 2)])]), list("aaabbc"))
    assert report.verdict == "infeasible" and report.certificate is None
    assert [(x.constraint, x.rows) for x in report.violations] == [
        ("k", ()),
        ("cannot_link", (0, 2)),
    ]


def test_minus_one_is_an_outlier_only_where_they_are_allowed():
    labels = ["a", "a", "a", "b", "b", "-1"]
    assert verify(LINE, labels).verdict == "infeasible"
    assert verify(LINE.replace(constraints=[Outliers(1)]), labels).cost == Fraction(5, 2)


@pytest.mark.parametrize(
    ("claim", "matches"),
    [
        ("0.67", True),
        (2 / 3, True),
        ("2/3", True),
        ("0.66", False),
        (1, False),
        ("667/1000", False),
    ],
)
def test_a_claimed_cost_may_be_rounded(claim, matches):
    report = verify(cc.Problem([0, 0, 1], 1), [0, 0, 0], claimed_cost=claim)
    assert report.verdict == "holds" and report.claimed_cost_matches == bool(report) == matches


def test_without_a_proof_it_is_undecided():
    problem = cc.Problem([[i % 3 * 1000 + i * 7 % 41, i * i % 43] for i in range(60)], 3)
    labels = [i % 3 for i in range(60)]
    problem = problem.replace(constraints=[cc.Balanced()], objective="kmedian")
    report = verify(problem, labels, method="enumerate", time_limit=0)
    assert report.verdict == "undecided" and "time limit" in report.reason


def test_centres_are_priced_as_they_stand_in_either_order():
    problem = LINE.replace(constraints=[cc.Sizes([2, 4])])
    for centers in (["0.5", "8.75"], ["8.75", "0.5"]):
        assert verify(problem, centers=centers).verdict == "holds"
    moved = verify(LINE, centers=[1, 12], epsilon="0.75")
    assert (moved.verdict, moved.cost) == ("holds", 7)
    assert verify(LINE, centers=[1, 11 + TINY]).verdict == "violated"
    assert verify(LINE, centers=[1]).verdict == "infeasible"
    assert verify(LINE.replace(constraints=[cc.MaxSize(2)]), centers=[1, 2]).verdict == "infeasible"


@pytest.mark.parametrize("objective", ["kmedoids", "kcenter"])
def test_irrational_costs_that_tie(objective):
    problem = cc.Problem(CORNERS, 2, objective=objective)
    for report in (
        verify(problem, [0, 0, 0, 1, 1]),
        verify(problem, centers=[[1, 1], [9, 0]]),
        verify(problem, centers=[[10, 1], [1, 1]]),
    ):
        assert (report.verdict, report.cost) == ("holds", None)
    assert verify(problem, centers=[[0, 0], [9, 0]]).verdict == "violated"
    assert verify(problem, centers=[[1, 1], ["9.5", "0.5"]]).verdict == "infeasible"


@pytest.mark.parametrize("objective", ["kl", "kmedian", "itakura_saito"])
@pytest.mark.parametrize("epsilon", [0, 1])
def test_the_best_centre_holds(objective, epsilon):
    problem = cc.Problem([1, 2, 3], 1, objective=objective)
    report = verify(problem, centers=[[2]], epsilon=epsilon)
    assert (report.verdict, report.priced_at) == ("holds", "named")
    assert verify(problem, centers=[[2 + TINY]]).verdict == "violated"
    assert verify(problem, centers=[[2 + TINY]], epsilon=1).verdict == "holds"


def test_the_ratio_is_enclosed_and_measuring_narrows_it():
    problem = cc.Problem([[x * 7 % 23, x * x % 19] for x in range(12)], 3)
    labels = [x % 3 for x in range(12)]
    quick, full = verify(problem, labels), verify(problem, labels, measure=True)
    ratio = full.cost / cc.solve(problem).objective
    assert quick.ratio_low <= ratio <= quick.ratio_high
    assert (full.verdict, full.ratio_low, full.ratio_high) == ("violated", ratio, ratio)
    assert verify(problem, [0] * 12).ratio_low is None
    with pytest.raises(cc.InputError, match="measure"):
        verify(problem, labels, gap="0.1")


def test_an_index_that_is_out_of_order_is_refused():
    problem, labels = cc.Problem([0, 1, 10, 11], 2), pd.Series([0, 1, 0, 1], index=[0, 2, 1, 3])
    for answer in (labels, labels.to_frame(), {"labels": labels, "sites": [0, 2]}):
        with pytest.raises(cc.InputError, match="sort_index"):
            verify(problem, answer)
    assert verify(problem, labels.sort_index())
    assert verify(problem, pd.Series(list("aabb"), index=[3, 5, 8, 9]))


@pytest.mark.parametrize("interrupt", [False, True])
@pytest.mark.parametrize(("labels", "verdict"), [("aaabbb", "undecided"), ("aaabbc", "infeasible")])
def test_pricing_that_is_stopped_keeps_the_violations(monkeypatch, interrupt, labels, verdict):
    def endless(*_):
        if interrupt:
            signal.raise_signal(signal.SIGINT)
        while True:
            poll()

    monkeypatch.setattr("ccexact.audit.priced.cost", endless)
    monkeypatch.setattr("ccexact.model.stopping.GRACE_SECONDS", 0)
    report = verify(LINE, list(labels), time_limit=None if interrupt else 0)
    assert (report.verdict, report.cost) == (verdict, None)
    assert (
        verdict == "infeasible" or ("interrupted" if interrupt else "time limit") in report.reason
    )


def test_a_violated_answer_shows_how_far_off_it_is(monkeypatch):
    # The exact method gets no time, so that local search alone has to find the figure.
    monkeypatch.setattr("ccexact.audit.verify.PATIENCE", 0)
    groups = np.arange(200) % 8
    points = 100 * np.eye(8, dtype=int)[groups] + np.random.default_rng(0).integers(
        9, size=(200, 8)
    )
    problem, labels = cc.Problem(points, 8), np.where(np.arange(200) < 30, (groups + 1) % 8, groups)
    ratio = kmeans_cost(points.tolist(), labels.tolist()) / kmeans_cost(
        points.tolist(), groups.tolist()
    )
    assert verify(problem, labels, jobs=1).ratio_low == ratio
    monkeypatch.setattr("ccexact.audit.verify.PATIENCE", 1000)
    assert ratio <= verify(problem, labels, jobs=1).ratio_high < float("inf")
