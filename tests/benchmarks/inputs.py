"""The generated inputs of the benchmarks, all from fixed seeds."""

import random
from fractions import Fraction

import numpy as np

import ccexact as cc
from tests.benchmarks.pages import ROOT


def iris():
    return cc.read_table(ROOT / "instances" / "iris.csv").points()


def sklearn_blobs(n, d, k, deviation):
    from sklearn.datasets import make_blobs

    return make_blobs(n, d, centers=k, cluster_std=deviation, random_state=0)[0]


def five_blobs(rng, n, d, spread):
    centers = spread * rng.normal(size=(5, d))
    return (centers[rng.integers(5, size=n)] + rng.normal(size=(n, d))).round(4)


def ten_planar_blobs(n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 2)) + rng.uniform(0, 20, (10, 2))[rng.integers(10, size=n)]


def unit_square(n):
    return np.random.default_rng(0).random((n, 2))


def integer_square(n):
    rng = random.Random(0)
    return [[rng.randint(1, 1000), rng.randint(1, 1000)] for _ in range(n)]


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape).round(6)


def sixty_flowers():
    """Twenty rows of each species of Iris, and lists of constraints for them by their titles."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([50 * s + np.sort(rng.choice(50, 20, replace=False)) for s in range(3)])
    loads = rng.integers(1, 10, 60)
    noisy = np.where(rng.random(60) < 0.3, rng.integers(0, 3, 60), rows // 50)
    pairs = [rng.choice(60, 2, replace=False) for _ in range(60)]
    third = Fraction(int(loads.sum()), 3)
    return iris().take(rows), {
        "load at most 1.02 of a third": [cc.MaxLoad(loads, third * Fraction("1.02"))],
        "loads at least 0.6, 0.9, 1.3 of a third": [
            cc.MinLoad(loads, [third * Fraction(x) for x in ("0.6", "0.9", "1.3")])
        ],
        "60 noisy soft links at 1": [
            cc.SoftMustLink([(i, j) for i, j in pairs if noisy[i] == noisy[j]], 1),
            cc.SoftCannotLink([(i, j) for i, j in pairs if noisy[i] != noisy[j]], 1),
        ],
        "5 outliers": [cc.Outliers(5)],
    }


def first_rows(problem, count):
    """A fair problem on its first rows, with the shares among those."""
    [fair] = problem.constraints
    rows, fair = problem.points.take(range(count)), cc.Fair(fair.colors[:count], fair.delta)
    return cc.Problem(rows, problem.k, [fair], problem.objective, sites=problem.sites and "rows")


def facilities(heaviest, n=1000, m=100):
    """Uniform clients and sites. With loads up to `heaviest`, the sites hold four times those."""
    rng = np.random.default_rng(0)
    clients, places = rng.integers(0, 1000, (n, 2)), rng.integers(0, 1000, (m, 2))
    fees, fields = rng.integers(1000, 3000, m) * n // (10 * m), {}
    if heaviest:
        share = (heaviest + 1) * n // m
        fields["capacity"] = rng.integers(share, 3 * share + 1, m)
        fields["loads"] = rng.integers(1, heaviest + 1, n)
    sites = cc.Sites(places, opening_cost=fees, **fields)
    return cc.Problem(clients, objective="kmedoids", sites=sites)


def sample(name, n, d):
    """One of the data sets on which local search is measured."""
    from sklearn import datasets

    rng = np.random.default_rng(1)
    if name == "digits":
        return datasets.load_digits().data[:n]
    if name == "pixels":
        return rng.choice(datasets.load_sample_image("china.jpg").reshape(-1, 3), n, False) * 1.0
    if name == "towns":
        sizes = rng.multinomial(n, rng.dirichlet(np.ones(60)))
        return datasets.make_blobs(sizes, d, center_box=(0, 80), random_state=1)[0]
    if name == "classes":
        shape = {"n_informative": d // 2, "n_classes": 8, "class_sep": 2, "random_state": 1}
        return datasets.make_classification(n, d, **shape)[0]
    return datasets.make_low_rank_matrix(n, d, random_state=1).astype(np.float32)
