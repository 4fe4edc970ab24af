"""A claim beside what was obtained. Its verdict is computed from the two."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from ccexact.lessons.optima import Unproved
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import decimal_text
from ccexact.model.stopping import stopped

Value: TypeAlias = Fraction | Decimal | int | str
Verdict = Literal["confirmed", "corrected", "not shown", "failed", "undecided"]

DIGITS = 6
NOTES = {
    "corrected": "the source's claim is wrong as stated, and the obtained value refutes it",
    "not shown": "what this row looks for occurs on some inputs, but not on this one",
}


def _rounds_to(obtained: Fraction, published: Decimal) -> bool:
    last_place = Fraction(10) ** int(published.as_tuple().exponent)
    return 2 * abs(obtained - Fraction(published)) <= last_place


RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
    "≈": _rounds_to,
}


@dataclass(frozen=True)
class Claim:
    """That what was `obtained` stands in a `relation` to what is `claimed`, compared exactly.

    Attributes:
        statement: What is measured.
        obtained: A number or a word. It is None or "undecided" where nothing was proved.
        relation: One of = < ≤ > ≥, or ≈ for equal in every digit of a claimed `Decimal`.
        claimed: A number or a word.
        erratum: The source's statement is wrong as it stands, and the lesson means to refute it.
        example: Only some inputs show this. On the others it is "not shown", and has not "failed".

    Examples:
        >>> from ccexact.lessons import Claim
        >>> Claim("the ratio", 3, "≤", 2).verdict
        'failed'
        >>> Claim("the ratio", 1, ">", 1, example=True).verdict
        'not shown'
    """

    statement: str
    obtained: Value | None
    relation: str
    claimed: Value
    erratum: bool = False
    example: bool = False

    def __post_init__(self) -> None:
        if self.relation not in RELATIONS:
            known = " ".join(RELATIONS)
            raise InputError(f"unknown relation {shown(self.relation)}; choose from {known}")

    @property
    def verdict(self) -> Verdict:
        """One of "confirmed", "corrected", "not shown", "failed" and "undecided"."""
        if self.obtained in (None, "undecided"):
            return "undecided"
        if RELATIONS[self.relation](self.obtained, self.claimed) == self.erratum:
            return "not shown" if self.example else "failed"
        return "corrected" if self.erratum else "confirmed"


class Claims:
    """A lesson's claims so far. It prints as a table, and iterating gives each `Claim`.

    Parameters:
        claims: The claims to start with.

    Examples:
        >>> from ccexact.lessons import Claims
        >>> claims = Claims().add("the ratio", 1, "≤", 2)
        >>> print(str(claims).splitlines()[1])
        the ratio  ≤ 2      1         confirmed
    """

    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self._claims = {claim.statement: claim for claim in claims}

    def add(
        self,
        statement: str,
        obtained: Value | None,
        relation: str,
        claimed: Value,
        *,
        erratum: bool = False,
        example: bool = False,
    ) -> "Claims":
        """Add a `Claim` with these fields, and return the table.

        It replaces any with the same statement, so that a notebook's cell can be run again.
        """
        if stopped():
            raise Unproved("the value may come from a step that was cut short")
        self._claims[statement] = Claim(statement, obtained, relation, claimed, erratum, example)
        return self

    def __iter__(self) -> Iterator[Claim]:
        return iter(self._claims.values())

    def __repr__(self) -> str:
        rows = [("", "claimed", "obtained", ""), *map(_row, self)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        verdicts = {claim.verdict for claim in self}
        notes = "\n".join(f"{word}: {note}" for word, note in NOTES.items() if word in verdicts)
        return f"{table}\n\n{notes}".rstrip()


def _row(claim: Claim) -> tuple[str, str, str, str]:
    """Fractions that must be equal are shown as such. Decimals are easier to put in order."""
    claimed, obtained = str(claim.claimed), str(claim.obtained)
    if claim.relation != "=":
        claimed = f"{claim.relation} {_decimal(claim.claimed).removeprefix('≈ ')}"
        obtained = _decimal(claim.obtained)
    if claim.relation == "≈" and isinstance(claim.obtained, Fraction):
        # Beside a published decimal, the fraction is the news, however long it is.
        obtained = f"{claim.obtained} ≈ {decimal_text(claim.obtained)}"
    obtained = "not proved" if claim.obtained is None else obtained
    return claim.statement, claimed, obtained, claim.verdict


def _decimal(value: Value | None) -> str:
    if not isinstance(value, Fraction) or value.denominator == 1:
        return str(value)
    short = decimal_text(value, DIGITS)
    return short if Fraction(short) == value else f"≈ {short}"
