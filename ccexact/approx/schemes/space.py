"""The rows in floats, to draw and rank centres, and centres that know their exact position."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from ccexact.approx.grids import Point
from ccexact.approx.scope import require_objective
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.errors import InputError
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.bregman import Bregman
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.problem import Problem
from ccexact.model.size_sets import sizes_add_up

MAX_K = 100
# The most floats in one temporary array.
BLOCK = 2**20
TINY = 1e-100
WEISZFELD_STEPS = 8


def check_problem(problem: Problem, name: str, objectives: tuple[str, ...]) -> int:
    """Refuse what a scheme does not take, and return k."""
    require_objective(problem, name, objectives)
    if problem.k is None:
        raise InputError(f"{name} lists tuples of k centres, so it needs k")
    if problem.k > MAX_K:
        raise InputError(f"{name} takes at most {MAX_K} clusters")
    if isinstance(problem.objective, Bregman):
        for row in np.flatnonzero((problem.points.numerators == 0).any(axis=1))[:1]:
            raise InputError(f"row {row} has a 0, and kl is μ-similar only away from 0")
    return problem.k


def sizes_fit(problem: Problem) -> bool:
    """False proves that there is no clustering. The partition step finds any other cause."""
    return sizes_add_up(problem.n, problem.cluster_types, cluster_counts(problem), problem.outliers)


class ScaledPoints:
    """Points and weights of size about 1. A cost of 1 here is worth `unit` in the problem.

    Only exact ratios are rounded, so the data's scale, and its shift where the objective ignores
    that, change no float.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, objective = problem, problem.objective
        self.median = objective.name == "kmedian"
        # Machine integers divide with one rounding only while they have under 53 bits.
        numerators, masses = problem.points.numerators, problem.weight_numerators
        integers, masses = (widened(x, magnitude(x) << 11) for x in (numerators, masses))
        if not isinstance(objective, Bregman):
            integers = integers - integers.min(axis=0)
        span, heaviest = max(magnitude(integers), 1), magnitude(problem.weight_numerators)
        self.points = np.asarray(integers / span, float)
        shares = np.asarray(masses / heaviest, float)
        self.weights = np.maximum(shares, TINY)
        degree = {"kmedian": 1, "kl": 1, "itakura_saito": 0}.get(objective.name, 2)
        self.unit = Fraction(span, problem.points.denominator) ** degree
        self.unit *= Fraction(heaviest, problem.weight_denominator)
        if isinstance(objective, Bregman):
            self.points = np.maximum(self.points, TINY)
        if isinstance(objective, Mahalanobis):
            top = magnitude(form := objective.matrix.numerators.astype(object))
            values, vectors = np.linalg.eigh(np.asarray(form / top, float))
            self.points = self.points @ vectors * np.sqrt(np.maximum(values, 0))
            self.unit *= Fraction(top, objective.matrix.denominator)

    def divergences(self, points: Array, centers: Array) -> Array:
        """What a unit of weight at each point pays at each centre: one row for each centre."""
        from scipy.spatial.distance import cdist

        if not isinstance(self.problem.objective, Bregman):
            return np.asarray(cdist(centers, points, "euclidean" if self.median else "sqeuclidean"))
        if self.problem.objective.name == "kl":
            own = (points * (np.log(points) - 1)).sum(axis=1)
            table = own - np.log(centers) @ points.T + centers.sum(axis=1)[:, None]
        else:
            own = (np.log(points) + 1).sum(axis=1)
            table = 1 / centers @ points.T - own + np.log(centers).sum(axis=1)[:, None]
        return np.asarray(np.maximum(table, 0))

    def costs(self, centers: Array) -> Array:
        return np.asarray(self.divergences(self.points, centers) * self.weights)

    def nearest_cost(self, costs: Array) -> Array:
        """The cost without constraints, for costs whose last two axes are centres and rows."""
        paid, kept = costs.min(axis=-2), max(self.problem.n - self.problem.outliers, 1)
        if self.problem.outliers:
            paid = np.partition(paid, kept - 1, axis=-1)[..., :kept]
        return np.asarray(paid.sum(axis=-1))


def draw(rng: np.random.Generator, masses: Array, count: int) -> Array:
    """Independent draws of an index, in proportion to `masses`; none if these are all 0."""
    total = masses.sum()
    return rng.choice(len(masses), count, p=masses / total) if total > 0 else np.zeros(0, int)


def median_shares(sets: Array, weights: Array) -> Array:
    """For each set of points, the convex combination that Weiszfeld's iteration reaches."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    for _ in range(WEISZFELD_STEPS):
        gaps = sets - shares[:, None] @ sets
        pulls = weights / np.sqrt(np.einsum("smd,smd->sm", gaps, gaps) + TINY)
        shares = pulls / pulls.sum(axis=1, keepdims=True)
    return np.asarray(shares)


def rounded_shares(shares: Array, total: int) -> Array:
    """Integers in about these proportions, which add up to `total` in each row."""
    ends: Array = np.rint(shares.cumsum(axis=1) * total).astype(np.int64)
    return np.asarray(np.diff(ends, prepend=0))


@dataclass(frozen=True, eq=False)
class SamplePool:
    """Some rows, then `copies` copies of each of some centres."""

    space: ScaledPoints
    rows: Array
    centers: tuple["Center", ...] = ()
    copies: int = 1

    def __len__(self) -> int:
        return len(self.rows) + len(self.centers) * self.copies

    def places(self) -> Array:
        rows = self.space.points[self.rows]
        chosen = np.reshape([center.place for center in self.centers], (-1, rows.shape[1]))
        return np.concatenate([rows, np.repeat(chosen, self.copies, axis=0)])


@dataclass(frozen=True, eq=False)
class Center:
    """The mean of some members of a pool, each taken `counts` times. `place` has its floats."""

    place: Array
    pool: SamplePool
    members: Array
    counts: Array

    @cached_property
    def exact(self) -> Point:
        pool, points = self.pool, self.pool.space.problem.points
        own, counts = self.members < len(pool.rows), self.counts.astype(object)
        tops = counts[own] @ points.numerators[pool.rows[self.members[own]]].astype(object)
        total = [Fraction(x, points.denominator) for x in tops]
        others = (self.members[~own] - len(pool.rows)) // pool.copies
        for index, count in enumerate(np.bincount(others, self.counts[~own]).astype(int).tolist()):
            if count:
                total = [
                    x + count * y for x, y in zip(total, pool.centers[index].exact, strict=True)
                ]
        size = counts.sum()
        return tuple(x / size for x in total)
