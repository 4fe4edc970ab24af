"""The costs of the matrix rule for objectives other than k-means (proofs/matrix.md)."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import require
from ccexact.checker.node import Node
from ccexact.model.budget import reserve
from ccexact.model.distances import floors, keys
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.objectives.mahalanobis import Mahalanobis
from ccexact.model.objectives.metric import Pairwise
from ccexact.model.problem import Problem
from ccexact.model.products import STRIP
from ccexact.model.stopping import poll

# Irrational distances are rounded down to this many bits beyond the points' denominator.
ROOT_BITS = 64


def transformed(problem: Problem) -> tuple[Array, int]:
    """The numerators times those of the Mahalanobis matrix, and that matrix's denominator."""
    objective = problem.objective
    require(isinstance(objective, Mahalanobis), "the rule does not cover this objective")
    assert isinstance(objective, Mahalanobis)
    x, form = (table.numerators.astype(object) for table in (problem.points, objective.matrix))
    reserve(4 * (x.size + STRIP * len(x)), "the transformed points", bit_size(x) + bit_size(form))
    lines = []
    for line in x:
        poll()
        lines.append(line @ form)
    return np.array(lines, object), objective.matrix.denominator


def pairwise_costs(
    node: Node, members: Array, lightest: int
) -> tuple[Array, Iterator[Array], Fraction]:
    """`matrix.costs_of`, from Σ w·w'·distance between rows. No cluster weighs under `lightest`."""
    problem = node.problem
    require(problem.objective == Pairwise(), "the rule does not cover this objective")
    weights, sizes = problem.weight_numerators.astype(object), node.group_sizes[members]
    rows, starts = np.concatenate([node.groups[g] for g in members]), np.cumsum(sizes) - sizes

    def sums(g: int, end: int) -> Array:
        total, columns = np.zeros(end, object), rows[: sizes[:end].sum()]
        for row in node.groups[g]:
            poll()
            (line,) = floors(problem, keys(problem, np.array([row]), columns), ROOT_BITS)[0]
            total += np.add.reduceat(line * weights[columns], starts[:end]) * weights[row]
        return total

    runs = ((at, min(at + STRIP, len(members))) for at in range(0, len(members), STRIP))
    unit = floors(problem, np.zeros(1, np.int64), ROOT_BITS)[1] / problem.weight_denominator**2
    strips = (-np.array([sums(g, end) for g in members[at:end]]) for at, end in runs)
    return np.zeros(len(members), object), strips, unit * lightest
