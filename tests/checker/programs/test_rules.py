"""The rules of price, medoids and threshold prove nothing false, whatever is done to a leaf."""

import copy
import json
import math
import random
from dataclasses import replace

import pytest

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate
from ccexact.model.clustering import cost, numbered
from tests.brute import feasible_partitions, optimum, total_cost
from tests.matrix import make_case

PROOFS = [
    ("price", "kmeans", ["min_size", "soft_must_link"]),
    ("price", "pairwise", ["prior", "outliers"]),
    ("medoids", "kmedoids", ["max_load", "cannot_link"]),
    ("medoids", "kmedoids", ["outliers", "soft_cannot_link"]),
    ("threshold", "kcenter", ["outliers"]),
    ("threshold", "kcenter", ["sizes", "cannot_link"]),
    ("threshold", "diameter", ["outliers"]),
    ("threshold", "diameter", ["balanced", "must_link"]),
]


@pytest.fixture(autouse=True)
def compact_program(monkeypatch):
    """Only the p-median model writes the rule `medoids`."""
    monkeypatch.setattr(
        "ccexact.solvers.methods._medoid_pricer_refusal", lambda problem: "not here"
    )


def solved(method, objective, rules):
    case = next(filter(optimum, (make_case(seed, rules, objective) for seed in range(9))))
    certificate = json.loads(json.dumps(cc.solve(case.to_problem(), method, jobs=1).certificate))
    (leaf,) = certificate["proof"]
    assert leaf["rule"] in (method, "cover", "colors") and cc.check(certificate).valid
    return case, certificate, leaf


def claimed(node, leaf):
    """The lower bound that the leaf gives, or None if it is rejected."""
    try:
        finding = evaluate(node, leaf)
    except Rejected:
        return None
    return min([finding.bound, *(cost(node.problem, x).low for x in finding.excluded)])


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mutated(leaf, rng):
    leaf = copy.deepcopy(leaf)
    holder, key = rng.choice(list(places(leaf)))
    old = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    elif type(old) is int:
        holder[key] = rng.choice([old + 1, old - 1, 2 * old, -old, 0])
    else:
        holder[key] = rng.choice([None, [], not old, "point", "flat", "ray", 1.5])
    return leaf


@pytest.mark.parametrize(("method", "objective", "rules"), PROOFS)
def test_a_changed_leaf_or_problem_gives_no_false_bound(method, objective, rules):
    case, _, leaf = solved(method, objective, rules)
    rng, node, best = random.Random(0), Node(case.to_problem()), optimum(case)
    bounds = [claimed(node, mutated(leaf, rng)) for _ in range(60)]
    assert None in bounds
    assert all(bound is None or bound <= best * (1 + 1e-9) for bound in bounds)
    halved = [[(x + 1) // 2 for x in point] for point in case.points]
    for easier in (replace(case, points=halved), replace(case, rules=(), sizes=None, must=())):
        bound = claimed(Node(easier.to_problem()), leaf)
        assert bound is None or bound <= optimum(easier) * (1 + 1e-9)


@pytest.mark.parametrize(("method", "objective", "rules"), PROOFS[::2])
def test_a_worse_clustering_cannot_be_claimed(method, objective, rules):
    case, certificate, leaf = solved(method, objective, rules)
    worse = list(max(feasible_partitions(case), key=lambda labels: total_cost(case, labels)))
    enclosure = cost(case.to_problem(), numbered(case.to_problem(), worse))
    certificate["claim"] |= {
        "labels": worse,
        "lower_bound": str(enclosure.low),
        "upper_bound": str(enclosure.high),
    }
    leaf["except"] = [worse]
    assert not cc.check(certificate).valid


def test_a_higher_level_is_rejected():
    case, _, leaf = solved(*PROOFS[6])
    assert claimed(Node(case.to_problem()), leaf | {"level": leaf["level"] + 1}) is None


def test_an_infeasible_exception_excuses_nothing():
    problem = cc.Problem([[0, 0], [1, 1], [5, 5], [9, 9]], 2, [cc.CannotLink([(0, 1)])], "diameter")
    (leaf,) = cc.solve(problem, "threshold").certificate["proof"]
    assert evaluate(Node(problem), leaf).bound == math.inf
    assert evaluate(Node(problem), leaf | {"except": [[0, 0, 1, 1]]}).bound < math.inf


def test_large_clusters_are_not_dropped_below_a_split():
    """At the root, clusters of 4 need not be priced. Here the only clustering is one."""
    problem = cc.Problem([[0], [1], [2], [3]], None, [cc.MinSize(2)])
    node = Node(problem).child(Disjunction("size", 0, 3), False)
    leaf = {"rule": "price", "exponent": 0, "prices": [100] * 4 + [0, 0], "margin": 0}
    leaf |= {"halvings": None, "clusters": [], "roles": [], "steps": None}
    with pytest.raises(Rejected, match="not listed"):
        evaluate(node, leaf)


@pytest.mark.parametrize(
    ("objective", "leaf", "reason"),
    [
        ("diameter", {"rule": "price"}, "is a sum"),
        ("kcenter", {"rule": "medoids"}, "for k-medoids"),
        ("kmedoids", {"rule": "medoids", "cliques": [[0, 1]]}, "not apart"),
        (
            "pairwise",
            {"rule": "threshold", "level": 1, "order": [], "whole": False, "steps": []},
            "radius or a diameter",
        ),
    ],
)
def test_rules_refuse_what_they_do_not_cover(objective, leaf, reason):
    with pytest.raises(Rejected, match=reason):
        evaluate(Node(cc.Problem([[0], [1], [2]], 2, (), objective)), leaf)


def test_an_absurd_k_is_refused_before_its_slots_are_made():
    leaf = {"rule": "threshold", "level": None, "whole": True, "order": [0, 1, 2]}
    with pytest.raises(Rejected, match="columns"):
        evaluate(Node(cc.Problem([0, 1, 2], 10**12)), leaf | {"cliques": [], "steps": []})


def test_few_groups_of_many_rows_get_no_table_of_distances():
    chain = cc.MustLink([(i, i + 1) for i in range(3000)])
    with pytest.raises(Rejected, match="3,000 rows"):
        evaluate(Node(cc.Problem(list(range(3001)), 1, [chain], "kmedoids")), {"rule": "price"})
