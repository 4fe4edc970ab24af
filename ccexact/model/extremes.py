"""The exact radius, diameter and medoid of a cluster, usually from few of its pairs of rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ccexact.model.distances import keys, strips, weighted_keys, whole_roots
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.proximity import grid_of, pair_keys
from ccexact.model.stopping import poll

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# Up to this many rows, the table of all pairs is quicker.
FEW = 100
_FINALISTS = 8
_BITS = 16
_POLL_EVERY = 16
_GRID_BITS = 22


def best_center(problem: Problem, rows: Array) -> tuple[int, int]:
    """The first row whose largest weight × distance from the others is least, and that key."""
    rows = centers = np.asarray(rows)
    if len(rows) <= FEW:
        radii = weighted_keys(problem, rows, rows).max(axis=0)
        return int(rows[radii.argmin()]), int(radii.min())
    if not (problem.precomputed or problem.round or problem.weights):
        # Only rows that are nearly the best on the grid can be the best, or be farthest from it.
        grid = grid_of(problem)
        cells = grid.cells.take(rows, axis=0)
        least = least_radii(grid.between, cells, cells)
        low, high = grid.around(least.min(keepdims=True), 2)
        if len(centers := rows[least < high]) <= _FINALISTS:
            rows = rows[(grid.between(cells[least < high], cells) >= low).any(axis=0)]
    least = least_radii(partial(weighted_keys, problem), rows, centers)
    return int(centers[least.argmin()]), int(least.min())


def least_radii(table: Callable[[Array, Array], Array], rows: Array, centers: Array) -> Array:
    """For each centre, a lower bound on the largest entry in its column. The first least is exact.

    The bounds come from the few rows that have been farthest from some centre.
    """
    least = table(rows[:1], centers)[0]
    for step in count(1):
        c = int(least.argmin())
        column = table(rows, centers[c : c + 1])[:, 0]
        far = int(column.argmax())
        if column[far] == least[c]:
            break
        if step % _POLL_EVERY == 0:
            poll()
        least = np.maximum(least, table(rows[far : far + 1], centers)[0])
    return np.asarray(least)


def widest(problem: Problem, rows: Array) -> tuple[int, int, int]:
    """The key of the largest distance between two of the rows, and two rows that far apart."""
    rows, best = np.asarray(rows), (-1, 0, 0)
    if len(rows) <= FEW or problem.precomputed:
        for strip in strips(rows, len(rows)):
            table = keys(problem, strip, rows)
            i, j = divmod(int(table.argmax()), len(rows))
            best = max(best, (int(table[i, j]), int(strip[i]), int(rows[j])))
        return best
    # On the grid, two rows are no farther apart than their lengths from a hub add up to.
    grid = grid_of(problem)
    cells = grid.cells.take(rows, axis=0)
    hub = cells[[least_radii(grid.between, cells, cells).argmin()]]
    reach = grid.lengths(grid.between(hub, cells)[0]) + 1
    order = np.argsort(-reach, kind="stable")
    rows, rising, start, known = rows[order], -reach[order], 0, np.zeros(1)
    while start < len(rows):
        end = np.searchsorted(rising, -rising[start] - grid.lengths(known)[0], "right")
        if not len(partners := rows[start:end]):
            break
        if start:
            poll()
        strip = next(strips(partners, len(partners)))
        powers, start = grid.powers(strip, partners), start + len(strip)
        # A pair below this is shorter than one that has been met.
        known = np.maximum(known, grid.around(powers.max(keepdims=True)[0], 2)[0])
        a, b = np.divmod(np.flatnonzero(powers >= known), len(partners))
        if len(a):
            t = int((exact := pair_keys(problem, strip[a], partners[b])).argmax())
            best = max(best, (int(exact[t]), int(strip[a[t]]), int(partners[b[t]])))
    return best


def medoid_candidates(problem: Problem, rows: Array) -> Array:
    """Some of the rows, in order, with the first best medoid among them (proofs/centers.md)."""
    if len(rows) <= FEW // 4 or problem.precomputed or problem.metric != "euclidean":
        return rows
    points = problem.points.numerators[rows]
    points = points - points.min(axis=0)
    size, bits = bit_size(points), min(_GRID_BITS, (51 - problem.d.bit_length()) // 2)
    grid = ((widened(points, 1 << size + bits) << bits) >> size).astype(np.int64)
    weights = problem.weight_numerators[rows]
    total = int(widened(weights, magnitude(weights) * len(rows)).sum())
    weights = widened(weights, total * problem.d << bits + _BITS + 2)
    # What the grid, and the rounding of the distances, may hide of a difference of two costs.
    unit = (problem.points.denominator << bits >> size) + 1 if problem.round else 0
    slack = total * (2 * math.isqrt(problem.d) + 2 + unit)
    least, limit = np.zeros(len(rows), weights.dtype), math.inf
    waiting, axes = np.arange(len(rows)), grid.T.copy()
    # In many dimensions planes rule out little, and a sum is many times cheaper than a plane.
    for planes in count():
        if len(waiting) <= planes * max(problem.d - 2, 0):
            break
        poll()
        gaps = axes[:, [waiting[least[waiting].argmin()]]] - axes
        lengths = whole_roots((gaps * gaps).sum(axis=0)) + 1
        limit = min(limit, int(weights @ lengths) + slack << _BITS)
        # Vectors no longer than 2**_BITS give a plane that lies below the cost everywhere.
        pulls = (abs(gaps) << _BITS) // lengths * np.sign(gaps) * weights
        least = np.maximum(least, pulls.sum(axis=1) @ axes - (pulls * axes).sum())
        waiting = waiting[(least[waiting] <= limit) & (lengths[waiting] > 1)]
    # Doubles hold these squares exactly, and their roots round down to the right integers.
    cells = grid.astype(float)
    norms = (cells * cells).sum(axis=1)
    for run in strips(waiting, len(rows)):
        squares = norms[run, None] - 2 * cells[run] @ cells.T + norms
        least[run] = np.sqrt(squares).astype(np.int64) @ weights << _BITS
        limit = min(limit, int(least[run].min()) + (total + slack << _BITS))
    kept = rows[least <= limit][::-1]
    places = dict(zip(map(tuple, problem.points.numerators[kept].tolist()), kept, strict=True))
    return kept[np.isin(kept, list(places.values()))][::-1]
