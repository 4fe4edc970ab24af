"""The cheapest feasible labels for a table of costs, with the penalties counted in.

A flow or matchings solve a relaxation first. If its answer is feasible and pays no further
penalty, it is optimal. Otherwise an integer program decides. Under limits on few classes of rows,
it starts from labels that are nearly the cheapest.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import permutations

import numpy as np

from ccexact.checker.dual.empty import is_empty
from ccexact.checker.fields import TooLarge
from ccexact.checker.node import Node
from ccexact.model.clustering import penalty, violations
from ccexact.model.constraints.penalties import Prior
from ccexact.model.matching import cheapest_matching
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, stopped
from ccexact.solvers.partition.flow import cheapest_flow

# Beyond this many ways to match a prior's clusters, the integer program chooses among them.
MAX_MATCHINGS = 120


def assign(
    root: Node, costs: Array, unit: Fraction, prove: bool = True
) -> tuple[Array | None, bool]:
    """The best labels found, and whether it is proved that none are better.

    Row i costs `unit · costs[i, c]` in cluster c. The costs are integers, none negative.
    """
    problem, start = root.problem, None
    with suppress(TooLarge), limited():
        for labels, paid, least in _relaxations(root, costs, unit):
            enough = stopped() or penalty(problem, labels) == paid
            if enough and _is_feasible(problem, labels):
                return labels, least and penalty(problem, labels) == paid
        if stopped():
            return None, False
        from ccexact.solvers.partition.moves import by_moves
        from ccexact.solvers.partition.program import by_program

        if is_empty(root):
            return None, True
        if (moved := by_moves(root, costs)) is not None and _is_feasible(problem, moved):
            start, free = moved, not assigned_cost(costs, moved)
            if (free or not prove) and not penalty(problem, moved):
                return moved, free
        return by_program(root, costs, unit, prove, start)
    return start, False


def _is_feasible(problem: Problem, labels: Array) -> bool:
    filled = np.count_nonzero(np.bincount(labels[labels >= 0])) == problem.k
    return filled and not violations(problem, labels)


def assigned_cost(costs: Array, labels: Array) -> int:
    rows = np.flatnonzero(labels >= 0)
    return int(sum(costs[rows, labels[rows]].tolist()))


def _relaxations(
    root: Node, costs: Array, unit: Fraction
) -> Iterator[tuple[Array, Fraction, bool]]:
    """Labels under some constraints, the penalty that they heeded, and whether they are optimal."""
    problem = root.problem
    if (problem.together or problem.apart) and not problem.outliers:
        yield _by_matchings(root, costs), Fraction(0), True
    if all(ctype.sizes for ctype in problem.cluster_types):
        yield from _by_flows(problem, costs, unit)


def _by_matchings(root: Node, costs: Array) -> Array:
    """Each group goes to its best cluster, and each lone clique by the best matching."""
    table = np.zeros((len(root.group_sizes), costs.shape[1]), object)
    np.add.at(table, root.group_of, costs.astype(object))
    labels = table.argmin(axis=1)
    cliques = [{g} for g in range(len(table))]
    for g, h in root.apart:
        cliques[g].add(h)
    for g, clique in enumerate(cliques):
        small = 1 < len(clique) <= costs.shape[1]
        if small and g == min(clique) and all(cliques[h] == clique for h in clique):
            groups = sorted(clique)
            for place, cluster in cheapest_matching(table[groups].tolist()):
                labels[groups[place]] = cluster
    return np.asarray(labels[root.group_of])


def _by_flows(
    problem: Problem, costs: Array, unit: Fraction
) -> Iterator[tuple[Array, Fraction, bool]]:
    n, k = costs.shape
    sizes = {c: ctype.sizes for ctype in problem.cluster_types for c in ctype.clusters}
    low, high = ([sizes[c][end] for c in range(k)] for end in (0, -1))
    if problem.outliers:
        costs = np.column_stack([costs, costs[:, 0] * 0])
        low, high = [*low, 0], [*high, problem.outliers]
    if not sum(low) <= n <= sum(high):
        return
    prior = next((c for c in problem.penalties if isinstance(c, Prior)), None)
    if prior and math.perm(max(k, len(prior.classes)), min(k, len(prior.classes))) > MAX_MATCHINGS:
        prior = None
    found: list[tuple[int, int, Array]] = []
    for table in _with_prior(costs, unit, prior, k) if prior else [costs]:
        if found and stopped():
            optimal = False
            break
        labels, optimal = cheapest_flow(table, low, high)
        found.append((assigned_cost(table, labels), len(found), np.where(labels < k, labels, -1)))
    labels = min(found)[2]
    yield labels, prior.price(problem, labels) if prior else Fraction(0), optimal


def _with_prior(costs: Array, unit: Fraction, prior: Prior, k: int) -> Iterator[Array]:
    """For each matching of old and new clusters, the costs with the moved rows' penalties."""
    ratio, old, count = prior.penalty / unit, np.array(prior.labels), len(prior.classes)
    for order in permutations(range(max(k, count)), min(k, count)):
        moved = np.outer(old >= 0, np.ones(costs.shape[1], bool))
        for a, b in enumerate(order):
            place, cluster = (a, b) if count <= k else (b, a)
            moved[old == prior.classes[place], cluster] = False
        yield costs.astype(object) * ratio.denominator + moved.astype(object) * ratio.numerator
