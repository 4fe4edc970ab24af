"""The textbook model of sites has the brute force's optimum, and its LP is solved exactly."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

import ccexact as cc
from ccexact.solvers.lp.exact import dual_bound, is_feasible
from ccexact.solvers.lp.formulations import float_labels, textbook
from tests.matrix import CONSTRAINTS
from tests.sites_brute import CONDITIONS, optimum, pricer, sited_case

CELLS = [(name, list(CONDITIONS)[t % len(CONDITIONS)]) for t, name in enumerate(CONSTRAINTS)]
TRIANGLE = [[0, 0, 9], [0, 9, 0], [9, 0, 0]]


def located(table, k=None, constraints=(), **fields):
    return cc.Problem(
        table, k, constraints, "kmedoids", None, True, sites=cc.Sites("columns", **fields)
    )


@pytest.mark.parametrize(("constraint", "condition"), CELLS)
def test_the_model_has_the_optimum_and_its_lp_is_below(constraint, condition):
    sums = constraint == "uncertain" or condition == "opening_cost" or len(constraint) % 3
    sited = sited_case(0, [constraint], [condition], "kmedoids" if sums else "kcenter", 4, 3)
    problem, expected = sited.to_problem(), optimum(sited)
    slots, found = float_labels(problem), cc.relaxation(problem)
    if expected is None:
        assert slots is None and found.status != "unknown"
        return
    assignment = np.where(slots < 0, -1, slots % problem.sites.count(problem))
    assert pricer(sited)(assignment.tolist()) == pytest.approx(expected)
    assert found.lower_bound <= expected + 1e-9
    assert 0 <= found.upper_bound - found.lower_bound < 1e-15


@pytest.mark.parametrize("seed", range(4))
def test_the_lp_is_the_one_in_the_textbook(seed):
    rng, n, m = np.random.default_rng(seed), 7, 4
    table, fees, loads = (rng.integers(1, 20, size) for size in ((n, m), m, n))
    caps, red = rng.integers(30, 50, m) + 0.5, np.arange(n) < 3
    shares = cc.Shares(red.astype(int), {1: ("0.31", "0.52")})
    problem = located(table, 3, [shares], opening_cost=fees, capacity=caps, loads=loads)
    each, none = np.eye(m), np.zeros((m, m))
    rows = np.block(
        [
            [np.eye(n * m), -np.tile(each, (n, 1))],
            [np.kron(loads, each), -np.diag(caps)],
            [np.kron(0.31 - red, each), none],
            [np.kron(red - 0.52, each), none],
            [np.zeros((1, n * m)), np.ones((1, m))],
        ]
    )
    served = np.hstack([np.kron(np.eye(n), np.ones(m)), np.zeros((n, m))])
    caps = [0] * (len(rows) - 1) + [3]
    expected = linprog([*table.ravel(), *fees], rows, caps, served, [1] * n, (0, 1)).fun
    assert float(cc.relaxation(problem).value) == pytest.approx(expected)


@pytest.mark.parametrize("fee", [Fraction(1), Fraction(1, 10**30), Fraction(10**25 + 1, 10**25)])
def test_differences_below_every_tolerance_count(fee):
    found = cc.relaxation(located(TRIANGLE, opening_cost=[fee, fee, fee]))
    assert found.value == 3 * fee / 2
    assert [found.primal[f"open_{j}"] for j in range(3)] == [Fraction(1, 2)] * 3
    for order in ([fee, 1, 1], [1, 1, fee]):
        assert cc.relaxation(located([[0, 0, 0]], opening_cost=order)).value == min(fee, 1)


@pytest.mark.parametrize("short", [1, Fraction(1, 10**20)])
def test_an_infeasible_lp_has_a_ray(short):
    found = cc.relaxation(located(TRIANGLE, 3, capacity=[1, 1, 1 - short]))
    assert (found.status, found.value, bool(found.dual)) == ("infeasible", None, True)


def test_wrong_solutions_fail_the_checks():
    problem = located(TRIANGLE, opening_cost=1)
    model, found = textbook(problem).model, cc.relaxation(problem)
    primal = [found.primal.get(x.name, 0) for x in model.variables]
    dual = [found.dual.get(x.name, 0) for x in model.rows]
    assert is_feasible(model, primal) and dual_bound(model, dual) == Fraction(3, 2)
    assert not is_feasible(model, [primal[0] - Fraction(1, 10**30), *primal[1:]])
    assert dual_bound(model, [2 * y for y in dual]) < Fraction(3, 2)
    assert dual_bound(model, [*dual[:-1], 1]) < 0


def test_a_problem_without_sites_has_no_relaxation():
    with pytest.raises(cc.InputError, match="with sites"):
        cc.relaxation(cc.Problem([0, 1], 1))
