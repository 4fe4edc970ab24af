"""`ccexact reproduce`: the list, the table, the figures, the notebooks and the exit codes."""

from fractions import Fraction
from pathlib import Path

import pytest

from ccexact.cli.commands import reproduce
from ccexact.lessons import claims, lesson_names


def test_without_a_lesson_it_lists_them_with_their_parameters(run):
    lessons = run("reproduce --json").data["lessons"]
    assert [x["lesson"] for x in lessons] == list(lesson_names())
    assert [x["default"] for x in lessons[3]["parameters"]] == [3, "2", 0]
    out = run("reproduce").out
    assert "r-gather loses locality" in out and "--left 10,11" in out and "from 1 to 21" in out


def test_r_gather_gives_the_table_that_was_released(run):
    done = run("reproduce r-gather --plot a.svg")
    assert done.code == 0 and "1287843/220  1287843/220  confirmed" in done.out
    assert "corrected: the source" in done.out and "not shown" not in done.out
    assert "Voronoi boundary" in Path("a.svg").read_text(encoding="utf-8")


def test_both_ways_of_giving_parameters_reach_the_lesson_and_its_notebook(run):
    line = "integrality-gap --opening-cost 1.5 --param seed=2 --notebook new/a.ipynb --json"
    data = run(f"reproduce {line}").data
    assert data["parameters"] == {"sites": 3, "opening_cost": "3/2", "seed": 2}
    assert (data["figure"], data["notebook"]) == (None, "new/a.ipynb")
    assert Fraction(data["claims"][2]["obtained"]) == Fraction(21, 4)
    assert "opening_cost = Fraction(3, 2)" in Path("new/a.ipynb").read_text(encoding="utf-8")


def test_the_sweep_is_animated(run):
    assert run("reproduce bitangent-sweep -n 7 -m 1 --plot a.gif").code == 0
    assert Path("a.gif").read_bytes().startswith(b"GIF")


def test_all_writes_each_lesson_and_fails_if_one_does(run, monkeypatch):
    monkeypatch.setattr(reproduce, "lesson_names", lambda: ("list-bound", "certificate"))
    monkeypatch.setitem(claims.RELATIONS, "≥", lambda a, b: False)
    done = run("reproduce --all --seed 4 --plot-dir . --notebook-dir . --json")
    assert done.code == 1
    assert [x["verdict"] for x in done.data["lessons"]] == ["failed", "confirmed"]
    assert sorted(x.suffix for x in Path().iterdir()) == [".ipynb", ".ipynb", ".png", ".png"]


def test_no_time_gives_no_claim_and_no_figure(run):
    done = run("reproduce r-gather --time-limit 0 --plot a.png")
    assert done.code == 3 and "raise --time-limit" in done.out and "not written" in done.err
    assert not Path("a.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gather", "r-gather, l-diversity"),
        ("iris --all", "not allowed"),
        ("iris --plot a.gif", "must end in"),
        ("iris --notebook a.py", "must end in .ipynb"),
        ("iris --time-limit soon", "time limit"),
        ("iris --width 3", "no parameter 'width'; it has k, seed"),
        ("iris --param width=3", "no parameter 'width'; it has k, seed"),
        ("iris -k 3 --param k=4", "twice"),
        ("iris --seed -1", "seed"),
        ("sqrt-sum --left 1,2,3,4,5,6,7,8,9", "1 to 8 numbers"),
        ("--all --plot a.png", "needs one lesson"),
        ("--all --notebook a.ipynb", "use --notebook-dir"),
        ("--all -k 2", "needs one lesson"),
        ("--plot-dir .", "needs a lesson"),
    ],
)
def test_bad_usage_is_one_line(run, words, cause):
    done = run(f"reproduce {words}")
    assert done.code == 2 and cause in done.err and done.err.count("\n") == 1
