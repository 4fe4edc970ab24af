"""Geometric medians: enclosures in hard positions, exact values, and ties."""

import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import sympy
from mpmath import mp

import ccexact as cc
from ccexact.model.clustering import compare, cost
from ccexact.model.objectives.kmedian import KMedian
from ccexact.model.reals import medians
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.medians import Cloud


def whole(points, weights=None, bits=96):
    problem = cc.Problem(points, 1, objective="kmedian", weights=weights)
    rows = np.arange(problem.n)
    return cost(problem, 0 * rows, bits), KMedian().center(problem, rows)


def compared(ours, theirs):
    """Compare two lists of clusters. Each side leaves the other's rows on their own."""
    a, b = (np.repeat(range(len(x)), [len(c) for c in x]) for x in (ours, theirs))
    problem = cc.Problem([x for c in (*ours, *theirs) for x in c], 1, objective="kmedian")
    first = np.append(a, len(ours) + np.arange(len(b)))
    return compare(problem, first, np.append(np.arange(len(a)), len(a) + b))


@pytest.mark.parametrize("seed", range(60))
def test_enclosures_are_narrow_and_hold_the_cost_at_the_median(seed):
    rng = random.Random(seed)
    d, top = rng.choice([2, 2, 3, 6]), rng.choice([2, 1000])
    points = [[rng.randint(0, top) for _ in range(d)] for _ in range(rng.randint(3, 8))]
    if seed % 3 == 1:
        points = [[x + along * 10**9 for x in row] for along, row in enumerate(points)]
    weights = [rng.choice([1, 2, 10**6] if seed % 3 == 2 else [1]) for _ in points]
    _, center = whole(points, weights, 24)
    with mp.workprec(400):
        at = [mp.mpf(c.numerator) / c.denominator for c in center]
        lengths = [mp.norm([x - c for x, c in zip(row, at, strict=True)]) for row in points]
        reached = Fraction(int(mp.fdot(weights, lengths) * 2**300), 2**300)
    for bits in (8, 24, 96, 256):
        found, _ = whole(points, weights, bits)
        assert found.low <= reached + Fraction(1, 2**290)
        assert reached <= found.high * (1 + Fraction(1, 2**96))
        assert (found.high - found.low) * 2**bits <= found.high


@pytest.mark.parametrize(
    ("points", "weights", "least", "center"),
    [
        ([[2, 2], [2, 2]], None, 0, [2, 2]),
        ([[0, 0], [3, 4], [9, 12]], None, 15, [3, 4]),
        ([[0, 0], [3, 4], [9, 12]], [1, 1, "5/2"], 25, [9, 12]),
        ([[0, 0], [12, 5], [-12, 5]], None, 26, [0, 0]),
        # The pull of the other two is exactly the weight of the first.
        ([[0, 0], [1, 0], [0, 1]], [5, 3, 4], 7, [0, 0]),
        ([[0, 0], [3, 4], [4, 0], [0, 3]], None, 10, [Fraction(36, 25), Fraction(48, 25)]),
    ],
)
def test_rational_costs_are_exact(points, weights, least, center):
    found, at = whole(points, weights)
    assert (found.value, at) == (least, center)


@pytest.mark.parametrize("shortfall", [Fraction(1, 10**e) for e in (3, 12, 25, 60)])
def test_a_median_that_only_just_leaves_a_point(shortfall):
    found, _ = whole([[0, 0], [1, 0], [0, 1]], [5 - shortfall, 3, 4])
    assert found.value is None
    assert 7 - shortfall**2 - Fraction(1, 2**93) < found.low < 7
    assert (found.high - found.low) * 2**96 < 7


def test_the_fermat_point_of_a_triangle():
    found, _ = whole([[0, 0], [5, 0], [1, 3]], bits=600)
    squares, area = 25 + 10 + 25, sympy.Rational(15, 2)
    assert found.low < sympy.sqrt(squares // 2 + 2 * sympy.sqrt(3) * area).n(250) < found.high


def test_a_median_at_a_corner_does_not_depend_on_the_search(monkeypatch):
    astray = Enclosure(Fraction(0), Fraction(100)), [Fraction(4), Fraction(3)]
    monkeypatch.setattr(medians, "_descend", lambda cloud, bits: astray)
    found, at = whole([[-5, 0], [0, 0], [4, 3]])
    assert (found.value, at) == (10, [0, 0])


SHAPE = [[0, 0], [7, 1], [3, 9], [-2, 4], [5, 6]]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            [SHAPE],
            [[[Fraction(3 * x + 4 * y, 5), Fraction(4 * x - 3 * y, 5) + 1] for x, y in SHAPE]],
        ),
        ([SHAPE, [[2 * x, 2 * y] for x, y in SHAPE]], [[[3 * y, 3 * x] for x, y in SHAPE]]),
        ([[[0, 0], [0, 1], [1, 0], [1, 1]]], [[[0, 0], [2, 2]]]),
        # Isosceles triangles cost their height plus a multiple of their base.
        (
            [[[-1, 0], [1, 0], [0, h]] for h in (2, 5)],
            [[[-1, 0], [1, 0], [0, h]] for h in (3, 4)],
        ),
        # Equal areas and equal sums of squared sides, but not congruent.
        ([[[0, 0], [0, 5], [7, 2]]], [[[0, 0], [0, 7], [5, 1]]]),
    ],
)
def test_ties_are_proved(ours, theirs):
    assert compared(ours, theirs) == 0
    (x, y), *rest = theirs[0]
    nudged = [[[x - Fraction(1, 10**40), y], *rest], *theirs[1:]]
    assert compared(ours, nudged) in (-1, 1)


def test_a_grid_with_many_tied_optima():
    grid = [[x, y] for x in range(3) for y in range(3)]
    result = cc.solve(
        cc.Problem(grid, constraints=[cc.Sizes([4, 5])], objective="kmedian"), "enumerate"
    )
    assert result.status == "optimal"
    assert cc.check(result.certificate)


def test_float_steps_reach_the_enclosure_of_integer_steps(monkeypatch):
    points = np.random.default_rng(0).integers(0, 1000, (120, 20)).tolist()
    quick = Cloud.of(points, range(1, 121)).cost(96)
    monkeypatch.setattr("ccexact.model.reals.medians.MANY_VALUES", 10**9)
    fine = Cloud.of(points, range(1, 121)).cost(256)
    assert quick.low < fine.low < fine.high < quick.high < quick.low * (1 + Fraction(1, 2**90))


def test_few_points_in_many_dimensions_need_no_square_matrix():
    points = np.random.default_rng(0).integers(0, 100, (5, 2000)).tolist()
    tracemalloc.start()
    found = Cloud.of(points, [1] * 5).cost(24)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.high < found.low * (1 + 1e-6) and peak < 8 * 2000**2
