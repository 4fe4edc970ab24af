"""The quick pricer: take the best set for a centre, move the centre to the set's, and repeat."""

from typing import NamedTuple

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.colgen.bitsets import FULL, ONE, WORD, lowest
from ccexact.solvers.colgen.box_search import grow
from ccexact.solvers.colgen.box_tree import (
    BEST,
    CEILING,
    DEPTH,
    FOUND,
    MARGIN,
    NODES,
    TESTS,
    TOLERANCE,
    WAITING,
    BoxTree,
    plant,
)
from ccexact.solvers.colgen.limits import ABOVE, Limits
from ccexact.solvers.colgen.points import Points, add_pull, item_cost
from ccexact.solvers.compiled import kernel, subkernel
from ccexact.solvers.heuristics.kernels import EUCLIDEAN, SQUARES

# The search for the best set at one centre tests each item about this often at most. With counted
# classes, the first sets that it finds are nearly the best.
PATIENCE, COUNTED_PATIENCE = 30, 8
# How far below the first bound it then looks for a set, at first and at most.
FIRST_REACH, LAST_REACH = 0.25, 1000.0
# A centre whose squared step is below this has arrived.
SETTLED = 1e-24


class Blocks(NamedTuple):
    """The items of each word lie close together, so a centre often takes all of them or none."""

    # The points again, with a line for each axis. Empty unless each item has one point.
    lines: Array
    low: Array
    high: Array
    # Σ weight·‖x‖², Σ weight and Σ weight·x.
    moments: Array


@subkernel
def block_costs(points: Points, blocks: Blocks, word: int, center: Array, costs: Array) -> None:
    out, first = costs[WORD * word : WORD * word + WORD], WORD * word
    if not blocks.lines.size:
        for j in range(WORD):
            out[j] = item_cost(points, first + j, center)
        return
    weights = points.weights[first : first + WORD]
    for j in range(WORD):
        out[j] = 0
    for a in range(len(center)):
        line, c = blocks.lines[a, first : first + WORD], center[a]
        for j in range(WORD):
            out[j] += (line[j] - c) ** 2
    if points.form == EUCLIDEAN:
        for j in range(WORD):
            out[j] = np.sqrt(out[j])
    for j in range(WORD):
        out[j] *= weights[j]


@kernel
def all_costs(points: Points, blocks: Blocks, centers: Array, costs: Array) -> None:
    for s in range(len(centers)):
        for word in range(len(blocks.low)):
            block_costs(points, blocks, word, centers[s], costs[s])


@subkernel
def gaining(prices: Array, costs: Array, word: int) -> np.uint64:
    bits, own, paid = np.uint64(0), prices[WORD * word :], costs[WORD * word :]
    for j in range(WORD):
        bits |= np.uint64(own[j] > paid[j]) << np.uint64(j)
    return bits


@subkernel
def _median_pulls(
    points: Points, blocks: Blocks, w: int, word: np.uint64, center: Array, room: Array
) -> None:
    """`add_pull` for a word's items at once."""
    own, weights, mass = room[2], points.weights[WORD * w :], 0.0
    for j in range(WORD):
        own[j] = 1e-22
    for a in range(len(center)):
        line, c = blocks.lines[a, WORD * w :], center[a]
        for j in range(WORD):
            own[j] += (line[j] - c) ** 2
    for j in range(WORD):
        own[j] = weights[j] / np.sqrt(own[j]) if word >> np.uint64(j) & ONE else 0.0
        mass += own[j]
    for a in range(len(center)):
        line, c, pull = blocks.lines[a, WORD * w :], center[a], 0.0
        for j in range(WORD):
            pull += own[j] * (line[j] - c)
        room[0, a] += pull
        room[1, a] += mass


@subkernel
def _step(
    points: Points, blocks: Blocks, bits: Array, center: Array, cell: Array, room: Array
) -> float:
    """Move the centre towards the set's best one, within the cell. Returns the squared step."""
    pulls, masses, d, step = room[0], room[1], len(center), 0.0
    for a in range(d):
        pulls[a] = masses[a] = 0
    for w in range(len(bits)):
        word = bits[w]
        if word == FULL and points.form == SQUARES:
            for a in range(d):
                pulls[a] += blocks.moments[w, 2 + a] - blocks.moments[w, 1] * center[a]
                masses[a] += blocks.moments[w, 1]
            continue
        if word and points.form == SQUARES:
            weights = points.weights[WORD * w :]
            for a in range(d):
                line, c, pull, mass = blocks.lines[a, WORD * w :], center[a], 0.0, 0.0
                for j in range(WORD):
                    own = weights[j] if word >> np.uint64(j) & ONE else 0.0
                    pull, mass = pull + own * (line[j] - c), mass + own
                pulls[a] += pull
                masses[a] += mass
            continue
        if word and blocks.lines.size:
            _median_pulls(points, blocks, w, word, center, room)
            continue
        while word:
            add_pull(points, WORD * w + lowest(word), center, pulls, masses)
            word &= word - ONE
    for a in range(d):
        new = center[a] + pulls[a] / masses[a] if masses[a] > 0 else center[a]
        new = min(max(new, cell[0, a]), cell[1, a])
        center[a], step = new, step + (new - center[a]) ** 2
    return step


