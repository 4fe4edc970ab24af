"""What a distance matrix must be, and the repair of one that misses it only by rounding."""

from decimal import Context, Decimal
from statistics import median_low

import numpy as np

from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.decimals import chunks
from ccexact.model.errors import InputError, counted, notify
from ccexact.model.matrix import RationalMatrix, reduced
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective

# A distance may be off by one part in this many: a few roundings in single precision.
DISTANCE_PARTS = 10**6
# Libraries compute |x|² − 2x·y + |y|². Its error follows the norms of the points, which are not
# known here, and it is the same for the squares of short and of long distances.
SQUARE_PARTS = 10**5
# That error leaves long numbers. One with no more significant digits than this was typed.
TYPED_DIGITS = 4
SAMPLED_ROWS = 64


def distance_matrix(matrix: RationalMatrix, objective: Objective) -> RationalMatrix:
    """The matrix, with the smaller of two mirror images for both, and 0 on the diagonal.

    Raises InputError unless all that this changes is floating-point rounding.
    """
    if not objective.metric:
        hint = "; on distances, k-median is kmedoids, with sites or without"
        cause = f"{objective.name} needs coordinates for its centres, not distances"
        raise InputError(cause + hint * (objective.name == "kmedian"))
    rows, columns = matrix.shape
    if rows != columns:
        hint = "; is its first row a header?" * (rows == columns + 1)
        hint = hint or "; if its columns are sites, give --sites columns"
        raise InputError(f"a distance matrix is square, not {rows}×{columns}{hint}")
    # Mirror images are usually spelt alike, and then they need no numerators.
    parts = matrix.decimals if isinstance(matrix, DecimalMatrix) else [matrix.numerators]
    diagonal = matrix.at(np.diag_indices(rows))
    if parts[0].min() >= 0 and not diagonal.any() and all(map(_is_symmetric, parts)):
        return matrix
    table = matrix.numerators
    repaired = np.maximum(np.minimum(table, table.T), 0)
    np.fill_diagonal(repaired, 0)
    changed = np.argwhere(table != repaired)
    if not len(changed):
        return matrix
    old, new = (x[tuple(changed.T)].astype(object) for x in (table, repaired))
    # Each value counts once, so that a huge one that stands for "no route" does not set the scale.
    sample = set(repaired[:: len(table) // SAMPLED_ROWS + 1].ravel().tolist()) - {0}
    scales = np.maximum(new, median_low(sample or [0])) * (matrix.denominator > 1)
    changes = abs(old - new)
    for at in np.flatnonzero(changes * DISTANCE_PARTS > scales):
        close = old[at] > 0 and (old[at] ** 2 - new[at] ** 2) * SQUARE_PARTS <= scales[at] ** 2
        if not close or all(_is_typed(x[at], matrix.denominator) for x in (old, new)):
            i, j = changed[at]
            cause = "differs from its mirror image" if i != j else "is on the diagonal and is not 0"
            cause = "is negative" if old[at] < 0 else cause
            raise InputError(f"distances, row {i}: the value in column {j} {cause}")
    largest = Context(prec=2).divide(changes.max(), matrix.denominator)
    notify(
        f"distances: {counted(len(changed), 'value')} changed by up to {largest:.1e}, taken for "
        "rounding, to make the matrix symmetric, not negative and 0 on its diagonal"
    )
    return reduced(repaired, matrix.denominator)


def _is_symmetric(table: Array) -> bool:
    """In strips, since a whole transpose would miss the cache at every step."""
    strips = chunks(len(table), 128)
    return all(np.array_equal(table[x, : x.stop].T, table[: x.stop, x]) for x in strips)


def _is_typed(numerator: int, denominator: int) -> bool:
    short: Decimal = Context(prec=TYPED_DIGITS).divide(numerator, denominator)
    top, bottom = short.as_integer_ratio()
    return top * denominator == numerator * bottom
