"""Diameter on a sample of the rows: a graph colouring, by tabu search and then by a tree."""

from itertools import islice

import numpy as np

from ccexact.checker.dual.colors import Graph, Partial, graph_of
from ccexact.checker.dual.threshold import program_of
from ccexact.checker.fields import TooLarge, within_limit
from ccexact.checker.masks import members
from ccexact.checker.programs.levels import MAX_ROWS, conflicts, of_groups
from ccexact.model.distances import keys, strips
from ccexact.model.extremes import widest
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll, stopped
from ccexact.solvers.cliques import table_cover
from ccexact.solvers.covering.kernels import recolor
from ccexact.solvers.covering.sample import MANY_ROWS, Leaf, Sampled, level_leaf, search_work
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.lp.branch import BranchAndCut

# The entries that tabu search reads, for each colour: in one call, and at least for one level.
SLICE, WORK = 50_000_000, 1_000_000
# One node of branch and cut takes as long as this many of the tree of colourings.
NODE_STEPS = 200


class Colorings(Sampled):
    def start(self) -> None:
        node, self.k = self.node, self.node.count[-1]

        def distances(g: int) -> Array:
            return self.lengths.of_groups(self.groups, node.firsts[[g]])[:, 0]

        order = list(islice(farthest_first(distances(0), distances), self.k + 1))
        self.grow(order)
        # The colour of each group in the last solution, from which the next search starts.
        self.colors = np.full(len(self.groups), self.k)
        self.colors[order[: self.k]] = np.arange(self.k)
        self._extend(np.array(order[: self.k]), None)

    def packing(self) -> tuple[Leaf, int] | None:
        """Disjoint sets of rows that are far apart. Each has a row too many for the clusters."""
        node, k, needed = self.node, self.k, self.problem.outliers + 1
        room = min(MAX_ROWS, len(self.groups))
        if needed <= k or (count := min(needed, (room - needed) // k)) < 1:
            return None
        left, cliques = self.rng.permutation(self.groups)[:MANY_ROWS], []
        for extra in map(len, np.array_split(np.arange(needed), count)):
            poll()

            def distances(place: int, rows: Array = node.firsts[left]) -> Array:
                return self.lengths.plain(rows, rows[[place]])[:, 0]

            places = list(islice(farthest_first(distances(0), distances), k + extra))
            cliques.append(left[places])
            left = np.delete(left, places)
        tables = (keys(self.problem, node.firsts[x], node.firsts[x]) for x in cliques)
        level = min(int(x[np.triu_indices(len(x), 1)].min()) for x in tables)
        leaf = level_leaf("threshold", level) | {
            "whole": False,
            "cliques": [x.tolist() for x in cliques],
        }
        leaf["order"] = np.concatenate(cliques).tolist()
        branching = BranchAndCut(self.search, take=lambda ones: True)
        fields = branching.run(program_of(node, leaf)) if level else None
        return (leaf | {"steps": fields["steps"]}, level) if fields else None

    def refute(self, level: int | None, nodes: float) -> Leaf | None:
        while not (self.search.finished or self.beats(level)):
            within_limit(len(self.sample), MAX_ROWS, "rows in its sample")
            apart = conflicts(self.node, self.sample, level)
            if not self._recolor(apart, search_work(min(WORK, 100 * apart.size) * self.k, nodes)):
                if not nodes or self.search.finished:
                    return None
                leaf, solved = self._decide(level, apart, nodes)
                if not solved:
                    return leaf
            if not self._extend(self.sample, level):
                raise TooLarge("rows that floats cannot tell apart")
        return None

    def _recolor(self, apart: Array, work: int) -> bool:
        colors, free = self.colors[self.sample], self.node.may_leave[self.sample]
        out = np.flatnonzero(colors == self.k)
        colors[out[~free[out] | (np.arange(len(out)) >= self.problem.outliers)]] = 0
        for done in range(0, work, SLICE):
            seed, part = int(self.rng.integers(2**31)), min(SLICE, work - done)
            if recolor(apart, colors, self.k, free, self.problem.outliers, part, seed):
                self.colors[self.sample] = colors
                return True
            if self.search.finished:
                break
        return False

    def _decide(self, level: int | None, apart: Array, nodes: float) -> tuple[Leaf | None, bool]:
        """A leaf, or whether the sample has got its colours."""
        cliques = table_cover(apart, range(len(apart)))
        largest = max(cliques, key=len, default=[])
        core = _core(apart, self.k, not self.problem.outliers)
        first = [v for v in largest if v in core]
        core = first + [v for v in core if v not in first]
        graph = graph_of(self.node, self.sample[core], apart[np.ix_(core, core)])
        if tree := _refutation(graph, self.problem.outliers, len(first), NODE_STEPS * nodes):
            order = self.sample[core].tolist()
            return level_leaf("colors", level) | {"order": order, "tree": tree}, False
        # Counting does better than that tree where cliques overlap or rows are left out.
        order = self.sample[list(dict.fromkeys([*largest, *range(len(apart))]))].tolist()
        leaf = level_leaf("threshold", level) | {"whole": False, "order": order}
        leaf["cliques"] = [self.sample[clique].tolist() for clique in cliques]
        program, found = program_of(self.node, leaf), list[Array]()

        def take(ones: Array) -> bool:
            found.append(ones)
            return True

        branching = BranchAndCut(self.search, take=take)
        branching.budget = nodes
        if fields := branching.run(program):
            return leaf | {"steps": fields["steps"]}, False
        for place, g in enumerate(order if found else ()):
            # A group's row lists its columns by colour, then the one that leaves it out.
            picked = int(found[0][program.column[program.row == place]].argmax())
            own = picked < min(self.k, place + 1) and not conflicts(self.node, np.array([g]), level)
            self.colors[g] = picked if own else self.k
        return None, bool(found)

    def _extend(self, seeds: Array, level: int | None) -> bool:
        """Extend the colours of the seeds. False if neither the sample nor the best changes."""
        node, problem, k = self.node, self.problem, self.k
        labels, paid = self._extended(seeds)
        free = np.flatnonzero(node.may_leave & (labels < k))
        free = free[~np.isin(free, seeds)]
        spare = min(problem.outliers, len(labels) - k) - int((labels == k).sum())
        dropped = free[np.argsort(-paid[free], kind="stable")[: max(spare, 0)]]
        self.colors, labels = labels, np.where(labels < k, labels, -1)
        labels[dropped] = -1
        # Giving a group a colour of its own widens nothing.
        for color in np.setdiff1d(np.arange(k), labels):
            sizes = np.bincount(labels[labels >= 0], minlength=1)
            labels[np.argmax(labels == (sizes.argmax() if sizes.max() > 1 else -1))] = color
        rows = labels[node.group_of]
        pairs = [widest(problem, part) for part in clusters_of(rows)]
        key = max(pair[0] for pair in pairs)
        joined = [(g, h) for g, h in node.apart if g <= h and labels[g] == labels[h] >= 0]
        if not joined and (self.high is None or key < self.high):
            self.high, self.labels = key, rows
            self.centers = node.firsts[np.unique(labels, return_index=True)[1][-k:]]
            self.search.offer(rows)
        if self.beats(level):
            return True
        wide = [
            node.group_of[row]
            for x in pairs
            if level is not None and x[0] >= level
            for row in x[1:]
        ]
        return self.grow([*wide, *dropped, *(g for pair in joined[: len(seeds)] for g in pair)])

    def _extended(self, seeds: Array) -> tuple[Array, Array]:
        """For each group the colour whose farthest seed is nearest, and that length."""
        node, k, colors = self.node, self.k, self.colors[seeds]
        parts = [(c, part) for c, part in enumerate(clusters_of(colors)[:k]) if len(part)]
        labels, paid = np.zeros(len(self.groups), np.int64), np.full(len(self.groups), np.inf)
        for c, part in parts:
            rows = of_groups(node, seeds[part], lambda x: x, np.minimum)
            for run in strips(self.groups, len(rows)):
                far = self.lengths.of_groups(run, rows).max(axis=1)
                labels[run[far < paid[run]]] = c
                paid[run] = np.minimum(paid[run], far)
        labels[seeds] = colors
        return labels, paid


def _core(apart: Array, colors: int, dominated: bool) -> list[int]:
    """The vertices that remain after removing those that can always be coloured last.

    Such a vertex has fewer neighbours than there are colours, or can copy another vertex.
    """
    kept = np.arange(len(apart))
    while len(kept):
        poll()
        table = apart[np.ix_(kept, kept)].astype(np.float32)
        degrees = table.sum(axis=1)
        easy = degrees < colors
        if dominated:
            rank = np.argsort(np.argsort(degrees))
            easy |= ((table @ table == degrees[:, None]) & (rank[:, None] < rank)).any(axis=1)
        if not (easy := easy & (table.diagonal() == 0)).any():
            break
        kept = kept[~easy]
    return list(kept.tolist())


def _refutation(graph: Graph, outliers: int, first: int, steps: float) -> list[int] | None:
    """A tree that tries every colouring, if one is found in so many steps.

    The `first` vertices start. After them comes the one with the fewest colours left, or on a tie
    the most dead ends so far. Restarts keep those counts, and so find the hard part.
    """
    failures, limit = [1 + mask.bit_count() / 1000 for mask in graph.neighbors], 50.0
    every = (1 << len(failures)) - 1
    while steps > 0 and not stopped():
        tree, waiting = list[int](), [Partial(0, (), outliers)]
        while (
            waiting
            and len(tree) < min(limit, steps)
            and not (len(tree) % 1000 == 999 and stopped())
        ):
            state = waiting.pop()
            if state.done == every:
                return None
            # barred[t] has the open vertices to which t or more colours are barred.
            barred = [every & ~state.done]
            for mask in state.barred:
                barred = [
                    barred[0],
                    *(a & mask | b for a, b in zip(barred, [*barred[1:], 0], strict=True)),
                ]
            v = max(members(next(x for x in reversed(barred) if x)), key=failures.__getitem__)
            stuck, done = len(barred) > graph.colors and barred[-1], state.done.bit_count()
            if not stuck and done < first and not state.done >> done:
                v = done
            children = graph.children(state, v)
            failures[v] += not children
            tree.append(v)
            waiting += [child for _, child in reversed(children)]
        if not waiting:
            return tree
        steps, limit = steps - len(tree), limit * 1.3
    return None
