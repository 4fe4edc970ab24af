"""The assignment as an integer program, for constraints that are no flow."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ccexact.checker.fields import TooLarge
from ccexact.checker.node import Node
from ccexact.checker.programs.program import BinaryProgram, Builder, integers
from ccexact.model.constraints.geometry import MaxRadius
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.reals.radicals import root
from ccexact.model.stopping import limited, poll, stopped
from ccexact.solvers.cliques import link_cover
from ccexact.solvers.lp.assignment import Assignment, assignment
from ccexact.solvers.lp.counts import by_counts, count_sums
from ccexact.solvers.lp.model import Model
from ccexact.solvers.lp.relaxation import Relaxation, float_answer
from ccexact.solvers.lp.rows import mean_radii
from ccexact.solvers.lp.tree import Tree

ANSWER_NODES = 300
# After so many nodes without a solution, there probably is none.
NODES_WITHOUT_SOLUTION = 50


class _AssignmentTree(Tree):
    """Without `prove`, it ends with the first solution: the root's, or else HiGHS's own.

    It also ends once it has visited `patience` nodes without any.
    """

    def __init__(self, program: BinaryProgram, prove: bool, patience: float) -> None:
        super().__init__(by_counts(program))
        self.prove, self.patience, self.due = prove, patience, 0

    @property
    def finished(self) -> bool:
        done = self.nodes > self.patience if self.best is None else not self.prove
        return done or super().finished

    def improve(self, lp: Relaxation, x: Array) -> None:
        """Ask HiGHS ever more rarely, and for longer."""
        if self.nodes >= self.due:
            root, nodes = self.root, max(self.nodes, ANSWER_NODES)
            self.offer(root, float_answer(root, True, nodes, count_sums(root)))
            self.due = 10 * nodes


def by_program(
    node: Node, costs: Array, unit: Fraction, prove: bool, start: Array | None
) -> tuple[Array | None, bool]:
    """The best labels found, and whether it is proved that none are better. `start` is feasible."""
    loops = [[g, g] for g, h in node.apart if g == h]
    built = assignment(node.problem, node.group_of.tolist(), loops + link_cover(node))
    table = node.by_group(costs.astype(object), np.add)
    if start is None and node.problem.cluster_types[0].limits:
        labels, proved = _search(node, built, table, unit, prove, None, NODES_WITHOUT_SOLUTION)
        if labels is not None or proved or stopped():
            return labels, proved
        start, proved = _search(node, _by_size(built), table, unit, False)
        if start is None or not prove:
            return start, proved and start is None
    return _search(node, built, table, unit, prove, start)


def _by_size(built: Assignment) -> Assignment:
    """With the clusters of each type in order of size. That keeps a solution if there is one."""
    model = replace(built.model, rows=list(built.model.rows))
    for ctype in built.problem.cluster_types:
        for c, d in pairwise(ctype.clusters):
            model.row("order", [x for row in built.x for x in ((1, row[d]), (-1, row[c]))], 0)
    return replace(built, model=model)


def _search(
    node: Node,
    built: Assignment,
    table: Array,
    unit: Fraction,
    prove: bool,
    start: Array | None = None,
    patience: float = math.inf,
) -> tuple[Array | None, bool]:
    while True:
        program, proved = _program(node, built.model, table, unit), False
        tree = _AssignmentTree(program, prove, patience)
        with suppress(TooLarge), limited():
            lp = tree.start(program, program.high)
            if start is not None and prove:
                wanted, clusters = np.ones(len(program.cost), bool), np.arange(table.shape[1])
                wanted[: table.size] = (start[node.firsts, None] == clusters).ravel()
                tree.offer(program, float_answer(program, wanted))
                tree.due = ANSWER_NODES
            proved = tree.descend([program], lp)
        if tree.best is None:
            return start, proved and start is None
        chosen = tree.best[: table.size].reshape(table.shape)
        labels = np.where(chosen.any(axis=1), chosen.argmax(axis=1), -1)[node.group_of]
        before = len(built.model.rows)
        for constraint in mean_radii(node.problem):
            for rows in clusters_of(labels):
                _cut_radius(built, constraint, rows)
        if len(built.model.rows) == before:
            return labels, proved


def _program(node: Node, model: Model, table: Array, unit: Fraction) -> BinaryProgram:
    """The model in exact arithmetic. Its first variables cost so many units as the table says."""
    others = [variable.cost / unit for variable in model.variables[table.size :]]
    scale = math.lcm(*{cost.denominator for cost in others})
    costs = np.append(table * scale, np.array([int(cost * scale) for cost in others], object))
    clusters = np.full(len(costs), -1)
    clusters[: table.size] = np.arange(table.size) % table.shape[1]
    caps = [row.cap for row in model.rows]
    least = [
        cap if equal else min(sum(x for x in factors.values() if x < 0), cap)
        for _, factors, cap, equal in model.rows
    ]
    builder, (rows, columns, values) = Builder(node), model.entries()
    builder.columns(np.ones(len(costs), bool), costs, clusters)
    builder.empty_rows(integers(least), integers(caps))
    builder.entries(np.array(rows), np.array(columns), values)
    poll()
    # Constants appear in no row.
    unused = np.bincount(columns, minlength=len(costs)) == 0
    return replace(builder.finish(unit / scale), high=~unused)


def _cut_radius(built: Assignment, constraint: MaxRadius, rows: Array) -> None:
    """Forbid a cluster whose mean is too far from some rows, and all that lean the same way."""
    problem, model, x = built.problem, built.model, built.x
    points = problem.points.numerators.astype(object)
    weights = problem.weight_numerators.astype(object)
    strays = constraint.strays(problem, rows)
    members = set(rows.tolist())
    for c in range(len(x[0]) if len(strays) else 0):
        others = [(1 if j in members else -1, row[c]) for j, row in enumerate(x)]
        model.row("not_this_cluster", others, len(rows) - 1)
        for i in strays:
            # Along any direction u, the mean is within radius·‖u‖ of row i.
            u = weights[rows] @ (points[i] - points[rows])
            reach = math.ceil(constraint.radius * problem.points.denominator * root(u @ u).high)
            leans = weights * ((points[i] - points) @ u - reach)
            most = leans[leans > 0].sum()
            terms = [(lean, row[c]) for lean, row in zip(leans, x, strict=True)]
            model.row("radius", [*terms, (most, x[i][c])], most)
