"""Constraints that local search cannot see, replaced by stricter ones that it can."""

import numpy as np

from ccexact.model.constraints.geometry import DistanceConstraint
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.floats import float_distances
from ccexact.solvers.heuristics.geometry import Geometry


def stricter(problem: Problem) -> Problem | None:
    """A problem on the same rows, whose clusterings are likely to be feasible for this one."""
    hidden = problem.named("monotonic", "neighbor_within")
    kept = [x for x in problem.constraints if x not in hidden]
    if problem.named("monotonic"):
        # Intervals of a score that rises with every coordinate can be ranked.
        kept = [x for x in kept if x.viewed(problem) and not isinstance(x, DistanceConstraint)]
        score = np.rint(Geometry.of(problem).points.sum(axis=1) * 2**30).astype(np.int64)
        return Problem(score, problem.k, kept, weights=problem.weights)
    for constraint in hidden:
        near = constraint.neighbors(problem)
        nearest = np.where(near, float_distances(problem), np.inf).argmin(axis=1).tolist()
        linked = [(i, j) for i, j in enumerate(nearest) if near[i, j]]
        kept += [MustLink(linked), CannotLink(constraint.apart(problem))]
    return problem.replace(constraints=kept) if hidden else None


def boxes(problem: Problem, k: int) -> Array:
    """Up to k boxes, by the best cut across an axis each time. Such clusters are monotonic."""
    geometry, labels = Geometry.of(problem), np.zeros(problem.n, np.int64)
    cuts = [_best_cut(geometry, np.arange(problem.n))]
    for new in until_stopped(range(1, k)):
        old = max(range(new), key=lambda c: cuts[c][0])
        if not len(above := cuts[old][1]):
            break
        labels[above] = new
        cuts[old] = _best_cut(geometry, np.flatnonzero(labels == old))
        cuts.append(_best_cut(geometry, above))
    return labels


def _best_cut(geometry: Geometry, rows: Array) -> tuple[float, Array]:
    """The most scatter that a cut removes, and the rows above it."""
    points, weights = geometry.points[rows], geometry.weights[rows]
    pulls = (points - np.average(points, axis=0, weights=weights)) * weights[:, None]
    best = 0.0, rows[:0]
    for column in until_stopped(points.T if len(rows) > 1 else ()):
        order = column.argsort()
        below, above = weights[order].cumsum()[:-1], weights[order[::-1]].cumsum()[-2::-1]
        gains = (pulls[order].cumsum(axis=0)[:-1] ** 2).sum(axis=1) * (1 / below + 1 / above)
        gains *= np.diff(column[order]) > 0
        if gains.max() > best[0]:
            best = gains.max(), rows[order[gains.argmax() + 1 :]]
    return best
