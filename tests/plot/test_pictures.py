"""Each picture shows what it says."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.path import Path
from PIL import Image

import ccexact as cc
from ccexact import plot
from ccexact.cli import pictures
from ccexact.generate import reduce
from ccexact.model.arrays import rational_matrix
from ccexact.plot.canvas import FAULT
from ccexact.plot.projection import project
from ccexact.solvers.plane import all_sizes, bitangent_sweep
from ccexact.solvers.result import Progress

POINTS = [[0, 0], [1, 0], [0, 2], [7, 7]]


def drawn(ax):
    return {artist.get_label(): artist for artist in ax.collections}


def test_clusters_centres_and_broken_links(tmp_path):
    problem = cc.Problem(POINTS, 2, [cc.MustLink([(0, 1), (2, 3)]), cc.CannotLink([(0, 3)])])
    figure, (ax,) = plot.new_figure()
    plot.plot_clustering(problem, [0, 0, 0, 1], ax, names=[r"$\oops$", "y"])
    parts = drawn(ax)
    assert parts["1 broken must-link"].get_segments()[0].tolist() == POINTS[2:]
    assert {"1 must-link", "1 cannot-link", "3 points"} < set(parts)
    assert np.allclose(parts["centre"].get_offsets(), [[1 / 3, 2 / 3]])  # none hides (7, 7)
    plot.save_figure(figure, tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").format == "PNG"


def picture(problem, labels):
    ax = plot.plot_clustering(problem, labels, plot.new_figure()[1][0])
    ax.figure.draw_without_rendering()
    return ax


def notes(ax):
    return ax.get_legend().get_title().get_text()


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_broken_rules_are_told_and_their_rows_marked():
    problem = cc.Problem(POINTS, 2, [cc.MinSize(2)])
    ax = picture(problem, [0, 0, 0, 1])
    assert notes(ax) == "broken: the cluster of row 3 has size 1, but must have at least 2"
    assert drawn(ax)["1 row at fault"].get_offsets().tolist() == [[7, 7]]
    assert texts(ax) == ["row 3"]
    assert not notes(picture(problem, [0, 0, 1, 1]))


def test_many_faults_are_counted():
    ax = picture(cc.Problem(range(5), 5, [cc.MinSize(2)]), range(5))
    assert notes(ax).endswith("and 2 more") and "5 rows at fault" not in drawn(ax)


def test_infeasible_centres_say_why(monkeypatch):
    monkeypatch.setattr(pictures, "save_figure", lambda figure, _: saved.extend(figure.axes))
    saved, found = [], cc.verify(cc.Problem(POINTS, 2), centers=[[0, 0]])
    pictures.draw_verification("a.png", found, None)
    assert "but k is 2" in notes(saved[0])


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_shapes_show_the_colours_and_the_legend_counts_them():
    colors = [r"$\oops$", r"$\oops$", "_b", "_b"]
    ax = picture(cc.Problem(POINTS, 2, [cc.Fair(colors, 0)]), [0, 0, 0, 1])
    assert r"3 points, 2 of colour $\oops$, 1 of colour _b" in entries(ax)
    assert r"colour $\oops$: 2 points" in entries(ax)
    hollow = [x.get_offsets().tolist() for x in ax.collections if not len(x.get_facecolors())]
    assert hollow[:2] == [[[0, 2]], [[7, 7]]]


def test_the_colours_get_a_panel_beside_the_clusters(monkeypatch):
    monkeypatch.setattr(pictures, "save_figure", lambda figure, _: saved.extend(figure.axes))
    saved, problem = [], cc.Problem(range(300), 2, [cc.Fair(["red", "blue"] * 150, 0)])
    pictures.draw_clustering(problem, np.arange(300) // 150, None, None, "halves", "a.png")
    red = drawn(saved[0])["colour red: 150 points"]
    assert red.get_offsets()[:, 0].tolist() == list(range(0, 300, 2))
    assert red.get_edgecolors().tolist() == [[1, 0, 0, 1]]
    assert saved[1].get_title().startswith("halves")


def test_a_graph_is_numbered_and_the_clique_of_its_reason_is_red():
    edges = [(1, 2), (2, 3), (2, 4), (2, 6), (3, 4), (3, 6), (4, 6), (5, 6)]
    result = cc.solve(reduce("coloring", graph=(6, edges)).instance.problem)
    ax = plot.plot_result(result, plot.new_figure()[1][0])
    assert texts(ax) == [f"{row} (v{row + 1})" for row in range(6)]
    assert [row for row, x in enumerate(ax.texts) if x.get_color() == FAULT] == [1, 2, 3, 5]
    assert notes(ax).startswith("rows 1, 2, 3 and 5 must all be apart")
    assert {"6 cannot-links in conflict", "2 cannot-links"} < set(entries(ax))


def test_links_on_a_line_do_not_overlap_and_neither_do_row_numbers():
    ax = picture(cc.Problem(range(50), 2, [cc.CannotLink([(0, 20), (0, 49)])]), None)
    short, long = (np.diff(x, axis=0)[0] for x in drawn(ax)["2 cannot-links"].get_segments())
    assert short[1] > 0.5 and long[1] == 0
    assert texts(picture(cc.Problem([0, 1, 100], 2), None)) == ["0", "2"]


def test_a_far_outlier_does_not_shrink_the_clusters():
    ax = picture(cc.Problem([*POINTS, [1000, 0]], 2, [cc.Outliers(1)]), [0, 0, 0, 1, -1])
    assert ax.get_xlim()[1] < 20 and "far outliers" in notes(ax)


def test_many_colours_are_named_as_plain_text():
    colors = [rf"$\x{i}$" for i in range(13)]
    assert texts(picture(cc.Problem(range(13), 1, [cc.Chromatic(colors)]), [0] * 13)) == colors


@pytest.mark.parametrize("points", [[0, 0, 0, 0], [0, 0, 0, 5], [[1, 1]] * 3 + [[4, 5]]])
def test_links_between_coinciding_points_can_be_seen(points):
    ax = picture(cc.Problem(points, 2, [cc.MustLink([(0, 1), (1, 2)])]), [0, 0, 0, 1])
    ends = np.concatenate(drawn(ax)["2 must-links"].get_segments())
    assert len(np.unique(ends, axis=0)) == 3 and "coincid" in ax.get_xlabel() + notes(ax)


def test_many_centres_are_smaller_than_the_points():
    ax = picture(cc.Problem(range(200), 100), np.arange(200) // 2)
    assert drawn(ax)["centre"].get_sizes() < ax.collections[0].get_sizes()


@pytest.mark.parametrize(("lows", "panels"), [([0, 9999.9999, 10000], 1), ([0, 5000, 10000], 2)])
def test_bounds_get_a_panel_only_if_they_move(monkeypatch, lows, panels):
    monkeypatch.setattr(pictures, "save_figure", lambda figure, _: saved.extend(figure.axes))
    saved = []
    history = [Progress(9 + i / 99, Fraction(x), Fraction(10000), 0) for i, x in enumerate(lows)]
    pictures.draw_result("a.png", replace(cc.solve(cc.Problem(POINTS, 2)), history=history), None)
    assert len(saved) == panels
    for ax in saved[1:]:
        left, right = ax.get_xlim()
        assert (history[-1].seconds - left) / (right - left) < 0.97


def test_the_formula_can_be_read_from_its_layout():
    layout = reduce("planar-3sat", formula=(2, [[1, -2], [2]])).layout
    ax = plot.plot_layout(layout, None, plot.new_figure()[1][0])
    assert sorted(texts(ax)) == ["+", "+", "C1", "C2", "x1", "x2", "−"]
    assert " ".join(notes(ax).split()).startswith("C1: x1 ∨ ¬x2 C2: x2")
    minus = ax.texts[texts(ax).index("−")].get_position()
    assert Path(layout.circuits[2]).contains_point(minus)


def test_a_comparison_rings_only_the_points_that_move():
    axes = plot.new_figure(2)[1]
    plot.plot_comparison(cc.Problem(POINTS, 2), [1, 0, 0, 1], [0, 0, 0, 1], axes)
    assert drawn(axes[1])["1 differ"].get_offsets().tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("shift", "scale"), [(0, 1), (10**30, 1), (0, 10**400), (1, Fraction(1, 10**400))], ids="abcd"
)
def test_a_flat_triangle_keeps_its_shape_at_any_magnitude(shift, scale):
    rows = [[shift + scale * x for x in row] for row in ([0, 0, 0], [3, 0, 0], [0, 0, 4])]
    distances = [[scale * x for x in row] for row in ([0, 3, 4], [3, 0, 5], [4, 5, 0])]
    for view in (project(rational_matrix(rows)), project(rational_matrix(distances), None, True)):
        sides = np.linalg.norm(view.xy - np.roll(view.xy, -1, axis=0), axis=1)
        assert np.allclose(sides / sides[0], [1, 5 / 3, 4 / 3])


def test_curves_end_at_the_optima():
    left, right = plot.new_figure(2)[1]
    plot.plot_bounds(cc.solve(cc.Problem(POINTS, 2)), left)
    assert [line.get_ydata()[-1] for line in left.lines] == [10 / 3, 10 / 3]
    splits = all_sizes(POINTS)
    plot.plot_sizes(splits, right)
    assert list(right.lines[0].get_ydata()) == [float(split.cost) for split in splits]


def test_the_sweep_has_a_frame_for_each_step_and_ends_on_the_optimum(tmp_path):
    points, ax = [[0, 0], [1, 1], [5, 5]], plot.new_figure()[1][0]
    plot.save_animation(plot.animate_sweep(points, 1, ax), tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames == len(list(bitangent_sweep(points, 1))) + 1
    assert ax.get_title().startswith("the optimum: cost 1,")
    assert [x.get_text() for x in ax.get_legend().get_texts()] == [
        "1 point",
        "2 points",
        "bitangent",
        "swapped",
    ]
