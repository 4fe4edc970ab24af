"""Costs against time, against size, and against the number of clusters."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ccexact.model.errors import InputError
from ccexact.plot.canvas import COLORS, FAULT, label, legend, short, shown_axes, unit_of
from ccexact.solvers.plane import BestSplit
from ccexact.solvers.result import Result


def plot_bounds(result: Result, ax: Axes | None = None) -> Axes:
    """Draw the best cost and the proved lower bound over the time of one solve.

    Parameters:
        result: What `solve` returned.
        ax: The axes to draw on. By default, new ones are made with pyplot.

    Returns:
        The axes.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.plot import new_figure, plot_bounds
        >>> figure, (ax,) = new_figure()
        >>> plot_bounds(cc.solve(cc.Problem([0, 1, 5], 2)), ax).get_legend_handles_labels()[1]
        ['best clustering: 0.5', 'proved lower bound: 0.5']
    """
    ax = ax or shown_axes()[0]
    history = result.history
    bounds = [x for now in history for x in (now.lower_bound, now.upper_bound) if x is not None]
    unit, note = unit_of(max(bounds, default=Fraction(0)))
    # The upper bound is the wider line, so that it shows where the two meet.
    for name, color, width, values in (
        ("best clustering", COLORS[1], 3.5, [now.upper_bound for now in history]),
        ("proved lower bound", COLORS[0], 1.5, [now.lower_bound for now in history]),
    ):
        known = [(now.seconds, x) for now, x in zip(history, values, strict=True) if x is not None]
        # The bound of 0 that every search starts from would flatten all that follows.
        if known := [(t, x) for t, x in known if x] or known:
            times, heights = [t for t, _ in known], [float(x / unit) for _, x in known]
            text = f"{name}: {short(known[-1][1])}"
            [line] = ax.step(times, heights, ".-", where="post", color=color, label=text)
            line.set(linewidth=width, markersize=4 * width)
    gap = (
        "" if result.gap is None or result.status == "optimal" else f", gap {float(result.gap):.2%}"
    )
    label(ax, f"{result.status}{gap} after {result.seconds:.2f} s", "seconds", f"cost{note}")
    legend(ax)
    return ax


def plot_sizes(splits: Sequence[BestSplit], ax: Axes | None = None) -> Axes:
    """Draw the optimum of two clusters against the size of the smaller one.

    Parameters:
        splits: What `all_sizes` returned.
        ax: The axes to draw on. By default, new ones are made with pyplot.

    Returns:
        The axes.

    Examples:
        >>> from ccexact.plot import new_figure, plot_sizes
        >>> from ccexact.solvers.plane import all_sizes
        >>> figure, (ax,) = new_figure()
        >>> splits = all_sizes([[0, 0], [0, 1], [5, 0], [5, 1]])
        >>> plot_sizes(splits, ax).get_legend_handles_labels()[1]
        ['least: 1 at 2']
    """
    costs = {split.size: split.cost for split in splits}
    return plot_costs(costs, ax, "size of the smaller cluster")


def plot_costs(costs: Mapping[int, Fraction], ax: Axes | None = None, name: str = "k") -> Axes:
    """Draw optima against a whole number, such as k, and mark the least one.

    Parameters:
        costs: The optimum for each number.
        ax: The axes to draw on. By default, new ones are made with pyplot.
        name: What the number is called.

    Returns:
        The axes.

    Examples:
        >>> from ccexact.plot import new_figure, plot_costs
        >>> figure, (ax,) = new_figure()
        >>> plot_costs({1: 14, 2: 3}, ax).get_title()
        'the optimum for each k'
    """
    if not costs:
        raise InputError("there are no costs to draw")
    ax = ax or shown_axes()[0]
    unit, note = unit_of(max(costs.values()))
    heights = [float(cost / unit) for cost in costs.values()]
    ax.plot(list(costs), heights, ".-" if len(costs) <= 100 else "-", color=COLORS[0])
    best = min(costs, key=costs.__getitem__)
    text = f"least: {short(costs[best])} at {best}"
    ax.plot(best, float(costs[best] / unit), "o", color=FAULT, label=text)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    label(ax, f"the optimum for each {name}", name, f"cost{note}")
    legend(ax)
    return ax
