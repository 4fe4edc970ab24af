"""The exact pricer: a depth-first search over boxes of centres, and over items within a box.

It writes down its tree, for the checker to replay. Without axes it searches at one centre.
"""

from typing import NamedTuple

import numpy as np

from ccexact.checker.centers.replay import BOUNDED, LISTED
from ccexact.model.numbers import Array
from ccexact.solvers.colgen.bitsets import ONE, WORD
from ccexact.solvers.colgen.box_bounds import (
    add_features,
    chords,
    gains_at,
    least_fee,
    narrow,
    peak,
    tangents,
)
from ccexact.solvers.colgen.box_tree import (
    BEST,
    BOX,
    CEILING,
    CELL,
    CENTER,
    CUT,
    DEPTH,
    END,
    FACTORS,
    FOUND,
    HALF,
    INSIDE,
    LISTS,
    MARGIN,
    MIDDLE,
    NET,
    NODES,
    PARENT,
    SHARES,
    SIDE,
    START,
    SUMS,
    TESTS,
    TOLERANCE,
    WAITING,
    WORST,
    BoxTree,
)
from ccexact.solvers.colgen.limits import (
    ABOVE,
    ADMISSIBLE,
    ALONG,
    DUALS,
    FAR,
    FEES,
    FROM,
    HIGH,
    KEYS,
    LOW,
    MARKS,
    MASSES,
    STATE,
    TO,
    USED,
    Limits,
    by_class,
    fault,
    fractional_count,
    level,
    net_gains,
)
from ccexact.solvers.colgen.points import Points, dearest
from ccexact.solvers.colgen.slopes import fit_slopes, tilt
from ccexact.solvers.compiled import kernel, step, subkernel
from ccexact.solvers.heuristics.kernels import SQUARES

# An item is branched on once it accounts for this many times the error that halving would remove.
ITEM_SHARE = 0.5


class _Box(NamedTuple):
    """The node in hand: its place on the stack, and its open items with their ranges."""

    at: int
    node: int
    low: Array
    high: Array
    sums: Array
    state: Array
    items: Array
    least: Array
    most: Array


class _Bound(NamedTuple):
    value: float
    # The shares of it that come from the chords, the multipliers and the regions.
    chords: float
    given: float
    fee: float
    # A face of a region that cuts the box, or −1.
    plane: int


class _Doubts(NamedTuple):
    """What keeps a box from being closed. An item or class is −1 if there is none."""

    # The item nearest to turning, and by how much.
    nearest: int
    margin: float
    # The item with the worst chord, and its error.
    loosest: int
    error: float
    # The bound on the set of the items that gain, and its `fault`.
    own: float
    fault: int
    # A class of which the multipliers take a fractional count.
    fractional: int
    taken: float


@kernel
def grow(
    points: Points, limits: Limits, regions: Array, prices: Array, tree: BoxTree, until: int
) -> None:
    """Go on until the stack is empty, `until` items are tested in all, or an array is full."""
    counts, entries = tree.counts, tree.entries
    while 0 < counts[WAITING] < len(entries) and counts[TESTS] < until:
        entry = entries[counts[WAITING] - 1]
        if 2 * entry[END] - entry[START] >= len(tree.pairs) or counts[NODES] == len(tree.nodes):
            return
        box = _open(points, limits, prices, tree, _pop(limits, tree))
        bound = _bound(points, limits, regions, tree, box)
        if bound.value <= _floor(tree.gains):
            continue
        doubts = _doubts(limits, tree, box, bound)
        reached = _try_center(points, limits, prices, tree, box, bound)
        if bound.value > _floor(tree.gains):
            _branch(limits, regions, tree, box, bound, doubts, reached)


@subkernel
def _floor(gains: Array) -> float:
    """A box whose bound is no higher is closed."""
    return float(gains[BEST] - gains[DEPTH])


@step
def _pop(limits: Limits, tree: BoxTree) -> _Box:
    """Take the next box off the stack, with its parent's items."""
    counts, d = tree.counts, tree.found_centers.shape[1]
    at, node = counts[WAITING] - 1, counts[NODES]
    entry, line = tree.entries[at], tree.floats[at]
    counts[WAITING], counts[NODES], tree.nodes[node, 0] = at, node + 1, BOUNDED
    counts[TESTS] += entry[END] - entry[START] + 8
    if entry[PARENT] >= 0:
        tree.nodes[entry[PARENT], 1 + entry[SIDE]] = node
    start = entry[END]
    end = start + _inherit(limits, entry, tree.pairs, tree.ranges, tree.room[MARKS])
    items, least, most = tree.pairs[start:end], tree.ranges[0, start:end], tree.ranges[1, start:end]
    low, high, sums = line[:d], line[d : 2 * d], line[2 * d + 2 :]
    return _Box(at, node, low, high, sums, tree.states[at], items, least, most)


