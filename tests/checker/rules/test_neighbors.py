"""The rule `neighbors` never passes the optimum, and is tight where it should be."""

from fractions import Fraction

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.dual import neighbors
from ccexact.checker.fields import Rejected
from ccexact.checker.tree import replay
from ccexact.model.budget import budgeted
from tests.brute import optimum
from tests.matrix import make_case


def bound(problem, groups=1, used=None):
    leaf = {"rule": "neighbors", "groups": groups, "used": used or groups}
    return replay(problem, [leaf]).bound


@pytest.mark.parametrize("objective", neighbors.OBJECTIVES)
@pytest.mark.parametrize("constraint", ["outliers", "min_size", "fault_tolerant"])
def test_it_is_below_the_optimum(monkeypatch, objective, constraint):
    for seed, bits in enumerate([20, 2]):
        monkeypatch.setattr(neighbors, "BITS", bits)
        case = make_case(seed, [constraint], objective, 5)
        if (least := optimum(case)) is not None:
            assert all(bound(case.to_problem(), g) <= least * (1 + 1e-9) for g in (1, 2))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 18),
        ({"objective": "kmedian"}, 3),
        ({"objective": cc.PNorm(2)}, Fraction(9, 2)),
        ({"objective": cc.Mahalanobis([[3]])}, 54),
        ({"objective": "kl"}, Fraction(9, 7)),
        ({"objective": "kmedoids", "metric": "sqeuclidean"}, 9),
        ({"objective": "kmedoids", "round": "floor"}, 2),
        ({"weights": [2, 5]}, 36),
    ],
)
def test_two_rows_in_one_cluster(options, expected):
    assert bound(cc.Problem([1, 7], 1, **options)) == expected


def test_a_matrix_needs_no_triangle_inequality():
    # Row 0 is near to all, and those are far from one another.
    matrix = np.full((6, 6), 100) - 100 * np.eye(6, dtype=int)
    matrix[0, 1:] = matrix[1:, 0] = 1
    problem = cc.Problem(matrix, 1, objective="kmedoids", precomputed=True)
    assert (bound(problem), bound(problem, 2)) == (5, 4)


def test_a_far_row_may_be_left_out():
    points = [0, 2, 4, 1000]
    assert bound(cc.Problem(points, 1, [cc.Outliers(1)], "kmedian")) == 2


@pytest.mark.parametrize(
    ("objective", "groups", "used"), [("kcenter", 1, 1), ("kmeans", 3, 1), ("kmeans", 1, 2)]
)
def test_other_leaves_are_rejected(objective, groups, used):
    with pytest.raises(Rejected):
        bound(cc.Problem([0, 1, 5, 6], 1, objective=objective), groups, used)


def test_a_long_fraction_for_p_gives_a_short_bound():
    found = bound(cc.Problem([0, "6/7"], 1, objective=cc.PNorm("999/500")))
    assert float(found) == pytest.approx(2 * (3 / 14) ** 1.998, rel=1e-12)
    assert found.denominator.bit_length() < 2000


@pytest.mark.parametrize(("step", "groups"), [(1, 50), (10**900, 2)], ids=["groups", "long"])
def test_the_budget_is_asked_often(monkeypatch, step, groups):
    problem, asked = cc.Problem([i % 2 * i * step for i in range(100)], 1), []
    for module in ("budget", "distances"):
        monkeypatch.setattr(f"ccexact.model.{module}.poll", lambda: asked.append(1))
    monkeypatch.setattr("ccexact.model.distances._STRIP", 2500)
    with budgeted(None, None):
        bound(problem, groups)
    assert len(asked) >= 50


def test_a_false_claim_is_rejected():
    certificate = cc.solve(cc.Problem([0, 2, 4, 6], 2, objective="kmedian")).certificate
    certificate["proof"] = [{"rule": "neighbors", "groups": 1, "used": 1}]
    # The optimum is 4, and the rule shows 2.
    claim = {"status": "feasible", "lower_bound": "2", "upper_bound": "4", "labels": [0, 0, 1, 1]}
    assert cc.check(certificate | {"claim": claim})
    false = {"status": "optimal", "lower_bound": "8", "upper_bound": "8", "labels": [0, 1, 0, 1]}
    assert "does not reach" in cc.check(certificate | {"claim": false}).reason
