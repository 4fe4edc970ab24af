"""The rule `centers` and the branching `region` prove nothing false."""

import copy
import math
import random
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import ccexact as cc
from ccexact.checker.centers.costs import Euclidean, stretch
from ccexact.checker.centers.items import Items
from ccexact.checker.centers.regions import read_axes, read_region
from ccexact.checker.centers.replay import Fee, Forest, Replay
from ccexact.checker.dual import centers
from ccexact.checker.fields import Rejected
from ccexact.checker.node import Node
from ccexact.checker.tree import evaluate, replay
from ccexact.model.budget import OverBudget, budgeted
from tests.brute import Case
from tests.checker.centers_reference import (
    GRID,
    Reference,
    classes,
    clusters,
    grow,
    packed,
    random_cliques,
    towards,
    tree_fields,
    unpacked,
)
from tests.matrix import ROUNDS, make_case

TOP = 2**58
STORED = Path(__file__).parents[1] / "stored/2/certificates"
OBJECTIVES = ["kmeans", "kmedoids", "kmedian", "pnorm", "mahalanobis", "kl", "itakura_saito"]
MIXES = [
    (),
    ("sizes",),
    ("min_size", "outliers"),
    ("allowed_sizes",),
    ("balanced",),
    ("must_link", "max_size"),
    ("cannot_link", "outliers"),
    ("chromatic",),
    ("diversity",),
    ("max_load", "must_link"),
    ("min_load",),
    ("fault_tolerant",),
    ("fault_tolerant", "outliers"),
    ("prior",),
    ("prior", "outliers"),
    ("soft_must_link", "soft_cannot_link"),
    ("max_diameter", "outliers"),
    ("min_size",),
    ("uncertain",),
]
# With more rounds, each mix meets every objective.
CELLS = [
    (objective, mix, turn)
    for turn in range(ROUNDS)
    for m, mix in enumerate(MIXES)
    for objective in (OBJECTIVES[(m + turn) % 2], OBJECTIVES[2 + (m + turn) % 5])[
        : 2 - (m + turn) % 3 // 2
    ]
]
CELLS += [(objective, (), -1) for objective in OBJECTIVES]
CELLS += [(objective, ("max_size",), -t) for objective in OBJECTIVES[:2] for t in range(2)]
CELLS += [(objective, ("fair",), t) for objective in OBJECTIVES[:4] for t in range(ROUNDS)]


@cache
def reference(objective, mix, turn):
    rng = random.Random(f"{objective} {mix} {turn}")
    case = make_case(turn, mix, objective, 6 if {"sizes", "fault_tolerant"} & set(mix) else 5)
    points = case.points
    if "fault_tolerant" not in mix and rng.random() < 0.6:
        points = [rng.choice(points[: i + 1]) for i in range(len(points))]
    if mix == ("max_size",):
        points, case = (
            [points[i % 2] for i in range(5)],
            replace(case, weights=[1, 1, 1, 1, 1 - turn]),
        )
    if "max_diameter" not in mix:
        scale, shift = rng.choice([1, Fraction(1, 4), 3]), rng.choice([0, -1]) * (objective == "kl")
        if objective in ("kmeans", "mahalanobis"):
            scale, shift = rng.choice([(1, 0), (Fraction(1, 3), -(10**20)), (10**15 + 1, 0)])
        points = [[(x + shift) * scale for x in row] for row in points]
    if objective == "pnorm":
        case = replace(case, objective={"type": "pnorm", "p": rng.choice([1, 2, 3, "3/2"])})
    if mix == ("min_size",):
        case = replace(case, k=None)
    axes = None
    if objective in ("kmeans", "kmedian", "mahalanobis"):
        odd = [[1, 1]], [[2, 1], [-1, 3], [1, 0]], [[2**53, 1], [-(2**53), 2**52]], [[1, 0]] * 2
        whitening = [[[1000, 500], [0, 1118]]] * 8 * (objective == "mahalanobis")
        axes = rng.choice([*odd, *[[[1, 0], [0, 1]], [[3, 4], [-4, 3]]] * 4, *whitening])
    return Reference(replace(case, points=points), axes)


