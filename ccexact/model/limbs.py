"""Arrays of long integers as lists of int64 arrays, which NumPy adds and multiplies exactly.

Limbs are digits in base 2**WIDTH, lowest first, of either sign and at most that base in size.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ccexact.model.decimals import chunks
from ccexact.model.matrix import bit_size, magnitude, widened
from ccexact.model.numbers import Array

# The products of a chunk of limbs add up to less than 2**63.
WIDTH = 24
_MASK = (1 << WIDTH) - 1

Limbs: TypeAlias = Sequence[Array]


def split(integers: Array, bits: int | None = None, width: int = WIDTH) -> Limbs:
    """The limbs of integers that are below 2**bits in size. Only the last has a sign."""
    top = (bit_size(integers) if bits is None else bits) // width * width
    limbs = [integers >> at & (1 << width) - 1 for at in range(0, top, width)] + [integers >> top]
    return [limb.astype(np.int64, copy=False) for limb in limbs]


def carried(sums: Limbs, bits: int) -> Limbs:
    """`split`, from overfull limbs. Those past the size of the result make no difference."""
    limbs: list[Array] = []
    carry: Array | int = 0
    for at in range(bits // WIDTH + 1):
        total = np.asarray(sums[at] + carry if at < len(sums) else carry)
        limbs.append(total & _MASK)
        carry = total >> WIDTH
    return [*limbs[:-1], total << 64 - WIDTH >> 64 - WIDTH]


def times(a: Limbs, b: Limbs, bits: int) -> Limbs:
    """The products, which must be below 2**bits in size."""
    sums = []
    for at in range(min(len(a) + len(b) - 1, bits // WIDTH + 1)):
        first, *others = (x * b[at - i] for i, x in enumerate(a) if 0 <= at - i < len(b))
        sums.append(sum(others, first))
    return carried(sums, bits)


def joined(sums: Limbs) -> Array:
    """The integers, as int64 where there is room. The limbs may be overfull."""
    total = sums[-1]
    for limb in sums[-2::-1]:
        total = (widened(total, (magnitude(total) << WIDTH) + magnitude(limb)) << WIDTH) + limb
    return total


def floats(limbs: Limbs) -> Array:
    """From `split` or `carried`, to within 2**-51 of each number's size."""
    total = limbs[-1].astype(float)
    for limb in limbs[-2::-1]:
        total = total * 2.0**WIDTH + limb
    return total


def inner(a: Limbs, b: Limbs) -> int:
    """The sum of all products."""
    ours, theirs = ([x.ravel() for x in limbs] for limbs in (a, b))
    return sum(
        int(x[part] @ y[part]) << (i + j) * WIDTH + (a is b and i != j)
        for part in chunks(a[0].size)
        for i, x in enumerate(ours)
        for j, y in enumerate(theirs)
        if a is not b or i <= j
    )
