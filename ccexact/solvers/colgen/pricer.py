"""What the pricers for boxes and for sites share: the items in floats, and the tree of a proof."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from ccexact.checker.centers.items import CountedType, Items, ranks
from ccexact.checker.centers.regions import Axes, Region
from ccexact.checker.centers.replay import LISTED
from ccexact.checker.centers.sites import neighbourhoods
from ccexact.model.constraints.colors import ColorCounts
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.colgen import box_search, box_tree
from ccexact.solvers.colgen.bitsets import WORD
from ccexact.solvers.colgen.box_tree import BoxTree
from ccexact.solvers.colgen.climbing import best_sets
from ccexact.solvers.colgen.limits import Limits
from ccexact.solvers.colgen.master import Columns
from ccexact.solvers.colgen.points import Points
from ccexact.solvers.engine.nodes import GaveUp
from ccexact.solvers.floats import below_one, capped_float
from ccexact.solvers.packing import pack

# The price of an item that only fills up the last word.
ABSENT = -1e250
NEVER = 1e200
# One call of the compiled search tests so many items, which takes some hundredths of a second.
SLICE = 2_000_000
MAX_NODES = 2**25
# Under limits on colours, the pricer branches on the counts of up to so many classes of items.
# For loads alone, branching on items is quicker.
MAX_COUNTED = 24
TOO_MANY_BOXES = "the boxes of centres multiply too fast in this many dimensions"
NOWHERE = np.zeros((0, 1))
NO_POINTS = Points(0, 1.0, np.zeros((0, 0)), np.zeros(0), np.zeros(0, np.int64), np.zeros(0))

Fees = list[tuple[Region, float]]


@dataclass(frozen=True)
class Goal:
    """Look for gains above `best`, and list the sets within `depth` of it; see `BoxTree`."""

    best: float
    depth: float
    tolerance: float
    ceiling: float
    tests: float
    listed: int


@dataclass(frozen=True, eq=False)
class Searched:
    """The trees for one column type, in level order. Without `codes`, it gave up."""

    best: float
    found: Columns
    tests: int
    margin: float
    codes: Array | None = None
    multipliers: Array | None = None
    planes: tuple[tuple[int, int], ...] = ()


class Pricer(ABC):
    """Items are in an `order` of their own, which is filled up to whole words.

    Costs count in units of `scale`, a power of two, and leave out each item's `fixed` cost.
    """

    axes: Axes = None
    # Whether each centre opens at most once.
    once = False
    # Whether the costs in a box are bounded by planes.
    tangents = False
    # How many times the usual number of climbs start in a round.
    effort = 1.0
    # About how many times longer than the exact pricer its check takes.
    check_ratio = 2.0
    # The largest number that the checker has to hold, and how far its rounding may lower a bound.
    largest: float
    noise: float
    rng: np.random.Generator
    # For each type of cluster, the room to find the best set at one centre.
    point_trees: list[BoxTree]
    # A copy for each further thread that may climb.
    spares: list[Any]

    def __init__(self, items: Items, scale: Fraction, places: Array | None) -> None:
        self.items, self.scale, problem = items, scale, items.problem
        self.row_weights = below_one(problem.weight_numerators[items.rows])
        self.weight_unit = Fraction(
            1 << int(problem.weight_numerators.max()).bit_length(), problem.weight_denominator
        )
        masses = items.total(self.row_weights)
        self.order = _compact_order(masses, places)
        self.size = -(-items.count // WORD) * WORD
        self.place = np.argsort(self.order)
        self.demand, self.fixed = self.spread(items.demand), np.zeros(self.size)
        masses = np.pad(masses[self.order], (0, self.size - items.count), "edge")
        self.metric = np.maximum(masses.reshape(-1, WORD).mean(axis=1) / masses.mean(), 1e-3)
        self.cliques = _disjoint_cliques(items)
        self.limits = [self._limits(x) for x in items.types]
        self.penalty = capped_float(items.moving_penalty / scale)
        self.charges = [self.spread(x.moved) * self.penalty for x in items.column_types]
        self.has_twins = bool((items.twins != np.arange(items.count)).any())
        # Equal gains would leave a threshold nothing to separate.
        self.jitter = self.spread(items.twins * 0.618 % 1 * 1e-12 - ranks(items.twins) * 1e-13)
        self.jitter[items.count :] = ABSENT

    def for_node(self, seed: int, depth: int, jobs: int = 1) -> Self:
        """The same tables, with random numbers and working room of its own."""
        pricer = copy.copy(self)
        pricer.rng = np.random.default_rng([seed, depth])
        pricer.point_trees = [
            box_tree.new_tree(self.size, 0, len(x.ends), 4096) for x in self.limits
        ]
        pricer.spares = [self.for_node(seed, depth) for _ in range(jobs - 1)]
        return pricer

    def spread(self, values: Array) -> Array:
        """From the checker's order of the items to ours."""
        return np.pad(values[self.order].astype(float), (0, self.size - self.items.count))

    def evened(self, prices: Array) -> Array:
        """With one price for each set of twins. Their mean never gives a worse bound."""
        if not self.has_twins:
            return prices
        twins, count = self.items.twins[self.order], self.items.count
        sizes = np.bincount(twins)
        return np.append(np.bincount(twins, prices[:count])[twins] / sizes[twins], prices[count:])

    def net_prices(self, prices: Array, c: int) -> Array:
        """The prices less what the prior takes in this type of column."""
        return np.asarray(prices + self.jitter - self.charges[c])

    def limits_of(self, c: int) -> Limits:
        return self.limits[self.items.column_types[c].type]

    def is_free(self, c: int) -> bool:
        """Whether the best set at a centre is simply all the items that gain."""
        return not len(self.limits_of(c).ends) and not len(self.items.apart)

    def best_sets(self, c: int, gains: Array, forced: Array) -> tuple[Array, Array]:
        """For each line of gains a good admissible set, and whether one was found."""
        bits, found = (
            np.zeros((len(gains), len(self.metric)), np.uint64),
            np.zeros(len(gains), bool),
        )
        tree = self.point_trees[self.items.column_types[c].type]
        best_sets(NO_POINTS, self.limits_of(c), NOWHERE, gains, forced, tree, bits, found)
        return bits, found

    def _limits(self, ctype: CountedType) -> Limits:
        items, gaps = self.items, not isinstance(ctype.sizes, range)
        most = items.sizes.sum() - (0 if items.copies else items.node.count[0] - 1)
        if self.cliques and items.sizes.max() == 1:
            most = min(most, items.count - sum(len(clique) - 1 for clique in self.cliques))
        sized = gaps or ctype.low[0] > 1 or ctype.high[0] < most
        count = len(ctype.low) if sized or ctype.limits else 0
        values, classes = ctype.classes if count else (np.zeros((0, 1)), 0 * self.order)
        ends, counted = np.column_stack([ctype.low, ctype.high])[:count], values.shape[1]
        colored = any(isinstance(x, ColorCounts) for x in items.problem.constraints)
        if colored and ctype.limits and counted <= min(MAX_COUNTED, items.count // 2):
            values = np.vstack([values, np.eye(counted)])
            ends = np.vstack([ends, np.outer(np.bincount(classes), [0, 1])])
        cliques, apart = np.arange(self.size + 1), self.place[items.apart]
        for clique in self.cliques:
            cliques[self.place[clique]] = self.place[clique[0]]
        apart = apart[np.argsort(apart[:, 0], kind="stable")]
        starts = np.searchsorted(apart[:, 0], np.arange(self.size + 1))
        twins = items.twins[self.order]
        numbers = np.column_stack([twins, self.order, np.bincount(twins)[twins] - 1])
        linked = len(np.unique(apart)) + int((items.sizes > 1).sum())
        return Limits(
            np.ascontiguousarray(values, float),
            ends.astype(float),
            self.spread(classes).astype(np.uint32),
            len(ends) - count,
            np.isin(np.arange(items.problem.n + 1), ctype.sizes) if gaps else np.zeros(0, bool),
            np.column_stack(
                [cliques, starts, np.pad(numbers, ((0, self.size + 1 - items.count), (0, 0)))]
            ),
            apart[:, 1].copy(),
            bool(gaps or ctype.limits or (sized and 10 * linked > items.count)),
        )

    def margin(self, goal: Goal) -> float:
        """An item is decided for a whole box once taking it the other way would lose this much."""
        if any(x.hard and (len(x.sizes) or not x.counted) for x in self.limits):
            return NEVER
        several = self.items.sizes.max() > 1 or self.limits[0].links[:, 4].max() > 2
        lumpy = len(self.items.apart) or (len(self.limits[0].ends) and several)
        return 2 * max(goal.depth, 0) + min(4 * goal.tolerance, 1e-5) + (0.3 if lumpy else 0)

    def new_tree(self, d: int, c: int, goal: Goal) -> BoxTree:
        limits = self.limits_of(c)
        sloped = self.tangents and limits.counted > 0
        tree = box_tree.new_tree(self.size, d, len(limits.ends), 2**14, 20, sloped)
        margin = self.margin(goal)
        tree.gains[:] = goal.best, -NEVER, goal.depth, goal.tolerance, margin, goal.ceiling
        return tree

    def grow(
        self, points: Points, c: int, regions: Array, prices: Array, tree: BoxTree, goal: Goal
    ) -> BoxTree:
        """Search until the stack is empty, or else until the goal's budget or the time is over."""
        counts = tree.counts
        while counts[box_tree.WAITING] and counts[box_tree.TESTS] < goal.tests and not stopped():
            if counts[box_tree.LISTS] > goal.listed and tree.gains[box_tree.DEPTH] > 0:
                break
            if counts[box_tree.NODES] * max(tree.multipliers[0].size / 2, 1) >= MAX_NODES:
                raise GaveUp(TOO_MANY_BOXES)
            tree = box_tree.with_room(tree)
            until = counts[box_tree.TESTS] + SLICE // (1 + tree.found_centers.shape[1] // 4)
            box_search.grow(points, self.limits_of(c), regions, prices, tree, until)
        return tree

    def searched(self, tree: BoxTree, roots: Array, found: Columns, planes: Any = ()) -> Searched:
        best = max(tree.gains[box_tree.BEST], tree.gains[box_tree.WORST])
        head = best, found, int(tree.counts[box_tree.TESTS]), tree.gains[box_tree.MARGIN]
        if tree.counts[box_tree.WAITING]:
            return Searched(*head)
        nodes = box_tree.level_order(tree, roots)
        codes, first_item = (
            tree.nodes[nodes, 0],
            LISTED + 1 + tree.found_centers.shape[1] + len(planes),
        )
        counting = codes >= first_item + self.size
        named = (codes >= first_item) & ~counting
        codes[counting] -= self.size - self.items.count
        codes[named] = first_item + self.order[codes[named] - first_item]
        multipliers = tree.multipliers[nodes[named | (codes <= LISTED)]]
        return Searched(*head, codes, multipliers.transpose(1, 2, 0), planes)

    def fields(self, searched: Searched, bits: int) -> dict[str, Any]:
        """The trees as a leaf holds them, where a cost of 1 is 2**bits units."""
        assert searched.codes is not None and searched.multipliers is not None
        used = np.flatnonzero(searched.multipliers.any(axis=(0, 2)))
        width = next(x for x in (1, 2, 4) if searched.codes.max() * 1.01 < 2 ** (8 * x - 1))
        fields: dict[str, Any] = {
            "nodes": pack(searched.codes, width=width),
            "planes": [list(plane) for plane in searched.planes],
            "limits": used.tolist(),
            "multipliers": pack(searched.multipliers[0, used].ravel(), bits, width=8),
        }
        if self.limits[0].counted:
            fields["classes"] = True
        if searched.multipliers[1:].any():
            fields["slopes"] = pack(searched.multipliers[1:, used].ravel(), bits, width=8)
        return fields

    @abstractmethod
    def costs_at(self, center: Array) -> Array:
        """What each item costs at a centre."""

    @abstractmethod
    def centered(self, bits: Array, types: Array) -> Columns:
        """These sets, each at its best centre. The costs leave out the prior's charges."""

    @abstractmethod
    def climb(self, prices: Array, c: int, fees: Fees, starts: Array, level: float) -> Columns:
        """Good sets at and around these centres. One must gain `level` to be of use."""

    @abstractmethod
    def search(self, prices: Array, c: int, fees: Fees, goal: Goal) -> Searched:
        """The exact pricer."""

    @abstractmethod
    def inside(self, region: Region, centers: Array) -> Array:
        """Whether each centre is in the region."""

    @abstractmethod
    def surround(self, centers: Array, middle: int) -> tuple[Array, Any]:
        """How far each centre is from about this one, where a typical item is 1 from its centre.

        Also a function from such a distance to the region within it.
        """


def _compact_order(masses: Array, places: Array | None) -> Array:
    """Items of like weight that lie close together share a word."""
    classes = np.log2(np.maximum(masses / masses.mean(), 1e-3)) // 2
    if len(masses) < 16 * WORD and masses.max() < 8 * masses.min():
        classes[:] = 0
    parts = [np.flatnonzero(classes == x) for x in np.unique(classes)]
    if places is not None:
        parts = [some[rows] for some in parts for rows in neighbourhoods(places[some], WORD)]
    return np.concatenate(parts)


def _disjoint_cliques(items: Items) -> list[list[int]]:
    others: dict[int, set[int]] = {}
    for a, b in items.apart.tolist():
        if a != b:
            others.setdefault(a, set()).add(b)
    cliques, free = [], set(others)
    for item in sorted(others, key=lambda x: len(others[x])):
        clique, common = [item], others[item] & free if item in free else set()
        while common:
            clique.append(min(common))
            common &= others[clique[-1]]
        if len(clique) > 1:
            cliques.append(clique)
            free -= set(clique)
    return cliques
