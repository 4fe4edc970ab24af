"""Clusters of clusters: k-median from the weighted medians of pieces (proofs/small-space.md)."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from ccexact.approx.result import Guarantee, Outcome
from ccexact.approx.scope import cluster_count
from ccexact.approx.streaming.blocks import RowBlock, blocks_of
from ccexact.approx.streaming.kernels import distance_table, local_search
from ccexact.approx.streaming.metric import CUT_SHORT, traversal, traversal_outcome
from ccexact.model.distances import keys
from ccexact.model.errors import InputError, counted
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import until_stopped

Item = TypeVar("Item")
Weighted: TypeAlias = list[tuple[Item, float]]

USUAL_PIECE = 512
# A piece's table of distances then takes 512 MiB.
MAX_PIECE = 8192
# Local search stops when no swap gains this share of the cost, divided by k.
LOOSE_GAIN, FINAL_GAIN = Fraction(1, 10), Fraction(1, 100)
# The ratio is raised by this share, which pays for rounding the coordinates to doubles.
MARGIN = Fraction(1, 1000)
MAX_BITS = 480


class Hierarchy(Generic[Item]):
    """Level 0 holds rows, and each further level the weighted medians of pieces of the last."""

    def __init__(
        self,
        k: int,
        factor: int,
        piece: int | None,
        seed: int,
        table: Callable[[list[Item]], Array],
    ) -> None:
        self.k, self.factor, self.table, self.loose = k, factor, table, factor * k
        self.piece = max(USUAL_PIECE, 4 * self.loose) if piece is None else piece
        if self.piece < 2 * self.loose:
            raise InputError(f"piece must be at least 2 × factor × k = {2 * self.loose:,}")
        if self.piece > MAX_PIECE:
            raise InputError(f"pieces of {self.piece:,} rows are beyond the limit of {MAX_PIECE:,}")
        self.rng = np.random.default_rng(seed)
        self.levels: list[Weighted[Item]] = [[]]
        # What the medians of each level cost, at the last for the final k.
        self.costs: dict[int, float] = {}

    def search(
        self, level: int, table: Array, weights: Array, final: bool = False
    ) -> Weighted[int]:
        count, gain = (self.k, FINAL_GAIN) if final else (self.loose, LOOSE_GAIN)
        # Asking for a little less absorbs the rounding of the sums.
        least_gain = 0.99 * float(gain) / self.k
        medians, loads, cost = local_search(table, weights, self.rng.random(count), least_gain)
        self.costs[level] = self.costs.get(level, 0) + cost
        return [(m, load) for m, load in zip(medians.tolist(), loads.tolist(), strict=True) if load]

    def condense(self, level: int, points: Weighted[Item], final: bool = False) -> Weighted[Item]:
        """The bicriteria step: factor·k weighted medians for one piece. If `final`, k."""
        if len(points) <= self.loose and not final:
            return points
        items, weights = [item for item, _ in points], np.array([weight for _, weight in points])
        found = self.search(level, self.table(items), weights, final)
        return [(items[median], load) for median, load in found]

    def add(self, level: int, points: Weighted[Item]) -> None:
        """Streaming: a piece is condensed as soon as it overflows."""
        self.levels += [[] for _ in range(len(self.levels), level + 1)]
        waiting, start = self.levels[level] + points, 0
        while len(waiting) - start > self.piece:
            self.add(level + 1, self.condense(level, waiting[start : start + self.piece]))
            start += self.piece
            if stopped():
                waiting = []
        self.levels[level] = waiting[start:]

    def sweep(self) -> None:
        """Condense all of the top level at once, piece by piece."""
        level, points = len(self.levels) - 1, self.levels[-1]
        pieces = (points[at : at + self.piece] for at in range(0, len(points), self.piece))
        self.levels[-1:] = [
            [],
            [x for piece in until_stopped(pieces) for x in self.condense(level, piece)],
        ]

    def finish(self) -> list[Item]:
        """Pass what is left upwards, and find at most k medians for the top level."""
        level = 0
        if stopped():
            # The highest medians stand for the most rows.
            kept = [x for points in self.levels[::-1] for x in points][: max(USUAL_PIECE, self.k)]
            self.levels = [[], kept]
        while level < len(self.levels) - 1:
            if self.levels[level]:
                self.add(level + 1, self.condense(level, self.levels[level]))
            level += 1
        return [item for item, _ in self.condense(level, self.levels[level], final=True)]

    def outcome(self, found: Outcome, rounding: float, medoids: bool) -> Outcome:
        """Add the guarantee. `rounding` bounds Σ weight × (distance from a row to its floats)."""
        depth = len(self.levels) - 1
        b, c = (1 + Fraction(2, self.factor - 1)) / (1 - LOOSE_GAIN), 5 / (1 - FINAL_GAIN)
        ratio = c if medoids and not depth else (1 + 2 * c) * (1 + 2 * b) ** depth - 1
        ratio = Fraction(math.ceil(10 * ratio * (1 + MARGIN)), 10)
        details = {**found.details, "levels": depth + 1, "piece": self.piece}
        found = replace(found, details=details)
        # Level 0 cost at most 2c times the optimum.
        if self.costs.get(0, 0) / (2 * c) * MARGIN < 3 * rounding:
            doubt = "the clusters are too tight for double precision, so the ratio is not proved"
            return replace(found, reason=found.reason or doubt)
        basis = f"local search on {counted(depth + 1, 'level')}"
        return found if found.reason else replace(found, guarantee=Guarantee(ratio, basis))


def on_problem(problem: Problem, seed: int, form: str, factor: int, piece: int | None) -> Outcome:
    k = cluster_count(problem, "small-space", ("kmedoids", "kmedian"))
    values, weights = problem.points.numerators, problem.weight_numerators
    values = values if problem.precomputed else values - values[0]
    power = 2 if problem.metric == "sqeuclidean" else 1
    if power * magnitude(values).bit_length() + magnitude(weights).bit_length() > MAX_BITS:
        raise InputError("small-space works in doubles, and these values span too wide a range")
    floats = values.astype(float)

    def table(rows: list[int]) -> Array:
        if problem.rational_distances:
            return keys(problem, np.array(rows), np.array(rows)).astype(float)
        return distance_table(floats[rows])

    if form == "two-level" and piece is None:
        piece = max(math.isqrt(problem.n * factor * k), 2 * factor * k)
    hierarchy = Hierarchy(k, factor, piece, seed, table)
    points = list(enumerate(weights.astype(float).tolist()))
    if form == "streaming":
        hierarchy.add(0, points)
    else:
        left = -(-problem.n // hierarchy.piece) * hierarchy.loose
        if form == "two-level" and min(left, problem.n) > MAX_PIECE:
            raise InputError(
                f"two levels would leave {left:,} medians, beyond the limit of {MAX_PIECE:,}; "
                "use larger pieces, or the recursive form"
            )
        hierarchy.levels = [points]
        while len(hierarchy.levels[-1]) > hierarchy.piece:
            hierarchy.sweep()
            if form == "two-level":
                break
    found = traversal_outcome(problem, traversal(problem, hierarchy.finish(), k), None)
    # A rational distance is rounded by a share of itself, which the local search allows for.
    shift = (
        0 if problem.rational_distances else RowBlock(0, values).rounding(float(magnitude(values)))
    )
    rounding = shift * float(weights.astype(float).sum())
    return hierarchy.outcome(found, rounding, problem.objective.name == "kmedoids")


def on_stream(
    chunks: Iterable[object], k: int, seed: int, factor: int, piece: int | None
) -> Outcome:
    def table(points: list[RowBlock]) -> Array:
        return distance_table(np.concatenate([point.floats for point in points]))

    hierarchy = Hierarchy(k, factor, piece, seed, table)
    # Level 0 stays in blocks: only the rows that become medians are worth an object each.
    parts: list[RowBlock] = []
    rows, rounding = 0, 0.0
    for block in blocks_of(chunks):
        rounding += len(block) * block.rounding(float(np.abs(block.floats).max()))
        start = 0
        while start < len(block) and not (rows and stopped()):
            if rows and rows % hierarchy.piece == 0:
                distances = table(parts)
                medians = hierarchy.search(0, distances, np.ones(hierarchy.piece))
                hierarchy.add(1, _rows_of(parts, medians))
                parts = []
            parts.append(block.part(start, start + hierarchy.piece - rows % hierarchy.piece))
            start, rows = start + len(parts[-1]), rows + len(parts[-1])
    hierarchy.add(0, _rows_of(parts, [(i, 1.0) for i in range(sum(map(len, parts)))]))
    centers = hierarchy.finish()
    details = {"rows": rows, "center_rows": [center.first for center in centers]}
    found = Outcome(centers=[center.point() for center in centers], details=details)
    found = replace(found, reason=CUT_SHORT if stopped() else None)
    return hierarchy.outcome(found, rounding, medoids=False)


def _rows_of(parts: list[RowBlock], chosen: Weighted[int]) -> Weighted[RowBlock]:
    """Rows of a piece, counted from its start, each as a block of its own."""
    starts = [part.first - parts[0].first for part in parts]
    homes = np.searchsorted(starts, [row for row, _ in chosen], side="right") - 1
    return [
        (parts[home].part(row - starts[home], row - starts[home] + 1), weight)
        for home, (row, weight) in zip(homes.tolist(), chosen, strict=True)
    ]
