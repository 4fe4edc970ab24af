"""The guarantees of the algorithms for large data, against exact optima and in bad orders."""

import math
import random
import tracemalloc
from fractions import Fraction
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

import ccexact as cc
from ccexact.approx import approximate, approximate_stream
from ccexact.approx.streaming.kernels import distance_table, local_search
from tests.brute import Case, optimum
from tests.meanings import square

STREAMING = ["doubling", "doubling-random", "small-space"]
# What holds in each single run.
RATIOS = {"gonzalez": 2, "doubling": 8, "doubling-random": Fraction("8.61")}


def orders(seed, n):
    """Ties, duplicates or widely different scales: shuffled, growing, and shrinking."""
    rng = random.Random(seed)
    values = [[0, 1], range(4), range(100), [3**i for i in range(12)]][seed % 4]
    points = [[rng.choice(values) for _ in range(1 + seed % 3)] for _ in range(n)]
    return [points, sorted(points, key=sum), sorted(points, key=sum, reverse=True)]


def radius(points, centers):
    return max(min(square(x, c) for c in centers) for x in points)


def best_medoids(points, k, weights=None):
    table = np.linalg.norm(np.array(points, float)[:, None] - points, axis=2)
    weights = np.ones(len(points)) if weights is None else weights
    return min(table[list(c)].min(axis=0) @ weights for c in combinations(range(len(points)), k))


@pytest.mark.parametrize("objective", ["kcenter", "diameter"])
@pytest.mark.parametrize("seed", range(8))
def test_k_center_ratios_and_witnesses_hold(objective, seed):
    k, streams = 1 + seed % 3, orders(seed, 7)
    best = optimum(Case(streams[0], k, objective={"type": objective}))
    for points in streams:
        for name, ratio in RATIOS.items():
            found = approximate(name, cc.Problem(points, k, objective=objective), seed=seed)
            proved, witness = found.details["ratio_at_most"], found.details["witness"]
            assert found.status == "done" and proved <= ratio + 1e-12
            assert found.cost_bounds.low <= proved * best * (1 + 1e-12)
            assert len(set(witness)) == k + 1 or best == 0
            least = found.details["witness_separation"] ** 2
            assert all(square(points[i], points[j]) >= least for i, j in combinations(witness, 2))


@pytest.mark.parametrize("name", ["doubling", "doubling-random"])
@pytest.mark.parametrize("seed", range(8))
def test_a_stream_agrees_with_the_table_however_it_is_cut_scaled_or_shifted(name, seed):
    for points in orders(seed, 30):
        whole = approximate(name, cc.Problem(points, 3, objective="kcenter"), seed=seed).details
        array = np.array(points)
        for chunks in (
            [[x] for x in points],
            np.array_split(array / 10, 4),
            (array / 100).astype(np.float32),
            [[], array + 2**60],
            [[[Fraction(x, 7 * 10**200) for x in row] for row in points]],
        ):
            found = approximate_stream(name, chunks, 3, seed=seed)
            rows = found.details["center_rows"]
            assert found.details["witness"] == whole["witness"]
            assert rows == whole["center_rows"][: len(rows)]
        exact = np.array(chunks[0]).tolist()
        assert radius(exact, found.centers) <= found.details["radius_at_most"] ** 2


def test_a_row_just_beyond_reach_opens_a_centre():
    """After 0 and 1 the reach is 4, and doubles cannot tell these last rows apart."""
    for last, witness in ((4, [0, 1]), (4 + Fraction(1, 10**30), [0, 2])):
        found = approximate_stream("doubling", [[[0], [1], [last]]], 1)
        assert found.details["witness"] == witness


def test_the_random_scale_defeats_an_order_that_is_bad_for_doubling():
    points = [[0], [1], [Fraction(41, 10)], [Fraction(-41, 10)]]
    ratios = [
        approximate_stream("doubling-random", [points], 1, seed=seed).details["radius_at_most"]
        / Fraction(41, 10)
        for seed in range(200)
    ]
    assert len(set(ratios)) > 190 and fmean(ratios) < 2 * math.e


@pytest.mark.parametrize("name", ["gonzalez", *STREAMING])
def test_fewer_than_k_plus_one_distinct_points_cost_nothing(name):
    for points, k in (([[1, 2]], 1), ([[1, 2]] * 5, 3), ([[1, 2], [3, 4]] * 4, 2)):
        objective = "kmedoids" if name == "small-space" else "kcenter"
        found = approximate(name, cc.Problem(points, k, objective=objective))
        assert (found.status, found.cost) == ("done", 0) and found.guarantee
        if name in STREAMING:
            centers = approximate_stream(name, [points], k).centers
            assert sorted(centers) == sorted(set(map(tuple, points)))


@pytest.mark.parametrize("name", ["gonzalez", *STREAMING])
def test_given_distances_carry_the_guarantee_only_if_they_are_a_metric(name):
    objective = "kmedoids" if name == "small-space" else "kcenter"
    for far in (2, 3):
        table = [[0, 1, far], [1, 0, 1], [far, 1, 0]]
        found = approximate(name, cc.Problem(table, 1, objective=objective, precomputed=True))
        assert found.cost is not None and (found.guarantee is None) == (far == 3)
    with pytest.raises(cc.InputError, match="cannot take"):
        approximate(name, cc.Problem([0, 1], 2, [cc.Balanced()], objective))


