"""The rule `plane` proves no more than is true, whatever fan it is given."""

import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

import ccexact as cc
from ccexact.checker.dual import plane
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.solvers.plane.cloud import PointCloud
from ccexact.solvers.plane.support import Fan
from tests.brute import Case, kmeans_cost, optimum, point_sets

POINTS = np.random.default_rng(0).integers(0, 100, (30, 2))
PROBLEM = cc.Problem(POINTS, 2, [cc.MinSize(8)])


def bound(problem, fan):
    return plane.bound(Node(problem), {"rule": "plane", "fan": fan})


def random_fan(rng, d, sizes, depth):
    if not depth or rng.random() < 0.1:
        return ["cap"]
    half = len(sizes) // 2
    if half and rng.random() < 0.5:
        step, parts = "sizes", (sizes[:half], sizes[half:])
    else:
        step, parts = rng.sample(range(d), 2), (sizes, sizes)
    return [step, *(x for part in parts for x in random_fan(rng, d, part, depth - 1))]


def plain_bound(points, sizes, fan):
    """The rule as proofs/plane.md states it, with a full sort for each ray."""
    n, d = len(points), len(points[0])
    centred = [[n * p[k] - sum(q[k] for q in points) for k in range(d)] for p in points]
    steps = iter(fan)

    def gain(cone, sizes):
        step, half = next(steps), len(sizes) // 2
        if step == "sizes":
            return max(gain(cone, sizes[:half]), gain(cone, sizes[half:]))
        if step != "cap":
            return max(gain(part, sizes) for part in plane.halves(cone, *step))
        c = sizes[half]
        ranked = [sorted((plane.dot(ray, z) for z in centred), reverse=True) for ray in cone]
        return max(
            plane.reach(cone, [sum(v[:c]) + (m - c) * v[c - 1] for v in ranked]) / (m * (n - m))
            for m in (sizes[0], sizes[-1])
        )

    most = max(gain(cone, sizes) for cone in plane.orthants(d))
    return kmeans_cost(points, [0] * n) - Fraction(int(most.p), int(most.q)) / n


@given(st.sampled_from([2, 3]).flatmap(lambda d: point_sets(6, d)), st.integers(0, 999))
def test_no_fan_proves_more_than_the_optimum(points, seed):
    rng, d = random.Random(seed), len(points[0])
    case = Case(points, 2, min_size=rng.randint(1, 3))
    sizes = range(case.min_size, 7 - case.min_size)
    fan = [step for _ in plane.orthants(d) for step in random_fan(rng, d, sizes, 6 - d)]
    assert bound(case.to_problem(), fan) <= optimum(case)


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize(("scale", "nudge"), [(1, 0), (1, 500), (2**29, 2), (10**30, 1)])
def test_setting_rows_aside_changes_no_bound(d, scale, nudge):
    rng = random.Random(d)
    points = [
        [rng.randrange(4) * scale + rng.randint(-nudge, nudge) for _ in range(d)] for _ in range(40)
    ]
    sizes = range(9, 32)
    fan = [step for _ in plane.orthants(d) for step in random_fan(rng, d, sizes, 7 - d)]
    assert bound(cc.Problem(points, 2, [cc.MinSize(9)]), fan) == plain_bound(points, sizes, fan)


def test_an_unfinished_fan_proves_a_bound_that_rises_to_the_optimum():
    fan = Fan(PointCloud(PROBLEM.points), plane.split_sizes(PROBLEM))
    proofs = [fan.proof_so_far() for _ in fan]
    bounds = [bound(PROBLEM, proof[0]["fan"]) for proof in [*proofs[::9], proofs[-1]]]
    assert bounds[0] < bounds[-1] == max(bounds) == cc.solve(PROBLEM, "bitangent").objective


def test_no_point_of_a_cone_under_its_planes_is_beyond_its_reach():
    rng = random.Random(0)
    for _ in range(300):
        cone = rng.choice(plane.orthants(3))
        for _ in range(rng.randrange(8)):
            cone = rng.choice(plane.halves(cone, *rng.sample(range(3), 2)))
        shares = [rng.randrange(4) for _ in cone]
        point = [plane.dot(shares, column) for column in zip(*cone, strict=True)]
        heights = [plane.dot(ray, point) + rng.choice([0, 0, 1, 999]) for ray in cone]
        assert plane.reach(cone, heights) >= fmpq(plane.dot(point, point))


def test_a_worse_clustering_is_not_certified():
    certificate = cc.solve(PROBLEM, "plane").certificate
    assert cc.check(certificate).valid
    labels = certificate["claim"]["labels"]
    i, j = labels.index(0), labels.index(1)
    labels[i], labels[j] = 1, 0
    cost = str(kmeans_cost(POINTS.tolist(), labels))
    certificate["claim"] |= {"lower_bound": cost, "upper_bound": cost}
    assert "does not reach" in cc.check(certificate).reason


def test_a_fan_with_a_cut_undone_no_longer_proves_the_optimum():
    result = cc.solve(PROBLEM, "plane")
    fan = result.certificate["proof"][0]["fan"]
    last_cuts = [
        i for i in range(len(fan)) if fan[i] != "cap" and fan[i + 1 : i + 3] == ["cap"] * 2
    ]
    assert last_cuts
    for i in last_cuts[:5]:
        assert bound(PROBLEM, fan[:i] + fan[i + 2 :]) < result.objective


@pytest.mark.parametrize(
    ("fan", "reason"),
    [
        ([], "missing"),
        (["cap"], "missing"),
        (["cap"] * 3, "already complete"),
        ("cap", "of type list"),
        ([[0, 0], "cap", "cap", "cap"], "two different rays"),
        ([[0, 2], "cap", "cap", "cap"], "from 0 to 1"),
        ([[0, True], "cap", "cap", "cap"], "from 0 to 1"),
        ([None, "cap"], "expected a list"),
        (["sizes"] * 9, "single size"),
        ([[0, 1]] * 10_000, "too deep"),
    ],
)
def test_a_malformed_fan_is_rejected(fan, reason):
    with pytest.raises(Rejected, match=reason):
        bound(PROBLEM, fan)


@pytest.mark.parametrize(
    "problem",
    [
        cc.Problem(POINTS, 3),
        cc.Problem(POINTS, None, [cc.MinSize(8)]),
        cc.Problem(POINTS, 2, weights=["1/2"] * 30),
        cc.Problem(POINTS, 2, objective="kcenter"),
        cc.Problem(POINTS, 2, [cc.CannotLink([(0, 1)])]),
        cc.Problem(np.eye(4), 2),
    ],
)
def test_other_problems_are_rejected(problem):
    with pytest.raises(Rejected, match="does not apply"):
        bound(problem, ["cap", "cap"])


def test_the_identities_of_the_proof():
    n, m, s, t, g, a, b = sympy.symbols("n m s t g a b")
    # In one coordinate: what two clusters save over one, with sums s and t − s.
    saved = s**2 / m + (t - s) ** 2 / (n - m) - t**2 / n
    assert sympy.cancel(saved - (n * s - m * t) ** 2 / (n * m * (n - m))) == 0
    assert sympy.expand(sympy.diff((a + b * m) ** 2 - g * m * (n - m), m, 2)) == 2 * b**2 + 2 * g
