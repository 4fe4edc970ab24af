"""Why D²-sampling needs copies of the centres.

D²-sampling draws a point with a chance in proportion to its squared distance from the centres so
far. The algorithm list-kmeans tries the mean of each small subset of such a sample as the next
centre. Under constraints the sample alone is not enough, and this lesson shows why.

Source: Bhattacharya, Kumar and Jaiswal, Faster Algorithms for Constrained k-Means Problem
"""

# %%
from fractions import Fraction

epsilon = Fraction(1, 4)  # A centre is good if its ratio is at most 1 + ε, for ε from 1/10 to 1.
distance = 80  # The distance between the heaps, from 40 to 200.
draws = 12  # The size of the sample, from 4 to 16.
seed = 3  # Draws the heaps and the sample.

# %%
from collections.abc import Sequence
from itertools import combinations
from random import Random

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.approx import candidate_tuples
from ccexact.audit.lemmas import list_property
from ccexact.lessons import (
    BLACK,
    COLORS,
    GREY,
    RED,
    Claims,
    Point,
    centroid,
    cost_at,
    dots,
    finish,
    members,
    proved_optimum,
    random_disc,
    rings,
    squared_distance,
)

claims = Claims()

# %% [markdown]
# There are 30 points in a heap and 10 far away, and each of two clusters must have at least 20. So
# the second optimal cluster is the far points and ten from the heap. Suppose that we already have
# the first centre. A second centre's ratio is the cost of the optimal clusters at these two
# centres, divided by the optimum.

# %%
rng = Random(seed)
far = random_disc(rng, 10, (distance, 0), 14)
points = random_disc(rng, 30, (0, 0), 5) + far
problem = cc.Problem(points, 2, [cc.MinSize(20)])
best = proved_optimum(problem)
first, second = sorted(members(points, best.labels), key=lambda cluster: far[0] in cluster)
center, target = centroid(first), centroid(second)


def ratio(place: Point) -> Fraction:
    return (cost_at(first) + cost_at(second, place)) / best.cost


# %% [markdown]
# The ten points from the heap are close to the first centre, so they are almost never drawn. Every
# subset of the sample then has its mean among the far points, and no such mean is good.

# %%
all_far = (cost_at(far, center) / cost_at(points, center)) ** draws
# No mean of far points is to the left of them all.
closest = max(min(x for x, _ in far), target[0]), target[1]
claims.add("chance that every draw is a far point", all_far, ">", Fraction(9, 10), example=True)
claims.add(
    "lower bound on the ratio of a mean of far points",
    ratio(closest),
    ">",
    1 + epsilon,
    example=True,
)

# %% [markdown]
# Copies of the first centre, added to the sample, stand in for the points that it misses. We try
# the mean of every subset of four, without and with four copies.

# %%
sample = rng.choices(points, [float(squared_distance(x, center)) for x in points], k=draws)
pools = {"without": sample, "with": sample + [center] * 4}
means = {word: sorted({*map(centroid, combinations(x, 4))}, key=tuple) for word, x in pools.items()}
chosen = {word: min(x, key=lambda m: squared_distance(m, target)) for word, x in means.items()}
claims.add(
    "best ratio in one sample, without copies",
    ratio(chosen["without"]),
    ">",
    1 + epsilon,
    example=True,
)
claims.add(
    "best ratio in that sample, with copies", ratio(chosen["with"]), "≤", 1 + epsilon, example=True
)

# %% [markdown]
# The whole algorithm lists pairs of centres in this way. Its theorem needs far larger samples than
# anyone can run, so a good pair in our short list is likely, but not promised.

# %%
tuples = candidate_tuples("list-kmeans", problem, epsilon=epsilon, seed=seed)
listed = list_property(problem, best.labels, tuples, epsilon)
claims.add("list-kmeans lists a good pair of centres", listed.verdict, "=", "holds", example=True)

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    for ax, word in zip(axes, pools, strict=True):
        dots(ax, means[word], GREY, "means of subsets", s=4, zorder=1)
        dots(ax, first, COLORS[0], "first cluster", s=12)
        dots(ax, second, COLORS[1], "second cluster", s=12)
        dots(ax, sample, BLACK, "drawn", s=50, facecolors="none", linewidths=0.6)
        dots(ax, [center, target], BLACK, "optimal centres", marker="+", s=130)
        rings(ax, [chosen[word]], RED, "best mean")
        finish(ax, f"{word} copies: ratio {float(ratio(chosen[word])):.6g}")
