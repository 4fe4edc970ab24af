"""Tables of results: as CSV, LaTeX, Markdown, HTML and DataFrames.

`plot.plot_table` draws one. `model/display.py` has the HTML that pages and notebooks share, and
`model/figures.py` the floats that JSON gets beside each Fraction.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from ccexact.io.files import suffix_of, write_text
from ccexact.io.reading import Source
from ccexact.model.display import MAX_ROWS, html_table
from ccexact.model.errors import InputError, printable
from ccexact.model.figures import rounding_for, to_float
from ccexact.model.numbers import decimal_text, exact
from ccexact.model.text import exact_text

Cell: TypeAlias = str | int | Fraction | float | None

# A spreadsheet takes text that starts so for a formula, unless an apostrophe comes first.
FORMULA = "'*[=+@-]"
# Significant digits: all that a spreadsheet keeps, and what a reader wants of a figure or a float.
CSV_DIGITS, EXACT_DIGITS, FLOAT_DIGITS = 15, 10, 6
GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
# A bracket or a star that follows a row break would be taken for its argument.
LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"'": r"\textquotesingle{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
    | {"≈": r"$\approx$", "≤": r"$\le$", "≥": r"$\ge$", "−": "$-$", "√": r"$\surd$"}
    | {chr(code): f"$\\{name}$" for code, name in enumerate(GREEK.split(), ord("α"))}
)


@dataclass(frozen=True, repr=False)
class ResultTable:
    """Rows of results, for a paper, a spreadsheet or a notebook.

    Text stays text in every form: it never becomes a formula, a command or markup. Numbers are
    written as decimals that claim no more than was proved. They round down in the columns
    `lower_bound` and `ratio_low`, up in `upper_bound`, `ratio_high` and `gap`, and otherwise to the
    nearest. A header may have spaces for the underscores. A `ratio` shows as 1 only if it is 1.

    Attributes:
        header: The names of the columns.
        rows: Cells of text, integers, Fractions or floats. None is an empty cell.

    Examples:
        >>> from fractions import Fraction
        >>> from ccexact.io import ResultTable
        >>> third = Fraction(1, 3)
        >>> print(ResultTable(["data", "lower_bound", "upper_bound"], [["a|b", third, third]]))
        data   lower_bound   upper_bound
        a|b   0.3333333333  0.3333333334
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def column(self, name: str) -> list[Cell]:
        """The cells of one column, as exact as they were given."""
        if name not in self.header:
            raise InputError(f"there is no column {name!r}; there are {', '.join(self.header)}")
        at = self.header.index(name)
        return [row[at] for row in self.rows]

    def write(self, path: Source) -> None:
        """Write CSV, LaTeX or Markdown, as the name ends in `.csv`, `.tex` or `.md`."""
        check_table_format(path)
        write_text(path, FORMATS[suffix_of(path)](self))

    def to_csv(self) -> str:
        """The table as CSV, with 15 significant digits."""
        rows = self._texts(csv_cell, digits=CSV_DIGITS)
        # A blank line would be skipped by whoever reads it.
        return "".join((",".join(row) or '""') + "\n" for row in rows)

    def to_latex(self) -> str:
        """A `tabular` that needs `booktabs`. Scripts other than Latin need XeLaTeX or LuaLaTeX."""
        header, *rows = (" & ".join(x) + r" \\" for x in self._texts(_latex_text, _latex_number))
        columns = "".join("r" if numeric else "l" for numeric in self._numeric())
        top = [r"% \usepackage{booktabs}", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        return "\n".join([*top, header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])

    def to_markdown(self) -> str:
        """The table in the Markdown of GitHub and MkDocs."""
        header, *rows = self._texts(_markdown_text)
        rule = ["--:" if numeric else "---" for numeric in self._numeric()]
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))

    def to_html(self) -> str:
        """An HTML `table` of the first 200 rows."""
        header, *rows = ResultTable(self.header, self.rows[:MAX_ROWS])._texts(str)
        return html_table(header, rows, len(self.rows))

    def to_frame(self) -> Any:
        """A pandas DataFrame. Figures are floats, and NaN where missing. Counts stay integers."""
        try:
            import pandas
        except ImportError:
            raise ImportError("a DataFrame needs pandas: pip install pandas") from None
        columns = [
            [_frame_number(row[at], name) if numeric else row[at] for row in self.rows]
            for at, (name, numeric) in enumerate(zip(self.header, self._numeric(), strict=True))
        ]
        return pandas.DataFrame(dict(enumerate(columns))).set_axis(list(self.header), axis=1)

    def lines(self) -> list[str]:
        """The header and all rows in aligned columns, for a terminal."""
        rows = self._texts(printable)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self._numeric()]
        return [
            "  ".join(pad(x, n) for x, n, pad in zip(row, widths, pads, strict=True)).rstrip()
            for row in rows
        ]

    def __repr__(self) -> str:
        lines = ResultTable(self.header, self.rows[:MAX_ROWS]).lines()
        more = len(self.rows) - MAX_ROWS
        return "\n".join(lines + [f"And {more:,} more."] * (more > 0))

    _repr_html_ = to_html

    def _numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [not any(isinstance(row[at], str) for row in self.rows) for at in columns]

    def _texts(
        self, text: Callable[[str], str], number: Callable[[str], str] = str, digits: int = 0
    ) -> list[list[str]]:
        """The header and the rows, with each format's own way to write text and numbers."""
        return [
            [
                text(x) if isinstance(x, str) else number(_decimal(x, name, digits))
                for x, name in zip(row, self.header, strict=True)
            ]
            for row in (self.header, *self.rows)
        ]


