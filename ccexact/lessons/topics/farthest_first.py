"""Farthest-first is within a factor of 2, and no better.

k-center chooses k of the points as centres, so that the radius is least. The radius is the largest
distance from a point to its nearest centre. Farthest-first, which is Gonzalez's algorithm, starts
from any point and keeps adding the point that is farthest from the centres so far.

Distances are square roots, so we compare their squares, which are exact.

Source: The Geomblog, Large-Data Clustering Part I: Clusters of clusters
"""

# %%
n = 30  # The number of points, from 10 to 200.
k = 3  # The number of centres, from 2 to 8.
seed = 0  # Draws the points and the first centre.

# %%
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from random import Random

from matplotlib.axes import Axes
from matplotlib.patches import Circle

import ccexact as cc
from ccexact.lessons import (
    BLACK,
    COLORS,
    RED,
    Claims,
    Point,
    dots,
    finish,
    name_points,
    proved_optimum,
    random_disc,
    rings,
    squared_distance,
)

claims = Claims()


def squared_radius(points: Sequence[Point], centers: Sequence[int]) -> Fraction:
    return max(min(squared_distance(x, points[c]) for c in centers) for x in points)


# %% [markdown]
# Let the algorithm end with the radius r. Each centre was the farthest point when it was chosen,
# so it is at least r from the earlier ones. The k centres and the point that is now farthest are
# therefore k + 1 points that are all at least r apart. Such points are called a witness.

# %%
points = random_disc(Random(seed), n, (0, 0), 50)
problem = cc.Problem(points, k, objective="kcenter")
run = cc.approximate("gonzalez", problem, seed=seed)
centers, witness = run.details["center_rows"], run.details["witness"]
reached = squared_radius(points, centers)
apart = min(squared_distance(points[i], points[j]) for i, j in combinations(witness, 2))
claims.add("(least distance within the witness)² is at least r²", apart, "≥", reached)

# %% [markdown]
# Any k centres must serve two points of the witness from the same centre. By the triangle
# inequality, one of the two is at least r/2 from it. So the optimal radius is at least r/2, and the
# algorithm has proved its own factor of 2 without knowing the optimum. We compute that to compare.

# %%
optimal_centers = proved_optimum(problem).result.sites or []
least = squared_radius(points, optimal_centers)
claims.add("(optimal radius)² is at least (r/2)²", least, "≥", reached / 4)
claims.add(
    "farthest-first misses the optimum: (r / optimum)²", reached / least, ">", 1, example=True
)

# %% [markdown]
# The factor cannot be improved. Put k triples on a line, with the points of each 1 apart. Their
# middles give the radius 1. But wherever farthest-first starts, it takes one centre in each triple,
# and its second is an end of the line. So its radius is 2.

# %%
line: list[Point] = [(10 * triple + step, 0) for triple in range(k) for step in range(3)]
tight = cc.Problem(line, k, objective="kcenter")
ends = cc.approximate("gonzalez", tight, seed=seed).details["center_rows"]
ratio = squared_radius(line, ends) / proved_optimum(tight).cost ** 2
claims.add("triples on a line: (r / optimum)²", ratio, "=", 4)

# %%
panels = 3


def draw_cover(ax: Axes, places: Sequence[Point], rows: Sequence[int], title: str) -> None:
    radius = float(squared_radius(places, rows)) ** 0.5
    for x, y in (places[i] for i in rows):
        ax.add_patch(Circle((float(x), float(y)), radius, color=COLORS[0], alpha=0.1))
    dots(ax, places, COLORS[0], "points", s=14)
    rings(ax, [places[i] for i in rows], BLACK, "centres")
    finish(ax, f"{title}: radius {radius:.4g}")


def draw(axes: Sequence[Axes]) -> None:
    dots(axes[0], [points[witness[-1]]], RED, "the farthest point", marker="*", s=150, zorder=4)
    name_points(axes[0], [points[i] for i in witness], range(1, k + 2))
    draw_cover(axes[0], points, centers, "farthest-first, in its order")
    draw_cover(axes[1], points, optimal_centers, "the optimum")
    axes[1].update_datalim(axes[0].dataLim.corners())
    axes[0].update_datalim(axes[1].dataLim.corners())
    draw_cover(axes[2], line, ends, "farthest-first on the triples")
