"""Prove the ratio of a k-center or diameter answer from k + 1 rows, without a solver."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from ccexact.approx.streaming.metric import traversal
from ccexact.audit.priced import Priced, cost_terms
from ccexact.checker.dual.witness import MAX_ROWS, level
from ccexact.model.errors import InputError
from ccexact.model.numbers import integer, sequence
from ccexact.model.objectives.metric import Diameter, KCenter, level_term
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import Term, minus, root_sum, sign
from ccexact.solvers.engine.search import Search
from ccexact.solvers.result import Result


def witnessed(
    problem: Problem, answer: Priced, factor: Fraction, witness: Iterable[int] | None = None
) -> Result | None:
    """A certified result, if a witness shows that a feasible answer is within `factor`.

    The given witness is tried first, and then one found farthest-first.
    """
    for rows in _candidates(problem, witness):
        if answer.feasible is None or answer.doubt:
            return None
        least = level_term(problem, level(problem, rows))
        if _at_most(problem, answer, (least[0] * factor, least[1])):
            leaf: dict[str, object] = {"rule": "witness", "rows": rows}
            # An irrational optimum lies above every rational bound, so the leaf must name it.
            if _at_most(problem, answer, least):
                leaf["except"] = [answer.feasible.tolist()]
            search = Search(problem, target=Fraction(0))
            search.offer(answer.feasible)
            search.prove([leaf])
            return search.result("witness")
    return None


def _candidates(problem: Problem, witness: Iterable[int] | None) -> Iterator[list[int]]:
    listed = [] if witness is None else sequence(witness, "the witness")
    given = [integer(row, "a row of the witness") for row in listed]
    if problem.objective not in (KCenter(), Diameter()) or problem.k is None or problem.sites:
        if given:
            raise InputError("a witness is for kcenter and diameter, with k given and no sites")
        return
    count = problem.k + problem.outliers + 1
    if given and (not count <= len(set(given)) == len(given) or max(given) >= problem.n):
        raise InputError(f"a witness has at least {count} distinct rows from 0 to {problem.n - 1}")
    if 0 < len(given) <= MAX_ROWS:
        yield given
    if count <= min(problem.n, MAX_ROWS):
        yield traversal(problem, [0], count).centers


def _at_most(problem: Problem, answer: Priced, limit: Term) -> bool:
    assert answer.cost is not None and answer.labels is not None
    if (order := answer.cost.compare(root_sum([limit]))) is not None:
        return order <= 0
    return sign(minus(cost_terms(problem, answer.labels, answer.sites), [limit])) <= 0
