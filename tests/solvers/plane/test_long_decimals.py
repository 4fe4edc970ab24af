"""Doubles of full precision are searched in limbs, with the result of Python's integers."""

import numpy as np
import pytest

import ccexact as cc
from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.matrix import reduced


@pytest.mark.parametrize("shift", [0, [1e9, 0], [-3, 1e15]])
def test_the_optimum_is_that_of_the_numerators(shift):
    points = np.random.default_rng(0).normal(size=(1100, 2)) + shift
    points[::3] = points[0]
    problem = cc.Problem(points, 2, [cc.Sizes([400, 700])])
    assert isinstance(problem.points, DecimalMatrix)
    result = cc.solve(problem, "plane")
    plain = problem.replace(points=reduced(problem.points.numerators, problem.points.denominator))
    assert result.objective == cc.solve(plain, "plane").objective
    assert cc.check(result.certificate, plain)
