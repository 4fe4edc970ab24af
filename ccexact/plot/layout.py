"""The picture of a planar formula's circuits and clause points."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.path import Path
from scipy.spatial import KDTree

from ccexact.generate.planar.layout import SCALE, Layout
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.plot.canvas import COLORS, FAINT, INK, label, legend, shown_axes

TRUE, FALSE, CLAUSE = COLORS[0], COLORS[1], COLORS[2]
# A longer formula would crowd out its picture.
MAX_LISTED = 30


def plot_layout(
    layout: Layout, labels: Sequence[int] | None = None, ax: Axes | None = None, title: str = ""
) -> Axes:
    """Draw the points of the planar 3-SAT reduction, with the variables and clauses named.

    Parameters:
        layout: The `layout` of a `Reduction` of the family `planar-3sat`.
        labels: A clustering within the threshold. Its pairs and triples are drawn, with the
            assignment that they stand for. Without it, the picture shows no solution.
        ax: The axes to draw on. By default, new ones are made with pyplot.
        title: The title.

    Returns:
        The axes.

    Examples:
        >>> from ccexact.generate import reduce
        >>> from ccexact.plot import new_figure, plot_layout
        >>> reduction = reduce("planar-3sat", formula=(1, [[1]]))
        >>> figure, (ax,) = new_figure()
        >>> plot_layout(reduction.layout, reduction.to_labels([1]), ax).texts[0].get_text()
        'x1=1'
    """
    ax = ax or shown_axes()[0]
    points, first_clause = layout.scaled_points / SCALE, len(layout.row_of)
    # The length of a step on paper, roughly, in points.
    room = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    step = min(5 * (room / np.ptp(points, axis=0)).min(), 12)
    size = min(1.25 * step, 11)
    true = None if labels is None else layout.assignment(labels)
    colors = [FAINT if true is None else TRUE if v in true else FALSE for v in layout.circuits]
    rings = [points[rows] for rows in layout.rows.values()]
    ax.add_collection(PolyCollection(rings, facecolors=colors, edgecolors=FAINT, alpha=0.25))
    for v, ring in zip(layout.circuits, rings, strict=True):
        _name_circuit(ax, ring, f"x{v}" if true is None else f"x{v}={int(v in true)}", size)
    clauses = _name_clauses(ax, layout, points, size)
    if labels is not None and true is not None:
        for sign, name, color in ((1, "true", TRUE), (-1, "false", FALSE)):
            pairs = [
                points[[i, j]]
                for v in layout.circuits
                for i, j in layout.matching(v * sign)
                if v * sign in true and labels[i] == labels[j]
            ]
            ax.add_collection(LineCollection(pairs, colors=color, linewidths=step / 3, label=name))
        triples = [points[rows] for rows in clusters_of(np.array(labels)) if len(rows) == 3]
        ax.add_collection(PolyCollection(triples, color=CLAUSE, alpha=0.6, label="triple"))
    xs, ys = points[:first_clause].T
    ax.scatter(xs, ys, s=(step / 4) ** 2, color=INK, linewidths=0, zorder=3)
    xs, ys = points[first_clause:].T
    ax.scatter(xs, ys, s=step**2, color=INK, marker="*", linewidths=0, zorder=3, label="clause")
    ax.set_aspect("equal")
    label(ax, title, "", "")
    # Lines break between clauses only.
    formula = "   ".join(x.replace(" ", "\N{NO-BREAK SPACE}") for x in clauses)
    lines = textwrap.wrap(formula, int(room[0] / 4.5)) if len(clauses) <= MAX_LISTED else []
    legend(ax, [*lines, "+ or − beside a clause: the variable is plain or negated in it"])
    return ax


def _name_circuit(ax: Axes, ring: Array, name: str, size: float) -> None:
    """Inside the circuit, along a corridor that runs through its first square or starts there."""
    # A circuit starts at the upper right corner of a square that it encloses.
    middle, ways = ring[0] - 5, np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    opens = Path(ring).contains_points(middle + 8 * ways).reshape(2, 2)
    axis = opens.sum(axis=1).argmax()
    lean = opens[axis] @ [1, -1]
    x, y = middle - 3 * lean * ways[2 * axis]
    text = ax.text(x, y, name, size=size, ha=("center", "left", "right")[lean], va="center")
    text.set(rotation=90 * axis, rotation_mode="anchor")


def _name_clauses(ax: Axes, layout: Layout, points: Array, size: float) -> list[str]:
    """Number the clause points, sign the pairs that can take them in, and spell the clauses."""
    tree, clauses = KDTree(points), []
    angles = np.arange(16) * np.pi / 8
    around = 9 * np.c_[np.cos(angles), np.sin(angles)]
    for number, gadget in enumerate(layout.gadgets, 1):
        star = np.array(gadget.point, float)
        texts = [(f"C{number}", star + around[tree.query(star + around)[0].argmax()])]
        for literal, port in gadget.ports.items():
            way = np.mean(port, axis=0) - star
            texts.append(("+" if literal > 0 else "−", star + way * (1 + 4 / np.hypot(*way))))
        for text, (x, y) in texts:
            ax.text(x, y, text, size=size, ha="center", va="center")
            ax.update_datalim([(x, y)])
        literals = (f"{'¬' * (x < 0)}x{abs(x)}" for x in sorted(gadget.ports, key=abs))
        clauses.append(f"C{number}: {' ∨ '.join(literals)}")
    return clauses
