"""Is there a clustering? If not, which constraints conflict? Can a partial one be finished?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Any, Literal

from ccexact.checker.node import Node
from ccexact.model.constraints.base import one_per_row
from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.size_bounds import MinSize
from ccexact.model.display import Facts, sizes_text
from ccexact.model.displayed import Displayed
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.names import rows_by_name
from ccexact.model.numbers import Number, integer, sequence
from ccexact.model.problem import Problem, require_problem
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.engine.search import Search
from ccexact.solvers.feasibility.settle import settle
from ccexact.solvers.obstructions import explain_sites, obstructed
from ccexact.solvers.result import Result

# The steps of enumeration spent on a certificate for what is already known.
PROOF_STEPS = 1_000_000


@dataclass(frozen=True, repr=False)
class Feasibility(Displayed):
    """The answer of `feasible`. As a condition, it is true only if there is a clustering.

    Attributes:
        status: `"feasible"` or `"infeasible"`, which are both exact. `"unknown"` if the search was
            stopped, or was too large to finish.
        labels: A clustering that meets the constraints, or None.
        reason: What rules out every clustering, such as a chain of must-links, an odd cycle, a
            clique or a count, where there is such a thing. For `"unknown"`, why the search ended.
        conflict: Links and other constraints that are infeasible by themselves, with the
            problem's k and number of outliers.
        minimal: Whether leaving out any one of them is proved to end the conflict.
        result: The `Result` that the certificate is made from, or None if there is none.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.feasible(cc.Problem([0, 1, 2], 2, [cc.MinSize(2)]))
        >>> bool(found), found.conflict == (cc.MinSize(2),)
        (False, True)
        >>> found.reason
        '2 clusters of 2 would need 4 points, but there are 3'
    """

    status: Literal["feasible", "infeasible", "unknown"]
    labels: list[int] | None = None
    reason: str | None = None
    conflict: tuple[Constraint, ...] = ()
    minimal: bool = False
    result: Result | None = field(default=None, compare=False)

    @property
    def certificate(self) -> Mapping[str, Any] | None:
        """The certificate for `check`.

        It is None if an integer program proved infeasibility, exactly, and no proof within the
        checker's rules was found afterwards.
        """
        return None if self.result is None else self.result.certificate

    def facts(self) -> Facts:
        conflict = "; ".join(constraint.describe() for constraint in self.conflict)
        return [
            ("status", self.status),
            ("reason", self.reason),
            ("minimal conflict" if self.minimal else "conflict", conflict or None),
            ("sizes", sizes_text(self.labels)),
        ]

    def __bool__(self) -> bool:
        return self.status == "feasible"


class _AnyClustering(Search):
    refuted = False

    @property
    def finished(self) -> bool:
        return self.best is not None or stopped() or self.lower == math.inf


def with_any_k(problem: Problem) -> Problem:
    """The same problem with any number of clusters, which is what a hierarchical method faces.

    Parameters:
        problem: Any problem whose constraints do not list the clusters one by one.

    Returns:
        The problem with k free.

    Raises:
        InputError: If a constraint, such as `Sizes`, fixes the number of clusters.

    Examples:
        >>> import ccexact as cc
        >>> triangle = cc.Problem([0, 1, 2], 2, [cc.CannotLink([(0, 1), (1, 2), (0, 2)])])
        >>> cc.feasible(triangle).status, cc.feasible(cc.with_any_k(triangle)).status
        ('infeasible', 'feasible')
    """
    require_problem(problem, sites=True)
    for constraint in problem.constraints:
        if constraint.named_clusters():
            raise InputError(f"{constraint.describe()} fixes the number of clusters")
    if problem.k is None:
        return problem
    return problem.replace(k=None, constraints=[*problem.constraints, MinSize(1)])


def feasible(
    problem: Problem, *, explain: bool = True, time_limit: Number | None = None
) -> Feasibility:
    """Decide exactly whether any clustering meets the constraints, whatever it costs.

    A yes comes with a clustering, and a no with the constraints that conflict. The question is
    NP-complete, so the answer may be `"unknown"`.

    Parameters:
        problem: The problem. Its objective and penalties do not matter.
        explain: Whether to look for a minimal conflict, which takes further searches.
        time_limit: Seconds. Ctrl-C ends the search in the same way.

    Returns:
        A `Feasibility`.

    Examples:
        >>> import ccexact as cc
        >>> links = cc.CannotLink([(0, 2), (2, 3), (1, 3), (0, 3)])
        >>> found = cc.feasible(cc.Problem([0, 20, 9, 11], 2, [links]))
        >>> found.status, found.conflict[0].pairs
        ('infeasible', ((0, 2), (0, 3), (2, 3)))
        >>> cc.check(found.certificate).valid
        True
    """
    with interruptible(time_limit):
        search = _search(problem, PROOF_STEPS)
        found = _answer(search)
        if found.status == "infeasible" and explain:
            conflict, minimal = _minimal(problem, _conflict_candidates(problem, found.result))
            found = replace(found, conflict=conflict, minimal=minimal)
    return found


def _answer(search: _AnyClustering) -> Feasibility:
    result = search.result("feasibility")
    if result.labels is not None:
        return Feasibility("feasible", result.labels, result=result)
    if result.status == "infeasible":
        return Feasibility("infeasible", None, result.reason, result=result)
    if search.refuted:
        return Feasibility("infeasible", None, "no assignment meets all the constraints at once")
    reason = result.reason if search.late else search.reason or "the search was too large to finish"
    return Feasibility("unknown", None, reason, result=result)


def _search(problem: Problem, proof_steps: int) -> _AnyClustering:
    require_problem(problem, sites=True)
    search = _AnyClustering(problem)
    with search.running(None):
        if obstructed(search):
            return search
        if not problem.sites:
            search.refuted = settle(search, False, proof_steps)
            return search
        from ccexact.solvers.sites.prover import prove

        prove(search)
        explain_sites(search)
    return search


def _conflict_candidates(problem: Problem, result: Result | None) -> list[Constraint]:
    """Each link and other constraint, without the cannot-links that the proof does not touch."""
    constraints: list[Constraint] = []
    group = Node(problem).group_of
    leaf: Mapping[str, Any] = {} if result is None else result.proof()[0]
    rows = leaf.get("rows") or [row for part in leaf.get("parts", ()) for row in part]
    touched = set(group[list(rows)]) if rows else set(group)
    for constraint in problem.constraints:
        if isinstance(constraint, Links):
            pairs = [
                x
                for x in constraint.pairs
                if isinstance(constraint, MustLink) or touched >= set(group[list(x)])
            ]
            constraints += [type(constraint)([pair]) for pair in pairs]
        elif not isinstance(constraint, Outliers) and constraint not in problem.penalties:
            constraints.append(constraint)
    return constraints


def _joined(constraints: Sequence[Constraint]) -> tuple[Constraint, ...]:
    links = [
        link(pairs)
        for link in (MustLink, CannotLink)
        if (pairs := [pair for c in constraints if isinstance(c, link) for pair in c.pairs])
    ]
    return (*(c for c in constraints if not isinstance(c, Links)), *links)


def _minimal(
    problem: Problem, constraints: list[Constraint]
) -> tuple[tuple[Constraint, ...], bool]:
    """Drop runs of constraints, ever shorter, while the rest stays infeasible."""
    kept = [MinSize(1), Outliers(problem.outliers)]
    length, minimal = len(constraints), True
    while length:
        start = 0
        while start < len(constraints):
            rest = constraints[:start] + constraints[start + length :]
            search = _search(problem.replace(constraints=[*kept, *_joined(rest)]), 0)
            if search.refuted or search.lower == math.inf:
                constraints = rest
                continue
            if search.late:
                return _joined(constraints), False
            minimal = minimal and (length > 1 or search.best is not None)
            start += length
        length = 0 if length == 1 else max(length // 4, 1)
    return _joined(constraints), minimal


@dataclass(frozen=True)
class DeadEnd:
    """The answer of `dead_end`, which describes its fields."""

    dead: bool | None
    onward: Feasibility
    overall: Feasibility

    def __bool__(self) -> bool:
        return self.dead is True


def dead_end(
    problem: Problem, labels: Labels, *, merging: bool = True, time_limit: Number | None = None
) -> DeadEnd:
    """Decide exactly whether a half-built clustering of a feasible problem cannot be finished.

    Parameters:
        problem: The problem.
        labels: A cluster for each row, or −1 for a row that is not placed yet. If the problem
            allows outliers, a row that is alone in its cluster may still become one.
        merging: Whether the clusters may yet be joined, as in agglomerative methods. If not, they
            stay apart, as in COP-k-means.
        time_limit: Seconds. Ctrl-C ends the search in the same way.

    Returns:
        An object whose `dead` is True, False, or None if undecided. Its `onward` is the
        `Feasibility` of finishing the clustering, whose clusters appear there as must-links. Its
        `overall` is that of the problem itself. As a condition, it is true only if `dead` is.

    Examples:
        >>> import ccexact as cc
        >>> path = cc.Problem([0, 1, 2, 3], 2, [cc.CannotLink([(0, 1), (1, 2), (2, 3)])])
        >>> cc.dead_end(path, [0, 1, 2, 0]).dead
        True
        >>> cc.dead_end(path, [0, -1, 0, -1]).onward.labels
        [0, 1, 0, 1]
    """
    require_problem(problem, sites=True)
    given = [integer(label, "a label", -1) for label in sequence(labels, "labels")]
    one_per_row(given, "labels", problem)
    clusters = [rows for rows in rows_by_name(given) if given[rows[0]] >= 0]
    made: list[Constraint] = [MustLink([pair for rows in clusters for pair in pairwise(rows)])]
    if not merging:
        made.append(CannotLink(list(combinations([rows[0] for rows in clusters], 2))))
    bound = problem.replace(constraints=[*problem.constraints, *made])
    with interruptible(time_limit):
        onward, overall = feasible(bound), feasible(problem)
    if onward.status == "feasible" or overall.status == "infeasible":
        return DeadEnd(False, onward, overall)
    return DeadEnd(None if "unknown" in (onward.status, overall.status) else True, onward, overall)
