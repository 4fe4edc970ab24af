"""Assign the rows to given open sites under every constraint. Nothing here is proved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ccexact.checker.fields import TooLarge
from ccexact.checker.node import Node
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.sites import site_program
from ccexact.checker.tree import Bound
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.loads import MaxLoad
from ccexact.model.constraints.size_bounds import MaxSize
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import KMedoids
from ccexact.model.stopping import limited, poll
from ccexact.solvers.lp.counts import count_sums
from ccexact.solvers.lp.relaxation import TOLERANCE, Relaxation, float_answer, scaled_down
from ccexact.solvers.partition.assign import assign
from ccexact.solvers.sites.costs import Costs

# An integer program chooses among so many columns beside those of the relaxation.
SPARE_COLUMNS, NODES, SECONDS = 150, 200, 2
# Each group starts with so many of its nearest sites.
NEAREST = 4
MAX_PAIRS = 200_000
# Constraints that the program has no rows for are left to the partition step, up to this size.
MAX_UNSEEN_PAIRS = 3000


def assignments(
    costs: Costs, cliques: Sequence[Sequence[int]], sites: Array, slow: bool, cutoff: Bound
) -> Iterator[Array]:
    """Each row's site, the quickest tries first. They may break a constraint."""
    found, node, table = costs.found, costs.found.node, costs.at(sites)
    problem, named = node.problem, np.append(sites, -1)
    assert problem.sites
    yield named[_nearest(node, table)][node.group_of]
    last = None
    uniform = found.loads is None or (found.loads == 1).all()
    limiting = any(x.limits for x in node.cluster_types) or not uniform
    unseen = any(not x.viewed(problem) and x.name != "outliers" for x in problem.constraints)
    if limiting or problem.apart:
        yield named[_greedy(costs, sites, table)][node.group_of]
    flow = not (limiting or unseen or problem.apart or problem.together)
    if flow or (unseen and slow and table.size <= MAX_UNSEEN_PAIRS):
        labels = _by_partition(costs, sites, table) if len(sites) in node.count else None
        yield from [] if labels is None else [named[labels]]
    elif slow and table.size <= MAX_PAIRS:
        # A packing without room to spare can take HiGHS very long.
        with limited(None if cutoff == math.inf else SECONDS + table.size / 5000):
            last = _by_program(costs, cliques, sites, table, cutoff)
        yield from [] if last is None else [last]


def _nearest(node: Node, table: Array) -> Array:
    labels, paid, out = table.argmin(axis=0), table.min(axis=0), np.flatnonzero(node.may_leave)
    labels[out[np.argsort(-paid[out], kind="stable")[: node.problem.outliers]]] = -1
    return np.asarray(labels)


def _greedy(costs: Costs, sites: Array, table: Array) -> Array:
    """The heaviest groups first, each to the nearest site that has room and none of its links."""
    node, values, caps = costs.found.node, costs.rounded.values[0], costs.rounded.caps[0]
    upper = (values >= 0).all(axis=1)
    values, room = values[upper].T, caps[np.ix_(sites, upper)].copy()
    labels, apart = _nearest(node, table), [list[int]() for _ in values]
    for g, h in node.apart:
        apart[g].append(h)
    order = np.argsort(-(values / np.maximum(values.sum(axis=0), 1)).max(axis=1), kind="stable")
    order, labels = order[labels[order] >= 0], np.full(len(labels), -1)
    for g in order.tolist():
        poll()
        paid = np.append(np.where((room >= values[g]).all(axis=1), table[:, g], np.inf), np.inf)
        paid[labels[apart[g]]] = np.inf
        if paid[best := paid.argmin()] < np.inf:
            labels[g], room[best] = best, room[best] - values[g]
    return labels


def _by_partition(costs: Costs, sites: Array, table: Array) -> Array | None:
    node, problem = costs.found.node, costs.found.node.problem
    assert problem.sites
    rules: list[Constraint] = [
        x for x in problem.constraints if x.name != "max_radius" or not x.viewed(problem)
    ]
    if stated := problem.sites.capacities(problem):
        caps = stated[1][sites].tolist()
        rules.append(MaxSize(caps) if (stated[0] == 1).all() else MaxLoad(stated[0], caps))
    given = problem.precomputed and problem.sites.candidates == "rows"
    plain = problem.replace(
        k=len(sites), constraints=rules, objective=KMedoids(), precomputed=given, sites=None
    )
    whole = np.zeros((problem.n, len(sites)), np.int64)
    whole[node.firsts] = np.minimum(table.T, 4.0 * costs.rounded.top) // 2**12
    return assign(Node(plain), whole, costs.unit * 2**12, prove=False)[0]


def _by_program(
    costs: Costs, cliques: Sequence[Sequence[int]], sites: Array, table: Array, cutoff: Bound
) -> Array | None:
    """Solve the relaxation, and let HiGHS choose among the columns that cost least beside it."""
    found = costs.found
    try:
        program = site_program(found, cliques, [(sites, table < np.inf)] * len(found.joining))
    except TooLarge:
        return None
    if (site_of := program.cluster) is None or not len(program.child):
        return None
    if len(found.joining) == 1:
        program = replace(program, low=np.isin(np.arange(len(program.cost)), program.parent))
    placing = (program.row < costs.groups) & (site_of[program.column] >= 0)
    columns, groups = program.column[placing], program.row[placing]
    reach, wanted = np.sort(table, axis=0)[:NEAREST][-1], np.zeros(len(program.cost), bool)
    wanted[columns] = table[sites.searchsorted(site_of[columns]), groups] <= reach[groups]
    lp = Relaxation(program, wanted, True)
    if (solution := lp.solve(program)) and solution.x is not None:
        if program.bound(pricing := solution.pricing(program)) >= cutoff:
            return None
        losses = scaled_down(pricing.reduced, pricing.shift + lp.costs.shift)
        for spare in (SPARE_COLUMNS, 10 * SPARE_COLUMNS):
            if (labels := _near_solution(program, solution.x, losses, spare)) is not None:
                return labels
    return None


def _near_solution(program: BinaryProgram, x: Array, losses: Array, spare: int) -> Array | None:
    wanted = x > TOLERANCE
    others = program.child[~wanted[program.child]]
    wanted[others[np.argsort(losses[others], kind="stable")[:spare]]] = True
    wanted[np.setdiff1d(np.arange(len(x)), program.child)] = True
    ones = float_answer(program, wanted, NODES, count_sums(program), mip_rel_gap=1e-6)
    return None if ones is None else program.labels(ones)
