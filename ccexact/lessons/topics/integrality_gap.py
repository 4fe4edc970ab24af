"""An integrality gap: half-open sites can be cheaper than any real solution.

In facility location we pay to open sites, and each client pays its distance to an open one. As an
integer program, y_j = 1 opens site j and x_ij = 1 has it serve client i. Each client's x_ij add up
to 1, and x_ij ≤ y_j. The linear relaxation (LP) also allows fractions. It is quick to solve, and
its optimum is a lower bound. The true optimum divided by the LP's is the integrality gap.

Source: an example made for this lesson
"""

# %%
from fractions import Fraction

sites = 3  # The number of sites, from 3 to 7.
opening_cost = Fraction(2)  # The cost of opening a site, from 1/100 to 100.
seed = 0  # Draws the planted input.

# %%
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb

import numpy as np
from matplotlib.axes import Axes

import ccexact as cc
from ccexact.generate import generate
from ccexact.lessons import BLACK, COLORS, Claims, Unproved, dots, finish, proved_optimum

claims = Claims()

# %% [markdown]
# There is one client for each pair of sites. It is at the distance 1 from those two, and 3 from all
# others, which obeys the triangle inequality. If t sites are open, only the clients between two
# closed sites pay 3. So we can find the optimum by hand, by trying each t.

# %%
pairs = list(combinations(range(sites), 2))
distances = [[1 if j in pair else 3 for j in range(sites)] for pair in pairs]
candidates = cc.Sites("columns", opening_cost=opening_cost)
problem = cc.Problem(distances, objective="kmedoids", precomputed=True, sites=candidates)
best = proved_optimum(problem)
by_hand = min(opening_cost * t + len(pairs) + 2 * comb(sites - t, 2) for t in range(1, sites + 1))
claims.add("the optimum is that of the best t", best.cost, "=", by_hand)

# %% [markdown]
# The LP can open every site by half, and serve each client half from each of its two near sites.
# Then everyone pays 1, for half of the cost of all sites. The LP's dual proves its optimum. It
# gives each client a budget, and the client offers each site what is left after the distance. No
# solution costs less than all budgets, minus what sites are offered beyond their opening cost.

# %%


def solve_lp(problem: cc.Problem) -> tuple[Fraction, cc.Relaxation]:
    found = cc.relaxation(problem)
    if found.value is None:
        raise Unproved(found.reason)
    return found.value, found


bound, lp = solve_lp(problem)
halves = opening_cost * sites / 2 + len(pairs)
budgets = [lp.dual.get(f"assign_{i}", Fraction(0)) for i in range(len(pairs))]
offers = [
    sum(max(x - row[j], Fraction(0)) for x, row in zip(budgets, distances, strict=True))
    for j in range(sites)
]
dual_bound = sum(budgets) - sum(max(offer - opening_cost, Fraction(0)) for offer in offers)
claims.add("the LP costs at most as much as the halves", bound, "≤", halves)
claims.add("the halves cost less than the optimum", halves, "<", best.cost, example=True)
claims.add("the budgets prove the LP's optimum", dual_bound, "=", bound)
claims.add("the LP is a lower bound on the optimum", bound, "≤", best.cost)
claims.add(f"the integrality gap, {best.cost / bound}", best.cost / bound, ">", 1, example=True)

# %% [markdown]
# An algorithm that is measured against this LP can never promise a ratio below the gap, and an
# exact solver has to close the gap by branching or by cuts. The input above is built to be awkward.
# With clients in well separated heaps, the LP is often exact, as we try last.

# %%
planted = generate(
    "sites", seed=seed, n=20, k=3, candidates="columns", condition="opening_cost"
).problem
planted_gap = proved_optimum(planted).cost / solve_lp(planted)[0]
claims.add("the gap of a planted input", planted_gap, "=", 1, example=True)

# %%
panels = 2


def draw_solution(ax: Axes, values: Mapping[str, Fraction], title: str) -> None:
    """Sites lie on a circle and each client between its two, so lengths are not to scale."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(sites) / sites
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    clients = np.array([0.56 * places[a] + 0.44 * places[b] for a, b in pairs])
    for i, client in enumerate(clients):
        for j, place in enumerate(places):
            if share := float(values.get(f"x_{i}_{j}", 0)):
                color = COLORS[0] if j in pairs[i] else COLORS[1]
                ax.plot(*np.column_stack([client, place]), color=color, lw=4 * share)
    for j, place in enumerate(places):
        opened = values.get(f"open_{j}", Fraction(0))
        box = {"boxstyle": "square,pad=0.5", "facecolor": (0.5, 0.8, 0.6, float(opened))}
        x, y = 1.3 * place
        ax.text(x, y, f"y = {opened}", ha="center", va="center", bbox=box)
    dots(ax, places.tolist(), BLACK, "sites", marker="s", s=60)
    dots(ax, clients.tolist(), BLACK, "clients", facecolors="white", s=50)
    ax.plot([], [], color=COLORS[0], lw=4, label="served at distance 1")
    ax.plot([], [], color=COLORS[1], lw=4, label="served at distance 3")
    ax.plot([], [], color=COLORS[0], lw=2, label="thinner: served in part")
    ax.update_datalim([(-1.4, -1.1), (1.4, 1.4)])
    ax.set_axis_off()
    finish(ax, title)


def draw(axes: Sequence[Axes]) -> None:
    opened = best.result.sites or []
    names = [f"open_{j}" for j in opened] + [
        f"x_{i}_{opened[c]}" for i, c in enumerate(best.labels)
    ]
    draw_solution(axes[0], dict.fromkeys(names, Fraction(1)), f"the optimum: cost {best.cost}")
    draw_solution(axes[1], lp.primal, f"the LP's optimum: cost {bound}")
