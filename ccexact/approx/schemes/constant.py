"""The unified constant approximation: the best of the k^k tuples of unconstrained centres.

Objective: kmeans, mahalanobis or kmedian, under any constraints.
Guarantee: if the centres are λ-approximate without the constraints, the ratio is 1 + (1 + √λ)²
for means and λ + 2 for medians. D²-seeding bounds λ in expectation, and `certify` proves it for
the run. There is none with outliers, or if not all tuples are tried.
Time: at most k^k partition steps, and C(2k − 1, k) if all clusters are alike.
Source: Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.grids import Point
from ccexact.approx.result import LATE, OVERTIME, Guarantee, Outcome
from ccexact.approx.schemes.scheme import INFEASIBLE, MAX_CANDIDATES, POLISH, reported_and_polished
from ccexact.approx.schemes.selection import cost_at_centers
from ccexact.approx.schemes.space import ScaledPoints, check_problem, sizes_fit
from ccexact.approx.schemes.tuples import best_tuple, constrained_ratio, tuple_count
from ccexact.approx.schemes.unconstrained import (
    base_centers,
    lloyd_centers,
    places,
    proved_ratio,
    seeding_ratio,
)
from ccexact.checker.node import Node
from ccexact.model.arrays import rational_matrix
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, stopped
from ccexact.parameters import Parameter, positive, whole
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.partition.costs import CostTable, exact_costs
from ccexact.solvers.partition.step import assign_floats

OBJECTIVES = ("kmeans", "mahalanobis", "kmedian")
PARAMETERS = (
    Parameter("restarts", whole(1, 10_000), 10, "runs of Lloyd's algorithm without constraints"),
    Parameter("candidates", whole(1, MAX_CANDIDATES), 8000, "the most tuples that are tried"),
    Parameter(
        "certify", positive, None, "seconds to spend on a proof, so that the ratio holds always"
    ),
    POLISH,
)


def requirements(problem: Problem, **_: object) -> dict[str, Any]:
    k = check_problem(problem, "constant", OBJECTIVES)
    median = problem.objective.name == "kmedian"
    return {
        "candidates": tuple_count(problem, k),
        "ratio_with_optimal_centres": constrained_ratio(Fraction(1), median),
        "ratio_in_expectation": constrained_ratio(seeding_ratio(k, median), median),
        "applies": not problem.outliers,
    }


def run(
    problem: Problem,
    *,
    seed: int,
    restarts: int,
    candidates: int,
    certify: Fraction | None,
    polish: bool,
) -> Outcome:
    k = check_problem(problem, "constant", OBJECTIVES)
    root, space = Node(problem), ScaledPoints(problem)
    if not sizes_fit(problem):
        return INFEASIBLE
    with limited(share(1 / 2)):
        found, late = lloyd_centers(space, k, restarts, seed), stopped()
    # Exact costs take long on many rows, so a first clustering comes from floats.
    outcome = LATE
    with limited(overtime=OVERTIME):
        if (labels := assign_floats(root, space.costs(places(found)).T, space.unit)) is not None:
            outcome = Outcome(labels, reason="the run was stopped before any tuple was priced")
    with limited():
        centers = base_centers(problem, found, seed)
        outcome = _best(root, centers, candidates, certify, polish) or outcome
    return replace(outcome, late=late)


def _best(
    root: Node, centers: list[Point], candidates: int, certify: Fraction | None, polish: bool
) -> Outcome | None:
    problem, k = root.problem, len(centers)
    costs = exact_costs(problem, rational_matrix(centers))
    best = best_tuple(root, costs.high, costs.unit, candidates)
    if best.labels is None:
        return INFEASIBLE if best.proved else None
    count, guarantee, reason = tuple_count(problem, k), None, None
    if problem.outliers:
        reason = "the theorem does not cover outliers"
    elif count > candidates:
        reason = f"the theorem needs all {count:,} tuples, and this run had {candidates:,}"
    elif not best.proved:
        reason = "the run was stopped before every tuple had its best partition"
    else:
        guarantee = _guarantee(problem, centers, certify)
    details = {
        "candidates": min(count, candidates),
        "partition_steps": best.steps,
        "unconstrained_centers": centers,
        "tuple": list(best.choice),
    }
    chosen = CostTable(costs.low[:, best.choice], costs.high[:, best.choice], costs.unit)
    outcome = Outcome(best.labels, [centers[c] for c in best.choice], guarantee, reason, details)
    paid = cost_at_centers(problem, chosen, best.labels)
    return reported_and_polished(root, outcome, best.labels, paid, polish)


def _guarantee(problem: Problem, centers: list[Point], certify: Fraction | None) -> Guarantee:
    median = problem.objective.name == "kmedian"
    # Irrational costs were compared by their upper ends, which are too high by less than this.
    slack = 1 + Fraction(median, 2**64)
    proved = None
    with limited():
        proved = certify and proved_ratio(problem, centers, certify)
    if proved:
        basis = "all tuples of centres whose unconstrained ratio is proved"
        return Guarantee(constrained_ratio((proved + 2) * slack - 2, median), basis)
    expected = (seeding_ratio(len(centers), median) + 2) * slack - 2
    basis = "all tuples of centres that are no worse than D²-seeding"
    basis += "; no bound for this run was proved in time" if certify else ""
    return Guarantee(constrained_ratio(expected, median), basis, in_expectation=True)


ALGORITHM = Algorithm(__doc__, run, PARAMETERS, requirements=requirements)
