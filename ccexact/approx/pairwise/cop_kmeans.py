"""COP-KMeans: k-means in which each row takes the nearest centre that its hard links allow.

Rows that must-links join move as one. A group whose cannot-links bar every cluster is a dead end.
That ends the run, and says nothing about whether a clustering exists. If an earlier pass was
complete, its clustering stands.

Objective: kmeans, with hard must-links and cannot-links.
Guarantee: none.
Time: O(nkd + links) for each pass.
Source: the method of Wagstaff, Cardie, Rogers and Schroedl. Dead ends are in González-Almagro's
talk "Constrained Clustering Challenges and Frontiers".
"""

from collections import defaultdict
from functools import partial

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.pairwise.linked import ITERATIONS, NO_GUARANTEE, RESTARTS, components
from ccexact.approx.result import LATE, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.model.constraints.links import Links
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, poll
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.heuristics.lloyd import fill_empty, lloyd

PARAMETERS = (RESTARTS, ITERATIONS)


def run(problem: Problem, *, seed: int, restarts: int, iterations: int) -> Outcome:
    k = cluster_count(problem, "cop-kmeans", ("kmeans",), (Links,))
    rng, geometry = np.random.default_rng(seed), Geometry.of(problem)
    group = components(problem.n, problem.together)
    apart: dict[int, list[int]] = defaultdict(list)
    for i, j in problem.apart:
        if group[i] == group[j]:
            return _dead_end(f"rows {i} and {j} can be neither joined nor parted", 0)
        apart[int(group[i])].append(group[j])
        apart[int(group[j])].append(group[i])
    if group.max() + 1 < k:
        return _dead_end(f"the must-links leave too few groups to fill {k} clusters", 0)
    best, least, stuck = None, np.inf, []

    def assign(order: list[int], centers: Array) -> Array | None:
        table = np.stack([np.bincount(group, x) for x in geometry.costs(centers).T], axis=1)
        labels = _assign(table, apart, order)
        if labels.min() < 0:
            stuck.append(int(np.argmax(group == next(g for g in order if labels[g] < 0))))
            return None
        fill_empty(labels, table[np.arange(len(labels)), labels], k)
        return np.asarray(labels[group])

    with limited():
        for _ in until_stopped(range(restarts)):
            start = geometry.points[rng.choice(problem.n, k, replace=False)]
            in_order = partial(assign, rng.permutation(list(apart)).tolist())
            for labels in lloyd(start, in_order, lambda x: geometry.centers(x, k), iterations):
                offsets = geometry.points - geometry.centers(labels, k)[labels]
                if (paid := geometry.weights @ (offsets**2).sum(axis=1)) < least:
                    best, least = labels, paid
    if best is not None:
        return Outcome(best, reason=NO_GUARANTEE, details={"dead_ends": len(stuck)})
    if not stuck:
        return LATE
    return _dead_end(
        f"the cannot-links of row {stuck[-1]} barred every cluster; "
        "a clustering may still exist, so try more restarts, or solve",
        len(stuck),
    )


def _assign(table: Array, apart: dict[int, list[int]], order: list[int]) -> Array:
    """The cluster of each group. From a dead end on, the groups in `order` have −1."""
    labels: Array = table.argmin(axis=1)
    labels[order] = -1
    for g in order:
        poll()
        taken, costs = labels[apart[g]], table[g].copy()
        costs[taken[taken >= 0]] = np.inf
        if costs.min() == np.inf:
            break
        labels[g] = costs.argmin()
    return labels


def _dead_end(cause: str, count: int) -> Outcome:
    return Outcome(reason=f"dead end: {cause}", details={"dead_ends": max(count, 1)})


ALGORITHM = Algorithm(__doc__, run, PARAMETERS)
