"""The facility location program: a slot for each column type at each site (proofs/sites.md)."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import Rejected, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.master import MasterRows
from ccexact.checker.programs.program import BinaryProgram, integers
from ccexact.checker.programs.slots import (
    DISTANCE_BITS,
    MAX_COLUMNS,
    add_cliques,
    add_slots,
    add_soft_links,
    may_join,
)
from ccexact.model.budget import reserve
from ccexact.model.distances import floors, keys, strips, term
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.objectives.rows import row_weight
from ccexact.model.reals.radicals import Term

MAX_CELLS = 20_000_000


class Facilities:
    """A node's sites. Those that must be open are paid for in `fixed_cost`, and are then free.

    Each of `quotas` marks some other sites, and says how many of those may open.
    """

    def __init__(self, node: Node) -> None:
        problem = node.problem
        if not (sites := problem.sites):
            raise Rejected("the rule is for problems with sites")
        self.node, self.master, self.columns = node, MasterRows(node), sites.columns(problem)
        self.count, forced = len(self.columns), set(sites.open)
        reserve(self.count * (len(sites.quota) + len(self.master.column_types)), "the sites")
        self.fixed_cost = sum(map(sites.cost_of, forced), Fraction(0))
        self.opening = [Fraction(0) if j in forced else sites.cost_of(j) for j in range(self.count)]
        self.quotas: list[tuple[Array, int]] = []
        every = np.arange(self.count)
        limits = [(every, problem.k)] if problem.k else []
        for members, most in limits + [(members, most) for _, members, most in sites.quotas()]:
            marked = np.isin(every, members)
            most = min(most, len(members)) - int(marked[list(forced)].sum())
            marked[list(forced)] = False
            self.quotas.append((marked, most))
        # What the branchings on regions say of single sites.
        self.closed, self.required = np.zeros((2, self.count), bool)
        for (question, region, most), answer in node.path:
            if question == "region" and region.type is None and not most:
                known = self.closed if answer else self.required
                known[list(region.sites)] |= answer or len(region.sites) == 1
        self.reach, self.loads, self.capacities = sites.reach(problem), None, np.zeros(0)
        if stated := sites.capacities(problem):
            self.loads, self.capacities = node.by_group(stated[0], np.add), stated[1]
        self.joining = np.array([may_join(node, x) for x in self.master.column_types])
        self.joining[:, [g for g, h in node.apart if g == h]] = False

    def keys(self, sites: Array) -> tuple[Array, Array]:
        """Each row's key at these sites, and whether a site can serve each group."""
        node, problem = self.node, self.node.problem
        table = keys(problem, np.arange(problem.n), self.columns[sites])
        fits = np.ones((len(node.group_sizes), len(sites)), bool)
        if self.reach is not None:
            fits = self.by_group(table <= integers(self.reach)[:, None], np.logical_and)
        if self.loads is not None:
            fits &= integers(self.loads)[:, None] <= integers(self.capacities[sites])
        return table, fits

    def by_group(self, table: Array, combine: np.ufunc) -> Array:
        single = len(self.node.group_sizes) == len(table)
        return table if single else self.node.by_group(table, combine)


