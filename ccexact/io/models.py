"""A problem's mixed-integer model, as a file for other solvers."""

import math
from fractions import Fraction
from pathlib import Path

from ccexact.io.files import replacing
from ccexact.io.reading import Source
from ccexact.model.errors import InputError, notify
from ccexact.model.problem import Problem, require_problem


def export_model(problem: Problem, path: Source) -> Fraction:
    """Write the problem's mixed-integer model, for another solver to read.

    The file holds floats, so what that solver finds is no proof.

    Parameters:
        problem: The problem.
        path: A name that ends in `.lp` or `.mps`.

    Returns:
        The cost that 1 in the model's objective stands for. That is 1, unless the costs are too
        small or too large for a solver's tolerances. The objective then has a name such as
        `cost_in_units_of_1e12`.

    Raises:
        InputError: If the problem has no linear model, or only one that could mislead a solver.

    Examples:
        >>> import ccexact as cc
        >>> cc.export_model(cc.Problem([0, 1, 5], k=2, objective="kmedoids"), "model.lp")
        Fraction(1, 1)
    """
    import pulp

    from ccexact.solvers.lp.formulations import formulate

    suffix = Path(path).suffix.lower()
    if suffix not in (".lp", ".mps"):
        raise InputError(f"{path}: the name of a model must end in .lp or .mps")
    require_problem(problem, sites=True)
    found, milp = formulate(problem), pulp.LpProblem("clustering", pulp.LpMinimize)
    variables, paid = [], []
    for name, cost, low, high, integer in found.model.variables:
        category = pulp.LpInteger if integer else pulp.LpContinuous
        variables.append(milp.add_variable(name, low, None if high == math.inf else high, category))
        if cost:
            paid.append((variables[-1], float(cost)))
    for name, factors, cap, equal in found.model.rows:
        total = pulp.lpSum(float(factor) * variables[j] for j, factor in factors.items())
        milp += (total == float(cap) if equal else total <= float(cap)), name
    unit = f"1e{found.exponent}"
    name = f"cost_in_units_of_{unit}".replace("-", "_minus_") if found.exponent else "OBJ"
    milp += pulp.lpSum(cost * variable for variable, cost in paid), name
    with replacing(path) as draft:
        (milp.writeLP if suffix == ".lp" else milp.writeMPS)(str(draft))
    if found.exponent:
        notify(f"{path}: the model's objective counts in units of {unit}")
    return Fraction(unit)
