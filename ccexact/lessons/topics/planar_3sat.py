"""Planar 3-SAT as clusters of two or three points, and the gadget 23402/675.

Splitting points in the plane into k clusters of two or three, at the least k-means cost, is
NP-hard. The proof turns a planar formula into points, whose optimum meets a threshold λ just when
the formula can be satisfied. Our coordinates are worked out from the cost that the source states.

Source: Lin, Size constrained clustering problems in fixed dimension
"""

# %%
clauses = 3  # The number of clauses, from 1 to 3.
seed = 0  # 0 takes the first clauses of the source's formula, and any other seed draws a formula.

# %%
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, product

import numpy as np
from matplotlib.axes import Axes

from ccexact.generate import reduce
from ccexact.lessons import (
    BLACK,
    COLORS,
    Claims,
    centroid,
    cost_at,
    dots,
    finish,
    members,
    name_points,
    proved_optimum,
)
from ccexact.plot import plot_layout

claims = Claims()

# %% [markdown]
# A variable is a circuit of points that are 5 apart. It can be paired off in two ways, which stand
# for true and false. A clause is a point z, which has to join a pair of one of its three literals.
# Each such triple costs 23402/675, and any other triple with z is dearer.

# %%
z, stated = (Fraction(5, 2), Fraction(173, 30)), Fraction(23402, 675)
pairs = {"lower": ((0, 0), (5, 0)), "right": ((8, 5), (8, 10)), "left": ((-3, 5), (-3, 10))}
for name, pair in pairs.items():
    claims.add(f"cost of z with the {name} pair", cost_at([z, *pair]), "=", stated)
ends = [x for pair in pairs.values() for x in pair]
rival = min(cost_at([z, *x]) for x in combinations(ends, 2) if x not in pairs.values())
claims.add("cost of z with any other two of these points", rival, ">", stated)

# %% [markdown]
# The source's formula is (x1 ∨ ¬x2 ∨ x4)(¬x1 ∨ x2 ∨ x4)(¬x2 ∨ x3 ∨ ¬x4). We find a satisfying
# assignment by trying all. It gives a clustering that costs λ. In the other direction, we prove the
# optimum of the points, and read a satisfying assignment from it. Three clauses are too few to
# make our formulas unsatisfiable.

# %%
if seed:
    reduction = reduce("planar-3sat", random=clauses, seed=seed)
else:
    reduction = reduce("planar-3sat", formula=(4, [[1, -2, 4], [-1, 2, 4], [-2, 3, -4]][:clauses]))
problem, threshold, layout = (
    reduction.instance.problem,
    reduction.instance.threshold,
    reduction.layout,
)
assert threshold and layout
variables, formula = reduction.instance.parameters["formula"]


def satisfied(literals: Sequence[int]) -> int:
    return sum(any(x in literals for x in clause) for clause in formula)


# Of the satisfying assignments, one with both values makes the better figure.
every = product(*((-v, v) for v in range(1, variables + 1)))
assignment = max(every, key=lambda x: (satisfied(x), min(x) < 0 < max(x)))
labels, best = reduction.to_labels(assignment), proved_optimum(problem)
paid = sum(map(cost_at, members([problem.points[i] for i in range(problem.n)], labels)))
decoded = reduction.from_labels(best.labels)
claims.add("a satisfying assignment costs λ", paid, "=", threshold)
claims.add(f"the optimum of the {problem.n} points is λ", best.cost, "=", threshold)
claims.add("clauses that this optimum satisfies", satisfied(decoded), "=", clauses)

# %% [markdown]
# A formula that cannot be satisfied costs more than its threshold. Lastly, the source asks in one
# place for a cost of at most k, where it means λ.

# %%
contradiction = reduce("planar-3sat", formula=(1, [[1], [-1]])).instance
assert contradiction.threshold
missed = proved_optimum(contradiction.problem).cost
claims.add("unsatisfiable (x1)(¬x1) costs more than its λ", missed, ">", contradiction.threshold)
claims.add("the satisfiable formula costs at most k", best.cost, "≤", layout.k, erratum=True)

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    ax = axes[0]
    for pair in pairs.values():
        ax.fill(*np.array([z, *pair], float).T, color=COLORS[2], alpha=0.3)
        ax.plot(*np.array(pair).T, "o-", color=COLORS[0], lw=3)
        x, y = map(float, centroid([z, *pair]))
        ax.text(x, y, str(cost_at([z, *pair])), ha="center", va="center", size="small")
    dots(ax, [z], BLACK, None, marker="*", s=160)
    name_points(ax, [z], "z")
    finish(ax, "the clause point and its three pairs")
    assert layout
    plot_layout(layout, labels, axes[1], "the formula, with a satisfying assignment")
