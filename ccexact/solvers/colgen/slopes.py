"""Multipliers that vary affinely over a box, for the costs that are bounded by tangents.

The items of a class often lie to one side of the box, so their gains rise and fall together. A fee
that follows them leaves far fewer in doubt. Line a of `slopes` has how much each multiplier rises
from the middle of the box to the end of axis a.
"""

from ccexact.model.numbers import Array
from ccexact.solvers.colgen.limits import (
    ALONG,
    BY_CLASS,
    DUALS,
    FEES,
    FROM,
    HIGH,
    KEYS,
    LOW,
    MASSES,
    STANDING,
    TO,
    Limits,
    by_class,
)
from ccexact.solvers.compiled import step, subkernel

SWEEPS = 3


@subkernel
def fit_slopes(
    limits: Limits,
    items: Array,
    least: Array,
    most: Array,
    net: Array,
    state: Array,
    features: Array,
    slopes: Array,
    room: Array,
) -> None:
    """Fit the fees' slopes to those of the items that are nearly in doubt, by least squares."""
    values, weights, masses, misses = limits.values, room[STANDING], room[MASSES], room[KEYS]
    for g in range(limits.counted):
        masses[g] = 1e-9
    for p in range(len(items)):
        weights[p] = max(1 - abs(net[p]) / max(most[p] - least[p], 1e-99), 0.0) * (items[p] >= 0)
        masses[limits.classes[max(items[p], ~items[p])]] += weights[p]
    for a in range(len(slopes)):
        for g in range(limits.counted):
            misses[g] = 0.0
        for p in range(len(items)):
            i = max(items[p], ~items[p])
            # The features are those of the cost, which falls where the gain rises.
            misses[limits.classes[i]] -= weights[p] * features[i, 2 + a]
        for t in range(len(values)):
            slopes[a, t] = 0.0
        for _ in range(SWEEPS):
            for t in range(len(values)):
                if state[DUALS, t] or state[LOW, t] == state[HIGH, t]:
                    pull, mass = 0.0, 1e-9
                    for g in range(limits.counted):
                        pull += values[t, g] * misses[g]
                        mass += values[t, g] ** 2 * masses[g]
                    slopes[a, t] += pull / mass
                    for g in range(limits.counted):
                        misses[g] -= pull / mass * values[t, g] * masses[g]
    _confine(limits, state, slopes, room)


@step
def _confine(limits: Limits, state: Array, slopes: Array, room: Array) -> None:
    """No multiplier changes its sign, unless its two ends meet, and no fee leaves its window."""
    for t in range(len(limits.ends)):
        sway = 1e-99
        for a in range(len(slopes)):
            sway += abs(slopes[a, t])
        for a in range(len(slopes) if state[LOW, t] < state[HIGH, t] else 0):
            slopes[a, t] *= min(0.99 * abs(state[DUALS, t]) / sway, 1.0)
    sways, rises, share = room[ALONG], room[BY_CLASS], 1.0
    for a in range(len(slopes)):
        by_class(limits.values, slopes[a], rises)
        for g in range(limits.counted):
            sways[g] = (sways[g] if a else 1e-99) + abs(rises[g])
    for g in range(limits.counted):
        free = min(room[FEES, g] - state[FROM, g], state[TO, g] - room[FEES, g])
        share = min(share, max(free, 0.0) / sways[g])
    for a in range(len(slopes)):
        for t in range(len(limits.ends)):
            slopes[a, t] *= share


@subkernel
def tilt(
    limits: Limits,
    items: Array,
    least: Array,
    most: Array,
    state: Array,
    features: Array,
    slopes: Array,
    sums: Array,
    room: Array,
) -> None:
    """Move the fees' slopes into the items' features and ranges, and give them back in `sums`."""
    rises = room[BY_CLASS]
    for a in range(len(slopes)):
        by_class(limits.values, slopes[a], rises)
        for t in range(len(limits.ends)):
            sums[2 + a] -= slopes[a, t] * state[HIGH if state[DUALS, t] > 0 else LOW, t]
        for p in range(len(items)):
            i = max(items[p], ~items[p])
            old = abs(features[i, 2 + a])
            features[i, 2 + a] += rises[limits.classes[i]]
            wider = abs(features[i, 2 + a]) - old
            least[p], most[p] = least[p] - wider, most[p] + wider
