"""The rules cover and colors reject forged leaves."""

import base64
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.dual.cover import can_open
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate
from tests.brute import feasible_partitions
from tests.matrix import make_case

LINE = cc.Problem([0, 1, 10, 12], 2, objective="kcenter")


def cover(classes, order=(0, 2, 3), level=4):
    """Adds up the rows of the sample. On LINE, below the radius 2 they need three centres."""
    data = base64.b64encode(np.array(classes, "<i2").tobytes()).decode()
    count = len(order)
    step = {"step": "bound", "rows": list(range(count)), "multipliers": [-1] * count, "exponent": 0}
    packed = {"width": 2, "shift": 0, "data": data}
    return {
        "rule": "cover",
        "level": level,
        "order": list(order),
        "classes": packed,
        "steps": [step],
    }


def test_a_true_cover_gives_its_level():
    assert evaluate(Node(LINE), cover([0, 0, 1, 2])).bound == 2


@pytest.mark.parametrize(
    ("changes", "leaf", "reason"),
    [
        ({}, cover([0, 0, 1, 2], level=5), "may be enough"),
        ({}, cover([0, 0, 1, 1]), "may be enough"),
        ({}, cover([0, 0, 1, -1]), "can open"),
        ({}, cover([0, 0, 1, -2]), "a class is a number"),
        ({}, cover([0, 0, 1]), "4 packed"),
        ({}, cover([0, 0, 1, 2], (0, 2, 2)), "repeats"),
        ({"k": 3}, cover([0, 0, 1, 2]), "may be enough"),
        ({"constraints": [cc.Outliers(1)]}, cover([0, 0, 1, 2]), "may be enough"),
        ({"objective": "diameter"}, cover([0, 0, 1, 2]), "kcenter"),
        ({"sites": [0, 1, 11, 50]}, cover([0, 0, 1, 2]), "may be enough"),
        (
            {"sites": cc.Sites("rows", colors=["a", "b", "b", "b"], quota={"a": 0})},
            cover([0, 0, 1, 2]),
            "two quotas",
        ),
        (
            {"sites": cc.Sites("rows", open=[3]), "constraints": [cc.MinSize(2)]},
            cover([0, 0, -1, -1]),
            "must be open",
        ),
    ],
)
def test_a_forged_cover_is_rejected(changes, leaf, reason):
    with pytest.raises(Rejected, match=reason):
        evaluate(Node(LINE.replace(**changes)), leaf)


@pytest.mark.parametrize(
    "name", ["min_size", "balanced", "fair", "min_per_color", "min_load", "diversity"]
)
def test_the_centre_of_every_feasible_cluster_can_open(name):
    sets = [x for size in range(1, 7) for x in combinations(range(6), size)]
    served = np.array([[i in x for x in sets] for i in range(6)])
    closed = 0
    for seed in range(4):
        case = make_case(seed, [name], "kcenter")
        found = can_open(Node(case.to_problem()), served)
        used = {
            frozenset(np.flatnonzero(np.array(x) == c))
            for x in feasible_partitions(case)
            for c in set(x)
        }
        assert all(
            ok or not any(y <= set(x) for y in used) for x, ok in zip(sets, found, strict=True)
        )
        closed += (~found).sum()
    assert closed


def pentagon(k=2, rules=()):
    """Neighbours on a cycle of five are 2 apart, and the others 1."""
    table = [[(i != j) + ((i - j) % 5 in (1, 4)) for j in range(5)] for i in range(5)]
    return Node(cc.Problem(table, k, rules, "diameter", precomputed=True))


ODD = {"rule": "colors", "level": 2, "order": [0, 1, 2, 3, 4], "tree": [0, 1, 2, 3, 4]}


def test_an_odd_cycle_has_no_two_colours():
    assert evaluate(pentagon(), ODD).bound == 2


@pytest.mark.parametrize(
    ("node", "changes", "reason"),
    [
        (pentagon(3), {}, "missing"),
        (pentagon(2, [cc.Outliers(1)]), {}, "missing"),
        (pentagon(), {"level": 3}, "missing"),
        (pentagon(), {"level": None}, "missing"),
        (pentagon(), {"tree": []}, "missing"),
        (pentagon(), {"tree": [0, 1, 2, 3, 4, 4]}, "complete"),
        (pentagon(), {"tree": [0, 1, 2, 3, 0]}, "twice"),
        (Node(LINE), {}, "diameter"),
    ],
)
def test_a_forged_tree_is_rejected(node, changes, reason):
    with pytest.raises(Rejected, match=reason):
        evaluate(node, ODD | changes)


def test_no_tree_passes_the_least_diameter():
    rng, node, accepted = random.Random(0), pentagon(2, [cc.Outliers(1)]), set()
    for _ in range(1500):
        level, order = rng.choice([1, 2]), rng.sample(range(5), 5)
        # The tree that takes the rows in order, cut short or changed in a few places.
        tree = [0, 1, 2, 3, 2, 3, 1, 2, 3][: rng.randint(7, 9)]
        tree[rng.randrange(len(tree))] = rng.randrange(4)
        try:
            accepted.add(evaluate(node, ODD | {"level": level, "order": order, "tree": tree}).bound)
        except Rejected:
            continue
    assert accepted == {Fraction(1)}


@pytest.mark.parametrize("unit", [10**10, 10**17, 10**30])
def test_sums_of_limits_on_long_loads_close_no_centre_of_a_feasible_cluster(unit):
    loads = [1, unit, 3 * unit]
    rules = [cc.MaxLoad(loads, 7 * unit), cc.MinLoad(loads, 1)]
    node = Node(cc.Problem([0, 1, 2], 1, rules, "kcenter"))
    assert can_open(node, np.ones((3, 1), bool)).all()
