"""Good clusterings for any objective and any constraints. This is the package's entry point."""

import numpy as np

from ccexact.model.cluster_types import cluster_counts
from ccexact.solvers.engine.executors import one_blas_thread
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.local_search import LocalSearch

# With k free, more clusters are usually cheaper, so this many of the largest counts are tried.
COUNTS = 4
# Once there is a clustering, further counts are tried only up to this n·k.
MAX_CELLS = 100_000
# `improve` doubles the effort from the first number to the second, while that brings something.
FIRST_EFFORT, LAST_EFFORT = 4, 32


def good_clustering(search: Search, effort: int = 1) -> None:
    """Offer a clustering early, and then better ones, with about the work of ten runs of Lloyd.

    The work is about linear in `effort`. What was spent on this search before counts towards it.
    """
    with one_blas_thread():
        for turn, k in enumerate(cluster_counts(search.problem)[::-1][:COUNTS]):
            if search.best and (search.finished or (turn and search.problem.n * k > MAX_CELLS)):
                return
            local_search(search, k).run(effort)


def improve(search: Search) -> None:
    """Go on from the best clustering, until more effort brings nothing or the most is spent."""
    if "improved" in search.memo and search.memo["improved"] is search.best:
        return
    if (best := search.best) and not search.finished:
        with one_blas_thread():
            local_search(search, int(np.max(best.labels)) + 1).suggest(best.labels)
    good_clustering(search)
    effort = FIRST_EFFORT
    while effort <= LAST_EFFORT and not search.finished:
        before = search.best
        good_clustering(search, effort)
        if search.best is before and effort > FIRST_EFFORT:
            break
        effort *= 2
    search.memo["improved"] = search.best


def local_search(search: Search, k: int) -> LocalSearch:
    """The one local search for k clusters that all methods of this search share."""
    if (key := f"local search {k}") not in search.memo:
        search.memo[key] = LocalSearch(search, k)
    found: LocalSearch = search.memo[key]
    return found
