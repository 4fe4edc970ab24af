"""l-diversity: anonymous groups can still reveal a diagnosis.

A hospital publishes a table of twelve patients. To hide who is who, it clusters them into three
groups, and blurs zip codes and ages until the members of a group look alike. A patient's point is
four digits of the zip code, and an age of 25, 35 or 45. The cost is that of k-means.

Source: Ding and Xu, A Unified Framework for Clustering Constrained Data without Locality Property
"""

# %%
size = 4  # The least number of patients in a group, from 1 to 4.
diversity = 2  # The l of l-diversity, from 1 to 4.
seed = 0  # 0 keeps the published conditions, and any other seed draws them at random.

# %%
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from random import Random

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

import ccexact as cc
from ccexact.lessons import COLORS, Claims, Optimum, proved_optimum, proved_status

claims = Claims()
heart, viral, cancer, _ = kinds = ["heart disease", "viral infection", "cancer", "asthma"]
conditions = [heart, heart, viral, viral, cancer, heart, viral, viral, *[cancer] * 4]
if seed:
    conditions = Random(seed).choices(kinds, k=12)
zips = [1305, 1306, 1306, 1305, *[1485] * 4, 1305, 1305, 1306, 1306]
ages = [25] * 4 + [45] * 4 + [35] * 4
points = list(zip(zips, ages, strict=True))


def groups_of(optimum: Optimum) -> list[list[int]]:
    return sorted([i for i in range(12) if optimum.labels[i] == c] for c in range(3))


def largest_share(optimum: Optimum) -> Fraction:
    """The largest share that one condition has in one group."""
    counts = [Counter(conditions[i] for i in group) for group in groups_of(optimum)]
    return max(Fraction(max(x.values()), x.total()) for x in counts)


# %% [markdown]
# A least size hides each patient among others. But if a whole group has the same condition, anyone
# who knows a neighbour's age and zip code learns the diagnosis.

# %%
anonymous = proved_optimum(cc.Problem(points, 3, [cc.MinSize(size)]))
claims.add(
    "least size only: largest share of one condition",
    largest_share(anonymous),
    "=",
    1,
    example=True,
)

# %% [markdown]
# A table is l-diverse if no condition fills more than 1/l of any group. That can only raise the
# cost, which measures the blurring. It is impossible if some condition has more than 1/l of all
# the patients, and can be impossible even before that.

# %%


def diverse_problem(level: int) -> cc.Problem:
    return cc.Problem(points, 3, [cc.MinSize(size), cc.Diversity(conditions, level)])


status = proved_status(diverse_problem(diversity))
claims.add(f"a {diversity}-diverse table", status, "=", "feasible", example=True)
diverse = proved_optimum(diverse_problem(diversity)) if status == "feasible" else None
if diverse:
    claims.add(
        "  largest share of one condition", largest_share(diverse), "≤", Fraction(1, diversity)
    )
    claims.add("  its cost is at least that of the first table", diverse.cost, "≥", anonymous.cost)
commonest = max(Counter(conditions).values())
too_high = 12 // commonest + 1
statement = f"a {too_high}-diverse table, when {commonest} of 12 share a condition"
claims.add(statement, proved_status(diverse_problem(too_high)), "=", "infeasible")

# %% [markdown]
# The source prints two tables for groups of four, the second 2-diverse. With those parameters and
# its conditions, we check that both are optimal. Patients are numbered from 1.

# %%


def listed(optimum: Optimum) -> str:
    return " ".join(",".join(str(i + 1) for i in group) for group in groups_of(optimum))


if diverse and (size, diversity, seed) == (4, 2, 0):
    claims.add("best groups of at least four", listed(anonymous), "=", "1,2,3,4 5,6,7,8 9,10,11,12")
    claims.add("best 2-diverse groups", listed(diverse), "=", "1,4,9,10 2,3,11,12 5,6,7,8")
claims

# %%
panels = 2


def draw_table(ax: Axes, optimum: Optimum, title: str) -> None:
    cells, colors = [], []
    for place, group in enumerate(groups_of(optimum)):
        digits = zip(*(str(zips[i]) for i in group), strict=True)
        code = "".join(x[0] if len(set(x)) == 1 else "*" for x in digits) + "*"
        age = f"{min(ages[i] for i in group) - 5}–{max(ages[i] for i in group) + 4}"
        for i in group:
            cells.append([str(place + 1), str(i + 1), code, age, conditions[i]])
            tint = to_rgba(COLORS[kinds.index(conditions[i])], 0.35)
            colors.append([to_rgba("black", 0.15 * (place % 2))] * 4 + [tint])
    heads = ["group", "patient", "zip code", "age", "condition"]
    ax.table(cells, colors, "center", [1, 1, 1, 1, 2], colLabels=heads, bbox=ax.viewLim.frozen())
    ax.set_title(f"{title}: cost {float(optimum.cost):.6g}")


def draw(axes: Sequence[Axes]) -> None:
    draw_table(axes[0], anonymous, f"groups of at least {size}")
    if diverse:
        draw_table(axes[1], diverse, f"also {diversity}-diverse")
    else:
        axes[1].set_title(f"no table is {diversity}-diverse")
    for ax in axes:
        ax.set_axis_off()
