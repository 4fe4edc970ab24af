"""Constraints that may be broken at a price, which is added to the objective."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ccexact.model.budget import reserve
from ccexact.model.constraints.amounts import amount, amounts
from ccexact.model.constraints.base import Penalty, one_per_row
from ccexact.model.constraints.links import check_range, read_pair
from ccexact.model.errors import InputError, counted
from ccexact.model.labels import share
from ccexact.model.matching import cheapest_matching
from ccexact.model.numbers import Array, Number, integer, sequence
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from ccexact.model.problem import Problem


class SoftLink(NamedTuple):
    """It costs `penalty` unless "rows i and j share a cluster" is the same as `joins`."""

    i: int
    j: int
    joins: bool
    penalty: Fraction


@dataclass(frozen=True, init=False)
class SoftLinks(Penalty):
    """Pairs of rows, each with the penalty for breaking it."""

    # Whether a link asks its rows to share a cluster.
    joins: ClassVar[bool]
    pairs: tuple[tuple[int, int], ...]
    penalty: tuple[Fraction, ...]

    def __init__(
        self, pairs: Iterable[Iterable[int]], penalty: Number | Iterable[Number] = 1
    ) -> None:
        listed = sequence(list(pairs) if isinstance(pairs, Set) else pairs, "links")
        prices = amounts(penalty, "a penalty")
        prices *= len(listed) if len(prices) == 1 else 1
        if len(prices) != len(listed):
            raise InputError(f"{len(prices)} penalties for {len(listed)} links")
        links = sorted(set(zip(map(read_pair, listed), prices, strict=True)))
        self.__dict__.update(pairs=tuple(x for x, _ in links), penalty=tuple(x for _, x in links))

    def validate(self, problem: Problem) -> None:
        check_range(self.pairs, problem.n)

    def links(self) -> list[SoftLink]:
        pairs = zip(self.pairs, self.penalty, strict=True)
        return [SoftLink(i, j, self.joins, penalty) for (i, j), penalty in pairs]

    def price(self, problem: Problem, labels: Array) -> Fraction:
        links = zip(self.pairs, self.penalty, strict=True)
        return sum((p for (i, j), p in links if share(labels, i, j) != self.joins), Fraction(0))

    def most(self) -> Fraction:
        return sum(self.penalty, Fraction(0))

    def describe(self) -> str:
        kind = "must" if self.joins else "cannot"
        return counted(len(self.pairs), f"soft {kind}-link")


class SoftMustLink(SoftLinks):
    """Each pair whose rows do not share a cluster adds its penalty to the cost.

    Parameters:
        pairs: Pairs of rows, counted from 0. One that is repeated with its penalty counts once.
        penalty: One number for all pairs, or one for each, in the objective's units.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 9], 2, [cc.SoftMustLink([(1, 2)], penalty=5)])).objective
        Fraction(7, 1)
    """

    name = "soft_must_link"
    joins = True


class SoftCannotLink(SoftLinks):
    """Each pair whose rows share a cluster adds its penalty to the cost.

    Parameters:
        pairs: Pairs of rows, counted from 0. One that is repeated with its penalty counts once.
        penalty: One number for all pairs, or one for each, in the objective's units.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 2, 9], 2, [cc.SoftCannotLink([(0, 1)], penalty=5)])).objective
        Fraction(7, 1)
    """

    name = "soft_cannot_link"
    joins = False


@dataclass(frozen=True, init=False)
class Prior(Penalty):
    """Each row that has moved away from an earlier clustering adds a penalty to the cost.

    Old and new clusters are matched one to one so that the fewest rows have moved. Their numbers
    may differ. A row that becomes an outlier has moved.

    Parameters:
        labels: Each row's old cluster, or −1 for a row that may go anywhere at no cost.
        penalty: The price of one moved row, in the objective's units.

    Examples:
        >>> import ccexact as cc
        >>> cc.solve(cc.Problem([0, 1, 5], 2, [cc.Prior([0, 1, 1], penalty=10)])).labels
        [0, 1, 1]
    """

    name = "prior"
    labels: tuple[int, ...]
    penalty: Fraction

    def __init__(self, labels: Iterable[int], penalty: Number = 1) -> None:
        old = tuple(integer(x, "a prior label", -1) for x in sequence(labels, "the prior"))
        self.__dict__.update(labels=old, penalty=amount(penalty, "the prior's penalty"))

    @cached_property
    def classes(self) -> list[int]:
        """The labels of the old clusters."""
        return sorted(set(self.labels) - {-1})

    def validate(self, problem: Problem) -> None:
        one_per_row(self.labels, "prior labels", problem)

    def distance(self, labels: Array) -> int:
        """The number of rows that have moved. A row that is left out has moved."""
        overlap = Counter(zip(self.labels, labels.tolist(), strict=True))
        reserve(len(self.classes) * (int(labels.max()) + 1), "the overlaps", each=16)
        table = [[-overlap[old, new] for new in range(labels.max() + 1)] for old in self.classes]
        stayed = -sum(table[old][new] for old, new in cheapest_matching(table))
        return len(self.labels) - self.labels.count(-1) - stayed

    def price(self, problem: Problem, labels: Array) -> Fraction:
        return self.penalty * self.distance(labels)

    def most(self) -> Fraction:
        return self.penalty * len(self.labels)

    def describe(self) -> str:
        return f"a prior of {len(self.classes)} clusters, at {exact_text(self.penalty)} a moved row"
