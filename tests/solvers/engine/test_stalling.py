"""A search with `patience` ends when its gap has ceased to halve."""

from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.solvers.engine.stalling import FACTOR, STALLED, Watch


def seconds_until_stalled(gaps, pause=1):
    watch = Watch(patience=20)
    for second, gap in enumerate(gaps):
        watch.look(gap, pause)
        if watch.stalled:
            return second
    return None


def test_only_a_halved_gap_renews_the_patience():
    assert seconds_until_stalled([Fraction(100 - t, 100) for t in range(50)]) == 20
    assert seconds_until_stalled([Fraction(1, 3 ** (t // 15)) for t in range(99)]) is None


def test_the_patience_follows_the_time_of_the_first_clustering():
    assert seconds_until_stalled([None] * 99) is None
    assert seconds_until_stalled([None] * 4 + [1] * 99) == 4 + 5 * FACTOR


def test_a_pause_for_compiling_counts_little():
    assert seconds_until_stalled([1] * 5, pause=60) is None


def test_a_stalled_search_keeps_a_clustering_and_a_checked_bound(monkeypatch):
    monkeypatch.setattr("ccexact.solvers.engine.stalling.FACTOR", 0)
    problem = cc.Problem(np.random.default_rng(0).integers(100, size=(300, 20)), 6)
    result = cc.solve(problem, patience=0)
    assert (result.status, result.reason) == ("feasible", STALLED)
    assert cc.check(result.certificate, problem).valid
    with pytest.raises(cc.InputError, match="patience"):
        cc.solve(problem, patience=-1)
