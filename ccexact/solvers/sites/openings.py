"""Good solutions: swaps choose the open sites, and the partition step assigns the rows."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from itertools import product

import numpy as np

from ccexact.checker.node import Node
from ccexact.checker.programs.sites import Facilities
from ccexact.model.clustering import clusters, violations
from ccexact.model.distances import strips
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.cliques import link_cover
from ccexact.solvers.engine.search import Search
from ccexact.solvers.sites.costs import Costs, first_scale
from ccexact.solvers.sites.fitting import assignments

# Swaps choose among a sample of the sites that has so many costs, and read so many in all.
CELLS, WORK = 2_000_000, 200_000_000


class Openings:
    """`opened` are the sites of the best solution, or else a guess."""

    def __init__(self, search: Search, node: Node) -> None:
        self.search, self.node, self.found = search, node, Facilities(node)
        self.cliques = link_cover(node) if node.apart else []
        self.costs = Costs(self.found, first_scale(self.found))
        self.forced = list(node.problem.sites.open if node.problem.sites else ())
        self.opened, self.tried = list[int](), set[tuple[int, ...]]()
        self.marks = np.array([x for x, _ in self.found.quotas], int).reshape(-1, self.found.count)
        self.most = np.array([most for _, most in self.found.quotas], int)
        self.never = 4.0 * self.costs.rounded.top
        # Shares of the total load, which the open sites must hold between them.
        self.holds = np.ones(self.found.count)
        if self.found.loads is not None and (total := self.found.loads.sum()):
            self.holds = (np.minimum(self.found.capacities, total) / total).astype(float)

    @property
    def fees(self) -> Array:
        return self.costs.rounded.opening * 1.0

    def at(self, node: Node) -> "Openings":
        """The same below branchings on sites. The costs and what was tried are shared."""
        below = copy(self)
        below.node, below.found, below.costs = node, Facilities(node), copy(self.costs)
        below.costs.found, below.costs.rounded = below.found, copy(self.costs.rounded)
        below.costs.rounded.found = below.found
        return below

    def rescale(self) -> None:
        """Take units that suit the best solution, if the first guess is far from that."""
        if (best := self.search.best) and best.cost.high:
            new, old = Costs(self.found, best.cost.high), self.costs
            alike = old.unit / 2**12 <= new.unit <= 2**12 * old.unit
            capped = best.cost.high > old.unit * old.rounded.top * self.costs.groups / 16
            if capped or not alike or new.rounded.shift < old.rounded.shift - 4:
                self.costs = new

    def begin(self) -> None:
        count, node = self.found.count, self.node
        order = np.random.default_rng(self.search.seed).permutation(count)
        most = 1 if self.fees.any() else node.count[-1]
        self.opened = self.filled(order, most)
        self.offer(self.opened, slow=False)
        self.rescale()
        swapped = self.swapped(self.opened, order[: max(CELLS // self.costs.groups, 2 * most, 20)])
        self.opened = swapped
        self.offer(swapped, slow=False)
        # Large sites suit capacities, few suit shares and least sizes, and many suit the others.
        largest = np.argsort(-self.holds, kind="stable")
        others = self.filled(largest, 1), swapped, self.filled(largest, node.count[-1])
        for slow, opened in product((False, True), others):
            if not self.search.best:
                self.offer(opened, slow)
        self.opened = swapped

    def table(self, sites: Sequence[int] | Array) -> Array:
        return np.minimum(self.costs.at(np.array(sites, int)), self.never)

    def allowed(self, opened: Sequence[int], sites: Array) -> Array:
        """Which of these sites may open beside those."""
        full = self.marks[:, opened].sum(axis=1) >= self.most
        barred = self.marks[full][:, sites].any(axis=0) | self.found.closed[sites]
        return np.asarray(~barred & ~np.isin(sites, opened))

    def filled(self, ranked: Array, count: int) -> list[int]:
        """The first sites that may open, so many of them and enough for the rows."""
        opened = list(self.forced)
        count = max(count, self.node.count.start)
        while len(opened) < count or self.holds[opened].sum() < 1 - 1e-9:
            if not len(ranked := ranked[self.allowed(opened, ranked)]):
                break
            opened.append(int(ranked[0]))
        return opened

    def swapped(self, opened: list[int], sites: Array) -> list[int]:
        """Open, close and swap sites while that pays, with each group at its nearest."""
        fees, best = self.fees, (np.inf, opened)
        table, opened, need = self.table(sites), list(opened), self.node.count.start
        for _ in range(WORK // (table.size + len(opened) * self.costs.groups)):
            if stopped():
                break
            near = np.vstack([self.table(opened), np.full((2, self.costs.groups), self.never)])
            nearest, (first, second) = near.argmin(axis=0), np.partition(near, 1, axis=0)[:2]
            if left := self.node.problem.outliers:
                dearest = np.partition(first, -left - 1)[-left - 1] if left < len(first) else 0
                first, second = np.minimum(first, dearest), np.minimum(second, dearest)
            # With outliers, a move's gain is only an estimate.
            cost = first.sum() - (left * dearest if left else 0) + fees[opened].sum()
            if cost >= best[0]:
                return best[1]
            best = cost, list(opened)
            members = nearest[:, None] == np.arange(len(opened))
            adding, losing = np.zeros(len(sites) + 1), np.zeros((len(sites) + 1, len(opened)))
            order = np.argsort(nearest, kind="stable")
            ends = np.searchsorted(nearest[order], np.arange(len(opened) + 1))
            for run in strips(np.arange(len(sites)), self.costs.groups):
                extra = table[run] - first
                adding[run] = np.minimum(extra, 0).sum(axis=1) + fees[sites[run]]
                lost = np.cumsum(np.clip(extra, 0, second - first)[:, order], axis=1)
                losing[run] = np.diff(np.pad(lost, ((0, 0), (1, 0)))[:, ends], axis=1)
            losing[-1] = (second - first) @ members
            # The last line opens nothing, and the last column closes nothing.
            change = adding[:, None] + np.pad(losing - fees[opened], ((0, 0), (0, 1)))
            entering, leaving = (
                np.pad(self.marks[:, x], ((0, 0), (0, 1))) for x in (sites, opened)
            )
            for t, spare in enumerate(self.most - leaving.sum(axis=1)):
                change[entering[t][:, None] - leaving[t] > max(spare, 0)] = np.inf
            held = np.append(self.holds[sites], 0)[:, None] - np.append(self.holds[opened], 0)
            change[held < min(1 - self.holds[opened].sum(), 0) - 1e-9] = np.inf
            change[np.flatnonzero(np.isin(sites, opened))] = np.inf
            change[:, np.flatnonzero(np.isin(opened, self.forced))] = np.inf
            change[-1, : -1 if len(opened) <= need else 0] = np.inf
            new, old = np.unravel_index(change.argmin(), change.shape)
            if change[new, old] >= -1e-9 * np.minimum(first, self.never / 16).sum():
                break
            opened[old : old + 1] = sites[new : new + 1].tolist()
        return opened

    def offer(self, opened: Sequence[int], slow: bool = True) -> None:
        """A good assignment to these sites. Without `slow`, no linear program is solved for it."""
        key, search = tuple(sorted(opened)), self.search
        if not key or key in self.tried or search.finished:
            return
        self.tried |= {key} if slow else set()
        paid = np.sort(self.table(key).min(axis=0))
        least = int(paid[: max(len(paid) - self.node.problem.outliers, 0)].sum())
        if least * self.costs.unit + self.found.fixed_cost >= search.cutoff:
            return
        better = False
        for turn, labels in enumerate(
            assignments(self.costs, self.cliques, np.array(key), slow, search.cutoff)
        ):
            if search.offer(labels):
                self.opened, better = list(key), True
            # Nothing is cheaper than the nearest sites.
            if not (turn or self.node.problem.penalties or violations(self.node.problem, labels)):
                self.tried.add(key)
                return
        if better and slow and search.best and self.found.count * self.costs.groups <= CELLS:
            self.offer(self.place(search.best.labels))

    def place(self, labels: Array) -> list[int]:
        """Offer these clusters, the largest first, each at the best site that may still open."""
        parts = sorted(filter(len, clusters_of(labels[self.node.firsts])), key=len, reverse=True)
        every, paid = np.arange(self.found.count), np.zeros((self.found.count, len(parts)))
        for run in strips(every, self.costs.groups):
            table = self.table(run)
            paid[run] = np.transpose([table[:, groups].sum(axis=1) for groups in parts])
        chosen, assignment = list[int](), np.full(self.costs.groups, -1)
        for groups, costs in zip(parts, paid.T, strict=True):
            free = self.allowed(chosen, every)
            if self.found.loads is not None:
                free &= self.found.capacities >= self.found.loads[groups].sum()
            chosen.append(int(np.where(free, costs + self.fees, np.inf).argmin()))
            assignment[groups] = chosen[-1]
        self.search.offer(assignment[self.node.group_of])
        return sorted({*chosen, *self.forced})


def openings_of(search: Search, node: Node) -> Openings:
    """The one for this node that all methods share. It has offered its first solutions."""
    above = Node(node.problem, tuple(x for x in node.path if x[0].question != "region"))
    openings: Openings | None = search.memo.get("openings")
    if not openings or openings.node != above:
        openings = Openings(search, above)
        if above.count:
            openings.begin()
        search.memo["openings"] = openings
    return openings if node == above else openings.at(node)


def offer_clusters(search: Search, start: Labels) -> None:
    """Offer `start` as the rows' sites if it can be that, and then its clusters at good sites."""
    labels = clusters(search.problem, start)
    with suppress(InputError):
        search.offer(start)
    if labels.max() >= 0:
        Openings(search, Node(search.problem)).place(labels)
