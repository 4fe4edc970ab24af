"""Summaries of a large input: a few weighted points that stand for many."""

from dataclasses import replace

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.heuristics.lloyd import means
from ccexact.solvers.heuristics.space import Space

# Cells are made from a random sample with at most this many coordinates in all.
MAX_VALUES = 400_000


def merged(space: Space) -> tuple[Space, Array]:
    """The distinct points, and which of them each point is."""
    mixed = np.random.default_rng(0).random(len(space.points)) @ space.points
    places = np.unique(mixed, return_inverse=True)[1]
    rows = np.empty(places.max() + 1, np.int64)
    rows[places] = np.arange(len(space))
    return replace(space.take(rows), weights=np.bincount(places, space.weights)), places


def summary(space: Space, size: int, counts_rows: bool, rng: np.random.Generator) -> Space:
    """About `size` weighted means of small cells. An even sample if a constraint `counts_rows`."""
    # In many dimensions, small cells are hardly narrower than the clusters.
    sampled = space.matrix is not None or space.wide
    most = size if sampled else max(MAX_VALUES // len(space.points), size)
    if len(space) > most and counts_rows:
        space = space.take(rng.choice(len(space), most, replace=False))
    elif len(space) > most:
        draws = rng.multinomial(most, space.weights / space.weights.sum())
        space = replace(space.take(np.flatnonzero(draws)), weights=draws[draws > 0] * 1.0)
    if len(space) <= size:
        return space
    cells = _cells(space, size)
    if counts_rows:
        return space.take(np.argsort(cells)[(2 * np.arange(size) + 1) * len(space) // (2 * size)])
    return pooled(space, cells)


def pooled(space: Space, cells: Array) -> Space:
    """The weighted mean of each cell that has a point."""
    cells = (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
    # Among so many rows, a medoid is near wherever a free centre is.
    free = replace(space, medoids=False, rounding=None)
    points = replace(free, averaged=True).centers(cells, cells.max() + 1)
    return replace(free, points=points.T, weights=np.bincount(cells, space.weights))


def _cells(space: Space, size: int) -> Array:
    """Halve the cells with the most scatter across their widest axes. Near cells stay in order."""
    points, weights, cells = space.points.T, space.weights, np.zeros(len(space), np.int64)
    for _ in range(60):
        if (count := int(cells.max()) + 1) >= size or stopped():
            break
        offsets = points - means(points, weights, cells, count).take(cells, axis=0)
        scatter = means(offsets**2, weights, cells, count) * np.bincount(cells, weights)[:, None]
        widest = scatter.max(axis=1)
        least = max(widest.max() / 16, np.sort(widest)[-min(size - count, count)])
        above = offsets[np.arange(len(cells)), scatter.argmax(axis=1)[cells]] > 0
        halves = 2 * cells + (above & (widest >= least)[cells])
        cells = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
    return cells
