"""Pictures. Each function draws on the matplotlib axes that it is given, or on new ones."""

from ccexact.plot.canvas import new_figure, save_figure
from ccexact.plot.clustering import plot_clustering, plot_comparison, plot_problem, plot_result
from ccexact.plot.curves import plot_bounds, plot_costs, plot_sizes
from ccexact.plot.layout import plot_layout
from ccexact.plot.results import plot_table
from ccexact.plot.sweep import animate_sweep, save_animation

__all__ = [
    "animate_sweep",
    "new_figure",
    "plot_bounds",
    "plot_clustering",
    "plot_comparison",
    "plot_costs",
    "plot_layout",
    "plot_problem",
    "plot_result",
    "plot_sizes",
    "plot_table",
    "save_animation",
    "save_figure",
]
