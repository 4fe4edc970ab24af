"""What the lessons' figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ccexact.lessons.points import Place
from ccexact.plot.canvas import label, legend


def dots(ax: Axes, points: Sequence[Place], color: str, text: str | None, **style: Any) -> None:
    x, y = np.array(points, float).T
    ax.scatter(x, y, color=color, label=text, **{"s": 30, "zorder": 3, **style})


def rings(ax: Axes, points: Sequence[Place], color: str, text: str | None) -> None:
    dots(ax, points, color, text, s=170, facecolors="none")


def name_points(ax: Axes, points: Sequence[Place], names: Sequence[str]) -> None:
    """Each name goes above its point, or below if the point is among the lowest."""
    lowest = min(y for _, y in points) if len(points) > 1 else None
    for (x, y), name in zip(np.array(points, float), names, strict=True):
        ax.annotate(
            name, (x, y), (0, -17 if y == lowest else 10), textcoords="offset points", ha="center"
        )


def finish_plane(ax: Axes, title: str) -> None:
    ax.set_aspect("equal", adjustable="datalim")
    label(ax, title, "", "")
    legend(ax)
