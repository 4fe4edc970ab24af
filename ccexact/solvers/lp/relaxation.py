"""The linear relaxation of a program. HiGHS holds only the rows and columns that have mattered."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array, diags_array, eye_array

from ccexact.checker.programs.program import BinaryProgram, Pricing
from ccexact.model.matrix import magnitude
from ccexact.model.numbers import Array
from ccexact.model.text import json_number
from ccexact.solvers.lp.highs import UNLIMITED, Basis, Solver, minimize

TOLERANCE = 1e-6
# Costs and rows are scaled by powers of two to at most this many bits.
COST_BITS = 14
ROW_BITS = 10
DUAL_BITS = 30


def scaled_down(values: Array, shifts: Any) -> Array:
    """values / 2**shifts as floats, however large the integers are."""
    if values.dtype != object:
        return np.asarray(np.ldexp(values, -np.asarray(shifts)), float)
    up, down = (np.asarray(np.maximum(x, 0)).astype(object) for x in (-shifts, shifts))
    limit = 2 ** (down + 60)
    return np.asarray(np.clip(values << up, -limit, limit) / 2**down, float)


def float_rows(program: BinaryProgram) -> tuple[csr_array, Array]:
    """The rows, each divided by 2 to the power that is returned for it."""
    row, column, value, shifts = _scaled_entries(program, 0)
    return csr_array((value, (row, column)), shape=(len(shifts), len(program.cost))), shifts


def _scaled_entries(program: BinaryProgram, first: int) -> tuple[Array, Array, Array, Array]:
    used = program.row >= first
    row, value = program.row[used] - first, program.value[used]
    largest = np.zeros(len(program.row_low) - first, value.dtype)
    np.maximum.at(largest, row, abs(value))
    shifts = np.zeros(len(largest), np.int64)
    large = largest >= 2**ROW_BITS
    shifts[large] = [x.bit_length() - ROW_BITS for x in largest[large].tolist()]
    return row, program.column[used], scaled_down(value, shifts[row]), shifts


@dataclass(frozen=True)
class Costs:
    """The costs of the free columns in units of 2**`shift`, less multiples of some equations.

    The multipliers of those `rows` are `duals`·2**`exponent`. They add a constant to every cost.
    """

    floats: Array
    shift: int
    rows: Array
    duals: Array
    exponent: int

    @classmethod
    def of(cls, program: BinaryProgram, pricing: Pricing | None = None) -> "Costs":
        """With a pricing, only what it leaves unexplained. Floats then resolve far smaller gaps."""
        rows, duals, bits = np.zeros(0, np.int64), np.zeros(0, object), 0
        exact, free = program.cost, program.free
        if pricing:
            rows = np.flatnonzero((program.row_low == program.row_high) & (pricing.duals != 0))
            duals, bits = pricing.duals[rows], pricing.shift
            exact = (exact << bits) - program.combined(rows, duals)[1]
        floats = np.zeros(len(exact))
        shift = max(magnitude(exact[free]), 1 << bits).bit_length() - COST_BITS
        floats[free] = scaled_down(exact[free], shift)
        return cls(floats, shift - bits, rows, duals, -bits)


@dataclass(frozen=True)
class Solution:
    """An optimum, or with no `x` a ray. The rows' multipliers are `duals`·2**`exponent`."""

    x: Array | None
    value: float
    rows: Array
    duals: Array
    exponent: int

    def pricing(self, program: BinaryProgram) -> Pricing:
        return program.price(self.rows, self.duals, self.exponent, self.x is None)

    def fields(self) -> dict[str, Any]:
        multipliers = [json_number(y) for y in self.duals.tolist()]
        return {"rows": self.rows.tolist(), "multipliers": multipliers, "exponent": self.exponent}


@dataclass(frozen=True)
class Mark:
    rows: int
    columns: int
    matrix: csr_array
    shifts: Array
    costs: Costs
    basis: Basis


