"""Choose the disjunction to branch on, from the relaxation's solution."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.neighbors import unmated
from ccexact.checker.node import Node
from ccexact.checker.penalties import open_links, possible_matches
from ccexact.checker.symmetry import twin_sets
from ccexact.model.numbers import Array
from ccexact.solvers.sdp.relaxation import MatrixRelaxation

FRACTIONAL = 0.1
# A pair's score grows with the product of its weights to this power.
WEIGHT_EXPONENT = 0.5
# Twins are equal rows that may trade places. Up to this many, the exclusion row and
# branching on pairs cope with their ties.
MANY_TWINS = 2


def choose_branching(relaxation: MatrixRelaxation, blocks: list[Array]) -> Disjunction | None:
    """None when every pair of groups is known to be apart."""
    node, z = relaxation.node, relaxation.combined(blocks)
    if len(node.count) > 1:
        trace = int(relaxation.cluster_count(blocks) + 0.01)
        below = trace if trace < node.count[-1] else node.count[-1] - 1
        return Disjunction("count", 0, max(below, node.count[0]))
    return (
        _on_match(relaxation, blocks)
        or _on_neighbor(relaxation, z)
        or _on_soft_link(relaxation, z, FRACTIONAL)
        or _on_type(relaxation, blocks)
        or _on_size(node, z)
        or _on_pair(relaxation, z)
    )


def _on_match(relaxation: MatrixRelaxation, blocks: list[Array]) -> Disjunction | None:
    """The cluster and old cluster that overlap most, of those whose match is still in question."""
    node, prior = relaxation.node, relaxation.node.problem.tracked_prior
    if prior is None:
        return None
    matches, overlaps = possible_matches(node), {}
    for c, options in enumerate(matches):
        shares = relaxation.memberships(c, blocks[c])[node.group_of]
        for old in options:
            if len(options) > 1 or sum(old in others for others in matches) > 1:
                overlaps[c, old] = shares[np.equal(prior.labels, prior.classes[old])].sum()
    return Disjunction("match", *max(overlaps, key=overlaps.__getitem__)) if overlaps else None


def _on_neighbor(relaxation: MatrixRelaxation, z: Array) -> Disjunction | None:
    """A row that the relaxation clusters with others, but with too little of any neighbour."""
    node, group = relaxation.node, relaxation.node.group_of
    for row, mates in sorted(unmated(node).items(), key=lambda pair: len(pair[1])):
        g = group[row]
        alone = node.group_sizes[g] == 1 and z[g, g] * relaxation.weights[g] > 0.5
        if not alone and z[g, group[mates]].sum() < z[g, g] / 2:
            if mates:
                return Disjunction("together", row, mates[z[g, group[mates]].argmax()])
            if (row, 1) not in node.decided("size", True):
                return Disjunction("size", row, 1)
    return None


def _on_soft_link(relaxation: MatrixRelaxation, z: Array, least: float) -> Disjunction | None:
    """The open soft link with the most penalty in doubt, if any is in more doubt than `least`."""
    best, chosen = Fraction(0), None
    for g, h, joins, penalty in open_links(relaxation.node).values():
        shared = z[g, h] / max(z[g, g], z[h, h], 1e-12)
        misses = z[g] - z[h] if joins else z[g] + z[h] - z.diagonal()
        unpaid = (1 - shared if joins else shared) - np.maximum(misses, 0) @ relaxation.weights
        doubt = max(min(shared, 1 - shared), 0) + max(unpaid, 0)
        if doubt > least and (score := penalty * Fraction(max(doubt, 1e-9))) > best:
            rows = (int(relaxation.node.firsts[x]) for x in (g, h))
            best, chosen = score, Disjunction("together", *rows)
    return chosen


def follow_up(node: Node) -> Disjunction | None:
    """The next part of a question with several answers. The nodes between need no bound.

    Ruling out one cluster type for a row, or merging one set of twins, moves the bound very little.
    """
    (question, row, _), answer = node.path[-1]
    if question == "kind" and not answer:
        possible = [s for s, sizes in enumerate(node.sizes) if sizes[node.group_of[row]]]
        return Disjunction("kind", row, possible[0]) if len(possible) > 1 else None
    if question == "twins" and (answer or _breaks_left(node) <= 0):
        return _first(_on_twins(node, twins) for twins in _unasked(node))
    return None


def _breaks_left(node: Node) -> int:
    return node.count[-1] - 1 - len(node.decided("twins", False))


def _unasked(node: Node) -> Sequence[Sequence[int]]:
    """The sets of twins that are neither merged nor known to break, the largest first."""
    asked = {a for answer in (True, False) for a, _ in node.decided("twins", answer)}
    return sorted((t for t in twin_sets(node.problem) if asked.isdisjoint(t)), key=len)[::-1]


def tie_branching(node: Node, labels: Array) -> Disjunction | None:
    """Where the clustering fits the node, and parts twins that may still trade places."""
    parted = [twins for twins in twin_sets(node.problem) if len(set(labels[list(twins)])) > 1]
    loose = {row for twins in parted for row in twins}
    for (question, a, b), answer in node.path:
        settled = question in ("together", "twins") and loose.isdisjoint((a, b))
        if settled and (labels[a] == labels[b]) != answer:
            return None
    if any(len(set(node.group_of[list(twins)])) == 1 for twins in parted):
        return None
    return _first(_on_twins(node, twins) for twins in parted if len(twins) > MANY_TWINS)


def _first(disjunctions: Iterable[Disjunction | None]) -> Disjunction | None:
    return next(filter(None, disjunctions), None)


def _on_type(relaxation: MatrixRelaxation, blocks: list[Array]) -> Disjunction | None:
    """The group of doubtful cluster type whose answer would tell most about the other groups."""
    node = relaxation.node
    if len(blocks) == 1:
        return None
    shares = np.array([relaxation.memberships(s, z) for s, z in enumerate(blocks)])
    unknown = np.array([sum(map(bool, sizes)) > 1 for sizes in zip(*node.sizes, strict=True)])
    unknown |= node.may_leave
    doubt = (1 - shares.max(axis=0)) * unknown
    if doubt.max() < FRACTIONAL:
        return None
    firsts = node.firsts
    information = np.zeros(len(firsts))
    for block, z, share in zip(relaxation.blocks, blocks, shares, strict=True):
        x, weights = share[block.members], relaxation.weights[block.members]
        # The covariance of the memberships, when the block is read as a mixture of clusters.
        covariance = (z * (x @ weights) - np.outer(x, x)) * weights
        information[block.members] += (covariance**2).sum(axis=1) / np.maximum(x * (1 - x), 0.05)
    g = ((information + 1e-30) * (doubt >= FRACTIONAL)).argmax()
    row, s = int(firsts[g]), int(shares[:, g].argmax())
    # The last block may be the outliers'. A row is together with itself unless it is left out.
    return (
        Disjunction("kind", row, s)
        if s < len(node.cluster_types)
        else Disjunction("together", row, row)
    )


def _on_size(node: Node, z: Array) -> Disjunction | None:
    """A group whose cluster's size falls in a gap between the allowed sizes."""
    sizes = z @ node.group_sizes / np.maximum(z.diagonal(), 1e-12)
    best, chosen = 0.5, None
    for g, by_type in enumerate(zip(*node.sizes, strict=True)):
        if all(isinstance(allowed, range) for allowed in by_type):
            continue
        for below, above in pairwise(sorted({size for allowed in by_type for size in allowed})):
            if (depth := min(sizes[g] - below, above - sizes[g])) > best:
                best, chosen = depth, Disjunction("size", int(node.firsts[g]), below)
    return chosen


