"""Prove the published k-means optima, and write docs/benchmarks/kmeans.md.

python -m tests.benchmarks.kmeans DATA [--only proofs sdp blobs bounds links ties large peers]
"""

import argparse
import csv
import statistics
import tempfile
import time
from fractions import Fraction
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np

import ccexact as cc
from tests.benchmarks.harness import isolated, write_table

PAGE = "kmeans.md"
HEADER = [
    "Instance",
    "Result",
    "Target s",
    "Solve s",
    "Check s",
    "Nodes",
    "Certificate MB",
    "Peak MB",
]
SERIES = ["iris", "ruspini", "german_postal"]
# The file, its problem options, and the target in seconds.
SINGLES = [
    ("iris", "--sizes 50,50,50", 2),
    ("seeds", "--sizes 70,70,70", 4),
    ("wine", "--sizes 59,71,48", 10),
    ("iris", "--sizes 30,50,70", 10),
    ("iris", "--sizes 20,30,40,60", 300),
    ("iris", "-k 3 --min-size 40 --max-size 55", 20),
    ("wine", "-k 3 --balanced", 20),
    ("glass", "-k 6", 60),
    ("ecoli", "-k 3", 4),
    ("wdbc", "-k 2", 15),
    ("wdbc", "-k 5", 300),
    ("gr202", "--header -k 5", 120),
    ("gr202", "--header -k 10", 120),
    ("gr666", "--header -k 10", 300),
]
# The file under large/, k, and the target in seconds.
MANY_COLUMNS = [
    ("ecg5000", 5, 10),
    ("wafer", 2, 5.5),
    ("italypowerdemand", 2, 10.5),
    ("aspirin", 3, 14.5),
    ("ethanol", 2, 60),
]
SUBSETS = [18, 24, 30, 36, 42, 48, 60, 75, 90, 120, 150]
PEER_SECONDS = 60


def load(path, options):
    from ccexact.cli.problem import load_data
    from ccexact.cli.program import build_parser

    args = build_parser(["solve"]).parse_args(["solve", str(path), *options])
    return load_data(args.data, args).instance.problem


def run_solve(problem, limit, path, method="auto", gap=0):
    start = time.perf_counter()
    result = cc.solve(problem, method, time_limit=limit, gap=gap)
    seconds = time.perf_counter() - start
    cc.write_certificate(path, result.certificate)
    near = [p.seconds for p in result.history if p.gap is not None and p.gap <= Fraction(1, 1000)]
    return {
        "status": result.status,
        "cost": float(result.upper_bound),
        "gap": float(result.gap),
        "first": min((p.seconds for p in result.history if p.lower_bound), default=None),
        "near": min(near, default=None),
        "seconds": seconds,
        "nodes": result.nodes,
    }


def run_check(path):
    start = time.perf_counter()
    assert cc.check(cc.read_certificate(path)).valid
    return time.perf_counter() - start


