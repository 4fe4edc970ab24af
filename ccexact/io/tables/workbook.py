"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import rows_from_range

from ccexact.io.files import parsing
from ccexact.io.reading import MAX_BYTES
from ccexact.io.tables.spelling import UNCALCULATED
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.stopping import poll

_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
# How a program says that the values it stored for formulas are not their results.
_STALE = re.compile(rb'fullCalcOnLoad="(1|true)"|calcOnSave="(0|false)"')


def sheet_rows(data: bytes, name: str, sheet: str | None) -> tuple[str, Iterator[list[str]]]:
    """What to call the sheet in messages, and its cells as text."""
    with _reading(name):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if all(part.filename.endswith(".npy") for part in parts):
            raise InputError(f"{name}: an .npz archive; save the one array with numpy.save")
        if sum(part.file_size for part in parts) > MAX_BYTES:
            raise InputError(f"{name}: unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    pages = [x for x in book.worksheets if sheet is None or x.title.casefold() == sheet.casefold()]
    if not pages:
        raise InputError(f"{name}: no sheet {shown(sheet)} in {shown(book.sheetnames)}")
    if len(pages) > 1:
        name += f" (its first sheet, {shown(pages[0].title)}; --sheet chooses another)"
        notify(f"reading {name}")
    return name, _rows(data, name, pages[0])


def column_workbook(values: Iterable[int | str]) -> bytes:
    book, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    page = book.create_sheet()
    for value in values:
        cell = WriteOnlyCell(page, value)
        if isinstance(value, str):
            cell.data_type = "s"  # or `=1+1` would be a formula
        page.append([cell])
    book.save(stream)
    return stream.getvalue()


def _rows(data: bytes, name: str, page: Any) -> Iterator[list[str]]:
    def found(pattern: re.Pattern[bytes], within: str) -> bool:
        archive = zipfile.ZipFile(io.BytesIO(data))
        return any(pattern.search(archive.read(x)) for x in archive.namelist() if within in x)

    @cache
    def stale() -> bool:
        return found(_STALE, "workbook")

    @cache
    def formulas() -> set[str]:
        if not found(_FORMULA, "sheet"):
            return set()
        written = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[page.title]
        written.reset_dimensions()
        cells = (x for row in written.rows for x in row if x.data_type == "f")
        ranges = (getattr(x.value, "ref", x.coordinate) for x in cells)
        return {cell for span in ranges for row in rows_from_range(span) for cell in row}

    def text(cell: Any) -> str:
        # For a formula, openpyxl stores no value and XlsxWriter stores 0.
        blank = not cell.value and cell is not EMPTY_CELL and cell.data_type == "n"
        if blank and (cell.value is None or stale()) and cell.coordinate in formulas():
            return UNCALCULATED
        return "" if cell.value is None else str(cell.value)

    with _reading(name):
        page.reset_dimensions()
        for row in page.rows:
            poll()
            yield list(map(text, row))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    with parsing(name, ".xlsx workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        yield
