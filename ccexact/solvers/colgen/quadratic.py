"""The master's quadratic program, by an active-set method that starts from the last answer."""

import numpy as np
from scipy.linalg import lapack

from ccexact.model.numbers import Array
from ccexact.model.stopping import stopped
from ccexact.solvers.compiled import kernel

RIDGE = 1e-10
ROUNDS = 3
# A large program is solved for so many overlapping columns at a time, with the others held.
BLOCK = 200
# The columns at the rim of a block are taken again in another.
CORE = 160


def minimize_nonnegative(gram: Array, sides: Array, slope: Array, start: Array) -> Array:
    """About the y ≥ 0 with the least yᵀ(gram + sides·sidesᵀ)y/2 + slope·y, from `start`.

    `sides` may have more lines than `gram`, which is 0 there.
    """
    if len(gram) <= 2 * BLOCK:
        return _exactly(_hessian(gram, sides), slope, start)
    y, count = start.copy(), len(gram)
    rng, slacks = np.random.default_rng(count), np.arange(count, len(y))
    gradient = slope + sides @ (y @ sides)
    gradient[:count] += gram @ y[:count]
    left, room = rng.uniform(1, 2, count), np.empty(BLOCK, np.int64)
    while not stopped():
        movable = ((y > 0) | (gradient < 0))[:count]
        if not (left := left * movable).any():
            break
        block = room[: _fill(gram, left, np.where(movable, 0, -1e100), room)]
        lines, some = gram[block], np.append(block, slacks)
        hessian = _hessian(lines.take(block, axis=1), sides[some])
        step = _exactly(hessian, gradient[some] - hessian @ y[some], y[some]) - y[some]
        y[some] += step
        gradient += sides @ (step @ sides[some])
        gradient[:count] += step[: len(block)] @ lines
    return np.maximum(y, 0)


@kernel
def _fill(gram: Array, left: Array, nearness: Array, block: Array) -> int:
    """Add the column that overlaps the block most, or else a new seed. Returns how many there are.

    `left` has random positive numbers for the columns that are yet to be in the core of a block,
    and `nearness` is negative for those that cannot move.
    """
    for count in range(len(block)):
        best = np.argmax(nearness)
        if nearness[best] <= 0:
            best = np.argmax(left)
            if left[best] <= 0 or count >= CORE:
                return count
        block[count], nearness[best], line = best, -1e100, gram[best]
        left[best] *= count >= CORE
        # The first columns count most, which keeps the block round.
        weight = 1 / (count + 10)
        for j in range(len(line)):
            nearness[j] += weight * line[j]
    return len(block)


def _hessian(gram: Array, sides: Array) -> Array:
    hessian: Array = sides @ sides.T
    hessian[: len(gram), : len(gram)] += gram
    return hessian


def _exactly(hessian: Array, slope: Array, start: Array) -> Array:
    # Columns are often dependent. The ridge pulls towards the start, so it biases no final answer.
    ridge = RIDGE * hessian.diagonal().mean()
    hessian[np.diag_indices(len(slope))] += ridge
    slope, y, careful = slope - ridge * start, start, False
    for attempt in range(ROUNDS):
        gradient = hessian @ y + slope
        free = y > 0
        entering = np.flatnonzero(~free & (gradient < -1e-9))
        if (attempt and not len(entering)) or stopped():
            break
        if careful:
            entering = entering[np.argsort(gradient[entering])[:8]]
        free[entering] = True
        trial = _on_face(hessian, slope, y, np.flatnonzero(free), careful)
        step = trial - y
        if step @ (gradient + hessian @ step / 2) <= 1e-12:
            y = trial
        elif careful:
            break
        else:
            careful = True
    return y


def _on_face(hessian: Array, slope: Array, y: Array, free: Array, careful: bool) -> Array:
    """The minimum over the free entries, of which those that turn negative are dropped.

    Dropping all at once is quick, but may ascend. With `careful`, only the first to reach 0 is.
    """
    x = y[free]
    while len(free):
        try:
            # Unlike SciPy's, this lets the threads of other nodes run meanwhile.
            factor = np.linalg.cholesky(hessian.take(free, 0).take(free, 1))
        except np.linalg.LinAlgError:
            return y
        z = lapack.dpotrs(factor.T, -slope[free])[0]
        kept = z > 0
        if kept.all():
            x = z
            break
        if careful:
            shares = np.where(kept, np.inf, x / (x - z + 1e-300))
            x, kept = x + shares.min() * (z - x), shares > shares.min()
        x, free = x[kept], free[kept]
    found = np.zeros(len(y))
    found[free] = x
    return found
