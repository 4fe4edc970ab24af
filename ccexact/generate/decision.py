"""The yes or no of an instance with a threshold."""

from collections.abc import Iterator
from contextlib import contextmanager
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
from ccexact.model.stopping import limited, seconds_allowed, stopped
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve

# The search is asked about a value this share above the threshold, since a bound that only
# reaches the threshold settles nothing. It must be wide enough for floats to see.
MARGIN = Fraction(1, 10**6)
TOO_LATE = "the answer was not proved in time; ask for a smaller instance, or a longer time limit"


class Undecided(InputError):
    """The time limit came before an instance's answer was proved.

    Examples:
        >>> from ccexact.generate import Undecided, generate
        >>> try:
        ...     generate("bisection", random=8, answer="no", time_limit=0)
        ... except Undecided:
        ...     print("no claim")
        no claim
    """


@dataclass(frozen=True)
class Decision:
    """The proved answer to an instance's question. As a condition, it is true only for a yes.

    Attributes:
        answer: True for yes, False for no, and None if neither is proved.
        result: The clustering within the threshold or the bound above it, with its certificate.

    Examples:
        >>> from ccexact.generate import decide, generate
        >>> decision = decide(generate("coloring", graph=(2, [(1, 2)]), k=2))
        >>> decision.answer, decision.result.labels
        (True, [0, 1])
    """

    answer: bool | None
    result: Result

    def __bool__(self) -> bool:
        return self.answer is True


def decide(
    instance: Instance, method: str = "auto", *, time_limit: Number | None = None, **options: Any
) -> Decision:
    """Solve an instance only until its answer, yes or no, is proved exactly.

    Parameters:
        instance: An instance with a threshold.
        method: The method of `solve`.
        time_limit: The seconds after which the answer is left open.
        **options: Further options of `solve`, apart from `target`.

    Returns:
        The answer, with the result that proves it.

    Examples:
        >>> from ccexact.generate import decide, generate
        >>> triangle = (3, [(1, 2), (2, 3), (1, 3)])
        >>> decide(generate("coloring", graph=triangle, k=2)).answer
        False
    """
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


@contextmanager
def proving(time_limit: Number | None) -> Iterator[None]:
    """A block that either finishes within the time limit or raises `Undecided`."""
    with limited(time_limit):
        yield
        return
    raise Undecided(TOO_LATE)


def settle(instance: Instance) -> Decision:
    """Decide within the time that is left, or give up.

    A caller never goes on to another instance, since what a seed gives would depend on the clock.
    """
    if stopped() or (decision := decide(instance, jobs=1)).answer is None:
        raise Undecided(TOO_LATE)
    return decision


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
