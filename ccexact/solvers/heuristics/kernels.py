"""The compiled steps of a descent. Points are columns, and tables have a line for each centre."""

import math

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import kernel

# What a point pays at a centre.
SQUARES, EUCLIDEAN, POWERS, KL, ITAKURA_SAITO = range(5)
# Above every cost, and finite, which fast arithmetic needs.
FAR = 1e200


@kernel
def measure(points: Array, start: int, centers: Array, form: int, p: float, table: Array) -> None:
    """Fill the table with the unweighted costs of the points from `start` on."""
    size = table.shape[1]
    for c in range(len(centers)):
        line = table[c]
        for i in range(size):
            line[i] = 0.0
        for axis in range(len(points)):
            at, x = centers[c, axis], points[axis][start:]
            if form <= EUCLIDEAN:
                for i in range(size):
                    line[i] += (x[i] - at) * (x[i] - at)
            elif form == POWERS:
                for i in range(size):
                    line[i] += abs(x[i] - at) if p == 1 else abs(x[i] - at) ** p
            else:
                for i in range(size):
                    ratio = x[i] / at
                    log = math.log(ratio)
                    line[i] += abs(x[i] * log - x[i] + at if form == KL else ratio - log - 1)
        if form == EUCLIDEAN:
            for i in range(size):
                line[i] = math.sqrt(line[i])


@kernel
def from_products(rows: Array, norms: Array, centers: Array, form: int, table: Array) -> None:
    """Turn the products of centres and rows into costs. Those that cancel are measured again."""
    for c in range(len(centers)):
        line, center, norm, doubts = table[c], centers[c], 0.0, 0
        for axis in range(len(center)):
            norm += center[axis] * center[axis]
        for i in range(len(line)):
            line[i] = norms[i] + norm - 2 * line[i]
            doubts += line[i] < 1e-5 * norm
        for i in range(len(line) * (doubts > 0)):
            if line[i] < 1e-5 * norm:
                square = 0.0
                for axis in range(len(center)):
                    square += (rows[i, axis] - center[axis]) ** 2
                line[i] = square
        if form == EUCLIDEAN:
            for i in range(len(line)):
                line[i] = math.sqrt(line[i])


@kernel
def step_rows(
    rows: Array, weights: Array, labels: Array, centers: Array, form: int, sums: Array
) -> None:
    """`step_centers` for points that are lines. `sums` is zero, and a column wider than they."""
    d = rows.shape[1]
    for i in range(len(rows)):
        if labels[i] >= 0:
            row, center, total, weight = rows[i], centers[labels[i]], sums[labels[i]], weights[i]
            if form == EUCLIDEAN:
                square = 1e-24
                for axis in range(d):
                    square += (row[axis] - center[axis]) ** 2
                weight /= math.sqrt(square)
            for axis in range(d):
                total[axis] += weight * row[axis]
            total[d] += weight
    for c in range(len(centers)):
        for axis in range(d * (sums[c, d] > 0)):
            centers[c, axis] = sums[c, axis] / sums[c, d]


@kernel
def two_nearest(table: Array, start: int, ranked: Array, costs: Array) -> None:
    """For the points from `start` on, the best and second best centres, and their costs."""
    first, second = ranked[0][start:], ranked[1][start:]
    least, next_least = costs[0][start:], costs[1][start:]
    for i in range(table.shape[1]):
        first[i] = second[i] = 0
        least[i] = next_least[i] = FAR
    for c in range(len(table)):
        line = table[c]
        for i in range(len(line)):
            cost, a, b, low, high = line[i], first[i], second[i], least[i], next_least[i]
            second[i] = a if cost < low else c if cost < high else b
            first[i] = c if cost < low else a
            next_least[i] = min(high, max(cost, low))
            least[i] = min(cost, low)


