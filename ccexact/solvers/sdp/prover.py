"""Bound one node: solve its relaxation round by round, until it closes or stalls."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import ClassVar, Protocol

from numpy.linalg import LinAlgError

from ccexact.checker.node import Node
from ccexact.checker.tree import cost_step
from ccexact.model.ceiling import ceiling
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans
from ccexact.model.stopping import limited, seconds_left
from ccexact.solvers.engine.executors import one_blas_thread
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.nodes import Branching, Explore, GaveUp, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.enumeration.duplicates import enumerate_duplicates
from ccexact.solvers.enumeration.partitions import exhaust
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.sdp.branching import choose_branching, follow_up, tie_branching
from ccexact.solvers.sdp.cuts import Cuts, separate
from ccexact.solvers.sdp.incumbents import Incumbents
from ccexact.solvers.sdp.relaxation import Dual, MatrixRelaxation
from ccexact.solvers.sdp.warm import WarmStart
from ccexact.solvers.spectral import prove_spectral_bound

# A node branches once it would take more windows of rounds than this to close at its pace.
# Branching on a cluster type gains far more than on a pair, so it comes sooner.
PATIENCE = 6.0
TYPE_PATIENCE = 0.7
# The share of the gap by which the relaxation's value must miss the goal to count as short of it.
SHORT = 0.3
MAX_ROUNDS = 300
# With this few groups, a short enumeration often ends a node that the bound could not.
FEW_GROUPS = 14
# Processor seconds to write and check a leaf, for each entry of the matrices.
CHECK_SECONDS = 1e-6


class RelaxationSolver(Protocol):
    """A solver of the relaxation."""

    # New cuts in a round, for each group, and the rounds over which progress is judged.
    cuts_per_group: int
    window: ClassVar[int]
    excluded: list[Array]

    def __init__(
        self, search: Search, relaxation: MatrixRelaxation, warm: WarmStart | None
    ) -> None: ...
    def exclude(self, excluded: Sequence[Array]) -> None: ...
    def add_cuts(self, cuts: Cuts) -> None: ...
    def advance(self) -> float: ...
    def solution(self) -> Array: ...
    def dual(self) -> Dual: ...
    def warm(self) -> WarmStart: ...


def prove(
    search: Search,
    solver: type[RelaxationSolver],
    heuristic: Callable[[Search], None] | None = None,
    branching: bool = True,
) -> None:
    """Find clusterings by local search and `heuristic`, then close the tree with the solver."""
    with one_blas_thread():
        Incumbents(search).find(effort=20)
        prove_spectral_bound(search)
        if heuristic and not search.finished:
            heuristic(search)
        if branching:
            branch_and_bound(search, partial(_prepare, solver))
        elif not search.finished:
            search.nodes += 1
            with suppress(GaveUp):
                _prepare(solver, search)(Node(search.problem), None, lambda x: search.prove([x]))


def _prepare(solver: type[RelaxationSolver], search: Search) -> Explore:
    geometry, most = Geometry.of(search.problem), ceiling(search.problem) or Fraction(0)
    return _Prover(search, geometry, most, Incumbents(search), solver).explore


@dataclass(frozen=True)
class _Prover:
    search: Search
    geometry: Geometry
    ceiling: Fraction
    incumbents: Incumbents
    solver: type[RelaxationSolver]

    def explore(self, node: Node, warm: WarmStart | None, report: Report) -> Branching | None:
        search = self.search
        if warm and (disjunction := follow_up(node)):
            return Branching(disjunction, warm, warm.nbytes)
        disjunction = None
        if len(node.groups) > node.count[0] + 1 and self.ceiling:
            scale = min(search.best.cost.high if search.best else math.inf, self.ceiling)
            relaxation = MatrixRelaxation(self.geometry, node, Fraction(scale))
            solver = self.solver(search, relaxation, warm)
            # The bound cannot exclude many ties, so such a node gets only a short try.
            tied = tie_branching(node, search.best.labels) if search.best else None
            rounds = solver.window if tied else MAX_ROUNDS
            try:
                if self._bound(relaxation, solver, rounds, report) or search.finished:
                    return None
            except LinAlgError:
                # That costs only this node's bound. Its children start afresh.
                solver = self.solver(search, relaxation, None)
            leaf = exhaust(search, node, budget=5000) if len(node.groups) <= FEW_GROUPS else None
            if not (leaf or node.path) and node.problem.objective == KMeans():
                leaf = enumerate_duplicates(search, self.geometry)
            if leaf:
                report(leaf)
                return None
            blocks = relaxation.z_blocks(solver.solution())
            disjunction = tied or choose_branching(relaxation, blocks)
        if disjunction is None:
            if leaf := exhaust(search, node):
                report(leaf)
            return None
        warm = solver.warm()
        return Branching(disjunction, warm, warm.nbytes)

    def _goal(self, relaxation: MatrixRelaxation) -> float:
        """The value that closes the node, in the relaxation's units."""
        cutoff = self.search.cutoff
        if not isinstance(cutoff, Fraction):
            return 1.001 * float(self.ceiling / relaxation.scale)
        if step := cost_step(self.search.problem):
            cutoff = (math.ceil(cutoff / step) - 1) * step
        return float(cutoff / relaxation.scale) + 1e-9

    def _bound(
        self, relaxation: MatrixRelaxation, solver: RelaxationSolver, rounds: int, report: Report
    ) -> bool:
        """Whether the node was closed."""
        search, node = self.search, relaxation.node
        patience = TYPE_PATIENCE if len(relaxation.blocks) > 1 else PATIENCE
        history: list[float] = []
        primals: list[float] = []
        checks = _CheckSchedule(len(relaxation.costs))
        while not search.finished:
            excluded = self.incumbents.to_exclude(relaxation)
            if list(map(id, excluded)) != list(map(id, solver.excluded)):
                solver.exclude(excluded)
            with limited(checks.seconds_to_last()):
                value = solver.advance()
            blocks = relaxation.z_blocks(solver.solution())
            self.incumbents.round(relaxation, blocks)
            goal = self._goal(relaxation)
            history.append(max([value, *history[-1:]]))
            primals.append(relaxation.cost_of(solver.solution()))
            stalled = len(history) >= rounds or _stalled(
                history, primals, goal, solver.window, patience
            )
            if checks.due(value) or value >= goal or stalled:
                with checks.timed(value):
                    loss = (goal - value) / 50 if value < goal else (value - goal) / 2
                    leaf = CheckedLeaf(node, relaxation.leaf(solver.dual(), solver.excluded, loss))
                    report(leaf)
                    if leaf.proved.bound >= search.cutoff:
                        return True
            if stalled or search.finished:
                break
            if checks.last_done and checks.reserve > 1:
                # Nothing more could be checked in time, and one more round would overrun it.
                raise GaveUp("the time limit came before a proof")
            limit = solver.cuts_per_group * len(node.groups)
            solver.add_cuts(
                separate(blocks, relaxation.roots, relaxation.shares, limit, len(history))
            )
        return False