FORMATS = {".csv": ResultTable.to_csv, ".tex": ResultTable.to_latex, ".md": ResultTable.to_markdown}


def check_table_format(path: Source) -> None:
    """Refuse an unknown extension. Call it beside `check_outputs`, before the long work."""
    if suffix_of(path) not in FORMATS:
        raise InputError(f"{path}: the name of a table must end in .csv, .tex or .md")


def csv_cell(text: str) -> str:
    """A CSV cell that no delimiter splits, and that a spreadsheet takes for text."""
    if re.fullmatch(r"-?\d+(\.\d+)?|\w[\w.-]*", text):
        return text
    # Surrogates stand for the bytes of a file name that are not UTF-8.
    text = text.encode(errors="backslashreplace").decode()
    escaped = "'" * bool(re.match(FORMULA, text.lstrip())) + text
    return '"' + escaped.replace('"', '""') + '"'


def _decimal(value: int | Fraction | float | None, name: str, digits: int) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        if math.isinf(value):
            return str(value)
        if name == "seconds" and not digits:
            return f"{value:.3f}"
        digits = digits or FLOAT_DIGITS
    elif isinstance(value, int) and abs(value) < 2**64:
        return str(value)
    text = decimal_text(figure := exact(value), digits or EXACT_DIGITS, rounding_for(name))
    if name == "ratio" and text == "1":
        # A ratio of 1 says that the answer is optimal, so the least excess must show.
        return exact_text(1 + Fraction(decimal_text(figure - 1, 2)))
    return text


def _frame_number(value: Any, name: str) -> int | float:
    if isinstance(value, Fraction) or (isinstance(value, int) and abs(value) >= 2**63):
        return to_float(value, name)
    return math.nan if value is None else value


def _latex_text(text: str) -> str:
    # Two hyphens or two commas would be set as one other sign.
    return re.sub(r"([-,])(?=\1)", r"\1{\\kern0pt}", printable(text).translate(LATEX))


def _latex_number(text: str) -> str:
    text = re.sub(r"e\+?(-?\d+)", r" \\times 10^{\1}", text).replace("inf", r"\infty")
    return text if re.fullmatch(r"[\d.]*", text) else f"${text}$"


def _markdown_text(text: str) -> str:
    """With character references, since dialects differ in what a backslash escapes."""
    # An underscore within a word is no markup. The last two would start a link or an emoji.
    markup = r"[\\`*\[\]{}<>&|~$^@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
    return re.sub(markup, lambda found: f"&#{ord(found[0])};", printable(text))
