"""Good clusterings for any problem, with or without sites. This is the package's entry point.

The searches are imported only when they run, since Numba takes long to load.
"""

import threading
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ccexact.checker.node import Node
from ccexact.model.cluster_types import cluster_counts
from ccexact.model.labels import Labels
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.solvers.engine.executors import one_blas_thread
from ccexact.solvers.engine.search import Search

if TYPE_CHECKING:
    from ccexact.solvers.heuristics.local_search import LocalSearch

# With k free, at most this many counts are tried.
MAX_COUNTS = 12
# Up to this n·k, those within `REACH` of the best clustering's are among them.
MAX_CELLS, REACH = 100_000, 2
# Among so few rows, the exact methods find a clustering at once.
FEW_ROWS = 24
# `improve` doubles the effort up to the most, or until so many rounds in a row gain under a share.
MAX_EFFORT, IDLE, GAIN = 32, 3, Fraction(1, 10**5)
# On large inputs the most is this over n·k·d, but no less than 2.
WORK = 5 * 10**8


def offer_start(search: Search, start: Labels) -> None:
    """With sites, `start` may number the rows' sites, or only their clusters."""
    if search.problem.sites:
        from ccexact.solvers.sites.openings import offer_clusters

        offer_clusters(search, start)
    else:
        search.offer(start)


def good_clustering(search: Search, effort: int = 1) -> None:
    """Offer a clustering early, and then better ones, with about the work of ten runs of Lloyd.

    The work is about linear in `effort`. What was spent on this search before counts towards it.
    """
    if search.best and search.finished:
        return
    if search.problem.sites:
        from ccexact.solvers.sites.openings import openings_of

        openings_of(search, Node(search.problem))
        return
    _try_counts(search, effort)
    if search.best is None and search.problem.n > FEW_ROWS and "stricter" not in search.memo:
        search.memo["stricter"] = True
        _try_stricter(search)


def _try_stricter(search: Search) -> None:
    from ccexact.solvers.heuristics.stricter import boxes, stricter

    for k in _counts(search.problem)[:1] if search.problem.named("monotonic") else ():
        search.offer(boxes(search.problem, k))
    if not (search.best or search.finished) and (problem := stricter(search.problem)):
        _try_counts(other := Search(problem, seed=search.seed, jobs=search.jobs), 1)
        if other.best:
            search.offer(other.best.labels)


def _try_counts(search: Search, effort: int) -> None:
    problem, counts = search.problem, _counts(search.problem)
    with _threads(search):
        # With k free, more clusters are usually cheaper, unless they leave no room to choose.
        for turn in range(MAX_COUNTS):
            if search.best:
                now = int(search.best.labels.max()) + 1
                reach = REACH if problem.n * now <= MAX_CELLS else 0
                k = min(counts, key=lambda k: abs(k - now), default=0)
                if search.finished or abs(k - now) > reach:
                    return
            else:
                counts = counts[turn * len(counts) // (4 * MAX_COUNTS) :]
                k = max(counts, default=0)
            if not k:
                return
            counts.remove(k)
            local_search(search, k).run(effort)


def _counts(problem: Problem) -> list[int]:
    """The numbers of clusters, from the largest, for which the limits can hold in total."""
    counts = list(cluster_counts(problem)[::-1])
    if len(counts) > 1:
        for limit in problem.cluster_types[0].limits:
            values = sorted(limit.values)
            spared = sum(max(x, 0) for x in values[len(values) - problem.outliers :])
            total = sum(values) - spared
            if limit.cap < 0:
                # What one row has beyond a whole cluster's need helps no other cluster.
                total = max(total, sum(max(x, limit.cap) for x in values if x < 0))
            counts = [k for k in counts if total <= k * limit.cap]
    return counts


def improve(search: Search) -> None:
    """Go on from the best clustering, until more effort brings nothing or the most is spent.

    With sites, more effort brings nothing.
    """
    problem = search.problem
    if problem.sites or search.memo.get("improved", False) is search.best:
        return
    if (best := search.best) and not search.finished:
        with _threads(search):
            local_search(search, int(np.max(best.labels)) + 1).suggest(best.labels)
    # Under loads, gains come in rare leaps.
    patience = IDLE + 2 * any(ctype.limits for ctype in problem.cluster_types)
    work = problem.n * (8 + (0 if problem.precomputed else problem.d)) * (problem.k or 1)
    effort, idle = 2, 0
    while (
        effort <= min(max(WORK // work, 2), MAX_EFFORT) and idle < patience and not search.finished
    ):
        before = search.best
        good_clustering(search, effort)
        now = search.best
        moved = now and (not before or now.cost.high < before.cost.high * (1 - GAIN))
        effort, idle = 2 * effort, 0 if moved else idle + 1
    search.memo["improved"] = search.best


def suggest(search: Search, labels: Array, k: int) -> None:
    """Descend from labels, which may break the constraints. Any thread may call this."""
    local_search(search, k, threading.get_ident()).suggest(labels)


def local_search(search: Search, k: int, thread: int | None = None) -> "LocalSearch":
    """The local search for k clusters that all methods share, or else a thread's own."""
    from ccexact.solvers.heuristics.local_search import LocalSearch

    if (key := f"local search {k} {thread}") not in search.memo:
        search.memo[key] = LocalSearch(search, k)
    found: LocalSearch = search.memo[key]
    return found


def _threads(search: Search) -> AbstractContextManager[None]:
    """Only products of wide points gain from the threads of BLAS."""
    from ccexact.solvers.heuristics.space import WIDE

    return nullcontext() if search.problem.d < WIDE or search.jobs > 1 else one_blas_thread()
