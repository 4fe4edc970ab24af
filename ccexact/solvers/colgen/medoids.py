"""k-medoids: swaps for a first answer, then branching on how many centres a region has."""

import numpy as np

from ccexact.checker.node import Node
from ccexact.checker.programs.master import MasterRows
from ccexact.checker.programs.slots import center_program
from ccexact.model.labels import clusters_of
from ccexact.solvers.cliques import link_cover
from ccexact.solvers.covering.assignment import refute_assignment
from ccexact.solvers.covering.regions import regions
from ccexact.solvers.engine.nodes import Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.floats import float_distances
from ccexact.solvers.heuristics.start import local_search
from ccexact.solvers.lp.branch import BranchAndCut


def close_node(search: Search, node: Node, report: Report) -> None:
    problem, distances = node.problem, float_distances(node.problem)
    local_search(search, node.count[-1]).run(effort=2)
    if search.best is None and refute_assignment(search, node, report):
        return
    cliques = link_cover(node)
    program = center_program(MasterRows(node), cliques)
    assert program.cluster is not None
    center_of = program.cluster % problem.n
    clusters = clusters_of(search.best.labels) if search.best else node.groups[: node.count[-1]]
    centers = [rows[distances[np.ix_(rows, rows)].sum(axis=0).argmin()] for rows in clusters]
    # A row is seldom served from much farther than its second nearest centre.
    reach = np.sort(distances[:, centers], axis=1)[:, :2].mean(axis=1)
    placing = program.row < len(node.groups)
    rows = node.firsts[program.row[placing]]
    wanted = np.zeros(len(program.cost), bool)
    wanted[program.column[placing]] = (
        distances[rows, center_of[program.column[placing]]] <= reach[rows]
    )
    leaf = {"rule": "medoids", "cliques": cliques}
    for fields in BranchAndCut(search, regions(program, distances)).deepen(program, wanted):
        report(leaf | fields)
