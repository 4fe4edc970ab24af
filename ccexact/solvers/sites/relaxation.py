"""The textbook LP of a problem with sites, solved exactly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import TooLarge
from ccexact.model.distances import keys, term
from ccexact.model.errors import InputError
from ccexact.model.numbers import Number
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.enclosure import ZERO, Enclosure
from ccexact.model.reals.radicals import root_sum
from ccexact.model.stopping import stopped
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.lp.assignment import Assignment
from ccexact.solvers.lp.exact import Optimum, exact_optimum
from ccexact.solvers.lp.formulations import textbook

MAX_PAIRS = 250_000


@dataclass(frozen=True)
class Relaxation:
    """The answer of `relaxation`.

    Attributes:
        status: `"optimal"`, `"infeasible"` or `"unknown"`.
        lower_bound: The LP's optimum is at least this.
        upper_bound: And at most this. The two are equal unless distances are irrational.
        primal: The variables that are not 0, by their names in the exported model.
        dual: The same for the constraints' multipliers. For an infeasible LP, a Farkas ray.
        reason: Why the status is `"unknown"`.

    Examples:
        >>> import ccexact as cc
        >>> table, sites = [[0, 0, 9], [0, 9, 0], [9, 0, 0]], cc.Sites("columns", opening_cost=1)
        >>> problem = cc.Problem(table, objective="kmedoids", precomputed=True, sites=sites)
        >>> lp = cc.relaxation(problem)
        >>> print(lp.status, *set(lp.primal.values()))
        optimal 1/2
    """

    status: str
    lower_bound: Fraction | None = None
    upper_bound: Fraction | None = None
    primal: Mapping[str, Fraction] = field(default_factory=dict, repr=False)
    dual: Mapping[str, Fraction] = field(default_factory=dict, repr=False)
    reason: str | None = None

    @property
    def value(self) -> Fraction | None:
        """The exact optimum, or None if it is irrational or there is none."""
        return self.lower_bound if self.lower_bound == self.upper_bound else None


def relaxation(problem: Problem, *, time_limit: Number | None = None) -> Relaxation:
    """Solve exactly the linear relaxation of the textbook model of a problem with sites.

    The model is the one that `export_model` writes. Both solutions are checked in rational
    arithmetic: `primal` is feasible and costs at most the upper bound, and `dual` proves the lower
    bound. The problem's optimum divided by the LP's is the integrality gap.

    Parameters:
        problem: A problem with sites, with up to 250,000 pairs of a row and a site.
        time_limit: Seconds, after which the status is `"unknown"`.

    Returns:
        A `Relaxation`.

    Examples:
        >>> import ccexact as cc
        >>> table, sites = [[0, 0, 9], [0, 9, 0], [9, 0, 0]], cc.Sites("columns", opening_cost=1)
        >>> problem = cc.Problem(table, objective="kmedoids", precomputed=True, sites=sites)
        >>> print(cc.relaxation(problem).value, cc.solve(problem).objective)
        3/2 2
    """
    check_relaxation(problem)
    found = Relaxation("unknown", reason="the LP was stopped before it was solved")
    with interruptible(time_limit):
        built = textbook(problem)
        try:
            if optimum := exact_optimum(built.model):
                found = _result(built, optimum)
            elif not stopped():
                found = Relaxation("unknown", reason="floats found no optimal basis of the LP")
        except TooLarge as error:
            found = Relaxation("unknown", reason=f"the LP takes {error}")
    return found


def check_relaxation(problem: Problem) -> None:
    require_problem(problem, sites=True)
    if not problem.sites:
        raise InputError(
            "the relaxation is for problems with sites; to take the rows, give --sites rows"
        )
    if problem.n * problem.sites.count(problem) * len(problem.cluster_types) > MAX_PAIRS:
        raise InputError(f"the relaxation takes up to {MAX_PAIRS:,} pairs of a row and a site")


def _result(built: Assignment, optimum: Optimum) -> Relaxation:
    model = built.model
    dual = {row.name: y for row, y in zip(model.rows, optimum.dual, strict=True) if y}
    if optimum.value is None:
        return Relaxation("infeasible", dual=dual)
    primal = {v.name: x for v, x in zip(model.variables, optimum.primal, strict=True) if x}
    upper = optimum.value
    if not built.problem.rational_distances:
        upper = max(upper, _true_cost(built, optimum.primal).high)
    return Relaxation("optimal", optimum.value, upper, primal, dual)


def _true_cost(built: Assignment, primal: list[Fraction]) -> Enclosure:
    """The model has irrational distances rounded down. This is the solution's cost without that."""
    problem, variables = built.problem, built.model.variables
    assert problem.sites
    columns, costs = problem.sites.columns(problem), []
    for i, places in enumerate(built.x):
        shares = {c % len(columns): Fraction(0) for c, j in enumerate(places) if primal[j]}
        for c, j in enumerate(places):
            if primal[j]:
                shares[c % len(columns)] += primal[j] * row_weight(problem, i)
        found = keys(problem, np.array([i]), columns[list(shares)])[0] if shares else []
        costs.append(root_sum(map(term, [problem] * len(shares), found, shares.values())))
    placing = {j for places in built.x for j in places}
    others = (
        x.cost * primal[j]
        for j, x in enumerate(variables)
        if j not in placing and x.name != "radius"
    )
    paid = max(costs, key=lambda x: x.high) if problem.objective.bottleneck else sum(costs, ZERO)
    return paid + Enclosure.of(sum(others, Fraction(0)))
