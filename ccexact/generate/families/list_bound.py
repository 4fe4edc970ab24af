"""The instance on which list k-means needs a long list, with the count.

The points are the km unit vectors, for m = ⌈1/√ε⌉. Every split into clusters of m is optimal.
"""

import math
from fractions import Fraction
from random import Random

import numpy as np

from ccexact.generate.limits import MAX_VALUES, check_size
from ccexact.generate.planting import known_from
from ccexact.io.documents import Instance
from ccexact.model.constraints.sizes import Sizes
from ccexact.model.numbers import fraction_text
from ccexact.model.problem import Problem
from ccexact.parameters import Parameter, number, whole

PARAMETERS = (
    Parameter("k", whole(1, MAX_VALUES), 2, "the number of clusters"),
    Parameter(
        "epsilon", number("1/1000000", 1), "1/25", "a list of centres must come within 1 + EPSILON"
    ),
)


def build(rng: Random, k: int, epsilon: Fraction) -> Instance:
    m = math.isqrt(math.ceil(1 / epsilon) - 1) + 1
    n = k * m
    check_size(n * n, "coordinates")
    problem = Problem(np.eye(n, dtype=np.int64), k, [Sizes([m] * k)])
    optima = math.factorial(n) // (math.factorial(k) * math.factorial(m) ** k)
    # Two clusterings that one tuple of centres serves differ in at most this many points.
    differing = min(math.floor(2 * epsilon * n * (m - 1)), n)
    served = sum(math.comb(n, t) * (k - 1) ** t for t in range(differing + 1))
    counts = {"optima": fraction_text(optima), "list_size": fraction_text(-(-optima // served))}
    labels = np.array(rng.sample(range(n), n)) % k
    return Instance(problem, known=known_from(problem, labels, optimal=True) | counts)
