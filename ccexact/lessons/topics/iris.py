"""The published optima of Iris, as exact fractions.

Iris is 150 flowers with four measurements each, by E. Anderson, published by R. A. Fisher in 1936.
Its k-means optimum is the least sum of squared distances to the means of k clusters. Gallagher
lists these as decimals, after du Merle et al., and we take ten digits. The value for equal sizes
is from the solver cc-sos-sdp. Each optimum is proved here in exact arithmetic, its certificate is
checked, and the fraction must round to the decimal.

The first run also compiles the solver. What the time limit leaves unproved is undecided.
"""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from matplotlib.axes import Axes

from ccexact.io import example, read_table
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.prover import ProvedOptimum, Prover, Unproved
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.problem import Problem
from ccexact.plot import plot_clustering
from ccexact.plot.canvas import COLORS, FAULT, label, legend

SOURCE = "Gallagher, Euclidean Sum of Squares Clustering Problems; the README of cc-sos-sdp"
EQUAL_SIZES = Decimal("81.2778")
PUBLISHED = {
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


def run(prover: Prover) -> Experiment:
    points = read_table(example("iris.csv")).points()
    equal = Problem(points, 3, [Sizes([50, 50, 50])])
    best = prover.optimum(equal)
    optima: dict[int, ProvedOptimum] = {}
    for k in PUBLISHED:
        with suppress(Unproved):
            optima[k] = prover.optimum(Problem(points, k))
    costs = {k: optimum.high for k, optimum in optima.items()}
    claims = [
        Claim("optimum for three clusters of 50", best.high, "≈", EQUAL_SIZES),
        *(
            Claim(f"optimum for k = {k}", costs.get(k), "≈", value)
            for k, value in PUBLISHED.items()
        ),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        plot_clustering(equal, best.labels, axes[0], title="three clusters of 50")
        ax, published = axes[1], list(map(float, PUBLISHED.values()))
        ax.plot(list(PUBLISHED), published, "o", color=FAULT, mfc="none", ms=11, label="published")
        ax.plot(
            list(costs), list(map(float, costs.values())), ".-", color=COLORS[0], label="proved"
        )
        label(ax, "the optimum for each k", "k", "cost")
        legend(ax)

    return Experiment(claims, 2, draw)
