"""The rule `sites` never bounds a solution away, whatever numbers the leaf holds."""

import copy
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.branching import Disjunction
from ccexact.checker.centers.regions import Region
from ccexact.checker.node import Node
from ccexact.checker.programs.screen import Rounded, Screen
from ccexact.checker.programs.sites import Facilities
from ccexact.checker.programs.windows import Windows
from ccexact.solvers.cliques import link_cover
from ccexact.solvers.sites.ascent import Ascent
from ccexact.solvers.sites.costs import Costs, first_scale
from tests.matrix import ROUNDS
from tests.sites_brute import CONDITIONS, assignments, pricer, sited_case

NAMES = ["fair", "outliers", "cannot_link", "must_link", "prior", "sizes", "min_load", "min_size"]


@pytest.mark.parametrize("seed", range(16 * ROUNDS))
def test_the_screen_keeps_every_cheaper_solution(seed):
    """From the best prices, where the bound is tight, and from prices near them."""
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    names = sorted({NAMES[seed % len(NAMES)], rng.choice(["none", "outliers", "fair"])})
    sited = sited_case(seed, names, [rng.choice(sorted(CONDITIONS))], m=3)
    node, price = Node(sited.to_problem()), pricer(sited)
    solutions = [(cost, x) for x in assignments(sited) if (cost := price(x)) is not None]
    if seed % 3 and solutions:
        site = rng.randrange(3)
        closed = site not in rng.choice(solutions)[1]
        node = node.child(Disjunction("region", Region(None, sites=(site,)), 0), closed)
        solutions = [(cost, x) for cost, x in solutions if (site not in x) == closed]
    found, cliques = Facilities(node), link_cover(node)
    costs = Costs(found, first_scale(found))
    ascent = Ascent(costs, cliques, np.zeros(costs.groups), float(2 / costs.unit))
    for spread in (0, 0.1, 0, 0.01):
        ascent.step()
        ascent.smoothing /= 4
        tables = np.zeros(ascent.all_caps.shape)
        tables[:, ascent.limits] = ascent.multipliers
        prices, duals, tables = (
            (x * (1 + spread * noise.normal(size=x.shape)) / 2).astype(np.int64).astype(object)
            for x in (ascent.prices, ascent.duals, tables)
        )
        rounded, types = Rounded(found, 2 * costs.unit, costs.rounded.shift), ascent.types
        counted = [] if cliques else range(found.count)
        screen = Screen(
            rounded, cliques, prices, duals, [tables[r::types] for r in range(types)], 1, counted
        )
        for cost, assignment in sorted(solutions)[:5]:
            assert screen.total * rounded.unit <= cost + 1e-9
            kept = screen.kept(int(Fraction(cost + 1e-9) / rounded.unit) + 1)
            for site in set(assignment) - {-1}:
                groups = node.group_of[np.array(assignment) == site]
                assert any(x[groups].all() for at, table in kept for x in table[at == site])


@pytest.mark.parametrize("width", [0, 1, 2, 7])
def test_a_window_never_overstates_the_loss_and_a_wide_one_is_exact(width):
    rng, top = np.random.default_rng(width), 10**6
    values = rng.integers(-3, 4, (2, 3))[:, [0, 0, 0, 1, 1, 1, 1, 2]]
    reduced, factors, caps = (
        rng.integers(-9, 9, (40, 8)),
        rng.integers(0, 3, (40, 2)),
        rng.integers(-3, 4, (40, 2)),
    )
    sets = np.array(list(product([0, 1], repeat=8)))
    found = Windows(values, width, top).losses(reduced, factors, caps)[0]
    for loss, costs, factor, cap in zip(found, reduced, factors, caps, strict=True):
        room = cap - sets @ values.T
        paid = sets @ costs - np.minimum(costs, 0).sum() + room @ factor
        least = paid[(room >= 0).all(axis=1)].min(initial=top)
        assert loss == least if width == 7 else loss <= least


@pytest.fixture(scope="module")
def certificate():
    rng = np.random.default_rng(0)
    sites = cc.Sites(rng.integers(0, 99, (16, 2)), opening_cost=60, capacity=9)
    problem = cc.Problem(rng.integers(0, 99, (40, 2)), objective="kmedoids", sites=sites)
    result = cc.solve(problem, jobs=1)
    assert result.status == "optimal" and result.certificate["proof"][0]["screen"]
    return result.certificate


@pytest.mark.parametrize(
    "change",
    [
        {"capacity": [40]},
        {"opening_cost": [59]},
        {"opening_cost": [60] * 15 + [0], "capacity": [9] * 15 + [40]},
    ],
)
def test_a_proof_does_not_carry_over_to_an_easier_problem(certificate, change):
    forged = copy.deepcopy(certificate)
    forged["problem"]["sites"] |= change
    forged["claim"] |= {"status": "unknown", "labels": None, "upper_bound": None}
    assert not cc.check(forged)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unit": None}, "no contradiction"),
        ({"unit": "0"}, "positive"),
        ({"shift": -30}, "expected an integer"),
        ({"multipliers": []}, "needs its multipliers"),
        ({"counted": [16]}, "expected an integer"),
        ({"cutoff": None}, "does not reach"),
        ({"cutoff": 10**30}, ""),
    ],
)
def test_a_changed_screen_is_rejected(certificate, change, message):
    forged = copy.deepcopy(certificate)
    forged["proof"][0]["screen"] |= change
    report = cc.check(forged)
    assert not report and message in report.reason


@pytest.mark.parametrize("field", ["prices", "multipliers"])
def test_numbers_that_could_overflow_are_rejected(certificate, field):
    forged = copy.deepcopy(certificate)
    packed = forged["proof"][0]["screen"][field]
    (packed if field == "prices" else packed[0])["shift"] = 40
    assert "too large" in cc.check(forged).reason


@pytest.mark.parametrize("cliques", [[], [[0]], [[1], [0]]])
def test_a_clique_of_one_group_does_not_change_what_is_kept(cliques):
    """Both rows are at the only site, so they cost nothing there, whatever their prices."""
    found = Facilities(Node(cc.Problem([0, 0], 1, objective="kmedoids", sites=[0])))
    prices, duals, table = (np.array(x, object) for x in ([100, 0], [0, 0, 0], [[0, 0]]))
    screen = Screen(Rounded(found, Fraction(1), 0), cliques, prices, duals, [table], 0, [])
    assert screen.kept(1)[0][1].tolist() == [[True, True]]