def site_program(
    found: Facilities, cliques: Sequence[Sequence[int]], kept: Sequence[tuple[Array, Array]] | None
) -> BinaryProgram:
    """For each column type, `kept` has the sites with a slot and the groups that each may take."""
    node, master, problem = found.node, found.master, found.node.problem
    groups = len(node.group_sizes)
    if kept is None:
        within_limit(found.count * groups * len(master.column_types), MAX_COLUMNS, "columns")
        every = np.flatnonzero(~found.closed)
        kept = [(every, np.ones((len(every), groups), bool))] * len(found.joining)
    within_limit(sum(int(x.sum()) for _, x in kept), MAX_COLUMNS, "columns")
    _, unit = floors(problem, np.zeros(0, np.int64), DISTANCE_BITS)
    bottom = unit.denominator * problem.weight_denominator
    scale = math.lcm(bottom, *{x.denominator for x in (*found.opening, found.fixed_cost)})
    steps = scale * master.denominator
    # Tables have a cell for each slot and group, however few of those get a column.
    bits = bit_size(master.leaving) + scale.bit_length() if problem.penalties else 0
    reserve(sum(x.size for _, x in kept), "the slots' tables", bits, 24)
    reserve(sum(len(x) for x, _ in kept), "the opening costs", steps.bit_length())
    builder, out = master.start(master.leaving * scale)
    paid = {
        j: Fraction(x, master.denominator)
        for j, x in zip(out.tolist(), master.leaving, strict=True)
    }
    members, openers = [], []
    for r, (column_type, (sites, present)) in enumerate(
        zip(master.column_types, kept, strict=True)
    ):
        present = present & found.joining[r]
        costs = _costs(found, sites, present, steps // bottom)
        opening = np.array([int(found.opening[j] * steps) for j in sites], object)
        openers.append(builder.columns(np.ones(len(sites), bool), opening))
        paid |= {
            j: found.opening[site] for j, site in zip(openers[-1].tolist(), sites, strict=True)
        }
        if problem.penalties:
            costs = costs + column_type.charge * scale
        members.append(builder.columns(present, costs, sites[:, None]))
        add_slots(builder, column_type, members[-1], openers[-1])
        if found.loads is not None:
            loads = np.tile(integers(found.loads), (len(sites), 1))
            values = np.column_stack([loads, integers(-found.capacities[sites])])
            builder.rows(np.column_stack([members[-1], openers[-1]]), values, 0)
    table, opens = np.concatenate(members), np.concatenate(openers)
    site_of = np.concatenate([sites for sites, _ in kept])
    type_of = np.repeat(np.arange(len(kept)), [len(sites) for sites, _ in kept])
    for marked, most in found.quotas:
        builder.rows(opens[marked[site_of]][None], 1, most)
    if len(kept) > 1 or found.required.any():
        once = builder.empty_rows(found.required * 1, np.ones(found.count, np.int64))
        builder.entries(once[site_of], opens)
    add_cliques(builder, table, opens, cliques)
    for j, penalty in add_soft_links(builder, master, table, opens, out, scale).items():
        paid[j] = Fraction(penalty, master.denominator)
    if found.fixed_cost:
        always = builder.columns(
            np.ones(1, bool), np.array([int(found.fixed_cost * steps)], object)
        )
        builder.rows(always[None], 1, 1, equal=True)
        paid[int(always[0])] = found.fixed_cost
    place = np.full(builder.width, -1)
    place[table[table >= 0]] = np.flatnonzero(table >= 0)

    def terms(column: int) -> list[Term]:
        if place[column] < 0:
            return [(paid.get(column, 0), 1)]
        slot, g = divmod(int(place[column]), groups)
        charge = Fraction(master.column_types[type_of[slot]].charge[g], master.denominator)
        served = node.groups[g][: 0 if problem.objective.bottleneck else None]
        pairs = zip(
            served, keys(problem, served, found.columns[site_of[[slot]]])[:, 0], strict=True
        )
        return [(charge, 1), *(term(problem, key, row_weight(problem, i)) for i, key in pairs)]

    return builder.finish(Fraction(1, steps), terms)


def _costs(found: Facilities, sites: Array, present: Array, factor: int) -> Array:
    """Each group's cost at these sites. The groups that a site cannot serve leave `present`."""
    node, problem = found.node, found.node.problem
    reserve(present.size, "the costs", each=40)
    costs, weights = np.zeros(present.shape, object), problem.weight_numerators.astype(object)
    for run in strips(np.arange(len(sites)), problem.n):
        table, fits = found.keys(sites[run])
        present[run] &= fits.T
        if not problem.objective.bottleneck:
            at, rows = np.nonzero(present[run][:, node.group_of])
            paid = floors(problem, table[rows, at], DISTANCE_BITS)[0] * weights[rows]
            reserve(2 * int(present.sum()), "the costs", bit_size(paid) + factor.bit_length())
            np.add.at(costs, (run[at], node.group_of[rows]), paid * factor)
    return costs
