"""p-norm costs: enclosures, exact ties, closed forms, and the p-LC decision."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp

import ccexact as cc
from ccexact.model.clustering import compare, cost
from ccexact.model.objectives.pnorm import PNorm, centroid_exceeds, p_centroid
from ccexact.model.reals.algebraic import as_radicals
from ccexact.solvers.closed_forms import closed_forms

POWERS = [1, 2, 3, 4, 5, 9, Fraction(3, 2), Fraction(7, 3), Fraction(11, 10)]


def real(x):
    return mp.mpf(x.numerator) / x.denominator


def bisected(values, weights, p):
    """The centroid and the cost by plain bisection."""
    pairs, p = [(real(x), w) for x, w in zip(values, weights, strict=True)], real(p)
    low, high = real(min(values)), real(max(values))
    for _ in range(170):
        c = (low + high) / 2
        falling = sum(w * (1 if x <= c else -1) * abs(x - c) ** (p - 1) for x, w in pairs) < 0
        low, high = (c, high) if falling else (low, c)
    return high, sum(w * abs(x - high) ** p for x, w in pairs)


def labels_of(*clusters):
    return np.repeat(range(len(clusters)), [len(x) for x in clusters])


def sign(p, ours, theirs, value=0):
    """Compare two lists of clusters. Each side leaves the other's rows on their own."""
    a, b = labels_of(*ours), labels_of(*theirs)
    problem = cc.Problem([x for c in (*ours, *theirs) for x in c], 1, objective=PNorm(p))
    first = np.append(a, len(ours) + np.arange(len(b)))
    second = np.append(np.arange(len(a)), len(a) + b)
    return problem.objective.difference_sign(problem, first, second, Fraction(value))


@pytest.mark.parametrize("p", POWERS)
@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.integers(-9, 30), st.sampled_from([1, 1, 5000])), min_size=1, max_size=5),
    st.sampled_from([Fraction(1), Fraction(1, 10**9), Fraction(10**18)]),
)
def test_costs_and_centroids_agree_with_bisection(p, rows, scale):
    values, weights = [x * scale for x, _ in rows], [w for _, w in rows]
    problem = cc.Problem(values, 1, objective=PNorm(p), weights=weights)
    with mp.workprec(250):
        center, least = bisected(values, weights, p)
        for bits in (10, 96):
            found = cost(problem, np.zeros(len(rows), int), bits)
            assert real(found.low) <= least * (1 + mp.mpf(2) ** -130)
            assert real(found.high) >= least * (1 - mp.mpf(2) ** -130)
            assert (found.high - found.low) * 2**bits <= found.high
        near, slack = p_centroid(values, p, weights, 40), real(scale) * mp.mpf(2) ** -150
        assert real(near.low) - slack <= center <= real(near.high) + slack
        assert near.high - near.low <= Fraction(1, 2**40)


@pytest.mark.parametrize("p", [3, 4, "3/2"])
def test_any_precision(p):
    near = p_centroid([0, 1, 7], p, bits=3000)
    assert 0 < near.high - near.low <= Fraction(1, 2**3000)
    assert centroid_exceeds([0, 1, 7], p, near.low)
    assert not centroid_exceeds([0, 1, 7], p, near.high)


@pytest.mark.parametrize(
    ("values", "p", "center", "least"),
    [
        ([0, 0, 0, 0, 3], 3, 1, 12),
        ([0] * 8 + [3], 4, 1, 24),
        ([0, "1/2"], "3/2", Fraction(1, 4), Fraction(1, 4)),
        ([0, 0, 5], "3/2", 1, 10),
    ],
)
def test_rational_costs_are_exact(values, p, center, least):
    result = cc.solve(cc.Problem(values, 1, objective=PNorm(p)), "enumerate")
    assert (result.objective, result.centers) == (least, [[center]])


@pytest.mark.parametrize("p", [3, 4, 7, 64, "3/2"])
def test_shifted_and_mirrored_clusters_tie(p):
    assert sign(p, [[0, 1, 7]], [[100, 106, 107]]) == 0
    assert sign(p, [[0, 1, 7]], [[100, 106, 107 + Fraction(1, 10**100)]]) == -1


