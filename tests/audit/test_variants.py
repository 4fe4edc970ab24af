"""The problems that the search makes keep the meaning of their constraints."""

from itertools import product

import numpy as np

import ccexact as cc
from ccexact.audit.campaign.variants import complexity, nudged, redrawn, restricted, simpler
from ccexact.model.constraints.colors import Chromatic
from ccexact.model.constraints.copies import FaultTolerant
from ccexact.model.constraints.loads import MaxLoad
from ccexact.model.constraints.penalties import SoftMustLink

LABELS = [0, 0, 1, 1, 2, 2]
RULES = [
    cc.Sizes([2, 2, 2]),
    cc.MinSize(2),
    cc.CannotLink([(0, 2), (3, 5)]),
    SoftMustLink([(0, 1), (4, 5)], [7, 8]),
    Chromatic(["a", "b", "a", "c", "a", "d"]),
    MaxLoad([1, 2, 3, 4, 5, 6], [20, 30, 40]),
]
FULL = cc.Problem([[x, x * x] for x in range(6)], 3, RULES, weights=[1, 2, 3, 4, 5, 6])


def test_rows_take_their_links_colours_and_loads_with_them():
    rules = [
        cc.Sizes([1, 2]),
        cc.MinSize(1),
        cc.CannotLink([(0, 2)]),
        SoftMustLink([(1, 2)], [8]),
        Chromatic(["c", "a", "d"]),
        MaxLoad([4, 5, 6], [30, 40]),
    ]
    expected = cc.Problem([[3, 9], [4, 16], [5, 25]], 2, rules, weights=[4, 5, 6])
    assert restricted(FULL, LABELS, [3, 4, 5]) == expected
    assert restricted(FULL, LABELS, [4, 5]) is None


def test_shrinking_ends():
    problem, steps = FULL, 0
    while smaller := next(simpler(problem, cc.solve(problem, "enumerate").labels), None):
        assert complexity(smaller) < complexity(problem)
        problem, steps = smaller, steps + 1
    assert steps > 2 and (problem.n, problem.d, problem.weights) == (2, 1, None)


def test_distances_stay_a_metric_and_copies_stay_copies():
    rng = np.random.default_rng(0)
    given = cc.Problem(1 - np.eye(5, dtype=int), 2, objective="kcenter", precomputed=True)
    copies = cc.Problem([1, 1, 4, 4], 2, [FaultTolerant([0, 0, 1, 1])], "kl")
    for move in (redrawn, nudged) * 10:
        given, copies = move(given, rng), move(copies, rng)
        d = given.points
        assert all(d[i][j] <= d[i][m] + d[m][j] for i, j, m in product(range(5), repeat=3))
        assert copies.points[0] == copies.points[1] and copies.points[2] == copies.points[3]
