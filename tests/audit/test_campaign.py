"""Whole audits: planted faults are caught, and a misbehaving algorithm stops nothing."""

import json
import os
import sys
from dataclasses import dataclass
from fractions import Fraction

import pytest

import ccexact as cc
from ccexact.audit import Builtin, Command, Generated, audit, random_points
from ccexact.io import read_certificate, read_instance

LINE = cc.Problem([0, 1, 3], 2)
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def test_an_answer_that_misses_by_1e_minus_30_is_caught():
    # The answer costs 2, and its rival w/(1 + w) for a first point of weight w.
    def problem(ratio):
        return cc.Problem([0, 1, 3], 2, weights=[2 / (ratio - 2), 1, 1])

    hair = Fraction(1, 10**30)
    problems = [problem(3 + x) for x in (-hair, Fraction(0), hair)]
    found = audit(lambda problem, seed: [0, 1, 1], problems, epsilon=2, trials=1)
    assert [run.outcome for run in found.runs] == ["held", "held", "violated"]
    assert (found.verdict, found.worst_ratio) == ("violated", 3 + hair)


def test_the_search_exposes_a_subtly_broken_scheme(tmp_path):
    def scheme(problem, seed):
        """Exact on a line, but for a loop that ends one cut too early."""
        x = [row[0] for row in problem.points]
        order = sorted(x)

        def spread(part):
            return sum(y * y for y in part) - sum(part) ** 2 / len(part)

        cuts = range(1, max(len(x) - 1, 2))
        cut = min(cuts, key=lambda at: spread(order[:at]) + spread(order[at:]))
        rows = sorted(range(len(x)), key=x.__getitem__)
        return [rows.index(row) < cut for row in range(len(x))]

    start = cc.Problem([0, 1, 2, 3, 10, 11, 12], 2)
    settings = {"epsilon": "0.1", "trials": 2, "search": True, "search_steps": 48}
    found = audit(scheme, start, save=tmp_path, **settings)
    assert found.cases[0].count("held") == 2 and found.verdict == "violated"
    small = read_instance(found.saved).problem
    record = json.loads(found.saved.with_suffix(".run.json").read_text())
    assert small.n == 3 and max(max(row) for row in small.points) <= 4 and cc.solve(small).objective
    assert cc.check(read_certificate(found.saved.with_suffix(".cert.json")), small)
    again = scheme(small, record["seed"])
    assert cc.solve(small).labels != record["labels"] == [int(x != again[0]) for x in again]
    assert audit(scheme, start, jobs=2, **settings).runs == found.runs


def test_a_search_against_a_rate_is_confirmed_on_other_seeds():
    def lucky(problem, seed):
        """Optimal on the audited seeds only, which the search must not have seen."""
        return cc.solve(problem, "enumerate").labels if seed < 8 else [0] + [1] * (problem.n - 1)

    start = cc.Problem(random_points(4), 2)
    found = audit(lucky, start, probability="0.6", trials=8, search=True, search_steps=8)
    assert len(found.cases) > 1 and found.held == found.trials
    assert (found.verdict, found.counterexample) == ("supported", None)


@posix
def test_crashes_hangs_and_garbage_are_counted(capfd):
    def wild(problem, seed):
        import time

        print("noise")
        acts = [
            lambda: 1 / 0,
            lambda: sys.exit(0),
            lambda: os.kill(os.getpid(), 9),
            lambda: time.sleep(1000),
            lambda: [0, 1],
            lambda: [0.5, 1, 2],
            lambda: None,
            lambda: [7, 7, 7],
            lambda: ["a", "a", "b"],
        ]
        return acts[seed]()

    found = audit(wild, LINE, trials=9, timeout=2)
    kinds = [run.answer.error or run.outcome for run in found.runs]
    assert kinds == ["crash"] * 3 + ["timeout"] + ["garbage"] * 3 + ["infeasible", "held"]
    assert "ZeroDivisionError" in found.runs[0].reason and "signal 9" in found.runs[2].reason
    assert (found.trials, found.errors, len(found.faults)) == (9, 7, 8)
    assert capfd.readouterr() == ("", "")


PROGRAM = """
import json, sys
word, path, seed = sys.argv[1:]
assert word == "$HOME; a b" and json.load(open(path))["points"] == [[0], [1], [3]]
if seed == "0":
    sys.exit("no luck")
while seed == "1":
    print("0" * 10000)
print({"2": "hello", "3": "0 0 1", "4": '{"labels": [0, 1, 1]}'}[seed])
"""


