"""Look for the input that is worst for an algorithm, and shrink one that breaks its promise."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np

from ccexact.audit.campaign.instances import NamedInstance
from ccexact.audit.campaign.promise import BROKEN, Case, breaks
from ccexact.audit.campaign.runner import Progress, Runner
from ccexact.audit.campaign.spaces import Space
from ccexact.audit.campaign.variants import untied
from ccexact.audit.ratios import Ratio
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited
from ccexact.solvers.floats import capped_float

# Inputs are tried in rounds of a fixed size, so the path does not depend on the workers.
ROUND = 8
# Seeds tried on each input for a promise that holds always.
SEEDS = 2
CLIMBING_SHARE = 0.6


@dataclass
class CounterexampleSearch:
    """The state of a search. `worst` and `shrunk` are kept current, since Ctrl-C may end it.

    With `first`, it climbs only until the promise is broken.
    """

    runner: Runner
    audited: range
    steps: int
    seconds: float
    progress: Progress
    space: Space
    first: bool
    tried: int = 0
    errors: int = 0
    timed_out: bool = False
    worst: Case | None = None
    shrunk: Case | None = None

    def run(self, instances: Sequence[NamedInstance]) -> None:
        started, promise = time.monotonic(), self.runner.promise
        climbed = started + self.seconds * CLIMBING_SHARE
        seeds = self.audited if promise.always else self._seeds()
        self.runner.run(instances, seeds, quiet, climbed)
        cases = (self.runner.case(instance, seeds) for instance in instances)
        starts = [case for case in cases if case.optimum.labels and case.runs]
        if not starts:
            return
        self._climb(starts, climbed)
        broken = [x for x in (self.worst, *starts) if x and breaks(promise, x)]
        if broken:
            smallest = min(broken, key=lambda case: case.instance.problem.n)
            self._shrink(smallest, started + self.seconds)

    def found(self) -> list[NamedInstance]:
        """What is worth a full audit."""
        named = (("worst input found", self.worst), ("shrunk input", self.shrunk))
        return [NamedInstance(name, case.instance.problem) for name, case in named if case]

    def _seeds(self, known: Case | None = None) -> range:
        """A rate that is measured on the seeds that chose the input would be biased."""
        if not self.runner.promise.always:
            return range(self.audited.stop, self.audited.stop + len(self.audited))
        if known and known.worst and known.worst.outcome in BROKEN:
            return range(known.worst.seed, known.worst.seed + 1)
        at = self.tried // ROUND * SEEDS % len(self.audited)
        return self.audited[at : at + SEEDS]

    def _climb(self, starts: Sequence[Case], deadline: float) -> None:
        rng = np.random.default_rng(self.audited.start)
        small = [case for case in starts if self.space.holds(case.instance.problem)]
        best = max(small, key=self._score, default=None)
        if self.first and any(breaks(self.runner.promise, case) for case in starts):
            return
        for done in range(0, self.steps, ROUND):
            # While no input is worse than another there is no slope to follow.
            flat = best is None or self._score(best) <= (Fraction(0), Fraction(1))
            problems = [
                self.space.near(best.instance.problem, rng)
                if best and rng.random() < (0.25 if flat else 0.85)
                else self._restart(starts[int(rng.integers(len(starts)))], rng)
                for _ in range(min(ROUND, self.steps - done))
            ]
            best = self._best(best, self._try(problems, self._seeds(best), deadline))
            start = starts[done // ROUND % len(starts)]
            best = self._best(best, self._optimized(start, best, deadline))
            self.progress("searching", done + len(problems), self.steps)
            if self._enough(best) or self._late(deadline):
                return

    def _best(self, best: Case | None, cases: Iterable[Case]) -> Case | None:
        for case in cases:
            if best is None or self._score(case) >= self._score(best):
                self.worst = best = case
        return best

    def _restart(
        self, start: Case, rng: np.random.Generator, fewer: bool = False
    ) -> Problem | None:
        return self.space.restart(start.instance.problem, start.optimum.labels or (), rng, fewer)

    def _optimized(self, start: Case, best: Case | None, deadline: float) -> list[Case]:
        """What linear programs over the distances make of one run on a new random metric."""
        if not self.space.any_metric(start.instance.problem) or self._enough(best):
            return []
        from ccexact.audit.campaign.distances import is_linear
        from ccexact.audit.campaign.structure import DistanceSearch

        rng = np.random.default_rng([self.audited.start, self.tried])
        problem = self._restart(start, rng, fewer=True)
        linear = problem and is_linear(problem) and untied(problem, rng)
        if not linear or not (cases := self._try([linear], self._seeds(), deadline)):
            return []
        [case], found = cases, None
        run = case.worst
        assert run and case.optimum.labels
        priced = self.runner.prices[case.instance.digest, run.answer]
        if priced.labels is not None and not priced.violations:
            ask = partial(self.runner.probe, seed=run.seed)
            search = DistanceSearch(linear, priced, np.array(case.optimum.labels), ask, rng)
            with limited(max(deadline - time.monotonic(), 0)):
                search.run(capped_float(best.worst.low if best and best.worst else 1))
            found = search.found
        seeds = range(run.seed, run.seed + 1) if self.runner.promise.always else self._seeds()
        return [case, *self._try([found], seeds, math.inf)]

    def _enough(self, best: Case | None) -> bool:
        if best is None:
            return False
        unbounded = not isinstance(self._score(best)[1], Fraction)
        return unbounded or (self.first and breaks(self.runner.promise, best))

    def _shrink(self, case: Case, deadline: float) -> None:
        self.shrunk, seeds, first = case, self._seeds(case), self.tried
        promise = self.runner.promise
        candidates = self.space.simpler(case.instance.problem, case.optimum.labels or ())
        while not self._late(deadline) and (problems := list(islice(candidates, ROUND))):
            for found in self._try(problems, seeds, deadline):
                if breaks(promise, found) and _fault(found) == _fault(case):
                    before, self.shrunk = self.shrunk.instance.problem, found
                    labels = found.optimum.labels or ()
                    candidates = self.space.simpler(found.instance.problem, labels, before)
                    break
            self.progress("shrinking", self.tried - first, 0)

    def _try(self, problems: Iterable[Problem | None], seeds: range, deadline: float) -> list[Case]:
        instances = [NamedInstance("a searched input", x) for x in problems if x is not None]
        self.runner.solve(instances, quiet, deadline)
        settled = [x for x in instances if self.runner.optima[x.digest].status == "optimal"]
        self.runner.run(settled, seeds, quiet, deadline)
        cases = [self.runner.case(instance, seeds) for instance in settled]
        self.tried += len(instances)
        self.errors += sum(case.count("error") for case in cases)
        return [case for case in cases if case.worst and not case.missing]

    def _score(self, case: Case) -> tuple[Fraction, Ratio]:
        promise, ratios = self.runner.promise, [run.low for run in case.runs]
        if promise.always:
            return Fraction(case.count(*BROKEN) > 0), max(ratios)
        failing = Fraction(0 if promise.expectation else case.count(*BROKEN), len(ratios))
        finite = [ratio for ratio in ratios if isinstance(ratio, Fraction)]
        if promise.expectation and len(finite) < len(ratios):
            return failing, max(ratios)
        return failing, sum(finite, Fraction(0)) / max(len(finite), 1)

    def _late(self, deadline: float) -> bool:
        late = time.monotonic() >= deadline
        self.timed_out |= late
        return late


def quiet(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def _fault(case: Case) -> str:
    """Shrinking keeps the kind of fault, lest it drift to equal points or unsupported sizes."""
    if case.count("infeasible"):
        return "infeasible"
    return "costly" if case.optimum.lower_bound else "costly where the optimum is 0"
