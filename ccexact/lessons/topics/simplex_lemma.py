"""The Simplex Lemma finds a mean from the means of its parts.

A set with mean o and variance δ² is split into j parts, and only their means are known, not their
sizes. Those means are the vertices of a simplex. For an accuracy ε, a grid of O((8j/ε)^j) points
in the simplex has a point τ within √ε·δ of o, in any dimension. If each vertex is known only to
within a distance L, the bound grows by (1 + ε)·L.

Here 49 points in the plane form j = 3 parts, and then get 98 more coordinates. The grid holds the
means of all multisets of ⌈1/ε⌉ vertices. It is rational and far smaller than the talk allows, and
its bound grows by L only. Where a row gives no ε, it is 1/8.
"""

from collections.abc import Sequence
from fractions import Fraction
from random import Random

import numpy as np
from matplotlib.axes import Axes

from ccexact.approx.grids import simplex_grid
from ccexact.audit.lemmas import approximate_simplex_lemma, simplex_lemma
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.drawing import dots, finish_plane, rings
from ccexact.lessons.points import centroid, heap
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import DING
from ccexact.plot.canvas import COLORS, FAINT, FAULT, INK, label, legend

SOURCE = DING
STEPS = range(1, 33)
SHOWN = 8


def run(prover: Prover) -> Experiment:
    rng = Random(2)
    parts = [heap(rng, 29, (0, 0), 11), heap(rng, 13, (26, 2), 11), heap(rng, 7, (10, 22), 11)]
    points = [x for part in parts for x in part]
    labels = [c for c, part in enumerate(parts) for _ in part]
    means, epsilon = list(map(centroid, parts)), Fraction(1, SHOWN)
    found = {n: simplex_lemma(points, labels, Fraction(1, n)).details for n in STEPS}
    errors = {n: x["squared_error"] / x["variance"] for n, x in found.items()}
    noisy = [(*x, *(int(20 * rng.random()) for _ in range(98))) for x in points]
    high = simplex_lemma(noisy, labels, epsilon).details
    moved = approximate_simplex_lemma(points, labels, [(x + 3, y - 4) for x, y in means], epsilon)
    size, high_error = found[SHOWN]["grid_size"], high["squared_error"] / high["variance"]
    claims = [
        *(
            Claim(f"‖τ − o‖²/δ² is at most ε = 1/{n}", errors[n], "≤", Fraction(1, n))
            for n in (2, 8, 32)
        ),
        Claim("the grid has at most (8j/ε)^j points", size, "≤", (24 * SHOWN) ** 3),
        Claim("in 100 dimensions it has just as many", high["grid_size"], "=", size),
        Claim("in 100 dimensions ‖τ − o‖²/δ² is at most ε", high_error, "≤", epsilon),
        Claim("‖τ − o‖ ≤ √ε·δ + L with vertices off by L = 5", moved.verdict, "=", "holds"),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        ax, shown = axes[0], found[SHOWN]
        for part, color in zip(parts, COLORS, strict=False):
            dots(ax, part, color, None, alpha=0.45, linewidths=0)
        ax.fill(*np.array(means, float).T, fill=False, color=FAINT)
        dots(ax, list(simplex_grid(means, epsilon)), INK, "grid", s=5)
        dots(ax, means, INK, "means of the parts", marker="s")
        dots(ax, [shown["mean"]], FAULT, "mean o", marker="+", s=90)
        rings(ax, [shown["point"]], INK, "nearest grid point τ")
        turn = np.exp(1j * np.linspace(0, 2 * np.pi, 100))
        rim = complex(*shown["mean"]) + float(epsilon * shown["variance"]) ** 0.5 * turn
        ax.plot(rim.real, rim.imag, "--", color=FAULT, lw=1, label="√ε·δ from o")
        finish_plane(ax, f"three parts, ε = {epsilon}")
        ax = axes[1]
        ax.loglog(STEPS, [1 / n for n in STEPS], color=FAULT, label="claimed: at most ε")
        ax.loglog(STEPS, list(map(float, errors.values())), ".-", color=COLORS[0], label="obtained")
        label(ax, "the error of the best grid point", "1/ε", "‖τ − o‖² / δ²")
        legend(ax)

    return Experiment(claims, 2, draw)
