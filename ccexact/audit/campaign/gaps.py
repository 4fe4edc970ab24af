"""Test a bound on the integrality gap of the textbook LP, and search for a larger gap."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ccexact.audit.campaign.counterexamples import CLIMBING_SHARE, ROUND
from ccexact.audit.campaign.distances import COST, SCALE, DistanceProgram, is_linear
from ccexact.audit.campaign.instances import NamedInstance, read_instances
from ccexact.audit.campaign.optimum import Optimum, checked
from ccexact.audit.campaign.promise import Conclusion, read_promise
from ccexact.audit.campaign.result import save_instance
from ccexact.audit.campaign.spaces import Space
from ccexact.audit.ratios import ONE, Ratio, ratio_json
from ccexact.io.files import check_outputs
from ccexact.io.reading import Source, naming
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array, Number, integer
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, seconds_allowed, stopped
from ccexact.model.text import exact_text
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.floats import capped_float
from ccexact.solvers.sites.relaxation import Relaxation, check_relaxation, relaxation
from ccexact.solvers.solve import solve

# Changes to one fractional solution, for each row.
CHANGES = 12
GAIN = 1.001


@dataclass(frozen=True)
class Gap:
    """An instance with its checked optimum and its LP. `low` and `high` enclose their ratio."""

    instance: NamedInstance
    optimum: Optimum = field(repr=False)
    relaxation: Relaxation
    low: Ratio = ONE
    high: Ratio = math.inf
    saved: Path | None = None

    def to_json(self) -> dict[str, Any]:
        bounds, lp = self.optimum.bounds, self.relaxation
        return {
            "instance": self.instance.name,
            "n": self.instance.problem.n,
            "optimum_bounds": bounds and [ratio_json(bounds.low), ratio_json(bounds.high)],
            "relaxation_bounds": [ratio_json(lp.lower_bound), ratio_json(lp.upper_bound)],
            "ratio_bounds": [ratio_json(self.low), ratio_json(self.high)],
            "path": self.saved and str(self.saved),
        }


@dataclass(frozen=True)
class GapAudit(Conclusion):
    """The verdict, the `worst` instance, and the smallest `counterexample` if it is violated.

    `inputs` counts those that were solved.
    """

    ratio: Fraction = ONE
    worst: Gap | None = None
    counterexample: Gap | None = None
    inputs: int = 0
    interrupted: bool = False
    seconds: float = field(default=0.0, compare=False)

    def __bool__(self) -> bool:
        return self.verdict == "holds"


def audit_relaxation(
    instances: object,
    *,
    epsilon: Number | None = None,
    ratio: Number | None = None,
    seed: int = 0,
    time_limit: Number | None = 60,
    search: bool = False,
    search_over: str | None = None,
    search_first: bool = False,
    search_steps: int = 400,
    search_time: Number | None = 45,
    save: Source | None = None,
) -> GapAudit:
    """Decide optimum ≤ ratio·LP on problems with sites, where LP is `ccexact.relaxation`.

    A verdict of "violated" rests on a checked certificate of the optimum and on an exact solution
    of the LP. "holds" speaks only of the instances that were solved.

    Parameters:
        instances: Problems with sites, or their instance files.
        ratio: The promised integrality gap, or 1 + `epsilon`. The default is 1.
        seed: That of the search. The other settings are those of `audit`.

    Returns:
        A `GapAudit`. After Ctrl-C it has what is known so far.

    >>> import ccexact as cc
    >>> table, sites = [[0, 0, 9], [0, 9, 0], [9, 0, 0]], cc.Sites("columns", opening_cost=1)
    >>> problem = cc.Problem(table, objective="kmedoids", precomputed=True, sites=sites)
    >>> audit_relaxation(problem).worst.low
    Fraction(4, 3)
    """
    started, named = time.monotonic(), read_instances(instances)
    promised = read_promise(epsilon, ratio, None, False, "0.95", None).ratio
    steps, seconds = integer(search_steps, "search steps"), seconds_allowed(search_time)
    rng = np.random.default_rng(integer(seed, "seed"))
    finder = GapSearch(promised, seconds_allowed(time_limit), Space(search_over), rng)
    for instance in named:
        with naming(instance.name):
            check_relaxation(instance.problem)
            finder.space.validate(instance.problem)
    if save is not None and search:
        check_outputs([Path(save, "case")])
    given: list[Gap] = []
    with interruptible() as stop:
        given += filter(None, (finder.measure(x) for x in named if not stopped()))
        if not given and not stopped():
            raise InputError("no instance has a feasible solution, so none has a gap")
        if search and (starts := [x for x in given if x.optimum.labels]):
            with limited(seconds):
                with limited(seconds * CLIMBING_SHARE):
                    finder.climb(starts, steps, search_first)
                finder.shrink()
    worst, small = finder.worst, finder.smallest
    if save is not None and search:
        worst, small = (
            x and replace(x, saved=save_instance(x.instance, x.optimum, save))
            for x in (worst, small)
        )
    bound = f"{exact_text(promised)} times its LP"
    found = GapAudit("undecided", f"it is open whether an optimum is more than {bound}")
    if small:
        found = GapAudit("violated", f"an optimum is provably more than {bound}")
    elif not stop.interrupted and all(x.high <= promised for x in given):
        found = GapAudit(
            "holds", f"no optimum was found above {bound}; this proves nothing about others"
        )
    return replace(
        found,
        ratio=promised,
        worst=worst,
        counterexample=small,
        inputs=finder.inputs,
        interrupted=stop.interrupted,
        seconds=time.monotonic() - started,
    )


@dataclass
class GapSearch:
    """`worst` has the largest gap so far, and `smallest` is the last to break the promise."""

    promised: Fraction
    time_limit: float
    space: Space
    rng: np.random.Generator
    inputs: int = 0
    worst: Gap | None = None
    smallest: Gap | None = None

    def measure(self, instance: NamedInstance) -> Gap | None:
        """None if the problem is infeasible, or if the stop leaves no time for the check."""
        problem, self.inputs = instance.problem, self.inputs + 1
        certificate = solve(problem, time_limit=self.time_limit, jobs=1).certificate
        try:
            optimum = checked(problem, certificate)
        except InputError as error:
            if stopped():
                return None
            raise AssertionError(f"{instance.name}: {error}") from error
        if optimum.status == "infeasible":
            return None
        found = Gap(instance, optimum, lp := relaxation(problem, time_limit=self.time_limit))
        if (bounds := optimum.bounds) and lp.lower_bound is not None and lp.upper_bound is not None:
            ends = ((bounds.low, lp.upper_bound), (bounds.high, lp.lower_bound))
            low, high = (max(x / y, ONE) if y else math.inf if x else ONE for x, y in ends)
            found = replace(found, low=low, high=high)
        if self.worst is None or found.low > self.worst.low:
            self.worst = found
        self.smallest = found if found.low > self.promised else self.smallest
        return found

    def climb(self, starts: list[Gap], steps: int, first: bool) -> None:
        small = (x for x in starts if self.space.holds(x.instance.problem))
        best = max(small, key=_low, default=None)
        for step in range(steps):
            if stopped() or (first and self.smallest) or (best and best.low == math.inf):
                return
            start = starts[step % len(starts)]
            if best and best.low > 1 and step % ROUND:
                problem = self.space.near(best.instance.problem, self.rng)
            else:
                labels = start.optimum.labels or ()
                problem = self.space.restart(start.instance.problem, labels, self.rng, fewer=True)
            linear = problem and is_linear(problem) and not problem.objective.bottleneck
            if problem and linear and not step % ROUND and self.space.any_metric(problem):
                cases = list(self._optimized(problem))
            else:
                cases = list(filter(None, [self._try(problem)]))
            best = max([*cases, *filter(None, [best])], key=_low, default=None)

    def shrink(self) -> None:
        self.smallest = case = self.smallest and self.worst
        before = None
        while case:
            smaller = self.space.simpler(case.instance.problem, case.optimum.labels or (), before)
            before = case.instance.problem
            tried = (self._try(x) for x in takewhile(lambda _: not stopped(), smaller))
            case = next((x for x in tried if x and x.low > self.promised), None)

    def _try(self, problem: Problem | None) -> Gap | None:
        return self.measure(NamedInstance("a searched input", problem)) if problem else None

    def _optimized(self, problem: Problem) -> Iterator[Gap]:
        """Hold a fractional solution fixed, and make every integral one dear by an LP.

        The fractional one opens random shares of the sites, and each row takes those in an order
        of its own. Rows change their orders while that does no harm.
        """
        program, rng = _program(problem), self.rng
        parts, sites = int(rng.integers(2, 5)), program.sites
        count = problem.k or int(rng.integers(1, sites // 2 + 2))
        # Evenly, as far as it goes.
        dealt = np.resize(rng.permutation(sites), count * parts)
        opened = np.minimum(np.bincount(dealt, minlength=sites) / parts, 1)

        def spread() -> Array:
            order, shares = rng.permutation(sites), np.zeros(sites)
            shares[order] = np.diff(np.minimum(opened[order].cumsum(), 1), prepend=0)
            return shares

        shares, now = np.array([spread() for _ in range(problem.n)]), 0.0
        for _ in range(CHANGES * problem.n):
            other = shares.copy()
            other[rng.integers(problem.n)] = spread()
            paid = (program.weights[:, None] * other).ravel()
            rival = program.unit_forms(program.cells.ravel(), paid).sum(axis=0, keepdims=True)
            rival[:, SCALE] = program.fees @ opened
            while (point := program.maximize(rival, rival[:0], now / GAIN)) is not None:
                assert self.worst
                if point[COST] > GAIN * capped_float(self.worst.low):
                    case = self._try(program.problem_at(point))
                    if not case or not case.optimum.labels:
                        return
                    yield case
                    [form] = program.forms(np.array(case.optimum.labels))
                    if form @ point * GAIN < point[COST]:
                        program.keep(program.cost - form)
                        continue
                    if case.low * GAIN < point[COST]:
                        return  # the constraints rule this fractional solution out
                shares, now = other, point[COST]
                break


def _low(case: Gap) -> Ratio:
    return case.low


def _program(problem: Problem) -> DistanceProgram:
    """Where rows just go to their nearest open site, it knows every solution from the start."""
    program, sites = DistanceProgram(problem), problem.sites
    assert sites
    if not (problem.constraints or sites.capacity):
        sets = program.sets
        allowed = (sets.sum(axis=1) <= (problem.k or math.inf)) & sets[:, list(sites.open)].all(1)
        for _, colored, most in sites.quotas():
            allowed &= sets[:, colored].sum(axis=1) <= most
        program.prefer(program.cost, sets[allowed])
    return program
