"""A store proves each optimum once, carries searches further, and is never believed unchecked."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

import ccexact as cc
from ccexact.audit import optima
from ccexact.audit.optima import Settings, Solver
from ccexact.audit.store import Entry, locked, open_store
from ccexact.io import Notice, read_certificate, write_certificate
from ccexact.model.encoding import digest
from ccexact.model.stopping import limited
from ccexact.solvers.engine.search import Search

LINE = cc.Problem([0, 1, 3], 2)
EXACT = Settings("enumerate")


@pytest.fixture
def store(tmp_path):
    return open_store(tmp_path)


@pytest.fixture
def limits(monkeypatch):
    """The time limit of each search that is started."""
    seen = []

    def spy(problem, **settings):
        seen.append(settings["time_limit"])
        return cc.solve(problem, **settings)

    monkeypatch.setattr(optima, "solve", spy)
    return seen


@pytest.mark.parametrize(
    "problem",
    [
        LINE,
        cc.Problem([0, 1, 3], 2, [cc.MinSize(2)]),
        cc.Problem([[0, 0], [1, 1], [5, 4], [2, 0]], 2, objective="kmedoids"),
        cc.Problem([7, 0, 1, 8], 2, objective="kcenter", sites=[9, 4, 1]),
    ],
)
def test_a_stored_result_is_the_one_that_was_found(store, problem):
    first, again = (Solver(store).solve(problem, Settings()) for _ in range(2))
    assert (first.reused, again.reused, first.certificate) == (False, True, again.certificate)
    for name in ("claim", "objective", "labels", "sites", "seconds", "method", "reason"):
        assert getattr(first.result, name) == getattr(again.result, name)
    assert cc.check(again.result.certificate, problem)


def test_a_stored_optimum_is_checked_again(store):
    path = Entry(store, digest(LINE)).path("optimum")
    true = cc.solve(LINE, "enumerate").certificate
    lie = {"status": "optimal", "lower_bound": "2", "upper_bound": "2", "labels": [0, 1, 1]}
    foreign = cc.solve(cc.Problem([0, 2, 3], 2), "enumerate").certificate
    for certificate in (true | {"claim": lie}, foreign, Search(LINE).result("").certificate, None):
        write_certificate(path, certificate or true)
        if certificate is None:
            path.write_bytes(path.read_bytes()[:-9])
        with pytest.warns(Notice, match="solved again"):
            solved = Solver(store).solve(LINE, EXACT)
        assert (solved.reused, solved.result.labels) == (False, [0, 0, 1])
        assert read_certificate(path)["claim"] == true["claim"]


@pytest.mark.parametrize("change", [{"seconds": {"a": "1"}}, {"nodes": None}, {"format": "x"}])
def test_a_damaged_record_loses_only_the_time(store, change):
    Solver(store).solve(LINE, EXACT)
    path = Entry(store, digest(LINE)).path("record")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    solved = Solver(store).solve(LINE, EXACT)
    assert solved.reused and math.isnan(solved.result.seconds)


def test_a_time_limit_is_for_all_runs_together(store, limits):
    problem = cc.Problem(np.random.default_rng(0).integers(0, 99, (30, 6)), 5)
    first, same, longer = (
        Solver(store).solve(problem, Settings("milp", limit)) for limit in (0, 0, 0.2)
    )
    assert (first.reused, same.reused, longer.reused) == (False, True, False)
    assert limits == [0, max(0.2 - first.result.seconds, 0)]
    assert same.result.seconds == first.result.seconds < longer.result.seconds
    assert cc.check(longer.result.certificate, problem) and longer.result.status != "optimal"
    # The record alone must not end a search.
    entry = Entry(store, digest(problem))
    entry.remove("bounds")
    entry.write("checkpoint", b"no database" * 20)
    with pytest.warns(Notice, match="starts again"):
        Solver(store).solve(problem, Settings("milp", 0.01))
    assert limits[2:] == [0.01]


def test_a_stop_during_the_check_leaves_the_store_as_it_is(store):
    Solver(store).solve(LINE, EXACT)
    entry = Entry(store, digest(LINE))
    before = entry.files()
    with limited(0) as stop:
        stop.deadline -= 9
        assert not Solver(store).solve(LINE, EXACT).reused
    assert entry.files() == before


def test_a_later_run_loses_neither_bound():
    problem = cc.Problem([0, 1, 3, 7], 2)
    whole = cc.solve(problem, "enumerate")
    bound = replace(whole, status="unknown", lower_bound=Fraction(4), upper_bound=None, labels=None)
    search = Search(problem)
    search.offer(whole.labels)
    for old, new in permutations([bound, search.result("heuristic")]):
        both = optima._combined(old, new)
        assert (both.lower_bound, both.upper_bound) == (4, Fraction(14, 3))
        assert cc.check(both.certificate, problem)


def test_two_runs_on_one_store_search_once(store, limits):
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda _: Solver(store).solve(LINE, EXACT), range(2)))
    assert sorted(x.reused for x in found) == [False, True] and len(limits) == 1


def test_a_run_that_cannot_get_the_lock_works_on_a_copy(store, monkeypatch):
    monkeypatch.setattr(optima, "WAIT_SECONDS", -29.99)
    with locked(store, digest(LINE)):
        assert Solver(store).solve(LINE, Settings("enumerate", 30)).copy
    assert Entry(store, digest(LINE)).files().keys() == {"optimum"}
    assert Solver(store).solve(LINE, EXACT).reused
