"""A certificate whose work or memory is out of proportion gets no verdict."""

import base64
import math

import pytest

import ccexact as cc
from ccexact.model import budget, stopping


def certificate(points, proof, k=2, **problem):
    claim = {"status": "unknown", "lower_bound": "0", "upper_bound": None, "labels": None}
    problem |= {"points": points, "k": k}
    return {"format": "ccexact-certificate/1", "problem": problem, "claim": claim, "proof": proof}


def packed(count, value=0, shift=0):
    return {"width": 1, "shift": shift, "data": base64.b64encode(bytes([value] * count)).decode()}


def matrix(n, **block):
    block = {"trace": packed(1), "limits": [], "cuts": []} | block
    leaf = {"rule": "matrix", "unit": 1, "prices": packed(n), "exclusions": packed(0)}
    return certificate(list(range(n)), [leaf | {"blocks": [block]}])


def rule(name, **fields):
    return [{"type": name, **fields}]


EMPTY, N = [{"rule": "empty"}], 20_000
CUT = {"signs": [1], "level": 0, "members": packed(400_000)}
SPECTRAL = {"rule": "spectral", "unit": 1, "above": packed(90_000, 1, 100_000)}
LEVEL = {"rule": "threshold", "whole": False, "order": [0], "cliques": [], "steps": []}
LONG = {
    "colours": certificate(
        [0] * N, EMPTY, None, constraints=rule("distinct_diversity", colors=[0] * N, level=1)
    ),
    "twins": certificate(
        [0] * N, [{"split": "twins", "on": [9999, 10000]}, {"rule": "zero"}, *EMPTY]
    ),
    "cuts": matrix(2, cuts=[CUT | {"multipliers": packed(400_000, 1, 100_000)}]),
    "factor": matrix(200, factor=packed(20_100, 1, 100_000)),
    "spectral": certificate([[0] * 300, [1] * 300], [SPECTRAL]),
    "level": certificate([0, 1], [LEVEL | {"level": "1" + "0" * 99_999}], objective="diameter"),
    "distances": certificate(
        ["1e1000", "1e-1000"] * 1500,
        [{"rule": "witness", "rows": [*range(2000)]}],
        objective="diameter",
    ),
    "fraction": certificate([0, 1], [{"rule": "exhaust", "bound": "1/" + "7" * 999_000}]),
    "cluster types": certificate([0] * N, EMPTY, N, constraints=rule("prior", labels=[0] * N)),
    "points": certificate([["7" * 499_000 + "/" + "3" * 499_000], [0]], EMPTY),
    "groups": certificate(list(range(501)), [{"rule": "exhaust", "bound": 0}]),
}
ENDLESS = certificate(
    list(range(16)),
    [{"rule": "exhaust", "bound": None, "order": list(range(16))}],
    4,
    constraints=rule("min_load", loads=[1] * 16, minimum=5),
)


@pytest.mark.parametrize("name", LONG)
def test_it_is_refused_by_an_estimate(name):
    report = cc.check(LONG[name])
    assert not report.checked and not report
    assert any(words in report.reason for words in ("GB", "more than", "out of proportion"))


def test_a_long_search_ends_with_the_budget_or_the_time_limit(monkeypatch):
    monkeypatch.setattr(budget, "BASE_SECONDS", 0)
    monkeypatch.setattr(stopping, "GRACE_SECONDS", 0)
    for limit, words in [(None, "out of proportion"), (0.1, "time limit was reached")]:
        report = cc.check(ENDLESS, time_limit=limit)
        assert not report.checked and not report and words in report.reason
        assert report.rules == ("exhaust",) and report.searches


def test_limits_that_are_given_replace_the_defaults(monkeypatch):
    monkeypatch.setattr(budget, "BASE_SECONDS", -1)
    assert not cc.check(matrix(30)).checked
    assert cc.check(matrix(30), time_limit=math.inf)
    assert not cc.check(matrix(30), time_limit=math.inf, memory_limit="1e-5").checked
    with pytest.raises(cc.InputError, match="memory limit"):
        cc.check(matrix(30), memory_limit=0)
