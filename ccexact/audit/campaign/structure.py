"""Make one run of an algorithm as bad as its structure allows, by linear programs.

The *rival* is another feasible clustering, which stands in for the optimum. With the answer and
the rival held fixed, both costs are linear in the distances, so an LP finds the largest ratio. It
is not known for which distances the algorithm keeps its answer. When it answers otherwise,
bisection finds where its answer changes. Two quantities swap their order there, and the LP keeps
that order from then on.

Annealing then changes which centre serves a row, in the answer and in the rival.
"""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np

from ccexact.audit.campaign.distances import COST, DistanceProgram
from ccexact.audit.priced import Priced
from ccexact.model.clustering import numbered, violations
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped

# A vertex has ties that the algorithm may break the other way. This much of the start breaks them
# as they were broken there.
BLEND = 1e-3
# A ratio is new if it beats the record by more than blending loses.
GAIN = 1 + 4 * BLEND
HALVINGS = 24
FINE_GRID = 2**44
# An algorithm with a tolerance changes its mind only some way past a tie.
WINDOWS = (2**-23, 1e-5, 1e-3, 0.1, 1)
MAX_BISECTIONS = 60
# Annealing ends after this many changes for each row without a gain.
PATIENCE = 8
TEMPERATURE = 0.03
# A rival that shares its centres with the answer mostly allows only the ratio 1, which shows no way
# up. So a change in that direction has only this chance.
SHARED_CENTERS_CHANCE = 0.1


