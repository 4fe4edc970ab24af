"""Text for terminals, pages and notebooks, in which whatever a user wrote stays text."""

import html
from collections.abc import Iterable, Sequence

from ccexact.model.errors import printable

# A table on a page or in a notebook shows this many rows.
MAX_ROWS = 200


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
