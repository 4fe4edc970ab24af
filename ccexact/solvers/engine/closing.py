"""Run a method that closes a whole node with one leaf."""

from collections.abc import Callable
from functools import partial

from ccexact.checker.branching import Disjunction
from ccexact.checker.fields import TooLarge
from ccexact.checker.node import Node
from ccexact.model.constraints.size_choices import Balanced
from ccexact.solvers.engine.nodes import Branching, Explore, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound

Close = Callable[[Search, Node, Report], object]


def solve_by_count(search: Search, close: Close) -> None:
    """Call `close` on the root, or on each number of clusters if the sizes depend on it."""
    branch_and_bound(search, partial(_prepare, close))


def count_branching(node: Node) -> Branching | None:
    if len(node.count) > 1 and Balanced() in node.problem.constraints:
        return Branching(Disjunction("count", 0, node.count[-2]))
    return None


def _prepare(close: Close, search: Search) -> Explore:
    def explore(node: Node, warm: None, report: Report) -> Branching | None:
        if branching := count_branching(node):
            return branching
        try:
            close(search, node, report)
        except TooLarge as error:
            search.reason = str(error)
        return None

    return explore
