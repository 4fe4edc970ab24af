"""What the lessons' figures share, in the look of `ccexact.plot`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ccexact.lessons.points import Point
from ccexact.plot import canvas

COLORS = canvas.COLORS
"""Colours for clusters, which most colour-blind readers tell apart."""
RED = canvas.FAULT
"""The colour of what a figure points out."""
BLACK = canvas.INK
"""The colour of centres and names."""
GREY = canvas.FAINT
"""The colour of what lies in the background."""


def new_axes(panels: int = 1) -> list[Axes]:
    """So many axes side by side in a new figure of pyplot, which a notebook displays.

    Parameters:
        panels: The number of axes.

    Returns:
        The axes, from left to right.

    Examples:
        >>> from ccexact.lessons import new_axes
        >>> len(new_axes(2))
        2
    """
    return canvas.shown_axes(panels)


def dots(ax: Axes, points: Sequence[Point], color: str, text: str | None, **style: Any) -> None:
    """Draw points of the plane, if there are any.

    Parameters:
        ax: The axes.
        points: The points.
        color: Their colour.
        text: Their entry in the legend, or None.
        **style: Further arguments of matplotlib's `scatter`.

    Examples:
        >>> from ccexact.lessons import RED, dots
        >>> from ccexact.plot import new_figure
        >>> figure, [ax] = new_figure()
        >>> dots(ax, [(0, 0), (1, 2)], RED, "centres", marker="+")
    """
    if len(points):
        x, y = np.array(points, float).T
        ax.scatter(x, y, color=color, label=text, **{"s": 30, "zorder": 3, **style})


def rings(ax: Axes, points: Sequence[Point], color: str, text: str | None) -> None:
    """Draw a ring around each point.

    Parameters:
        ax: The axes.
        points: Points of the plane.
        color: The rings' colour.
        text: Their entry in the legend, or None.

    Examples:
        >>> from ccexact.lessons import RED, rings
        >>> from ccexact.plot import new_figure
        >>> figure, [ax] = new_figure()
        >>> rings(ax, [(0, 0)], RED, "the farthest point")
    """
    dots(ax, points, color, text, s=170, facecolors="none")


def name_points(ax: Axes, points: Sequence[Point], names: Sequence[object]) -> None:
    """Write each name above its point, or below if the point is lower than the others' middle.

    Parameters:
        ax: The axes.
        points: Points of the plane.
        names: One name for each point.

    Examples:
        >>> from ccexact.lessons import name_points
        >>> from ccexact.plot import new_figure
        >>> figure, [ax] = new_figure()
        >>> name_points(ax, [(0, 0), (1, 2)], "ab")
    """
    places = np.array(points, float)
    middle = (places[:, 1].min() + places[:, 1].max()) / 2
    for (x, y), name in zip(places, names, strict=True):
        shift = (0, -19 if y < middle else 11)
        ax.annotate(str(name), (x, y), shift, textcoords="offset points", ha="center")


def finish(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    """Give a panel its title, the names of its axes, and a legend below it.

    Without names, the panel shows the plane, so both axes get the same scale.

    Parameters:
        ax: The panel.
        title: Its title.
        x: The name of the horizontal axis.
        y: The name of the vertical axis.

    Examples:
        >>> from ccexact.lessons import finish
        >>> from ccexact.plot import new_figure
        >>> figure, [ax] = new_figure()
        >>> finish(ax, "the optimum for each k", "k", "cost")
    """
    if not (x or y):
        ax.set_aspect("equal", adjustable="datalim")
    canvas.label(ax, title, x, y)
    canvas.legend(ax)
