"""Branch and price on public data. Writes docs/benchmarks/branch-and-price.md.

python -m tests.benchmarks.pricing DATA_FOLDER [--only SECTION...] [--limit SECONDS]
"""

import argparse
import csv
import multiprocessing
import re
import time
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

import ccexact as cc
from tests.benchmarks.harness import write_table
from tests.benchmarks.kmeans import HEADER, load, measure, outcome, proved, row, run_solve

PAGE = "branch-and-price.md"
ROUNDED = "--objective kmedoids --round floor"
# The file, its options, and the target in seconds.
LARGE = [
    *((name, "-k 10", 10) for name in ("pr2392", "pcb3038", "rl5934", "d15112")),
    ("s4", "-k 15", 10),
    ("a3", "-k 50", 10),
    ("pr2392", "-k 100", 10),
    ("usa13509", "-k 25", 60),
    ("pla85900", "-k 5", 60),
    ("skin", "-k 5", 60),
    ("abalone", "-k 3", 20),
    ("rice_std", "-k 2", 20),
    ("htru2", "-k 2", 20),
    ("pageblocks", "-k 5", 20),
    ("wifi_localization", "-k 5", 60),
    ("u1060", "-k 10 --balanced", 20),
    ("u1060", "-k 10 --min-size 95 --max-size 117", 20),
    ("iris", "-k 3 --objective kmedian", 3),
    ("iris", "--sizes 50,50,50 --objective kmedian", 3),
    ("u1060", "-k 10 --objective kmedian", 10),
    ("u1060", "-k 50 --objective kmedian", 10),
    ("pcb3038", "-k 10 --objective kmedian", 15),
]
MEDOID_TARGETS = {"rl1304": 5, "pcb3038": 5, "rl5934": 15, "usa13509": 40}
PEER_SECONDS = 20


def references(data):
    with open(data / "references.tsv") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def solved(data, file, options, limit):
    """A reference is the cost of some clustering, so no proved optimum may be above it."""
    run = measure(run_solve, load(data / file, options.split()), limit)
    for x in references(data):
        if (x["file"], x["problem"]) == (file, options) and run["status"] == "optimal":
            assert run["cost"] <= float(x["value"]) * (1 + 1e-7), (file, options)
    return run


def line(data, name, options, target, limit):
    file, flags = f"large/{name}.txt.gz", f"--no-header {options}"
    if not (data / file).exists():
        file, flags = f"points/{name}.txt", options
    run = solved(data, file, flags, min(limit, 2 * target + 10))
    return row(f"{name} `{options}`", outcome(run), target, [run])


def published(data, limit):
    """The instances of Sudoso and Aloise up to fl3795, by data set."""
    runs, seconds = {}, {}
    for x in references(data):
        theirs = re.search(r"Sudoso and Aloise: (\d+) s", x["source"])
        if theirs and "rl5934" not in x["file"]:
            name = Path(x["file"]).name.partition(".")[0]
            runs.setdefault(name, []).append(solved(data, x["file"], x["problem"], limit))
            seconds[name] = seconds.get(name, 0) + int(theirs[1])
    runs["all"], seconds["all"] = list(chain(*runs.values())), sum(seconds.values())
    rows = [row(name, proved(x), f"{seconds[name]:,}", x, sum)[:-1] for name, x in runs.items()]
    write_table(PAGE, "published", [*HEADER[:2], "Published s", *HEADER[3:-1]], rows)


def large(data, limit):
    write_table(PAGE, "large", HEADER, [line(data, *x, limit) for x in LARGE])


def hardest(data, limit):
    rng = np.random.default_rng(0)
    centers = 2.5 * rng.normal(size=(5, 2))
    points = (centers[rng.integers(5, size=10**6)] + rng.normal(size=(10**6, 2))).round(4)
    run = measure(run_solve, cc.Problem(points, 5), None)
    rows = [row("a million points, `-k 5`", outcome(run), 120, [run])]
    rows += [line(data, "rl5934", f"-k {k}", 1200, limit) for k in (60, 100)]
    write_table(PAGE, "hardest", HEADER, rows)


