"""A real number between two rationals."""

from dataclasses import dataclass
from fractions import Fraction

BITS = 96
PRECISIONS = (BITS, 256, 1024)
# Enough to prune with, and several times cheaper than BITS.
ROUGH_BITS = 24


@dataclass(frozen=True)
class Enclosure:
    """A real number that is proved to lie between two rationals.

    Attributes:
        low: The number is at least this.
        high: The number is at most this. If the two are equal, `value` is the number, else None.

    Examples:
        >>> import ccexact as cc
        >>> cc.p_centroid([0, 1, 8], p=2).value
        Fraction(3, 1)
    """

    low: Fraction
    high: Fraction

    @classmethod
    def of(cls, value: Fraction | int) -> "Enclosure":
        return cls(Fraction(value), Fraction(value))

    @property
    def value(self) -> Fraction | None:
        return self.low if self.low == self.high else None

    def __add__(self, other: "Enclosure") -> "Enclosure":
        return Enclosure(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Enclosure") -> "Enclosure":
        return Enclosure(self.low - other.high, self.high - other.low)

    def __mul__(self, factor: Fraction | int) -> "Enclosure":
        low, high = self.low * factor, self.high * factor
        return Enclosure(low, high) if factor >= 0 else Enclosure(high, low)

    def compare(self, other: "Enclosure") -> int | None:
        """The sign of self − other, or None when the enclosures do not settle it."""
        if self.high < other.low:
            return -1
        if self.low > other.high:
            return 1
        return 0 if self.value is not None and other.value is not None else None


ZERO = Enclosure.of(0)
