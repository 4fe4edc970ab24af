"""Local search beside three popular heuristics. Writes docs/benchmarks/heuristics.md.

python -m tests.benchmarks.heuristics [--only means sizes medoids]
"""

import argparse
import time

import numpy as np
from sklearn import datasets
from threadpoolctl import threadpool_limits

import ccexact as cc
from tests.benchmarks.harness import isolated, write_table

HEADER = ["Data", "Rows", "Columns", "k", "Peer s", "To its cost s", "Ratio", "Final cost", "End s"]
# Our search ends by itself, or after twice the peer's time, or these seconds if they are more.
SECONDS = 3
ROWS = {
    "means": [
        ("digits", 1797, 64, 3),
        ("digits", 1797, 64, 10),
        ("digits", 1797, 64, 50),
        ("towns", 2000, 2, 50),
        ("pixels", 100_000, 3, 3),
        ("pixels", 100_000, 3, 10),
        ("pixels", 100_000, 3, 50),
        ("classes", 30_000, 32, 3),
        ("classes", 30_000, 32, 50),
        ("low rank", 5000, 512, 10),
    ],
    "sizes": [
        ("digits", 1797, 64, 10),
        ("towns", 2000, 2, 50),
        ("pixels", 20_000, 3, 3),
        ("low rank", 2000, 512, 3),
    ],
    "medoids": [
        ("digits", 1797, 64, 10),
        ("digits", 1797, 64, 50),
        ("towns", 2000, 2, 50),
        ("pixels", 10_000, 3, 3),
        ("pixels", 10_000, 3, 50),
        ("classes", 5000, 32, 10),
        ("low rank", 2000, 512, 3),
    ],
}


def points(name, n, d):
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


def size_bounds(n, k):
    return 9 * n // (10 * k), -(-9 * n // (8 * k))


def peer(part, x, k):
    """Its labels."""
    if part == "means":
        from sklearn.cluster import KMeans

        return KMeans(k, n_init=10, random_state=0).fit_predict(x)
    if part == "sizes":
        from k_means_constrained import KMeansConstrained

        return KMeansConstrained(k, *size_bounds(len(x), k), random_state=0).fit_predict(x)
    from kmedoids import fasterpam
    from sklearn.metrics import pairwise_distances

    return fasterpam(pairwise_distances(x), k, random_state=0, n_cpu=1).labels.astype(int)


def problem_of(part, x, k):
    low, high = size_bounds(len(x), k)
    rules = [cc.MinSize(low), cc.MaxSize(high)] if part == "sizes" else []
    return cc.Problem(x, k, rules, "kmedoids" if part == "medoids" else "kmeans")


def run_peer(part, x, k):
    peer(part, x[:100], 2)
    with threadpool_limits(1):
        start = time.perf_counter()
        labels = peer(part, x, k)
        return labels, time.perf_counter() - start


def run_ours(part, x, k, limit):
    """The seconds and cost of each better clustering, and then of the end."""
    from ccexact.solvers.engine.search import Search
    from ccexact.solvers.heuristics.start import good_clustering, improve

    with threadpool_limits(1):
        start = time.monotonic()
        search = Search(problem_of(part, x, k))
        with search.running(limit):
            good_clustering(search)
            improve(search)
    history = search.result("heuristic").history
    return [(p.seconds + search.started - start, p.upper_bound) for p in history]


def row(part, name, n, d, k):
    from ccexact.model.clustering import cost, numbered

    x = points(name, n, d)
    # OR-Tools and HiGHS cannot always share a process.
    (labels, seconds), _ = isolated(run_peer, part, x, k)
    problem = problem_of(part, x, k)
    theirs = cost(problem, numbered(problem, labels)).high
    run_ours(part, x[:1500], 3, 0.3)
    history = run_ours(part, x, k, max(2 * seconds, SECONDS))
    reached = min((t for t, ours in history if ours <= theirs), default=None)
    end, ours = history[-1]
    times = [f"{reached:.2f}", f"{reached / seconds:.2f}"] if reached else ["never", "–"]
    final = f"{float(ours / theirs - 1):+.3%}"
    return [name, f"{n:,}", d, k, f"{seconds:.2f}", *times, final, f"{end:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    for part in parser.parse_args().only:
        write_table("heuristics.md", part, HEADER, [row(part, *case) for case in ROWS[part]])


if __name__ == "__main__":
    main()
