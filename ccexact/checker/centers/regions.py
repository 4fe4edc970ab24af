"""Where centres lie: a grid for free centres, and regions of that grid or of the rows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ccexact.checker.fields import Step, get, indices, require, whole
from ccexact.model.budget import earn, expect, reserve
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

# A position on an axis is a whole number from 0 to 2**GRID_BITS.
GRID_BITS = 28
# So many squared positions still add up in 62 bits.
MAX_AXES = 60
# So many rows' values still add up.
MAX_ROWS = 2**22
# These may be measured along any axes. The separable costs keep the coordinates.
EUCLIDEAN = ("kmeans", "mahalanobis", "kmedian")
SEPARABLE = ("pnorm", "kl", "itakura_saito")
SITES = ("kmedoids",)

Axes: TypeAlias = tuple[tuple[int, ...], ...] | None


class Region(NamedTuple):
    """The clusters of one type, or of any, whose centre is one of `sites` or else is in a box.

    The box holds the positions from `low` up to, but not including, `high`.
    """

    type: int | None
    axes: Axes = None
    low: tuple[int, ...] = ()
    high: tuple[int, ...] = ()
    sites: tuple[int, ...] = ()

    def fields(self) -> dict[str, Any]:
        if not self.low:
            return {"type": self.type, "sites": list(self.sites)}
        axes = self.axes and [list(axis) for axis in self.axes]
        return {"type": self.type, "axes": axes, "low": list(self.low), "high": list(self.high)}


def read_region(problem: Problem, fields: Step) -> Region:
    named: object = get(fields, "type")
    cluster_type = None if named is None else whole(named, 0, problem.n)
    if problem.objective.name in SITES:
        count = problem.sites.count(problem) if problem.sites else problem.n
        return Region(cluster_type, sites=tuple(indices(get(fields, "sites"), count)))
    axes = read_axes(problem, fields)
    count = problem.d if axes is None else len(axes)
    low, high = (indices(get(fields, end), 2**GRID_BITS + 1, count) for end in ("low", "high"))
    return Region(cluster_type, axes, tuple(low), tuple(high))


def read_axes(problem: Problem, fields: Step) -> Axes:
    name, axes = problem.objective.name, get(fields, "axes", object)
    require(name in (*EUCLIDEAN, *SEPARABLE, *SITES), f"{name} has no centres to bound")
    if name not in EUCLIDEAN:
        require(axes is None, f"{name} takes no axes")
        require(name in SITES or problem.d <= MAX_AXES, f"more than {MAX_AXES} coordinates")
        return None
    axes = get(fields, "axes", list)
    require(0 < len(axes) <= MAX_AXES, f"expected 1 to {MAX_AXES} axes")
    require(all(isinstance(x, list) and len(x) == problem.d for x in axes), "an axis is no vector")
    read = tuple(tuple(whole(x, -(2**53), 2**53) for x in axis) for axis in axes)
    require(all(map(any, read)), "an axis is zero")
    return read


@dataclass(frozen=True, eq=False)
class Grid:
    """Row i has the position 2**GRID_BITS · offsets[i] / 2**bits, which is a real number.

    `offsets` are the products of the axes with the rows' numerators, less their least, `origin`.
    Every cluster has a best centre at positions from 0 up to, but not including, `high`.
    """

    offsets: Array
    origin: Array
    bits: int
    high: Array

    @cached_property
    def whole_line(self) -> bool:
        """Whether there is one axis, and every position on it is an integer."""
        return len(self.high) == 1 and not ((self.offsets << GRID_BITS) % (1 << self.bits)).any()


@lru_cache(maxsize=1)
def grid_of(problem: Problem, axes: Axes) -> Grid:
    size = problem.n * (problem.d + len(axes or ()))
    reserve(6 * size, "the positions", 2 * magnitude(problem.points.numerators).bit_length() + 200)
    earn(size)
    expect(problem.n * problem.d * len(axes or ()) * 5e-8)
    products = problem.points.numerators.astype(object)
    if axes is not None:
        products = products @ np.array(axes, object).T
    origin = products.min(axis=0)
    extents = products.max(axis=0) - origin
    bits = int(extents.max()).bit_length()
    return Grid(
        products - origin, origin, bits, (extents << GRID_BITS >> bits).astype(np.int64) + 1
    )
