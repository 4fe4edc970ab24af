"""Bisect over the distances, and decide each level by a program for whole clusterings."""

import math
from itertools import chain

import numpy as np

from ccexact.checker.dual.threshold import program_of
from ccexact.checker.fields import within_limit
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import MAX_ROWS, center_columns, center_count, conflicts
from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.clustering import violations
from ccexact.model.distances import weighted_keys
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import KCenter
from ccexact.model.stopping import limited
from ccexact.solvers.cliques import table_cover
from ccexact.solvers.covering.lengths import Lengths
from ccexact.solvers.covering.regions import balls, regions
from ccexact.solvers.covering.sample import Leaf, level_leaf
from ccexact.solvers.engine.search import Search
from ccexact.solvers.floats import float_distances
from ccexact.solvers.heuristics.farthest import farthest_first
from ccexact.solvers.lp.branch import BranchAndCut
from ccexact.solvers.lp.counts import by_counts, count_sums
from ccexact.solvers.lp.journal import Journal
from ccexact.solvers.lp.relaxation import float_answer
from ccexact.solvers.lp.tree import Choose, single_columns

# Where HiGHS has found nothing after this many nodes, the search that writes a proof takes over.
ANSWER_NODES = 500
# HiGHS's work cannot be saved, so under a checkpoint it also gets no longer than this.
ANSWER_SECONDS = 20


class WholeClusterings:
    """`levels` has every key that a clustering can have, and 0."""

    def __init__(self, search: Search, node: Node) -> None:
        self.search, self.node, self.problem = search, node, (problem := node.problem)
        within_limit(problem.n, MAX_ROWS, "rows for a proof under these constraints")
        columns = center_columns(problem, np.arange(center_count(problem)))
        # NumPy's `unique` hashes, which takes ten times as long as sorting.
        levels = np.sort(np.append(weighted_keys(problem, np.arange(problem.n), columns), 0))
        self.levels = levels[np.append(True, levels[1:] != levels[:-1])]
        self.lengths, self.order = Lengths(node), list[int]()
        if not problem.sites:
            between = self.lengths.between(node.firsts, node.firsts)
            self.order = list(farthest_first(between.sum(axis=1), between.__getitem__))

    def refute(self, level: int | None) -> Leaf | None:
        """A leaf that says that nothing is below the level; else offer a clustering that is."""
        search, node, centered = self.search, self.node, self.problem.objective == KCenter()
        apart = conflicts(node, np.arange(len(node.group_sizes)), None if centered else level)
        leaf = level_leaf("threshold", level) | {"whole": True, "order": self.order}
        leaf["cliques"] = table_cover(apart, range(len(apart)))
        program = program_of(node, leaf)

        def take(ones: Array) -> bool:
            if (labels := program.labels(ones)) is None:
                return False
            search.offer(labels)
            return not violations(self.problem, labels)

        choose: Choose = single_columns
        ones, sums = None, None
        if self.problem.sites:
            choose = self._site_branchings(program)
        elif centered and level is not None:
            choose = regions(program, float_distances(self.problem))
        elif any(ctype.limits for ctype in node.cluster_types):
            choose, sums = by_counts(program), count_sums(program)
        if not any(Journal(search.checkpoint, program, math.inf).saved()):
            with limited(ANSWER_SECONDS if search.checkpoint else None):
                ones = float_answer(program, True, ANSWER_NODES, sums)
        if ones is not None and take(ones):
            return None
        fields = BranchAndCut(search, choose, take=take).run(program)
        return fields and leaf | {"steps": fields["steps"]}

    def _site_branchings(self, program: BinaryProgram) -> Choose:
        """The open sites first, and then how many like groups each of them serves."""
        assert program.cluster is not None
        openers, first = np.unique(program.parent, return_index=True)
        around = balls(openers, program.cluster[program.child[first]], self.lengths.between)
        counts = by_counts(program)
        return lambda program, x: chain(around(program, x), counts(program, x))
