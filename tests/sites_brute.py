"""The test matrix's cases with sites, and an independent brute force for them."""

import math
import random
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import permutations, product

import ccexact as cc
from tests.brute import Case, obeys
from tests.matrix import dealt, make_case, some
from tests.meanings import price, square


@dataclass(frozen=True)
class SitedCase:
    """`sites` has the arguments of `cc.Sites`. With "columns", `table` has the distances."""

    case: Case
    sites: dict
    metric: str = "euclidean"
    table: list | None = None

    def to_problem(self):
        plain = replace(self.case, k=self.case.k or 1).to_problem()
        given = {"points": self.table, "precomputed": True} if self.table else {}
        metric = "euclidean" if self.table else self.metric
        return plain.replace(k=self.case.k, sites=cc.Sites(**self.sites), metric=metric, **given)

    def distances(self):
        places = self.sites["candidates"]
        places = self.case.points if places == "rows" else places
        measure = {"euclidean": lambda a, b: math.sqrt(square(a, b)), "sqeuclidean": square}
        return self.table or [
            [measure[self.metric](p, s) for s in places] for p in self.case.points
        ]


def pricer(sited):
    """A function from each row's site to the cost as a float, or None if that is infeasible."""
    case, sites, table = sited.case, sited.sites, sited.distances()
    n = len(table)
    bounds = [case.sizes, case.min_size, case.max_size]
    bounds += [rule.get(key) for rule in case.rules for key in ("capacity", "minimum")]
    named = any(isinstance(bound, list) for bound in bounds)
    free = case if named else replace(case, k=None)

    @cache
    def penalty(labels):
        count = max(labels) + 1
        orders = permutations(range(count)) if named else [range(count)]
        if count and any(obeys(free, [(*x, -1)[c] for c in labels]) for x in orders):
            return sum(price(rule, labels) for rule in case.rules)
        return None

    def cost(assignment):
        used = [j for j in dict.fromkeys(assignment) if j >= 0]
        opened = {*used, *sites.get("open", ())}
        kept = [i for i in range(n) if assignment[i] >= 0]
        loads = sites.get("loads", [1] * n)
        if (
            len(opened) > (case.k or math.inf)
            or any(
                sum(sites["colors"][j] == color for j in opened) > most
                for color, most in sites.get("quota", {}).items()
            )
            or any(
                sum(loads[i] for i in kept if assignment[i] == j) > most
                for j, most in enumerate(sites.get("capacity", ()))
            )
            or ("radii" in sites and any(table[i][assignment[i]] > sites["radii"][i] for i in kept))
            or (paid := penalty(tuple(used.index(j) if j >= 0 else -1 for j in assignment))) is None
        ):
            return None
        costs = [(case.weights[i] if case.weights else 1) * table[i][assignment[i]] for i in kept]
        opening = sum(sites["opening_cost"][j] for j in opened) if "opening_cost" in sites else 0
        total = max(costs) if case.objective["type"] == "kcenter" else sum(costs) + opening
        return float(total + paid)

    return cost


def assignments(sited):
    table = sited.distances()
    return product(range(-bool(sited.case.outliers), len(table[0])), repeat=len(table))


def optimum(sited):
    """The least cost, or None if there is no solution."""
    costs = map(pricer(sited), assignments(sited))
    return min((cost for cost in costs if cost is not None), default=None)


# Each gives arguments of `cc.Sites` for n rows and m sites.
CONDITIONS = {
    "none": lambda r, n, m: {},
    "open": lambda r, n, m: {"open": r.sample(range(m), r.choice([1, 2]))},
    "opening_cost": lambda r, n, m: {"opening_cost": some(r, m, [0, 2, Fraction(7, 2), 9])},
    "capacity": lambda r, n, m: {"capacity": some(r, m, [0, 2, 3, Fraction(7, 2), 4])},
    "loads": lambda r, n, m: {
        "capacity": some(r, m, [3, Fraction(9, 2), 7]),
        "loads": some(r, n, [0, 1, 2, Fraction(5, 2)]),
    },
    "quota": lambda r, n, m: {
        "colors": dealt(r, m, 3),
        "quota": {0: r.choice([0, 1]), 1: r.choice([0, 1])},
    },
    "radii": lambda r, n, m: {"radii": some(r, n, [3, Fraction(9, 2), 5, 30])},
}
BETWEEN_ROWS = {"max_diameter", "max_radius", "min_separation", "neighbor_within", "monotonic"}


def sited_case(seed, constraints=(), conditions=(), objective="kmedoids", n=5, m=4):
    """Sites from a table, the rows or the columns, in a metric that suits the constraints."""
    rng = random.Random(f"{seed} {constraints} {conditions} {objective}")
    case = make_case(seed, list(constraints), objective, n)
    kinds = {rule["type"] for rule in case.rules}
    plain = kinds & BETWEEN_ROWS
    metric = "euclidean" if plain else rng.choice(["euclidean", "sqeuclidean"])
    source = rng.choice(["table", "table", "rows"] + ["columns"] * (not plain))
    m, table = n if source == "rows" else m, None
    places = [some(rng, 2, [1, 2, Fraction(7, 2), 5, 6, 8]) for _ in range(m)]
    if source == "columns":
        lines = {tuple(point): some(rng, m, range(9)) for point in case.points}
        table = [lines[tuple(point)] for point in case.points]
    sites = {"candidates": places if source == "table" else source}
    for name in conditions:
        sites |= CONDITIONS[name](rng, n, m)
    listing = {"sizes", "max_size", "min_load"} & set(constraints)
    if {"opening_cost", "quota"} & set(conditions) and not listing and rng.random() < 0.5:
        case = replace(case, k=None)
    return SitedCase(case, sites, metric, table)
