"""`generate` writes what `solve` reads, and `solve` answers the question."""

from pathlib import Path

import pytest

from ccexact.io.documents import read_instance
from ccexact.io.links import read_links, read_soft_links

TRIANGLE = "p edge 3 3\ne 1 2\ne 2 3\ne 1 3\n"


@pytest.mark.parametrize(
    ("arguments", "answer", "code"),
    [
        ("three-partition --items 4,4,4,4,5,5", "yes", 0),
        ("three-partition --items 4,4,4,4,4,6", "no", 0),
        ("sqrt-sum --left 10,11 --right 5,18", "yes", 0),
        ("sqrt-sum --left 2,8 --right 18", "no", 0),
        ("coloring g.col -k 3", "yes", 0),
        ("coloring g.col -k 2", "no", 1),
    ],
)
def test_solve_answers_a_generated_question(run, arguments, answer, code):
    made = run(f"generate {arguments} -o a.json --json", g_col=TRIANGLE)
    solved, decided = run("solve a.json --json"), run("solve a.json --decide --json")
    assert made.code == 0 and made.data["threshold"] == solved.data["threshold"]
    assert (solved.data["answer"], solved.code) == (answer, code)
    assert (decided.data["answer"], decided.code) == (answer, int(answer == "no"))


def test_a_family_writes_its_known_clustering(run):
    made = run("generate --json planted --separation 50 --seed 3 -o a.json --labels-out a.txt")
    assert run("solve a.json --json").data["objective"] == made.data["known"]["optimum"]
    assert run("verify a.json a.txt").code == 0
    assert "no threshold" in run("solve a.json --decide").err


def test_solutions_are_mapped_both_ways_and_drawn(run):
    line, formula = "generate planar-3sat f.cnf", "p cnf 2 2\n1 2 0\n-1 0\n"
    assert run(f"{line} --solution=-1,2 --labels-out a.txt", f_cnf=formula).code == 0
    assert run(f"{line} --labels a.txt --json").data["solution"] == [-1, 2]
    assert run(f"{line} --plot a.svg").code == 0
    assert "x1=0" in Path("a.svg").read_text() and "x2=1" in Path("a.svg").read_text()
    assert run(f"{line} --plot a.svg", f_cnf="p cnf 1 2\n1 0\n-1 0\n").code == 0
    assert "no satisfying assignment" in Path("a.svg").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("generate", "give a family"),
        ("generate planted", "give -o"),
        ("generate coloring -o a.json", "--random N"),
        ("generate planted -o a.json --links-out a.txt", "has no links"),
        ("generate planted -o a.txt", "must end in .json or .csv"),
        ("generate planted -o a.json --student", "needs --key"),
        ("generate coloring g.col --student --key k.json --solution 1,2,3", "no solution"),
        ("generate coloring g.col -o new/a.json --answer no", "proved not to be no"),
        ("generate coloring --random 3 -o a.json --answer no", "3 colours are enough"),
        ("generate coloring g.col -o a.csv --labels-out a.links.txt", "CSV form needs this name"),
        ("generate coloring g.col -o g.col", "also an input"),
        ("generate coloring none.col -o a.json", "cannot read"),
        ("generate coloring g.col -o a.json --solution 1,1,2", "same colour"),
        ("generate planar-3sat --random 2 -o a.json --plot a.bmp", "must end in .png"),
    ],
)
def test_a_bad_request_writes_nothing(run, line, cause):
    result = run(line, g_col=TRIANGLE)
    assert result.code == 2 and cause in result.err and result.err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["g.col"]


@pytest.mark.parametrize(
    ("family", "read"),
    [
        ("links --rate 0.5", read_links),
        ("links --rate 0.5 --penalty 1/3", read_soft_links),
        ("coloring --random 6", read_links),
    ],
)
def test_the_links_are_read_back_as_they_were(run, family, read):
    assert run(f"generate {family} -o a.json --links-out a.txt").code == 0
    problem = read_instance("a.json").problem
    assert problem.replace(constraints=read("a.txt", problem.n)) == problem


def test_an_answer_that_is_not_proved_in_time_writes_nothing(run):
    made = run("generate bisection --random 8 --answer no --time-limit 0 -o a.json")
    assert made.code == 3 and "not proved" in made.out and not Path("a.json").exists()


def test_feasible_draws_the_conflict(run):
    run("generate coloring g.col -k 2 -o a.json", g_col=TRIANGLE)
    assert run("feasible a.json --plot new/a.svg").code == 1
    assert "3 cannot-links in conflict" in Path("new/a.svg").read_text()
