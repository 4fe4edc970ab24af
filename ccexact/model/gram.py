"""The exact product of an integer matrix with its transpose."""

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.products import lower_strips


def gram(a: Array, b: Array | None = None) -> Array:
    """A·Aᵀ as Python integers, or an A·Bᵀ that is symmetric."""
    product = np.empty((len(a), len(a)), object)
    for strip in lower_strips(a, b):
        rows = slice(strip.shape[1] - len(strip), strip.shape[1])
        product[rows, : rows.stop], product[: rows.stop, rows] = strip, strip.T
    return product
