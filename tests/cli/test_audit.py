"""The audit command, its page, and the commands that replay a run."""

import html
import json
import re
import shlex
from pathlib import Path

import pytest

from ccexact.cli import main

HALVES = "def run(problem, seed):\n    return [i * 2 // problem.n for i in range(problem.n)]\n"


def test_names_stay_text_and_the_page_replays_its_worst_run(run, capsys):
    name = "-<b>$(a) 'b'.csv"
    Path(name).write_text("<i>x,$\\y$\n0,0\n9,0\n1,0\n8,1\n")
    Path("<s>.py").write_text(HALVES.replace("    return", "    assert seed, '<u>'\n    return"))
    options = ["--sizes", "2,2", "--header", "--trials", "2", "--report", "r.html", "--json"]
    assert main(["audit", "<s>.py:run", *options, "--", name]) == 1
    first, page = json.loads(capsys.readouterr().out), Path("r.html").read_text(encoding="utf-8")
    assert [first[key] for key in ("trials", "violated", "errors")] == [2, 1, 1]
    assert not re.search(r"<(b|i|s|u|script)>|(src|href)=\"(?!data:)", page)
    assert page.count("<img") == 2 and "&lt;u&gt;" in page
    assert html.escape(name) in re.sub("</?span>", "", page)
    words = shlex.split(html.unescape(re.search("<pre>(.*)</pre>", page)[1]))
    assert main([*words[1:], "--json"]) == 1
    again = json.loads(capsys.readouterr().out)
    assert (again["trials"], again["worst_ratio"]) == (1, first["worst_ratio"])
    assert first["worst_ratio"] == "131/3"


def test_a_search_needs_no_data(run):
    line = "audit a.py:run --sizes 3,3 --search --search-steps 8 --trials 1 --json"
    found = run(line, a_py=HALVES)
    small = found.data["counterexample"]
    assert (found.code, found.data["verdict"]) == (1, "violated") and small["n"] <= 4
    assert small["path"] in small["replay"]
    assert run(f"verify {small['path']} {small['path'].replace('.json', '.run.json')}").code == 1


def test_a_built_in_on_a_family(run):
    line = "audit constant --family planted --points 6 -k 2 --instances 2 --trials 6 --ratio 50"
    found = run(f"{line} --probability 0.5 --json")
    assert (found.code, found.data["verdict"], found.data["held"]) == (0, "supported", 12)
    again = run(found.data["worst"]["replay"].removeprefix("ccexact ") + " --json")
    assert again.data["worst"]["digest"] == found.data["worst"]["digest"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give ALGORITHM"),
        ("a.py:run", "give DATA"),
        ("a.py:run a.csv --family planted", "not both"),
        ("a.py:run a.csv -k 2 --instances 3", "needs --family"),
        ("a.py:run a.csv -k 2 --param x=1", "built-in"),
        ("constant a.csv -k 2 --param x=1", "no parameter"),
        ("a.py:run a.csv -k 2 --report b.csv", "must end in .html or .htm"),
        ("a:run absent.csv -k 2 --report a.py", "must end in .html or .htm"),
        ("a.py:run a.html -k 2 --report a.html", "also an input"),
        ("a.py a.csv -k 2", "a.py:FUNCTION"),
        ("os:getenv a.csv -k 2 --param x", "takes NAME=VALUE"),
        ("os.path:basename a.csv -k 2", "must take two arguments: (problem, seed)"),
        ("a.py:run --family coloring", "--family-param random=N"),
        ("--command absent a.csv -k 2", "not a program"),
        ("--command 'a a.csv -k 2", "cannot be read"),
    ],
)
def test_bad_usage(run, line, cause):
    found = run(f"audit {line}", a_py=HALVES, a_csv="0\n1\n3\n", a_html="0\n1\n")
    assert found.code == 2 and cause in found.err


def test_the_summary_counts_in_the_singular_and_tells_inputs_from_runs(run):
    line = "audit a.py:run a.csv -k 2 --trials 1 --store s"
    run(
        line,
        a_py=HALVES.replace("    return", "    assert problem.points[2][0] == 333\n    return"),
        a_csv="0\n1\n333\n",
    )
    out = run(f"{line} --search --search-steps 1").out
    assert "with seed 0\n" in out and "1 run, 1 optimum\n" in out
    assert "1 input tried, on which 1 run gave no answer" in out


def test_the_integrality_gap_of_given_data(run):
    line = "audit --relaxation a.csv --precomputed --sites columns --opening-cost 1 --json"
    found = run(f"{line} --ratio 1.3", a_csv="0,0,9\n0,9,0\n9,0,0\n")
    assert (found.code, found.data["worst"]["ratio_bounds"]) == (1, ["4/3", "4/3"])
    assert run(f"{line} --ratio 4/3").code == 0
    assert "--trials is for an algorithm" in run(f"{line} --trials 2").err


def test_verify_takes_sites_and_an_allowance(run):
    line = "verify a.csv b.txt --site-numbers --objective kmedoids -k 1 --sites s.csv --json"
    found = run(
        f"{line} --allow-centers 2k --plot p.png",
        a_csv="0\n1\n9\n",
        s_csv="0\n5\n9\n",
        b_txt="0 2\n",
    )
    assert (found.code, found.data["sites"], found.data["largest_violations"]) == (
        0,
        [0, 2],
        {"k": "1"},
    )
    assert run(line).data["verdict"] == "infeasible"
