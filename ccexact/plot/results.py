"""Ratios and times from a table of results."""

import math
from collections.abc import Sequence
from fractions import Fraction

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ccexact.io.results import Cell, ResultTable
from ccexact.model.errors import printable
from ccexact.plot.canvas import COLORS, label, legend, shown_axes, unit_of

MARKERS = "osD^vP"
MAX_NAMES, MAX_NAME_LENGTH = 30, 24


def plot_table(
    table: ResultTable,
    by: str = "instance",
    series: str | None = None,
    columns: Sequence[str] = ("ratio", "seconds"),
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """One panel for each of some columns, with a mark for each row that has a finite value there.

    Parameters:
        table: The results, as `batch`, `compare` and `audit` give them.
        by: The column to draw against. Integers, such as `k`, run along the horizontal axis, and
            names down the vertical one.
        series: The column whose values get a colour each, such as `algorithm`.
        columns: The columns to draw. One that spans more than a factor of 50 gets a log scale.
        axes: One for each column. By default they are new ones that `pyplot` shows.

    Returns:
        The axes.

    Examples:
        >>> from ccexact.io import ResultTable
        >>> from ccexact.plot import new_figure, plot_table
        >>> table = ResultTable(["k", "ratio", "seconds"], [[2, 1.0, 0.1], [3, 1.2, 0.4]])
        >>> figure, axes = new_figure(2)
        >>> [ax.get_ylabel() for ax in plot_table(table, "k", axes=axes)]
        ['ratio', 'seconds']
    """
    places = table.column(by)
    groups: list[Cell] = table.column(series) if series else [None] * len(places)
    panels = [table.column(name) for name in columns]
    axes = list(shown_axes(len(columns)) if axes is None else axes)
    for ax, name, values in zip(axes, columns, panels, strict=True):
        _panel(ax, by, name.replace("_", " "), places, groups, values)
    return axes


def _panel(
    ax: Axes, by: str, name: str, places: list[Cell], groups: list[Cell], values: list[Cell]
) -> None:
    known = {
        row: Fraction(x)
        for row, x in enumerate(values)
        if isinstance(x, int | Fraction) or (isinstance(x, float) and math.isfinite(x))
    }
    unit, note = unit_of(max(map(abs, known.values()), default=Fraction(0)))
    sizes = {row: float(x / unit) for row, x in known.items()}
    numeric = all(isinstance(x, int) for x in places)
    order = {place: at for at, place in enumerate(dict.fromkeys(places))}
    members: dict[Cell, list[int]] = {group: [] for group in groups}
    for row in sizes:
        members[groups[row]].append(row)
    for number, rows in enumerate(members.values()):
        color, marker = COLORS[number % len(COLORS)], MARKERS[number % len(MARKERS)]
        if numeric:
            points: list[tuple[float, float]] = sorted(
                (int(places[row] or 0), sizes[row]) for row in rows
            )
        else:
            # Side by side, so that equal results do not hide each other.
            shift = 0.6 * ((number + 0.5) / len(members) - 0.5)
            points = [(sizes[row], order[places[row]] + shift) for row in rows]
        xs, ys = [x for x, _ in points], [y for _, y in points]
        joined = numeric and len(set(xs)) == len(xs)
        [line] = ax.plot(xs, ys, marker + "-" * joined, color=color, alpha=0.8, markersize=5)
        if any(groups) and number < MAX_NAMES:
            line.set_label(number)
    if sizes and 0 < 50 * min(sizes.values()) < max(sizes.values()):
        (ax.set_yscale if numeric else ax.set_xscale)("log")
    else:
        ax.ticklabel_format(axis="y" if numeric else "x", useOffset=False)
        ax.locator_params(axis="x", nbins=5)
    if numeric:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        label(ax, "", by, name + note)
    else:
        named = list(order)[:: math.ceil(len(order) / MAX_NAMES)]
        ax.set_yticks([order[x] for x in named], [_short(x) for x in named], parse_math=False)
        ax.set_ylim(len(order) - 0.5, -0.5)
        ax.grid(axis="y", alpha=0.3)
        label(ax, "", name + note, by)
    legend(ax)
    # Named only now, since a legend leaves out labels that start with an underscore.
    if box := ax.get_legend():
        for text, group in zip(box.get_texts(), members, strict=False):
            text.set(text=_short(group), parse_math=False)


def _short(name: Cell) -> str:
    text, half = printable(str(name)), MAX_NAME_LENGTH // 2
    return text if len(text) <= MAX_NAME_LENGTH else f"{text[: half - 1]}…{text[-half:]}"
