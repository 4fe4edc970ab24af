"""Every lesson confirms its claims and draws them, and a wrong or unproved claim shows."""

import pickle
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from pkgutil import iter_modules

import numpy as np
import pytest

import ccexact as cc
from ccexact.lessons import Claim, lesson_names, prover, reproduce, topics
from ccexact.lessons.topics import iris, planar_3sat, sqrt_sum
from ccexact.plot import new_figure

ERRATA = {"r-gather", "separation", "planar-3sat"}


@pytest.fixture(autouse=True)
def fewer_iris_optima(monkeypatch):
    monkeypatch.setattr(iris, "PUBLISHED", {3: iris.PUBLISHED[3]})


@pytest.mark.parametrize("name", lesson_names())
def test_a_lesson_confirms_its_claims_and_fills_its_panels(name):
    lesson = pickle.loads(pickle.dumps(reproduce(name, time_limit=None)))
    expected = {"confirmed", "corrected"} if name in ERRATA else {"confirmed"}
    assert {claim.verdict for claim in lesson.claims} == expected
    assert lesson.verdict == "confirmed" and lesson.text and lesson.source
    assert not any(isinstance(x, float) for c in lesson.claims for x in (c.obtained, c.claimed))
    assert not any("beside" in claim.statement for claim in lesson.claims)
    axes = lesson.plot(new_figure(lesson.experiment.panels)[1])
    assert all(ax.get_title() and (ax.has_data() or ax.tables) for ax in axes)
    with pytest.raises(cc.InputError, match="axes, not 0"):
        lesson.plot([])


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (Claim("", Fraction(1, 3), "≈", Decimal("0.333")), "confirmed"),
        (Claim("", Fraction(1, 3), "≈", Decimal("0.3330")), "failed"),
        (Claim("", 1 + Fraction(1, 10**40), "≤", 1), "failed"),
        (Claim("", 1, "<", 1), "failed"),
        (Claim("", 2, "=", 0, erratum=True), "corrected"),
        (Claim("", 0, "=", 0, erratum=True), "failed"),
        (Claim("", None, "=", 0, erratum=True), "undecided"),
    ],
)
def test_a_verdict_follows_from_the_values(claim, verdict):
    assert claim.verdict == verdict


def test_the_course_has_every_lesson_in_the_order_of_the_guide():
    guide = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")
    table = guide.partition("## The lessons")[2].partition("## ")[0]
    assert tuple(re.findall(r"^\| `(.*?)`", table, re.MULTILINE)) == lesson_names()
    assert sorted(lesson_names()) == sorted(
        x.name.replace("_", "-") for x in iter_modules(topics.__path__)
    )


def panels(name):
    lesson = reproduce(name, time_limit=None)
    figure, axes = new_figure(lesson.experiment.panels)
    lesson.plot(axes)
    figure.draw_without_rendering()
    return axes


def test_the_separating_curves_are_named_and_leave_the_frame():
    for ax in panels("separation"):
        assert ax.get_legend().get_texts()[-1].get_text() == "separating curve"
        ends = ax.collections[-1].get_paths()[0].vertices[[0, -1]]
        assert not any(ax.viewLim.contains(*end) for end in ends)


def test_the_contours_around_the_median_are_closed():
    for path in panels("median-outside")[0].collections[0].get_paths():
        assert np.allclose(path.vertices[0], path.vertices[-1])


def test_the_centroid_is_marked_at_the_least_cost():
    lines = {line.get_label(): line for line in panels("sqrt-sum")[0].lines}
    [(x, y)] = lines["centroid: least cost"].get_xydata()
    assert 18 < x < 18.001 and y <= min(lines["cost"].get_ydata())


def test_no_link_crosses_a_name():
    for ax in panels("dead-ends"):
        [links] = [x for x in ax.collections if "link" in x.get_label()]
        paths = [ax.transData.transform_path(path) for path in links.get_paths()]
        boxes = [text.get_window_extent() for text in ax.texts]
        assert len(boxes) == 4
        assert not any(path.intersects_bbox(box, filled=False) for path in paths for box in boxes)


def test_a_moved_clause_point_fails_the_lesson(monkeypatch):
    monkeypatch.setattr(planar_3sat, "Z", (Fraction(5, 2), Fraction(174, 30)))
    assert reproduce("planar-3sat").verdict == "failed"


def test_iris_fails_on_a_wrong_last_digit_and_is_undecided_without_a_proof(monkeypatch):
    def solve(problem, time_limit):
        return cc.solve(problem, time_limit=0 if problem.k == 4 else None)

    monkeypatch.setattr(prover, "solve", solve)
    monkeypatch.setattr(iris, "PUBLISHED", {3: Decimal("78.85144142"), 4: Decimal("57.22847321")})
    verdicts = [claim.verdict for claim in reproduce("iris", time_limit=None).claims]
    assert verdicts == ["confirmed", "failed", "undecided"]


def test_an_optimum_counts_only_if_its_certificate_checks(monkeypatch):
    monkeypatch.setattr(prover, "solve", lambda x, **_: replace(cc.solve(x), proof=list))
    with pytest.raises(AssertionError, match="rejects"):
        reproduce("r-gather")


def test_ctrl_c_in_a_search_ends_the_lesson(monkeypatch):
    monkeypatch.setattr(prover, "solve", lambda x, **_: replace(cc.solve(x), interrupted=True))
    with pytest.raises(KeyboardInterrupt):
        reproduce("r-gather")


def test_the_bits_needed_match_the_distance_between_the_sums():
    # √10 + √11 − √5 − √18 is 0.000194, between 2^-13 and 2^-12.
    assert sqrt_sum._by_intervals([10, 11], [5, 18]) == ("yes", 13)
    assert sqrt_sum._by_intervals([5, 18], [10, 11]) == ("no", 13)
