"""What a row costs at a centre, in floats, for the compiled loops.

Positions run from 0 to 1 along each axis of the checker's grid.
"""

from typing import NamedTuple

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import subkernel
from ccexact.solvers.heuristics.kernels import EUCLIDEAN, ITAKURA_SAITO, KL, POWERS

TINY = 1e-30


class Points(NamedTuple):
    """Item i has the points from starts[i] to starts[i + 1]. A quadratic item has only its mean."""

    form: int
    power: float
    positions: Array
    weights: Array
    starts: Array
    # The position of the true 0 on each axis is −origin.
    origin: Array


@subkernel
def _along(points: Points, x: float, c: float, axis: int) -> tuple[float, float]:
    """One coordinate's share of a separable cost, and its slope in c."""
    if points.form == POWERS:
        gap = abs(c - x) + TINY
        cost = gap**points.power
        return cost, np.sign(c - x) * points.power * cost / gap
    x, c = x + points.origin[axis], c + points.origin[axis] + TINY
    if points.form == KL:
        return x * np.log(x / c + TINY) - x + c, 1 - x / c
    return x / c - np.log(x / c) - 1, (c - x) / (c * c)


@subkernel
def item_cost(points: Points, item: int, center: Array) -> float:
    total = 0.0
    for row in range(points.starts[item], points.starts[item + 1]):
        cost = 0.0
        if points.form <= EUCLIDEAN:
            for a in range(len(center)):
                cost += (points.positions[row, a] - center[a]) ** 2
            cost = np.sqrt(cost) if points.form == EUCLIDEAN else cost
        else:
            for a in range(len(center)):
                cost += _along(points, points.positions[row, a], center[a], a)[0]
        total += points.weights[row] * cost
    return total


@subkernel
def tangent(points: Points, item: int, box: Array, features: Array) -> float:
    """The checker's plane below the item's cost in a box: its height at the middle.

    The box's lines are its middle and half-widths. The item's `features` get how much the plane
    rises from there to the end of each axis.
    """
    total, d = 0.0, points.positions.shape[1]
    if points.form == EUCLIDEAN and len(points.weights) == len(features):
        # Each item is one point, which is by far the commonest case.
        square, weight = TINY, points.weights[item]
        for a in range(d):
            square += (box[0, a] - points.positions[item, a]) ** 2
        slope = weight / np.sqrt(square)
        for a in range(d):
            features[item, 2 + a] = (box[0, a] - points.positions[item, a]) * box[1, a] * slope
        return float(slope * square)
    for a in range(d):
        features[item, 2 + a] = 0
    for row in range(points.starts[item], points.starts[item + 1]):
        weight = points.weights[row]
        if points.form == EUCLIDEAN:
            square = TINY
            for a in range(d):
                square += (box[0, a] - points.positions[row, a]) ** 2
            length = np.sqrt(square)
            total += weight * length
            for a in range(d):
                features[item, 2 + a] += (
                    (box[0, a] - points.positions[row, a]) * box[1, a] * (weight / length)
                )
            continue
        for a in range(d):
            cost, slope = _along(points, points.positions[row, a], box[0, a], a)
            rise = slope * box[1, a]
            if points.form == ITAKURA_SAITO:
                # ln c is concave, so its chord stands in for its tangent.
                share = box[1, a] / (box[0, a] + points.origin[a])
                up, down = np.log1p(share), np.log1p(-share)
                cost, rise = cost + (up + down) / 2, rise - share + (up - down) / 2
            total += weight * cost
            features[item, 2 + a] += weight * rise
    return total


@subkernel
def dearest(points: Points, item: int, box: Array) -> float:
    """No centre in the box costs the item more. Its lines are its middle and half-widths."""
    total = 0.0
    for row in range(points.starts[item], points.starts[item + 1]):
        cost = 0.0
        for a in range(points.positions.shape[1]):
            x, low, high = points.positions[row, a], box[0, a] - box[1, a], box[0, a] + box[1, a]
            if points.form == EUCLIDEAN:
                cost += max(x - low, high - x) ** 2
            else:
                cost += max(_along(points, x, low, a)[0], _along(points, x, high, a)[0])
        total += points.weights[row] * (np.sqrt(cost) if points.form == EUCLIDEAN else cost)
    return total


@subkernel
def add_pull(points: Points, item: int, center: Array, pulls: Array, masses: Array) -> None:
    """A step of pulls / masses moves a centre towards the best one for the items added."""
    for row in range(points.starts[item], points.starts[item + 1]):
        mass = points.weights[row]
        if points.form == EUCLIDEAN:
            square = 1e-22
            for a in range(len(center)):
                square += (points.positions[row, a] - center[a]) ** 2
            mass /= np.sqrt(square)
        for a in range(len(center)):
            gap, own = points.positions[row, a] - center[a], mass
            if points.form == POWERS:
                own *= (abs(gap) + 1e-11) ** (points.power - 2)
            pulls[a] += own * gap
            masses[a] += own * (max(points.power - 1, 1.0) if points.form == POWERS else 1.0)
