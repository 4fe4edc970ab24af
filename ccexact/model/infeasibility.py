"""How many links a clustering breaks, the measure that heuristics for links report."""

from ccexact.model.clustering import clusters
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftLinks, SoftMustLink
from ccexact.model.labels import Labels, share
from ccexact.model.problem import Problem


def linked_pairs(problem: Problem, *kinds: type[Links | SoftLinks]) -> list[tuple[int, int]]:
    return sorted({pair for c in problem.constraints if isinstance(c, kinds) for pair in c.pairs})


def infeasibility(problem: Problem, labels: Labels) -> int:
    """How many links, hard or soft, the labels break."""
    labels = clusters(problem, labels)
    parted = sum(not share(labels, *x) for x in linked_pairs(problem, MustLink, SoftMustLink))
    joined = sum(share(labels, *x) for x in linked_pairs(problem, CannotLink, SoftCannotLink))
    return parted + joined
