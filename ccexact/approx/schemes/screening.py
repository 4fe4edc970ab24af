"""The best of a long list of tuples, in floats, with as few partition steps as possible."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import cycle

import numpy as np

from ccexact.approx.result import OVERTIME
from ccexact.approx.schemes.space import BLOCK, ScaledPoints
from ccexact.approx.schemes.tree import Path
from ccexact.checker.node import Node
from ccexact.model.clustering import penalty
from ccexact.model.numbers import Array
from ccexact.model.stopping import limited, stopped
from ccexact.solvers.engine.interrupts import share, until_stopped
from ccexact.solvers.partition.assign import assign
from ccexact.solvers.partition.orders import center_orders
from ccexact.solvers.partition.step import GRID_BITS

# With more ways than this to give a tuple's centres to unlike clusters, only one is tried.
MAX_ORDERS = 24
# A step is repeated on a finer grid if it paid less than this share of the largest entry.
COARSE = 2.0**-20
BOUND, FIT, RANDOM = range(3)


class Screening:
    """A tuple is passed over if a lower bound on its cost is no better than the best so far.

    The others are taken from three queues in turn: by that bound, by their cost for the best
    labels so far, and at random. So a run that is cut short does not favour tuples with locality.
    """

    def __init__(self, root: Node, space: ScaledPoints, paths: Sequence[Path]) -> None:
        self.root, self.space, self.paths = root, space, paths
        self.places = np.array([[center.place for center in path] for path in paths])
        least = {c: ctype.sizes[0] for ctype in root.problem.cluster_types for c in ctype.clusters}
        self.least_sizes = np.array([least[c] for c in range(len(least))])
        self.orders = list(map(np.array, center_orders(root.problem, MAX_ORDERS)))
        self.waiting = np.ones(len(paths), bool)
        self.steps, self.infeasible, self.late = 0, False, False
        self.labels: Array | None = None
        self.winner: Path = ()
        # The best cost so far, in the unit of the space. Penalties may exceed every float.
        self.value: Fraction | float = math.inf

    @property
    def complete(self) -> bool:
        return bool(self.orders) and not self.waiting.any() and not (self.late or stopped())

    def run(self, most_steps: int, rng: np.random.Generator) -> None:
        queues = np.zeros((3, len(self.paths)))
        queues[RANDOM] = rng.random(len(self.paths))
        bounds, ranked = queues[BOUND], None
        bounded = np.zeros(len(self.paths), bool)
        with limited(share(1 / 2)):
            for which, tables in until_stopped(self._blocks()):
                bounds[which], bounded[which] = self.space.nearest_cost(tables), True
        self.waiting, self.late = bounded, not bounded.all()
        for turn, queue in enumerate(cycle((BOUND, FIT, FIT, RANDOM))):
            self._pass_over(bounds)
            # The sharper bound takes longer, so it waits until the first step has thinned the list.
            if turn == 1 and self.labels is not None:
                for which, tables in self._blocks():
                    bounds[which] += _matched(self._regrets(tables), len(self.orders) == 1)
                self._pass_over(bounds)
            if self.infeasible or not self.waiting.any():
                break
            if self.steps >= most_steps or (turn and stopped()):
                break
            if queue == FIT and self.labels is not ranked:
                ranked = self.labels
                for which, tables in self._blocks():
                    queues[FIT, which] = _matched(self._fits(tables), False)
            self._judge(int(np.where(self.waiting, queues[queue], np.inf).argmin()), queue == FIT)

    def _pass_over(self, bounds: Array) -> None:
        self.waiting &= bounds < float(min(self.value, float(bounds.max()) + 1))

    def _blocks(self) -> Iterator[tuple[Array, Array]]:
        """The tuples that wait, and their costs by tuple, centre and row, until time runs out."""
        waiting, (_, k, d) = np.flatnonzero(self.waiting), self.places.shape
        block = max(BLOCK // (k * self.space.problem.n), 1)
        for start in range(0, len(waiting), block):
            if self.labels is not None and stopped():
                return
            which = waiting[start : start + block]
            yield (
                which,
                self.space.costs(self.places[which].reshape(-1, d)).reshape(len(which), k, -1),
            )

    def _regrets(self, tables: Array) -> Array:
        """The least that a centre adds to the nearest-centre cost, to fill each cluster."""
        extra = np.sort(tables - tables.min(axis=-2, keepdims=True), axis=-1)
        return np.asarray(
            extra[..., : self.least_sizes.max()].cumsum(-1)[..., self.least_sizes - 1]
        )

    def _fits(self, tables: Array) -> Array:
        """What each of the best clusters so far pays at each centre."""
        members = np.equal.outer(np.asarray(self.labels), range(len(self.least_sizes)))
        return np.asarray(tables @ members.astype(float))

    def _judge(self, index: int, by_fit: bool) -> None:
        """Try the orders of one tuple that its bounds leave open."""
        self.waiting[index] = False
        table = self.space.costs(self.places[index])
        regrets, floor = self._regrets(table), float(self.space.nearest_cost(table))
        orders = self.orders or [_best_order(self._fits(table) if by_fit else regrets)]
        extras = [float(regrets[order, range(len(order))].sum()) for order in orders]
        for at in np.argsort(extras, kind="stable"):
            if self.steps and stopped():
                return
            if floor + extras[at] < self.value and not self.infeasible:
                self._step(table[orders[at]].T, tuple(self.paths[index][c] for c in orders[at]))

    def _step(self, table: Array, path: Path) -> None:
        # No better labels pay an entry above the best cost, and without those the grid is finer.
        top = float(min(2 * self.value, float(table.max())))
        shift = GRID_BITS - math.frexp(top)[1]
        costs = np.rint(np.ldexp(np.minimum(table, top), shift)).astype(np.int64)
        unit = self.space.unit * Fraction(2) ** -shift
        labels, proved = None, False
        with limited(overtime=OVERTIME if self.labels is None else 0):
            labels, proved = assign(self.root, costs, unit, prove=False)
        self.steps += 1
        if labels is None:
            self.infeasible = proved
            return
        rows = np.flatnonzero(labels >= 0)
        paid = Fraction(table[rows, labels[rows]].sum())
        paid += penalty(self.root.problem, labels) / self.space.unit
        if paid < self.value:
            self.value, self.winner = paid, path
            if self.labels is None or not np.array_equal(labels, self.labels):
                self.labels = labels
            if 0 < paid < top * COARSE:
                self._step(table, path)


def _best_order(table: Array) -> Array:
    """A centre for each cluster, at the least total of a table by centre and cluster."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(table.T)[1])


def _matched(tables: Array, alike: bool) -> Array:
    """That least total for each table. If the clusters are alike, any order gives it."""
    if alike:
        return np.asarray(tables.trace(axis1=1, axis2=2))
    clusters = np.arange(tables.shape[1])
    return np.array([table[_best_order(table), clusters].sum() for table in tables])
