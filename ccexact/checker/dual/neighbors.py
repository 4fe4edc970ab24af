"""Two rows cannot both be much nearer to one centre than to each other (proofs/neighbors.md)."""

import math
from collections.abc import Iterator
from fractions import Fraction
from heapq import nlargest

import numpy as np

from ccexact.checker.centers.costs import stretch
from ccexact.checker.fields import Step, get, require, whole
from ccexact.checker.node import Node
from ccexact.model.budget import earn
from ccexact.model.distances import denominator, keys, strips, whole_roots
from ccexact.model.matrix import magnitude, reduced
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import root

SQUARES = ("kmeans", "mahalanobis", "kl", "itakura_saito")
OBJECTIVES = (*SQUARES, "kmedian", "pnorm", "kmedoids", "pairwise")
# The first group's coordinates are cut to this many bits, so that distances are quick to find.
BITS = 20


def bound(node: Node, leaf: Step) -> Fraction:
    problem, name = node.problem, node.problem.objective.name
    require(name in OBJECTIVES, f"the rule neighbors is not for {name}")
    require(not (problem.sites and problem.precomputed), "sites have no distances to one another")
    require(node.count, "the node has no possible number of clusters")
    k = node.count[-1]
    groups = whole(get(leaf, "groups"), 1, max(problem.n // 2, 1))
    used = whole(get(leaf, "used"), 1, groups)
    require(problem.n > 1, "one row has no neighbour")
    earn(0 if node.path else problem.n)
    nearest = _given if problem.precomputed else _measured
    parts = [np.arange(first, problem.n, groups) for first in range(used)]
    paid: list[int] = []
    for rows, (least, unit) in zip(parts, nearest(problem, parts), strict=True):  # noqa: B007
        earn()
        if name == "pairwise":
            least = whole_roots(least << 2 * BITS).astype(object)
        # In each cluster, the group's row that is nearest to the centre may pay nothing.
        paid += sorted((problem.weight_numerators[rows] * least).tolist())[:-k]
    total = sum(paid) - sum(nlargest(problem.outliers, paid))
    return _cost(problem, k, Fraction(total, problem.weight_denominator), unit)


def _given(problem: Problem, parts: list[Array]) -> Iterator[tuple[Array, Fraction]]:
    """A medoid is a row, and a matrix may break the triangle inequality."""
    for rows in parts:
        yield _nearest(problem, rows, np.arange(problem.n)), Fraction(1, denominator(problem))


def _measured(problem: Problem, parts: list[Array]) -> Iterator[tuple[Array, Fraction]]:
    """The least that each row pays for each unit of its weight, and the unit of those numbers."""
    name = problem.objective.name
    shift = magnitude(_offsets(problem, parts[0])).bit_length() - BITS
    step = Fraction(2) ** shift / problem.points.denominator
    cityblock = name == "pnorm" or problem.metric == "cityblock"
    # Cutting moves two rows apart by less than one step along each axis.
    error = 0 if shift <= 0 else problem.d if cityblock else math.isqrt(problem.d) + 1
    for rows in parts:
        cut = reduced(_offsets(problem, rows) << max(-shift, 0) >> max(shift, 0), 1)
        metric = "cityblock" if cityblock else "sqeuclidean"
        part = Problem(cut, 1, objective="pairwise", metric=metric)
        found = _nearest(part, each := np.arange(len(rows)), each)
        lengths = np.maximum((found if cityblock else whole_roots(found)) - error, 0).astype(object)
        if name in SQUARES:
            least, unit = lengths**2, step**2 / 2
        elif problem.metric == "sqeuclidean":
            least, unit = lengths**2, step**2 / 4
        else:
            least, unit = lengths, step / 2
        yield np.maximum(least - math.ceil(1 / unit), 0) if problem.round else least, unit


def _offsets(problem: Problem, rows: Array) -> Array:
    table = problem.points.at(rows).astype(object)
    return np.asarray(table - table[0])


def _nearest(problem: Problem, rows: Array, others: Array) -> Array:
    """The key of each row's distance to its nearest other row. `others` has the rows too."""
    tables = (keys(problem, run, others) for run in strips(rows, len(others)))
    return np.concatenate([np.partition(x, 1, axis=1)[:, 1] for x in tables]).astype(object)


def _cost(problem: Problem, k: int, total: Fraction, unit: Fraction) -> Fraction:
    name, d = problem.objective.name, problem.d
    if name == "pairwise":
        return total**2 * unit / (2 * k << 2 * BITS)
    if name == "pnorm":
        p: Fraction = vars(problem.objective)["p"]
        terms = d * Fraction(sum(problem.weight_numerators.tolist()), problem.weight_denominator)
        return terms * _power(total * unit / terms, p)
    if name == "mahalanobis":
        unit /= stretch(problem, tuple(map(tuple, np.eye(d, dtype=int).tolist())))
    elif name in ("kl", "itakura_saito") and total:
        largest = Fraction(magnitude(problem.points.numerators), problem.points.denominator)
        unit /= 2 * largest ** (1 if name == "kl" else 2)
    return total * unit


def _power(x: Fraction, p: Fraction) -> Fraction:
    """At most x**p. A root of a long fraction is slow, so x is first cut to a short integer."""
    if p.denominator == 1:
        return x**p.numerator
    shift = (x.numerator.bit_length() - x.denominator.bit_length() - 64) // p.denominator
    short = x // Fraction(2) ** (shift * p.denominator)
    return root(short**p.numerator, 64, p.denominator).low * Fraction(2) ** (shift * p.numerator)
