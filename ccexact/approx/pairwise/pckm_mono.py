"""PCKM-Mono: ordered clusters by preference, with soft links.

The preference r(x, y) is how much x exceeds y, added over the coordinates in which it does. A row
takes the cluster with the least |r(x, μ) − r(μ, x)| plus the penalties of the links that it
breaks, and each centre μ is a mean. Hard links are treated as soft, at `penalty` each. J can rise
from one pass to the next, so the pass with the least J is returned.

Objective: J = (1/k)·Σ |r(x, μ) − r(μ, x)| + penalties. That is the cost under the objective
preference with soft links. A kmeans problem is also taken, and then J is among the details.
Guarantee: none, neither on J nor that the clusters are monotonic.
Time: O(nd), then O(nk + links·k) for each pass, and O(n²d) for the non-monotonicity indices.
Source: González-Almagro's talk "Constrained Clustering Challenges and Frontiers".
"""

import math
from fractions import Fraction

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.pairwise.linked import ITERATIONS, NO_GUARANTEE, RESTARTS, passes
from ccexact.approx.pairwise.monotonic import cluster_ranks, non_monotonicity, pckm_problem
from ccexact.approx.result import LATE, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.model.clustering import cost, numbered
from ccexact.model.constraints.links import Links
from ccexact.model.constraints.monotonic import MAX_ROWS, Monotonic
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.infeasibility import infeasibility
from ccexact.model.matrix import reduced
from ccexact.model.numbers import Array
from ccexact.model.objectives.preference import coordinate_sums
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited
from ccexact.parameters import Parameter, positive
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.geometry import Geometry

PARAMETERS = (
    Parameter("penalty", positive, Fraction(1), "the price of breaking a hard link"),
    RESTARTS,
    ITERATIONS,
)


def run(
    problem: Problem, *, seed: int, penalty: Fraction, restarts: int, iterations: int
) -> Outcome:
    allowed = (Links, SoftLinks, Monotonic)
    k = cluster_count(problem, "pckm-mono", ("preference", "kmeans"), allowed)
    soft, rng = pckm_problem(problem, penalty), np.random.default_rng(seed)
    # r(x, μ) − r(μ, x) is the difference of the coordinate sums, so only those matter.
    sums = coordinate_sums(problem, np.arange(problem.n))[:, None]
    line = Geometry.of(problem.replace(points=reduced(sums, problem.points.denominator)))

    def costs(centers: Array) -> Array:
        return np.asarray(np.abs(line.points - centers.T) * line.weights[:, None])

    unit, links, best = line.unit / line.length, soft.soft_links, None
    history: list[Fraction] = []
    least: Fraction | float = math.inf
    with limited():
        for _ in until_stopped(range(restarts)):
            start = line.points[rng.choice(problem.n, k, replace=False)]
            values: list[Fraction] = []
            for labels in passes(start, costs, line, links, unit, iterations, rng):
                values.append(cost(soft, labels).low)
                if values[-1] < least or (values[-1] == least and values is history):
                    best, least, history = labels, values[-1], values
    if best is None:
        return LATE
    best, indices = numbered(problem, best), None
    with limited():
        indices = non_monotonicity(problem, best) if problem.n <= MAX_ROWS else None
    details = {
        "objective": min(history),
        "links_broken": infeasibility(problem, best),
        "nmi1": indices and indices.pairs,
        "nmi2": indices and indices.rows,
        "ranks": cluster_ranks(problem, best),
        "history": history,
    }
    return Outcome(best, reason=NO_GUARANTEE, details=details)


ALGORITHM = Algorithm(__doc__, run, PARAMETERS, objective="preference")
