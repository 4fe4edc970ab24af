"""Clusterings that meet every constraint, from the centres of one that meets only some."""

from fractions import Fraction

import numpy as np

from ccexact.checker.node import Node
from ccexact.checker.programs.levels import serves
from ccexact.model.constraints.loads import MaxLoad
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited
from ccexact.solvers.covering.lengths import BEYOND
from ccexact.solvers.covering.sample import Sampled
from ccexact.solvers.lp.rows import missing_rows
from ccexact.solvers.partition.assign import assign

STEPS = 16
# Once there is a clustering, one assignment may take this long. It can be a hard integer program.
SECONDS = 5
MAX_CELLS = 20_000_000
# The cost of a row at the target radius, as an integer. A row beyond it costs far more.
UNIT = 2**10


def fit(relaxed: Sampled, centers: Array, labels: Array) -> None:
    """Alternate between assignments and centres, and bisect for the radius to keep within.

    The first assignment tries for the radius of the relaxation, which would be optimal.
    """
    search, problem, lengths = relaxed.search, relaxed.problem, relaxed.lengths
    if missing_rows(problem) or not 0 < problem.n * len(centers) <= MAX_CELLS:
        return
    rows, weight = np.arange(problem.n), Fraction(problem.most_penalty + 1) / UNIT
    centers = lengths.recenter(labels, centers) if not problem.sites else centers
    centers = _matched_to_clusters(problem, centers, labels)
    low, high = 0.0, np.inf
    for step in range(STEPS):
        if search.finished or (root := _root(problem, centers)) is None:
            return
        table = lengths.of_rows(rows, centers)
        allowed = table < BEYOND
        nearest = np.sort(table.min(axis=1))[max(problem.n - 1 - problem.outliers, 0)]
        target = max((low + high) / 2 if step and high < np.inf else 0, nearest, 1e-300)
        over = table > target
        if not step and relaxed.high is not None and problem.objective.name == "kcenter":
            over = ~serves(problem, rows, centers, relaxed.high + 1)
        ratio = np.minimum(table, 50 * target) / target
        costs = UNIT * np.minimum(ratio, 1) + over * UNIT * 64 * (64 * ratio.clip(1) ** 2 - 63)
        costs = np.where(allowed, costs, UNIT * 2.0**30).astype(np.int64)
        found = None
        with limited(SECONDS if search.best or problem.n <= 200 else None):
            found = assign(root, costs, weight / 64, prove=False)[0]
        if found is None:
            return
        better = search.offer(np.append(centers, -1)[found] if problem.sites else found)
        reached = table[rows, found][found >= 0].max()
        moved = lengths.recenter(found, centers)
        high = min(high, reached)
        if (moved != centers).any() and (better or not step):
            low = 0
        elif reached > target:
            low = target
        if high <= max(low, nearest) * (1 + 1e-9) and (moved == centers).all():
            return
        centers = moved


def _matched_to_clusters(problem: Problem, centers: Array, labels: Array) -> Array:
    """Give the centres with the most rows to the clusters that may be the largest."""
    sizes = np.bincount(labels[labels >= 0], minlength=len(centers))
    if problem.exact_k is None:
        # A site need not have a cluster, and the constraints may allow only so many.
        return centers[np.argsort(-sizes, kind="stable")[: Node(problem).count.stop - 1]]
    by_capacity = sorted((x.sizes[-1], c) for x in problem.cluster_types for c in x.clusters)
    placed = centers.copy()
    if len(by_capacity) == len(centers):
        placed[[c for _, c in by_capacity]] = centers[np.argsort(sizes, kind="stable")]
    return placed


def _root(problem: Problem, centers: Array) -> Node | None:
    """The problem without sites that has a cluster for each of these centres."""
    if not (sites := problem.sites):
        return Node(problem if problem.k else problem.replace(k=len(centers)))
    constraints = [
        x for x in problem.constraints if x.name != "max_radius" or not x.viewed(problem)
    ]
    if limits := sites.capacities(problem):
        constraints.append(MaxLoad(limits[0].tolist(), limits[1][centers].tolist()))
    try:
        if sites.candidates == "columns":
            return Node(Problem(np.zeros(problem.n, int), len(centers), constraints, "kcenter"))
        return Node(problem.replace(k=len(centers), constraints=constraints, sites=None))
    except InputError:  # The constraints list more clusters than there are centres.
        return None
