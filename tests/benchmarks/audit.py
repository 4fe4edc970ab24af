"""The audit's speed, and the bad inputs that it finds: python -m tests.benchmarks.audit [known]"""

import sys
import tempfile
import time

import numpy as np

import ccexact as cc
from ccexact.audit import Builtin, audit, audit_relaxation, random_distances, random_points
from ccexact.audit.ratios import ratio_text
from tests.benchmarks.harness import PAGES, isolated, write_table

EXAMPLES = PAGES.parent / "examples"
PEERS = [
    ("scikit-learn KMeans", "sklearn_kmeans.py", 8, []),
    ("k-means-constrained", "constrained_kmeans.py", 6, [cc.MinSize(2), cc.MaxSize(2)]),
]
# A name, the algorithm or None for the LP, the objective, k, the number of sites, and the target.
KNOWN = [
    ("Farthest-first", "gonzalez", "kcenter", 2, None, "1.99"),
    (
        "Single swaps, worst start",
        Builtin("single-swap", {"start": "worst"}),
        "kmedoids",
        3,
        6,
        "2.5",
    ),
    ("The LP of k-median", None, "kmedoids", 2, 4, "1.3"),
]


def known(name, algorithm, objective, k, sites, target, seed):
    table = random_distances(8, sites, seed)
    problem = cc.Problem(table, k, (), objective, precomputed=True, sites=sites and "columns")
    settings = {"ratio": target, "seed": seed, "search": True, "search_first": True}
    settings |= {"search_time": 120, "search_steps": 10**6}
    if algorithm:
        found = audit(algorithm, problem, trials=1, **settings)
        worst = found.worst_ratio
    else:
        found = audit_relaxation(problem, **settings)
        worst = found.worst.low
    size = "none"
    if small := found.counterexample:
        shrunk = small.instance.problem
        assert cc.check(small.optimum.certificate, shrunk)
        size = f"{shrunk.n} × {shrunk.d}, ratio {small.worst.low if algorithm else small.low}"
    return [name, k, target, ratio_text(worst), size, round(found.seconds, 1)]


def speed(jobs, store):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 100, (50, 12, 2)).round(2)
    problems = [cc.Problem(x, constraints=[cc.Sizes([4, 4, 4])]) for x in points]

    def shuffle(problem, seed):
        return np.random.default_rng(seed).permutation(problem.n) % problem.k

    started = time.perf_counter()
    found = audit(shuffle, problems, ratio=3, trials=20, jobs=jobs, store=store)
    assert found.held + found.violated == found.trials == 1000
    return [jobs, found.resumed_runs, found.held, f"{time.perf_counter() - started:.1f}"]


def faults(name, file, n, rules):
    algorithm = f"{EXAMPLES / file}:fit"
    problems = [cc.Problem(random_points(n, 2, seed), 3, rules) for seed in range(200)]
    sampled = audit(algorithm, problems, trials=1)
    searched = audit(algorithm, problems[0], search=True)
    small = searched.counterexample
    return [
        name,
        n,
        f"{sampled.violated} of {sampled.trials}",
        ratio_text(sampled.worst_ratio),
        ratio_text(searched.worst_ratio),
        small.instance.problem.n if small else "none",
        f"{searched.seconds:.1f}",
    ]


def main():
    searches = ([isolated(known, *x, seed)[0] for seed in range(3)] for x in KNOWN)
    header = ["Search", "k", "Target", "Ratio found", "Shrunk matrix", "Seconds"]
    write_table("audit.md", "known", header, [max(x, key=lambda row: row[-1]) for x in searches])
    if sys.argv[1:] == ["known"]:
        return
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        rows = [isolated(speed, *run)[0] for run in ((1, one), (2, two), (1, two))]
    write_table("audit.md", "speed", ["Jobs", "Runs resumed", "Held", "Seconds"], rows)
    header = ["Library", "Points", "Optimum missed", "Worst ratio, random", "Worst ratio, searched"]
    rows = [isolated(faults, *peer)[0] for peer in PEERS]
    write_table("audit.md", "faults", [*header, "Points after shrinking", "Search, s"], rows)


if __name__ == "__main__":
    main()
