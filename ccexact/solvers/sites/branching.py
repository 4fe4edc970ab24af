"""What to branch on. Closing one site only opens its neighbour, so sums over regions come first.

A region is the sites that suit one cluster of a good solution best. Under limits on clusters, the
numbers of like groups that a region serves must be whole too, whichever of its sites opens.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.numbers import Array
from ccexact.solvers.lp.counts import by_counts
from ccexact.solvers.lp.tree import Choose, fractional, single_columns
from ccexact.solvers.sites.openings import Openings


def site_branchings(program: BinaryProgram, openings: Openings) -> Choose:
    assert program.cluster is not None
    if not len(program.child):
        return single_columns
    openers, first = np.unique(program.parent, return_index=True)
    sites = program.cluster[program.child[first]]
    anchors = openings.opened or [0]
    table, near = openings.table(sites), openings.table(anchors)
    members = near.argmin(axis=0)[:, None] == np.arange(len(anchors))
    excess = (table - near.min(axis=0)) @ members / np.maximum(members.sum(axis=0), 1e-9)
    region = np.where(members.any(axis=0), excess, np.inf).argmin(axis=1)
    cells = np.full(len(program.cost), -1)
    cells[program.child] = region[np.searchsorted(openers, program.parent)]
    limited = any(x.limits for x in program.node.cluster_types)
    regional, counts = by_counts(replace(program, cluster=cells)), by_counts(program)

    def choose(program: BinaryProgram, x: Array) -> Iterator[Array]:
        if len(fractional(x[openers].sum(keepdims=True))):
            yield openers
        for cell in (split := fractional(np.bincount(region, x[openers]))):
            yield openers[region == cell]
        if limited and not len(split):
            yield from regional(program, x)
        yield from openers[fractional(x[openers]), None]
        yield from counts(program, x)

    return choose
