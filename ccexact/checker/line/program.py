"""Which problems are shortest paths through the sorted points, and the graph of each.

A cut is a number of points from the left. A state is a cut in a layer, and an arc is a cluster.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ccexact.checker.line.costs import power_of
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.size_sets import size_runs

# A run of at most this many sizes is searched in full, without hints.
NARROW = 4
MAX_LAYERS = 2**20
# A single layer with a single run of sizes is linear in n, and is exempt.
MAX_ARCS = 40_000_000
# For p above 2: those arcs times p², whatever the sizes.
MAX_ALGEBRAIC_WORK = 10_000_000


@dataclass(frozen=True)
class PathGraph:
    """`sizes[s]` are the sizes of type s, of which there are `counts[s]` clusters.

    A layer says how many clusters of each type lie to the left, as a mixed-radix number. Without
    `counts` there is one layer, whose arcs lead back into it; if `k` is given, a price on each
    cluster then stands in for counting them.
    """

    n: int
    k: int | None
    sizes: tuple[Sequence[int], ...]
    counts: tuple[int, ...] = ()

    @property
    def priced(self) -> bool:
        return self.k is not None and not self.counts

    @property
    def layers(self) -> int:
        return math.prod(count + 1 for count in self.counts)

    @cached_property
    def strides(self) -> list[int]:
        return [math.prod(c + 1 for c in self.counts[:s]) for s in range(len(self.counts))]

    @cached_property
    def runs(self) -> list[list[tuple[int, int]]]:
        """Each type's sizes, as the ends of its runs without gaps."""
        return [size_runs(sizes) for sizes in self.sizes]

    def placed(self, ctype: int) -> Array:
        """For each layer, how many clusters of this type lie to the left."""
        return np.arange(self.layers) // self.strides[ctype] % (self.counts[ctype] + 1)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The first and the last cut of each layer."""
        if not self.counts:
            return np.array([0]), np.array([self.n])
        least, most = np.zeros((2, self.layers), np.int64)
        for ctype, sizes in enumerate(self.sizes):
            placed = self.placed(ctype)
            least += placed * sizes[0]
            most += placed * sizes[-1]
        # Read backwards, the layers count the clusters to the right.
        return np.maximum(least, self.n - most[::-1]), np.minimum(most, self.n - least[::-1])

    def moves(self, layer: int) -> list[tuple[int, int, int]]:
        """The arcs into a layer: their layer of origin, and their least and greatest size."""
        if not self.counts:
            return [(0, low, high) for low, high in self.runs[0]]
        return [
            (layer - stride, low, high)
            for stride, count, runs in zip(self.strides, self.counts, self.runs, strict=True)
            if layer // stride % (count + 1)
            for low, high in runs
        ]

    @property
    def arcs(self) -> int:
        """The work of a check: two to four arcs for each run of sizes into each state."""
        each = [sum(min(high - low + 2, NARROW) for low, high in runs) for runs in self.runs]
        if not self.counts:
            return self.n * each[0]
        first, last = self.ends
        cuts = last - first + 1
        return sum(arcs * int(cuts[self.placed(s) > 0].sum()) for s, arcs in enumerate(each))


def path_graph(problem: Problem) -> PathGraph:
    """The graph of a problem that `refusal` accepts and whose types all have sizes."""
    counts: Counter[Sequence[int]] = Counter()
    for ctype in problem.cluster_types:
        counts[ctype.sizes] += len(ctype.clusters)
    sizes = problem.cluster_types[0].sizes
    if problem.k is None and isinstance(sizes, range):
        # A cluster of twice the least size can be split at no cost.
        return PathGraph(problem.n, None, (sizes[: sizes[0]],))
    if problem.k is None or (len(counts) == 1 and isinstance(sizes, range)):
        return PathGraph(problem.n, problem.k, (sizes,))
    return PathGraph(problem.n, problem.k, tuple(counts), tuple(counts.values()))


def any_sizes(problem: Problem) -> bool:
    """Whether the size constraints exclude no clustering that could matter."""
    if problem.k is None:
        return 1 in problem.cluster_types[0].sizes
    every = range(1, problem.n - problem.k + 2)
    return problem.k == 1 or all(ctype.sizes == every for ctype in problem.cluster_types)


def refusal(problem: Problem) -> str | None:
    """Why the problem is not such a shortest path, or is too large a one."""
    if problem.precomputed or problem.d != 1:
        return "it needs points with one coordinate"
    power = power_of(problem)
    if power is None:
        return "it takes kmeans, kmedian, and pnorm with a whole p"
    for constraint in problem.constraints:
        if constraint.name not in ("sizes", "min_size", "max_size", "allowed_sizes", "balanced"):
            return f"with {constraint.describe()}, the best clusters need not be intervals"
        if constraint.name == "balanced" and problem.k is None:
            return "it needs k for balanced sizes"
    if not all(ctype.sizes for ctype in problem.cluster_types):
        return None
    weights = problem.weight_numerators
    if problem.weights and (weights != weights[0]).any() and not any_sizes(problem):
        return "with both weights and size constraints, the best clusters need not be intervals"
    program = path_graph(problem)
    if program.layers > MAX_LAYERS:
        return f"the sizes form more than {MAX_LAYERS:,} multisets"
    if power > 2 and program.arcs > (most := MAX_ALGEBRAIC_WORK // power**2):
        return f"with p = {power} its program may have at most {most:,} arcs"
    if (program.counts or len(program.runs[0]) > 1) and program.arcs > MAX_ARCS:
        return f"these sizes give its program more than {MAX_ARCS:,} arcs"
    return None
