"""Lloyd's algorithm, over any way to assign and to recentre."""

from collections.abc import Callable, Iterator

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped


def lloyd(
    centers: Array,
    assign: Callable[[Array], Array | None],
    recenter: Callable[[Array], Array],
    steps: int,
) -> Iterator[Array]:
    """The labels of each step, until they stand still, `assign` finds none, or the stop.

    The first step is always taken.
    """
    before = None
    for step in range(steps, 0, -1):
        labels = assign(centers)
        if labels is None or (now := labels.tobytes()) == before:
            return
        yield labels
        if step == 1 or stopped():
            return
        centers, before = recenter(labels), now


def nearest(points: Array, centers: Array) -> Array:
    return np.asarray(((centers**2).sum(axis=1) - 2 * points @ centers.T).argmin(axis=1))


def means(points: Array, weights: Array, labels: Array, k: int) -> Array:
    sums = np.stack([np.bincount(labels, weights * column, k) for column in points.T], axis=1)
    return np.asarray(sums / np.maximum(np.bincount(labels, weights, k), 1e-300)[:, None])


def fill_empty(labels: Array, paid: Array, k: int) -> None:
    """Give each empty cluster the point that pays most among those that are not alone."""
    sizes = np.bincount(labels + 1, minlength=k + 1)
    if not (empty := np.flatnonzero(sizes[1:] == 0).tolist()[::-1]):
        return
    # Each cluster takes one point or keeps one back, so the k dearest are enough.
    rank = max(len(paid) - k, 0)
    dearest = np.flatnonzero(paid >= np.partition(paid, rank)[rank])
    for i in dearest[np.argsort(-paid[dearest], kind="stable")]:
        if sizes[labels[i] + 1] > 1 or labels[i] < 0:
            sizes[labels[i] + 1] -= 1
            labels[i] = empty.pop()
            if not empty:
                return
