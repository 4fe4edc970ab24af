"""What the master problem covers, and the types of cluster that cover it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from ccexact.checker.centers.boxes import TOP
from ccexact.checker.node import Node
from ccexact.model.budget import reserve
from ccexact.model.constraints.base import Limit
from ccexact.model.constraints.penalties import Prior
from ccexact.model.labels import renumbered
from ccexact.model.matrix import magnitude
from ccexact.model.names import name_numbers
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import poll

LIMIT_BITS = 24


@dataclass(frozen=True, eq=False)
class CountedType:
    """The clusters with these sizes and limits, and how many of them there may be.

    Line t of `values` adds up, over a cluster's items, to between `low[t]` and `high[t]`. The
    first line is the size, and the others are the limits, scaled down to LIMIT_BITS.
    """

    sizes: Sequence[int]
    limits: tuple[Limit, ...]
    count: range
    values: Array
    low: Array
    high: Array

    @cached_property
    def classes(self) -> tuple[Array, Array]:
        """The different columns of `values` in lexicographic order, and which one each item has."""
        firsts = classes = np.zeros(self.values.shape[1], np.int64)
        for line in self.values:
            poll()
            keys = (classes << LIMIT_BITS + 2) + line
            _, firsts, classes = np.unique(keys, return_index=True, return_inverse=True)
        return self.values[:, firsts], classes


@dataclass(frozen=True, eq=False)
class MatchedType:
    """A column type: a type of cluster with a class of the prior, or none. `moved` rows pay."""

    type: int
    matched: int | None
    moved: Array


class Items:
    """An item is a set of rows that share a cluster, or the fault-tolerant copies of one point.

    `demand` clusters take each item, and each pays for its `rows`: all of them, or the first copy.
    """

    def __init__(self, node: Node) -> None:
        self.node, self.problem, problem = node, node.problem, node.problem
        named = [rule for rule in problem.constraints if not rule.anonymous]
        self.copies = len(named) == 1 and named[0].name == "fault_tolerant"
        self.copies &= not problem.outliers
        if self.copies:
            self.of_row: Array = np.array(name_numbers(vars(named[0])["items"]))
        elif problem.constraints or node.decided("together", True):
            self.of_row = node.group_of
        else:
            # Some optimum keeps equal rows together, if there are enough different ones.
            places = _equal_rows(problem, False)
            self.of_row = places if places.max() + 1 >= (problem.k or 0) else np.arange(problem.n)
        counts = np.bincount(self.of_row)
        self.count, ones = len(counts), np.ones_like(counts)
        self.demand, self.sizes = (counts, ones) if self.copies else (ones, counts)
        order = np.argsort(self.of_row, kind="stable")
        self.rows = order[np.cumsum(counts) - counts] if self.copies else order
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.may_leave = node.may_leave if problem.outliers else np.zeros(self.count, bool)
        self.prior = next((x for x in problem.penalties if isinstance(x, Prior)), None)

    def total(self, values: Array) -> Array:
        """Add up a table with a line for each of `rows` into one with a line for each item."""
        return values if len(values) == self.count else np.add.reduceat(values, self.starts)

    def rows_of(self, taken: Array) -> Array:
        """The rows that a cluster pays for, given whether it takes each item."""
        return np.sort(self.rows[np.repeat(taken, self.sizes)])

    @cached_property
    def apart(self) -> Array:
        """The pairs of items that share no cluster, sorted, and in both orders."""
        linked = self.problem.apart or self.node.decided("together", False)
        pairs = list(self.node.apart) if linked and not self.copies else []
        rows = self.node.firsts[np.array(pairs)] if pairs else np.zeros((0, 2), np.int64)
        return np.unique(self.of_row[rows], axis=0)

    @cached_property
    def twins(self) -> Array:
        """For each item, the first of those that no cost or constraint tells from it."""
        twins, problem = np.arange(self.count), self.problem
        if all(x.anonymous for x in problem.constraints) and self.count == problem.n:
            alike = 2 * _equal_rows(problem, True) + self.may_leave
            alike[self.apart[:, 0]] = -1 - self.apart[:, 0]
            _, firsts, classes = np.unique(alike, return_index=True, return_inverse=True)
            twins = firsts[classes]
        return twins

    def are_apart(self, a: Array, b: Array) -> Array:
        known, asked = np.append(self.apart @ [self.count, 1], self.count**2), a * self.count + b
        return np.asarray(known.take(known.searchsorted(asked), mode="clip") == asked)

    @cached_property
    def types(self) -> list[CountedType]:
        counts: dict[tuple[Sequence[int], tuple[Limit, ...]], range] = {}
        for s, ctype in enumerate(self.node.cluster_types):
            more, known = self.node.count_of(s), counts.get((ctype.sizes, ctype.limits), range(1))
            counts[ctype.sizes, ctype.limits] = range(known[0] + more[0], known[-1] + more[-1] + 1)
        reserve(self.problem.n * sum(len(x) + 1 for _, x in counts), "the limits", each=100)
        return [self._type(sizes, limits, count) for (sizes, limits), count in counts.items()]

    def _type(self, sizes: Sequence[int], limits: tuple[Limit, ...], count: range) -> CountedType:
        lines = [(self.sizes, sizes[0], sizes[-1])]
        for limit in limits:
            values = self.total(np.array(limit.values, object)[self.rows])
            shift = max(magnitude(values).bit_length() - LIMIT_BITS, 0)
            values = (values >> shift).astype(np.int64)
            least, most = int(values[values < 0].sum()), int(values[values > 0].sum())
            lines.append((values, least, min(max(limit.cap >> shift, least - 1), most)))
        return CountedType(sizes, limits, count, *map(np.array, zip(*lines, strict=True)))

    @cached_property
    def column_types(self) -> list[MatchedType]:
        classes = self.prior.classes if self.prior else []
        reserve((self.count + 20 * len(self.types)) * len(classes), "the prior's penalties", each=8)
        moved = [(None, self.moved(-1)), *((c, self.moved(x)) for c, x in enumerate(classes))]
        return [MatchedType(s, c, rows) for s in range(len(self.types)) for c, rows in moved]

    def moved(self, stays: int) -> Array:
        """For each item, how many of its rows have an old label other than this one."""
        if self.prior is None:
            return np.zeros(self.count, np.int64)
        poll()
        old = np.array(self.prior.labels)[self.rows]
        return self.total(((old >= 0) & (old != stays)).astype(np.int64))

    @property
    def moving_penalty(self) -> Fraction:
        return self.prior.penalty if self.prior else Fraction(0)

    def charges(self, moved: Array, unit: Fraction) -> Array:
        """What the prior takes for so many moved rows, rounded down to at most TOP."""
        if not (each := min(self.moving_penalty / unit, Fraction(TOP))):
            return 0 * moved
        counts, which = np.unique(moved, return_inverse=True)
        return np.array([min(x * each // 1, TOP) for x in counts.tolist()], np.int64)[which]

    def admits(self, cluster_type: CountedType, taken: Array) -> bool:
        rows = self.rows_of(taken) if cluster_type.limits else ()
        return (
            int(self.sizes[taken].sum()) in cluster_type.sizes
            and not taken[self.apart].all(axis=1).any()
            and all(sum(x.values[i] for i in rows) <= x.cap for x in cluster_type.limits)
        )


@lru_cache(maxsize=2)
def _equal_rows(problem: Problem, weighted: bool) -> Array:
    """Number the rows by their coordinates, and perhaps their weights."""
    if problem.precomputed:
        return np.arange(problem.n)
    places = np.zeros(problem.n, np.int64)
    for column in [*problem.points.numerators.T, *[problem.weight_numerators] * weighted]:
        values = np.unique(column, return_inverse=True)[1]
        places = np.unique(places * problem.n + values, return_inverse=True)[1]
    return renumbered(places)


def ranks(classes: Array) -> Array:
    """For each entry, how many before it have the same class."""
    order, found = np.argsort(classes, kind="stable"), np.empty(len(classes), np.int64)
    found[order] = np.arange(len(order)) - classes[order].searchsorted(classes[order])
    return found
