"""A problem's constraints and penalties, in the form that the descent reads."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ccexact.checker.node import Node
from ccexact.model.matching import cheapest_matching
from ccexact.model.numbers import Array
from ccexact.solvers.floats import capped_float
from ccexact.solvers.heuristics.descent import Items
from ccexact.solvers.heuristics.space import Space

# No penalty counts for more than this many units, so that sums of them stay finite.
MAX_PRICE = 1e30


def items_of(root: Node, space: Space, k: int, points: Array, has_outliers: bool = False) -> Items:
    """The groups of the node, at these points. If it `has_outliers`, cluster k is theirs."""
    n, count = root.problem.n, k + has_outliers
    misfit, group_sizes = np.zeros((count, n + 1)), np.arange(n + 1)
    misfit[k:] = _price(np.maximum(group_sizes - root.problem.outliers, 0))
    values, caps = [], []
    for ctype in root.cluster_types:
        clusters = list(ctype.clusters)
        allowed = np.array([-n, *ctype.sizes, 3 * n])
        above = np.searchsorted(allowed, group_sizes)
        misfit[clusters] = _price(
            np.minimum(allowed[above] - group_sizes, group_sizes - allowed[above - 1])
        )
        for limit in ctype.limits:
            scale = max(*map(abs, limit.values), 1)
            values.append(np.bincount(root.group_of, [value / scale for value in limit.values]))
            caps.append(np.full(count, 2.0 * n))
            caps[-1][clusters] = max(min(limit.cap, 2 * n * scale), -2 * n * scale) / scale
    weights = np.bincount(root.group_of, space.weights)
    apart = np.array(list(root.apart), dtype=np.int64).reshape(-1, 2)
    return Items(
        points,
        np.column_stack([weights, root.group_sizes, *values, points * weights[:, None]]),
        apart[np.lexsort(apart.T[::-1])],
        misfit,
        np.array(caps).reshape(-1, count).T.copy(),
        *_soft_links(root, space),
        has_outliers=has_outliers,
    )


def _price(distance: Array) -> Array:
    """A growing price lets a surplus flow through full clusters to a distant short one."""
    return np.asarray(distance * (distance + 1) / 2)


def _soft_links(root: Node, space: Space) -> tuple[csr_array, float]:
    """A soft must-link is paid in any case, and refunded if it is kept."""
    size, group = len(root.group_sizes), root.group_of
    links = [x for x in root.problem.soft_links if group[x.i] != group[x.j]]
    prices = np.minimum([capped_float(x.penalty / space.unit) for x in links], MAX_PRICE)
    joins = np.array([x.joins for x in links], bool)
    ends = group[np.array([x[:2] for x in links], int).reshape(-1, 2).T]
    pairs = csr_array((np.where(joins, -prices, prices), tuple(ends)), (size, size))
    return pairs + pairs.T, float(prices[joins].sum())


def with_priors(items: Items, root: Node, space: Space, labels: Array) -> Items:
    """Add what rows pay for leaving their old clusters, once those are matched with `labels`."""
    size, count = len(labels), len(items.caps)
    for prior in root.problem.named("prior"):
        old = np.array(prior.labels)
        group, classes = root.group_of[old >= 0], np.searchsorted(prior.classes, old[old >= 0])
        overlap = np.zeros((len(prior.classes), count), int)
        np.add.at(overlap, (classes, labels[group]), 1)
        moved = np.repeat(np.bincount(group, minlength=size)[:, None], count, axis=1)
        for a, c in cheapest_matching((-overlap[:, : count - items.has_outliers]).tolist()):
            moved[:, c] -= np.bincount(group[classes == a], minlength=size)
        paid = moved * min(capped_float(prior.penalty / space.unit), MAX_PRICE)
        items = replace(items, listed=paid if items.listed is None else items.listed + paid)
    return items
