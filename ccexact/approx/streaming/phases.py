"""The doubling algorithm for any growth factor β, on a problem or a stream.

Every decision is exact, so the result does not depend on how a stream is cut into chunks.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice

import numpy as np

from ccexact.approx.result import LATE, Guarantee, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.approx.streaming.blocks import LARGEST, RowBlock, blocks_of
from ccexact.approx.streaming.metric import (
    CUT_SHORT,
    square,
    traversal,
    witness_details,
    witnessed_outcome,
)
from ccexact.model.arrays import rational_matrix
from ccexact.model.distances import denominator, keys, squared_distances, strips
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import root
from ccexact.model.stopping import limited, poll, stopped
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.farthest import farthest_first

# The squared distances between all the centres are kept as fractions.
MAX_CENTERS = 1000


class Phases:
    """At most k centres, at least d apart, with every row so far within αd of one.

    α = β/(β − 1). The first d is `start` times the least distance among the first k + 1 centres.
    All distances here are squared.
    """

    def __init__(self, k: int, beta: Fraction, start: Fraction) -> None:
        if k > MAX_CENTERS:
            raise InputError(f"the doubling algorithm takes k up to {MAX_CENTERS:,}")
        self.k, self.beta, self.start = k, beta, start
        self.centers: list[int] = []
        self.witness: list[int] = []
        self.level = Fraction(0)
        self.count = 0
        # For each centre and each row of the witness, its distance to those that came before.
        self._gaps: dict[int, dict[int, Fraction]] = {}

    @property
    def reach(self) -> Fraction:
        """(αd)²: a row that is farther than this from every centre becomes one."""
        return self.level * (self.beta / (self.beta - 1)) ** 2

    @property
    def held(self) -> list[int]:
        """The rows that are still needed."""
        return list(self._gaps)

    @property
    def separation(self) -> Fraction:
        return min((self._gap(i, j) for i, j in combinations(self.witness, 2)), default=Fraction(0))

    def open(self, row: int, gaps: Sequence[Fraction]) -> None:
        """Make a centre of a row, given its distance to each row that is held."""
        self._gaps[row] = dict(zip(self._gaps, gaps, strict=True))
        self.centers.append(row)
        if len(self.centers) <= self.k:
            return
        self.witness = self.centers
        self._gaps = {row: self._gaps[row] for row in self.witness}
        closest = self.separation
        self.level = self.level or closest * self.start**2
        # A phase that merges nothing ends at once, with the same witness.
        while True:
            self.level, self.count = self.level * self.beta**2, self.count + 1
            if self.level >= closest:
                break
        self.centers = []
        for row in self.witness:
            if all(self._gap(kept, row) > self.level for kept in self.centers):
                self.centers.append(row)

    def padded(self) -> list[int]:
        """The centres, and as many rows of the witness as bring them to k, farthest first."""
        spare = [i for i in self.witness if i not in self.centers]

        def gaps(rows: list[int]) -> Array:
            return np.array([min(self._gap(i, j) for j in rows) for i in spare], object)

        order = farthest_first(gaps(self.centers), lambda at: gaps([spare[at]]), begun=True)
        more = until_stopped(islice(order, self.k - len(self.centers)))
        return self.centers + [spare[at] for at in more]

    def _gap(self, i: int, j: int) -> Fraction:
        return self._gaps[max(i, j)][min(i, j)] if i != j else Fraction(0)


def on_problem(
    name: str, problem: Problem, beta: Fraction, start: Fraction, guarantee: Guarantee
) -> Outcome:
    """One pass in row order finds the centres. A second gives each row to the nearest."""
    k = cluster_count(problem, name, ("kcenter", "diameter"), weights=False)
    phases = Phases(k, beta, start)
    with limited():
        _scan(problem, phases)
    found = traversal(problem, phases.padded(), k)
    return witnessed_outcome(problem, found, phases.witness, guarantee, phases=phases.count)


def _scan(problem: Problem, phases: Phases) -> None:
    unit = denominator(problem)
    for waiting in until_stopped(strips(np.arange(problem.n), 8 * (phases.k + problem.d))):
        fresh = phases.centers
        while len(waiting) and not (fresh and stopped()):
            if fresh:
                most = math.floor(phases.reach * unit**2)
                most = math.isqrt(most) if problem.rational_distances else most
                waiting = waiting[keys(problem, waiting, np.array(fresh)).min(axis=1) > most]
            if len(waiting):
                before, held = phases.count, np.array(phases.held, np.int64)
                gaps = keys(problem, waiting[:1], held)[0]
                phases.open(int(waiting[0]), [square(problem, key) for key in gaps])
                fresh = phases.centers if phases.count > before else phases.centers[-1:]


def on_stream(
    chunks: Iterable[object], k: int, beta: Fraction, start: Fraction, guarantee: Guarantee
) -> Outcome:
    phases, rows = Phases(k, beta, start), 0
    points: dict[int, tuple[Fraction, ...]] = {}
    with limited():
        for block in blocks_of(chunks):
            _absorb(phases, points, block)
            rows += len(block)
    if not points:
        return LATE
    centers = phases.padded()
    found = Outcome(centers=[points[row] for row in centers], guarantee=guarantee)
    details: dict[str, object] = {"rows": rows, "center_rows": centers}
    if stopped():
        return replace(found, guarantee=None, reason=CUT_SHORT, details=details)
    details |= witness_details(phases.witness, phases.separation, phases.reach)
    details |= {"witness_points": [points[row] for row in phases.witness], "phases": phases.count}
    return replace(found, details=details)


def _absorb(phases: Phases, points: dict[int, tuple[Fraction, ...]], block: RowBlock) -> None:
    """Pass over a block. A row that is covered stays covered, so each is dropped at once."""
    waiting, fresh = np.arange(len(block)), phases.centers
    while True:
        poll()
        if fresh:
            waiting = _uncovered(block, waiting, [points[row] for row in fresh], phases.reach)
        if not len(waiting):
            return
        row, place, before = block.first + int(waiting[0]), block.exact(waiting[:1]), phases.count
        gaps = []
        if points:
            table, unit = squared_distances(
                place, rational_matrix([points[i] for i in phases.held])
            )
            gaps = [Fraction(int(key), unit) for key in table[0]]
        points[row] = place[0]
        phases.open(row, gaps)
        for dropped in set(points).difference(phases.held):
            del points[dropped]
        fresh = phases.centers if phases.count > before else phases.centers[-1:]


def _uncovered(
    block: RowBlock, rows: Array, centers: Sequence[Sequence[Fraction]], reach: Fraction
) -> Array:
    """The rows beyond the reach of every centre. Floats settle all but the close calls."""
    from scipy.spatial.distance import cdist

    places = np.array(centers, float)
    floats = block.floats if len(rows) == len(block) else block.floats[rows]
    gaps = np.sqrt(cdist(places, floats, "sqeuclidean").min(axis=0))
    radius = float(min(root(reach, 60).high, Fraction(LARGEST) * 2**20))
    # A row near the rim has coordinates no larger than this. Farther out, errors stay a small
    # share of the distance.
    size = float(np.abs(places).max()) + 2 * radius
    error = 2 * block.rounding(size) + (places.shape[1] + 8) * (2.0**-50 * size + 1 / LARGEST)
    beyond = gaps > radius + error
    close = np.flatnonzero(~(gaps < radius - error) & ~(beyond & np.isfinite(gaps)))
    if len(close):
        # Equal floats are equal points, and a stream may repeat one point for ever.
        distinct, copies = close, np.arange(len(close))
        if block.values.dtype.kind == "f":
            records = floats[close].view(f"V{8 * places.shape[1]}")[:, 0]
            _, first, copies = np.unique(records, return_index=True, return_inverse=True)
            distinct = close[first]
        table, unit = squared_distances(block.exact(rows[distinct]), rational_matrix(centers))
        beyond[close] = (table.min(axis=1) > math.floor(reach * unit))[copies]
    return np.asarray(rows[beyond])
