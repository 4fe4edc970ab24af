"""The list lower bound: no short list serves every clustering.

A tuple of k centres serves a clustering if its ratio is at most 1 + ε: the clusters' cost at these
centres, over that at their own means. A list algorithm needs such a tuple for every clustering.

Take the km unit vectors, for m = 1/√ε. Every split into k clusters of m costs k(m − 1), so a
constraint can make any of them the optimum. If two splits differ on D points, one tuple serves
both only if D ≤ 2εkm(m − 1). Counting then shows that a list needs 2^Ω(k/√ε) tuples, up to
logarithms in the exponent.

The first four rows try every split for k = 2 and m = 5. The others show that at m = 40 the count
is over 2^(km/2). For small m it is lower, which is no conflict: Ω speaks only of large m.
The talk gives only the order of growth; the instance and the 1/2 are not in it.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from ccexact.audit.lemmas import list_property
from ccexact.generate import generate
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.points import centroid, cost_at, members
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import BHATTACHARYA
from ccexact.model.clustering import cost
from ccexact.plot.canvas import COLORS, FAULT, label, legend

SOURCE = BHATTACHARYA
M = 5
EPSILON = Fraction(1, M * M)
SIZES = range(5, 41, 5)


def run(prover: Prover) -> Experiment:
    problem = generate("list-bound", k=2, epsilon=EPSILON).problem
    n, optimum = problem.n, 2 * (M - 1)
    points = [problem.points[i] for i in range(n)]
    splits = [[int(i in rows) for i in range(n)] for rows in combinations(range(n), M)]
    costs = {cost(problem, np.array(split)).high for split in splits}
    base = [members(points, splits[0], c) for c in (0, 1)]
    ratios: dict[int, Fraction] = {}
    served = []
    for split in splits:
        # The tuple that does best for two splits at once is halfway between their means.
        halfway = [centroid(base[c] + members(points, split, c)) for c in (0, 1)]
        differing = sum(a != b for a, b in zip(split, splits[0], strict=True))
        if differing <= M:
            ratios[differing] = sum(map(cost_at, base, halfway)) / Fraction(optimum)
            served += [differing] * bool(list_property(problem, split, [halfway], EPSILON))
    bits = {k: [_list_bits(k, m) for m in SIZES] for k in (2, 3, 4)}
    claims = [
        Claim("the cheapest split costs k(m − 1)", min(costs), "=", optimum),
        Claim("so does the dearest", max(costs), "=", optimum),
        Claim(
            "largest D at which one tuple serves two splits",
            max(served),
            "≤",
            2 * EPSILON * n * (M - 1),
        ),
        Claim("at D = 4 the best tuple's ratio is above 1 + ε", ratios[4], ">", 1 + EPSILON),
        *(
            Claim(
                f"k = {k}: log₂ of the tuples needed is at least km/2",
                x[-1],
                "≥",
                k * SIZES[-1] // 2,
            )
            for k, x in bits.items()
        ),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        ax = axes[0]
        ax.plot(list(ratios), list(map(float, ratios.values())), "o-", label="best shared tuple")
        ax.axhline(float(1 + EPSILON), color=FAULT, label="1 + ε")
        ax.set_xticks(list(ratios))
        label(
            ax, f"one tuple for two splits, k = 2, ε = {EPSILON}", "D: points that differ", "ratio"
        )
        legend(ax)
        ax = axes[1]
        for (k, heights), color in zip(bits.items(), COLORS, strict=False):
            ax.plot(SIZES, heights, ".-", color=color, label=f"k = {k}")
            ax.plot(SIZES, [k * m / 2 for m in SIZES], ":", color=color)
        label(ax, "no list is shorter", "m = 1/√ε", "log₂ of the length")
        legend(ax, ["solid: proved; dotted: km/2, which it passes only as m grows"])

    return Experiment(claims, 2, draw)


def _list_bits(k: int, m: int) -> int:
    known = generate("list-bound", k=k, epsilon=Fraction(1, m * m)).known
    return int(known["list_size"]).bit_length() - 1
