"""The Lagrangian bound of k-medoids, with branching on centres (proofs/medoids.md)."""

from ccexact.check.fields import Step, require
from ccexact.check.node import Node
from ccexact.check.programs.frame import Frame
from ccexact.check.programs.slots import MAX_COLUMNS, center_program, read_cliques
from ccexact.check.programs.steps import replay_steps
from ccexact.check.tree import Bound
from ccexact.model.objectives.metric import KMedoids

OUTLIERS = True


def bound(node: Node, leaf: Step) -> Bound:
    require(node.problem.objective == KMedoids(), "the rule is for k-medoids")
    require(node.problem.n**2 <= MAX_COLUMNS, "there are too many rows")
    return replay_steps(center_program(Frame(node), read_cliques(leaf, node.apart_table())), leaf)
