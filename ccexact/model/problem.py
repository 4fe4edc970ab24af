"""The question that is asked: points, a number of clusters, an objective and constraints."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ccexact.model.budget import earn, reserve
from ccexact.model.cluster_types import ClusterType, cluster_types_for
from ccexact.model.constraints.constraint import Constraint, Pairs
from ccexact.model.displayed import Displayed
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.matrix import Points, RationalMatrix
from ccexact.model.numbers import Array, integer, sequence
from ccexact.model.objectives.base import Objective
from ccexact.model.registry import check_class, from_json

if TYPE_CHECKING:
    from ccexact.model.constraints.base import Penalty
    from ccexact.model.constraints.penalties import Prior, SoftLink
    from ccexact.model.sites import Sites


@dataclass(frozen=True, init=False, repr=False)
class Problem(Displayed):
    """Split the rows of `points` into exactly `k` non-empty clusters at the least cost.

    It is immutable, holds its numbers exactly, and has its parameters, `n` and `d` as attributes.

    Parameters:
        points: A list of rows, an array, a DataFrame, a sparse matrix, or a flat list for a line.
        k: It may be left out if a constraint lists the clusters, as `Sizes` does. With one that
            bars tiny clusters, such as `MinSize`, leaving it out allows any number.
        constraints: Every clustering must meet all of these.
        objective: An `Objective`, or the name of one.
        weights: One positive number a row. They count in the cost, and not in sizes.
        precomputed: Whether `points` is a distance matrix.
        metric: Objectives that need only distances also take "sqeuclidean" and "cityblock".
        round: Rounds those distances to integers: "floor", or "nearest" with halves going up.
        sites: The candidates for centres, of which at most `k` open; see `Sites`.

    Examples:
        >>> import ccexact as cc
        >>> cc.Problem([0, 1, 5, 6], 2, [cc.MinSize(2)]).replace(objective="kcenter").n
        4
    """

    points: RationalMatrix
    k: int | None
    constraints: tuple[Constraint, ...]
    objective: Objective
    weights: RationalMatrix | None
    precomputed: bool
    metric: str
    round: str | None
    sites: "Sites | None"
    _origin = "given"

    def __init__(
        self,
        points: Points,
        k: int | None = None,
        constraints: Iterable[Constraint] = (),
        objective: Objective | str = "kmeans",
        weights: Points | None = None,
        precomputed: bool = False,
        metric: str = "euclidean",
        round: str | None = None,
        sites: "Sites | Points | str | None" = None,
    ) -> None:
        matrix, column = _read(points, weights)
        stated = tuple(sequence(constraints, "constraints"))
        for constraint in stated:
            if not isinstance(constraint, Constraint):
                raise InputError(f"{shown(constraint)} is not a constraint")
        objective = objective_named(objective)
        for part in (objective, *stated):
            check_class(part)
        if not isinstance(precomputed, bool):
            raise InputError(f"precomputed must be true or false, not {shown(precomputed)}")
        if sites is not None:
            from ccexact.model.sites import as_sites

            sites = as_sites(sites)
        if precomputed and (not sites or sites.candidates == "rows"):
            from ccexact.model.distance_matrix import distance_matrix

            matrix = distance_matrix(matrix, objective)
        self.__dict__.update(
            points=matrix,
            k=_stated_k(k, stated, bool(sites and sites.any_k)),
            constraints=stated,
            objective=objective,
            weights=column,
            precomputed=precomputed,
            metric=metric,
            round=round,
            sites=sites,
        )
        if sites:
            sites.validate(self)
        if self.rational_distances:
            from ccexact.model.metrics import validate_metric

            validate_metric(self)
        objective.validate(self)
        for constraint in stated:
            constraint.validate(self)

    @property
    def n(self) -> int:
        return len(self.points)

    @property
    def d(self) -> int:
        return self.points.shape[1]

    @property
    def exact_k(self) -> int | None:
        """The number of clusters, if it is fixed. With sites, only a list of clusters fixes it."""
        fixed = not self.sites or any(c.named_clusters() for c in self.constraints)
        return self.k if fixed else None

    @property
    def rational_distances(self) -> bool:
        """The distances are not plain Euclidean ones, and may break the triangle inequality."""
        return self.precomputed or self.metric != "euclidean" or self.round is not None

    @cached_property
    def weight_numerators(self) -> Array:
        return np.ones(self.n, np.int64) if self.weights is None else self.weights.numerators[:, 0]

    @property
    def weight_denominator(self) -> int:
        return 1 if self.weights is None else self.weights.denominator

    @cached_property
    def cluster_types(self) -> tuple[ClusterType, ...]:
        return cluster_types_for(self, self.exact_k)

    @cached_property
    def together(self) -> Pairs:
        """The pairs of rows that the constraints put in one cluster."""
        return _joined(constraint.together(self) for constraint in self.constraints)

    @cached_property
    def apart(self) -> Pairs:
        """The pairs of rows that the constraints keep out of one cluster."""
        return _joined(constraint.apart(self) for constraint in self.constraints)

    def named(self, *names: str) -> list[Any]:
        """The built-in constraints with these names. Unlike `isinstance`, this loads no class."""
        return [constraint for constraint in self.constraints if constraint.name in names]

    @cached_property
    def outliers(self) -> int:
        """How many rows may be left out."""
        return min((c.count for c in self.named("outliers")), default=0)

    @cached_property
    def penalties(self) -> "tuple[Penalty, ...]":
        return tuple(cast("Penalty", c) for c in self.constraints if c.is_penalty)

    @cached_property
    def most_penalty(self) -> Fraction:
        return sum((constraint.most() for constraint in self.penalties), Fraction(0))

    @cached_property
    def tracked_prior(self) -> "Prior | None":
        """The prior that the k-means bound follows. It makes each cluster a type of its own."""
        fits = self.k is not None and self.k <= self.n
        priors = iter(self.named("prior"))
        return next(priors, None) if fits and self.objective.name == "kmeans" else None

    @cached_property
    def soft_links(self) -> "Sequence[SoftLink]":
        return [x for c in self.named("soft_must_link", "soft_cannot_link") for x in c.links()]

    def replace(self, **changes: Any) -> "Problem":
        """The same problem with some of its arguments changed."""
        return dataclasses.replace(self, **changes)

    def facts(self) -> list[tuple[str, object]]:
        from ccexact.model.display import problem_facts

        return problem_facts(self)

    def describe(self) -> str:
        """The problem in one line."""
        data = f"with {self._origin} distances" if self.precomputed else f"in dimension {self.d}"
        if self.rational_distances:
            from ccexact.model.metrics import metric_words

            data += metric_words(self)
        rows = counted(self.n, "weighted row" if self.weights else "row")
        parts = [
            f"{self.objective.describe()} on {rows} {data}",
            "any k" if self.k is None else f"k {'=' if self.exact_k else '≤'} {self.k}",
            *([self.sites.describe(self)] if self.sites else []),
        ]
        return "; ".join(parts + [constraint.describe() for constraint in self.constraints])


def _read(points: object, weights: object) -> tuple[RationalMatrix, RationalMatrix | None]:
    if isinstance(points, RationalMatrix) and weights is None:
        return points, None
    from ccexact.model.arrays import rational_matrix, weight_column

    matrix = rational_matrix(points, "points")
    return matrix, None if weights is None else weight_column(weights, len(matrix))


def _joined(lists: Iterable[Pairs]) -> Pairs:
    joined: list[tuple[int, int]] = []
    for pairs in lists:
        joined += pairs
        earn()
        reserve(len(joined), "the pairs of rows", each=400)
    return joined


def objective_named(objective: Objective | str) -> Objective:
    if isinstance(objective, Objective):
        return objective
    return from_json(Objective, {"type": objective})  # type: ignore[type-abstract]


def _stated_k(k: object, constraints: tuple[Constraint, ...], free: bool) -> int | None:
    """k, or what the constraints make it. If it is `free`, it may be left out without them."""
    count = None if k is None else integer(k, "k", 1)
    for constraint in constraints:
        listed = constraint.named_clusters()
        if listed and count not in (None, listed):
            raise InputError(f"{constraint.describe()}: {listed} values for {count} clusters")
        count = listed or count
    if count is None and not free and not any(c.any_k for c in constraints):
        others = "sizes, opening costs, quotas, or a constraint that bars tiny clusters"
        raise InputError(f"give k; it may be left out only with {others}")
    return count


def require_problem(problem: object, sites: bool = False) -> None:
    if not isinstance(problem, Problem):
        raise InputError(f"expected a Problem, not {shown(type(problem).__name__)}")
    if problem.sites and not sites:
        raise InputError("a problem with sites cannot be used here; solve it, or leave them out")
