"""Exact numbers as text, for files and messages."""

from fractions import Fraction

from ccexact.model.numbers import fraction_text

# A number with more places than this is written as a fraction.
DECIMAL_PLACES = 40


def exact_text(value: Fraction | int) -> str:
    """The value as a short decimal where it has one, and as a fraction otherwise."""
    scale, rest = divmod(10**DECIMAL_PLACES, value.denominator)
    if value.denominator == 1 or rest:
        return fraction_text(value)
    digits = fraction_text(abs(value.numerator) * scale).rjust(DECIMAL_PLACES + 1, "0")
    return f"{'-' * (value < 0)}{digits[:-DECIMAL_PLACES]}.{digits[-DECIMAL_PLACES:].rstrip('0')}"


def json_number(value: Fraction | int) -> int | str:
    """A string, except for the integers that every JSON reader keeps."""
    return (
        int(value) if value.denominator == 1 and abs(value.numerator) < 2**53 else exact_text(value)
    )
