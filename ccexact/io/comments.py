"""Which lines that start with `#` are comments, and which are rows."""

import re
from collections.abc import Sequence

from ccexact.io.spelling import ERROR_VALUE, is_number, is_word
from ccexact.model.errors import InputError, shown

HASHED = re.compile(r'[ \t]*"?#')
_LINK = re.compile(r"#+([mc]l|(must|cannot)[_-]?link)\b.*", re.IGNORECASE)


def is_row(cells: Sequence[str], model: Sequence[str] | None, quoted: bool, place: str) -> bool:
    """`model` is a row of the data that does not start with `#`, if there is one."""
    first = cells[0]
    if _LINK.fullmatch(first):  # commented out
        return False
    if not first.strip("#") or first.lstrip("#")[0].isspace():
        # Except for a header whose first column is named "#".
        return first == "#" and is_header_of(cells[1:], (model or cells)[1:])
    if ERROR_VALUE.fullmatch(first) and (model is None or len(cells) == len(model)):
        return model is None or len(cells) > 1 or not is_word(model[0])
    if (model and len(cells) != len(model)) or not any(map(is_number, cells[1:])):
        return False
    if model and not is_word(model[0]):
        # Under a column of numbers, `#1.5` is a row that is commented out, and `#x` is a bad cell.
        return not is_number(first[1:])
    if model and not quoted:
        raise InputError(
            f"{place}: {shown(first)} could start a comment or a row; "
            "put a space after the # for a comment, or quotation marks round the cell for a row"
        )
    return True


def is_header_of(names: Sequence[str], row: Sequence[str]) -> bool:
    return len(names) == len(row) > 0 and all(map(is_word, names))
