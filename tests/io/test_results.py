"""Tables of results keep text as text, and their decimals claim no more than was proved."""

import csv
import io
import math
import shutil
import subprocess
import sys
from fractions import Fraction

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from ccexact import InputError
from ccexact.io import ResultTable

TEXTS = [
    "=1+1",
    " @SUM(A1)",
    "-2+3",
    'a,"b";c',
    r"\input{x} #$%&_^~",
    "[1cm] x",
    "*x* _y_ a_b `z` ~~w~~",
    r"a|b\|c",
    "<script>alert(1)</script> &amp;",
    "![x](y) $x^$",
    "a--b---c ,, << >> !` ?` '' ``",
    "Müller ≈ 3 αεοω",
]
NAMES = ResultTable(["[name]", "n"], [[text, 1] for text in TEXTS])
THIRD, HUGE = Fraction(2, 3), Fraction(10**5000, 3)
BOUNDS = ResultTable(
    ["k", "lower bound", "cost", "upper_bound", "ratio_high", "seconds"],
    [[2, THIRD, THIRD, THIRD / 2, math.inf, 0.12345], [3, HUGE, None, 1 / HUGE, None, 2.0]],
)


def cells(page):
    rows = BeautifulSoup(page, "html.parser").find_all("tr")
    return [[cell.get_text() for cell in row.find_all(["td", "th"])] for row in rows]


def test_csv_has_no_formula():
    read = [row[0] for row in csv.reader(io.StringIO(NAMES.to_csv()))]
    assert read == ["[name]", *("'" + text for text in TEXTS[:3]), *TEXTS[3:]]


@pytest.mark.parametrize(
    "page",
    [NAMES.to_html(), MarkdownIt().enable(["table", "strikethrough"]).render(NAMES.to_markdown())],
)
def test_pages_show_the_text(page):
    assert [row[0].strip() for row in cells(page)] == ["[name]", *map(str.strip, TEXTS)]


def test_a_line_break_or_a_stray_byte_stays_in_its_cell(tmp_path):
    table = ResultTable(["a"], [["x\n\ny\udcff"]])
    assert len(table.to_markdown().splitlines()) == 3
    assert r"x\textbackslash{}n" in table.to_latex()
    table.write(tmp_path / "a.CSV")
    assert (tmp_path / "a.CSV").read_text() == 'a\n"x\n\ny\\udcff"\n'


def test_latex_has_no_command_ligature_or_optional_argument():
    table = ResultTable(["a", "b"], [["[1]", -1e-9], ["*--\\x_%", None]])
    assert table.to_latex().splitlines()[5:7] == [
        r"{[}1{]} & $-1 \times 10^{-9}$ \\",
        r"{*}-{\kern0pt}-\textbackslash{}x\_\% &  \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    body = NAMES.to_latex() + "\n" + BOUNDS.to_latex()
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(start + "\n" + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_bounds_round_outward():
    assert cells(BOUNDS.to_html())[1:] == [
        ["2", "0.6666666666", "0.6666666667", "0.3333333334", "inf", "0.123"],
        ["3", "3.333333333e+4999", "", "3e-5000", "", "2.000"],
    ]
    assert "2,0.666666666666666,0.666666666666667,0.333333333333334,inf,0.12345" in BOUNDS.to_csv()


def test_a_frame_has_numeric_columns():
    frame = BOUNDS.to_frame()
    assert list(map(str, frame.dtypes)) == ["int64", *["float64"] * 5]
    assert frame["lower bound"][1] == sys.float_info.max
    assert frame["upper_bound"][1] > 0
    assert ResultTable(["a"], []).to_frame().shape == (0, 1)


def test_a_frame_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        BOUNDS.to_frame()


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"must end in \.csv, \.tex or \.md"):
        BOUNDS.write(tmp_path / "a.xls")


def test_a_long_table_is_cut_only_on_a_screen():
    table = ResultTable(["k"], [[k] for k in range(250)])
    assert "And 50 more." in table._repr_html_() and repr(table).endswith("And 50 more.")
    assert len(table.to_csv().splitlines()) == 251


def test_only_a_ratio_of_one_is_shown_as_one():
    table = ResultTable(["ratio"], [[1.0], [1.00000012], [1 + Fraction(1, 10**20)]])
    shown = [line.strip() for line in table.lines()[1:]]
    assert shown == ["1", "1.00000012", "1.00000000000000000001"] == table.to_csv().split()[1:]
