"""What a command hands back, and how numbers look on a terminal."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN
from enum import IntEnum
from fractions import Fraction
from typing import Any, TextIO

from ccexact.model.errors import printable
from ccexact.model.numbers import decimal_text, fraction_text
from ccexact.model.reals.enclosure import Enclosure

_notices: list[str] = []
# What could not be written. The command goes on, and ends with these as its errors.
failures: list[str] = []


class Exit(IntEnum):
    YES = 0
    NO = 1
    BAD_INPUT = 2
    STOPPED = 3
    INTERNAL = 4


@dataclass(frozen=True)
class Report:
    """`data` is printed with --json, and `lines` otherwise.

    Each Fraction in `data` becomes a string, with a float beside it under `KEY_float`.
    A line is text, or a pair of a name and a value. A pair whose value is None is left out.
    """

    code: Exit
    data: Mapping[str, Any]
    lines: Sequence[str | tuple[str, object]]

    def json(self) -> str:
        from ccexact.cli.plain import report_json

        return report_json(self.data)

    def text(self) -> str:
        lines = [line for line in self.lines if isinstance(line, str) or line[1] is not None]
        width = max((len(line[0]) for line in lines if not isinstance(line, str)), default=0)
        return "\n".join(
            "\n".join(map(printable, line.split("\n")))
            if isinstance(line, str)
            else printable(f"{line[0]:<{width}}  {line[1]}")
            for line in lines
        )


def number_text(value: Fraction | Enclosure | None, rounding: str = ROUND_HALF_EVEN) -> str | None:
    """`406389/5000 = 81.2778`. A fraction too long to read is shown as a decimal only."""
    if value is None:
        return None
    if isinstance(value, Enclosure):
        return f"≈ {decimal_text(value.high)}" if value.value is None else number_text(value.value)
    whole, short = fraction_text(value), decimal_text(value, rounding=rounding)
    sign = "=" if Fraction(short) == value else "≈"
    if len(whole) > 40:
        return short if sign == "=" else f"≈ {short}"
    return whole if value.denominator == 1 else f"{whole} {sign} {short}"


def emit(text: str, stream: TextIO) -> None:
    """Print a line on standard output or error, either of which may be closed or full."""
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except OSError as error:
        # Python would complain again on its way out.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        # A broken pipe means that the reader has had enough, as `head` does.
        if not isinstance(error, BrokenPipeError):
            failures.append(f"cannot write the report: {error.strerror}")


def collect_notice(message: Warning | str, *_: object, **__: object) -> None:
    """Hold a warning back until the input is known to be good, so that an error stays one line."""
    _notices.append(str(message))


def print_notices(discard: bool = False) -> None:
    while _notices:
        message = _notices.pop(0)
        if not discard:
            emit(f"note: {printable(message)}", sys.stderr)
