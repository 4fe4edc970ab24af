"""How bad Lloyd's algorithm can be, and what k-means++ guarantees.

k-means asks for k clusters with the least sum of squared distances to their means. Lloyd's
algorithm starts from k centres, gives each point to the nearest, moves each centre to the mean of
its points, and repeats until nothing changes. No step raises the cost, but it can stop far above
the optimum. A ratio is a cost divided by the optimum.

Source: Arthur and Vassilvitskii, k-means++: The Advantages of Careful Seeding
"""

# %%
width = 10  # The rectangle's width, from 2 to 1000000.
k = 3  # The number of heaps and of clusters in the second input, from 2 to 4.
size = 3  # The number of points in each heap, from 2 to 3.
distance = 30  # The distance between neighbouring heaps, from 10 to 1000.
seed = 0  # Draws the heaps.

# %%
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import combinations
from random import Random

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import (
    COLORS,
    RED,
    Claims,
    Point,
    cost_at,
    finish,
    lloyd,
    members,
    proved_optimum,
    random_disc,
    rings,
    squared_distance,
)
from ccexact.plot import plot_clustering

claims = Claims()

# %% [markdown]
# Take the corners of a rectangle of height 1, and two clusters. In the optimum, each short side is
# a cluster. But from two centres on the same short side, Lloyd's algorithm makes each long side a
# cluster, and stays there. The ratio is then the square of the width, so it has no bound.

# %%
corners: list[Point] = [(0, 0), (0, 1), (width, 0), (width, 1)]
rectangle = cc.Problem(corners, 2)
best, stuck = proved_optimum(rectangle), lloyd(corners, corners[:2])
stuck_ratio = sum(map(cost_at, members(corners, stuck))) / best.cost
claims.add("rectangle: the ratio from a bad start is width²", stuck_ratio, "=", width**2)

# %% [markdown]
# The usual start takes k of the points uniformly at random. k-means++ takes only the first one
# so. It draws each further point with a chance in proportion to its squared distance from the
# nearest centre so far. We list every start with its exact chance, so nothing here is sampled.

# %%
Chances = dict[tuple[Point, ...], Fraction]


def uniform_starts(points: Sequence[Point], count: int) -> Chances:
    starts = list(combinations(sorted(points, key=tuple), count))
    return dict.fromkeys(starts, Fraction(1, len(starts)))


def paid(points: Sequence[Point], centers: Sequence[Point]) -> list[Fraction]:
    return [min(squared_distance(x, center) for center in centers) for x in points]


def careful_starts(points: Sequence[Point], count: int) -> Chances:
    if count == 1:
        return uniform_starts(points, 1)
    chances: Chances = defaultdict(Fraction)
    for centers, chance in careful_starts(points, count - 1).items():
        weights = paid(points, centers)
        for x, weight in zip(points, weights, strict=True):
            if weight:
                chances[tuple(sorted([*centers, x], key=tuple))] += chance * weight / sum(weights)
    return chances


def final_ratios(
    points: Sequence[Point], count: int, optimum: Fraction
) -> dict[tuple[Point, ...], Fraction]:
    """The ratio at which Lloyd's algorithm ends, from each start."""
    return {
        start: sum(map(cost_at, members(points, lloyd(points, start)))) / optimum
        for start in uniform_starts(points, count)
    }


def expected(chances: Chances, values: dict[tuple[Point, ...], Fraction]) -> Fraction:
    return sum((chance * values[start] for start, chance in chances.items()), Fraction(0))


# %% [markdown]
# On the rectangle, two of the six uniform starts are bad, so even the expected ratio has no
# bound. k-means++ picks the near corner with a chance of only 1/(2·width² + 2), which keeps the
# expected ratio below 3/2.

# %%
ends = final_ratios(corners, 2, best.cost)
by_chance, by_care = (
    expected(uniform_starts(corners, 2), ends),
    expected(careful_starts(corners, 2), ends),
)
claims.add(
    "rectangle: expected ratio from a uniform start", by_chance, "=", Fraction(width**2 + 2, 3)
)
claims.add("rectangle: expected ratio from k-means++", by_care, "<", Fraction(3, 2))

# %% [markdown]
# Arthur and Vassilvitskii prove that on any input, the k-means++ start alone has an expected ratio
# of at most 8(ln k + 2). Lloyd's steps can only improve on it. We test that on k random heaps. The
# promise is about the average: an unlucky run can still end far above the optimum.

# %%
rng = Random(seed)
points = [x for heap in range(k) for x in random_disc(rng, size, (heap * distance, 0), 4)]
optimum = proved_optimum(cc.Problem(points, k)).cost
uniform, careful = uniform_starts(points, k), careful_starts(points, k)
before = {start: sum(paid(points, start)) / optimum for start in careful}
after = final_ratios(points, k, optimum)
# The logarithm is rounded down, so that the bound errs against the theorem.
bound = 8 * (Fraction(Decimal(k).ln().next_minus()) + 2)
at_start, at_end = expected(careful, before), expected(careful, after)
claims.add("heaps: the chances of all k-means++ starts add up to 1", sum(careful.values()), "=", 1)
claims.add("heaps: expected ratio of the k-means++ start", at_start, "≤", bound)
claims.add("heaps: Lloyd's steps do not raise it", at_end, "≤", at_start)
claims.add(
    "heaps: a uniform start ends higher", expected(uniform, after), ">", at_end, example=True
)
claims.add(
    "heaps: the worst k-means++ run is not optimal", max(after.values()), ">", 1, example=True
)

# %%
panels = 3


def draw(axes: Sequence[Axes]) -> None:
    plot_clustering(rectangle, stuck, axes[0], title="where Lloyd's algorithm stops")
    rings(axes[0], corners[:2], RED, "the starting centres")
    finish(axes[0], axes[0].get_title())
    plot_clustering(rectangle, best.labels, axes[1], title="the optimum")
    finish(axes[1], axes[1].get_title())
    levels = sorted({Fraction(1), *after.values()})
    for name, chances, color in ("uniform", uniform, COLORS[1]), ("k-means++", careful, COLORS[0]):
        tail = [float(sum(p for x, p in chances.items() if after[x] >= level)) for level in levels]
        text = f"{name} start: expected ratio {float(expected(chances, after)):.4g}"
        axes[2].step(list(map(float, levels)), tail, ".-", where="pre", color=color, label=text)
    axes[2].set_yscale("log")
    finish(
        axes[2], f"{k} heaps: how Lloyd's algorithm ends", "ratio", "chance of this ratio or worse"
    )
