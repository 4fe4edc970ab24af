"""Figures, their files, and the look that all pictures share."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ccexact.io.files import replacing
from ccexact.io.reading import Source
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array, decimal_text

FORMATS = (".png", ".svg", ".pdf")
PANEL = (5.6, 4.6)
# Okabe and Ito's colours, which most colour-blind readers tell apart. Red is kept for faults.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c6d31", "#6a51a3")
FAULT, INK, FAINT = "#d7191c", "#222222", "#999999"
# More names or boxes than this would cover the points.
MAX_MARKED = 200
# The characters in a line of notes.
WIDTH = 76


def new_figure(panels: int = 1) -> tuple[Figure, list[Axes]]:
    """Make a figure that needs neither a display nor pyplot.

    Parameters:
        panels: The number of axes, which stand side by side.

    Returns:
        The figure and its axes.

    Examples:
        >>> from ccexact.plot import new_figure
        >>> figure, axes = new_figure(2)
        >>> len(axes)
        2
    """
    figure = Figure(figsize=(PANEL[0] * panels, PANEL[1]), layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def shown_axes(panels: int = 1) -> list[Axes]:
    """New axes that `pyplot.show` and notebooks display."""
    from matplotlib import pyplot

    size = (PANEL[0] * panels, PANEL[1])
    return list(pyplot.subplots(1, panels, figsize=size, layout="constrained", squeeze=False)[1][0])


def check_format(path: Source, formats: Sequence[str] = FORMATS) -> None:
    if Path(path).suffix.lower() not in formats:
        raise InputError(f"{path}: the name of this picture must end in {' or '.join(formats)}")


def save_figure(figure: Figure, path: Source) -> None:
    """Write a figure, whole or not at all. The same figure gives the same bytes.

    Parameters:
        figure: A matplotlib figure.
        path: A name that ends in `.png`, `.svg` or `.pdf`. Missing folders are made.

    Examples:
        >>> import tempfile
        >>> from ccexact.plot import new_figure, save_figure
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     save_figure(new_figure()[0], f"{folder}/pictures/empty.svg")
    """
    check_format(path)
    undated: dict[str, Any] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
    with replacing(path) as draft, matplotlib.rc_context({"svg.hashsalt": "ccexact"}):
        figure.savefig(draft, dpi=150, metadata=undated.get(Path(path).suffix.lower()))


def make_room(figure: Figure) -> None:
    """Heighten a figure by its tallest legend, which would otherwise squeeze the axes."""
    boxes = [box.get_window_extent() for ax in figure.axes if (box := ax.get_legend())]
    figure.set_figheight(PANEL[1] + max((box.height for box in boxes), default=0) / figure.dpi)


def label(ax: Axes, title: str, x: str, y: str) -> None:
    """The texts may be a user's, so dollar signs in them stay dollar signs."""
    ax.set_title(title, parse_math=False)
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def legend(ax: Axes, notes: Sequence[str] = ()) -> None:
    """Below the axes, where it hides nothing. Its texts may be a user's, as in `label`."""
    handles, texts = ax.get_legend_handles_labels()
    if handles or notes:
        box = ax.legend(
            handles,
            texts,
            title="\n".join(notes),
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4.2,
            labelspacing=0.7,
            ncols=max(1, min(3, (WIDTH + 8) // (max(map(len, texts), default=0) + 8))),
            frameon=False,
            fontsize="small",
            title_fontsize="small",
        )
        for text in (box.get_title(), *box.get_texts()):
            text.set_parse_math(False)
        # The points and links of a large input are too faint to be told apart in a legend.
        for handle in box.legend_handles:
            if isinstance(handle, PathCollection):
                handle.set_sizes(handle.get_sizes().clip(30))
            elif isinstance(handle, Line2D):
                handle.set(linewidth=max(handle.get_linewidth(), 0.8), alpha=1)


def dots(n: int) -> dict[str, Any]:
    """Arguments of `scatter` for a picture of n points."""
    return {"s": min(max(5000 / n, 2), 45), "linewidths": 0, "rasterized": n > 5000}


def write_beside(
    ax: Axes, text: str, place: Array, side: tuple[int, int], ink: str, size: float
) -> None:
    """Write a text, which may be a user's, at a point. The side (1, 1) is its upper right."""
    # A red text stands clear of the box around its point.
    offset = ((1.1 if ink == FAULT else 0.7) * size * side[0], 0.4 * size * side[1])
    note = ax.annotate(text, (place[0], place[1]), offset, textcoords="offset points", zorder=5)
    note.set(ha="left" if side[0] > 0 else "right", va="bottom" if side[1] > 0 else "top")
    note.set(color=ink, size=size, parse_math=False)
    if ink == FAULT:
        note.set_bbox({"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5})
    # Room for the text of a point at the edge.
    ax.margins(0.1)


def uncrowded(places: Array, chosen: Iterable[int], width: float) -> list[int]:
    """Those of the chosen, in turn, whose text would not cover an earlier one's.

    `width` is that of a text, as a share of the picture's.
    """
    room = np.ptp(places, axis=0).max() * np.array([width, 0.025])
    kept: list[int] = []
    for at in chosen:
        if not (abs(places[kept] - places[at]) < room).all(axis=1).any():
            kept.append(at)
    return kept


def abridged(name: str, most: int = 20) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def short(value: Fraction) -> str:
    return decimal_text(value, 6)


def unit_of(largest: Fraction) -> tuple[Fraction, str]:
    """1, or the power of ten that brings extreme values within reach of floats, and its note."""
    power = (largest.numerator.bit_length() - largest.denominator.bit_length()) * 30103 // 100000
    return (Fraction(1), "") if abs(power) < 100 else (Fraction(10) ** power, f" / 1e{power}")
