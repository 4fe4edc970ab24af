"""The certificate: a problem, a claim about it, and the proof."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.checker.fields import Rejected, Step, TooLarge, get, rational, require
from ccexact.checker.rules import RULES
from ccexact.checker.tree import ProvedBound, read_labels, replay
from ccexact.model.budget import OverBudget, budgeted, earn
from ccexact.model.clustering import compare, cost, violations
from ccexact.model.codec import point_values, problem_from_json
from ccexact.model.displayed import Displayed
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Array, Number
from ccexact.model.problem import Problem, require_problem

FORMAT = "ccexact-certificate/1"


@dataclass(frozen=True, repr=False)
class CheckReport(Displayed):
    """The verdict of `check`. As a condition, it is true only if the certificate is valid.

    Attributes:
        valid: Whether the proof establishes the claim.
        claim: The certificate's `status`, `lower_bound`, `upper_bound` and `labels`.
        reason: Why it is not valid, or None.
        problem: The problem in the certificate, or None if the check ended before reading it.
        checked: False if time or memory ran out. It is then neither valid nor refuted.
        rules: The proof rules that the proof names.

    Examples:
        >>> import ccexact as cc
        >>> cc.check(cc.solve(cc.Problem([0, 1, 5], 2), "enumerate").certificate).rules
        ('exhaust',)
    """

    valid: bool
    claim: Mapping[str, Any]
    reason: str | None
    problem: Problem | None
    checked: bool = True
    rules: tuple[str, ...] = ()

    @property
    def searches(self) -> bool:
        """Whether one of the rules has the checker run a search of its own."""
        return any(RULES[name].searches for name in self.rules)

    def facts(self) -> list[tuple[str, object]]:
        from ccexact.checker.summary import check_facts

        return check_facts(self)

    def __bool__(self) -> bool:
        return self.valid


def check(
    certificate: Mapping[str, Any],
    problem: Problem | None = None,
    *,
    time_limit: Number | None = None,
    memory_limit: Number | None = None,
) -> CheckReport:
    """Replay a certificate in exact arithmetic, with no solver. If it is valid, its claim is true.

    Parameters:
        certificate: A JSON object. Something that is no certificate at all raises InputError.
        problem: If it is given, a certificate about any other problem is not valid.
        time_limit: Seconds, or `math.inf`. The default is in proportion to the certificate.
        memory_limit: The most GB that one table of the check may take. The default is 2.

    Returns:
        The verdict and its reason.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 5], 2)
        >>> cc.check(cc.solve(problem).certificate, problem).valid
        True
    """
    if problem is not None:
        require_problem(problem, sites=True)
    if not isinstance(certificate, Mapping) or "format" not in certificate:
        raise InputError('not a certificate: expected a JSON object with the key "format"')
    if certificate["format"] != FORMAT:
        raise InputError(f"the format is {shown(certificate['format'])}, not {FORMAT!r}")
    for key, kind in (("problem", dict), ("claim", dict), ("proof", list)):
        if not isinstance(certificate.get(key), kind):
            raise InputError(f'the certificate is damaged: "{key}" is missing or of the wrong type')
    stated, claim, proof = None, certificate["claim"], certificate["proof"]
    rules = tuple(sorted(set(_rules_in(proof))))
    try:
        with budgeted(time_limit, memory_limit):
            earn(values=point_values(certificate["problem"]))
            stated = problem_from_json(certificate["problem"], repair=False)
            if problem is not None:
                from ccexact.model.difference import difference

                differs = difference(stated, problem)
                require(not differs, f"it is about another problem: see its {differs}")
            proved = replay(stated, proof)
            # Pricing a clustering may take all pairs of its rows.
            earn(seconds=stated.n**2 * stated.objective.metric * 1e-5)
            check_claim(stated, claim, proved)
    except (OverBudget, Rejected) as error:
        checked = not isinstance(error, OverBudget | TooLarge)
        return CheckReport(False, claim, str(error), stated, checked, rules)
    return CheckReport(True, claim, None, stated, True, rules)


def _rules_in(proof: object, nested: bool = False) -> Iterator[str]:
    for step in proof if isinstance(proof, list) else ():
        if isinstance(step, dict) and "split" not in step and str(step.get("rule")) in RULES:
            yield step["rule"]
            if step["rule"] == "split" and not nested and isinstance(step.get("parts"), list):
                for part in step["parts"]:
                    yield from _rules_in(isinstance(part, dict) and part.get("proof"), True)


def check_claim(problem: Problem, claim: Step, proved: ProvedBound) -> None:
    """Raise Rejected unless the claim follows from what the proof found."""
    status = get(claim, "status", str)
    require(status in ("optimal", "feasible", "infeasible", "unknown"), "unknown status")
    require(set(claim) == {"status", "lower_bound", "upper_bound", "labels"}, "wrong claim keys")
    if status in ("infeasible", "unknown"):
        require(claim["labels"] is None and claim["upper_bound"] is None, f"{status} has no answer")
    if status == "infeasible":
        require(claim["lower_bound"] is None, "infeasible has no lower bound")
        require(proved.bound == math.inf, "the proof leaves room for a clustering")
        require(not proved.excluded, "the proof itself lists a feasible clustering")
        return
    lower = rational(claim["lower_bound"])
    if status != "unknown":
        labels, upper = _feasible_labels(problem, claim), rational(claim["upper_bound"])
        paid = cost(problem, labels)
        cheap = paid.high <= upper or compare(problem, labels, upper) in (-1, 0)
        require(cheap, "the labels cost more than claimed")
        dear = paid.low >= lower or compare(problem, labels, lower) in (0, 1)
        require(dear, "the labels beat the lower bound")
    if status == "optimal":
        require(is_optimal(problem, labels, proved), "the proof does not reach the labels' cost")
        require(paid.value is None or lower == upper, "both bounds must equal the optimum")
    else:
        require(_reaches(problem, proved, lower), "the proof does not reach the lower bound")


def is_optimal(problem: Problem, labels: Array, proved: ProvedBound) -> bool:
    bound = proved.bound
    reached = not isinstance(bound, Fraction) or compare(problem, labels, bound) in (-1, 0)
    return reached and all(compare(problem, other, labels) in (0, 1) for other in proved.excluded)


def _reaches(problem: Problem, proved: ProvedBound, value: Fraction) -> bool:
    signs = (compare(problem, other, value) for other in proved.excluded)
    return proved.bound >= value and all(sign in (0, 1) for sign in signs)


def _feasible_labels(problem: Problem, claim: Step) -> Array:
    labels = np.array(read_labels(problem, claim["labels"]))
    require(problem.sites or np.bincount(labels[labels >= 0]).all(), "a cluster is empty")
    for violation in violations(problem, labels):
        raise Rejected(f"the labels are infeasible: {violation.message}")
    return labels
