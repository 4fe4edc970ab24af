"""Programs with a column for each group in each slot, a slot being a place for one cluster."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from ccexact.checker.fields import Step, TooLarge, get, indices, require, within_limit
from ccexact.checker.masks import permutation
from ccexact.checker.node import Node
from ccexact.checker.programs.master import ColumnType, MasterRows
from ccexact.checker.programs.program import BinaryProgram, Builder, integers
from ccexact.model.budget import reserve
from ccexact.model.cluster_types import ClusterType
from ccexact.model.distances import floors, keys, term
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import Term
from ccexact.model.stopping import poll

MAX_COLUMNS = 1_000_000
DISTANCE_BITS = 48


def read_cliques(leaf: Step, apart: Array) -> list[list[int]]:
    cliques = [indices(groups, len(apart)) for groups in get(leaf, "cliques", list)]
    for clique in cliques:
        poll()
        require(len(set(clique)) == len(clique), "a clique repeats a group")
        require(all(apart[pair] for pair in combinations(clique, 2)), "two groups are not apart")
    return cliques


def add_cliques(
    builder: Builder, members: Array, openers: Array, cliques: Sequence[Sequence[int]]
) -> None:
    """A slot takes at most one group of each clique, and none unless it is open."""
    for clique in cliques:
        lines = np.column_stack([members[:, clique], openers])
        builder.rows(lines[(lines[:, :-1] >= 0).sum(axis=1) > 1], [1] * len(clique) + [-1], 0)


def center_refusal(problem: Problem) -> str | None:
    """Why the program with a slot for each centre is too large to build."""
    classes = [len(constraint.classes) for constraint in problem.named("prior")]
    if len(problem.cluster_types) * (1 + sum(classes[:1])) * problem.n**2 > MAX_COLUMNS:
        return f"the program would have more than {MAX_COLUMNS:,} columns, n² for each cluster type"
    return None


def center_program(
    master: MasterRows, cliques: Sequence[Sequence[int]], near: Array | None = None
) -> BinaryProgram:
    """A slot for each column type and each row as centre, opened by the centre's own group.

    The cost is that of k-medoids. Given which groups are `near` each row, it is 0 instead.
    """
    node, problem = master.node, master.node.problem
    if reason := center_refusal(problem):
        raise TooLarge(reason)
    rows = np.arange(problem.n)
    allowed = ~node.apart_table()[node.group_of]
    costs, unit, scale = np.zeros(allowed.shape, object), Fraction(1), 0
    if near is None:
        distances, unit = floors(problem, keys(problem, rows, rows), DISTANCE_BITS)
        weighted = distances * problem.weight_numerators[:, None]
        bits = bit_size(weighted) + master.denominator.bit_length()
        reserve(3 * len(master.column_types) * allowed.size, "the costs", bits)
        costs = node.by_group(weighted, np.add).T * master.denominator
        scale = unit.denominator * problem.weight_denominator
        unit = Fraction(1, scale * master.denominator)
    else:
        allowed &= near
    builder, out = master.start(master.leaving * scale)
    own = node.group_of[:, None] == np.arange(len(node.groups))
    members, openers = [], []
    for r, column_type in enumerate(master.column_types):
        present = allowed & may_join(node, column_type)
        present &= present[own][:, None]
        cost, slot = costs + column_type.charge * scale, r * problem.n + rows[:, None]
        openers.append(builder.columns(present & own, cost, slot)[own])
        others = builder.columns(present & ~own, cost, slot)
        members.append(np.where(own, openers[-1][:, None], others))
        add_slots(builder, column_type, members[-1], openers[-1])
    table, opens = np.concatenate(members), np.concatenate(openers)
    add_cliques(builder, table, opens, cliques)
    paid = dict(zip(out.tolist(), master.leaving, strict=True))
    paid |= add_soft_links(builder, master, table, opens, out, scale)
    place = np.full(builder.width, -1)
    place[table[table >= 0]] = np.flatnonzero(table >= 0)

    def terms(column: int) -> list[Term]:
        if place[column] < 0:
            return [(Fraction(paid.get(column, 0), master.denominator), 1)]
        slot, g = divmod(int(place[column]), len(node.groups))
        column_type, center = divmod(slot, problem.n)
        served = node.groups[g]
        found = zip(served, keys(problem, served, np.array([center]))[:, 0], strict=True)
        charge = Fraction(master.column_types[column_type].charge[g], master.denominator)
        return [(charge, 1), *(term(problem, key, row_weight(problem, i)) for i, key in found)]

    return builder.finish(unit, terms) if near is None else builder.finish()


def assignment_program(
    master: MasterRows, cliques: Sequence[Sequence[int]], order: Sequence[int], barred: Array
) -> BinaryProgram:
    """A slot for each cluster, at no cost. Those of a type are first met in the groups' `order`."""
    node = master.node
    builder, _ = master.start(0)
    order = permutation(order, len(node.groups))
    # A given k makes that many slots, even where it is more than the node has room for.
    within_limit(max(node.count.stop, node.problem.k or 0) * len(order), MAX_COLUMNS, "columns")
    position, first = np.argsort(order), 0
    for column_type in master.column_types:
        if len(column_type.rows) == 1:
            slots = np.arange(max(node.count_of(column_type.ctype).stop - 1, 0))
            openers = builder.columns(np.ones(len(slots), bool))
            present = (slots[:, None] <= position) & may_join(node, column_type) & ~barred
            members = builder.columns(present, 0, first + slots[:, None])
            add_slots(builder, column_type, members, openers)
            add_cliques(builder, members, openers, cliques)
            first += len(slots)
    return builder.finish()