class _CheckSchedule:
    """When to turn multipliers into a proved bound: now and then, and just before the time ends."""

    def __init__(self, entries: int) -> None:
        self.started, self.used = time.monotonic(), time.thread_time()
        self.work, self.value = CHECK_SECONDS * entries, 0.0
        self.next = self.started + min(0.3 + 10 * self.work, seconds_left() / 2)
        self.last_done, self.round, self.round_start = False, 0.0, self.started

    @property
    def reserve(self) -> float:
        """A safe time for one check, given the share of a processor that this thread gets."""
        load = (time.monotonic() - self.started + 0.1) / (time.thread_time() - self.used + 0.1)
        # The spectra that a leaf needs cost up to half a round.
        return 1.5 * self.work * max(load, 1) + self.round / 2

    def seconds_to_last(self) -> float:
        """The time limit of a round that starts now."""
        self.round_start = time.monotonic()
        return math.inf if self.last_done else max(seconds_left() - self.reserve, self.work / 2)

    def due(self, value: float) -> bool:
        self.round = time.monotonic() - self.round_start
        last = not self.last_done and seconds_left() <= 1.2 * self.reserve
        self.last_done |= last
        return (last or time.monotonic() >= self.next) and value > self.value

    @contextmanager
    def timed(self, value: float) -> Iterator[None]:
        start, used = time.monotonic(), time.thread_time()
        with limited(overtime=min(self.reserve, 1)):
            yield
        self.work, self.value = time.thread_time() - used, value
        self.last_done |= seconds_left() < 1.5 * self.reserve
        self.next = start + 0.3 + 20 * (time.monotonic() - start)


def _stalled(
    bounds: list[float], primals: list[float], goal: float, window: int, patience: float
) -> bool:
    """Whether the bound has slowed down, with the relaxation's own value short of the goal.

    While that value is near the goal, the solver is merely unconverged and gets longer.
    """
    gap = abs(goal - bounds[-1])
    short = max(primals[-window // 2 :]) < goal - SHORT * gap
    rounds, patience = (window, patience) if short else (4 * window, PATIENCE)
    # Floats cannot close a gap as small as the constant.
    return len(bounds) > rounds and bounds[-1] - bounds[-1 - rounds] <= gap / patience + 1e-8
