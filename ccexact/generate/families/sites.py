"""Planted clusters with candidate sites, under any condition on the sites and any constraint.

Each planted cluster has a site near one of its rows, and the other sites are decoys. The condition
is fitted to that solution, whose cost is therefore an upper bound.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

import numpy as np

from ccexact.generate import planting
from ccexact.generate.limits import check_size
from ccexact.io.documents import Instance
from ccexact.model.clustering import cost, violations
from ccexact.model.distances import denominator, whole_roots
from ccexact.model.errors import InputError
from ccexact.model.matrix import reduced
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.problem import Problem
from ccexact.model.sites import Sites
from ccexact.parameters import Parameter, choice, whole


def _opening_costs(rng: Random, problem: Problem, served: Array, m: int) -> dict[str, Any]:
    size = problem.n // len(set(served.tolist()))
    return {"opening_cost": [Fraction(size * rng.randint(20, 60), 100) for _ in range(m)]}


def _capacities(
    rng: Random, problem: Problem, served: Array, m: int, most: int = 1
) -> dict[str, Any]:
    loads = [rng.randint(1, most) for _ in served]
    used = np.bincount(served + 1, loads, m + 1)[1:].astype(int).tolist()
    capacity = [load or rng.randint(1, max(used)) for load in used]
    return {"capacity": capacity, "loads": loads if most > 1 else None}


def _quota(rng: Random, problem: Problem, served: Array, m: int) -> dict[str, Any]:
    colors = [rng.choice(["red", "blue"]) for _ in range(m)]
    opened = [colors[j] for j in set(served.tolist()) - {-1}]
    return {"colors": colors, "quota": {color: opened.count(color) for color in set(colors)}}


def _radii(rng: Random, problem: Problem, served: Array, m: int) -> dict[str, Any]:
    assert problem.sites
    found = problem.sites.served_keys(problem, served)
    lengths = found if problem.rational_distances else whole_roots(found) + 1
    return {"radii": [Fraction(int(x) + rng.randint(0, 50), denominator(problem)) for x in lengths]}


CONDITIONS: dict[str, Callable[[Random, Problem, Array, int], dict[str, Any]]] = {
    "none": lambda *_: {},
    "open": lambda rng, problem, served, m: {"open": [int(served.max())]},
    "opening_cost": _opening_costs,
    "capacity": _capacities,
    "loads": partial(_capacities, most=9),
    "quota": _quota,
    "radii": _radii,
}
PARAMETERS = (
    *planting.SHAPE,
    planting.SEPARATION,
    Parameter(
        "candidates", choice(("table", "rows", "columns")), "table", "table, rows or columns"
    ),
    Parameter(
        "count",
        whole(1, 100_000),
        None,
        "the number of sites, unless they are the rows (default: 3k)",
    ),
    Parameter(
        "condition", choice(CONDITIONS), "none", f"one of {', '.join(CONDITIONS)}".replace("_", "-")
    ),
    Parameter("constraint", choice(planting.CONSTRAINTS), "none", "any of the family planted"),
    Parameter("objective", choice(("kmedoids", "kcenter")), "kmedoids", "kmedoids or kcenter"),
)


def build(
    rng: Random,
    n: int,
    k: int,
    d: int,
    separation: Fraction,
    candidates: str,
    count: int | None,
    condition: str,
    constraint: str,
    objective: str,
) -> Instance:
    planted = planting.planted_labels(rng, n, k, d, constraint)
    points = planting.blobs(rng, planted, d, separation)
    problem, labels = planting.planted_problem(
        planting.Planting(rng, points, planted), constraint, objective
    )
    if (m := problem.n if candidates == "rows" else count or 3 * k) < k:
        raise InputError(f"{k} planted clusters need at least {k} sites, not {m}")
    homes = [rng.choice(np.flatnonzero(labels == c).tolist()) for c in range(k)]
    if candidates == "rows":
        problem = problem.replace(sites="rows")
    else:
        check_size(m * (problem.n * d if candidates == "columns" else d), "values")
        near, homes = homes + rng.choices(range(problem.n), k=m - k), rng.sample(range(m), k)
        order = np.argsort([*homes, *sorted(set(range(m)) - set(homes))])
        rows = problem.points.numerators * 100 // problem.points.denominator
        places = rows[near][order] + [[rng.randint(-50, 50) for _ in range(d)] for _ in near]
        if candidates == "table":
            problem = problem.replace(sites=reduced(places, 100))
        else:
            # Uphill costs twice as much, so these are no distances between points.
            gaps = places - rows[:, None]
            table = reduced(np.maximum(2 * gaps, -gaps).sum(axis=2), 100)
            problem = problem.replace(points=table, precomputed=True, sites="columns")
    assert problem.sites
    served = np.array([*homes, -1])[labels]
    sites = Sites(problem.sites.candidates, **CONDITIONS[condition](rng, problem, served, m))
    problem = problem.replace(
        sites=sites, k=None if sites.opening_cost and not problem.exact_k else k
    )
    for violation in violations(problem, served):
        raise AssertionError(f"a planted solution is infeasible: {violation.message}")
    price = fraction_text(cost(problem, served).high)
    return Instance(
        problem, known={"labels": labels.tolist(), "sites": homes, "upper_bound": price}
    )