@step
def _open(points: Points, limits: Limits, prices: Array, tree: BoxTree, box: _Box) -> _Box:
    """Work out the ranges of the gains in this box, and keep the items that are still in doubt."""
    at, node, low, high, sums, state, items, least, most = box
    entry, room, spots, d = tree.entries[at], tree.room, tree.spots, len(low)
    quadratic, margin = d > 0 and points.form == SQUARES, tree.gains[MARGIN]
    if quadratic and 0 <= entry[CUT] < d:
        spots[BOX, 0], spots[BOX, 1] = low[entry[CUT]], high[entry[CUT]]
        narrow(points, items, least, most, entry[CUT], tree.floats[at, 2 * d :], spots[BOX])
    elif d > 0 and not quadratic:
        for a in range(d):
            spots[BOX, a], spots[HALF, a] = (low[a] + high[a]) / 2, (high[a] - low[a]) / 2
        tangents(points, prices, items, least, most, spots, tree.features)
    if limits.counted and entry[PARENT] >= 0:
        sway = 0.0
        for p in range(len(items) if tree.multipliers.shape[1] > 1 else 0):
            sway += (most[p] - least[p]) / len(items)
        _narrow_fees(limits, state, room, _floor(tree.gains), sway)
    elif d > 0 and len(limits.ends) and not limits.hard:
        # A tangent's range does not bound the gain from below, as the range of a threshold needs.
        for p in range(len(items)):
            i = max(items[p], ~items[p])
            room[NET, p] = least[p] if quadratic else prices[i] - dearest(points, i, spots)
        _narrow_threshold(limits, box, room, margin)
    inside, may_join = tree.inside[entry[INSIDE] :], quadratic or (d == 0 and limits.counted > 0)
    size, added, gain = _decide(limits, box, margin, may_join, inside, room)
    if quadratic:
        add_features(tree.features, inside[:added], room[SHARES], sums)
    else:
        sums[0] += gain
    entry[INSIDE] += added
    return _Box(at, node, low, high, sums, state, items[:size], least[:size], most[:size])


@step
def _bound(points: Points, limits: Limits, regions: Array, tree: BoxTree, box: _Box) -> _Bound:
    """Set the box's multipliers, and bound what a set gains in it."""
    room, sums, items, d = tree.room, tree.spots[SUMS], box.items, len(box.low)
    middle, net, shares = room[MIDDLE], room[NET], room[SHARES]
    quadratic = d > 0 and points.form == SQUARES
    given = net_gains(limits, items, middle, box.state, net, room, tree.edges, _floor(tree.gains))
    for t in range(len(limits.ends)):
        tree.multipliers[box.node, 0, t] = box.state[DUALS, t]
    for f in range(len(sums)):
        sums[f] = box.sums[f]
    if tree.multipliers.shape[1] > 1:
        slopes = tree.multipliers[box.node, 1:]
        fit_slopes(limits, items, box.least, box.most, net, box.state, tree.features, slopes, room)
        tilt(limits, items, box.least, box.most, box.state, tree.features, slopes, sums, room)
    constant, value = chords(items, box.least, box.most, net, shares)
    # The checker rounds each range outwards, so its chords are a little higher.
    constant *= 1.01
    if d > 0:
        add_features(tree.features, items, shares, sums)
    for p in range(len(items) if quadratic else 0):
        value -= shares[p] * middle[p]
    fee, plane = least_fee(regions, box.low, box.high)
    value += given + constant + peak(quadratic, sums, box.low, box.high, tree.spots[CENTER]) - fee
    return _Bound(value, constant, given, fee, plane)


