"""Decide a problem on the line, and build its proof when asked."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ccexact.checker.fields import Step
from ccexact.checker.line.costs import Line, Value
from ccexact.checker.line.program import NARROW, PathGraph, any_sizes, path_graph
from ccexact.checker.line.reals import Real, Undecided
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import seconds_left
from ccexact.model.text import exact_text
from ccexact.solvers.engine.search import Search
from ccexact.solvers.line.exact import shortest
from ccexact.solvers.line.prices import Path, priced_path, with_count

if TYPE_CHECKING:
    from ccexact.solvers.line.narrowing import PrefixSums

# Exact arithmetic alone is done with this many arcs before Numba has loaded.
FEW_ARCS = 8000
# Before exact work on more states than this, the search gets a clustering to fall back on.
MANY_STATES = 20_000
# With less time than this for each row, it gets one before any other work.
ROW_SECONDS = 3e-6
# Writing out more would take longer than finding them.
MAX_BREAK_VALUES = 10_000

States = Mapping[int, Sequence[int]]


class LineSolver:
    """Solves problems that share their points, weights and objective."""

    def __init__(self, line: Line) -> None:
        self.line = line

    @cached_property
    def table(self) -> "PrefixSums":
        from ccexact.solvers.line.narrowing import prefix_sums

        return prefix_sums(self.line)

    def run(self, search: Search) -> None:
        program = path_graph(search.problem)
        try:
            path = self._optimum(search, program)
        except Undecided as error:
            search.reason = str(error)
            return
        if path is None:
            search.reason = f"no allowed cluster sizes add up to {program.n} points"
            search.prove(self._proof(program, None))
        else:
            search.decide(self._labels(path.cuts), partial(self._proof, program, path))
            search.details.update(self._breaks(search.problem, path.cuts))

    def _optimum(self, search: Search, program: PathGraph) -> Path | None:
        """The best cuts and a price to start the proof from. The path's cost may be left out."""

        def through(cuts: Array, price: Value) -> Path | None:
            return shortest(program, self.line.cost, {0: cuts.tolist()}, price)

        def fall_back_on(cuts: Array) -> None:
            if search.offer(self._labels(cuts)):
                search.details.update(self._breaks(search.problem, cuts))

        cuts, known = _usable_cuts(program), None
        if program.k and program.priced:
            known = np.arange(program.k + 1) * program.n // program.k
            if any_sizes(search.problem):
                cuts = self._between_values(program.k)
                known = cuts[np.arange(program.k + 1) * (len(cuts) - 1) // program.k]
            if program.k == 1 or len(cuts) == program.k + 1:
                return Path(known, None)
        if self.line.power > 2 or program.arcs <= FEW_ARCS:
            if known is None:
                states = _every_state(program) if program.counts else {0: cuts.tolist()}
                return shortest(program, self.line.cost, states, 0)
            if program.arcs > FEW_ARCS:
                fall_back_on(known)
            return priced_path(through, self.line.total, self.line, cuts, known)

        if known is not None and seconds_left() < program.n * ROW_SECONDS:
            fall_back_on(known)

        from ccexact.solvers.line.narrowing import Narrowing

        narrowed = Narrowing(self.table, program, cuts).narrow(known)
        if narrowed is None:
            return None
        path = Path(narrowed.cuts, None, narrowed.price)
        if narrowed.states is None:
            return path
        decided = 0 if narrowed.forced is None else narrowed.forced.sum()
        if sum(map(len, narrowed.states.values())) - decided > MANY_STATES:
            fall_back_on(path.cuts)
        if narrowed.forced is not None:
            return self._piecewise(program, narrowed.states[0], narrowed.forced)
        return self._improved(program, narrowed.states, path)

    def _improved(
        self,
        program: PathGraph,
        states: States | None,
        path: Path | None,
        hints: list[list[int]] | None = None,
    ) -> Path | None:
        """The best path through the states, or through all, given a good one and its price."""
        large = self.line.power <= 2 and program.arcs > FEW_ARCS
        (low, high), *others = program.runs[0]
        one_run = not (program.counts or others) and high - low >= NARROW

        def at(price: Value) -> Path | None:
            if hints is not None and large and one_run:
                from ccexact.solvers.line.hints import hinted

                if found := hinted(self.table, program, price, hints):
                    return found
            chosen = _every_state(program) if states is None else states
            return shortest(program, self.line.cost, chosen, price, hints)

        if path is None or not program.priced:
            return at(0)
        known = Path(path.cuts, self.line.total(path.cuts))
        return with_count(at, known, path.price, self.line.power, guesses=0)

    def _piecewise(self, program: PathGraph, cuts: list[int], forced: Array) -> Path:
        """With free k, the stretches between forced cuts are problems of their own."""
        ends = np.flatnonzero(forced)
        chosen = [np.array(cuts)[ends]]
        for t in np.flatnonzero(np.diff(ends) > 1):
            piece = shortest(program, self.line.cost, {0: cuts[ends[t] : ends[t + 1] + 1]}, 0)
            assert piece is not None
            chosen.append(piece.cuts[1:-1])
        return Path(np.sort(np.concatenate(chosen)), None)

    def _between_values(self, k: int) -> Array:
        """Without size constraints, equal points are parted only to make up k clusters."""
        points = self.line.points
        differs = np.concatenate([[True], points[1:] != points[:-1], [True]])
        missing = max(k + 1 - int(differs.sum()), 0)
        differs[np.flatnonzero(~differs)[:missing]] = True
        return np.flatnonzero(differs)

    def _breaks(self, problem: Problem, cuts: Array) -> dict[str, Any]:
        """How many points lie to the left of each break, and the row and value to its right."""
        rows = self.line.order[cuts[1:-1]].tolist()
        details: dict[str, Any] = {"breaks": cuts[1:-1].tolist(), "break_rows": rows}
        if len(rows) <= MAX_BREAK_VALUES:
            details["break_values"] = [exact_text(problem.points[row][0]) for row in rows]
        return details

    def _labels(self, cuts: Array) -> Array:
        labels = np.empty(len(self.line.order), np.int64)
        labels[self.line.order] = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
        return labels

    def _proof(self, program: PathGraph, path: Path | None) -> list[Step]:
        """The hints must be exact at every state, so this pass leaves none out."""
        hints: list[list[int]] = []
        leaf: dict[str, Any] = {"rule": "line", "price": "0", "hints": hints}
        if program.priced or any(b - a >= NARROW for runs in program.runs for a, b in runs):
            proved = self._improved(program, None, path, hints)
            price = proved.price if proved else 0
            if isinstance(price, Real):
                terms = price.terms().items()
                leaf["terms"] = [{"cuts": list(cuts), "times": str(x)} for cuts, x in terms]
                price = price.constant
            leaf["price"] = str(price)
        if path and self.line.power > 2:
            leaf["except"] = [self._labels(path.cuts).tolist()]
        return [leaf]


def _usable_cuts(program: PathGraph) -> Array:
    """For one run of sizes, the cuts that leave whole clusters on both sides. Otherwise all."""
    cuts = np.arange(program.n + 1)
    if program.counts or len(program.runs[0]) > 1:
        return cuts
    low, high = program.runs[0][0]
    reached = cuts // low * high >= cuts
    return np.flatnonzero(reached & reached[::-1])


def _every_state(program: PathGraph) -> States:
    ends = zip(*(cuts.tolist() for cuts in program.ends), strict=True)
    return {layer: list(range(first, last + 1)) for layer, (first, last) in enumerate(ends)}
