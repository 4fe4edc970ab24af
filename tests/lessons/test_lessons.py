"""Every lesson's notebook runs and confirms its claims, and a wrong or unproved claim shows."""

import ast
import pickle
import re
import sys
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from itertools import permutations
from pathlib import Path

import nbformat
import numpy as np
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient

import ccexact as cc
from ccexact.lessons import (
    Claim,
    Claims,
    lesson_names,
    lesson_parameters,
    lloyd,
    optima,
    write_notebook,
)
from ccexact.lessons.catalog import TOPICS
from ccexact.model.stopping import limited
from ccexact.plot import new_figure

ERRATA = {"r-gather", "separation", "planar-3sat"}
QUICKER = {"iris": {"k": 3}, "separation": {"powers": [2, 3]}}
PUBLIC = {f"ccexact{x}" for x in ("", ".approx", ".audit.lemmas", ".generate", ".lessons", ".plot")}


def read_notebook(folder, name, **parameters):
    write_notebook(name, folder / "a.ipynb", **parameters)
    notebook = nbformat.read(folder / "a.ipynb", as_version=4)
    nbformat.validate(notebook)
    return notebook


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def execute(cells):
    variables = {"__name__": "__main__"}
    for cell in cells:
        exec(cell, variables)
    return variables


def imported_names(code):
    """Each pair of a module and a name that the code imports, or takes from `cc`."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, x.name) for x in node.names)
        elif isinstance(node, ast.Import):
            yield from ((x.name, None) for x in node.names)
        elif isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if getattr(node.value, "id", None) == "cc":
                yield "ccexact", node.attr


def the_expectation_is_that_of_all_ordered_draws(found, axes):
    points, expectation = np.array(found["points"]), Fraction(0)
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    for a, b, c in permutations(range(len(points)), 3):
        second, third = squares[a], squares[[a, b]].min(axis=0)
        chance = Fraction(int(second[b] * third[c]), int(9 * second.sum() * third.sum()))
        expectation += chance * int(squares[[a, b, c]].min(axis=0).sum())
    assert found["at_start"] == expectation / found["optimum"]


def each_cheat_is_refused_for_its_own_reason(found, axes):
    causes = ("cost more", "does not reach", "no more rows", "another problem")
    for cause, report in zip(causes, found["reports"].values(), strict=True):
        assert cause in report.reason


def the_curves_are_named_and_leave_the_frame(found, axes):
    axes[0].figure.draw_without_rendering()
    for ax in axes:
        assert ax.get_legend().get_texts()[-1].get_text() == "separating curve"
        ends = ax.collections[-1].get_paths()[0].vertices[[0, -1]]
        assert not any(ax.viewLim.contains(*end) for end in ends)


def the_contours_are_closed(found, axes):
    for path in axes[0].collections[0].get_paths():
        assert np.allclose(path.vertices[0], path.vertices[-1])


def the_centroid_and_the_bits_match_the_sums(found, axes):
    lines = {line.get_label(): line for line in axes[0].lines}
    [(x, y)] = lines["centroid: least cost"].get_xydata()
    assert 18 < x < 18.001 and y <= min(lines["cost"].get_ydata())
    # √10 + √11 − √5 − √18 is 0.000194, between 2^-13 and 2^-12.
    assert found["by_digits"]([10, 11], [5, 18]) == ("yes", 13)
    assert found["by_digits"]([5, 18], [10, 11]) == ("no", 13)


def no_link_crosses_a_name(found, axes):
    axes[0].figure.draw_without_rendering()
    for ax in axes:
        [links] = [x for x in ax.collections if "link" in x.get_label()]
        paths = [ax.transData.transform_path(path) for path in links.get_paths()]
        boxes = [x.get_window_extent() for x in ax.texts if x.get_text() in "abcd"]
        assert len(boxes) == 4
        assert not any(path.intersects_bbox(box, filled=False) for path in paths for box in boxes)


def the_phases_have_one_scale(found, axes):
    assert len(axes) == 3 and len({(ax.get_xlim(), ax.get_ylim()) for ax in axes}) == 1


FURTHER_CHECKS = {
    "lloyd": the_expectation_is_that_of_all_ordered_draws,
    "certificate": each_cheat_is_refused_for_its_own_reason,
    "separation": the_curves_are_named_and_leave_the_frame,
    "median-outside": the_contours_are_closed,
    "sqrt-sum": the_centroid_and_the_bits_match_the_sums,
    "dead-ends": no_link_crosses_a_name,
    "doubling": the_phases_have_one_scale,
}


@pytest.mark.parametrize("name", lesson_names())
def test_a_notebook_confirms_its_claims_and_draws_with_public_names(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = read_notebook(tmp_path, name, **QUICKER.get(name, {}))
    cells = code_of(notebook)
    assert notebook.cells[1].metadata.tags == ["parameters"] and "seed = " in cells[0]
    assert not re.search(r"\btalk\b|reproduce\(", " ".join(x.source for x in notebook.cells))
    for module, item in imported_names("\n".join(cells)):
        if module.startswith("ccexact"):
            assert module in PUBLIC and item in (None, *import_module(module).__all__)
        else:
            assert module.split(".")[0] in {*sys.stdlib_module_names, "matplotlib", "numpy"}

    pyplot.switch_backend("agg")
    found = execute(cells)
    axes = pyplot.gcf().axes
    claims = list(found["claims"])
    expected = {"confirmed", "corrected"} if name in ERRATA else {"confirmed"}
    assert {claim.verdict for claim in claims} == expected
    # A repeated statement would replace an earlier claim.
    assert len(claims) >= "".join(cells).count("claims.add(")
    assert not any(isinstance(x, float) for c in claims for x in (c.obtained, c.claimed))
    assert len(axes) == found["panels"]
    assert all(ax.get_title() and (ax.has_data() or ax.tables or ax.texts) for ax in axes)
    if name in FURTHER_CHECKS:
        FURTHER_CHECKS[name](found, axes)
    pyplot.close("all")


def test_a_real_kernel_shows_the_table_and_the_figure(tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(cc.__file__).parents[1]))
    notebook = read_notebook(tmp_path, "sqrt-sum", left=[3, 3], right=[12])
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    *_, table, figure = (
        x.data for cell in notebook.cells for x in cell.get("outputs", ()) if "data" in x
    )
    assert re.search(
        r"given lists: is the centroid above h\? +no +no +confirmed", table["text/plain"]
    )
    assert "image/png" in figure


def test_a_student_who_moves_the_clause_point_sees_a_failed_claim(tmp_path):
    cells = code_of(read_notebook(tmp_path, "planar-3sat"))[:3]
    found = execute(cell.replace("(173, 30)", "(174, 30)") for cell in cells)
    assert "failed" in str(found["claims"])


def test_the_same_lesson_gives_the_same_notebook_with_its_values_first(tmp_path):
    first, second = (read_notebook(tmp_path, "simplex-lemma", epsilon=0.3, seed=9) for _ in "12")
    found = execute(code_of(first)[:1])
    assert first == second
    assert (found["epsilon"], found["dimensions"], found["seed"]) == (Fraction(3, 10), 100, 9)


@pytest.mark.parametrize(
    ("name", "parameters", "verdict"),
    [
        ("r-gather", {"r": 1}, "not shown"),
        ("integrality-gap", {"opening_cost": 100}, "not shown"),
        ("l-diversity", {"diversity": 4, "seed": 5}, "not shown"),
        ("lloyd", {"width": 10**6, "k": 2, "size": 2}, "not shown"),
        ("list-bound", {"m": 2}, "not shown"),
        ("doubling", {"n": 10, "k": 6, "seed": 2**32 - 1}, "confirmed"),
        ("sqrt-sum", {"left": [1], "right": [1]}, "confirmed"),
    ],
)
def test_an_extreme_input_fails_no_claim_and_says_what_it_does_not_show(name, parameters, verdict):
    lesson = cc.reproduce(name, time_limit=None, **parameters)
    assert lesson.verdict == verdict and len(lesson.plot(new_figure(lesson.panels)[1]))


@pytest.mark.parametrize("name", lesson_names())
def test_every_parameter_has_a_range_that_is_enforced(name):
    *parameters, seed = lesson_parameters(name)
    assert parameters and seed.name == "seed"
    for x in parameters:
        low, high = map(Fraction, re.search(r"from ([\d/]+) to ([\d/]+)", x.help).groups())
        step = Fraction(1, 1000) if isinstance(x.default, Fraction) else 1
        for value in (low - step, high + step, "many"):
            with pytest.raises(cc.InputError, match=x.name):
                cc.reproduce(name, **{x.name: str(value)})


def test_the_seed_changes_the_input_and_a_lesson_can_be_pickled():
    first, other = (cc.reproduce("certificate", seed=x, time_limit=None) for x in (1, 2))
    copy = pickle.loads(pickle.dumps(first))
    assert copy.claims == first.claims != other.claims
    assert copy.plot(new_figure(2)[1])[0].get_title()
    with pytest.raises(cc.InputError, match="axes, not 0"):
        copy.plot([])


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (Claim("", Fraction(1, 3), "≈", Decimal("0.333")), "confirmed"),
        (Claim("", Fraction(1, 3), "≈", Decimal("0.3330")), "failed"),
        (Claim("", 1 + Fraction(1, 10**40), "≤", 1), "failed"),
        (Claim("", 1, "<", 1), "failed"),
        (Claim("", 1, "<", 1, example=True), "not shown"),
        (Claim("", 2, "=", 0, erratum=True), "corrected"),
        (Claim("", 0, "=", 0, erratum=True), "failed"),
        (Claim("", 0, "=", 0, erratum=True, example=True), "not shown"),
        (Claim("", None, "=", 0, erratum=True), "undecided"),
        (Claim("", "undecided", "=", "holds"), "undecided"),
    ],
)
def test_a_verdict_follows_from_the_values(claim, verdict):
    assert claim.verdict == verdict


def test_the_guide_has_every_lesson_in_order_with_its_parameters():
    guide = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")
    table = guide.partition("## The lessons")[2].partition("## ")[0]
    rows = [re.findall("`(.*?)`", line) for line in table.splitlines() if line.startswith("| `")]
    assert rows == [[x, *(p.name for p in lesson_parameters(x)[:-1])] for x in lesson_names()]
    assert sorted(lesson_names()) == sorted(
        x.stem.replace("_", "-") for x in TOPICS.glob("[a-z]*.py")
    )


def test_lloyd_keeps_a_centre_that_has_no_points():
    assert lloyd([(0,), (1,), (9,), (10,)], [(99,), (0,), (1,)]) == [1, 1, 2, 2]


def test_a_lesson_keeps_the_claims_that_came_before_a_missing_proof(monkeypatch):
    def solve(problem, seed):
        found = cc.solve(problem)
        return replace(found, status="feasible", reason="it gave up") if problem.n > 4 else found

    monkeypatch.setattr(optima, "solve", solve)
    lesson = cc.reproduce("lloyd", time_limit=None)
    assert (lesson.verdict, lesson.reason, len(lesson.claims)) == ("undecided", "it gave up", 3)
    with pytest.raises(cc.InputError, match="no figure"):
        lesson.plot()


def test_no_claim_is_made_after_the_time_limit():
    with limited(0), pytest.raises(optima.Unproved):
        Claims().add("a count from a run that was cut short", 0, ">", 0)
    lesson = cc.reproduce("farthest-first", time_limit=0)
    assert lesson.verdict == "undecided" and not lesson.claims


def test_an_optimum_counts_only_if_its_certificate_checks(monkeypatch):
    monkeypatch.setattr(optima, "solve", lambda x, **_: replace(cc.solve(x), proof=list))
    with pytest.raises(AssertionError, match="rejects"):
        cc.reproduce("r-gather")


def test_ctrl_c_in_a_search_ends_the_lesson(monkeypatch):
    monkeypatch.setattr(optima, "solve", lambda x, **_: replace(cc.solve(x), interrupted=True))
    with pytest.raises(KeyboardInterrupt):
        cc.reproduce("r-gather")
