"""Branch and cut that offers clusterings to a search, and writes the steps of a proof."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.checker.fields import Rejected, Step
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.steps import take_step
from ccexact.checker.tree import Bound
from ccexact.model.clustering import compare, violations
from ccexact.model.numbers import Array
from ccexact.solvers.engine.search import Search
from ccexact.solvers.lp.journal import Journal
from ccexact.solvers.lp.relaxation import TOLERANCE, Relaxation, Solution, float_answer
from ccexact.solvers.lp.tree import Choose, Tree, fractional, single_columns

# The search stops with the bound that it has when its proof holds this many numbers.
MAX_NUMBERS = 15_000_000
PROBES = 4
HEURISTIC_NODES = 100
# A bound this near the cutoff suggests that what is left ties with the best clustering.
TIE = Fraction(1, 10**6)


class BranchAndCut(Tree):
    """Raise the bound of a program to the search's cutoff or to `enough`, whichever is less.

    `take` gets each solution in place of the search. If it returns True, the work ends unproved.
    """

    def __init__(
        self,
        search: Search,
        choose: Choose = single_columns,
        cuts: bool = False,
        enough: Bound = math.inf,
        take: Callable[[Array], bool] | None = None,
    ) -> None:
        super().__init__(choose, cuts, 1 if take else PROBES)
        self.search, self.enough, self.take = search, enough, take
        # Clusterings whose cost cannot be told from the best one's.
        self.undecided: list[Array] = []
        self.numbers = self.ties = 0
        self.taken = False
        # The work ends unproved after this many nodes.
        self.budget = math.inf

    def run(self, program: BinaryProgram) -> dict[str, Any] | None:
        """The fields of a leaf, or None."""
        return self._prove(program, self.start(program, program.high))

    def deepen(self, program: BinaryProgram, wanted: Array) -> Iterator[dict[str, Any]]:
        """The fields of leaves with rising bounds. The relaxation starts with `wanted` columns.

        Each round has a higher `enough`, so a poor first clustering cannot blow up the tree.
        """
        lp = self.start(program, wanted)
        solution, best = lp.solve(program), self.search.best
        step = reached = Fraction(0)
        if solution and solution.x is not None:
            yield self._fields([{"step": "bound", **solution.fields()}])
            reached = program.bound(solution.pricing(program))
            if best and len(fractional(solution.x)):
                step = max((best.cost.high - reached) / 4, reached / 200)
        mark, previous = lp.mark(), 0
        while reached < self.search.cutoff:
            reached += step
            last = not step or reached + step / 2 >= self.search.cutoff
            self.enough, before = math.inf if last else reached, self.nodes
            lp.restore(mark)
            if (fields := self._prove(program, lp)) is not None:
                yield fields
            if fields is None or last:
                return
            if self.nodes - before > 8 * previous + 20:
                step /= 2
            previous = self.nodes - before

    def start(self, program: BinaryProgram, wanted: Array) -> Relaxation:
        self._seen = np.zeros(len(program.cost), bool)
        return super().start(program, wanted)

    def _prove(self, program: BinaryProgram, lp: Relaxation) -> dict[str, Any] | None:
        self.journal, self.numbers = Journal(self.search.checkpoint, program, self.enough), 0
        if self.descend(self._replay(program), lp) and not self.taken:
            return self._fields(self.journal.steps)
        if self.numbers > MAX_NUMBERS:
            self.search.reason = "the proof grew too large to keep"
        return None

    def _replay(self, program: BinaryProgram) -> list[BinaryProgram]:
        """Take an earlier run's steps for as long as they hold. Returns the parts that are left."""
        waiting, self.journal.replaying = [program], True
        for step in self.journal.saved():
            if not waiting or self.finished:
                break
            if step == {"step": "point"} and self.is_point(waiting[-1]):
                self.close_point(waiting.pop())
            elif (children := self._try(waiting[-1], step)) is not None:
                waiting[-1:] = reversed(children)
            else:
                break
        self.journal.replaying = False
        return waiting

    def _try(self, program: BinaryProgram, step: Step) -> list[BinaryProgram] | None:
        """Take the step if it loses no solution below the cutoff."""
        try:
            bound, children = take_step(program, step, self._excluded())
        except Rejected:
            return None
        if bound < self.cutoff:
            return None
        self.record(step)
        return children

    def _fields(self, steps: list[Step]) -> dict[str, Any]:
        return {"steps": steps, "except": [labels.tolist() for labels in self._excluded()]}

    def _excluded(self) -> list[Array]:
        best = self.search.best
        return ([] if best is None or self.take else [best.labels]) + self.undecided

    @property
    def cutoff(self) -> Bound:
        return math.inf if self.take else min(self.search.cutoff, self.enough)

    @property
    def finished(self) -> bool:
        spent = self.nodes > self.budget or self.numbers > MAX_NUMBERS
        return self.taken or spent or self.search.finished

    def record(self, step: Step, solution: Solution | None = None) -> None:
        step = {**step, **solution.fields()} if solution else step
        self.journal.append(step)
        self.numbers += 10 + sum(len(x) for x in step.values() if isinstance(x, list))
        self.search.nodes += step["step"] not in ("tighten", "cut")

    def offer(self, program: BinaryProgram, ones: Array | None) -> None:
        if ones is None:
            return
        self._seen |= ones
        if self.take:
            self.taken = self.taken or self.take(ones)
        elif (labels := program.labels(ones)) is not None:
            self.search.offer(labels)

    def improve(self, lp: Relaxation, x: Array) -> None:
        """Ever more rarely, let HiGHS combine the columns that relaxations have used."""
        self._seen |= x > TOLERANCE
        if not self.take and self.nodes in (1, 300, 3000, 30000):
            root, wanted = self.root, self._seen.copy()
            wanted[root.child] |= wanted[root.parent] & lp.holds()[root.child]
            if self.search.best is None or self.cuts:
                wanted |= lp.holds()
            elif self.nodes == 1:
                return
            self.offer(root, float_answer(root, wanted, HEURISTIC_NODES))

    def is_point(self, program: BinaryProgram) -> bool:
        return program.labels(program.low) is not None

    def close_point(self, program: BinaryProgram) -> None:
        self.offer(program, program.low)
        problem, best, labels = self.search.problem, self.search.best, program.labels(program.low)
        assert labels is not None
        if self.taken:
            return
        if not violations(problem, labels):
            assert best is not None
            self.ties += 1
            if compare(problem, labels, best.labels) is None:
                self.undecided.append(labels)
        self.record({"step": "point"})

    def closes_ties(self, program: BinaryProgram, bound: Fraction, integral: bool) -> bool:
        # A lone optimum is cheaper to branch away than to prove flat.
        tied = bound >= self.cutoff * (1 - TIE) and (self.ties or not integral)
        return bool(tied) and self._try(program, {"step": "flat"}) is not None
