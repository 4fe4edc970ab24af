"""What weighted points pay at centres, in floats, under any objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from ccexact.model.distances import denominator, keys
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.objectives.preference import coordinate_sums
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.floats import below_one, capped_float
from ccexact.solvers.heuristics import kernels
from ccexact.solvers.heuristics.geometry import Geometry, scaled_weights
from ccexact.solvers.heuristics.kernels import EUCLIDEAN, ITAKURA_SAITO, KL, POWERS, SQUARES

# A medoid moves among this many of the points that are nearest to it.
NEIGHBORS = 24
# A table of this many costs stays in the processor's cache.
BLOCK = 2**15
# The coordinates that one call of a kernel reads.
WORK = 10**7
# Once out of time, an assignment with more costs than this still to work out is finished roughly.
MAX_LATE_COSTS = 10**8
# From this many coordinates on, distances come from a matrix product.
WIDE = 12
METRICS = {"euclidean": EUCLIDEAN, "sqeuclidean": SQUARES, "cityblock": POWERS}


def _unlimited() -> float:
    return math.inf


@dataclass(frozen=True)
class Space:
    """Points are columns, and centres are lines. With a `matrix`, both hold one row number."""

    points: Array
    weights: Array
    form: int = SQUARES
    p: float = 1.0
    medoids: bool = False
    matrix: Array | None = None
    # Distances are rounded down to multiples of the first number, after adding the second.
    rounding: tuple[float, float] | None = None
    # The true cost that a cost of 1 stands for.
    unit: Fraction = Fraction(1)
    # Centres are means, though others would be cheaper.
    averaged: bool = False
    # The seconds until the whole search has to end.
    time_left: Callable[[], float] = _unlimited

    def __post_init__(self) -> None:
        # Kernels run along a wide point, and across narrow ones.
        points = np.asarray(self.points, order="F" if self.wide else "C")
        object.__setattr__(self, "points", points)

    @property
    def wide(self) -> bool:
        return len(self.points) >= WIDE and self.form <= EUCLIDEAN

    @cached_property
    def norms(self) -> Array:
        return np.asarray(np.einsum("ij,ij->j", self.points, self.points))

    @cached_property
    def _columns(self) -> Array | None:
        """The points' columns in the matrix, unless they are the first ones in order."""
        columns = self.points[0].astype(int)
        return None if np.array_equal(columns, np.arange(len(self))) else columns

    @classmethod
    def of(cls, problem: Problem) -> "Space":
        """An objective without centres gets medoids if it needs only distances, or else means."""
        objective = problem.objective
        weights, weight_bits = scaled_weights(problem)
        weight_unit = Fraction(1 << weight_bits, problem.weight_denominator)
        if problem.precomputed:
            table = keys(problem, rows := np.arange(problem.n), rows)
            unit = Fraction(1 << magnitude(table).bit_length(), denominator(problem)) * weight_unit
            return cls(rows[None] * 1.0, weights, medoids=True, matrix=below_one(table), unit=unit)
        if objective.name in ("kl", "itakura_saito"):
            numerators = problem.points.numerators
            top = Fraction(1 << magnitude(numerators).bit_length(), problem.points.denominator)
            form, unit = (KL, top) if objective.name == "kl" else (ITAKURA_SAITO, Fraction(1))
            points = np.maximum(below_one(numerators), 1e-60).T.copy()
            return cls(points, weights, form, unit=unit * weight_unit)
        if objective.name == "preference":
            sums = coordinate_sums(problem, np.arange(problem.n)).astype(object)
            sums -= sums[0]
            scale = problem.points.denominator * (problem.k or 1)
            unit = Fraction(1 << magnitude(sums).bit_length(), scale) * weight_unit
            return cls(below_one(sums)[None], weights, POWERS, unit=unit, averaged=True)
        geometry = Geometry.of(problem)
        points, length, form, p, rounding = geometry.points, geometry.length, SQUARES, 1.0, None
        if objective.metric or objective.name == "kmedian":
            form = METRICS[problem.metric]
        elif isinstance(objective, PNorm) and objective.p != 2:
            form, p = POWERS, float(objective.p)
        unit = length**2 if form == SQUARES else length ** int(p)
        unit *= Fraction(capped_float(length) ** (p % 1)) or 1
        if isinstance(objective, Mahalanobis):
            matrix = objective.matrix
            values, vectors = np.linalg.eigh(below_one(matrix.numerators))
            points = points @ (vectors * np.sqrt(np.maximum(values, 0)))
            unit *= Fraction(1 << magnitude(matrix.numerators).bit_length(), matrix.denominator)
        if problem.round and unit < 2**50:
            step = capped_float(1 / unit)
            rounding = step, step * (1e-9 + (problem.round == "nearest") / 2)
        return cls(points.T, weights, form, p, objective.metric, None, rounding, unit * weight_unit)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Array) -> "Space":
        points = self.points.T[rows].T if self.wide else self.points.take(rows, axis=1)
        return replace(self, points=points, weights=self.weights[rows])

    def tabled(self) -> "Space":
        """The same, with every distance worked out once."""
        rows = np.arange(len(self))
        return replace(self, points=rows[None] * 1.0, matrix=self.costs(self.as_centers(rows)))

    def as_centers(self, rows: Array) -> Array:
        """These points as centres."""
        return self.points.T[rows]

    def costs(self, centers: Array, start: int = 0, size: int | None = None) -> Array:
        """The unweighted cost of each point at each centre, for `size` points from `start` on."""
        size = min(size or len(self), len(self) - start)
        if self.matrix is not None:
            sites, columns = centers[:, 0].astype(int), slice(start, start + size)
            if self._columns is None:
                return np.asarray(self.matrix[sites, columns])
            return np.asarray(self.matrix[sites].take(self._columns[columns], axis=1))
        if self.wide:
            rows = self.points.T[start : start + size]
            table: Array = centers @ rows.T
            kernels.from_products(rows, self.norms[start:], centers, self.form, table)
        else:
            table, step = np.empty((len(centers), size)), 1 + WORK // (size * len(self.points))
            for c in range(0, len(centers), step):
                lines = slice(c, c + step)
                kernels.measure(self.points, start, centers[lines], self.form, self.p, table[lines])
        if self.rounding:
            unit, lift = self.rounding
            table = np.floor((table + lift) / unit) * unit
        return table

    def two_nearest(self, centers: Array) -> tuple[Array, Array]:
        """Each point's best and second best centre, and its unweighted costs there.

        Once out of time, the points that are left may get only good centres.
        """
        n, size = len(self), max(BLOCK // max(centers.shape), 1024 if self.wide else 64)
        ranked, costs = np.empty((2, n), np.int64), np.empty((2, n))
        for start in range(0, n, size):
            many = len(centers) > 100 and (n - start) * len(centers) > MAX_LATE_COSTS
            if many and self.time_left() <= 0:
                rest = replace(self.take(np.arange(start, n)), time_left=_unlimited)
                ranked[:, start:], costs[:, start:] = rest._two_near(centers)
                break
            kernels.two_nearest(self.costs(centers, start, size), start, ranked, costs)
        return ranked, costs

    def _two_near(self, centers: Array) -> tuple[Array, Array]:
        """Each point finds the nearest of √k centres, and chooses among the 3·√k around that."""
        step = math.isqrt(len(centers))
        leaders = centers[::step].copy()
        ranked, costs = self.two_nearest(leaders)
        around = replace(self, points=centers.T, weights=np.ones(len(centers))).costs(leaders)
        for gaps, rows in zip(around, clusters_of(ranked[0]), strict=False):
            if len(rows):
                near = gaps.argsort()[: 3 * step]
                found, costs[:, rows] = self.take(rows).two_nearest(centers[near])
                ranked[:, rows] = near[found]
        return ranked, costs

    def centers(self, labels: Array, k: int) -> Array:
        """A centre for each cluster. Points labelled −1 are in none."""
        return self.recenter(labels, self.as_centers(np.arange(k) * len(self) // k), fresh=True)

    def recenter(self, labels: Array, centers: Array, fresh: bool = False) -> Array:
        """Better centres for these clusters. With `fresh`, the old ones are no guide.

        The centre of an empty cluster stays.
        """
        centers = centers.copy()
        if self.matrix is None and (fresh or not self.medoids):
            forms = [self.form] * 3 * (self.form in (EUCLIDEAN, POWERS) and not self.averaged)
            # Reweighting cannot leave a centre that lies on a point, so it starts from the mean.
            for form in [SQUARES] * (fresh or not forms) + forms:
                self._step(labels, centers, form)
            if self.form >= KL:
                np.maximum(centers, 1e-60, out=centers)
        for c, members in until_stopped(enumerate(clusters_of(labels) if self.medoids else ())):
            if len(part := self.take(members)):
                rows = np.arange(len(part))
                if len(part) > NEIGHBORS:
                    near = part.costs(centers[c : c + 1])[0].argpartition(NEIGHBORS)[:NEIGHBORS]
                    # Without coordinates, no mean has led the way.
                    far = rows[:: 1 + len(part) // 200]
                    rows = near if self.matrix is None else np.append(near, far)
                sites = part.as_centers(rows)
                centers[c] = sites[(part.costs(sites) @ part.weights).argmin()]
        return centers

    def _step(self, labels: Array, centers: Array, form: int) -> None:
        if self.wide:
            sums = np.zeros((len(centers), len(self.points) + 1))
            kernels.step_rows(self.points.T, self.weights, labels, centers, form, sums)
        else:
            work = np.empty((3, max(len(self), len(centers))))
            kernels.step_centers(self.points, self.weights, labels, centers, form, self.p, work)

    def kmeans_plus_plus(self, k: int, rng: np.random.Generator, draws: int = 1) -> Array:
        """Each centre is the best of `draws` points, drawn by what they pay so far."""
        chosen, paid = np.zeros(k, np.int64), np.ones(len(self))
        for c in range(k):
            if stopped():
                chosen[c:] = rng.choice(len(self), k - c)
                break
            odds = np.cumsum(self.weights * paid)
            rows = odds[:-1].searchsorted(rng.random(draws if c else 1) * odds[-1])
            table = np.minimum(self.costs(self.as_centers(rows)), paid if c else np.inf)
            best = (table @ self.weights).argmin()
            chosen[c], paid = rows[best], table[best]
        return self.as_centers(chosen)
