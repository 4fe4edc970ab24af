"""One tree on one and two Dask workers, and on more by simulation.

python -m tests.benchmarks.cluster
"""

import heapq
import time
from unittest.mock import patch

import numpy as np
from distributed import LocalCluster

import ccexact as cc
from ccexact.checker.tree import evaluate
from ccexact.solvers.engine.tree import _Tree
from tests.benchmarks.harness import write_table


def timed(problem, **options):
    start = time.perf_counter()
    result = cc.solve(problem, **options)
    assert result.status == "optimal"
    return result.nodes, time.perf_counter() - start


def recorded(problem):
    """One job's run, and for each node in its order the seconds to bound it and to check it."""
    times, visit = {}, _Tree._visit

    def timed_visit(tree, explore, inherited, vertex, node, warm):
        start = time.perf_counter()
        visit(tree, explore, inherited, vertex, node, warm)
        middle = time.perf_counter()
        evaluate(node, dict(vertex.leaf))
        times[node.path] = middle - start, time.perf_counter() - middle

    with patch.object(_Tree, "_visit", timed_visit):
        nodes, seconds = timed(problem, jobs=1)
    return nodes, seconds - sum(check for _, check in times.values()), times


def simulated(times, workers, checkers):
    """A node waits for its parent, then for a worker, and then for a core that checks its leaf."""
    free, cores, end = [0.0] * workers, [0.0] * checkers, times[()][0]
    order = {path: place for place, path in enumerate(times)}
    ready = [(end, order[path], path) for path in times if len(path) == 1]
    while ready:
        start, _, path = heapq.heappop(ready)
        bounded = max(start, free[0]) + times[path][0]
        heapq.heapreplace(free, bounded)
        checked = max(bounded, cores[0]) + times[path][1]
        heapq.heapreplace(cores, checked)
        end = max(end, checked)
        for child in times:
            if child and child[:-1] == path:
                heapq.heappush(ready, (checked, order[child], child))
    return end


def on_dask(problem, workers):
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **local) as cluster:
        return timed(problem, scheduler=cluster.scheduler_address)


def main():
    points = np.random.default_rng(0).integers(100, size=(230, 12))
    timed(cc.Problem(points[:40], 3, objective="kmedoids"))
    problem = cc.Problem(points, 10, objective="kmedoids", metric="cityblock")
    nodes, alone, times = recorded(problem)
    assert len(times) >= 100
    runs = {"None, one job": (nodes, alone)}
    runs |= {f"{count} on Dask": on_dask(problem, count) for count in (1, 2)}
    before = alone - sum(seconds for seconds, _ in times.values())
    runs |= {f"{n}, simulated": (nodes, before + simulated(times, n, 2)) for n in (2, 64)}
    table = [[name, count, f"{s:.1f}", f"{alone / s:.1f}"] for name, (count, s) in runs.items()]
    write_table("cluster.md", "workers", ["Workers", "Nodes", "Seconds", "Speed-up"], table)


if __name__ == "__main__":
    main()
