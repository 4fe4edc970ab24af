"""A problem as a mixed-integer model for floating-point solvers, within what they can resolve."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations, count, pairwise

import numpy as np
from scipy.sparse import csr_array

from ccexact.model.constraints.geometry import MaxRadius
from ccexact.model.distances import floors, keys
from ccexact.model.errors import InputError
from ccexact.model.gram import gram
from ccexact.model.matching import admits
from ccexact.model.numbers import Array
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.kmeans import KMeans, cost_unit
from ccexact.model.objectives.metric import Diameter, KCenter, KMedoids, Pairwise
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.stopping import poll
from ccexact.solvers.lp.assignment import Assignment, assignment, slots
from ccexact.solvers.lp.highs import minimize
from ccexact.solvers.lp.model import Model, Row, ones
from ccexact.solvers.lp.rows import mean_radii
from ccexact.solvers.lp.sites import site_assignment

# Formulations grow with n²·k.
MAX_TERMS = 1_000_000
MAX_SETS = 50_000
# Solvers accept errors of about 1e-6. These bounds keep that from changing an optimum: on a cost
# that matters, on any cost, on their ratio, on a factor in a row, and on k-means' weights.
SMALLEST, LARGEST, MAX_RANGE = Fraction(1, 1000), 10**9, 10**10
BASE = 10**4
MAX_WEIGHT = 10**5


@dataclass(frozen=True)
class Formulation:
    """A clustering costs 10**`exponent` times what the model says. `x[i][c]` places row i."""

    model: Model
    x: list[list[int]]
    exponent: int


def formulate(problem: Problem) -> Formulation:
    """Raises InputError if the model would be too large, or could mislead a solver."""
    objective = problem.objective
    if objective.bottleneck and type(objective) not in FORMULATIONS:
        raise InputError(f"{objective.name} has no linear formulation")
    built = _constrained(problem)
    model = built.model
    rows, model.rows = model.rows, []
    for row in rows:
        _add_by_digits(model, row)
    least = (_at_sites if problem.sites else FORMULATIONS.get(type(objective), _partitioning))(
        built
    )
    exponent = _exponent(least, max(variable.cost for variable in model.variables))
    unit = Fraction(10) ** exponent
    model.variables = [x._replace(cost=x.cost / unit) if x.cost else x for x in model.variables]
    return Formulation(model, built.x, exponent)


def textbook(problem: Problem) -> Assignment:
    """The same model of a problem with sites, before it is rewritten for a solver's tolerances."""
    built = _constrained(problem)
    _add_site_costs(built, _distances(problem))
    return built


def _constrained(problem: Problem) -> Assignment:
    n, sites = problem.n, problem.sites
    count = sites.count(problem) * len(problem.cluster_types) if sites else slots(problem)
    if mean_radii(problem) and n**3 * count > MAX_TERMS:
        raise InputError(f"a radius around the mean is formulated only up to n³·k = {MAX_TERMS:,}")
    if n * count * (1 if sites else n) > MAX_TERMS:
        size = "rows × sites" if sites else "n²·k"
        raise InputError(f"a formulation is built only up to {size} = {MAX_TERMS:,}")
    if sites:
        built = site_assignment(problem, sites)
    else:
        built = assignment(problem, range(n), sorted(set(problem.apart)))
        _break_symmetry(built)
    for t, constraint in enumerate(mean_radii(problem)):
        _add_mean_radius(built, constraint, f"{constraint.name}_{t}")
    return built


def float_labels(problem: Problem) -> Array | None:
    """HiGHS's best answer to the formulation until the stop. It proves nothing."""
    found = formulate(problem)
    variables, rows = found.model.variables, found.model.rows
    row, column, values = found.model.entries()
    matrix = csr_array((np.array(values, float), (row, column)), (len(rows), len(variables)))
    caps = np.array([x.cap for x in rows], float)
    ends = np.where([x.equal for x in rows], caps, -np.inf), caps
    costs, low, high, integer = np.array([x[1:] for x in variables], float).T
    point = minimize(costs, (low, high), matrix, ends, integer, mip_rel_gap=0.0, mip_abs_gap=0.0)
    if point is None:
        return None
    chosen = point[found.x]
    return np.where(chosen.max(axis=1) > 0.5, chosen.argmax(axis=1), -1)