@subkernel
def _set_cost(points: Points, blocks: Blocks, bits: Array, center: Array, room: Array) -> float:
    total = 0.0
    for w in range(len(bits)):
        word = bits[w]
        if word == FULL and points.form == SQUARES:
            own = blocks.moments[w, 0]
            for a in range(len(center)):
                own += center[a] * (blocks.moments[w, 1] * center[a] - 2 * blocks.moments[w, 2 + a])
            total += own
            continue
        if word and blocks.lines.size:
            block_costs(points, blocks, w, center, room)
            costs = room[WORD * w :]
            for j in range(WORD):
                total += costs[j] if word >> np.uint64(j) & ONE else 0.0
            continue
        while word:
            total += item_cost(points, WORD * w + lowest(word), center)
            word &= word - ONE
    return total


@kernel
def free_sets(
    points: Points,
    blocks: Blocks,
    prices: Array,
    reach: Array,
    centers: Array,
    costs: Array,
    bits: Array,
) -> None:
    """All items that gain. Their squared distances to do so lie within a word's `reach`."""
    # A word's items are fetched once for all the centres.
    for word in range(bits.shape[1]):
        for s in range(len(centers)):
            near = far = 0.0
            for a in range(centers.shape[1]):
                at = centers[s, a]
                below, above = at - blocks.low[word, a], blocks.high[word, a] - at
                near, far = near + min(below, above, 0.0) ** 2, far + max(below, above) ** 2
            if near >= reach[1, word]:
                bits[s, word] = 0
            elif far < reach[0, word]:
                bits[s, word] = FULL
            else:
                block_costs(points, blocks, word, centers[s], costs)
                bits[s, word] = gaining(prices, costs, word)


@kernel
def recenter(
    points: Points,
    blocks: Blocks,
    bits: Array,
    centers: Array,
    cells: Array,
    steps: int,
    room: Array,
    moves: Array,
) -> None:
    """Move each centre towards its set's best one. `moves` gets the square of the first step."""
    for s in range(len(centers)):
        moves[s] = 0
        for _ in range(steps):
            move = _step(points, blocks, bits[s], centers[s], cells[s], room)
            moves[s] = max(moves[s], move)
            if move < SETTLED:
                break


@kernel
def set_costs(
    points: Points, blocks: Blocks, bits: Array, centers: Array, room: Array, costs: Array
) -> None:
    for s in range(len(centers)):
        costs[s] = _set_cost(points, blocks, bits[s], centers[s], room)


@kernel
def best_sets(
    points: Points,
    limits: Limits,
    nowhere: Array,
    gains: Array,
    forced: Array,
    tree: BoxTree,
    bits: Array,
    found: Array,
) -> None:
    """For each line of gains a good admissible set, with the item `forced` unless that is −1."""
    for s in range(len(forced)):
        cut = -1e100
        if len(limits.ends) and not limits.hard:
            # Only the best few items can be needed to make up the least size.
            cut, count = 0.0, -1
            while count < limits.ends[0, 0] and cut > -1e100:
                cut, count = 2 * cut - 0.25, 0
                for gain in gains[s]:
                    count += gain > cut
        # With counted classes, a floor just under the first bound decides most items.
        reach = FIRST_REACH if limits.counted else 1e100
        while True:
            plant(tree, limits, gains[s], cut, forced[s])
            tree.counts[NODES] = tree.counts[FOUND] = tree.counts[TESTS] = 0
            tree.gains[BEST], tree.gains[CEILING] = -1e100, 1e100
            tree.gains[MARGIN] = 1e-6 if limits.counted and not len(limits.sizes) else 1e200
            tree.gains[DEPTH], tree.gains[TOLERANCE] = -1e-10, 1e-10
            for tests in (0, COUNTED_PATIENCE, PATIENCE):
                grow(points, limits, nowhere, gains[s], tree, 1 + tests * gains.shape[1])
                if limits.counted and tests and tree.counts[FOUND]:
                    break
                tree.gains[BEST] = max(tree.gains[BEST], tree.states[0, ABOVE, 0] - reach)
            if tree.counts[FOUND] or tree.counts[WAITING] or reach > LAST_REACH:
                break
            reach *= 4
        for word in range(bits.shape[1]):
            bits[s, word] = tree.found_bits[0, word]
        found[s] = tree.counts[FOUND] > 0
