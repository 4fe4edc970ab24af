"""An audit resumes from its own records, and from no others."""

import json

import pytest

import ccexact as cc
from ccexact.audit import Command, audit, read_records
from ccexact.audit.answers import Answer
from ccexact.audit.campaign.algorithms import read_algorithm
from ccexact.audit.campaign.instances import NamedInstance
from ccexact.audit.campaign.records import RunFile
from ccexact.audit.campaign.sources import trace
from ccexact.audit.store import open_store
from ccexact.io import Notice

LINE = cc.Problem([0, 1, 3], 2)
# As the first release wrote it. Later releases must still read this.
FIRST = """\
{"format": "ccexact-audit/1", "algorithm": {"function": "a.py:f", "code": "0", "tag": ""}, \
"promise": {"ratio": "1", "probability": null, "expectation": false}, "timeout": "60.0"}
{"instance":"DIGEST","seed":0,"labels":[0,0,1],"seconds":0.25}
{"instance":"DIGEST","seed":1,"error":"timeout","message":"no answer within 60 s","seconds":60.0}
"""
DIGEST = "e4798a205d30f25ecd7c7a7ca95fd7d5971f0ab93cc085570dc4cc63be789419"


@pytest.fixture
def algorithm(tmp_path):
    (tmp_path / "helper.py").write_text("LABELS = [0, 0, 1]\n")
    (tmp_path / "mine.py").write_text(
        "def run(problem, seed):\n    from helper import LABELS\n    return LABELS\n"
    )
    return f"{tmp_path / 'mine.py'}:run"


def test_an_interrupted_audit_resumes_and_a_changed_one_does_not(tmp_path, algorithm):
    def interrupt(stage, done, total):
        if (stage, done) == ("running", 3):
            raise KeyboardInterrupt

    store = tmp_path / "store"
    first = audit(algorithm, LINE, trials=5, store=store, progress=interrupt)
    assert (first.interrupted, first.trials, first.verdict) == (True, 3, "undecided")
    [log] = store.glob("runs/*")
    log.write_bytes(log.read_bytes()[:-9])
    with pytest.warns(Notice, match="damaged"):
        second = audit(algorithm, [LINE, cc.Problem([0, 2, 3], 2)], trials=5, store=store)
        assert len(read_records(log).answers) == 10
    assert (second.resumed_runs, second.reused_optima, second.held, second.violated) == (2, 1, 5, 5)
    assert audit(algorithm, LINE, trials=1, store=store, epsilon=1).resumed_runs == 0

    def edit(stage, done, total):
        (tmp_path / "helper.py").write_text("LABELS = [0, 1, 1]  # edited\n")

    with pytest.raises(cc.InputError, match="changed during"):
        audit(algorithm, LINE, trials=2, store=store, epsilon=1, progress=edit)
    edited = audit(algorithm, LINE, trials=1, store=store, epsilon=1)
    assert (edited.resumed_runs, edited.reused_optima, edited.violated) == (0, 1, 1)


def test_closures_and_programs_are_told_apart(tmp_path, algorithm):
    def closure(labels):
        def run(problem, seed):
            import helper

            return helper.LABELS or labels

        return read_algorithm(run, 1)

    assert closure([0, 1]).identity == closure([0, 1]).identity != closure([1, 0]).identity
    assert "helper" in closure([]).roots()[1]
    roots = Command(["absent", f"--script={tmp_path / 'mine.py'}"]).roots()
    assert {path.name for path in trace(*roots).files} == {"mine.py", "helper.py"}


def test_the_first_format_stays_readable(tmp_path):
    header = json.loads(FIRST.splitlines()[0])
    path = RunFile(open_store(tmp_path), header).path
    path.write_text(FIRST.replace("DIGEST", DIGEST))
    assert dict(RunFile(tmp_path, header).runs(NamedInstance("a", LINE), range(5))) == {
        0: Answer((0, 0, 1)),
        1: Answer(None, "timeout", "no answer within 60 s"),
    }
    for old, new, cause in (("audit/1", "audit/9", "format is"), ("a.py", "b.py", "another")):
        path.write_text(FIRST.replace(old, new))
        with pytest.raises(cc.InputError, match=cause):
            RunFile(tmp_path, header)
