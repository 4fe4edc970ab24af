"""Exact numbers: reading them and writing them."""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from flint import fmpq, fmpz
from numpy.typing import NDArray

from ccexact.model.errors import InputError, shown

Number: TypeAlias = int | float | str | Fraction | Decimal
Array: TypeAlias = NDArray[Any]

MAX_DIGITS = 1000
MAX_EXPONENT = 1000
# Costs and bounds multiply many denominators, so they may be far longer than data.
MAX_RESULT_DIGITS = 1_000_000

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?", re.ASCII)
_RATIO = re.compile(r"([+-]?)(\d+)/(\d+)", re.ASCII)


def exact(value: object, what: str = "value", digits: int = MAX_DIGITS) -> Fraction:
    """The number that `value` means, in Python integers.

    A float means the shortest decimal that rounds to it in its own precision.
    """
    if type(value) is Fraction and type(value.numerator) is type(value.denominator) is int:
        return value
    if type(value) not in (int, str):
        from ccexact.model.conversion import plain_number

        value = plain_number(value, what)
    if isinstance(value, int | Fraction):
        return Fraction(value)
    if len(text := str(value).strip()) > digits:
        raise InputError(f"{what}: a number may have at most {digits:,} digits")
    if match := _DECIMAL.fullmatch(text):
        sign, whole, part, power = match.groups()
        if power and abs(fmpz(power.lstrip("+"))) > MAX_EXPONENT:
            raise InputError(f"{what}: the exponent of {shown(text)} is beyond ±{MAX_EXPONENT}")
        top = int(fmpz(whole + part)) * (-1 if sign == "-" else 1)
        shift = (int(fmpz(power.lstrip("+"))) if power else 0) - len(part)
        return Fraction(top * 10**shift) if shift >= 0 else Fraction(top, 10**-shift)
    if match := _RATIO.fullmatch(text):
        top, bottom = int(fmpz(match[2])), int(fmpz(match[3]))
        if bottom:
            return Fraction(-top if match[1] == "-" else top, bottom)
    raise InputError(f"{what}: {shown(text)} is not a finite number")


def integer(value: object, what: str, minimum: int = 0) -> int:
    """A whole number of at least `minimum`."""
    number = exact(value, what)
    if number.denominator != 1:
        raise InputError(f"{what} must be a whole number, not {shown(value)}")
    if number < minimum:
        raise InputError(f"{what} must be at least {minimum}, not {shown(value)}")
    if number >= 2**62:
        raise InputError(f"{what} is too large")
    return number.numerator


def sequence(values: object, what: str) -> list[Any]:
    """The items of an ordered collection. Text, sets and mappings are refused."""
    if type(values) is list or type(values) is tuple:
        return list(values)
    from ccexact.model.conversion import plain_list

    return plain_list(values, what)


def fraction_text(value: Fraction | int | fmpq) -> str:
    """`str(value)`, without Python's limit on the number of digits."""
    return str(fmpq(value.numerator, value.denominator))


def decimal_text(value: Fraction, digits: int = 10, rounding: str = ROUND_HALF_EVEN) -> str:
    """The value rounded to this many significant digits, at any magnitude."""
    context = Context(digits, rounding, MIN_EMIN, MAX_EMAX)
    rounded = context.divide(value.numerator, value.denominator).normalize(context)
    return f"{rounded:f}" if -7 < rounded.adjusted() < digits else f"{rounded:e}"
