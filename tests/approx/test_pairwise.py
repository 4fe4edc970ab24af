"""The methods for links, the PCKM-Mono objective and its exact optimum, against brute force."""

import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage

import ccexact as cc
from ccexact.approx import approximate
from ccexact.approx.pairwise import stages
from ccexact.approx.pairwise.monotonic import (
    non_monotonicity,
    pckm_objective,
    pckm_problem,
    solve_pckm,
)
from ccexact.model.constraints.penalties import SoftCannotLink, SoftMustLink
from ccexact.model.labels import renumbered
from tests.brute import Case, kmeans_cost, obeys, optimum, partitions

METHODS = ["cop-kmeans", "pck-means", "pckm-mono", "3shacc"]


def linked_case(seed, n=7):
    rng = random.Random(seed)
    pairs = rng.sample(list(combinations(range(n), 2)), 5)
    points = [[rng.randrange(6), rng.randrange(6)] for _ in range(n)]
    return Case(points, rng.choice([2, 3]), must=pairs[:2], cannot=pairs[2:])


def broken(case, labels):
    return sum(labels[i] != labels[j] for i, j in case.must) + sum(
        labels[i] == labels[j] for i, j in case.cannot
    )


def preference(x, y):
    """How much x exceeds y, added over the coordinates in which it does."""
    return sum(max(a - b, 0) for a, b in zip(x, y, strict=True))


def slide_objective(case, labels):
    """J as the talk writes it, through the preference function."""
    total = 0
    for x, label in zip(case.points, labels, strict=True):
        mates = [y for y, other in zip(case.points, labels, strict=True) if other == label]
        mean = [Fraction(sum(axis), len(mates)) for axis in zip(*mates, strict=True)]
        total += abs(preference(x, mean) - preference(mean, x))
    return total / case.k + broken(case, labels)


def blobs(scale=1, shift=0):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], 12)
    points = (rng.integers(-9, 10, (36, 2)) + 100 * truth[:, None]).astype(object)
    links = [cc.MustLink([(0, 1), (12, 13), (24, 25)]), cc.CannotLink([(0, 12), (12, 24)])]
    return cc.Problem((points * scale + shift).tolist(), 3, links), truth.tolist()


@pytest.mark.parametrize("name", METHODS)
def test_clear_clusters_are_found_at_any_scale_and_the_seed_fixes_the_result(name):
    settings = {} if name == "3shacc" else {"restarts": 8}
    for problem, truth in (blobs(), blobs(10**30, 10**60)):
        found = approximate(name, problem, seed=3, **settings)
        assert (found.status, found.labels, found.guarantee) == ("done", truth, None)
    problem = linked_case(1).to_problem()
    assert approximate(name, problem, seed=5).labels == approximate(name, problem, seed=5).labels


@pytest.mark.parametrize("name", METHODS)
def test_equal_points_fill_every_cluster_and_other_constraints_are_refused(name):
    for n, k in ((1, 1), (4, 3), (4, 4)):
        assert len(set(approximate(name, cc.Problem([[2, 2]] * n, k)).labels)) == k
    with pytest.raises(cc.InputError, match="cannot take"):
        approximate(name, cc.Problem([0, 1, 2], 2, [cc.Balanced()]))
    with pytest.raises(cc.InputError, match="need more rows"):
        approximate(name, cc.Problem([0, 1], 3))


@pytest.mark.parametrize("seed", range(12))
def test_cop_kmeans_keeps_every_link_or_fails_without_a_claim(seed):
    case = linked_case(seed, 6)
    found = approximate("cop-kmeans", case.to_problem(), seed=seed)
    if found.labels is None:
        assert found.status == "failed" and found.reason.startswith("dead end")
    else:
        assert obeys(case, found.labels) and found.cost >= optimum(case)


def test_a_dead_end_happens_where_a_clustering_exists():
    problem = cc.Problem([0, 5, 6, 1], 2, [cc.CannotLink([(0, 1), (1, 2), (2, 3)])])
    assert {approximate("cop-kmeans", problem, seed=s).status for s in range(20)} == {
        "done",
        "failed",
    }
    assert approximate("cop-kmeans", problem, restarts=20).labels == [0, 1, 0, 1]


def test_pck_means_breaks_a_link_only_if_that_is_cheaper():
    points = [0, 1, 2, 10, 11, 12]
    for rule, pair in ((SoftMustLink, (2, 3)), (SoftCannotLink, (0, 1))):
        found = approximate("pck-means", cc.Problem(points, 2, [rule([pair], 1)]), restarts=4)
        assert (found.labels, found.cost) == ([0, 0, 0, 1, 1, 1], 5)
    hard = cc.Problem(points, 2, [cc.CannotLink([(1, 2)])])
    assert approximate("pck-means", hard, penalty=1, restarts=4).status == "broken"
    assert approximate("pck-means", hard, penalty="1e400").status == "done"


@pytest.mark.parametrize("seed", range(4))
def test_pck_means_reports_its_objective_exactly(seed):
    case = linked_case(seed)
    found = approximate("pck-means", case.to_problem(), seed=seed, penalty="1/3")
    count = broken(case, found.labels)
    assert found.details["links_broken"] == count
    assert found.details["objective"] == kmeans_cost(case.points, found.labels) + Fraction(count, 3)