def _exponent(least: Fraction, most: Fraction | int) -> int:
    """The power of ten nearest to 1 in which both of these costs are of a workable size."""
    if most > least * MAX_RANGE:
        raise InputError(
            f"the costs span more than {math.log10(MAX_RANGE):.0f} orders of magnitude, so a "
            "floating-point solver could find another optimum in the model"
        )
    powers = (sign * size for size in count() for sign in (1, -1))
    return next(
        e for e in powers if Fraction(most, LARGEST) <= Fraction(10) ** e <= least / SMALLEST
    )


def _least_cost(built: Assignment, shared: Array) -> Fraction:
    """The size of the smallest costs that matter. Row i's company costs one of `shared[i]`.

    All but k of the distinct rows that are kept have company, so the optimum is no less.
    """
    problem = built.problem
    cheapest = sorted(min(filter(None, line)) for line in shared.tolist() if any(line))
    distinct = len(set(map(tuple, problem.points.numerators.tolist())))
    if (joined := min(distinct - slots(problem) - problem.outliers, len(cheapest))) > 0:
        return Fraction(cheapest[joined - 1])
    others = (variable.cost for variable in built.model.variables if variable.cost)
    return Fraction(min([*cheapest, *others], default=1))


def _add_by_digits(model: Model, row: Row) -> None:
    """Write a row of large integers as a long addition, whose last unit no tolerance can hide."""
    factors, cap, place = row.factors, row.cap, 0
    carried: list[tuple[int, int]] = []
    while not row.equal and max(map(abs, factors.values()), default=0) > BASE:
        carry = model.variable(f"{row.name}_carry_{place}", high=len(factors) + 1)
        digits = [(factor % BASE, j) for j, factor in factors.items()]
        model.row(f"{row.name}_digit_{place}", [*digits, *carried, (-BASE, carry)], cap % BASE)
        factors = {j: factor // BASE for j, factor in factors.items()}
        cap, place, carried = cap // BASE, place + 1, [(1, carry)]
    model.row(row.name, [*((x, j) for j, x in factors.items()), *carried], cap, row.equal)


def _break_symmetry(built: Assignment) -> None:
    """Interchangeable clusters are numbered in order of their first rows."""
    for ctype in built.problem.cluster_types:
        for a, b in pairwise(ctype.clusters or range(len(built.used))):
            for i, row in enumerate(built.x):
                earlier = ones((above[a] for above in built.x[:i]), -1)
                built.model.row(f"order_{i}_{b}", [(1, row[b]), *earlier], 0)


def _add_mean_radius(built: Assignment, constraint: MaxRadius, name: str) -> None:
    """‖Σ w_j·(p_j − p_i)‖² ≤ r²·(Σ w_j)² over the cluster of row i, with its products linear."""
    problem, model, x = built.problem, built.model, built.x
    points = problem.points.numerators.astype(object)
    weights = problem.weight_numerators.astype(object)
    top, bottom = ((constraint.radius * problem.points.denominator) ** 2).as_integer_ratio()
    rows = range(problem.n)
    for c in range(len(built.used)):
        both = {(j, j): x[j][c] for j in rows}
        for j, h in combinations(rows, 2):
            both[j, h] = both[h, j] = y = model.variable(f"{name}_both_{j}_{h}_{c}")
            model.row(f"{name}_first_{j}_{h}_{c}", [(1, y), (-1, x[j][c])], 0)
            model.row(f"{name}_second_{j}_{h}_{c}", [(1, y), (-1, x[h][c])], 0)
            model.row(f"{name}_both_{j}_{h}_{c}", [(-1, y), (1, x[j][c]), (1, x[h][c])], 1)
        for i in rows:
            offsets = points - points[i]
            table = np.outer(weights, weights) * (offsets @ offsets.T * bottom - top)
            most = table[table > 0].sum()
            terms = [(table[pair], y) for pair, y in both.items()]
            model.row(f"{name}_{i}_{c}", [*terms, (most, x[i][c])], most)


def _kmeans(built: Assignment) -> Fraction:
    """z[i, j] is 1/(their cluster's weight) if rows i and j share one, and else 0."""
    problem, model, x = built.problem, built.model, built.x
    rows, weights = range(problem.n), problem.weight_numerators.astype(object)
    if weights.sum() > MAX_WEIGHT * weights.min():
        return _partitioning(
            built, f"k-means with a row below 1/{MAX_WEIGHT:,} of the total weight"
        )
    # Weights count in units of the heaviest row, so that no z is as small as a tolerance.
    heaviest = weights.max()
    w = (weights / heaviest).tolist()
    smallest = min((ctype.sizes[0] for ctype in problem.cluster_types if ctype.sizes), default=1)
    top = 1 / sum(sorted(w)[:smallest])
    products = gram(problem.points.numerators).astype(object)
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    costs = squares * np.outer(weights, weights) * (cost_unit(problem) / heaviest)
    z = {}
    for i in rows:
        for j in range(i, problem.n):
            z[i, j] = z[j, i] = model.variable(f"z_{i}_{j}", costs[i, j], high=top, integer=False)
    for i in rows:
        model.row(f"row_sum_{i}", [*((w[j], z[i, j]) for j in rows), *ones(x[i], -1)], 0, True)
    model.row("trace", [*((w[i], z[i, i]) for i in rows), *ones(built.used, -1)], 0, True)
    for i, j in combinations(rows, 2):
        model.row(f"pair_{i}_{j}", [(1, z[i, j]), (-1, z[i, i])], 0)
        model.row(f"pair_{j}_{i}", [(1, z[i, j]), (-1, z[j, j])], 0)
        for c, (first, second) in enumerate(zip(x[i], x[j], strict=True)):
            together = [(1, z[i, i]), (-1, z[i, j]), (top, first), (top, second)]
            model.row(f"together_{i}_{j}_{c}", together, 2 * top)
            model.row(f"apart_{i}_{j}_{c}", [(1, z[i, j]), (top, first), (-top, second)], top)
    return _least_cost(built, costs * heaviest / np.add.outer(weights, weights))


def _kmedoids(built: Assignment) -> Fraction:
    table = _distances(built.problem)
    _add_centers(built, table)
    return _least_cost(built, np.minimum(table, table.T))


def _kcenter(built: Assignment) -> Fraction:
    table = _distances(built.problem)
    least = _least_cost(built, np.minimum(table, table.T))
    radius, scaled = _add_largest(built.model, "radius", table, least)
    for i, serves in enumerate(_add_centers(built, np.zeros(table.shape, object))):
        # Far centres get rows of their own, where a share of −1e-7 cannot cancel a near one's.
        bands = np.log10(np.maximum((table[i] / least).astype(float), 1)) // 3
        for band in np.unique(bands):
            terms = [(scaled[i][j], serves[j]) for j in np.flatnonzero(bands == band)]
            built.model.row(f"radius_{i}_{band:.0f}", [*terms, (-1, radius)], 0)
    return least


def _at_sites(built: Assignment) -> Fraction:
    problem, table = built.problem, _distances(built.problem)
    # A typical row's least cost that is not 0.
    cheapest = sorted(min(filter(None, line)) for line in table.tolist() if any(line))
    others = (variable.cost for variable in built.model.variables if variable.cost)
    least = Fraction(cheapest[len(cheapest) // 2] if cheapest else min(others, default=1))
    exponent = _exponent(least, table.max()) if problem.objective.bottleneck else 0
    _add_site_costs(built, table, Fraction(10) ** exponent)
    return least


def _add_site_costs(built: Assignment, table: Array, unit: Fraction = Fraction(1)) -> None:
    """For k-center, the radius counts in this unit."""
    model, costs = built.model, np.tile(table, len(built.problem.cluster_types)).tolist()
    if built.problem.objective.bottleneck:
        radius = model.variable("radius", unit, high=math.inf, integer=False)
        for i, places in enumerate(built.x):
            terms = [(cost / unit, j) for cost, j in zip(costs[i], places, strict=True)]
            model.row(f"radius_{i}", [*terms, (-1, radius)], 0)
        return
    for line, places in zip(costs, built.x, strict=True):
        poll()
        for cost, j in zip(line, places, strict=True):
            variable = model.variables[j]
            model.variables[j] = variable._replace(
                cost=cost + variable.cost if variable.cost else cost
            )


def _diameter(built: Assignment) -> Fraction:
    table, x = _distances(built.problem), built.x
    least = _least_cost(built, table)
    diameter, scaled = _add_largest(built.model, "diameter", table, least)
    for i, j in combinations(range(built.problem.n), 2):
        for c in range(len(built.used)):
            terms = [(scaled[i][j], x[i][c]), (scaled[i][j], x[j][c]), (-1, diameter)]
            built.model.row(f"diameter_{i}_{j}_{c}", terms, scaled[i][j])
    return least


def _pairwise(built: Assignment) -> Fraction:
    problem, model, x = built.problem, built.model, built.x
    table = _distances(problem) * np.array([row_weight(problem, j) for j in range(problem.n)])
    for i, j in combinations(range(problem.n), 2):
        shares = model.variable(f"shares_{i}_{j}", table[i, j], integer=False)
        for c in range(len(built.used)):
            model.row(f"shares_{i}_{j}_{c}", [(1, x[i][c]), (1, x[j][c]), (-1, shares)], 1)
    return _least_cost(built, table)


def _partitioning(built: Assignment, what: str = "") -> Fraction:
    """For any cost that is a sum: a variable for each possible cluster."""
    problem, model, x = built.problem, built.model, built.x
    places = [(ctype, ctype.clusters or range(len(built.used))) for ctype in problem.cluster_types]
    total = sum(
        len(cs) * math.comb(problem.n, size) for ctype, cs in places for size in ctype.sizes
    )
    if total > MAX_SETS:
        raise InputError(
            f"{what or problem.objective.name} is formulated with a variable for each possible "
            f"cluster, and here there are more than {MAX_SETS:,}"
        )
    cheapest = np.zeros((problem.n, 1), object)
    for ctype, clusters in places:
        priced = []
        for size in ctype.sizes:
            for rows in filter(
                partial(admits, ctype), map(np.array, combinations(range(problem.n), size))
            ):
                poll()
                cost = max(problem.objective.cluster_cost(problem, rows, 64).low, Fraction(0))
                priced.append((rows.tolist(), cost))
                for i in rows if cost else ():
                    cheapest[i, 0] = min(cheapest[i, 0] or cost, cost)
        for c in clusters:
            chosen, holding = [], [[(-1, row[c])] for row in x]
            for t, (members, cost) in enumerate(priced):
                chosen.append(model.variable(f"set_{c}_{t}", cost, integer=False))
                for i in members:
                    holding[i].append((1, chosen[-1]))
            model.row(f"one_set_{c}", [*ones(chosen), (-1, built.used[c])], 0, True)
            for i, terms in enumerate(holding):
                model.row(f"in_set_{i}_{c}", terms, 0, True)
    return _least_cost(built, cheapest)


def _distances(problem: Problem) -> Array:
    """w_i·d(i, j) as fractions, to more places than a float holds."""
    rows = np.arange(problem.n)
    columns = problem.sites.columns(problem) if problem.sites else rows
    rounded, unit = floors(problem, keys(problem, rows, columns), 64)
    table: Array = rounded * np.array([[row_weight(problem, i) * unit] for i in range(problem.n)])
    return table


def _add_centers(built: Assignment, costs: Array) -> list[list[int]]:
    """Give each cluster one of its rows as centre. Returns serves[i][j]: j is the centre of i."""
    model, x, rows, clusters = built.model, built.x, range(len(costs)), range(len(built.used))
    center = [[model.variable(f"centre_{j}_{c}") for c in clusters] for j in rows]
    serves = [
        [model.variable(f"serves_{i}_{j}", costs[i, j], integer=False) for j in rows] for i in rows
    ]
    for c, used in enumerate(built.used):
        model.row(f"one_centre_{c}", [*ones(row[c] for row in center), (-1, used)], 0, True)
    for i in rows:
        model.row(f"served_{i}", [*ones(serves[i]), *ones(x[i], -1)], 0, True)
        for c in clusters:
            model.row(f"member_{i}_{c}", [(1, center[i][c]), (-1, x[i][c])], 0)
        for j in rows:
            model.row(f"open_{i}_{j}", [(1, serves[i][j]), *ones(center[j], -1)], 0)
            for c in clusters:
                terms = [(1, serves[i][j]), (1, x[i][c]), (-1, center[j][c])]
                model.row(f"own_centre_{i}_{j}_{c}", terms, 1)
    return serves


def _add_largest(
    model: Model, name: str, table: Array, least: Fraction
) -> tuple[int, list[list[float]]]:
    """A variable for the largest distance in use, and the table in that variable's unit."""
    unit = Fraction(10) ** _exponent(least, table.max())
    largest = model.variable(name, unit, high=math.inf, integer=False)
    return largest, (table / unit).astype(float).tolist()


# Each adds its objective, and returns the size of the smallest costs that matter. Any other sum
# gets set partitioning.
FORMULATIONS: dict[type[Objective], Callable[[Assignment], Fraction]] = {
    Diameter: _diameter,
    KCenter: _kcenter,
    KMeans: _kmeans,
    KMedoids: _kmedoids,
    Pairwise: _pairwise,
}