def _on_pair(relaxation: MatrixRelaxation, z: Array) -> Disjunction | None:
    """The pair for which both answers would change the relaxation most."""
    node, weights = relaxation.node, relaxation.weights
    products = (z * weights) @ z
    norms = products.diagonal()
    distances = np.add.outer(norms, norms) - 2 * products
    score = np.minimum(z, distances)
    score[np.diag_indices(len(z))] = -np.inf
    for pair in node.apart:
        score[pair] = -np.inf
    weighted = score * np.outer(weights, weights) ** WEIGHT_EXPONENT
    g, h = np.unravel_index(weighted.argmax(), score.shape)
    if score[g, h] < FRACTIONAL * z[g, g] and (chosen := _on_soft_link(relaxation, z, -1)):
        return chosen
    if score[g, h] == -np.inf:
        return None
    rows = int(node.firsts[g]), int(node.firsts[h])
    involved = (t for t in twin_sets(node.problem) if len(t) > MANY_TWINS and set(rows) & set(t))
    return _first(_on_twins(node, twins) for twins in involved) or Disjunction("together", *rows)


def _on_twins(node: Node, twins: Sequence[int]) -> Disjunction | None:
    """Asking about one of many twins settles nothing, so search for where their run breaks."""
    breaks = [(c, d) for c, d in node.decided("twins", False) if c in twins]
    stretches = [(0, len(twins) - 1)]
    for first, last in stretches:
        a, b = twins[first], twins[last]
        if node.group_of[a] == node.group_of[b]:
            continue
        if not any(a <= c and d <= b for c, d in breaks):
            return Disjunction("twins", a, b)
        if last - first > 1:
            stretches += [(first, (first + last) // 2), ((first + last) // 2, last)]
    return None
