"""A nearly cheapest assignment under limits that tell only a few classes of rows apart.

Once it is known how many rows of each class each cluster has, a flow for each class is left. Those
counts come from a small program over moves of rows between clusters. It takes the cheap moves one
by one and the dear ones in ever larger lots, so its size hardly depends on the number of rows.
"""

import numpy as np
from scipy.sparse import block_array, coo_array, csr_array, eye_array, kron

from ccexact.checker.node import Node
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, poll, stopped
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.lp.highs import Solver, minimize
from ccexact.solvers.partition.flow import cheapest_flow

MIN_ROWS_PER_CLASS = 8
MAX_MOVES = 60_000
MAX_LOTS, MAX_ROUNDS = 24, 8
# The integer program first has KEPT moves for each count, and it visits NODES / counts nodes.
KEPT, NODES = 12, 2000
MAX_VALUE = 2**24


def by_moves(root: Node, costs: Array) -> Array | None:
    """Labels that meet the limits, the least and greatest sizes and the number of outliers.

    None proves nothing.
    """
    problem, (n, k) = root.problem, costs.shape
    values = np.array([x.values for x in problem.cluster_types[0].limits])
    if not values.size or magnitude(values) > MAX_VALUE:
        return None
    table, classes = np.unique(values.astype(np.int64), axis=1, return_inverse=True)
    members = [np.flatnonzero(classes.ravel() == g) for g in range(table.shape[1])]
    if len(members) > min(n / MIN_ROWS_PER_CLASS, MAX_MOVES / (2 * k * k)):
        return None
    if problem.outliers:
        costs = np.column_stack([costs, costs[:, 0] * 0])
    floats = (costs >> max(magnitude(costs).bit_length() - 50, 0)).astype(float)
    floats /= floats.mean() or 1
    bounds, labels = _bounds(root, table), floats[:, :k].argmin(axis=1)

    def improve(whole: bool) -> float | None:
        """Take the program's counts, rounded if need be. Returns how much they have changed."""
        if (found := _best_counts(floats, members, labels, bounds, whole)) is None:
            return None
        before, after = found
        counts = np.diff(np.rint(after.cumsum(axis=1)).astype(int), prepend=0).clip(0)
        if counts.sum(axis=1).tolist() != list(map(len, members)):
            return None
        for rows, old, new in zip(members, before.tolist(), counts.tolist(), strict=True):
            if old != new:
                labels[rows] = cheapest_flow(costs[rows], new, new)[0]
        return float(abs(counts - before).max())

    with limited(share(0.5)):
        for _ in range(MAX_ROUNDS):
            if stopped() or (improve(False) or 0) <= 3:
                break
    return None if improve(True) is None else np.where(labels < k, labels, -1)


def _bounds(root: Node, table: Array) -> tuple[csr_array, Array, Array]:
    """Rows on the counts, which are listed by class and then by cluster, with their two ends."""
    problem, lines = root.problem, np.vstack([np.ones(table.shape[1]), table])
    width = (problem.k or 0) + bool(problem.outliers)
    low, high = np.full((2, len(lines), width), [[[-np.inf]], [[np.inf]]])
    high[0], reach = problem.outliers, problem.n * MAX_VALUE
    for ctype in problem.cluster_types:
        caps = [min(max(x.cap, -reach - 1), reach) for x in ctype.limits]
        low[0, list(ctype.clusters)] = ctype.sizes[0]
        high[:, list(ctype.clusters)] = np.array([ctype.sizes[-1], *caps])[:, None]
    return csr_array(kron(lines, eye_array(width))), low.ravel(), high.ravel()


def _best_counts(
    costs: Array,
    members: list[Array],
    labels: Array,
    bounds: tuple[csr_array, Array, Array],
    whole: bool,
) -> tuple[Array, Array] | None:
    """The counts of these labels, and those that the cheapest moves bring within the bounds."""
    k = costs.shape[1]
    counts = np.array([np.bincount(labels[rows], minlength=k) for rows in members])
    lots = min(MAX_MOVES // (counts.size * k), MAX_LOTS)
    found = []
    for cell in np.flatnonzero(counts).tolist():
        poll()
        rows, source = members[cell // k], cell % k
        own = costs[rows[labels[rows] == source]]
        sums = np.sort(own - own[:, [source]], axis=0).cumsum(axis=0)
        ends = np.unique(np.rint(np.geomspace(1, len(own), lots)).astype(int))
        sizes = np.diff(ends, prepend=0)[:, None]
        prices = np.diff(sums[ends - 1], axis=0, prepend=0) / sizes
        moves = np.broadcast_arrays(prices, sizes, cell, cell - source + np.arange(k))
        found.append(np.delete(moves, source, axis=2).reshape(4, -1))
    prices, sizes, *cells = np.hstack(found)
    places = np.concatenate(cells).astype(int), np.tile(np.arange(len(sizes)), 2)
    leaving = coo_array((np.repeat([1.0, -1.0], len(sizes)), places), (counts.size, len(sizes)))
    limits, low, high = bounds
    x = _solve(
        np.append(np.zeros(counts.size), prices),
        np.append(np.repeat(counts.sum(axis=1), k), sizes),
        block_array([[eye_array(counts.size), leaving], [limits, None]], format="csr"),
        (np.append(counts, low), np.append(counts, high)),
        counts.size * whole,
    )
    return None if x is None else (counts, x[: counts.size].reshape(counts.shape))


def _solve(
    costs: Array, most: Array, matrix: csr_array, ends: tuple[Array, Array], whole: int
) -> Array | None:
    """A cheap point whose first `whole` entries are integers. Few of the moves can be of use."""
    solver = Solver(presolve="off")
    solver.add_columns(costs, 0, most)
    solver.add_rows(matrix, *ends)
    relaxed = solver.run()
    if not (whole and relaxed.optimal and relaxed.duals is not None):
        return relaxed.x if relaxed.optimal else None
    places = np.arange(len(costs))
    ranks = np.argsort(
        np.argsort(np.where(places < whole, -np.inf, costs - relaxed.duals @ matrix))
    )
    for kept in (KEPT * whole, len(costs)):
        bounds = 0, most * (ranks < kept)
        options = {"mip_max_nodes": NODES // whole + 1, "mip_pscost_minreliable": 0}
        if (x := minimize(costs, bounds, matrix, ends, places < whole, **options)) is not None:
            return x
    return None
