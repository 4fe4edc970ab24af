"""Dead ends under cannot-links.

A cannot-link keeps two points in different clusters, and a must-link keeps them in one. Start with
each point alone, and merge clusters until k = 2 are left. A merge is legal if it breaks no link. A
dead end is a partition that breaks no link, but from which legal merges cannot reach k clusters,
although the problem has a solution.

Source: González-Almagro, Constrained Clustering Challenges and Frontiers
"""

# %%
n = 4  # The number of points, from 4 to 6.
seed = 0  # 0 keeps the lesson's own points, and any other seed draws them.

# %%
from collections.abc import Sequence
from itertools import combinations, pairwise, product
from random import Random

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import (
    Claims,
    Point,
    name_points,
    proved_optimum,
    proved_status,
    random_disc,
    squared_distance,
)
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# The points a, b, c, … have the cannot-links a–b, b–c, c–d and so on. Putting them in the two
# clusters by turns keeps every link. We merge the closest clusters that we may. If that joins a and
# d, then b and c fit neither with them nor with each other, and three clusters remain.

# %%
own: list[Point] = [(4, 0), (0, 6), (10, 6), (6, 0), (14, 1), (16, 8)]
points = random_disc(Random(seed), n, (0, 0), 10) if seed else own[:n]
problem = cc.Problem(points, 2, [cc.CannotLink(list(pairwise(range(n))))])
best, greedy = proved_optimum(problem), list(range(n))
for i, j in sorted(
    combinations(range(n), 2), key=lambda x: squared_distance(points[x[0]], points[x[1]])
):
    merged = [greedy[i] if c == greedy[j] else c for c in greedy]
    if len(set(merged)) >= 2 and not cc.infeasibility(problem, merged):
        greedy = merged
claims.add(
    "links that the optimum for k = 2 breaks", cc.infeasibility(problem, best.labels), "=", 0
)
claims.add("links that merging the closest breaks", cc.infeasibility(problem, greedy), "=", 0)
claims.add(
    "merging the closest stops at more than k clusters", len(set(greedy)), ">", 2, example=True
)

# %% [markdown]
# We count the dead ends among all partitions. With must-links alone there are none. COP-k-means,
# which puts each point at the nearest centre that breaks no link, can fall into the same trap.

# %%


def dead_ends(problem: cc.Problem) -> int | None:
    # Each cluster is named after its first point, so that a partition comes up once.
    named = product(*(range(i + 1) for i in range(n)))
    partitions = [x for x in named if all(x[c] == c for c in x) and len(set(x)) >= 2]
    answers = [cc.dead_end(problem, x).dead for x in partitions if not cc.infeasibility(problem, x)]
    return None if None in answers else answers.count(True)


joined = cc.Problem(points, 2, [cc.MustLink([(0, 1)])])
failures = sum(cc.approximate("cop-kmeans", problem, seed=run).labels is None for run in range(20))
claims.add("dead ends among all partitions", dead_ends(problem), ">", 0)
claims.add("dead ends with only the must-link a–b", dead_ends(joined), "=", 0)
claims.add("failures of COP-k-means in 20 runs", failures, ">", 0, example=True)

# %% [markdown]
# What is hard is reaching a given k, which is graph colouring. With any number of clusters allowed,
# cannot-links alone can always be kept, by leaving each point alone.

# %%
triangle = cc.Problem(points, 2, [cc.CannotLink([(0, 1), (1, 2), (0, 2)])])
claims.add("a triangle of cannot-links, k = 2", proved_status(triangle), "=", "infeasible")
claims.add("that triangle with any k", cc.feasible(cc.with_any_k(triangle)).status, "=", "feasible")

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    left = len(set(greedy))
    plot_clustering(problem.replace(k=left), greedy, axes[0])
    axes[0].set_title(
        f"merging the closest: {'a dead end with ' if left > 2 else ''}{left} clusters"
    )
    plot_clustering(problem, best.labels, axes[1], title="the optimum for k = 2")
    for ax in axes:
        name_points(ax, points, "abcdef"[:n])
        ax.margins(0.12)
