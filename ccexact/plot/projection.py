"""Places on the page for points of any dimension and any magnitude."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ccexact.model.matrix import RationalMatrix, magnitude
from ccexact.model.numbers import Array
from ccexact.plot.canvas import unit_of

Centers = Sequence[Sequence[Fraction]]


@dataclass(frozen=True)
class Projection:
    """Two floats for each point, the same map for centres, and the names of the two axes.

    Points on a line all have the second coordinate 0. A distance matrix has no map for centres.
    """

    xy: Array
    place: Callable[[Centers], Array] | None
    names: tuple[str, str]
    on_line: bool = False
    to_scale: bool = True


def project(
    points: RationalMatrix, names: Sequence[str] | None = None, precomputed: bool = False
) -> Projection:
    """The points themselves up to two dimensions, and their two principal axes beyond."""
    table, d = points.numerators, points.numerators.shape[1]
    if precomputed:
        return _scaling(points)
    # Floats cannot show a small spread at a large offset, so that is subtracted exactly.
    moved = magnitude(table - table[0]) * 10**9 < magnitude(table)
    origin = table[0] * int(moved)
    unit, note = unit_of(Fraction(magnitude(table - origin), points.denominator))
    scale = unit * points.denominator

    def floats(numerators: Array) -> Array:
        shifted = (numerators - origin).astype(object)
        return np.asarray(shifted * scale.denominator / scale.numerator, dtype=float)

    xy = floats(table)
    if d <= 2:
        mean, axes = np.zeros(d), np.eye(d, 2)
        given = [*(names or ("x", "y")), "y"]
        titles = [f"{name or 'x'}{' − that of row 0' * moved}{note}" for name in given[:2]]
    else:
        mean = xy.mean(axis=0)
        sample = (xy - mean)[:: len(xy) // 20_000 + 1]
        _, spread, directions = np.linalg.svd(sample, full_matrices=False)
        axes, shares = _leading(directions.T, spread**2)
        titles = [f"principal axis {i} ({x:.0%} of the variance)" for i, x in enumerate(shares, 1)]

    def place(centers: Centers) -> Array:
        numerators = np.array([list(center) for center in centers], object) * points.denominator
        return np.asarray((floats(numerators) - mean) @ axes)

    return Projection((xy - mean) @ axes, place, (titles[0], titles[1]), d == 1)


def _scaling(distances: RationalMatrix) -> Projection:
    """Classical multidimensional scaling."""
    unit, note = unit_of(Fraction(magnitude(distances.numerators), distances.denominator))
    scale = unit * distances.denominator
    scaled = distances.numerators.astype(object) * scale.denominator / scale.numerator
    squares = scaled.astype(float) ** 2
    means = squares.mean(axis=0)
    values, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    values = values[::-1].clip(0)
    xy, _ = _leading(vectors[:, ::-1] * np.sqrt(values), values)
    first, second = (f"scaling axis {i} (distances are approximate){note}" for i in (1, 2))
    return Projection(xy, None, (first, second))


def _leading(columns: Array, variances: Array) -> tuple[Array, Array]:
    """The first two columns, with signs that do not depend on the library, and their shares."""
    columns = np.pad(columns[:, :2], ((0, 0), (0, 1)))[:, :2]
    signs = np.sign(columns[np.abs(columns).argmax(axis=0), [0, 1]])
    return columns * signs, np.append(variances, 0)[:2] / (variances.sum() or 1)
