"""What an item gains at a centre, bounded over whole boxes in integers.

Each class has, for every item and box, a function f of the centre that is at least the item's
price less its cost. All values are whole numbers of the leaf's unit.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from ccexact.checker.centers.boxes import SHARE_BITS, TOP, Boxes, spans
from ccexact.checker.centers.items import Items
from ccexact.checker.centers.regions import GRID_BITS, Axes, Region, grid_of
from ccexact.checker.fields import require
from ccexact.model.budget import expect
from ccexact.model.distances import whole_roots
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import cost_unit
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import root
from ccexact.model.reals.rationals import from_fmpq

TOO_COARSE = "the costs are too large for the unit"


class Costs(ABC):
    """Use `priced` before each tree. The defaults suit an f that is affine in each box."""

    # The number of lines that `Boxes.sure` needs, or 0 if no item is ever surely in.
    lines = 0
    root_count = 1

    def __init__(self, items: Items, unit: Fraction, axes: Axes) -> None:
        self.items, self.problem, self.unit, self.axes = items, items.problem, unit, axes
        self.dimension: int = items.problem.d if axes is None else len(axes)
        self.weights = items.problem.weight_numerators[items.rows].astype(object)

    def priced(self, prices: Array) -> None:
        self.prices = prices

    def roots(self, order: Array, margins: Array) -> Iterator[Boxes]:
        """The first boxes, with the items in this order. Those below −margin may be left out."""
        high = grid_of(self.problem, self.axes).high[:, None]
        box = np.zeros(len(order), np.int64)
        state = self.state(0 * high, high, box, order)
        yield Boxes(box[:1], 0 * high, high, np.zeros((0, 1)), box, order, box > 0, state)

    @abstractmethod
    def state(self, low: Array, high: Array, box: Array, item: Array) -> Array:
        """By default f at the middle of the box, and then its rise to the end of each axis."""

    def halves(self, boxes: Boxes, axis: Array, low: Array, high: Array) -> Array:
        """The state of all first children and then all second ones, which have these corners."""
        box = np.concatenate([boxes.box, boxes.box + len(boxes.nodes)])
        return self.state(low, high, box, np.tile(boxes.item, 2))

    def load(self, boxes: Boxes) -> int:
        """The length of the tables that `state` builds."""
        return len(boxes.box)

    def ranges(self, boxes: Boxes) -> tuple[Array, Array]:
        """For each pair, bounds on f over the box."""
        reach = abs(boxes.state[1:]).sum(axis=0)
        return boxes.state[0] - reach, boxes.state[0] + reach

    def summands(self, item: Array) -> Array:
        """What these items add to the lines of `Boxes.sure`."""
        return np.zeros((0, len(item)), np.int64)

    def peaks(self, boxes: Boxes, shares: Array) -> Array:
        """For each box, a bound on Σ share·f, where the items that are surely in count whole."""
        return tilted_peaks(boxes, shares, 0)

    def meeting(self, region: Region, boxes: Boxes) -> tuple[Array, Array]:
        """Whether each box lies inside the region, and whether it may meet it."""
        require(region.axes == self.axes, "a region has other axes")
        low, high = (np.array(x)[:, None] for x in (region.low, region.high))
        inside = (low <= boxes.low) & (boxes.high <= high)
        meets = (low < boxes.high) & (boxes.low < high)
        return np.asarray(inside.all(axis=0)), np.asarray(meets.all(axis=0))


def tilted_peaks(boxes: Boxes, shares: Array, rises: Array | int) -> Array:
    """For affine f, a bound on Σ share·f plus a plane with these rises from each box's middle."""
    low, high = boxes.rounded_sums(boxes.state, shares)
    return np.asarray(high[0] + np.maximum(high[1:] + rises, -low[1:] - rises).sum(axis=0))


