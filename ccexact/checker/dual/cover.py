"""The centres cannot serve a sample of the rows below a level (proofs/cover.md)."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ccexact.checker.fields import Step, get, require, unshifted, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import (
    center_count,
    group_serves,
    level_bound,
    read_level,
    read_order,
    serves,
)
from ccexact.checker.programs.program import BinaryProgram, Builder, integers
from ccexact.checker.programs.steps import replay_steps
from ccexact.checker.tree import Bound
from ccexact.model.budget import earn
from ccexact.model.constraints.base import Limit
from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import KCenter
from ccexact.model.problem import Problem

# The groups of the sample times the classes.
MAX_CELLS = 40_000_000
# For one pair of a row and a centre, and one coordinate.
PAIR_SECONDS = 5e-8
FEW_LIMITS = 8


def bound(node: Node, leaf: Step) -> Bound:
    problem = node.problem
    require(problem.objective == KCenter(), "a cover bounds the radius of kcenter")
    level, sample = read_level(problem, leaf), np.array(read_order(node, leaf), np.int64)
    classes, shift = unshifted(get(leaf, "classes"), center_count(problem))
    require(not shift and classes.min() >= -1, "a class is a number from 0 on, or −1")
    count = int(classes.max()) + 1
    within_limit(count * max(len(sample), 8), MAX_CELLS, "groups times classes")
    closed, rows = np.flatnonzero(classes < 0), np.arange(problem.n)
    pairs = int(node.group_sizes[sample].sum()) * len(classes) + len(closed) * problem.n * 8
    earn(
        seconds=0 if node.path else pairs * PAIR_SECONDS * (1 if problem.precomputed else problem.d)
    )
    for run in strips(closed, problem.n):
        require(not can_open(node, serves(problem, rows, run, level)).any(), "a centre can open")
    table = np.zeros((len(sample), count), bool)
    for run in strips(np.argsort(classes, kind="stable")[len(closed) :], len(sample) // 16):
        found, starts = np.unique(classes[run], return_index=True)
        lines = group_serves(node, sample, run, level)
        table[:, found] |= np.logical_or.reduceat(lines, starts, axis=1)
    needed = replay_steps(
        class_program(node, sample, classes, table), {"steps": get(leaf, "steps")}
    )
    require(needed > most_centers(node), "the centres may be enough")
    return level_bound(problem, leaf)


def most_centers(node: Node) -> int:
    """Sites that must be open count, although they may have no cluster."""
    problem, clusters = node.problem, node.count.stop - 1
    if not problem.sites:
        return clusters
    return min(clusters + len(problem.sites.open), problem.k or center_count(problem))


def quota_of(problem: Problem) -> tuple[Array, list[int]]:
    """The number of each candidate's quota, or −1 if it has none; and the quotas."""
    numbers, quotas = np.full(center_count(problem), -1), list[int]()
    for _, sites, most in problem.sites.quotas() if problem.sites else ():
        numbers[sites] = len(quotas)
        quotas.append(most)
    return numbers, quotas


def can_open(node: Node, served: Array) -> Array:
    """False for a centre if no cluster of the rows in its column meets the sizes and limits."""
    possible = np.zeros(served.shape[1], bool)
    for ctype in (x for x in node.cluster_types if x.sizes):
        fits = served.sum(axis=0) >= ctype.sizes[0]
        for values, cap in _with_sums(ctype.limits):
            # The least total takes the lowest values: all that are negative, and enough others.
            order = np.argsort(values, kind="stable")
            values, lines = values[order], served[order]
            lines &= (lines.cumsum(axis=0) <= ctype.sizes[0]) | (values < 0)[:, None]
            fits &= values @ lines <= cap
        possible |= fits
    return possible


def _with_sums(limits: Sequence[Limit]) -> Iterator[tuple[Array, int]]:
    """Each limit, and of a few also the sum of each two, scaled to the same spread of values."""
    tables = [(np.array(x.values, object), x.cap) for x in limits]
    yield from ((integers(values), cap) for values, cap in tables)
    for (a, first), (b, second) in combinations(tables if len(tables) <= FEW_LIMITS else [], 2):
        p, q = b.max() - b.min(), a.max() - a.min()
        yield integers(p * a + q * b), p * first + q * second


def class_program(node: Node, sample: Array, classes: Array, table: Array) -> BinaryProgram:
    """Choose the fewest classes so that each group of the sample is served or is left out."""
    problem, builder = node.problem, Builder(node)
    chosen = builder.columns(np.ones(table.shape[1], bool), 1)
    out = builder.columns(node.may_leave[sample])
    for run in strips(np.arange(len(sample)), len(chosen)):
        builder.rows(np.column_stack([np.where(table[run], chosen, -1), out[run]]), -1, -1)
    builder.rows(out[None], 1, problem.outliers)
    numbers, quotas = quota_of(problem)
    shared, kept = np.full(len(chosen), -1), classes >= 0
    shared[classes[kept]] = numbers[kept]
    require((shared[classes[kept]] == numbers[kept]).all(), "a class has two quotas")
    for number, most in enumerate(quotas):
        builder.rows(chosen[shared == number][None], 1, most)
    opened = classes[list(problem.sites.open if problem.sites else ())]
    require((opened >= 0).all(), "a site that must be open has no class")
    builder.rows(opened[:, None], -1, -1)
    return builder.finish(whole=False)
