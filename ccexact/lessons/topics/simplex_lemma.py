"""The Simplex Lemma finds a mean from the means of its parts.

A set with the mean o and the variance δ² is split into j parts. We know the means of the parts, but
not their sizes. Those means are the vertices of a simplex. The lemma says that for an accuracy ε,
a grid of O((8j/ε)^j) points in the simplex has a point τ within √ε·δ of o, in any dimension.

Source: Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property
"""

# %%
from fractions import Fraction

epsilon = Fraction(1, 8)  # The accuracy ε, from 1/32 to 1.
dimensions = 100  # The dimension of the second input, from 3 to 200.
seed = 2  # Draws the points.

# %%
from collections.abc import Sequence
from random import Random

import numpy as np
from matplotlib.axes import Axes

from ccexact.approx import simplex_grid
from ccexact.audit.lemmas import Finding, approximate_simplex_lemma, simplex_lemma
from ccexact.lessons import (
    BLACK,
    COLORS,
    GREY,
    RED,
    Claims,
    centroid,
    dots,
    finish,
    random_disc,
    rings,
)

claims = Claims()

# %% [markdown]
# Here 49 points in the plane form j = 3 parts. Our grid holds the means of all multisets of ⌈1/ε⌉
# vertices, and is far smaller than the lemma allows. To see why it works, draw that many vertices
# at random, each with its part's share of the points. Their mean misses o by at most ε·δ² in
# expected squared distance, so some multiset does that well.

# %%
rng = Random(seed)
parts = [
    random_disc(rng, count, at, 11) for count, at in ((29, (0, 0)), (13, (26, 2)), (7, (10, 22)))
]
points = [x for part in parts for x in part]
labels = [c for c, part in enumerate(parts) for _ in part]


def error(finding: Finding) -> Fraction:
    """‖τ − o‖²/δ², for the grid point τ that is nearest to o."""
    return Fraction(finding.details["squared_error"] / finding.details["variance"])


plane = simplex_lemma(points, labels, epsilon)
grid_size = plane.details["grid_size"]
errors = {n: error(simplex_lemma(points, labels, Fraction(1, n))) for n in range(1, 25)}
claims.add("‖τ − o‖²/δ² is at most ε", error(plane), "≤", epsilon)
claims.add(
    "so it is for each ε = 1, 1/2, …, 1/24", sum(x * n <= 1 for n, x in errors.items()), "=", 24
)
claims.add("the grid has at most (8j/ε)^j points", grid_size, "≤", (24 / epsilon) ** 3)

# %% [markdown]
# The grid depends only on j and ε. We give the points more coordinates, at random, and it does not
# grow.

# %%
noisy = [(*x, *(rng.randrange(20) for _ in range(dimensions - 2))) for x in points]
high = simplex_lemma(noisy, labels, epsilon)
claims.add(
    f"in {dimensions} dimensions it has just as many", high.details["grid_size"], "=", grid_size
)
claims.add(f"in {dimensions} dimensions ‖τ − o‖²/δ² is at most ε", error(high), "≤", epsilon)

# %% [markdown]
# An algorithm knows each vertex only to within some distance L. The source then allows (1 + ε)·L
# more. With our grid, every point moves by at most L, so L is enough.

# %%
means = list(map(centroid, parts))
moved = approximate_simplex_lemma(points, labels, [(x + 3, y - 4) for x, y in means], epsilon)
claims.add("‖τ − o‖ ≤ √ε·δ + L with vertices off by L = 5", moved.verdict, "=", "holds")

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    ax, found = axes[0], plane.details
    for part, color in zip(parts, COLORS, strict=False):
        dots(ax, part, color, f"part of {len(part)}", alpha=0.45, linewidths=0)
    ax.fill(*np.array(means, float).T, fill=False, color=GREY)
    dots(ax, list(simplex_grid(means, epsilon)), BLACK, "grid", s=5)
    dots(ax, means, BLACK, "means of the parts", marker="s")
    dots(ax, [found["mean"]], RED, "mean o", marker="+", s=90)
    rings(ax, [found["point"]], BLACK, "nearest grid point τ")
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 100))
    rim = complex(*found["mean"]) + float(epsilon * found["variance"]) ** 0.5 * turn
    ax.plot(rim.real, rim.imag, "--", color=RED, lw=1, label="√ε·δ from o")
    finish(ax, f"three parts, ε = {epsilon}")
    ax = axes[1]
    ax.loglog(list(errors), [1 / n for n in errors], color=RED, label="claimed: at most ε")
    ax.loglog(
        list(errors), list(map(float, errors.values())), ".-", color=COLORS[0], label="obtained"
    )
    finish(ax, "the error of the best grid point", "1/ε", "‖τ − o‖² / δ²")
