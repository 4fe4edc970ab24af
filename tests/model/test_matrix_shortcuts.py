"""The fast ways to read numbers and to add up products agree with the plain ones."""

import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccexact as cc
from ccexact.model.arrays import dot, from_columns, rational_matrix
from ccexact.model.clustering import cost
from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.decimals import shortest_decimals
from ccexact.model.encoding import to_json
from ccexact.model.matrix import exact_rows
from tests.brute import kmeans_cost


@pytest.mark.parametrize("width", [16, 32, 64])
@given(st.data())
def test_floats_mean_their_shortest_decimals(width, data):
    floats = st.floats(allow_nan=False, allow_infinity=False, width=width)
    array = np.array(data.draw(st.lists(floats, min_size=4, max_size=4)), f"float{width}")
    texts = [[str(x) for x in row] for row in array.reshape(2, 2)]
    assert rational_matrix(array.reshape(2, 2)) == rational_matrix(texts)


@pytest.mark.parametrize(
    "rows", [[[0.1, 1 / 3]], [(2**63 - 1, 1 - 2**63)], [[2**63, 1]], [[2**60 + 1, 0.5]]]
)
def test_lists_keep_every_digit(rows):
    assert rational_matrix(rows)[0] == tuple(Fraction(str(x)) for x in rows[0])


@pytest.mark.parametrize("rows", [[1.0, float("nan")], [True, False], [[1], [1, 2]], [[]]])
def test_bad_lists_are_still_refused(rows):
    with pytest.raises(cc.InputError):
        rational_matrix(rows)


@pytest.mark.parametrize("bits", [1, 26, 27, 52, 63])
def test_dot_does_not_overflow(bits):
    extreme = np.full(1023, -(2**bits))
    mixed = np.random.default_rng(bits).integers(-(2**bits), 2**bits, 1023)
    for a, b in ((extreme, extreme), (~extreme, ~extreme), (mixed, extreme), (mixed, mixed)):
        assert dot(a, b) == sum(x * y for x, y in zip(a.tolist(), b.tolist(), strict=True))


@pytest.mark.parametrize(("bits", "d"), [(40, 1), (62, 1), (40, 2)])
def test_kmeans_cost_of_many_rows(bits, d):
    rng = np.random.default_rng(bits)
    points, labels = rng.integers(1 - 2**bits, 2**bits, (600, d)), rng.integers(0, 30, 600)
    weights = rng.integers(1, 4, 600).tolist()
    found = cost(cc.Problem(points, 30, weights=weights), labels)
    assert found.value == kmeans_cost(points.tolist(), labels.tolist(), weights)


@pytest.mark.parametrize("seed", range(3))
def test_full_precision_floats_mean_what_python_prints(seed):
    rng = np.random.default_rng(seed)
    edges = np.concatenate([10.0 ** np.arange(-8, 18), 2.0 ** np.arange(-25, 55), [0.0]])
    values = np.concatenate(
        [
            rng.normal(size=3000) * 10.0 ** rng.integers(-8, 18, 3000),
            rng.integers(1, 2**20, 1000) / 2.0 ** rng.integers(0, 30, 1000),
            rng.integers(2**40, 2**53, 1000) / 2.0 ** rng.integers(0, 8, 1000),
            rng.integers(1, 10**6, 1000) / 10.0 ** rng.integers(0, 12, 1000),
            *(np.nextafter(edges, toward) for toward in (-np.inf, edges, np.inf)),
        ]
    )
    assert rational_matrix(values) == rational_matrix([repr(x) for x in values.tolist()])


@pytest.mark.parametrize("size", [2, 4, 8])
def test_floats_of_every_exponent_and_with_ties(size):
    rng, kind = np.random.default_rng(size), np.dtype(f"f{size}")
    patterns = np.frombuffer(rng.bytes(4000 * size), kind)
    ties = (rng.integers(1, 2**11, 2000) * 2.0 ** rng.integers(-40, 4, 2000)).astype(kind)
    singles = (rng.normal(size=2000) * 100).astype(np.float32).astype(kind)
    values = np.concatenate([patterns[np.isfinite(patterns)], ties, singles])
    found = zip(*(x.tolist() for x in shortest_decimals(values)), strict=True)
    assert [s * x / Fraction(10) ** p for s, x, p in found] == [Fraction(str(x)) for x in values]


