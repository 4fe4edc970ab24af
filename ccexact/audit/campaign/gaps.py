"""Test a bound on the integrality gap of the textbook LP, and search for a larger gap."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ccexact.audit.campaign.counterexamples import CLIMBING_SHARE, ROUND
from ccexact.audit.campaign.distances import COST, SCALE, DistanceProgram, is_linear
from ccexact.audit.campaign.instances import NamedInstance, read_instances
from ccexact.audit.campaign.optimum import Optimum, solved_optimum
from ccexact.audit.campaign.promise import Conclusion, read_promise
from ccexact.audit.campaign.result import ends, optimum_cells, save_instance
from ccexact.audit.campaign.spaces import Space
from ccexact.audit.optima import Settings, Solver
from ccexact.audit.ratios import ONE, Ratio, range_text
from ccexact.audit.store import open_store
from ccexact.audit.tabulated import Tabulated
from ccexact.io.files import check_outputs
from ccexact.io.reading import Source, naming
from ccexact.io.results import Cell, ResultTable
from ccexact.model.display import Facts, short_html
from ccexact.model.errors import InputError
from ccexact.model.numbers import Array, Number, integer
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, seconds_allowed, stopped
from ccexact.model.text import exact_text
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.floats import capped_float
from ccexact.solvers.sites.relaxation import Relaxation, check_relaxation, relaxation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    seconds: float = field(default=0.0, compare=False)

    def figures(self) -> dict[str, Any]:
        """What the command's JSON says about it."""
        return {
            "instance": self.instance.name,
            "n": self.instance.problem.n,
            "optimum_bounds": ends(self.optimum.bounds),
            "relaxation_bounds": [self.relaxation.lower_bound, self.relaxation.upper_bound],
            "ratio_bounds": [self.low, self.high],
            "path": self.saved and str(self.saved),
        }

    def describe(self) -> str:
        gap = range_text(self.low, self.high)
        return f"gap {gap} on {self.instance.name}: {self.instance.problem.describe()}"


