"""What a picture shows of the constraints: links, row numbers, and the rows at fault."""

import textwrap
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ccexact.checker.node import Node
from ccexact.model.constraints.constraint import Violation
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftMustLink
from ccexact.model.errors import counted
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.labels import share
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.plot.canvas import FAINT, FAULT, INK, MAX_MARKED, WIDTH, uncrowded, write_beside
from ccexact.solvers.result import Result

MAX_MESSAGES = 3
MAX_LINKS = 5000


def draw_links(
    ax: Axes, problem: Problem, xy: Array, labels: Array | None, conflict: Collection[int] = ()
) -> None:
    """Links are red if the labels break them, or if they join two rows of the conflict."""
    items = (rows for x in problem.named("uncertain") for rows in rows_by_name(x.items))
    same_item = [pair for rows in items for pair in pairwise(rows)]
    _lines(ax, xy, same_item, "locations of one item", FAINT, "dotted")
    for pairs, joins, name, dashes in (
        (linked_pairs(problem, MustLink, SoftMustLink), True, "must-link", "solid"),
        (linked_pairs(problem, CannotLink, SoftCannotLink), False, "cannot-link", "dashed"),
    ):
        if labels is None:
            red = {(i, j) for i, j in pairs if i in conflict and j in conflict}
            text = f"{counted(len(red), name)} in conflict"
        else:
            red = {x for x in pairs if share(labels, *x) != joins}
            text = counted(len(red), f"broken {name}")
        others = [x for x in pairs if x not in red]
        _lines(ax, xy, others, counted(len(others), name), FAINT, dashes)
        _lines(ax, xy, sorted(red), text, FAULT, dashes)


def _lines(
    ax: Axes, xy: Array, pairs: Sequence[tuple[int, int]], text: str, ink: str, dashes: str
) -> None:
    """The more lines there are, the thinner, so that the points stay in view."""
    if pairs:
        step, red = len(pairs) // MAX_LINKS + 1, ink == FAULT
        width = (0.8 + 0.8 * red) * np.clip((100 / len(pairs)) ** 0.5, 0.15, 1)
        lines = LineCollection(list(xy[np.array(pairs[::step])]), linestyles=dashes)
        lines.set(color=ink, linewidth=width, label=text + " (a sample)" * (step > 1))
        lines.set(zorder=0.5 * red, alpha=np.clip(500 / len(pairs), 0.2, 1))
        ax.add_collection(lines)


def conflict_of(result: Result) -> set[int]:
    """The rows that a proof of infeasibility names, and those that must-links join to them."""
    leaf: Mapping[str, Any] = result.proof()[0] if result.status == "infeasible" else {}
    if leaf.get("rule") not in ("clique", "cycle", "coloring"):
        return set()
    group = Node(result.problem).group_of
    named = leaf.get("rows") or leaf["parts"][0]
    return set(np.flatnonzero(np.isin(group, group[list(named)])).tolist())


def box_rows(ax: Axes, xy: Array, rows: Collection[int], what: str) -> None:
    # A box on every point would single out nothing.
    if 0 < len(rows) < min(len(xy), MAX_MARKED):
        x, y = xy[sorted(rows)].T
        text = f"{counted(len(rows), 'row')} {what}"
        ax.scatter(x, y, 130, "none", marker="s", edgecolors=FAULT, lw=0.8, label=text)


def fault_lines(broken: Sequence[Violation]) -> list[str]:
    lines = [textwrap.fill(f"broken: {x.message}", WIDTH) for x in broken[:MAX_MESSAGES]]
    return lines + [f"and {len(broken) - MAX_MESSAGES:,} more"] * (len(broken) > MAX_MESSAGES)


def named_rows(broken: Sequence[Violation]) -> set[int]:
    """The rows that `fault_lines` names: both of a pair, and the first of a cluster."""
    return {row for x in broken[:MAX_MESSAGES] for row in x.rows[: 1 + (len(x.rows) == 2)]}


def number_rows(ax: Axes, xy: Array, red: Collection[int], every: bool) -> list[str]:
    """Number the red rows, and with `every` all others that have room. Return the key."""
    rows = {*red, *uncrowded(xy, [*sorted(red), *range(len(xy) * every)], 0.045)}
    for row in sorted(rows):
        text = str(row) if every else f"row {row}"
        write_beside(ax, text, xy[row], (1, -1), FAULT if row in red else INK, 8)
    crowded = ", where there is room" * (len(rows) < len(xy))
    return [f"below each point{crowded}: its row, counted from 0"] * every


def number_vertices(ax: Axes, xy: Array, red: Collection[int]) -> list[str]:
    """Number the points of the unit circle on its outside. Return the key."""
    if len(xy) > MAX_MARKED and not 0 < len(red) <= MAX_MARKED:
        return []
    for row in range(len(xy)) if len(xy) <= MAX_MARKED else sorted(red):
        x, y = xy[row] * 1.12
        text = ax.text(x, y, f"{row} (v{row + 1})", ha="left" if x > 0 else "right", va="center")
        text.set(rotation=np.degrees(np.arctan2(y, x)) + 180 * (x <= 0), rotation_mode="anchor")
        text.set(color=FAULT if row in red else INK, size=np.clip(700 / len(xy), 3.5, 8))
    ax.update_datalim([(-1.45, -1.45), (1.45, 1.45)])
    return ["beside each point: its row from 0, and its vertex v from 1, as in a graph file"]
