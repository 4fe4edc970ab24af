"""The sections of tools.md: reading, the audit, time limits, a cluster and the planar reduction."""

import compileall
import heapq
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ccexact as cc
from tests.benchmarks.harness import isolated, timed
from tests.benchmarks.pages import ROOT

MILLION = 10**6
NUMBERS = "six decimals", "doubles"
# How the data come in, their shape, their numbers, and the target in seconds.
READS = [
    *((".npy", (MILLION, 4), x, 0.5) for x in NUMBERS),
    *(("CSV", (MILLION, 4), x, 1.5) for x in NUMBERS),
    *((x, (17_000, 512), "singles", 1) for x in (".npy", "array")),
    *(("matrix .npy", (3000, 3000), x, 0.5) for x in NUMBERS),
    *(("CSV stream", (300_000, 10), x, 1) for x in NUMBERS),
]
COMMANDS = [
    *(("solve x.npy -k 2 --balanced", (MILLION, 2), x, 3) for x in NUMBERS),
    ("approx small-space x.csv -k 20 --stream", (100_000, 10), "six decimals", None),
    ("approx small-space x.csv -k 20", (100_000, 10), "six decimals", None),
    ("solve x.npy -k 1", (25 * MILLION, 1), "six decimals", None),
]
# The title, the algorithm or None for the LP, the objective, k, the sites, and the target ratio.
KNOWN_BAD_INPUTS = [
    ("Farthest-first", "gonzalez", "kcenter", 2, None, "1.99"),
    ("Single swaps, worst start", "single-swap", "kmedoids", 3, 6, "2.5"),
    ("The LP of k-median", None, "kmedoids", 2, 4, "1.3"),
]
FORMULAS = [
    (4, [(1, 2, 3), (-1, 2, 4), (-2, -3, -4), (1, -2), (3, 4)]),
    (5, [(1, 2, 3), (-1, -2, -4), (2, 3, 5), (-1, -3, -4), (-2, -3, -4)]),
    (3, [(1, 2, 3), (1, 2, -3), (1, -2), (-1, 2), (-1, -2)]),
]

cpu_timed = partial(timed, clock=time.process_time)


def reading_files(bench):
    for how, shape, numbers, target in bench.chosen(READS):
        with tempfile.TemporaryDirectory() as folder:
            path = _write_table(folder, how, shape, numbers)
            (seconds, pricing), peak = isolated(_read_exactly, how, path)
            usual = None if how == "array" else isolated(_read_floats, how, path, None)[0]
            careful = isolated(_read_floats, how, path, "round_trip")[0] if "CSV" in how else None
        times = {"Seconds": seconds, "Target": target, "NumPy or pandas": usual}
        times |= {"pandas, round trip": careful, "Pricing": pricing}
        about = {"From": how, "Shape": "{:,} × {:,}".format(*shape), "Numbers": numbers}
        yield about | {name: x and f"{x:.2f}" for name, x in times.items()} | {"Peak MB": peak}


def reading_commands(bench):
    for words, shape, numbers, target in bench.chosen(COMMANDS):
        with tempfile.TemporaryDirectory() as folder:
            _write_table(folder, words, shape, numbers)
            (done, seconds), peak = isolated(_command, words, folder)
        done.check_returncode()
        about = {"Command": words, "Shape": "{:,} × {:,}".format(*shape), "Numbers": numbers}
        yield about | {"Seconds": f"{seconds:.1f}", "Target": target, "Peak MB": peak}


def _write_table(folder, how, shape, numbers):
    import pandas as pd
    from scipy.spatial.distance import cdist

    table = np.random.default_rng(0).normal(size=(shape[0], 2) if "matrix" in how else shape)
    table = cdist(table, table) if "matrix" in how else table
    table = table.round(6) if numbers == "six decimals" else table
    table = table.astype(np.float32) if numbers == "singles" else table
    if "csv" in how.lower():
        pd.DataFrame(table).add_prefix("x").to_csv(path := Path(folder, "x.csv"), index=False)
    else:
        np.save(path := Path(folder, "x.npy"), table)
    return path