class Relaxation:
    """Follows a program down a tree. `restore` goes back to a `mark` that was made above.

    Without `boxed`, the rows must keep each column at most 1.
    """

    def __init__(
        self, program: BinaryProgram, wanted: Array, boxed: bool, costs: Costs | None = None
    ) -> None:
        self.solver, self.boxed = Solver(presolve="off"), boxed
        self.matrix, self.shifts = float_rows(program)
        self.costs = costs or Costs.of(program)
        self.rows = self.columns = np.zeros(0, np.int64)
        self.link_of = np.full(len(program.cost), -1)
        self.link_of[program.child] = program.link
        first = program.row_low == program.row_high
        first[program.link] = False
        self._add_rows(np.flatnonzero(first))
        self._add_columns(np.flatnonzero((wanted | (self.link_of < 0)) & program.high))

    def holds(self) -> Array:
        held = np.zeros(len(self.link_of), bool)
        held[self.columns] = True
        return held

    def is_stale(self, program: BinaryProgram) -> bool:
        """Whether a fresh start would be much smaller."""
        return bool(2.5 * program.high[self.columns].sum() + 100 < len(self.columns))

    def sharpen(self, program: BinaryProgram, pricing: Pricing) -> bool:
        """Take costs that tell the remaining solutions apart far better, if there are such."""
        costs = min(Costs.of(program), Costs.of(program, pricing), key=lambda x: x.shift)
        if sharper := costs.shift < self.costs.shift - COST_BITS // 2:
            self._set_costs(costs)
        return sharper

    def mark(self) -> Mark:
        counts = len(self.rows), len(self.columns)
        return Mark(*counts, self.matrix, self.shifts, self.costs, self.solver.basis())

    def restore(self, mark: Mark) -> None:
        self.solver.delete_rows(np.arange(mark.rows, len(self.rows)))
        self.solver.delete_columns(np.arange(mark.columns, len(self.columns)))
        self.rows, self.columns = self.rows[: mark.rows], self.columns[: mark.columns]
        self.matrix, self.shifts = mark.matrix, mark.shifts
        if mark.costs is not self.costs:
            self._set_costs(mark.costs)
        self.solver.set_basis(mark.basis)

    def solve(self, program: BinaryProgram) -> Solution | None:
        """None if HiGHS was stopped or failed."""
        bottom, top = self._follow(program)
        while True:
            self._set_bounds(program, bottom, top)
            if (outcome := self._run()) is None:
                return None
            x, duals = outcome
            columns = self._attractive(program, duals, x is None)
            rows = np.zeros(0, np.int64) if x is None else self._violated(x, bottom, top)
            if not len(rows) and not len(columns):
                return self._solution(program, x, duals)
            self._add_rows(rows)
            self._add_columns(columns)

    def probe(self, columns: Array, at: int, iterations: int) -> tuple[float, float]:
        """Roughly the values of the two sides of a branching. Leaves the relaxation as it was."""
        solver, mark, row = self.solver, self.mark(), np.array([len(self.rows)])
        solver.add_rows(np.isin(self.columns, columns)[None] * 1.0)
        start, values = solver.basis(), []
        solver.configure(simplex_iteration_limit=iterations)
        for ends in ((0, at), (at + 1, np.inf)):
            solver.bound_rows(row, *ends)
            solver.set_basis(start)
            outcome = solver.run()
            values.append(np.inf if outcome.infeasible else outcome.value)
        solver.configure(simplex_iteration_limit=UNLIMITED)
        solver.delete_rows(row)
        self.restore(mark)
        return values[0], values[1]

    def _set_costs(self, costs: Costs) -> None:
        self.costs = costs
        self.solver.set_costs(np.arange(len(self.columns)), costs.floats[self.columns])

    def _follow(self, program: BinaryProgram) -> tuple[Array, Array]:
        """Take in the program's new rows, and return the bounds of all."""
        if len(program.row_low) > len(self.shifts):
            self._append(*_scaled_entries(program, len(self.shifts)))
        self._add_columns(np.flatnonzero(program.low & ~self.holds()))
        bottom, top = (scaled_down(x, self.shifts) for x in (program.row_low, program.row_high))
        bottom[program.link[program.row_low[program.link] < 0]] = -np.inf
        return bottom, top

    def _append(self, row: Array, column: Array, value: Array, shifts: Array) -> None:
        """Add rows whose entries are in order. SciPy's stacking would take longer than the LP."""
        old, count, place = self.matrix, len(shifts), np.full(len(self.link_of), -1)
        place[self.columns] = np.arange(len(self.columns))
        held, steps = place[column] >= 0, np.arange(count + 1)
        inside = value[held], place[column[held]], row[held].searchsorted(steps)
        self.solver.add_rows(csr_array(inside, shape=(count, len(self.columns))))
        self.rows = np.append(self.rows, len(self.shifts) + steps[:-1])
        self.shifts = np.append(self.shifts, shifts)
        starts = np.append(old.indptr[:-1], old.nnz + row.searchsorted(steps))
        entries = np.append(old.data, value), np.append(old.indices, column), starts
        self.matrix = csr_array(entries, shape=(len(self.shifts), len(place)))

    def _set_bounds(self, program: BinaryProgram, bottom: Array, top: Array) -> None:
        rows, columns = self.rows, self.columns
        low, high = program.low[columns] * 1.0, program.high[columns] * 1.0
        if not self.boxed:
            high[high > low] = np.inf
        self.solver.bound_columns(np.arange(len(columns)), low, high)
        self.solver.bound_rows(np.arange(len(rows)), bottom[rows], top[rows])

    def _run(self) -> tuple[Array | None, Array] | None:
        outcome, duals = self.solver.run(), np.zeros(len(self.shifts))
        if outcome.infeasible and (ray := self.solver.ray()) is not None:
            duals[self.rows] = ray / (np.abs(ray).max(initial=0) or 1)
            return None, duals
        if not outcome.optimal or outcome.x is None or outcome.duals is None:
            return None
        x = np.zeros(len(self.link_of))
        x[self.columns], duals[self.rows] = outcome.x, outcome.duals
        return x, duals

    def _attractive(self, program: BinaryProgram, duals: Array, costless: bool) -> Array:
        """The absent children that would lower the bound."""
        absent = (program.high & ~self.holds())[program.child]
        if not absent.any():
            return np.zeros(0, np.int64)
        reduced = (0 if costless else self.costs.floats) - duals @ self.matrix
        absent &= reduced[program.child] < -TOLERANCE / 100
        child, parent = program.child[absent], program.parent[absent]
        reduced += np.bincount(parent, reduced[child], len(reduced))
        found: Array = child[(reduced[parent] < 0) | program.low[parent]]
        return found[np.argsort(reduced[found])[: len(self.columns) + 100]]

    def _violated(self, x: Array, bottom: Array, top: Array) -> Array:
        activity = self.matrix @ x
        excess = np.maximum(activity - top, bottom - activity)
        excess[self.rows] = 0
        found = np.flatnonzero(excess > TOLERANCE)
        return found[np.argsort(-excess[found])[: len(self.rows) + 100]]

    def _add_rows(self, rows: Array) -> None:
        if len(rows):
            self.solver.add_rows(self.matrix[rows][:, self.columns])
            self.rows = np.append(self.rows, rows)

    def _add_columns(self, columns: Array) -> None:
        if len(columns):
            part = self.matrix[self.rows][:, columns]
            self.solver.add_columns(self.costs.floats[columns], matrix=part)
            self.columns = np.append(self.columns, columns)
            self._add_rows(np.setdiff1d(self.link_of[columns], np.append(self.rows, -1)))

    def _solution(self, program: BinaryProgram, x: Array | None, duals: Array) -> Solution:
        """Round the duals, and undo the scaling of the rows and the costs."""
        # The checker works out the multipliers of links by itself.
        duals[program.link[program.row_low[program.link] < program.row_high[program.link]]] = 0
        whole = np.rint(np.ldexp(duals, DUAL_BITS))
        rows, costs = np.flatnonzero(whole), self.costs
        deepest = int(self.shifts[rows].max(initial=0))
        pairs = zip(whole[rows].tolist(), self.shifts[rows].tolist(), strict=True)
        exact = np.array([int(y) << deepest - shift for y, shift in pairs], object)
        if x is None:
            return Solution(None, np.inf, rows, exact, -DUAL_BITS - deepest)
        exponent = own = costs.shift - DUAL_BITS - deepest
        if len(costs.rows):
            exponent, total = min(own, costs.exponent), np.zeros(len(duals), object)
            total[rows] = exact << own - exponent
            total[costs.rows] += costs.duals << costs.exponent - exponent
            exact = total[rows := np.flatnonzero(total)]
        return Solution(x, float(costs.floats @ x), rows, exact, exponent)


