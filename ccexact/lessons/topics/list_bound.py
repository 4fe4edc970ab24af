"""The list lower bound: no short list serves every clustering.

A tuple of k centres serves a clustering if its ratio is at most 1 + ε. The ratio is the clusters'
cost at these centres, divided by that at their own means. A list algorithm does not know the
constraint, so it needs such a tuple for every clustering. The source states that the list must
then have 2^Ω(k/√ε) tuples, up to logarithms in the exponent. The input and the count are ours.

Source: Bhattacharya, Kumar and Jaiswal, Faster Algorithms for Constrained k-Means Problem
"""

# %%
m = 5  # The size of a cluster, which sets ε = 1/m², from 2 to 16.
seed = 0  # Draws the splits that are compared.

# %%
from collections.abc import Sequence
from fractions import Fraction
from random import Random

from matplotlib.axes import Axes

from ccexact.audit.lemmas import list_property
from ccexact.generate import generate
from ccexact.lessons import COLORS, GREY, RED, Claims, centroid, cost_at, finish, members

claims = Claims()

# %% [markdown]
# Take the km unit vectors. Every split into k clusters of m costs k(m − 1), so a constraint can
# make any of them the optimum. We take k = 2, draw one split, and make others from it by swapping
# points. Each swap adds 2 to the number D of points on which the two splits differ.

# %%
epsilon = Fraction(1, m * m)
problem = generate("list-bound", k=2, epsilon=epsilon).problem
points = [problem.points[i] for i in range(2 * m)]
order = Random(seed).sample(range(2 * m), 2 * m)
splits = {
    2 * swaps: [int(i in order[swaps : swaps + m]) for i in range(2 * m)]
    for swaps in range(m // 2 + 1)
}
costs = [sum(map(cost_at, members(points, split))) for split in splits.values()]
claims.add("the cheapest of these splits costs k(m − 1)", min(costs), "=", 2 * (m - 1))
claims.add("so does the dearest", max(costs), "=", 2 * (m - 1))

# %% [markdown]
# The tuple that does best for two splits at once lies halfway between their means. Even that one
# serves both only if D ≤ 2εkm(m − 1). So one tuple serves only splits that are nearly the same.

# %%
base, ratios, served = members(points, splits[0]), {}, []
for differing, split in splits.items():
    halfway = [centroid(a + b) for a, b in zip(base, members(points, split), strict=True)]
    ratios[differing] = sum(map(cost_at, base, halfway)) / Fraction(2 * (m - 1))
    if list_property(problem, split, [halfway], epsilon):
        served.append(differing)
most, last = 2 * epsilon * 2 * m * (m - 1), max(ratios)
claims.add("largest D at which one tuple serves two splits", max(served), "≤", most)
claims.add(
    f"at D = {last} the best tuple's ratio is above 1 + ε",
    ratios[last],
    ">",
    1 + epsilon,
    example=True,
)

# %% [markdown]
# Divide the number of all splits by the number that one tuple can serve. No list is shorter than
# that. At m = 40 the quotient is over 2^(km/2). For small m it is lower, which is no conflict,
# since Ω speaks only of large m.

# %%


def list_bits(k: int, size: int) -> int:
    """log₂ of that quotient, rounded down."""
    known = generate("list-bound", k=k, epsilon=Fraction(1, size * size)).known
    return int(known["list_size"]).bit_length() - 1


sizes = range(5, 41, 5)
bits = {k: [list_bits(k, size) for size in sizes] for k in (2, 3, 4)}
for k, heights in bits.items():
    claims.add(f"k = {k}, m = 40: log₂ of the tuples needed", heights[-1], "≥", k * 20)
claims

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    ax = axes[0]
    ax.plot(list(ratios), list(map(float, ratios.values())), "o-", label="best shared tuple")
    ax.axhline(float(1 + epsilon), color=RED, label="1 + ε")
    ax.set_xticks(list(ratios))
    finish(ax, f"one tuple for two splits, k = 2, ε = {epsilon}", "D: points that differ", "ratio")
    ax = axes[1]
    for (k, heights), color in zip(bits.items(), COLORS, strict=False):
        ax.plot(sizes, heights, ".-", color=color, label=f"proved for k = {k}")
        ax.plot(sizes, [k * size / 2 for size in sizes], ":", color=color)
    ax.plot([], [], ":", color=GREY, label="km/2")
    finish(ax, "no list is shorter", "m = 1/√ε", "log₂ of the length")
