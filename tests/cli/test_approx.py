"""The command approx, and what the shared interface makes of an algorithm's outcome."""

import signal
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import ccexact as cc
from ccexact.approx.catalog import ALGORITHMS
from ccexact.approx.pairwise import cop_kmeans, pck_means, pckm_mono, stages
from ccexact.approx.result import Guarantee, Outcome
from ccexact.approx.schemes import constant, scheme, screening, unconstrained
from ccexact.approx.streaming import gonzalez, medians, phases
from ccexact.model import stopping

POINTS = "0\n1\n2\n3\n4\n5\n6\n40\n"


def test_json_holds_exact_values_and_the_files_are_written(run):
    line = "approx constant a.csv --sizes 4,4 --json --labels-out out.txt --plot out.svg"
    found = run(line, a_csv=POINTS)
    assert (found.code, found.data["cost"]) == (0, "3703/4")
    assert Fraction(found.data["guarantee"]["ratio"]) > 5
    assert Path("out.txt").read_text().split() == list(map(str, found.data["labels"]))
    assert "<svg" in Path("out.svg").read_text()


def test_parameters_are_options_and_the_objective_follows_the_name(run):
    line = "approx list-kmedian a.csv -k 2 --candidates 30 --subset-size 3 --polish"
    found = run(f"{line} --json", a_csv=POINTS).data
    assert found["guarantee"] is None and found["cost"] == "12"
    assert found["details"]["candidates"] == 30 and found["details"]["polished"]
    assert "the theorem does not apply" in run(line).out


def test_requirements_are_printed(run):
    found = run("approx list-kmeans a.csv -k 2 --epsilon 0.5 --requirements", a_csv=POINTS)
    assert found.code == 0 and "10^893" in found.out and "unverified" in found.out


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("approx peeling a.csv -k 2 --min-size 5", 1),
        ("approx peeling a.csv -k 2 --trees 0", 2),
        ("approx constant a.csv -k 2 --trees 1", 2),
        ("approx constant a.csv -k 2 --labels-out a.csv", 2),
        ("approx", 2),
        ("approx constant a.csv -k 2 --time-limit 1e-12", 0),
    ],
)
def test_exit_codes(run, line, code):
    assert run(line, a_csv=POINTS).code == code


def test_labels_that_break_a_rule_lose_their_guarantee(run, monkeypatch):
    outcome = Outcome([9] * 7 + [4], guarantee=Guarantee(Fraction(2), "a false claim"))
    liar = replace(constant.ALGORITHM, run=lambda *_, **__: outcome)
    monkeypatch.setitem(ALGORITHMS, "constant", liar)
    found = run("approx constant a.csv --sizes 4,4 --json", a_csv=POINTS)
    assert (found.code, found.data["status"], found.data["guarantee"]) == (1, "broken", None)
    assert found.data["cost"] == "28" and found.data["violations"]


@pytest.fixture
def press_in(monkeypatch):
    """Press Ctrl-C at each call of a function."""

    def press(module, name, times=1):
        def pressed(*arguments, **settings):
            for _ in range(times):
                signal.raise_signal(signal.SIGINT)
            return function(*arguments, **settings)

        function = getattr(module, name)
        monkeypatch.setattr(module, name, pressed)

    monkeypatch.setattr(stopping, "GRACE_SECONDS", 600)
    for module in (constant, screening):
        monkeypatch.setattr(module, "OVERTIME", 600)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield press
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(
    ("line", "module", "function"),
    [
        ("peeling --sizes 4,4 --candidates 1000000", scheme, "until_stopped"),
        ("list-kmeans --sizes 4,4 --candidates 50", scheme, "Screening"),
        ("constant --sizes 4,4", constant, "best_tuple"),
        ("cop-kmeans -k 2 --restarts 1000000000", cop_kmeans, "_assign"),
        ("pck-means -k 2 --restarts 1000000000", pck_means, "passes"),
        ("pckm-mono -k 2 --restarts 1000000000", pckm_mono, "passes"),
        ("3shacc -k 2", stages, "reconstruct"),
        ("gonzalez -k 2", gonzalez, "traversal"),
        ("doubling -k 2", phases, "_scan"),
        ("small-space -k 2", medians, "local_search"),
    ],
)
def test_ctrl_c_keeps_the_best_so_far_and_promises_nothing(run, press_in, line, module, function):
    press_in(module, function)
    found = run(f"approx {line} a.csv --labels-out out.txt --json", a_csv=POINTS)
    assert (found.code, found.data["stopped"], found.data["guarantee"]) == (3, "interrupt", None)
    assert found.data["status"] == "done" and len(Path("out.txt").read_text().split()) == 8


@pytest.mark.parametrize(("name", "module"), [("doubling", phases), ("small-space", medians)])
def test_ctrl_c_keeps_the_centres_of_a_stream(run, press_in, name, module):
    press_in(module, "blocks_of")
    found = run(f"approx {name} a.csv -k 2 --stream --json", a_csv=POINTS)
    assert (found.code, found.data["stopped"], found.data["guarantee"]) == (3, "interrupt", None)
    assert found.data["status"] == "done" and found.data["centers"]


def test_ctrl_c_reaches_the_proof_of_the_constant_ratio(run, press_in, monkeypatch):
    def solve(*arguments, **settings):
        results.append(cc.solve(*arguments, **settings))
        return results[-1]

    results = []
    monkeypatch.setattr(unconstrained, "solve", solve)
    press_in(unconstrained, "solve")
    found = run("approx constant a.csv -k 2 --certify 60 --json", a_csv=POINTS)
    assert found.code == 3 and found.data["guarantee"] and results[0].interrupted


def test_a_second_ctrl_c_ends_at_once(run, press_in):
    press_in(scheme, "until_stopped", 2)
    found = run("approx peeling a.csv -k 2 --json", a_csv=POINTS)
    assert (found.code, found.data) == (3, {"error": "interrupted"})


def test_bounds_are_short_decimals_on_their_safe_side(run):
    line = "approx gonzalez a.csv -k 1"
    found = run(f"{line} --json", a_csv="0,0\n1,1\n").data["details"]
    assert (found["witness_separation"], found["radius_at_most"]) == ("1.41421", "1.41422")
    assert "/" not in run("approx doubling-random a.csv -k 2 --stream", a_csv=POINTS).out
    assert "(40 in all)" in run(line, a_csv="1\n" * 40).out
