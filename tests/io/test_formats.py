"""Each of the field's formats gives the problem that its specification means."""

import gzip
import io
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import ccexact as cc
from ccexact.cli.problem import FORMAT_HELP
from ccexact.io.formats.registry import FORMATS, format_of
from ccexact.model.distances import keys

MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
PMED = " 4 5 2 \n 1 2 3\n 2 3 0\n 3 4 2\n 1 4 20\n 2 1 7\n"
CAPACITATED = " 1 713\n 3 2 10\n 1 0 0 6\n 2 1 1 6\n 3 9 9 4\n"
ARFF = """% A comment with a 'quote
@RELATION r
@attribute 'the x' REAL % remark
@attribute y integer [0,9]
@attribute note string
@attribute kind {1, 2}
@DATA
9007199254740993.5, 2, 'a, \\'b\\'', 2
% between
0.1\t3\t"50%"\t1 % remark
{1 7, 2 c}
"""


def rows(matrix):
    return [list(matrix[i]) for i in range(len(matrix))]


def distances(path, **options):
    problem = cc.read_data(path).problem(1, objective="kmedoids", **options)
    assert problem.rational_distances
    return keys(problem, np.arange(problem.n), np.arange(problem.n)).tolist()


def tsplib(kind, *points):
    nodes = "".join(f"{i} {' '.join(map(str, x))}\n" for i, x in enumerate(points, 1))
    head = f"NAME : t\nCOMMENT: a: b\nDIMENSION : {len(points)}\nEDGE_WEIGHT_TYPE: {kind}\n"
    return f"{head}NODE_COORD_SECTION\n{nodes}EOF\n"


@pytest.mark.parametrize(
    ("kind", "a", "b", "expected"),
    [
        ("EUC_2D", (0, 0), (1.5, 2), 3),
        ("EUC_2D", (0, 0), ("1.0e+00", 1), 1),
        ("EUC_3D", (0, 0, 0), (1, 1, 1), 2),
        ("MAN_2D", (0, 0), (1.3, -1.3), 3),
        ("MAN_3D", (0, 0, 0), (1, 2, 3), 6),
        ("MAX_2D", (0, 0), (1, -2.5), 3),
        ("MAX_3D", (0, 0, 0), (1, 2, 4.4), 4),
        ("CEIL_2D", (0, 0), (1, 1), 2),
        ("CEIL_2D", (0, 0), (3, 4), 5),
        ("CEIL_2D", (0, 0), (3, "4.00000000000000000001"), 6),
        ("ATT", (0, 0), (10, 30), 10),
        ("ATT", (0, 0), (10, 31), 11),
        # On the equator, 1°30′ are 166.98 km, and so are 45′ to either side of the meridian.
        ("GEO", (0, 0), (0, "1.30"), 167),
        ("GEO", (0, "-0.45"), (0, "0.45"), 167),
        ("GEO", (60, 0), (60, 1), 56),
    ],
)
def test_tsplib_distances(saved, kind, a, b, expected):
    assert distances(saved(tsplib(kind, a, b))) == [[0, expected], [expected, 0]]


@pytest.mark.parametrize("side", ["UPPER", "LOWER"])
@pytest.mark.parametrize("diagonal", ["", "DIAG_"])
@pytest.mark.parametrize("order", ["ROW", "COL"])
def test_tsplib_triangles(saved, side, diagonal, order):
    pairs = [(a, b) if order == "ROW" else (b, a) for a in range(4) for b in range(4)]
    kept = [(i, j) for i, j in pairs if (diagonal if i == j else (i < j) == (side == "UPPER"))]
    text = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {side}_{diagonal}{order}"
    text += "\nEDGE_WEIGHT_SECTION\n" + "\n".join(str(MATRIX[i][j]) for i, j in kept)
    assert distances(saved(text + "\nDISPLAY_DATA_SECTION\n1 0 0\n")) == MATRIX


