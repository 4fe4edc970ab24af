"""From a list of tuples to an outcome: the budgets, the selection, and the optional polish."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.grids import Point
from ccexact.approx.result import LATE, Outcome, short_bound
from ccexact.approx.schemes.screening import Screening
from ccexact.approx.schemes.selection import polished, reassign
from ccexact.approx.schemes.space import ScaledPoints, sizes_fit
from ccexact.approx.schemes.theory import shortfall
from ccexact.approx.schemes.tree import Path
from ccexact.checker.node import Node
from ccexact.model.clustering import cost
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.stopping import limited
from ccexact.parameters import Parameter, flag, whole
from ccexact.solvers.engine.interrupts import share, until_stopped

EPSILON = Fraction(1, 10)
MAX_CANDIDATES = 10**6
MAX_SAMPLE = 100_000
MAX_SUBSET = 1000
FEW_STEPS, MANY_STEPS = 200, 2000
# By default, flows assign at most this many rows in all.
FLOW_ROWS = 10**6

POLISH = Parameter("polish", flag, False, "improve the chosen clustering by Lloyd's iteration")
LIST_PARAMETERS = (
    Parameter(
        "candidates", whole(1, MAX_CANDIDATES), 8000, "the most tuples of centres that are listed"
    ),
    Parameter("branching", whole(), None, "the most children of a node (default: from CANDIDATES)"),
    Parameter("trees", whole(), None, "how many trees are grown (default: enough for CANDIDATES)"),
)
SELECTION_PARAMETERS = (
    Parameter(
        "steps",
        whole(),
        None,
        f"no further tuple is tried after this many partition steps (default: {FEW_STEPS}, or up "
        f"to {MANY_STEPS} where a step is a small flow)",
    ),
    POLISH,
)

INFEASIBLE = Outcome(reason="no clustering meets the constraints", infeasible=True)


@dataclass(frozen=True)
class CandidateList:
    """A list that is made as it is read, and the sample sizes that it uses."""

    space: ScaledPoints
    paths: Iterator[Path]
    sizes: Mapping[str, int]
    # Whether time ran short in preparing it.
    late: bool = False


def default_subset(epsilon: Fraction) -> int:
    return min(max(math.ceil(1 / epsilon), 4), 50)


def default_steps(problem: Problem) -> int:
    """A flow is tens of times quicker than an integer program."""
    flow = all(isinstance(c, SizeConstraint) for c in problem.constraints)
    if flow and all(isinstance(ctype.sizes, range) for ctype in problem.cluster_types):
        return min(max(FLOW_ROWS // problem.n, FEW_STEPS), MANY_STEPS)
    return FEW_STEPS


def list_scheme(
    about: str,
    parameters: tuple[Parameter, ...],
    make_list: Callable[..., CandidateList],
    requirements: Callable[..., Mapping[str, Any]],
    objective: str | None = None,
) -> Algorithm:
    """The algorithm that makes this list, and chooses the best of it."""

    def run(problem: Problem, **settings: Any) -> Outcome:
        return _choose(problem, make_list, requirements(problem, **settings), **settings)

    def tuples(problem: Problem, **settings: Any) -> Iterator[tuple[Point, ...]]:
        paths = make_list(problem, **settings).paths
        return (tuple(center.exact for center in path) for path in paths)

    return Algorithm(
        about, run, parameters, EPSILON, objective, requirements=requirements, make_list=tuples
    )


def _choose(
    problem: Problem,
    make_list: Callable[..., CandidateList],
    needs: Mapping[str, Any],
    **settings: Any,
) -> Outcome:
    """The best clustering for the list. Making the list may take half of the time."""
    root = Node(problem)
    if not sizes_fit(problem):
        return INFEASIBLE
    listing = make_list(problem, **settings)
    listed: list[Path] = []
    with limited(share(1 / 2)) as half:
        listed.extend(until_stopped(listing.paths))
    if not listed:
        return LATE
    late = listing.late or half.left() <= 0
    found = Screening(root, listing.space, listed)
    found.run(
        settings["steps"] or default_steps(problem), np.random.default_rng([settings["seed"], 1])
    )
    if found.labels is None:
        return INFEASIBLE if found.infeasible else LATE
    centers = [center.exact for center in found.winner]
    labels, paid = found.labels, None
    with limited():
        labels, paid = reassign(root, centers, labels)
    details = {
        **listing.sizes,
        "candidates": len(listed),
        "partition_steps": found.steps,
        "whole_list_judged": found.complete,
    }
    outcome = Outcome(
        labels, centers, None, shortfall(needs, details), details, late=late or found.late
    )
    return reported_and_polished(root, outcome, labels, paid, settings["polish"])


def reported_and_polished(
    root: Node, outcome: Outcome, labels: Array, paid: Enclosure | None, polish: bool
) -> Outcome:
    """Report what the labels pay at the chosen tuple, and polish them if that is asked for."""
    details = {**outcome.details, "candidate_cost": paid and _at_most(paid), "polished": polish}
    if polish:
        with limited():
            details |= {"cost_before_polish": _at_most(cost(root.problem, labels))}
            better, details["lloyd_steps"] = polished(root, labels)
            outcome = replace(outcome, labels=better, centers=None)
    return replace(outcome, details=details)


def _at_most(paid: Enclosure) -> Fraction:
    return short_bound(paid.high, digits=10) if paid.value is None else paid.value
