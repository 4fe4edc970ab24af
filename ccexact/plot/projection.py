"""Places on the page for points of any dimension and any magnitude."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ccexact.model.constraints.links import Links
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.matrix import RationalMatrix, magnitude
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.plot.canvas import MAX_MARKED, unit_of
from ccexact.plot.colors import colors_of

# Among so few points, one that hides another is missed.
FEW = 50
Centers = Sequence[Sequence[Fraction]]


@dataclass(frozen=True)
class Projection:
    """Two floats for each point, the same map for centres, and the names of the two axes.

    Points on a line all have the second coordinate 0. A distance matrix has no map for centres.
    A graph is drawn on the unit circle. `notes` tell the reader which points are not where they
    belong.
    """

    xy: Array
    place: Callable[[Centers], Array] | None
    names: tuple[str, str]
    on_line: bool = False
    to_scale: bool = True
    is_graph: bool = False
    notes: tuple[str, ...] = ()


def view_of(
    problem: Problem, names: Sequence[str] | None, left_out: Array | None = None
) -> Projection:
    """Where a problem's rows are drawn. `left_out` is true for the outliers."""
    if problem.sites and problem.sites.candidates == "columns":
        title = "rows by their distances; each site at its nearest row"
        view = replace(project(problem.points), place=None, names=(title, ""), to_scale=False)
    else:
        view = project(problem.points, names, problem.precomputed)
    return _spread(problem, view if left_out is None else _drawn_in(view, left_out))


def on_an_arc(view: Projection) -> Projection:
    """Raise the points of a line onto an arc, where the links between them do not overlap."""
    x = view.xy[:, 0]
    heights = 0.4 - 0.8 * (2 * (x - x.min()) / (np.ptp(x) or 1) - 1) ** 2
    note = "the points lie on a line, and are drawn on an arc to show the links"
    return replace(view, xy=view.xy + np.outer(heights, [0, 1]), notes=(*view.notes, note))


def _drawn_in(view: Projection, left_out: Array) -> Projection:
    """Bring far outliers to the edge, since they would shrink the clusters to a dot."""
    kept = view.xy[~left_out]
    if not len(kept) or not 0 < 3 * (extent := np.ptp(kept, axis=0).max()) < _extent(view):
        return view
    xy = view.xy.clip(kept.min(axis=0) - extent / 4, kept.max(axis=0) + extent / 4)
    return replace(view, xy=xy, notes=("far outliers are drawn at the edge",))


def _spread(problem: Problem, view: Projection) -> Projection:
    """Set points that coincide on a circle, where they would hide each other."""
    linked = sorted({row for pair in linked_pairs(problem, Links, SoftLinks) for row in pair})
    distinct = colors_of(problem) or problem.named("fault_tolerant")
    every = problem.n <= (MAX_MARKED if distinct else FEW)
    rows = np.arange(problem.n) if every else np.array(linked, int)
    extent = _extent(view)
    # A projection can bring points together but for rounding errors.
    places = (view.xy[rows] / (extent or 1)).round(9).tolist()
    groups = [rows[x] for x in rows_by_name(map(tuple, places)) if len(x) > 1]
    if not groups:
        return view
    if not extent:
        note = f"all {problem.n:,} points coincide, and are drawn on a circle"
        return Projection(
            _circle(problem.n), None, (note, ""), to_scale=False, is_graph=bool(linked)
        )
    xy = view.xy.copy()
    for group in groups:
        if view.on_line:
            # Heights are cluster numbers there, so the points are stacked within their own.
            xy[group, 1] += np.linspace(-1, 1, len(group)) * min(0.04 * len(group), 0.3)
        else:
            xy[group] += _circle(len(group)) * extent * min(0.015 + 0.003 * len(group), 0.04)
    return replace(view, xy=xy, notes=(*view.notes, "points that coincide are set slightly apart"))


def _extent(view: Projection) -> float:
    return float(np.ptp(view.xy, axis=0).max())


def _circle(count: int) -> Array:
    angles = 2 * np.pi * np.arange(count) / count + np.pi / 4
    return np.column_stack([np.cos(angles), np.sin(angles)])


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
