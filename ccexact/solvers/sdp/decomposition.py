"""Lower bounds for large inputs: the sum of the matrix bounds of many small parts.

The sum is close to the optimum when each part is a stratified sample of the rows. Parts are then
joined in pairs and bounded again, for as long as that closes a fair share of the gap.
"""

import contextvars
import itertools
import math
import time
from collections.abc import Iterable, Sequence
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
from ccexact.solvers.heuristics.lloyd import fill_empty
from ccexact.solvers.heuristics.space import Space
from ccexact.solvers.heuristics.start import good_clustering, improve, local_search
from ccexact.solvers.sdp.admm import Admm
from ccexact.solvers.sdp.cuts import separate
from ccexact.solvers.sdp.relaxation import MatrixRelaxation
from ccexact.solvers.spectral import prove_spectral_bound

SMALLEST_PART = 120
ROWS_PER_CLUSTER = 8
LARGEST_PART = 1000
# The proof holds about n × (rows in a part) / 2 numbers.
PROOF_ENTRIES = 80_000_000
# A pass is worth its time if it closes this share of what is missing, and a part's solver goes on
# while a round closes a quarter as much.
WORTHWHILE = 0.12
# Unless a gap or a target was asked for, so small a share of the cost is worth no pass.
NEGLIGIBLE = 5e-4
# A pass is judged from this many parts on.
SAMPLE = 6
MAX_ROUNDS = 40
FIRST_TOLERANCE = 0.01
# Rows are assigned to this many parts at a time, which keeps the time linear.
_TILE = 48


@dataclass(frozen=True)
class _Part:
    rows: list[int]
    bound: Fraction = Fraction(0)
    proof: Sequence[Step] = ()


def _total(parts: Iterable[_Part]) -> Fraction:
    return sum((part.bound for part in parts), Fraction(0))


class _PartAdmm(Admm):
    """It starts where a single step settles a part whose clusters are well apart."""

    fast_start_entries, first_trace = 0, 1.0


def decompose(search: Search, once: bool = False) -> None:
    """With `once`, only the first pass is made."""
    prove_spectral_bound(search)
    poll()
    with one_blas_thread():
        _tighten(search, once)
    search.reason = search.reason or "the split bound has stopped rising"


