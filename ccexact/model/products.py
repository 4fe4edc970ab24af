"""Exact products of integer matrices, by BLAS on short pieces (proofs/precision.md)."""

from collections.abc import Iterator

import numpy as np
from flint import fmpz_mat

from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

# The rows in a strip, and the most pieces of a number: beyond them, FLINT is quicker.
STRIP, _PIECES = 64, 8


def lower_strips(a: Array, b: Array | None = None, times: int = 1) -> Iterator[Array]:
    """For each run of STRIP rows, times·A·Bᵀ up to the run's last column. B defaults to A."""
    # Any sum of one row's products of pieces is an integer below 2**53, so no double is rounded.
    width = (53 - a.shape[1].bit_length()) // 2
    ours = _pieces(a, width)
    b, theirs = (a, ours) if b is None else (b, _pieces(b, width))
    for start in range(0, len(a), STRIP):
        poll()
        end = start + STRIP
        used = a.shape[1] - int(np.argmax((a[start:end] != 0).any(axis=0)[::-1]))
        if not (ours and theirs):
            table = fmpz_mat(a[start:end, :used].tolist()) * fmpz_mat(b[:end, :used].T.tolist())
            yield np.fromiter(map(int, table.entries()), object).reshape(table.nrows(), -1) * times
            continue
        sums = np.zeros((len(ours) + len(theirs) - 1, len(a[start:end]), len(b[:end])), np.int64)
        for i, j in np.ndindex(len(ours), len(theirs)):
            sums[i + j] += (ours[i][start:end, :used] @ theirs[j][:end, :used].T).astype(np.int64)
        total = sums[-1]
        for lower in sums[-2::-1]:
            reach = (magnitude(total) << width) + magnitude(lower)
            total = (widened(total, reach) << width) + lower
        yield total.astype(object, copy=False) if times == 1 else total.astype(object) * times


def _pieces(integers: Array, width: int) -> list[Array]:
    """Digits in base 2**width, lowest first; the last has the sign. None if they are too many."""
    if (top := max(bit_size(integers) - 1, 0) // width * width) >= _PIECES * width:
        return []
    digits = (integers >> at & (1 << width) - 1 for at in range(0, top, width))
    return [*(x.astype(float) for x in digits), (integers >> top).astype(float)]
