"""Branch on the number of centres in a ball. Closing one centre only opens its neighbour."""

from collections.abc import Callable, Iterator

import numpy as np

from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.numbers import Array
from ccexact.solvers.lp.relaxation import TOLERANCE
from ccexact.solvers.lp.tree import Choose, fractional


def regions(program: BinaryProgram, distances: Array) -> Choose:
    """For a program with a slot for each centre."""
    assert program.cluster is not None
    opening = program.cluster >= 0
    opening[program.child] = False
    openers = np.flatnonzero(opening)
    rows = program.cluster[openers] % len(distances)
    return balls(openers, rows, lambda a, b: distances[np.ix_(a, b)])


def balls(openers: Array, centers: Array, between: Callable[[Array, Array], Array]) -> Choose:
    """The columns `openers` open these centres, whose distances `between` gives."""

    def choose(program: BinaryProgram, x: Array) -> Iterator[Array]:
        free = program.free[openers]
        columns, places = openers[free], centers[free]
        balls, seen = [], set()
        used, middles = np.flatnonzero(x[columns] > TOLERANCE), fractional(x[columns])[:40]
        for away in between(places[middles], places) if len(middles) else ():
            order = used[np.argsort(away[used], kind="stable")]
            sums = np.cumsum(x[columns[order]])
            # A ball ends halfway to the next centre in use. The wider that gap, the better.
            radii = away[order]
            scores = abs(sums - np.rint(sums))[:-1] * np.diff(radii)
            for end in np.argsort(-scores)[:2]:
                inside = away <= (radii[end] + radii[end + 1]) / 2
                balls.append((scores[end], columns[inside]))
        for _, ball in sorted(balls, key=lambda pair: -pair[0]):
            if (key := ball[x[ball] > TOLERANCE].tobytes()) not in seen:
                seen.add(key)
                yield ball
        yield from columns[fractional(x[columns]), None]

    return choose
