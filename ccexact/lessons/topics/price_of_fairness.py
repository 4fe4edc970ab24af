"""The price of fairness has no bound.

Each point belongs to a group. A clustering is fair if every cluster has about the same mix of
groups as the whole input. With the tolerance δ, a group with the share p of all points must have
from (1 − δ)·p to p/(1 − δ) of each cluster. The price of fairness is the k-means cost of the best
fair clustering, divided by that of the best clustering of all.

Source: an example made for this lesson
"""

# %%
from fractions import Fraction

delta = Fraction(1, 5)  # The tolerance δ, from 0 to 9/10.
mixed = 1  # The points in each heap that belong to the other heap's group, from 0 to 2.
distance = 30  # The distance between the heaps, from 20 to 1000.
seed = 0  # Draws the heaps.

# %%
from collections.abc import Sequence
from itertools import pairwise
from random import Random

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import (
    COLORS,
    GREY,
    RED,
    Claims,
    finish,
    proved_optimum,
    random_disc,
    rings,
)
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# There are two heaps of five points, and two groups of five. Unless the heaps are well mixed, the
# cheapest two clusters mostly separate the groups, although the cost knows nothing about them.
# The figure calls a group a colour, as the literature does, and shows it by a point's shape.

# %%
rng = Random(seed)
points = random_disc(rng, 5, (0, 0), 9) + random_disc(rng, 5, (distance, 0), 9)
groups = list("a" * (5 - mixed) + "b" * mixed + "b" * (5 - mixed) + "a" * mixed)


def smallest_share(labels: Sequence[int]) -> Fraction:
    """The least share that any group has in any cluster."""
    clusters = [[g for g, c in zip(groups, labels, strict=True) if c == own] for own in (0, 1)]
    return min(Fraction(x.count(group), len(x)) for x in clusters for group in "ab")


free, required = proved_optimum(cc.Problem(points, 2)), (1 - delta) / 2
claims.add(
    "smallest share of a group, without fairness",
    smallest_share(free.labels),
    "<",
    required,
    example=True,
)

# %% [markdown]
# If the heaps themselves are not fair, a fair clustering has to mix them. A larger tolerance allows
# every clustering that a smaller one does, so the price never rises as δ grows.

# %%
tolerances = sorted({delta, *(Fraction(x, 5) for x in range(5))})
optima = {x: proved_optimum(cc.Problem(points, 2, [cc.Fair(groups, x)])) for x in tolerances}
prices = {x: optimum.cost / free.cost for x, optimum in optima.items()}
fair, rises = optima[delta], sum(a < b for a, b in pairwise(prices.values()))
claims.add("smallest share of a group, with fairness", smallest_share(fair.labels), "≥", required)
claims.add("the price of fairness", prices[delta], ">", 1, example=True)
claims.add("times that the price rises as δ grows", rises, "=", 0)

# %% [markdown]
# Four points show that the price has no bound. Put one group at 0 and 1, and the other at D and
# D + 1, where D is the distance. The best clustering costs 1. Each fair cluster needs a point of
# each group, whatever the tolerance, so the best fair clustering costs D².

# %%
line = cc.Problem([0, 1, distance, distance + 1], 2)
fair_line = line.replace(constraints=[cc.Fair(["a", "a", "b", "b"], delta)])
price = proved_optimum(fair_line).cost / proved_optimum(line).cost
claims.add("the price for the four points is D²", price, "=", distance**2)

# %%
panels = 3


def draw(axes: Sequence[Axes]) -> None:
    # These shares allow every clustering, and only tell the picture of the groups.
    unconstrained = cc.Problem(points, 2, [cc.Shares(groups, {"a": (0, 1)})])
    plot_clustering(unconstrained, free.labels, axes[0], title="no constraint")
    plot_clustering(fair.result.problem, fair.labels, axes[1], title=f"fair with δ = {delta}")
    axes[2].plot(list(map(float, prices)), list(map(float, prices.values())), "o", color=COLORS[0])
    rings(axes[2], [(delta, prices[delta])], RED, f"δ = {delta}")
    axes[2].axhline(1, color=GREY, lw=1, label="no price")
    finish(axes[2], "the price of fairness", "tolerance δ", "fair optimum / optimum")
