"""A weighted sum of the limits on all clusters cannot hold (proofs/limits.md)."""

import math

import numpy as np

from ccexact.checker.fields import Step, get, require, whole
from ccexact.checker.node import Node
from ccexact.checker.tree import Bound
from ccexact.model.budget import earn, reserve
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array

MAX_MULTIPLIER = 2**4000


def limits_of(node: Node, ctype: int) -> tuple[Array, Array]:
    """For the largest size, the smallest size and each limit: the groups' values, and the cap."""
    sizes, limits = node.cluster_types[ctype].sizes or [0], node.cluster_types[ctype].limits
    values = [node.group_sizes, -node.group_sizes, *node.limit_values[ctype]]
    caps = [sizes[-1], -sizes[0], *(limit.cap for limit in limits)]
    return np.array([row.astype(object) for row in values]), np.array(caps, object)


def bound(node: Node, leaf: Step) -> Bound:
    require(node.count, "the node has no possible number of clusters")
    listed = get(leaf, "multipliers", list)
    require(len(listed) == len(node.cluster_types), "each cluster type needs a list of multipliers")
    supply = 0
    options: list[list[int]] = [[] for _ in node.group_sizes]
    for ctype, given in enumerate(listed):
        values, caps = limits_of(node, ctype)
        require(
            isinstance(given, list) and len(given) == len(caps), "one multiplier for each limit"
        )
        duals = np.array([whole(dual, 0, MAX_MULTIPLIER) for dual in given], object)
        bits = bit_size(duals) + bit_size(values)
        reserve((ctype + 1) * len(options), "the groups' demands", bits)
        earn(len(given))
        supply += max(duals @ caps * node.count_of(ctype)[end] for end in (0, -1))
        for g, value in enumerate(duals @ values):
            options[g] += [value] if node.sizes[ctype][g] else []
    # A group that fits no cluster adds nothing, if the node holds a clustering at all.
    demands = [min(values, default=0) for values in options]
    spared = sorted((max(demands[g], 0) for g in np.flatnonzero(node.may_leave)), reverse=True)
    require(sum(demands) - sum(spared[: node.problem.outliers]) > supply, "the limits leave room")
    return math.inf