@step
def _try_center(
    points: Points, limits: Limits, prices: Array, tree: BoxTree, box: _Box, bound: _Bound
) -> float:
    """About what some centre in the box reaches. Its best set is kept if that beats all so far."""
    room, gains, items, d = tree.room, tree.gains, box.items, len(box.low)
    middle, net, center = room[MIDDLE], room[NET], tree.spots[CENTER, :d]
    # While the chords are far off, trying a centre seldom pays.
    far = d > 0 and bound.value - bound.chords / 2 <= gains[BEST]
    if bound.plane >= 0 or (far and len(items) >= (20 if points.form == SQUARES else 500)):
        return bound.value - bound.chords
    gain, given, factors = box.sums[0], bound.given, tree.spots[FACTORS]
    if d > 0:
        gain = gains_at(points, prices, tree.features, items, center, box.sums, factors, middle)
        given = net_gains(limits, items, middle, box.state, net, room, tree.edges, _floor(gains))
    reached, gain = gain - bound.fee + given, gain - bound.fee
    for p in range(len(items)):
        taken = (items[p] < 0) | (net[p] > 0)
        reached, gain = reached + net[p] * taken, gain + middle[p] * taken
    if gain > gains[BEST] and fault(limits, items, net, box.state, room) == ADMISSIBLE:
        slot = _improved(tree.counts, gains, gain) % len(tree.found_bits)
        _write(tree.found_bits[slot], tree.inside[: tree.entries[box.at, INSIDE]], items, net)
        for a in range(d):
            # The upper face belongs to the next box, which may be in other regions.
            tree.found_centers[slot, a] = min(center[a], box.high[a] - 1e-15)
    return float(reached)


@step
def _branch(
    limits: Limits,
    regions: Array,
    tree: BoxTree,
    box: _Box,
    bound: _Bound,
    doubts: _Doubts,
    reached: float,
) -> None:
    """List the box's set, or divide it by what accounts for most of its bound's excess."""
    gains, floor, d, plane = tree.gains, _floor(tree.gains), len(box.low), bound.plane
    faulty, margin, excess = doubts.fault != ADMISSIBLE, gains[MARGIN], bound.value - floor
    if faulty and len(box.items) < 64:
        # The multipliers may happen to be better at the centre. A smaller box will not help.
        spread = 0.0
        for p in range(len(box.items)):
            spread += box.most[p] - box.least[p]
        reached = max(reached, bound.value - 4 * spread) if spread else reached
    decided, loose = min(doubts.margin, margin) >= excess, bound.value - reached
    axis, share = _widest(box.low, box.high)
    item, by_count = -1, False
    if decided or plane >= 0:
        pass
    # A limit that takes part of an item leaves a gap, the bound less `own`, however small the box.
    elif axis < 0 or loose < max(reached - floor, abs(bound.value - doubts.own) / 8):
        # Only an item within the margin is sure to be open in the checker too.
        near = doubts.nearest if doubts.margin < min(excess, margin) else -1
        item, by_count = doubts.fault if doubts.fault >= 0 else near, doubts.fractional >= 0
    elif doubts.fractional >= 0:
        # The items that are taken in part stay in doubt in any box.
        by_count = loose < (1 / share + limits.counted) * doubts.error
    elif doubts.error > ITEM_SHARE * (1 + (limits.counted > 0)) * share * loose:
        item = doubts.loosest
    settled = decided and (faulty or doubts.own <= gains[BEST] + gains[TOLERANCE])
    # Halving cannot close a box whose multipliers leave a gap at a single centre.
    stuck = axis < 0 or (faulty and loose < 1e-3 * (reached - floor))
    if settled or (stuck and plane < 0 and item < 0 and not by_count):
        gains[WORST] = gains[WORST] if settled else max(gains[WORST], bound.value)
        tree.counts[LISTS] += decided
        tree.nodes[box.node, 0] = LISTED if decided else BOUNDED
        return
    first_item, cut = d + 2 * d * len(regions), 0.0
    if by_count:
        axis, cut = d, np.floor(doubts.taken)
        code = first_item + len(limits.classes) + int(cut) * limits.counted + doubts.fractional
    elif item >= 0:
        axis, code = ~item, first_item + item
    elif plane >= 0:
        axis, cut, code = plane // 2 % d, regions[plane // 2 // d, plane % (2 * d)], d + plane
    else:
        cut, code = np.floor((box.low[axis] + box.high[axis]) / 2 / CELL) * CELL, axis
    tree.nodes[box.node, 0], box.state[ABOVE, 0] = LISTED + 1 + code, bound.value
    _push(limits, tree, box, doubts, axis, cut)


