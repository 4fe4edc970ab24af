"""SQRT-Sum hides in a centroid, and Canny's gap is far more than it needs.

SQRT-Sum asks, for two lists of integers a and b, whether Σ√a > Σ√b. No polynomial algorithm is
known, since the sums can be very close. Locating the centre of a single cluster is at least as
hard, if the cluster costs the sum of its distances to the power 3/2.

Source: Lin, Size constrained clustering problems in fixed dimension
"""

# %%
left = [10, 11]  # The list a: up to 8 numbers from 1 to 10000.
right = [5, 18]  # The list b: up to 8 numbers from 1 to 10000.
seed = 0  # Draws the first number of the close cases.

# %%
from collections import Counter
from collections.abc import Sequence
from itertools import count
from math import isqrt
from random import Random

import numpy as np
from matplotlib.axes import Axes

import ccexact as cc
from ccexact.generate import reduce
from ccexact.lessons import BLACK, COLORS, GREY, RED, Claims, finish

claims = Claims()

# %% [markdown]
# Put h = max b, and points on a line at each h + a and h − b. Their 3/2-centroid is the c with the
# least sum of |x − c|^(3/2). The slope of that sum at h is a multiple of Σ√b − Σ√a, so the centroid
# is above h just when the answer is yes.

# %%


def on_a_line(a: Sequence[int], b: Sequence[int]) -> tuple[list[int], int]:
    """The points and h. Repeated numbers are merged first, as in √3 + √3 = √12."""
    instance = reduce("sqrt-sum", left=a, right=b).instance
    points = [int(instance.problem.points[i][0]) for i in range(instance.problem.n)]
    return points, int(instance.threshold or 0)


def by_centroid(a: Sequence[int], b: Sequence[int]) -> str:
    points, h = on_a_line(a, b)
    return "yes" if cc.centroid_exceeds(points, "3/2", h) else "no"


# %% [markdown]
# To check that, we compare the sums directly, with more and more bits after the point. This would
# never end for equal sums, such as √2 + √8 and √18. But those are easy to spot: write each root as
# t·√s with s free of squares, and the sums are equal just when their terms are.

# %%


def simplified(numbers: Sequence[int]) -> Counter[int]:
    terms = Counter[int]()
    for x in numbers:
        t = max(t for t in range(1, isqrt(x) + 1) if x % (t * t) == 0)
        terms[x // (t * t)] += t
    return terms


def by_digits(a: Sequence[int], b: Sequence[int]) -> tuple[str, int]:
    """Whether the first sum is larger, and the fewest bits that show it."""
    if simplified(a) == simplified(b):
        return "no", 0

    def lead(bits: int) -> int:
        return sum(isqrt(x << 2 * bits) for x in a) - sum(isqrt(x << 2 * bits) for x in b)

    # Each root is rounded down by less than one unit.
    bits = next(bits for bits in count() if not -len(a) < lead(bits) < len(b))
    return "yes" if lead(bits) > 0 else "no", bits


claims.add(
    "√2 + √8 > √18: is the centroid above h?",
    by_centroid([2, 8], [18]),
    "=",
    by_digits([2, 8], [18])[0],
)

# %% [markdown]
# Canny's gap says how close unequal sums can be. With N − 1 roots of numbers up to M, they differ
# by more than (6M)^(−N·2^N), so exponentially many bits are enough. We make close cases by dealing
# consecutive numbers to the two sides in the order a, b, b, a, b, a, a, b, …, which cancels the
# first terms of the Taylor series. Even they need few bits.

# %%


def canny_bits(numbers: Sequence[int]) -> int:
    """N·2^N·log₂(6M), with the logarithm rounded down."""
    unknowns = len(numbers) + 1
    return (unknowns << unknowns) * ((6 * max(numbers)).bit_length() - 1)


start = Random(seed).randint(1000, 2000)
cases = {"the given lists": (left, right)}
for size in 4, 8, 16:
    even, odd = ([start + i for i in range(size) if i.bit_count() % 2 == x] for x in (0, 1))
    cases[f"{size} close roots"] = even, odd
needed, allowed = [], []
for name, (a, b) in cases.items():
    answer, bits = by_digits(a, b)
    needed.append(bits)
    allowed.append(canny_bits(a + b))
    claims.add(f"{name}: is the centroid above h?", by_centroid(a, b), "=", answer)
    claims.add(f"{name}: the bits needed, against Canny's gap", bits, "≤", allowed[-1])
claims

# %%
panels = 2


def draw(axes: Sequence[Axes]) -> None:
    ax, (points, h) = axes[0], on_a_line(left, right)
    places = np.linspace(min(points), max(points), 200)
    ax.plot(places, sum(abs(places - x) ** 1.5 for x in points), color=COLORS[0], label="cost")
    ax.plot(points, [0] * len(points), "o", color=BLACK, label="points")
    ax.axvline(h, color=RED, lw=1, label=f"h = {h}")
    center = cc.p_centroid(points, "3/2")
    least = sum(abs(float(center.low) - x) ** 1.5 for x in points)
    ax.plot(float(center.low), least, "*", color=COLORS[1], ms=14, label="centroid: least cost")
    excess = 0.0 if center.low <= h <= center.high else float(center.low - h)
    finish(ax, f"the given lists: centroid − h = {excess:.3g}", "centre", "cost")
    ax, rows = axes[1], np.arange(len(cases))
    ax.set_yscale("symlog", linthresh=1)
    for shift, heights, color, text in (
        (-0.2, needed, COLORS[0], "needed"),
        (0.2, allowed, GREY, "Canny's gap"),
    ):
        bars = ax.bar(rows + shift, heights, 0.4, color=color, label=text)
        ax.bar_label(bars, fmt="{:,.0f}", size="small")
    ax.set_xticks(rows, list(cases), size="small")
    finish(ax, "the precision that decides", "", "bits after the point")
