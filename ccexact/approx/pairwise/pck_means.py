"""PCK-Means: k-means in which a row also pays for the links that it breaks.

It starts from the means of large groups that must-links join, chosen far apart. Hard links are
treated as soft, at `penalty` each, so the answer may break them.

Objective: kmeans, plus the penalties of the broken links.
Guarantee: none.
Time: O(nkd + links·k) for each pass.
Source: the method of Basu, Banerjee and Mooney. Soft constraints are in González-Almagro's talk
"Constrained Clustering Challenges and Frontiers".
"""

from fractions import Fraction
from itertools import islice

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.pairwise.linked import (
    ITERATIONS,
    NO_GUARANTEE,
    RESTARTS,
    components,
    passes,
    softened,
)
from ccexact.approx.result import LATE, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.model.clustering import cost
from ccexact.model.constraints.links import Links
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.infeasibility import infeasibility
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited
from ccexact.parameters import Parameter, positive
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.heuristics.geometry import Geometry

PARAMETERS = (
    Parameter(
        "penalty",
        positive,
        None,
        "the price of breaking a hard link (default: a row's mean cost in one cluster)",
    ),
    RESTARTS,
    ITERATIONS,
)


def run(
    problem: Problem, *, seed: int, penalty: Fraction | None, restarts: int, iterations: int
) -> Outcome:
    k = cluster_count(problem, "pck-means", ("kmeans",), (Links, SoftLinks))
    if penalty is None:
        penalty = KMeans().ceiling(problem) / problem.n or Fraction(1)
    soft, geometry = softened(problem, penalty), Geometry.of(problem)
    rng = np.random.default_rng(seed)
    group = components(problem.n, [(i, j) for i, j, joins, _ in soft.soft_links if joins])

    unit, links, found = geometry.unit, soft.soft_links, []
    for _ in until_stopped(range(restarts)):
        start, last = _first_centers(geometry, group, k, rng), None
        with limited():
            for labels in passes(start, geometry.costs, geometry, links, unit, iterations, rng):
                last = labels
        if last is not None:
            found.append((cost(soft, last).low, last))
    if not found:
        return LATE
    value, best = min(found, key=lambda pair: pair[0])
    details = {"objective": value, "penalty": penalty, "links_broken": infeasibility(problem, best)}
    return Outcome(best, reason=NO_GUARANTEE, details=details)


def _first_centers(geometry: Geometry, group: Array, k: int, rng: np.random.Generator) -> Array:
    """Farthest-first among the means of the groups, weighted by their sizes. Then random rows."""
    sizes = np.bincount(group)
    means, sizes = geometry.centers(group, len(sizes))[sizes > 1], sizes[sizes > 1]
    chosen: list[Array] = []
    tie_breaks = 1 + rng.random(len(sizes)) / len(group)
    order = farthest_first(
        tie_breaks, lambda g: np.linalg.norm(means - means[g], axis=1), sizes.__mul__
    )
    for g in islice(order, k):
        if not any(np.array_equal(means[g], center) for center in chosen):
            chosen.append(means[g])
    return np.array([*chosen, *geometry.points[rng.choice(len(group), k - len(chosen), False)]])


ALGORITHM = Algorithm(__doc__, run, PARAMETERS)
