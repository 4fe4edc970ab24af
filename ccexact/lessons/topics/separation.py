"""The separation property: a curve parts the two clusters of an optimum.

A cluster here costs the sum of ‖x − c‖^p in the p-norm, and its centroid is the cheapest c. When
the sizes of the clusters are fixed, points need not be at their nearest centroid. But an optimum
still has a simple shape, and fast exact algorithms rest on it.

Source: Lin, Size constrained clustering problems in fixed dimension
"""

# %%
n = 11  # The number of points, from 6 to 13.
size = 4  # The size of one of the two clusters, from 1 to 5.
powers = [2, 3, 4]  # The values of p: up to 4 numbers from 2 to 6.
seed = 5  # Draws the points.

# %%
from collections.abc import Sequence
from random import Random

import numpy as np
from matplotlib.axes import Axes

import ccexact as cc
from ccexact.audit.lemmas import separation, string_property
from ccexact.lessons import RED, Claims, finish, proved_optimum, random_disc
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# Let a and b be the two centroids. The value ‖x − a‖^p − ‖x − b‖^p is lower on the first cluster
# than on the second, since otherwise a swap of two points would save cost. So a level curve of
# that value parts the clusters. For p = 2 it is a straight line.

# %%
points, sizes = random_disc(Random(seed), n, (0, 0), 20), [cc.Sizes([size, n - size])]
problems = {p: cc.Problem(points, 2, sizes, cc.PNorm(p)) for p in powers}
optima = {p: proved_optimum(problem) for p, problem in problems.items()}
for p, problem in problems.items():
    found = separation(problem, optima[p].labels)
    claims.add(f"a curve separates the optimal clusters, p = {p}", found.verdict, "=", "holds")
claims

# %% [markdown]
# For points on a line, this means that the clusters are intervals. That is the string property.

# %%
line = cc.Problem([x for x, _ in points], 2, sizes)
found = string_property(line, proved_optimum(line).labels)
claims.add("on a line, the optimal clusters are intervals", found.verdict, "=", "holds")

# %% [markdown]
# The source states strict inequalities. They fail when the sizes force equal points apart, as when
# the numbers 0, 0, 0, 1 are split into two pairs.

# %%
twins = cc.Problem([0, 0, 0, 1], 2, [cc.Sizes([2, 2])])
split = proved_optimum(twins).labels
strict, weak = separation(twins, split), separation(twins, split, strict=False)
claims.add("{0, 0} and {0, 1} are strictly separated", strict.verdict, "=", "holds", erratum=True)
claims.add("they are separated if ties are allowed", weak.verdict, "=", "holds")

# %%
panels = len(problems)


def draw(axes: Sequence[Axes]) -> None:
    mesh = np.stack(np.meshgrid(*[np.linspace(-60, 60, 300)] * 2), axis=-1)
    for ax, (p, optimum) in zip(axes, optima.items(), strict=True):
        plot_clustering(problems[p], optimum.labels, ax, title=f"p = {p}")
        a, b = np.array(optimum.result.centers, float)
        own, field = (
            (abs(x - a) ** p - abs(x - b) ** p).sum(axis=-1) for x in (np.array(points), mesh)
        )
        first = np.equal(optimum.labels, 0)
        level = (own[first].max() + own[~first].min()) / 2
        # The frame stays that of the points, and the curve runs beyond it.
        frame = ax.dataLim.frozen()
        ax.contour(*mesh.transpose(2, 0, 1), field, [level], colors=RED, linestyles="solid")
        ax.dataLim.set(frame)
        ax.autoscale()
        ax.plot([], [], color=RED, label="separating curve")
        finish(ax, ax.get_title())