def constraints(data, limit):
    """Ding and Xu's seven, each so that it rules out the free optimum."""
    points, rows = load(data / "points/iris.txt", ["-k", "3"]).points, np.arange(150)
    species = rows // 50
    # Each flower is at its own place, or at that of the flower five rows on.
    places = [[(points[i], "3/4"), (points[(i + 5) % 150], "1/4")] for i in range(150)]
    problems = {
        "r-gather: at least 45 rows": partial(cc.Problem, points, 3, [cc.MinSize(45)]),
        "r-capacity: at most 55 rows": partial(cc.Problem, points, 3, [cc.MaxSize(55)]),
        "2-diversity of the species": partial(cc.Problem, points, 3, [cc.Diversity(species, 2)]),
        "chromatic: 50 colours": partial(cc.Problem, points, 3, [cc.Chromatic(rows % 50)]),
        "fault tolerance: 2 centres": lambda objective: cc.fault_tolerant(
            cc.Problem(points, 3, objective=objective), 2
        ),
        "semi-supervised: the species, at 1/2": partial(
            cc.Problem, points, 3, [cc.Prior(species, "1/2")]
        ),
        "probabilistic: 2 places": partial(cc.probabilistic, places, 3),
    }
    table = []
    for name, make in problems.items():
        for objective in ("kmeans", "kmedian"):
            run = measure(run_solve, make(objective=objective), min(limit, 120))
            table.append(row(f"{name}, `{objective}`", outcome(run), 120, [run]))
    write_table(PAGE, "constraints", HEADER, table)


def first_rows(problem, count):
    [rule] = problem.constraints
    points, rule = problem.points.take(range(count)), cc.Fair(rule.colors[:count], rule.delta)
    return cc.Problem(points, problem.k, [rule])


def fair_runs(data):
    """The name, the problem, the gap that is asked for, and the target in seconds."""
    bank = load(data / "fair/bank_1000.csv", ["-k", "4", "--colors", "marital", "--fair", "0.2"])
    adult = load(data / "fair/adult_600.csv", ["-k", "4", "--colors", "sex", "--fair", "0.1"])
    return [
        ("bank, 100 rows", first_rows(bank, 100), 0, 30),
        ("adult, 100 rows", first_rows(adult, 100), 0, 30),
        ("bank, 1,000 rows, to 0.01%", bank, "0.0001", 60),
        ("bank, 1,000 rows", bank, 0, None),
        ("adult, 600 rows, to 0.1%", adult, "0.001", 300),
    ]


def fair_table(name, runs, limit):
    rows = []
    for title, problem, gap, target in runs:
        run = measure(partial(run_solve, gap=gap), problem, min(limit, target or 120))
        rows.append(row(title, outcome(run), target or "", [run]))
    write_table(PAGE, name, HEADER, rows)


def fair(data, limit):
    fair_table("fair", fair_runs(data)[:-1], limit)


def fair_adult(data, limit):
    fair_table("fair_adult", fair_runs(data)[-1:], limit)


def gaps(data, limit):
    """Bounds past the reach of a proof, each within a minute."""
    from sklearn.datasets import load_sample_image

    rng = np.random.default_rng(7)

    def blobs(d, spread):
        centers = spread * rng.normal(size=(5, d))
        return (centers[rng.integers(5, size=20_000)] + rng.normal(size=(20_000, d))).round(4)

    pixels = rng.choice(load_sample_image("flower.jpg").reshape(-1, 3), 100_000, replace=False)
    plane, four, fifty = rng.random((10_000, 2)).round(4), blobs(4, 2), blobs(50, 1)
    cases = [
        ("100,000 pixels, k = 10", cc.Problem(pixels, 10), "0.001"),
        ("100,000 pixels, k = 50", cc.Problem(pixels, 50), "0.03"),
        (
            "10,000 uniform planar points, k = 100, balanced",
            cc.Problem(plane, 100, [cc.Balanced()]),
            "0.03",
        ),
        ("20,000 × 4, k = 5, `kmedian`", cc.Problem(four, 5, objective="kmedian"), "0.01"),
        ("20,000 × 4, k = 5, `kmedoids`", cc.Problem(four, 5, objective="kmedoids"), "0.01"),
        ("20,000 × 4, k = 5, 200 outliers", cc.Problem(four, 5, [cc.Outliers(200)]), "0.01"),
        *(
            (f"20,000 × 50, k = 5, `{name}`", cc.Problem(fifty, 5, objective=name), "0.7")
            for name in ("kmedian", "kmedoids", "pairwise")
        ),
    ]
    rows = []
    for title, problem, gap in cases:
        run = measure(partial(run_solve, gap=gap), problem, min(limit, 60))
        rows.append(row(title, outcome(run), f"{float(gap):.1%}", [run]))
    write_table(PAGE, "gaps", [*HEADER[:2], "Gap asked for", *HEADER[3:]], rows)


