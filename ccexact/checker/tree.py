"""Replay a proof: a tree in preorder, each branching followed by its yes and no subtrees."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from ccexact.checker.fields import Rejected, Step, get, require, whole
from ccexact.checker.node import Node
from ccexact.checker.rules import RULES
from ccexact.model.budget import earn
from ccexact.model.clustering import numbered, violations
from ccexact.model.errors import shown
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

# A rational, or math.inf where there is no clustering at all. No other float is a bound.
Bound: TypeAlias = Fraction | float

MAX_DEPTH = 5000
STEP_SECONDS = 0.05


@dataclass(frozen=True)
class ProvedBound:
    """Every clustering in question costs at least `bound`, or as much as one of `excluded`."""

    bound: Bound
    excluded: tuple[Array, ...] = ()


Evaluate: TypeAlias = Callable[[Node, Step], ProvedBound]


def excluded_in(problem: Problem, leaf: Step) -> list[Array]:
    """The partitions that a leaf leaves out of its bound."""
    listed = get(leaf, "except", list) if "except" in leaf else []
    return [numbered(problem, read_labels(problem, labels)) for labels in listed]


def feasible_excluded(problem: Problem, leaf: Step) -> list[Array]:
    return [labels for labels in excluded_in(problem, leaf) if not violations(problem, labels)]


def read_labels(problem: Problem, labels: object) -> list[int]:
    if not isinstance(labels, list) or len(labels) != problem.n:
        raise Rejected(f"expected a list of {problem.n} integers")
    earn(problem.n)
    count = problem.sites.count(problem) if problem.sites else problem.n
    for label in (min(labels), max(labels)) if set(map(type, labels)) == {int} else labels:
        whole(label, -1 if problem.outliers else 0, count - 1)
    return labels


def evaluate(node: Node, leaf: Step, **options: Any) -> ProvedBound:
    name = get(leaf, "rule", str)
    require(name in RULES, f"unknown rule {shown(name)}")
    if node.problem.outliers and not RULES[name].outliers:
        raise Rejected(f"the rule {name} does not hold with outliers")
    require(RULES[name].sites or not node.problem.sites, f"the rule {name} is not for sites")
    rule = importlib.import_module(f"{__package__}.{RULES[name].module}")
    bound = rule.bound(node, leaf, **options)
    if bound != math.inf:
        assert isinstance(bound, Fraction), "a rule must return an exact bound"
        step = cost_step(node.problem)
        bound = max(math.ceil(bound / step) * step if step else bound, Fraction(0))
    return ProvedBound(bound, tuple(feasible_excluded(node.problem, leaf)))


def cost_step(problem: Problem) -> Fraction | None:
    """A number that divides every cost, where a useful one is known."""
    if problem.penalties or problem.objective.name != "kmeans" or problem.weights:
        return None
    if sum(len(ctype.sizes) for ctype in problem.cluster_types) > 64:
        return None
    sizes = math.lcm(*(size for ctype in problem.cluster_types for size in ctype.sizes))
    return Fraction(1, sizes * problem.points.denominator**2)


def replay(problem: Problem, proof: Sequence[Step], evaluate: Evaluate = evaluate) -> ProvedBound:
    """What the proof shows about the optimum. A solver passes an `evaluate` that remembers."""
    waiting = [Node(problem)]
    bound: Bound = math.inf
    left_out: dict[bytes, Array] = {}
    for position, step in enumerate(proof):
        try:
            require(waiting, "the tree is already complete")
            require(isinstance(step, dict), "a step must be an object")
            node = waiting.pop()
            earn(seconds=STEP_SECONDS)
            if "split" in step:
                require(len(node.path) < MAX_DEPTH, f"the tree is deeper than {MAX_DEPTH}")
                from ccexact.checker.branching import read_branching

                branching = read_branching(problem, step)
                waiting += [node.child(branching, False), node.child(branching, True)]
                continue
            proved = evaluate(node, step)
        except Rejected as error:
            raise type(error)(f"step {position}: {error}") from None
        bound = min(bound, proved.bound)
        left_out.update((labels.tobytes(), labels) for labels in proved.excluded)
    require(not waiting, "a branch of the tree is missing")
    return ProvedBound(bound, tuple(left_out.values()))
