"""Damaged and dishonest k-means certificates never prove a false claim."""

import base64
import copy
import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.dual.empty import is_empty
from ccexact.checker.enumerating.counts import copies_of
from ccexact.checker.fields import Rejected, unshifted
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate
from ccexact.model.budget import OverBudget, budgeted
from ccexact.model.clustering import numbered
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.sdp.admm import Admm
from ccexact.solvers.sdp.cuts import separate
from ccexact.solvers.sdp.relaxation import MatrixRelaxation
from ccexact.solvers.spectral import prove_spectral_bound
from tests.brute import Case, feasible_partitions, kmeans_cost, optimum

PENTAGON = [[0, 100], [95, 31], [59, -81], [-59, -81], [-95, 31], [0, 3], [1, 0]]
CASE = Case(PENTAGON, 3, sizes=[2, 2, 3], cannot=((5, 6),))


@cache
def _honest(method):
    return cc.solve(CASE.to_problem(), method, jobs=1).certificate


def honest(method="sdp"):
    return copy.deepcopy(_honest(method))


def repacked(packed, change):
    values = change(unshifted(packed)[0].copy())
    return packed | {"width": 8, "data": base64.b64encode(values.astype("<i8").tobytes()).decode()}


def first_matrix(certificate):
    return next(step for step in certificate["proof"] if step.get("rule") == "matrix")


def rejected(certificate, words):
    report = cc.check(certificate)
    return not report.valid and words in report.reason


@pytest.mark.parametrize("method", ["sdp", "milp", "enumerate"])
def test_false_claims_are_rejected(method):
    assert cc.check(honest(method))
    best = optimum(CASE)
    second = min(
        (x for x in feasible_partitions(CASE) if kmeans_cost(PENTAGON, x) > best),
        key=lambda x: kmeans_cost(PENTAGON, x),
    )
    labels = numbered(CASE.to_problem(), second).tolist()
    worse = str(kmeans_cost(PENTAGON, second))
    raised = str(best + Fraction(1, 10**30))
    for change in [
        {"lower_bound": raised},
        {"lower_bound": raised, "upper_bound": raised},
        {"status": "unknown", "lower_bound": raised, "upper_bound": None, "labels": None},
        {"upper_bound": str(best - Fraction(1, 10**30))},
        {"labels": [0, 0, 1, 1, 2, 2, 2]},
        {"labels": [0, 0, 0, 0, 0, 0, 0]},
        {"labels": labels, "lower_bound": worse, "upper_bound": worse},
        {"status": "infeasible", "lower_bound": None, "upper_bound": None, "labels": None},
    ]:
        certificate = honest(method)
        certificate["claim"] |= change
        assert not cc.check(certificate), change


def test_other_data_is_rejected():
    certificate = honest()
    moved = Case([*PENTAGON[:6], [2, 0]], 3, sizes=[2, 2, 3], cannot=((5, 6),))
    assert "points" in cc.check(certificate, moved.to_problem()).reason
    assert "constraints" in cc.check(certificate, cc.Problem(PENTAGON, 3)).reason
    certificate["problem"]["constraints"] = []
    assert not cc.check(certificate)


def test_a_tree_must_be_whole():
    certificate = honest("enumerate")
    (leaf,) = certificate["proof"]
    split = {"split": "size", "on": [0, 2]}
    assert cc.check(certificate | {"proof": [split, leaf, leaf]})
    assert rejected(certificate | {"proof": [split, leaf]}, "missing")
    assert rejected(certificate | {"proof": []}, "missing")
    assert rejected(certificate | {"proof": [leaf, leaf]}, "already complete")
    assert rejected(certificate | {"proof": [split, leaf, {"rule": "zero"}]}, "does not reach")
    assert rejected(certificate | {"proof": [split, leaf, {"rule": "empty"}]}, "counting")
    assert rejected(certificate | {"proof": [{"split": "twins", "on": [5, 6]}]}, "not twins")
    assert rejected(certificate | {"proof": [{"rule": "__init__"}]}, "unknown rule")
    assert rejected(certificate | {"proof": [split] * 5001}, "deeper")


def test_negative_multipliers_and_invalid_rows_are_rejected():
    certificate = honest()
    part = next(x for x in first_matrix(certificate)["blocks"] if x["limits"])
    entry = part["limits"][0]
    entry["multipliers"] = repacked(entry["multipliers"], lambda v: -v)
    assert rejected(certificate, "negative")
    entry["limit"] = 2
    assert rejected(certificate, "from 0 to 1")
    one = {"width": 1, "shift": 0, "data": "AQ=="}
    for cut, words in [
        ({"signs": [1], "level": 0, "members": repacked(one, lambda v: -v)}, "no member"),
        ({"signs": [1], "level": 0, "members": repacked(one, lambda v: 7 * v)}, "no member"),
        ({"signs": [0.5], "level": 0, "members": one}, "integer"),
        ({"signs": [1], "level": -1, "members": one}, "integer"),
    ]:
        part |= {"limits": [], "cuts": [cut | {"multipliers": one}]}
        assert rejected(certificate, words)


