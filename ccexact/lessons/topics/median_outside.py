"""A median can lie outside the simplex of its parts' medians.

The mean of a set lies in the simplex of its parts' means. Medians do not behave so. A centre's
cost is here its sum of distances to the points, and the median is the cheapest centre. As in the
talk, one part has five points and the other four, so the simplex is a segment; the coordinates
are ours. A centre's ratio is its cost over that of the median of all nine, and ε = 1/20.

The median is still near: with every point within L of its part's median, it is within L of the
simplex. So a grid on that surrounding region holds a centre with a ratio of at most 1 + ε.

The segment alone gives only a weaker bound, with an added error: an average distance of at most
(1 + ε)(μ + L) + L, where μ is that from the median. Here L is large, so this says little.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from ccexact.approx.grids import simplex_grid
from ccexact.audit.lemmas import median_simplex_lemma
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.drawing import dots, finish_plane, rings
from ccexact.lessons.points import Place, squared
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import DING
from ccexact.model.objectives.kmedian import KMedian
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.radicals import root, root_sum
from ccexact.plot.canvas import COLORS, FAINT, FAULT, INK

SOURCE = DING
# Each part is two segments that cross, so its median is exactly their crossing.
PARTS = ([(-6, 0), (-1, 10), (-7, -2), (-2, 12), (-7, -3)], [(1, 10), (7, -2), (2, 12), (7, -3)])
POINTS = [*PARTS[0], *PARTS[1]]
STEPS = 400
SPACING = 4
EPSILON = Fraction(1, 20)


def run(prover: Prover) -> Experiment:
    problem, objective = Problem(POINTS, 1, objective="kmedian"), KMedian()
    labels = np.repeat([0, 1], list(map(len, PARTS)))
    ends = [objective.center(problem, np.flatnonzero(labels == c)) for c in (0, 1)]
    median, best = objective.center(problem, np.arange(problem.n)), prover.optimum(problem)
    # The cost changes by at most n for each unit moved, which covers the gaps between the steps.
    between = problem.n * root(squared(*ends)).high / (2 * STEPS)
    on_segment = min(_cost(x).low for x in simplex_grid(ends, Fraction(1, STEPS))) - between
    lemma = median_simplex_lemma(POINTS, labels, EPSILON)
    reach = math.ceil(root(lemma.details["squared_slack"]).high)
    sides = [
        range(math.floor(min(x)) - reach, math.ceil(max(x)) + reach + 1, SPACING)
        for x in zip(*ends, strict=True)
    ]
    grid = list(product(*sides))
    chosen = min(grid, key=lambda x: _cost(x).high)
    ratio = _cost(chosen).high / best.low
    claims = [
        Claim("all of the segment costs more than the median", on_segment, ">", best.high),
        Claim(
            "all of the segment has a ratio above 1 + ε", on_segment / best.high, ">", 1 + EPSILON
        ),
        Claim("a surrounding grid has a ratio of at most 1 + ε", ratio, "≤", 1 + EPSILON),
        Claim("the weaker bound, for the segment alone", lemma.verdict, "=", "holds"),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        [ax] = axes
        x, y = np.meshgrid(*[np.linspace(-17, 19, 200)] * 2)
        costs = sum(np.hypot(x - a, y - b) for a, b in POINTS)
        levels = float(best.high) * np.array([1.01, 1.05, 1.2, 1.5])
        ax.contour(x, y, costs, levels, colors=FAINT, linewidths=0.6)
        dots(ax, grid, FAINT, "surrounding grid", s=4)
        for part, color in zip(PARTS, COLORS, strict=False):
            dots(ax, part, color, f"part of {len(part)}")
        ax.plot(*np.array(ends, float).T, "s-", color=INK, mfc="none", ms=9, label="simplex")
        dots(ax, [median], FAULT, "median of all", marker="*", s=110)
        rings(ax, [chosen], INK, "best grid point")
        finish_plane(ax, "the median is off the simplex (contours: cost)")

    return Experiment(claims, 1, draw)


def _cost(center: Place) -> Enclosure:
    return root_sum([(1, squared(x, center)) for x in POINTS], 40)
