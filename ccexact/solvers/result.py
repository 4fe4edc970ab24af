"""What a solve returns."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ccexact.checker.certificate import FORMAT
from ccexact.checker.fields import Step
from ccexact.model.encoding import problem_to_json
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import fraction_text
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem

Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@dataclass(frozen=True)
class Progress:
    """The proved bounds on the optimum at one moment."""

    seconds: float
    lower_bound: Fraction | None
    upper_bound: Fraction | None
    nodes: int

    @property
    def gap(self) -> Fraction | None:
        """(upper − lower) / upper."""
        if self.lower_bound is None or self.upper_bound is None:
            return None
        return 1 - self.lower_bound / self.upper_bound if self.upper_bound else Fraction(0)


@dataclass(frozen=True)
class Result(Progress):
    """The best clustering found, and what is proved about it.

    `objective` is the exact cost of `labels`, or None when that is irrational or there are no
    labels. `reason` says why the status is not `optimal`. `details` holds what is particular to
    the method, as JSON values. In a problem with sites, `assignment` is each row's site, or −1.
    """

    status: Status
    objective: Fraction | None
    labels: list[int] | None = field(repr=False)
    method: str
    reason: str | None
    interrupted: bool
    details: Mapping[str, Any] = field(repr=False)
    history: tuple[Progress, ...] = field(repr=False)
    problem: Problem = field(repr=False)
    proof: Callable[[], Sequence[Step]] = field(repr=False, compare=False)
    assignment: list[int] | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.labels is not None

    @cached_property
    def centers(self) -> list[Sequence[Fraction]] | None:
        if self.labels is None:
            return None
        if sites := self.problem.sites:
            table = self.problem.points if isinstance(sites.candidates, str) else sites.candidates
            return None if self.problem.precomputed else [table[j] for j in self.sites or ()]
        return self.problem.objective.centers(self.problem, np.array(self.labels))

    @cached_property
    def sites(self) -> list[int] | None:
        """The site or row that is each cluster's centre, then the open sites that serve nobody."""
        if self.problem.sites and self.labels and self.assignment:
            serving = [self.assignment[rows[0]] for rows in clusters_of(self.labels)]
            return serving + [j for j in self.problem.sites.open if j not in serving]
        objective = self.problem.objective
        if self.labels is None or not isinstance(objective, Centered):
            return None
        return [objective.center_row(self.problem, rows) for rows in clusters_of(self.labels)]

    @property
    def claim(self) -> dict[str, Any]:
        lower, upper = (
            None if bound is None else fraction_text(bound)
            for bound in (self.lower_bound, self.upper_bound)
        )
        labels = self.labels and list(self.assignment or self.labels)
        return {"status": self.status, "lower_bound": lower, "upper_bound": upper, "labels": labels}

    @property
    def document(self) -> dict[str, Any]:
        """The certificate for `write_certificate` alone, which encodes the problem faster."""
        parts = {"problem": self.problem, "claim": self.claim, "proof": self.proof()}
        return {"format": FORMAT, **parts}

    @cached_property
    def certificate(self) -> dict[str, Any]:
        """The certificate as a JSON object, built when first asked for."""
        # Through JSON, so that it shares nothing with the search and holds only plain values.
        return make_certificate(self.problem, self.claim, json.loads(json.dumps(self.proof())))


def make_certificate(problem: Problem, claim: Step, proof: Sequence[Step]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "problem": problem_to_json(problem),
        "claim": dict(claim),
        "proof": [dict(step) for step in proof],
    }
