"""The colours that constraints give the points. The shape of a point shows its colour."""

import textwrap
from collections import Counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CSS4_COLORS, to_rgba_array

from ccexact.model.constraints.colors import Chromatic, ColorCounts, DistinctDiversity
from ccexact.model.errors import counted
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.plot.canvas import FAINT, INK, MAX_MARKED, WIDTH, abridged, dots, write_beside

SHAPES = "o^sDvP*X"
# For pictures without clusters. They differ from the inks of clusters in the next panel.
INKS = ("#222222", "#e7298a", "#66a61e", "#7570b3", "#d95f02", "#17becf", "#e6ab02", "#777777")
LETTERS = "ABCDEFGHIJKL"
MAX_COUNTED = 3
# Among more points, shapes are too small to see.
MAX_SHAPED = 2000


def colors_of(problem: Problem) -> list[str]:
    """Each row's colour, or nothing if no constraint has colours. Several columns are joined."""
    kinds = (Chromatic, DistinctDiversity, ColorCounts)
    columns = dict.fromkeys(x.colors for x in problem.constraints if isinstance(x, kinds))
    return list(map(" / ".join, zip(*columns, strict=True)))


def shapes_of(problem: Problem) -> Array | None:
    """The number of each row's shape, if there are colours, and enough shapes for them."""
    kinds, shapes = np.unique(colors_of(problem), return_inverse=True)
    return shapes if 0 < len(kinds) <= len(SHAPES) else None


def shaped(shape: int, ink: str, n: int) -> dict[str, Any]:
    """Arguments of `scatter`. Every other shape is hollow, which shows even when it is small."""
    look: dict[str, Any] = dots(n) | {"marker": SHAPES[shape], "facecolors": ink}
    hollow = {"facecolors": "none", "edgecolors": ink, "linewidths": look["s"] ** 0.5 / 5}
    return look | hollow if shape % 2 else look


def draw_colors(ax: Axes, problem: Problem, xy: Array, rows: Array) -> None:
    """Draw these rows by their colours, and list the colours in the legend."""
    kinds, shapes, counts = np.unique(colors_of(problem), return_inverse=True, return_counts=True)
    # A colour that is called red is drawn in red.
    literal = {name.lower() for name in kinds} <= CSS4_COLORS.keys() - {"white"}
    inks = [name.lower() for name in kinds] if literal else INKS
    if crowded := len(rows) > MAX_SHAPED:
        # In a random order, or else the last colour would cover the others.
        mixed = np.random.default_rng(0).permutation(rows)
        x, y = xy[mixed].T
        ax.scatter(x, y, c=to_rgba_array(inks)[shapes[mixed]], **dots(problem.n))
    for shape, (name, count) in enumerate(zip(kinds, counts, strict=True)):
        x, y = xy[[] if crowded else rows[shapes[rows] == shape]].T
        look = shaped(0 if crowded else shape, inks[shape] if len(rows) else FAINT, problem.n)
        ax.scatter(x, y, label=f"colour {abridged(name)}: {counted(count, 'point')}", **look)


def composition(colors: list[str], rows: Array) -> str:
    """How many of the rows have each colour, if the colours are few."""
    if not 0 < len(kinds := sorted(set(colors))) <= MAX_COUNTED:
        return ""
    counts = Counter(colors[i] for i in rows)
    return "".join(f", {counts[name]:,} of colour {abridged(name, 10)}" for name in kinds)


def name_colors(ax: Axes, problem: Problem, xy: Array) -> list[str]:
    """Write each point's colour beside it, where shapes cannot show it. Return the key."""
    if not (colors := colors_of(problem)):
        return []
    kinds = dict.fromkeys(colors)
    if problem.n > MAX_MARKED:
        return [f"the {len(kinds):,} colours of the points are not shown in this panel"]
    # Long names would cover each other, so a few of them get letters and a key.
    keyed = len(kinds) <= len(LETTERS) and max(map(len, kinds)) > 2
    letters = dict(zip(kinds, LETTERS, strict=False)) if keyed else {}
    size = 8 if problem.n <= 50 else 5
    for place, name in zip(xy, colors, strict=True):
        write_beside(ax, letters.get(name, abridged(name)), place, (1, 1), INK, size)
    key = ", ".join(f"{letter}: {abridged(name)}" for name, letter in letters.items())
    return ["above each point: its colour", *textwrap.wrap(key, WIDTH)]
