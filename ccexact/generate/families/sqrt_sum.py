"""SQRT-Sum to locating the 3/2-centroid (3/2-LC).

The answer is yes if the roots of the left numbers add up to more than those of the right ones.
"""

import math
from collections import Counter
from fractions import Fraction
from random import Random
from typing import Any

from ccexact.generate.answers import Drawn
from ccexact.generate.decision import centroid_answer
from ccexact.generate.reduction import Reduction
from ccexact.io.documents import Instance
from ccexact.model.errors import InputError
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, wholes

MAX_TERMS = 1000
MAX_DIGITS = 100
SOLUTION = "empty, since there is only one clustering"
PARAMETERS = (
    Parameter(
        "left", wholes(0, MAX_TERMS), None, "the numbers a in Σ√a > Σ√b, such as 10,11", source=True
    ),
    Parameter("right", wholes(0, MAX_TERMS), None, "the numbers b, such as 5,18", source=True),
)


def reduce(left: tuple[int, ...], right: tuple[int, ...]) -> Reduction:
    if math.log10(max(*left, *right, 1)) > MAX_DIGITS:
        raise InputError(f"a number under a root may have at most {MAX_DIGITS} digits")
    above, below = _distinct(left), _distinct(right)
    pivot = max(below)
    points = sorted({pivot + a for a in above} | {pivot - b for b in below})
    problem = Problem(points, 1, objective=PNorm("3/2"))
    instance = Instance(problem, Fraction(pivot), question="centroid")
    return Reduction(instance, lambda _: [0] * len(points), lambda _: [])


def _distinct(numbers: tuple[int, ...]) -> list[int]:
    """The same sum of roots without repeats, since t·√a = √(t²a)."""
    counts = Counter(numbers)
    while counts.total() > len(counts):
        counts = Counter(t * t * a for a, t in counts.items())
    return list(counts)


def draw(rng: Random, size: int) -> dict[str, Any]:
    """`size` roots on each side, with the last one chosen to bring the sums close."""
    left = [rng.randint(1, 1000) for _ in range(size)]
    right = [rng.randint(1, a) for a in left[1:]]
    gap = sum(math.isqrt(a << 64) for a in left) - sum(math.isqrt(b << 64) for b in right)
    return {"left": tuple(left), "right": (*right, (gap * gap >> 64) + rng.randrange(2))}


def draw_answer(rng: Random, size: int, answer: bool) -> Drawn:
    """The first draw whose exact sign is the one asked for. About every second one is."""
    while True:
        instance = reduce(**(source := draw(rng, size))).instance
        assert instance.threshold is not None
        if centroid_answer(instance.problem, instance.threshold) == answer:
            reason = "the roots on the right add up to at least as much as those on the left"
            return Drawn(source, []) if answer else Drawn(source, reason=reason)
