"""The matrix bound for k-means, Mahalanobis and pairwise costs (proofs/matrix.md).

For each cluster type, Z[g, h] is 1/(the cluster's weight) when groups g and h share a cluster
of that type, and 0 otherwise. The cost is linear in Z. The leaf gives multipliers for facts that
hold for every Z; what they leave of the cost is bounded row by row. All arrays hold Python
integers, and all multipliers count in the leaf's `unit`.
proofs/penalties.md covers outliers, soft links and the prior.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, combinations
from typing import Any

import numpy as np

from ccexact.checker import fields
from ccexact.checker.fields import Step, get, multipliers, require, unpack, unshifted, whole
from ccexact.checker.node import Node
from ccexact.checker.tree import Bound, excluded_in
from ccexact.model.budget import expect, reserve
from ccexact.model.labels import outliers_alone
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.objectives.kmeans import KMeans, cost_unit
from ccexact.model.products import STRIP, lower_strips
from ccexact.model.stopping import poll

MAX_GROUPS = 5000
MAX_CUT_LENGTH = 64


@dataclass(frozen=True)
class Block:
    """The groups that may be in clusters of one type, and what is known of such clusters."""

    members: Array
    count: range
    # Which pairs of members may share a cluster.
    may_share: Array
    # The least weight of a cluster.
    lightest: int
    # Pairs (a, b): the cluster of member g has Σ a[h] ≤ b[g] over its members h.
    limits: list[tuple[Array, Array]]
    # What each member pays a prior for being in such a cluster.
    charges: Array


def blocks_of(node: Node) -> list[Block]:
    """One block for each type, then one for outliers if the problem has them."""
    charges = [np.zeros(len(node.groups), object)] * (len(node.cluster_types) + 1)
    if node.problem.tracked_prior:
        from ccexact.checker.penalties import moving_charges, possible_matches

        charges = [moving_charges(node, old) for old in (*possible_matches(node), ())]
    blocks = [_block(node, ctype, charges[ctype]) for ctype in range(len(node.cluster_types))]
    if node.problem.outliers:
        from ccexact.checker.dual.matrix_limits import outlier_block

        blocks.append(Block(*outlier_block(node, charges[-1])))
    return blocks


def excludable(node: Node, labels: Array) -> bool:
    """Whether each other clustering of the node has a cluster that meets two parts of this one."""
    sizes = np.bincount(labels + 1)
    if sizes[0] < node.problem.outliers or (sizes[0] and (sizes[1:] == 1).any()):
        return False
    return bool(labels.max() + 1 >= node.count[-1])


def _block(node: Node, ctype: int, charges: Array) -> Block:
    poll()
    sizes = node.sizes[ctype]
    members = np.array([g for g, allowed in enumerate(sizes) if allowed], dtype=int)
    group_sizes = node.group_sizes[members]
    low, high = (np.array([sizes[g][end] for g in members], dtype=int) for end in (0, -1))
    room = np.minimum.outer(high, high)
    fits = (np.add.outer(group_sizes, group_sizes) <= room) & (np.maximum.outer(low, low) <= room)
    may_share = fits & ~node.apart_table()[np.ix_(members, members)]
    np.fill_diagonal(may_share, True)
    limits = [(group_sizes, high), (-group_sizes, -low)]
    distinct = node.problem.named("chromatic", "distinct_diversity", "fault_tolerant")
    if node.cluster_types[ctype].limits or distinct:
        from ccexact.checker.dual.matrix_limits import further_limits

        limits += further_limits(node, ctype, members, distinct)
    lightest = sum(sorted(node.problem.weight_numerators.tolist())[: min(low, default=1)])
    limits = [(a.astype(object), b.astype(object)) for a, b in limits]
    return Block(members, node.count_of(ctype), may_share, lightest, limits, charges[members])


def least_crossing(weights: Array, lightest: int) -> Fraction:
    """The least value of 2·a·b/(a + b) for a cluster made of two parts of weights a and b."""
    least = int(weights.min())
    return 2 * least * (1 - Fraction(least, max(lightest, 2 * least)))


def costs_of(node: Node, block: Block) -> tuple[Array, Iterator[Array], Fraction]:
    """q, the lower strips of P, and s, for which C_gh + C_hg = s·(q_g·w_h + w_g·q_h − P_gh)."""
    problem, members = node.problem, block.members
    x, weights = problem.points.numerators, problem.weight_numerators.astype(object)
    if problem.objective == KMeans():
        image, bottom = x.astype(object), 1
    else:
        from ccexact.checker.dual.matrix_costs import pairwise_costs, transformed

        if problem.objective.metric:
            return pairwise_costs(node, members, block.lightest)
        image, bottom = transformed(problem)
    first, other = (node.by_group(y * weights[:, None], np.add)[members] for y in (x, 2 * image))
    second = node.by_group((x * image).sum(axis=1) * weights, np.add)[members]
    return second, lower_strips(first, other), cost_unit(problem) / bottom


def bound(node: Node, leaf: Step) -> Bound:
    problem, size, parts = node.problem, len(node.groups), get(leaf, "blocks", list)
    fields.within_limit(size, MAX_GROUPS, "groups in a matrix")
    require(node.count, "the node has no possible number of clusters")
    data = [problem.points.numerators, problem.weight_numerators, *chain(*node.limit_values)]
    bits = 2 * max(map(bit_size, data)) + 2 * bit_size(problem.weight_numerators)
    # Only these fields fill a whole table with long numbers. All others pass through in strips.
    objects = [x for x in (leaf, *parts) if isinstance(x, dict)]
    dense = any(x.get(key) for x in objects for key in ("links", "limits", "products"))
    unit = fields.table_unit(leaf, size * (min(size, 2 * STRIP) + dense * size // 4), bits)
    reserve(size * size, "the blocks", each=len(node.cluster_types) + 64)
    w = node.by_group(problem.weight_numerators.astype(object), np.add)
    prices, shared = unpack(get(leaf, "prices"), size) * w, np.zeros((size, size), object)
    total = Fraction(prices.sum())
    if problem.soft_links or ("links" in leaf and get(leaf, "links", list)):
        from ccexact.checker.penalties import add_links, settled_penalty

        total += settled_penalty(node) / unit
        add_links(shared, node, get(leaf, "links", list) if "links" in leaf else [], w, unit)

    blocks, left_out, exclusions = blocks_of(node), excluded_in(problem, leaf), []
    lightest = min(block.lightest for block in blocks[: len(node.cluster_types)])
    duals = multipliers(get(leaf, "exclusions"), len(left_out))
    for labels, dual in zip(left_out, duals, strict=True):
        poll()
        require(excludable(node, labels), "an excluded clustering has too few clusters")
        of_group = (alone := outliers_alone(labels))[node.firsts]
        require((of_group[node.group_of] == alone).all(), "an excluded clustering splits a group")
        exclusions.append((of_group, dual))
        total += dual * least_crossing(w, lightest)

    require(len(parts) == len(blocks), "there must be one block for each cluster type")
    least = np.full(size, math.inf, object)
    for block, part in zip(blocks, parts, strict=True):
        require(len(members := block.members), "a cluster type has no possible member")
        rest, v = shared[np.ix_(members, members)], w[members]
        worth, squares = _subtract(rest, block, part, v)
        second, products, scale = costs_of(node, block)
        up, down = (scale / unit).as_integer_ratio()
        own = second * up + (block.charges // unit - prices[members]) * down
        strip, longest = len(v) * min(len(v), STRIP), max(bit_size(own), down.bit_length())
        reserve(4 * strip, "the costs", longest)
        expect(strip * (longest / 2_000_000) ** 2)
        for product, *others in zip(products, *squares, strict=True):
            rows = slice((end := product.shape[1]) - len(product), end)
            # This becomes M + Mᵀ. Rounding the costs down is safe, because Z is not negative.
            table = (np.outer(own[rows], v[:end]) + np.outer(v[rows], own[:end])) - product * up
            table = table // down + (rest[rows, :end] + rest[:end, rows].T)
            taken = sum(others[1:], others[0]) if others else 0 * product
            for of_group, dual in exclusions:
                poll()
                taken[np.not_equal.outer(of_group[members[rows]], of_group[members[:end]])] += dual
            table -= taken * np.outer(2 * v[rows], v[:end])
            allowed = block.may_share[rows, :end]
            for axis, ends, by in ((1, members[rows], v[:end]), (0, members[:end], v[rows, None])):
                found = (table // by).min(axis, where=allowed, initial=math.inf)
                least[ends] = np.minimum(least[ends], found)
        total += worth
    require(math.inf not in least.tolist(), "a group fits no cluster type")
    value, most = unit * (total + (least // 2).sum()), problem.objective.ceiling(problem)
    return math.inf if most is not None and value > most + problem.most_penalty else value


def _subtract(rest: Array, block: Block, part: Step, w: Array) -> tuple[Fraction, list[Any]]:
    """Take one block's multiplied facts out of `rest`, and return what they are worth.
    The factor and the stretch are returned instead, as the strips of V·Vᵀ and −U·Uᵀ."""
    size, squares, diagonal = len(w), [], np.diag_indices(len(w))
    trace = unpack(get(part, "trace"), 1)[0]
    rest[diagonal] -= trace * w
    worth = Fraction(min(trace * block.count[0], trace * block.count[-1]))

    if "factor" in part:
        entries, shift = unshifted(part["factor"], size * (size + 1) // 2)
        factor = np.zeros((size, size), dtype=np.int64)
        factor[np.tri(size, dtype=bool)] = entries
        squares.append(lower_strips(factor, times=4**shift))

    # Scaled by the weights, Z is a projection, so it stretches no vector.
    if "stretch" in part:
        entries, shift = unshifted(part["stretch"])
        require(len(entries) in range(size, size * size + 1, size), "a misshapen stretch")
        stretch = entries.reshape(size, -1)
        squares.append(lower_strips(stretch, times=-(4**shift)))
        worth -= (w * np.array([x.astype(object) @ x for x in stretch], object)).sum() * 4**shift

    for entry in get(part, "limits", list):
        values, caps = block.limits[whole(get(entry, "limit"), 0, len(block.limits) - 1)]
        duals = multipliers(get(entry, "multipliers"), size)
        used = np.flatnonzero(values)
        for g in np.flatnonzero(duals):
            poll()
            rest[g, used] += duals[g] * values[used]
        rest[diagonal] -= duals * caps

    if "products" in part:
        from ccexact.checker.dual.matrix_limits import subtract_products

        subtract_products(rest, block.limits, get(part, "products", list))

    # For the integer t = Σ signs over the listed members of a cluster, (t − r)(t − r − 1) ≥ 0.
    filled = 0
    for entry in get(part, "cuts", list):
        signs = [whole(sign, -9, 9) for sign in get(entry, "signs", list)]
        require(0 < len(signs) <= MAX_CUT_LENGTH, f"a cut has 1 to {MAX_CUT_LENGTH} members")
        level = whole(get(entry, "level"), 0, MAX_CUT_LENGTH)
        duals = multipliers(get(entry, "multipliers"))
        times = cache(duals.__mul__)
        listed, shift = unshifted(get(entry, "members"), len(duals) * len(signs))
        require(not shift and ((listed >= 0) & (listed < size)).all(), "a cut names no member")
        filled += len(duals) * (len(signs) + 1) ** 2 * (40 + bit_size(duals) // 7)
        reserve(filled, "the cuts", each=1)
        columns = list(zip(signs, listed.reshape(-1, len(signs)).T, strict=True))
        for (a, left), (b, right) in combinations(columns, 2):
            poll()
            np.add.at(rest, (left, right), times(-2 * a * b))
        for a, column in columns:
            np.add.at(rest, (column, column), times(a * (2 * level + 1 - a)))
        worth -= Fraction(level * (level + 1) * block.count[-1] * duals.sum(), block.lightest)
    return worth, squares