def test_tsplib_distance_holds_only_for_objectives_on_distances(saved):
    found = cc.read_data(saved(tsplib("GEO", (0, 0), (1, 1))))
    assert found.problem(1) == cc.Problem([[0, 0], [1, 1]], 1)
    assert "with TSPLIB's GEO distances" in found.problem(1, objective="kcenter").describe()
    assert not found.problem(1, objective="kcenter", metric="euclidean").rational_distances
    with pytest.raises(cc.InputError, match="give --metric"):
        found.problem(1, objective="kcenter", round="floor")
    assert distances(saved(tsplib("EUC_2D", (0, 0), (2, 2))), round="floor")[0][1] == 2


def test_tsplib_nodes_are_in_the_order_of_their_numbers(saved):
    text = "DIMENSION:2\nEDGE_WEIGHT_TYPE:EUC_2D\nNODE_COORD_SECTION\n2 5 6\n1 3 4\n"
    table = cc.read_table(saved(text + "DEMAND_SECTION\n1 7\n2 8\nDEPOT_SECTION\n1\n-1\n"))
    assert rows(table.points()) == [[3, 4], [5, 6]] and table.texts("demand") == ["7", "8"]


def test_pmed_takes_the_last_length_of_an_edge_and_edges_of_length_zero(saved):
    path = saved(gzip.compress(PMED.encode()))
    assert distances(path) == [[0, 7, 7, 9], [7, 0, 0, 2], [7, 0, 0, 2], [9, 2, 2, 0]]
    assert cc.read_data(path).problem(None, [cc.MinSize(1)], "kmedoids").k == 2
    assert len(cc.read_table(path, format="table")) == len(cc.read_table(path, header=False)) == 6


@pytest.mark.parametrize("text", [PMED, CAPACITATED])
@pytest.mark.parametrize(
    ("title", "cell", "delimiter"),
    [("", "{}", ","), ("", '"{}"', ";"), ("", "{}.0", ", "), ("My graph\n\n", "{}", "\t")],
)
def test_bare_numbers_as_a_spreadsheet_saves_them(saved, text, title, cell, delimiter):
    lines = (delimiter.join(map(cell.format, line.split())) for line in text.splitlines())
    paths = saved(text), saved(title + "\n".join(lines), "saved.csv")
    plain, resaved = (cc.read_data(path).problem(objective="kmedoids") for path in paths)
    assert resaved == plain


def test_capacitated_layouts(saved):
    rule = cc.MaxLoad([6, 6, 4], 10)
    plain = cc.Problem([[0, 0], [1, 1], [9, 9]], 2, [rule], "kmedoids")
    second = cc.read_data(saved("3 2\n0 0 10 6\n1 1 10 6\n9 9 10 4\n"))
    assert second.problem(objective="kmedoids") == plain
    first = cc.read_data(saved(CAPACITATED))
    assert first.problem(objective="kmedoids") == plain.replace(round="floor")
    assert first.problem() == plain.replace(objective="kmeans")
    several = saved("2\n" + CAPACITATED + "2 0\n1 1 5\n1 7 7 1\n")
    assert rows(cc.read_data(several, part=2).problem().points) == [[7, 7]]
    with pytest.raises(cc.InputError, match="give --part with one of its instances 1, 2"):
        cc.read_data(several)


@pytest.mark.parametrize(
    "text",
    [
        "  4\nA 0 1 2 3\nB 1 0 4 5\nC 2 4 0 6\nD 3 5 6 0",
        "4\nA 0 1\n 2 3\nB 1 0\n 4 5\nC 2 4\n 0 6\nD 3 5\n 6 0",
        "4\nA\nB 1\nC 2 4\nD 3 5\n 6",
        "4\nA 1 2 3\nB 4 5\nC 6\nD",
        "4\nA 0.0\nB 1 0.0\nC 2 4 0.0\nD 3 5 6 0.0",
        "4\nTaxon 1   \nTaxon 2   1\nTaxon 3   2 4\nTaxon 4   3 5 6",
        "4\nA b       0 1 2 3\nTenletters1 0 4 5\nC         2 4 0 6\nD         3 5 6 0",
    ],
)
def test_phylip(saved, text):
    assert distances(saved(text)) == MATRIX


