"""Multipliers that make the best set of items obey a cluster's sizes, limits and cannot-links.

A list of items holds ~i where item i is forced in. `room` is a table with ROOM lines and a column
for each item and three for each limit, whose line MARKS is 0 between calls.
"""

from typing import NamedTuple

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import step, subkernel

# There are at most so many line searches for each limit.
SWEEPS = 4
FAR = 1e200
WIDE = 1e100
KEYS, MASSES, ALONG, STANDING, TOP, SECOND, MARKS, BY_CLASS, FEES, TOTALS = range(10)
# For each edge, the variable that is basic, or NONE, and its value. Then the best multipliers.
BASIC, VALUES, SAVED, ROOM = range(10, 14)
NONE, KINK = -1, -1.0
# What `fault` returns for a set that is admissible, and for one that breaks a limit.
ADMISSIBLE, OVER = -1, -2
# The lines of a box's `state`. For each limit: what the items inside have used, its multiplier, and
# its two ends. Then the *window* that the size's multiplier, or each class's fee, is kept within.
USED, DUALS, LOW, HIGH, FROM, TO = range(6)
# The first entry of the last line is the parent's bound.
ABOVE, STATE = range(6, 8)


class Limits(NamedTuple):
    """Line t of `values` must add up to between the two `ends[t]`. The first line is the size.

    `values` has a column for each class of items. Its *fee* is that column times the multipliers.
    """

    values: Array
    ends: Array
    classes: Array
    # The number of classes, if the last lines count them. Otherwise 0.
    counted: int
    # Whether each size is allowed. Empty if only the ends matter.
    sizes: Array
    # For each item: its clique, where its cannot-link neighbours start in `apart`, its first twin,
    # its own number in the checker's order, and how many twins it has.
    links: Array
    apart: Array
    # The multipliers alone may not find the best set.
    hard: bool


