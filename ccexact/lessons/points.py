"""Small point sets, and exact arithmetic on them."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

import numpy as np

from ccexact.audit.lemmas.parts import squared_distance as squared_distance
from ccexact.model.numbers import Array
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.radicals import root
from ccexact.solvers.heuristics.lloyd import lloyd as lloyd_steps
from ccexact.solvers.heuristics.lloyd import nearest

Point: TypeAlias = Sequence[Fraction | int]
"""A point's coordinates, as integers or fractions."""


def random_disc(rng: Random, count: int, center: tuple[int, int], radius: int) -> list[Point]:
    """Distinct random points of a disc, with integer coordinates.

    Parameters:
        rng: The source of randomness. One seed gives the same points in every version of Python.
        count: The number of points. A disc that has fewer gives all that it has.
        center: The disc's centre.
        radius: The disc's radius.

    Returns:
        The points, in random order.

    Examples:
        >>> from random import Random
        >>> from ccexact.lessons import random_disc
        >>> sorted(random_disc(Random(0), 5, (10, 0), 1))
        [(9, 0), (10, -1), (10, 0), (10, 1), (11, 0)]
    """
    square = product(range(-radius, radius + 1), repeat=2)
    disc: list[Point] = [
        (center[0] + x, center[1] + y) for x, y in square if x * x + y * y <= radius**2
    ]
    # Only `random()` is promised to give the same numbers in every version of Python.
    return sorted(disc, key=lambda _: rng.random())[:count]


def centroid(points: Sequence[Point]) -> Point:
    """The exact mean of one or more points.

    Parameters:
        points: Points with integer or rational coordinates.

    Returns:
        Their mean, in fractions.

    Examples:
        >>> from ccexact.lessons import centroid
        >>> centroid([(0, 0), (1, 4)])
        (Fraction(1, 2), Fraction(2, 1))
    """
    return tuple(Fraction(sum(column), len(points)) for column in zip(*points, strict=True))


def square_root(value: Fraction | int) -> Enclosure:
    """Two close rationals around the square root of a number that is not negative.

    Parameters:
        value: An integer or a fraction.

    Returns:
        An enclosure, whose ends are equal if the root is rational.

    Examples:
        >>> from ccexact.lessons import square_root
        >>> root = square_root(2)
        >>> root.low**2 < 2 < root.high**2, square_root(9).value
        (True, Fraction(3, 1))
    """
    return root(Fraction(value))


def cost_at(points: Sequence[Point], center: Point | None = None) -> Fraction:
    """The exact k-means cost of one cluster: its sum of squared distances to a centre.

    Parameters:
        points: The cluster.
        center: By default the cluster's mean, which is the cheapest centre.

    Returns:
        The exact sum.

    Examples:
        >>> from ccexact.lessons import cost_at
        >>> cost_at([(0, 0), (2, 0)]), cost_at([(0, 0), (2, 0)], (0, 0))
        (Fraction(2, 1), Fraction(4, 1))
    """
    center = centroid(points) if center is None else center
    return sum((squared_distance(x, center) for x in points), Fraction(0))


def members(points: Sequence[Point], labels: Sequence[int]) -> list[list[Point]]:
    """The points of each cluster, in the order of the labels' values.

    Parameters:
        points: All the points.
        labels: Each point's cluster.

    Returns:
        A list of points for each label that occurs.

    Examples:
        >>> from ccexact.lessons import members
        >>> members([(0, 0), (5, 5), (1, 0)], [0, 1, 0])
        [[(0, 0), (1, 0)], [(5, 5)]]
    """
    pairs = list(zip(points, labels, strict=True))
    return [[x for x, own in pairs if own == label] for label in sorted(set(labels))]


def lloyd(points: Sequence[Point], centers: Sequence[Point], steps: int = 1000) -> list[int]:
    """Lloyd's algorithm in exact arithmetic, until no point changes its cluster.

    Each step gives every point to its nearest centre, the first if there are several, and then
    moves each centre to the mean of its points. A centre with no points stays where it is.

    Parameters:
        points: The points.
        centers: The centres to start from.
        steps: The most steps to take.

    Returns:
        The number of each point's centre.

    Examples:
        >>> from ccexact.lessons import lloyd
        >>> lloyd([(0,), (1,), (5,), (6,)], [(0,), (1,)])
        [0, 0, 1, 1]
    """
    table, places = np.array(points, object), np.array(centers, object)

    def recenter(labels: Array) -> Array:
        places[np.unique(labels)] = list(map(centroid, members(points, labels.tolist())))
        return places

    *_, labels = lloyd_steps(places, lambda now: nearest(table, now), recenter, steps)
    return list(map(int, labels))