def _read_exactly(how, path):
    """The CPU seconds to read, and those to price one k-means clustering exactly."""
    from ccexact.model.clustering import cost

    import_module("ccexact.io.stream")
    if how == "CSV stream":
        cc.approximate_stream("doubling", [np.eye(30)], 20)
        return cpu_timed(cc.approximate_stream, "doubling", cc.read_chunks(path), 20)[1], None
    if "matrix" in how:
        options = {"objective": "kmedoids", "precomputed": True}
        return cpu_timed(lambda: cc.read_data(path).problem(20, **options))[1], None
    if how == "array":
        problem, seconds = cpu_timed(cc.Problem, np.load(path), 20)
    else:
        problem, seconds = cpu_timed(lambda: cc.read_data(path).problem(20))
    return seconds, cpu_timed(cost, problem, np.arange(problem.n) % 20)[1]


def _read_floats(how, path, precision):
    import pandas as pd

    read_csv = partial(pd.read_csv, path, float_precision=precision)
    if how == "CSV stream":
        return cpu_timed(lambda: sum(map(len, read_csv(chunksize=10_000))))[1]
    return cpu_timed(read_csv if how == "CSV" else partial(np.load, path))[1]


def _command(words, folder, timeout=None):
    line = [sys.executable, "-m", "ccexact", *words.split()]
    return timed(subprocess.run, line, cwd=folder, capture_output=True, timeout=timeout)


def audit_speed(bench):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        cases = [("1 job", 1, one), ("2 jobs", 2, two), ("resumed", 1, two)]
        for _, jobs, store in bench.chosen(cases):
            yield isolated(_audit_shuffles, jobs, store)[0]


def _audit_shuffles(jobs, store):
    from ccexact.audit import audit

    def shuffle(problem, seed):
        return np.random.default_rng(seed).permutation(problem.n) % problem.k

    points = np.random.default_rng(0).uniform(0, 100, (50, 12, 2)).round(2)
    problems = [cc.Problem(x, constraints=[cc.Sizes([4, 4, 4])]) for x in points]
    found, seconds = timed(audit, shuffle, problems, ratio=3, trials=20, jobs=jobs, store=store)
    assert found.held + found.violated == found.trials == 1000
    counts = {"Jobs": jobs, "Runs resumed": found.resumed_runs, "Held": found.held}
    return counts | {"Seconds": f"{seconds:.1f}"}


def audit_known(bench):
    for case in bench.chosen(KNOWN_BAD_INPUTS):
        rows = [isolated(_search_metrics, *case, seed, bench.seconds(120))[0] for seed in range(3)]
        yield max(rows, key=lambda row: row["Seconds"])


def _search_metrics(title, name, objective, k, sites, target, seed, limit):
    from ccexact.audit import Builtin, audit, audit_relaxation, random_distances
    from ccexact.audit.ratios import ratio_text

    table = random_distances(8, sites, seed)
    problem = cc.Problem(table, k, (), objective, precomputed=True, sites=sites and "columns")
    settings = {"ratio": target, "seed": seed, "search": True, "search_first": True}
    settings |= {"search_time": limit, "search_steps": 10**6}
    if name:
        algorithm = Builtin(name, {"start": "worst"}) if name == "single-swap" else name
        found = audit(algorithm, problem, trials=1, **settings)
    else:
        found = audit_relaxation(problem, **settings)
    size = "none"
    if small := found.counterexample:
        shrunk = small.instance.problem
        assert cc.check(small.optimum.certificate, shrunk)
        size = f"{shrunk.n} × {shrunk.d}, ratio {small.worst.low if name else small.low}"
    return {
        "Search": title,
        "k": k,
        "Target": target,
        "Ratio found": ratio_text(found.worst_ratio if name else found.worst.low),
        "Shrunk matrix": size,
        "Seconds": round(found.seconds, 1),
    }


