"""Column generation for set partitioning, then branch and cut on the clusters that remain."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, eye_array

from ccexact.checker.enumerating.price import MAX_CLUSTERS, MAX_STEPS
from ccexact.checker.masks import members
from ccexact.checker.node import Node
from ccexact.checker.programs.clusters import Clusters, Column, clusters_at
from ccexact.checker.programs.pricing import SMALL_CLUSTER, Prices
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.subsets import BOXED, MAX_CELLS, MAX_GROUPS, TOP, Halvings
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import KMedoids, Pairwise
from ccexact.model.text import json_number
from ccexact.solvers.colgen.halvings import choose_halvings
from ccexact.solvers.covering.assignment import refute_assignment
from ccexact.solvers.engine.nodes import Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.floats import float_distances
from ccexact.solvers.heuristics.start import good_clustering
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.lp.highs import Solver
from ccexact.solvers.lp.relaxation import TOLERANCE
from ccexact.solvers.lp.tree import fractional

MAX_BOX_DIMENSION = 5
# The best cost so far is about this many bits long in the unit of the prices.
GRID_BITS = 48


class GaveUp(Exception):
    """The search was stopped, or has outgrown what the checker accepts."""


def close_node(search: Search, node: Node, report: Report) -> None:
    clusters = clusters_at(node)
    if clusters.largest > SMALL_CLUSTER:
        good_clustering(search, 2)
        if search.best is None and refute_assignment(search, node, report):
            return
    try:
        while not _Generation(search, clusters, report).run():
            pass
    except GaveUp:
        if not search.finished:
            search.reason = search.reason or "too many clusters are nearly as good as the best"


class _Generation:
    """The master problem. Artificial columns hold each price within a growing width."""

    def __init__(self, search: Search, clusters: Clusters, report: Report) -> None:
        self.search, self.clusters, self.report = search, clusters, report
        self.scale = self._upper() or Fraction(1)
        size = self.scale.numerator.bit_length() - self.scale.denominator.bit_length()
        self.exponent = size - GRID_BITS
        self.unit, self.halvings = Fraction(2) ** self.exponent, _halvings(clusters)
        self.known: set[Column] = set()
        master, self.solver = clusters.master, Solver(simplex_strategy=4)
        self.height = len(master.low)
        # HiGHS sees costs in multiples of this many units.
        self.step = max(self._typical_price() // self.unit >> 6, 1)
        self.widths = np.full(2 * self.height, 64.0)
        self.solver.add_rows((self.height, 0), master.low, master.high)
        for sign in (1, -1):
            self.solver.add_columns([64.0] * self.height, matrix=sign * eye_array(self.height))
        leaving = np.flatnonzero(master.node.may_leave).tolist()
        costs = [Fraction(clusters.leaving[g], master.denominator) for g in leaving]
        self._add(costs, [[g, self.height - 1] for g in leaving])

    def _upper(self) -> Fraction:
        return self.search.best.cost.high if self.search.best else self.clusters.ceiling

    def _typical_price(self) -> Fraction:
        node = self.clusters.node
        if self.search.best or len(node.groups) < 2:
            return self.scale / len(node.groups)
        firsts = node.firsts
        distances = float_distances(node.problem)[np.ix_(firsts, firsts)]
        distances[distances == 0] = np.inf
        pairs = enumerate(distances.argmin(axis=1).tolist())
        costs = sorted(self.clusters.cost(1 << g | 1 << h) for g, h in pairs)
        return costs[len(costs) // 2] or self.scale / len(costs)

    def _float(self, cost: Fraction) -> float:
        return float(min(cost / (self.unit * self.step), Fraction(10**15)))

    def _add(self, costs: list[Fraction], rows: list[list[int]]) -> None:
        listed, starts = [row for x in rows for row in x], np.cumsum([0, *map(len, rows)])
        matrix = csc_array((np.ones(len(listed)), listed, starts), (self.height, len(rows)))
        self.solver.add_columns([self._float(cost) for cost in costs], matrix=matrix)

    def run(self) -> bool:
        """False if a much cheaper clustering has turned up, which calls for a finer unit."""
        prices = self._converge()
        columns = self._below(prices, 0)
        losses = sorted(prices.reduced(column) for column in columns)
        least = prices.base() + sum(losses[: self.clusters.node.count[-1]])
        self.report(self._leaf(prices, 0, columns) | {"steps": None})
        margin = min(max(least // 200, 2 ** (GRID_BITS - 36)), TOP)
        tried = 0
        while (gap := self._gap(least)) > 0:
            if 0 < self._upper() < self.scale / 2**16:
                return False
            margin = min(margin, gap)
            columns = self._below(prices, margin)
            if proved := len(columns) >= 1.5 * tried or margin == gap:
                tried = len(columns) + 1
                self._branch(self._leaf(prices, margin, columns), columns, least + margin)
            if margin >= self._gap(least) and proved:
                break
            if margin == TOP:
                raise GaveUp
            margin = min(3 * margin, TOP)
        return True

    def _gap(self, least: int) -> int:
        """How many units the bound is short of what the search needs."""
        return (
            math.ceil(min(self.search.cutoff, self.clusters.ceiling + self.unit) / self.unit)
            - least
        )

    def _converge(self) -> Prices:
        """Prices that no cluster undercuts, and that no width holds back."""
        quota = 30 if self.halvings is not None else 10 * self.height
        while True:
            solution = self.solver.run()
            if self.search.finished or solution.x is None or solution.duals is None:
                raise GaveUp
            values = [int(y * self.step) for y in solution.duals.tolist()]
            prices = Prices(
                self.clusters, self.unit, self.halvings, [min(max(y, -TOP), TOP) for y in values]
            )
            found = self._below(prices, -(self.step >> 20) - self.height, quota)
            rows = [
                [*members(x.groups), *self.clusters.master.column_types[x.column_type].rows]
                for x in found
            ]
            self._add([self.clusters.full_cost(column) for column in found], rows)
            self.known.update(found)
            held = solution.x[: len(self.widths)] > TOLERANCE
            held &= self.widths < min(TOP / self.step / 2, 1e14)
            if not found and (not held.any() or self._gap(prices.base()) < -self.step):
                return prices
            if len(found) < quota:
                self.widths[held] *= 2
                self.solver.set_costs(np.arange(len(held)), self.widths)

    def _below(self, prices: Prices, margin: int, quota: int | None = None) -> list[Column]:
        """The clusters below the margin. With a quota, only so many, and only new ones."""
        found = []
        for steps, column in enumerate(prices.below(margin)):
            if steps % 16 == 0 and (self.search.finished or steps >= MAX_STEPS - 16):
                raise GaveUp
            if column and not (quota and column in self.known):
                found.append(column)
                if len(found) == quota:
                    break
                if len(found) > MAX_CLUSTERS:
                    raise GaveUp
        return found

    def _leaf(self, prices: Prices, margin: int, columns: list[Column]) -> dict[str, Any]:
        return {
            "rule": "price",
            "exponent": self.exponent,
            "prices": [json_number(y) for y in prices.values],
            "margin": json_number(margin),
            "halvings": None if self.halvings is None else [list(x) for x in self.halvings],
            "clusters": [list(members(column.groups)) for column in columns],
            "roles": [column.column_type for column in columns],
        }

    def _branch(self, leaf: dict[str, Any], columns: list[Column], enough: int) -> None:
        """Raise the bound to this many units, or as far as the search needs."""
        program = self.clusters.program(columns)
        tree = BranchAndCut(self.search, _pairs, cuts=True, enough=enough * self.unit)
        fields = tree.run(program)
        if fields is None:
            raise GaveUp
        self.report(leaf | fields)


def _halvings(clusters: Clusters) -> Halvings | None:
    """How to build a table of sets, or None where walking through them does better."""
    problem, count = clusters.problem, len(clusters.node.groups)
    if count > MAX_GROUPS or len(clusters.master.column_types) << count > MAX_CELLS:
        return None
    if problem.objective in (KMedoids(), Pairwise()):
        return ()
    sets = sum(math.comb(count, size) for size in range(1, clusters.largest + 1))
    if problem.objective.name not in BOXED or problem.d > MAX_BOX_DIMENSION or sets < 2000:
        return None
    return choose_halvings(problem, sets, problem.n // clusters.node.count[-1])


def _pairs(program: BinaryProgram, x: Array) -> Iterator[Array]:
    """Splits on the number of clusters, and on whether two groups share one (Ryan and Foster)."""
    assert program.cluster is not None
    count = len(program.node.groups)
    placing = (program.row < count) & program.free[program.column]
    placing &= program.cluster[program.column] >= 0
    entries = np.ones(placing.sum()), (program.row[placing], program.column[placing])
    holds = csr_array(entries, shape=(count, len(x)))
    yield np.unique(program.column[placing])
    shared = ((holds * x) @ holds.T).tocoo()
    for t in fractional(np.where(shared.row < shared.col, shared.data, 0)):
        yield np.intersect1d(holds[[shared.row[t]]].indices, holds[[shared.col[t]]].indices)
