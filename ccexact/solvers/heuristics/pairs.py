"""The objective `pairwise`, in which a row pays for its distance to each cluster-mate."""

import numpy as np
from scipy.sparse import csr_array

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.heuristics.sizes import assign_sized
from ccexact.solvers.heuristics.space import BLOCK, Space

# Up to this many rows, the cost of each pair is kept.
MAX_ROWS = 1500
STEPS = 60


def pair_costs(space: Space, group_of: Array) -> csr_array:
    """What each two groups of rows pay for sharing a cluster."""
    rows = np.arange(len(space))
    members = csr_array((space.weights, (group_of, rows)))
    table = members @ (members @ space.costs(space.as_centers(rows))).T
    np.fill_diagonal(table, 0)
    return csr_array(table)


def descend_pairs(space: Space, labels: Array, bounds: Array) -> Array:
    """Better labels within the bounds on sizes, from no table of all the pairs.

    All rows move at once to where they would pay least. That overshoots unless the sizes stay
    nearly the same, so they may change only by a step that halves with each failure.
    """
    n, k = len(space), bounds.shape[1]
    rows, prices, step = np.arange(n), np.zeros(k), n // (8 * k)
    table = _changed(space, np.zeros((k, n)), np.full(n, -1), labels)
    for _ in range(STEPS):
        if stopped():
            break
        sizes = np.bincount(labels, minlength=k)
        moved = assign_sized(table, np.clip([sizes - step, sizes + step], *bounds), prices)
        after = _changed(space, table, labels, moved)
        if after[moved, rows].sum() < table[labels, rows].sum() * (1 - 1e-7) and not stopped():
            table, labels = after, moved
        elif step:
            step //= 2
        else:
            break
    return labels


def _changed(space: Space, table: Array, old: Array, new: Array) -> Array:
    """What each row would pay in each cluster once the labels are `new`. Useless if stopped."""
    movers, clusters = np.flatnonzero(old != new), np.arange(len(table))[:, None]
    change, size = np.zeros_like(table), max(16 * BLOCK // len(space), 16)
    for start in range(0, len(movers), size):
        if stopped():
            break
        rows = movers[start : start + size]
        signs = (new[rows] == clusters) * 1.0 - (old[rows] == clusters)
        change += (signs * space.weights[rows]) @ space.costs(space.as_centers(rows))
    return np.asarray(table + change * space.weights)
