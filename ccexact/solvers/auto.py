"""How `auto` chooses among the methods, and how they take turns."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ccexact.checker.programs import pricing, subsets
from ccexact.model.constraints.copies import FaultTolerant
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem, require_problem
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import forget_tree
from ccexact.solvers.enumeration.partitions import TINY
from ccexact.solvers.methods import (
    METHODS,
    few_rows,
    largest_cluster,
    method_refusal,
    priced,
    sums_squares,
)


def _always(problem: Problem) -> bool:
    return True


def _covers(name: str, problem: Problem) -> bool:
    return not method_refusal(name, problem)


def _tight(problem: Problem) -> bool:
    """Whether the matrix bound can reach the optimum. Pairwise needs each cluster's weight."""
    fixed = all(len(ctype.sizes) == 1 for ctype in problem.cluster_types)
    return sums_squares(problem) or (fixed and not problem.weights)


def _packing(problem: Problem) -> bool:
    """Whether capacities keep the clusters of a small problem to about five rows or fewer."""
    small = problem.n > 24 and few_rows(problem)
    if not (small and problem.named("max_load") and sums_squares(problem)):
        return False
    limits = (x for x in problem.cluster_types[0].limits if x.cap > 0)
    return any(5 * sum(x.values) >= problem.n * x.cap for x in limits)


def _tiny(problem: Problem) -> bool:
    # Under a largest cost most clusterings tie, which makes enumeration slow.
    if problem.n > 8 and not problem.penalties and _covers("threshold", problem):
        return False
    # Only enumeration sees through the ties between fault-tolerant copies.
    copies = any(isinstance(rule, FaultTolerant) for rule in problem.constraints)
    return problem.n <= TINY * (1 + copies)


def _penalized_threshold(problem: Problem) -> bool:
    """Whether the bound of `threshold` leaves out penalties, among rows few enough to enumerate."""
    return bool(problem.penalties) and few_rows(problem) and _covers("threshold", problem)


class Choice(NamedTuple):
    name: str
    condition: Callable[[Problem], object] = _always
    trial: bool = False
    # It is left out if an earlier line has a whole method for the problem.
    last_resort: bool = False
    # It also runs after these methods when they are asked for by name, to finish their proofs.
    completes: tuple[str, ...] = ()


# `auto` runs the lines whose method covers the problem and whose condition holds, until one of them
# has settled it. A method that makes no progress returns, and its clustering and bound carry over.
AUTO = (
    Choice("line"),
    Choice("plane", lambda p: p.d > 1),
    Choice("coloring", lambda p: p.apart or p.soft_links),
    Choice("feasibility"),
    Choice("enumerate", _tiny),
    Choice("price", lambda p: largest_cluster(p) <= pricing.SMALL_CLUSTER),
    Choice("plane"),
    Choice("threshold"),
    Choice("enumerate", _penalized_threshold, completes=("threshold", "milp")),
    Choice("sites", lambda p: not p.objective.bottleneck or (p.n <= TINY and p.penalties)),
    Choice("heuristic", lambda p: p.n > subsets.MAX_GROUPS, trial=True),
    # Among few rows, set partitioning tests each cluster whole, whatever the constraints.
    Choice("medoids", lambda p: priced(p) or p.n > subsets.MAX_GROUPS),
    # So small a root often closes, and sooner than the pricer is compiled on a first run.
    Choice("sdp", lambda p: p.n <= 250 and priced(p) and _covers("boxes", p), trial=True),
    Choice("heuristic", _packing),
    Choice("price", _packing),
    Choice("boxes", lambda p: priced(p) and sums_squares(p), trial=True),
    # On so many rows, the first bound of `sdp` is long in coming.
    Choice("split", lambda p: p.n > 1500 and _covers("sdp", p), trial=True),
    Choice("sdp", _tight),
    Choice("sdp", lambda p: p.n > 24, trial=True),
    Choice("boxes", lambda p: not sums_squares(p) and p.n > subsets.MAX_GROUPS and priced(p)),
    Choice("price", lambda p: p.n <= 24),
    Choice("medoids"),
    Choice("split", lambda p: p.n > 24),
    Choice("boxes", lambda p: not few_rows(p), last_resort=True),
    Choice("price", few_rows, last_resort=True),
    Choice("milp", last_resort=True),
    Choice("boxes", last_resort=True),
    Choice("coloring", last_resort=True),
    Choice("enumerate", few_rows, last_resort=True),
    Choice("heuristic"),
)


def choose_method(problem: Problem, method: str = "auto") -> str:
    """The method that `solve` starts with. Raises InputError if it does not cover the problem."""
    return next(x.name for x in plan(problem, method) if not (x.trial and x.name == "heuristic"))


def plan(problem: Problem, method: str = "auto") -> Iterator[Choice]:
    """The methods to run in turn, until one has settled the problem."""
    require_problem(problem, sites=True)
    if method == "auto":
        return _covering(problem, AUTO)
    if refusal := method_refusal(method, problem):
        cause = f"method {method} does not cover this problem: {refusal}"
        raise InputError(f"{cause}; use {choose_method(problem)}")
    return _covering(problem, [Choice(method), *(x for x in AUTO if method in x.completes)])


def run(search: Search, choice: Choice) -> None:
    method, key = METHODS[choice.name], ["tried", choice.name]
    earlier, search.reason = search.reason, None
    if not (choice.trial and method.trial):
        method.run(search)
    elif not search.checkpoint.load(key):
        method.trial(search)
    else:
        return
    if not search.finished:
        search.reason = earlier if choice.trial else search.reason or earlier
        if choice.trial:
            search.checkpoint.save(key, True)
        forget_tree(search)


def _covering(problem: Problem, lines: Iterable[Choice]) -> Iterator[Choice]:
    """A line is looked at only when it is asked for, since some tests take a pass over the rows."""
    whole: set[str] = set()
    for x in lines:
        wanted = x.name not in whole and not (x.last_resort and whole)
        if wanted and _covers(x.name, problem) and x.condition(problem):
            if not x.trial:
                whole.add(x.name)
            yield x
