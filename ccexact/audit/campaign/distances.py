"""A linear program whose variables are the distances of a small problem.

A *point* has a 0 for the diagonal, each distance, and the entries `SCALE` and `COST`. Costs are
linear *forms* on points. Those that are no distances, such as opening costs, are multiples of
`SCALE`, so that a point may be scaled freely. Nothing here is exact: it only proposes inputs.
"""

from fractions import Fraction
from itertools import combinations

import numpy as np

from ccexact.audit.campaign.variants import metric_closure, site_count, with_table
from ccexact.model.clustering import numbered, penalty
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.solvers.floats import scaled_floats
from ccexact.solvers.lp.highs import Solver

SCALE, COST = -2, -1
# These constraints depend on the distances in a way that the program does not know.
NONLINEAR = ("max_diameter", "max_radius", "min_separation", "neighbor_within", "fault_tolerant")
# No distance is longer than this many times the rival's cost.
LONGEST = 1000
# The cost of a distance, so that those which do not matter stay short.
SHORTNESS = 1e-5
TOLERANCE = 1e-6
CUTS_AT_ONCE = 60
# Beyond this many rows, those with slack are dropped.
MAX_CUTS = 400
DENOMINATORS = np.arange(1, 2000)


def is_linear(problem: Problem) -> bool:
    """Whether every clustering stays feasible as the distances change, at a linear cost."""
    bounded = problem.named(*NONLINEAR) or (problem.sites and problem.sites.radii)
    return problem.precomputed and not (bounded or problem.round)


