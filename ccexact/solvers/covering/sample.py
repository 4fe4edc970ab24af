"""What the relaxations of k-center and diameter share: a sample of the groups that grows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.checker.fields import Rejected, get, indices
from ccexact.checker.node import Node
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Metric, level_term
from ccexact.model.problem import Problem
from ccexact.model.text import json_number
from ccexact.solvers.covering.lengths import Lengths
from ccexact.solvers.engine.search import Search

Leaf = dict[str, Any]
# With more rows, a pass over all of them takes longer than the searches on the sample.
MANY_ROWS = 20_000


def key_of(problem: Problem, labels: Array) -> int:
    """The key of a clustering's radius or diameter."""
    assert isinstance(problem.objective, Metric)
    ((factor, radicand),) = problem.objective.total_terms(problem, labels)
    return int(Fraction(factor) / level_term(problem, 1)[0]) * int(radicand)


def level_leaf(rule: str, level: int | None) -> Leaf:
    return {"rule": rule, "level": None if level is None else json_number(level)}


def search_work(least: int, nodes: float) -> int:
    """The work for a local search that comes before a tree of so many nodes."""
    return int(least * min(1 + nodes / 50, 200))


class Sampled(ABC):
    """Decides levels on the sample, and adds the groups that a solution for the sample misses.

    It heeds only some constraints. `labels` are its best solution, with `centers`, and `high` is
    the highest level that they do not beat. A level of None is above all distances.
    """

    def __init__(self, search: Search, node: Node) -> None:
        self.search, self.node, self.problem = search, node, node.problem
        self.lengths, self.groups = Lengths(node), np.arange(len(node.group_sizes))
        self.rng = np.random.default_rng(search.seed)
        self.high: int | None = None
        self.labels = self.centers = self.sample = np.zeros(0, np.int64)

    def resume(self) -> None:
        with suppress(Rejected):
            saved = self.search.checkpoint.load(["sample", self.node.path])
            self.grow(indices(get(saved, "groups"), len(self.groups)))

    def grow(self, groups: Iterable[int]) -> bool:
        """False if all of them are in the sample already."""
        before, listed = len(self.sample), [*self.sample.tolist(), *map(int, groups)]
        self.sample = np.array(list(dict.fromkeys(listed)), np.int64)
        self.search.checkpoint.save(["sample", self.node.path], {"groups": self.sample})
        return len(self.sample) > before

    def beats(self, level: int | None) -> bool:
        return self.high is not None and (level is None or self.high < level)

    def packing(self) -> tuple[Leaf, int] | None:
        """A quick first proof and its level, where bisection would take long to get one."""
        return None

    @abstractmethod
    def start(self) -> None:
        """Find a first solution and a first sample, in time linear in n·k."""

    @abstractmethod
    def refute(self, level: int | None, nodes: float) -> Leaf | None:
        """Find a solution that beats the level, or return a leaf that says there is none.

        Or do neither, if that takes a tree of more than `nodes`. With 0, try no proof.
        """
