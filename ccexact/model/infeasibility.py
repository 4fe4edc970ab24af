"""How many links a clustering breaks, the measure that heuristics for links report."""

from ccexact.model.clustering import clusters
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftLinks, SoftMustLink
from ccexact.model.labels import Labels, share
from ccexact.model.problem import Problem


def linked_pairs(problem: Problem, *kinds: type[Links | SoftLinks]) -> list[tuple[int, int]]:
    return sorted({pair for c in problem.constraints if isinstance(c, kinds) for pair in c.pairs})


def infeasibility(problem: Problem, labels: Labels) -> int:
    """Count the links, hard or soft, that a clustering breaks.

    A pair that is stated twice as the same kind of link counts once.

    Parameters:
        problem: The problem with the links. Its other constraints are not counted.
        labels: An integer for each row.

    Returns:
        The number of must-links that are parted, plus the cannot-links that are joined.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 5], 2, [cc.MustLink([(1, 2)]), cc.CannotLink([(0, 1)])])
        >>> cc.infeasibility(problem, [0, 0, 1])
        2
    """
    labels = clusters(problem, labels)
    parted = sum(not share(labels, *x) for x in linked_pairs(problem, MustLink, SoftMustLink))
    joined = sum(share(labels, *x) for x in linked_pairs(problem, CannotLink, SoftCannotLink))
    return parted + joined