class DistanceProgram:
    """Maximise `COST` over the metrics on which a rival costs at most 1.

    `keep` and `prefer` add conditions for good. They and the triangle inequalities become rows
    only once they are broken.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, n, self.sites = problem, problem.n, site_count(problem)
        size = len(metric_closure(problem, problem.points.numerators))
        pairs = np.triu_indices(size, 1)
        index = np.zeros((size, size), np.int64)
        index[pairs] = 1 + np.arange(len(pairs[0]))
        index += index.T
        self.pairs, self.width = pairs, len(pairs[0]) + 3
        # The variable of each row's distance to each site.
        self.cells = index[:n, size - self.sites :]
        sides = [
            (index[a, b], index[a, c], index[b, c]) for a, b, c in combinations(range(size), 3)
        ]
        self.triangles = np.concatenate(
            [np.roll(np.reshape(sides, (-1, 3)), x, 1) for x in range(3)]
        )
        self.triangles = self.triangles.astype(np.int64)

        heaviest = int(problem.weight_numerators.max())
        self.weights = (problem.weight_numerators.astype(object) / heaviest).astype(float)
        fees = [problem.sites.cost_of(j) if problem.sites else 0 for j in range(self.sites)]
        self.largest_fee = max(problem.most_penalty, *fees)
        self.fees = np.array([float(x and x / self.largest_fee) for x in fees])
        # The distance that the value 1 stands for, where `SCALE` is 1.
        power = 2 if problem.objective.name == "pairwise" else 1
        self.unit = self.largest_fee / Fraction(heaviest, problem.weight_denominator) ** power

        [self.cost] = self.unit_forms(np.array([COST]))
        # Every set of sites but the empty one.
        self.sets = np.arange(1, 2**self.sites)[:, None] >> np.arange(self.sites) & 1 > 0
        self.kept = self.preferred = self._rows = np.zeros((0, self.width))
        self.rejected = np.zeros((0, self.sites), bool)
        self.served = np.ones(n, bool)
        self._passing = np.zeros(0, np.int64)
        costs, low, high = (np.full(self.width, x, float) for x in (SHORTNESS, 0, LONGEST))
        costs[COST], high[0] = -1, 0
        low[SCALE], high[SCALE] = (1 / LONGEST, LONGEST) if self.unit else (0, 0)
        self._solver = Solver(presolve="off")
        self._solver.add_columns(costs, low, high)

    def point_of(self, problem: Problem) -> Array:
        """The point of a problem that differs from ours only in its distances."""
        table = metric_closure(problem, problem.points.numerators)
        bits = int(table.max()).bit_length()
        scale = self.unit * problem.points.denominator / 2**bits
        return np.array([0, *scaled_floats(table[self.pairs], bits), float(scale), 0])

    def problem_at(self, point: Array, grid: int | None = None) -> Problem | None:
        """With the point rounded to multiples of 1/grid: by default the coarsest that fit it."""
        if grid is None:
            multiples = DENOMINATORS[:, None] * point[:COST]
            fits = abs(multiples - multiples.round()).max(axis=1) < 10 * TOLERANCE
            grid = int(DENOMINATORS[fits.argmax()]) if fits.any() else 10**6
        whole = np.array([round(x * grid) for x in point], object)
        unit = self.unit / max(whole[SCALE], 1) or Fraction(1)
        return with_table(self.problem, whole[self.cells] * unit.numerator, unit.denominator)

    def unit_forms(self, variables: Array, factors: Array | float = 1.0) -> Array:
        forms = np.zeros((len(variables), self.width))
        forms[np.arange(len(variables)), variables] = factors
        return forms

    def forms(self, solution: Array, opened: Array | None = None) -> Array:
        """The cost of a solution is the largest of these. For a sum there is only one.

        A solution has each row's centre, or its label if there are no centres; −1 is an outlier.
        """
        problem, rows = self.problem, np.flatnonzero(solution >= 0)
        if isinstance(problem.objective, Centered):
            forms = self.unit_forms(self.cells[rows, solution[rows]], self.weights[rows])
        else:
            a, b = rows[np.argwhere(np.triu(solution[rows, None] == solution[rows])).T]
            forms = self.unit_forms(self.cells[a, b], self.weights[a] * self.weights[b])
        forms = forms if problem.objective.bottleneck else forms.sum(axis=0, keepdims=True)
        if self.largest_fee:
            forms[:, SCALE] = penalty(problem, numbered(problem, solution)) / self.largest_fee
            if problem.sites:
                sites = problem.sites.opened(solution) if opened is None else opened
                forms[:, SCALE] += self.fees[sites].sum()
        return forms

    def set_costs(self, point: Array, sets: Array) -> Array:
        """The sum that each set of sites costs, if the `served` rows go to the nearest."""
        nearest = np.where(sets[:, None], point[self.cells], np.inf).min(axis=2)
        return np.asarray(nearest @ (self.weights * self.served) + sets @ self.fees * point[SCALE])

    def set_form(self, point: Array, sites: Array) -> Array:
        """The form that gives that cost at this point, and no less at any other."""
        nearest = np.where(sites, point[self.cells], np.inf).argmin(axis=1)
        cells = self.cells[np.arange(len(nearest)), nearest]
        form = self.unit_forms(cells, self.weights * self.served).sum(axis=0)
        form[SCALE] = self.fees @ sites
        return np.asarray(form)

    def keep(self, forms: Array) -> None:
        """These stay at most 0."""
        self.kept = np.vstack([self.kept, forms])

    def prefer(self, form: Array, sets: Array) -> None:
        """The form stays at most the cost of each of these sets of sites."""
        self.preferred = np.vstack([self.preferred, np.tile(form, (len(sets), 1))])
        self.rejected = np.vstack([self.rejected, sets])

    def maximize(self, rival: Array, rows: Array, floor: float = 0) -> Array | None:
        """The best point, with `rows` at most 0 for this once. None if it is below the `floor`."""
        solver, old = self._solver, self._passing
        # Deleting a row that binds would lose the basis, so it is only freed until the next run.
        solver.bound_rows(old, -np.inf, np.inf)
        count = len(rival) + len(rows)
        self._passing = len(self._rows) + np.arange(count)
        self._add(np.vstack([rival, rows]), np.arange(count) < len(rival))
        point = solver.run().x
        gone = np.zeros(len(self._rows), bool)
        if point is not None and len(gone) > MAX_CUTS:
            gone = self._rows @ point < -TOLERANCE
        gone[old], gone[self._passing] = True, False
        solver.delete_rows(np.flatnonzero(gone))
        self._rows, self._passing = self._rows[~gone], self._passing - gone.sum()
        while point is not None and point[COST] >= floor:
            if not len(cuts := self._cuts(point)):
                return point
            self._add(cuts, 0)
            outcome = solver.run()
            point = outcome.x if outcome.optimal else None
        return None

    def _add(self, forms: Array, high: Array | float) -> None:
        self._solver.add_rows(forms, high=high)
        self._rows = np.vstack([self._rows, forms])

    def _cuts(self, point: Array) -> Array:
        def broken(excess: Array) -> Array:
            found = np.flatnonzero(excess > TOLERANCE)
            return found[np.argsort(-excess[found])[:CUTS_AT_ONCE]]

        sides = self.triangles[broken(point[self.triangles] @ [1, -1, -1])]
        long, first, second = (self.unit_forms(x) for x in sides.T)
        beaten = broken(self.preferred @ point - self.set_costs(point, self.rejected))
        swaps = (self.preferred[at] - self.set_form(point, self.rejected[at]) for at in beaten)
        return np.vstack([long - first - second, self.kept[broken(self.kept @ point)], *swaps])
