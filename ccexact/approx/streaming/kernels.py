"""The loops of the small-space algorithm: a table of distances, and k-median local search."""

import numpy as np

from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel
from ccexact.solvers.engine.interrupts import until_stopped

# The distances that one call of a kernel reads.
WORK = 3 * 10**7


def distance_table(points: Array) -> Array:
    """The lines that the stop cuts off stay 0."""
    table = np.zeros((len(points), len(points)))
    axes = np.ascontiguousarray(points.T)
    for rows in until_stopped(strips(np.arange(len(points)), points.size // 256)):
        _fill(axes, table, rows[0], rows[-1] + 1)
    return table


def local_search(
    table: Array, weights: Array, draws: Array, least_gain: float
) -> tuple[Array, Array, float]:
    """Medians that no single swap improves by the share `least_gain`, their loads, and their cost.

    There is one for each uniform draw, or fewer if those already cost nothing. At the stop, they
    are the best so far.
    """
    medians, owner = np.zeros(len(draws), np.int64), np.zeros(len(table), np.int64)
    first, second, loss = np.ones(len(table)), np.empty(len(table)), np.empty(len(draws))
    medians = medians[: _seed(table, weights, draws, medians, first)]
    arrays, state = (
        (table, weights, medians, owner, first, second, loss[: len(medians)]),
        np.zeros(2, np.int64),
    )
    while not _swap(*arrays, least_gain, state) and not stopped():
        continue
    return medians, np.bincount(owner, weights, len(medians)), float(weights @ first)


@kernel
def _fill(axes: Array, table: Array, start: int, stop: int) -> None:
    for i in range(start, stop):
        line = table[i]
        for axis in range(len(axes)):
            values, own = axes[axis], axes[axis, i]
            for j in range(len(line)):
                line[j] += (values[j] - own) ** 2
        for j in range(len(line)):
            line[j] = np.sqrt(line[j])


@kernel
def _seed(table: Array, weights: Array, draws: Array, medians: Array, gaps: Array) -> int:
    """Draw each median in proportion to weight × distance from the earlier ones."""
    for count in range(len(draws)):
        total = 0.0
        for j in range(len(table)):
            total += weights[j] * gaps[j]
        if total == 0:
            return count
        left = draws[count] * total
        for j in range(len(table)):
            if weights[j] * gaps[j] > 0:
                medians[count] = j
                left -= weights[j] * gaps[j]
                if left < 0:
                    break
        for j in range(len(table)):
            gap = table[medians[count], j]
            gaps[j] = min(gaps[j], gap) if count else gap
    return len(draws)


@kernel
def _swap(
    table: Array,
    weights: Array,
    medians: Array,
    owner: Array,
    first: Array,
    second: Array,
    loss: Array,
    least_gain: float,
    state: Array,
) -> bool:
    """Try the rows in turn, each against all the medians at once. True once a full round fails.

    `state` keeps the candidate and the number of failures from one call to the next.
    """
    size, candidate, failures, cost, work = len(table), state[0], state[1], 0.0, 0
    while failures < size:
        if failures == 0 or work == 0:
            work += size * len(medians)
            for j in range(size):
                first[j] = second[j] = 1e300
            for c in range(len(medians)):
                line = table[medians[c]]
                for j in range(size):
                    second[j] = min(second[j], max(first[j], line[j]))
                    owner[j] = c if line[j] < first[j] else owner[j]
                    first[j] = min(first[j], line[j])
            cost = 0.0
            for j in range(size):
                cost += weights[j] * first[j]
        if work > WORK and candidate != state[0]:
            state[0], state[1] = candidate, failures
            return False
        work += size
        # Gains and losses are summed apart, so that no large terms cancel.
        line, gain, best = table[candidate], 0.0, 0
        for c in range(len(loss)):
            loss[c] = 0.0
        for j in range(size):
            gain += weights[j] * max(first[j] - line[j], 0.0)
        failures += 1
        if gain > least_gain * cost:
            for j in range(size):
                loss[owner[j]] += weights[j] * max(min(line[j], second[j]) - first[j], 0.0)
            for c in range(len(loss)):
                best = c if loss[c] < loss[best] else best
            if gain - loss[best] > least_gain * cost:
                medians[best], failures = candidate, 0
        candidate = (candidate + 1) % size
    return True
