"""Peeling-and-Enclosing: peel balls off the chosen centres, sample the rest, and grid a simplex.

Objective: kmeans, mahalanobis or kmedian, under any constraints.
Guarantee: none. The theorem gives 1 + O(k³)·ε, but needs a list that no machine can make;
`requirements` says how long. The constant approximation only sets the radii, and is no candidate.
Time: O(nkd) for each candidate, about `steps` partition steps, and the constant approximation.
Source: Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.approx.schemes import scheme
from ccexact.approx.schemes.constant import OBJECTIVES
from ccexact.approx.schemes.peeler import FINEST, Peeler, radius_factors
from ccexact.approx.schemes.sampling import SUBSET_SIZE, sample_sizes
from ccexact.approx.schemes.space import ScaledPoints, check_problem
from ccexact.approx.schemes.theory import UNVERIFIED, peeling_needs, theorem_epsilon
from ccexact.approx.schemes.tree import grow
from ccexact.approx.schemes.tuples import best_tuple, constrained_ratio
from ccexact.approx.schemes.unconstrained import base_centers, lloyd_centers, seeding_ratio
from ccexact.checker.node import Node
from ccexact.model.arrays import rational_matrix
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, stopped
from ccexact.parameters import Parameter, whole
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.partition.assign import assigned_cost
from ccexact.solvers.partition.costs import exact_costs

RESTARTS = 3
PARAMETERS = (
    Parameter(
        "sample_size",
        whole(1, scheme.MAX_SAMPLE),
        None,
        "the rows drawn from beyond each radius (default: 3·k·SUBSET_SIZE)",
    ),
    SUBSET_SIZE,
    Parameter(
        "resolution",
        whole(1, 10_000),
        None,
        "the steps along an edge of the grid (default: 1/ε, from 4 to 50)",
    ),
    *scheme.LIST_PARAMETERS,
    *scheme.SELECTION_PARAMETERS,
)


def requirements(problem: Problem, *, epsilon: Fraction, **_: object) -> dict[str, Any]:
    k, epsilon = check_problem(problem, "peeling", OBJECTIVES), theorem_epsilon(epsilon)
    radii = problem.n.bit_length() * (math.floor(4 + 2 / epsilon) + 1)
    medians = ". These are the sizes for means" * (problem.objective.name == "kmedian")
    return {
        "ratio": "1 + O(k³)·ε",
        **peeling_needs(k, epsilon, radii, _guess_count(problem, k, float(epsilon))),
        "constants": f"s = (8k³/ε⁹)·ln(k²/ε⁶), the radii and the grid are {UNVERIFIED}{medians}",
    }


def make_list(
    problem: Problem,
    *,
    seed: int,
    epsilon: Fraction,
    sample_size: int | None,
    subset_size: int | None,
    resolution: int | None,
    candidates: int,
    branching: int | None,
    trees: int | None,
    **_: object,
) -> scheme.CandidateList:
    k, space = check_problem(problem, "peeling", OBJECTIVES), ScaledPoints(problem)
    sizes = sample_sizes(k, epsilon, sample_size, subset_size)
    sizes["resolution"] = resolution or scheme.default_subset(epsilon)
    accuracy = max(float(theorem_epsilon(epsilon)), FINEST)
    # With no time for a better bound, one row serves them all.
    bound, late = float(space.costs(space.points[:1]).sum()), True
    with limited(share(1 / 4)):
        bound, late = _upper_bound(space, k, seed), stopped()
    averages = (
        bound
        / space.weights.sum()
        / (1 + accuracy) ** np.arange(_guess_count(problem, k, accuracy))
    )
    guesses = averages if space.median else np.sqrt(averages)
    rng = np.random.default_rng([seed, 2])
    peeler = Peeler(space, rng, guesses, radius_factors(space, accuracy), **sizes)
    return scheme.CandidateList(
        space, grow(peeler.children, k, candidates, branching, trees), sizes, late
    )


def _guess_count(problem: Problem, k: int, epsilon: float) -> int:
    """How many guesses, a factor 1 + ε apart, span the ratio of the constant approximation."""
    median = problem.objective.name == "kmedian"
    ratio = constrained_ratio(seeding_ratio(k, median), median)
    return math.ceil(math.log(ratio) / math.log1p(epsilon)) + 1


def _upper_bound(space: ScaledPoints, k: int, seed: int) -> float:
    """The cost of the constant approximation without penalties, or else the unconstrained one."""
    problem, centers = space.problem, lloyd_centers(space, k, RESTARTS, seed)
    costs = exact_costs(problem, rational_matrix(base_centers(problem, centers, seed)))
    best = best_tuple(Node(problem), costs.high, costs.unit, scheme.FEW_STEPS)
    if best.labels is None:
        paid = assigned_cost(costs.high, costs.high.argmin(axis=1))
    else:
        paid = assigned_cost(costs.high[:, best.choice], best.labels)
    return float(paid * costs.unit / space.unit)


ALGORITHM = scheme.list_scheme(__doc__, PARAMETERS, make_list, requirements)
