"""A certificate whose work or memory is out of proportion gets no verdict."""

import base64
import math
import tracemalloc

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
COVER = {"rule": "cover", "level": 1, "order": [0], "classes": packed(1), "steps": []}
HUGE = "1" + "0" * 99_999


def sited(points, leaf, objective="kmedoids", problem=(), **sites):
    sites = {"candidates": [0]} | sites
    return certificate(points, [leaf], objective=objective, sites=sites, **dict(problem))


def screened(count, lines=2, problem=(), sites=(), **screen):
    """One row, and so many sites."""
    fields = {"unit": None, "shift": 0, "prices": packed(1), "duals": packed(3), "width": 0}
    fields |= {"multipliers": [packed(lines * count)], "counted": [], "cutoff": None} | screen
    leaf = {"rule": "sites", "cliques": [], "screen": fields, "steps": []}
    return sited([0], leaf, problem=problem, candidates=[0] * count, **dict(sites))


LONG = {
    "radii": sited([0] * N, COVER, "kcenter", radii=HUGE),
    "capacities": screened(N, 3, sites={"capacity": HUGE}),
    "opening costs": screened(N, sites={"opening_cost": HUGE}),
    "rows and sites": sited([0] * 3 * N, COVER, "kcenter", candidates=["-" + HUGE]),
    "rows' levels": sited(
        [0] * 4 * N,
        COVER | {"level": HUGE[:19_000], "classes": packed(1, 255)},
        "kcenter",
        {"weights": [2] * 4 * N},
    ),
    "duals": screened(3 * N, duals=packed(3, 1, 100_000)),
    "cutoff": screened(3 * N, unit=1, cutoff=HUGE),
    "products": sited(
        [HUGE] + [0] * 99,
        {"rule": "sites", "cliques": [], "screen": None, "steps": []},
        candidates="rows",
    ),
    "slots": sited(
        [0] * 2000,
        LEVEL | {"level": 0, "whole": True},
        "kcenter",
        {"constraints": rule("prior", labels=[*range(40)] * 50)},
        candidates="rows",
    ),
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


def test_the_colourings_that_wait_count_towards_the_memory():
    """Each row after the first 200 may take any of their colours."""
    rows = list(range(300))
    leaf = {"rule": "colors", "level": 1, "order": rows, "tree": rows + [0] * 30_000}
    table = [[int(i != j and max(i, j) < 200) for j in rows] for i in rows]
    forged = certificate(table, [leaf], 200, objective="diameter", precomputed=True)
    assert "the colourings would take" in cc.check(forged, memory_limit="0.03").reason


def test_the_windows_count_towards_the_memory():
    limits = {"constraints": rule("max_load", loads=[1], capacity=1) * 200}
    forged = screened(1, 202, limits, counted=[0])
    assert "the windows would take" in cc.check(forged, memory_limit="0.03").reason


def test_a_long_search_ends_with_the_budget_or_the_time_limit(monkeypatch):
    monkeypatch.setattr(budget, "BASE_SECONDS", 0)
    monkeypatch.setattr(stopping, "GRACE_SECONDS", 0)
    for limit, words in [(None, "out of proportion"), (0.1, "time limit was reached")]:
        report = cc.check(ENDLESS, time_limit=limit)
        assert not report.checked and not report and words in report.reason
        assert report.rules == ("exhaust",) and report.searches


def centers(n, depth, constraints, **tree):
    nodes = {"data": base64.b64encode(bytes([2] * (2**depth - 1) + [0] * 2**depth)).decode()}
    tree = {"nodes": packed(0) | nodes, "planes": [], "limits": [], "multipliers": packed(0)} | tree
    leaf = {"rule": "centers", "axes": [[1]], "exponent": 0, "prices": packed(n), "margin": 0}
    leaf |= {"cliques": [], "regions": [], "matches": [], "steps": None, "infeasible": False}
    return certificate(list(range(n)), [leaf | {"trees": [tree]}], constraints=constraints)


# Each makes tables far larger than its points' numerators and its multipliers suggest.
TINY, PRICED = [f"{i}/{7**3000}" for i in range(60)], matrix(60)["proof"][0]
PRICED |= {"prices": packed(60, 1)}
LOADS = rule("max_load", loads=[*range(64)], capacity=2000)
WIDE = {
    "denominator": certificate(TINY, [PRICED]),
    "weights": certificate([*range(60)], [PRICED], weights=[TINY[1]] * 60, objective="pairwise"),
    "penalty": certificate(
        [*range(60)],
        [{"split": "match", "on": [0, 0]}, PRICED, *EMPTY],
        1,
        constraints=rule("prior", labels=[0, 1] * 30, penalty=str(7**5000)),
    ),
    "spectral": certificate(
        [[TINY[1]] * 60, [0] * 60],
        [SPECTRAL | {"above": packed(3600, 1), "below": packed(3600)}],
    ),
    "classes": centers(64, 9, LOADS, classes=True),
}


@pytest.mark.parametrize("name", WIDE)
def test_tables_are_refused_before_they_outgrow_the_memory_limit(name):
    assert cc.check(WIDE[name]).checked
    tracemalloc.start()
    report = cc.check(WIDE[name], memory_limit="0.0025")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "memory limit" in report.reason and peak < 2_500_000


def test_many_limits_need_no_table_of_their_pairs():
    limits = [x for i in range(1, 1000) for x in rule("max_load", loads=[1, i], capacity=i)]
    wide = centers(2, 0, limits, limits=[*range(1000)], multipliers=packed(1000))
    assert cc.check(wide, memory_limit="0.002")


def test_limits_that_are_given_replace_the_defaults(monkeypatch):
    monkeypatch.setattr(budget, "BASE_SECONDS", -1)
    assert not cc.check(matrix(30)).checked
    assert cc.check(matrix(30), time_limit=math.inf)
    assert not cc.check(matrix(30), time_limit=math.inf, memory_limit="1e-5").checked
    with pytest.raises(cc.InputError, match="memory limit"):
        cc.check(matrix(30), memory_limit=0)
