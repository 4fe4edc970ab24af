"""The rational grids of the three simplex lemmas.

Each is G_N: the means of all multisets of N vertices. Its size does not depend on the dimension.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np

from ccexact.model.arrays import rational_matrix
from ccexact.model.constraints.amounts import amount
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Number
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import Enclosure
from ccexact.parameters import positive

Point: TypeAlias = tuple[Fraction, ...]

MAX_RESOLUTION = 10**6


@dataclass(frozen=True)
class CenterGrid:
    """The points of G_N, for N = `resolution`, made as they are asked for. Some may coincide."""

    vertices: RationalMatrix
    resolution: int
    slack: Fraction = Fraction(0)

    @property
    def size(self) -> int:
        return grid_size(len(self.vertices), self.resolution)

    def __iter__(self) -> Iterator[Point]:
        table = self.vertices.numerators.astype(object)
        bottom = self.vertices.denominator * self.resolution
        for counts in compositions(len(table), self.resolution):
            yield tuple(Fraction(x, bottom) for x in np.array(counts, object) @ table)


class MeanGrid(CenterGrid):
    def bound(self, variance: Number) -> Enclosure:
        """Some grid point is this close to the mean of a set with this variance."""
        spread = radicals.root(amount(variance, "variance") / self.resolution)
        return spread + Enclosure.of(self.slack)


class MedianGrid(CenterGrid):
    def bound(self, average: Number) -> Fraction:
        """Some grid point has at most this average cost, if the best average is `average`."""
        factor = 1 + Fraction(1, 2 * self.resolution)
        return factor * (amount(average, "average") + self.slack) + self.slack


def simplex_grid(vertices: object, epsilon: Number) -> MeanGrid:
    """A grid that comes close to a set's mean, given only the means of the set's parts.

    If the set has the variance δ², some point of the grid is within √ε·δ of its mean. The grid
    holds the means of all multisets of ⌈1/ε⌉ vertices. It is rational, and stands in for the cubic
    grid of Ding and Xu's simplex lemma.

    Parameters:
        vertices: The means of the parts, one in each row.
        epsilon: The accuracy ε.

    Returns:
        An iterable of exact points, with their number as `size` and the promised distance as
        `bound(variance)`.

    Examples:
        >>> from ccexact.approx import simplex_grid
        >>> grid = simplex_grid([[0, 0], [4, 0], [0, 4]], epsilon="1/4")
        >>> grid.size, (1, 2) in list(grid)
        (15, True)
    """
    return approximate_simplex_grid(vertices, epsilon, 0)


def approximate_simplex_grid(vertices: object, epsilon: Number, slack: Number) -> MeanGrid:
    """The grid of `simplex_grid`, for vertices that are only near the means of the parts.

    Some point of it is within √ε·δ + L of the set's mean.

    Parameters:
        vertices: One row for each part.
        epsilon: The accuracy ε.
        slack: L, the most that a vertex is away from the mean of its part.

    Returns:
        A grid like that of `simplex_grid`.

    Examples:
        >>> from ccexact.approx import approximate_simplex_grid
        >>> print(approximate_simplex_grid([[0], [4]], "1/4", slack=1).bound(variance=16).value)
        3
    """
    matrix = rational_matrix(vertices, "vertices")
    return MeanGrid(matrix, _resolution(positive(epsilon, "epsilon")), amount(slack, "slack"))


def median_grid(anchors: object, epsilon: Number, slack: Number = 0) -> MedianGrid:
    """A grid with a good median for a set of points that all lie near some anchors.

    If the best median has the average cost μ, some point of the grid has at most (1+ε)(μ+L) + L.
    The grid holds the means of all multisets of ⌈1/2ε⌉ anchors.

    Parameters:
        anchors: One point in each row.
        epsilon: The accuracy ε.
        slack: L, the most that a point is away from its nearest anchor.

    Returns:
        An iterable of exact points, with their number as `size` and the promised average cost as
        `bound(average)`.

    Examples:
        >>> from ccexact.approx import median_grid
        >>> grid = median_grid([[0], [4]], epsilon="1/4")
        >>> print(grid.size, grid.bound(average=2))
        3 5/2
    """
    matrix = rational_matrix(anchors, "anchors")
    return MedianGrid(matrix, _resolution(2 * positive(epsilon, "epsilon")), amount(slack, "slack"))


def grid_size(vertices: int, resolution: int) -> int:
    return math.comb(resolution + vertices - 1, vertices - 1)


def compositions(parts: int, total: int) -> Iterator[list[int]]:
    """Every way to write `total` as an ordered sum of `parts` integers, none negative."""
    for bars in combinations(range(total + parts - 1), parts - 1):
        yield [b - a - 1 for a, b in pairwise((-1, *bars, total + parts - 1))]


def _resolution(share: Fraction) -> int:
    if share * MAX_RESOLUTION < 1:
        raise InputError(
            f"epsilon is too small: a grid has at most {MAX_RESOLUTION:,} steps a side"
        )
    return math.ceil(1 / share)
