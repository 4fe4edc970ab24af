"""The state of the exact pricer's search, in arrays that compiled loops can resume from."""

from typing import NamedTuple

import numpy as np

from ccexact.checker.centers.regions import GRID_BITS
from ccexact.checker.centers.replay import LISTED
from ccexact.model.numbers import Array
from ccexact.solvers.colgen.bitsets import WORD
from ccexact.solvers.colgen.limits import (
    ABOVE,
    DUALS,
    FROM,
    HIGH,
    LOW,
    ROOM,
    STATE,
    TO,
    USED,
    WIDE,
    Limits,
)
from ccexact.solvers.compiled import kernel

CELL = 2.0**-GRID_BITS
# The places in `BoxTree.counts` and `BoxTree.gains`.
WAITING, NODES, FOUND, LISTS, TESTS = range(5)
BEST, WORST, DEPTH, TOLERANCE, MARGIN, CEILING = range(6)
# The columns of `BoxTree.entries`. CUT is the axis that was cut, ~item, or d for a count.
START, END, INSIDE, PARENT, SIDE, CUT = range(6)
# The lines of `BoxTree.room` after those of `limits.py`, and those of `BoxTree.spots`.
MIDDLE, NET, SHARES = range(ROOM, ROOM + 3)
BOX, HALF, CENTER, SUMS, FACTORS = range(5)


class BoxTree(NamedTuple):
    """A search that can be resumed.

    It looks for the BEST gain, and lists the sets within DEPTH of it. A listed set may seem to be
    TOLERANCE above the best. Once the best passes CEILING, nothing more is listed. An item is
    decided for a box by a MARGIN. WORST is the greatest bound of a box that could not be closed.
    """

    counts: Array
    gains: Array
    # The stack of boxes. Each has a stretch of `pairs`, with the `ranges` of their gains, and the
    # first items of `inside`. Its line of `floats` has its two corners, the ends that the cut axis
    # had before, and the features of the items inside. Its `states` are for `net_gains`.
    entries: Array
    floats: Array
    states: Array
    pairs: Array
    ranges: Array
    inside: Array
    features: Array
    room: Array
    spots: Array
    edges: Array
    # Each node's code and children. Its multipliers, and perhaps their slopes along each axis.
    nodes: Array
    multipliers: Array
    # The last few sets that improved on the best.
    found_bits: Array
    found_centers: Array


@kernel
def plant(tree: BoxTree, limits: Limits, gains: Array, cut: float, forced: int) -> None:
    """Start from the items that gain more than `cut` and may join `forced`, unless that is −1.

    The caller then fills in the box, if there are axes.
    """
    count = 0
    if forced >= 0:
        for other in limits.apart[limits.links[forced, 1] : limits.links[forced + 1, 1]]:
            gains[other] = -1e300
    for i in range(len(gains)):
        tree.pairs[count] = ~i if i == forced else i
        tree.ranges[0, count] = tree.ranges[1, count] = gains[i]
        count += (gains[i] > cut) | (i == forced)
    entry, line = tree.entries[0], tree.floats[0]
    entry[START], entry[END], entry[INSIDE], entry[PARENT], entry[CUT] = 0, count, 0, -1, -1
    for a in range(len(line)):
        line[a] = 0
    state, tree.counts[WAITING] = tree.states[0], 1
    for t in range(state.shape[1]):
        state[USED, t], state[DUALS, t], state[ABOVE, t] = 0, 0, -WIDE
        state[FROM, t], state[TO, t] = -WIDE, WIDE
    for t in range(len(limits.ends)):
        state[LOW, t], state[HIGH, t] = limits.ends[t, 0], limits.ends[t, 1]


def new_tree(
    items: int, d: int, limits: int, nodes: int, kept: int = 1, sloped: bool = False
) -> BoxTree:
    depth, width, pairs = 200, (d + 5) // 4 * 4, 4 * items + 50_000
    return BoxTree(
        counts=np.zeros(5, np.int64),
        gains=np.zeros(6),
        entries=np.zeros((depth, 6), np.int64),
        floats=np.zeros((depth, 2 * d + 2 + width)),
        states=np.zeros((depth, STATE, max(limits, 1))),
        pairs=np.empty(pairs, np.int32),
        ranges=np.empty((2, pairs)),
        inside=np.empty(items + 1, np.int32),
        features=np.zeros((items if d else 0, width)),
        room=np.zeros((SHARES + 1, items + 3 * limits + 1)),
        spots=np.zeros((5, width)),
        edges=np.zeros((limits, limits)),
        nodes=np.empty((nodes, 3), np.int32),
        multipliers=np.empty((nodes, 1 + d * sloped, limits)),
        found_bits=np.zeros((kept, items // WORD), np.uint64),
        found_centers=np.zeros((kept, d)),
    )


def with_room(tree: BoxTree) -> BoxTree:
    """The same search, with those arrays doubled that `grow` has filled."""
    waiting = tree.counts[WAITING]
    if waiting == len(tree.entries):
        entries, floats, states = (
            np.concatenate([x, x]) for x in (tree.entries, tree.floats, tree.states)
        )
        tree = tree._replace(entries=entries, floats=floats, states=states)
    if 2 * tree.entries[waiting - 1, END] >= len(tree.pairs):
        tree = tree._replace(pairs=np.tile(tree.pairs, 2), ranges=np.tile(tree.ranges, 2))
    if tree.counts[NODES] == len(tree.nodes):
        nodes, multipliers = (np.concatenate([x, x]) for x in (tree.nodes, tree.multipliers))
        tree = tree._replace(nodes=nodes, multipliers=multipliers)
    return tree


def level_order(tree: BoxTree, roots: Array) -> Array:
    levels = [roots]
    while len(inner := levels[-1][tree.nodes[levels[-1], 0] > LISTED]):
        levels.append(tree.nodes[inner, 1:].ravel())
    return np.concatenate(levels)
