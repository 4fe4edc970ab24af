"""The gadget 23402/675, and the talk's formula as clusters of two or three points.

A planar formula becomes points in the plane, to be split into k clusters of two or three. A
variable is a circuit of points 5 apart, which can be paired off in two ways: true and false. A
clause is a point z that must join a pair of one of its literals. Each such triple costs 23402/675,
and any other is dearer. So the optimum meets a threshold λ just when the formula is satisfiable.

The talk's formula is (x1 ∨ ¬x2 ∨ x4)(¬x1 ∨ x2 ∨ x4)(¬x2 ∨ x3 ∨ ¬x4), and its assignment makes x1
and x2 false, x3 and x4 true. Our coordinates are worked out from the cost that its lemma states.
One slide asks for a cost of at most k, and means λ, as the last row shows.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from ccexact.generate import reduce
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.drawing import dots, finish_plane, name_points
from ccexact.lessons.points import centroid, cost_at
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import LIN
from ccexact.model.clustering import cost
from ccexact.plot import plot_layout
from ccexact.plot.canvas import COLORS, INK

SOURCE = LIN
LEMMA = Fraction(23402, 675)
Z = (Fraction(5, 2), Fraction(173, 30))
PORTS = {"lower": ((0, 0), (5, 0)), "right": ((8, 5), (8, 10)), "left": ((-3, 5), (-3, 10))}
CLAUSES = ((1, -2, 4), (-1, 2, 4), (-2, 3, -4))
ASSIGNMENT = (-1, -2, 3, 4)


def run(prover: Prover) -> Experiment:
    triples = {name: cost_at([Z, *port]) for name, port in PORTS.items()}
    ends = [x for port in PORTS.values() for x in port]
    rival = min(cost_at([Z, *x]) for x in combinations(ends, 2) if x not in PORTS.values())
    talk = reduce("planar-3sat", formula=(4, CLAUSES))
    contradiction = reduce("planar-3sat", formula=(1, [[1], [-1]])).instance
    problem, layout, labels = talk.instance.problem, talk.layout, talk.to_labels(ASSIGNMENT)
    assert layout and contradiction.threshold
    paid, best = cost(problem, np.array(labels)).high, prover.optimum(problem)
    decoded = set(talk.from_labels(best.labels))
    satisfied = sum(not decoded.isdisjoint(clause) for clause in CLAUSES)
    missed = prover.optimum(contradiction.problem).low
    claims = [
        *(Claim(f"cost of z with the {name} pair", x, "=", LEMMA) for name, x in triples.items()),
        Claim("cost of z with any other two of these points", rival, ">", LEMMA),
        Claim("the talk's assignment costs λ", paid, "=", layout.threshold),
        Claim(f"the optimum of the {problem.n} points is λ", best.low, "=", layout.threshold),
        Claim("clauses that this optimum satisfies", satisfied, "=", len(CLAUSES)),
        Claim(
            "unsatisfiable (x1)(¬x1) costs more than its λ", missed, ">", contradiction.threshold
        ),
        Claim("the talk's formula costs at most k", best.low, "≤", layout.k, erratum=True),
    ]

    def draw(axes: Sequence[Axes]) -> None:
        ax = axes[0]
        for name, port in PORTS.items():
            ax.fill(*np.array([Z, *port], float).T, color=COLORS[2], alpha=0.3)
            ax.plot(*np.array(port).T, "o-", color=COLORS[0], lw=3)
            x, y = map(float, centroid([Z, *port]))
            ax.text(x, y, str(triples[name]), ha="center", va="center", size="small")
        dots(ax, [Z], INK, None, marker="*", s=160)
        name_points(ax, [Z], ["z"])
        finish_plane(ax, "the clause point and its three pairs")
        plot_layout(layout, labels, axes[1], "the talk's formula at (F, F, T, T)")

    return Experiment(claims, 2, draw)