class Quadratic(Costs):
    """k-means and Mahalanobis: f(t) = constant + 2·first·t − mass·‖t‖², for t from 0 to 1."""

    def __init__(self, items: Items, unit: Fraction, axes: Axes) -> None:
        super().__init__(items, unit, axes)
        grid = grid_of(self.problem, axes)
        count, offsets = len(grid.high), grid.offsets[items.rows]
        scale = cost_unit(self.problem) * 4**grid.bits / (stretch(self.problem, axes) * unit)
        require(scale <= TOP, TOO_COARSE)
        places = int(self.weights.sum()).bit_length()
        factors = self.weights * math.floor(scale * 2**places)
        moments = offsets * factors[:, None]
        mass = (items.total(factors) >> places) + 1
        first = (items.total(moments) >> places + grid.bits) + 1
        second = (items.total((moments * offsets).sum(axis=1)) >> places + 2 * grid.bits) - count
        require(count * mass.max() <= TOP, TOO_COARSE)
        self.mass, self.first = mass.astype(np.int64), first.T.astype(np.int64)
        self.second = second.astype(np.int64)
        # f(t) is price − least − mass·‖t − mean‖², up to 1, for a mean within 1 above these.
        self.means = ((first << GRID_BITS) // mass[:, None]).T.astype(np.int64).copy()
        self.least = (second - (first * first).sum(axis=1) // mass).astype(np.int64)
        self.lines = 2 * (count + 2)
        self.mass_shift = max(magnitude(self.mass).bit_length() - 31, 0)
        self.square_shift = (count * (2**GRID_BITS + 1) ** 2).bit_length() - 31

    def priced(self, prices: Array) -> None:
        self.tops, self.rough_mass = prices - self.least, self.mass >> self.mass_shift
        self.coefficients = np.vstack([prices - self.second, self.mass, self.first])

    def state(self, low: Array, high: Array, box: Array, item: Array) -> Array:
        """The least and the greatest squared distance from the mean to the box."""
        state = np.zeros((2, len(item)), np.int64)
        for means, start, end in zip(self.means, low, high, strict=True):
            state += _squares(means[item] - start[box], end[box] - means[item])
        return state

    def halves(self, boxes: Boxes, axis: Array, low: Array, high: Array) -> Array:
        count, box = len(axis), boxes.box
        each = np.arange(count)
        means = self.means.ravel()[(axis * self.items.count)[box] + boxes.item]
        above, below = means - low[axis, each][box], high[axis, each + count][box] - means
        others = boxes.state - _squares(above, below)
        first = _squares(above, high[axis, each][box] - means)
        second = _squares(means - low[axis, each + count][box], below)
        return np.hstack([others + first, others + second])

    def ranges(self, boxes: Boxes) -> tuple[Array, Array]:
        tops, mass = self.tops[boxes.item], self.rough_mass[boxes.item]
        # The squares have two digits of at most 31 bits, so that each product fits in int64.
        bits = self.square_shift
        upper, lower = boxes.state >> bits, boxes.state & (1 << bits) - 1
        near = mass * upper[0] + (mass * lower[0] >> bits)
        far = (mass + 1) * upper[1] + ((mass + 1) * lower[1] >> bits) + 1
        shift = 2 * GRID_BITS - self.mass_shift - bits
        return tops - 1 - (far >> shift), tops + 1 - (near >> shift)

    def summands(self, item: Array) -> Array:
        # In two digits, so that the sums are exact.
        coefficients = self.coefficients.take(item, axis=1)
        return np.vstack([coefficients >> 30, coefficients & 2**30 - 1])

    def peaks(self, boxes: Boxes, shares: Array) -> Array:
        low, high = boxes.rounded_sums(self.coefficients.take(boxes.item, axis=1), shares)
        upper, lower = np.split(boxes.sure[: self.lines].astype(object), 2)
        sure = (upper << 30) + lower << SHARE_BITS
        # One more of mass avoids a division by 0, and takes at most 1 for each axis.
        mass, first = sure[1] + low[1] + 1, sure[2:] + high[2:]
        at = first << GRID_BITS
        beyond = np.maximum(np.maximum(mass * boxes.low - at, at - mass * boxes.high), 0)
        rise = (at * at - beyond * beyond).sum(axis=0) // (mass << 2 * GRID_BITS) + 1
        return np.asarray(sure[0] + high[0] + len(first) + rise)


def _squares(above: Array, below: Array) -> Array:
    """Along one axis, for a mean that is `above` the box's start and `below` its end, or 1 more."""
    squares = np.empty((2, len(above)), np.int64)
    np.minimum(np.minimum(above + 1, below), 0, out=squares[0])
    np.maximum(above + 1, below, out=squares[1])
    squares *= squares
    return squares


class Euclidean(Costs):
    """k-median: a distance is at least its component along any direction."""

    def __init__(self, items: Items, unit: Fraction, axes: Axes) -> None:
        super().__init__(items, unit, axes)
        problem, grid = self.problem, grid_of(self.problem, axes)
        positions = grid.offsets[items.rows] << GRID_BITS >> grid.bits
        self.positions = positions.T.astype(np.int64).copy()
        step = Fraction(2**grid.bits, problem.points.denominator << GRID_BITS)
        scale = step / (root(stretch(problem, axes)).high * problem.weight_denominator * unit)
        require(scale <= TOP, TOO_COARSE)
        slopes = self.weights * scale.numerator // scale.denominator
        reach = (math.isqrt(len(grid.high)) + 1) << GRID_BITS
        require(items.total(slopes).max() * reach <= TOP, TOO_COARSE)
        self.slopes, self.error = slopes.astype(np.int64), int(not grid.whole_line)

    def load(self, boxes: Boxes) -> int:
        single = len(self.items.rows) == self.items.count
        return len(boxes.box) if single else int(self.items.sizes[boxes.item].sum())

    def state(self, low: Array, high: Array, box: Array, item: Array) -> Array:
        items, middle = self.items, low + high >> 1
        rows, single = item, len(items.rows) == items.count
        if not single:
            rows, pair = spans(items.starts[item], items.sizes[item])
            box = box[pair]
        gaps = middle.take(box, axis=1) - self.positions.take(rows, axis=1)
        # Rounded towards 0, this vector is no longer than the row's slope.
        lengths = np.maximum(whole_roots((gaps * gaps).sum(axis=0)) + self.error, 1)
        pull = self.slopes[rows] * abs(gaps) // lengths
        state = np.empty((len(gaps) + 1, len(rows)), np.int64)
        # The row may be up to `error` above its position on each axis.
        state[0] = (pull * (self.error - abs(gaps))).sum(axis=0)
        state[1:] = -np.sign(gaps) * pull * (high - middle).take(box, axis=1)
        if not single and len(item):
            state = np.add.reduceat(state, np.searchsorted(pair, np.arange(len(item))), axis=1)
        state[0] += self.prices[item]
        return state


def stretch(problem: Problem, axes: Axes) -> Fraction:
    """A number s with ‖axes·v‖² ≤ s·(the squared length of v, as the objective measures it)."""
    table = fmpq_mat([list(axis) for axis in axes or ()])
    form = getattr(problem.objective, "matrix", None)
    if form is None:
        product = table * table.transpose()
    else:
        expect(problem.d**3 * magnitude(form.numerators).bit_length() / 10**8)
        solved = fmpq_mat(form.numerators.tolist()).solve(table.transpose())
        product = table * solved * form.denominator
    # No eigenvalue exceeds the largest sum of a row's sizes.
    return from_fmpq(max(sum(map(abs, row), fmpq()) for row in product.tolist()))
