"""Many decimals at once, without a Fraction for each: from floats and from text."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ccexact.model.conversion import as_text
from ccexact.model.numbers import Array

# So many values at a time stay in the processor's cache.
CHUNK = 2**14 - 1
# Powers of ten up to this one are exact floats.
_EXACT_PLACES = 22
# The binary places of `_shortest`, and a bound far above its error. Closer calls are printed.
_POINT, _MARGIN = 44, 1e-9

_PLAIN = re.compile(
    r"^([+-]?(?=\.?\d)\d{0,40})(?:\.(\d{0,40}))?(?:[eE]([+-]?\d\d?))?$", re.ASCII | re.MULTILINE
)


class Decimals(NamedTuple):
    """The numbers signs · digits / 10**places. The digits are uint64, or else Python integers."""

    signs: Array
    digits: Array
    places: Array

    def at(self, index: Any) -> "Decimals":
        return Decimals(*(x[index] for x in self))

    def reshape(self, *shape: int) -> "Decimals":
        return Decimals(*(x.reshape(shape) for x in self))


def chunks(count: int, step: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, count, step))


def gathered(parts: Iterable[Decimals | None], count: int) -> Decimals | None:
    """Parts with `count` numbers in all, one after another. None as soon as one is None."""
    whole, end = Decimals(*(np.empty(count, x) for x in (np.int8, np.uint64, np.int16))), 0
    for part in parts:
        if part is None:
            return None
        if part.digits.dtype == object:
            whole = whole._replace(digits=whole.digits.astype(object, copy=False))
        start, end = end, end + len(part.digits)
        for target, values in zip(whole, part, strict=True):
            target[start:end] = values
    return whole


def parse_decimals(cells: Sequence[str]) -> Decimals | None:
    """Ordinary decimals, or None if there is another cell."""
    return gathered((_parsed(cells[part]) for part in chunks(len(cells))), len(cells))


def _parsed(cells: Sequence[str]) -> Decimals | None:
    text = "\n".join(cells)
    found = _PLAIN.findall(text)
    if not len(found) == len(cells) == text.count("\n") + 1:
        return None
    signed = np.array([int(whole + part) for whole, part, _ in found], object)
    places = [len(part) - int(power) if power else len(part) for _, part, power in found]
    digits = abs(signed)
    digits = digits.astype(np.uint64) if digits.max() < 2**64 else digits
    return Decimals(np.where(signed < 0, -1, 1), digits, np.array(places))


def on_one_grid(array: Array) -> tuple[Array, int] | None:
    """Integers and a power of ten, if the doubles all mean decimals of few places.

    While floats are spaced more finely than 10**-places, at most one decimal on that grid rounds
    to a given float, so it is the shortest one. Dividing two exact floats rounds correctly.
    """
    flat, largest = array.ravel(), float(max(array.max(), -array.min()))
    integers, sample = np.empty(len(flat), np.int64), flat[:: len(flat) // 64 + 1]
    for places in range(_EXACT_PLACES + 1):
        scale = 10**places
        if Fraction(math.ulp(largest)) * scale >= 1 or Fraction(largest) * scale >= 2**53:
            break
        if np.array_equal(np.rint(sample * scale) / scale, sample):
            for part in chunks(len(flat)):
                integers[part] = scaled = np.rint(flat[part] * scale)
                if (missed := scaled / scale != flat[part]).any():
                    sample = flat[part][missed]
                    break
            else:
                return integers.reshape(array.shape), scale
    return None


def shortest_decimals(array: Array) -> Decimals:
    """The decimals that finite floats mean."""
    flat = array.astype(array.dtype.newbyteorder("="), copy=False).ravel()
    found = gathered((_shortest(flat[part]) for part in chunks(len(flat))), len(flat))
    assert found is not None
    left = np.flatnonzero(found.digits == 0)
    left = left[flat[left] != 0]
    sizes = np.abs(flat[left])
    values = np.unique(sizes)
    printed = np.fromiter(map(_printed, values), (np.int64, 2), len(values))
    found.digits[left], found.places[left] = printed[np.searchsorted(values, sizes)].T
    return found.reshape(*array.shape)


def _printed(value: np.floating) -> tuple[int, int]:
    mantissa, _, exponent = as_text(value).partition("e")
    whole, _, part = mantissa.partition(".")
    return int(whole + part), len(part) - int(exponent or 0)


def _shortest(values: Array) -> Decimals:
    """With the digits 0 where a value has to be printed.

    A float is m spacings, and in units of its last decimal place a spacing is c, from 1 to 10.
    Within c/2 of m·c lies at most one multiple of ten, which is then the shortest decimal.
    Otherwise that is the nearest integer, and the even one on a tie.
    """
    stored = np.finfo(values.dtype).nmant
    bits = np.abs(values).view(f"i{values.itemsize}").astype(np.int64, copy=False)
    exponents, fraction = bits >> stored, bits & (1 << stored) - 1
    places, spacing, fixed, rest = (x.take(exponents) for x in _spacings(values.dtype))
    m = fraction | 1 << stored
    rough = m.astype(float)
    base = (rough * spacing * 0.1).astype(np.int64) * 10
    # m·c − base. The integers overflow, but their difference is small, and so it is right.
    offset = (m * fixed - (base << _POINT)) * 2.0**-_POINT + rough * rest
    tens, ones = np.rint(offset * 0.1) * 10, np.rint(offset)
    room = spacing * 0.5 - np.abs(offset - tens)
    digits = base + (ones + (room > 0) * (tens - ones)).astype(np.int64)
    # With no rest, the offset is exact. At a power of two the spacing differs on the two sides.
    sure = (np.abs(room) > _MARGIN) & ((np.abs(offset - ones) < 0.5 - _MARGIN) | (rest == 0))
    digits *= sure & (fraction != 0) & (exponents != 0)
    return Decimals(1 - 2 * (values < 0).view(np.int8), digits.view(np.uint64), places)


@cache
def _spacings(kind: np.dtype[Any]) -> tuple[Array, ...]:
    """By exponent: the decimal places, and c as a float, in fixed point, and what that omits."""
    info = np.finfo(kind)
    rows = [(0, 0.0, 0, 0.0)]
    for power in range(info.minexp - info.nmant, info.maxexp - info.nmant):
        places = -math.floor(power * math.log10(2))
        top = 10 ** max(places, 0) << max(power, 0)
        bottom = 10 ** max(-places, 0) << max(-power, 0)
        fixed, rest = divmod(top << _POINT, bottom)
        rows.append((places, top / bottom, fixed, rest / (bottom << _POINT)))
    return tuple(map(np.array, zip(*rows, strict=True)))
