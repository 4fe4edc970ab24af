"""Bisect over the levels: first on a sample of the rows, and then with all constraints."""

import math
from contextlib import suppress
from fractions import Fraction

from ccexact.checker.fields import Rejected, TooLarge, get
from ccexact.checker.node import Node
from ccexact.checker.programs.steps import big_integer
from ccexact.model.objectives.metric import KCenter, level_term
from ccexact.model.stopping import limited
from ccexact.solvers.covering.colorings import Colorings
from ccexact.solvers.covering.covers import Covers
from ccexact.solvers.covering.fitting import fit
from ccexact.solvers.covering.sample import MANY_ROWS, Leaf, Sampled, key_of
from ccexact.solvers.covering.whole import WholeClusterings
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.engine.nodes import Report
from ccexact.solvers.engine.search import Incumbent, Search
from ccexact.solvers.heuristics.start import good_clustering

# Local search bisects until the keys are within one part in this many.
PRECISION = 150
# The first tree for the optimum may have this many nodes, and each later one `GROWTH` times more.
NODES, GROWTH = 1000, 4
# The share of a time limit for those trees. The rest raises the bound by lower levels.
TIME_SHARE = 0.85
# With no more rows, the program for whole clusterings finds one as soon as a heuristic would.
FEW_ROWS = 40


def close_node(search: Search, node: Node, report: Report) -> None:
    Levels(search, node, report).run()


