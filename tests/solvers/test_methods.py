"""Constraint × objective × method: each agrees with brute force, and its certificate checks."""

import json

import pytest
from hypothesis import given, settings

import ccexact as cc
from ccexact.solvers.methods import METHODS, method_refusal
from tests.brute import cases, obeys, optimum, total_cost
from tests.matrix import CONSTRAINTS, FULL, OBJECTIVES, ROUNDS, make_case, mixed_case

# These give bounds on large inputs, and do not promise an optimum.
BOUNDING = {"split", "heuristic"}
# By default, all of k-means and every third cell of the rest.
CELLS = [
    (constraint, objective)
    for row, constraint in enumerate(CONSTRAINTS)
    for column, objective in enumerate(OBJECTIVES)
    if FULL or objective == "kmeans" or (row + column) % 3 == 0
]


@pytest.fixture(autouse=True)
def no_handing_over(monkeypatch):
    """Each method does its own work, even on inputs that it would leave to enumeration."""
    monkeypatch.setattr("ccexact.solvers.methods.TINY", 0)
    monkeypatch.setattr("ccexact.solvers.sdp.prover.FEW_GROUPS", 0)


def rows_for(objective):
    """Irrational costs are slow, so by default they get smaller cases."""
    return 6 if objective == "kmeans" else 4 + FULL


def agree_with_brute_force(case):
    problem, expected = case.to_problem(), optimum(case)
    methods = [name for name in METHODS if not method_refusal(name, problem)]
    assert "enumerate" in methods
    for method in methods:
        result = cc.solve(problem, method, jobs=1)
        report = cc.check(json.loads(json.dumps(result.certificate)), case.to_problem())
        assert report.valid, (method, report.reason)
        if expected is None:
            assert result.status == "infeasible" or method in BOUNDING, method
            assert result.labels is None, method
        elif method in BOUNDING:
            assert result.lower_bound <= expected, method
        else:
            exact = case.objective["type"] == "kmeans"
            wanted = expected if exact else pytest.approx(float(expected), rel=1e-6, abs=1e-9)
            assert result.status == "optimal", (method, result.reason)
            assert obeys(case, result.labels), method
            found = [result.lower_bound, result.upper_bound, total_cost(case, result.labels)]
            assert [x if exact else float(x) for x in found] == [wanted] * 3, method
            assert result.objective == expected or not exact, method


@settings(max_examples=15 * ROUNDS)
@given(cases())
def test_sizes_and_links_at_every_scale(case):
    agree_with_brute_force(case)


@pytest.mark.parametrize(("constraint", "objective"), CELLS)
def test_each_constraint_with_each_objective(constraint, objective):
    for seed in range(ROUNDS):
        case = make_case(seed, [constraint], objective, rows_for(objective))
        if constraint == "uncertain" and objective in ("kcenter", "diameter", "pairwise"):
            with pytest.raises(cc.InputError):
                case.to_problem()
        else:
            agree_with_brute_force(case)


@pytest.mark.parametrize("seed", range(20 * ROUNDS))
def test_constraints_combine(seed):
    objective = list(OBJECTIVES)[seed // 2 % len(OBJECTIVES)] if seed % 2 else "kmeans"
    agree_with_brute_force(mixed_case(seed, objective, max(rows_for(objective), 5), free_k=0.3))
