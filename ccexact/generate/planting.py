"""Constraints of every kind that a given clustering meets, and what that clustering shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from random import Random
from typing import Any

import numpy as np

from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.io.documents import Instance
from ccexact.model.clustering import cost, violations
from ccexact.model.constraints import geometry
from ccexact.model.constraints.colors import Chromatic, DistinctDiversity, Diversity
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.copies import Uncertain
from ccexact.model.constraints.fairness import Fair, MinPerColor, Shares
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.loads import MaxLoad, MinLoad
from ccexact.model.constraints.monotonic import Monotonic
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.penalties import Prior, SoftCannotLink, SoftMustLink
from ccexact.model.constraints.size_bounds import MaxSize, MinSize
from ccexact.model.constraints.size_choices import AllowedSizes, Balanced
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.distances import squared_distances
from ccexact.model.errors import InputError
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import RationalMatrix, reduced
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.objectives.pnorm import MAX_P, PNorm
from ccexact.model.problem import Problem
from ccexact.model.reformulations import fault_tolerant
from ccexact.model.registry import OBJECTIVES, built_in
from ccexact.parameters import Parameter, choice, number, whole

# Up to this many rows, every pair is priced in search of a proof that the planting is optimal.
MAX_PROVED_ROWS = 200
# Only k-means prices a large clustering at once.
MAX_OTHER_DIMENSIONS = 20
MAX_PRIOR_CLUSTERS = 100
MAX_CLUSTERS = 1000
PAIRWISE_CONSTRAINTS = (geometry.DistanceConstraint, Monotonic)


@dataclass(frozen=True)
class Planting:
    """Points and their planted clusters, each of at least two rows, to fit a constraint to."""

    rng: Random
    points: RationalMatrix
    labels: list[int]

    @cached_property
    def clusters(self) -> list[list[int]]:
        return [rows.tolist() for rows in clusters_of(np.array(self.labels))]

    @cached_property
    def sizes(self) -> list[int]:
        return [len(rows) for rows in self.clusters]

    def per_row(self, value: Callable[[int, int], int]) -> list[int]:
        """value(cluster, place) for each row, given its place in its shuffled cluster."""
        found = [0] * len(self.labels)
        for cluster, rows in enumerate(self.clusters):
            for place, row in enumerate(self.rng.sample(rows, len(rows))):
                found[row] = value(cluster, place)
        return found

    def must_links(self) -> list[list[int]]:
        return [self.rng.sample(self.rng.choice(self.clusters), 2) for _ in self.labels[::4]]

    def cannot_links(self) -> list[list[int]]:
        pairs = (self.rng.sample(self.clusters, 2) for _ in self.labels[::2] if self.clusters[1:])
        return [[self.rng.choice(rows) for rows in pair] for pair in pairs]

    def load_bound(self, bound: type[MaxLoad | MinLoad], extreme: Callable[..., int]) -> Constraint:
        loads = [self.rng.randint(1, 9) for _ in self.labels]
        return bound(loads, extreme(sum(loads[i] for i in rows) for rows in self.clusters))

    @cached_property
    def colors(self) -> list[int]:
        """Two colours, both in each cluster. Neighbouring clusters have opposite majorities."""
        return self.per_row(lambda cluster, place: (cluster + (place % 3 == 1)) % 2)

    def counts(self, color: int) -> list[int]:
        return [sum(self.colors[i] == color for i in rows) for rows in self.clusters]

    def shares(self, color: int) -> tuple[Fraction, Fraction]:
        """The colour's least and greatest share of a cluster."""
        shares = list(map(Fraction, self.counts(color), self.sizes))
        return min(shares), max(shares)

    def delta(self) -> Fraction:
        """The least δ for which the clusters are fair."""
        overall = [Fraction(self.colors.count(x), len(self.colors)) for x in (0, 1)]
        ratios = [share / p for x, p in enumerate(overall) for share in self.shares(x)]
        return 1 - min(min(ratios), 1 / max(ratios))

    @cached_property
    def squares(self) -> Array:
        """The squared distances between the rows' numerators."""
        return squared_distances(self.points, self.points)[0]

    def distance_above(self, square_of: Callable[[Array], Any]) -> Fraction:
        """A distance just above the root of `square_of` every cluster's squared distances."""
        most = max(square_of(self.squares[np.ix_(rows, rows)]) for rows in self.clusters)
        return Fraction(math.isqrt(int(most)) + 1, self.points.denominator)

    def separation(self) -> Fraction:
        across = self.squares[np.not_equal.outer(self.labels, self.labels)].tolist()
        return Fraction(math.isqrt(min(across, default=0)), self.points.denominator)

    def noisy_labels(self) -> list[int]:
        """The labels, with about a quarter of them drawn anew."""
        rng, k = self.rng, len(self.clusters)
        return [rng.randrange(k) if rng.random() < 0.25 else label for label in self.labels]


