"""A claimed cost matches if rounding or floats explain it, and the report says which."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.cluster import KMeans

import ccexact as cc


def judged(problem, claim, labels=None, **answer):
    labels = [0] * problem.n if labels is None else labels
    # The verdict is not in question, and so large an ε settles it at once.
    return cc.verify(problem, labels, 10**6, claimed_cost=claim, jobs=1, **answer)


def fitted(dtype, n=60, offset=0, apart=5, tol=0, k=3):
    random = np.random.default_rng(0)
    points = (random.normal(size=(n, 1)) + apart * (np.arange(n) % 3)[:, None] + offset).astype(
        dtype
    )
    return cc.Problem(points, k), KMeans(k, n_init=1, random_state=0, tol=tol).fit(points)


@pytest.mark.parametrize(
    ("dtype", "n", "offset", "words"),
    [
        (np.float64, 60, 0, "matches"),
        (np.float64, 60, 1e12, "double precision"),
        (np.float32, 60, 0, "single precision"),
        (np.float32, 60, 1e4, "single precision"),
        (np.float32, 5000, 0, "single precision"),
    ],
)
def test_inertia_matches_but_a_wrong_cost_does_not(dtype, n, offset, words):
    problem, model = fitted(dtype, n, offset)
    found = judged(problem, model.inertia_, model.labels_)
    assert found and words in found.claimed_cost_reason
    wrong = judged(problem, dtype(model.inertia_ * 0.998), model.labels_)
    assert wrong.verdict == "holds" and not wrong and "too low" in wrong.reason


@pytest.mark.parametrize(("apart", "tol", "k"), [(1, 0.001, 3), (1000, 1e-4, 9)])
def test_inertia_before_convergence_is_the_cost_at_its_centres(apart, tol, k):
    problem, model = fitted(np.float64, 600, apart=apart, tol=tol, k=k)
    found = judged(problem, model.inertia_, model.labels_)
    assert not found and "stops before it converges" in found.claimed_cost_reason
    assert judged(problem, model.inertia_, model.labels_, centers=model.cluster_centers_)


@pytest.mark.parametrize(
    ("claim", "matches", "words"),
    [
        ("2000000/3", True, "exactly"),
        ("666666.7", True, "rounded to the places shown"),
        ("666667", True, "rounded to the places shown"),
        ("6.7e5", True, "rounded to the places shown"),
        ("666666.66666", True, "double precision"),
        (666666.625, True, "single precision"),
        (np.float32(666666.75), True, "single precision"),
        ("666666.63", False, "give all its digits"),
        (666667, False, "must be exact"),
        ("666668", False, "too high"),
        ("7e5", False, "5% too high"),
        (600000.125, False, "10% too low"),
        (Fraction(10**5000, 3), False, "too high"),
    ],
    ids=lambda _: "",
)
def test_the_report_says_which_case_it_is(claim, matches, words):
    found = judged(cc.Problem([0, 0, 1000], 1), claim)
    assert (found.verdict, bool(found)) == ("holds", matches)
    assert words in found.claimed_cost_reason and ("claimed cost" in found.reason) != matches


@pytest.mark.parametrize(("claim", "matches"), [(1e-33, True), (1e-9, False)])
def test_a_cost_of_zero_may_be_computed_as_nearly_zero(claim, matches):
    assert judged(cc.Problem([0.1] * 3, 1), claim).claimed_cost_matches is matches


def test_a_coarse_whole_number_is_a_rounding_only_if_it_says_so():
    problem = cc.Problem([0, 0, 1], 1)
    assert "end it with a decimal point" in judged(problem, "1").claimed_cost_reason
    assert judged(problem, "1.")
