"""Single-swap local search for k-median: replace one centre at a time, while that pays.

Objective: kmedoids, without constraints. The centres are rows, or come from sites.
Guarantee: none is reported, since swaps are compared in floating point. In a metric, an exact
local optimum costs at most 5 times the optimum.
Time: O(n·m) for a round over m sites. The seed picks the k centres to start from.
"""

import math
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.result import Outcome
from ccexact.approx.scope import cluster_count
from ccexact.model.distances import keys, strips
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped
from ccexact.parameters import Parameter, choice
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.floats import below_one

# The table of distances then takes 800 MB.
MAX_CELLS = 10**8
MAX_STARTS = 100_000


def run(problem: Problem, *, seed: int, start: str) -> Outcome:
    sites, rows = problem.sites, np.arange(problem.n)
    if sites and sites != type(sites)(sites.candidates):
        raise InputError(f"single-swap takes only plain sites, not {sites.describe(problem)}")
    columns = sites.columns(problem) if sites else rows
    k, count = min(cluster_count(problem, "single-swap", ("kmedoids",)), len(columns)), len(columns)
    if problem.n * count > MAX_CELLS:
        raise InputError(f"single-swap takes at most {MAX_CELLS:,} rows times sites")
    starts: Iterable[Iterable[int]] = [np.random.default_rng(seed).choice(count, k, replace=False)]
    if start == "worst":
        if math.comb(count, k) > MAX_STARTS:
            raise InputError(f"the worst start is sought among at most {MAX_STARTS:,} starts")
        starts = combinations(range(count), k)
    exact = np.concatenate([keys(problem, run, columns) for run in strips(rows, count)]).T
    table, weights = below_one(exact), below_one(problem.weight_numerators)
    table = np.ascontiguousarray(table if problem.rational_distances else np.sqrt(table))
    ends = (_descend(table, weights, np.array(list(x))) for x in until_stopped(starts))
    centers = max(ends, key=lambda found: table[found].min(axis=0) @ weights)
    labels = exact[centers].argmin(axis=0)
    if not sites:
        labels[centers] = np.arange(k)
    # The serving sites come first, in the order of their clusters.
    order = list(dict.fromkeys([*labels.tolist(), *range(k)]))
    return Outcome(
        centers[labels] if sites else labels,
        None if problem.precomputed or sites else [problem.points[row] for row in centers],
        reason="swaps are compared in floating point, so no ratio is proved",
        details={"center_rows": centers[order].tolist()},
    )


def _descend(table: Array, weights: Array, centers: Array) -> Array:
    """Each line of the table in turn replaces the centre for which that pays most, if any."""
    from ccexact.solvers.heuristics import kernels

    k, n = len(centers), len(weights)
    if k == 1:
        return np.array([(table @ weights).argmin()])
    own, ranked, costs = table[centers], np.empty((2, n), np.int64), np.empty((2, n))
    kernels.two_nearest(own, 0, ranked, costs)
    touched, losses, swapped = np.zeros(n, bool), np.zeros((2, k)), True
    while swapped:
        swapped = False
        for lines in strips(np.arange(len(table)), n):
            if stopped():
                return centers
            taken = np.full(k, -1)
            kernels.swap_medoids(table[lines], weights, own, ranked, costs, touched, taken, losses)
            centers[taken >= 0] = lines[taken[taken >= 0]]
            swapped |= bool(taken.max() >= 0)
    return centers


START = Parameter(
    "start",
    choice(["random", "worst"]),
    "random",
    "random, or worst: the costliest result of all starts",
)
ALGORITHM = Algorithm(__doc__, run, (START,), objective="kmedoids", sites=True)
