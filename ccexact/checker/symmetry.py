"""Twins: rows that can swap clusters without changing the cost or any constraint.

A proof may keep to the tidy clusterings, because one of them is optimal (proofs/twins.md):
within each set of twins, in row order, a cluster takes one unbroken run; and all sets together
have fewer breaks than there are clusters.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise, product

from ccexact.model.budget import reserve
from ccexact.model.constraints.constraint import Pairs
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.problem import Problem


@lru_cache(maxsize=1)
def twin_sets(problem: Problem) -> tuple[tuple[int, ...], ...]:
    """The sets of two or more unlinked rows with equal coordinates and weight."""
    links = problem.named("must_link", "cannot_link")
    sized = all(isinstance(c, SizeConstraint) or c in links for c in problem.constraints)
    if not sized or problem.objective.name != "kmeans":
        return ()
    linked = {row for constraint in links for pair in constraint.pairs for row in pair}
    found = defaultdict(list)
    weights = problem.weight_numerators.tolist()
    for row, point in enumerate(problem.points.numerators.tolist()):
        if row not in linked:
            found[(weights[row], *point)].append(row)
    return tuple(tuple(rows) for rows in found.values() if len(rows) > 1)


def implied_pairs(problem: Problem, answers: Pairs, together: bool) -> Pairs:
    """The pairs that are together, or apart, in a tidy clustering with these answers on twins."""
    pairs: list[tuple[int, int]] = []
    for first, last in answers:
        rows = next(rows for rows in twin_sets(problem) if first in rows)
        a, b = rows.index(first), rows.index(last)
        count = b - a if together else (a + 1) * (len(rows) - b)
        reserve(len(pairs) + count, "the pairs of twins", each=400)
        pairs += pairwise(rows[a : b + 1]) if together else product(rows[: a + 1], rows[b:])
    return pairs
