"""The rows and columns of the test matrix: seeded cases for each constraint and objective."""

import os
import random
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from tests.brute import Case

# Set CCEXACT_ROUNDS to try more cases in each cell.
ROUNDS = int(os.environ.get("CCEXACT_ROUNDS", "1"))
# CI sets CCEXACT_MATRIX=full to try every cell.
FULL = ROUNDS > 1 or os.environ.get("CCEXACT_MATRIX") == "full"

OBJECTIVES = {
    "kmeans": {},
    "kmedoids": {},
    "kcenter": {},
    "diameter": {},
    "pairwise": {},
    "pnorm": {"p": 3},
    "kmedian": {},
    "mahalanobis": {"matrix": [[2, 1], [1, 3]]},
    "kl": {},
    "itakura_saito": {},
    "preference": {},
}


def some(rng, n, values):
    return [rng.choice(values) for _ in range(n)]


def dealt(rng, n, count):
    """The numbers below `count`, about equally often, in any order."""
    return rng.sample([i % count for i in range(n)], n)


def pairs(rng, n, count):
    return rng.sample(list(combinations(range(n), 2)), count)


def rule(kind, **fields):
    return {"rules": ({"type": kind, **fields},)}


def soft(kind, rng, n):
    return rule(kind, pairs=pairs(rng, n, 4), penalty=some(rng, 4, [Fraction(1, 2), 3, 20]))


# Each gives the fields of a Case with n rows and k clusters.
CONSTRAINTS = {
    "none": lambda r, n, k: {},
    "sizes": lambda r, n, k: {"sizes": [*range(1, k), n + 3 - 2 * k]},
    "min_size": lambda r, n, k: {"min_size": 2},
    "max_size": lambda r, n, k: {"max_size": some(r, k, [n // k + 1, n // k + 2])},
    "allowed_sizes": lambda r, n, k: {"allowed": [1, 3, 4]},
    "balanced": lambda r, n, k: {"balanced": True},
    "must_link": lambda r, n, k: {"must": pairs(r, n, 2)},
    "cannot_link": lambda r, n, k: {"cannot": pairs(r, n, 4)},
    "chromatic": lambda r, n, k: rule("chromatic", colors=dealt(r, n, -(-n // k))),
    "diversity": lambda r, n, k: rule(
        "diversity", colors=dealt(r, n, r.choice([2, 3])), level=r.choice([2, "3/2"])
    ),
    "distinct_diversity": lambda r, n, k: rule(
        "distinct_diversity", colors=dealt(r, n, 4), level=2
    ),
    "fair": lambda r, n, k: rule(
        "fair", colors=dealt(r, n, r.choice([2, 2, 3])), delta=r.choice([0, "0.34", "0.5"])
    ),
    "shares": lambda r, n, k: rule(
        "shares",
        colors=dealt(r, n, 3),
        shares=[[0, [r.choice([0, "0.21"]), "0.55"]], [2, [0, r.choice(["0.4", "2/3"])]]],
    ),
    "min_per_color": lambda r, n, k: rule(
        "min_per_color", colors=dealt(r, n, 2), counts=[[0, 1], [1, r.choice([0, 1])]]
    ),
    "max_load": lambda r, n, k: rule(
        "max_load", loads=some(r, n, [0, 1, 2, Fraction(7, 2)]), capacity=Fraction(2 * n, k)
    ),
    "min_load": lambda r, n, k: rule(
        "min_load", loads=some(r, n, [1, 2, 3]), minimum=some(r, k, [1, 3, Fraction(9, 2)])
    ),
    "max_diameter": lambda r, n, k: rule("max_diameter", diameter=r.choice([4, 5, 6])),
    "radius_mean": lambda r, n, k: rule("max_radius", radius=r.choice([2, 3]), around="mean"),
    "radius_row": lambda r, n, k: rule("max_radius", radius=r.choice([3, 4]), around="row"),
    "min_separation": lambda r, n, k: rule("min_separation", delta=r.choice([2, 3])),
    "neighbor_within": lambda r, n, k: rule("neighbor_within", epsilon=r.choice([3, 4])),
    "soft_must_link": lambda r, n, k: soft("soft_must_link", r, n),
    "soft_cannot_link": lambda r, n, k: soft("soft_cannot_link", r, n),
    "prior": lambda r, n, k: rule(
        "prior", labels=some(r, n, range(-1, r.choice([2, 3]))), penalty=r.choice([1, 4, 9])
    ),
    "monotonic": lambda r, n, k: rule("monotonic"),
    "outliers": lambda r, n, k: rule("outliers", count=r.choice([1, 2])),
    "fault_tolerant": lambda r, n, k: rule("fault_tolerant", items=[i // 2 for i in range(n)]),
    "uncertain": lambda r, n, k: rule("uncertain", items=dealt(r, n, 4), assigned=True),
}


def make_case(seed, constraints, objective="kmeans", n=6):
    """Small positive grid points, so that there are ties and every objective has a meaning."""
    rng = random.Random(f"{seed} {constraints} {objective}")
    k = rng.choice([2, 3])
    points = [some(rng, 2, range(1, 9)) for _ in range(n)]
    weighted = "uncertain" in constraints or (objective != "diameter" and rng.random() < 0.25)
    weights = some(rng, n, [Fraction(1, 2), Fraction(1, 3)]) if weighted else None
    if "fault_tolerant" in constraints:
        points = [points[i // 2] for i in range(n)]
        weights = weights and [weights[i // 2] for i in range(n)]
    case = Case(points, k, weights, objective={"type": objective, **OBJECTIVES[objective]})
    for name in constraints:
        fields = CONSTRAINTS[name](rng, n, k)
        case = replace(case, **fields | {"rules": case.rules + fields.get("rules", ())})
    return case


def mixed_case(seed, objective="kmeans", n=6, free_k=0.0):
    """Two or three constraints at once, and often outliers or a penalty among them."""
    rng = random.Random(seed)
    names = rng.sample(sorted(set(CONSTRAINTS) - {"uncertain"}), rng.choice([1, 2]))
    extra = rng.choice(["outliers", "outliers", "prior", "soft_must_link", "min_size"])
    case = make_case(seed, sorted({*names, extra}), objective, n)
    needs_k = objective == "preference" or {"sizes", "max_size", "min_load"} & set(names)
    if rng.random() < free_k and not needs_k:
        return replace(case, k=None, min_size=2)
    return case


# Objectives for planar points whose centres may lie anywhere.
FREE_CENTERS = [
    {"type": "kmeans"},
    {"type": "pnorm", "p": 1},
    {"type": "pnorm", "p": 3},
    {"type": "pnorm", "p": 4},
    {"type": "pnorm", "p": "3/2"},
    {"type": "kmedian"},
    {"type": "mahalanobis", "matrix": [[2, 1], [1, 3]]},
    {"type": "kl"},
    {"type": "itakura_saito"},
]
