"""A bicriteria promise lets an answer break so much and no more, against the strict optimum."""

import json
import math
import shlex
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import ccexact as cc
from ccexact.audit import audit
from ccexact.audit.allowance import read_allowance
from ccexact.audit.answers import read_answer
from ccexact.audit.pricing import price
from tests.brute import kmeans_cost, partitions

POINTS = [0, 1, 2, 3, 10, 11]
COLORS, LOADS = list("aaabab"), [1, 2, 1, 3, 2, 1]
NATURAL = [0, 0, 0, 0, 1, 1]
EQUAL = cc.Problem(POINTS, 2, [cc.MaxSize(3)])


def count(rows, color):
    return sum(COLORS[i] == color for i in rows)


# Each constraint, and for the rows of cluster c its values with their lower and upper bounds.
BOUNDS = [
    (cc.Sizes([1, 5]), lambda rows, c: [(len(rows), 1 + 4 * c, 1 + 4 * c)]),
    (cc.Balanced(), lambda rows, c: [(len(rows), 3, 3)]),
    (cc.MaxLoad(LOADS, [3, 7]), lambda rows, c: [(sum(LOADS[i] for i in rows), 0, 3 + 4 * c)]),
    (cc.MinLoad(LOADS, 5), lambda rows, c: [(sum(LOADS[i] for i in rows), 5, math.inf)]),
    (cc.MinPerColor(COLORS, {"a": 2}), lambda rows, c: [(count(rows, "a"), 2, math.inf)]),
    (
        cc.Fair(COLORS, 0),
        lambda rows, c: [
            (count(rows, x), len(rows) * share, len(rows) * share)
            for x, share in (("a", Fraction(2, 3)), ("b", Fraction(1, 3)))
        ],
    ),
]


@pytest.mark.parametrize(("rule", "bounds"), BOUNDS)
@pytest.mark.parametrize(("amount", "factor"), [(1, 1), (0, "3/2"), ("1/3", "5/4")])
def test_exactly_the_answers_within_the_allowance_pass(rule, bounds, amount, factor):
    problem, allowance = cc.Problem(POINTS, 2, [rule]), read_allowance(amount, factor, None)
    amount, factor = Fraction(amount), Fraction(factor)

    def allowed(labels):
        groups = [np.flatnonzero(np.equal(labels, c)) for c in (0, 1)]
        values = [x for c, rows in enumerate(groups) for x in bounds(rows, c)]
        within = (low / factor - amount <= x <= high * factor + amount for x, low, high in values)
        return all(map(len, groups)) and all(within)

    for labels in (x for x in partitions(6) if max(x) == 1):
        priced = price(problem, read_answer(problem, labels), allowance)
        assert (not priced.violations) == (allowed(labels) or allowed([1 - x for x in labels]))
        assert priced.cost.value == kmeans_cost([[x] for x in POINTS], labels)
    least = min(
        sum((x - centers[c]) ** 2 for x, c in zip(POINTS, labels, strict=True))
        for labels in filter(allowed, product((0, 1), repeat=6))
        for centers in ((1, 9), (9, 1))
    )
    assert price(problem, read_answer(problem, {"centers": [1, 9]}), allowance).cost.value == least


