"""The published optima of Iris, as exact fractions.

Iris is 150 flowers with four measurements each, by E. Anderson, published by R. A. Fisher in 1936.
Its k-means optimum is the least sum of squared distances to the means of k clusters. Published
optima are decimals from floating-point solvers. Here each one is proved in exact arithmetic, its
certificate is checked, and the fraction must round to the published decimal.

The first run is slower, since it also compiles the solver.

Source: Gallagher, Euclidean Sum of Squares Clustering Problems; the README of cc-sos-sdp
"""

# %%
k = 10  # The largest number of clusters, from 2 to 10.
seed = 0  # Seeds the solver's heuristics. The optima do not depend on it.

# %%
from collections.abc import Sequence
from decimal import Decimal

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import COLORS, RED, Claims, finish, proved_optimum
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# The value for three clusters of equal size is from the solver cc-sos-sdp.

# %%
points = cc.read_table(cc.example("iris.csv")).points()
equal = cc.Problem(points, 3, [cc.Sizes([50, 50, 50])])
best = proved_optimum(equal, seed=seed)
claims.add("optimum for three clusters of 50", best.cost, "≈", Decimal("81.2778"))

# %% [markdown]
# Gallagher lists the optima without constraints, after du Merle et al. We take ten digits of each.

# %%
published = {
    2: Decimal("152.3479518"),
    3: Decimal("78.85144143"),
    4: Decimal("57.22847321"),
    5: Decimal("46.44618205"),
    6: Decimal("39.03998725"),
    7: Decimal("34.29822967"),
    8: Decimal("29.98894395"),
    9: Decimal("27.78609242"),
    10: Decimal("25.83405482"),
}
costs = {}
for count in range(2, k + 1):
    costs[count] = proved_optimum(cc.Problem(points, count), seed=seed).cost
    claims.add(f"optimum for k = {count}", costs[count], "≈", published[count])
claims

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    plot_clustering(equal, best.labels, axes[0], title="three clusters of 50")
    ax, decimals = axes[1], [float(published[count]) for count in costs]
    ax.plot(list(costs), decimals, "o", color=RED, mfc="none", ms=11, label="published")
    ax.plot(list(costs), list(map(float, costs.values())), ".-", color=COLORS[0], label="proved")
    ax.set_xticks(list(costs))
    finish(ax, "the optimum for each k", "k", "cost")
