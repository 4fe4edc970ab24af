"""Numbers mean what is written, and nonsense is refused at once."""

import random
from decimal import Decimal
from fractions import Fraction

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccexact as cc
from ccexact.model.clustering import numbered, violations
from ccexact.model.codec import problem_from_json
from ccexact.model.encoding import problem_to_json
from ccexact.model.gram import gram
from ccexact.model.numbers import exact
from ccexact.model.text import exact_text
from tests.brute import cases


@pytest.mark.parametrize(
    "value", [5.1, "5.1", "51/10", "+.51E1", Decimal("5.10"), np.float32(5.1), Fraction(51, 10)]
)
def test_a_number_is_the_decimal_written(value):
    assert cc.Problem([[value]], 1).points[0] == (Fraction(51, 10),)


@given(st.fractions() | st.decimals(allow_nan=False, allow_infinity=False, places=7).map(Fraction))
def test_numbers_survive_writing(value):
    assert exact(exact_text(value)) == value


@given(cases())
def test_problems_survive_writing(case):
    assert problem_from_json(problem_to_json(case.to_problem())) == case.to_problem()


@pytest.mark.parametrize("bits", [5, 29, 31, 32, 70])
def test_gram_is_exact_on_both_sides_of_64_bits(bits):
    rows = np.tril(np.full((50, 50), -(2**bits - 1), dtype=object))
    assert (gram(rows) == rows @ rows.T).all()


@pytest.mark.parametrize("columns", [1, 7, 8, 127, 2047])
@pytest.mark.parametrize("bits", [1, 21, 23, 25, 26, 42, 63, 64, 150, 400])
def test_products_of_full_pieces_are_exact(bits, columns):
    draw, ends = random.Random(bits), (2**bits - 1, -(2**bits), 1 - 2**bits)
    rows = [[end] * columns for end in ends] + [draw.choices(ends, k=columns) for _ in range(2)]
    rows = np.array(rows * (14 if columns < 9 else 1), object)
    given = rows.astype(np.int64) if bits < 64 else rows
    assert (gram(given) == rows @ rows.T).all()
    assert (gram(given, 3 * rows) == 3 * rows @ rows.T).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"points": [[0], [float("nan")]], "k": 1}, "row 1"),
        ({"points": np.array([[0], [np.inf]]), "k": 1}, "row 1"),
        ({"points": [[0, 1], [2]], "k": 1}, "row 1"),
        ({"points": [["1e999999999"]], "k": 1}, "exponent"),
        ({"points": [], "k": 1}, "empty"),
        ({"points": [0, 1], "k": 0}, "at least 1"),
        ({"points": [0, 1], "k": 1.5}, "whole"),
        ({"points": [0, 1]}, "give k"),
        ({"points": [0, 1], "k": 1, "weights": [1, 0]}, "row 1"),
        ({"points": [0, 1], "k": 1, "weights": [1]}, "2 rows"),
        ({"points": [0, 1], "k": 1, "constraints": [cc.Sizes([1, 1])]}, "2 values"),
        ({"points": [0, 1], "k": 1, "constraints": [cc.MustLink([(0, 2)])]}, "out of range"),
        ({"points": [0, 1], "k": 1, "objective": "best"}, "unknown objective"),
    ],
)
def test_nonsense_is_refused_with_the_cause(arguments, words):
    with pytest.raises(cc.InputError, match=words):
        cc.Problem(**arguments)


def test_large_unsigned_labels_stay_distinct_beside_outliers():
    problem = cc.Problem([0, 1, 10, 11], 2, [cc.Outliers(1)])
    labels = np.array([2**63, 2**63 + 1, 7, 7], np.uint64)
    assert cc.verify(problem, labels, epsilon=100).verdict == "infeasible"


@pytest.mark.parametrize("seed", range(30))
def test_clusters_are_matched_to_kinds_whenever_they_can_be(seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 5) for _ in range(6)]
    lows, highs = ([max(s + sign * rng.randrange(3), 1) for s in sizes] for sign in (-1, 1))
    problem = cc.Problem(range(sum(sizes)), constraints=[cc.MinSize(lows), cc.MaxSize(highs)])
    labels = numbered(problem, np.repeat(range(6), rng.sample(sizes, 6)))
    assert not violations(problem, labels)


def test_functions_that_use_the_package_can_go_to_other_processes():
    assert cloudpickle.loads(cloudpickle.dumps(lambda: cc.Sizes([1])))() == cc.Sizes([1])


def test_a_frame_loses_its_index_and_its_text_but_no_bad_cell():
    frame = pd.DataFrame({"Unnamed: 0": [0, 1], "x": [0.1, 2.0], "species": ["setosa", None]})
    with pytest.warns(cc.Notice, match="left out"):
        assert cc.Problem(frame, 1) == cc.Problem([0.1, 2], 1)
    with pytest.raises(cc.InputError, match="row 1"):
        cc.Problem(pd.DataFrame({"x": [1, 2], "y": ["3", "oops"]}), 1)


def test_labels_and_links_may_be_dataframes():
    links = cc.MustLink(pd.DataFrame({"i": [0], "j": [1]}))
    problem = cc.Problem([0, 1, 9], 2, [links])
    assert links.pairs == ((0, 1),) and cc.verify(problem, pd.DataFrame({"label": list("aab")}))
