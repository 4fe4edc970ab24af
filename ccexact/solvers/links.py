"""Sets of links: what follows from them, and how many of them must be broken."""

from dataclasses import dataclass
from itertools import combinations, product

import networkx as nx

from ccexact.model.constraints.constraint import Constraint
from ccexact.model.constraints.geometry import DistanceConstraint
from ccexact.model.constraints.links import CannotLink, Links, MustLink
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.penalties import SoftCannotLink, SoftMustLink
from ccexact.model.constraints.size_choices import Balanced
from ccexact.model.errors import InputError
from ccexact.model.infeasibility import linked_pairs
from ccexact.model.numbers import Number
from ccexact.model.problem import Problem, require_problem
from ccexact.solvers.result import Result
from ccexact.solvers.solve import solve

Pair = tuple[int, int]


@dataclass(frozen=True)
class CleanLinks:
    """The answer of `clean_links`, which describes its fields."""

    groups: list[list[int]]
    must: list[Pair]
    cannot: list[Pair]
    redundant_must: list[Pair]
    redundant_cannot: list[Pair]
    contradictions: list[list[int]]

    def closure(self) -> tuple[MustLink, CannotLink]:
        """Every link that follows from `must` and `cannot`, whatever k is."""
        group = {row: rows for rows in self.groups for row in rows}
        joined = [pair for rows in self.groups for pair in combinations(rows, 2)]
        ends = ((group.get(i, [i]), group.get(j, [j])) for i, j in self.cannot)
        return MustLink(joined + self.must), CannotLink([x for a, b in ends for x in product(a, b)])


def clean_links(problem: Problem) -> CleanLinks:
    """Sort the hard links into the needed, the redundant and the contradictory, whatever k is.

    Parameters:
        problem: A problem with must-links or cannot-links. Other constraints are not looked at.

    Returns:
        An object with these members:

            - `groups`: the sets of two or more rows that must-links join.
            - `must`, `cannot`: a smallest set of links that implies all but the contradictory.
            - `redundant_must`, `redundant_cannot`: the given links that those imply.
            - `contradictions`: for each cannot-link within a group, the chain of must-links
              between its rows.
            - `closure()`: a `MustLink` and a `CannotLink` with every link that follows.

    Examples:
        >>> import ccexact as cc
        >>> links = [cc.MustLink([(0, 1), (1, 2), (0, 2)]), cc.CannotLink([(2, 3)])]
        >>> found = cc.clean_links(cc.Problem([0, 1, 2, 3], 2, links))
        >>> found.groups, found.redundant_must
        ([[0, 1, 2]], [(1, 2)])
        >>> found.closure()[1].pairs
        ((0, 3), (1, 3), (2, 3))
    """
    require_problem(problem, sites=True)
    sets, found = nx.utils.UnionFind(), CleanLinks([], [], [], [], [], [])
    for i, j in linked_pairs(problem, MustLink):
        # A link from a row to itself keeps the row from being an outlier.
        needed = sets[i] != sets[j] or (i == j and problem.outliers)
        (found.must if needed else found.redundant_must).append((i, j))
        sets.union(i, j)
    found.groups.extend(sorted(sorted(rows) for rows in sets.to_sets() if len(rows) > 1))
    forest, separated = nx.Graph(found.must), set()
    for i, j in linked_pairs(problem, CannotLink):
        ends = frozenset((sets[i], sets[j]))
        if i in forest and len(ends) == 1:
            found.contradictions.append(nx.shortest_path(forest, i, j))
        elif i == j and not problem.outliers:
            found.contradictions.append([i])
        else:
            (found.redundant_cannot if ends in separated else found.cannot).append((i, j))
            separated.add(ends)
    return found


def least_infeasibility(problem: Problem, *, time_limit: Number | None = None) -> Result:
    """Find the fewest links, hard or soft, that a clustering must break, and prove it.

    The number of clusters and the other constraints still hold.

    Parameters:
        problem: A problem without sites.
        time_limit: Seconds, after which the result has bounds on the number.

    Returns:
        A `Result` whose `objective` is that number. It and its certificate are about the problem
        in which all points coincide and each link costs 1.

    Raises:
        InputError: Under a radius, a neighbour constraint, monotonic clusters, a separation
            beside outliers, or a constraint of your own that may depend on the points.

    Examples:
        >>> import ccexact as cc
        >>> triangle = cc.Problem([0, 1, 2], 2, [cc.CannotLink([(0, 1), (1, 2), (0, 2)])])
        >>> print(cc.least_infeasibility(triangle).objective)
        1
    """
    require_problem(problem)
    kept: list[Constraint] = [
        SoftMustLink(linked_pairs(problem, MustLink, SoftMustLink)),
        SoftCannotLink(linked_pairs(problem, CannotLink, SoftCannotLink)),
    ]
    others = [c for c in problem.constraints if not (isinstance(c, Links) or c.is_penalty)]
    for constraint in others:
        # These two are not always equivalent to what they imply, but they never read the points.
        if not (constraint.viewed(problem) or isinstance(constraint, Balanced | Outliers)):
            raise _refusal(constraint)
        if isinstance(constraint, DistanceConstraint):
            kept += [MustLink(constraint.together(problem)), CannotLink(constraint.apart(problem))]
        else:
            kept.append(constraint)
    counting = Problem([0] * problem.n, problem.k, kept, weights=problem.weights)
    for constraint in others:
        if constraint in kept and _implied(constraint, problem) != _implied(constraint, counting):
            raise _refusal(constraint)
    return solve(counting, "coloring", time_limit=time_limit)


def _implied(constraint: Constraint, problem: Problem) -> object:
    """All that a constraint can make depend on the points."""
    limits = [constraint.limits(problem, c) for c in range(constraint.named_clusters() or 1)]
    pairs = constraint.together(problem), constraint.apart(problem)
    return constraint.viewed(problem), limits, pairs


def _refusal(constraint: Constraint) -> InputError:
    return InputError(
        f"the fewest broken links cannot be found under {constraint.describe()}, "
        "which depends on the points"
    )
