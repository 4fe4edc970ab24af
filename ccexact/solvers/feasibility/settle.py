"""Search for a clustering or a proof that there is none, paying no heed to the objective."""

import math
from fractions import Fraction
from functools import partial

import numpy as np

from ccexact.checker.branching import Disjunction
from ccexact.checker.dual.limits import limits_of
from ccexact.checker.enumerating.coloring import MAX_WORK
from ccexact.checker.enumerating.exhaust import MAX_GROUPS, MAX_STEPS
from ccexact.checker.fields import Rejected
from ccexact.checker.neighbors import has_company, unmated
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import MAX_ROWS
from ccexact.checker.tree import MAX_DEPTH
from ccexact.model.stopping import limited
from ccexact.solvers.engine.closing import solve_by_count
from ccexact.solvers.engine.leaves import CheckedLeaf
from ccexact.solvers.engine.nodes import Branching, Explore, GaveUp, Report
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.tree import branch_and_bound
from ccexact.solvers.enumeration.coloring import color
from ccexact.solvers.enumeration.partitions import exhaust
from ccexact.solvers.lp.rows import missing_rows
from ccexact.solvers.partition.assign import assign

# Enumeration and colouring get this far before an integer program is tried.
QUICK_STEPS = 3000
QUICK_WORK = 40_000_000
# Branch and cut gets this long to certify what is already known to be infeasible.
PROOF_SECONDS = 20


def settle_all(search: Search, soft: bool) -> None:
    settle(search, soft)
    if not search.finished:
        search.reason = "the search was too large to finish"


def settle(search: Search, soft: bool, proof_steps: int = MAX_STEPS) -> bool:
    """Offer clusterings and proofs; with `soft`, those that keep penalties least.

    Returns whether an integer program showed that there is no clustering. That is exact, but it
    leaves no certificate. Unless `proof_steps` is 0, branch and cut then tries for one, and after
    that enumeration, for so many steps.
    """
    if branch_and_bound(search, partial(_prepare, soft, QUICK_STEPS)) or search.finished:
        return False
    if search.best is None and (leaf := _limits_leaf(Node(search.problem))):
        search.reason = "the limits on sizes, loads and colours cannot all hold, even in total"
        search.prove([leaf])
        return False
    refuted = not missing_rows(search.problem) and _solve_programs(search, soft)
    if refuted and proof_steps and search.problem.n <= MAX_ROWS:
        from ccexact.solvers.covering.assignment import refute_assignment

        with limited(PROOF_SECONDS):
            solve_by_count(search, refute_assignment)
    if not search.finished:
        branch_and_bound(search, partial(_prepare, soft, proof_steps if refuted else MAX_STEPS))
    return refuted


def _prepare(soft: bool, steps: int, search: Search) -> Explore:
    """Give each row that needs a neighbour one, and then close the node."""

    def explore(node: Node, warm: None, report: Report) -> Branching | None:
        if len(node.path) < MAX_DEPTH and (unmet := _row_without_neighbor(node)):
            row, mates = unmet
            return Branching(Disjunction("together", row, mates[0]))
        _close(search, node, soft, steps, report)
        return None

    return explore


def _row_without_neighbor(node: Node) -> tuple[int, list[int]] | None:
    """The row with the fewest options, of those that are not alone but have no neighbour yet."""
    unmet = [(row, mates) for row, mates in unmated(node).items() if has_company(node, row)]
    return min(unmet, key=lambda pair: len(pair[1]), default=None)


def _close(search: Search, node: Node, soft: bool, steps: int, report: Report) -> None:
    problem = search.problem
    if problem.k is None:
        search.offer(node.group_of)
    work = MAX_WORK if steps > QUICK_STEPS else QUICK_WORK
    if not search.finished and (found := color(node, soft, work)):
        if found.labels is not None:
            search.offer(found.labels)
        if not problem.outliers and not search.finished:
            report(leaf := CheckedLeaf(node, found.leaf))
            if leaf.proved.bound >= search.cutoff:
                return
    if search.finished:
        return
    if len(node.groups) > MAX_GROUPS or not (closing := exhaust(search, node, steps)):
        raise GaveUp
    report(closing)


def _solve_programs(search: Search, soft: bool) -> bool:
    """Offer the best clustering for each number of clusters. True if there provably is none."""
    problem, refuted = search.problem, True
    constraints = [c for c in problem.constraints if soft or c not in problem.penalties]
    for k in Node(problem).count:
        root = Node(problem.replace(k=k, constraints=constraints))
        free = np.zeros((problem.n, k), int)
        labels, proved = assign(root, free, Fraction(1), prove=False)
        refuted = refuted and proved and labels is None
        if labels is not None:
            search.offer(labels)
        if search.finished:
            return False
    return refuted


def _limits_leaf(node: Node) -> CheckedLeaf | None:
    """Look for multipliers that make the groups need more than the clusters have room for."""
    if not any(ctype.limits for ctype in node.cluster_types):
        return None
    from scipy import sparse

    from ccexact.solvers.lp.highs import minimize

    tables = [limits_of(node, s) for s in range(len(node.cluster_types))]
    scales = [
        np.maximum(np.maximum(abs(values).max(axis=1), abs(caps)), 1) for values, caps in tables
    ]
    size, out = len(node.group_sizes), node.problem.outliers
    # Variables: the multipliers; each group's need; each type's room; a level for outliers' needs.
    same = sparse.eye(size, format="csr")
    rows: list[list[object]] = []
    for s, ((values, caps), scale) in enumerate(zip(tables, scales, strict=True)):
        fits = [g for g, sizes in enumerate(node.sizes[s]) if sizes]
        counts = [node.count_of(s)[end] for end in (0, -1)]
        needs, rooms = ([None] * (len(tables) + 3) for _ in range(2))
        rows += [list(needs), list(rooms)]
        rows[-2][s], rows[-2][-3] = -(values.T / scale).astype(float)[fits], same[fits]
        rows[-1][s] = np.outer(counts, (caps / scale).astype(float))
        rows[-1][-2] = -np.eye(len(tables))[[s, s]]
    rows.append(
        [*[None] * len(tables), same[node.may_leave], None, -np.ones((node.may_leave.sum(), 1))]
    )
    table = sparse.bmat([[x if x is None else sparse.coo_array(x) for x in row] for row in rows])
    count = sum(map(len, scales))
    widths = [count, size, len(tables), 1]
    costs, low, high = np.repeat(
        [[0, -1, 1, out], [0, -np.inf, -np.inf, 0], [1, count, np.inf, np.inf]], widths, axis=1
    )
    if (x := minimize(costs, (low, high), table, (-np.inf, 0))) is None:
        return None
    common = math.lcm(*np.concatenate(scales))
    rounded = iter(np.rint(x[:count].clip(0) * 2**40).astype(int).tolist())
    multipliers = [[next(rounded) * common // unit for unit in scale] for scale in scales]
    try:
        return CheckedLeaf(node, {"rule": "limits", "multipliers": multipliers})
    except Rejected:
        return None
