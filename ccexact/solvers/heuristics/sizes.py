"""Assignment under bounds on the sizes, in floats, from the prices of the last assignment."""

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel
from ccexact.solvers.heuristics.kernels import FAR
from ccexact.solvers.partition.flow import within_sizes


def assign_sized(table: Array, bounds: Array, prices: Array) -> Array:
    """The cheapest labels with `bounds[0, c]` to `bounds[1, c]` points in cluster c.

    The prices are updated in place. Once stopped, the labels are only within the bounds.
    """
    k, n = table.shape
    # In a large table, even the first few paths take too long to begin after the stop.
    if table.size > 10**6 and stopped():
        return within_sizes(table.T + prices, *bounds)
    labels: Array = (table + prices[:, None]).argmin(axis=0)
    sizes, (low, high) = np.bincount(labels, minlength=k), bounds
    # What each cluster passes on to the sink, which is node k. A price pins it to a bound.
    passed = np.where(prices > 0, high, np.where(prices < 0, low, sizes.clip(low, high)))
    excess, potentials = np.append(sizes - passed, passed.sum() - n), np.append(prices, 0.0)
    ints, floats = np.empty((k + 3, k + 1), np.int64), np.empty((k + 1, k + 1))
    arrays = table, bounds, labels, passed, excess, potentials, np.empty(n, np.int64), ints, floats
    while not _augment(*arrays, 1 + 10**7 // (n + k * k)):
        if stopped():
            return within_sizes(table.T + potentials[:k], low, high)
    prices[:] = potentials[:k] - potentials[k]
    prices[abs(prices) < 1e-12 * abs(potentials).max()] = 0
    return labels


@kernel
def _augment(
    table: Array,
    bounds: Array,
    labels: Array,
    passed: Array,
    excess: Array,
    prices: Array,
    following: Array,
    ints: Array,
    floats: Array,
    paths: int,
) -> bool:
    """Send excess along shortest paths between the clusters. True once there is none.

    floats[a, b] is the least cost of moving a point from a to b, and ints[a, b] is that point,
    or −1 if it is not known. `firsts` and `following` list the points of each cluster.
    """
    k = len(table)
    firsts, before, done, distances = ints[k], ints[k + 1], ints[k + 2], floats[k]
    for a in range(k + 1):
        for b in range(k + 1):
            ints[a, b] = -1
    for i in range(len(labels)):
        following[i], firsts[labels[i]] = firsts[labels[i]], i
    for _ in range(paths):
        a = 0
        for b in range(k + 1):
            distances[b], before[b], done[b] = FAR, -1, 0
            a = b if excess[b] > excess[a] else a
        if excess[a] <= 0:
            return True
        distances[a] = 0.0
        excess[a] -= 1
        while excess[a] >= 0:
            done[a], nearest = 1, -1
            for b in range(k + 1):
                if done[b]:
                    continue
                if a == k:
                    cost = 0.0 if passed[b] > bounds[0, b] else FAR
                elif b == k:
                    cost = 0.0 if passed[a] < bounds[1, a] else FAR
                else:
                    if ints[a, b] < 0:
                        i, floats[a, b] = firsts[a], FAR
                        while i >= 0:
                            if table[b, i] - table[a, i] < floats[a, b]:
                                floats[a, b], ints[a, b] = table[b, i] - table[a, i], i
                            i = following[i]
                    cost = floats[a, b]
                if cost < FAR and distances[a] + cost + prices[b] - prices[a] < distances[b]:
                    distances[b], before[b] = distances[a] + cost + prices[b] - prices[a], a
                nearest = b if nearest < 0 or distances[b] < distances[nearest] else nearest
            if nearest < 0:
                return True
            a = nearest
        excess[a] += 1
        for b in range(k + 1):
            prices[b] += (distances[a] - distances[b]) * done[b]
        while before[a] >= 0:
            a, b = before[a], a
            if a == k:
                passed[b] -= 1
            elif b == k:
                passed[a] += 1
            else:
                i, h = ints[a, b], firsts[a]
                if h == i:
                    firsts[a] = following[i]
                else:
                    while following[h] != i:
                        h = following[h]
                    following[h] = following[i]
                labels[i], following[i], firsts[b] = b, firsts[b], i
                for c in range(k):
                    if ints[a, c] == i:
                        ints[a, c] = -1
                    if ints[b, c] >= 0 and table[c, i] - table[b, i] < floats[b, c]:
                        floats[b, c], ints[b, c] = table[c, i] - table[b, i], i
    return False
