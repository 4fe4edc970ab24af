"""An optimum without the locality property, on which plain D²-sampling fails.

The clusters have equal sizes. Two of them share a tight heap of points, where D²-sampling is
unlikely to draw twice, and one of these holds a point that is nearer to the other's centre.
"""

import math
from fractions import Fraction
from itertools import accumulate
from random import Random

import numpy as np

from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.generate.planting import known_from
from ccexact.io.documents import Instance
from ccexact.model.clustering import cost
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.errors import InputError
from ccexact.model.numbers import fraction_text
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, number, whole

# The least gap between the points outside the heap, whose own width is 1.
SPACING = 20
PARAMETERS = (
    Parameter("n", whole(1, MAX_VALUES), 12, "the number of points, a multiple of k"),
    Parameter("k", whole(3, 1000), 3, "the number of clusters"),
    Parameter("ratio", number(1, 10**12), 100, "sampled centres cost over RATIO times the optimum"),
)


def build(rng: Random, n: int, k: int, ratio: Fraction) -> Instance:
    m, left = divmod(n, k)
    if left or m < 3:
        raise InputError(f"n must be a multiple of k = {k}, and at least {3 * k}, not {n}")
    check_size(n, "points", 200_000)
    heap = [0] * (m + 1) + [1] * (m - 1)
    rest = list(
        accumulate((rng.randint(SPACING, 2 * SPACING) for _ in range(n - 2 * m - 1)), initial=0)
    )
    # On a line, equal clusters are best taken in order, wherever the rest begins.
    labels = np.arange(n) // m
    optimum = cost(Problem(heap + rest, k), labels).high
    distance = math.isqrt(math.ceil(ratio * optimum / m)) + 1
    points = np.array(heap + [1 + distance + x for x in rest])
    order = rng.sample(range(n), n)
    problem = Problem(points[order], k, [Sizes([m] * k)])
    facts = {
        "stray_row": order.index(m),
        "sampled_cost": fraction_text(m * distance**2),
        "failure_chance": fraction_text(1 - Fraction(4, SPACING**2)),
    }
    return Instance(problem, known=known_from(problem, labels[order], optimal=True) | facts)