def _tighten(search: Search, once: bool) -> None:
    """Join the parts while that pays, and then add cuts while that does."""
    root, n = Node(search.problem), search.problem.n
    if not root.count:
        return
    k, largest = root.count[-1], min(LARGEST_PART, PROOF_ENTRIES // n, n)
    size = min(max(SMALLEST_PART, ROWS_PER_CLUSTER * k), max(largest, SMALLEST_PART))
    good_clustering(search)
    if size <= k < n or search.finished:
        return
    labels = search.best.labels if search.best else np.zeros(n, dtype=int)
    space, count = local_search(search, k).space, max(n // size, 1)
    first_parts = search.checkpoint.load("parts") or [
        rows.tolist() for rows in _stratified_parts(space, labels, count, search.seed)
    ]
    search.checkpoint.save("parts", first_parts)
    # Each bundle is one future part, and the parts that now stand for its rows.
    bundles, cuts = [[_Part(rows)] for rows in first_parts], False
    for turn in itertools.count():
        worthwhile = _Pass(search, root, labels, turn, cuts, bundles).run()
        if search.finished or once or (cuts and not worthwhile):
            return
        if not turn:
            improve(search)
        if worthwhile and len(bundles) > 1 and 2 * n <= largest * len(bundles):
            pairs = (bundles[i : i + 2] for i in range(0, len(bundles), 2))
            bundles = [[part for bundle in pair for part in bundle] for pair in pairs]
        else:
            cuts = True


@dataclass
class _Pass:
    """Bound each bundle as one part, and keep that where it proves more."""

    search: Search
    root: Node
    labels: Array
    turn: int
    cuts: bool
    bundles: list[list[_Part]]

    def run(self) -> bool:
        """Whether it was worth its time. If its first parts show that it is not, it ends."""
        search, bundles = self.search, self.bundles
        proved = _total(part for bundle in bundles for part in bundle)
        # Gains count in shares of the cost, which keeps them within the range of floats.
        whole = (search.best.cost.high if search.best else 2 * proved) or Fraction(1)
        missing = float((Fraction(min(search.cutoff, whole)) - proved) / whole)
        asked = search.gap or search.target is not None
        enough = max(WORTHWHILE * missing, 1e-7 if asked else NEGLIGIBLE)
        tolerance = enough / 4 if self.turn else FIRST_TOLERANCE
        positions, due = iter(range(len(bundles))), 0.0
        gains: list[float] = []

        def worthwhile() -> bool:
            return not self.turn or sum(gains) * len(bundles) >= enough * len(gains)

        def work() -> None:
            nonlocal due
            for position in positions:
                if search.finished or (len(gains) >= SAMPLE and not worthwhile()):
                    return
                rows = [row for part in bundles[position] for row in part.rows]
                joined = self._bounded(rows, tolerance)
                gain = max(joined.bound - _total(bundles[position]), Fraction(0))
                gains.append(float(gain / whole))
                if gain:
                    bundles[position] = [joined]
                if (start := time.monotonic()) >= due and not search.finished:
                    due = math.inf
                    self._prove()
                    due = start + 0.2 + 20 * (time.monotonic() - start)

        try:
            in_threads(work, search.jobs)
        finally:
            # The parts are checked already, so this need not obey the time limit.
            contextvars.Context().run(self._prove)
        return worthwhile()

    def _prove(self) -> None:
        parts = [part for bundle in self.bundles for part in bundle if part.bound]
        leaf = {"rule": "split", "parts": [{"rows": x.rows, "proof": x.proof} for x in parts]}
        self.search.prove([CheckedLeaf(self.root, leaf, evaluate=recall)], saved=True)

    def _bounded(self, rows: list[int], tolerance: float) -> _Part:
        search, key = self.search, ["part", rows[0], self.turn]
        smaller = Search(part_problem(search.problem, rows, self.root.count[-1]))
        with suppress(Rejected):
            if isinstance(leaf := search.checkpoint.load(key), dict):
                smaller.prove([CheckedLeaf(Node(smaller.problem), leaf)])
        if not smaller.lower:
            k = smaller.problem.k or 1
            labels = renumbered(self.labels[rows])
            fill_empty(labels, np.ones(len(rows)), k)
            smaller.offer(labels)
            with suppress(np.linalg.LinAlgError):
                _bound_part(smaller, tolerance, self.cuts)
            if not stopped():
                search.checkpoint.save(key, smaller.proof()[0])
        search.nodes += 1
        return _Part(rows, Fraction(smaller.lower), smaller.proof())


def _bound_part(search: Search, tolerance: float, cuts: bool) -> None:
    """Solve the relaxation until the bound is within `tolerance` of its end, and check it once."""
    if not (search.best and (cost := search.best.cost.high)):
        return
    root = Node(search.problem)
    relaxation = MatrixRelaxation(Geometry.of(search.problem), root, cost)
    solver, values = _PartAdmm(search, relaxation, None), [-math.inf] * 3
    for turn in range(MAX_ROUNDS):
        values.append(value := solver.advance(0 if turn else 1))
        if stopped():
            return
        end = 1 if cuts or not turn else min(solver.primals[-1], 1)
        slow = turn > 1 and 0 < value < values[-3 if cuts else -2] + tolerance
        if slow or abs(end - value) < tolerance:
            break
        if cuts:
            blocks = relaxation.z_blocks(solver.solution())
            limit = solver.cuts_per_group * search.problem.n
            solver.add_cuts(separate(blocks, relaxation.roots, relaxation.shares, limit, turn))
    search.prove([CheckedLeaf(root, relaxation.leaf(solver.dual(), [], tolerance / 2))])


def _stratified_parts(space: Space, labels: Array, count: int, seed: int) -> list[Array]:
    """Spread each cluster over the parts, so that each share has nearly the cluster's mean."""
    rng = np.random.default_rng(seed)
    centers = space.centers(labels, labels.max() + 1)
    offsets = (space.points.T - centers[labels]) * space.weights[:, None]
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
