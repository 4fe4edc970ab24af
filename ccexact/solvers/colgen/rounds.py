"""Bound one node: solve the master and price, round by round, until it closes or stalls.

Gaps are in units of the pricer's scale, in which a typical item costs about 1.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import Rejected
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, seconds_left, stopped
from ccexact.solvers.colgen.branching import broken_pair, choose_branching
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.pricer import TOO_MANY_BOXES
from ccexact.solvers.colgen.proving import Priced, enough, leaf_of, price_exactly
from ccexact.solvers.colgen.restricted import Restricted
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.engine.nodes import Branching, GaveUp, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.enumeration.partitions import exhaust
from ccexact.solvers.floats import capped_float

# A node is divided once a window of rounds has closed less than this share of its gap.
STALL, WINDOW = 0.05, 10
# Among many clusters the bound only creeps up to the value. If it is still this far off after so
# many rounds, branching gains more.
CREEP, CREEP_ROUNDS = 0.25, 120
# The master's error does not explain an amount this far from a whole number.
CLEARLY_FRACTIONAL = 0.2
MAX_ROUNDS = 5000
# A pass of the exact pricer is dear if it is worth so many rounds.
DEAR_ROUNDS = 10_000
MAX_LISTED = 20_000
MANY_ITEMS = 5000
# It is also divided after so many attempts at a proof that brought neither a proof nor a column.
MAX_FAILURES = 4
# With this few groups, enumeration can take over from a master that is stuck.
FEW_GROUPS = 20
# If the exact pricer takes longer than this, it first proves a bound that is short by this share.
FIRST_SECONDS, COARSE = 8, 0.003
TOO_WIDE = "the costs span too many orders of magnitude for the pricer"


class Rescaled(Exception):
    """A much cheaper clustering has turned up, so the node should start again in a finer unit."""


@dataclass(frozen=True)
class PricingBudget:
    """The method gives up when one call of the exact pricer makes more than `tests` tests of items,
    or takes too long, even for a bound that is short by the share `coarsest` of the cost."""

    tests: float = math.inf
    coarsest: float = 0.25


@dataclass(frozen=True, eq=False)
class _Estimate:
    """The master's `value` bounds nothing. `bound` holds if climbing has missed no column."""

    turn: int
    value: float
    bound: float
    worst: Array
    # The part of the bound that a list of clusters cannot use; see `Restricted.rebate`.
    rebate: float
    # How far the value has moved in the last window of rounds.
    moved: float


