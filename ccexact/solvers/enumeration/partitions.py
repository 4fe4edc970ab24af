"""Close a node by trying every partition of its groups."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.enumerating.exhaust import MAX_STEPS, Walk
from ccexact.checker.node import Node
from ccexact.model.clustering import compare
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.stopping import limited
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.nodes import Branching, Explore, GaveUp, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.spectral import prove_spectral_bound

# Up to here the search ends before a numerical method has loaded its libraries.
TINY = 12
# What a node may take before it is divided, when nodes are saved or sent to a cluster.
SLICE_SECONDS = 10


def enumerate_partitions(search: Search) -> None:
    if search.problem.n > TINY:
        prove_spectral_bound(search)
    sliced = bool(search.checkpoint or search.cluster)
    branch_and_bound(search, partial(_prepare, SLICE_SECONDS if sliced else None))


def _prepare(seconds: float | None, search: Search) -> Explore:
    def explore(node: Node, warm: None, report: Report) -> Branching | None:
        leaf, order = None, _spread_order(node) if seconds else []
        pairs = ((h, g) for at, g in enumerate(order) for h in order[:at])
        pair = next((x for x in pairs if x not in node.apart), None)
        with limited(seconds if pair else None):
            leaf = exhaust(search, node)
        if leaf:
            report(leaf)
        elif pair:
            return Branching(Disjunction("together", *node.firsts[list(pair)].tolist()))
        elif not search.finished:
            raise GaveUp(f"enumeration gave up after {MAX_STEPS:,} steps")
        return None

    return explore


def exhaust(search: Search, node: Node, budget: int = MAX_STEPS) -> CheckedLeaf | None:
    """A leaf that reaches the search's cutoff, or None if the steps or the time run out."""
    order = _spread_order(node)
    walk = Walk(node, order, search.cutoff)
    close: list[Array] = []
    for steps, labels in enumerate(walk):
        if steps >= budget or (steps % 256 == 0 and search.finished):
            return None
        if labels is not None:
            if search.offer(labels):
                walk.limit = search.cutoff
                close = [x for x in close if _may_beat(search, x, walk.limit)]
            if _may_beat(search, labels, walk.limit):
                close.append(labels)
    bound = None if walk.limit == math.inf else fraction_text(Fraction(walk.limit))
    leaf = {"rule": "exhaust", "bound": bound, "order": order}
    return CheckedLeaf(node, leaf | {"except": [x.tolist() for x in close]} if close else leaf)


def _may_beat(search: Search, labels: Array, limit: Fraction | float) -> bool:
    """Irrational optima lie just under the rational cutoff, so the leaf must list them."""
    return isinstance(limit, Fraction) and compare(search.problem, labels, limit) not in (0, 1)


def _spread_order(node: Node) -> Sequence[int]:
    """Farthest first, and much-linked groups early, so that the walk prunes near its root."""
    problem = node.problem
    firsts = node.firsts
    rows = problem.points.numerators[firsts].astype(object)
    links, order = np.zeros(len(firsts), object), []

    def distances(g: int) -> Array:
        return rows[:, firsts[g]] if problem.precomputed else ((rows - rows[g]) ** 2).sum(axis=1)

    spread = ((rows * len(rows) - rows.sum(axis=0)) ** 2).sum(axis=1)
    ranked = farthest_first(spread, distances, lambda gaps: links * (gaps.max() + 1) + gaps)
    for g in ranked:
        order.append(g)
        links[:] += [(g, h) in node.apart for h in range(len(firsts))]
    return order
