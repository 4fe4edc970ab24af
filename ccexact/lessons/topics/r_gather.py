"""r-gather loses locality.

In a k-means optimum every point is in the cluster of its nearest centre. That is called locality.
r-gather asks that each cluster have at least r points, as when no group of people may be small
enough to identify its members. Here k = 2, with 32 points in one heap and 10 in another.

Source: Bhattacharya, Kumar and Jaiswal, Faster Algorithms for Constrained k-Means Problem
"""

# %%
r = 20  # The least size of a cluster, from 1 to 21.
distance = 34  # How far to the right the small heap lies, from 20 to 200.
seed = 1  # Draws the heaps.

# %%
from collections.abc import Sequence
from random import Random

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.audit.lemmas import locality
from ccexact.lessons import (
    GREY,
    RED,
    Claims,
    centroid,
    finish,
    members,
    proved_optimum,
    random_disc,
    rings,
    squared_distance,
)
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# We prove both optima. If r is larger than the small heap, that heap has to take points that are
# nearer to the other centre.

# %%
rng = Random(seed)
points = random_disc(rng, 32, (0, 0), 12) + random_disc(rng, 10, (distance, 4), 7)
plain, gathered = cc.Problem(points, 2), cc.Problem(points, 2, [cc.MinSize(r)])
free, best = proved_optimum(plain), proved_optimum(gathered)
without, under = locality(plain, free.labels), locality(gathered, best.labels)
claims.add("locality without constraints", without.verdict, "=", "holds")
claims.add(
    f"locality with at least {r} points a cluster", under.verdict, "=", "violated", example=True
)

# %% [markdown]
# Then even the optimal centres do not give the clusters by the rule of the nearest centre. They
# give them only through the partition step, which finds the cheapest assignment to given centres
# that meets the constraint.

# %%
centers = list(map(centroid, members(points, best.labels)))
nearest = [int(squared_distance(x, centers[1]) < squared_distance(x, centers[0])) for x in points]
strays = [
    x
    for x, c in zip(points, best.labels, strict=True)
    if squared_distance(x, centers[1 - c]) < squared_distance(x, centers[c])
]
smaller, step = min(nearest.count(0), nearest.count(1)), cc.partition(gathered, centers).cost
claims.add("points nearer to the other cluster's centre", len(strays), ">", 0, example=True)
claims.add("smaller size if each point joins its nearest centre", smaller, "<", r, example=True)
claims.add(
    "the partition step's cost equals the optimum", step.value if step else None, "=", best.cost
)

# %% [markdown]
# The source defines locality in other words: points of the same cluster, or mates, are closer to
# each other than to points of other clusters. That can fail even without constraints. We count the
# points that are nearer to some point of the other cluster than to one of their mates.

# %%
heaps = members(points, free.labels)
exceptions = sum(
    min(squared_distance(x, y) for y in heaps[1 - c])
    < max(squared_distance(x, y) for y in heaps[c])
    for x, c in zip(points, free.labels, strict=True)
)
statement = "unconstrained: points nearer a non-mate than a mate"
claims.add(statement, exceptions, "=", 0, erratum=True, example=True)

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    cases = (plain, free, "no constraint"), (gathered, best, f"at least {r} a cluster")
    for ax, (problem, optimum, title) in zip(axes, cases, strict=True):
        plot_clustering(problem, optimum.labels, ax, title=title)
        (a, b), (c, d) = (map(float, centroid(x)) for x in members(points, optimum.labels))
        x, y = (a + c) / 2, (b + d) / 2
        ax.axline(
            (x, y), (x + (d - b) / 100, y + (a - c) / 100), color=GREY, label="Voronoi boundary"
        )
    rings(axes[1], strays, RED, "nearer to the other centre")
    for ax in axes:
        finish(ax, ax.get_title())