def test_an_exclusion_needs_as_many_clusters_as_the_node():
    """Otherwise the clusterings that refine it would be excluded too."""
    certificate = honest()
    one = {"width": 1, "shift": 0, "data": "AQ=="}
    first_matrix(certificate).update({"except": [[0] * 7], "exclusions": one})
    assert rejected(certificate, "too few clusters")


@pytest.mark.parametrize(
    "leaf",
    [
        {"rule": "empty"},
        {"rule": "clique", "rows": [0, 1]},
        {"rule": "clique", "rows": [0, 1, 2]},
        {"rule": "clique", "rows": [0, 1, 0]},
        {"rule": "cycle", "rows": [0, 1, 2, 3]},
        {"rule": "cycle", "rows": [0, 1, 2]},
        {"rule": "cycle", "rows": [0]},
        {"rule": "exhaust", "bound": None, "order": [0, 1, 2, 3]},
        {"rule": "exhaust", "bound": None, "order": [0, 0, 1, 1]},
        {"rule": "exhaust", "bound": None, "order": [0, 1, 2, 3], "except": [[0, 1, 0, 1]]},
    ],
)
def test_a_feasible_problem_is_never_proved_infeasible(leaf):
    square = cc.CannotLink([(0, 1), (1, 2), (2, 3), (3, 0)])
    certificate = cc.solve(cc.Problem([0, 1, 2, 3], 2, [square])).certificate
    claim = {"status": "infeasible", "lower_bound": None, "upper_bound": None, "labels": None}
    assert not cc.check(certificate | {"claim": claim, "proof": [leaf]})


def packed_arrays(value):
    """Every (holder, key) under which a packed array stands."""
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        if isinstance(item, dict) and "data" in item:
            yield value, key
        elif isinstance(item, dict | list):
            yield from packed_arrays(item)


