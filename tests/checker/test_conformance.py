"""The conformance set in proofs/library gets the verdicts of its manifest."""

import csv
from fractions import Fraction
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.checker.branching import BRANCHINGS
from ccexact.checker.rules import RULES

LIBRARY = Path(__file__).parents[2] / "proofs/library"
ROWS = list(csv.DictReader((LIBRARY / "manifest.csv").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_the_verdict(row):
    certificate = cc.read_certificate(LIBRARY / row["file"])
    report = cc.check(certificate)
    assert report.checked and report.valid == (row["verdict"] == "valid"), report.reason
    assert row["reason"] and row["file"].startswith(row["verdict"])
    assert report.valid or (row["message"] and row["message"] in report.reason)
    used = {step.get("split", step.get("rule")) for step in certificate["proof"]}
    assert row["subject"] in {*used, "claim", "tree"}


@pytest.mark.parametrize("row", [x for x in ROWS if x["claim"] == "false"], ids=lambda x: x["file"])
def test_a_claim_that_is_listed_as_false_is_false(row):
    report = cc.check(cc.read_certificate(LIBRARY / row["file"]))
    method = "sites" if report.problem.sites else "enumerate"
    claim, best = report.claim, cc.solve(report.problem, method, jobs=1)
    if not (claim["labels"] and cc.verify(report.problem, claim["labels"]).violations):
        assert best.labels
        assert claim["status"] == "infeasible" or best.upper_bound < Fraction(claim["lower_bound"])


def test_every_rule_and_branching_has_both_verdicts_and_every_file_is_listed():
    wanted = {(x, verdict) for x in (*RULES, *BRANCHINGS) for verdict in ("valid", "invalid")}
    assert not wanted - {(row["subject"], row["verdict"]) for row in ROWS}
    assert sorted(LIBRARY / row["file"] for row in ROWS) == sorted(LIBRARY.glob("*/*"))
