"""Branch and bound over the checker's nodes: the queue, the proof tree, and who bounds a node."""

import contextvars
import heapq
import itertools
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from ccexact.checker.branching import Disjunction, read_branching
from ccexact.checker.dual.empty import is_empty
from ccexact.checker.fields import Rejected, Step
from ccexact.checker.node import Node
from ccexact.checker.tree import MAX_DEPTH, Bound
from ccexact.solvers.engine.executors import WAIT_SECONDS, in_threads
from ccexact.solvers.engine.leaves import checked
from ccexact.solvers.engine.nodes import Branching, Explore, GaveUp, Prepare
from ccexact.solvers.engine.search import Search

# Beyond this many bytes of warm starts, go depth first, which keeps few of them.
WARM_START_BYTES = 400_000_000
# The search stops with the bound that it has when its proof outgrows this.
PROOF_BYTES = 900_000_000


@dataclass(eq=False)
class _Vertex:
    parent: "_Vertex | None"
    leaf: Step = field(default_factory=lambda: {"rule": "zero"})
    own: Bound = Fraction(0)
    # The better of the vertex's own bound and the worse of its children's.
    bound: Bound = Fraction(0)
    disjunction: Disjunction | None = None
    children: tuple["_Vertex", ...] = ()
    size: int = 0


def branch_and_bound(search: Search, prepare: Prepare) -> bool:
    """Explore nodes, lowest bound first, and hand the proof to the search as it improves.

    False if the method gave up.
    """
    tree, local = _Tree(search), prepare(search)
    try:
        # The root runs here, where its bounds show as they come.
        tree.work(local, once=True)
        if tree.waiting and search.cluster:
            from ccexact.solvers.engine.remote import on_cluster

            with on_cluster(search, prepare, local) as (remote, count):
                in_threads(partial(tree.work, remote), count)
        elif tree.waiting:
            in_threads(partial(tree.work, local), search.jobs)
    finally:
        # Its leaves are checked already, so this is quick and need not obey the time limit.
        contextvars.Context().run(search.prove, tree.proof(), saved=True)
    return not tree.abandoned


def forget_tree(search: Search) -> None:
    """Another method takes over, and should not resume the branchings that this one saved."""
    search.checkpoint.save(["branching", ()], None)


class _Tree:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.root = _Vertex(None)
        self.ticket = itertools.count()
        self.waiting: list[tuple[Bound, int, _Vertex, Node, Branching | None]] = [
            (Fraction(0), 0, self.root, Node(search.problem), None)
        ]
        self.busy = self.warm_bytes = self.proof_bytes = 0
        self.abandoned = False
        self.next_proof = 0.0
        self.changed = threading.Condition()

    def work(self, explore: Explore, once: bool = False) -> None:
        while task := self._next():
            try:
                self._visit(explore, *task)
            except GaveUp as error:
                self.search.reason, self.abandoned = str(error) or self.search.reason, True
            finally:
                with self.changed:
                    self.busy -= 1
                    self.changed.notify_all()
            if once:
                return

    def _next(self) -> tuple[Bound, _Vertex, Node, Any] | None:
        while not (self.abandoned or self.search.finished):
            with self.changed:
                if not self.changed.wait_for(lambda: self.waiting or not self.busy, WAIT_SECONDS):
                    continue
                if not self.waiting:
                    break
                if self.warm_bytes > WARM_START_BYTES:
                    task = min(self.waiting, key=lambda task: task[1])
                    self.waiting.remove(task)
                    heapq.heapify(self.waiting)
                else:
                    task = heapq.heappop(self.waiting)
                inherited, _, vertex, node, origin = task
                self.warm_bytes -= origin.warm_bytes // 2 if origin else 0
                self.busy += 1
                return inherited, vertex, node, origin and origin.warm
        return None

    def _visit(
        self, explore: Explore, inherited: Bound, vertex: _Vertex, node: Node, warm: Any
    ) -> None:
        search, report = self.search, partial(self._report, vertex, node)
        if inherited >= search.cutoff:
            return
        if is_empty(node):
            report({"rule": "empty"})
            return
        search.nodes += 1
        branching = self._resumed(vertex, node)
        if branching is None and not (vertex.own and vertex.own >= search.cutoff):
            branching = explore(node, warm, report)
        if branching is None or vertex.own >= search.cutoff:
            return
        if len(node.path) >= MAX_DEPTH or self.proof_bytes > PROOF_BYTES:
            raise GaveUp("the proof grew too large to keep")
        search.checkpoint.save(["branching", node.path], branching.disjunction.step())
        with self.changed:
            vertex.disjunction, vertex.children = (
                branching.disjunction,
                (_Vertex(vertex), _Vertex(vertex)),
            )
            self.warm_bytes += branching.warm_bytes // 2 * 2
            bound = max(inherited, vertex.own)
            for answer, child in zip((False, True), vertex.children[::-1], strict=True):
                task = (
                    bound,
                    -next(self.ticket),
                    child,
                    node.child(vertex.disjunction, answer),
                    branching,
                )
                heapq.heappush(self.waiting, task)

    def _resumed(self, vertex: _Vertex, node: Node) -> Branching | None:
        """Take what an earlier run did at this node. What fails the check is done again."""
        load = self.search.checkpoint.load
        with suppress(Rejected):
            if isinstance(leaf := load(["leaf", node.path]), dict):
                self._report(vertex, node, leaf, saved=True)
            if step := load(["branching", node.path]):
                return Branching(read_branching(node.problem, step))
        return None

    def _report(self, vertex: _Vertex, node: Node, leaf: Step, saved: bool = False) -> None:
        leaf = checked(node, leaf)
        with self.changed:
            if leaf.proved.bound <= vertex.own:
                return
            if not saved:
                self.search.checkpoint.save(["leaf", node.path], leaf)
            before = self.root.bound
            self._store(vertex, leaf, leaf.proved.bound)
            vertex.bound = vertex.own
            while (parent := vertex.parent) is not None:
                least = min(child.bound for child in parent.children)
                if least <= parent.bound:
                    break
                vertex, parent.bound = parent, least
                self._store(parent, {"rule": "zero"}, Fraction(0))
            if self.root.bound == before or time.monotonic() < self.next_proof:
                return
            proof = self.proof()
        start = time.monotonic()
        self.search.prove(proof, saved=True)
        self.next_proof = start + 20 * (time.monotonic() - start)

    def _store(self, vertex: _Vertex, leaf: Step, bound: Bound) -> None:
        size = 1000 + len(str(leaf))
        self.proof_bytes += size - vertex.size
        vertex.leaf, vertex.own, vertex.size = leaf, bound, size

    def proof(self) -> list[Step]:
        """The tree in preorder, cut wherever a vertex's own leaf shows as much as its subtree."""
        steps: list[Step] = []
        stack = [self.root]
        enough = self.root.bound
        while stack:
            vertex = stack.pop()
            if vertex.disjunction is None or vertex.own >= enough:
                steps.append(vertex.leaf)
            else:
                steps.append(vertex.disjunction.step())
                stack += reversed(vertex.children)
        return steps
