"""What a node knows of the penalties that its clusterings pay (proofs/penalties.md)."""

from collections.abc import Collection, Iterator
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import Step, get, multipliers, require, whole
from ccexact.checker.node import Node
from ccexact.model.budget import reserve
from ccexact.model.constraints.penalties import SoftLink
from ccexact.model.numbers import Array


def _links(node: Node) -> Iterator[tuple[SoftLink, bool | None]]:
    """Each soft link between groups, and whether they share a cluster, if that is known."""
    for i, j, joins, penalty in node.problem.soft_links:
        g, h = node.group_of[[i, j]].tolist()
        shared = False if (g, h) in node.apart else None if g != h or node.may_leave[g] else True
        yield SoftLink(g, h, joins, penalty), shared


def settled_penalty(node: Node) -> Fraction:
    """What the soft links cost that are already broken."""
    broken = (link.penalty for link, shared in _links(node) if shared == (not link.joins))
    return sum(broken, Fraction(0))


def open_links(node: Node) -> dict[int, SoftLink]:
    """By their place among the soft links, those between two groups that are still undecided."""
    links = enumerate(_links(node))
    return {t: link for t, (link, shared) in links if shared is None and link.i != link.j}


def possible_matches(node: Node) -> list[set[int]]:
    """For each cluster, the places in `prior.classes` of the old clusters that it may continue."""
    prior, k = node.problem.tracked_prior, node.problem.k
    if prior is None or k is None:
        return []
    old = len(prior.classes)
    reserve(k * old, "the matches with the prior", each=100)
    options = [set(range(old)) for _ in range(k)]
    if not any(constraint.named_clusters() for constraint in node.problem.constraints):
        # Interchangeable clusters may be numbered in the order of their old clusters.
        options = [set(range(c, min(c + max(old - k, 0) + 1, old))) for c in range(k)]
    for cluster, place in node.decided("match", False):
        options[cluster].discard(place)
    for cluster, place in node.decided("match", True):
        options = [x & {place} if c == cluster else x - {place} for c, x in enumerate(options)]
    return options


def moving_charges(node: Node, matches: Collection[int]) -> Array:
    """What each group pays the prior in a cluster that continues at most these old clusters."""
    prior = node.problem.tracked_prior
    if prior is None:
        return np.zeros(len(node.group_sizes), object)
    moved = ~np.isin(prior.labels, [-1, *(prior.classes[place] for place in matches)])
    counts = np.bincount(node.group_of[moved], minlength=len(node.group_sizes))
    return np.array([count * prior.penalty for count in counts.tolist()], object)


def add_links(shared: Array, node: Node, entries: list[Step], w: Array, unit: Fraction) -> None:
    """Add to the costs, for some open soft links, a linear form that is at most the penalty."""
    links = open_links(node)
    for entry in entries:
        place = whole(get(entry, "link"), 0, len(node.problem.soft_links))
        require(place in links, "a soft link is not open, or is listed twice")
        g, h, joins, penalty = links.pop(place)
        duals = np.minimum(multipliers(get(entry, "multipliers"), len(w)), penalty // unit * w)
        shared[g] += duals
        shared[h] += -duals if joins else duals
        if not joins:
            shared[np.diag_indices(len(w))] -= duals
