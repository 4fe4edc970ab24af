"""Closed forms of p-norm costs and centroids, for display. No decision rests on them."""

from fractions import Fraction
from typing import Any

import sympy

from ccexact.model.clustering import numbered, penalty
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.algebraic import centroid_polynomial
from ccexact.model.reals.powers import Column

MAX_LENGTH = 200
# Longer numbers give no short form, and SymPy would spend long on factoring them.
MAX_BITS = 128
MAX_TERMS = 32


def closed_forms(problem: Problem, labels: Labels) -> dict[str, Any]:
    """Write the exact cost and centres of a p-norm clustering in radicals.

    Square roots suffice for p = 3, and cube roots for p = 4.

    Parameters:
        problem: A problem whose objective is `PNorm`.
        labels: Any clustering of it.

    Returns:
        A dictionary with the `"cost"`, and the coordinates of the `"centers"`, as text that SymPy
        reads. None stands wherever no form of at most 200 characters is found.

    Examples:
        >>> import ccexact as cc
        >>> cc.closed_forms(cc.Problem([0, 1, 7], 1, objective=cc.PNorm(3)), [0, 0, 0])
        {'cost': '1638 - 336*sqrt(21)', 'centers': [['-6 + 2*sqrt(21)']]}
    """
    require_problem(problem)
    objective = problem.objective
    if not isinstance(objective, PNorm):
        raise InputError(f"closed forms are for the pnorm objective, not {objective.name}")
    labels, unit = numbered(problem, labels), problem.points.denominator
    forms = [
        [_forms(column, unit) for column in objective.columns(problem, rows)]
        for rows in clusters_of(labels)
    ]
    costs = [cost for cluster in forms for _, cost in cluster]
    total = None
    if None not in costs:
        total = sympy.Add(*costs) / problem.weight_denominator + _number(penalty(problem, labels))
    return {"cost": _text(total), "centers": [[_text(c) for c, _ in cluster] for cluster in forms]}


def _forms(column: Column, unit: int) -> tuple[Any, Any]:
    """The centroid and the cost, as expressions or None."""
    p, center = column.p, column.rational_centroid
    if max(column.values[-1], abs(column.origin), unit, *column.weights).bit_length() > MAX_BITS:
        return None, None
    if center is not None:
        cost = None
        if p.denominator == 1:
            cost = _number(column.cost(MAX_BITS, unit).low)
        elif len(column.values) <= MAX_TERMS:
            pairs = zip(column.values, column.weights, strict=True)
            cost = sum(w * _number(abs(x - center) / unit) ** _number(p) for x, w in pairs)
        return _number((center + column.origin) / unit), cost
    minimal = centroid_polynomial(column) if p.denominator == 1 else []
    if not 0 < len(minimal) <= 4 or max(map(abs, minimal)).bit_length() > MAX_BITS:
        return None, None
    c = sympy.Symbol("c")
    polynomial = sympy.Poly(minimal[::-1], c)
    near = _number(column.centroid(4 * MAX_BITS).low - column.origin)
    root = min(sympy.roots(polynomial), key=lambda x: abs(x.evalf(2 * MAX_BITS) - near))
    if root.has(sympy.I):
        return None, None
    cost = sympy.Poly(column.piece[0][::-1], c, domain="QQ").rem(polynomial).as_expr()
    return (root + column.origin) / unit, sympy.expand(cost.subs(c, root) / unit**p.numerator)


def _number(value: Fraction) -> Any:
    return sympy.Rational(value.numerator, value.denominator)


def _text(expression: Any) -> str | None:
    if expression is None:
        return None
    # Python refuses to print very long integers.
    longest = max(max(abs(x.p), x.q).bit_length() for x in expression.atoms(sympy.Rational))
    return text if longest < 4 * MAX_LENGTH and len(text := str(expression)) <= MAX_LENGTH else None
