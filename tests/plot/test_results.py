"""A table's plot has a mark for each finite value, and shows names as they are."""

import math
from fractions import Fraction

from ccexact.io import ResultTable
from ccexact.plot import new_figure, plot_table

TABLE = ResultTable(
    ["instance", "k", "algorithm", "ratio", "seconds"],
    [
        ["$x^$", 3, "_mine", Fraction(3, 2), 0.001],
        ["b", 2, "_mine", 1, 10.0],
        ["b", 2, "$a_$", math.inf, None],
    ],
)


def test_names_are_not_mathematics():
    figure, axes = new_figure(2)
    ratios, times = plot_table(TABLE, "instance", "algorithm", axes=axes)
    figure.draw_without_rendering()
    assert [x.get_text() for x in ratios.get_legend().get_texts()] == ["_mine", "$a_$"]
    assert [list(line.get_xdata()) for line in ratios.lines] == [[1.5, 1], []]
    assert (ratios.get_xscale(), times.get_xscale()) == ("linear", "log")


def test_a_curve_runs_in_the_order_of_k():
    [ax] = plot_table(TABLE, "k", "algorithm", ["ratio"], new_figure()[1])
    assert ax.lines[0].get_xydata().tolist() == [[2, 1], [3, 1.5]]
