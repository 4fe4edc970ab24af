"""Leaves that this process has checked, so that a growing proof is not checked again and again."""

from typing import Any

from ccexact.checker.fields import Step
from ccexact.checker.node import Node
from ccexact.checker.tree import ProvedBound, evaluate


class CheckedLeaf(dict[str, Any]):
    """A leaf with what the checker found at a node. A copy or a pickle is a plain leaf again."""

    def __init__(self, node: Node, leaf: Step, **options: Any) -> None:
        super().__init__(leaf)
        self.problem, self.path = node.problem, node.path
        self.proved = evaluate(node, leaf, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def checked(node: Node, leaf: Step) -> CheckedLeaf:
    """Raises Rejected unless the leaf holds at this node."""
    if isinstance(leaf, CheckedLeaf) and (leaf.problem, leaf.path) == (node.problem, node.path):
        return leaf
    return CheckedLeaf(node, leaf)


def recall(node: Node, leaf: Step) -> ProvedBound:
    return checked(node, leaf).proved
