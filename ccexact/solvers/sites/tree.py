"""Branch and cut on the program of sites.

Closing one site only opens its neighbour, so sums over regions come first.

A region is the sites that suit one cluster of a good solution best. Under limits on clusters, the
numbers of like groups that a region serves must be whole too, whichever of its sites opens.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.tree import Bound
from ccexact.model.numbers import Array
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.lp.counts import by_counts
from ccexact.solvers.lp.knapsacks import knapsack_cuts
from ccexact.solvers.lp.relaxation import TOLERANCE, Relaxation, Solution
from ccexact.solvers.lp.tree import Choose, fractional, single_columns
from ccexact.solvers.sites.counting import MAX_KINDS, has_knapsacks, kinds_of
from ccexact.solvers.sites.openings import Openings

# Cuts give way to branching after so many rounds that each close less than this share of the gap.
STALLS, LEAST_GAIN = 3, 30
ASSIGNMENTS, NODES_PER_ASSIGNMENT = 5, 50


class SiteTree(BranchAndCut):
    def __init__(self, openings: Openings, program: BinaryProgram, enough: Bound) -> None:
        super().__init__(openings.search, _branchings(program, openings), enough=enough)
        self.openings, self.openers = openings, np.unique(program.parent)
        self.knapsacks, self.known = has_knapsacks(openings.costs.rounded), len(openings.tried)
        self.before: Bound = math.inf
        self.stalls = 0

    def improve(self, lp: Relaxation, x: Array) -> None:
        """New sets of open sites get an assignment, ever more rarely."""
        due = (
            len(self.openings.tried) - self.known < ASSIGNMENTS + self.nodes // NODES_PER_ASSIGNMENT
        )
        if due and self.root.cluster is not None and not len(fractional(x[self.openers])):
            sites = np.unique(self.root.cluster[x > TOLERANCE])
            self.openings.offer(sites[sites >= 0].tolist())
        if not self.search.best:
            super().improve(lp, x)

    def _branch_on_fraction(
        self, program: BinaryProgram, lp: Relaxation, solution: Solution
    ) -> tuple[list[BinaryProgram], Relaxation] | None:
        """Under knapsacks, cut instead for as long as that raises the bound."""
        if not self.knapsacks or solution.x is None or self.cutoff == math.inf:
            return super()._branch_on_fraction(program, lp, solution)
        if program.free[self.openers].any() and len(columns := _only_places(program)):
            # That opens their sites, which cuts need. The other side is infeasible.
            return self._branch(program, columns, len(columns) - 1, False), lp
        bound = program.bound(solution.pricing(program))
        slow = bound >= self.before and LEAST_GAIN * (bound - self.before) < self.cutoff - bound
        self.stalls, self.before = self.stalls + 1 if slow else 0, bound
        if self.stalls < STALLS and (steps := list(knapsack_cuts(program, solution.x))):
            for step in steps:
                (program,) = self._apply(program, step)
            return [program], lp
        self.stalls, self.before = 0, math.inf
        return super()._branch_on_fraction(program, lp, solution)


def _only_places(program: BinaryProgram) -> Array:
    """The free columns that are the last to place their groups."""
    placing = (program.row < len(program.node.groups)) & program.high[program.column]
    groups, columns = program.row[placing], program.column[placing]
    return np.asarray(columns[(np.bincount(groups)[groups] == 1) & program.free[columns]])


def _branchings(program: BinaryProgram, openings: Openings) -> Choose:
    assert program.cluster is not None
    if not len(program.child):
        return single_columns
    openers, first = np.unique(program.parent, return_index=True)
    sites = program.cluster[program.child[first]]
    anchors = openings.opened or [0]
    table, near = openings.table(sites), openings.table(anchors)
    members = near.argmin(axis=0)[:, None] == np.arange(len(anchors))
    excess = (table - near.min(axis=0)) @ members / np.maximum(members.sum(axis=0), 1e-9)
    region = np.where(members.any(axis=0), excess, np.inf).argmin(axis=1)
    cells = np.full(len(program.cost), -1)
    cells[program.child] = region[np.searchsorted(openers, program.parent)]
    limited = 1 < kinds_of(openings.costs.rounded) <= MAX_KINDS
    regional, counts = by_counts(replace(program, cluster=cells)), by_counts(program)

    def choose(program: BinaryProgram, x: Array) -> Iterator[Array]:
        if len(fractional(x[openers].sum(keepdims=True))):
            yield openers
        for cell in (split := fractional(np.bincount(region, x[openers]))):
            yield openers[region == cell]
        if limited and not len(split):
            yield from regional(program, x)
        yield from openers[fractional(x[openers]), None]
        yield from counts(program, x) if limited else ()

    return choose
