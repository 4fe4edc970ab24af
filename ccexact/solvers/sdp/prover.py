"""Bound one node: solve its relaxation round by round, until it closes or stalls."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import ClassVar, Protocol

from numpy.linalg import LinAlgError

from ccexact.checker.node import Node
from ccexact.checker.tree import cost_step
from ccexact.model.numbers import Array
from ccexact.solvers.engine.executors import one_blas_thread
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.nodes import Branching, Explore, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.enumeration.duplicates import enumerate_duplicates
from ccexact.solvers.enumeration.partitions import exhaust
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.sdp.branching import choose_branching, follow_up, tie_branching
from ccexact.solvers.sdp.cuts import Cuts, separate
from ccexact.solvers.sdp.incumbents import Incumbents
from ccexact.solvers.sdp.relaxation import Dual, MatrixRelaxation
from ccexact.solvers.sdp.warm import Warm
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


class Engine(Protocol):
    """A solver of the relaxation."""

    # New cuts in a round, for each group, and the rounds over which progress is judged.
    cuts_per_group: ClassVar[int]
    window: ClassVar[int]
    excluded: list[Array]

    def __init__(self, search: Search, relaxation: MatrixRelaxation, warm: Warm | None) -> None: ...
    def exclude(self, excluded: Sequence[Array]) -> None: ...
    def add_cuts(self, cuts: Cuts) -> None: ...
    def advance(self) -> float: ...
    def solution(self) -> Array: ...
    def dual(self) -> Dual: ...
    def warm(self) -> Warm: ...


def prove(
    search: Search,
    engine: type[Engine],
    heuristic: Callable[[Search], None] | None = None,
    branching: bool = True,
) -> None:
    """Find clusterings by local search and `heuristic`, then close the tree with the engine."""
    with one_blas_thread():
        Incumbents(search).find(effort=20)
        prove_spectral_bound(search)
        if heuristic and not search.finished:
            heuristic(search)
        if branching:
            branch_and_bound(search, partial(_prepare, engine))
        elif not search.finished:
            search.nodes += 1
            _explore_root(search, engine)


def bound_root(search: Search, engine: type[Engine]) -> None:
    """The same with little local search and no branching."""
    Incumbents(search).find(effort=2)
    _explore_root(search, engine)


def _explore_root(search: Search, engine: type[Engine]) -> None:
    _prepare(engine, search)(Node(search.problem), None, lambda leaf: search.prove([leaf]))


def _prepare(engine: type[Engine], search: Search) -> Explore:
    geometry = Geometry.of(search.problem)
    return _Prover(search, geometry, Incumbents(search), engine).explore


@dataclass(frozen=True)
class _Prover:
    search: Search
    geometry: Geometry
    incumbents: Incumbents
    engine: type[Engine]

    def explore(self, node: Node, warm: Warm | None, report: Report) -> Branching | None:
        search = self.search
        if warm and (disjunction := follow_up(node)):
            return Branching(disjunction, warm, warm.nbytes)
        disjunction = None
        if len(node.groups) > node.count[0] + 1 and self.geometry.ceiling:
            scale = min(search.best.cost.high if search.best else math.inf, self.geometry.ceiling)
            relaxation = MatrixRelaxation(self.geometry, node, Fraction(scale))
            engine = self.engine(search, relaxation, warm)
            # The bound cannot pass a crowd of ties, so such a node gets only a short try.
            tied = tie_branching(node, search.best.labels) if search.best else None
            rounds = engine.window if tied else MAX_ROUNDS
            try:
                if self._bound(relaxation, engine, rounds, report) or search.finished:
                    return None
            except LinAlgError:
                # That costs only this node's bound. Its children start afresh.
                engine = self.engine(search, relaxation, None)
            leaf = exhaust(search, node, budget=5000) if len(node.groups) <= FEW_GROUPS else None
            if not (leaf or node.path):
                leaf = enumerate_duplicates(search, self.geometry)
            if leaf:
                report(leaf)
                return None
            blocks = relaxation.blocks_in(engine.solution() * relaxation.to_z)
            disjunction = tied or choose_branching(relaxation, blocks)
        if disjunction is None:
            if leaf := exhaust(search, node):
                report(leaf)
            return None
        warm = engine.warm()
        return Branching(disjunction, warm, warm.nbytes)

    def _goal(self, relaxation: MatrixRelaxation) -> float:
        """The value that closes the node, in the relaxation's units."""
        cutoff = self.search.cutoff
        if not isinstance(cutoff, Fraction):
            return 1.001 * float(self.geometry.ceiling / relaxation.scale)
        if step := cost_step(self.search.problem):
            cutoff = (math.ceil(cutoff / step) - 1) * step
        return float(cutoff / relaxation.scale) + 1e-9

    def _bound(
        self,
        relaxation: MatrixRelaxation,
        engine: Engine,
        rounds: int,
        report: Report,
    ) -> bool:
        """Whether the node was closed."""
        search, node = self.search, relaxation.node
        patience = TYPE_PATIENCE if len(relaxation.blocks) > 1 else PATIENCE
        history: list[float] = []
        primals: list[float] = []
        certified, next_check = 0.0, time.monotonic() + 0.3
        while not search.finished:
            excluded = self.incumbents.to_exclude(relaxation)
            if list(map(id, excluded)) != list(map(id, engine.excluded)):
                engine.exclude(excluded)
            value = engine.advance()
            blocks = relaxation.blocks_in(engine.solution() * relaxation.to_z)
            self.incumbents.round(relaxation, blocks)
            goal = self._goal(relaxation)
            history.append(max([value, *history[-1:]]))
            primals.append(relaxation.cost_of(engine.solution()))
            stalled = len(history) >= rounds or _stalled(
                history, primals, goal, engine.window, patience
            )
            start = time.monotonic()
            if value >= goal or stalled or (start >= next_check and value > certified):
                leaf = CheckedLeaf(node, relaxation.leaf(engine.dual(), engine.excluded))
                report(leaf)
                if leaf.proved.bound >= search.cutoff:
                    return True
                certified, next_check = value, start + 0.3 + 20 * (time.monotonic() - start)
            if stalled:
                break
            limit = engine.cuts_per_group * len(node.groups)
            engine.add_cuts(
                separate(blocks, relaxation.roots, relaxation.shares, limit, len(history))
            )
        return False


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
