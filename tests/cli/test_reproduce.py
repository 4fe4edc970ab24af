"""`ccexact reproduce`: the list, the table, the figures and the exit codes."""

from fractions import Fraction
from pathlib import Path

import pytest

from ccexact.cli.commands import reproduce
from ccexact.lessons import lesson_names
from ccexact.lessons.topics import l_diversity


def test_without_a_lesson_it_lists_them(run):
    assert [x["lesson"] for x in run("reproduce --json").data["lessons"]] == list(lesson_names())
    assert "r-gather loses locality" in run("reproduce").out


def test_the_guide_shows_the_real_table(run):
    guide = (Path(__file__).parents[2] / "docs" / "lessons.md").read_text(encoding="utf-8")
    done = run("reproduce r-gather --plot a.svg")
    assert done.code == 0 and guide.split("```")[3] in done.out
    assert "Voronoi boundary" in Path("a.svg").read_text(encoding="utf-8")


def test_corrected_is_explained_where_it_occurs(run):
    assert reproduce.CORRECTED in run("reproduce r-gather").out
    assert "corrected" not in run("reproduce l-diversity").out


def test_json_has_exact_values(run):
    data = run("reproduce planar-3sat --json").data
    assert (data["verdict"], data["figure"]) == ("confirmed", None)
    assert Fraction(data["claims"][3]["obtained"]) == Fraction(23477, 675)


def test_the_sweep_is_animated(run):
    assert run("reproduce bitangent-sweep --plot a.gif").code == 0
    assert Path("a.gif").read_bytes().startswith(b"GIF")


def test_all_draws_each_lesson_and_fails_if_one_does(run, monkeypatch):
    monkeypatch.setattr(reproduce, "lesson_names", lambda: ("l-diversity", "median-outside"))
    monkeypatch.setattr(l_diversity, "FIRST_TABLE", l_diversity.SECOND_TABLE)
    done = run("reproduce --all --plot-dir . --json")
    assert done.code == 1
    assert [x["verdict"] for x in done.data["lessons"]] == ["failed", "confirmed"]
    assert sorted(map(str, Path().iterdir())) == ["l-diversity.png", "median-outside.png"]


def test_no_time_gives_no_claim_and_no_figure(run):
    done = run("reproduce r-gather --time-limit 0 --plot a.png")
    assert done.code == 3 and "undecided" in done.out and "not written" in done.err
    assert not Path("a.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gather", "choose from r-gather, l-diversity"),
        ("iris --all", "not allowed"),
        ("iris --plot a.gif", "must end in"),
        ("iris --time-limit soon", "time limit"),
        ("--all --plot a.png", "needs one lesson"),
        ("--plot-dir .", "needs a lesson"),
    ],
)
def test_bad_usage_is_one_line(run, words, cause):
    done = run(f"reproduce {words}")
    assert done.code == 2 and cause in done.err and done.err.count("\n") == 1
