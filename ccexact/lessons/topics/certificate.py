"""How a certificate proves a bound, and why a false one is refused.

To show that a clustering is good, it is enough to list it. To show that none is better takes an
argument about all of them. A certificate holds the problem, a claim and such an argument, in a
form that a small checker can follow without trusting the solver.

Here whole numbers on a line are split into k clusters. A cluster's diameter is its largest number
minus its smallest, and the cost is the largest diameter. You can follow every step by hand.

Source: an example made for this lesson
"""

# %%
n = 8  # The number of points, from 6 to 12.
k = 3  # The number of clusters, from 2 to 5.
seed = 0  # Draws the points.

# %%
from collections.abc import Sequence
from itertools import combinations, pairwise
from random import Random
from textwrap import fill

from matplotlib.axes import Axes

import ccexact as cc
from ccexact.lessons import (
    COLORS,
    RED,
    Claims,
    dots,
    finish,
    members,
    name_points,
    proved_optimum,
    rings,
)

claims = Claims()

# %% [markdown]
# The upper bound is a clustering. Anyone can measure its diameters.

# %%
numbers = sorted(Random(seed).sample(range(0, 60, 3), n))
problem = cc.Problem(numbers, k, objective="diameter")
best = proved_optimum(problem)
clusters = members([(x,) for x in numbers], best.labels)
upper = max(cluster[-1][0] - cluster[0][0] for cluster in clusters)
name = " | ".join(" ".join(str(x) for (x,) in cluster) for cluster in clusters)
claims.add(f"the cost of {name}", upper, "=", best.cost)

# %% [markdown]
# The lower bound is a witness: k + 1 of the points. Any k clusters put two of them together, so
# every clustering costs at least the least gap between them. On a line, the best witness always
# reaches the optimum. In the plane it need not, and longer proofs are needed.

# %%


def least_gap(rows: Sequence[int]) -> int:
    return min(numbers[j] - numbers[i] for i, j in pairwise(rows))


witness = max(combinations(range(n), k + 1), key=least_gap)
name = " ".join(str(numbers[i]) for i in witness)
claims.add(f"the least gap in the witness {name}", least_gap(witness), "=", upper)

# %% [markdown]
# We now write the certificate's claim and proof ourselves. The checker measures the clustering and
# the witness again, in exact arithmetic, and accepts the claim only if the two bounds meet.

# %%
claim = {
    "status": "optimal",
    "lower_bound": str(upper),
    "upper_bound": str(upper),
    "labels": best.labels,
}
proof = [{"rule": "witness", "rows": list(witness)}]
# Only the format's name and the problem are kept from the solver's own certificate.
certificate = best.result.certificate | {"claim": claim, "proof": proof}


def answer(report: cc.CheckReport) -> str:
    return "accepted" if report.valid else "refused" if report.checked else "undecided"


claims.add("our certificate", answer(cc.check(certificate, problem)), "=", "accepted")

# %% [markdown]
# Then we cheat in four ways. We claim a lower cost for the same clusters. We pass off a worse
# clustering as optimal, with its true cost. We drop a point from the witness. And we offer the
# certificate for other data. The checker refuses each one, and the figure quotes its reasons.

# %%
less, span = str(upper - 1), str(numbers[-1] - numbers[0])
cheaper = claim | {"lower_bound": less, "upper_bound": less}
# The first cluster holds both ends of the line.
worse = claim | {"lower_bound": span, "upper_bound": span, "labels": [*range(k), *[0] * (n - k)]}
shorter = [{"rule": "witness", "rows": list(witness[1:])}]
moved = problem.replace(points=[*numbers[:-1], numbers[-1] + 1])
reports = {
    "a lower cost is claimed": cc.check(certificate | {"claim": cheaper}, problem),
    "a worse clustering is called optimal": cc.check(certificate | {"claim": worse}, problem),
    "the witness loses a point": cc.check(certificate | {"proof": shorter}, problem),
    "a point of the data is moved": cc.check(certificate, moved),
}
for cheat, report in reports.items():
    claims.add(cheat, answer(report), "=", "refused")
claims

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    ax, marked = axes[0], [(numbers[i], 0) for i in witness]
    for c, (cluster, color) in enumerate(zip(clusters, COLORS, strict=False)):
        (low,), (high,), height = cluster[0], cluster[-1], 0.8 + c % 2 / 2
        dots(ax, [(x, 0) for (x,) in cluster], color, None)
        ax.plot([float(low), float(high)], [height, height], "|-", color=color, lw=3, ms=10)
        ax.text(float(low + high) / 2, height + 0.15, str(high - low), ha="center")
    for (low, _), (high, _) in pairwise(marked):
        ax.plot([low, high], [-1, -1], "|-", color=RED, ms=10)
        ax.text((low + high) / 2, -1.35, str(high - low), ha="center")
    rings(ax, marked, RED, "the witness")
    name_points(ax, [(x, 0) for x in numbers], numbers)
    ax.set_yticks([-1, 0, 1], ["gaps", "points", "diameters"])
    ax.set_ylim(-2, 2)
    finish(ax, f"the largest diameter and the least gap are both {upper}", "position")
    ax = axes[1]
    for place, (cheat, report) in enumerate(reports.items()):
        ax.text(0.05, 0.9 - place / 4, f"If {cheat}:", weight="bold")
        ax.text(0.05, 0.86 - place / 4, fill(f"{answer(report)}: {report.reason}", 55), va="top")
    ax.set_title("what the checker says to a false certificate")
    ax.set_axis_off()
