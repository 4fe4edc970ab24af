"""Roots of rationals: enclosures, and the exact sign of a sum of their rational multiples.

Real roots whose ratios are all irrational are linearly independent over the rationals. So a sum
is zero only if it cancels within each class of like roots, and otherwise refining finds its sign.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import fmpz

from ccexact.model.reals.enclosure import BITS, ZERO, Enclosure
from ccexact.model.stopping import poll

# (coefficient, radicand) stands for coefficient · radicand ** (1/degree). No radicand is negative.
Term: TypeAlias = tuple[Fraction | int, Fraction | int]

_PRIMES = (3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73)
# Short roots take less time than a look at the clock, which waits for so many bits of them.
_POLL_BITS = 20_000

# The integer square root of each entry of an array.
floor_roots = np.frompyfunc(math.isqrt, 1, 1)


def floor_root(value: int, degree: int = 2) -> int:
    return math.isqrt(value) if degree == 2 else int(fmpz(value).root(degree))


def root(value: Fraction | int, bits: int = BITS, degree: int = 2) -> Enclosure:
    """value ** (1/degree): exact if it is rational, else to a relative width of 2**-bits."""
    low, high, scale = _root(value, bits, degree)
    return Enclosure(Fraction(low, scale), Fraction(high, scale))


def _root(value: Fraction | int, bits: int, degree: int) -> tuple[int, int, int]:
    whole = value.numerator * value.denominator ** (degree - 1)
    shift = max(bits + 3 - (whole.bit_length() - 1) // degree, 0)
    whole <<= shift * degree
    low, scale = floor_root(whole, degree), value.denominator << shift
    # With a margin, so that a finer enclosure lies strictly inside.
    return (low, low, scale) if low**degree == whole else (low - 1, low + 2, scale)


def root_sum(terms: Iterable[Term], bits: int = BITS, degree: int = 2) -> Enclosure:
    """The sum of the terms, each to a relative width of 2**-bits."""
    # Terms share few denominators, and integers add far faster than fractions.
    sums: dict[int, list[int]] = defaultdict(lambda: [0, 0])
    work = _POLL_BITS
    for coefficient, radicand in terms:
        if work >= _POLL_BITS:
            poll()
            work = 0
        low, high, scale = _root(radicand, bits, degree)
        work += (high.bit_length() + 64) * degree
        top, ends = int(coefficient.numerator), sums[scale * int(coefficient.denominator)]
        ends[top < 0] += top * low
        ends[top >= 0] += top * high
    total = ZERO
    for bottom, (low, high) in sums.items():
        poll()
        total += Enclosure(Fraction(low, bottom), Fraction(high, bottom))
    return total


def collect(terms: Iterable[Term], degree: int = 2) -> list[Term]:
    """The same sum, with like roots joined and those that cancel left out."""
    totals: dict[Fraction | int, Fraction | int] = defaultdict(int)
    for coefficient, radicand in terms:
        totals[radicand] += coefficient
    classes: dict[tuple[int, ...], dict[int, Fraction]] = defaultdict(dict)
    for radicand, coefficient in totals.items():
        if not coefficient or not radicand:
            continue
        poll()
        whole = radicand.numerator * radicand.denominator ** (degree - 1)
        share = Fraction(coefficient, radicand.denominator)
        alike = classes[_signature(whole, degree)]
        for other in alike:
            if (ratio := root(Fraction(whole, other), 0, degree).value) is not None:
                alike[other] += share * ratio
                break
        else:
            alike[whole] = share
    return [(c, x) for alike in classes.values() for x, c in alike.items() if c]


def product(a: Iterable[Term], b: Sequence[Term]) -> list[Term]:
    terms: list[Term] = []
    for c, x in a:
        poll()
        terms += [(c * d, x * y) for d, y in b]
    return terms


def minus(a: Sequence[Term], b: Sequence[Term]) -> list[Term]:
    return [*a, *((-coefficient, radicand) for coefficient, radicand in b)]


def is_zero(terms: Iterable[Term], degree: int = 2) -> bool:
    """Whether the sum is exactly 0. A rational r takes part as the term (r, 1)."""
    return not collect(terms, degree)


def signed(terms: Iterable[Term], bits: int = BITS, degree: int = 2) -> Enclosure:
    """The sum, to at least these bits, and so tightly that its sign shows. Zero is exact."""
    left = collect(terms, degree)
    while (found := root_sum(left, bits, degree)).compare(ZERO) is None:
        bits *= 2
    return found


def sign(terms: Iterable[Term], degree: int = 2) -> int:
    """The exact sign of the sum: −1, 0 or 1."""
    return signed(terms, 64, degree).compare(ZERO) or 0


def _signature(whole: int, degree: int) -> tuple[int, ...]:
    """Power residues, which like radicands share. They spare a test of every pair."""
    marks = []
    for prime in _PRIMES:
        count = 0
        while whole % prime == 0:
            whole, count = whole // prime, count + 1
        marks.append(count % degree)
    return (*marks, *(pow(whole, (q - 1) // math.gcd(degree, q - 1), q) for q in _PRIMES))
