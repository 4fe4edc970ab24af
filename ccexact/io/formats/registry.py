"""The table of formats, and which of them a file has."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ccexact.io.files import data_limit, suffix_of
from ccexact.io.formats import arff, libsvm, mat, pa, parquet, phylip, pmed, pmedcap, tsplib
from ccexact.io.formats.dataset import Dataset
from ccexact.io.formats.lines import TextLine, read_lines
from ccexact.io.reading import Source, name_of, read_bytes
from ccexact.io.tables.grid import NPY, XLS, XLSX
from ccexact.io.tables.reader import parse_table
from ccexact.io.tables.table import Table
from ccexact.model.errors import InputError, shown

HEAD_BYTES = 2**16
HEAD_LINES = 50


class TableOptions(NamedTuple):
    """The options that only plain tables have."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Format:
    """A file has a format if it starts with its `magic` bytes, or its first lines are recognized.

    A format of `bare` numbers has no keywords, so that a table could look like it.
    """

    read: Callable[[bytes, str], Dataset] | None = None
    read_part: Callable[[bytes, str, str | None], Dataset] | None = None
    magic: bytes | tuple[bytes, ...] = ()
    recognizes: Callable[[list[TextLine], bytes], bool] | None = None
    bare: bool = False


FORMATS = {
    "table": Format(magic=(NPY, XLSX, XLS)),
    "parquet": Format(parquet.read, magic=parquet.MAGIC),
    "mat": Format(read_part=mat.read, magic=mat.MAGIC),
    "arff": Format(arff.read, recognizes=arff.recognizes),
    "tsplib": Format(tsplib.read, recognizes=tsplib.recognizes),
    "pa": Format(pa.read, recognizes=pa.recognizes),
    "libsvm": Format(libsvm.read, recognizes=libsvm.recognizes),
    "phylip": Format(phylip.read, recognizes=phylip.recognizes, bare=True),
    "pmedcap": Format(read_part=pmedcap.read, recognizes=pmedcap.recognizes, bare=True),
    "pmed": Format(pmed.read, recognizes=pmed.recognizes, bare=True),
}


def format_of(data: bytes, source: str, bare: bool = True) -> str:
    """The name of the file's format. Without `bare`, a file of bare numbers is a table."""
    for name, known in FORMATS.items():
        if data.startswith(known.magic):
            return name
    head: list[TextLine] = []
    with suppress(InputError):  # The reader will say that it is no text.
        head = list(islice(read_lines(data[:HEAD_BYTES], source, "#%"), HEAD_LINES))
    for name, known in FORMATS.items() if head else ():
        if known.recognizes and (bare or not known.bare) and known.recognizes(head, data):
            return name
    # Version 4 has no magic bytes, and comments may fill the head of an ARFF file.
    suffix = suffix_of(source)
    return suffix[1:] if not head and suffix in (".mat", ".arff") and data else "table"


def parse_data(
    data: bytes, source: str, format: str | None, part: str | None, options: TableOptions
) -> Dataset:
    # `decimal` says nothing about the format, since it also applies to centres and penalties.
    given = [x for x in ("header", "delimiter", "sheet") if getattr(options, x) is not None]
    name = format or format_of(data, source, bare=not given)
    if name not in tuple(FORMATS):
        raise InputError(f"the format is one of {', '.join(FORMATS)}, not {shown(name)}")
    known = FORMATS[name]
    if name != "table" and given:
        raise InputError(f"{source}: --{given[0]} is for tables, and this has the format {name}")
    if part is not None and not known.read_part:
        raise InputError(f"{source}: --part is for .mat and pmedcap files")
    try:
        if known.read_part:
            return known.read_part(data, source, None if part is None else str(part))
        if known.read:
            return known.read(data, source)
    except InputError as error:
        if format or not known.bare or "--part" in str(error):
            raise
        raise InputError(f"{error}; if it is no {name} file, give --format table") from None
    return Dataset(source, parse_table(data, source, *options))


def parse_labels(data: bytes, source: str) -> Dataset | None:
    """A file that is read for its labels, unless it is a plain table."""
    name = format_of(data, source, bare=False)
    if name == "mat":
        return mat.read(data, source, None, labels=True)
    return None if name == "table" else parse_data(data, source, name, None, TableOptions())


def read_data(
    path: Source,
    *,
    format: str | None = None,
    part: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read a data file of any format exactly, with whatever else it says about the problem.

    The format is recognised from the contents. Where a file could be read in two ways, the error
    names the argument that settles it.

    Parameters:
        path: The file, gzipped or not, or `"-"` for standard input.
        format: `table`, `tsplib`, `pmed`, `pmedcap`, `phylip`, `arff`, `libsvm`, `parquet`, `mat`
            or `pa`.
        part: A variable of a .mat file, or the number of an instance in a pmedcap file.
        header: Whether the first row of a table names the columns.
        delimiter: `comma`, `semicolon`, `tab`, `pipe` or `space`.
        decimal: The decimal mark: `point` or `comma`.
        sheet: The sheet of a workbook.

    Returns:
        The file's columns as `table`, and the method `problem`.

    Examples:
        >>> import ccexact as cc
        >>> cc.read_data(cc.example("wine.csv")).problem(k=3).describe()
        'kmeans on 178 rows in dimension 13; k = 3'
    """
    options = TableOptions(header, delimiter, decimal, sheet)
    return parse_data(read_bytes(path, data_limit()), name_of(path), format, part, options)


def read_table(
    path: Source,
    *,
    format: str | None = None,
    part: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read the columns of a data file of any format. A number is exactly the decimal written.

    Parameters:
        path: The file, gzipped or not, or `"-"` for standard input.
        format: As in `read_data`.
        part: As in `read_data`.
        header: As in `read_data`.
        delimiter: As in `read_data`.
        decimal: As in `read_data`.
        sheet: As in `read_data`.

    Returns:
        The table, whose `points()` are the coordinates.

    Examples:
        >>> import ccexact as cc
        >>> table = cc.read_table(cc.example("iris.csv"))
        >>> print(len(table), *table.points()[0])
        150 51/10 7/2 7/5 1/5
    """
    options = TableOptions(header, delimiter, decimal, sheet)
    data = read_bytes(path, data_limit())
    return parse_data(data, name_of(path), format, part, options).columns()