def random_path(rng, known, depth):
    """The paths to the nodes of a random tree."""
    waiting = [[]]
    while waiting:
        node, found = known.at(path := waiting.pop())
        if node.count and all(x.sizes for x in node.cluster_types):
            yield path, node, found
        if found and len(path) < depth and (not path or rng.random() < 0.6):
            step = known.random_branching(rng, found)
            waiting += [[*path, (step, answer)] for answer in (True, False)]


def fine_exponent(known, node, size):
    """The finest unit that has room for amounts of this size, and that the checker takes."""
    exponent = math.frexp(size)[1] - 58
    while True:
        try:
            return exponent, costs_of(known, node, exponent)
        except Rejected:
            exponent += 1


def costs_of(known, node, exponent):
    axes = read_axes(node.problem, {"axes": known.axes})
    return centers._costs_class(known.name)(Items(node), Fraction(2) ** exponent, axes)


def is_first_twins(items, taken):
    return all(j in taken for i in taken for j in range(i) if items.twins[j] == items.twins[i])


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_at_any_centre_each_set_is_listed_or_under_the_floor(cell):
    known, rng = reference(*cell), random.Random(str(cell))
    for _, node, _ in random_path(rng, known, 1):
        items = Items(node)
        for i, j in enumerate(items.twins):
            assert (known.case.points[i], known.weights[i]) == (
                known.case.points[j],
                known.weights[j],
            )
        s = rng.randrange(len(items.types))
        sets = [x for x in known.admissible(node, items, s) if is_first_twins(items, x[0])]
        for _ in range((25 if known.name == "kmedoids" else 3) if sets else 0):
            confirm_one_centre(rng, known, node, items, s, sets)


