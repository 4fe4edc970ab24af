"""The centres of an unconstrained solution, and what is known of its ratio λ."""

import math
import random
from bisect import bisect_right
from fractions import Fraction

import numpy as np

from ccexact.approx.grids import Point
from ccexact.approx.schemes.space import (
    Center,
    SamplePool,
    ScaledPoints,
    draw,
    median_shares,
    rounded_shares,
)
from ccexact.model.arrays import rational_matrix
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.logarithms import fixed_log
from ccexact.model.stopping import poll, stopped
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.lloyd import lloyd
from ccexact.solvers.partition.costs import exact_costs
from ccexact.solvers.solve import solve

LLOYD_STEPS = 50
# A centre's rows count in multiples of this share.
SHARE = 2**32
# Up to this many rows, k-median is solved as it is, and beyond that through its medoids.
SMALL = 12


def lloyd_centers(space: ScaledPoints, k: int, restarts: int, seed: int) -> list[Center]:
    """The best of several runs of Lloyd's algorithm."""
    rng = np.random.default_rng(seed)
    runs = (_lloyd(space, k, rng) for _ in until_stopped(range(restarts)))
    return min(runs, key=lambda run: float(space.nearest_cost(space.costs(places(run)))))


def base_centers(problem: Problem, centers: list[Center], seed: int) -> list[Point]:
    """These centres, or those of one exact D²-seeding if they may be better."""
    found = [center.exact for center in centers]
    seeds = _exact_seeds(problem, len(centers), random.Random(seed))
    if problem.outliers or nearest_cost(problem, found).high <= nearest_cost(problem, seeds).low:
        return found
    return seeds


def nearest_cost(problem: Problem, centers: object) -> Enclosure:
    """What all the rows pay, each at its nearest centre."""
    costs = exact_costs(problem, rational_matrix(centers, "centres"))
    low, high = (sum(x.min(axis=1).tolist()) * costs.unit for x in (costs.low, costs.high))
    return Enclosure(low, high)


def seeding_ratio(k: int, median: bool) -> Fraction:
    """Arthur and Vassilvitskii's bound on λ in expectation, with ln k rounded up."""
    return (4 if median else 8) * (Fraction(fixed_log(k, 32) + 3, 2**32) + 2)


def proved_ratio(problem: Problem, centers: list[Point], seconds: Fraction) -> Fraction | None:
    """An upper bound on λ from a proved lower bound on the unconstrained optimum, if one comes."""
    paid, free, share = nearest_cost(problem, centers).high, problem.replace(constraints=()), 1
    if paid == 0:
        return Fraction(1)
    if problem.objective.name == "kmedian" and problem.n > SMALL:
        # The row nearest to a median costs at most twice as much as the median.
        free, share = free.replace(objective="kmedoids"), 2
    lower = solve(free, time_limit=seconds, jobs=1).lower_bound
    return paid * share / lower if lower else None


def _exact_seeds(problem: Problem, k: int, rng: random.Random) -> list[Point]:
    """D²-sampling in integers, so that rounding cannot spoil its guarantee."""
    masses, bottom = problem.weight_numerators.astype(object), 1
    seeds: list[Point] = []
    while len(seeds) < k and masses.any():
        poll()
        totals = masses.cumsum()
        seeds.append(problem.points[bisect_right(totals, rng.randrange(totals[-1]))])
        costs = exact_costs(problem, rational_matrix(seeds[-1:]))
        common = math.lcm(bottom, costs.unit.denominator)
        new = costs.high[:, 0].astype(object) * int(costs.unit * common)
        masses = np.minimum(masses * (common // bottom), new) if len(seeds) > 1 else new
        bottom = common
    return seeds + seeds[:1] * (k - len(seeds))


def places(centers: list[Center]) -> Array:
    return np.array([center.place for center in centers])


def _lloyd(space: ScaledPoints, k: int, rng: np.random.Generator) -> list[Center]:
    """Greedy seeding and Lloyd's iteration in floats. The costliest rows are outliers."""
    n, outliers = space.problem.n, space.problem.outliers
    centers, paid = [], np.full(n, np.inf)
    for c in range(k):
        masses = np.where(_kept(paid, outliers), paid, 0) if c else space.weights
        rows = draw(rng, masses if masses.any() else space.weights, 3 if c else 1)
        options = np.minimum(space.costs(space.points[rows]), paid)
        best = int(space.nearest_cost(options[:, None]).argmin())
        centers.append(_center(space, rows[[best]]))
        paid = options[best]
        if stopped():
            return centers + [_center(space, row) for row in rng.integers(n, size=(k - c - 1, 1))]

    def assign(centers: Array) -> Array:
        table = space.costs(centers)
        return np.where(_kept(table.min(axis=0), outliers), table.argmin(axis=0), -1)

    for labels in lloyd(places(centers), assign, lambda _: places(centers), LLOYD_STEPS):
        for c in np.unique(labels[labels >= 0]):
            centers[c] = _center(space, np.flatnonzero(labels == c))
    return centers


def _kept(paid: Array, outliers: int) -> Array:
    kept = np.ones(len(paid), bool)
    if outliers:
        kept[np.argsort(-paid, kind="stable")[:outliers]] = False
    return kept


def _center(space: ScaledPoints, rows: Array) -> Center:
    points, weights = space.points[rows], space.weights[rows][None]
    if space.median:
        counts = rounded_shares(median_shares(points[None], weights), SHARE)[0]
    else:
        counts = np.rint(weights[0] / weights.max() * SHARE).astype(np.int64)
    return Center(
        counts @ points / counts.sum(), SamplePool(space, rows), np.arange(len(rows)), counts
    )
