"""The sites of a problem, open and closed, and the lines to the rows that they serve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ccexact.model.errors import InputError, counted
from ccexact.model.labels import Labels
from ccexact.model.numbers import Array, integer, sequence
from ccexact.model.problem import Problem
from ccexact.plot.canvas import COLORS, FAINT, INK, abridged, uncrowded, write_beside
from ccexact.plot.projection import Projection

# More of these would cover the points.
MAX_LINES, MAX_CLOSED, MAX_NUMBERED = 2000, 5000, 40


def located(
    problem: Problem, labels: Labels, sites: Sequence[int] | None
) -> tuple[Problem, Labels]:
    """The problem in which `sites` are open, and the labels as it prices them."""
    if not problem.sites:
        return problem, labels
    opened, array = (
        [integer(j, "a site") for j in sequence(sites or (), "sites")],
        np.asarray(labels),
    )
    if array.dtype.kind not in "iu" or not -1 <= array.min() <= array.max() < len(opened):
        raise InputError("the problem has sites, so give each cluster's site, as in `result.sites`")
    stated = replace(problem.sites, open=[*problem.sites.open, *opened])  # type: ignore[arg-type]
    return problem.replace(sites=stated), np.take([*opened, -1], array)


def draw_sites(
    ax: Axes, problem: Problem, view: Projection, xy: Array, served: Array, styles: Array
) -> None:
    """`served` has each row's site, and `styles` the look of its cluster."""
    if not (sites := problem.sites):
        return
    if sites.candidates == "columns":
        places = view.xy[problem.points.numerators.argmin(axis=0)]
    elif isinstance(table := sites.candidates, str):
        places = view.xy.copy()
    elif view.place:
        places = view.place([table[j] for j in range(len(table))])
    else:
        return
    kept, opened = served >= 0, np.array(sites.opened(served), int)
    look = np.full(len(places), -1)
    look[served[kept]] = styles[kept]
    if view.on_line:
        places[:, 1] = look
    colors = np.array([*COLORS, "white"])[np.where(look < 0, -1, look % len(COLORS))]
    if 0 < kept.sum() <= MAX_LINES and not view.on_line:
        lines = list(np.stack([xy[kept], places[served[kept]]], axis=1))
        ax.add_collection(
            LineCollection(lines, colors=colors[served[kept]].tolist(), lw=0.5, alpha=0.4, zorder=0)
        )
    closed = np.delete(places, opened, axis=0)
    # Where every row is a site, a mark on each would say nothing.
    if len(closed) and sites.candidates != "rows":
        x, y = closed[:: len(closed) // MAX_CLOSED + 1].T
        size = np.clip(2500 / len(closed), 8, 70)
        text = counted(len(closed), "closed site" if kept.any() else "candidate site")
        ax.scatter(x, y, size, "none", marker="p", edgecolors=FAINT, lw=1, label=text)
    if len(opened):
        (x, y), size = places[opened].T, np.clip(3000 / len(opened), 20, 150)
        ax.scatter(
            x, y, size, colors[opened].tolist(), marker="p", edgecolors=INK, lw=1.2, zorder=4
        )
        ax.scatter(
            [], [], 70, FAINT, marker="p", edgecolors=INK, label=counted(len(opened), "open site")
        )
    every = len(places) <= MAX_NUMBERED and (sites.candidates != "rows" or bool(sites.colors))
    named = list(opened) if len(opened) <= MAX_NUMBERED else []
    others = [*named, *range(len(places) * every)]
    for j in sorted(
        {*named, *uncrowded(np.r_[places, xy], others, 0.15 if sites.colors else 0.06)}
    ):
        text = f"s{j} {abridged(sites.colors[j], 10)}" if sites.colors else f"s{j}"
        write_beside(ax, text, places[j], (-1, 1), INK if j in opened else FAINT, 8)