def mutated(leaf, rng):
    leaf = copy.deepcopy(leaf)
    holder, key = rng.choice(list(packed_arrays(leaf)))
    change = rng.choice([lambda v: v + v // 64, lambda v: v // 2, lambda v: v[::-1], lambda v: -v])
    holder[key] = repacked(holder[key], change)
    return leaf


def bound_or_zero(node, leaf):
    try:
        return evaluate(node, leaf).bound
    except Rejected:
        return 0


def random_case(rng):
    points = [[rng.randrange(12), rng.randrange(12)] for _ in range(7)]
    rules = rng.choice(
        [{}, {"sizes": [1, 2, 4]}, {"sizes": [2, 2, 3]}, {"min_size": 2}, {"allowed": [1, 3]}]
    )
    weights = rng.choice([None, [rng.choice([1, 3, Fraction(1, 2)]) for _ in points]])
    return Case(points, None if "min_size" in rules else 3, weights, **rules)


@pytest.mark.parametrize("seed", range(24))
def test_a_matrix_leaf_never_exceeds_the_cheapest_clustering_that_it_covers(seed):
    """The solver's multipliers are nearly tight, so an unsound fact would show here."""
    rng = random.Random(seed)
    case = random_case(rng)
    problem, (a, b), together = case.to_problem(), rng.sample(range(7), 2), rng.random() < 0.5
    node = Node(problem).child(Disjunction("together", a, b), together)
    inside = [x for x in feasible_partitions(case) if (x[a] == x[b]) == together]
    assert not is_empty(node)
    ranked = sorted((kmeans_cost(case.points, x, case.weights), x) for x in inside)
    relaxation = MatrixRelaxation(Geometry.of(problem), node, ranked[0][0] + 1)
    excluded = [x for x in [np.array(ranked[0][1])] if seed % 2 and relaxation.may_hold(x)]
    engine = Admm(Search(problem), relaxation, None)
    engine.exclude(excluded)
    for turn in range(8):
        engine.advance()
        blocks = relaxation.z_blocks(engine.solution())
        engine.add_cuts(separate(blocks, relaxation.roots, relaxation.shares, 200, turn))
    leaf = relaxation.leaf(engine.dual(), excluded)
    least = ranked[len(leaf["except"])][0]
    assert ranked[0][0] / 5 <= evaluate(node, leaf).bound <= least
    assert all(bound_or_zero(node, mutated(leaf, rng)) <= least for _ in range(15))


@pytest.mark.parametrize("seed", range(6))
def test_a_spectral_leaf_never_exceeds_the_optimum(seed):
    rng = random.Random(seed)
    points = [[100 * (i % 2), rng.randrange(3), rng.randrange(3)] for i in range(6)]
    case = Case(points, 2, rng.choice([None, [1, 2, 3, 1, 2, Fraction(1, 2)]]))
    search, best = Search(case.to_problem()), optimum(case)
    prove_spectral_bound(search)
    assert best * Fraction(99, 100) < search.lower <= best
    root, (leaf,) = Node(search.problem), search.proof()
    assert all(bound_or_zero(root, mutated(dict(leaf), rng)) <= best for _ in range(20))
    certificate = search.result("split").certificate
    assert cc.check(certificate)
    certificate["claim"]["lower_bound"] = str(best + Fraction(1, 10**30))
    assert rejected(certificate, "does not reach")


def test_split_parts_must_be_disjoint_and_honest():
    root = Node(cc.Problem([0, 1, 10, 12, 20, 23], 2))

    def part(rows, bound):
        return {"rows": rows, "proof": [{"rule": "exhaust", "bound": bound, "order": [0, 1, 2]}]}

    def split(*parts):
        return {"rule": "split", "parts": list(parts)}

    left, right = part([0, 1, 2], "1/2"), part([3, 4, 5], "9/2")
    assert evaluate(root, split(left, right)).bound == 5
    hidden = part([0, 1, 2], "40")
    hidden["proof"][0]["except"] = [[0, 0, 1]]
    assert evaluate(root, split(hidden)).bound == Fraction(1, 2)
    for leaf in [
        split(left, left),
        split(part([0, 0, 1], "0")),
        split(part([0, 1, 2], "1")),
        split({"rows": [0, 1, 2], "proof": [split(left)]}),
    ]:
        with pytest.raises(Rejected):
            evaluate(root, leaf)


def test_twins_may_break_only_fewer_times_than_there_are_clusters():
    root = Node(cc.Problem([0, 0, 0, 0, 5, 5], constraints=[cc.Sizes([1, 2, 3])]))

    def broken(*stretches):
        node = root
        for a, b in stretches:
            node = node.child(Disjunction("twins", a, b), False)
        return is_empty(node)

    assert not broken((0, 1), (4, 5))
    assert not broken((0, 2), (1, 3), (4, 5))
    assert not broken((0, 3), (0, 1), (1, 3))
    assert broken((0, 1), (1, 3), (4, 5))


@pytest.mark.parametrize(
    "damage", [None, [], {"format": "other/1"}, {"format": "ccexact-certificate/1"}]
)
def test_what_is_no_certificate_is_bad_input(damage):
    with pytest.raises(cc.InputError):
        cc.check(damage)


def test_a_repeated_penalty_makes_another_problem():
    link = cc.SoftMustLink([(0, 2)], 30)
    once, twice = (cc.Problem([0, 1, 10], 2, [link] * times) for times in (1, 2))
    certificate = cc.solve(once).certificate
    assert cc.check(certificate, once)
    assert not cc.check(certificate, twice)
    with pytest.raises(cc.InputError):
        cc.check(certificate, [])


def test_numbers_too_long_for_their_table_are_refused_before_it_is_built():
    root = Node(cc.Problem(range(2000), 2))
    leaf = {"rule": "matrix", "unit": 1, "blocks": [{"trace": {"shift": 100_000, "data": ""}}]}
    with pytest.raises(OverBudget, match="tables"), budgeted(None, None):
        evaluate(root, leaf)


@pytest.mark.parametrize("seed", range(40))
def test_counts_accepts_the_optimum_and_nothing_above(seed):
    rng = random.Random(seed)
    spots = [([rng.randrange(9), rng.randrange(9)], rng.choice([1, 1, 3])) for _ in range(3)]
    points, weights = zip(*(rng.choice(spots) for _ in range(7)), strict=True)
    rules = [
        {"k": 3, "sizes": [1, 2, 4]},
        {"k": 3, "balanced": True},
        {"k": 4, "max_size": 2},
        {"k": 2, "min_size": [1, 5]},
        {"k": 3, "allowed": [1, 3]},
    ][seed % 5]
    case = Case(list(points), weights=list(weights), **rules)
    root, best = Node(case.to_problem()), optimum(case)
    order = list(range(len(copies_of(root.problem))))
    rng.shuffle(order)
    leaf = {"rule": "counts", "bound": str(best), "order": order}
    assert evaluate(root, leaf).bound == best
    with pytest.raises(Rejected, match="beats"):
        evaluate(root, leaf | {"bound": str(best + Fraction(1, 10**30))})
