"""No clustering has its radius or diameter below a level (proofs/threshold.md).

With no level, the node has no clustering at all, whatever the objective.
"""

import math
from dataclasses import replace

import numpy as np

from ccexact.checker.fields import Step, get, indices, require, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import (
    MAX_ROWS,
    color_program,
    conflicts,
    cover_program,
    group_serves,
    level_bound,
    read_level,
    read_order,
)
from ccexact.checker.programs.master import MasterRows
from ccexact.checker.programs.program import BinaryProgram
from ccexact.checker.programs.sites import Facilities, site_program
from ccexact.checker.programs.slots import assignment_program, center_program, read_cliques
from ccexact.checker.programs.steps import replay_steps
from ccexact.checker.tree import Bound
from ccexact.model.budget import earn
from ccexact.model.objectives.metric import KCenter

ENTRY_SECONDS = 3e-6


def bound(node: Node, leaf: Step) -> Bound:
    # The steps get no excluded solutions: they must rule out everything below the level.
    inner: Step = {"steps": get(leaf, "steps")}
    require(replay_steps(program_of(node, leaf), inner) == math.inf, "a solution is left")
    return level_bound(node.problem, leaf)


def program_of(node: Node, leaf: Step) -> BinaryProgram:
    problem, groups = node.problem, np.arange(len(node.group_sizes))
    order, whole = read_order(node, leaf), get(leaf, "whole", bool)
    level = read_level(problem, leaf)
    if problem.sites:
        require(whole, "with sites, the program is for whole solutions")
        return _site_program(node, leaf, level)
    centered = level is not None and problem.objective == KCenter()
    if not (whole or centered):
        return _sample_program(node, leaf, order, level)
    within_limit(problem.n, MAX_ROWS, "rows")
    earn(seconds=0 if node.path else problem.n**2 * ENTRY_SECONDS)
    if centered:
        near = group_serves(node, groups, np.arange(problem.n), level)
        if not whole:
            return cover_program(node, order, ~near)
        return center_program(MasterRows(node), read_cliques(leaf, node.apart_table()), near.T)
    apart = conflicts(node, groups, level)
    return assignment_program(MasterRows(node), read_cliques(leaf, apart), order, apart.diagonal())


def _site_program(node: Node, leaf: Step, level: int | None) -> BinaryProgram:
    found, problem = Facilities(node), node.problem
    within_limit(problem.n, MAX_ROWS, "rows")
    within_limit(problem.n * found.count, MAX_ROWS**2, "pairs of a row and a site")
    earn(seconds=0 if node.path else problem.n * found.count * ENTRY_SECONDS)
    sites = np.arange(found.count)
    near = group_serves(node, np.arange(len(node.group_sizes)), sites, level).T
    kept = [(sites, near)] * len(found.master.column_types)
    program = site_program(found, read_cliques(leaf, node.apart_table()), kept)
    return replace(program, cost=0 * program.cost, terms=lambda column: ())


def _sample_program(node: Node, leaf: Step, order: list[int], level: int | None) -> BinaryProgram:
    """The colouring, from the distances of only those groups that the leaf names."""
    cliques = [indices(listed, len(node.group_sizes)) for listed in get(leaf, "cliques", list)]
    groups = np.array(sorted(set(order).union(*cliques)), np.int64)
    within_limit(len(groups), MAX_ROWS, "groups")
    earn(seconds=0 if node.path else len(groups) ** 2 * ENTRY_SECONDS)
    apart = conflicts(node, groups, level)
    placed = {"cliques": [groups.searchsorted(listed).tolist() for listed in cliques]}
    sample = groups.searchsorted(order)
    return color_program(node, groups, sample, apart, read_cliques(placed, apart))