@step
def _widest(low: Array, high: Array) -> tuple[int, float]:
    """The axis to halve, or −1 if the box is one cell, and its share of all the widths."""
    axis, widest, widths = -1, CELL, 1e-300
    for a in range(len(low)):
        widths += high[a] - low[a]
        if high[a] - low[a] > widest:
            axis, widest = a, high[a] - low[a]
    return axis, widest / widths


@step
def _push(limits: Limits, tree: BoxTree, box: _Box, doubts: _Doubts, axis: int, cut: float) -> None:
    """Put the two children on the stack, the more promising one on top. `axis` is their CUT."""
    at, entries, floats, states, d = box.at, tree.entries, tree.floats, tree.states, len(box.low)
    start = entries[at, END]
    entries[at, START], entries[at, END] = start, start + len(box.items)
    entries[at, PARENT], entries[at, CUT] = box.node, axis
    for t in range(len(limits.ends) if limits.counted else 0):
        states[at, DUALS, t] = tree.multipliers[box.node, 0, t]
    for a in range(entries.shape[1]):
        entries[at + 1, a] = entries[at, a]
    for a in range(floats.shape[1]):
        floats[at + 1, a] = floats[at, a]
    for t in range(states.shape[2]):
        for line in range(STATE):
            states[at + 1, line, t] = states[at, line, t]
    best = doubts.taken - 0.5 if axis == d else tree.spots[CENTER, max(axis, 0)]
    lower = at + (axis < 0 or best < cut)
    upper = 2 * at + 1 - lower
    entries[lower, SIDE], entries[upper, SIDE], tree.counts[WAITING] = 0, 1, at + 2
    if axis == d:
        t = len(limits.ends) - limits.counted + doubts.fractional
        states[lower, HIGH, t], states[upper, LOW, t] = cut, cut + 1
    elif axis >= 0:
        floats[at, 2 * d] = floats[at + 1, 2 * d] = box.low[axis]
        floats[at, 2 * d + 1] = floats[at + 1, 2 * d + 1] = box.high[axis]
        floats[lower, d + axis] = floats[upper, axis] = cut


@subkernel
def _inherit(limits: Limits, entry: Array, pairs: Array, ranges: Array, marks: Array) -> int:
    """Copy the parent's items to just after them, and count those that a branching leaves."""
    start, end, named = entry[START], entry[END], ~entry[CUT]
    if named < 0 or entry[PARENT] < 0:
        items, least, most = pairs[start:], ranges[0, start:], ranges[1, start:]
        new, new_least, new_most = pairs[end:], ranges[0, end:], ranges[1, end:]
        for p in range(end - start):
            new[p] = items[p]
        for p in range(end - start):
            new_least[p], new_most[p] = least[p], most[p]
        return int(end - start)
    barred = limits.apart[limits.links[named, 1] : limits.links[named + 1, 1]]
    for i in barred:
        marks[i] = entry[SIDE] == 0
    at, twins, number = end, limits.links[named, 2], limits.links[named, 3]
    for p in range(start, end):
        i = pairs[p]
        ranges[0, at], ranges[1, at] = ranges[0, p], ranges[1, p]
        twin = i >= 0 and limits.links[i, 2] == twins
        pairs[at] = ~i if twin and entry[SIDE] == 0 and limits.links[i, 3] <= number else i
        at += i < 0 or not (
            marks[i] or (twin and entry[SIDE] == 1 and limits.links[i, 3] >= number)
        )
    for i in barred:
        marks[i] = 0
    return int(at - end)


@step
def _narrow_threshold(limits: Limits, box: _Box, room: Array, margin: float) -> None:
    """The size's multiplier is between those for the least gains, in NET, and the greatest."""
    items, state, gains, sizes = box.items, box.state, room[MIDDLE], room[ALONG, : len(box.items)]
    low, high = state[LOW, 0] - state[USED, 0], state[HIGH, 0] - state[USED, 0]
    for p in range(len(items)):
        sizes[p] = limits.values[0, limits.classes[max(items[p], ~items[p])]]
    for end in range(2):
        for p in range(len(items)):
            gains[p] = FAR if items[p] < 0 else box.most[p] if end else room[NET, p]
        # With some room, since a branching on an item moves the threshold.
        found = level(sizes, gains, low, high, room)[0] + (end - 0.5) * margin
        state[FROM + end, 0] = min(max(found, state[FROM, 0]), state[TO, 0])


