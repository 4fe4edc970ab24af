"""A clustering with its centres and links, alone or beside another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ccexact.model.clustering import clusters, cost, numbered
from ccexact.model.errors import counted
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.plot.canvas import COLORS, FAINT, INK, label, legend, short, shown_axes
from ccexact.plot.constraints import draw_rules, spread
from ccexact.plot.projection import Centers, Projection
from ccexact.plot.sites import draw_sites, located, view_of

MARKERS = "os^Dv"
# More points than this only darken the picture, so an even sample stands for them.
MAX_DRAWN = 50_000
MAX_LEGEND = 8


def plot_clustering(
    problem: Problem,
    labels: Labels | None,
    ax: Axes | None = None,
    *,
    title: str = "clustering",
    names: Sequence[str] | None = None,
    sites: Sequence[int] | None = None,
) -> Axes:
    """Draw the clusters, their centres, the links and colours, and what the labels break.

    Without labels, it draws the points and links alone. `names` are those of the coordinates.
    A problem with sites needs each cluster's, as in `Result.sites`.
    """
    ax = ax or shown_axes()[0]
    view = spread(problem, view_of(problem, names))
    if labels is None:
        xy = view.xy[:: problem.n // MAX_DRAWN + 1]
        ax.scatter(xy[:, 0], xy[:, 1], color=FAINT, **_dots(problem.n))
        draw_sites(ax, problem, view, view.xy, *np.full((2, problem.n), -1))
        _finish(ax, view, title, draw_rules(ax, problem, view.xy, None))
    else:
        problem, labels = located(problem, labels, sites)
        array = numbered(problem, labels)
        xy = _draw(ax, problem, view, array, range(clusters(problem, array).max() + 1))
        priced = f"{title}: cost {short(cost(problem, array).high)}"
        _finish(ax, view, priced, draw_rules(ax, problem, xy, array))
    return ax


def plot_comparison(
    problem: Problem,
    answer: Labels,
    optimum: Labels,
    axes: Sequence[Axes] | None = None,
    *,
    titles: tuple[str, str] = ("answer", "optimum"),
    names: Sequence[str] | None = None,
    centers: Centers | None = None,
    sites: tuple[Sequence[int] | None, Sequence[int] | None] = (None, None),
) -> Sequence[Axes]:
    """Draw two clusterings in matching colours, and ring the points on which they differ.

    `centers` are the answer's own, in place of the best ones for its clusters. A problem with
    sites needs the `sites` of both.
    """
    axes = shown_axes(2) if axes is None else axes
    view = spread(problem, view_of(problem, names))
    stated = located(problem, answer, sites[0]), located(problem, optimum, sites[1])
    first, second = (clusters(*pair) for pair in stated)
    styles = _matching_styles(first, second)
    differing = np.take([*styles, -1], first) != second
    panels = ((*stated[0], styles, centers), (*stated[1], range(second.max() + 1), None))
    for ax, title, (problem, named, order, given) in zip(axes, titles, panels, strict=True):
        labels = numbered(problem, named)
        xy = _draw(ax, problem, view, labels, order, given)
        if differing.any():
            text = f"{differing.sum():,} differ"
            size = _dots(problem.n)["s"] * 4
            rings = xy[differing][:: differing.sum() // MAX_DRAWN + 1]
            ax.scatter(
                rings[:, 0],
                rings[:, 1],
                s=size,
                facecolors="none",
                edgecolors=INK,
                lw=0.7,
                label=text,
            )
        priced = (
            title if given is not None else f"{title}: cost {short(cost(problem, labels).high)}"
        )
        _finish(ax, view, priced, draw_rules(ax, problem, xy, labels))
    return axes


def _matching_styles(first: Array, second: Array) -> list[int]:
    """For each cluster of `first`, the cluster of `second` that it overlaps most, or a new one."""
    both = (first >= 0) & (second >= 0)
    pairs, counts = np.unique(np.c_[first, second][both], axis=0, return_counts=True)
    styles: dict[int, int] = {}
    taken = set()
    for ours, theirs in pairs[np.argsort(-counts, kind="stable")].tolist():
        if ours not in styles and theirs not in taken:
            styles[ours] = theirs
            taken.add(theirs)
    return [styles.get(c, int(second.max()) + 1 + c) for c in range(first.max() + 1)]


def _dots(n: int) -> dict[str, Any]:
    return {"s": float(np.clip(5000 / n, 2, 45)), "linewidths": 0, "rasterized": n > 5000}


def _draw(
    ax: Axes,
    problem: Problem,
    view: Projection,
    labels: Array,
    styles: Sequence[int],
    centers: Centers | None = None,
) -> Array:
    """Draw the points and the centres, and return where the points are."""
    style = np.take([*styles, -1], clusters(problem, labels) if problem.sites else labels)
    xy = view.xy + np.outer(style, [0, view.on_line])
    step, looks = problem.n // MAX_DRAWN + 1, len(COLORS) * len(MARKERS)
    # Clusters that look alike are drawn together, since there may be very many.
    for look, rows in enumerate(clusters_of(np.where(style < 0, -1, style % looks))):
        if len(rows):
            x, y = xy[rows[::step]].T
            color, marker = COLORS[look % len(COLORS)], MARKERS[look % len(MARKERS)]
            text = counted(len(rows), "point") if len(styles) <= MAX_LEGEND else None
            ax.scatter(x, y, c=color, marker=marker, label=text, **_dots(problem.n))
    if (labels < 0).any():
        out = xy[labels < 0]
        ax.scatter(
            out[:, 0], out[:, 1], c=FAINT, marker="x", s=25, label=counted(len(out), "outlier")
        )
    draw_sites(ax, problem, view, xy, labels, style)
    if view.place and len(styles) <= MAX_DRAWN // 100 and not problem.sites:
        own = centers is None
        if drawn := centers or problem.objective.centers(problem, labels):
            places = view.place(drawn)
            if view.on_line:
                places[:, 1] = styles if own else -0.5
            if own:
                # A cluster in one place is its own centre, and a cross would hide it.
                places = places[[np.ptp(xy[rows], axis=0).any() for rows in clusters_of(labels)]]
            _crosses(ax, places)
    return xy


def _crosses(ax: Axes, places: Array) -> None:
    """The more centres there are, the smaller and lighter, so that the points stay in view."""
    if len(places):
        scale = float(np.clip(10 / len(places), 0.1, 1))
        x, y = places.T
        ax.scatter(x, y, 90 * scale, INK, marker="+", lw=1.5 * scale**0.5, zorder=4, label="centre")


def _finish(ax: Axes, view: Projection, title: str, notes: Sequence[str]) -> None:
    label(ax, title, view.names[0], "cluster" if view.on_line else view.names[1])
    if view.on_line:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.margins(y=0.3)
    else:
        # Distances on the page are the distances that the cost measures.
        ax.set_aspect("equal", adjustable="datalim")
    if not view.to_scale:
        ax.set(xticks=[], yticks=[])
    legend(ax, notes)
