"""The Lagrangian bound for problems with sites, and branch and cut below it (proofs/sites.md)."""

import math
from collections.abc import Sequence

from ccexact.checker.fields import (
    MAX_SHIFT,
    Step,
    get,
    indices,
    multipliers,
    require,
    table_unit,
    unpack,
    whole,
)
from ccexact.checker.node import Node
from ccexact.checker.programs.screen import LENGTH_BITS, Rounded, Screen
from ccexact.checker.programs.sites import Facilities, site_program
from ccexact.checker.programs.slots import read_cliques
from ccexact.checker.programs.steps import big_integer, replay_steps
from ccexact.checker.tree import Bound
from ccexact.model.budget import reserve


def bound(node: Node, leaf: Step) -> Bound:
    found = Facilities(node)
    cliques = []
    if get(leaf, "cliques", list):
        reserve(len(node.group_sizes) ** 2, "the pairs of groups", each=1)
        cliques = read_cliques(leaf, node.apart_table())
    if get(leaf, "screen") is None:
        return replay_steps(site_program(found, cliques, None), leaf)
    screen = read_screen(found, cliques, fields := get(leaf, "screen", dict))
    if (unit := screen.rounded.unit) is None:
        require(screen.total > 0, "the prices show no contradiction")
        return math.inf
    if get(fields, "cutoff") is None:
        return screen.total * unit
    cutoff = big_integer(get(fields, "cutoff"))
    return min(cutoff * unit, replay_steps(site_program(found, cliques, screen.kept(cutoff)), leaf))


def read_screen(found: Facilities, cliques: Sequence[Sequence[int]], fields: Step) -> Screen:
    size = found.node.problem.n + found.count * len(found.joining)
    unit = None if get(fields, "unit") is None else table_unit(fields, size, 0)
    shift = whole(get(fields, "shift"), 1 - LENGTH_BITS, MAX_SHIFT)
    reserve(4 * max(size, 2**17), "the lengths", 2 * max(shift, 0))
    rounded, listed = Rounded(found, unit, shift), get(fields, "multipliers", list)
    require(len(listed) == len(rounded.caps), "each column type needs its multipliers")
    tables = [
        multipliers(x, caps.size).reshape(caps.shape)
        for x, caps in zip(listed, rounded.caps, strict=True)
    ]
    prices = unpack(get(fields, "prices"), len(found.node.group_sizes))
    duals = unpack(get(fields, "duals"), len(rounded.low))
    width = whole(get(fields, "width"), 0, 100)
    counted = indices(get(fields, "counted"), found.count)
    return Screen(rounded, cliques, prices, duals, tables, width, counted)
