"""Numbers as people spell them."""

import math
import re
from collections.abc import Callable, Sequence

from ccexact.io.tables.cells import Cells
from ccexact.model.arrays import rational_matrix
from ccexact.model.decimal_matrix import decimal_matrix
from ccexact.model.decimals import Decimals, chunks, gathered, parse_decimals
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import exact
from ccexact.model.stopping import poll

_BATCH = 2**14
# All values share one denominator, so a single extreme cell lengthens every other.
MAX_TABLE_BITS, USUAL_BITS = 2**32, 160

_EXPONENT = r"(?:[eE][+-]?\d+)?"
_GAP = " '’\u00a0\u2009\u202f"
_SPELLINGS = {
    name: re.compile(
        rf"[+−-]?(?:(?!0\d)\d+/(?!0)\d+|(?=[{mark}]?\d)(?:[1-9]\d{{0,2}}([{group}{_GAP}])\d{{3}}(?:\1\d{{3}})*"
        rf"|\d*)(?:[{mark}]\d*)?{_EXPONENT})",
        re.ASCII,
    )
    for name, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_TO_PLAIN = {
    "point": str.maketrans("−", "-", "," + _GAP),
    "comma": str.maketrans("−,", "-.", "." + _GAP),
}
MISSING = re.compile(
    r"|[+-]?(?:nan|inf|infinity|∞)|n/?a|<na>|null|none|[?.-]|#(?:n/a|[a-z/0]+[!?])", re.IGNORECASE
)
_MONTH, _YEAR = "(0?[1-9]|1[0-2])", "(19|20)[0-9]{2}"
PERIOD = re.compile(f"{_MONTH}/{_YEAR}|{_YEAR}/{_MONTH}")
# What a spreadsheet shows for a failed formula, in any language: #N/A, #DIV/0!, #NV, #¡VALOR!
ERROR_VALUE = re.compile(r"#(?:NV|YOK|(?=.*[/!?])[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0.]*[!?]?)")
# Stands for a formula of a workbook that has no value.
UNCALCULATED = "#UNCALCULATED!"

CAUSES = {
    "": "the cell is empty",
    UNCALCULATED: "the formula was never calculated; recalculate and save it in a spreadsheet",
}
# A number with a sign, a unit, half a bracket or a remark. 2024/01 is a date.
_ATTEMPT = re.compile(
    rf"(?:[(<>~'+−–-]|[\[{{]+(?!.*[\]}}]))?[$€£¥]? ?-?[.,]?\d[\d.,{_GAP}]*+(?:[eEdD][+-]?\d+)?"
    r"(?:/(?!0)\d+|[%$€£¥-]|[)\]};]+,?|(?<= )[^\W\d]{1,3}| *#.*)?"
)


def is_number(cell: str) -> bool:
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def is_word(cell: str) -> bool:
    """Whether the cell is text: no number, no missing value, and no misspelt number either."""
    return not (_ATTEMPT.fullmatch(cell) or MISSING.fullmatch(cell))


def check_decimal(decimal: str | None) -> None:
    if decimal not in (None, *_SPELLINGS):
        raise InputError(f"the decimal mark is point or comma, not {shown(decimal)}")


def read_numbers(
    cells: Sequence[str],
    width: int,
    place: Callable[[int], str],
    decimal: str | None,
    semicolons: bool = False,
    if_open: str | None = None,
) -> RationalMatrix:
    """Cells in row order as an exact matrix. `place` names a cell by its index.

    Where `semicolons` separate the cells, a point is as likely to mark thousands as decimals.
    `decimal` is the mark of these cells, and `if_open` the one to take where they are ambiguous.
    """
    if decimal != "comma" and not (semicolons and decimal is None):
        matrix = _plain_numbers(cells, width, place, ".")
        if matrix is not None:
            return matrix
    decimal = decimal or decimal_mark(cells, place, semicolons, if_open) or "point"
    if (
        matrix := _plain_numbers(cells, width, place, "," if decimal == "comma" else ".")
    ) is not None:
        return matrix
    plain = []
    for index, cell in enumerate(cells):
        if not index % _BATCH:
            poll()
        if not _SPELLINGS[decimal].fullmatch(cell):
            clash = f" with a decimal {decimal}" if is_number(cell) else ""
            cause = CAUSES.get(cell, f"{shown(cell)} is not a finite number{clash}")
            raise InputError(f"{place(index)}: {cause}")
        plain.append(cell.translate(_TO_PLAIN[decimal]))
    return _plain_numbers(plain, width, place, ".") or _any_numbers(plain, width, place)


def decimal_mark(
    cells: Sequence[str], place: Callable[[int], str], semicolons: bool, if_open: str | None = None
) -> str | None:
    """The mark that the first unambiguous cell uses, or None if no cell has one."""
    doubtful, marked = None, None
    for start in range(0, len(cells), _BATCH):
        poll()
        batch = cells[start : start + _BATCH]
        if isinstance(batch, Cells) and batch.decimals(None):
            continue
        for index, cell in enumerate(batch, start):
            if "," in cell or "." in cell:
                fitting = [name for name, form in _SPELLINGS.items() if form.fullmatch(cell)]
                if len(fitting) == 1:
                    return fitting[0]
                marked = "point"
                if fitting and doubtful is None and (semicolons or "," in cell):
                    doubtful = index
    if doubtful is None:
        return marked
    if if_open:
        return if_open
    cell = cells[doubtful]
    point, comma = (cell.translate(table) for table in _TO_PLAIN.values())
    raise InputError(
        f"{place(doubtful)}: {shown(cell)} is ambiguous; "
        f"give --decimal point for {point} or --decimal comma for {comma}"
    )


def _plain_numbers(
    cells: Sequence[str], width: int, place: Callable[[int], str], mark: str
) -> RationalMatrix | None:
    def parsed(batch: Sequence[str]) -> Decimals | None:
        poll()
        found = batch.decimals(mark) if isinstance(batch, Cells) else None
        return parse_decimals(list(batch)) if found is None and mark == "." else found

    decimals = gathered((parsed(cells[part]) for part in chunks(len(cells), _BATCH)), len(cells))
    if decimals is None:
        return None
    span = max(0, int(decimals.places.max())) - int(decimals.places.min())
    _check_size(len(cells), (10**span).bit_length(), place(int(decimals.places.argmax())))
    return decimal_matrix(decimals.reshape(-1, width))


def _any_numbers(cells: Sequence[str], width: int, place: Callable[[int], str]) -> RationalMatrix:
    values, denominator = {}, 1
    for index, cell in enumerate(cells):
        if cell not in values:
            poll()
            value = values[cell] = exact(cell, place(index))
            denominator = math.lcm(denominator, value.denominator)
            _check_size(len(cells), (denominator * value.numerator).bit_length(), place(index))
    rows = [[values[c] for c in cells[i : i + width]] for i in range(0, len(cells), width)]
    return rational_matrix(rows, place(0))


def _check_size(count: int, bits: int, place: str) -> None:
    if bits > USUAL_BITS and count * bits > MAX_TABLE_BITS:
        raise InputError(
            f"{place}: with this value the exact table needs over {MAX_TABLE_BITS >> 23} MiB"
        )
