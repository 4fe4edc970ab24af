"""Lin's bitangent sweep as an animation."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from ccexact.io.files import replacing
from ccexact.io.reading import Source
from ccexact.model.arrays import rational_matrix
from ccexact.model.errors import InputError, counted
from ccexact.model.numbers import Array
from ccexact.plot.canvas import (
    COLORS,
    FAULT,
    INK,
    check_format,
    label,
    legend,
    short,
    shown_axes,
)
from ccexact.plot.projection import project
from ccexact.solvers.plane import bitangent_sweep

MAX_POINTS = 100
FRAMES_A_SECOND = 2


def animate_sweep(points: object, size: int, ax: Axes | None = None) -> FuncAnimation:
    """Animate Lin's bitangent sweep, which finds the best two clusters of given sizes.

    Each frame shows one swap: the two hulls, their bitangent and the cost. The last frame is the
    optimum.

    Parameters:
        points: At most 100 points in the plane.
        size: The size of one cluster.
        ax: The axes to draw on. By default, new ones are made with pyplot.

    Returns:
        A matplotlib animation.

    Examples:
        >>> from ccexact.plot import animate_sweep, new_figure
        >>> figure, (ax,) = new_figure()
        >>> animation = animate_sweep([[0, 0], [1, 1]], 1, ax)
        >>> "<img" in animation.to_jshtml()
        True
    """
    matrix = rational_matrix(points)
    if len(matrix) > MAX_POINTS:
        raise InputError(f"the animation takes at most {MAX_POINTS} points, not {len(matrix):,}")
    steps = list(bitangent_sweep(matrix, size))
    view = project(matrix)
    xy, canvas = view.xy, ax or shown_axes()[0]
    members = np.zeros((len(steps), len(xy)), bool)
    for at, step in enumerate(steps):
        members[at:, step.entering], members[at:, step.leaving] = True, False
    least: list[Fraction] = list(accumulate((step.cost for step in steps), min))
    best = least.index(least[-1])
    # A square that stays still from frame to frame.
    middle, reach = (xy.min(axis=0) + xy.max(axis=0)) / 2, 0.58 * np.ptp(xy, axis=0).max() or 1
    canvas.set(xlim=middle[0] + [-reach, reach], ylim=middle[1] + [-reach, reach], aspect="equal")
    label(canvas, "", *view.names)
    # Empty stand-ins, so that the legend is the same in every frame.
    for count, color in zip((size, len(xy) - size), COLORS, strict=False):
        canvas.scatter([], [], c=color, s=30, label=counted(count, "point"))
    canvas.plot([], [], color=FAULT, lw=1, label="bitangent")
    canvas.scatter([], [], s=170, facecolors="none", edgecolors=INK, label="swapped")
    legend(canvas)
    drawn: list[Artist] = []

    def draw(frame: int) -> list[Artist]:
        while drawn:
            drawn.pop().remove()
        at = frame if frame < len(steps) else best
        step = steps[at]
        for side, color in ((members[at], COLORS[0]), (~members[at], COLORS[1])):
            drawn.extend(_cluster(canvas, xy[side], color))
        if frame == len(steps):
            canvas.set_title(f"the optimum: cost {short(step.cost)}, at step {best}")
            return drawn
        if step.leaving:
            pair = xy[[step.entering[0], step.leaving[0]]]
            along = np.array([-step.normal[1], step.normal[0]], object)
            along = (along / max(abs(along))).astype(float) * 4 * reach
            drawn.extend(canvas.plot(*np.c_[pair[0] - along, pair[0] + along], color=FAULT, lw=1))
            drawn.append(
                canvas.scatter(pair[:, 0], pair[:, 1], s=170, facecolors="none", edgecolors=INK)
            )
        costs = f"cost {short(step.cost)}, best {short(least[at])}"
        canvas.set_title(f"step {at} of {len(steps) - 1}: {costs}")
        return drawn

    figure = canvas.figure
    assert isinstance(figure, Figure)
    draw(0)
    return FuncAnimation(figure, draw, len(steps) + 1, interval=1000 / FRAMES_A_SECOND)


def save_animation(animation: FuncAnimation, path: Source) -> None:
    """Write an animation as a GIF, whole or not at all.

    Parameters:
        animation: What `animate_sweep` returned.
        path: A name that ends in `.gif`. Missing folders are made.

    Examples:
        >>> import tempfile
        >>> from ccexact.plot import animate_sweep, new_figure, save_animation
        >>> animation = animate_sweep([[0, 0], [1, 1]], 1, new_figure()[1][0])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_animation(animation, f"{folder}/sweep.gif")
    """
    check_format(path, (".gif",))
    with replacing(path) as draft:
        animation.save(draft, PillowWriter(FRAMES_A_SECOND), dpi=90)


def _cluster(ax: Axes, xy: Array, color: str) -> Iterator[Artist]:
    yield ax.scatter(xy[:, 0], xy[:, 1], c=color, s=30, zorder=3)
    # Joggled, and with every point three times, so that even one point or a line has a hull.
    tripled = np.tile(xy, (3, 1))
    hull = ConvexHull((tripled - xy[0]) / (np.ptp(xy, axis=0).max() or 1), qhull_options="QJ")
    yield from ax.fill(*tripled[hull.vertices].T, color=color, alpha=0.2)
