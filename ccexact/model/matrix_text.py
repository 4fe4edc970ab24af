"""A matrix as JSON text, without a Python object for each number."""

import json
from collections.abc import Iterator

import numpy as np

from ccexact.model.decimal_matrix import as_decimals, row_chunks
from ccexact.model.decimals import Decimals
from ccexact.model.matrix import RationalMatrix
from ccexact.model.numbers import Array
from ccexact.model.text import DECIMAL_PLACES, json_number

FEW_VALUES = 50


def matrix_json(matrix: RationalMatrix) -> Iterator[bytes]:
    """The pieces of a list of rows of `json_number`, with no spaces."""
    n, d = matrix.shape
    decimals = as_decimals(matrix) if n * d > FEW_VALUES else None
    for rows in row_chunks(n, d):
        yield b"," if rows.start else b"["
        if not (text := decimals and _rows_text(decimals.at(rows).reshape(-1), d)):
            table = [list(map(json_number, matrix[i])) for i in range(n)[rows]]
            text = json.dumps(table, separators=(",", ":"))[1:-1].encode()
        yield text
    yield b"]"


def _rows_text(decimals: Decimals, width: int) -> bytes | None:
    """Each value fills a column of characters, whose zero bytes are then dropped."""
    signs, digits, places = decimals
    least, most = int(places.min()), int(places.max())
    if least < 0 or most > DECIMAL_PLACES or (digits * 0.1**places).max() > 2**52:
        return None
    # The digits from the last one on, and whether any from there up, or up to there, is not 0.
    figures, higher = np.empty((2, max(len(str(digits.max())), most + 1), len(digits)), np.uint8)
    rest = digits
    for at in range(len(figures)):
        higher[at], above = rest > 0, rest // 10
        figures[at], rest = rest - above * 10, above
    lower, broken, lines = np.zeros(len(digits), bool), np.zeros(len(digits), bool), []
    for at, figure in enumerate(figures):
        if at > 0 and least <= at <= most:
            lines.append(_where(lower & (places == at), "."))
        lower |= figure > 0
        broken |= lower & (at < places)
        shown = (lower & (at < places)) | (at == places) | (higher[at].view(bool) & (at > places))
        lines.append((figure + ord("0")) * shown)
    column, quotes = np.arange(len(digits)) % width, _where(broken, '"')
    start = [_where(column == 0, "["), quotes, _where((signs < 0) & lower, "-")]
    end = [quotes, _where(column == width - 1, "]"), _where(column >= 0, ",")]
    return np.array([*start, *lines[::-1], *end]).T.tobytes().translate(None, b"\0")[:-1]


def _where(marks: Array, character: str) -> Array:
    return marks * np.uint8(ord(character))
