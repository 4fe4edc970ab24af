"""Labels: one cluster number for each row, or −1 for a row that is left out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ccexact.model.numbers import Array

Labels: TypeAlias = Sequence[int] | NDArray[np.integer]


def clusters_of(labels: Labels) -> list[Array]:
    """The rows of cluster 0, 1, and so on, each ascending."""
    array = np.asarray(labels)
    # NumPy sorts short integers by radix, ten times as fast.
    short = len(array) > 1000 and array.max() < 2**15
    order = np.argsort(array.astype(np.int16) if short else array, kind="stable")
    return [order[a:b] for a, b in pairwise(np.cumsum(np.bincount(array + 1)).tolist())]


def share(labels: Labels, i: int, j: int) -> bool:
    """Whether two rows are in one cluster. Rows that are left out are in none."""
    return bool(labels[i] == labels[j] >= 0)


def renumbered(labels: Labels) -> Array:
    """The same partition, with its clusters numbered in order of their first rows."""
    array = np.asarray(labels)
    if array.min() < 0 or array.max() > len(array):
        array = np.unique(array, return_inverse=True)[1]
    first = np.full(int(array.max()) + 1, len(array))
    np.minimum.at(first, array, np.arange(len(array)))
    return np.take(np.argsort(np.argsort(first, kind="stable"), kind="stable"), array)


def outliers_alone(labels: Labels) -> Array:
    """Give each row that is left out a cluster of its own, which costs nothing."""
    array = np.asarray(labels)
    return np.where(out, array.max() + np.cumsum(out), array) if (out := array < 0).any() else array