@step
def _narrow_fees(limits: Limits, state: Array, room: Array, floor: float, sway: float) -> None:
    """A set above the floor goes against no net gain that is larger than the parent's excess.

    So fees that stay this near the parent's are enough to close the box. Their slopes get
    `sway` more.
    """
    reach, fees = 1.2 * max(state[ABOVE, 0] - floor, 0.0) + 0.01 + sway, room[FEES]
    by_class(limits.values, state[DUALS], fees)
    for g in range(limits.counted):
        state[FROM, g] = max(state[FROM, g], fees[g] - reach)
        state[TO, g] = min(state[TO, g], fees[g] + reach)


@step
def _decide(
    limits: Limits, box: _Box, margin: float, may_join: bool, inside: Array, room: Array
) -> tuple[int, int, float]:
    """Drop the items that are out all over the box, and move those that are in to `inside`.

    Returns how many stay open, how many have moved, and their least gain. They get a share of 1.
    """
    items, least, most, state = box.items, box.least, box.most, box.state
    out, sure, limited, linked = room[KEYS], room[MASSES], len(limits.ends), len(limits.apart) > 0
    for g in range(limits.values.shape[1]):
        size = 1.0 if limits.counted else limits.values[0, g] if limited else 0.0
        out[g] = size * state[FROM, g if limits.counted else 0] - margin
        sure[g] = size * state[TO, g if limits.counted else 0] + margin
    kept, added, gain, middle, out_at, in_at = 0, 0, 0.0, room[MIDDLE], out[0], sure[0]
    for p in range(len(items)):
        i, low, high = items[p], least[p], most[p]
        if limited:
            out_at, in_at = out[limits.classes[max(i, ~i)]], sure[limits.classes[max(i, ~i)]]
        is_in = may_join & (i >= 0) & (low >= in_at)
        if linked and is_in:
            is_in = limits.links[i, 1] == limits.links[i + 1, 1]
        items[kept], least[kept], most[kept], middle[kept] = i, low, high, (low + high) / 2
        kept += (i < 0) | ((high > out_at) & (not is_in))
        inside[added] = i
        added, gain = added + is_in, gain + low * is_in
    for p in range(added):
        room[SHARES, p] = 1.0
        for t in range(limited):
            state[USED, t] += limits.values[t, limits.classes[inside[p]]]
    return kept, added, gain


@step
def _doubts(limits: Limits, tree: BoxTree, box: _Box, bound: _Bound) -> _Doubts:
    items, links, middle, net = box.items, limits.links, tree.room[MIDDLE], tree.room[NET]
    nearest, margin, loosest, error, own = -1, 1e300, -1, 0.0, bound.value - bound.given
    for p in range(len(items)):
        reach = (box.most[p] - box.least[p]) / 2
        own += (middle[p] - net[p]) * ((items[p] < 0) | (net[p] > 0))
        if items[p] >= 0:
            if abs(net[p]) - reach < margin:
                nearest, margin = items[p], abs(net[p]) - reach
            # Twins err together, and two branchings settle them all.
            area = (reach * reach - net[p] * net[p]) * (1 + links[items[p], 4] // 2)
            if area > 2 * reach * error:
                loosest, error = items[p], area / (2 * reach)
    if min(nearest, loosest) >= 0 and links[nearest, 2] == links[loosest, 2]:
        loosest = nearest
    fractional, taken = fractional_count(limits, len(items), box.state, tree.room)
    wrong = fault(limits, items, net, box.state, tree.room)
    return _Doubts(nearest, margin, loosest, error, own, wrong, fractional, taken)


@subkernel
def _improved(counts: Array, gains: Array, gain: float) -> int:
    gains[BEST] = gain
    if gain > gains[CEILING]:
        gains[TOLERANCE] = max(gains[TOLERANCE], (gain - gains[CEILING]) / 4)
        gains[DEPTH] = -gains[TOLERANCE]
    counts[FOUND] += 1
    return int(counts[FOUND] - 1)


@subkernel
def _write(bits: Array, inside: Array, items: Array, net: Array) -> None:
    for word in range(len(bits)):
        bits[word] = 0
    for i in inside:
        bits[i // WORD] |= ONE << np.uint64(i % WORD)
    for p in range(len(items)):
        i = max(items[p], ~items[p])
        bits[i // WORD] |= np.uint64((items[p] < 0) | (net[p] > 0)) << np.uint64(i % WORD)
