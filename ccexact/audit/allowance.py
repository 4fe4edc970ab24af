"""What a bicriteria guarantee lets an answer break: bounds on its clusters, and their number."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ccexact.model.constraints.base import Limit
from ccexact.model.constraints.colors import ColorCounts
from ccexact.model.constraints.constraint import Constraint, Violation
from ccexact.model.constraints.loads import MaxLoad, MinLoad
from ccexact.model.constraints.outliers import Outliers
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array, Number, exact
from ccexact.model.problem import Problem
from ccexact.model.text import exact_text

Stated: TypeAlias = Number | Mapping[str, Number] | None
# A value for each name of a constraint. The empty name stands for all bounds on a cluster.
Amounts: TypeAlias = tuple[tuple[str, Fraction], ...]
# These bound the whole answer, so only their own names loosen them.
TOTALS = ("outliers", "quota")
BOUNDED = (SizeConstraint, ColorCounts, MaxLoad, MinLoad, Outliers)


@dataclass(frozen=True)
class Slack:
    """An upper bound b becomes factor·b + amount, and a lower one b/factor − amount."""

    amount: Fraction
    factor: Fraction

    def __bool__(self) -> bool:
        return bool(self.amount) or self.factor > 1

    def above(self, bound: Fraction | int) -> Fraction:
        return self.factor * bound + self.amount

    def below(self, bound: Fraction | int) -> Fraction:
        return bound / self.factor - self.amount


@dataclass(frozen=True)
class Allowance:
    """By how much an answer may miss the constraints. It is false if it allows nothing.

    `centers` is (a, b), for up to a·k + b centres.
    """

    violation: Amounts = ()
    factor: Amounts = ()
    centers: tuple[Fraction, int] | None = None

    def __bool__(self) -> bool:
        return bool(self.violation or self.factor or self.centers)

    def settings(self) -> dict[str, str]:
        """The arguments that state it, as text."""
        found = {
            key: ",".join(f"{name}=" * bool(name) + exact_text(x) for name, x in amounts)
            for key, amounts in (("allow_violation", self.violation), ("allow_factor", self.factor))
            if amounts
        }
        if self.centers:
            times, more = self.centers
            parts = ["k" if times == 1 else f"{exact_text(times)}k"] * bool(times)
            found["allow_centers"] = "+".join(parts + [str(more)] * bool(more))
        return found

    def describe(self) -> str:
        words = {
            "allow_violation": "violations of up to {}",
            "allow_factor": "violations by a factor of up to {}",
            "allow_centers": "up to {} centres",
        }
        return " and ".join(words[key].format(text) for key, text in self.settings().items())

    def validate(self, problem: Problem) -> None:
        """Raises InputError if a part of it has no meaning for this problem."""
        names = {c.name for c in problem.constraints if isinstance(c, BOUNDED)}
        if not problem.outliers:
            names -= {"outliers"}
        if sites := problem.sites:
            names |= {
                x for x, y in (("site_capacity", sites.capacity), ("quota", sites.quota)) if y
            }
        for name, _ in (*self.violation, *self.factor):
            if not (name in names if name else names - set(TOTALS)):
                what = shown(name) if name else "a size, a load or a colour of a cluster"
                known = f"; name one of {', '.join(sorted(names))}" * bool(names)
                raise InputError(f"a violation is allowed, but there is no bound on {what}{known}")
        if not self.centers:
            return
        if problem.k is None or any(c.named_clusters() for c in problem.constraints):
            raise InputError("more centres need a k, and no constraint that lists the clusters")
        if (most := self._most(problem.k)) < problem.k:
            raise InputError(f"an allowance of {counted(most, 'centre')} is below k = {problem.k}")

    def loosened(self, problem: Problem, count: int) -> Problem:
        """The problem that an answer with `count` centres has to be feasible for."""
        k, sites = problem.k, problem.sites
        if k and self.centers:
            k = self._most(k) if sites else max(k, min(count, self._most(k)))
        if sites:
            room, quota = self._slack("site_capacity").above, self._slack("quota").above
            sites = replace(
                sites,
                capacity=sites.capacity and tuple(map(room, sites.capacity)),
                quota=tuple((color, math.floor(quota(most))) for color, most in sites.quota),
            )
        outliers = min(math.floor(self._slack("outliers").above(problem.outliers)), problem.n - 1)
        constraints = [self._loosen(x, outliers) for x in problem.constraints]
        return problem.replace(k=k, constraints=constraints, sites=sites)

    def _most(self, k: int) -> int:
        times, more = self.centers or (1, 0)
        return math.floor(times * k) + more

    def _slack(self, name: str) -> Slack:
        def chosen(amounts: Amounts, none: int) -> Fraction:
            shared = None if name in TOTALS else dict(amounts).get("")
            return dict(amounts).get(name, shared or Fraction(none))

        return Slack(chosen(self.violation, 0), chosen(self.factor, 1))

    def _loosen(self, original: Constraint, outliers: int) -> Constraint:
        if not (slack := self._slack(original.name)):
            return original
        if isinstance(original, MaxLoad):
            return MaxLoad(original.loads, list(map(slack.above, original.capacity)))
        if isinstance(original, MinLoad):
            return MinLoad(
                original.loads, [max(slack.below(x), Fraction(0)) for x in original.minimum]
            )
        if isinstance(original, SizeConstraint | ColorCounts):
            return Loosened(original, slack, outliers)
        return Outliers(outliers) if isinstance(original, Outliers) else original


STRICT = Allowance()


@dataclass(frozen=True, init=False)
class Loosened(Constraint):
    """Bounds on sizes or colours, with slack. No file states it, so the class has no name."""

    original: SizeConstraint | ColorCounts
    slack: Slack
    outliers: int

    def __init__(self, original: SizeConstraint | ColorCounts, slack: Slack, outliers: int) -> None:
        self.__dict__.update(original=original, slack=slack, outliers=outliers)
        self.__dict__.update(name=f"loosened {original.name}", any_k=original.any_k)

    def viewed(self, problem: Problem) -> bool:
        return self.original.viewed(problem)

    def named_clusters(self) -> int | None:
        return self.original.named_clusters()

    def sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int] | None:
        most = self._sizes(n, k, cluster)
        if self.original.name != "balanced" or not most:
            return most
        # Balance is among the rows that are kept.
        return range((self._sizes(n - self.outliers, k, cluster) or [1])[0], most[-1] + 1)

    def _sizes(self, n: int, k: int | None, cluster: int) -> Sequence[int] | None:
        strict = (
            None if isinstance(self.original, ColorCounts) else self.original.sizes(n, k, cluster)
        )
        if strict is None:
            return None

        def around(low: int, high: int) -> range:
            most = min(math.floor(self.slack.above(high)), n)
            return range(max(math.ceil(self.slack.below(low)), 1), most + 1)

        if isinstance(strict, range):
            return around(strict.start, strict.stop - 1)
        return sorted({size for x in strict for size in around(x, x)})

    def limits(self, problem: Problem, cluster: int) -> tuple[Limit, ...]:
        if not isinstance(original := self.original, ColorCounts):
            return ()
        found = []
        for color in original.totals:
            # Each bound is affine in the size of the cluster.
            ends = zip(self._allowed(color, 0), self._allowed(color, 1), strict=True)
            for sign, (start, end) in zip((-1, 1), ends, strict=True):
                own, other, cap = sign * (1 + start - end), sign * (start - end), sign * start
                if max(own, other) > 0 or cap < 0:
                    unit = own.denominator
                    found.append(
                        original.limit(color, int(own * unit), int(other * unit), cap * unit // 1)
                    )
        return tuple(found)

    def _allowed(self, color: str, size: int) -> tuple[Fraction, Fraction]:
        assert isinstance(self.original, ColorCounts)
        least, most = self.original.allowed(color, size)
        return self.slack.below(least), self.slack.above(most)

    def violations(self, problem: Problem, labels: Array) -> list[Violation]:
        clusters, kept, found = clusters_of(labels), int((labels >= 0).sum()), []
        limits = [(np.array(x.values, object), x.cap) for x in self.limits(problem, 0)]
        for c, rows in enumerate(clusters):
            allowed = self._sizes(kept, len(clusters), c)
            sums = (values[rows].sum() - cap for values, cap in limits)
            if (allowed is not None and len(rows) not in allowed) or max(sums, default=0) > 0:
                fault = f"misses {self.original.describe()} by more than is allowed"
                found.append(Violation.of_cluster(self.original, rows, fault))
        return found

    def describe(self) -> str:
        return f"{self.original.describe()}, within the allowance"


def read_allowance(violation: Stated, factor: Stated, centers: int | str | None) -> Allowance:
    amounts = _amounts(violation, "the allowed violation", 0)
    return Allowance(amounts, _amounts(factor, "the allowed factor", 1), _centers(centers))


def _amounts(stated: Any, what: str, least: int) -> Amounts:
    if stated is None:
        return ()
    pairs = stated.items() if isinstance(stated, Mapping) else [("", stated)]
    if isinstance(stated, str):
        pairs = [part.rpartition("=")[::2] for part in re.split(r",(?=[^,]*=)", stated)]
    found = {str(name).strip().replace("-", "_"): exact(x, what) for name, x in pairs}
    for value in found.values():
        if value < least:
            raise InputError(f"{what} must be at least {least}, not {exact_text(value)}")
    return tuple(sorted(found.items()))


def _centers(stated: int | str | None) -> tuple[Fraction, int] | None:
    if stated is None:
        return None
    parts = re.fullmatch(r"(?:([\d./]*)\*?k(?:\+(?=\d)|$))?(\d{0,9})", str(stated).replace(" ", ""))
    if not parts or not parts[0]:
        raise InputError(
            f"the allowed centres are a number, or like 2k or k+1, not {shown(stated)}"
        )
    times = Fraction(0) if parts[1] is None else exact(parts[1] or 1, "the allowed centres")
    return times, int(parts[2] or 0)
