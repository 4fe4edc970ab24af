"""Branch and price over centres: set up each node's pricer and master for the engine."""

import math
import threading
import time
from fractions import Fraction
from functools import partial

from ccexact.checker.centers.items import Items
from ccexact.checker.centers.regions import SITES
from ccexact.checker.dual.centers import regions_of
from ccexact.checker.node import Node
from ccexact.model.ceiling import ceiling
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited
from ccexact.solvers.colgen.boxes import BoxPricer, principal_axes
from ccexact.solvers.colgen.pricer import Pricer
from ccexact.solvers.colgen.restricted import Restricted, Warm
from ccexact.solvers.colgen.rounds import PricingBudget, Rescaled, Rounds
from ccexact.solvers.colgen.sites import SitePricer
from ccexact.solvers.engine.closing import count_branching
from ccexact.solvers.engine.executors import one_blas_thread
from ccexact.solvers.engine.nodes import Branching, Explore, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.heuristics.start import good_clustering, suggest

# The first local search is short, since the master soon suggests better clusterings.
EFFORT = 5
MAX_TRIALS = 250
# From so many seconds on, a tree gives this share of its time to more local search.
SEARCH_AFTER, SEARCH_SHARE = 4, 0.15


def branch_and_price(search: Search, budget: PricingBudget) -> None:
    with one_blas_thread():
        good_clustering(search, _first_effort(search.problem))
        if not search.finished:
            branch_and_bound(search, partial(_prepare, budget))


def _first_effort(problem: Problem) -> int:
    return max(min(EFFORT, MAX_TRIALS // max(cluster_counts(problem).stop - 1, 1)), 1)


def _prepare(budget: PricingBudget, search: Search) -> Explore:
    return _Prover(search, budget).explore


class _Prover:
    def __init__(self, search: Search, budget: PricingBudget) -> None:
        self.search, self.problem, self.budget = search, search.problem, budget
        self._pricers: dict[object, Pricer] = {}
        self._started, self._searching = time.monotonic(), threading.Lock()
        self._effort, self._searched = _first_effort(self.problem), 0.0

    def explore(self, node: Node, warm: Warm | None, report: Report) -> Branching | None:
        if branching := count_branching(node):
            return branching
        self._search_further()
        while not self.search.finished:
            best, scale = self.search.best, self._scale(node)
            if warm and scale / 2 <= warm.scale <= scale * 2:
                scale = warm.scale
            restricted = Restricted(node, self._pricer(node, scale))
            restricted.start(warm, best.labels if best else None)
            try:
                return Rounds(self.search, restricted, report, self._suggest, self.budget).run()
            except Rescaled:
                warm = None
        return None

    def _search_further(self) -> None:
        """A tree that takes long may well be looking for a better clustering."""
        start = time.monotonic()
        spare = SEARCH_SHARE * (start - self._started - SEARCH_AFTER) - self._searched
        if spare > 0 and self._searching.acquire(blocking=False):
            self._effort, best = self._effort + 1 + self._effort // 2, self.search.best
            with limited(SEARCH_SHARE * (start - self._started)):
                good_clustering(self.search, self._effort)
            # A search that finds nothing counts threefold, which puts off the next.
            self._searched += (time.monotonic() - start) * (3 if self.search.best is best else 1)
            self._searching.release()

    def _scale(self, node: Node) -> Fraction:
        """The power of two nearest to what a typical item costs."""
        best = self.search.best
        cost = best.cost.high if best else Fraction(ceiling(self.problem) or 1, node.count[0])
        size = cost / int(Items(node).demand.sum())
        return Fraction(2) ** round(math.log2(size.numerator) - math.log2(size.denominator))

    def _pricer(self, node: Node, scale: Fraction) -> Pricer:
        """Nodes that differ only in their regions share a pricer's tables."""
        key = tuple(x for x in node.path if x[0].question != "region")
        known = self._pricers.get(key)
        if known is None or known.scale != scale:
            if self.problem.objective.name in SITES:
                known = SitePricer(Items(node), scale)
            else:
                # Another machine may have found other axes, and the regions keep to those.
                asked = [region.axes for region, _, _ in regions_of(node)]
                axes = asked[0] if asked else principal_axes(self.problem)
                known = BoxPricer(Items(node), scale, axes)
            self._pricers = {x: old for x, old in self._pricers.items() if not x} | {key: known}
        # Below the root, the other jobs have nodes of their own.
        return known.for_node(
            self.search.seed, len(node.path), 1 if node.path else self.search.jobs
        )

    def _suggest(self, labels: Array) -> None:
        # The last clusters may have been left without a row.
        k = max(int(labels.max()) + 1, cluster_counts(self.problem).start)
        suggest(self.search, labels, k)
