"""Other metrics and rounding: exact, and the same as their matrix wherever distances are used."""

import math
import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import ccexact as cc
from ccexact.audit import lemmas
from ccexact.model.codec import problem_from_json
from ccexact.model.difference import difference
from ccexact.model.distances import keys, term, whole_roots
from ccexact.model.encoding import problem_to_json
from ccexact.model.stopping import limited
from tests.brute import partitions

DISTANCES = [
    x
    for x in product(("euclidean", "sqeuclidean", "cityblock"), (None, "floor", "nearest"))
    if x != ("euclidean", None)
]
OBJECTIVES = ("kmedoids", "kcenter", "diameter", "pairwise")


def distance(a, b, metric, rounding):
    gaps = [abs(Fraction(x) - Fraction(y)) for x, y in zip(a, b, strict=True)]
    value = sum(gaps) if metric == "cityblock" else sum(x * x for x in gaps)
    if metric == "euclidean":
        low = math.isqrt(math.floor(value))
        return low + (rounding == "nearest" and (low + Fraction(1, 2)) ** 2 <= value)
    return math.floor(value + Fraction(rounding == "nearest", 2)) if rounding else value


def both(rng, metric, rounding, n=7, scale=Fraction(1, 2), **rest):
    """A problem on points, the same on its matrix, and that matrix."""
    points = [[rng.randrange(9) * scale + 3 for _ in range(2)] for _ in range(n)]
    table = [[distance(a, b, metric, rounding) for b in points] for a in points]
    measured = cc.Problem(points, metric=metric, round=rounding, **rest)
    return measured, cc.Problem(table, precomputed=True, **rest), table


def brute_force(table, k, objective, weights, allowed):
    def cost(rows):
        if objective == "diameter":
            return max(table[i][j] for i in rows for j in rows)
        if objective == "pairwise":
            return sum(weights[i] * weights[j] * table[i][j] for i, j in combinations(rows, 2))
        return min(total(weights[i] * table[i][j] for i in rows) for j in rows)

    total = max if objective in ("kcenter", "diameter") else sum
    splits = (
        [[i for i, x in enumerate(labels) if x == c] for c in range(k)]
        for labels in partitions(len(table))
        if max(labels) == k - 1
    )
    return min((total(map(cost, x)) for x in splits if all(map(allowed, x))), default=None)


def test_whole_roots_beside_squares():
    bases = [1, 2, 94906265, 94906267, 2**31 - 1, 2**31, 3037000499, 10**30]
    for base in bases:
        squares = [base * base + step for step in (-1, 0, 1, 2 * base)]
        assert whole_roots(np.array(squares, object)).tolist() == list(map(math.isqrt, squares))


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
@pytest.mark.parametrize("scale", ["1/2", "3/10", "1e-25", "100000000.5", "2e17", "1e30"])
def test_distances_are_exact_at_any_scale(metric, rounding, scale):
    rng, rows = random.Random(1), np.arange(12)
    problem, _, table = both(rng, metric, rounding, 12, Fraction(scale), k=2, objective="diameter")
    assert [[term(problem, x)[0] for x in row] for row in keys(problem, rows, rows)] == table


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_solvers_agree_with_brute_force(metric, rounding, objective):
    rng = random.Random(f"{metric}{rounding}{objective}")
    weights = [
        1 if objective == "diameter" else rng.choice([1, 3, Fraction(1, 2)]) for _ in "1234567"
    ]
    widest = rng.choice([3, 4, 100])
    rules = [cc.MinSize(2), cc.MaxDiameter(widest)] * rng.randrange(2)
    stated = {"k": 3, "objective": objective, "weights": weights, "constraints": rules}
    problem, _, table = both(rng, metric, rounding, **stated)

    def allowed(rows):
        return not rules or (rows[1:] and all(table[i][j] <= widest for i in rows for j in rows))

    best = brute_force(table, 3, objective, weights, allowed)
    own = {"kmedoids": ["medoids", "price"], "pairwise": ["price"]}.get(objective, ["threshold"])
    for method in ("enumerate", *own):
        result = cc.solve(problem, method=method, jobs=1)
        assert result.status == ("infeasible" if best is None else "optimal")
        assert result.objective == best and cc.check(result.certificate, problem)


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
def test_geometric_constraints_measure_as_the_objective_does(metric, rounding):
    rng = random.Random(2)
    rules = [cc.MaxRadius(2), cc.MaxDiameter(2), cc.MinSeparation(2), cc.NeighborWithin(1)]
    for rule in rules:
        pair = both(rng, metric, rounding, 5, k=2, objective="diameter", constraints=[rule])[:2]
        for labels in (x for x in partitions(5) if max(x) == 1):
            ours, theirs = (rule.violations(x, np.array(labels)) for x in pair)
            assert ours == theirs


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
@pytest.mark.parametrize("objective", ["kmedoids", "kcenter"])
def test_given_centres_are_priced_in_the_metric(metric, rounding, objective):
    problem, _, _ = both(random.Random(3), metric, rounding, k=2, objective=objective)
    points = [problem.points[i] for i in range(problem.n)]
    centers = [[x + Fraction(1, 7) for x in point] for point in (min(points), max(points))]
    paid = [[distance(x, c, metric, rounding) for c in centers] for x in points]
    total = sum if objective == "kmedoids" else max
    assert cc.partition(problem, centers).cost.value == total(map(min, paid))
    assert problem.objective.point_cost(problem, 1, centers[0]).value == paid[1][0]


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
@pytest.mark.parametrize("name", ["gonzalez", "doubling", "small-space"])
def test_algorithms_and_guarantees_are_those_of_the_matrix(metric, rounding, name):
    objective = "kmedoids" if name == "small-space" else "kcenter"
    pair = both(random.Random(4), metric, rounding, 20, k=3, objective=objective)[:2]
    ours, theirs = (cc.approximate(name, x, seed=1) for x in pair)
    assert (ours.labels, ours.cost, ours.guarantee) == (
        theirs.labels,
        theirs.cost,
        theirs.guarantee,
    )
    assert metric != "sqeuclidean" or ours.guarantee is None