def measure(run, *args):
    """Run, then check the certificate that it wrote, each in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "proof.json.gz"
        found, peak = isolated(run, *args, path)
        check, check_peak = isolated(run_check, path)
        size = path.stat().st_size / 1e6
    found |= {"check": check, "size": size, "peak": max(peak, check_peak)}
    print(found, flush=True)
    return found


def row(name, outcome, target, runs, summary=max):
    seconds, check, nodes, size, peak = (
        summary([run[key] for run in runs]) for key in ("seconds", "check", "nodes", "size", "peak")
    )
    return [
        name,
        outcome,
        target,
        f"{seconds:.1f}",
        f"{check:.2f}",
        f"{nodes:.0f}",
        f"{size:.1f}",
        f"{peak:.0f}",
    ]


def outcome(run):
    if run["status"] == "optimal":
        return f"optimal, {run['cost']:.10g}"
    return f"{run['cost']:.10g}, gap {run['gap']:.4%}"


def proved(runs):
    return f"{sum(run['status'] == 'optimal' for run in runs)} of {len(runs)} optimal"


def references(data):
    with open(data / "references.tsv") as file:
        return {(x["file"], x["problem"]): x["value"] for x in csv.DictReader(file, delimiter="\t")}


def proofs(data):
    known = references(data)

    def solve(name, options, limit):
        file = f"points/{name}.txt"
        run = measure(run_solve, load(data / file, options.split()), limit)
        # A reference is the cost of some clustering, so no proved optimum may be above it.
        if run["status"] == "optimal" and (file, options) in known:
            assert run["cost"] <= float(known[file, options]) * (1 + 1e-8), (name, options)
        return run

    rows, everything = [], []
    for name in SERIES:
        runs = [solve(name, f"-k {k}", 100) for k in range(2, 11)]
        rows.append(row(f"{name}, k = 2…10, worst", proved(runs), 20, runs))
        everything += runs
    rows.append([*row("those 27 together", proved(everything), 150, everything, sum)[:-1], ""])
    for name, options, target in SINGLES:
        run = solve(name, options, 600)
        text = outcome(run)
        if name == "gr666" and run["near"]:
            text += f"; gap 0.1% at {run['near']:.0f} s"
        rows.append(row(f"{name} `{options.removeprefix('--header ')}`", text, target, [run]))
    write_table(PAGE, "proofs", HEADER, rows)


def by(method, problem, limit):
    return measure(partial(run_solve, method=method), problem, limit)


def sdp(data):
    # Fill the compile cache for single precision.
    cc.solve(blobs_of(400, 3, 3), "sdp")
    rows = []
    for name, k, target in MANY_COLUMNS:
        problem = load(data / f"large/{name}.txt.gz", ["--no-header", "-k", str(k)])
        run = by("sdp", problem, 60)
        rows.append(
            row(f"{name}, {problem.n:,} × {problem.d}, k = {k}", outcome(run), target, [run])
        )
    towns = np.random.default_rng(0).integers(0, 3000, (32, 2))
    run = by("auto", cc.Problem(towns, 4, [cc.Balanced()], "pairwise"), 60)
    rows.append(row("32 planar points, `pairwise`, 4 equal clusters", outcome(run), 60, [run]))
    write_table(PAGE, "sdp", HEADER, rows)


def blobs_of(n, k, deviation):
    from sklearn.datasets import make_blobs

    return cc.Problem(make_blobs(n, 50, centers=k, cluster_std=deviation, random_state=0)[0], k)


def blobs(data):
    run = by("sdp", blobs_of(4000, 5, 3), 600)
    rows = [row("standard deviation 3", outcome(run), 600, [run])]
    write_table(PAGE, "blobs", HEADER, rows)


def bounds(data):
    from sklearn.datasets import load_digits

    cases = [(f"Digits, k = {k}", "sdp", cc.Problem(load_digits().data, k), 40) for k in (10, 50)]
    cases += [(f"20,000 rows in {k} blobs", "split", blobs_of(20_000, k, 5), 20) for k in (5, 50)]
    rows = []
    for name, method, problem, limit in cases:
        run = by(method, problem, limit)
        seconds = [f"{run[key] or 0:.1f}" for key in ("first", "seconds", "check")]
        sizes = f"{run['size']:.1f}", run["peak"]
        rows.append([name, f"`{method}`", f"{run['gap']:.2%}", limit, *seconds, *sizes])
    header = ["Instance", "Method", "Proved gap", "Limit s", "First bound s", *HEADER[3:5]]
    write_table(PAGE, "bounds", header + HEADER[6:], rows)


def links(data):
    rows = []
    for name, target in (("iris", 5), ("wine", 15), ("seeds", 25)):
        runs = [
            measure(
                run_solve, load(data / f"links/{name}.txt", ["-k", "3", "--links", str(f)]), 600
            )
            for f in sorted((data / "links" / name).glob("*.txt"))
        ]
        text = f"{proved(runs)}, mean cost {statistics.mean(run['cost'] for run in runs):.10g}"
        rows.append(row(f"{name}, mean", text, target, runs, statistics.mean))
        rows.append(row(f"{name}, worst", "", "", runs))
    write_table(PAGE, "links", HEADER, rows)


def ties(data):
    families = [("6×6 grid, k = 4", [list(product(range(6), repeat=2))], 4)]
    draws = map(np.random.default_rng, range(3))
    repeated = [rng.normal(size=(12, 2)).round(3)[rng.integers(12, size=200)] for rng in draws]
    families.append(("200 rows from 12 points, k = 3, worst of 3 draws", repeated, 3))
    rows = []
    for (name, inputs, k), rules in product(families, ([], [cc.Balanced()])):
        runs = [measure(run_solve, cc.Problem(points, k, rules), 200) for points in inputs]
        rows.append(row(name + ", balanced" * bool(rules), proved(runs), 60, runs))
    write_table(PAGE, "ties", HEADER, rows)


def run_verify(n, path):
    from sklearn.cluster import KMeans
    from sklearn.datasets import make_blobs

    points, _ = make_blobs(n, 10, centers=5, cluster_std=3, random_state=0)
    labels = KMeans(5, n_init=3, random_state=0).fit(points).labels_
    start = time.perf_counter()
    report = cc.verify(cc.Problem(points, 5), labels, epsilon="0.05", time_limit=1200)
    seconds = time.perf_counter() - start
    cc.write_certificate(path, report.certificate)
    text = f"{report.verdict}, within {float(report.cost / report.lower_bound - 1):.1%}"
    return {"text": text, "seconds": seconds, "nodes": report.result.nodes}


def large(data):
    runs = [(n, target, measure(run_verify, n)) for n, target in ((10_000, 60), (100_000, 600))]
    rows = [row(f"{n:,} points", run["text"], target, [run]) for n, target, run in runs]
    write_table(PAGE, "large", HEADER, rows)


def textbook_model(points, path):
    """x[i, c] assigns rows, and y[i, j] ≥ x[i, c] + x[j, c] − 1 pays for each pair."""
    import pulp

    n, clusters = len(points), range(3)
    milp = pulp.LpProblem("textbook", pulp.LpMinimize)
    x = [
        [milp.add_variable(f"x_{i}_{c}", 0, 1, pulp.LpInteger) for c in clusters] for i in range(n)
    ]
    y = {(i, j): milp.add_variable(f"y_{i}_{j}", 0, 1) for i, j in combinations(range(n), 2)}
    milp += pulp.lpSum(((points[i] - points[j]) ** 2).sum() * 3 / n * v for (i, j), v in y.items())
    for choices in x:
        milp += pulp.lpSum(choices) == 1
    for c in clusters:
        milp += pulp.lpSum(choices[c] for choices in x) == n // 3
        for (i, j), together in y.items():
            milp += together >= x[i][c] + x[j][c] - 1
    milp += x[0][0] == 1
    milp.writeMPS(str(path))


def run_peer(name, points):
    """The seconds that it takes to close the gap, or None."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "model.mps")
        if name in ("HiGHS", "SCIP"):
            textbook_model(points, path)
        start = time.perf_counter()
        if name == "HiGHS":
            import highspy

            highs = highspy.Highs()
            highs.setOptionValue("output_flag", False)
            highs.setOptionValue("time_limit", float(PEER_SECONDS))
            highs.readModel(path)
            highs.run()
            done = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        elif name == "SCIP":
            import pyscipopt

            scip = pyscipopt.Model()
            scip.hideOutput()
            scip.readProblem(path)
            scip.setParam("limits/time", PEER_SECONDS)
            scip.optimize()
            done = scip.getStatus() == "optimal"
        else:
            problem = cc.Problem(points, 3, [cc.Balanced()])
            done = cc.solve(problem, name, time_limit=PEER_SECONDS).status == "optimal"
    return time.perf_counter() - start if done else None


def peers(data):
    iris = np.loadtxt(data / "points/iris.txt")
    rows = []
    for name in ("HiGHS", "SCIP", "milp", "sdp"):
        times = {}
        for n in SUBSETS:
            seconds, _ = isolated(run_peer, name, iris[np.linspace(0, 149, n).astype(int)])
            print(name, n, seconds, flush=True)
            if seconds is None:
                break
            times[n] = f"{seconds:.1f}"
        label = f"ccexact `{name}`" if name.islower() else f"textbook MILP, {name}"
        reach = max(times, default=0)
        rows.append([label, reach, times.get(reach, "–"), times.get(36, "–")])
    write_table(PAGE, "peers", ["Method", "Largest n", "Its seconds", "Seconds at n = 36"], rows)


def main():
    parts = {
        part.__name__: part for part in (proofs, sdp, blobs, bounds, links, ties, large, peers)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    # Fill the compile cache.
    cc.solve(load(args.data / "points/iris.txt", ["--sizes", "50,50,50"]))
    for name in args.only:
        parts[name](args.data)


if __name__ == "__main__":
    main()
