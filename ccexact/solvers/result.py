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
from ccexact.model.display import Facts, percent_text, sizes_text
from ccexact.model.displayed import Displayed
from ccexact.model.encoding import problem_to_json
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import decimal_text, fraction_text
from ccexact.model.objectives.metric import Centered
from ccexact.model.problem import Problem

Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@dataclass(frozen=True, repr=False)
class Progress(Displayed):
    """The proved bounds on the optimum at one moment of a search.

    Attributes:
        seconds: The time since the search began.
        lower_bound: No feasible clustering costs less. None if there is no clustering at all.
        upper_bound: The best clustering found costs at most this. None until there is one.
        nodes: The nodes of the search tree so far.
        gap: (upper − lower) / upper, or None if either bound is.

    Examples:
        >>> import ccexact as cc
        >>> last = cc.solve(cc.Problem([0, 1, 5, 6], 2)).history[-1]
        >>> print(last.lower_bound, last.upper_bound, last.gap)
        1 1 0
    """

    seconds: float
    lower_bound: Fraction | None
    upper_bound: Fraction | None
    nodes: int

    @property
    def gap(self) -> Fraction | None:
        if self.lower_bound is None or self.upper_bound is None:
            return None
        return 1 - self.lower_bound / self.upper_bound if self.upper_bound else Fraction(0)

    def facts(self) -> Facts:
        return [
            ("lower bound", self.lower_bound),
            ("upper bound", self.upper_bound),
            ("gap", percent_text(self.gap)),
            ("nodes", f"{self.nodes:,}"),
            ("time", f"{self.seconds:.2f} s"),
        ]


@dataclass(frozen=True, repr=False)
class Result(Progress):
    """The best clustering found, and what is proved about it.

    The labels meet every constraint, and the optimum lies between the two bounds, however the
    search ended. A result is true if it has labels.

    Attributes:
        status: "optimal"; "feasible" for a clustering that is not proved optimal; "infeasible" if
            it is proved that there is none; or "unknown" if none was found.
        objective: The exact cost of `labels`. None if that is irrational or there are no labels.
        labels: Each row's cluster, from 0. An outlier has −1.
        centers: Each cluster's centre. An irrational one is given as a close rational point.
        sites: For k-medoids and k-center, the row or site that is each cluster's centre.
        assignment: In a problem with sites, each row's site, or −1.
        method: The method that ran.
        reason: Why the status is not "optimal".
        interrupted: Whether Ctrl-C ended the search.
        details: What is particular to the method, as JSON values.
        history: The `Progress` as the bounds moved.
        problem: What was solved.
        certificate: The proof of both bounds, as a JSON object for `check`.
        lower_bound: No feasible clustering costs less. None if there is no clustering at all.
        upper_bound: `labels` cost at most this. None if there are no labels.
        gap: (upper − lower) / upper, or None if either bound is.
        seconds: The time that the search took.
        nodes: The nodes of the search tree.
        proof: A function that returns the certificate's steps.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([0, 1, 5, 7], 2))
        >>> result.status, result.objective, result.labels
        ('optimal', Fraction(5, 2), [0, 0, 1, 1])
    """

    status: Status
    objective: Fraction | None
    labels: list[int] | None
    method: str
    reason: str | None
    interrupted: bool
    details: Mapping[str, Any]
    history: tuple[Progress, ...]
    problem: Problem
    proof: Callable[[], Sequence[Step]] = field(compare=False)
    assignment: list[int] | None = None

    def __bool__(self) -> bool:
        return self.labels is not None

    def facts(self) -> Facts:
        optimal = self.status == "optimal"
        return [
            ("problem", self.problem.describe()),
            ("status", self.status),
            ("reason", self.reason),
            ("cost", self.shown_cost),
            ("lower bound", None if optimal else self.lower_bound),
            ("gap", "0%" if optimal else percent_text(self.gap)),
            ("sizes", sizes_text(self.labels)),
            ("time", f"{self.seconds:.2f} s, method {self.method}"),
        ]

    @property
    def shown_cost(self) -> Fraction | str | None:
        """The exact cost, or a decimal near it if it is irrational."""
        if self.objective is None and self.upper_bound is not None:
            return f"≈ {decimal_text(self.upper_bound)}"
        return self.objective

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
