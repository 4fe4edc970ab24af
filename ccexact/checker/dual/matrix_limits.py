"""What loads, colours and outliers add to the blocks of the matrix rule (proofs/matrix.md)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ccexact.checker.fields import Step, get, indices, multipliers, require
from ccexact.checker.node import Node
from ccexact.model.budget import reserve
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll

if TYPE_CHECKING:
    from ccexact.model.constraints.colors import Distinct


def further_limits(
    node: Node, ctype: int, members: Array, distinct: Sequence["Distinct"]
) -> list[tuple[Array, Array]]:
    """Pairs (a, b): the cluster of member g has Σ a[h] ≤ b[g] over its members h."""
    limits = []
    for limit, values in zip(
        node.cluster_types[ctype].limits, node.limit_values[ctype], strict=True
    ):
        limits.append((values[members], np.full(len(members), limit.cap, object)))
    if node.problem.k and not node.problem.outliers:
        # A cluster holds whatever the others have no room for.
        for t, values in enumerate(node.limit_values[ctype]):
            own = node.cluster_types[ctype].limits[t].values
            require(
                all(x.limits[t].values == own for x in node.cluster_types),
                "types differ in a limit",
            )
            caps = sum(x.limits[t].cap * len(x.clusters) for x in node.cluster_types)
            cap = caps - node.cluster_types[ctype].limits[t].cap - values.sum()
            if (values >= 0).all() or (values <= 0).all():
                limits.append((-values[members], np.full(len(members), cap, object)))
    classes = [rows for constraint in distinct for rows in constraint.classes() if len(rows) > 2]
    reserve(len(node.cluster_types) * len(classes) * len(members), "the limits on colours")
    for rows in classes:
        held = np.bincount(node.group_of[rows], minlength=len(node.groups))
        limits.append((held[members], np.ones(len(members), int)))
    return limits


def outlier_block(node: Node, charges: Array) -> tuple[Array, range, Array, int, list[Any], Array]:
    """The fields of a block of clusters with one row. If no group may leave, it has one member
    and no cluster."""
    members = np.flatnonzero(node.may_leave) if node.may_leave.any() else np.array([0])
    count = range(min(node.problem.outliers, node.may_leave.sum()) + 1)
    lightest = min(node.problem.weight_numerators.tolist())
    return members, count, np.eye(len(members), dtype=bool), lightest, [], charges[members]


def subtract_products(rest: Array, limits: list[tuple[Array, Array]], entries: list[Step]) -> None:
    """Two sums that are at most 0 in every cluster have a product of at least 0."""
    for entry in entries:
        (first, caps), (second, more) = (
            limits[t] for t in indices(get(entry, "limits"), len(limits), 2)
        )
        require(not caps.any() and not more.any(), "a product needs two limits with the cap 0")
        for g, factor in enumerate(first * multipliers(get(entry, "multipliers"), 1)[0]):
            poll()
            rest[g] -= factor * second