@pytest.mark.parametrize("seed", range(4))
def test_the_pckm_optimum_is_that_of_the_talk_and_bounds_the_heuristic(seed):
    case = linked_case(seed, 6)
    problem = case.to_problem()
    least = min(slide_objective(case, x) for x in partitions(6) if max(x) + 1 == case.k)
    result = solve_pckm(problem)
    assert (result.status, result.objective) == ("optimal", least)
    assert cc.check(result.certificate, pckm_problem(problem))
    found = approximate("pckm-mono", problem, seed=seed)
    value = slide_objective(case, found.labels)
    assert least <= value == found.details["objective"] == pckm_objective(problem, found.labels)


def test_clusters_may_cost_more_than_all_the_rows_together():
    """Two clusters of 0, 0, ±3 cost 4, and one of all six 3, so that is no ceiling."""
    links = cc.MustLink([(0, 1), (1, 2), (3, 4), (4, 5)])
    problem = cc.Problem([0, 0, 3, 0, 0, -3], 2, [links], "preference")
    for method in ("enumerate", "price"):
        result = cc.solve(problem, method)
        assert (result.status, result.objective) == ("optimal", 4) and cc.check(result.certificate)


def test_the_indices_count_clashes():
    points = [list(x) for x in product(range(3), repeat=2)] + [[1, 1]]
    problem, rng = cc.Problem(points, 3), random.Random(0)
    for _ in range(10):
        labels = [rng.randrange(3) for _ in points]
        clashes = [
            {i, j}
            for i, j in product(range(10), repeat=2)
            if labels[i] > labels[j] and all(np.array(points[i]) <= points[j])
        ]
        found = non_monotonicity(problem, labels, ordinal=True)
        assert (found.pairs * 45, found.rows * 10) == (len(clashes), len(set().union(*clashes)))
    falling = [2 - min(sum(x), 2) for x in points]
    assert non_monotonicity(problem, falling).pairs == 0
    assert non_monotonicity(problem, falling, ordinal=True).pairs > 0


def test_the_dendrogram_is_a_linkage_whose_cut_is_the_answer():
    found = approximate("3shacc", linked_case(2, 15).to_problem())
    linkage = found.details["linkage"]
    assert is_valid_linkage(linkage) and is_monotonic(linkage)
    assert renumbered(fcluster(linkage, found.problem.k, "maxclust")).tolist() == found.labels
    assert found.details["links_broken"] == 0


def test_similarities_keep_the_largest_entries_of_each_column():
    z = np.array([[0, 3, 1], [2, 0, 2], [1, 4, 0]])
    assert stages.similarities(z, 1, False).tolist() == [[0, 0, 0], [1, 0, 1], [0, 1, 0]]
    assert stages.similarities(z, 1, True)[:, 1] == pytest.approx(np.array([1, 0, 3]) / 10**0.5)


def test_a_link_that_kmeans_breaks_weighs_more():
    points = np.repeat(np.arange(15.0), 2)[:, None]
    pairs, joins = np.array([[0, 1], [0, 29], [2, 3], [2, 28]]), np.array([1, 1, 0, 0], bool)
    weights = stages.link_weights(points, pairs, joins, 4, np.random.default_rng(0))
    assert weights.tolist() == [0.2, 1, 1, 0.2]


def test_the_learned_metric_is_no_worse_than_other_feasible_ones():
    rng = np.random.default_rng(0)
    points, pairs, joins = rng.random((24, 3)), np.arange(24).reshape(12, 2), np.arange(12) < 6
    weights, gaps = rng.random(12), points[::2] - points[1::2]

    def spread(metric):
        squares = ((gaps @ metric) * gaps).sum(axis=1)
        return weights[6:] @ np.sqrt(squares[6:] / (weights[:6] @ squares[:6]))

    metric = stages.learn_metric(points, pairs, joins, weights)
    assert np.linalg.eigvalsh(metric).min() > -1e-9
    assert spread(metric) > 0.999 * max(spread(x @ x.T) for x in rng.normal(size=(500, 3, 2)))


def test_the_reconstruction_meets_its_optimality_conditions():
    points = np.random.default_rng(0).random((8, 2))
    squares = stages.learned_squares(points, np.eye(2))
    z = stages.reconstruct(points, squares, 0.3, 0.5, 1000)
    slope = 2 * points @ (points.T @ z - points.T) + z
    assert z.any() and not z.diagonal().any()
    assert np.allclose((slope + 0.3 * squares * np.sign(z))[z != 0], 0, atol=1e-3)
    assert (np.abs(slope) <= 0.3 * squares + 1e-3)[~np.eye(8, dtype=bool)].all()


def test_each_merge_has_the_greatest_affinity():
    rng = np.random.default_rng(0)
    similar, links = rng.random((9, 9)), {(0, 1): 1, (1, 2): -1, (3, 4): -1}
    joins = np.array(list(links.values())) > 0
    linkage = stages.merge(similar, np.zeros((9, 9)), np.array(list(links)), joins)
    clusters = {i: [i] for i in range(9)}

    def affinity(names):
        a, b = (clusters[name] for name in names)
        ab, ba = similar[np.ix_(a, b)], similar[np.ix_(b, a)]
        met = sum(links.get((min(i, j), max(i, j)), 0) for i in a for j in b)
        return (ab @ ba).sum() / len(a) ** 2 + (ba @ ab).sum() / len(b) ** 2 + 1e4 * met

    for name, (a, b, _, _) in enumerate(linkage.tolist(), 9):
        assert (a, b) == max(combinations(clusters, 2), key=affinity)
        clusters[name] = clusters.pop(a) + clusters.pop(b)
