"""What a picture shows of the constraints: links, colours, and what the labels break."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ccexact.model.clustering import violations
from ccexact.model.constraints.colors import Chromatic, ColorCounts, DistinctDiversity
from ccexact.model.constraints.constraint import Violation
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftLinks, SoftMustLink
from ccexact.model.errors import counted
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.labels import share
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.plot.canvas import FAINT, FAULT, INK
from ccexact.plot.projection import Projection

# More names or boxes than this would cover the points.
MAX_MARKED = 200
MAX_MESSAGES = 3
MAX_NAME, WIDTH = 20, 72
LETTERS = "ABCDEFGHIJKL"


def spread(problem: Problem, view: Projection) -> Projection:
    """Set points that coincide on a circle, where their links or colours would hide each other."""
    linked = sorted({row for pair in linked_pairs(problem, Links, SoftLinks) for row in pair})
    named = _colors(problem) and problem.n <= MAX_MARKED
    rows = np.arange(problem.n) if named else np.array(linked, int)
    groups = [rows[x] for x in rows_by_name(map(tuple, view.xy[rows].tolist())) if len(x) > 1]
    if not groups:
        return view
    if not (extent := np.ptp(view.xy, axis=0).max()):
        note = f"all {problem.n:,} points coincide, and are drawn on a circle"
        return Projection(_circle(problem.n), None, (note, ""), to_scale=False)
    xy = view.xy.copy()
    for group in groups:
        # On a line, heights are cluster numbers.
        xy[group] += _circle(len(group)) * [0.03 * extent, 0.15 if view.on_line else 0.03 * extent]
    note = f"{view.names[0]}; coinciding points set apart"
    return replace(view, xy=xy, names=(note, view.names[1]))


def draw_rules(ax: Axes, problem: Problem, xy: Array, labels: Array | None) -> list[str]:
    """Draw the links, the colours and the rows at fault. Return the lines that explain them."""
    _links(ax, problem, xy, labels)
    broken = [] if labels is None else violations(problem, labels)
    _faults(ax, xy, broken)
    return [*fault_lines(broken), *_name_colors(ax, problem, xy)]


def fault_lines(broken: Sequence[Violation]) -> list[str]:
    lines = [textwrap.fill(f"broken: {x.message}", WIDTH) for x in broken[:MAX_MESSAGES]]
    return lines + [f"and {len(broken) - MAX_MESSAGES:,} more"] * (len(broken) > MAX_MESSAGES)


def _circle(count: int) -> Array:
    angles = 2 * np.pi * np.arange(count) / count + np.pi / 4
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _links(ax: Axes, problem: Problem, xy: Array, labels: Array | None) -> None:
    for pairs, joins, name, dashes in (
        (linked_pairs(problem, MustLink, SoftMustLink), True, "must-link", "solid"),
        (linked_pairs(problem, CannotLink, SoftCannotLink), False, "cannot-link", "dashed"),
    ):
        broken = {x for x in pairs if labels is not None and share(labels, *x) != joins}
        for chosen, text, color, width in (
            (set(pairs) - broken, name, FAINT, 0.8),
            (broken, f"broken {name}", FAULT, 1.6),
        ):
            if chosen:
                lines = LineCollection(list(xy[np.array(sorted(chosen))]), linestyles=dashes)
                lines.set(color=color, linewidth=width, label=counted(len(chosen), text))
                lines.set_zorder(3 if color == FAULT else 0)
                ax.add_collection(lines)


def _faults(ax: Axes, xy: Array, broken: Sequence[Violation]) -> None:
    rows = sorted({row for fault in broken for row in fault.rows})
    # A box on every point would single out nothing.
    if 0 < len(rows) < min(len(xy), MAX_MARKED):
        text = f"{counted(len(rows), 'row')} at fault"
        x, y = xy[rows].T
        ax.scatter(x, y, 130, "none", marker="s", edgecolors=FAULT, lw=0.8, label=text)
    # A message names both rows of a pair, and a cluster by its first row.
    told = {row for x in broken[:MAX_MESSAGES] for row in x.rows[: 1 + (len(x.rows) == 2)]}
    for row in sorted(told):
        _write(ax, f"row {row}", xy[row], (8, -11), FAULT, 8)


def _colors(problem: Problem) -> list[tuple[str, ...]]:
    kinds = (Chromatic, DistinctDiversity, ColorCounts)
    return list(dict.fromkeys(x.colors for x in problem.constraints if isinstance(x, kinds)))


def _name_colors(ax: Axes, problem: Problem, xy: Array) -> list[str]:
    if not (columns := _colors(problem)):
        return []
    if problem.n > MAX_MARKED:
        return [f"the points' colours are not shown for more than {MAX_MARKED} points"]
    names = list(map(" / ".join, zip(*columns, strict=True)))
    kinds = dict.fromkeys(names)
    # Long names would cover each other, so a few of them get letters and a key.
    keyed = len(kinds) <= len(LETTERS) and max(map(len, kinds)) > 2
    letters = dict(zip(kinds, LETTERS, strict=False)) if keyed else {}
    size = 8 if problem.n <= 50 else 5
    for place, name in zip(xy, names, strict=True):
        _write(ax, letters.get(name, _cut(name)), place, (size * 0.7, size / 2), INK, size)
    key = ", ".join(f"{letter}: {_cut(name)}" for name, letter in letters.items())
    return ["beside each point: its colour in the constraint", *textwrap.wrap(key, WIDTH)]


def _cut(name: str) -> str:
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 1]}…"


def _write(
    ax: Axes, text: str, place: Array, offset: tuple[float, float], color: str, size: int
) -> None:
    note = ax.annotate(text, (place[0], place[1]), offset, textcoords="offset points")
    note.set(color=color, size=size, parse_math=False)
    # Room for the text of a point at the edge.
    ax.margins(0.1)
