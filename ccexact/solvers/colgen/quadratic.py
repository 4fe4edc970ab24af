"""The master's quadratic program, by a primal-dual active-set method from the last answer.

A cluster overlaps only its neighbours. In a good order, the Gram matrix of many clusters is
therefore a narrow band, which is cheap to factor. The side rows are a low-rank term beside it.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel

# Columns are often dependent. A ridge pulls towards the start, so it biases no final answer.
# It counts in items, and is at least this share of a column.
RIDGE, LEAST_SHARE = 1e-3, 1e-10
# The method can cycle, so columns enter only in so many passes.
PASSES = 10
# So many columns move at a time, which bounds the time of one factorization.
MAX_COLUMNS = 3000

# SciPy's own wrapper of this routine would hold up the threads of other nodes.
_dpbtrf = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 6)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpbtrf")
)


def minimize_nonnegative(gram: csr_array, sides: Array, slope: Array, start: Array) -> Array:
    """About the y ≥ 0 with the least yᵀ(gram + sides·sidesᵀ)y/2 + slope·y, from `start`.

    `sides` may have more lines than `gram`, which is 0 there.
    """
    count = gram.shape[0]
    order = reverse_cuthill_mckee(gram, True) if 2 * gram.nnz < count**2 else np.arange(count)
    y, slacks = start, np.arange(count, len(start))
    for columns in np.array_split(order, 1 + count // MAX_COLUMNS):
        gradient, moving = _product(gram, sides, y) + slope, np.append(columns, slacks)
        ridge = max(RIDGE, LEAST_SHARE * abs(sides).max(initial=0) ** 2)
        for stiffness in (1, 1e2, 1e4, 1e6):
            step = _active_set(gram, sides, gradient, y, moving, stiffness * ridge)
            if step is not None and step @ (gradient + _product(gram, sides, step) / 2) <= 1e-12:
                y = np.maximum(y + step, 0)
                break
    return y


def _product(gram: csr_array, sides: Array, y: Array) -> Array:
    product: Array = sides @ (y @ sides)
    product[: gram.shape[0]] += gram @ y[: gram.shape[0]]
    return product


def _active_set(
    gram: csr_array, sides: Array, gradient: Array, y: Array, moving: Array, ridge: float
) -> Array | None:
    """A step of the `moving` entries that keeps y ≥ 0. It is the best unless the passes run out.

    In each pass, all entries that turn negative leave, and all that would gain enter.
    """
    free = ((y > 0) | (gradient < -1e-9))[moving]
    for turn in range(len(y) + PASSES):
        step, some = np.zeros(len(y)), moving[free]
        step[moving[~free]] = -y[moving[~free]]
        slope = gradient + _product(gram, sides, step) if step.any() else gradient
        if stopped() or (found := _newton(gram, sides, some, -slope[some], ridge)) is None:
            break
        step[some] = found
        wanted = (y + step)[moving] > 0
        if turn < PASSES:
            slope = gradient + _product(gram, sides, step) + ridge * step
            wanted |= ~free & (slope[moving] < -1e-9)
        if (wanted == free).all():
            return step
        free = wanted
    return None


def _newton(gram: csr_array, sides: Array, some: Array, right: Array, ridge: float) -> Array | None:
    """Solve the equations of these entries, by Woodbury's identity. None if floats fail."""
    rank = np.full(len(sides), -1, np.int32)
    rank[some] = np.arange(len(some))
    band = np.zeros((len(some), _bandwidth(gram.indptr, gram.indices, rank) + 1))
    _fill_band(gram.indptr, gram.indices, gram.data, rank, band)
    band[:, 0] += ridge
    count, width = band.shape
    *sizes, failed = (ctypes.pointer(ctypes.c_int(x)) for x in (count, width - 1, width, 0))
    _dpbtrf(b"L", sizes[0], sizes[1], band.ctypes.data, sizes[2], failed)
    if failed[0]:
        return None
    lines = np.ascontiguousarray(np.vstack([right, sides[some].T]))
    _forward(band, lines)
    products = lines[1:] @ lines.T
    try:
        weights = np.linalg.solve(products[:, 1:] + np.eye(len(products)), products[:, 0])
    except np.linalg.LinAlgError:
        return None
    found: Array = lines[0] - weights @ lines[1:]
    _backward(band, found)
    return found


@kernel
def _bandwidth(starts: Array, places: Array, rank: Array) -> int:
    width = 0
    for i in range(len(starts) - 1):
        if rank[i] >= 0:
            for j in places[starts[i] : starts[i + 1]]:
                width = max(width, rank[np.uint32(j)] - rank[i])
    return width


@kernel
def _fill_band(starts: Array, places: Array, values: Array, rank: Array, band: Array) -> None:
    """LAPACK's layout: a line has a diagonal entry, and those below it."""
    for i in range(len(starts) - 1):
        if rank[i] >= 0:
            line = band[rank[i]]
            for p in range(np.uint32(starts[i]), np.uint32(starts[i + 1])):
                below = rank[np.uint32(places[p])] - rank[i]
                if below >= 0:
                    line[below] = values[p]


@kernel
def _forward(band: Array, lines: Array) -> None:
    for j in range(len(band)):
        factors = band[j, 1 : len(band) - j]
        for r in range(len(lines)):
            if lines[r, j]:
                lines[r, j] /= band[j, 0]
                value, rest = lines[r, j], lines[r, j + 1 :]
                for i in range(len(factors)):
                    rest[i] -= value * factors[i]


@kernel
def _backward(band: Array, line: Array) -> None:
    for j in range(len(band) - 1, -1, -1):
        factors, rest, total = band[j, 1 : len(band) - j], line[j + 1 :], line[j]
        for i in range(len(factors)):
            total -= factors[i] * rest[i]
        line[j] = total / band[j, 0]
