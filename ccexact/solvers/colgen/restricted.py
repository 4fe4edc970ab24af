"""One node's master problem with its pricer: the side rows, the first prices, and the bound."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.centers.items import ranks
from ccexact.checker.dual.centers import regions_of
from ccexact.checker.node import Node
from ccexact.checker.penalties import settled_penalty
from ccexact.model.labels import clusters_of
from ccexact.model.matching import cheapest_matching
from ccexact.model.numbers import Array
from ccexact.solvers.colgen.bitsets import packed, unpacked
from ccexact.solvers.colgen.master import Columns, Master, sums_over
from ccexact.solvers.colgen.pricer import NEVER, Fees, Pricer

# The column type of the set of outliers.
LEFT_OUT = -1
# A first price is at most this far above what the item pays in the best clustering.
FIRST_MARKUP = 4
HISTORY = 20
MOST_EFFORT = 10.0
# A probe keeps its stability centre, so it takes a longer step.
PROBE_STEP = 3


@dataclass(frozen=True, eq=False)
class Warm:
    """What a node leaves to its children. `prices` has each row's share, in units of `scale`."""

    scale: Fraction
    prices: Array
    duals: Array
    columns: Columns
    amounts: Array
    starts: Array
    runners_up: list[Disjunction]

    @property
    def nbytes(self) -> int:
        return self.prices.nbytes + self.columns.bits.nbytes