class Levels:
    """No clustering of the node is below `low`, as `proof` shows."""

    def __init__(self, search: Search, node: Node, report: Report) -> None:
        self.search, self.node, self.report, self.problem = search, node, report, node.problem
        centered = self.problem.objective == KCenter()
        self.relaxed: Sampled = (Covers if centered else Colorings)(search, node)
        self.low: float = 0
        self.proof: Leaf | None = None
        self._priced: tuple[Incumbent | None, int | None] = None, None
        self.fitted: int | None = -1

    def run(self) -> None:
        search = self.search
        with suppress(Rejected):
            saved = search.checkpoint.load(["level", self.node.path])
            self._prove(saved, big_integer(get(saved, "level")))
        if not search.checkpoint.load(["whole", self.node.path]):
            self._relax()
        self._settle_constraints()

    def _relax(self) -> None:
        search, relaxed = self.search, self.relaxed
        relaxed.resume()
        relaxed.start()
        if relaxed.high is None:
            self._refute(None, math.inf)
        with suppress(TooLarge):
            if not self.low and (packed := relaxed.packing()):
                self._prove(*packed)
        if search.checkpoint.load(["bisected", self.node.path]) != str(self._high):
            self._bisect()
        self._fit()
        nodes = NODES
        while self._unsettled:
            level = self._high
            search.checkpoint.save(["bisected", self.node.path], str(level))
            with limited(share(TIME_SHARE)) as stop:
                self._refute(self._level_to_refute(level), nodes)
            late = stop.left() <= 0
            if self._unsettled and (late or self._high == level):
                self._raise_bound(NODES * GROWTH**4 if late else nodes // 20)
                nodes *= GROWTH
                # A reason says that some limit on size was reached, which more nodes do not lift.
                if late or search.reason:
                    break
            elif level is not None and (level - (self._high or 0)) * PRECISION > level:
                self._bisect()
            self._fit()

    @property
    def _high(self) -> int | None:
        """The relaxation has a solution with this key."""
        return min((x for x in (self.relaxed.high, self._reached) if x is not None), default=None)

    @property
    def _reached(self) -> int | None:
        """The key of the best clustering."""
        if (best := self.search.best) and best is not self._priced[0]:
            self._priced = best, key_of(self.problem, best.labels)
        return self._priced[1]

    @property
    def _unsettled(self) -> bool:
        return not self.search.finished and (high := self._high) is not None and self.low < high

    def _level_to_refute(self, level: int | None) -> int | None:
        """The level, or a lower one that would settle what was asked."""
        if level is None or not isinstance(cutoff := self.search.cutoff, Fraction):
            return level
        power = 1 if self.problem.rational_distances else 2
        enough = math.floor((cutoff / level_term(self.problem, 1)[0]) ** power) + 1
        return min(level, max(enough, int(self.low) + 1))

    def _refute(self, level: int | None, nodes: float) -> bool:
        """Whether the relaxation is refuted at this level."""
        try:
            leaf = self.relaxed.refute(level, nodes)
        except TooLarge as error:
            self.search.reason = f"a proof would take {error}"
            return False
        if leaf:
            self._prove(leaf, level)
        return bool(leaf)

    def _prove(self, leaf: Leaf, level: int | None) -> None:
        best = self.search.best
        if best and level is not None and level >= (self._reached or 0):
            leaf = leaf | {"except": [best.labels.tolist()]}
        self.report(leaf)
        self.low, self.proof = math.inf if level is None else level, leaf
        if level is not None:
            self.search.checkpoint.save(["level", self.node.path], leaf)

    def _bisect(self) -> None:
        """Come near the optimum by local search, and prove the levels that one LP refutes."""
        many = self.problem.n > MANY_ROWS
        if many and not self.low and (high := self._high):
            # Farthest first is within twice the optimum, which its few rows show at little cost.
            self._refute(high // (2 if self.problem.rational_distances else 4) + 1, 1)
        floor = self.low
        while self._unsettled and (high := self._high) is not None:
            floor = self.low if floor >= high else floor
            if (high - floor) * PRECISION * (10 if many else 1) <= high or high - floor <= 1:
                break
            level = (int(floor) + high + 1) // 2
            self._refute(level, 0 if many and self.low else 1)
            if not self.relaxed.beats(level):
                floor = level
        # Among many rows the levels above got no proof, and the tree for the optimum may not end.
        for percent in (93, 80) if many else ():
            if self._unsettled and 4 * self.low < 3 * (best := self._high or 0):
                self._refute(best * percent // 100 + 1, 1)

    def _raise_bound(self, nodes: int) -> None:
        """Raise the bound by levels whose trees are small."""
        ceiling, budget = self._high or 0, 1
        while self._unsettled and budget <= nodes:
            ceiling = min(ceiling, self._high or 0)
            if (ceiling - self.low) * 3 * PRECISION <= ceiling or ceiling - self.low <= 1:
                ceiling, budget = self._high or 0, budget * 8
                continue
            level = int(self.low) + (ceiling - int(self.low) + 2) // 3
            if not self._refute(level, budget):
                ceiling = level - 1

    def _fit(self) -> None:
        """Turn a new solution of the relaxation into clusterings that meet all constraints."""
        search, relaxed = self.search, self.relaxed
        if search.best and self._reached == self._high and not self.problem.penalties:
            return
        few = self.problem.n <= FEW_ROWS and not self.problem.penalties
        if few or relaxed.high == self.fitted or self.low == math.inf:
            return
        first, self.fitted = self.fitted == -1, relaxed.high
        if relaxed.high is not None:
            with limited(share(0.3)):
                fit(relaxed, relaxed.centers, relaxed.labels)
        enough = self.problem.sites or (search.best and self.problem.n < 200)
        if first and not (enough or search.finished):
            with limited(share(0.3)):
                good_clustering(search)

    def _settle_constraints(self) -> None:
        """Go on with the programs for whole clusterings, if the bounds have not met."""
        search, whole = self.search, None
        while not search.finished and self.low < math.inf:
            best, high = search.best, self._reached
            if best and high is not None and self.low >= high and not self.problem.penalties:
                if self.proof and self.proof.get("except") != [best.labels.tolist()]:
                    self._prove(self.proof, int(self.low))
                return
            if best and self.problem.penalties:
                search.reason = "the bound leaves out the penalties"
                return
            whole, level = whole or WholeClusterings(search, self.node), None
            search.checkpoint.save(["whole", self.node.path], True)
            if high is not None:
                low, top = whole.levels.searchsorted([self.low, high])
                level = int(whole.levels[(low + top + 1) // 2])
            if leaf := whole.refute(level):
                self._prove(leaf, level)
            elif search.best is best:
                return
