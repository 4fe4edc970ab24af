"""Single-swap local search ends in a local optimum, and `worst` in the dearest one."""

from itertools import combinations

import numpy as np
import pytest

import ccexact as cc


@pytest.mark.parametrize("seed", range(12))
def test_against_all_local_optima(seed):
    rng, k, columns = np.random.default_rng(seed), 1 + seed % 3, seed % 2
    points, weights = rng.integers(30, size=(8, 2)), rng.integers(1, 4, 8)
    table = rng.integers(9, size=(8, 7)) if columns else abs(points[:, None] - points).sum(axis=2)
    given = {"precomputed": True, "sites": "columns"} if columns else {"metric": "cityblock"}
    problem = cc.Problem(table if columns else points, k, (), "kmedoids", weights, **given)
    sets = map(frozenset, combinations(range(table.shape[1]), k))
    costs = {x: weights @ table[:, list(x)].min(axis=1) for x in sets}
    local = [x for x in costs if all(costs[y] >= costs[x] for y in costs if len(x - y) == 1)]
    for start in ("random", "worst"):
        found = cc.approximate("single-swap", problem, seed=seed, start=start)
        sites = found.details["center_rows"]
        assert frozenset(sites) in local and found.cost == costs[frozenset(sites)]
        assert found.cost == cc.verify(problem, found, 10**6).cost
    assert found.cost == max(map(costs.get, local))


def test_what_it_refuses():
    problem = cc.Problem(range(60), 10, objective="kmedoids")
    with pytest.raises(cc.InputError, match="at most 100,000 starts"):
        cc.approximate("single-swap", problem, start="worst")
    with pytest.raises(cc.InputError, match="plain sites"):
        cc.approximate("single-swap", problem.replace(sites=cc.Sites("rows", capacity=9)))
