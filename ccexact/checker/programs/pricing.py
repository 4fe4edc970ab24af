"""Find every admissible cluster whose cost, less its prices, is below a margin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from ccexact.checker.masks import members
from ccexact.checker.programs.clusters import Clusters, Column
from ccexact.checker.programs.subsets import Halvings, capped, cost_tables, subset_sums
from ccexact.model.budget import reserve
from ccexact.model.distances import keys, strips
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans, cost_unit

MAX_GROUPS = 3000
# A walk recurses once for each group of a cluster.
MAX_DEPTH = 400
# Clusters up to this size are few enough for a walk on many groups.
SMALL_CLUSTER = 6


@dataclass(frozen=True)
class Prices:
    """A price for each master row, in whole units. With `halvings`, use a table of sets."""

    clusters: Clusters
    unit: Fraction
    halvings: Halvings | None
    values: Sequence[int]

    def units(self, cost: Fraction) -> int:
        return cost.numerator * self.unit.denominator // (cost.denominator * self.unit.numerator)

    @cached_property
    def of_column_type(self) -> list[int]:
        return [
            sum(self.values[r] for r in column_type.rows)
            for column_type in self.clusters.master.column_types
        ]

    def reduced(self, column: Column) -> int:
        paid = (
            sum(self.values[g] for g in members(column.groups))
            + self.of_column_type[column.column_type]
        )
        return self.units(self.clusters.full_cost(column)) - paid

    def base(self) -> int:
        """A clustering costs at least this plus the reduced costs of its clusters."""
        master, values = self.clusters.master, self.values
        ends = zip(values, master.low.tolist(), master.high.tolist(), strict=True)
        total: int = sum(min(y * low, y * high) for y, low, high in ends)
        for g in np.flatnonzero(master.node.may_leave).tolist():
            leaving = self.units(Fraction(self.clusters.leaving[g], master.denominator))
            total += min(leaving - values[g] - values[-1], 0)
        return total

    def below(self, margin: int) -> Iterator[Column | None]:
        """Yields the clusters whose reduced cost is below the margin, and None at other steps."""
        column_types, admits = self.clusters.master.column_types, self.clusters.admits
        for column in self._walk(margin) if self.halvings is None else self._scan(margin):
            fits = column and admits(column.groups, column_types[column.column_type].ctype)
            yield column if column and fits and self.reduced(column) < margin else None

    def _scan(self, margin: int) -> Iterator[Column]:
        """The candidates that the table leaves, the most promising first."""
        tables = cost_tables(self.clusters, self.unit, self.halvings)
        count = len(self.clusters.cannot_links)
        paid = subset_sums(np.array(self.values[:count], np.int64))
        lows = np.concatenate(
            [t - paid - y for t, y in zip(tables, self.of_column_type, strict=True)]
        )
        found = np.flatnonzero(lows < margin)
        first = min(len(found), 2000)
        found = found[np.argpartition(lows[found], first - 1)]
        for part in (found[:first], found[first:]):
            for cell in part[np.argsort(lows[part])].tolist():
                yield Column(cell & (1 << count) - 1, cell >> count)

    def _walk(self, margin: int) -> Iterator[Column | None]:
        """Grow sets in order of falling price, while the groups to come could still repay them."""
        clusters, prices = self.clusters, self.values
        group_sizes, pairs = clusters.node.group_sizes.tolist(), _pair_floors(clusters, self.unit)
        widest = max(group_sizes)

        def gain(groups: Sequence[int], size: int) -> int:
            """The most that further groups from these can be paid, given this many rows so far."""
            needed = max(-((size - clusters.smallest) // widest), 0)
            best = [prices[g] for g in groups[: max(clusters.largest - size, 0)]]
            return sum(best[:needed]) + sum(y for y in best[needed:] if y > 0)

        def grow(chosen: int, size: int, room: int, later: list[int]) -> Iterator[Column | None]:
            # `room` is what the set may cost, before the prices of the groups that join it.
            hope = room + sum(max(prices[g], 0) for g in later[: clusters.largest - size - 1])
            floors = {}
            for g in later:
                yield None
                joined = chosen | 1 << g
                if (
                    size + group_sizes[g] <= clusters.largest
                    and not clusters.cannot_links[g] & joined
                ):
                    floor = self.units(clusters.floor(joined))
                    if floor < hope + prices[g]:
                        floors[g] = floor
            kept = list(floors)
            for place, g in enumerate(kept):
                joined, left, rows = chosen | 1 << g, room + prices[g], size + group_sizes[g]
                if floors[g] < left and rows >= clusters.smallest:
                    yield from (Column(joined, c) for c in range(len(self.of_column_type)))
                rest = kept[place + 1 :]
                if rows < clusters.largest and floors[g] < (most := left + gain(rest, rows)):
                    near = [
                        h for h, x in zip(rest, pairs[g, rest].tolist(), strict=True) if x < most
                    ]
                    yield from grow(joined, rows, left, near)

        order = sorted(range(len(group_sizes)), key=lambda g: -prices[g])
        yield from grow(0, 0, margin + max(self.of_column_type), order)


@lru_cache(maxsize=1)
def _pair_floors(clusters: Clusters, unit: Fraction) -> Array:
    """The least cost of a cluster with two given groups, as far as that is cheap to tell."""
    problem, firsts = clusters.problem, clusters.node.firsts
    if problem.objective != KMeans():
        return np.zeros((len(firsts),) * 2, np.int8)
    factor = int(problem.weight_numerators.min()) * cost_unit(problem) / (2 * unit)
    reserve(2 * min(len(firsts) ** 2, 2**19), "the costs of pairs", factor.numerator.bit_length())
    tables = (keys(problem, part, firsts).astype(object) for part in strips(firsts, len(firsts)))
    return np.concatenate([capped(x * factor.numerator // factor.denominator) for x in tables])
