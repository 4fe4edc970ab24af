"""SQRT-Sum hides in a centroid, and Canny's gap is far more than it needs.

SQRT-Sum asks, for two lists of integers a and b: is Σ√a > Σ√b? Put h = max b, and points on a line
at each h + a and h − b. Their 3/2-centroid, the c with the least Σ|x − c|^(3/2), is above h just
when the answer is yes. No polynomial algorithm is known, since the sums can be close.

Canny's gap says how close: with N − 1 roots of numbers up to M, unequal sums differ by more than
(6M)^(−N·2^N). The close cases here deal 1000, 1001, ... to the two sides in Thue-Morse order
(a, b, b, a, b, a, a, b, ...), which cancels the first terms of the Taylor series. Even they need
few bits after the point. For each case, the claimed answer comes from comparing the sums.
"""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
from flint import fmpz
from matplotlib.axes import Axes

from ccexact.generate import reduce
from ccexact.lessons.claims import Claim, Experiment
from ccexact.lessons.prover import Prover
from ccexact.lessons.topics import LIN
from ccexact.model.objectives.pnorm import centroid_exceeds, p_centroid
from ccexact.plot.canvas import COLORS, FAINT, FAULT, INK, label, legend

SOURCE = LIN
EXAMPLE = ([10, 11], [5, 18])


def run(prover: Prover) -> Experiment:
    cases = {"√10 + √11 > √5 + √18": EXAMPLE}
    for size in (4, 8, 16):
        even, odd = ([1000 + i for i in range(size) if i.bit_count() % 2 == x] for x in (0, 1))
        cases[f"{size} close roots"] = even, odd
    claims, bits = [], {}
    for name, (left, right) in cases.items():
        answer, needed = _by_intervals(left, right)
        bits[name] = needed, _canny_bits([*left, *right])
        claims += [
            Claim(f"{name}: is the centroid above h?", _by_centroid(left, right), "=", answer),
            Claim("  the bits needed are at most those of Canny's gap", needed, "≤", bits[name][1]),
        ]
    claims.append(
        Claim("√2 + √8 = √18: is the centroid above h?", _by_centroid([2, 8], [18]), "=", "no")
    )

    def draw(axes: Sequence[Axes]) -> None:
        ax, (points, h) = axes[0], _reduced(*EXAMPLE)
        places = np.linspace(min(points), max(points), 200)
        ax.plot(places, sum(abs(places - x) ** 1.5 for x in points), color=COLORS[0], label="cost")
        ax.plot(points, [0] * len(points), "o", color=INK, label="points")
        ax.axvline(h, color=FAULT, lw=1, label=f"h = {h}")
        center = p_centroid(points, "3/2").low
        least, excess = sum(abs(float(center) - x) ** 1.5 for x in points), float(center - h)
        ax.plot(float(center), least, "*", color=COLORS[1], ms=14, label="centroid: least cost")
        label(ax, f"√10 + √11 > √5 + √18: the centroid is h + {excess:.5f}", "centre", "cost")
        ax, rows = axes[1], np.arange(len(bits))
        needed, allowed = zip(*bits.values(), strict=True)
        for shift, heights, color, text in (
            (-0.2, needed, COLORS[0], "needed"),
            (0.2, allowed, FAINT, "Canny's gap"),
        ):
            bars = ax.bar(rows + shift, heights, 0.4, color=color, label=text, log=True)
            ax.bar_label(bars, fmt="{:,.0f}", size="small")
        ax.set_xticks(rows, [x.replace(" > ", "\n> ") for x in bits], size="small")
        label(ax, "the precision that decides", "", "bits after the point")
        for ax in axes:
            legend(ax)

    return Experiment(claims, 2, draw)


def _reduced(left: Sequence[int], right: Sequence[int]) -> tuple[list[int], int]:
    instance = reduce("sqrt-sum", left=left, right=right).instance
    assert instance.threshold is not None
    return instance.problem.points.numerators[:, 0].tolist(), int(instance.threshold)


def _by_centroid(left: Sequence[int], right: Sequence[int]) -> str:
    points, h = _reduced(left, right)
    return "yes" if centroid_exceeds(points, "3/2", h) else "no"


def _by_intervals(left: Sequence[int], right: Sequence[int]) -> tuple[str, int]:
    """Whether the left of two unequal sums is larger, and the fewest bits that show it."""

    def lead(bits: int) -> int:
        a, b = (sum(math.isqrt(x << 2 * bits) for x in side) for side in (left, right))
        return a - b

    # Each root is rounded down by less than one unit.
    bits = next(b for b in count() if not -len(left) < lead(b) < len(right))
    return "yes" if lead(bits) > 0 else "no", bits


def _canny_bits(numbers: Sequence[int]) -> int:
    """For the system x_i² = a_i, z = Σ ±x_i, whose degree is 2."""
    unknowns = len(numbers) + 1
    return int((fmpz(6 * max(numbers)) ** (unknowns << unknowns)).bit_length())