def may_join(node: Node, column_type: ColumnType) -> Array:
    return np.array([bool(sizes) for sizes in node.sizes[column_type.ctype]])


def add_slots(builder: Builder, column_type: ColumnType, members: Array, openers: Array) -> None:
    node = builder.node
    builder.entries(np.arange(len(node.groups)), members)
    builder.entries(np.array(column_type.rows)[:, None], openers)
    members, openers = members[openers >= 0], openers[openers >= 0]
    slot, group = np.nonzero((members >= 0) & (members != openers[:, None]))
    builder.links(members[slot, group], openers[slot])
    _add_type(builder, node.cluster_types[column_type.ctype], members, openers)


def _add_type(builder: Builder, ctype: ClusterType, members: Array, openers: Array) -> None:
    node, sizes = builder.node, ctype.sizes
    lines, group_sizes = np.column_stack([members, openers]), node.group_sizes.tolist()
    if not isinstance(sizes, range):
        has = builder.columns(np.ones((len(openers), len(sizes)), bool))
        builder.rows(np.column_stack([has, openers]), [1] * len(sizes) + [-1], 0, equal=True)
        builder.rows(
            np.column_stack([members, has]), group_sizes + [-s for s in sizes], 0, equal=True
        )
    elif sizes:
        if sizes[0] > 1 or not (members == openers[:, None]).any():
            builder.rows(lines, [-h for h in group_sizes] + [sizes[0]], 0)
        if sizes[-1] <= node.problem.n - node.count.start:
            builder.rows(lines, [*group_sizes, -sizes[-1]], 0)
    for limit in ctype.limits:
        loads = node.by_group(integers(limit.values), np.add)
        builder.rows(lines, [*loads.tolist(), -limit.cap], 0)


def add_soft_links(
    builder: Builder, master: MasterRows, members: Array, openers: Array, out: Array, scale: int
) -> dict[int, int]:
    """A column that is 1 when a link is broken. Returns the penalty of each."""
    penalties = np.array([link.penalty for link in master.links], object)
    columns = builder.columns(np.ones(len(penalties), bool), penalties * scale)
    for (g, h, joins, _), broken in zip(master.links, columns, strict=True):
        lines = np.column_stack([members[:, [g, h]], openers, np.full(len(openers), broken)])
        if joins:
            builder.rows(lines, [1, -1, 0, -1], 0)
            builder.rows(lines, [-1, 1, 0, -1], 0)
            builder.rows(np.array([[out[g], broken]]), [1, -1], 0)
        else:
            builder.rows(lines, [1, 1, -1, -1], 0)
    return dict(zip(columns.tolist(), penalties, strict=True))
