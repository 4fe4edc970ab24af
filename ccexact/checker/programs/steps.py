"""Replay a branch and cut on a program. The steps are a tree in preorder."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ccexact.checker.fields import (
    MAX_SHIFT,
    Rejected,
    Step,
    get,
    indices,
    rational,
    require,
    whole,
    within_limit,
)
from ccexact.checker.programs.flat import constant_cost
from ccexact.checker.programs.program import MAX_ENTRIES, BinaryProgram, Pricing
from ccexact.checker.tree import MAX_DEPTH, Bound, feasible_excluded
from ccexact.model.budget import earn, reserve
from ccexact.model.clustering import compare, cost, penalty, violations
from ccexact.model.numbers import Array
from ccexact.model.objectives.metric import Metric
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import Term, collect, minus, root_sum, sign
from ccexact.model.stopping import poll

ENTRY_SECONDS = 2e-7


def replay_steps(program: BinaryProgram, leaf: Step) -> Bound:
    """A bound on each of the program's clusterings that beats every excluded solution."""
    excluded = feasible_excluded(program.node.problem, leaf)
    waiting = [program]
    least: Bound = math.inf
    for step in get(leaf, "steps", list):
        require(waiting, "the steps are already complete")
        check_room(len(waiting), waiting[-1])
        earn(seconds=(len(waiting[-1].row) + 10_000) * ENTRY_SECONDS)
        poll()
        bound, children = take_step(waiting.pop(), step, excluded)
        least = min(least, bound)
        waiting += reversed(children)
    require(not waiting, "a branch of the steps is missing")
    return least


def check_room(waiting: int, program: BinaryProgram) -> None:
    """Each branch that waits may hold a copy of the program."""
    within_limit(waiting, MAX_DEPTH, "branches waiting")
    reserve(waiting * (len(program.cost) + 8 * len(program.row_low)), "the branches", each=2)
    within_limit(waiting * len(program.row), 6 * MAX_ENTRIES, "entries in its waiting branches")


def take_step(
    program: BinaryProgram, step: Step, excluded: Sequence[Array]
) -> tuple[Bound, list[BinaryProgram]]:
    """The programs that are left to do, and a bound on the solutions that are in none of them."""
    match get(step, "step", str):
        case "bound":
            return program.bound(read_pricing(program, step)), []
        case "ray":
            require(read_pricing(program, step, True).total > 0, "the ray shows no contradiction")
            return math.inf, []
        case "tighten":
            cutoff = big_integer(get(step, "cutoff"))
            return cutoff * program.unit, [program.tightened(read_pricing(program, step), cutoff)]
        case "cut":
            divisor = whole(get(step, "divisor"), 1, 2**53)
            return math.inf, [program.cut(*_multipliers(program, step), divisor)]
        case "split":
            columns = _distinct(get(step, "columns"), len(program.cost))
            require(program.free[columns].all(), "a split names a column that is fixed")
            below, above = program.split(columns, whole(get(step, "at"), 0, len(columns) - 1))
            return math.inf, [above, below] if get(step, "above_first", bool) else [below, above]
        case "point":
            return _point(program, excluded), []
        case "flat":
            return reach(program.node.problem, constant_cost(program), excluded), []
    raise Rejected("unknown step")


def read_pricing(program: BinaryProgram, step: Step, costless: bool = False) -> Pricing:
    exponent = whole(get(step, "exponent"), -MAX_SHIFT, MAX_SHIFT)
    return program.price(*_multipliers(program, step, abs(exponent)), exponent, costless)


def big_integer(value: object) -> int:
    number = value if type(value) is int else rational(value)
    require(number.denominator == 1, "expected an integer")
    return number.numerator


def reach(problem: Problem, value: Sequence[Term] | None, excluded: Sequence[Array]) -> Bound:
    """The bound for clusterings that cost at least `value`. None means that there are none."""
    if value is None:
        return math.inf
    if isinstance(problem.objective, Metric):
        for labels in excluded:
            poll()
            total = [*problem.objective.total_terms(problem, labels), (penalty(problem, labels), 1)]
            if sign(minus(value, total)) >= 0:
                return math.inf
    return Fraction(root_sum(collect(value)).low)


def _point(program: BinaryProgram, excluded: Sequence[Array]) -> Bound:
    problem, labels = program.node.problem, program.labels(program.low)
    if labels is None:
        raise Rejected("the columns that are fixed do not place every row")
    if violations(problem, labels) or any(compare(problem, labels, x) in (0, 1) for x in excluded):
        return math.inf
    return cost(problem, labels).low


def _distinct(values: object, size: int) -> Array:
    listed = indices(values, size)
    require(len(set(listed)) == len(listed), "an index is repeated")
    return np.array(listed, np.int64)


def _multipliers(program: BinaryProgram, step: Step, shift: int = 0) -> tuple[Array, Array]:
    rows = _distinct(get(step, "rows"), len(program.row_low))
    factors = [big_integer(value) for value in get(step, "multipliers", list)]
    require(len(factors) == len(rows), "each row needs one multiplier")
    bits = shift + max((factor.bit_length() for factor in factors), default=0)
    within_limit(bits * len(program.row), 2**32, "bits in its multiplied rows")
    return rows, np.array(factors, object)
