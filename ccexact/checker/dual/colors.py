"""A sample of the rows has no colouring whose diameter is below a level (proofs/colors.md)."""

from typing import NamedTuple

import numpy as np

from ccexact.checker.fields import Step, get, indices, require, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import MAX_ROWS, conflicts, level_bound, read_level, read_order
from ccexact.checker.tree import Bound
from ccexact.model.budget import earn, reserve
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Diameter
from ccexact.model.stopping import poll

PAIR_SECONDS = 3e-6


class Partial(NamedTuple):
    """The groups that are decided, those that each colour in use bars, and the outliers left."""

    done: int
    barred: tuple[int, ...]
    spare: int


class Graph(NamedTuple):
    """The conflicts of a sample, as bit masks over its places."""

    neighbors: list[int]
    may_leave: list[bool]
    colors: int

    def children(self, state: Partial, v: int) -> list[tuple[int, Partial]]:
        """Each colour in use that the group may take, then one new colour, and then −1."""
        (done, barred, spare), bit, near = state, 1 << v, self.neighbors[v]
        options = (*barred, 0) if len(barred) < self.colors else barred
        found = [
            (c, Partial(done | bit, (*barred[:c], mask | near, *barred[c + 1 :]), spare))
            for c, mask in enumerate(options)
            if not (mask | near) & bit
        ]
        if spare and self.may_leave[v]:
            found.append((-1, Partial(done | bit, barred, spare - 1)))
        return found


def graph_of(node: Node, sample: Array, apart: Array) -> Graph:
    lines = np.packbits(apart, axis=1, bitorder="little")
    masks = [int.from_bytes(line.tobytes(), "little") for line in lines]
    return Graph(masks, node.may_leave[sample].tolist(), node.count.stop - 1)


def bound(node: Node, leaf: Step) -> Bound:
    problem = node.problem
    require(problem.objective == Diameter(), "colours bound the diameter")
    sample = np.array(read_order(node, leaf), np.int64)
    within_limit(len(sample), MAX_ROWS, "groups")
    earn(seconds=0 if node.path else len(sample) ** 2 * PAIR_SECONDS)
    graph = graph_of(node, sample, conflicts(node, sample, read_level(problem, leaf)))
    tree = indices(get(leaf, "tree"), len(sample))
    waiting = [Partial(0, (), problem.outliers)]
    state_bytes = 300 + 8 * min(graph.colors, len(sample))
    for place, v in enumerate(tree):
        poll()
        reserve(len(waiting), "the colourings", 2 * len(sample), state_bytes)
        require(waiting, "the tree is already complete")
        state = waiting.pop()
        require(not state.done >> v & 1, "a group is decided twice")
        waiting += [child for _, child in reversed(graph.children(state, v))]
        require(len(waiting) < len(tree) - place, "a branch of the colourings is missing")
    require(not waiting, "a branch of the colourings is missing")
    return level_bound(problem, leaf)