@subkernel
def level(values: Array, gains: Array, low: float, high: float, room: Array) -> tuple[float, float]:
    """The multiplier nearest to 0 at which the values of those that still gain are within bounds.

    Also returns by how much they miss the bounds all the same, or KINK if it takes part of an item
    to meet them. A gain of ±FAR never turns.
    """
    keys, masses, used = room[KEYS], room[MASSES], 0.0
    for p in range(len(values)):
        used += values[p] if gains[p] > 0 else 0.0
    sign = 1.0 if used > high else -1.0
    excess = used - high if sign > 0 else low - used
    if excess <= 1e-9:
        return 0.0, 0.0
    end = 0
    for p in range(len(values)):
        value, gain = values[p], gains[p]
        keys[end], masses[end] = abs(gain) / (abs(value) + 1e-99), abs(value)
        end += (abs(gain) < FAR) & (abs(value) > 1e-9) & ((gain > 0) == (sign * value > 0))
    # Select the key at which the mass below reaches the excess, or go halfway to the next one.
    last, following = 0.0, -1.0
    while end:
        pivot = keys[end // 2]
        below = equal = 0.0
        for p in range(end):
            below += masses[p] if keys[p] < pivot else 0.0
            equal += masses[p] if keys[p] == pivot else 0.0
        if excess <= below + 1e-9:
            following, side = pivot, -1.0
        elif excess < below + equal - 1e-9:
            # A step of 0 keeps its direction.
            return float(sign * (pivot + 1e-200)), KINK
        else:
            last, excess, side = pivot, excess - below - equal, 1.0
        kept = 0
        for p in range(end):
            key = keys[p]
            keys[kept], masses[kept] = key, masses[p]
            kept += side * key > side * pivot
        end = kept
    if following >= 0:
        return float(sign * (last + following) / 2), 0.0
    return float(sign * (2 * last + 1 + 8 * excess)), max(excess, 0.0)


@subkernel
def by_class(values: Array, factors: Array, sums: Array) -> None:
    """`sums` gets each class's values times these factors."""
    for g in range(values.shape[1]):
        sums[g] = 0.0
    for t in range(len(values)):
        for g in range(values.shape[1] if factors[t] else 0):
            sums[g] += factors[t] * values[t, g]


@step
def _charge(
    limits: Limits, items: Array, gains: Array, state: Array, net: Array, room: Array
) -> None:
    """`net` gets the gains less the classes' fees, and `room` each clique's best two."""
    fees, classes, limited = room[FEES], limits.classes, len(limits.ends) > 0
    if limited:
        by_class(limits.values, state[DUALS], fees)
    for p in range(len(items)):
        net[p] = gains[p] - fees[classes[max(items[p], ~items[p])]] if limited else gains[p]
    for s in range(len(limits.ends)):
        if 0 <= room[BASIC, s] < len(items):
            net[int(room[BASIC, s])] = 0.0
    for i in items[: len(items) if len(limits.apart) else 0]:
        clique = limits.links[max(i, ~i), 0]
        room[TOP, clique] = room[SECOND, clique] = -FAR
    for p in range(len(items) if len(limits.apart) else 0):
        clique = limits.links[max(items[p], ~items[p]), 0]
        room[SECOND, clique] = max(room[SECOND, clique], min(room[TOP, clique], net[p]))
        room[TOP, clique] = max(room[TOP, clique], net[p])


@subkernel
def net_gains(
    limits: Limits,
    items: Array,
    gains: Array,
    state: Array,
    net: Array,
    room: Array,
    edges: Array,
    floor: float,
) -> float:
    """Find the best multipliers, from those in `state`. `net` gets the gains less all of them.

    Returns what the multipliers give back. If no set fits, they take the bound below `floor`.

    This is the dual simplex method with long steps. Each goes along one of the `edges` to the best
    kink, and the other edges are then turned to stay on that kink. The variables are the items,
    each limit's slack, and for each counted class one that adds and one that removes items, at the
    ends of its window.
    """
    count, duals, edge, idle = len(limits.ends), state[DUALS], -1, 0
    for s in range(count):
        room[BASIC, s] = NONE if duals[s] else len(items) + s
        for t in range(count):
            edges[s, t] = s == t
    best = FAR
    for turn in range(count * SWEEPS + 2):
        if count == 1:
            duals[0] = min(max(duals[0], state[FROM, 0]), state[TO, 0])
        _charge(limits, items, gains, state, net, room)
        last = idle > count or turn >= count * SWEEPS or (count == turn == 1)
        if count > 1 and len(limits.apart):
            # A search does not see the items that are beaten in their cliques, so it may overshoot.
            value = _given(state, count) + _gained(limits, items, net, room)
            worse, best = value > best + 1e-9 and turn <= count * SWEEPS, min(value, best)
            for t in range(count):
                if worse:
                    duals[t] = room[SAVED, t] if last else (duals[t] + room[SAVED, t]) / 2
                    room[BASIC, t] = NONE
                else:
                    room[SAVED, t] = duals[t]
            if worse:
                continue
        if last:
            break
        _stand(limits, items, net, room)
        edge = _next_edge(limits, items, state, room, edges, edge) if count > 1 else 0
        if edge < 0:
            break
        length, missing = _search_edge(limits, items, state, room, edges[edge])
        idle, room[BASIC, edge] = idle + 1 if abs(length) < 1e-13 else 0, NONE
        if limits.counted and missing > 1e-7:
            length += np.sign(length) * 2 * max(state[ABOVE, 0] - floor, 0.0) / missing
            idle = count + 1
        for t in range(count):
            moved = duals[t] + length * edges[edge, t]
            duals[t] = moved * (abs(moved) > 1e-14)
        if missing == KINK and count > 1:
            _pivot(limits, items, duals, room, edges, edge, length)
    total = _given(state, count)
    for p in range(len(items) if len(limits.apart) else 0):
        clique = limits.links[max(items[p], ~items[p]), 0]
        paid = max((room[TOP, clique] + room[SECOND, clique]) / 2, 0.0)
        total, net[p], room[MARKS, clique] = total + paid - room[MARKS, clique], net[p] - paid, paid
    for i in items[: len(items) if len(limits.apart) else 0]:
        room[MARKS, limits.links[max(i, ~i), 0]] = 0
    return float(total)


@subkernel
def _given(state: Array, count: int) -> float:
    """What the limits' multipliers give back."""
    total = 0.0
    for t in range(count):
        total += state[DUALS, t] * (state[HIGH if state[DUALS, t] > 0 else LOW, t] - state[USED, t])
    return total


@step
def _gained(limits: Limits, items: Array, net: Array, room: Array) -> float:
    """What the items gain that are forced, or are the best of their cliques."""
    total = 0.0
    for p in range(len(items)):
        leads = net[p] > 0 and net[p] >= room[TOP, limits.links[max(items[p], ~items[p]), 0]]
        total += net[p] if items[p] < 0 or leads else 0.0
    return total


@step
def _stand(limits: Limits, items: Array, net: Array, room: Array) -> None:
    """The net gains, but ±FAR for the items that are forced, or beaten within their clique."""
    standing, linked = room[STANDING], len(limits.apart) > 0
    for p in range(len(items)):
        beaten = linked and net[p] < room[TOP, limits.links[max(items[p], ~items[p]), 0]]
        standing[p] = FAR if items[p] < 0 else -FAR if beaten else net[p]


@subkernel
def _add_up(limits: Limits, items: Array, net: Array, state: Array, room: Array) -> None:
    """The line TOTALS gets what the items use that are inside, are forced or gain."""
    values, taken = limits.values, room[BY_CLASS]
    for g in range(values.shape[1]):
        taken[g] = 0.0
    for p in range(len(items)):
        taken[limits.classes[max(items[p], ~items[p])]] += (items[p] < 0) | (net[p] > 0)
    for t in range(len(values)):
        total = state[USED, t]
        for g in range(values.shape[1]):
            total += taken[g] * values[t, g]
        room[TOTALS, t] = total


@step
def _next_edge(
    limits: Limits, items: Array, state: Array, room: Array, edges: Array, last: int
) -> int:
    """The next edge after `last` whose basic variable is out of bounds, or else −1."""
    count, size, left = len(edges), len(items), room[TOTALS]
    _add_up(limits, items, room[STANDING], state, room)
    for t in range(count):
        left[t] = state[LOW if state[DUALS, t] < 0 else HIGH, t] - left[t]
    for turn in range(count):
        s = last + 1 + turn - count * (last + 1 + turn >= count)
        value, basic = 0.0, int(room[BASIC, s])
        for t in range(count):
            value += edges[s, t] * left[t]
        room[VALUES, s], most = value, 0.0 if basic == NONE else WIDE
        if size <= basic < size + count:
            most = state[HIGH, basic - size] - state[LOW, basic - size]
        if 0 <= basic < size and not 1e-7 < value < 1 - 1e-7:
            # A whole item leaves the basis too, so that the search goes halfway to the next one.
            room[STANDING, basic] = 1e-99 if value < 0.5 else 0.0
            return s
        if not -1e-7 <= value <= most + 1e-7:
            return s
    return -1


@step
def _search_edge(
    limits: Limits, items: Array, state: Array, room: Array, edge: Array
) -> tuple[float, float]:
    """How far to go along the edge, as `level` gives it."""
    size, count, cap = len(items), len(edge), 0.0
    along, standing, slopes = room[ALONG], room[STANDING], room[BY_CLASS]
    by_class(limits.values, edge, slopes)
    for p in range(size):
        along[p] = slopes[limits.classes[max(items[p], ~items[p])]]
    for t in range(count):
        span = state[HIGH, t] - state[LOW, t]
        along[size + t], standing[size + t] = edge[t] * span, -state[DUALS, t] * span
        cap += edge[t] * (state[HIGH, t] - state[USED, t])
    for g in range(limits.counted):
        at, mass = size + count + 2 * g, float(len(limits.classes))
        slope = slopes[g] * mass * (abs(slopes[g]) > 1e-9 and state[TO, g] < WIDE / 2)
        along[at], standing[at] = slope, min(state[FROM, g] - room[FEES, g], 0.0) * mass
        along[at + 1], standing[at + 1] = -slope, min(room[FEES, g] - state[TO, g], 0.0) * mass
    return level(along[: size + count + 2 * limits.counted], standing, cap, cap, room)


@step
def _pivot(
    limits: Limits, items: Array, duals: Array, room: Array, edges: Array, own: int, length: float
) -> None:
    """The variable at the kink becomes basic, and the other edges keep its net gain at 0."""
    size, count, along, standing = len(items), len(edges), room[ALONG], room[STANDING]
    basic, least = 0, WIDE
    for p in range(size + count + 2 * limits.counted):
        miss = abs(standing[p] - length * along[p])
        turns = (abs(along[p]) > 1e-9) & ((standing[p] > 0) == (length * along[p] > 0))
        if turns & (miss < least * abs(along[p])):
            basic, least = p, miss / abs(along[p])
    room[BASIC, own], column = basic, room[TOTALS]
    for t in range(count):
        if basic < size:
            column[t] = limits.values[t, limits.classes[max(items[basic], ~items[basic])]]
        elif basic < size + count:
            column[t] = t == basic - size
            duals[t] *= t != basic - size
        else:
            g, removes = (basic - size - count) >> 1, (basic - size - count) & 1
            column[t] = limits.values[t, g] * (1 - 2 * removes)
    for turn in range(count):
        s, slope = own + turn - count * (own + turn >= count), 0.0
        for t in range(count):
            slope += edges[s, t] * column[t]
        for t in range(count if slope else 0):
            new = edges[s, t] / slope if s == own else edges[s, t] - edges[own, t] * slope
            edges[s, t] = new * (abs(new) > 1e-13)


@step
def fractional_count(limits: Limits, size: int, state: Array, room: Array) -> tuple[int, float]:
    """After `net_gains` on so many items: the class whose count is least whole, and that count."""
    first, found, count, doubt = len(limits.ends) - limits.counted, -1, 0.0, 1e-6
    for s in range(len(limits.ends) if limits.counted else 0):
        t = int(room[BASIC, s]) - size
        if first <= t < len(limits.ends):
            total = state[HIGH, t] - room[VALUES, s]
            if abs(total - np.rint(total)) > doubt and state[LOW, t] < total < state[HIGH, t]:
                found, count, doubt = t - first, total, abs(total - np.rint(total))
    return found, count


@subkernel
def fault(limits: Limits, items: Array, net: Array, state: Array, room: Array) -> int:
    """What is wrong with the items that are forced or gain. If two are apart, one of those."""
    found, marks = np.int64(ADMISSIBLE), room[MARKS]
    if len(limits.ends):
        _add_up(limits, items, net, state, room)
    for t in range(len(limits.ends)):
        total = room[TOTALS, t]
        fits = state[LOW, t] <= total <= state[HIGH, t]
        if not fits or (t == 0 and len(limits.sizes) > 0 and not limits.sizes[int(total)]):
            found = np.int64(OVER)
    if len(limits.apart):
        for p in range(len(items)):
            marks[max(items[p], ~items[p])] = (items[p] < 0) | (net[p] > 0)
        most = 0.0
        for p in range(len(items)):
            i = items[p]
            if i >= 0 and net[p] > most:
                for other in limits.apart[limits.links[i, 1] : limits.links[i + 1, 1]]:
                    if marks[other]:
                        found, most = np.int64(i), net[p]
        for i in items:
            marks[max(i, ~i)] = 0
    return int(found)
