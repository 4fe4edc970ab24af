"""Prove the optimum of a problem with sites.

Lagrangian prices bound the cost, and rule out most pairs of a row and a site. Branch and cut
takes the pairs that are left.
"""

import math
import time
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.checker.dual.sites import read_screen
from ccexact.checker.node import Node
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.sites import site_program
from ccexact.checker.tree import Bound
from ccexact.model.numbers import Array
from ccexact.model.text import json_number
from ccexact.solvers.engine.nodes import Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.floats import capped_float
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.lp.relaxation import TOLERANCE, Relaxation
from ccexact.solvers.lp.tree import fractional
from ccexact.solvers.sites.ascent import Ascent
from ccexact.solvers.sites.branching import site_branchings
from ccexact.solvers.sites.costs import Costs
from ccexact.solvers.sites.counting import Counting
from ccexact.solvers.sites.openings import Openings, openings_of

# A program with no more columns than this needs no prices first.
FEW_COLUMNS = 500
MAX_STEPS, REFUTING_STEPS, COUNTING_RUNS = 80, 8, 12


def close_node(search: Search, node: Node, report: Report) -> None:
    _Prover(openings_of(search, node), report).run()


class _Tree(BranchAndCut):
    def __init__(self, openings: Openings, program: BinaryProgram, enough: Bound) -> None:
        super().__init__(openings.search, site_branchings(program, openings), enough=enough)
        self.openings, self.openers = openings, np.unique(program.parent)

    def improve(self, lp: Relaxation, x: Array) -> None:
        """Each new set of open sites gets an assignment."""
        if self.search.best and not len(fractional(x[self.openers])):
            assert self.root.cluster is not None
            sites = np.unique(self.root.cluster[x > TOLERANCE])
            if len(self.openings.tried) < 10 + self.nodes // 50:
                self.openings.offer(sites[sites >= 0].tolist())
        elif not self.search.best:
            super().improve(lp, x)


class _Prover:
    def __init__(self, openings: Openings, report: Report) -> None:
        self.openings, self.search, self.report = openings, openings.search, report
        self.found, self.cliques = openings.found, openings.cliques
        self.leaf: dict[str, Any] = {"rule": "sites", "cliques": self.cliques}
        self.due = 0.0

    def run(self) -> None:
        search, found = self.search, self.found
        few = found.count * found.joining.size <= FEW_COLUMNS
        if not (few or search.finished or search.best) and self._refute():
            return
        if search.finished:
            return
        if few or not self.openings.opened:
            self._finish(site_program(found, self.cliques, None), None)
        else:
            ascent = self._ascend()
            self._report(ascent, always=True)
            self._branch_below(ascent)

    def _refute(self) -> bool:
        """At costs of 0, any bound above 0 shows that there is no solution."""
        costs, smoothing = Costs(self.found, None), 2.0**20
        ascent = Ascent(costs, self.cliques, np.zeros(costs.groups), smoothing)
        for _ in range(REFUTING_STEPS):
            settled = ascent.step()
            fields, above = ascent.fields(), ascent.bound > smoothing / 100
            if above and read_screen(self.found, self.cliques, fields).total > 0:
                self.report(self.leaf | {"screen": fields})
                return True
            if settled:
                ascent.smoothing /= 3
        return False

    def _report(self, ascent: Ascent, always: bool = False) -> None:
        """Checking takes a pass over all the costs, so it gets a small share of the time."""
        if (start := time.monotonic()) >= self.due or always or self._gap(ascent) <= 0:
            self.report(self.leaf | {"screen": ascent.fields() | {"cutoff": None}})
            self.due = start + 8 * (time.monotonic() - start)

    def _gap(self, ascent: Ascent) -> float:
        """From the bound to the cutoff, in the units of the costs."""
        if not self.search.best:
            return abs(ascent.bound) / 100 + 1
        return capped_float(Fraction(self.search.cutoff) / ascent.costs.unit) - ascent.bound

    def _ascend(self) -> Ascent:
        search, openings = self.search, self.openings
        openings.rescale()
        near = np.sort(
            np.minimum(openings.table(openings.opened), openings.costs.rounded.top / 4), axis=0
        )
        typical = float(np.minimum(near[0], 4 * np.quantile(near[0], 0.9)).mean())
        typical += openings.fees[openings.opened].sum() / len(near[0])
        prices = np.minimum(near[:2].mean(axis=0), near[0] + typical)
        smoothing = max(typical, prices.mean() / 100, 1) / 8
        ascent, before = Ascent(openings.costs, self.cliques, prices, smoothing), -math.inf
        for _ in range(MAX_STEPS):
            settled = ascent.step()
            self._report(ascent)
            if search.finished:
                return ascent
            if settled:
                rise, before = ascent.bound - before, ascent.bound
                self._round(ascent, slow=rise < self._gap(ascent))
                if rise < self._gap(ascent) / 10 or self._gap(ascent) < 1e-6 * ascent.bound:
                    break
                ascent.smoothing /= 3
        ascent.deter(np.flatnonzero(ascent.losses < self._gap(ascent)))
        counting = Counting.of(ascent) if search.best else None
        for _ in range(COUNTING_RUNS if counting else 0):
            if (
                search.finished
                or not (counting and search.best)
                or self._gap(ascent) < 1e-6 * ascent.bound
            ):
                break
            counting.run(capped_float(search.best.cost.high / ascent.costs.unit))
            self._report(ascent)
            ascent.opened = (ascent.slots < 0) & (ascent.losses == 0)
            self._round(ascent, slow=True)
            if counting.pace < 0.02:
                break
        return ascent

    def _round(self, ascent: Ascent, slow: bool) -> None:
        """Open the sites that the bound opens most."""
        openings = self.openings
        opened = ascent.opened.reshape(-1, ascent.types).sum(axis=1)
        ranked = np.lexsort((ascent.slots.reshape(-1, ascent.types).min(axis=1), -opened))
        start = openings.filled(ranked, round(opened.sum()))
        openings.offer(start, slow or not self.search.best)
        if not len(ascent.limits) and not self.search.finished:
            openings.offer(openings.swapped(start, ranked[: 4 * len(start) + 50]), slow)

    def _branch_below(self, ascent: Ascent) -> None:
        """Ever higher cutoffs, so that a poor first solution does not leave a huge program."""
        search, found, fields = self.search, self.found, ascent.fields()
        if search.finished:
            return None
        screen, unit = read_screen(found, self.cliques, fields), ascent.costs.unit
        columns = 3 * ascent.costs.groups + 4 * FEW_COLUMNS
        while not search.finished:
            room = ascent.room_for(columns)
            if not search.best and room == math.inf:
                return self._finish(site_program(found, self.cliques, None), None)
            last = search.best and self._gap(ascent) <= ascent.room_for(3 * columns)
            cutoff = math.ceil(search.cutoff / unit) if last else screen.total + int(room) + 1
            program = site_program(found, self.cliques, screen.kept(cutoff))
            stated = fields | {"cutoff": json_number(cutoff)}
            if last:
                return self._finish(program, stated)
            if (steps := _Tree(self.openings, program, cutoff * unit).run(program)) is None:
                return None
            self.report(self.leaf | {"screen": stated} | steps)
            if cutoff * unit >= search.cutoff:
                break
            columns *= 4
        return None

    def _finish(self, program: BinaryProgram, screen: object) -> None:
        tree = _Tree(self.openings, program, math.inf)
        for steps in tree.deepen(program, program.high):
            self.report(self.leaf | {"screen": screen} | steps)
