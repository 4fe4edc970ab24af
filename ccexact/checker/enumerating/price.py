"""The set-partitioning bound: prices rule out all but a list of clusters (proofs/price.md)."""

import math
from fractions import Fraction

from ccexact.checker.fields import MAX_SHIFT, Step, get, indices, require, whole, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.clusters import Clusters, Column, clusters_at
from ccexact.checker.programs.pricing import MAX_DEPTH, MAX_GROUPS, Prices
from ccexact.checker.programs.steps import big_integer, replay_steps
from ccexact.checker.programs.subsets import MAX_BOXES, TOP
from ccexact.checker.tree import Bound
from ccexact.model.budget import earn
from ccexact.model.stopping import poll

MAX_CLUSTERS = 300_000
MAX_STEPS = 20_000_000
CLUSTER_SECONDS = 2e-3


def bound(node: Node, leaf: Step) -> Bound:
    require(not node.problem.objective.bottleneck, "prices need a cost that is a sum")
    within_limit(len(node.groups), MAX_GROUPS, "groups")
    # Must-links can make the groups few, but the distances are between all the rows.
    if node.problem.objective.metric:
        within_limit(node.problem.n, MAX_GROUPS, "rows for a table of distances")
    clusters = clusters_at(node)
    within_limit(min(clusters.largest, len(node.groups)), MAX_DEPTH, "groups in a cluster")
    prices, margin = _read_prices(clusters, leaf), _amount(get(leaf, "margin"))
    require(margin >= 0, "the margin is negative")
    columns = _read_columns(clusters, leaf)
    listed = set(columns)
    for steps, column in enumerate(prices.below(margin)):
        within_limit(steps + 1, MAX_STEPS, "steps to try the clusters")
        poll()
        require(column is None or column in listed, "a cluster below the margin is not listed")
    losses = sorted(min(prices.reduced(column), 0) for column in listed)
    least = prices.base() + sum(losses[: max(node.count.stop - 1, 0)])
    found: Bound = least * prices.unit
    if get(leaf, "steps") is not None:
        inside = replay_steps(clusters.program(columns), leaf)
        found = max(found, min(inside, (least + margin) * prices.unit))
    return math.inf if found > clusters.ceiling else found


def _amount(value: object) -> int:
    return whole(big_integer(value), -TOP, TOP)


def _read_prices(clusters: Clusters, leaf: Step) -> Prices:
    unit = Fraction(2) ** whole(get(leaf, "exponent"), -MAX_SHIFT, MAX_SHIFT)
    values = [_amount(value) for value in get(leaf, "prices", list)]
    require(len(values) == len(clusters.master.low), "each master row needs one price")
    if get(leaf, "halvings") is None:
        return Prices(clusters, unit, None, values)
    pairs = [indices(pair, MAX_BOXES, 2) for pair in get(leaf, "halvings", list)]
    within_limit(len(pairs) + 1, MAX_BOXES, "boxes")
    return Prices(clusters, unit, tuple((box, axis) for box, axis in pairs), values)


def _read_columns(clusters: Clusters, leaf: Step) -> list[Column]:
    listed, column_types = get(leaf, "clusters", list), clusters.master.column_types
    within_limit(len(listed), MAX_CLUSTERS, "clusters")
    earn(seconds=len(listed) * CLUSTER_SECONDS)
    columns = []
    for groups, column_type in zip(
        listed, indices(get(leaf, "roles"), len(column_types), len(listed)), strict=True
    ):
        mask = sum(1 << g for g in set(indices(groups, len(clusters.cannot_links))))
        require(mask, "a cluster is empty")
        columns.append(Column(mask, column_type))
    return columns
