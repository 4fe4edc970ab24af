"""A clustering with its centres and links, alone or beside another."""

import textwrap
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from ccexact.model.clustering import clusters, cost, numbered, violations
from ccexact.model.constraints.links import Links
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.errors import counted
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.plot import colors, constraints
from ccexact.plot.canvas import (
    COLORS,
    FAINT,
    INK,
    WIDTH,
    dots,
    label,
    legend,
    short,
    shown_axes,
)
from ccexact.plot.projection import Centers, Projection, on_an_arc, view_of
from ccexact.plot.sites import MAX_LINES, draw_sites, located
from ccexact.solvers.result import Result

MARKERS = "os^Dv"
# More points than this only darken the picture, so a sample stands for them.
MAX_DRAWN = 50_000
MAX_LEGEND = 8
MAX_NUMBERED = 50


def plot_problem(
    problem: Problem,
    ax: Axes | None = None,
    *,
    title: str = "",
    names: Sequence[str] | None = None,
    note: str = "",
    marked: Collection[int] = (),
) -> Axes:
    """Draw a problem without a solution: its points, colours, links and candidate sites.

    Up to 50 rows are numbered.

    Parameters:
        problem: The problem.
        ax: The axes to draw on. By default, new ones are made with pyplot.
        title: The title.
        names: The names of the coordinates.
        note: A text to put below the picture.
        marked: Rows to show in red, with the links among them.

    Returns:
        The axes.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.plot import new_figure, plot_problem
        >>> figure, (ax,) = new_figure()
        >>> [text.get_text() for text in plot_problem(cc.Problem([0, 1, 5], 2), ax).texts]
        ['0', '1', '2']
    """
    ax, view = ax or shown_axes()[0], view_of(problem, names)
    if view.on_line and linked_pairs(problem, Links, SoftLinks):
        view = on_an_arc(view)
    xy, drawn = view.xy, _sample(np.arange(problem.n), problem.n)
    notes = textwrap.wrap(note, WIDTH, max_lines=6)
    if colors.shapes_of(problem) is None:
        ax.scatter(xy[drawn, 0], xy[drawn, 1], color="#666666", **dots(problem.n))
        notes += colors.name_colors(ax, problem, xy)
    else:
        colors.draw_colors(ax, problem, xy, drawn)
    draw_sites(ax, problem, view, xy, *np.full((2, problem.n), -1))
    constraints.draw_links(ax, problem, xy, None, marked)
    constraints.box_rows(ax, xy, marked, "in conflict")
    if view.is_graph:
        notes += constraints.number_vertices(ax, xy, marked)
    else:
        few = marked if len(marked) <= MAX_NUMBERED else ()
        notes += constraints.number_rows(ax, xy, few, problem.n <= MAX_NUMBERED)
    _finish(ax, view, title, notes, 0)
    return ax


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

    The cost in the title and the broken constraints are computed exactly.

    Parameters:
        problem: The problem.
        labels: Each row's cluster, or −1 for an outlier. With None, this is `plot_problem`.
        ax: The axes to draw on. By default, new ones are made with pyplot.
        title: The title, to which the cost is added.
        names: The names of the coordinates.
        sites: In a problem with sites, each cluster's site, as in `Result.sites`.

    Returns:
        The axes.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.plot import new_figure, plot_clustering
        >>> figure, (ax,) = new_figure()
        >>> plot_clustering(cc.Problem([0, 1, 5], 2), [0, 0, 1], ax).get_title()
        'clustering: cost 0.5'
    """
    if labels is None:
        return plot_problem(problem, ax, title=title, names=names)
    ax = ax or shown_axes()[0]
    stated = located(problem, labels, sites)
    found = clusters(*stated)
    _panel(ax, view_of(problem, names, found < 0), title, *stated, range(found.max() + 1))
    return ax


def plot_result(
    result: Result, ax: Axes | None = None, *, title: str = "", names: Sequence[str] | None = None
) -> Axes:
    """Draw the clustering of a result, or else the reason why it has none.

    If the reason names rows, such as a clique of cannot-links, they and their links are red.

    Parameters:
        result: What `solve` returned.
        ax: The axes to draw on. By default, new ones are made with pyplot.
        title: The title. By default it is the status.
        names: The names of the coordinates.

    Returns:
        The axes.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.plot import new_figure, plot_result
        >>> triangle = cc.Problem([0, 1, 5], 2, [cc.CannotLink([(0, 1), (1, 2), (0, 2)])])
        >>> figure, (ax,) = new_figure()
        >>> plot_result(cc.solve(triangle), ax).get_legend_handles_labels()[1]
        ['3 cannot-links in conflict']
    """
    problem, title = result.problem, title or result.status
    if result.labels is not None:
        labels, sites = result.labels, result.sites
        return plot_clustering(problem, labels, ax, title=title, names=names, sites=sites)
    note, marked = result.reason or "", constraints.conflict_of(result)
    return plot_problem(problem, ax, title=title, names=names, note=note, marked=marked)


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
    """Draw two clusterings in matching inks, and ring the points on which they differ.

    Parameters:
        problem: The problem.
        answer: The labels for the left panel.
        optimum: The labels for the right panel.
        axes: Two axes to draw on. By default, new ones are made with pyplot.
        titles: The two titles, to which the costs are added.
        names: The names of the coordinates.
        centers: The answer's own centres, in place of the best ones for its clusters.
        sites: In a problem with sites, those of each clustering, as in `Result.sites`.

    Returns:
        The two axes.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.plot import new_figure, plot_comparison
        >>> figure, axes = new_figure(2)
        >>> axes = plot_comparison(cc.Problem([0, 1, 5], 2), [0, 1, 1], [0, 0, 1], axes)
        >>> [ax.get_title() for ax in axes]
        ['answer: cost 8', 'optimum: cost 0.5']
    """
    axes = shown_axes(2) if axes is None else axes
    stated = located(problem, answer, sites[0]), located(problem, optimum, sites[1])
    first, second = (clusters(*pair) for pair in stated)
    view = view_of(problem, names, (first < 0) & (second < 0))
    styles = _matching_styles(first, second)
    ringed = np.flatnonzero(np.take([*styles, -1], first) != second)
    left, right = axes
    _panel(left, view, titles[0], *stated[0], styles, ringed, centers)
    _panel(right, view, titles[1], *stated[1], range(second.max() + 1), ringed)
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
    spare = iter(sorted(set(range(first.max() + 1)) - taken))
    return [styles[c] if c in styles else next(spare) for c in range(first.max() + 1)]


def _panel(
    ax: Axes,
    view: Projection,
    title: str,
    problem: Problem,
    named: Labels,
    styles: Sequence[int],
    ringed: Array | None = None,
    centers: Centers | None = None,
) -> None:
    """Draw one clustering. `styles` numbers the look of each cluster."""
    labels = numbered(problem, named)
    style = np.take([*styles, -1], clusters(problem, labels) if problem.sites else labels)
    xy = view.xy + np.outer(style, [0, view.on_line])
    key = _points(ax, problem, xy, style)
    draw_sites(ax, problem, view, xy, labels, style)
    if len(styles) <= MAX_DRAWN // 100 and not problem.sites:
        _centers(ax, problem, view, xy, labels, styles, centers)
    if ringed is not None and len(ringed):
        x, y = xy[_sample(ringed, len(ringed))].T
        size, text = dots(problem.n)["s"] * 4, f"{len(ringed):,} differ"
        ax.scatter(x, y, size, "none", edgecolors=INK, lw=0.7, label=text)
    broken = violations(problem, labels)
    constraints.draw_links(ax, problem, xy, labels)
    constraints.box_rows(ax, xy, {row for fault in broken for row in fault.rows}, "at fault")
    if view.is_graph:
        key += constraints.number_vertices(ax, xy, constraints.named_rows(broken))
    else:
        key += constraints.number_rows(ax, xy, constraints.named_rows(broken), False)
    if centers is None:
        title += f": cost {short(cost(problem, labels).high)}"
    _finish(ax, view, title, [*constraints.fault_lines(broken), *key], style.max() + 1)


def _points(ax: Axes, problem: Problem, xy: Array, style: Array) -> list[str]:
    """The ink shows the cluster. The shape shows the colour if it can, and else the cluster too."""
    shapes = colors.shapes_of(problem) if style.max() < len(COLORS) else None
    looks = len(COLORS) * len(MARKERS)
    listed = len(np.unique(style[style >= 0])) <= MAX_LEGEND
    # Clusters that look alike are drawn together, since there may be very many.
    for look, rows in enumerate(clusters_of(np.where(style < 0, -1, style % looks))):
        if not len(rows):
            continue
        ink, drawn = COLORS[look % len(COLORS)], _sample(rows, problem.n)
        text = _cluster_text(problem, rows) if listed else None
        if shapes is None:
            x, y = xy[drawn].T
            marker = MARKERS[look % len(MARKERS)]
            ax.scatter(x, y, c=ink, marker=marker, label=text, **dots(problem.n))
        else:
            ax.plot([], [], color=ink, lw=6, label=text)
            for shape in np.unique(shapes[drawn]):
                x, y = xy[drawn[shapes[drawn] == shape]].T
                ax.scatter(x, y, **colors.shaped(shape, ink, problem.n))
    if len(out := xy[style < 0]):
        ax.scatter(out[:, 0], out[:, 1], 25, FAINT, marker="x", label=counted(len(out), "outlier"))
    if shapes is None:
        return colors.name_colors(ax, problem, xy)
    colors.draw_colors(ax, problem, xy, np.arange(0))
    return []


def _sample(rows: Array, among: int) -> Array:
    """The share of the rows to draw. It is random, since colours may take turns in a file."""
    if among <= MAX_DRAWN:
        return rows
    return np.random.default_rng(0).permutation(rows)[: len(rows) * MAX_DRAWN // among + 1]


def _cluster_text(problem: Problem, rows: Array) -> str:
    text = counted(len(rows), "point") + colors.composition(colors.colors_of(problem), rows)
    for rule in problem.named("max_load", "min_load")[:1]:
        text += f", load {short(np.take(rule.loads, rows).sum())}"
    return text


def _centers(
    ax: Axes,
    problem: Problem,
    view: Projection,
    xy: Array,
    labels: Array,
    styles: Sequence[int],
    given: Centers | None,
) -> None:
    members = clusters_of(labels)
    if problem.precomputed and isinstance(problem.objective, Centered) and not view.is_graph:
        places = xy[[problem.objective.center_row(problem, rows) for rows in members]]
    elif view.place and (centers := given or problem.objective.centers(problem, labels)):
        places = view.place(centers)
    else:
        return
    if view.on_line:
        places[:, 1] = styles if given is None else -0.5
    if given is None:
        # With more clusters than inks, a line to its centre tells which cluster a point is in.
        if len(members) > len(COLORS) and problem.n <= MAX_LINES and not view.on_line:
            spokes = np.stack([xy, places[labels]], axis=1)[labels >= 0]
            ax.add_collection(LineCollection(list(spokes), colors=FAINT, lw=0.5, zorder=0))
        # A cluster in one place is its own centre, and a cross would hide it.
        places = places[[np.ptp(xy[rows], axis=0).any() for rows in members]]
    if len(places):
        # The more centres there are, the smaller and lighter, so that the points stay in view.
        scale = float(np.clip(10 / len(places), 0.1, 1))
        x, y = places.T
        ax.scatter(x, y, 90 * scale, INK, marker="+", lw=1.5 * scale**0.5, zorder=4, label="centre")


def _finish(ax: Axes, view: Projection, title: str, notes: Sequence[str], levels: int) -> None:
    """On a line, the clusters are drawn at this many heights."""
    label(ax, title, view.names[0], "cluster" * bool(levels) if view.on_line else view.names[1])
    # Panels then have the same limits, even if they draw different samples of the points.
    ax.update_datalim([view.xy.min(axis=0), view.xy.max(axis=0)])
    if view.on_line:
        ticks = MaxNLocator(integer=True).tick_values(0, levels)
        ax.set_yticks([tick for tick in ticks if 0 <= tick < levels])
        ax.update_datalim([(view.xy[0, 0], -0.4), (view.xy[0, 0], max(levels, 1) - 0.6)])
    else:
        # Distances on the page are the distances that the cost measures.
        ax.set_aspect("equal", adjustable="datalim")
    if not view.to_scale:
        ax.set(xticks=[], yticks=[])
    legend(ax, [*notes, *view.notes])
