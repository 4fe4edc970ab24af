"""A median can lie outside the simplex of its parts' medians.

The mean of a set lies in the simplex whose vertices are the means of its parts. Medians do not
behave so. A centre's cost is here its sum of distances to the points, and the median is the
cheapest centre. A centre's ratio is its cost divided by that of the median.

Source: Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property
"""

# %%
from fractions import Fraction

epsilon = Fraction(1, 20)  # A centre is good if its ratio is at most 1 + ε, for ε from 1/100 to 1.
spacing = 4  # The distance between neighbours in the grid, from 2 to 8.
seed = 0  # Draws the lengths of the parts' arms.

# %%
import math
from collections.abc import Sequence
from itertools import product
from random import Random

import numpy as np
from matplotlib.axes import Axes

import ccexact as cc
from ccexact.audit.lemmas import median_simplex_lemma
from ccexact.lessons import (
    BLACK,
    COLORS,
    GREY,
    RED,
    Claims,
    Point,
    dots,
    finish,
    proved_optimum,
    rings,
    square_root,
    squared_distance,
)

claims = Claims()

# %% [markdown]
# One part has five points and the other four, so the simplex is a segment. Four points of each part
# are the ends of two lines that cross, and the part's median is exactly their crossing. The fifth
# point of the first part lies on that crossing.

# %%
rng = Random(seed)
ends: list[Point] = [(-6, 0), (6, 0)]
parts: list[list[Point]] = [[ends[0]], []]
for part, side in zip(parts, (-1, 1), strict=True):
    for slope in 2, 3:
        part += [(side * (6 - t), slope * t) for t in (-1, rng.randint(3, 5))]
points = parts[0] + parts[1]


def cost(center: Point) -> cc.Enclosure:
    """Two close rationals, `low` and `high`, around a sum of square roots."""
    return sum((square_root(squared_distance(x, center)) for x in points), cc.Enclosure.of(0))


# %% [markdown]
# To bound the cost on the whole segment, we price it in steps of 1/20. A move changes each of the
# nine distances by at most its own length, which covers the gaps between the steps.

# %%
best = proved_optimum(cc.Problem(points, 1, objective="kmedian"))
on_segment = min(cost((Fraction(x, 20), 0)).low for x in range(-120, 121)) - Fraction(9, 40)
least_ratio = on_segment / best.cost
claims.add(
    "all of the segment costs more than the median", on_segment, ">", best.cost, example=True
)
claims.add(
    "all of the segment has a ratio above 1 + ε", least_ratio, ">", 1 + epsilon, example=True
)

# %% [markdown]
# The median is still near. If every point is within L of its part's median, the median of all is
# within L of the simplex. A grid on that surrounding region has a point within spacing/√2 of the
# median, so a grid that is fine enough holds a good centre.

# %%
farthest = max(
    squared_distance(x, end) for part, end in zip(parts, ends, strict=True) for x in part
)
reach = math.ceil(square_root(farthest).high)
grid = list(
    product(
        range(-6 - reach, 6 + reach + spacing, spacing), range(-reach, reach + spacing, spacing)
    )
)
chosen = min(grid, key=lambda x: cost(x).high)
excess, ratio = cost(chosen).high - best.lower_bound, cost(chosen).high / best.lower_bound
allowed = 9 * square_root(Fraction(spacing**2, 2)).low
claims.add("the best grid point's excess cost is at most 9·spacing/√2", excess, "≤", allowed)
claims.add("its ratio is at most 1 + ε", ratio, "≤", 1 + epsilon, example=True)

# %% [markdown]
# The segment alone gives only a weaker bound, with an added error: an average distance of at most
# (1 + ε)(μ + L) + L, where μ is that from the median. Here L is large, so this says little.

# %%
weaker = median_simplex_lemma(points, [0] * 5 + [1] * 4, epsilon, anchors=ends)
claims.add("the weaker bound, for the segment alone", weaker.verdict, "=", "holds")

# %%
panels = 1


def draw(axes: Sequence[Axes]) -> None:
    [ax] = axes
    x, y = np.meshgrid(np.linspace(-14, 14, 200), np.linspace(-10, 16, 200))
    ratios = sum(np.hypot(x - float(a), y - float(b)) for a, b in points) / float(best.cost)
    ax.contour(x, y, ratios, [1.05, 1.2, 1.5], colors=GREY, linewidths=0.6)
    ax.plot([], [], color=GREY, lw=0.6, label="ratios 1.05, 1.2 and 1.5")
    dots(ax, grid, GREY, "surrounding grid", s=4)
    for part, color in zip(parts, COLORS, strict=False):
        dots(ax, part, color, f"part of {len(part)}")
    ax.plot(*np.array(ends, float).T, "s-", color=BLACK, mfc="none", ms=9, label="simplex")
    dots(ax, best.result.centers or [], RED, "median of all", marker="*", s=110)
    rings(ax, [chosen], BLACK, "best grid point")
    finish(ax, "the median of all, and the simplex of the parts")
