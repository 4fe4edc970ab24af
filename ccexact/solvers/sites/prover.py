"""Prove the optimum of a problem with sites.

Lagrangian prices bound the cost, and rule out most pairs of a row and a site. Branch and cut
takes the pairs that are left.
"""

import math
import time
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.centers.regions import Region
from ccexact.checker.dual.sites import read_screen
from ccexact.checker.fields import TooLarge
from ccexact.checker.node import Node
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.sites import site_program
from ccexact.checker.tree import Bound
from ccexact.model.numbers import Array
from ccexact.model.text import json_number
from ccexact.solvers.engine.closing import count_branching
from ccexact.solvers.engine.leaves import checked
from ccexact.solvers.engine.nodes import Branching, Explore, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.floats import capped_float
from ccexact.solvers.sites.ascent import Ascent, Warm
from ccexact.solvers.sites.costs import Costs
from ccexact.solvers.sites.counting import Counting, has_knapsacks
from ccexact.solvers.sites.openings import Openings, openings_of
from ccexact.solvers.sites.tree import SiteTree

# A program with no more columns than this needs no prices first.
FEW_COLUMNS = 500
MAX_STEPS, REFUTING_STEPS, COUNTING_RUNS = 80, 8, 12


def prove(search: Search) -> None:
    branch_and_bound(search, _prepare)


def _prepare(search: Search) -> Explore:
    def explore(node: Node, warm: Warm | None, report: Report) -> Branching | None:
        if branching := count_branching(node):
            return branching
        try:
            return _Prover(openings_of(search, node), report).run(warm)
        except TooLarge as error:
            search.reason = str(error)
        return None

    return explore


