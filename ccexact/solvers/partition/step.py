"""The partition step, exactly and in floats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.clustering import penalty
from ccexact.model.display import Facts, sizes_text
from ccexact.model.displayed import Displayed
from ccexact.model.distances import center_keys
from ccexact.model.errors import InputError, counted
from ccexact.model.matrix import RationalMatrix, widened
from ccexact.model.numbers import Array, Number, integer, sequence
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.reals.radicals import minus
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.partition.assign import assign, assigned_cost
from ccexact.solvers.partition.costs import center_matrix, exact_costs, float_costs, weighted
from ccexact.solvers.partition.orders import center_orders
from ccexact.solvers.result import Status

GRID_BITS = 44
MAX_ORDERS = 100_000


@dataclass(frozen=True, repr=False)
class Partition(Displayed):
    """The answer of `partition`. As a condition, it is true only if it has labels.

    Attributes:
        status: `"optimal"` or `"infeasible"`, which are both exact. `"feasible"` if the search
            ended early, or if irrational costs are too close to tell apart. `"unknown"` if it
            ended before there were labels.
        labels: A cluster for each row, or −1 for an outlier.
        cost: An `Enclosure` of the labels' cost at the given centres, penalties included.
            `cost.value` is a fraction if the cost is rational.
        lower_bound: No feasible labels cost less at these centres.
        order: The number of the centre that serves each cluster.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 2, 10, 11, 20], constraints=[cc.Sizes([1, 3, 2])])
        >>> found = cc.partition(problem, [[1], [10], [20]], any_order=True)
        >>> print(found.status, found.cost.value, found.order)
        optimal 3 (2, 0, 1)
    """

    status: Status
    labels: list[int] | None = None
    cost: Enclosure | None = None
    lower_bound: Fraction | None = None
    order: tuple[int, ...] = ()

    def facts(self) -> Facts:
        return [
            ("status", self.status),
            ("cost", self.cost),
            ("lower bound", None if self.status == "optimal" else self.lower_bound),
            ("sizes", sizes_text(self.labels)),
        ]

    def __bool__(self) -> bool:
        return self.labels is not None


def partition(
    problem: Problem,
    centers: object,
    *,
    any_order: bool = False,
    time_limit: Number | None = None,
    pins: Sequence[int] = (),
) -> Partition:
    """Find the cheapest labels that meet every constraint, when the rows pay for given centres.

    Penalties count, and every centre gets at least one row. A maximum radius keeps its meaning,
    which does not depend on the given centres.

    Sizes and outliers take a min-cost flow, must-links and colours that must differ take
    matchings, and a prior takes a flow for each matching of old and new clusters. If those break
    a constraint, an integer program decides, whose bounds are checked in integers. Loads, shares,
    links and radii make the problem NP-hard.

    Parameters:
        problem: A problem without sites. `diameter`, `pairwise` and `preference` take no centres.
        centers: A table with one centre for each cluster. With a distance matrix, row numbers.
        any_order: By default, centre c serves cluster c. Where clusters differ, as with
            `Sizes([2, 5])`, this also chooses which centre serves which, among at most 100,000
            orders.
        time_limit: Seconds, after which it returns the best labels so far. Ctrl-C does the same,
            and so does a program or a tree that is too large to hold.
        pins: A row for each centre, which no other centre may serve.

    Returns:
        A `Partition`.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 2, 10], 2, [cc.Balanced()])
        >>> found = cc.partition(problem, [[1], [10]])
        >>> print(found.status, found.labels, found.cost.value)
        optimal [0, 0, 1, 1] 65
    """
    require_problem(problem)
    matrix = center_matrix(problem, centers)
    root = _root(problem, len(matrix))
    solver = _bottleneck if problem.objective.bottleneck else _sum
    orders = center_orders(root.problem, MAX_ORDERS) if any_order else [tuple(range(len(matrix)))]
    if not orders:
        raise InputError(f"the centres fit the clusters in more than {MAX_ORDERS:,} orders")
    barred = np.zeros((problem.n, len(matrix)), bool)
    if rows := [integer(row, "a pinned row") for row in sequence(pins, "pins")]:
        if not len(set(rows)) == len(rows) == len(matrix) or max(rows) >= problem.n:
            raise InputError("pins must list another row for each centre")
        barred[rows] = ~np.eye(len(matrix), dtype=bool)
    found: list[Partition] = []
    with interruptible(time_limit):
        for order in map(list, orders):
            if found and stopped():
                break
            answer = solver(root, matrix.take(order), barred[:, order])
            found.append(replace(answer, order=tuple(order)))
    if len(found) < len(orders):
        found.append(_no_labels(proved=False))
    best = min(found, key=lambda x: (x.cost.high if x.cost else math.inf, x.status == "infeasible"))
    others = [x.lower_bound for x in found if x is not best and x.lower_bound is not None]
    if (
        best.cost
        and best.lower_bound is not None
        and min(others, default=math.inf) < best.cost.high
    ):
        return replace(best, status="feasible", lower_bound=min(best.lower_bound, *others))
    return best


def screen(problem: Problem, centers: object) -> tuple[Array, float] | None:
    """Do `partition` in floats, to rank many sets of centres quickly.

    The labels are exactly feasible, but only about the cheapest, and the cost is approximate.

    Parameters:
        problem: As for `partition`.
        centers: As for `partition`.

    Returns:
        The labels and their cost. None if there are no feasible labels, or if the integer program
        for them is too large.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.solvers.partition import screen
        >>> screen(cc.Problem([0, 1, 2, 10], 2, [cc.Balanced()]), [[1], [10]])
        (array([0, 0, 1, 1]), 65.0)
    """
    require_problem(problem)
    if problem.objective.bottleneck or problem.rational_distances:
        found = partition(problem, centers)
        return None if found.cost is None else (np.array(found.labels), float(found.cost.high))
    places = np.asarray(centers, float)
    places = places.reshape(len(places), -1)
    if places.shape[1] != problem.d or not np.isfinite(places).all():
        raise InputError(f"each centre must have {problem.d} finite coordinates")
    root, table = _root(problem, len(places)), float_costs(problem, places)
    labels = assign_floats(root, table)
    if labels is None:
        return None
    rows = np.flatnonzero(labels >= 0)
    return labels, float(table[rows, labels[rows]].sum()) + float(penalty(problem, labels))


def assign_floats(root: Node, table: Array, unit: Fraction = Fraction(1)) -> Array | None:
    """Feasible labels that are about the cheapest for a table of float costs, in units."""
    shift = GRID_BITS - math.frexp(table.max())[1]
    costs = np.rint(np.ldexp(table, shift)).astype(np.int64)
    return assign(root, costs, unit / Fraction(2) ** shift, prove=False)[0]


def _root(problem: Problem, count: int) -> Node:
    if problem.k not in (None, count):
        raise InputError(f"{counted(count, 'centre')} for {counted(problem.k or 0, 'cluster')}")
    return Node(problem if problem.k else problem.replace(k=count))


def _no_labels(proved: bool) -> Partition:
    return Partition("infeasible") if proved else Partition("unknown", lower_bound=Fraction(0))


def _sum(root: Node, centers: RationalMatrix, barred: Array) -> Partition:
    problem = root.problem
    costs = exact_costs(problem, centers)
    if barred.any():
        # Dearer than all else together, so it is paid only if nothing else is feasible.
        most = sum(costs.high.max(axis=1).tolist()) + math.floor(problem.most_penalty / costs.unit)
        extra = barred.astype(object) * (most + 1)
        costs = replace(costs, low=costs.low + extra, high=costs.high + extra)

    def total(table: Array, labels: Array) -> Fraction:
        return assigned_cost(table, labels) * costs.unit + penalty(problem, labels)

    labels, proved = assign(root, costs.low, costs.unit)
    if labels is None or assigned_cost(barred, labels):
        return _no_labels(proved)
    cost = Enclosure(total(costs.low, labels), total(costs.high, labels))
    lower = cost.low if proved else Fraction(0)
    if proved and cost.value is None:
        # The labels must stay optimal when all that they pay is at the top of its enclosure.
        same = (centers.numerators[:, None] == centers.numerators).all(axis=2)
        worst = np.where(same[labels] & (labels >= 0)[:, None], costs.high, costs.low)
        other, proved = assign(root, worst, costs.unit)
        proved = proved and other is not None and total(worst, other) == cost.high
    return Partition("optimal" if proved else "feasible", labels.tolist(), cost, lower)


def _bottleneck(root: Node, centers: RationalMatrix, barred: Array) -> Partition:
    """Bisect for the radii at which the least penalty changes; without penalties there is one."""
    problem = root.problem
    table, bottom = center_keys(problem, np.arange(problem.n), centers)
    power = 1 if problem.rational_distances else 2
    if problem.weights:
        table = weighted(table, problem.weight_numerators.astype(object) ** power)
    unit = Fraction(1, bottom * problem.weight_denominator)
    forbidden = math.floor(problem.most_penalty) + 1
    found: list[tuple[list[radicals.Term], Array]] = []
    proofs = []

    def least_penalty(level: float) -> Fraction | None:
        beyond = widened((table > level) | barred, forbidden)
        labels, proved = assign(root, beyond * forbidden, Fraction(1))
        proofs.append(proved)
        if labels is None or assigned_cost(beyond, labels):
            return None
        rows, paid = np.flatnonzero(labels >= 0), penalty(problem, labels)
        square = int(table[rows, labels[rows]].max()) ** (2 // power)
        found.append(([(unit, square), (paid, 1)], labels))
        return paid

    def bisect(levels: Array, below: Fraction | None, above: Fraction | None) -> None:
        if below == above or not len(levels):
            return
        if stopped():
            proofs.append(False)
            return
        # The median of a sample, since sorting all the levels could not be stopped.
        sample = sorted(levels[:: len(levels) // 1000 + 1].tolist())
        between = least_penalty(middle := sample[len(sample) // 2])
        bisect(levels[levels < middle], below, between)
        bisect(levels[levels > middle], between, above)

    bisect(table.ravel(), None, least_penalty(math.inf))
    if not found:
        return _no_labels(all(proofs))
    terms, labels = found[0]
    for other in found:
        if radicals.sign(minus(other[0], terms)) < 0:
            terms, labels = other
    cost = radicals.root_sum(terms)
    if all(proofs):
        return Partition("optimal", labels.tolist(), cost, cost.low)
    return Partition("feasible", labels.tolist(), cost, Fraction(0))
