"""Lower bounds for large inputs: the sum of the matrix bounds of many small parts.

The sum is close to the optimum when each part is a miniature of the whole. Parts are then joined
in pairs and bounded again, so the total keeps rising for as long as the search runs.
"""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import linear_sum_assignment

from ccexact.checker.dual.split import part_problem
from ccexact.checker.fields import Rejected, Step
from ccexact.checker.node import Node
from ccexact.model.labels import clusters_of, renumbered
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll, stopped
from ccexact.solvers.engine.executors import in_threads, one_blas_thread
from ccexact.solvers.engine.leaves import CheckedLeaf, recall
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.heuristics.start import good_clustering, improve
from ccexact.solvers.sdp.admm import Admm
from ccexact.solvers.sdp.prover import bound_root
from ccexact.solvers.spectral import prove_spectral_bound

SMALLEST_PART = 80
ROWS_PER_CLUSTER = 16
LARGEST_PART = 800
# The proof holds about n × (rows in a part) / 2 numbers.
PROOF_ENTRIES = 70_000_000
FIRST_GAP = Fraction(1, 100)
LAST_GAP = Fraction(1, 10**6)
# Rows are assigned to this many parts at a time, which keeps the time linear.
_TILE = 48


@dataclass(frozen=True)
class _Part:
    rows: list[int]
    bound: Fraction
    proof: Sequence[Step]


def decompose(search: Search) -> None:
    prove_spectral_bound(search)
    poll()
    geometry = Geometry.of(search.problem)
    with one_blas_thread():
        _tighten(search, geometry)
    search.reason = search.reason or "the split bound can rise no further"


def _tighten(search: Search, geometry: Geometry) -> None:
    """Raise the lower bound round by round, with local search in between."""
    root, n = Node(search.problem), search.problem.n
    if not root.count:
        return
    k, largest = root.count[-1], min(LARGEST_PART, PROOF_ENTRIES // n, n)
    size = min(max(SMALLEST_PART, ROWS_PER_CLUSTER * k), max(largest, SMALLEST_PART))
    good_clustering(search)
    if size <= k < n or stopped():
        return
    labels = search.best.labels if search.best else np.zeros(n, dtype=int)
    miniatures = search.checkpoint.load("parts") or [
        rows.tolist() for rows in _miniatures(geometry, labels, max(n // size, 1), search.seed)
    ]
    search.checkpoint.save("parts", miniatures)
    # Each bundle is one future part, and the parts that now stand for its rows.
    bundles = [[_Part(rows, Fraction(0), [{"rule": "zero"}])] for rows in miniatures]
    gap = FIRST_GAP
    while True:
        _round(search, root, labels, gap, bundles)
        if search.finished or gap < LAST_GAP:
            return
        improve(search)
        gap /= 3
        if len(bundles) > 1 and 2 * n <= largest * len(bundles):
            pairs = (bundles[i : i + 2] for i in range(0, len(bundles), 2))
            bundles = [[part for bundle in pair for part in bundle] for pair in pairs]


def _round(
    search: Search, root: Node, labels: Array, gap: Fraction, bundles: list[list[_Part]]
) -> None:
    """Bound each bundle as one part, and keep that where it proves more."""
    positions, due = iter(range(len(bundles))), 0.0

    def prove() -> None:
        found = [{"rows": x.rows, "proof": x.proof} for both in bundles for x in both if x.bound]
        search.prove(
            [CheckedLeaf(root, {"rule": "split", "parts": found}, evaluate=recall)], saved=True
        )

    def work() -> None:
        nonlocal due
        for position in positions:
            if search.finished:
                return
            rows = [row for part in bundles[position] for row in part.rows]
            whole = _bounded(search, rows, labels, root.count[-1], gap)
            if whole.bound > sum(part.bound for part in bundles[position]):
                bundles[position] = [whole]
            if (start := time.monotonic()) >= due and not search.finished:
                due = math.inf
                prove()
                due = start + 0.2 + 20 * (time.monotonic() - start)

    in_threads(work, search.jobs)
    prove()


def _bounded(search: Search, rows: list[int], labels: Array, k: int, gap: Fraction) -> _Part:
    smaller = Search(part_problem(search.problem, rows, k), gap=gap, seed=search.seed)
    key, root = ["part", rows[0], str(gap)], Node(smaller.problem)
    with suppress(Rejected):
        if isinstance(leaf := search.checkpoint.load(key), dict):
            smaller.prove([CheckedLeaf(root, leaf)])
    if not smaller.lower:
        smaller.offer(renumbered(labels[rows]))
        bound_root(smaller, Admm)
        if not stopped():
            search.checkpoint.save(key, smaller.proof()[0])
    search.nodes += 1
    return _Part(rows, Fraction(smaller.lower), smaller.proof())


def _miniatures(geometry: Geometry, labels: Array, count: int, seed: int) -> list[Array]:
    """Spread each cluster over the parts, so that each share has nearly the cluster's mean."""
    rng = np.random.default_rng(seed)
    centers = geometry.centers(labels, labels.max() + 1)
    offsets = (geometry.points - centers[labels]) * geometry.weights[:, None]
    part_of, filled = np.zeros(len(labels), dtype=int), np.zeros(count)
    for rows in clusters_of(labels):
        drift = np.zeros((count, offsets.shape[1]))
        # The far rows go first, so that the near ones can correct what they leave.
        rows = rows[np.argsort(-(offsets[rows] ** 2).sum(axis=1))]
        for start in range(0, len(rows), count):
            batch = rng.permutation(rows[start : start + count])
            parts = np.argsort(filled + rng.random(count))[: len(batch)]
            filled[parts] += 1
            for at in range(0, len(batch), _TILE):
                poll()
                some, tile = batch[at : at + _TILE], parts[at : at + _TILE]
                takers = tile[linear_sum_assignment(offsets[some] @ drift[tile].T)[1]]
                part_of[some] = takers
                drift[takers] += offsets[some]
    return clusters_of(part_of)