class _Prover:
    def __init__(self, openings: Openings, report: Report) -> None:
        self.openings, self.search, self.report = openings, openings.search, report
        self.found, self.cliques = openings.found, openings.cliques
        self.leaf: dict[str, Any] = {"rule": "sites", "cliques": self.cliques}
        self.due, self.columns = 0.0, 2 * len(self.found.node.group_sizes) + FEW_COLUMNS
        self.proved: Bound = Fraction(0)

    def run(self, warm: Warm | None) -> Branching | None:
        search, found = self.search, self.found
        few = found.count * found.joining.size <= FEW_COLUMNS or found.closed.all()
        if search.finished or (not (few or search.best) and self._refute()):
            return None
        if few or not self.openings.opened:
            self._finish(site_program(found, self.cliques, None), None)
            return None
        ascent = self._ascend(warm)
        warm = ascent.warm()
        if search.best and (counting := Counting.of(ascent)):
            self._count(counting)
        self._report(ascent, always=True)
        if self.closed:
            return None
        if (site := self._doubtful(ascent)) is None:
            self._branch_below(ascent)
            return None
        if len(self.openings.tried) < 10 + search.nodes // 10:
            self._round(ascent, slow=True)
        return Branching(Disjunction("region", Region(None, sites=(site,)), 0), warm, warm.nbytes)

    @property
    def closed(self) -> bool:
        return self.search.finished or self.proved >= self.search.cutoff

    def _doubtful(self, ascent: Ascent) -> int | None:
        """A site to branch on before the program is built: the nearest to half open.

        That pays under knapsacks, whose cuts need open sites, unless the program is small anyway.
        """
        # Among dense sites, closing one only opens its neighbour.
        sparse = 3 * self.found.count <= ascent.costs.groups
        if not (sparse and self.search.best and has_knapsacks(ascent.rounded)):
            return None
        if self._gap(ascent) <= ascent.room_for(self.columns):
            return None
        opened = ascent.opened.reshape(-1, ascent.types).sum(axis=1)
        doubt = np.minimum(opened, 1 - opened) * ~(self.found.closed | self.found.required)
        return int(doubt.argmax()) if doubt.max() > 0.1 else None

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
            screen = ascent.fields() | {"cutoff": None}
            leaf = checked(self.found.node, self.leaf | {"screen": screen})
            self.proved = max(self.proved, leaf.proved.bound)
            self.report(leaf)
            self.due = start + 8 * (time.monotonic() - start)

    def _gap(self, ascent: Ascent) -> float:
        """From the bound to the cutoff, in the units of the costs."""
        if not self.search.best:
            return abs(ascent.bound) / 100 + 1
        return capped_float(Fraction(self.search.cutoff) / ascent.costs.unit) - ascent.bound

    def _ascend(self, warm: Warm | None) -> Ascent:
        openings = self.openings
        if not self.found.node.path:
            openings.rescale()
        if warm and warm.unit == openings.costs.unit:
            smoothing = max(warm.smoothing * 9, self._typical()[0] / 80)
            ascent = Ascent(openings.costs, self.cliques, warm.prices, smoothing, warm)
        else:
            typical, prices = self._typical()
            ascent = Ascent(openings.costs, self.cliques, prices, typical / 8)
        before = -math.inf
        for _ in range(MAX_STEPS):
            settled = ascent.step()
            if not warm or self._gap(ascent) <= 0:
                self._report(ascent)
            if self.closed:
                return ascent
            if settled:
                rise, before = ascent.bound - before, ascent.bound
                last = rise < self._gap(ascent) / 10 or self._gap(ascent) < 1e-6 * ascent.bound
                if not warm:
                    self._round(ascent, slow=rise < self._gap(ascent))
                if last:
                    break
                ascent.smoothing /= 3
        ascent.fit_multipliers(np.flatnonzero(ascent.losses < self._gap(ascent)))
        return ascent

    def _typical(self) -> tuple[float, Array]:
        """What a typical group pays, and prices between its two nearest open sites."""
        openings = self.openings
        near = np.sort(
            np.minimum(openings.table(openings.opened), openings.costs.rounded.top / 4), axis=0
        )
        typical = float(np.minimum(near[0], 4 * np.quantile(near[0], 0.9)).mean())
        typical += openings.fees[openings.opened].sum() / len(near[0])
        prices = np.minimum(near[:2].mean(axis=0), near[0] + typical)
        return max(typical, prices.mean() / 100, 1), prices

    def _count(self, counting: Counting) -> None:
        ascent = counting.ascent
        for _ in range(COUNTING_RUNS):
            self._round(ascent, slow=True)
            if self.closed or not self.search.best or self._gap(ascent) < 1e-7 * ascent.bound:
                break
            counting.run(capped_float(self.search.best.cost.high / ascent.costs.unit))
            self._report(ascent)
            ascent.opened = 1.0 * (ascent.slots < 0) * (ascent.losses == 0)
            if counting.pace < 0.02:
                break

    def _round(self, ascent: Ascent, slow: bool) -> None:
        """Open the sites that the bound opens most."""
        openings = self.openings
        opened = ascent.opened.reshape(-1, ascent.types).sum(axis=1)
        ranked = np.lexsort((ascent.slots.reshape(-1, ascent.types).min(axis=1), -opened))
        start = openings.filled(ranked, round(opened.sum()))
        openings.offer(start, slow or not self.search.best)
        # Swaps would fill every site to the brim, where capacities differ.
        if not self.search.finished and (ascent.caps == ascent.caps[0]).all():
            # Swaps see no limits, so they then keep to the sites that the bound opens in part.
            some = ranked[: (opened > 0.02).sum() if len(ascent.limits) else 4 * len(start) + 50]
            openings.offer(openings.swapped(start, some), slow)

    def _branch_below(self, ascent: Ascent) -> None:
        """Ever higher cutoffs, so that a poor first solution does not leave a huge program."""
        search, found, fields = self.search, self.found, ascent.fields()
        if search.finished:
            return None
        screen, unit = read_screen(found, self.cliques, fields), ascent.costs.unit
        columns = self.columns
        while not search.finished:
            room = ascent.room_for(columns)
            if not search.best and room == math.inf:
                return self._finish(site_program(found, self.cliques, None), None)
            last = search.best and self._gap(ascent) <= ascent.room_for(3 * columns)
            cutoff = math.ceil(search.cutoff / unit) if last else screen.total + int(room) + 1
            program = site_program(found, self.cliques, screen.kept(cutoff))
            stated = fields | {"cutoff": json_number(cutoff)}
            # Whole counts have bounded the cost above the program's LP, so one round is enough.
            if last and not ascent.windows:
                return self._finish(program, stated)
            if (steps := SiteTree(self.openings, program, cutoff * unit).run(program)) is None:
                return None
            self.report(self.leaf | {"screen": stated} | steps)
            if cutoff * unit >= search.cutoff:
                break
            columns *= 4
        return None

    def _finish(self, program: BinaryProgram, screen: object) -> None:
        tree = SiteTree(self.openings, program, math.inf)
        for steps in tree.deepen(program, program.high):
            self.report(self.leaf | {"screen": screen} | steps)
