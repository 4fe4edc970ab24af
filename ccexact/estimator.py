"""Exact k-means behind scikit-learn's interface. Needs the extra `ccexact[sklearn]`."""

import math
import sys
import warnings
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from operator import gt
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ccexact.model.arrays import from_columns, rational_matrix
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.size_bounds import MaxSize, MinSize
from ccexact.model.distances import squared_distances
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix, magnitude, reduced, widened
from ccexact.model.numbers import Array, Number, exact, integer, sequence
from ccexact.model.problem import Problem
from ccexact.solvers.engine.executors import available_cores
from ccexact.solvers.partition.flow import cheapest_flow
from ccexact.solvers.result import Progress, Result
from ccexact.solvers.solve import solve

Links = Iterable[Iterable[int]]
FLOATS = [np.float64, np.float32]
# The automatic time limit, which grows with n·d·k so that local search can always finish.
SECONDS, WORK_A_SECOND = 60, 10**7
# The seconds to wait for the gap to halve. Up to `SMALL` rows, a proof is likely enough for more.
PATIENCE, SMALL_PATIENCE, SMALL = 4, 15, 700


class ExactKMeans(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """A scikit-learn estimator for k-means with limits on the cluster sizes, with proved bounds.

    If `status_` is `"optimal"`, no clustering that meets the constraints has a smaller inertia.
    The positional arguments are those of `k_means_constrained.KMeansConstrained`. Five of them
    have no effect, since the optimum does not depend on where a search starts and X never changes.

    Parameters:
        n_clusters: The number of clusters. None allows any number, and needs `size_min`.
        size_min: The fewest samples in a cluster, as one number or one for each cluster.
        size_max: The most samples in a cluster, in the same form. Weights do not count in sizes.
        verbose: Print both bounds whenever they change.
        random_state: Seeds the heuristics. None is the seed 0.
        n_jobs: The cores to use, or -1 for all.
        time_limit: Seconds after which `fit` keeps its best clustering and warns. None waits for
            the proof. `"auto"` allows about a minute, and stops sooner if neither bound is moving.
        gap: Stop once (inertia − lower bound) / inertia is at most this.
        method: A method of `ccexact.solve`.
        init: Accepted, with no effect.
        n_init: Accepted, with no effect.
        max_iter: Accepted, with no effect.
        tol: Accepted, with no effect.
        copy_x: Accepted, with no effect.

    Attributes:
        labels_: The cluster of each sample. Clusters are sorted by their centres, unless each has
            its own limits.
        cluster_centers_: The means, as floats.
        inertia_: The cost, as a float.
        objective_: The cost, as an exact `Fraction`.
        status_: `"optimal"`, or `"feasible"` if the search ended without a proof.
        reason_: Why it ended without a proof, or None.
        lower_bound_: A proved lower bound on the optimal inertia, as a float.
        certificate_: The proof, for `ccexact.check`.

    Examples:
        >>> from ccexact.estimator import ExactKMeans
        >>> model = ExactKMeans(n_clusters=2, size_min=2).fit([[0], [1], [2], [9]])
        >>> model.labels_.tolist(), model.inertia_, model.status_
        ([0, 0, 1, 1], 25.0, 'optimal')
    """

    def __init__(
        self,
        n_clusters: int | None = 8,
        size_min: int | Iterable[int] | None = None,
        size_max: int | Iterable[int] | None = None,
        init: object = "k-means++",
        n_init: int | str = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool = False,
        random_state: object = None,
        copy_x: bool = True,
        n_jobs: int | None = 1,
        *,
        time_limit: Number | None = "auto",
        gap: Number = 0,
        method: str = "auto",
    ) -> None:
        self.n_clusters, self.size_min, self.size_max = n_clusters, size_min, size_max
        self.init, self.n_init, self.max_iter, self.tol = init, n_init, max_iter, tol
        self.verbose, self.random_state, self.copy_x = verbose, random_state, copy_x
        self.n_jobs, self.time_limit, self.gap, self.method = n_jobs, time_limit, gap, method

    def fit(
        self,
        X: Any,
        y: object = None,
        sample_weight: Any = None,
        must_link: Links | None = None,
        cannot_link: Links | None = None,
    ) -> "ExactKMeans":
        """Search for the optimal clustering and its proof.

        Parameters:
            X: An array, a list of rows, a DataFrame or a sparse matrix.
            y: Ignored.
            sample_weight: The weight of each sample. With sizes or links, none may be 0.
            must_link: Pairs of row numbers that must share a cluster.
            cannot_link: Pairs of row numbers that must not.

        Returns:
            The fitted estimator.

        Raises:
            ValueError: If no clustering meets the constraints.
        """
        points = self._points(X, reset=True)
        weights = _weights(sample_weight, len(points))
        given = (self.size_min, self.size_max, must_link, cannot_link)
        kinds = zip((MinSize, MaxSize, MustLink, CannotLink), given, strict=True)
        constraints: list[Constraint] = [kind(x) for kind, x in kinds if x is not None]
        counted = weights.numerators[:, 0] > 0
        if constraints and not counted.all():
            raise InputError("with sizes or links, every sample_weight must be positive")
        problem = Problem(
            points.take(counted), self.n_clusters, constraints, weights=weights.take(counted)
        )
        if problem.n < (problem.k or 0):
            raise InputError(f"n_samples={problem.n} should be >= n_clusters={problem.k}")
        result = self._solve(problem)
        assert result.centers and result.objective is not None and result.lower_bound is not None
        if result.objective > sys.float_info.max:
            raise InputError("the inertia is too large for a float; scale X, or use ccexact.solve")
        order = list(range(len(result.centers)))
        if not any(x.named_clusters() for x in constraints):
            order.sort(key=[tuple(center) for center in result.centers].__getitem__)
        centers = np.array([result.centers[c] for c in order], dtype=object)
        bottom = math.lcm(*(x.denominator for x in centers.flat))
        self._centers = reduced(centers * bottom // 1, bottom)
        self.cluster_centers_ = centers.astype(float)
        self.labels_ = np.empty(len(points), np.int32)
        self.labels_[counted] = np.argsort(order)[result.labels]
        if not counted.all():
            self.labels_[~counted] = _nearest(points.take(~counted), self._centers)
        self.objective_, self.inertia_ = result.objective, float(result.objective)
        self.status_, self.lower_bound_ = result.status, float(result.lower_bound)
        self.reason_ = result.reason
        if result.status != "optimal" and Fraction(self.lower_bound_) > result.lower_bound:
            self.lower_bound_ = float(np.nextafter(self.lower_bound_, 0))
        # scikit-learn expects a count of iterations wherever there is a `max_iter`.
        self.n_iter_ = max(result.nodes, 1)
        self._n_features_out, self._result = len(order), result
        if result.interrupted:
            raise KeyboardInterrupt  # or a loop over many fits could not be stopped
        if result.status != "optimal" and not (result.gap or 1) <= exact(self.gap):
            bounds = f"the optimum is between {self.lower_bound_:.8g} and {self.inertia_:.8g}"
            message = f"ExactKMeans stopped without a proof ({result.reason}): {bounds}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @property
    def certificate_(self) -> dict[str, Any]:
        check_is_fitted(self)
        return self._result.certificate

    def predict(self, X: Any, size_min: Any = None, size_max: Any = None) -> Array:
        """The nearest centre of each row, or the cheapest assignment under limits given here.

        Both are decided exactly.

        Parameters:
            X: The rows to assign.
            size_min: The fewest of them in a cluster, or `"init"` for the estimator's own limit.
            size_max: The most of them in a cluster, or `"init"`.

        Returns:
            The cluster of each row.
        """
        points = self._points(X)
        if size_min is None and size_max is None:
            return _nearest(points, self._centers)
        n, k = len(points), len(self._centers)
        low = _limits(size_min, self.size_min, "size_min", k) or [0] * k
        high = [min(x, n) for x in _limits(size_max, self.size_max, "size_max", k) or [n] * k]
        if not sum(low) <= n <= sum(high) or any(map(gt, low, high)):
            raise InputError(f"{n} samples do not fit these limits on sizes")
        costs, _ = squared_distances(points, self._centers)
        return np.asarray(cheapest_flow(costs, low, high)[0], dtype=np.int32)

    def transform(self, X: Any) -> Array:
        """The distance from each row to each centre."""
        return np.asarray(cdist(*_floats(self._points(X), self._centers)))

    def score(self, X: Any, y: object = None, sample_weight: Any = None) -> float:
        """Minus the weighted sum of squared distances to the nearest centres."""
        nearest = cdist(*_floats(self._points(X), self._centers), "sqeuclidean").min(axis=1)
        return -float(np.asarray(_weights(sample_weight, len(nearest)))[:, 0] @ nearest)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_result" in state:
            # A proof that is not yet built is a closure, which cannot be pickled.
            state["_result"] = replace(self._result, proof=partial(list, self._result.proof()))
        return state

    def _points(self, X: Any, reset: bool = False) -> RationalMatrix:
        if not reset:
            check_is_fitted(self)
        # For scikit-learn's checks and feature names alone: the array that it returns is rounded.
        validate_data(self, X, reset=reset, accept_sparse="csr", dtype=FLOATS)
        if hasattr(X, "itertuples"):  # every column is a feature, whatever its name
            return from_columns((_flags_as_integers(column) for _, column in X.items()), "X")
        return rational_matrix(_flags_as_integers(X), "X")

    def _solve(self, problem: Problem) -> Result:
        jobs = integer(self.n_jobs or 1, "n_jobs", -(2**16))
        state = check_random_state(0 if self.random_state is None else self.random_state)
        shown = set()

        def show(now: Progress) -> None:
            if (bounds := (now.lower_bound, now.upper_bound)) not in shown:
                shown.add(bounds)
                lower, upper = (np.inf if x is None else float(x) for x in bounds)
                print(f"{now.seconds:7.2f} s  lower {lower:.8g}  upper {upper:.8g}")

        limit, patience = self.time_limit, None
        if limit == "auto":
            limit = SECONDS + problem.n * (problem.d + 8) * (problem.k or 1) // WORK_A_SECOND
            patience = SMALL_PATIENCE if problem.n <= SMALL else PATIENCE
        result = solve(
            problem,
            self.method,
            time_limit=limit,
            patience=patience,
            gap=self.gap,
            seed=state.randint(2**31 - 1),
            jobs=jobs if jobs > 0 else max(1, available_cores() + 1 + jobs),
            progress=show if self.verbose else None,
        )
        if self.verbose:
            show(result)
        if result.status == "infeasible":
            raise InputError(f"there is no clustering: {result.reason}")
        if result.labels is None and result.interrupted:
            raise KeyboardInterrupt
        if result.labels is None:
            raise RuntimeError(f"no clustering was found: {result.reason}")
        return result


def _flags_as_integers(values: Any) -> Any:
    """To scikit-learn, True and False are 1 and 0."""
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind == "b":
        return values.astype(np.uint8)
    if kind == "O":
        values = np.asarray(values).tolist()
    if isinstance(values, list | tuple):
        return list(map(_flags_as_integers, values))
    return int(values) if isinstance(values, bool) else values


def _weights(sample_weight: Any, n: int) -> RationalMatrix:
    weights = 1 if sample_weight is None else sample_weight
    if np.isscalar(weights):
        weights = np.full(n, weights)
    shape = check_array(weights, ensure_2d=False, dtype=FLOATS, input_name="sample_weight").shape
    if shape != (n,):
        raise InputError(f"sample_weight has the shape {shape}, but there are {n} samples")
    column = rational_matrix(_flags_as_integers(weights), "sample_weight")
    if (column.numerators < 0).any() or not column.numerators.any():
        raise InputError("a sample weight must not be negative, and not all may be zero")
    return column


def _limits(given: Any, trained: Any, what: str, k: int) -> list[int] | None:
    if isinstance(given, str):
        if given != "init":
            raise InputError(f'{what} must be "init" or a limit on sizes, not {shown(given)}')
        given = trained
    if given is None:
        return None
    limits = [integer(x, what) for x in (sequence(given, what) if np.ndim(given) else [given])]
    if len(limits) not in (1, k):
        raise InputError(f"{what}: {len(limits)} values for {k} clusters")
    return limits * (k // len(limits))


def _floats(points: RationalMatrix, centers: RationalMatrix) -> tuple[Array, Array]:
    """Both as the nearest floats, after an exact shift to an origin beside the first centre."""
    origin = centers.numerators[0].astype(object) // centers.denominator
    floats = []
    for matrix in (points, centers):
        shift = origin * matrix.denominator
        shifted = matrix.numerators - widened(shift, 2 * magnitude(shift))
        floats.append(np.asarray(RationalMatrix(shifted, matrix.denominator)))
    return floats[0], floats[1]


def _nearest(points: RationalMatrix, centers: RationalMatrix) -> Array:
    """The first of each row's nearest centres. Integers decide wherever floats could be wrong."""
    rows, places = _floats(points, centers)
    distances = cdist(rows, places)
    labels = distances.argmin(axis=1).astype(np.int32)
    # Many times the rounding error of a distance, and of squares that underflow.
    sizes = np.abs(rows).sum(axis=1) + np.abs(places).sum(axis=1).max()
    reach = distances.min(axis=1) + sizes * (rows.shape[1] + 4) * 2.0**-48 + 1e-150
    doubtful = ((distances <= reach[:, None]).sum(axis=1) > 1) | np.isinf(distances).any(axis=1)
    if doubtful.any():
        labels[doubtful] = squared_distances(points.take(doubtful), centers)[0].argmin(axis=1)
    return np.asarray(labels)
