"""A text format as lines of words, with errors that name the line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from ccexact.io.files import text_stream
from ccexact.io.tables.spelling import is_word, read_numbers
from ccexact.io.tables.table import whole_number
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import RationalMatrix

_INTEGER = re.compile(r"[+-]?\d{1,18}", re.ASCII)


class TextLine(NamedTuple):
    source: str
    number: int
    text: str
    words: list[str]

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.number}"

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def expected(self, form: str) -> InputError:
        return self.fault(f"expected {form}, not {shown(' '.join(self.words))}")

    def integers(self, start: int = 0, stop: int | None = None) -> list[int]:
        for word in self.words[start:stop]:
            if not _INTEGER.fullmatch(word):
                raise self.fault(f"expected a whole number, not {shown(word)}")
        return list(map(int, self.words[start:stop]))

    def has_integers(self, count: int) -> bool:
        return len(self.words) == count and all(map(_INTEGER.fullmatch, self.words))


def read_lines(data: bytes, source: str, comments: str = "#") -> Iterator[TextLine]:
    """The lines that are not blank, and do not start with one of the characters of `comments`."""
    for number, line in enumerate(text_stream(data, source), 1):
        text = line.strip("\n\x1a").replace("−", "-")
        if (words := text.split()) and words[0][0] not in comments:
            yield TextLine(source, number, text, words)


def number_lines(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """A format of bare numbers as a spreadsheet may save it: with a title, delimiters and `1.0`."""
    for line in dropwhile(lambda line: is_word(_cells(line)[0]), lines):
        cells = [
            x if x.isdecimal() or "," in x else whole_number(x) or x for x in _cells(line) if x
        ]
        if cells:
            yield line._replace(words=cells)


def _cells(line: TextLine) -> list[str]:
    text = line.text.replace('"', "").strip()
    # Beside another delimiter, a comma is a decimal mark.
    return re.split(r"[\s;]+" if re.search(r";|[^,\s]\s+[^,\s]", text) else r"[\s,]+", text)


def exact_column(cells: Sequence[tuple[TextLine, str]]) -> RationalMatrix:
    """Words, each with its line, as one column of numbers."""
    return read_numbers([word for _, word in cells], 1, lambda at: cells[at][0].place, None)
