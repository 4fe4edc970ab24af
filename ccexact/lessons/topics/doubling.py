"""The doubling algorithm's phases: k-center in one pass, within 8.

Points arrive one at a time, and there is no room to keep them. We want k clusters with a small
largest radius, or a small largest diameter. A ratio is the algorithm's value over the optimum.

The algorithm keeps a distance d and at most k centres that are at least d apart, with every point
so far within 2d of one of them. A point beyond that reach becomes a centre. When there are k + 1
centres, the phase ends: d doubles until some centres are within d of each other, and those merge.

Source: The Geomblog, Large-Data Clustering Part I: Clusters of clusters
"""

# %%
n = 40  # The number of points, from 10 to 200.
k = 3  # The number of clusters, from 2 to 6.
seed = 2  # Draws the stream.

# %%
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from random import Random
from typing import NamedTuple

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
    members,
    proved_optimum,
    rings,
    squared_distance,
)

claims = Claims()

# %% [markdown]
# Our stream spreads out as it goes on, so that d has to grow. The first d is the least distance
# among the first k + 1 points. The algorithm reports the k + 1 centres that ended its last phase.
# Running it again on the points before the last of those gives the phase before, and so on back.

# %%
rng = Random(seed)
points: list[Point] = []
while len(points) < n:
    spread = 8 + 52 * len(points) // n
    point = rng.randint(-spread, spread), rng.randint(-spread, spread)
    if point not in points:
        points.append(point)


class Phase(NamedTuple):
    """A phase at its end, by the rows of its centres and the number of points before that end."""

    squared_d: Fraction
    centers: list[int]
    seen: int


def least_gap(rows: Sequence[int]) -> Fraction:
    """The square of the least distance between these rows."""
    return min(squared_distance(points[i], points[j]) for i, j in combinations(rows, 2))


def run_on(count: int) -> cc.Approximation:
    return cc.approximate("doubling", cc.Problem(points[:count], k, objective="diameter"))


phases: list[Phase] = []
seen = n
details = last = run_on(n).details
centers = last["center_rows"]
while seen > k:
    phases.insert(0, Phase(least_gap(range(k + 1)) * 4 ** details["phases"], centers, seen))
    *centers, seen = details["witness"]
    details = run_on(seen).details

# %% [markdown]
# We check both promises at the end of each phase. The last phase is cut off by the end of the
# stream. Its centres are then filled up to k, so only the promise about the reach applies to them.

# %%
for number, phase in enumerate(phases, 1):
    reach = max(
        min(squared_distance(x, points[c]) for c in phase.centers) for x in points[: phase.seen]
    )
    claims.add(f"phase {number}: (largest radius / d)²", reach / phase.squared_d, "≤", 4)
    if phase.seen < n:
        gap = least_gap([*phase.centers, phase.seen]) / phase.squared_d
        claims.add(f"phase {number}: (least distance between centres / d)²", gap, "≥", 1)
claims

# %% [markdown]
# The k + 1 centres that end a phase are a witness. Any k clusters put two of them together, and so
# have a diameter of at least that phase's d, and a radius of at least d/2. After d doubles, every
# point is within 4 times the old d of a centre. That gives the ratio 8 for both objectives.

# %%
problems = {
    name: cc.Problem(points, k, objective=x)
    for name, x in (("radius", "kcenter"), ("diameter", "diameter"))
}
optima = {name: proved_optimum(problem) for name, problem in problems.items()}


def ratio(algorithm: str, name: str, run: int = 0) -> Fraction:
    cost = cc.approximate(algorithm, problems[name], seed=run).cost_bounds
    assert cost
    return cost.high / optima[name].lower_bound


clusters = members(points, optima["diameter"].labels)
widest = max(squared_distance(*pair) for x in clusters for pair in combinations(x, 2))
claims.add(
    "(optimal diameter)² meets the last witness's bound", widest, "≥", least_gap(last["witness"])
)
claims.add("ratio of the radius", ratio("doubling", "radius"), "≤", 8)
claims.add("ratio of the diameter", ratio("doubling", "diameter"), "≤", 8)

# %% [markdown]
# A random first d, and growth by e in place of 2, improve the ratio to 2e. That holds only in
# expectation, which a few runs cannot prove. What each single run promises is 8.61.

# %%
worst = max(ratio("doubling-random", "diameter", run) for run in range(20))
claims.add("worst ratio of 20 randomised runs", worst, "≤", Fraction(861, 100))

# %%
panels = min(len(phases), 4)


def draw(axes: Sequence[Axes]) -> None:
    """The last four phases, on one scale."""
    for ax, (number, phase) in zip(axes, list(enumerate(phases, 1))[-panels:], strict=True):
        d, centers = float(phase.squared_d) ** 0.5, [points[i] for i in phase.centers]
        for x, y in centers:
            ax.add_patch(Circle((float(x), float(y)), 2 * d, color=COLORS[0], alpha=0.12))
        dots(ax, points[: phase.seen], COLORS[0], "points so far", s=14)
        rings(ax, centers, BLACK, "centres, with reach 2d")
        dots(ax, points[phase.seen : phase.seen + 1], RED, "centre k + 1", marker="*", s=130)
        finish(ax, f"phase {number}: d = {d:.3g}, after {phase.seen} points")
        ax.set(xlim=(-75, 75), ylim=(-75, 75), adjustable="box")
