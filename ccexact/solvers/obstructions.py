"""Plain reasons why a problem has no clustering, each with its proof."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ccexact.checker.dual.empty import is_empty
from ccexact.checker.fields import Rejected, Step, get
from ccexact.checker.node import Node
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.constraints.colors import ColorCounts
from ccexact.model.errors import counted, shown
from ccexact.model.problem import Problem
from ccexact.model.size_sets import sizes_add_up
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.search import Search

EMPTY: Sequence[Step] = ({"rule": "empty"},)
# Cliques are hard to find in general, and the tree search decides what this misses.
CLIQUES_TRIED = 2000
COLORING_WORK = 300_000


@dataclass(frozen=True)
class Obstruction:
    reason: str
    proof: Sequence[Step] = EMPTY


def obstructed(search: Search) -> bool:
    """Whether a quick look shows that there is no clustering. If so, the search has the proof."""
    if found := None if search.best else find_obstruction(search.problem):
        search.reason = found.reason
        search.prove(found.proof)
    return found is not None


def explain_sites(search: Search) -> None:
    """If the search has proved that no choice of sites will do, say why."""
    problem = search.problem
    if problem.sites and search.lower == math.inf:
        from ccexact.solvers.sites.reasons import site_reason

        # The look for a simple cause may be stopped, so the general one comes first.
        stated = problem.describe().split("; ", 1)[1]
        search.reason = search.reason or f"no choice of sites meets all of these at once: {stated}"
        search.reason = site_reason(problem, problem.sites) or search.reason


def find_obstruction(problem: Problem) -> Obstruction | None:
    """A quick search. None does not mean that the problem is feasible."""
    if reason := _size_reason(problem):
        return Obstruction(_color_reason(problem) or reason)
    linked, limited = problem.together or problem.apart, problem.cluster_types[0].limits
    if not (linked or limited):
        return None
    root = Node(problem)
    if linked and not problem.outliers and (found := _link_obstruction(root)):
        return found
    if is_empty(root):
        fitting = zip(root.groups, zip(*root.sizes, strict=True), strict=True)
        rows = [int(row) for rows, sizes in fitting if not any(sizes) for row in rows]
        few = "must-links leave too few groups for the clusters"
        return Obstruction(
            f"no cluster has room for row{'s' * (len(rows) > 1)} {_listed(rows)}" if rows else few
        )
    return _total_obstruction(root)


def _total_obstruction(root: Node) -> Obstruction | None:
    """One limit, added up over all clusters."""
    owners = [c for c in root.problem.constraints for _ in c.limits(root.problem, 0)]
    for t, constraint in enumerate(owners):
        room = sum(x.limits[t].cap * root.count_of(s)[0] for s, x in enumerate(root.cluster_types))
        if root.limit_values[0][t].sum() <= room:
            continue
        multipliers = [0, 0, *(int(other == t) for other in range(len(owners)))]
        with contextlib.suppress(Rejected):
            leaf = CheckedLeaf(
                root, {"rule": "limits", "multipliers": [multipliers] * len(root.cluster_types)}
            )
            reason = f"the total over all rows does not allow {constraint.describe()}"
            return Obstruction(_color_reason(root.problem) or reason, [leaf])
    return None


def _color_reason(problem: Problem) -> str | None:
    """A colour with too few or too many rows to go round."""
    n, k, z = problem.n, problem.exact_k or 1, problem.outliers
    for constraint in (x for x in problem.constraints if isinstance(x, ColorCounts)):
        for color, rows in constraint.totals.items():
            has = f"the colour {shown(color)} has {rows} of the {counted(n, 'row')}"
            if rows < k * (each := math.ceil(constraint.allowed(color, 1)[0])):
                return f"{has}, but {counted(k, 'cluster')} with {each} of it would need {k * each}"
            if rows < constraint.allowed(color, n - z)[0]:
                return f"{has}, which is too few for {constraint.describe()}"
            if rows - z > constraint.allowed(color, n - z)[1]:
                return f"{has}, which is too many for {constraint.describe()}"
    return None


def _listed(rows: Sequence[int]) -> str:
    """'0, 2 and 3', cut short when there are many."""
    words = [str(row) for row in rows[:12]] + [f"{len(rows) - 12} more"] * (len(rows) > 12)
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _size_reason(problem: Problem) -> str | None:
    n, k = problem.n, problem.exact_k
    if k is not None and k > n:
        return f"{counted(n, 'point')} cannot fill {k} clusters"
    if sizes_add_up(n, problem.cluster_types, cluster_counts(problem), problem.outliers):
        return None
    constraints = [c for c in problem.constraints if c.sizes(n, k, 0) is not None]
    text = "; ".join(c.describe() for c in constraints)
    k = problem.k
    named = any(c.named_clusters() for c in constraints)
    lows, highs = [], []
    for cluster in range(k if k and named else 1):
        sets = [sizes for c in constraints if (sizes := c.sizes(n, k, cluster)) is not None]
        if not all(isinstance(sizes, range) or sizes for sizes in sets):
            subject = f"{k} clusters" if k and k > 1 and not named else "cluster"
            return f"no {subject} can meet these constraints: {text}"
        lows.append(max([1, *(s.start if isinstance(s, range) else s[0] for s in sets)]))
        highs.append(min([n, *(s.stop - 1 if isinstance(s, range) else s[-1] for s in sets)]))
    repeats = 1 if named else k or 1
    clusters = counted(k or 1, "cluster")
    under = f"under {text}, " * (not all(c.anonymous for c in constraints))
    if (need := sum(lows) * repeats) > n and k == problem.exact_k:
        return f"{under}{clusters} of {_listed(lows)} would need {need} points, but there are {n}"
    if k and sum(highs) * repeats < n - problem.outliers:
        return f"{under}{clusters} of {_listed(highs)} cannot hold {n - problem.outliers} points"
    return f"no {f'{k} ' if k else ''}cluster sizes add up to {n} points under: {text}"


def _link_obstruction(root: Node) -> Obstruction | None:
    import networkx as nx

    from ccexact.solvers.enumeration.coloring import color

    together, apart = root.problem.together, root.problem.apart
    group = root.group_of.tolist()
    for i, j in apart:
        if i == j:
            return Obstruction(f"row {i} cannot be apart from itself")
        if group[i] == group[j]:
            chain = " – ".join(map(str, nx.shortest_path(nx.Graph(together), i, j)))
            return Obstruction(f"rows {i} and {j} must be apart, but must-links join them: {chain}")
    if not root.count:
        return Obstruction(
            f"must-links leave {counted(len(root.groups), 'group')}, too few for the clusters"
        )
    for g in np.flatnonzero(root.group_sizes > 1):
        if not any(sizes[g] for sizes in root.sizes):
            rows = root.groups[g]
            return Obstruction(
                f"must-links join rows {_listed(rows.tolist())}, and no cluster may be that large"
            )
    graph = nx.Graph((group[i], group[j]) for i, j in apart)
    most = root.count[-1]

    def witness(name: str, groups: Sequence[int], why: str) -> Obstruction:
        rows = [int(root.firsts[g]) for g in groups]
        joined = any(len(root.groups[g]) > 1 for g in groups)
        names = _listed(sorted(rows)) + " (each with the rows linked to it)" * joined
        return Obstruction(f"rows {names} {why}", [{"rule": name, "rows": rows}])

    if most == 2:
        for start in (min(part) for part in nx.connected_components(graph)):
            paths = nx.single_source_shortest_path(graph, start)
            for g, h in graph.edges(paths):
                if len(paths[g]) == len(paths[h]):
                    fork = sum(a == b for a, b in zip(paths[g], paths[h], strict=True))
                    why = "form an odd cycle of cannot-links, which 2 clusters cannot separate"
                    return witness("cycle", paths[g][fork - 1 :] + paths[h][: fork - 1 : -1], why)
        return None
    core = nx.k_core(graph, most)
    for clique in islice(nx.find_cliques(core), CLIQUES_TRIED):
        if len(clique) > most:
            why = f"must all be apart, which takes more than {counted(most, 'cluster')}"
            return witness("clique", clique[: most + 1], why)
    if core and (found := color(root, False, budget=COLORING_WORK)) and found.labels is None:
        names = _listed(get(found.leaf, "parts", list)[0])
        why = f"cannot be kept apart as they must be with {most} clusters"
        return Obstruction(f"rows {names} {why}", [found.leaf])
    return None