def test_a_matrix_can_be_rounded_and_copies_keep_the_metric():
    table = [[0, 2.5], [2.5, 0]]
    for rounding, cost in (("floor", 2), ("nearest", 3)):
        problem = cc.Problem(table, 1, (), "diameter", precomputed=True, round=rounding)
        assert cc.solve(problem).objective == cost
    problem = cc.Problem([0, 1.5, 9], 2, (), "kmedoids", metric="sqeuclidean", round="floor")
    copies = cc.fault_tolerant(problem, 2)
    assert (copies.metric, copies.round) == ("sqeuclidean", "floor")


def test_files_hold_the_points_and_only_the_keys_that_matter():
    plain = cc.Problem([[0, 0], [1, 1], [5, 5]], 2, objective="kmedoids")
    rounded = plain.replace(round="floor")
    assert problem_to_json(rounded) == problem_to_json(plain) | {"round": "floor"}
    assert not {"metric", "round"} & set(problem_to_json(plain))
    assert problem_from_json(problem_to_json(rounded)) == rounded
    assert difference(plain, rounded) == "round"
    assert "Euclidean distances rounded down" in rounded.describe()
    certificate = cc.solve(rounded).certificate
    assert cc.check(certificate) and not cc.check(certificate, plain)
    assert not cc.check(
        certificate | {"problem": problem_to_json(plain.replace(metric="cityblock"))}
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"objective": "kmeans"}, "has its own distance"),
        ({"objective": "kmedian", "round": None, "metric": "cityblock"}, "has its own distance"),
        ({"metric": ["cosine"]}, "the metric is one of"),
        ({"round": True}, "round is floor or nearest"),
        ({"metric": "cityblock", "precomputed": True}, "needs coordinates"),
        ({"constraints": [cc.MaxRadius(1, "mean")]}, "with Euclidean distances"),
    ],
)
def test_what_has_no_meaning_is_refused(changes, message):
    problem = cc.Problem([[0, 1], [1, 0]], 1, objective="kmedoids", round="floor")
    with pytest.raises(cc.InputError, match=message):
        problem.replace(**changes)


def test_a_euclidean_lemma_refuses_another_metric():
    problem = cc.Problem([0, 1, 5], 2, objective="kmedoids", metric="cityblock")
    with pytest.raises(cc.InputError, match="with Euclidean distances"):
        lemmas.locality(problem)


@pytest.mark.parametrize("objective", ["kmedoids", "pairwise", "diameter"])
def test_the_cost_of_a_large_cluster_can_be_abandoned(objective):
    problem = cc.Problem(np.arange(2000), 1, objective=objective, round="floor")
    costs = []
    with limited() as stop:
        stop.deadline = 0
        costs.append(problem.objective.cluster_cost(problem, np.arange(2000)))
    assert not costs


@pytest.mark.parametrize(("metric", "rounding"), DISTANCES)
@pytest.mark.parametrize("objective", ["kmedoids", "kcenter"])
def test_an_answer_of_centres_is_judged_in_the_metric(metric, rounding, objective):
    weights = [1, 3, 2, 1, 1, 2, 1]
    stated = {"k": 2, "objective": objective, "weights": weights}
    problem, _, table = both(random.Random(5), metric, rounding, **stated)
    total = sum if objective == "kmedoids" else max
    paid = total(w * min(row[:2]) for w, row in zip(weights, table, strict=True))
    best = brute_force(table, 2, objective, weights, lambda rows: True)
    found = cc.verify(problem, centers=[problem.points[0], problem.points[1]])
    assert (found.cost, found.verdict) == (paid, "holds" if paid == best else "violated")
