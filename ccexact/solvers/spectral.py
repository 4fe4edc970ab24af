"""A first lower bound from the principal components, in time linear in n."""

import math
from fractions import Fraction

import numpy as np

from ccexact.checker.dual.spectral import MAX_DIMENSION
from ccexact.checker.node import Node
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import fraction_text
from ccexact.model.objectives.kmeans import KMeans, cost_unit
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.search import Search
from ccexact.solvers.floats import centered_floats, scaled_floats
from ccexact.solvers.packing import pack

_BITS = 60


def prove_spectral_bound(search: Search) -> None:
    """Does nothing where the bound would be 0 or does not apply."""
    problem, counts = search.problem, cluster_counts(search.problem)
    plain = problem.objective == KMeans() and not problem.outliers
    if not (plain and counts and counts[-1] <= problem.d <= MAX_DIMENSION):
        return
    offsets, length = centered_floats(problem.points)
    weights = scaled_floats(problem.weight_numerators, heavy := bit_size(problem.weight_numerators))
    offsets -= weights @ offsets / weights.sum()
    offsets *= np.sqrt(weights)[:, None]
    spread = offsets.T @ offsets
    _, bits = math.frexp(spread.trace())
    try:
        values, vectors = np.linalg.eigh(np.ldexp(spread, -bits))
    except np.linalg.LinAlgError:
        return
    excess = values - values[-counts[-1]]
    above, below = (vectors * np.sqrt(np.maximum(sign * excess, 0)) for sign in (1, -1))
    leaf = {
        "rule": "spectral",
        "unit": fraction_text(
            cost_unit(problem) * Fraction(2) ** (bits + heavy + 2 * (length - _BITS))
        ),
        "above": pack(above.ravel(), _BITS),
        "below": pack(below.ravel(), _BITS),
    }
    search.prove([CheckedLeaf(Node(problem), leaf)])