def test_the_cost_is_compared_with_the_strict_optimum():
    strict = cc.verify(EQUAL, NATURAL)
    assert (strict.verdict, strict.largest_violations) == ("infeasible", {"max_size": 1})
    found = cc.verify(EQUAL, NATURAL, allow_violation=1, measure=True)
    assert (found.verdict, found.violations) == ("holds", strict.violations)
    assert found.ratio_low == found.ratio_high == Fraction(11, 80)
    assert cc.verify(EQUAL, NATURAL, allow_factor="1.33").verdict == "infeasible"
    dear = cc.verify(EQUAL, [0, 1, 0, 0, 0, 1], allow_factor="4/3")
    assert (dear.verdict, dear.better_labels) == ("violated", [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("allowed", "verdict"),
    [(3, "holds"), ("k+1", "holds"), ("1.5k", "holds"), ("1.4k", "infeasible"), (2, "infeasible")],
)
def test_more_centres(allowed, verdict):
    problem = cc.Problem(POINTS, 2, objective="kmedoids")
    for answer in ([0, 0, 1, 1, 2, 2], {"sites": [0, 2, 4]}):
        found = cc.verify(problem, answer, allow_centers=allowed, measure=True)
        assert found.verdict == verdict and found.largest_violations == {"k": 1}
        assert verdict != "holds" or found.ratio_high == Fraction(3, 5)


def test_outliers_are_loosened_only_by_name():
    problem, labels = (
        EQUAL.replace(constraints=[cc.MaxSize(3), cc.Outliers(1)]),
        [0, 0, 1, 1, -1, -1],
    )
    assert cc.verify(problem, labels, allow_violation=5).verdict == "infeasible"
    assert cc.verify(problem, labels, allow_factor={"outliers": 2}).verdict == "holds"
    assert cc.verify(problem, labels, allow_violation="max-size=0,outliers=1").verdict == "holds"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"allow_violation": -1}, "at least 0"),
        ({"allow_factor": "0.5"}, "at least 1"),
        ({"allow_factor": {"fair": 2}}, "name one of max_size"),
        ({"allow_centers": 1}, "below k"),
        ({"allow_centers": "k2"}, "like 2k"),
        ({"allow_centers": 3, "problem": cc.Problem(POINTS, 2, [cc.Sizes([3, 3])])}, "lists"),
        ({"allow_violation": 1, "problem": cc.Problem(POINTS, 2)}, "no bound on a size"),
    ],
)
def test_an_allowance_without_a_meaning(settings, cause):
    with pytest.raises(cc.InputError, match=cause):
        cc.verify(**{"problem": EQUAL, "labels": NATURAL} | settings)


def unbalanced(problem, seed):
    return [NATURAL, [0, 1, 0, 0, 0, 1], [0, 0, 0, 0, 0, 1]][seed % 3]


def test_an_audit_measures_and_replays_its_allowance(tmp_path):
    found = audit(unbalanced, EQUAL, trials=3, allow_violation=1)
    assert [run.outcome for run in found.runs] == ["held", "violated", "infeasible"]
    assert found.to_json()["largest_violations"] == {"max_size": "2"}
    path = found.save(found.cases[0], tmp_path)
    record = json.loads(path.with_suffix(".run.json").read_text())
    assert (record["format"], record["promise"]["allow_violation"]) == ("ccexact-audit-case/2", "1")
    assert "--allow-violation=1" in shlex.split(record["replay"])


def test_runs_below_the_optimum_count_in_an_expectation():
    def natural(problem, seed):
        return [0, 0, 0, 0, 1, 1]

    found = audit(natural, EQUAL, expectation=True, max_ratio=1, allow_violation=1, trials=30)
    assert (
        found.verdict == "supported" and found.interval[0] <= Fraction(11, 80) <= found.interval[1]
    )


def test_loosened_balance_is_among_the_rows_that_are_kept():
    points = [0, 1, 2, 10, 11, 12, 100, 200, 300, 400]
    problem = cc.Problem(points, 2, [cc.Balanced(), cc.Outliers(4)])
    found = cc.verify(problem, centers=[1, 11], allow_violation=1, jobs=1)
    assert (found.verdict, found.cost) == ("holds", 4)


@pytest.mark.parametrize("constraints", [[], [cc.MinSize(2)]])
def test_a_spare_centre_need_not_serve_a_row(monkeypatch, constraints):
    problem = cc.Problem([0, 1, 10, 11], 2, constraints)
    options = {"centers": [0.5, 1000, 10.5], "allow_centers": 3, "jobs": 1}
    found = cc.verify(problem, **options)
    assert (found.verdict, found.cost, found.labels) == ("holds", 1, [0, 0, 1, 1])
    monkeypatch.setattr("ccexact.audit.at_centers.MAX_CHOICES", 1)
    assert cc.verify(problem, **options).verdict == "undecided"


def test_no_outliers_cannot_be_loosened():
    problem = cc.Problem([0, 1, 99], 1, [cc.Outliers(0)])
    with pytest.raises(cc.InputError, match="no bound on 'outliers'"):
        cc.verify(problem, [0, 0, -1], allow_violation="outliers=1")