def test_arff(saved):
    path = saved(ARFF)
    table = cc.read_table(path)
    assert rows(table.points()) == [[Fraction(2**54 + 3, 2), 2], [Fraction(1, 10), 3], [0, 7]]
    assert table.texts("note") == ["a, 'b'", "50%", "c"] and table.index("the x") == 0
    assert cc.read_labels(path, 3) == table.texts("kind") == ["2", "1", "1"]
    with pytest.raises(cc.InputError, match="declared to hold names"):
        table.points(["y", "kind"])


def test_libsvm(saved):
    path = saved("+1 1:0.1 3:2 # remark\n-1 qid:4 2:1e-30\n1\n")
    expected = [[Fraction(1, 10), 0, 2], [0, Fraction(1, 10**30), 0], [0, 0, 0]]
    assert rows(cc.read_table(path).points()) == expected
    assert cc.read_labels(path, 3) == ["1", "-1", "1"]
    assert rows(cc.read_table(saved("a 0:5\nb 1:6\n")).points()) == [[5, 0], [0, 6]]


def test_parquet(saved, monkeypatch):
    columns = {"x": np.float32([0.1, 7]), "y": [2**60 + 1, 0], "label": ["a", "b"]}
    path = saved(pd.DataFrame(columns, index=[5, 9]).to_parquet())
    expected = [[Fraction(1, 10), 2**60 + 1], [7, 0]]
    assert rows(cc.read_table(path).points(without=["label"])) == expected
    assert cc.read_labels(path, 2) == ["a", "b"]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(cc.InputError, match=r"ccexact\[parquet\]"):
        cc.read_table(path)


@pytest.mark.filterwarnings("ignore::ccexact.Notice")
@pytest.mark.parametrize("version", ["4", "5"])
def test_mat(saved, version):
    def written(**arrays):
        savemat(stream := io.BytesIO(), arrays, format=version)
        return saved(stream.getvalue(), "file.mat")

    points = np.array([[0.5, 0], [0, 2], [3, 0]])
    path = written(X=points, y=np.array([1.0, 2, 1]), k=2, title="text")
    assert rows(cc.read_table(path).points()) == points.tolist()
    assert cc.read_labels(path, 3) == ["1", "2", "1"]
    path = written(A=points, B=sparse.csc_matrix(2 * points))
    assert rows(cc.read_table(path, part="B").points()) == (2 * points).tolist()
    with pytest.raises(cc.InputError, match="give --part with one of its arrays A, B"):
        cc.read_table(path)


def test_pa(saved):
    path = saved("VQ PARTITIONING 2.0\r\n2\r\n3\r\nDataGen\r\n-----\r\n1\r\n2\r\n1\r\n")
    assert cc.read_labels(path, 3) == ["1", "2", "1"]


@pytest.mark.parametrize(
    "text",
    [
        "3 3 2\n1 2 3\n2 3 1\n3 1 2\n",
        "9 8 7\n6 5 4\n3 2 1\n",
        "2 4\n1 2 7 4\n5 6 7 8\n",
        "3\n1\n2\n",
        "1 1 1\n1 1 1\n",
        "3,2,1\n1,2,3\n2,3,4\n",
        "4 3 2\n1 2 3\n2 3 1\n3 4 2\n4 1 1\n",
        "1.5 10:30\n2.5 11:45\n3 12:00\n",
        "name,x\nDIMENSION,1\n",
        "",
    ],
)
def test_tables_stay_tables(text):
    assert format_of(text.encode(), "file.txt") == "table"


