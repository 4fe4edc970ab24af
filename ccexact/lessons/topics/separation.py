"""The separation property: a curve parts the two clusters of an optimum.

A cluster here costs the sum of ‖x − c‖^p in the p-norm, and its centroid is the cheapest c. With
fixed sizes, points need not be at their nearest centroid. But for the centroids a and b, the
value ‖x − a‖^p − ‖x − b‖^p is lower on one cluster than on the other, or a swap would save cost.
For p = 2 the curve is a line. For points on a line the clusters are intervals: that is the string
property. Here 11 points are split into 4 and 7.

The talk states strict inequalities. They fail when the sizes force equal points apart, as when
the numbers 0, 0, 0, 1 are split into two pairs.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from matplotlib.axes import Axes

from ccexact.audit.lemmas import separation, string_property
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.points import heap
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import LIN
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem
from ccexact.plot import plot_clustering
from ccexact.plot.canvas import FAULT, legend

SOURCE = LIN
POWERS = (2, 3, 4)


def run(prover: Prover) -> Experiment:
    points, sizes = heap(Random(5), 11, (0, 0), 20), [Sizes([4, 7])]
    problems = [Problem(points, 2, sizes, PNorm(p)) for p in POWERS]
    optima = [prover.optimum(problem).labels for problem in problems]
    line, twins = (
        Problem([x for x, _ in points], 2, sizes),
        Problem([0, 0, 0, 1], 2, [Sizes([2, 2])]),
    )
    strings, split = prover.optimum(line).labels, prover.optimum(twins).labels
    strict, weak = (separation(twins, split, strict=x).verdict for x in (True, False))
    claims = [
        *(
            Claim(
                f"a curve separates the optimal clusters, p = {p}",
                separation(x, labels).verdict,
                "=",
                "holds",
            )
            for p, x, labels in zip(POWERS, problems, optima, strict=True)
        ),
        Claim(
            "on a line, the optimal clusters are intervals",
            string_property(line, strings).verdict,
            "=",
            "holds",
        ),
        Claim("{0, 0} and {0, 1} are strictly separated", strict, "=", "holds", erratum=True),
        Claim("they are separated if ties are allowed", weak, "=", "holds"),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        for ax, p, problem, labels in zip(axes, POWERS, problems, optima, strict=True):
            plot_clustering(problem, labels, ax, title=f"p = {p}")
            a, b = np.array(problem.objective.centers(problem, np.array(labels)), float)
            mesh = np.stack(np.meshgrid(*[np.linspace(-60, 60, 400)] * 2), axis=-1)
            own, field = (
                (abs(x - a) ** p - abs(x - b) ** p).sum(axis=-1) for x in (np.array(points), mesh)
            )
            level = (own[np.equal(labels, 0)].max() + own[np.equal(labels, 1)].min()) / 2
            # The frame stays that of the points, and the curve runs beyond it.
            frame = ax.dataLim.frozen()
            curve = ax.contour(*mesh.transpose(2, 0, 1), field, [level], colors=FAULT)
            curve.set_linestyle("solid")
            ax.dataLim.set(frame)
            ax.autoscale()
            ax.plot([], [], color=FAULT, label="separating curve")
            legend(ax)

    return Experiment(claims, len(POWERS), draw)
