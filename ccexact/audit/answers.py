"""What an algorithm returns: labels, centres or sites, alone or together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ccexact.approx.result import Approximation
from ccexact.model.clustering import clusters
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.labels import clusters_of, renumbered
from ccexact.model.matrix import RationalMatrix
from ccexact.model.names import name_numbers
from ccexact.model.numbers import Array, integer, sequence
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem, require_problem
from ccexact.model.text import json_number
from ccexact.solvers.partition.costs import center_matrix
from ccexact.solvers.result import Result

KEYS = ("labels", "centers", "sites")


@dataclass(frozen=True)
class Answer:
    """One answer, or the `error` of a run that gave none: crash, timeout, garbage and so on.

    Clusters are numbered as the problem numbers them. Cluster c has the centre `centers[c]`, or
    else the row or site `sites[c]`. In a problem with sites, some of those may serve no row.
    """

    labels: tuple[int, ...] | None = None
    error: str | None = None
    message: str | None = None
    seconds: float = field(default=0.0, compare=False)
    centers: RationalMatrix | None = None
    sites: tuple[int, ...] | None = None

    @property
    def names_centers(self) -> bool:
        return self.centers is not None or self.sites is not None

    def to_json(self) -> dict[str, Any]:
        """The parts that it has, as `read_answer` takes them."""
        matrix = self.centers
        centers = (
            [list(map(json_number, matrix[c])) for c in range(len(matrix))] if matrix else None
        )
        parts = zip(KEYS, (self.labels, centers, self.sites), strict=True)
        return {key: list(part) for key, part in parts if part is not None}


def has_centers(problem: Problem) -> bool:
    """Whether the cost depends on centres that an algorithm may choose."""
    objective = problem.objective
    return isinstance(objective, Centered) if objective.metric else objective.name != "preference"


def read_answer(problem: Problem, given: object) -> Answer:
    """From labels, a mapping with some of `KEYS`, or a result that has `labels`."""
    require_problem(problem, sites=True)
    if isinstance(given, Approximation):
        given = chosen_by(problem, given)
    if isinstance(given, Result) and problem.sites:
        given = {"labels": given.labels, "sites": given.sites}
    if not isinstance(given, Mapping):
        given = {"labels": getattr(given, "labels", given)}
    labels, centers, sites = map(given.get, KEYS)
    if labels is None and centers is None and sites is None:
        raise InputError("an answer must have labels, centers or sites")
    if labels is not None and ((centers is None and sites is None) or not has_centers(problem)):
        return Answer(tuple(cluster_numbers(problem, labels).tolist()))
    if not has_centers(problem):
        raise InputError(f"{problem.objective.name} has no centres to choose; give labels")
    if problem.sites and problem.precomputed and sites is None:
        centers, sites = None, np.ravel(np.array(centers, object)).tolist()
    matrix = None if centers is None else center_matrix(problem, centers)
    rows = None if sites is None else _sites(problem, sites)
    if matrix is not None and rows is not None and matrix != site_centers(problem, rows):
        raise InputError("the centres are not the points of the sites, in the same order")
    if matrix is not None and problem.precomputed:
        rows = matrix.numerators[:, 0].tolist()
    order, numbers = list(range(len(rows or matrix or ()))), None
    if labels is not None:
        named = _center_numbers(problem, labels, len(order))
        array = clusters(problem, named)
        serving, numbers = [int(named[x[0]]) for x in clusters_of(array)], tuple(array.tolist())
        # An open site counts towards k and is paid for, even if it serves nobody.
        order = serving + sorted(set(order) - set(serving)) if problem.sites else serving
    if not order:
        return Answer(numbers)
    if rows is not None:
        return Answer(numbers, sites=tuple(rows[c] for c in order))
    return Answer(numbers, centers=matrix and matrix.take(order))


def chosen_by(problem: Problem, found: Approximation) -> dict[str, Any]:
    """The labels of a built-in algorithm, with the centres or sites that it chose, if it did."""
    labels, rows = found.labels, found.details.get("center_rows")
    if labels is None or not has_centers(problem):
        return {"labels": labels}
    if problem.sites:
        return {"labels": labels, "sites": rows}
    if rows is not None:
        # Each site serves itself.
        return {"labels": labels, "sites": sorted(rows, key=labels.__getitem__)}
    own = found.centers is None or are_own_centers(problem, np.array(labels), found.centers)
    return {"labels": labels, "centers": None if own else found.centers}


def are_own_centers(problem: Problem, labels: Array, centers: Any) -> bool:
    """Whether these are the centres that the objective gives, rounded as it rounds them."""
    own = (problem.objective.center(problem, rows) for rows in clusters_of(labels))
    return all(tuple(x or ()) == tuple(centers[c]) for c, x in enumerate(own))


def site_centers(problem: Problem, sites: list[int]) -> RationalMatrix:
    """Rows or sites as the partition step takes centres."""
    return center_matrix(problem, sites if problem.precomputed else candidates(problem).take(sites))


def candidates(problem: Problem) -> RationalMatrix:
    """The points from which the centres of kmedoids and kcenter come."""
    table = problem.sites.candidates if problem.sites else None
    return table if isinstance(table, RationalMatrix) else problem.points


def cluster_numbers(problem: Problem, labels: object) -> Array:
    """Any integers or names as the cluster numbers that fit the problem best.

    −1 marks an outlier where the problem allows them, and is a name like any other elsewhere.
    """
    names = _listed(labels)
    if isinstance(names, np.ndarray):
        return _clusters(problem, names)
    for row, label in enumerate(() if set(map(type, names)) <= {str, int} else names):
        if not isinstance(label, str | bytes | int | np.integer | np.bool_):
            whole = isinstance(label, float | np.floating) and float(label).is_integer()
            if not whole:
                raise InputError(f"labels, row {row}: {shown(label)} is no integer and no name")
    return _clusters(problem, np.array(name_numbers(names, problem.outliers > 0), np.int64))


def _clusters(problem: Problem, labels: Array) -> Array:
    # With sites, `clusters` would keep −1 as it is.
    plain = problem.sites and not problem.outliers
    return clusters(problem, renumbered(labels) if plain else labels)


def _listed(labels: Any) -> Array | list[Any]:
    """One label a row: an array if they are machine integers."""
    index = np.asarray(labels.index) if hasattr(labels, "iloc") else np.arange(0)
    if index.dtype.kind in "iu" and (index[1:] < index[:-1]).any():
        # The data may or may not have been shuffled along with the labels.
        ordered = np.sort(index)
        if ordered[0] in (0, 1) and (np.diff(ordered) == 1).all():
            raise InputError(
                "labels: the row numbers in the index are out of order; "
                "use .sort_index(), or .to_numpy() to take them as they stand"
            )
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    whole = isinstance(labels, np.ndarray) and labels.dtype.kind in "iu"
    return labels if whole else sequence(labels, "labels")


def _center_numbers(problem: Problem, labels: object, count: int) -> Array:
    listed = _listed(labels)
    if not isinstance(listed, np.ndarray):
        listed = np.array([integer(x, "beside centres, a label", -1) for x in listed], np.int64)
    for label in listed[(listed < -bool(problem.outliers)) | (listed >= count)][:1].tolist():
        centres = counted(count, "centre")
        raise InputError(f"the label {label} names none of the {centres}, which count from 0")
    return listed


def _sites(problem: Problem, sites: object) -> list[int]:
    rows = [integer(row, "a site") for row in sequence(sites, "sites")]
    if not rows:
        raise InputError("sites must not be empty")
    what, count = ("sites", problem.sites.count(problem)) if problem.sites else ("rows", problem.n)
    if max(rows) >= count:
        raise InputError(f"site {max(rows)} is out of range; {what} are 0 to {count - 1}")
    return rows
