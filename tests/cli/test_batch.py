import csv
import hashlib
import os
import shutil
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.audit import audit_relaxation
from ccexact.audit.batch import _tasks
from ccexact.audit.batch_inputs import read_cluster_counts
from ccexact.audit.optima import Settings, Solver
from ccexact.audit.store import Entry, Record, open_store
from ccexact.io import write_certificate
from ccexact.model.encoding import digest

POINTS = "0\n1\n3\n7\n"
STORED = Path(__file__).parents[1] / "stored" / "1" / "audit"


def test_a_table_with_bad_rows_and_its_store(run):
    for name, text in {"a/=p.csv": POINTS, "b/=p.csv": "0\n1\n9\n", "b/x.csv": "1,2\n3\n"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("b/README.md").write_text("no data")
    line = "batch a/=p.csv b -k 2,4 --store s --jobs 1 --json"
    first = run(f"{line} --table t.csv --plot p.svg")
    rows = first.data["rows"]
    assert first.code == 3 and [(x["status"], x["objective"]) for x in rows] == [
        *(("optimal", value) for value in ("14/3", "0", "1/2")),
        *[("error", None)] * 3,
    ]
    assert rows[3]["error"] == "3 rows cannot fill 4 clusters" and "b/x.csv" in rows[4]["error"]
    assert rows[0]["sha256"] == hashlib.sha256(POINTS.encode()).hexdigest()
    assert (rows[2]["n"], rows[2]["lower_bound_float"]) == (3, 0.5)
    assert len({x["certificate"] for x in rows[:3]}) == 3
    assert rows[0]["certificate"].startswith("s/p-k2-") and "<svg" in Path("p.svg").read_text()
    table = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [x["exact"] for x in table[:3]] == ["14/3", "0", "1/2"]
    checked = run("check s --json")
    assert {x["file"] for x in checked.data["certificates"]} == {x["certificate"] for x in rows[:3]}

    assert checked.code == 0
    false = cc.read_certificate(rows[0]["certificate"])
    write_certificate(rows[0]["certificate"], false | {"proof": [{"rule": "zero"}]})
    assert run("check s").code == 1
    Path("b/=p.csv").write_text("0\n2\n9\n")
    again = run(line).data["rows"]
    assert again[0] == rows[0] | {"reused": True}
    assert (again[2]["reused"], again[2]["objective"]) == (False, "2")
    assert run("check s").code == 0


def test_the_three_commands_share_their_optima(run):
    mine = "def f(problem, seed):\n    return [0, 0, 1, 1]\n"
    line = "compare p.csv -k 2 --algorithms m.py:f --trials 1 --store s --table c.tex --plot c.png"
    compared = run(f"{line} --json", p_csv=POINTS, m_py=mine).data
    assert (compared["reused_optima"], compared["runs"][1]["cost_float"]) == (0, 8.5)
    assert "m.py:f & 1 & 1 & 0 & 1.82143" in Path("c.tex").read_text()
    line = "audit m.py:f p.csv -k 2 --trials 1 --store s --table a.md --plot a.png --json"
    audited = run(line).data
    assert audited["reused_optima"] == 1 and "| p.csv | 4.666666666 |" in Path("a.md").read_text()
    low, high = audited["worst"]["optimum_bounds_float"]
    assert low < high == pytest.approx(14 / 3)
    found = cc.batch("p.csv", 2, store="s")
    assert found and found.rows[0].reused and found.to_frame()["k"].tolist() == [2]
    assert "<td>4.666666667</td>" in found._repr_html_()


def test_an_audit_of_gaps_has_a_table_and_uses_the_store(tmp_path):
    table, sites = [[0, 0, 9], [0, 9, 0], [9, 0, 0]], cc.Sites("columns", opening_cost=1)
    problem = cc.Problem(table, objective="kmedoids", precomputed=True, sites=sites)
    found = audit_relaxation(problem, store=tmp_path)
    assert found.table().rows[0][2:8] == [2, 2, 1.5, 1.5, Fraction(4, 3), Fraction(4, 3)]
    assert "gap 1.33333 on" in found._repr_html_() and len(list(tmp_path.glob("optima/*"))) == 1


def test_check_passes_over_the_other_files_of_an_old_store(run):
    shutil.copytree(STORED, "s")
    found = run("check s --json")
    assert found.code == 0 and len(found.data["certificates"]) == 2
    Path("s/cut.json").write_text('{"format": "ccexact-cert')
    assert run("check s").code == 2


def test_a_crash_is_a_row_and_ctrl_c_keeps_the_rows_so_far():
    parent = os.getpid()

    @dataclass(frozen=True)
    class Fatal(cc.Constraint):
        name = "fatal_to_a_worker"

        def describe(self):
            return "a crash"

        def violations(self, problem, labels):
            return [] if os.getpid() == parent else os._exit(9)

    def interrupt(row, done, total):
        if done == 2:
            raise KeyboardInterrupt

    problems = [
        cc.Problem([0, 1, 3], 2, [Fatal()]),
        *(cc.Problem([0, 1, x], 2) for x in range(5, 11)),
    ]
    found = cc.batch(problems, method="enumerate", jobs=1, progress=interrupt)
    assert found.interrupted and found.rows[0].error == "its worker ended with exit code 9"
    assert (found.rows[1].status, found.rows[-1].status) == ("optimal", "unknown")


def test_values_of_k():
    assert read_cluster_counts("2..4, 20,3") == [2, 3, 4, 20]
    for wrong in ("2-4", "4..2", "0..2", "2,,3", "1..999999999999", [], 2.5, range(1, 10**12)):
        with pytest.raises(cc.InputError):
            read_cluster_counts(wrong)


@pytest.mark.parametrize(
    "options", ["--gap 1", "--table t.xls", "--table p.csv", "--store p.csv", "--jobs 0"]
)
def test_wrong_options_are_refused_before_any_work(run, options):
    assert run(f"batch p.csv -k 2 --store s {options}", p_csv=POINTS).code == 2
    assert run("batch . -k 2 --store s --table t.csv").code == 2
    assert not Path("s").exists()


def test_rows_that_still_need_a_search_share_the_cores(tmp_path):
    solver, settings = Solver(open_store(tmp_path)), Settings("enumerate", 5)
    problems = [cc.Problem([0, 1, x], 2) for x in range(5, 11)]

    def cores(total):
        tasks = _tasks(enumerate(problems), solver, settings, total)
        return [task[2].jobs for _, task in sorted(tasks)]

    assert cores(8) == [1] * 6 and cores(12) == [2] * 6
    for problem in problems[2:]:
        solver.solve(problem, settings)
    assert cores(8) == [4, 4, 1, 1, 1, 1]
    ended = Record(limits={settings.key: 5})
    Entry(solver.store, digest(problems[1])).write_record(ended)
    assert cores(8) == [8, 1, 1, 1, 1, 1] and cores(1) == [1] * 6


def test_the_short_table_has_only_the_folders_that_tell_files_apart():
    paths = ["/no/a/x.csv", "/no/b/x.csv", "x.csv", "/no/b/y.csv"]
    found = cc.batch(paths, 2)
    assert found.table().column("instance") == ["a/x.csv", "b/x.csv", "x.csv", "y.csv"]
    assert found.full_table().column("instance") == paths
    assert cc.batch({"δ = 1/2": paths[0]}, 2).table().column("instance") == ["δ = 1/2"]
