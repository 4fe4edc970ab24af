"""Programs for the clusterings whose radius or diameter is below a level."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ccexact.checker.fields import Step, get, indices, require, within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.program import BinaryProgram, Builder
from ccexact.checker.programs.slots import MAX_COLUMNS, add_cliques
from ccexact.checker.programs.steps import big_integer, reach
from ccexact.checker.tree import Bound, feasible_excluded
from ccexact.model.budget import reserve
from ccexact.model.distances import places
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Diameter, KCenter, level_term
from ccexact.model.problem import Problem
from ccexact.model.proximity import at_most, near

MAX_ROWS = 3000


def read_level(problem: Problem, leaf: Step) -> int | None:
    if get(leaf, "level") is None:
        return None
    level = big_integer(leaf["level"])
    require(level >= 0, "the level is negative")
    # Far above every key, and taking the root of a longer one would be slow.
    data = bit_size(places(problem).numerators) + bit_size(problem.weight_numerators)
    within_limit(level.bit_length(), 2 * data + 2**16, "bits in the level")
    require(problem.objective in (KCenter(), Diameter()), "a level is a radius or a diameter")
    return level


def read_order(node: Node, leaf: Step) -> list[int]:
    order = indices(get(leaf, "order"), len(node.group_sizes))
    require(len(set(order)) == len(order), "the order repeats a group")
    return order


def level_bound(problem: Problem, leaf: Step) -> Bound:
    """What follows if no clustering is below the leaf's level."""
    level = read_level(problem, leaf)
    terms = None if level is None else [level_term(problem, level)]
    return reach(problem, terms, [] if level is None else feasible_excluded(problem, leaf))


def center_count(problem: Problem) -> int:
    """The number of candidates for a centre: the sites, or else the rows."""
    return problem.sites.count(problem) if problem.sites else problem.n


def center_columns(problem: Problem, centers: Array) -> Array:
    """These candidates as columns for `distances.keys`."""
    tabled = problem.sites and not isinstance(problem.sites.candidates, str)
    return centers + problem.n if tabled else centers


def serves(problem: Problem, rows: Array, centers: Array, level: int | None) -> Array:
    """Whether each row is below the level, and within its own radius, at each centre."""
    columns = center_columns(problem, centers)
    reserve(len(rows) * len(columns), "the table of near rows", each=3)
    if level is None:
        table = np.ones((len(rows), len(columns)), bool)
    else:
        table = near(problem, rows, columns, level)
    if problem.sites:
        if "_radii" not in vars(problem):
            vars(problem)["_radii"] = problem.sites.reach(problem)
        if (radii := vars(problem)["_radii"]) is not None:
            table &= at_most(problem, rows, columns, radii[rows])
    return table


def of_groups(node: Node, groups: Array, lines: Callable[[Array], Array], join: np.ufunc) -> Array:
    """A line for each of these groups, joined from the `lines` of its rows."""
    if len(node.group_sizes) == node.problem.n or not len(groups):
        return lines(groups)
    sizes, rows = node.group_sizes[groups], np.concatenate([node.groups[g] for g in groups])
    return np.asarray(join.reduceat(lines(rows), np.cumsum(sizes) - sizes))


def group_serves(node: Node, groups: Array, centers: Array, level: int | None) -> Array:
    """Whether each centre serves every row of each group."""
    lines = partial(serves, node.problem, centers=centers, level=level)
    return of_groups(node, groups, lines, np.logical_and)


def conflicts(node: Node, groups: Array, level: int | None) -> Array:
    """Which of these groups cannot share a cluster whose diameter is below the level."""
    table = np.zeros((len(groups),) * 2, bool)
    if level is not None:
        lines = partial(group_serves, node, groups, level=level)
        table = ~of_groups(node, groups, lambda rows: lines(rows).T, np.logical_and)
    if node.apart:
        place = np.full(len(node.group_sizes), -1)
        place[groups] = np.arange(len(groups))
        pairs = place[np.array(list(node.apart))]
        table[tuple(pairs[pairs.min(axis=1) >= 0].T)] = True
    return table


def cover_program(node: Node, sample: Sequence[int], far: Array) -> BinaryProgram:
    """Choose rows as centres, so that each group of the sample is near one or is left out."""
    builder = Builder(node)
    centers = builder.columns(np.ones(node.problem.n, bool))
    out = builder.columns(node.may_leave[sample])
    builder.rows(np.column_stack([np.where(far[sample], -1, centers), out]), -1, -1)
    builder.rows(centers[None], 1, node.count.stop - 1)
    builder.rows(out[None], 1, node.problem.outliers)
    return builder.finish(whole=False)


def color_program(
    node: Node, groups: Array, sample: Array, apart: Array, cliques: Sequence[Sequence[int]]
) -> BinaryProgram:
    """Give each group of the sample a colour or leave it out. Colours first appear in order.

    The sample, the table and the cliques go by the places in `groups`.
    """
    colors = np.arange(max(node.count.stop - 1, 0))
    within_limit(len(colors) * len(apart), MAX_COLUMNS, "columns")
    position = np.full(len(apart), -1)
    position[sample] = np.arange(len(sample))
    builder = Builder(node)
    members = builder.columns((colors[:, None] <= position) & ~apart.diagonal())
    out = builder.columns(node.may_leave[groups[sample]])
    builder.rows(np.column_stack([members.T[sample], out]), 1, 1, equal=True)
    builder.rows(out[None], 1, node.problem.outliers)
    add_cliques(builder, members, builder.columns(np.ones(len(colors), bool)), cliques)
    return builder.finish(whole=False)
