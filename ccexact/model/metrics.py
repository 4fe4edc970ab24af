"""Distances other than the plain Euclidean one: their names, and where they apply."""

import copy
from typing import TYPE_CHECKING

from ccexact.model.errors import InputError, shown

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


# The names, and their words in a description.
METRICS = {"euclidean": "Euclidean", "sqeuclidean": "squared Euclidean", "cityblock": "city-block"}
ROUNDINGS = {"floor": "rounded down", "nearest": "rounded to the nearest integer"}


def validate_metric(problem: "Problem") -> None:
    if problem.metric not in tuple(METRICS):
        raise InputError(f"the metric is one of {', '.join(METRICS)}, not {shown(problem.metric)}")
    if problem.round not in (None, *ROUNDINGS):
        raise InputError(f"round is {' or '.join(ROUNDINGS)}, not {shown(problem.round)}")
    if problem.precomputed and problem.metric != "euclidean":
        raise InputError(f"the metric {problem.metric} needs coordinates, not distances")
    if problem.rational_distances and not (problem.precomputed or problem.objective.metric):
        raise InputError(
            f"{problem.objective.name} has its own distance; another metric, or rounding, is for "
            "kmedoids, kcenter, diameter and pairwise"
        )


def metric_words(problem: "Problem") -> str:
    """What a problem's description adds about its distances."""
    words = "" if problem.precomputed else f", with {METRICS[problem.metric]} distances"
    return words + (f" {ROUNDINGS[problem.round]}" if problem.round else "")


def with_origin(problem: "Problem", origin: str) -> "Problem":
    """An equal problem whose description says where its distance matrix comes from."""
    named = copy.copy(problem)
    named.__dict__["_origin"] = origin
    return named
