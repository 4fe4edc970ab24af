"""Replay a forest of boxes, and bound what a cluster of one column type can gain in each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ccexact.checker.centers.boxes import SHARE_BITS, TOP, Boxes, per_box
from ccexact.checker.centers.costs import Costs, tilted_peaks
from ccexact.checker.centers.items import CountedType
from ccexact.checker.centers.regions import Region
from ccexact.checker.fields import Step, get, indices, require, unshifted, within_limit
from ccexact.model.budget import earn, expect, reserve
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

# The codes of leaves. The others halve an axis, cut along a plane, or branch on an item or a count.
BOUNDED, LISTED = 0, 1
MAX_DEPTH = 5000
MAX_CLASSES = 64
_PAIRS = 2**17
_CELLS = 2**22
_PAIR_SECONDS = 1e-6
_PRODUCT_SECONDS = 2e-9
_WHOLE = 1 << SHARE_BITS


@dataclass(frozen=True)
class Fee:
    """What a centre in the region pays. It is paid that instead if this is negative."""

    region: Region
    amount: int


@dataclass(frozen=True, eq=False)
class ListedSet:
    """A listed set of items at one root. It gains at most `gain`, or `net` after the fees."""

    taken: Array
    root: int
    gain: int
    net: int


class Forest:
    """Trees in level order: the roots come first, and then two children for each inner node.

    With classes, `values` marks the items of each class, and the lines that may have multipliers
    are `lines @ values`. Otherwise `values` has the lines in use, and `lines` is None.
    """

    def __init__(self, fields: Step, costs: Costs, cluster_type: CountedType) -> None:
        self.codes: Array = read_integers(get(fields, "nodes"))
        roots: int = costs.root_count
        axes = costs.dimension
        planes = [indices(x, 2**31, 2) for x in get(fields, "planes", list)]
        require(all(axis < axes for axis, _ in planes), "a plane has no such axis")
        self.planes: Array = np.array([*((axis, -1) for axis in range(axes)), *planes, (0, -1)])
        self.first_item: int = LISTED + len(self.planes)
        self.first_count: int = self.first_item + costs.items.count
        require(len(self.codes) >= roots, "a tree is missing")
        used = self._read_lines(fields, cluster_type)
        known = self.codes < self.first_count + len(self.class_sizes) * costs.items.count
        require((known & (self.codes >= 0)).all(), "a node has no such code")
        inner: Array = self.codes > LISTED
        self.child: Array = 2 * (np.cumsum(inner) - inner) + roots
        levels = self._levels(roots, inner)
        self.counts = self._counts(levels)
        priced: Array = ~inner | (self.codes >= self.first_item) & (self.codes < self.first_count)
        sloped = axes if "slopes" in fields else 0
        require(not (sloped and costs.lines), "slopes need costs that are bounded by planes")
        self.multipliers = self._multipliers(fields, used, priced, sloped)
        # The range of what `values` is multiplied by below each node, and whether a leaf lists.
        factors = self.factors(self.multipliers)
        sway = abs(factors[1:]).sum(axis=0)
        self.least = np.where(priced, factors[0] - sway, TOP)
        self.most = np.where(priced, factors[0] + sway, -TOP)
        self.wanted, self.parent = self.codes == LISTED, np.full(len(inner), -1)
        for nodes in reversed(levels):
            first = self.child[nodes]
            for table, combine in ((self.least, np.minimum), (self.most, np.maximum)):
                table[:, nodes] = combine.reduce(table[:, [nodes, first, first + 1]], axis=1)
            self.wanted[nodes] = self.wanted[first] | self.wanted[first + 1]
            self.parent[first] = self.parent[first + 1] = nodes

    def _read_lines(self, fields: Step, ctype: CountedType) -> list[int]:
        """Returns the lines that have multipliers."""
        counted = "classes" in fields and get(fields, "classes", bool)
        self.class_sizes: Array = np.bincount(ctype.classes[1] if counted else self.codes[:0])
        within_limit(count := len(self.class_sizes), MAX_CLASSES, "classes of items")
        used = indices(get(fields, "limits"), len(ctype.values) + count)
        require(len(set(used)) == len(used), "a limit is repeated")
        reserve(count * (len(self.codes) + ctype.values.shape[1]), "the classes", each=16)
        self.ends: Array = np.array([ctype.low, ctype.high])
        if counted:
            self.values: Array = (ctype.classes[1] == np.arange(count)[:, None]).astype(np.int64)
            self.lines: Array | None = np.vstack([ctype.classes[0], np.eye(count, dtype=np.int64)])
            return used
        self.values, self.lines, self.ends = ctype.values[used], None, self.ends[:, used]
        return list(range(len(used)))

    def factors(self, multipliers: Array) -> Array:
        """What these multipliers of the lines amount to for each line of `values`."""
        if self.lines is None:
            return multipliers
        expect(multipliers.size * len(self.values) * _PRODUCT_SECONDS)
        return np.asarray(self.lines.T @ multipliers)

    def _levels(self, roots: int, inner: Array) -> list[Array]:
        """The inner nodes of each level."""
        levels, start, end = list[Array](), 0, roots
        while len(nodes := start + np.flatnonzero(inner[start:end])):
            levels.append(nodes)
            within_limit(len(levels), MAX_DEPTH, "levels of boxes")
            start, end = end, end + 2 * len(nodes)
        require(end == len(inner), "the nodes do not form trees")
        return levels

    def _counts(self, levels: list[Array]) -> Array:
        """The least and the greatest number of items that a set has of each class, at each node."""
        counts = np.zeros((2, len(self.class_sizes), len(self.codes)), np.int32)
        counts[1] = self.class_sizes[:, None]
        for nodes in levels if len(self.class_sizes) else ():
            first, cuts = self.child[nodes], self.codes[nodes] - self.first_count
            counts[:, :, first] = counts[:, :, first + 1] = counts[:, :, nodes]
            first, (most, which) = first[cuts >= 0], divmod(cuts[cuts >= 0], len(self.class_sizes))
            counts[1, which, first] = np.minimum(counts[1, which, first], most)
            counts[0, which, first + 1] = np.maximum(counts[0, which, first + 1], most + 1)
        return counts

    def ends_at(self, nodes: Array) -> Array:
        """The low and the high end of each line."""
        fixed = np.repeat(self.ends[:, :, None], len(nodes), axis=2)
        return np.concatenate([fixed, self.counts[:, :, nodes]], axis=1)

    def _multipliers(self, fields: Step, used: list[int], priced: Array, axes: int) -> Array:
        """Each leaf has one for each line in use, and so has each branching on an item.

        The first table has them at the middle of the box, and the others their slopes.
        """
        lines, width = self.values if self.lines is None else self.lines, len(self.values)
        # With them come their factors, and each node's ranges of those.
        cells = 2 * (1 + axes) * (len(lines) + width) + 6 * width
        reserve(cells * len(priced), "the multipliers", each=8)
        count = len(used) * (leaves := int(priced.sum()))
        given = read_integers(get(fields, "multipliers"), count)
        if axes:
            given = np.append(given, read_integers(get(fields, "slopes"), axes * count))
        given = given.reshape(1 + axes, len(used), leaves)
        sizes = [magnitude(lines[t]) or 1 for t in used]
        reach = sum(
            magnitude(x) * size for table in given for x, size in zip(table, sizes, strict=True)
        )
        require(reach <= TOP, "a multiplier is huge")
        tables = np.zeros((1 + axes, len(lines), len(priced)), np.int64)
        tables[:, np.array(used, int)[:, None], np.flatnonzero(priced)] = given
        return tables


def read_integers(packed: object, length: int | None = None) -> Array:
    values, shift = unshifted(packed, length)
    require(magnitude(values) << shift <= TOP, "a packed integer is too large")
    return values << min(shift, 62)


class Replay:
    """After `run`, an admissible set at root r gains at most `floors[r]`, or is in `listed`."""

    def __init__(
        self,
        costs: Costs,
        cluster_type: CountedType,
        forest: Forest,
        cliques: Array,
        margin: int,
        fees: Sequence[Fee],
    ) -> None:
        self.costs, self.items, self.type, self.forest = costs, costs.items, cluster_type, forest
        self.cliques, self.margin, self.fees = cliques, margin, fees
        self.values = forest.values
        self.alone = np.bincount(cliques)[cliques] == 1
        self.unlinked = np.bincount(self.items.apart[:, 0], minlength=self.items.count) == 0
        self.floors = np.full(costs.root_count, -(1 << 200), object)
        self.listed: dict[tuple[int, bytes], ListedSet] = {}
        self._taken: dict[int, Array] = {}
        self._noted = 0

    def run(self) -> None:
        lines = self.costs.lines and self.costs.lines + len(self.values)
        reach = np.maximum(self.forest.most, -self.forest.least).max(axis=1, initial=0)
        margins = self.margin + reach @ abs(self.values)
        for roots in self.costs.roots(np.argsort(self.cliques, kind="stable"), margins):
            waiting = [replace(roots, sure=np.zeros((lines, len(roots.nodes)), np.int64))]
            while waiting:
                boxes = waiting.pop()
                held = sum(
                    x.state.size + 3 * len(x.box) + x.sure.size + 2 * x.low.size for x in waiting
                )
                reserve(10 * self._cells(boxes) + held + self._noted, "the boxes", each=8)
                poll()
                work = self.costs.load(boxes) * (len(boxes.state) + len(self.values))
                earn(seconds=_PAIR_SECONDS * (work + len(boxes.nodes) * len(self.fees)))
                waiting += self._visit(boxes)

    def _cells(self, boxes: Boxes) -> int:
        """About how many numbers a visit works on. Those of a box are Python integers."""
        width = self.costs.dimension + self.forest.multipliers[:, :, 0].size + 2
        narrow = self.costs.dimension + len(self.values) + 2
        return narrow * self.costs.load(boxes) + 16 * width * len(boxes.nodes)

    def _visit(self, boxes: Boxes) -> list[Boxes]:
        forest, nodes, box, item = self.forest, boxes.nodes, boxes.box, boxes.item
        low, high = self.costs.ranges(boxes)
        for least, most, values in zip(forest.least, forest.most, self.values, strict=True):
            ends = least[nodes][box] * values[item], most[nodes][box] * values[item]
            low, high = low - np.maximum(*ends), high - np.minimum(*ends)
        still_open = (high > -self.margin) | boxes.forced
        if self.costs.lines:
            inside = np.flatnonzero(low >= self.margin)
            inside = inside[self.unlinked.take(item.take(inside))]
            still_open[inside] = False
            sure = item[inside]
            summands = np.vstack([self.costs.summands(sure), self.values[:, sure]])
            added = per_box(np.add, summands, box[inside], len(nodes), 0)
            boxes = replace(boxes, sure=boxes.sure + added)
            self._note(nodes, box[inside], sure)
        leaf = forest.codes[nodes] <= LISTED
        if leaf.any():
            kept = np.flatnonzero(still_open & leaf[box])
            self._close(boxes.select(leaf, still_open), low[kept], high[kept])
        if leaf.all():
            return []
        children = self._children(boxes.select(~leaf, still_open))
        if len(children.box) <= _PAIRS and self._cells(children) <= _CELLS:
            return [children]
        return [
            children.stretch(0, half := len(children.nodes) // 2),
            children.stretch(half, 2 * half),
        ]

    def _note(self, nodes: Array, box: Array, item: Array) -> None:
        """Keep the items that join at these nodes, where a listed leaf will ask for them."""
        for b in np.flatnonzero(self.forest.wanted[nodes]).tolist():
            start, end = box.searchsorted((b, b + 1))
            if start < end:
                self._taken[int(nodes[b])] = item[start:end].copy()
                self._noted += int(end - start) + 32

    def _children(self, boxes: Boxes) -> Boxes:
        """The first child is the lower part of a box, or has the item and its earlier twins.

        Those of a branching on a count differ only in `Forest.counts`.
        """
        forest, count = self.forest, len(boxes.nodes)
        codes, each = forest.codes[boxes.nodes], np.arange(count)
        axis, cut = forest.planes[np.minimum(codes, forest.first_item) - LISTED - 1].T
        start, end = boxes.low[axis, each], boxes.high[axis, each]
        cut, uncut = np.where(cut < 0, start + end >> 1, cut), codes >= forest.first_item
        require(((start < cut) & (cut < end) | uncut).all(), "a cut misses its box")
        low, high = np.tile(boxes.low, 2), np.tile(boxes.high, 2)
        high[axis, each] = np.where(uncut, end, cut)
        low[axis, each + count] = np.where(uncut, start, cut)
        first = forest.child[boxes.nodes]
        both = Boxes(
            np.concatenate([first, first + 1]),
            low,
            high,
            np.tile(boxes.sure, 2),
            np.concatenate([boxes.box, boxes.box + count]),
            np.tile(boxes.item, 2),
            np.tile(boxes.forced, 2),
            self.costs.halves(boxes, axis, low, high),
        )
        if not uncut.any():
            return both
        named = np.where(codes < forest.first_count, codes - forest.first_item, -1)[boxes.box]
        twin = (named >= 0) & (
            self.items.twins[boxes.item] == self.items.twins.take(named, mode="clip")
        )
        both.forced[: len(twin)] |= twin & (boxes.item <= named)
        dropped = self.items.are_apart(named, boxes.item), twin & (boxes.item >= named)
        return both.select(np.ones(2 * count, bool), ~np.concatenate(dropped))

    def _close(self, boxes: Boxes, low: Array, high: Array) -> None:
        """`low` and `high` bound f less the limits' multipliers."""
        forest, box, count = self.forest, boxes.box, len(boxes.nodes)
        listed = forest.codes[boxes.nodes] == LISTED
        multipliers, slopes = np.split(forest.multipliers[:, :, boxes.nodes], [1])
        if len(slopes):
            low, high = self._tilted_ranges(boxes)
        paid, fixed = self._clique_multipliers(boxes, low + (high - low >> 1))
        low, high = low - paid, high - paid
        # Any share from 0 to 1 gives a line above max(value, 0). The chord is the best.
        step = (high - low >> SHARE_BITS) + 1
        shares = np.where(low >= 0, _WHOLE, np.clip((high + step // 2) // step, 0, _WHOLE))
        shares = np.where(listed[box], (high > -low) * _WHOLE, shares)
        shares[boxes.forced] = _WHOLE
        below, above = (np.maximum(x, 0) + _WHOLE - 1 >> SHARE_BITS for x in (-low, high))
        excess = np.where(boxes.forced, 0, np.maximum(shares * below, (_WHOLE - shares) * above))
        # What a cluster pays for the cliques is least where the shares are whole.
        excess += fixed - shares * (paid >> SHARE_BITS)
        digits = boxes.sums(np.array([excess >> 30, excess & 2**30 - 1])).astype(object)
        peaks = gains = self.costs.peaks(boxes, shares)
        used = boxes.sums(self.values[:, boxes.item] * shares)
        used += boxes.sure[self.costs.lines :] << SHARE_BITS if self.costs.lines else 0
        used = used if forest.lines is None else forest.lines @ used
        least, most = forest.ends_at(boxes.nodes) << SHARE_BITS
        room = (np.where(multipliers[0] > 0, most, least) - used).astype(object)
        if len(slopes):
            # Where a multiplier changes its sign, the line's other end holds.
            turning = np.maximum(abs(slopes).sum(axis=0) - abs(multipliers[0]), 0)
            peaks = tilted_peaks(boxes, shares, (room * slopes).sum(axis=1))
            peaks += (turning * abs(most - least).astype(object)).sum(axis=0)
        fees, given = self._fees(boxes), (room * multipliers[0]).sum(axis=0)
        bounds = (peaks + given >> SHARE_BITS) + 1 + (digits[0] << 30) + digits[1] - fees
        roots = boxes.low[0] if len(self.floors) > 1 else np.zeros(count, np.int64)
        if listed.any():
            # Any other set takes or leaves some item against its value.
            losses = np.where(boxes.forced, self.margin, np.where(shares > 0, low, -high))
            losses = per_box(np.minimum, losses, box, count, self.margin)
            bounds -= np.clip(losses, 0, self.margin) * listed
            for b in np.flatnonzero(
                listed & ((least <= used) & (used <= most)).all(axis=0)
            ).tolist():
                pairs, gain = slice(*box.searchsorted((b, b + 1))), (gains[b] >> SHARE_BITS) + 1
                taken = boxes.item[pairs][shares[pairs] > 0]
                self._list(int(boxes.nodes[b]), taken, int(roots[b]), gain, gain - fees[b])
        np.maximum.at(self.floors, roots, bounds)

    def _tilted_ranges(self, boxes: Boxes) -> tuple[Array, Array]:
        """For each pair, bounds on f less the multipliers, which vary over the box as f does."""
        factors = self.forest.factors(self.forest.multipliers[:, :, boxes.nodes])
        state = boxes.state.copy()
        for t, values in enumerate(self.values):
            poll()
            state -= factors[:, t].take(boxes.box, axis=1) * values[boxes.item]
        return self.costs.ranges(replace(boxes, state=state))

    def _clique_multipliers(self, boxes: Boxes, values: Array) -> tuple[Array, Array]:
        """For each pair its clique's multiplier, halfway between the two best values or else 0.

        The second array has that once for each clique.
        """
        if self.alone.all():
            return (none := np.zeros_like(values)), none
        runs = boxes.box * self.items.count + self.cliques[boxes.item]
        new = np.diff(runs, prepend=-1) > 0
        run, count = np.cumsum(new) - 1, int(new.sum())
        best = per_box(np.maximum, values, run, count, 0)
        is_best = values == best[run]
        second = per_box(np.maximum, np.where(is_best, -8 * TOP, values), run, count, 0)
        second = np.where(per_box(np.add, is_best * 1, run, count, 0) > 1, best, second)
        paid = np.maximum(best + second >> 1, 0)[run]
        return paid, paid * new

    def _fees(self, boxes: Boxes) -> Array:
        """The least that a centre in each box pays."""
        total = np.zeros(len(boxes.nodes), object)
        for fee in self.fees:
            poll()
            inside, meets = self.costs.meeting(fee.region, boxes)
            total[inside if fee.amount > 0 else meets] += fee.amount
        return total

    def _list(self, node: int, items: Array, root: int, gain: int, net: int) -> None:
        earn(seconds=_PAIR_SECONDS * (self.items.problem.n + len(self.items.apart)))
        poll()
        taken = np.zeros(self.items.count, bool)
        taken[items] = True
        while node >= 0 and self._taken:
            if node in self._taken:
                taken[self._taken[node]] = True
            node = int(self.forest.parent[node])
        packed = np.packbits(taken)
        if known := self.listed.get(key := (root, packed.tobytes())):
            self.listed[key] = ListedSet(packed, root, max(gain, known.gain), max(net, known.net))
        elif self.items.admits(self.type, taken):
            reserve(2 * len(self.listed), "the listed clusters", each=len(packed) + 200)
            self.listed[key] = ListedSet(packed, root, gain, net)