def confirm_one_centre(rng, known, node, items, s, sets):
    """A huge reward for the centre's own cell makes the floor that of the leaves around it."""
    rows, sites = rng.choice(sets)[1], known.name == "kmedoids"
    center = known.center(rows)
    if not sites and rng.random() < 0.3:
        center = known.mean(rows, [rng.randint(1, 9) for _ in rows])
    row_costs, position = known.costs_at(center), known.position(center)
    paid = [sum(row_costs[i] for i in known.rows_of(items, [x])) for x in range(items.count)]
    size = float(min(max(paid), 1e6 * (1 + min(paid))) if known.name == "kl" else max(paid)) or 1.0
    finest, costs = fine_exponent(known, node, size * 2)
    if (exponent := finest + rng.choice([0, 0, 25, 45, 52])) > finest:
        costs = costs_of(known, node, exponent)
    unit = Fraction(2) ** exponent
    top = min(int(Fraction(size) / unit) + 2, TOP)
    spread = rng.choice([top, top, top // 10, top // 10**6, 2, TOP])
    prices = [min(max(x // unit + rng.randint(-spread, spread), -TOP), TOP) for x in paid]
    prices = [prices[i] for i in items.twins]
    costs.priced(np.array(prices))

    axes, width = len(position), rng.choice([1, 1, 2**12, 2**22, 2**25, GRID])
    planes = [[a, int(x) + rng.randrange(2)] for a, x in enumerate(position) if rng.random() < 0.3]
    branching, listing = rng.choice([0, 0, 0.05, 0.4]) + sites / 2, rng.random() < 0.6

    kind, counted = items.types[s], rng.random() < 0.5
    counts = [x + len(classes(kind)) * most for x in range(len(classes(kind))) for most in (0, 1)]

    def choose(root, low, high, decisions):
        near = root == center if sites else towards(position, low, high, 0)
        if near and counted and len(decisions) < 3 and rng.random() < branching:
            return 2 + axes + len(planes) + items.count + rng.choice(counts[: 2 * items.count - 1])
        if near and len(decisions) < 3 and rng.random() < branching:
            return 2 + axes + len(planes) + rng.randrange(items.count)
        for j, (axis, cut) in enumerate(planes):
            if near and low[axis] < cut < high[axis] and rng.random() < 0.2:
                return 2 + axes + j
        return towards(position, low, high, width) or int(listing)

    codes, reach = grow(costs.root_count, known.high, planes, choose), rng.choice([0, 0, 1, 4])
    sloped = not costs.lines and rng.random() < 0.5
    fields = tree_fields(rng, codes, axes, planes, kind, spread * reach // 4, counted, sloped)
    cell = [int(x) for x in position]
    own, other = ({"type": None, "axes": known.axes} for _ in range(2))
    if sites:
        own["sites"], other["sites"] = [center], rng.sample(range(known.n), 2)
    else:
        own |= {"low": cell, "high": [x + 1 for x in cell]}
        other["low"] = [rng.choice([0, 0, x, x + 1]) for x in cell]
        other["high"] = [rng.choice([GRID, GRID, x, x + 1]) for x in cell]
    fee, reward = rng.choice([0, top, -top]), 2**90
    fees = [Fee(read_region(node.problem, x), y) for x, y in ((own, -reward), (other, fee))]
    due = fee * known.inside(other, center) - reward
    cliques = centers._cliques(items, {"cliques": random_cliques(rng, items)})
    margin = rng.choice([0, 1, spread // 8, spread // 2, spread, 16 * TOP])
    done = Replay(costs, kind, Forest(fields, costs, kind), cliques, margin, fees)
    done.run()

    root, listed = center if sites else 0, {}
    admissible = dict(known.admissible(node, items, s))
    for x in done.listed.values():
        taken = tuple(np.flatnonzero(np.unpackbits(x.taken)).tolist())
        assert taken in admissible
        if x.root == root:
            listed[taken] = min(x.gain, x.net + due)
    for taken, _ in sets:
        if not sites or items.twins[items.of_row[center]] in taken:
            bound = max(done.floors[root] + due, listed.get(taken, -math.inf))
            cost = sum(paid[i] for i in taken)
            assert not known.exceeds((sum(prices[i] for i in taken) - bound) * unit, cost, size)


def test_no_slopes_hide_what_a_set_gains_at_the_ends_of_a_box():
    """The costs of far rows on a line are planes. With all numbers in steps of their rise over the
    box from 1,024 to 3,072, many bounds have nothing to spare."""
    rng, points, step = random.Random(0), np.array([0, 4095]), GRID >> 2
    problem = cc.Problem(points, None, [cc.MinPerColor([0, 1], {0: 1})], "kmedian")
    items, rise = Items(Node(problem)), 1024 * step
    costs, kind = Euclidean(items, Fraction(1, step), ((1,),)), items.types[0]
    low, high = GRID // 4, 3 * GRID // 4
    box = read_region(problem, {"type": None, "axes": [[1]], "low": [low], "high": [high]})
    for _ in range(500):
        prices = np.array([rise * rng.randint(0, 5) for _ in points])
        costs.priced(prices)
        # The box is a leaf, or has a branching on whether a class has no item.
        codes = rng.choice([[3, 0, 4, 0, 0], [3, 0, 4, 7 + rng.randrange(2), 0, 0, 0]])
        used = rng.choice([[0], [1], [2], [3], [2, 3], [2, 3], [0, 3]])
        fields = {"nodes": packed(codes), "planes": [[0, low], [0, high]], "limits": used}
        for key, steps in (("multipliers", [-1, 0, 0, 1, 2]), ("slopes", [-2, -1, -1, 0, 1, 1])):
            numbers = [rise * rng.choice(steps) for _ in used]
            fields[key] = packed(np.repeat(numbers, codes.count(0)))
        forest, margin = Forest(fields | {"classes": True}, costs, kind), rng.choice([0, 0, TOP])
        done = Replay(costs, kind, forest, np.arange(2), margin, [Fee(box, -TOP)])
        done.run()
        for center in (1024, 3071):
            first, second = prices - abs(points - center) * step
            assert first + max(second, 0) <= done.floors[0] - TOP


def tight_leaf(rng, known, node, path):
    """Nearly the master's prices, and trees that decide every item and then seek centres."""
    items = Items(node)
    regions = [x for x in path if x[0]["split"] == "region"]
    *duals, size = known.duals(node, items, regions)
    exponent = fine_exponent(known, node, 4 * size)[0] + rng.choice([0, 0, 20])
    careful = rng.random() < 0.7
    noise = size * rng.choice([0, 1e-6] if careful else [0, 1e-3, 0.02])
    prices, fees, matches = (
        [int(math.ldexp(x + noise * rng.uniform(-1, 1), -exponent)) for x in part] for part in duals
    )
    faces = [x[end] for x, _ in regions for end in ("low", "high") if end in x]
    planes = [[axis, cut] for face in faces for axis, cut in enumerate(face)]
    axes, complete = len(known.high), careful or rng.random() < 0.5
    width = GRID if known.name in ("kmeans", "mahalanobis") else GRID // 16

    def choose(root, low, high, decisions):
        if len(decisions) < items.count and (complete or rng.random() < 0.7):
            return 2 + axes + len(planes) + len(decisions)
        if rows := known.rows_of(items, [i for i, taken in decisions if taken]):
            position = known.position(known.center(rows))
            for j, (axis, cut) in enumerate(planes):
                if towards(position, low, high, 0) and low[axis] < cut < high[axis]:
                    return 2 + axes + j
            if code := towards(position, low, high, width):
                return code
        return int(complete or rng.random() < 0.7)

    top = int(math.ldexp(size, -exponent))
    trees = []
    for column_type in items.column_types:
        codes = grow(known.n if known.name == "kmedoids" else 1, known.high, planes, choose)
        kind = items.types[column_type.type]
        trees.append(tree_fields(rng, codes, axes, planes, kind, rng.choice([0, top >> 16])))
    return {
        "rule": "centers",
        "axes": known.axes,
        "exponent": exponent,
        "prices": packed(prices[i] for i in items.twins),
        "regions": [max(x, 0) for x in fees],
        "matches": [max(x, 0) for x in matches],
        "margin": 16 * TOP if careful else rng.choice([top, top // 8, top // 50]),
        "cliques": random_cliques(rng, items),
        "trees": trees,
        "steps": None,
        "infeasible": False,
    }


def solutions(program):
    """Each 0-1 solution of a cover. Its entries are not negative."""
    table = np.zeros((len(program.cost), len(program.row_low)), int)
    np.add.at(table, (program.column, program.row), program.value)
    level = {(0,)}
    while level:
        chosen_sets, level = level, set()
        for chosen in chosen_sets:
            sums = table[list(chosen)].sum(axis=0)
            if (sums >= program.row_low).all():
                yield chosen
            for row in np.flatnonzero((sums < program.row_low)[: len(program.demand)])[:1]:
                fits = (table[:, row] > 0) & (table + sums <= program.row_high).all(axis=1)
                fits[list(chosen)] = False
                level |= {tuple(sorted((*chosen, j))) for j in np.flatnonzero(fits).tolist()}


def shape(known, labels):
    """A clustering, up to the order of clusters and of rows that are alike."""
    rows = [(*map(Fraction, x), w) for x, w in zip(known.case.points, known.weights, strict=True)]
    return tuple(sorted(tuple(sorted(rows[i] for i in x)) for x in clusters(labels)))


def confirm_leaf(known, node, found, leaf):
    """Each clustering reaches the bound for unlisted clusters, or has a solution in the cover."""
    listing, best = centers.price(node, leaf), min(cost for _, cost in found)
    bound = evaluate(node, leaf, listing=listing).bound
    assert not known.exceeds(bound, best)
    if below := [x for x in found if known.exceeds(listing.unlisted, x[1])]:
        program, covers = listing.cover, {}
        for chosen in solutions(program):
            labels = program.labels(np.isin(np.arange(len(program.cost)), chosen)).tolist()
            covers.setdefault(shape(known, labels), []).append(chosen)
        for labels, cost in below:
            assert any(
                not known.exceeds(sum(program.cost[list(chosen)]) * program.unit, cost)
                and sum(a * math.sqrt(b) for j in chosen for a, b in program.terms(j))
                <= cost * (1 + 1e-9)
                for chosen in covers[shape(known, labels)]
            )
    return bound >= best * Fraction(99, 100)


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_no_leaf_bounds_above_the_optimum_of_its_node(cell):
    known, rng = reference(*cell), random.Random(str(cell))
    for path, node, found in random_path(rng, known, 2):
        if found:
            confirm_leaf(known, node, found, tight_leaf(rng, known, node, path))


@pytest.mark.parametrize("objective", ["kmeans", "kmedoids"])
def test_a_region_counts_only_its_type(objective):
    points, rng = [[0], [1], [7], [8], [10]], random.Random(0)
    axes = [[1]] if objective == "kmeans" else None
    known = Reference(Case(points, 2, sizes=[2, 3], objective={"type": objective}), axes)
    region = {"axes": axes, "low": [0], "high": [GRID // 8]} if axes else {"sites": [0, 1]}
    for s, answer in product([0, 1, 2], [True, False]):
        path = [({"split": "region", "most": 0, "type": s} | region, answer)]
        node, found = known.at(path)
        for _ in range(2 if found else 0):
            leaf = tight_leaf(rng, known, node, path)
            confirm_leaf(known, node, found, leaf)
            confirm_leaf(known, node, found, leaf | {"regions": [TOP]})


@pytest.mark.parametrize("seed", range(10))
def test_no_vector_is_stretched_more(seed):
    rng = np.random.default_rng(seed)
    axes, factor = rng.integers(-3, 9, (1 + seed % 4, 3)), rng.integers(-3, 4, (3, 3))
    form = (factor @ factor.T + np.eye(3)) / 4 if seed % 2 else np.eye(3)
    problem = cc.Problem([[0, 0, 0]], 1, objective=cc.Mahalanobis(form) if seed % 2 else "kmeans")
    largest = np.linalg.eigvalsh(axes @ np.linalg.inv(form) @ axes.T)[-1]
    assert largest * (1 - 1e-12) <= stretch(problem, axes.tolist()) <= 2 * largest


def test_these_leaves_often_reach_the_optimum():
    reached = 0
    for cell in (x for x in CELLS[:30] if x[0] in OBJECTIVES[:2]):
        known, rng = reference(*cell), random.Random(str(cell))
        node, found = known.at([])
        reached += bool(found) and confirm_leaf(
            known, node, found, tight_leaf(rng, known, node, [])
        )
    assert reached >= 5


def stored(name):
    return cc.read_certificate(STORED / f"centers-{name}.json.gz")


def leaves(certificate):
    return [step for step in certificate["proof"] if step.get("rule") == "centers"]


def shaken(rng, values, least):
    size = max([1, *map(abs, values)]) // rng.choice([1, 30, 10**4, 10**12])
    rise = rng.choice([0, size])
    return [min(max(x + rise + rng.randint(-size, size), least), TOP) for x in values]


@pytest.mark.parametrize("path", sorted(STORED.glob("centers-*")), ids=lambda path: path.name)
def test_a_solvers_leaf_with_other_numbers_stays_under_a_feasible_cost(path):
    rng, certificate = random.Random(path.name), cc.read_certificate(path)
    problem, cost = cc.check(certificate).problem, certificate["claim"]["upper_bound"]
    for _ in range(4 * ROUNDS if cost else 0):
        forged = copy.deepcopy(certificate)
        for leaf in leaves(forged):
            prices = unpacked(leaf["prices"])
            moved = dict(zip(prices, shaken(rng, prices, -TOP), strict=True))
            leaf |= {"prices": packed(map(moved.get, prices)), "steps": None, "except": []}
            [leaf["margin"]] = shaken(rng, [int(leaf["margin"])], 0)
            for key in ("regions", "matches"):
                leaf[key] = shaken(rng, [int(x) for x in leaf[key]], 0)
            for tree in leaf["trees"]:
                tree["multipliers"] = packed(x // 2 for x in unpacked(tree["multipliers"]))
                codes = unpacked(tree["nodes"])
                tree["nodes"] = packed(x ^ (x < 2 and rng.random() < 0.2) for x in codes)
        assert replay(problem, forged["proof"]).bound <= Fraction(cost)


def at(certificate, place):
    step = certificate["proof"][0] if place == "branching" else leaves(certificate)[0]
    return step["trees"][0] if place == "tree" else step


@pytest.mark.parametrize(
    ("name", "place", "change", "cause"),
    [
        ("kmeans", "leaf", {"axes": []}, "1 to 60 axes"),
        ("kmeans", "leaf", {"axes": [[1, 0]] * 61}, "1 to 60 axes"),
        ("kmeans", "leaf", {"axes": [[1, 0], [0, 0]]}, "an axis is zero"),
        ("kmeans", "leaf", {"axes": [[1]]}, "no vector"),
        ("kmeans", "leaf", {"axes": [[2**53 + 1, 0]]}, "expected an integer"),
        ("kl", "leaf", {"axes": [[1, 1]]}, "takes no axes"),
        ("kmeans", "leaf", {"exponent": -70}, "too large for the unit"),
        ("kmedian", "leaf", {"exponent": -70}, "too large for the unit"),
        ("region-sites", "leaf", {"exponent": -70}, "too large for the unit"),
        ("kmeans", "leaf", {"exponent": -100_000}, "too large for the unit"),
        ("kmeans", "leaf", {"prices": packed([0])}, "packed integers"),
        ("kmeans", "leaf", {"prices": packed([-(2**63)] * 7)}, "too large"),
        ("kmeans", "leaf", {"prices": packed([1] * 7) | {"shift": 64}}, "too large"),
        ("twins", "leaf", {"prices": packed(range(8))}, "different prices"),
        ("kmeans", "leaf", {"margin": -1}, "expected an integer"),
        ("kmeans", "leaf", {"margin": 2**62 + 1}, "expected an integer"),
        ("kmeans", "leaf", {"cliques": [[0, 1]]}, "not apart"),
        ("kmeans", "leaf", {"cliques": [[0], [0]]}, "two cliques"),
        ("kmeans", "leaf", {"trees": []}, "needs its trees"),
        ("kmeans", "leaf", {"regions": [0]}, "0 multipliers"),
        ("kmeans", "leaf", {"infeasible": True}, "every cost"),
        ("kmedian", "leaf", {"steps": None}, "does not reach"),
        ("kmedian", "leaf", {"steps": [{"step": "point"}]}, "do not place"),
        ("prior", "leaf", {"matches": [-1, 0]}, "expected an integer"),
        ("infeasible", "leaf", {"cliques": []}, "every cost"),
        ("region-box", "leaf", {"regions": [-1]}, "expected an integer"),
        ("region-box", "leaf", {"regions": [0]}, "does not reach"),
        ("region-box", "branching", {"axes": [[1, 0], [0, 1]]}, "other axes"),
        ("region-box", "branching", {"low": [0]}, "2 integers"),
        ("region-box", "branching", {"high": [GRID + 1, 1]}, "expected an integer"),
        ("region-box", "branching", {"most": -1}, "expected an integer"),
        ("region-box", "branching", {"most": 5}, "does not reach"),
        ("region-sites", "branching", {"sites": [10]}, "expected an integer"),
        ("region-sites", "tree", {"nodes": packed([0] * 9)}, "a tree is missing"),
        ("kmeans", "tree", {"nodes": packed([2, 0])}, "do not form trees"),
        ("kmeans", "tree", {"nodes": packed([0, 2, 0, 0])}, "do not form trees"),
        ("kmeans", "tree", {"nodes": packed([-1])}, "no such code"),
        ("kmeans", "tree", {"nodes": packed([11, 0, 0])}, "no such code"),
        ("kmeans", "tree", {"nodes": packed([4, 0, 0]), "planes": [[0, 0]]}, "misses its box"),
        ("kmeans", "tree", {"nodes": packed([4, 0, 0]), "planes": [[0, GRID]]}, "misses its box"),
        ("kmeans", "tree", {"planes": [[2, 5]]}, "no such axis"),
        ("kmeans", "tree", {"limits": [1]}, "expected an integer"),
        ("kmeans", "tree", {"limits": [0, 0]}, "repeated"),
        ("kmeans", "tree", {"slopes": packed([])}, "bounded by planes"),
        ("counts", "tree", {"classes": False, "limits": []}, "no such code"),
        ("counts", "tree", {"classes": 1}, "of type bool"),
        ("counts", "tree", {"nodes": packed([1000, 0, 0])}, "no such code"),
        ("slopes", "tree", {"slopes": packed([0])}, "packed integers"),
        (
            "load",
            "tree",
            {"nodes": packed([0]), "limits": [1], "multipliers": packed([TOP])},
            "huge",
        ),
    ],
)
def test_a_forged_field_is_rejected(name, place, change, cause):
    certificate = stored(name)
    at(certificate, place).update(change)
    report = cc.check(certificate)
    assert report.checked and not report.valid and cause in report.reason, report.reason


@pytest.mark.parametrize("name", ["region-box", "region-sites"])
@pytest.mark.parametrize("place", ["branching", "leaf", "tree"])
def test_a_field_of_the_wrong_type_is_rejected(name, place):
    for key in at(stored(name), place).keys() - {"except"}:
        for junk in (1.5, "x", {}, [None], [[1.5]]):
            certificate = stored(name)
            at(certificate, place)[key] = junk
            assert not cc.check(certificate), (key, junk)


def test_an_objective_without_centres_is_rejected():
    certificate = stored("region-box")
    problem = cc.check(certificate).problem.replace(objective="kcenter")
    for proof in (certificate["proof"], leaves(certificate)[:1]):
        with pytest.raises(Rejected, match="no centres"):
            replay(problem, proof)


def plain_leaf(problem, codes, price, **fields):
    tree = {"nodes": packed(codes), "planes": [], "limits": [], "multipliers": packed([])}
    prices = packed([price] * Items(Node(problem)).count)
    leaf = {"rule": "centers", "axes": [[1]], "exponent": 0, "prices": prices, "margin": 0}
    leaf |= {"regions": [], "matches": [], "cliques": [], "steps": None, "infeasible": False}
    return leaf | {"trees": [tree]} | fields


@pytest.mark.parametrize("objective", ["kmeans", "kmedian", "kl"])
@pytest.mark.parametrize("margin", [0, 16 * TOP])
def test_thousands_of_the_largest_prices_do_not_overflow(objective, margin):
    problem = cc.Problem(range(1, 4096), 2, objective=objective)
    axes = None if objective == "kl" else [[1]]
    leaf = plain_leaf(problem, [0], TOP, margin=margin, axes=axes)
    assert centers.price(Node(problem), leaf).least / (4095 * TOP) == pytest.approx(-1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "cityblock"},
        {"metric": "sqeuclidean"},
        {"round": "floor"},
        {"precomputed": True},
    ],
    ids=str,
)
def test_sites_that_skip_far_rows_miss_no_gain(options):
    rng = np.random.default_rng(0)
    points, weights = rng.integers(0, 10**6, (600, 2)), rng.integers(1, 4, 600)
    gaps = abs(points[:, None] - points)
    table = (gaps ** (1 if options.get("metric") == "cityblock" else 2)).sum(axis=2)
    table = table if "metric" in options else np.sqrt(table)
    table = table.astype(np.int64) if options else table
    given = table if "precomputed" in options else points
    problem = cc.Problem(given, 20, objective="kmedoids", weights=weights, **options)
    size = int(np.quantile(table, 0.05))
    prices = rng.integers(-size, 2 * size, 600)
    fields = {"axes": None, "exponent": -14, "prices": packed(prices << 14)}
    bound = centers.price(Node(problem), plain_leaf(problem, [0] * 600, 0, **fields)).least
    gains = np.maximum(prices - table * weights, 0).sum(axis=1) + np.minimum(prices, 0)
    exact = prices.sum() - np.sort(gains)[-20:].sum()
    assert exact - size / 100 <= bound <= exact


@pytest.mark.parametrize("name", ["kmedian", "kl", "load", "region-sites"])
def test_the_size_of_a_batch_changes_nothing(name, monkeypatch):
    certificate = stored(name)
    problem = cc.check(certificate).problem
    bound = replay(problem, certificate["proof"]).bound
    monkeypatch.setattr("ccexact.checker.centers.replay._CELLS", 1)
    assert replay(problem, certificate["proof"]).bound == bound


def peak_bytes(problem, leaf):
    tracemalloc.start()
    try:
        with suppress(OverBudget, Rejected), budgeted(None, "0.05"):
            centers.price(Node(problem), leaf)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("objective", ["kmeans", "kmedian", "kmedoids"])
def test_a_tiny_unit_builds_no_huge_table(objective):
    problem = cc.Problem(range(8000), 2, objective=objective)
    axes = None if objective == "kmedoids" else [[1]]
    assert peak_bytes(problem, plain_leaf(problem, [0], 0, exponent=-100_000, axes=axes)) < 5e7


@pytest.mark.parametrize(
    ("problem", "depth", "fields"),
    [
        (cc.Problem([0, 1] * 4000, 2, objective="kmedian"), 9, {"margin": 16 * TOP}),
        (cc.Problem([0, 1], 2), 13, {"axes": [[1]] * 60}),
    ],
    ids=["items of many rows", "boxes without items"],
)
def test_a_wide_tree_keeps_to_the_memory_limit(problem, depth, fields):
    codes = [2] * (2**depth - 1) + [0] * 2**depth
    assert peak_bytes(problem, plain_leaf(problem, codes, -9, **fields)) < 5e7
