"""What the engine asks of a method that branches: to bound one node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from ccexact.checker.branching import Disjunction
from ccexact.checker.fields import Step
from ccexact.checker.node import Node
from ccexact.solvers.engine.search import Search


@dataclass(frozen=True)
class Branching:
    """How to divide a node that stays open, and the plain data that its children start from."""

    disjunction: Disjunction
    warm: Any = None
    warm_bytes: int = 0


class GaveUp(Exception):
    """The method cannot close this tree. The message, if any, tells the user why."""


# Checks a leaf for the node, and takes it if its bound is the best so far.
Report: TypeAlias = Callable[[Step], None]
# Bounds a node, given its parent's warm start or None. Clusterings go to the search.
Explore: TypeAlias = Callable[[Node, Any, Report], Branching | None]
# Sets a method up, once in each process. It must pickle, to reach the workers of a cluster.
Prepare: TypeAlias = Callable[[Search], Explore]