LONG = {
    "doubles": lambda x: x,
    "many scales": lambda x: x * 10.0 ** np.arange(-12, 13, 12),
    "singles": lambda x: (x * [1e-9, 1, 1e9]).astype(np.float32),
    "huge": lambda x: x * 1e25,
    "a common factor": lambda x: np.where(x > 1, x * 1e6, 0) + (x < -1) * 2.5e-20,
    "19 digits": lambda x: [[f"{value:.18e}" for value in row] for row in x],
}


@pytest.mark.parametrize("shape", LONG)
@pytest.mark.parametrize("heaviest", [None, 2**70])
def test_long_decimals_act_as_their_numerators_do(shape, heaviest):
    rng = np.random.default_rng(0)
    data, labels = LONG[shape](rng.normal(size=(700, 3))), np.arange(700) % 3
    weights = heaviest and rng.choice([1, 7, heaviest], 700).tolist()
    texts = [[str(x) for x in row] for row in data]
    lazy, plain = cc.Problem(data, 3, weights=weights), exact_rows(texts, "points", 99)
    rows = [plain[i] for i in range(700)]
    assert cost(lazy, labels).value == kmeans_cost(rows, labels.tolist(), weights)
    masses = (weights or [1] * 700)[1::3]
    center = [sum(np.multiply(x, masses)) / sum(masses) for x in np.array(rows[1::3]).T]
    assert lazy.objective.centers(lazy, labels)[1] == center
    assert lazy.points[5] == rows[5] and lazy.points.take([1, 2]) == plain.take([1, 2])
    assert to_json(lazy.points) == to_json(rows)
    assert isinstance(lazy.points, DecimalMatrix)
    assert pickle.loads(pickle.dumps(lazy.points)) == plain == lazy.points
    assert hash(plain) == hash(lazy.points) and lazy.points.numerators.dtype == object


@pytest.mark.parametrize(("at", "value"), [((3, 40), 0.1), ((9, 9), 0.1), (([1, 2], [2, 1]), -0.1)])
def test_a_long_distance_matrix_is_still_checked(at, value):
    line = np.random.default_rng(0).random(150) * math.tau
    table = np.abs(line[:, None] - line)
    assert isinstance(cc.Problem(table, 2, [], "kmedoids", None, True).points, DecimalMatrix)
    table[at] = value
    with pytest.raises(cc.InputError, match="distances, row"):
        cc.Problem(table, 2, [], "kmedoids", None, True)


@pytest.mark.parametrize("bottom", [1, 2, 8, 3, 1000, 10**18, 10**30, 10**41])
@pytest.mark.parametrize("top", [10**4, 2**52, 2**61])
def test_many_numbers_are_written_as_single_ones_are(top, bottom):
    rng = np.random.default_rng(0)
    tops = rng.integers(-top, top, (40, 3)) // 10 ** rng.integers(0, 19, (40, 3))
    tops[::2] = tops[::2] // 1000 * 1000
    rows = [[Fraction(x, bottom) for x in row] for row in tops.tolist()]
    assert to_json(rational_matrix(rows)) == to_json(rows)


def test_columns_of_several_types_stay_in_arrays():
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=2100), rng.integers(-(2**61), 2**61, 2100), np.full(2100, 0.25)]
    found = from_columns(columns, "points")
    assert isinstance(found, DecimalMatrix)
    assert found == exact_rows(list(zip(*columns, strict=True)), "points", 99)


def test_a_matrix_is_written_and_read_as_its_single_numbers_are():
    rng = random.Random(0)
    for _ in range(300):
        bottom = rng.choice([1, 3, 8, 250, 10**17, 10**40, 2**41])
        size = 10 ** rng.choice([1, 5, 16, 30, 60])
        rows = [[Fraction(rng.randint(-size, size), bottom) for _ in range(2)] for _ in range(3)]
        rows[0][0] = Fraction(rng.choice([0, -70, 2**53]))
        matrix = rational_matrix(rows)
        assert to_json(matrix) == to_json(rows)
        assert rational_matrix(to_json(rows)) == matrix