@dataclass(frozen=True)
class GapAudit(Conclusion, Tabulated):
    """What `audit_relaxation` returns. As a condition, it is true if the verdict is "holds".

    Attributes:
        verdict: "violated", "holds" or "undecided".
        reason: The verdict in a sentence.
        ratio: The bound on the integrality gap that was tested.
        given: A `Gap` for each given instance that is feasible. Its `low` and `high` enclose the
            optimum divided by the value of the LP.
        worst: The `Gap` that is largest, among all inputs.
        counterexample: The `Gap` of the smallest input found that exceeds `ratio`.
        inputs: How many inputs were solved.
        interrupted: Whether Ctrl-C ended the audit.
        seconds: The time that the audit took.
        interval: Always None, since no verdict here is statistical.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit import audit_relaxation
        >>> problem = cc.Problem([0, 1, 5], 2, objective="kmedoids", sites="rows")
        >>> found = audit_relaxation(problem)
        >>> found.verdict, found.table().column("ratio_high")
        ('holds', [Fraction(1, 1)])
    """

    ratio: Fraction = ONE
    worst: Gap | None = None
    counterexample: Gap | None = None
    inputs: int = 0
    interrupted: bool = False
    seconds: float = field(default=0.0, compare=False)
    given: tuple[Gap, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    def facts(self) -> Facts:
        """The summary as names and values. Those that are None do not apply."""
        return [
            ("promise", f"optimum ≤ {exact_text(self.ratio)} × LP"),
            ("verdict", self.verdict),
            ("reason", self.reason),
            ("interrupted", "yes" if self.interrupted else None),
            ("inputs", f"{self.inputs:,}"),
            ("worst", self.worst and self.worst.describe()),
            ("counterexample", self.counterexample and self.counterexample.describe()),
        ]

    def table(self) -> ResultTable:
        """A row for each given instance, and for the worst and the smallest of a search."""
        named = [(x.instance.name, x) for x in self.given]
        for name, found in (
            ("worst input found", self.worst),
            ("shrunk input", self.counterexample),
        ):
            if found and all(found.instance.problem != x.instance.problem for _, x in named):
                named.append((name, found))
        header = ["instance", "n", "optimum_low", "optimum_high", "lp_low", "lp_high"]
        rows: list[list[Cell]] = [
            [
                *(name, x.instance.problem.n),
                *optimum_cells(x.optimum),
                *(x.relaxation.lower_bound, x.relaxation.upper_bound, x.low, x.high, x.seconds),
            ]
            for name, x in named
        ]
        return ResultTable([*header, "ratio_low", "ratio_high", "seconds"], rows)

    full_table = table

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "list[Axes]":
        """Draw the proved lower bound on each gap of the table, and its time."""
        from ccexact.plot import plot_table

        return plot_table(self.table(), "instance", None, ["ratio_low", "seconds"], axes)

    def _repr_html_(self) -> str:
        return short_html(self.facts())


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
    store: Source | None = None,
) -> GapAudit:
    """Decide optimum ≤ ratio·LP on problems with sites, where LP is `ccexact.relaxation`.

    A verdict of "violated" rests on a checked certificate of the optimum and on an exact solution
    of the LP. "holds" speaks only of the instances that were solved.

    Parameters:
        instances: Problems with sites, or their instance files.
        epsilon: The promised integrality gap is 1 + epsilon. The default is 0.
        ratio: The promised integrality gap, in place of `epsilon`.
        seed: The seed of the search.
        time_limit: The seconds for solving one input.
        search: Also look for inputs with a larger gap.
        search_over: As in `audit`.
        search_first: As in `audit`.
        search_steps: As in `audit`.
        search_time: As in `audit`.
        save: As in `audit`.
        store: As in `audit`.

    Returns:
        A `GapAudit`. After Ctrl-C it has what is known so far.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit import audit_relaxation
        >>> table, sites = [[0, 0, 9], [0, 9, 0], [9, 0, 0]], cc.Sites("columns", opening_cost=1)
        >>> problem = cc.Problem(table, objective="kmedoids", precomputed=True, sites=sites)
        >>> audit_relaxation(problem).worst.low
        Fraction(4, 3)
    """
    started, named = time.monotonic(), read_instances(instances)
    promised = read_promise(epsilon, ratio, None, False, "0.95", None).ratio
    steps, seconds = integer(search_steps, "search steps"), seconds_allowed(search_time)
    rng = np.random.default_rng(integer(seed, "seed"))
    solver = Solver(None if store is None else open_store(store))
    finder = GapSearch(promised, seconds_allowed(time_limit), Space(search_over), rng)
    for instance in named:
        with naming(instance.name):
            check_relaxation(instance.problem)
            finder.space.validate(instance.problem)
    if save is not None and search:
        check_outputs([Path(save, "case")])
    given: list[Gap] = []
    with interruptible() as stop:
        given += filter(None, (finder.measure(x, solver) for x in named if not stopped()))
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
        given=tuple(given),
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

    def measure(self, instance: NamedInstance, solver: Solver) -> Gap | None:
        """None if the problem is infeasible, or if the stop leaves no time for the check."""
        problem, started, self.inputs = instance.problem, time.monotonic(), self.inputs + 1
        solved = solver.solve(problem, Settings(time_limit=self.time_limit)).unless_unsaved()
        try:
            optimum = solved_optimum(solved)
        except AssertionError:
            if stopped():
                return None
            raise
        if optimum.status == "infeasible":
            return None
        lp = relaxation(problem, time_limit=self.time_limit)
        found = Gap(instance, optimum, lp, seconds=time.monotonic() - started)
        if (bounds := optimum.bounds) and lp.lower_bound is not None and lp.upper_bound is not None:
            pairs = ((bounds.low, lp.upper_bound), (bounds.high, lp.lower_bound))
            low, high = (max(x / y, ONE) if y else math.inf if x else ONE for x, y in pairs)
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
        return (
            self.measure(NamedInstance("a searched input", problem), Solver()) if problem else None
        )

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
