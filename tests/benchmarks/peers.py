"""Other exact solvers, which work in floats and give no certificate."""

import multiprocessing
import tempfile
import time
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist

from tests.benchmarks.harness import timed


def pbp_pmedian(problem, limit):
    """Its optimum and its seconds, or None if it needs more than the limit."""
    context = multiprocessing.get_context("spawn")
    answers, sender = context.Pipe(duplex=False)
    process = context.Process(target=_pbp, args=(np.asarray(problem.points), problem.k, sender))
    process.start()
    # Once only the child holds this end, its crash is an EOFError here and not a time-out.
    sender.close()
    try:
        answers.recv()
        return answers.recv() if answers.poll(limit) else None
    finally:
        process.kill()
        process.join()


def _pbp(matrix, k, answers):
    from pbp_pmedian import solve

    answers.send("loaded")
    found, seconds = timed(solve, matrix, p=k)
    answers.send((found[0], seconds))


def kcenter_by_set_covers(problem, limit):
    """Bisect over the distances, with HiGHS on the set cover at each."""
    start, points = time.monotonic(), np.asarray(problem.points)
    table, ones = cdist(points, points), np.ones(problem.n)
    counts = [LinearConstraint(ones, 0, problem.k)]
    for _, members, most in problem.sites.quotas() if problem.sites else ():
        counts.append(LinearConstraint(np.isin(np.arange(problem.n), members), 0, most))
    radii = np.unique(table)
    while len(radii) > 1:
        left, middle = start + limit - time.monotonic(), (len(radii) - 1) // 2
        rows = [LinearConstraint(sparse.csr_array(table <= radii[middle]), 1), *counts]
        options = {"time_limit": max(left, 0), "mip_rel_gap": 1}
        found = milp(ones, constraints=rows, integrality=1, bounds=Bounds(0, 1), options=options)
        if found.status == 1:
            return f"over {limit:g}"
        radii = radii[: middle + 1] if found.success else radii[middle + 1 :]
    return f"{time.monotonic() - start:.1f}"


def facility_location(problem, limit):
    """HiGHS on the strong formulation, with a gap of 0."""
    sites, n = problem.sites, problem.n
    table = cdist(np.asarray(problem.points), np.asarray(sites.candidates))
    each, m = sparse.eye(table.shape[1]), table.shape[1]
    blocks = [[sparse.kron(sparse.eye(n), np.ones((1, m))), None]]
    blocks.append([sparse.eye(n * m), -sparse.kron(np.ones((n, 1)), each)])
    if sites.capacity:
        loads, room = np.array([sites.loads], float), np.array(sites.capacity, float)
        blocks.append([sparse.kron(loads, each), -sparse.diags(room)])
    matrix = sparse.bmat(blocks, "csr")
    served = np.arange(matrix.shape[0]) < n
    rows = LinearConstraint(matrix, np.where(served, 1, -np.inf), served * 1)
    costs = np.append(table, np.array(sites.opening_cost, float))
    options = {"mip_rel_gap": 0, "time_limit": limit}
    found, seconds = timed(
        milp, costs, constraints=rows, integrality=1, bounds=Bounds(0, 1), options=options
    )
    if found.status == 0:
        return f"{seconds:.1f}"
    return f"over {limit:g}" + (f", gap {found.mip_gap:.2%}" if found.x is not None else "")


def textbook_kmeans(solver, points, limit):
    """The seconds in which HiGHS or SCIP solves three equal clusters, or None."""
    with tempfile.TemporaryDirectory() as folder:
        _write_textbook_model(points, path := f"{folder}/model.mps")
        solved, seconds = timed(_highs if solver == "HiGHS" else _scip, path, float(limit))
    return seconds if solved else None


def _write_textbook_model(points, path):
    """x[i, c] assigns rows, and y[i, j] ≥ x[i, c] + x[j, c] − 1 pays for each pair."""
    import pulp

    n, clusters = len(points), range(3)
    model = pulp.LpProblem("textbook", pulp.LpMinimize)
    x = [
        [model.add_variable(f"x_{i}_{c}", 0, 1, pulp.LpInteger) for c in clusters] for i in range(n)
    ]
    y = {(i, j): model.add_variable(f"y_{i}_{j}", 0, 1) for i, j in combinations(range(n), 2)}
    model += pulp.lpSum(((points[i] - points[j]) ** 2).sum() * 3 / n * v for (i, j), v in y.items())
    for choices in x:
        model += pulp.lpSum(choices) == 1
    for c in clusters:
        model += pulp.lpSum(choices[c] for choices in x) == n // 3
        for (i, j), together in y.items():
            model += together >= x[i][c] + x[j][c] - 1
    model += x[0][0] == 1
    model.writeMPS(path)


def _highs(path, limit):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("time_limit", limit)
    highs.readModel(path)
    highs.run()
    return highs.getModelStatus() == highspy.HighsModelStatus.kOptimal


def _scip(path, limit):
    import pyscipopt

    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(path)
    scip.setParam("limits/time", limit)
    scip.optimize()
    return scip.getStatus() == "optimal"