def audit_faults(bench):
    from ccexact.audit import audit, random_points
    from ccexact.audit.ratios import ratio_text

    libraries = [
        ("scikit-learn KMeans", "sklearn_kmeans.py", 8, []),
        ("k-means-constrained", "constrained_kmeans.py", 6, [cc.MinSize(2), cc.MaxSize(2)]),
    ]
    for title, file, n, sizes in bench.chosen(libraries):
        algorithm = f"{ROOT / 'docs' / 'examples' / file}:fit"
        problems = [cc.Problem(random_points(n, 2, seed), 3, sizes) for seed in range(200)]
        sampled = audit(algorithm, problems, trials=1)
        searched = audit(algorithm, problems[0], search=True)
        small = searched.counterexample
        yield {
            "Library": title,
            "Points": n,
            "Optimum missed": f"{sampled.violated} of {sampled.trials}",
            "Worst ratio, random": ratio_text(sampled.worst_ratio),
            "Worst ratio, searched": ratio_text(searched.worst_ratio),
            "Points after shrinking": small.instance.problem.n if small else "none",
            "Search, s": f"{searched.seconds:.1f}",
        }


def time_limits(bench):
    """The titles for `--rows` are the number of rows and a command, as in `3000 solve`."""
    times = defaultdict(list)
    # As pip does. Under PYTHONDONTWRITEBYTECODE, each run of a clone would compile its source.
    compileall.compile_dir(ROOT / "ccexact", quiet=1)
    for n in (3000, 50_000, MILLION):
        if not (commands := [x for x in _limited_commands() if bench.wants(f"{n} {x}")]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            _write_limited_inputs(Path(folder), n)
            for words in commands:
                if seconds := _seconds_with_limit(words, folder):
                    print(f"{seconds:4.1f} s: {n} {words}", file=sys.stderr, flush=True)
                    times[words.split()[0], n].append(seconds)
    for (name, n), found in sorted(times.items()):
        counts = {"Runs": len(found), "Over 2 s": sum(x > 2 for x in found)}
        yield {"Command": name, "Rows": f"{n:,}", **counts, "Slowest (s)": f"{max(found):.1f}"}


def _limited_commands():
    objectives = "kmeans", "kmedian", "kmedoids", "kcenter", "diameter", "pairwise", "kl"
    constraints = "", "--balanced", "--outliers 10", "--links links.txt"
    for turn, objective in enumerate([*objectives, "itakura_saito", "pnorm --p 3"]):
        for constraint in [constraints[turn % len(constraints)]] if turn else constraints:
            problem = f"-k 5 --objective {objective} {constraint}"
            yield f"solve x.npy {problem} --json --certificate c.json.gz"
            yield f"verify x.npy labels.txt {problem} --json --certificate v.json"
        if turn < 2:
            yield f"verify x.npy centers.txt --centers -k 5 --objective {objective}"
    yield "solve x.npy -k 1000 --json"
    yield "solve x.npy -k 2 --all-sizes"
    yield "solve line.npy -k 50 --json --certificate c.json.gz"
    yield "check c.json.gz"
    yield "solve line.npy -k 50 --all-k"
    yield "feasible x.npy -k 3 --links links.txt --certificate f.json"
    yield "approx constant x.npy -k 5 --balanced --json"
    yield "approx gonzalez x.npy -k 1000 --objective kcenter --json"
    yield "approx cop-kmeans x.npy -k 5 --links links.txt --json"


def _write_limited_inputs(folder, n):
    points = np.random.default_rng(n).integers(1, 10**6, (n, 2))
    np.save(folder / "x.npy", points)
    np.save(folder / "line.npy", points[:, :1])
    np.savetxt(folder / "labels.txt", np.arange(n) % 5, "%d")
    np.savetxt(folder / "centers.txt", points[:5], "%d")
    np.savetxt(folder / "links.txt", np.arange(40).reshape(-1, 2), "CL %d %d")


def _seconds_with_limit(words, folder, killed=10):
    """The wall time of the whole process, or None if the command was refused."""
    try:
        done, seconds = _command(f"{words} --time-limit 1", folder, killed)
    except subprocess.TimeoutExpired:
        return killed
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return None if done.returncode == 2 else seconds


def cluster(bench):
    from distributed import LocalCluster

    def solved(**options):
        result = cc.solve(problem, time_limit=bench.limit, **options)
        return result, result.seconds

    def row(title, result, seconds):
        stopped = "" if result.status == "optimal" else ", stopped without a proof"
        figures = {"Seconds": f"{seconds:.1f}", "Speed-up": f"{alone / seconds:.1f}"}
        return {"Workers": title + stopped, "Nodes": result.nodes} | figures

    points = np.random.default_rng(0).integers(100, size=(230, 12))
    problem = cc.Problem(points, 10, objective="kmedoids", metric="cityblock")
    # The other rows are relative to this one, so `--rows` cannot leave it out.
    with _recorded_nodes(times := {}):
        first, alone = solved(jobs=1)
    alone -= sum(check for _, check in times.values())
    yield row("None, one job", first, alone)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    for title, count in bench.chosen((f"{count} on Dask", count) for count in (1, 2)):
        with LocalCluster(n_workers=count, **local) as workers:
            yield row(title, *solved(scheduler=workers.scheduler_address))
    outside = alone - sum(seconds for seconds, _ in times.values())
    for title, count in bench.chosen((f"{count}, simulated", count) for count in (2, 64)):
        yield row(title, first, outside + _simulated(times, count, 2))


def _recorded_nodes(times):
    """While this is open, each node notes the seconds to bound it and to check it again."""
    from ccexact.checker.tree import evaluate
    from ccexact.solvers.engine.tree import _Tree

    visit = _Tree._visit

    def timed_visit(tree, explore, inherited, vertex, node, warm):
        _, bounding = timed(visit, tree, explore, inherited, vertex, node, warm)
        times[node.path] = bounding, timed(evaluate, node, dict(vertex.leaf))[1]

    return patch.object(_Tree, "_visit", timed_visit)


def _simulated(times, workers, checkers):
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


def reductions_layout(bench):
    for _, clauses in bench.chosen((f"{x} clauses", x) for x in (30, 100, 300)):
        yield isolated(_laid_out, clauses)[0]


def _laid_out(clauses):
    from ccexact.generate import generate

    instance, seconds = timed(generate, "planar-3sat", random=clauses, seed=0)
    counts = {"Variables": instance.parameters["formula"][0], "Clauses": clauses}
    return counts | {"Points": f"{instance.problem.n:,}", "Seconds": f"{seconds:.1f}"}


def reductions_decision(bench):
    from ccexact.generate import generate
    from ccexact.generate.decision import answer

    for count, clauses in FORMULAS:
        if not bench.wants(title := " ".join(f"({' '.join(map(str, x))})" for x in clauses)):
            continue
        instance = generate("planar-3sat", formula=(count, clauses))
        result = cc.solve(instance.problem, time_limit=bench.seconds(120))
        assignments = product(*((v, -v) for v in range(1, count + 1)))
        truth = any(all({*clause} & {*x} for clause in clauses) for x in assignments)
        found = answer(instance, result)
        assert found in (None, truth)
        word = {True: "yes", False: "no", None: "undecided"}[found]
        figures = {"Answer": word, "Seconds": f"{result.seconds:.1f}"}
        yield {"Formula": title, "Points": instance.problem.n} | figures


SECTIONS = {
    "reading-files": reading_files,
    "reading-commands": reading_commands,
    "audit-speed": audit_speed,
    "audit-known": audit_known,
    "audit-faults": audit_faults,
    "time_limits": time_limits,
    "cluster": cluster,
    "reductions-layout": reductions_layout,
    "reductions-decision": reductions_decision,
}
