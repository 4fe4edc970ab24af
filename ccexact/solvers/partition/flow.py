"""The cheapest assignment with bounds on the sizes: a min-cost flow on a graph of the clusters.

Under any prices, sending each row to its cheapest cost + price is optimal for the sizes that
result. Floats guess the prices. Exact shortest paths then move the few rows that are still too
many or too few, and keep that property.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ccexact.model.distances import strips
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, poll, stopped

SWEEPS = 30
# With no more rows misplaced than this, shortest paths are quicker than another sweep.
MISPLACED = 8


def cheapest_flow(costs: Array, low: Sequence[int], high: Sequence[int]) -> tuple[Array, bool]:
    """A column for each row, with column c used `low[c]` to `high[c]` times.

    The costs are integers, and the bounds must leave some assignment possible. The flag says that
    the assignment is the cheapest, which it is unless the stop comes first.
    """
    k = costs.shape[1]
    top = max(map(magnitude, strips(costs, k)))
    costs = widened(costs, 16 * (k + SWEEPS) * top)
    shift = max(top.bit_length() - 50, 0)
    table = np.concatenate([(run >> shift).astype(float) for run in strips(costs, k)])
    guess = _guess_prices(np.ascontiguousarray(table.T), np.array(low), np.array(high))
    with limited():
        if (labels := _augment(costs, low, high, [int(x) << shift for x in guess])) is not None:
            return labels, True
    return within_sizes(table + guess, np.array(low), np.array(high)), False


def _augment(
    costs: Array, low: Sequence[int], high: Sequence[int], prices: list[int]
) -> Array | None:
    """None if stopped."""
    n, k = costs.shape
    added = np.array(prices, costs.dtype)
    labels = np.concatenate([(run + added).argmin(axis=1) for run in strips(costs, k)])
    sizes = np.bincount(labels, minlength=k).tolist()
    # What each cluster passes on to the sink, which is node k. A price pins it to a bound.
    passed = [
        top if price > 0 else bottom if price < 0 else min(max(size, bottom), top)
        for price, size, bottom, top in zip(prices, sizes, low, high, strict=True)
    ]
    prices.append(0)
    excess = [size - flow for size, flow in zip(sizes, passed, strict=True)] + [sum(passed) - n]
    moves: dict[int, list[int]] = {}

    def arcs(a: int) -> list[tuple[int, int]]:
        if a == k:
            return [(b, 0) for b in range(k) if passed[b] > low[b]]
        if a not in moves:
            poll()
            own = costs[labels == a]
            moves[a] = (own - own[:, [a]]).min(axis=0).tolist() if len(own) else []
        return [*enumerate(moves[a]), *([(k, 0)] if passed[a] < high[a] else [])]

    while any(excess):
        if stopped():
            return None
        path = _shortest_path(arcs, excess, prices)
        amount = min(excess[path[0][0]], -excess[path[-1][1]])
        movers = {}
        for a, b in path:
            if k in (a, b):
                amount = min(amount, high[a] - passed[a] if b == k else passed[b] - low[b])
            else:
                rows = np.flatnonzero(labels == a)
                movers[a] = rows[costs[rows, b] - costs[rows, a] == moves[a][b]]
                amount = min(amount, len(movers[a]))
        for a, b in path:
            if k in (a, b):
                passed[min(a, b)] += amount if b == k else -amount
            else:
                labels[movers[a][:amount]] = b
                moves.pop(a, None)
                moves.pop(b, None)
        excess[path[0][0]] -= amount
        excess[path[-1][1]] += amount
    return labels


def _shortest_path(
    arcs: Callable[[int], list[tuple[int, int]]], excess: list[int], prices: list[int]
) -> list[tuple[int, int]]:
    """Dijkstra from all excesses to the nearest deficit. Lowers the prices to level the path."""
    waiting = {a: 0 for a, amount in enumerate(excess) if amount > 0}
    done: dict[int, int] = {}
    before = {}
    while excess[a := min(waiting, key=waiting.__getitem__)] >= 0:
        done[a] = waiting.pop(a)
        for b, cost in arcs(a):
            distance = done[a] + cost + prices[b] - prices[a]
            if b not in done and distance < waiting.get(b, math.inf):
                waiting[b], before[b] = distance, a
    for b, distance in done.items():
        prices[b] += waiting[a] - distance
    path = []
    while a in before:
        path.append((before[a], a))
        a = before[a]
    return path[::-1]


def _guess_prices(table: Array, low: Array, high: Array) -> Array:
    """Coordinate ascent on the dual: in turn, each price brings its own cluster into bounds."""
    k, n = table.shape
    prices = np.zeros(k)
    for _ in range(SWEEPS):
        priced = table + prices[:, None]
        sizes = np.bincount(priced.argmin(axis=0), minlength=k)
        wanted = np.where(prices > 0, high, np.where(prices < 0, low, np.clip(sizes, low, high)))
        if np.abs(sizes - wanted).sum() <= MISPLACED or stopped():
            break
        # The best of the later clusters at their old prices, and of the earlier at their new.
        later = np.minimum.accumulate(priced[::-1])[::-1]
        earlier = np.full(n, np.inf)
        for c in range(k):
            if stopped():
                break
            gains = np.sort(
                table[c] - (np.minimum(earlier, later[c + 1]) if c + 1 < k else earlier)
            )
            size = int(np.searchsorted(gains, 0))
            kept = min(max(size, low[c]), high[c])
            prices[c] = -gains[max(kept - 1, 0) : kept + 1].mean() if kept != size else 0
            earlier = np.minimum(earlier, table[c] + prices[c])
    reach = 2 * table.max()
    return np.asarray(np.clip(prices, -reach, reach))


def within_sizes(table: Array, low: Array, high: Array) -> Array:
    """Labels within the bounds, at once: the rows that lose least by it go where there is room."""
    n, k = table.shape
    labels: Array = table.argmin(axis=1)
    sizes = np.bincount(labels, minlength=k)
    wanted = np.clip(sizes, low, high)
    for c in range(k):
        wanted[c] = np.clip(wanted[c] + n - wanted.sum(), low[c], high[c])
    surplus, short = sizes - wanted, np.flatnonzero(sizes < wanted)
    for c in np.flatnonzero(surplus > 0).tolist():
        rows = np.flatnonzero(labels == c)
        losses = table[np.ix_(rows, short)].min(axis=1) - table[rows, c]
        labels[rows[np.argsort(losses)[: surplus[c]]]] = -1
    for c in short.tolist():
        rows = np.flatnonzero(labels < 0)
        labels[rows[np.argsort(table[rows, c])[: -surplus[c]]]] = c
    return labels