def float_answer(
    program: BinaryProgram,
    wanted: Array | bool = True,
    max_nodes: int = UNLIMITED,
    sums: csr_array | None = None,
    **options: float,
) -> Array | None:
    """The columns that are 1 in the best solution that HiGHS finds among those wanted.

    Each row of `sums` marks some columns whose total becomes a variable, for HiGHS to branch on.
    """
    (matrix, shifts), width = float_rows(program), len(program.cost)
    bottom, top = scaled_down(program.row_low, shifts), scaled_down(program.row_high, shifts)
    costs, low, high = Costs.of(program).floats, program.low, program.high & (wanted | program.low)
    if sums is not None:
        sums = sums[np.diff(sums.indptr) > 1]
        # The rows that get shorter by it are written in terms of the totals.
        totals = matrix[:, sums.indices[sums.indptr[:-1]]]
        shorter = np.diff((matrix - totals @ sums).indptr) < np.diff(matrix.indptr) / 2
        totals = diags_array(shorter * 1.0) @ totals
        zeros = np.zeros(sums.shape[0])
        blocks = [[matrix - totals @ sums, totals], [sums, -eye_array(len(zeros))]]
        matrix, high = block_array(blocks, format="csr"), np.append(high, np.diff(sums.indptr))
        costs, low, bottom, top = (np.append(x, zeros) for x in (costs, low, bottom, top))
    used, point = np.flatnonzero(high), np.zeros(len(high))
    bounds, part = (low[used], high[used]), matrix[:, used]
    x = minimize(costs[used], bounds, part, (bottom, top), True, mip_max_nodes=max_nodes, **options)
    if x is None:
        return None
    point[used] = x
    return point[:width] > 0.5
