"""The clusters that a node admits, with their costs. A set of groups is a bit mask."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ccexact.checker.fields import Rejected
from ccexact.checker.masks import apart_masks, members
from ccexact.checker.node import Node
from ccexact.checker.programs.master import MasterRows
from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.budget import reserve
from ccexact.model.ceiling import ceiling
from ccexact.model.matching import admits
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Metric
from ccexact.model.reals.enclosure import ROUGH_BITS
from ccexact.model.reals.radicals import Term
from ccexact.model.stopping import poll

_CACHE = 1_000_000
# Costs keep their own denominators while the common one is at most this.
_DENOMINATOR = 2**256


class Column(NamedTuple):
    groups: int
    column_type: int


def size_range(node: Node) -> tuple[int, int]:
    """The least and greatest size of cluster that some optimum needs."""
    problem = node.problem
    sizes = [ctype.sizes for ctype in node.cluster_types if ctype.sizes] or [range(1)]
    smallest, largest = min(s[0] for s in sizes), max(s[-1] for s in sizes)
    harmless = ("min_size", "max_size", "cannot_link", "outliers")
    # Then a cluster of twice the least size can be split in two at no loss.
    splits = (
        problem.k is None
        and not node.path
        and problem.objective.regular
        and all(constraint.name in harmless for constraint in problem.constraints)
    )
    return smallest, min(largest, 2 * smallest - 1) if splits and smallest else largest


@lru_cache(maxsize=1)
def clusters_at(node: Node) -> "Clusters":
    """Leaves of one node share their costs, which are the expensive part."""
    return Clusters(node)


class Clusters:
    def __init__(self, node: Node) -> None:
        self.node, self.problem, self.master = node, node.problem, MasterRows(node)
        self.cannot_links = apart_masks(node)
        self.smallest, self.largest = size_range(node)
        self.shapes = self.problem.named("max_radius", "neighbor_within")
        self.leaving = self.master.leaving.copy()
        for g, h, joins, penalty in self.master.links:
            for end in (g, h) if joins else ():
                self.leaving[end] += penalty // 2
        self._rows = [rows.tolist() for rows in node.groups]
        self.cost = lru_cache(_CACHE)(self._cost)
        self.admits = lru_cache(_CACHE)(self._admits)
        self.floor = self.cost if self.problem.objective.regular else lru_cache(_CACHE)(self._floor)

    def rows(self, groups: int) -> Array:
        return np.array(sorted(row for g in members(groups) for row in self._rows[g]))

    def _cost(self, groups: int) -> Fraction:
        poll()
        return self.problem.objective.cluster_cost(self.problem, self.rows(groups), ROUGH_BITS).low

    def _floor(self, groups: int) -> Fraction:
        return self.problem.objective.floor_cost(self.problem, self.rows(groups))

    def _admits(self, groups: int, ctype: int) -> bool:
        rows, sizes = self.rows(groups), self.node.sizes[ctype]
        if len(rows) > self.largest or not admits(self.node.cluster_types[ctype], rows):
            return False
        if any(self.cannot_links[g] & groups or len(rows) not in sizes[g] for g in members(groups)):
            return False
        alone = np.full(self.problem.n, -1)
        alone[rows] = 0
        return not any(constraint.violations(self.problem, alone) for constraint in self.shapes)

    def penalty(self, column: Column) -> Fraction | int:
        """The cluster's share: its moved rows, its cannot-links, and half of each cut must-link."""
        if not self.problem.penalties:
            return 0
        total = sum(
            self.master.column_types[column.column_type].charge[g] for g in members(column.groups)
        )
        for g, h, joins, penalty in self.master.links:
            inside = (column.groups >> g & 1) + (column.groups >> h & 1)
            total += (penalty // 2 if inside == 1 else 0) if joins else penalty * (inside == 2)
        return Fraction(total, self.master.denominator)

    def full_cost(self, column: Column) -> Fraction:
        return self.cost(column.groups) + self.penalty(column)

    @cached_property
    def ceiling(self) -> Fraction:
        if (most := ceiling(self.problem)) is None:
            raise Rejected("the objective states no ceiling on its cost")
        return most

    def program(self, columns: Sequence[Column]) -> BinaryProgram:
        """Set partitioning: choose clusters from these so that each group is in one."""
        master, objective = self.master, self.problem.objective
        leaving = [Fraction(x, master.denominator) for x in self.leaving[self.node.may_leave]]
        costs = leaving + [self.full_cost(column) for column in columns]
        unit = _common_unit(costs)
        builder, _ = master.start(self.leaving * unit.denominator // master.denominator)
        reserve(len(costs), "the costs", unit.denominator.bit_length())
        scaled = np.array([x // unit for x in costs[len(leaving) :]], object)
        numbers = builder.columns(np.ones(len(columns), bool), scaled, np.arange(len(columns)))
        lines = [
            [*members(groups), *master.column_types[column_type].rows]
            for groups, column_type in columns
        ]
        rows = np.array([row for line in lines for row in line], np.int64)
        builder.entries(rows, np.repeat(numbers, [len(line) for line in lines]))

        def terms(j: int) -> list[Term]:
            if j < len(leaving) or not isinstance(objective, Metric):
                return [(costs[j], 1)]
            column = columns[j - len(leaving)]
            exact = objective.terms(self.problem, self.rows(column.groups))
            return [*exact, (self.penalty(column), 1)]

        return builder.finish(unit, terms)


def _common_unit(costs: Sequence[Fraction]) -> Fraction:
    """A unit that divides all the costs, or failing that, a fine one."""
    common = 1
    for denominator in {cost.denominator for cost in costs}:
        common = math.lcm(common, denominator)
        if common > _DENOMINATOR:
            least = min(cost for cost in costs if cost)
            return Fraction(1, 1 << math.ceil(1 / least).bit_length() + 64)
    return Fraction(1, common)
