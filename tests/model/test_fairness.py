"""Fair clusters: what is implied, by how much a cluster misses, and what users are told."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import ccexact as cc
from ccexact.model.clustering import violations
from ccexact.model.matching import admits

COLORS = list("aaabbbbc")


def random_shares(rng, colors):
    while True:
        ends = {x: sorted(Fraction(rng.randrange(18), 17) for _ in "ab") for x in sorted({*colors})}
        stated = {x: (low * rng.randrange(2), high) for x, (low, high) in ends.items()}
        if sum(x[0] for x in stated.values()) <= 1 <= sum(x[1] for x in stated.values()):
            return stated


@pytest.mark.parametrize("seed", range(40))
def test_the_implied_constraints_admit_just_the_fair_sets(seed):
    rng = random.Random(seed)
    colors = [rng.randrange(2 + seed % 3) for _ in range(8)]
    stated = random_shares(rng, colors)
    [ctype] = cc.Problem(range(8), None, [cc.Shares(colors, stated)]).cluster_types
    assert all(abs(value) <= 8 for limit in ctype.limits for value in limit.values)
    for rows in (rows for size in range(1, 9) for rows in combinations(range(8), size)):
        shares = {x: Fraction(sum(colors[i] == x for i in rows), len(rows)) for x in stated}
        assert admits(ctype, rows) == all(a <= shares[x] <= b for x, (a, b) in stated.items())


def test_two_colours_need_only_two_limits():
    problem = cc.Problem(range(50), 2, [cc.Fair([0] * 20 + [1] * 30, 0.1234567)])
    assert len(problem.cluster_types[0].limits) == 2


@pytest.mark.parametrize(
    ("rule", "amounts"),
    [
        (cc.Shares(COLORS, {"a": (0.3, 0.6)}), ["3/5", "6/5"]),
        (cc.Fair(COLORS, 0.25), ["1", "1/2", "3/8", "9/8", "1/3", "1/3"]),
        (cc.MinPerColor(COLORS, {"b": 3, "c": 1}), ["2", "1"]),
        (cc.Diversity(COLORS, 8), ["5/2", "1/2", "5/2", "1/2"]),
        (cc.MinSize(11), ["7", "7"]),
        (cc.MaxSize(1), ["3", "3"]),
        (cc.AllowedSizes([1, 6]), ["2", "2"]),
        (cc.MaxLoad([1, 1, 1, 1, 0, 0, 0, 9], 2.5), ["3/2", "13/2"]),
    ],
)
def test_a_violation_says_by_how_much(rule, amounts):
    found = violations(cc.Problem(range(8), 2, [rule]), np.arange(8) // 4)
    assert [str(x.amount) for x in found] == amounts


@pytest.mark.parametrize(
    ("rule", "k", "reason"),
    [
        (cc.Fair(COLORS, 0.9), 2, "'c' has 1 of the 8 rows, but 2 clusters with 1 of it"),
        (cc.MinPerColor(COLORS, {"b": 3}), 2, "2 clusters with 3 of it would need 6"),
        (cc.Shares(COLORS, {"a": (0.4, 1)}), 2, "'a' has 3 of the 8 rows, which is too few"),
        (cc.Shares(COLORS, {"b": (0, 0.4)}), 2, "'b' has 4 of the 8 rows, which is too many"),
        (cc.Fair(list("aaabbbbb"), 0), 2, "no 2 clusters can meet these constraints: fair"),
    ],
)
def test_an_infeasible_problem_gets_a_reason(rule, k, reason):
    result = cc.solve(cc.Problem(range(8), k, [rule]))
    assert result.status == "infeasible" and reason in result.reason
    assert cc.check(result.certificate)


@pytest.mark.parametrize(
    ("make", "value", "cause"),
    [
        (cc.Fair, 1, "below 1"),
        (cc.Fair, -0.1, "not be negative"),
        (cc.Shares, {"d": (0, 1)}, "no row has the colour 'd'; the colours are 'a', 'b', 'c'"),
        (cc.Shares, {"a": (0.6, 1), "b": (0.5, 1)}, "least shares add up to 1.1"),
        (cc.Shares, dict.fromkeys("abc", (0, 0.3)), "greatest shares add up to 0.9"),
        (cc.Shares, {"a": (0.6, 0.3)}, "lower bound first"),
        (cc.Shares, {"a": (30, 60)}, "between 0 and 1"),
        (cc.Shares, {"a": 0.5}, "two bounds"),
        (cc.Shares, {}, "one or more colours"),
        (cc.MinPerColor, [("a", 1), ("a", 2)], "given twice"),
        (cc.MinPerColor, {"a": 0.5}, "whole number"),
    ],
)
def test_nonsense_is_refused(make, value, cause):
    with pytest.raises(cc.InputError, match=cause):
        make(COLORS, value)
