"""What a checker returns, and how a margin becomes a verdict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from ccexact.model.reals.enclosure import PRECISIONS, ZERO, Enclosure

Verdict = Literal["holds", "violated", "undecided"]


@dataclass(frozen=True)
class Finding:
    """Whether a statement is true of one input, decided in exact arithmetic.

    It is true as a condition only if the statement holds. A verdict is no proof of the lemma.

    Attributes:
        statement: What was decided.
        verdict: "holds" or "violated". It is "undecided" if two irrational sides could not be told
            apart, or if no optimum was proved in time.
        margin_bounds: An enclosure of the right side minus the left, or None if there was nothing
            to compare.
        details: The quantities involved, and the witness or the counterexample.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import locality
        >>> found = locality(cc.Problem([0, 1, 2, 9], 2), [0, 0, 1, 1])
        >>> found.verdict, found.margin, found.counterexample["row"]
        ('violated', Fraction(-10, 1), 2)
    """

    statement: str
    verdict: Verdict
    margin_bounds: Enclosure | None = field(default=None, repr=False)
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def margin(self) -> Fraction | None:
        """The exact margin, or None when it is irrational or not known."""
        return None if self.margin_bounds is None else self.margin_bounds.value

    @property
    def counterexample(self) -> Mapping[str, Any] | None:
        """The details, if the statement is violated."""
        return self.details if self.verdict == "violated" else None


def judged(statement: str, margin: Enclosure, *, strict: bool = False, **details: Any) -> Finding:
    """The statement says that the margin is at least 0, or if `strict`, above 0."""
    verdict: Verdict = "undecided"
    if margin.low > 0 or (margin.low == 0 and not strict):
        verdict = "holds"
    elif margin.high < 0 or (margin.high == 0 and strict):
        verdict = "violated"
    return Finding(statement, verdict, margin, details)


def refined(margin: Callable[[int], Enclosure]) -> Enclosure:
    """The margin at the first precision that shows its sign, or at the last."""
    for bits in PRECISIONS:
        if (found := margin(bits)).compare(ZERO) is not None:
            break
    return found
