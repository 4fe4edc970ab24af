"""k-center and diameter to a checked proof, beside bisection over set covers on HiGHS.

Run as `python -m tests.benchmarks.covering [DATA_FOLDER]`. With a folder, its files large/u1060,
u1817, pcb3038 and fair/bank_1000.csv are solved too.
"""

import csv
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import ccexact as cc
from tests.benchmarks.harness import isolated, write_table

PEER_ROWS, PEER_SECONDS = 1100, 5


def uniform(n, k, objective="kcenter"):
    return cc.Problem(np.random.default_rng(0).random((n, 2)), k, objective=objective)


def blobs(n, k):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n, 2)) + rng.uniform(0, 20, (k, 2))[rng.integers(k, size=n)]
    return cc.Problem(points, k, objective="kcenter")


def quotas():
    colors = np.random.default_rng(1).integers(3, size=1000)
    return uniform(1000, 10).replace(
        sites=cc.Sites("rows", colors=colors, quota={0: 6, 1: 3, 2: 1})
    )


def tsplib(path, k):
    return cc.Problem(np.loadtxt(path), k, objective="kcenter")


def bank(path, n):
    rows = list(csv.reader(path.read_text().splitlines()))[1 : n + 1]
    fair = cc.Fair([row[3] for row in rows], "0.2")
    return cc.Problem([row[:3] for row in rows], 4, [fair], "kcenter", sites="rows")


def peer(problem):
    """Its seconds, if it finishes."""
    if problem.n > PEER_ROWS or problem.constraints:
        return ""
    start, points = time.monotonic(), np.asarray(problem.points)
    table, ones = cdist(points, points), np.ones(problem.n)
    limits = [LinearConstraint(ones, 0, problem.k)]
    for _, members, most in problem.sites.quotas() if problem.sites else ():
        limits.append(LinearConstraint(np.isin(np.arange(problem.n), members), 0, most))
    ladder = np.unique(table)
    while len(ladder) > 1:
        left, middle = start + PEER_SECONDS - time.monotonic(), (len(ladder) - 1) // 2
        rows = [LinearConstraint(csr_array(table <= ladder[middle]), 1), *limits]
        options = {"time_limit": max(left, 0), "mip_rel_gap": 1}
        found = milp(ones, constraints=rows, integrality=1, bounds=Bounds(0, 1), options=options)
        if found.status == 1:
            return f"over {PEER_SECONDS}"
        ladder = ladder[: middle + 1] if found.success else ladder[middle + 1 :]
    return f"{time.monotonic() - start:.1f}"


def solve(build, limit, published):
    problem = build()
    result = cc.solve(problem, time_limit=limit)
    certificate, start = result.certificate, time.monotonic()
    report = cc.check(certificate)
    assert report.valid, report.reason
    checked, cost = time.monotonic() - start, float(result.upper_bound)
    assert result.status != "optimal" or published in (None, round(cost, 2))
    gap = "proved" if result.status == "optimal" else f"{float(result.gap):.2%}"
    return [limit, gap, f"{cost:.6g}", f"{result.seconds:.1f}", f"{checked:.1f}", peer(problem)]


def measure(name, build, limit, published=None):
    facts, peak = isolated(solve, build, limit, published)
    print(name, *facts, file=sys.stderr, flush=True)
    return [name, *facts, peak]


def cases(folder):
    yield "1,000 uniform points, k = 10, three quotas", quotas, 60
    yield "Diameter, 100,000 uniform points, k = 5", partial(uniform, 10**5, 5, "diameter"), 60
    yield "A million points in 10 Gaussian blobs, k = 10", partial(blobs, 10**6, 10), 120
    yield "A million uniform points, k = 10", partial(uniform, 10**6, 10), 90
    if folder:
        for name, k, limit, published in (
            ("u1060", 10, 10, 2273.08),
            ("u1060", 20, 60, 1580.8),
            ("u1817", 10, 10, 457.91),
            ("u1817", 20, 60, 309.01),
            ("pcb3038", 10, 60, 728.54),
        ):
            build = partial(tsplib, Path(folder, "large", f"{name}.txt.gz"), k)
            yield f"{name}, k = {k}", build, limit, published
        for n, limit in ((100, 30), (1000, 60)):
            build = partial(bank, Path(folder, "fair", "bank_1000.csv"), n)
            yield f"Bank, {n:,} rows as sites, k = 4, fair with δ = 0.2", build, limit


def main(folder=None):
    for objective in ("kcenter", "diameter"):
        cc.solve(uniform(100, 3, objective))
    header = ["Problem", "Limit, s", "Gap", "Cost", "Solve, s", "Check, s", "Peer, s", "Peak MB"]
    write_table("covering.md", "covering", header, [measure(*case) for case in cases(folder)])


if __name__ == "__main__":
    main(*sys.argv[1:])
