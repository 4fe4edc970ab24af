"""Branch and bound on a set cover. The subtrees of a large one are shared among threads."""

from collections import deque
from fractions import Fraction
from typing import TypeAlias

from ccexact.checker.fields import Step
from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.numbers import Array
from ccexact.solvers.engine.executors import in_threads
from ccexact.solvers.engine.search import Search
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.lp.relaxation import Relaxation
from ccexact.solvers.lp.tree import Choose, Tree

PROBES = 8
# From this many entries on, HiGHS takes most of the time, and it leaves other threads free.
MANY_ENTRIES = 20_000
# The subtrees at this depth are shared out.
DEPTH = 4

Visit: TypeAlias = tuple[list[BinaryProgram], Relaxation] | None


class CoverTree(BranchAndCut):
    """Shows that more than `most` columns are needed, or ends with as few in `best`."""

    def __init__(
        self,
        search: Search,
        choose: Choose,
        most: int,
        nodes: float,
        top: "CoverTree | None" = None,
    ) -> None:
        super().__init__(search, choose, take=lambda ones: True)
        self.most, self.budget, self.probes = most, nodes, PROBES if nodes > 1 else 1
        self.top = top
        # If subtrees are put off: the depth of each waiting node, and where their steps belong.
        self._depths: list[int] = []
        self._later: deque[tuple[int, BinaryProgram]] = deque()

    def steps(self, program: BinaryProgram) -> list[Step] | None:
        """The proof, if it is finished."""
        # A checkpoint has room for the steps of one tree.
        shared = self.search.jobs > 1 and not self.search.checkpoint
        self._depths = [0] * (shared and len(program.row) >= MANY_ENTRIES)
        if (fields := self.run(program)) is None:
            return None
        steps: list[Step] = fields["steps"]
        wanted, parts = len(self._later), dict[int, list[Step]]()

        def work() -> None:
            while not self.finished:
                try:
                    ticket, part = self._later.popleft()
                except IndexError:
                    return
                tree = CoverTree(self.search, self.choose, self.most, self.budget, self)
                if found := tree.run(part):
                    parts[ticket] = found["steps"]

        in_threads(work, min(self.search.jobs, wanted))
        if len(parts) < wanted:
            return None
        return [x for place, step in enumerate(steps) for x in parts.get(place, [step])]

    @property
    def cutoff(self) -> Fraction:
        return Fraction(self.most + 1)

    @property
    def finished(self) -> bool:
        return super().finished or bool(self.top and self.top.finished)

    def offer(self, program: BinaryProgram, ones: Array | None) -> None:
        self._least = self.cutoff
        Tree.offer(self, program, ones)
        if self.best is not None:
            top = self.top or self
            top.best, top.taken = self.best, True

    def _visit(self, program: BinaryProgram, lp: Relaxation) -> Visit:
        if self.top:
            self.top.nodes += 1
        if not self._depths:
            return super()._visit(program, lp)
        if (depth := self._depths.pop()) == DEPTH:
            self._later.append((len(self.journal.steps), program))
            self.journal.append({"step": "later"})
            return [], lp
        if visit := super()._visit(program, lp):
            self._depths += [depth + 1] * len(visit[0])
        return visit

    def _branch_blindly(self, program: BinaryProgram, lp: Relaxation) -> Visit:
        if program.cost[program.low].sum() > self.most:
            self.record({"step": "bound", "rows": [], "multipliers": [], "exponent": 0})
            return [], lp
        return super()._branch_blindly(program, lp)