# For each name, constraints that the planted clustering meets.
CONSTRAINTS: dict[str, Callable[[Planting], list[Constraint]]] = {
    "none": lambda x: [],
    "sizes": lambda x: [Sizes(x.sizes)],
    "min_size": lambda x: [MinSize(min(x.sizes))],
    "max_size": lambda x: [MaxSize(max(x.sizes))],
    "allowed_sizes": lambda x: [AllowedSizes(x.sizes)],
    "balanced": lambda x: [Balanced()],
    "must_link": lambda x: [MustLink(x.must_links())],
    "cannot_link": lambda x: [CannotLink(x.cannot_links())],
    "links": lambda x: [MustLink(x.must_links()), CannotLink(x.cannot_links())],
    "soft_must_link": lambda x: [SoftMustLink(x.must_links(), 2)],
    "soft_cannot_link": lambda x: [SoftCannotLink(x.cannot_links(), 2)],
    "prior": lambda x: [Prior(x.noisy_labels(), 2)],
    "chromatic": lambda x: [Chromatic(x.per_row(lambda _, place: place))],
    "diversity": lambda x: [Diversity(x.per_row(lambda c, place: (c + place) % 3), 2)],
    "distinct_diversity": lambda x: [DistinctDiversity(x.per_row(lambda _, place: place), 2)],
    "fair": lambda x: [Fair(x.colors, x.delta())],
    "shares": lambda x: [Shares(x.colors, {0: x.shares(0)})],
    "min_per_color": lambda x: [MinPerColor(x.colors, {c: min(x.counts(c)) for c in (0, 1)})],
    "max_load": lambda x: [x.load_bound(MaxLoad, max)],
    "min_load": lambda x: [x.load_bound(MinLoad, min)],
    "max_diameter": lambda x: [geometry.MaxDiameter(x.distance_above(np.max))],
    "max_radius": lambda x: [
        geometry.MaxRadius(x.distance_above(lambda s: s.max(axis=1).min()), "row")
    ],
    "min_separation": lambda x: [geometry.MinSeparation(x.separation())],
    "neighbor_within": lambda x: [
        geometry.NeighborWithin(x.distance_above(lambda s: np.sort(s)[:, 1].max()))
    ],
    "monotonic": lambda x: [Monotonic()],
    "outliers": lambda x: [Outliers(max(1, len(x.labels) // 10))],
    "uncertain": lambda x: [Uncertain(x.per_row(lambda c, place: place // 2 * len(x.sizes) + c))],
    # The rows are copied afterwards.
    "fault_tolerant": lambda x: [],
}

SHAPE = (
    Parameter("n", whole(2, MAX_VALUES), 12, "the number of points"),
    Parameter("k", whole(1, MAX_CLUSTERS), 3, "the number of clusters"),
    Parameter("d", whole(1, 1000), 2, "the dimension"),
)
SEPARATION = Parameter(
    "separation",
    number(0, 10**6),
    3,
    "the distance between centres, in standard deviations: 0 is hard and 10 easy",
)
CONSTRAINT_AND_OBJECTIVE = (
    Parameter(
        "constraint",
        choice(CONSTRAINTS),
        "balanced",
        f"one of {', '.join(CONSTRAINTS)}".replace("_", "-"),
    ),
    Parameter(
        "objective",
        choice(OBJECTIVES),
        None,
        "any objective of ccexact solve (default: kmeans)",
    ),
    Parameter("p", number(1, MAX_P), None, "the exponent of pnorm"),
)


def planted_labels(rng: Random, n: int, k: int, d: int, constraint: str) -> list[int]:
    """Shuffled labels, in clusters of at least two rows. A request too large is refused here."""
    check_size(n * d, "coordinates")
    if issubclass(built_in(Constraint, constraint) or object, PAIRWISE_CONSTRAINTS):
        _check_small(n, d, constraint)
    if constraint == "prior":
        check_size(k, "clusters under a prior", MAX_PRIOR_CLUSTERS)
    even = constraint not in ("sizes", "allowed_sizes")
    if n < 2 * k:
        raise InputError(f"{k} planted clusters need at least {2 * k} points, not {n}")
    labels = [i % k if even or i < max(2 * k, n // 2) else rng.randrange(k) for i in range(n)]
    rng.shuffle(labels)
    return labels


def blobs(rng: Random, labels: list[int], d: int, separation: Fraction) -> RationalMatrix:
    """Unit normal noise, in hundredths, around the nodes of a grid. No coordinate is below 1."""
    k = max(labels) + 1
    side = next(side for side in range(1, k + 1) if side**d >= k)
    step = round(100 * separation)
    centers = [[c // side**axis % side * step for axis in range(d)] for c in range(k)]
    table = np.array([[x + round(rng.gauss(0, 100)) for x in centers[c]] for c in labels])
    return reduced(table - table.min(axis=0) + 100, 100)


def choose_objective(name: str | None, p: Fraction | None, n: int, d: int) -> Objective | str:
    name = name or ("kmeans" if p is None else "pnorm")
    if (name == "pnorm") != (p is not None):
        raise InputError("p and the objective pnorm go together")
    if name != "kmeans":
        _check_small(n, d, name)
    if name == "mahalanobis":
        return Mahalanobis(np.eye(d, dtype=int) + 1)
    return name if p is None else PNorm(p)


def _check_small(n: int, d: int, what: str) -> None:
    check_size(n, f"points under {what}", geometry.MAX_ROWS)
    check_size(d, f"dimensions under {what}", MAX_OTHER_DIMENSIONS)


def plant(planting: Planting, constraint: str, objective: Objective | str) -> Instance:
    problem, labels = planted_problem(planting, constraint, objective)
    return Instance(problem, known=known_from(problem, labels))


def planted_problem(
    planting: Planting, constraint: str, objective: Objective | str
) -> tuple[Problem, Array]:
    labels, k = np.array(planting.labels), len(planting.clusters)
    weights = ["1/2"] * len(labels) if constraint == "uncertain" else None
    problem = Problem(planting.points, k, CONSTRAINTS[constraint](planting), objective, weights)
    if constraint == "outliers":
        spare = [row for rows in planting.clusters for row in rows[1:]]
        strays = planting.rng.sample(spare, problem.outliers)
        table = planting.points.numerators.astype(object)
        width = table.max() - table.min() + planting.points.denominator
        for row in strays:
            table[row, planting.rng.randrange(problem.d)] += planting.rng.randint(2, 9) * width
        labels[strays] = -1
        problem = problem.replace(points=reduced(table, planting.points.denominator))
    if constraint == "monotonic" and violations(problem, labels):
        # Slabs across the first axis can be ranked, once they are pulled apart by one unit.
        table = planting.points.numerators.astype(object)
        labels[np.argsort(table[:, 0], kind="stable")] = np.sort(labels)
        table[:, 0] += labels.astype(object)
        problem = problem.replace(points=reduced(table, planting.points.denominator))
    if constraint == "fault_tolerant":
        if k < 2:
            raise InputError("fault tolerance needs at least 2 clusters")
        # Each pair of neighbouring clusters shares its points, and so does an odd last one.
        second = np.where(labels ^ 1 < k, labels ^ 1, labels - 1)
        problem, labels = fault_tolerant(problem, 2), np.column_stack([labels, second]).ravel()
    return problem, labels


def known_from(problem: Problem, labels: Array, optimal: bool = False) -> dict[str, Any]:
    """What a feasible clustering shows. `optimal` says that the construction proves it best."""
    for violation in violations(problem, labels):
        raise AssertionError(f"a planted clustering is infeasible: {violation.message}")
    price = cost(problem, labels)
    known = {"labels": labels.tolist(), "upper_bound": fraction_text(price.high)}
    if optimal or price.high == 0 or _separated(problem, labels, price.high):
        known["lower_bound"] = fraction_text(price.low)
        if price.value is not None:
            known["optimum"] = fraction_text(price.value)
    return known


def _separated(problem: Problem, labels: Array, price: Fraction) -> bool:
    """Whether it costs at least `price` to join any two rows that the labels separate.

    Any other k clusters join two such rows, so the labels are then optimal.
    """
    if problem.outliers or problem.n > MAX_PROVED_ROWS:
        return False
    pairs = (x for x in combinations(range(problem.n), 2) if labels[x[0]] != labels[x[1]])
    return all(problem.objective.floor_cost(problem, np.array(x)) >= price for x in pairs)
