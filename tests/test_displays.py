"""Problems and answers show as a short table, decimals first, in which text stays text."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from bs4 import BeautifulSoup

import ccexact as cc

PROBLEM = cc.Problem([0, 0, 1, 9], 2, [cc.CannotLink([(0, 3)])])


def cells(answer):
    rows = BeautifulSoup(answer._repr_html_(), "html.parser").find_all("tr")
    return {row.th.get_text(): row.td.get_text() for row in rows}


@pytest.mark.parametrize(
    ("make", "name", "text"),
    [
        (lambda: PROBLEM, "rows", "4"),
        (lambda: cc.solve(PROBLEM), "cost", "0.6666666667 ≈ 2/3"),
        (lambda: cc.verify(PROBLEM, [0, 0, 1, 1]), "ratio", "48"),
        (lambda: cc.check(cc.solve(PROBLEM).certificate), "lower bound", "0.6666666666 ≈ 2/3"),
        (lambda: cc.feasible(PROBLEM.replace(k=1)), "status", "infeasible"),
        (lambda: cc.partition(PROBLEM, [0.5, 9]), "cost", "0.75 = 3/4"),
        (lambda: cc.approximate("cop-kmeans", PROBLEM), "guarantee", "none"),
    ],
)
def test_each_shows_the_same_in_a_notebook_and_as_text(make, name, text):
    answer = make()
    assert cells(answer)[name] == text
    assert f"{name} {text}".split() in map(str.split, str(answer).splitlines())


def test_many_rows_and_long_fractions_stay_short():
    n, long = 100_000, Fraction(10**5000 + 1, 3 * 10**5000)
    problem = cc.Problem(np.arange(n), None, [cc.Sizes([100] * 1000), *[cc.MinSize(1)] * 50])
    result = replace(cc.solve(PROBLEM), problem=problem, labels=list(range(n)), objective=long)
    for answer in (problem, result, cc.Progress(0, long, long, 0)):
        assert len(repr(answer)) < 1500 and len(answer._repr_html_()) < 2000
    assert cells(result)["cost"] == "≈ 0.3333333333"


def test_a_rejected_certificate_shows_no_claim():
    certificate = cc.solve(PROBLEM).certificate
    certificate["claim"]["lower_bound"] = "5"
    shown = cells(cc.check(certificate))
    assert shown["certificate"] == "rejected" and not {"proves", "lower bound"} & set(shown)


def test_a_users_text_is_no_markup():
    color = "<b>$x$</b>"
    problem = cc.Problem([0, 1], 2, [cc.MinPerColor([color, "b"], {color: 1})])
    found = cc.verify(problem, [0, 1])
    assert color in cells(found)["broken"]
    assert "<b>" not in found._repr_html_() and "$x$" not in found._repr_html_()
