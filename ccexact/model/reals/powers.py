"""One coordinate of a p-norm cluster: the least value of Σ w·|x − c|^p, and the c that gives it.

Values and weights are integers, and so is all the arithmetic (proofs/centers.md).
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import Any, TypeAlias

from flint import fmpz, fmpz_poly

from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import BITS, ROUGH_BITS, Enclosure
from ccexact.model.reals.padding import padded
from ccexact.model.reals.rationals import to_fmpq
from ccexact.model.stopping import poll

# The two ends of a stretch that holds a root, the better of them, and the function's value there.
Bracket: TypeAlias = tuple[int, int, int, int]


@dataclass(frozen=True)
class Column:
    """Distinct values from 0 upwards, their weights, and the power. `origin` was taken off."""

    values: tuple[int, ...]
    weights: tuple[int, ...]
    p: Fraction
    origin: int = 0

    @classmethod
    def of(cls, values: Sequence[int], weights: Sequence[int], p: Fraction) -> "Column":
        poll()
        totals = dict.fromkeys(sorted(values), 0)
        for row, (x, w) in enumerate(zip(values, weights, strict=True), 1):
            if not row % 50_000:
                poll()
            totals[x] += w
        origin = next(iter(totals))
        return cls(tuple(x - origin for x in totals), tuple(totals.values()), p, origin)

    def cost(self, bits: int, denominator: int = 1) -> Enclosure:
        """The least value, when the values are over `denominator`."""
        p = self.p
        center = self._plain_centroid() if bits <= ROUGH_BITS else self.rational_centroid
        if center is not None:
            return radicals.root_sum(self.terms(center, denominator), bits, p.denominator)
        found = padded(*self.bounds(bits + 2), bits + 2)
        if denominator == 1:
            return found
        unit = radicals.root(denominator**p.numerator, bits + 2, p.denominator)
        return Enclosure(found.low / unit.high, found.high / unit.low)

    def bounds(self, bits: int) -> tuple[int, int, int]:
        """(low, high, places): the least value is from low/2**places to high/2**places.

        It needs p > 1 and two or more values.
        """
        # With this many binary places, a step of c changes the sum by under 2**-bits of it.
        shift = bits + sum(self.weights).bit_length() + math.ceil(self.p) + 20
        if self.p.denominator > 1:
            return self._root_bounds(-(-shift // self.p.denominator) * self.p.denominator, bits)
        polynomial = self.piece[0]
        at = _evaluator(polynomial, shift)
        for low, high, point, slope in self._brackets(shift):
            # The sum is convex, so it lies above its tangent.
            value, slack = at(point), abs(slope) * (high - low)
            if slack << bits <= value:
                break
        return int(value - slack), int(value), shift * (len(polynomial) - 1)

    def centroid(self, bits: int) -> Enclosure:
        """The best c, to within 2**-bits. For p = 1 it is the lowest median."""
        center = self.rational_centroid
        found = self._located(bits) if center is None else Enclosure.of(center)
        return found + Enclosure.of(self.origin)

    def terms(self, center: Fraction, denominator: int = 1) -> list[radicals.Term]:
        """The value at `center` (from the origin) as roots, whose degree is p's denominator."""
        top, bottom, power = center.numerator, center.denominator, self.p.numerator
        powers = [abs(x * bottom - top) ** power for x in self.values]
        unit = (bottom * denominator) ** power
        if self.p.denominator == 1:
            return [(Fraction(sum(map(mul, self.weights, powers)), unit), 1)]
        return [(w, Fraction(x, unit)) for w, x in zip(self.weights, powers, strict=True)]

    def slope_sign(self, center: Fraction) -> int:
        """The exact sign of the derivative just to the right of `center` (from the origin)."""
        power, pairs = self.p - 1, zip(self.values, self.weights, strict=True)
        terms = [(w if x <= center else -w, abs(x - center) ** power.numerator) for x, w in pairs]
        return radicals.sign(terms, power.denominator)

    def shape(self) -> tuple["Column", int, int]:
        """The column up to a shift, a mirror and two scales; then its length and weight scales."""
        length, weight = math.gcd(*self.values) or 1, math.gcd(*self.weights)
        values = tuple(x // length for x in self.values)
        weights = tuple(w // weight for w in self.weights)
        mirrored = tuple(values[-1] - x for x in reversed(values)), weights[::-1]
        return Column(*min((values, weights), mirrored), self.p), length, weight

    @cached_property
    def rational_centroid(self) -> Fraction | None:
        """From the origin. For fractional p, one with a long denominator is missed."""
        if (center := self._plain_centroid()) is not None:
            return center
        if self.p.denominator > 1:
            near = self._located(BITS)
            center = near.high.limit_denominator(1 << BITS // 3)
            found = near.low <= center <= near.high and self.slope_sign(center) == 0
            return center if found else None
        # A rational root times the leading coefficient is an integer.
        polynomial, start, end = self.piece
        slope = derivative(polynomial)
        lead = abs(slope[-1]) // math.gcd(*slope)
        center = Fraction(math.ceil(self._located(lead.bit_length()).low * lead), lead)
        return center if start <= center <= end and fmpz_poly(slope)(to_fmpq(center)) == 0 else None

    def _plain_centroid(self) -> Fraction | None:
        """A median, a mean, or the middle of a symmetric column."""
        values, weights = self.values, self.weights
        if self.p == 1:
            below = list(accumulate(weights))
            return Fraction(values[bisect_left(below, (below[-1] + 1) // 2)])
        if self.p == 2:
            return Fraction(sum(map(mul, values, weights)), sum(weights))
        if weights == weights[::-1] and values == tuple(values[-1] - x for x in values[::-1]):
            return Fraction(values[-1], 2)
        return None

    def _located(self, bits: int) -> Enclosure:
        *_, (low, high, _, _) = self._brackets(bits + 2)
        return Enclosure(Fraction(int(low) - 1, 4 << bits), Fraction(int(high) + 1, 4 << bits))

    @cached_property
    def piece(self) -> tuple[list[int], int, int]:
        """For whole p > 1: the sum as a polynomial, constant first, on a stretch around c."""
        p, values = self.p.numerator, self.values
        powers = [self.weights]
        for _ in range(p):
            poll()
            powers.append(tuple(map(mul, powers[-1], values)))
        sums = [list(accumulate(row)) for row in reversed(powers)]
        factors = [math.comb(p, j) * (-1) ** (p - j) for j in range(p + 1)]

        def right_of(i: int) -> list[int]:
            pairs = zip(factors, sums, strict=True)
            return [f * (2 * s[i] - s[-1] if p % 2 else s[-1]) for f, s in pairs]

        def rising(i: int) -> bool:
            return _evaluator(derivative(right_of(i)), 0)(values[i]) >= 0

        end = bisect_left(range(len(values)), True, 1, key=rising)
        coefficients = right_of(end - 1)
        while not coefficients[-1]:
            coefficients.pop()
        return coefficients, values[end - 1], values[end]

    def _brackets(self, shift: int) -> Iterator[Bracket]:
        """Ever shorter stretches around c·2**shift. For fractional p they may be out by 1."""
        if self.p.denominator == 1:
            polynomial, start, end = self.piece
            rising = _evaluator(derivative(polynomial), shift)
            return _close_in(rising, _whole(start, shift) << shift, end << shift)

        def slope(point: int) -> int:
            return sum(map(mul, self.weights, self._pulls(point, shift)[0]))

        return _close_in(slope, 0, self.values[-1] << shift)

    def _pulls(self, point: int, shift: int) -> tuple[list[int], int]:
        """|c − x|^(p−1), signed and rounded towards 0, and its extra binary places.

        They are so many that rounding moves the root of the derivative by less than one step.
        """
        power, degree = self.p.numerator - self.p.denominator, self.p.denominator
        extra = (self.values[-1] * sum(self.weights) * degree).bit_length() + shift + 2
        pulls = []
        for x in self.values:
            poll()
            gap = point - (x << shift)
            pull = radicals.floor_root(abs(gap) ** power << extra * degree, degree)
            pulls.append(pull if gap > 0 else -pull)
        return pulls, extra

    def _root_bounds(self, shift: int, bits: int) -> tuple[int, int, int]:
        """`shift` is a multiple of p's denominator, so that the sum's unit is a power of two."""
        total, value = sum(self.weights), 0
        for low, high, point, slope in self._brackets(shift):
            slack = math.ceil(self.p) * (abs(slope) + total) * (high - low + 1)
            # Roots are slow, so the sum is taken only where the search may end.
            if not value or slack << bits <= value or high - low <= 1:
                pulls, extra = self._pulls(point, shift)
                gaps = (point - (x << shift) for x in self.values)
                value = sum(map(mul, self.weights, map(mul, pulls, gaps)))
                if slack << bits <= value:
                    break
        rounding = total * (self.values[-1] << shift)
        return value - slack, value + rounding, int(shift * self.p) + extra


def derivative(coefficients: Sequence[int]) -> list[int]:
    return [j * c for j, c in enumerate(coefficients)][1:]


def _whole(value: int, shift: int) -> Any:
    """FLINT's integers are the faster ones for long numbers, and results inherit the type."""
    return fmpz(value) if shift > 1000 else value


def _evaluator(coefficients: Sequence[int], shift: int) -> Callable[[int], int]:
    """t ↦ the polynomial at t/2**shift, times 2**(shift·degree)."""
    stretched = [_whole(c, shift) << shift * j for j, c in enumerate(reversed(coefficients))]

    def at(point: int) -> int:
        value = 0
        for c in stretched:
            value = value * point + c
        return value

    return at


def _close_in(rising: Callable[[int], int], low: int, high: int) -> Iterator[Bracket]:
    """Close in on the root of a rising function, until the ends are neighbours or it is hit.

    The steps are secants; one that fails to halve the least value is followed by a bisection.
    """
    below, above = rising(low), rising(high)
    (x0, y0), (x1, y1), stalled = (low, below), (high, above), False
    while True:
        poll()
        point, value = (low, below) if -below < above else (high, above)
        yield (low, high, point, value) if value else (point, point, point, 0)
        if not value or high - low <= 1:
            return
        guess = (low + high) // 2
        if not stalled and y0 != y1:
            secant = x1 - y1 * (x1 - x0) // (y1 - y0)
            if low <= secant <= high:
                guess = min(max(secant, low + 1), high - 1)
        (x0, y0), (x1, y1) = (point, value), (guess, rising(guess))
        stalled = not stalled and 2 * abs(y1) > abs(value)
        if y1 < 0:
            low, below = x1, y1
        else:
            high, above = x1, y1