@kernel
def step_centers(
    points: Array, weights: Array, labels: Array, centers: Array, form: int, p: float, work: Array
) -> None:
    """Move each centre to its mean, or else by one step of reweighted least squares.

    `work` has two lines for the clusters, and one for the points.
    """
    mass, pull, pulling = work[0], work[1], work[2]
    for i in range(len(labels)):
        pulling[i] = weights[i] * (labels[i] >= 0)
        if form == EUCLIDEAN:
            square = 1e-24
            for axis in range(len(points)):
                offset = points[axis, i] - centers[labels[i], axis]
                square += offset * offset
            pulling[i] /= math.sqrt(square)
    # Weiszfeld's step is too short, and Newton's is shorter still for high powers.
    length = 1.6 if form == EUCLIDEAN else 1 / max(p - 1, 1.0) if form == POWERS else 1.0
    for axis in range(len(points)):
        for c in range(len(centers)):
            mass[c] = pull[c] = 0.0
        for i in range(len(labels)):
            c = max(labels[i], 0)
            offset, weight = points[axis, i] - centers[c, axis], pulling[i]
            if form == POWERS:
                weight *= (abs(offset) + 1e-9) ** (p - 2)
            mass[c] += weight
            pull[c] += weight * offset
        for c in range(len(centers)):
            if mass[c] > 0:
                centers[c, axis] += length * pull[c] / mass[c]


@kernel
def hartigan(
    points: Array, weights: Array, ranked: Array, costs: Array, centers: Array, mass: Array
) -> None:
    """Move points to their second centre, where that pays once both means have followed."""
    for i in range(len(weights)):
        a, b, weight = ranked[0, i], ranked[1, i], weights[i]
        rest, more = mass[a] - weight, mass[b] + weight
        if rest > 1e-9 * weight and costs[1, i] * mass[b] * rest < costs[0, i] * mass[a] * more:
            here = there = 0.0
            for axis in range(len(points)):
                u, v = points[axis, i] - centers[a, axis], points[axis, i] - centers[b, axis]
                here, there = here + u * u, there + v * v
            if there * mass[b] * rest < here * mass[a] * more * (1 - 1e-12):
                for axis in range(len(points)):
                    centers[a, axis] -= (points[axis, i] - centers[a, axis]) * weight / rest
                    centers[b, axis] += (points[axis, i] - centers[b, axis]) * weight / more
                ranked[0, i], ranked[1, i], mass[a], mass[b] = b, a, rest, more


@kernel
def swap_medoids(
    offers: Array,
    weights: Array,
    table: Array,
    ranked: Array,
    costs: Array,
    touched: Array,
    taken: Array,
    losses: Array,
) -> None:
    """Let each line of `offers` replace the centre whose loss it outweighs most, if there is one.

    `taken[c]` becomes the line that centre c took. Points whose two best change are `touched`.
    """
    first, least, next_least = ranked[0], costs[0], costs[1]
    stale = True
    for j in range(len(offers)):
        line, gain, old = offers[j], 0.0, 0
        for c in range(len(table)):
            losses[0, c], losses[1, c] = losses[0, c] * (not stale), 0.0
        for i in range(len(line) * stale):
            losses[0, first[i]] += weights[i] * (next_least[i] - least[i])
        stale = False
        for i in range(len(line)):
            if line[i] < next_least[i]:
                gain += weights[i] * max(least[i] - line[i], 0.0)
                losses[1, first[i]] += weights[i] * (next_least[i] - max(line[i], least[i]))
        for c in range(len(table)):
            if losses[0, c] - losses[1, c] < losses[0, old] - losses[1, old]:
                old = c
        if losses[0, old] * (1 + 1e-9) - losses[1, old] < gain:
            taken[old], stale = j, True
            for i in range(len(line)):
                table[old, i] = line[i]
                if first[i] == old or ranked[1, i] == old or line[i] < next_least[i]:
                    touched[i], least[i], next_least[i] = True, FAR, FAR
                    for c in range(len(table)):
                        if table[c, i] < least[i]:
                            ranked[1, i], next_least[i] = first[i], least[i]
                            first[i], least[i] = c, table[c, i]
                        elif table[c, i] < next_least[i]:
                            ranked[1, i], next_least[i] = c, table[c, i]
