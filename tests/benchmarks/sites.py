"""Facility location and fair k-median over sites: python -m tests.benchmarks.sites DATA [REGEX]

With a pattern, only the rows whose names match it are run, and the page is left alone.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import ccexact as cc
from tests.benchmarks.harness import isolated, write_table

LIMIT, PEER_LIMIT = 120, 40
CLIENTS, SITES = 1000, 100
KINDS = {"opening costs": None, "capacities on rows": 1, "capacities on loads": 9}


def facilities(heaviest, n=CLIENTS, m=SITES):
    """Uniform points. The sites hold four times what the clients need."""
    rng = np.random.default_rng(0)
    clients, places = rng.integers(0, 1000, (n, 2)), rng.integers(0, 1000, (m, 2))
    fees, fields = rng.integers(1000, 3000, m) * n // (10 * m), {}
    if heaviest:
        share = (heaviest + 1) * n // m
        fields["capacity"] = rng.integers(share, 3 * share + 1, m)
        fields["loads"] = rng.integers(1, heaviest + 1, n)
    sites = cc.Sites(places, opening_cost=fees, **fields)
    return cc.Problem(clients, objective="kmedoids", sites=sites)


def bank(folder, n):
    table = cc.read_table(Path(folder) / "fair/bank_1000.csv")
    fair = cc.Fair(table.texts("marital")[:n], "0.2")
    return cc.Problem(
        table.points(without=["marital"]).take(slice(n)), 4, [fair], "kmedoids", sites="rows"
    )


def ours(problem):
    started = time.monotonic()
    result = cc.solve(problem, time_limit=LIMIT, jobs=1)
    solved = time.monotonic()
    assert cc.check(result.certificate)
    close = next((x.seconds for x in result.history if x.gap is not None and x.gap <= 1e-4), None)
    proof = (
        f"{solved - started:.1f} s"
        if result.status == "optimal"
        else f"gap {float(result.gap):.3%}"
    )
    near = "–" if close is None else f"{close:.1f} s"
    return [f"{float(result.upper_bound):,.2f}", near, proof, f"{time.monotonic() - solved:.1f} s"]


def textbook(problem):
    """The strong formulation, with a gap of 0."""
    sites, n = problem.sites, problem.n
    table = np.linalg.norm(np.array(problem.points)[:, None] - np.array(sites.candidates), axis=2)
    each, m = sparse.eye(table.shape[1]), table.shape[1]
    blocks = [[sparse.kron(sparse.eye(n), np.ones((1, m))), None]]
    blocks.append([sparse.eye(n * m), -sparse.kron(np.ones((n, 1)), each)])
    if sites.capacity:
        loads, room = np.array([sites.loads], float), np.array(sites.capacity, float)
        blocks.append([sparse.kron(loads, each), -sparse.diags(room)])
    matrix = sparse.bmat(blocks, "csr")
    served = np.arange(matrix.shape[0]) < n
    rows = LinearConstraint(matrix, np.where(served, 1, -np.inf), served * 1)
    costs, started = np.append(table, np.array(sites.opening_cost, float)), time.monotonic()
    options = {"mip_rel_gap": 0, "time_limit": PEER_LIMIT}
    found = milp(costs, constraints=rows, integrality=1, bounds=Bounds(0, 1), options=options)
    if found.status == 0:
        return f"{time.monotonic() - started:.1f} s"
    return f"over {PEER_LIMIT} s" + (f", gap {found.mip_gap:.2%}" if found.x is not None else "")


def main(folder, pattern=None):
    cases = {f"{CLIENTS:,} clients, {SITES} sites, {x}": facilities(y) for x, y in KINDS.items()}
    cases |= {f"Bank, {n:,} rows, fair": bank(folder, n) for n in (100, 1000)}
    rows = []
    for name, problem in cases.items():
        if re.search(pattern or "", name):
            found, memory = isolated(ours, problem)
            peer = isolated(textbook, problem)[0] if problem.k is None else "–"
            rows.append([name, *found, f"{memory} MB", peer])
            print(*rows[-1], sep=" | ", flush=True)
    if pattern is None:
        header = ["Problem", "Cost", "To 0.01%", "Proof", "Check", "Memory", "HiGHS"]
        write_table("sites.md", "sites", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
