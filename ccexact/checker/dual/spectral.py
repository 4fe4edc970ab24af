"""k means span at most k − 1 directions, so they explain no more than the top k − 1 of them do."""

from fractions import Fraction

import numpy as np

from ccexact.checker.fields import Step, get, require, table_unit, unpack, within_limit
from ccexact.checker.node import Node
from ccexact.model.budget import reserve
from ccexact.model.decimal_matrix import bits_of
from ccexact.model.gram import gram
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans, cost_unit
from ccexact.model.problem import Problem

MAX_DIMENSION = 1000
# Entries in one exact product, which keeps Ctrl-C from waiting.
_RUN = 1_000_000


def scatter(problem: Problem) -> tuple[Array, Fraction]:
    """Σ w·(x − mean)(x − mean)ᵀ, as a matrix of integers and what each unit of it is worth."""
    size, sums = max(_RUN // problem.d, 1), np.zeros((problem.d + 1,) * 2, object)
    for start in range(0, problem.n, size):
        x = problem.points.at(rows := slice(start, start + size))
        x = np.vstack([widened(x, magnitude(x)).T, np.ones(len(x), np.int64)])
        w = problem.weight_numerators[rows]
        sums += gram(x, widened(x, magnitude(x) * magnitude(w)) * w if problem.weights else None)
    weight, first = sums[-1, -1], sums[-1, :-1]
    return weight * sums[:-1, :-1] - np.outer(first, first), cost_unit(problem) / weight


def bound(node: Node, leaf: Step) -> Fraction:
    problem, d = node.problem, node.problem.d
    require(problem.objective == KMeans(), "the rule spectral is for k-means")
    within_limit(d, MAX_DIMENSION, "dimensions")
    require(node.count, "the node has no possible number of clusters")
    bits = 2 * bits_of(problem.points, np.s_[:]) + 2 * bit_size(problem.weight_numerators)
    unit = table_unit(leaf, d * d, bits)
    above, below = (gram(unpack(get(leaf, key), d * d).reshape(d, d)) for key in ("above", "below"))
    spread, worth = scatter(problem)
    ratio = worth / unit
    reserve(4 * d * d, "its tables", ratio.denominator.bit_length())
    rest = spread * ratio.numerator - (above - below) * ratio.denominator
    # By Gershgorin's theorem, no eigenvalue of the rest exceeds this.
    radii = np.abs(rest).sum(axis=1) - np.abs(rest.diagonal())
    top = Fraction(max(0, *(rest.diagonal() + radii)), ratio.denominator)
    explained: Fraction = unit * (above.trace() + (node.count[-1] - 1) * top)
    return worth * int(spread.trace()) - explained
