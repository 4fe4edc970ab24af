"""The node holds no clustering, for a reason that counting shows."""

import math

from ccexact.checker.fields import Step, require
from ccexact.checker.neighbors import has_company, unmated
from ccexact.checker.node import Node
from ccexact.checker.symmetry import twin_sets
from ccexact.checker.tree import Bound
from ccexact.model.size_sets import sizes_add_up


def bound(node: Node, leaf: Step) -> Bound:
    require(is_empty(node), "counting does not show that the node is empty")
    return math.inf


def is_empty(node: Node) -> bool:
    fits = any(map(all, node.sizes))
    misfits = (
        set() if fits else {g for g, x in enumerate(zip(*node.sizes, strict=True)) if not any(x)}
    )
    misfits |= {g for g, h in node.apart if g == h}
    return (
        not sizes_add_up(node.problem.n, node.cluster_types, node.count, node.problem.outliers)
        or not all(any(sizes) for sizes in node.sizes)
        or len(misfits) > node.problem.outliers
        or not all(node.may_leave[g] for g in misfits)
        or any(not mates and has_company(node, row) for row, mates in unmated(node).items())
        or _twin_breaks(node) >= node.count[-1]
    )


def _twin_breaks(node: Node) -> int:
    """A lower bound on the breaks in runs of twins: the most disjoint stretches that hold one."""
    stretches = sorted(node.decided("twins", False), key=lambda pair: pair[1])
    breaks = 0
    for rows in twin_sets(node.problem) if stretches else ():
        end = -1
        for a, b in stretches:
            if a in rows and a >= end:
                breaks, end = breaks + 1, b
    return breaks