def test_a_program_gets_its_arguments_without_a_shell():
    found = audit(Command([sys.executable, "-S", "-c", PROGRAM, "$HOME; a b"]), LINE, trials=5)
    kinds = [run.answer.error or run.outcome for run in found.runs]
    assert kinds == ["crash", "garbage", "garbage", "held", "violated"]
    assert found.runs[0].reason == "crash: ended with exit code 1: no luck"


def test_results_do_not_depend_on_the_workers():
    import numpy as np

    calls = []

    def stateful(problem, seed):
        calls.append(seed)
        return np.roll(np.random.permutation(problem.n) % 2, len(calls))

    impossible = cc.Problem([0, 1, 2], 2, [cc.MaxSize(1)])
    instances = [Generated("planted", {"n": 6, "k": 2}, count=3), impossible]
    alone, shared = (audit(stateful, instances, trials=6, jobs=jobs) for jobs in (1, 2))
    assert alone.runs == shared.runs and len({run.low for run in alone.runs}) > 6
    assert (alone.trials, alone.skipped) == (18, ("instance 3",))


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    from distributed import LocalCluster

    mark = tmp_path / "killed"

    def fatal(problem, seed):
        if seed == 3 and os.getppid() in workers and not mark.exists():
            mark.touch()
            os.kill(os.getppid(), 9)  # the Dask worker that started this run
        return [0, seed % 2, 1]

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    ) as cluster:
        workers = [nanny.pid for nanny in cluster.workers.values()]
        found = audit(fatal, LINE, trials=8, scheduler=cluster.scheduler_address)
        [row] = cc.batch(LINE, store=tmp_path / "s", scheduler=cluster.scheduler_address).rows
    assert cc.check(cc.read_certificate(row.certificate), LINE).claim["status"] == "optimal"
    assert mark.exists() and [run.outcome for run in found.runs] == ["held", "violated"] * 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"epsilon": 1, "ratio": 2}, "not both"),
        ({"ratio": "0.5"}, "at least 1"),
        ({"probability": 0}, "above 0"),
        ({"probability": "0.5", "expectation": True}, "not both"),
        ({"max_ratio": 3}, "in expectation"),
        ({"confidence": 95}, "confidence"),
        ({"trials": 0}, "at least 1"),
        ({"trials": 10**9}, "at most"),
        ({"seed": 2**32}, "below"),
        ({"timeout": 0}, "positive"),
        ({"jobs": 10**4}, "at most"),
        ({"scheduler": ""}, "an address"),
        ({"method": "medoids"}, "does not cover"),
        ({"instances": []}, "no instance"),
        ({"instances": [[0, 1]]}, "is no problem"),
        ({"algorithm": 5}, "no algorithm"),
        ({"algorithm": "absent"}, "unknown algorithm"),
        ({"algorithm": "absent.py:run"}, "cannot load"),
    ],
)
def test_bad_input_is_refused(settings, cause):
    with pytest.raises(cc.InputError, match=cause):
        audit(**{"algorithm": max, "instances": LINE} | settings)


def test_a_report_replaces_nothing_but_a_page(tmp_path):
    found, table = audit("constant", LINE, trials=1), tmp_path / "a.csv"
    with pytest.raises(cc.InputError, match="must end in"):
        found.write_report(table)
    with pytest.raises(cc.InputError, match="must end in"):
        audit("nonesuch", LINE, report=table)
    assert not table.exists()


def test_a_run_that_its_time_limit_cut_is_no_answer():
    found = audit(Builtin("peeling", {"time_limit": "1e-12"}, best_so_far=True), LINE, trials=1)
    assert (found.verdict, found.runs[0].answer.error) == ("undecided", "timeout")


def test_a_wrong_signature_is_not_blamed_on_the_audit():
    with pytest.raises(cc.InputError, match=r"must take two arguments: \(problem, seed\)"):
        audit(lambda problem: [0, 0, 1], LINE)
    assert ".py" not in audit(divmod, LINE, trials=1).runs[0].reason


def test_a_problem_with_a_constraint_of_the_users_own():
    @dataclass(frozen=True)
    class EndsApart(cc.Constraint):
        name = "ends_apart"

        def violations(self, problem, labels):
            return [cc.Violation(self.name, "the ends meet")] * bool(labels[0] == labels[-1])

        def describe(self):
            return "the ends apart"

    problem = cc.Problem([0, 9, 1], 2, [EndsApart()])
    found = audit(lambda problem, seed: [0, seed, 1], problem, trials=2, jobs=2)
    assert (found.held, found.violated) == (1, 1)


def test_a_program_does_not_inherit_our_search_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    script = "import os; print(0, int('PYTHONPATH' not in os.environ))"
    assert audit(Command([sys.executable, "-c", script]), cc.Problem([0, 1], 2), trials=1).held == 1