def test_scaled_clusters_tie():
    assert sign(3, [[0, s, 7 * s] for s in (3, 4, 5)], [[0, 6, 42]]) == 0
    assert sign("3/2", [[0, 2, 14]] * 8, [[0, 8, 56]]) == 0


def test_unlike_clusters_with_equal_moments():
    # These agree in their power sums up to the third, so their costs differ by a rational.
    a, b = [0, 4, 7, 11, 30], [1, 2, 9, 10, 30]
    gap = sum(x**4 for x in a) - sum(x**4 for x in b)
    tiny = Fraction(1, 10**400)
    assert [sign(4, [a], [b], gap + x) for x in (-tiny, 0, tiny)] == [1, 0, -1]
    other = [0, 1, 5]
    assert sign(4, [a, [2 * x for x in b], other], [b, [2 * x for x in a], other], -15 * gap) == 0
    assert [sign(3, [[0, 3, 3, 20]], [[1, 1, 4, 20]], x) for x in (11, 12, 13)] == [1, 0, -1]


def test_tied_irrational_optima_are_proved():
    problem = cc.Problem(
        [0, 1, 3, 7, 11, 13, 14], constraints=[cc.Sizes([3, 4])], objective=PNorm(4)
    )
    assert compare(problem, labels_of("abc", "defg"), labels_of("abcd", "efg")) == 0
    result = cc.solve(problem, "enumerate")
    assert (result.status, result.objective) == ("optimal", None)
    assert cc.check(result.certificate)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [([2, 8], [18], False), ([18], [2, 8], False), ([10, 11], [5, 18], True), ([5], [6], False)],
)
def test_sums_of_square_roots_reduce_to_the_centroid_question(a, b, expected):
    h = max(b)
    values = [h + x for x in a] + [h - x for x in b]
    assert centroid_exceeds(values, "3/2", h) == expected
    tie = sum(map(sympy.sqrt, a)) == sum(map(sympy.sqrt, b))
    assert (p_centroid(values, "3/2").value == h) == tie


def test_the_lowest_median_decides_for_p_1():
    assert [centroid_exceeds([1, 5], 1, h) for h in (0, 1, 3)] == [True, False, False]


@pytest.mark.parametrize(
    ("values", "p"), [([0, 1, "7/2"], 3), ([0, 0, 1], 4), ([0, 0, 1], "3/2"), ([1, 2, 3], 6)]
)
def test_closed_forms_are_the_numbers(values, p):
    problem = cc.Problem(values, 1, objective=PNorm(p), weights=["1/2"] * 3)
    result = cc.solve(problem, "boxes")
    forms = closed_forms(problem, result.labels)
    assert result.details.get("closed_forms") == (forms if result.objective is None else None)
    assert result.lower_bound <= sympy.sympify(forms["cost"]).n(60) <= result.upper_bound
    assert abs(sympy.sympify(forms["centers"][0][0]).n(60) - result.centers[0][0]) < 1e-25


def test_no_closed_form_where_none_is_short():
    problem = cc.Problem([0, 1, 7], 1, objective=PNorm(6))
    assert closed_forms(problem, [0, 0, 0]) == {"cost": None, "centers": [[None]]}


def test_the_local_minimum_of_a_cubic():
    problem = cc.Problem([0, 1, 7], 1, objective=PNorm(3))
    c = sympy.Symbol("c")
    total = c**3 + (c - 1) ** 3 + (7 - c) ** 3
    terms = as_radicals(problem.objective.columns(problem, np.arange(3))[0])
    least = total.subs(c, max(sympy.solve(total.diff(c))))
    assert sympy.expand(least - sum(x * sympy.sqrt(y) for x, y in terms)) == 0


@pytest.mark.parametrize("p", [0, "0.99", 65, 4 / 3, float("nan"), float("inf"), "two", None, True])
def test_bad_powers_are_refused(p):
    with pytest.raises(cc.InputError, match="p"):
        PNorm(p)


def test_centroids_need_coordinates():
    with pytest.raises(cc.InputError, match="needs coordinates"):
        cc.Problem([[0, 1], [1, 0]], 1, objective=PNorm(3), precomputed=True)
    with pytest.raises(cc.InputError, match="one column"):
        p_centroid([[0, 1], [1, 0]], 3)
