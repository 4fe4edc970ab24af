"""`compare`, streams in `approx`, and `--monotonic`, as a user runs them."""

import io
import json
import sys
from pathlib import Path

POINTS = "x,y\n0,0\n1,0\n0,1\n9,9\n8,9\n9,8\n"


def test_compare_runs_each_link_set(run):
    line = "compare p.csv -k 2 --link-sets a.txt b.txt --classes c.txt --trials 2"
    line += " --set cop-kmeans.restarts=3"
    files = {"a_txt": "ML 0 1\n", "b_txt": "CL 0 3\n", "c_txt": "a\na\na\nb\nb\nb\n"}
    found = run(line + " --json", p_csv=POINTS, **files)
    assert found.code == 0 and len(found.data["runs"]) == 2 * (1 + 4 * 2)
    assert found.data["optima"]["p.csv with a.txt"]["objective"] == "8/3"
    assert found.data["summaries"][0]["ari"] == 1
    assert "Friedman" in run(line).out
    assert run("compare p.csv -k 2 --set restarts").code == 2


def test_standard_input_is_a_stream_whose_centres_verify(run, monkeypatch):
    def piped(text):
        data = io.BufferedReader(io.BytesIO(text.encode()))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
        return run("approx doubling - -k 2 --json")

    found = piped(POINTS)
    assert found.data["labels"] is None and len(found.data["details"]["witness"]) == 3
    line = "verify p.csv a.json --centers -k 2 --objective kcenter --epsilon 7"
    assert run(line, p_csv=POINTS, a_json=found.out).code == 0
    found = piped(POINTS + "1,two\n")
    assert found.code == 2 and "standard input, line 8" in found.err


def test_verify_checks_monotonicity(run):
    found = run("verify p.csv a.txt -k 2 --monotonic", p_csv=POINTS, a_txt="0\n1\n1\n0\n1\n1\n")
    assert found.code == 1 and "cannot be ranked" in found.out


def test_verify_proves_a_run_beyond_every_solver_from_its_witness(run):
    points = "".join(f"{i * i % 1009},{i * i * i % 997}\n" for i in range(4000))
    for line, options in (
        ("gonzalez", "--epsilon 1"),
        ("doubling --stream", "--epsilon 7 --centers"),
    ):
        found = run(f"approx {line} p.csv -k 5 --seed 3 --json", p_csv=points)
        verify = f"verify p.csv a.json -k 5 --objective kcenter --certificate c.json {options}"
        assert run(verify, a_json=found.out).code == run("check c.json").code == 0
        (step,) = json.loads(Path("c.json").read_text())["proof"]
        assert step["rows"] == found.data["details"]["witness"]


def test_compare_takes_a_function_and_the_classes_of_an_instance(run):
    run("generate links --separation 50 --rate 0 -o a.json")
    mine = "def run(problem, seed):\n    return [0] * problem.n\n"
    line = "compare a.json --algorithms m.py:run --link-sets a.txt --trials 1 --json"
    best, own = run(line, m_py=mine, a_txt="ML 0 0\n").data["runs"]
    assert (best["ari"], own["ari"], own["status"]) == (1, 0, "broken")
