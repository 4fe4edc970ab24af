"""The same values give the same problem, in any container and type and under any print option."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import ccexact as cc
from ccexact.estimator import ExactKMeans
from ccexact.model.arrays import rational_matrix
from ccexact.model.conversion import as_text
from ccexact.model.numbers import exact
from tests.brute import kmeans_cost

# How to draw values, as the digits of a decimal and its exponent, and the types that hold them.
FAMILIES = {
    "small": (lambda r: (r.randint(1, 127), 0), "i1 u1 >i4 u8 f2 f4 f8 g"),
    "three digits": (lambda r: (r.randint(1, 999), r.randint(-4, 1)), "f2 f4 >f8 g"),
    "six digits": (lambda r: (r.randint(1, 10**6), r.randint(-30, 30)), "f4 >f4 f8 g"),
    "fifteen digits": (lambda r: (r.randint(1, 10**15), r.randint(-20, 4)), "f8 g"),
    "timestamps": (lambda r: (17 * 10**17 + r.randint(0, 200), 0), "i8 u8"),
    "unsigned": (lambda r: (2**64 - r.randint(1, 200), 0), "u8"),
}


@pytest.fixture(params=[False, "1.13"])
def print_options(request):
    with np.printoptions(legacy=request.param, precision=2):
        yield


def numpy_fraction(text):
    parts = Fraction(text).as_integer_ratio()
    return Fraction(*(np.int64(x) if x < 2**63 else x for x in parts))


def containers(texts, dtypes):
    """The array of texts in every form that holds the same values."""
    frame = pd.DataFrame if texts.ndim == 2 else pd.Series
    for kind in (str, str.encode, Decimal, Fraction, numpy_fraction):
        cells = np.frompyfunc(kind, 1, 1)(texts)
        yield from (cells, cells.tolist())
        yield from [frame(cells)] * (kind is not str.encode)
    yield from (texts, texts.astype("S"))
    for dtype in dtypes:
        array = texts.astype(dtype)
        scalars = np.frompyfunc(lambda x, array=array: array.dtype.type(x), 1, 1)(texts)
        yield from (array, np.ma.array(array), list(array), scalars, scalars.tolist())
        if array.dtype.isnative:
            yield frame(array)
        if array.dtype.isnative and texts.ndim == 2:
            yield pd.DataFrame({"x": array[:, 0], "y": texts[:, 1].astype(dtypes[-1][-2:])})
            yield from [sparse.coo_array(array)] if dtype != "f2" else []


def drawn(family, seed, shape):
    (draw, dtypes), rng = FAMILIES[family], random.Random(seed)
    texts = ["{}e{}".format(*draw(rng)).removesuffix("e0") for _ in range(np.prod(shape))]
    return np.reshape(texts, shape), dtypes.split()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("print_options")
def test_points(family, seed):
    texts, dtypes = drawn(family, seed, (5, 2))
    wanted = [tuple(map(Fraction, row)) for row in texts.tolist()]
    for given in containers(texts, dtypes):
        points = cc.Problem(given, 2).points
        assert [points[i] for i in range(5)] == wanted, given
        assert {type(x) for x in points.numerators.ravel().tolist()} == {int}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.usefixtures("print_options")
def test_weights_loads_penalties_and_radii(family):
    def problem(values, one):
        links = cc.SoftMustLink([(0, 1), (0, 2), (1, 2)], values)
        rules = [cc.MaxLoad(values, one), links, cc.MaxRadius(one), cc.Prior([0, 0, 1], one)]
        return cc.Problem(values, np.uint8(2), rules, weights=values)

    texts, dtypes = drawn(family, 0, (3,))
    wanted = list(map(Fraction, texts.tolist()))
    for given in containers(texts, dtypes):
        found = problem(given, (given.to_numpy() if hasattr(given, "iloc") else given)[0])
        assert found == problem(wanted, wanted[0]), given
        assert {type(x.numerator) for x in found.constraints[0].loads} == {int}


@pytest.mark.parametrize("family", ["three digits", "timestamps", "unsigned"])
@pytest.mark.usefixtures("print_options")
def test_the_estimator(family):
    texts, dtypes = drawn(family, 1, (4, 2))
    rows = [list(map(Fraction, row)) for row in texts.tolist()]
    optimum = min(kmeans_cost(rows, [0, i & 1, i >> 1 & 1, i >> 2]) for i in range(1, 8))
    for given in containers(texts, dtypes):
        model = ExactKMeans(2, method="enumerate").fit(given)
        assert model.objective_ == optimum, given
        assert model.predict(given).tolist() == model.labels_.tolist()


@pytest.mark.parametrize(
    ("points", "optimum"),
    [
        ([*map(Fraction, np.array([0, 1, 10, 11, 750])), 0.1 + 0.2], 122.632),
        (1e17 + np.array([16.0, 32, 160, 176]), 250),
    ],
)
@pytest.mark.usefixtures("print_options")
def test_optima_that_a_careless_reading_changes(points, optimum):
    assert float(cc.solve(cc.Problem(points, 2)).objective) == pytest.approx(optimum)


@pytest.mark.usefixtures("print_options")
def test_a_claimed_cost_keeps_its_digits():
    problem = cc.Problem([0, 1, 1], 1)
    assert cc.verify(problem, [0, 0, 0], claimed_cost=np.float64(2 / 3)).claimed_cost_matches
    assert exact(np.array(np.float32(0.1))) == Fraction(1, 10)


@pytest.mark.usefixtures("print_options")
def test_short_floats_mean_their_shortest_decimals():
    rng = np.random.default_rng(0)
    singles = rng.normal(size=20_000) * 10.0 ** rng.integers(-16, 9, 20_000)
    for array in (np.arange(0x7C00, dtype="u2").view("f2"), singles.astype("f4")):
        with np.printoptions(legacy=False):
            texts = list(map(str, array))
        assert rational_matrix(array) == rational_matrix(texts)
        assert rational_matrix(list(map(as_text, array))) == rational_matrix(texts)


def test_a_huge_sparse_matrix_is_refused():
    with pytest.raises(cc.InputError, match="cells"):
        cc.Problem(sparse.coo_array((10**6, 10**6)), 2)


@pytest.mark.parametrize("number", ["1e-1000", "1e1000", Fraction(1, 3**5000)], ids=range(3))
def test_check_reads_whatever_solve_writes(number, tmp_path):
    rules = [cc.MaxLoad([number, 0, 0], number), cc.SoftMustLink([(0, 1)], number)]
    for problem in (
        cc.Problem([number, 2, 3], 2),
        cc.Problem([0, 2, 3], 2, rules, cc.Mahalanobis([[number]]), weights=[1, number, 1]),
    ):
        cc.write_certificate(tmp_path / "proof.json", cc.solve(problem).certificate)
        assert cc.check(cc.read_certificate(tmp_path / "proof.json"), problem).valid
