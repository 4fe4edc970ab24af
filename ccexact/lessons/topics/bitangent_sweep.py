"""The bitangent sweep visits every cluster that a line cuts off.

Split n points in the plane into clusters of m and n − m, at the least k-means cost. By the lesson
`separation`, the best cluster of m is an m-set: m points that a line cuts off. There are only
O(n·m^(1/3)) of those, far fewer than all subsets.

Source: Lin, Size constrained clustering problems in fixed dimension
"""

# %%
n = 13  # The number of points, from 7 to 13.
m = 5  # The size of the cluster that is cut off, from 1 to 6.
seed = 0  # Draws the points.

# %%
from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import combinations, permutations
from random import Random

from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import (
    BLACK,
    COLORS,
    RED,
    Claims,
    cost_at,
    finish,
    members,
    proved_optimum,
    rings,
)
from ccexact.plot import animate_sweep, plot_clustering, plot_sizes

claims = Claims()

# %% [markdown]
# Our points lie on a parabola modulo the prime 13, so no three are in line. We first list the
# m-sets slowly, by trying the line through each two points.

# %%
rng = Random(seed)
square, linear = rng.randint(1, 12), rng.randint(0, 12)
points = [(x, (square * x * x + linear * x) % 13) for x in range(n)]

m_sets = set()
for (i, (a, b)), (_, (c, d)) in permutations(enumerate(points), 2):
    left = {j for j, (x, y) in enumerate(points) if (c - a) * (y - b) > (d - b) * (x - a)}
    if len(left) == m - 1:
        m_sets.add(frozenset({i, *left}))
len(m_sets)

# %% [markdown]
# The sweep turns the line until it touches the convex hulls of both sides. It is then a bitangent.
# The sweep swaps the two points that it touches, updates the cost, and turns on. One full turn
# meets every m-set once. For comparison, we also price every subset of m points.

# %%


def cost(rows: Collection[int]) -> Fraction:
    return sum(map(cost_at, members(points, [i in rows for i in range(n)])), Fraction(0))


steps = list(cc.bitangent_sweep(points, m))
visited = [frozenset(steps[0].entering)]
for step in steps[1:]:
    visited.append(visited[-1].difference(step.leaving).union(step.entering))
priced = sum(step.cost == cost(rows) for step, rows in zip(steps, visited, strict=True))
at = min(range(1, len(steps)), key=lambda i: steps[i].cost)
least = min(map(cost, combinations(range(n), m)))
claims.add("the sweep meets all the m-sets", len(m_sets.intersection(visited)), "=", len(m_sets))
claims.add("one turn has as many swaps as there are m-sets", len(steps) - 1, "=", len(m_sets))
claims.add("the cost is exact at the start and after each swap", priced, "=", len(steps))
claims.add("the least cost met is the least of all subsets", steps[at].cost, "=", least)

# %% [markdown]
# Turning a line about each point in turn gives the best split for every m up to n/2 at once. The
# source calls this problem Full 2-RCC. We compare each split with a proved optimum. On the command
# line, `--plot sweep.gif` animates the sweep.

# %%


def split_problem(size: int) -> cc.Problem:
    return cc.Problem(points, 2, [cc.Sizes([size, n - size])])


splits = cc.all_sizes(points)
agreeing = sum(x.cost == proved_optimum(split_problem(x.size)).cost for x in splits)
claims.add("values of m for which Full 2-RCC finds the optimum", agreeing, "=", n // 2)

# %%
panels = 3


def draw(axes: Sequence[Axes]) -> None:
    labels = [int(i not in visited[at]) for i in range(n)]
    plot_clustering(split_problem(m), labels, axes[0], title=f"after swap {at}")
    pair = [points[i] for i in (*steps[at].entering, *steps[at].leaving)]
    axes[0].axline(pair[0], pair[1], color=RED, lw=1, label="bitangent")
    rings(axes[0], pair, BLACK, "swapped")
    finish(axes[0], axes[0].get_title())
    axes[1].plot([float(step.cost) for step in steps], ".-", color=COLORS[0], label="m-sets")
    axes[1].axhline(float(least), color=RED, lw=1, label="best of all subsets")
    axes[1].locator_params("x", integer=True)
    finish(axes[1], f"one turn of the line, m = {m}", "swap", "cost")
    plot_sizes(splits, axes[2])
    axes[2].set_title("Full 2-RCC: the optimum for each size")


def animate(ax: Axes) -> FuncAnimation:
    return animate_sweep(points, m, ax)
