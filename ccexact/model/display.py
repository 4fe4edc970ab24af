"""Text for terminals, pages and notebooks, in which whatever a user wrote stays text."""

import html
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ccexact.model.constraints.constraint import Violation
from ccexact.model.errors import printable
from ccexact.model.figures import rounding_for
from ccexact.model.numbers import decimal_text, fraction_text
from ccexact.model.reals.enclosure import Enclosure

if TYPE_CHECKING:
    from ccexact.model.problem import Problem

# Names and values. A value of None does not apply, and is left out.
Facts: TypeAlias = list[tuple[str, object]]

# The most that is shown: rows of a table, items of a list, and characters of one fact.
MAX_ROWS, MAX_ITEMS, MAX_LENGTH = 200, 30, 400
MAX_MESSAGES = 10


def short_text(title: str, facts: Facts) -> str:
    shown = _shortened(facts)
    width = max(len(name) for name, _ in shown)
    return "\n".join([title, *(f"  {name:<{width}}  {text}" for name, text in shown)])


def short_html(facts: Facts) -> str:
    return html_facts(_shortened(facts))


def _shortened(facts: Facts) -> list[tuple[str, str]]:
    texts = [(name, _decimal_first(x, name)) for name, x in facts if x is not None]
    return [(name, printable(x[:MAX_LENGTH]) + "…" * (len(x) > MAX_LENGTH)) for name, x in texts]


def _decimal_first(value: object, name: str) -> str:
    """`81.2778 = 406389/5000`. A fraction too long to read is left out."""
    if isinstance(value, Enclosure):
        if value.value is None:
            return f"≈ {decimal_text(value.high)}"
        value = value.value
    if not isinstance(value, Fraction):
        return str(value)
    short, whole = decimal_text(value, rounding=rounding_for(name)), fraction_text(value)
    sign = "=" if Fraction(short) == value else "≈"
    if short == whole or len(whole) > 40:
        return short if sign == "=" else f"≈ {short}"
    return f"{short} {sign} {whole}"


def problem_facts(problem: "Problem") -> Facts:
    described = [constraint.describe() for constraint in problem.constraints[:MAX_MESSAGES]]
    more = len(problem.constraints) - len(described)
    rounded = problem.round and f", rounded ({problem.round})"
    return [
        ("objective", problem.objective.describe()),
        ("rows", f"{problem.n:,}" + ", weighted" * bool(problem.weights)),
        ("dimension", None if problem.precomputed else problem.d),
        ("distances", "a matrix" if problem.precomputed else problem.metric + (rounded or "")),
        ("k", "any" if problem.k is None else problem.exact_k or f"at most {problem.k}"),
        ("sites", problem.sites and problem.sites.describe(problem)),
        *(("constraint", text) for text in described + [f"and {more:,} more"] * bool(more)),
    ]


def violation_facts(violations: Sequence[Violation]) -> Facts:
    messages = [violation.message for violation in violations[:MAX_MESSAGES]]
    more = len(violations) - len(messages)
    return [("broken", text) for text in messages + [f"and {more:,} more"] * bool(more)]


def percent_text(share: Fraction | None) -> str | None:
    """Rounded up, so that a gap never looks smaller than it is."""
    return None if share is None else f"{decimal_text(100 * share, 3, ROUND_CEILING)}%"


def between_text(low: Fraction, high: Fraction) -> str:
    ends = decimal_text(low, rounding=ROUND_FLOOR), decimal_text(high, rounding=ROUND_CEILING)
    return "between {} and {}".format(*ends)


def list_text(values: Iterable[object] | None, most: int = MAX_ITEMS) -> str | None:
    if values is None:
        return None
    items = list(values)
    more = f" … ({len(items):,} in all)" if len(items) > most else ""
    return " ".join(map(str, items[:most])) + more


def sizes_text(labels: Sequence[int] | None) -> str | None:
    """The number of rows in each cluster."""
    return list_text(np.bincount(np.add(labels, 1))[1:].tolist()) if labels else None


def html_tag(name: str, value: object) -> str:
    """An element that holds the value as text."""
    text = html.escape(printable(str(value), "\n\t"))
    # Notebooks typeset what stands between dollar signs or after a backslash, but not across tags.
    for sign in "$\\":
        text = text.replace(sign, f"<span>{sign}</span>" if name in ("td", "th") else sign)
    return f"<{name}>{text}</{name}>"


def html_facts(facts: Iterable[tuple[str, object]]) -> str:
    """A row for each name and value, unless the value is None."""
    return _html_rows([html_tag("th", x), html_tag("td", y)] for x, y in facts if y is not None)


def html_table(header: Sequence[str], rows: Sequence[Sequence[object]], total: int) -> str:
    """These rows, and a line that says so if they are not all of the `total`."""
    cells = [[html_tag("th", x) for x in header], *([html_tag("td", x) for x in y] for y in rows)]
    more = total - len(rows)
    return _html_rows(cells) + ("\n" + html_tag("p", f"And {more:,} more.") if more else "")


def _html_rows(rows: Iterable[Sequence[str]]) -> str:
    lines = (f"<tr>{''.join(row)}</tr>" for row in rows)
    return "\n".join(['<table class="tex2jax_ignore mathjax_ignore">', *lines, "</table>"])
