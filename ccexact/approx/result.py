"""What an algorithm hands back, and what the user gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context
from fractions import Fraction
from typing import Any, Literal

from ccexact.model.constraints.constraint import Violation
from ccexact.model.display import Facts, violation_facts
from ccexact.model.displayed import Displayed
from ccexact.model.labels import Labels
from ccexact.model.numbers import decimal_text
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure

Status = Literal["done", "broken", "failed", "infeasible"]
# After the stop, a first clustering and then its price may take this many seconds more.
OVERTIME = 0.25


@dataclass(frozen=True)
class Guarantee:
    """What a theorem promises: the cost is at most `ratio` times the optimum.

    Attributes:
        ratio: The factor, rounded up if it is irrational.
        basis: What the promise rests on.
        probability: It holds with at least this probability.
        in_expectation: If true, it holds instead for the expected cost over all seeds.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 10, 11], k=2, objective="kcenter")
        >>> guarantee = cc.approximate("doubling", problem).guarantee
        >>> print(guarantee.ratio, guarantee.in_expectation)
        8 False
    """

    ratio: Fraction
    basis: str
    probability: Fraction = Fraction(1)
    in_expectation: bool = False

    def describe(self) -> str:
        when = "always" if self.probability == 1 else f"with probability {self.probability}"
        when = "in expectation" if self.in_expectation else when
        ratio = decimal_text(self.ratio, 6, ROUND_CEILING)
        return f"at most {ratio} times the optimum, {when} ({self.basis})"


@dataclass(frozen=True)
class Outcome:
    """What an algorithm returns. Labels are any integers, and are priced and checked afterwards.

    `centers` are those that the algorithm chose, the c-th for the label c; by default they are
    the clusters' own. `reason` says why there are no labels, or else why there is no guarantee.
    `infeasible` is set only with a proof. `details` holds JSON values, Fractions and arrays.
    """

    labels: Labels | None = None
    centers: Sequence[Sequence[Fraction]] | None = None
    guarantee: Guarantee | None = None
    reason: str | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    infeasible: bool = False
    # A stage ran out of its share of the time, even if the whole run did not.
    late: bool = False


LATE = Outcome(reason="the run was stopped before it had any clustering")


@dataclass(frozen=True, repr=False)
class Approximation(Displayed):
    """One run of an approximation algorithm. It is true if its status is `done`.

    Attributes:
        algorithm: Its name.
        status: `done`; `broken` if the labels break a constraint; `failed` if the run found no
            clustering, which proves nothing; or `infeasible` if it is proved that there is none.
        labels: The cluster of each row. A stream has none.
        cost_bounds: Bounds on the cost of the labels, with each cluster at its own best centre.
            None for a stream, or if a stopped run had no time left to compute them.
        centers: The centres that the algorithm chose, or else those of its clusters.
        guarantee: What is promised for this run, or None.
        reason: Why there is no guarantee, or no clustering.
        violations: The constraints that the labels break.
        details: What is particular to the algorithm.

            - `candidate_cost`: the cost at the chosen tuple, rounded up if it is irrational.
            - `partition_steps`: how many were run.
            - `whole_list_judged`: whether every tuple was tried or ruled out by a lower bound. It
              is false if `steps` ran out or the run was stopped. It is also false if a tuple can
              be matched to clusters of different constraints in more than 24 ways, because only
              one of those is then tried.
            - `polished`, `cost_before_polish`, `lloyd_steps`: what `polish` did.
            - `center_rows`, `witness`: row numbers. The witness may be empty where the cost is 0.
              A stream also has its coordinates, as `witness_points`.
            - `witness_separation`: the least distance in the witness, rounded down to six digits.
            - `radius_at_most`: every row is this close to a centre. It is rounded up likewise.
            - `ratio_at_most`: twice the radius over the separation, which bounds this run's ratio.
            - `phases`: how often the doubling algorithm raised its scale. If it ends with fewer
              than k centres, it adds rows of the witness, farthest first.
        parameters: The value of every parameter, defaults included.
        seed: The seed of the run.
        seconds: Its wall time.
        problem: The problem, or None for a stream.
        stopped: `"time limit"` or `"interrupt"` if the run was cut short.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.approximate("cop-kmeans", cc.Problem([0, 1, 10, 11], k=2))
        >>> print(found.status, found.cost, found.reason)
        done 1 a heuristic, with no guarantee
    """

    algorithm: str
    status: Status
    labels: list[int] | None
    cost_bounds: Enclosure | None
    centers: list[Sequence[Fraction]] | None
    guarantee: Guarantee | None
    reason: str | None
    violations: tuple[Violation, ...]
    details: Mapping[str, Any]
    parameters: Mapping[str, Any]
    seed: int
    seconds: float = field(compare=False)
    problem: Problem | None
    stopped: Literal["time limit", "interrupt"] | None = None

    def facts(self) -> Facts:
        return [
            ("problem", self.problem and self.problem.describe()),
            ("algorithm", self.algorithm),
            ("status", self.status),
            ("stopped by", self.stopped),
            ("cost", self.cost_bounds),
            ("guarantee", self.guarantee.describe() if self.guarantee else "none"),
            ("reason", self.reason),
            *violation_facts(self.violations),
            ("time", f"{self.seconds:.2f} s"),
        ]

    def __bool__(self) -> bool:
        return self.status == "done"

    @property
    def cost(self) -> Fraction | None:
        """The exact cost, or None when it is irrational or there are no labels."""
        return None if self.cost_bounds is None else self.cost_bounds.value


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `approximate`. As a `KeyboardInterrupt`, it still ends a loop over many runs.

    Attributes:
        found: The `Approximation` with the best clustering so far.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx import Interrupted
        >>> try:
        ...     found = cc.approximate("cop-kmeans", cc.Problem([0, 1, 10, 11], k=2))
        ... except Interrupted as stop:
        ...     found = stop.found
    """

    def __init__(self, found: Approximation) -> None:
        super().__init__()
        self.found = found

    def __reduce__(self) -> tuple[type, tuple[Approximation]]:
        return Interrupted, (self.found,)


def short_bound(value: Fraction, rounding: str = ROUND_CEILING, digits: int = 6) -> Fraction:
    """A bound as a short decimal. The default is for an upper one."""
    context = Context(digits, rounding, MIN_EMIN, MAX_EMAX)
    return Fraction(context.divide(value.numerator, value.denominator))