CYCLE = "32 33 2\n" + "".join(f"{i} {i + 1} 5\n" for i in range(1, 32))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CYCLE, "line 1: announces 33 edges, but 31 follow; .* --format table"),
        (CYCLE + "1 33 5\n1 2 5\n", "line 33: a vertex is out of range"),
        (CYCLE + "1 3 -5\n1 2 5\n", "line 33: the length is negative"),
        ("4 4 1\n1 2 1\n2 1 1\n3 4 1\n4 3 1\n", "no path leads from vertex 1 to vertex 3"),
        (CAPACITATED[:-9], "line 2: announces 3 points, but 2 follow"),
        ("5 4\n" + "0 0 10 6\n" * 5, "give --format table or --format pmedcap"),
        (tsplib("EUC_2D", (0, 0), (1, 1)).replace("2 1 1\n", ""), "DIMENSION is 2, but .* has 1"),
        (tsplib("EUC_2D", (0, 0), (1, "x")), "line 7 .*'x' is not a finite number"),
        (tsplib("XRAY1", (0, 0)), "'XRAY1' are not known; give --metric"),
        (tsplib("GEO", *[(0, 0)] * 7100), "limit of .* cells"),
        ("3\nA 0 1 2\nB 1 0\nC 2 3 0\n", "line 3: 2 distances, but 3 are expected"),
        (ARFF + "1,2,c\n", "line 12: 3 values, but 4 attributes"),
        (ARFF + "1,?,c,1\n", "line 12 .*column 'y'"),
        (ARFF + "1,2,c,1,{5}\n", "line 12: the row has a weight"),
        (ARFF + "{9 1}\n", "line 12: expected .* from 0 to 3"),
        ("1 1:1 1:2\n", "each index once"),
        ("1 999999999:1\n", "limit of .* cells"),
        (b"PAR1 cut short", "not a readable Parquet file"),
        (b"MATLAB 5.0 MAT-file, cut short", "not a readable .mat file"),
        (b"MATLAB 7.3 MAT-file", "save it with -v7"),
    ],
    ids=lambda x: x[:30],
)
def test_a_damaged_file_is_an_error(saved, content, message):
    with pytest.raises(cc.InputError, match=message):
        cc.read_data(saved(content)).problem(1, objective="kmedoids")


@pytest.mark.parametrize("text", [ARFF, PMED, CYCLE, CAPACITATED])
def test_a_stream_is_never_misread_as_a_table(saved, text):
    with pytest.raises(cc.InputError, match="can be read as a stream"):
        list(cc.read_chunks(saved(text)))


def test_the_help_lists_every_format():
    assert FORMAT_HELP.replace(" or", ",").split(", ") == list(FORMATS)


@pytest.mark.parametrize(
    "text",
    [
        "0\t1\t1\n2\t3\t-1\n",
        ",i,j,link\n0,0,1,+1\n1,2,3,-1.0\n",
        "1,1,0,0\n1,1,0,0\n0,0,1,-1\n0,0,-1,1\n",
        "0 1 0 0\n0 0 0 0\n0 0 0 -1\n0 0 0 0\n",
    ],
)
@pytest.mark.filterwarnings("ignore::ccexact.Notice")
def test_signed_links(saved, text):
    assert cc.read_links(saved(text), 4) == [cc.MustLink([(0, 1)]), cc.CannotLink([(2, 3)])]


def test_signed_links_among_three_rows(saved):
    expected = [cc.MustLink([(0, 1)]), cc.CannotLink([(0, 2), (1, 2)])]
    for text in ("0 1 1\n0 2 -1\n1 2 -1\n", "1 1 -1\n1 1 -1\n-1 -1 1\n"):
        assert cc.read_links(saved(text), 3) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 1\n2 3 0\n", "line 2: expected .* `i j ±1`, or a 4×4 matrix"),
        ("0 1 0 0\n-1 0 0 0\n0 0 0 0\n0 0 0 0\n", "line 2, column 0: the sign differs"),
        ("-1 0 0 0\n0 0 0 0\n0 0 0 0\n0 0 0 0\n", "0 or 1 on the diagonal"),
        ("0 2 0 0\n2 0 0 0\n0 0 0 0\n0 0 0 0\n", "has 1, -1 or 0, not '2'"),
    ],
)
def test_bad_signed_links(saved, text, message):
    with pytest.raises(cc.InputError, match=message):
        cc.read_links(saved(text), 4)
