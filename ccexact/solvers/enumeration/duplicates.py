"""Close a problem with few distinct points by enumeration over duplicates.

The matrix bound is weak there: it may move a fraction of a heavy point, which no clustering can.
"""

from fractions import Fraction

import numpy as np

from ccexact.checker.enumerating.counts import CopyWalk, copies_of
from ccexact.checker.node import Node
from ccexact.model.numbers import fraction_text
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.geometry import Geometry

BUDGET = 2_000_000


def enumerate_duplicates(search: Search, geometry: Geometry) -> CheckedLeaf | None:
    """A leaf for the root. None unless most rows are copies, or if the steps run out."""
    problem, copies = search.problem, copies_of(search.problem)
    if not copies or 2 * len(copies) > problem.n or search.best is None:
        return None
    # Heavy and far points first, so that the walk prunes near its root.
    points = geometry.points[[rows[0] for rows in copies]]
    masses = np.array([geometry.weights[rows].sum() for rows in copies])
    nearest = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    order: list[int] = []
    for turn in range(len(copies)):
        order.append(int((masses * nearest).argmax()))
        away = ((points - points[order[-1]]) ** 2).sum(axis=1)
        nearest = np.minimum(nearest, away) if turn else away
        nearest[order] = -1
    walk = CopyWalk(problem, [copies[p] for p in order], Fraction(search.cutoff))
    for steps, labels in enumerate(walk):
        if steps > BUDGET or (steps % 1024 == 0 and search.finished):
            return None
        if labels is not None and search.offer(labels):
            walk.lower_to(Fraction(search.cutoff))
    leaf = {"rule": "counts", "bound": fraction_text(Fraction(search.cutoff)), "order": order}
    return CheckedLeaf(Node(problem), leaf)
