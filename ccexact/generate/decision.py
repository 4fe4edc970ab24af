"""The yes or no of an instance with a threshold."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.io.documents import Instance
from ccexact.model.clustering import compare
from ccexact.model.errors import InputError
from ccexact.model.numbers import Number
from ccexact.model.objectives.pnorm import PNorm, centroid_exceeds
from ccexact.model.problem import Problem
from ccexact.model.stopping import seconds_allowed
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve

# The search is asked about a value this share above the threshold, since a bound that only
# reaches the threshold settles nothing. It must be wide enough for floats to see.
MARGIN = Fraction(1, 10**6)


@dataclass(frozen=True)
class Decision:
    """`answer` is None if neither yes nor no is proved. `result` holds the labels and the bound."""

    answer: bool | None
    result: Result

    def __bool__(self) -> bool:
        return self.answer is True


def decide(
    instance: Instance, method: str = "auto", *, time_limit: Number | None = None, **options: Any
) -> Decision:
    """Solve only until the answer is proved. The options are those of `solve`."""
    if instance.threshold is None:
        raise InputError("there is nothing to decide, since the instance has no threshold")
    above = instance.threshold + (abs(instance.threshold) or 1) * MARGIN
    target = above if instance.question == "cost" else None
    result = solve(instance.problem, method, time_limit=time_limit, target=target, **options)
    left = seconds_allowed(time_limit) - result.seconds
    if answer(instance, result) is None and left > 0 and not result.interrupted:
        options["start"] = result.assignment or result.labels
        result = solve(instance.problem, method, time_limit=left, **options)
    return Decision(answer(instance, result), result)


def answer(instance: Instance, result: Result) -> bool | None:
    """What a result proves about the instance's threshold. None: neither yes nor no."""
    threshold, sign = instance.threshold, None
    if threshold is None:
        return None
    if instance.question == "centroid":
        return centroid_answer(instance.problem, threshold)
    if result.labels is not None:
        sign = compare(result.problem, np.array(result.assignment or result.labels), threshold)
    if sign in (-1, 0):
        return True
    if result.lower_bound is None or result.lower_bound > threshold:
        return False
    return False if sign == 1 and result.status == "optimal" else None


def centroid_answer(problem: Problem, threshold: Fraction) -> bool:
    assert isinstance(problem.objective, PNorm)
    values: Any = problem.points
    weights: Any = problem.weights
    return centroid_exceeds(values, problem.objective.p, threshold, weights)
