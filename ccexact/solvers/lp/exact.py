"""The exact optimum of a model's linear relaxation.

HiGHS proposes a basis, whose primal and dual solutions are found in rationals. If they are off by
less than its tolerances, it gets the problem again, magnified around them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from scipy.sparse import csr_array

from ccexact.checker.programs.flat import ONE, Elimination
from ccexact.model.reals.rationals import from_fmpq, to_fmpq
from ccexact.model.stopping import poll
from ccexact.solvers.lp.highs import Solver
from ccexact.solvers.lp.model import Model, Row, Variable

ROUNDS = 30
LARGEST = 10**9
Form = dict[int, fmpq]


@dataclass(frozen=True)
class Optimum:
    """A value for each variable, and a multiplier for each row.

    Without a `value` there is no solution, which the multipliers show at costs of 0.
    """

    value: Fraction | None
    primal: list[Fraction]
    dual: list[Fraction]


def exact_optimum(model: Model) -> Optimum | None:
    """Checked against the model. None if HiGHS was stopped, or found no basis that passes."""
    if (found := _solved(model)) and is_feasible(model, found[0]):
        value = sum(
            (v.cost * x for v, x in zip(model.variables, found[0], strict=True) if x), Fraction(0)
        )
        return Optimum(value, *found) if dual_bound(model, found[1]) == value else None
    costless = Model([x._replace(cost=0) for x in model.variables], model.rows)
    if (found := _solved(_elastic(costless))) and dual_bound(costless, found[1]) > 0:
        return Optimum(None, [], found[1])
    return None


def is_feasible(model: Model, primal: Sequence[Fraction]) -> bool:
    for row in model.rows:
        poll()
        total = sum(factor * primal[j] for j, factor in row.factors.items() if primal[j])
        if total > row.cap or (row.equal and total != row.cap):
            return False
    return all(v.low <= x <= v.high for v, x in zip(model.variables, primal, strict=True))


def dual_bound(model: Model, dual: Sequence[Fraction]) -> Fraction | float:
    """No solution costs less, by weak duality."""
    reduced, bound = [variable.cost for variable in model.variables], Fraction(0)
    for row, y in zip(model.rows, dual, strict=True):
        if y > 0 and not row.equal:
            return -math.inf
        if y:
            poll()
            bound += y * row.cap
            for j, factor in row.factors.items():
                reduced[j] -= y * factor
    for variable, cost in zip(model.variables, reduced, strict=True):
        if cost < 0 and variable.high == math.inf:
            return -math.inf
        bound += cost * (variable.low if cost >= 0 else Fraction(variable.high))
    return bound


def _elastic(model: Model) -> Model:
    """Each row may be broken at a price of 1."""
    variables, rows = list(model.variables), []
    for row in model.rows:
        signs = (-1, 1) if row.equal else (-1,)
        extra = dict(enumerate(signs, len(variables)))
        variables += [Variable(row.name, 1, 0, math.inf, False)] * len(signs)
        rows.append(Row(row.name, row.factors | extra, row.cap, row.equal))
    return Model(variables, rows)


def _solved(model: Model) -> tuple[list[Fraction], list[Fraction]] | None:
    # As equations, with factors up to 1. Costs may then be shifted by any multiples of them.
    costs = [to_fmpq(x.cost) for x in model.variables]
    ends = [(x.low, None if x.high == math.inf else int(x.high)) for x in model.variables]
    rows, sizes = list[Form](), []
    for row in model.rows:
        poll()
        sizes.append(size := to_fmpq(max(map(abs, row.factors.values()), default=1)))
        rows.append({j: to_fmpq(x) / size for j, x in [*row.factors.items(), (ONE, -row.cap)]})
        if not row.equal:
            rows[-1][len(costs)] = fmpq(1)
            costs.append(fmpq())
            ends.append((0, None))
    columns: list[Form] = [{ONE: cost} for cost in costs]
    for r, form in enumerate(rows):
        for j in form.keys() - {ONE}:
            columns[j][r] = -form[j]
    entries = [
        (-float(x), r, j) for j, form in enumerate(columns) for r, x in form.items() if r >= 0
    ]
    value, *places = np.array(entries).reshape(-1, 3).T
    solver, every = Solver(solver="simplex"), np.arange(len(costs))
    solver.add_columns(np.zeros(len(costs)))
    solver.add_rows(csr_array((value, np.array(places, int)), (len(rows), len(costs))))
    x, reduced, residual = [fmpq()] * len(costs), costs, [form[ONE] for form in rows]
    zoom, sharpness = fmpq(1), fmpq(1000) / (max(costs) or 1)
    for _ in range(ROUNDS):
        low = _floats((a - at) * zoom for (a, _), at in zip(ends, x, strict=True))
        high = _floats(
            b if b is None else (b - at) * zoom for (_, b), at in zip(ends, x, strict=True)
        )
        caps = _floats(-error * zoom for error in residual)
        solver.set_costs(every, _floats(cost * sharpness for cost in reduced))
        solver.bound_columns(every, low, high)
        solver.bound_rows(np.arange(len(rows)), caps, caps)
        if not solver.run().optimal:
            return None
        basis = solver.basis()
        status, loose = ([x.name for x in part] for part in (basis.col_status, basis.row_status))
        held = {j: fmpq(ends[j][x == "kUpper"] or 0) for j, x in enumerate(status) if x != "kBasic"}
        idle = {r: fmpq() for r, x in enumerate(loose) if x == "kBasic"}
        x = _solution((form for r, form in enumerate(rows) if r not in idle), held, len(costs))
        y = _solution((form for j, form in enumerate(columns) if j not in held), idle, len(rows))
        residual, reduced = [_at(form, x) for form in rows], [_at(form, y) for form in columns]
        off = [
            max(a - at, fmpq(), -at if b is None else at - b)
            for (a, b), at in zip(ends, x, strict=True)
        ]
        wrong = [
            d if status[j] == "kUpper" else -d
            for j, d in enumerate(reduced)
            if ends[j][0] != ends[j][1]
        ]
        primal, dual = max([*off, *map(abs, residual)]), max([fmpq(), *wrong])
        if not primal and not dual:
            duals = [from_fmpq(a / size) for a, size in zip(y, sizes, strict=True)]
            return [from_fmpq(a) for a in x[: len(model.variables)]], duals
        zoom, sharpness = 1 / primal if primal else zoom, 1 / dual if dual else sharpness
    return None


def _floats(values: Iterable[Any]) -> list[float]:
    return [math.inf if x is None else float(max(min(x, LARGEST), -LARGEST)) for x in values]


def _at(form: Form, point: Sequence[fmpq]) -> fmpq:
    poll()
    return sum((x if j == ONE else x * point[j] for j, x in form.items()), fmpq())


def _solution(equations: Iterable[Form], known: Form, count: int) -> list[fmpq]:
    """The point at which these forms are 0, given some of its entries."""
    elimination = Elimination()
    elimination.solved = {j: {ONE: x} if x else {} for j, x in known.items()}
    for form in sorted(equations, key=len):
        elimination.add(form)
    point = list[fmpq]()
    for j in range(count):
        point.append(_at(elimination.solved.get(j, {}), point))
    return point