def peer(matrix, k, answers):
    from pbp_pmedian import solve

    start = time.perf_counter()
    answers.put((solve(matrix, p=k)[0], time.perf_counter() - start))


def peer_seconds(problem, optimum):
    """None if it takes longer than PEER_SECONDS."""
    context = multiprocessing.get_context("spawn")
    answers = context.SimpleQueue()
    process = context.Process(target=peer, args=(np.asarray(problem.points), problem.k, answers))
    process.start()
    process.join(PEER_SECONDS + 1)
    if answers.empty():
        process.kill()
        return None
    value, seconds = answers.get()
    assert round(value) == optimum
    return seconds


def graphs(data, limit):
    """Both solvers are timed from a matrix in memory, once their libraries are loaded."""
    ours, theirs = [], []
    for number in range(1, 41):
        problem = load(data / f"medoids/pmed{number}.txt", ["--objective", "kmedoids"])
        result = cc.solve(problem, time_limit=limit)
        assert result.status == "optimal"
        ours.append(result.seconds)
        theirs.append(peer_seconds(problem, result.objective))
    done = [x for x in theirs if x is not None]
    total = sum(done) + PEER_SECONDS * (40 - len(done))
    both = sum(x for x, other in zip(ours, theirs, strict=True) if other is not None)
    rows = [
        ["ccexact", "40 of 40 optimal", f"{sum(ours):.0f}", f"{both:.0f}", f"{max(ours):.1f}"],
        [
            "pbp-pmedian",
            f"{len(done)} of 40 within {PEER_SECONDS} s",
            f"over {total:.0f}",
            f"{sum(done):.0f}",
            "",
        ],
    ]
    header = ["Solver", "Result", "Total s", "On those that both finish, s", "Slowest s"]
    write_table(PAGE, "graphs", header, rows)


def medoids(data, limit):
    rows = []
    for x in references(data):
        name, options = Path(x["file"]).name.partition(".")[0], x["problem"].partition(" ")[2]
        if ROUNDED in options and (name != "usa13509" or options.startswith("-k 10 ")):
            theirs = float(re.search(r"([\d.]+) s$", x["source"])[1])
            target = MEDOID_TARGETS[name] if options.startswith("-k 10 ") else max(theirs / 2, 5)
            rows.append(line(data, name, options, target, limit))
            rows[-1][0] = f"{rows[-1][0].replace(' ' + ROUNDED, '')}; published {theirs:,g} s"
    write_table(PAGE, "medoids", HEADER, rows)


def capacities(data, limit):
    rows = []
    for name in [*(f"cpmp{number}" for number in range(11, 21)), "SJC1", "SJC2"]:
        options = "--objective kmedoids" if name.startswith("SJC") else ROUNDED
        run = solved(data, f"medoids/{name}.txt", options, min(limit, 300))
        rows.append(row(name, outcome(run), 300, [run]))
    write_table(PAGE, "capacities", HEADER, rows)


def main():
    sections = [
        published,
        large,
        constraints,
        fair,
        fair_adult,
        graphs,
        medoids,
        capacities,
        gaps,
        hardest,
    ]
    named = {x.__name__: x for x in sections}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=named, default=named)
    parser.add_argument("--limit", type=float, default=1200, help="seconds for one problem")
    args = parser.parse_args()
    # Compile first.
    for objective, method in (("kmeans", "boxes"), ("kmedian", "boxes"), ("kmedoids", "medoids")):
        points = np.random.default_rng(0).integers(100, size=(40, 2))
        cc.solve(cc.Problem(points, 3, [cc.Balanced()], objective), method)
    for name in args.only:
        named[name](args.data, args.limit)


if __name__ == "__main__":
    main()
