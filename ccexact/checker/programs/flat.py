"""Show that all the solutions of a program tie, however many they are.

Gaussian elimination on the equations writes some columns in terms of the others. The cost is
constant if it then depends on none.
"""

from collections import defaultdict
from heapq import heapify, heappop, heappush

import numpy as np
from flint import fmpq

from ccexact.checker.fields import require, within_limit
from ccexact.checker.programs.program import BinaryProgram
from ccexact.model.reals.radicals import Term, is_zero
from ccexact.model.reals.rationals import from_fmpq, to_fmpq
from ccexact.model.stopping import poll

MAX_WORK = 5_000_000
# The key of the constant in a linear form.
ONE = -1


def constant_cost(program: BinaryProgram) -> list[Term] | None:
    """The terms that every solution adds up to, or None if the equations have no solution."""
    elimination = Elimination()
    for equation in sorted(_equations(program), key=len):
        if not elimination.add(equation):
            return None
    # The cost is a linear form for each radicand.
    forms: dict[int, dict[int, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    for j in np.flatnonzero(program.high).tolist():
        poll()
        for coefficient, radicand in program.terms(j):
            forms[int(radicand)][ONE if program.low[j] else j] += to_fmpq(coefficient)
    left: dict[int, list[Term]] = defaultdict(list)
    for radicand, form in forms.items():
        for j, factor in elimination.reduced(form).items():
            left[j].append((from_fmpq(factor), radicand))
    constant = left.pop(ONE, [])
    require(all(map(is_zero, left.values())), "the equations do not fix the cost")
    return constant


def _equations(program: BinaryProgram) -> list[dict[int, fmpq]]:
    """Linear forms in the free columns that are 0."""
    tight = program.row_low == program.row_high
    used = tight[program.row] & program.high[program.column]
    forms: dict[int, dict[int, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    entries = (x[used].tolist() for x in (program.row, program.column, program.value))
    for r, j, value in zip(*entries, strict=True):
        forms[r][ONE if program.low[j] else j] += value
    for r, form in forms.items():
        form[ONE] -= int(program.row_low[r])
    return list(forms.values())


class Elimination:
    def __init__(self) -> None:
        # Each column that is eliminated, as a form in lower columns.
        self.solved: dict[int, dict[int, fmpq]] = {}
        self.work = 0

    def add(self, equation: dict[int, fmpq]) -> bool:
        """False if the equation contradicts the earlier ones."""
        form = self.reduced(equation)
        pivot = max(form, default=ONE)
        if pivot == ONE:
            return not form
        factor = form.pop(pivot)
        self.solved[pivot] = {j: -value / factor for j, value in form.items()}
        return True

    def reduced(self, form: dict[int, fmpq]) -> dict[int, fmpq]:
        form, queue = dict(form), [-j for j in form if j in self.solved]
        heapify(queue)
        while queue:
            pivot = -heappop(queue)
            if factor := form.pop(pivot):
                self.work += len(self.solved[pivot])
                within_limit(self.work + 1, MAX_WORK, "steps to solve the equations")
                poll()
                for j, value in self.solved[pivot].items():
                    if j not in form and j in self.solved:
                        heappush(queue, -j)
                    form[j] = form.get(j, fmpq()) + factor * value
        return {j: value for j, value in form.items() if value}
