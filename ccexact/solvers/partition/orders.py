"""Which centre serves which cluster, where the clusters differ."""

import math
from itertools import combinations

import numpy as np

from ccexact.model.names import rows_by_name
from ccexact.model.problem import Problem


def center_orders(problem: Problem, most: int) -> list[tuple[int, ...]]:
    """Each way to give k centres to the clusters, up to equal ones, or none if too many."""
    limits = {
        c: (ctype.sizes, ctype.limits) for ctype in problem.cluster_types for c in ctype.clusters
    }
    alike, k = rows_by_name(limits[c] for c in range(len(limits))), len(limits)
    orders: list[tuple[int, ...]] = [()]
    for clusters in alike:
        if len(orders) * math.comb(k - len(orders[0]), len(clusters)) > most:
            return []
        orders = [
            taken + more
            for taken in orders
            for more in combinations(sorted({*range(k)} - {*taken}), len(clusters))
        ]
    places = np.argsort([c for clusters in alike for c in clusters])
    return [tuple(order[seat] for seat in places) for order in orders]