class Rounds:
    def __init__(
        self,
        search: Search,
        node: Restricted,
        report: Report,
        suggest: Callable[[Array], None],
        budget: PricingBudget,
    ) -> None:
        self.search, self.node, self.report, self.suggest = search, node, report, suggest
        self.budget, self.master, self.pricer = budget, node.master, node.pricer
        self.clusters, count = node.node.count[-1], self.pricer.items.count
        self.started = time.monotonic()
        # Clusters are listed once the bound is this near. A few items of each are then in doubt.
        self.reach = min(0.02, self.clusters / count)
        self.noise = self.pricer.noise + 1e-11 * count
        self.proved, self.failures, self.tried = -math.inf, 0, b""
        # The rounds at which the next proof, and the next search for missed columns, may be tried.
        self.next_proof, self.next_search = 0, 2 * WINDOW
        # The exact pricer has been too slow for any slack below this.
        self.least_slack = 0.0
        # When the user should next see a bound. Proving one takes time in proportion to the items.
        wait = (2 + 2e-4 * count) * (5 if node.node.path else 1)
        self.due = self.started + min(wait, share(0.4))
        self.cutoff, self.goal = search.cutoff, capped_float(enough(search) / self.pricer.scale)

    def run(self) -> Branching | None:
        node, master, values = self.node, self.master, []
        for turn in range(MAX_ROUNDS):
            master.solve()
            if not math.isfinite(value := master.value + node.constant):
                raise GaveUp(TOO_WIDE)
            found = node.climb()
            excess = node.excess(found)
            worst, rebate = node.worst(found, excess), node.rebate(found, excess)
            self._look_for_clustering(turn)
            if self.search.finished:
                return None
            values.append(value)
            moved = abs(value - values[-1 - WINDOW]) if turn > 1.5 * WINDOW else math.inf
            bound, gap = node.bound(worst) + rebate, self.goal - value
            stalled = moved < STALL * gap and value - bound < 0.3 * gap and gap > self.reach / 2
            now = _Estimate(turn, value, bound, worst, rebate, moved)
            priced = self._price_if_due(now, stalled)
            if self.proved == math.inf:
                return None
            if priced:
                if not priced.held:
                    self._missed(priced, turn)
                found = Columns.joined(found, priced.found)
                excess, bound = node.excess(found), self._reached(now, priced)
                self.failures += not (priced.held or (node.excess(priced.found) > 0).any())
            if self.failures >= MAX_FAILURES:
                break
            branching = self._branch_if_stuck(replace(now, bound=bound), priced, stalled)
            if branching or self.proved == math.inf:
                return branching
            node.add(found, excess)
            master.advance(value - bound)
            master.center = self.pricer.evened(master.center)
        return self._branch(bound) or self._last_attempt(worst, self.goal - bound + rebate)

    def _missed(self, priced: Priced, turn: int) -> None:
        """The exact pricer has found columns. The dearer it is, the more climbing comes first."""
        dearness = self._rounds_worth(priced) / DEAR_ROUNDS
        self.node.missed(priced.found, 1.3 + dearness)
        self.next_proof = max(self.next_proof, turn + int(min(2 * dearness, WINDOW)))

    def _rounds_worth(self, priced: Priced) -> float:
        """How many rounds of climbing would test as many items."""
        return priced.tests / (self.clusters * self.pricer.size)

    def _branch_if_stuck(
        self, now: _Estimate, priced: Priced | None, stalled: bool
    ) -> Branching | None:
        """Branch once the bound only creeps, or is near a value that has stalled below the goal."""
        gap, behind = self.goal - now.value, min(now.value, self.goal) - now.bound
        creeping = now.turn > CREEP_ROUNDS and behind > max(3 * now.moved, CREEP)
        if (
            priced
            and priced.complete
            and creeping
            and self.master.fractionality > CLEARLY_FRACTIONAL
        ):
            if now.bound > self.proved:
                self._prove(priced)
            return None if self.proved == math.inf else self._branch(now.bound)
        if stalled and behind < 0.4 * gap:
            if branching := self._branch(now.bound):
                return branching
            # The solution is all but integral, so it should be a cheaper clustering.
            self._offer(integral=True)
            self.failures += self.goal - now.value > gap / 2
        return None

    def _price_if_due(self, now: _Estimate, stalled: bool) -> Priced | None:
        """Climbing is cheap, so the exact pricer waits until it has something to show."""
        gap, due = self.goal - now.bound, time.monotonic() >= self.due
        if self.least_slack:
            ripe = now.value - now.bound < self.least_slack < (now.value - self.proved) / 3
            return self._bound(now, 0) if ripe or due else None
        # Where a pass is dear and a gap is allowed, a few more rounds let it be a coarser one.
        early = self.pricer.size > MANY_ITEMS and now.turn < 3 * WINDOW and not due
        if early and now.value - now.bound > (now.value - self.goal) / 4 > self.reach:
            return None
        gap += now.rebate * (gap >= -self._least)
        if gap < self.reach:
            if now.turn < self.next_proof and not due:
                return None
            self.next_proof = now.turn + 2
            return self._close(now.worst, gap)
        if stalled or due:
            return self._bound(now, now.value - 0.4 * (self.goal - now.value))
        if now.turn < self.next_search or now.moved >= max(self.reach, (self.goal - now.value) / 4):
            return None
        # The value has settled, perhaps only because climbing misses some columns.
        slack = max((now.value - now.bound) / 4, abs(self.goal - now.value) / 20, self.reach / 10)
        if priced := self._price(now.worst, slack):
            rest = self._rounds_worth(priced) + 3
            self.next_search = now.turn + int(rest * (4 if priced.held else 0.7))
        return priced

    def _look_for_clustering(self, turn: int) -> None:
        """Read a clustering off the master now and then, and when it is integral and cheaper."""
        master, search, scale, node = self.master, self.search, self.pricer.scale, self.node.node
        doubt = master.fractionality
        integral = master.residual < 1e-6 and doubt < 1e-3
        cost = master.amounts @ master.columns.costs + self.node.constant
        to_beat = capped_float(search.best.cost.high / scale) if search.best else math.inf
        cheaper = cost < to_beat * (1 - 1e-13)
        promising = doubt < 0.1 and master.value + self.node.constant < self.goal - self.reach
        routine = turn % WINDOW == WINDOW - 1 and (promising or turn < WINDOW or not node.path)
        if (integral and cheaper) or routine:
            self._offer(integral)
        self._follow_incumbent()

    def _offer(self, integral: bool) -> None:
        labels = self.node.rounded(self.pricer.rng)
        if labels is not None and labels.tobytes() != self.tried:
            self.tried = labels.tobytes()
            if integral:
                self.search.offer(labels)
            self.suggest(labels)
            self._follow_incumbent()

    def _follow_incumbent(self) -> None:
        search, scale = self.search, self.pricer.scale
        if self.cutoff != search.cutoff:
            self.cutoff, self.goal = search.cutoff, capped_float(enough(search) / scale)
            if search.best and 8 * search.best.cost.high < scale * int(self.pricer.demand.sum()):
                raise Rescaled

    def _price(self, worst: Array, slack: float, depth: float = 0) -> Priced | None:
        """None if it took too long. The next bound is then a coarser one."""
        root, priced, tests = not self.node.node.path, None, self.budget.tests
        # The check takes several times as long, and a user should not wait for ever for a bound.
        seconds = share(1 / (1.5 + self.pricer.check_ratio)) if root else math.inf
        if root and self.proved < 0 and slack < COARSE * self.goal / 2:
            seconds = min(share(0.15), max(FIRST_SECONDS, time.monotonic() - self.started))
        with limited(max(seconds, 0.5)):
            priced = price_exactly(
                self.node, worst, slack / self.clusters, depth, tests, MAX_LISTED
            )
            late = stopped()
        if priced and priced.tests < tests and (priced.complete or not late):
            return priced
        self.least_slack = max(3 * slack, COARSE * self.goal * (self.proved < 0))
        exhausted = priced and priced.tests >= tests and self.proved > 0
        if not stopped() and (exhausted or self.least_slack > self.budget.coarsest * self.goal):
            raise GaveUp(TOO_MANY_BOXES)
        return None

    def _prove(self, priced: Priced) -> None:
        try:
            leaf = leaf_of(self.search, self.node, priced, max(time.monotonic() - self.started, 2))
        except Rejected:
            raise GaveUp(TOO_WIDE) from None
        self.report(leaf)
        if (bound := leaf.proved.bound) >= self.search.cutoff:
            self.proved = math.inf
        else:
            self.proved = max(self.proved, capped_float(Fraction(bound) / self.pricer.scale))

    @property
    def _least(self) -> float:
        """The least slack worth asking for. A bound so far past the goal needs no list."""
        return max(self.reach / 10, 2 * self.noise)

    def _reached(self, now: _Estimate, priced: Priced) -> float:
        """The bound, now that the exact pricer has spoken."""
        return now.bound if priced.held else self.node.bound(np.maximum(now.worst, priced.worst))

    def _close(self, worst: Array, gap: float) -> Priced | None:
        """Try to prove what climbing suggests, with a list of clusters if the bound is short."""
        least = self._least
        if gap < -least:
            priced = self._price(worst, 0.9 * (-gap - self.noise))
        else:
            slack = max(gap / 2, least)
            priced = self._price(worst, slack, max(gap, 0) + slack + self.noise)
        if priced is None:
            return None
        # A pass that has failed still gives a bound, which saves another if one is due.
        if priced.complete and (priced.held or time.monotonic() >= self.due):
            self._prove(priced)
            self.due = max(self.due, 2 * time.monotonic() - self.started)
        if priced.held and priced.complete:
            # If that did not close the node, the checker has rounded more than was allowed for.
            self.noise = 4 * self.noise + least / 4
        if priced.held:
            self.reach, self.failures = self.reach / 4, self.failures + 1
        return priced

    def _bound(self, now: _Estimate, wanted: float) -> Priced | None:
        """Find the columns that climbing misses. Prove the bound if it is due, or as `wanted`."""
        start = time.monotonic()
        slack = max(abs(self.goal - now.bound) * 0.1, self.reach / 10, self.least_slack)
        if (priced := self._price(now.worst, slack)) is None:
            return None
        bound, due = self._reached(now, priced), start >= self.due
        if priced.complete and bound > max(self.proved + 1.5 * slack, 0, 0 if due else wanted):
            self._prove(priced)
            # Only a time limit calls for small steps.
            pressed = 30 * (time.monotonic() - start) > seconds_left()
            self.least_slack *= pressed * (slack > 10 * self.reach) / 10
        if due:
            end = time.monotonic()
            pause = max(10 * (end - start), (end - self.started) / 2, 1)
            self.due = end + min(pause, max(seconds_left() - 3 * (end - start), pause / 5))
        return priced

    def _branch(self, bound: float) -> Branching | None:
        node = self.node
        question = choose_branching(node, self.goal - bound)
        if question is None and (labels := node.rounded(self.pricer.rng)) is not None:
            question = broken_pair(node.node, labels)
        if question is None:
            return None
        warm = node.warm()
        return Branching(question, warm, warm.nbytes)

    def _last_attempt(self, worst: Array, gap: float) -> Branching | None:
        node = self.node
        if gap > self.reach:
            self._close(worst, gap)
        if self.proved == math.inf or self.search.finished:
            return None
        if len(node.node.firsts) > FEW_GROUPS or not (leaf := exhaust(self.search, node.node)):
            raise GaveUp("too many clusters are nearly as good as the best")
        self.report(leaf)
        return None