class DistanceSearch:
    """From the run on a problem without ties. `ask` makes the run again on other distances."""

    def __init__(
        self,
        problem: Problem,
        run: Priced,
        rival: Array,
        ask: Callable[[Problem], Priced],
        rng: np.random.Generator,
    ) -> None:
        assert run.labels is not None
        self.problem, self.ask, self.rng, self.bisections = problem, ask, rng, 0
        self.program = program = DistanceProgram(problem)
        self.centered = isinstance(problem.objective, Centered)
        self.answer = answer = self._solution(run.labels, run.sites)
        self.rival, start = self._solution(rival), program.point_of(problem)
        self.start = start / (self._cost(self.rival, start) or 1)
        self.opened = np.array(run.sites or np.unique(answer[answer >= 0]))
        self.chosen = np.isin(np.arange(program.sites), self.opened)
        program.served = answer >= 0
        # Whether each row went to its nearest centre. If so, it is taken to do so always.
        self.nearest = self.centered and bool((self._nearest(start) == answer).all())
        # The term that a bottleneck answer pays.
        self.term = int((program.forms(answer) @ start).argmax())
        self.sets = program.sets
        self.found: Problem | None = None
        self.known = np.zeros(len(self.sets), bool)

    def run(self, record: float) -> None:
        """Leave the input of the largest ratio in `found`, if floats say that it beats `record`."""
        self.record, n, rng = record, self.problem.n, self.rng
        if self._cost(self.answer, self.start) < GAIN:
            # An optimal answer is its own rival, and nothing can make it worse than that.
            for _ in range(4 * n):
                self.rival = self._other_rival(self.rival)
        state, idle = (self.answer, self.term, self.rival), 0
        now = best = self._value(*state)
        while idle < PATIENCE * n and self.bisections < MAX_BISECTIONS and not stopped():
            bisections, other, idle = self.bisections, self._neighbor(*state), idle + 1
            value = self._value(*other, floor=now * (1 + TEMPERATURE * math.log(1 - rng.random())))
            if value:
                state, now = other, value
            elif self.bisections > bisections:
                now = self._value(*state)
            if now > best * GAIN or self.bisections > bisections:
                best, idle = now, 0

    def _value(self, answer: Array, term: int, rival: Array, floor: float = 0) -> float:
        """The ratio that this structure allows, or 0. A record is put to the algorithm."""
        program = self.program
        paid = program.forms(answer, self.opened)[[term]]
        paid[:, COST] = -1
        rows = [paid, -paid]
        if self.nearest:
            served = program.cells[program.served]
            own = np.repeat(served[np.arange(len(served)), answer[answer >= 0]], len(self.opened))
            rows.append(
                program.unit_forms(own) - program.unit_forms(served[:, self.opened].ravel())
            )
        while (point := program.maximize(program.forms(rival), np.vstack(rows), floor)) is not None:
            if point[COST] <= self.record * GAIN:
                return float(point[COST])
            blend = point + BLEND * (self.start - point)
            for place, grid in ((point, None), (blend, 10**7)):
                if (problem := self._confirmed(place, grid)) is not None:
                    self.record, self.found = max(self.record, point[COST]), problem
                    return float(point[COST])
            if self.bisections >= MAX_BISECTIONS or not self._learn(blend):
                break
        return 0

    def _confirmed(self, point: Array, grid: int | None) -> Problem | None:
        """The problem at this point, unless the algorithm does better there than our answer."""
        if stopped() or self.record == math.inf:
            return None
        if (problem := self.program.problem_at(point, grid)) is None:
            return None
        run, point = self.ask(problem), self.program.point_of(problem)
        if run.violations:
            self.record, self.found = math.inf, problem
            return problem
        if run.labels is None or run.doubt:
            return None
        theirs = self._solution(run.labels, run.sites, problem)
        paid = self._cost(theirs, point, np.array(run.sites) if run.sites else None)
        ours = self._nearest(point) if self.nearest else self.answer
        return problem if paid >= self._cost(ours, point, self.opened) * (1 - 1e-11) else None

    def _learn(self, point: Array) -> bool:
        """Keep the comparison that turns where the algorithm does, on the way to this point."""
        self.bisections += 1
        low, high, step = 0.0, 1.0, point - self.start
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            same = self._confirmed(self.start + middle * step, FINE_GRID) is not None
            low, high = (middle, high) if same else (low, middle)
        after = self.start + high * step
        for window in () if stopped() else WINDOWS:
            before = self.start + max(high - window, 0) * step
            for explain in (self._beaten, self._reassigned, self._reordered, self._outranked):
                if (learnt := explain(before, after)) is not None:
                    return learnt
        return False

    def _beaten(self, before: Array, after: Array) -> bool | None:
        """Another set of sites became cheaper. All that differ as little are then compared too."""
        if self.problem.objective.bottleneck or not self.nearest:
            return None
        start, early, late = (
            self.program.set_costs(x, self.sets) - self.program.set_costs(x, self.chosen[None])
            >= -1e-12
            for x in (self.start, before, after)
        )
        added, dropped = (self.sets & ~self.chosen).sum(1), (~self.sets & self.chosen).sum(1)
        allowed = self.sets.sum(axis=1) <= (self.problem.k or math.inf)
        if not len(turned := np.flatnonzero(allowed & start & early & ~late)):
            return None
        at = turned[(added + dropped)[turned].argmin()]
        new = start & ~self.known & (added == added[at]) & (dropped == dropped[at])
        self.program.prefer(self.program.cost, self.sets[new])
        self.known |= new
        return bool(new.any())

    def _reassigned(self, before: Array, after: Array) -> bool | None:
        """It began to pay to move a centre within its cluster, or a row, or to exchange two."""
        if self.problem.objective.bottleneck:
            return None
        answer, program, rows = self.answer, self.program, range(self.problem.n)
        moves = [np.where(np.equal(rows, row), x, answer) for row in rows for x in set(answer)]
        exchanges = [answer.copy() for _ in combinations(rows, 2)]
        for other, (a, b) in zip(exchanges, combinations(rows, 2), strict=True):
            other[[a, b]] = answer[[b, a]]
        centers = [
            np.where(answer == old, new, answer)
            for old in (self.opened if self.centered else ())
            for new in range(program.sites)
            if self.problem.sites or answer[new] == old
        ]
        for others in (centers, *(() if self.nearest else (moves, exchanges))):
            forms = program.forms(answer) - np.vstack([program.forms(x) for x in [answer, *others]])
            if ((forms @ before <= 0) & (forms @ after > 1e-12)).any():
                program.keep(forms[forms @ self.start <= 0])
                return True
        return None

    def _reordered(self, before: Array, after: Array) -> bool | None:
        """One distance passed another, perhaps with the weights of their rows."""
        program = self.program
        for weights in (np.ones(self.problem.n), program.weights):
            forms = program.unit_forms(program.cells.ravel(), np.repeat(weights, program.sites))
            if pair := _turned(forms @ before, forms @ after):
                program.keep(forms[pair[0]] - forms[pair[1]])
                return True
        return None

    def _outranked(self, before: Array, after: Array) -> bool | None:
        """Of two sets of equally many sites, which an earlier step compared, the other won."""
        if self.problem.objective.bottleneck or not self.centered:
            return None
        program = self.program
        for size in range(1, program.sites):
            sets = self.sets[self.sets.sum(axis=1) == size]
            if pair := _turned(program.set_costs(before, sets), program.set_costs(after, sets)):
                program.prefer(program.set_form(before, sets[pair[0]]), sets[[pair[1]]])
                return True
        return None

    def _neighbor(self, answer: Array, term: int, rival: Array) -> tuple[Array, int, Array]:
        draw, row = self.rng.random(), int(self.rng.integers(self.problem.n))
        if draw < 0.5 and self.nearest and answer[row] >= 0:
            other = answer.copy()
            other[row] = self.rng.choice(self.opened)
            if self._feasible(other):
                answer = other
                term = int((answer[:row] >= 0).sum()) if self.problem.objective.bottleneck else 0
        return answer, term, self._other_rival(rival, row) if draw > 0.3 else rival

    def _other_rival(self, rival: Array, row: int | None = None) -> Array:
        """A row joins another's cluster or takes its place, or a site replaces a row's centre."""
        rng, n = self.rng, self.problem.n
        row = int(rng.integers(n)) if row is None else row
        for _ in range(n):
            other, draw, mate = rival.copy(), rng.random(), int(rng.integers(n))
            site = int(rng.integers(self.program.sites))
            if draw < 0.55:
                other[row] = rival[mate]
            elif draw < 0.7 or not self.centered:
                other[[row, mate]] = rival[[mate, row]]
            elif draw < 0.85 and self.problem.sites:
                other[row] = site
            elif rival[row] >= 0:
                other[rival == rival[row]] = site
                if not self.problem.sites:
                    other[site] = site
            unlike = (
                self._own_centers(other) >= self._own_centers(rival)
                or rng.random() < SHARED_CENTERS_CHANCE
            )
            if unlike and (other != rival).any() and self._feasible(other):
                return other
        return rival

    def _own_centers(self, rival: Array) -> int:
        return len(set(rival.tolist()) - {-1, *self.opened.tolist()})

    def _feasible(self, solution: Array) -> bool:
        problem, centers = self.problem, solution[solution >= 0]
        if self.centered and not problem.sites and (solution[centers] != centers).any():
            return False
        return not violations(problem, numbered(problem, solution))

    def _solution(
        self, labels: Array, sites: tuple[int, ...] | None = None, problem: Problem | None = None
    ) -> Array:
        """Labels in the form that the program takes."""
        objective = self.problem.objective
        if self.problem.sites or not isinstance(objective, Centered):
            return labels
        best = (objective.center_row(problem or self.problem, x) for x in clusters_of(labels))
        return np.take([*(sites or best), -1], labels)

    def _nearest(self, point: Array) -> Array:
        nearest = self.opened[point[self.program.cells[:, self.opened]].argmin(axis=1)]
        return np.where(self.program.served, nearest, -1)

    def _cost(self, solution: Array, point: Array, opened: Array | None = None) -> float:
        return float((self.program.forms(solution, opened) @ point).max())


def _turned(before: Array, after: Array) -> tuple[int, int] | None:
    """Two values that were next in order, the lesser first, and no longer are."""
    order = np.argsort(before)
    rises = np.diff(before[order]) > 1e-13
    for at in np.flatnonzero(rises & (np.diff(after[order]) < -1e-13))[:1]:
        return int(order[at]), int(order[at + 1])
    return None
