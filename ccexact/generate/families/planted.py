"""Normal clusters on a grid, under any constraint and objective.

The constraint is fitted to the planted clustering, whose cost is therefore an upper bound.
"""

from fractions import Fraction
from random import Random

from ccexact.generate import planting
from ccexact.io.documents import Instance

PARAMETERS = (*planting.SHAPE, planting.SEPARATION, *planting.CONSTRAINT_AND_OBJECTIVE)


def build(
    rng: Random,
    n: int,
    k: int,
    d: int,
    separation: Fraction,
    constraint: str,
    objective: str | None,
    p: Fraction | None,
) -> Instance:
    chosen = planting.choose_objective(objective, p, n, d)
    labels = planting.planted_labels(rng, n, k, d, constraint)
    points = planting.blobs(rng, labels, d, separation)
    return planting.plant(planting.Planting(rng, points, labels), constraint, chosen)
