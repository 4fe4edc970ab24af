"""Cover the possible centres with boxes, and bound the cost in each (proofs/boxes.md).

A row's cost is convex in its centre, so inside a box it lies above a concave function that is
known at the corners. A sum of concave functions is least at a corner, which leaves one small
assignment problem for each choice of corners.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, pairwise, product
from typing import TypeAlias

import numpy as np

from ccexact.checker.enumerating.transport import MAX_COST, MAX_ROWS, Transport
from ccexact.checker.fields import Rejected, Step, get, rational, require, whole, within_limit
from ccexact.checker.node import Node
from ccexact.checker.tree import excluded_in
from ccexact.model.budget import earn, reserve
from ccexact.model.clustering import compare, cost, numbered, violations
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import ROUGH_BITS
from ccexact.model.size_sets import size_runs
from ccexact.model.stopping import poll

# Each has a best centre in the data's bounding box, and a cost that is convex in the centre
# (for Itakura–Saito, in its reciprocals).
CONVEX = ("kmeans", "mahalanobis", "pnorm", "kmedian", "kl", "itakura_saito")
MAX_CLUSTERS = 4
MAX_COORDINATES = 8
MAX_SIZE_CHOICES = 100_000
MAX_HALVINGS = 4000
MAX_STEPS = 100_000
COST_SECONDS = 5e-5
# The bound is at most 2**UNIT_BITS units.
UNIT_BITS = 36
# A slope is measured over this fraction of the way to a corner.
REACH = 16
LEAF = -1

# One code for each axis: 1 is the data's whole range, and c has the halves 2c and 2c + 1.
Box: TypeAlias = tuple[int, ...]


def refusal(problem: Problem) -> str | None:
    if problem.objective.name not in CONVEX:
        return "it needs an objective whose centres may be anywhere"
    if not all(isinstance(c, SizeConstraint) for c in problem.constraints):
        return "it takes no constraints but sizes"
    if problem.k is None or problem.k > MAX_CLUSTERS or problem.k * problem.d > MAX_COORDINATES:
        return f"it needs k ≤ {MAX_CLUSTERS} and k·d ≤ {MAX_COORDINATES}"
    if problem.n > MAX_ROWS:
        return f"it takes at most {MAX_ROWS:,} rows"
    choices = math.prod(
        len(size_runs(ctype.sizes)) ** len(ctype.clusters) for ctype in problem.cluster_types
    )
    return "the allowed sizes have too many gaps" if choices > MAX_SIZE_CHOICES else None


def bound(node: Node, leaf: Step) -> Fraction:
    problem = node.problem
    if why := refusal(problem):
        raise Rejected(f"the rule boxes does not apply: {why}")
    claimed, unit = rational(get(leaf, "bound")), rational(get(leaf, "unit"))
    require(0 < claimed <= unit * 2**UNIT_BITS, f"the bound must be 0 to 2^{UNIT_BITS} units")
    bits = max(unit.denominator.bit_length(), bit_size(problem.points.numerators))
    reserve(3 * problem.n << problem.d, "the costs at a box's corners", bits)
    relaxation = CornerBounds(problem, unit)
    settled = {labels.tobytes() for labels in excluded_in(problem, leaf)}
    waiting = roots(problem)[::-1]
    for entry in get(leaf, "cuts", list):
        require(waiting, "the tree of boxes is already complete")
        cell = waiting.pop()
        earn(seconds=((problem.n << problem.d) + 100) * COST_SECONDS)
        poll()
        if whole(entry, LEAF, len(cell.boxes) * problem.d - 1) != LEAF:
            waiting += cell.halves(entry)[::-1]
            continue
        for steps, labels in enumerate(relaxation.survivors(cell, claimed)):
            within_limit(steps + 1, MAX_STEPS, "steps in one box")
            poll()
            if labels is not None and labels.tobytes() not in settled:
                cheap = cost(problem, labels, ROUGH_BITS).low < claimed
                if cheap and not violations(problem, labels):
                    require(compare(problem, labels, claimed) in (0, 1), "a clustering is cheaper")
                reserve(len(settled) * problem.n, "the clusterings met", each=8)
                settled.add(labels.tobytes())
    require(not waiting, "a box is missing")
    return claimed


@dataclass(frozen=True)
class Cell:
    """A range of sizes and a box of centres for each cluster."""

    sizes: Transport
    boxes: tuple[Box, ...]

    def halves(self, cut: int) -> list["Cell"]:
        cluster, axis = divmod(cut, len(self.boxes[0]))
        box, before, after = self.boxes[cluster], self.boxes[:cluster], self.boxes[cluster + 1 :]
        within_limit(box[axis].bit_length(), MAX_HALVINGS, "halvings")
        parts = [(*box[:axis], 2 * box[axis] + side, *box[axis + 1 :]) for side in (0, 1)]
        return [Cell(self.sizes, (*before, part, *after)) for part in parts]

    def out_of_order(self, axis: int) -> bool:
        """Clusters with one range of sizes can be numbered by their centres along an axis."""
        ranges = zip(self.sizes.low, self.sizes.high, strict=True)
        codes = zip(ranges, (box[axis] for box in self.boxes), strict=True)
        return any(
            ours == theirs and a << b.bit_length() >= b + 1 << a.bit_length()
            for (ours, a), (theirs, b) in pairwise(codes)
        )


def roots(problem: Problem) -> list[Cell]:
    """One cell for each way to give every cluster an unbroken run of its allowed sizes."""
    types = [
        combinations_with_replacement(size_runs(x.sizes), len(x.clusters))
        for x in problem.cluster_types
    ]
    choices = {tuple(sorted(run for runs in choice for run in runs)) for choice in product(*types)}
    found = filter(None, (Transport.of(problem.n, ranges) for ranges in sorted(choices)))
    return [Cell(sizes, ((1,) * problem.d,) * len(sizes.low)) for sizes in found]


class CornerBounds:
    """Lower bounds in cells, as whole numbers of `unit`. Twin rows are kept next to each other."""

    def __init__(self, problem: Problem, unit: Fraction) -> None:
        self.problem, self.unit = problem, unit
        points, weights = problem.points.numerators.tolist(), problem.weight_numerators.tolist()
        rows = list(zip(points, weights, strict=True))
        self.order = sorted(range(problem.n), key=rows.__getitem__)
        self.twin = [False] + [rows[i] == rows[j] for i, j in pairwise(self.order)]
        spans = [(min(column), max(column)) for column in zip(*points, strict=True)]
        self.widest = max(range(problem.d), key=lambda axis: spans[axis][1] - spans[axis][0])
        self.reciprocal = problem.objective.name == "itakura_saito"
        self.spans = [[Fraction(x, problem.points.denominator) for x in span] for span in spans]
        self._corners = np.array(list(product(range(2**problem.d), repeat=problem.k or 1)))
        self.minorants = lru_cache(2**24 // (problem.n << problem.d))(self._minorants)

    def center(self, box: Box, sides: Sequence[Fraction | int]) -> list[Fraction]:
        """A point of the box, where −1 and 1 on an axis are its two sides."""
        found = []
        for code, side, (start, end) in zip(box, sides, self.spans, strict=True):
            t = Fraction(2 * code + 1 + side, 1 << code.bit_length()) - 1
            if self.reciprocal:
                found.append(1 / ((1 - t) / start + t / end))
            else:
                found.append(start + t * (end - start))
        return found

    def costs(self, center: Sequence[Fraction], up: bool = False) -> Array:
        """Each row's cost at a centre, rounded down or up."""
        poll()
        problem, top, bottom = self.problem, self.unit.numerator, self.unit.denominator
        found = (problem.objective.point_cost(problem, i, center, 48) for i in self.order)
        ends = (x.high if up else x.low for x in found)
        return np.array([x.numerator * bottom // (x.denominator * top) + up for x in ends], object)

    def price(self, cell: Cell, limit: Fraction) -> tuple[Array, Array, Array]:
        """The corners' tables that may allow less than `limit`, their prices and their bounds."""
        lines = np.array([self.minorants(box) for box in cell.boxes])
        corners = self._corners[:0] if cell.out_of_order(self.widest) else self._corners
        return cell.sizes.price(lines[np.arange(len(lines)), corners], self._needed(limit))

    def survivors(self, cell: Cell, limit: Fraction) -> Iterator[Array | None]:
        """Yields each partition that the cell's bound does not rule out, and None on the way."""
        tables, prices, _ = self.price(cell, limit)
        for table, own in zip(tables, prices, strict=True):
            for found in cell.sizes.below(table, own, self._needed(limit), self.twin):
                yield None if found is None else self.labels(found)

    def labels(self, assignment: Array) -> Array:
        return numbered(self.problem, assignment[np.argsort(self.order)])

    def sides(self, box: Box) -> list[tuple[Fraction, Fraction]]:
        """The least and the greatest value of each coordinate."""
        return list(zip(*(self.center(box, [side] * len(box)) for side in (-1, 1)), strict=True))

    def _needed(self, limit: Fraction) -> int:
        """The bound in units that shows a cost to be at least `limit`."""
        problem = self.problem
        # Ties abound for p = 1, but every cost is a multiple of one step.
        if problem.objective.name == "pnorm" and vars(problem.objective)["p"] == 1:
            steps = problem.points.denominator * problem.weight_denominator
            limit = min(limit, Fraction(2 * math.ceil(limit * steps) - 1, 2 * steps))
        return math.ceil(limit / self.unit)

    def _minorants(self, box: Box) -> Array:
        """One line for each corner, with the value there of each row's concave minorant."""
        problem, objective, sides = self.problem, self.problem.objective, self.sides(box)
        middle = self.costs(self.center(box, [0] * len(box)))
        away = product([Fraction(1, REACH), Fraction(-1, REACH)], repeat=len(box))
        behind = np.array([self.costs(self.center(box, point), up=True) for point in away])
        values = (REACH + 1) * middle - REACH * behind
        # Where that dives, a constant serves better: the cost at the box's nearest point.
        for j in np.flatnonzero(values.min(axis=0) < 0):
            values[:, j], row = 0, self.order[j]
            if objective.name != "mahalanobis":
                pairs = zip(problem.points[row], sides, strict=True)
                nearest = [min(max(x, low), high) for x, (low, high) in pairs]
                values[:, j] = objective.point_cost(problem, row, nearest, 48).low // self.unit
        table: Array = np.minimum(values, MAX_COST).astype(np.int64)
        return table