@pytest.mark.parametrize("seed", range(8))
def test_local_search_leaves_no_good_swap_and_meets_its_bicriteria_bound(seed):
    rng, points = np.random.default_rng(seed), np.array(orders(seed, 12)[0], float)
    table, weights = distance_table(points), rng.integers(1, 50, 12).astype(float)
    assert np.allclose(table, np.linalg.norm(points[:, None] - points, axis=2))
    for count, ratio in ((1, None), (2, 5), (4, 3)):
        medians, loads, cost = local_search(table, weights, rng.random(count), 0.01)
        assert loads.sum() == weights.sum()
        assert cost == pytest.approx(table[medians].min(axis=0) @ weights)
        for out in range(len(medians)):
            for new in range(12):
                assert table[[*np.delete(medians, out), new]].min(axis=0) @ weights >= 0.99 * cost
        assert ratio is None or 0.98 * cost <= ratio * best_medoids(points, 2, weights)


@pytest.mark.parametrize("seed", range(1, 5))
def test_every_form_of_small_space_is_far_inside_its_guarantee(seed):
    streams = orders(seed, 40)
    best = best_medoids(streams[0], 2)
    for points in streams:
        problem = cc.Problem(points, 2, objective="kmedoids")
        for form, levels in (("two-level", 2), ("recursive", 4), ("streaming", 4)):
            found = approximate("small-space", problem, seed=seed, form=form, piece=8)
            assert found.status == "done" and 2 <= found.details["levels"] <= levels
            assert found.cost_bounds.low <= 2 * best + 1e-9 and found.guarantee.ratio > 80
        chunks = np.array_split(np.array(points), 7)
        stream = approximate_stream("small-space", chunks, 2, seed=seed, piece=8)
        rows = stream.details["center_rows"]
        assert stream.centers == [tuple(points[row]) for row in rows]
        assert rows == found.details["center_rows"][: len(rows)]


def test_weights_survive_the_levels():
    points = [[0]] * 3 + [[100]] * 50 + [[1], [2], [3], [4], [5]]
    assert approximate_stream("small-space", [points], 1, piece=4).centers == [(100,)]
    heavy = cc.Problem(range(20), 1, objective="kmedoids", weights=[1] * 19 + [1000])
    assert approximate("small-space", heavy, piece=4).details["center_rows"] == [19]


def test_small_space_claims_nothing_where_doubles_blur_the_clusters():
    found = approximate_stream("small-space", [np.arange(9)[:, None] + 2**60], 2)
    assert found.guarantee is None and "double precision" in found.reason


@pytest.mark.parametrize("name", ["doubling", "small-space"])
def test_a_stream_is_not_held(name):
    def peak(count):
        rng = np.random.default_rng(0)
        tracemalloc.start()
        settings = {"piece": 128} if name == "small-space" else {}
        approximate_stream(name, (rng.random((500, 20)) for _ in range(count)), 2, **settings)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(1)
    assert peak(40) < 40 * 500 * 20 * 8 / 4


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([], "no rows"),
        ("points.csv", "iterable of tables"),
        ([[1, 2], [3, 4]], "chunk 0 must be a table"),
        ([[[1, 2]], [[1, 2, 3]]], "chunk 1: 3 columns"),
        ([[[1, 2], [3]]], "chunk 0, row 1"),
        ([np.ones((3, 1)), np.array([[1], [np.nan]])], "row 4 of the stream"),
        ([[[10**200]]], "1e150"),
    ],
)
def test_a_bad_stream_is_refused(chunks, cause):
    with pytest.raises(cc.InputError, match=cause):
        approximate_stream("doubling", chunks, 2)


@pytest.mark.parametrize("dtype", [int, float])
def test_a_stream_of_frames_leaves_out_a_column_of_ids(dtype):
    import pandas as pd

    points = np.random.default_rng(0).integers(0, 100, (40, 2)).astype(dtype)
    frame = pd.DataFrame({"id": 1000 + 7 * np.arange(40), "x": points[:, 0], "y": points[:, 1]})
    with pytest.warns(cc.Notice, match="names the rows") as notices:
        found = cc.approximate_stream("doubling", [frame[:20], frame[20:]], 3)
    assert len(notices) == 1
    assert found.centers == cc.approximate_stream("doubling", [points], 3).centers
    with pytest.raises(cc.InputError, match="chunk 1: 3 columns"):
        cc.approximate_stream("doubling", [frame[["x", "y"]], frame], 3)


@pytest.mark.parametrize("name", ["doubling", "small-space"])
def test_long_decimals_give_what_their_numerators_give(name):
    points = np.random.default_rng(0).normal(size=(1100, 2))
    # Rows that are as far from one centre as from another.
    points[::2] = np.round(points[::2])
    lazy = cc.Problem(points, 9, objective="kmedoids" if name == "small-space" else "kcenter")
    plain = lazy.replace(points=lazy.points.take(slice(None)))
    assert type(lazy.points) is not type(plain.points)
    assert approximate(name, lazy).labels == approximate(name, plain).labels
    ours, theirs = (approximate_stream(name, [x.points], 9) for x in (lazy, plain))
    assert ours.centers == theirs.centers