class Restricted:
    """The side rows are: each type's most clusters, and least; each class of the prior; the set of
    outliers; each region."""

    def __init__(self, node: Node, pricer: Pricer) -> None:
        self.node, self.pricer, self.items = node, pricer, pricer.items
        items, self.regions = pricer.items, regions_of(node)
        # The regions that came next in the last strong branching, which are worth another try.
        self.runners_up: list[Disjunction] = []
        self.counts = [x.count for x in items.types]
        types, classes = len(self.counts), len(items.prior.classes) if items.prior else 0
        self.first_class, self.first_region = 2 * types, 2 * types + classes + 1
        # The entries of each column type, before the regions. The last line is for the outliers.
        self.lines = np.zeros((len(items.column_types) + 1, self.first_region))
        for line, x in zip(self.lines, items.column_types, strict=False):
            line[x.type], line[types + x.type] = 1, -(len(self.counts[x.type]) > 1)
            if x.matched is not None:
                line[self.first_class + x.matched] = 1
        self.lines[LEFT_OUT, -1] = 1
        self.type_of = np.array([*(x.type for x in items.column_types), -1])
        caps = [x[-1] for x in self.counts] + [-x[0] * (len(x) > 1) for x in self.counts]
        self.caps = np.array(caps + [1] * (classes + 1) + [x for _, _, x in self.regions], float)
        self.equal = np.zeros(len(self.caps), bool)
        self.equal[: 2 * types] = [len(x) == 1 for x in self.counts] * 2
        self.leaving = pricer.spread(items.moved(-1)) * pricer.penalty
        self.may_leave = np.flatnonzero(pricer.spread(items.may_leave))
        settled = settled_penalty(node) if node.problem.soft_links else 0
        self.constant = float(pricer.fixed.sum() + settled / pricer.scale)

    def start(self, warm: Warm | None, labels: Array | None) -> Master:
        pricer, items, duals = self.pricer, self.items, np.zeros(len(self.caps))
        if warm is None or warm.scale != pricer.scale:
            columns = self._columns_of(labels)
            prices, amounts = self._first_prices(columns), np.ones(len(columns))
            self.starts = columns.centers
            gains = sums_over(columns.bits, prices) - columns.costs
            for s in range(len(self.counts)):
                own = gains[self.type_of[columns.types] == s]
                duals[s] = own.mean() if len(own) and self.equal[s] else 0
            if labels is None or self.node.path:
                columns, amounts = columns.take(np.arange(0)), amounts[:0]
        else:
            prices = pricer.spread(items.total(warm.prices[items.rows])) - pricer.fixed
            duals[: len(warm.duals)], columns, amounts = warm.duals, warm.columns, warm.amounts
            self.starts = np.vstack([warm.starts, columns.centers[columns.types != LEFT_OUT]])
            kept = self.node.path[-1][0].question == "region"
            self.runners_up = warm.runners_up if kept else []
            if not kept:
                empty = np.zeros((0, len(pricer.metric)), np.uint64)
                columns, amounts = (
                    Columns(empty, columns.types[:0], columns.centers[:0], amounts[:0]),
                    amounts[:0],
                )
            types = len(self.counts)
            if not kept and self.equal[0]:
                duals[:types], duals[types : 2 * types] = (
                    duals[:types] - duals[types : 2 * types],
                    0,
                )
        self.master = Master(pricer.demand, pricer.metric, self.caps, self.equal, prices, duals)
        size = pricer.demand.sum() / max(
            self.node.count[0], min(amounts.sum(), self.node.count[-1])
        )
        self.master.start(
            columns.take(np.arange(len(columns))), self.entries(columns), amounts, size
        )
        return self.master

    def _columns_of(self, labels: Array | None) -> Columns:
        """The clusters of a clustering, or else of an arbitrary one."""
        pricer, items, node = self.pricer, self.items, self.node
        if labels is None:
            labels = pricer.place[items.of_row] * node.count[-1] // items.count
        clusters = [rows for rows in clusters_of(labels) if len(rows)]
        taken = np.zeros((len(clusters), pricer.size), bool)
        types, per_type = np.zeros(len(clusters), int), len(items.column_types) // len(items.types)
        for c, rows in enumerate(clusters):
            taken[c, pricer.place[items.of_row[rows]]] = True
        if len(items.types) > 1:
            keys = [(x.sizes, x.limits) for x in items.types]
            for ctype in node.cluster_types:
                types[list(ctype.clusters)] = per_type * keys.index((ctype.sizes, ctype.limits))
        if per_type > 1:
            moved = (
                taken @ np.array([pricer.spread(x.moved) for x in items.column_types[:per_type]]).T
            )
            for c, matched in cheapest_matching((moved[:, 1:] - moved[:, :1]).astype(int).tolist()):
                types[c] += 1 + matched
        return self.charged(pricer.centered(packed(taken), types))

    def _first_prices(self, columns: Columns) -> Array:
        """Halfway between what an item pays and what it would pay at the next centre."""
        pricer = self.pricer
        own, other = np.zeros(pricer.size), np.full(pricer.size, NEVER)
        for bits, c, center in zip(columns.bits, columns.types, columns.centers, strict=True):
            costs, taken = pricer.costs_at(center) + pricer.charges[c], unpacked(bits)
            own, other = (
                np.maximum(own, costs * taken),
                np.where(taken, other, np.minimum(other, costs)),
            )
        markup = FIRST_MARKUP * np.repeat(pricer.metric, len(own) // len(pricer.metric))
        prices = np.minimum((own + other) / 2, own + markup)
        if len(self.may_leave):
            kept = unpacked(np.bitwise_or.reduce(columns.bits))
            prices = np.minimum(np.where(kept, prices, NEVER), own.max() + self.leaving)
        return np.asarray(prices * (pricer.demand > 0))

    def charged(self, columns: Columns) -> Columns:
        """With the prior's charges added to the costs."""
        costs = columns.costs.copy()
        for c in np.unique(columns.types) if self.pricer.penalty else ():
            some = columns.types == c
            costs[some] += sums_over(columns.bits[some], self.pricer.charges[c])
        return Columns(columns.bits, columns.types, columns.centers, costs)

    def entries(self, columns: Columns) -> Array:
        types = self.type_of[columns.types]
        regions = [
            sign
            * self.pricer.inside(x, columns.centers)
            * (types >= 0 if x.type is None else types == x.type)
            for x, sign, _ in self.regions
        ]
        return np.column_stack([self.lines[columns.types], *regions])

    def fees(self, c: int) -> Fees:
        duals = self.master.duals[self.first_region :]
        pairs = zip(self.regions, duals.tolist(), strict=True)
        return [
            (x, sign * dual) for (x, sign, _), dual in pairs if x.type in (None, self.type_of[c])
        ]

    def level(self, c: int) -> float:
        """What a column of this type has to gain, after its fees, to improve the master."""
        return float(self.lines[c] @ self.master.duals[: self.first_region])

    def climb(self) -> Columns:
        master, columns, found = self.master, self.master.columns, []
        active = (master.amounts > 0) & (columns.types != LEFT_OUT)
        most, shuffled = max(80, 6 * self.node.count[0]), self.pricer.rng.permutation
        # A centre that was once in use often comes back, perhaps for another type of column.
        recent = shuffled(columns.centers[active])[: most // 6]
        self.starts = np.vstack([self.starts, recent])[-HISTORY * most :]
        for c in range(len(self.items.column_types)):
            own = shuffled(columns.centers[active & (columns.types == c)])[:most]
            starts = np.vstack([own, shuffled(self.starts)[: most // 3 if active.any() else most]])
            fees, level = self.fees(c), self.level(c)
            found.append(self.charged(self.pricer.climb(master.prices, c, fees, starts, level)))
        if len(self.may_leave):
            spared = (master.prices - self.leaving)[self.may_leave]
            best = np.argsort(-spared, kind="stable")[: self.node.problem.outliers]
            taken = np.zeros((1, self.pricer.size), bool)
            taken[0, self.may_leave[best[spared[best] > 0]]] = True
            center = np.zeros_like(self.starts[:1])
            found.append(Columns(packed(taken), np.array([LEFT_OUT]), center, taken @ self.leaving))
        return Columns.joined(*found)

    def probe(self, question: Disjunction, answer: bool, warm: Warm) -> Iterator[float]:
        """Ever lower estimates of how much an answer about a region raises the master's value."""
        child = Restricted(self.node.child(question, answer), copy.copy(self.pricer))
        master, child.pricer.effort = child.start(warm, None), 1.0
        master.step = PROBE_STEP * master.least_step
        while True:
            master.solve()
            yield master.proximal_value - self.master.value
            found = child.climb()
            child.add(found, child.excess(found))

    def add(self, columns: Columns, excess: Array) -> None:
        """Give the master those that would improve it."""
        useful = columns.take(excess > 1e-11 * self.master.weight)
        self.master.add(useful, self.entries(useful))

    def missed(self, columns: Columns, factor: float) -> None:
        """The exact pricer has found these, and climbing had not. So climb from more places."""
        self.starts = np.vstack([self.starts, columns.centers])
        self.pricer.effort = min(factor * self.pricer.effort, MOST_EFFORT)

    def excess(self, columns: Columns) -> Array:
        """How much more each column gains than the master allows."""
        paid = sums_over(columns.bits, self.master.prices)
        return np.asarray(paid - columns.costs - self.entries(columns) @ self.master.duals)

    def worst(self, columns: Columns, excess: Array) -> Array:
        """The greatest excess of each type of cluster, and last of the set of outliers."""
        worst = np.zeros(len(self.counts) + 1)
        np.maximum.at(worst, self.type_of[columns.types], excess)
        return worst

    def rebate(self, columns: Columns, excess: Array) -> float:
        """What the bound gains because a site opens only once, so not every cluster is the worst.

        Climbing knows that only where it has found the best set at each of the best sites.
        """
        if not (self.pricer.once and len(self.lines) == 2 and self.pricer.is_free(0)):
            return 0.0
        best = np.sort(np.maximum(excess[columns.types == 0], 0))[::-1][: self.node.count[-1]]
        return float(best.max(initial=0) * self.node.count[-1] - best.sum())

    def bound(self, worst: Array) -> float:
        """The Lagrangian bound, if no column has a greater excess than these."""
        most = [*(x[-1] for x in self.counts), 1]
        return self.master.value + self.constant - float(worst @ most)

    def rounded(self, rng: np.random.Generator) -> Array | None:
        """Labels from the columns with most weight that overlap little. Some rows may have none."""
        master, items = self.master, self.items
        real = (master.columns.types != LEFT_OUT) & (master.gram.diagonal() > 0)
        left = master.amounts * real * rng.uniform(0.7, 1, len(real))
        count = min(max(round(master.amounts @ real), self.node.count[0]), self.node.count[-1])
        sizes = master.gram.diagonal() + 1e-9
        chosen: list[int] = []
        while len(chosen) < count and real.any():
            chosen.append(j := int(np.argmax(np.where(real, left, -np.inf))))
            line = slice(*master.gram.indptr[j : j + 2])
            near = master.gram.indices[line]
            shared = master.gram.data[line] / np.minimum(sizes[near], sizes[j])
            left[near] -= master.amounts[near] * shared / items.demand.max()
            real[j] = items.copies and master.amounts[j] > chosen.count(j) + 0.5
        if len(chosen) < count:
            return None
        # The copies of an item take its clusters in turn.
        labels, taken = np.full(items.problem.n, -1), np.zeros(items.count, int)
        turn = ranks(items.of_row) if items.copies else 0
        for c, j in enumerate(chosen):
            holds = unpacked(master.columns.bits[j])[self.pricer.place]
            labels[holds[items.of_row] & (turn == taken[items.of_row])] = c
            taken += holds
        return labels

    def solution(self) -> tuple[Columns, Array]:
        """The clusters in use, and their amounts."""
        master = self.master
        used = (master.amounts > 1e-9) & (master.columns.types != LEFT_OUT)
        return master.columns.take(used), master.amounts[used]

    def warm(self) -> Warm:
        master, items, used = self.master, self.items, self.master.amounts > 0
        prices = (master.prices + self.pricer.fixed)[self.pricer.place] / items.sizes
        columns = master.columns.take(used)
        return Warm(
            self.pricer.scale,
            prices[items.of_row],
            master.duals,
            columns,
            master.amounts[used],
            self.starts,
            self.runners_up,
        )
