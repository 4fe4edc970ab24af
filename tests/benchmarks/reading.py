"""Reading, beside NumPy and pandas: python -m tests.benchmarks.reading [REGEX]

With a pattern, only the rows that match it are measured, and the page is left alone.
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import isolated, write_table

MILLION = 10**6
# How the data come in, their shape, their numbers, and the target in seconds.
READS = [
    *((".npy", (MILLION, 4), x, 0.5) for x in ("six decimals", "doubles")),
    *(("CSV", (MILLION, 4), x, 1.5) for x in ("six decimals", "doubles")),
    *((x, (17_000, 512), "singles", 1) for x in (".npy", "array")),
    *(("matrix .npy", (3000, 3000), x, 0.5) for x in ("six decimals", "doubles")),
    *(("CSV stream", (300_000, 10), x, 1) for x in ("six decimals", "doubles")),
]
COMMANDS = [
    *(("solve x.npy -k 2 --balanced", (MILLION, 2), x, 3) for x in ("six decimals", "doubles")),
    ("approx small-space x.csv -k 20 --stream", (100_000, 10), "six decimals", ""),
    ("approx small-space x.csv -k 20", (100_000, 10), "six decimals", ""),
    ("solve x.npy -k 1", (25 * MILLION, 1), "six decimals", ""),
]


def write_input(folder, how, shape, numbers):
    import pandas as pd
    from scipy.spatial.distance import cdist

    rng = np.random.default_rng(0)
    table = (
        cdist(*[rng.normal(size=(shape[0], 2))] * 2) if "matrix" in how else rng.normal(size=shape)
    )
    table = table.round(6) if numbers == "six decimals" else table
    table = table.astype(np.float32) if numbers == "singles" else table
    if "csv" in how.lower():
        pd.DataFrame(table).add_prefix("x").to_csv(path := Path(folder, "x.csv"), index=False)
    else:
        np.save(path := Path(folder, "x.npy"), table)
    return path


def ours(how, path):
    """The CPU seconds to read, and then those to price one k-means clustering exactly."""
    import ccexact as cc
    from ccexact.model.clustering import cost

    import_module("ccexact.io.stream")
    array, start = np.load(path) if how == "array" else None, time.process_time()
    if how == "CSV stream":
        cc.approximate_stream("doubling", [np.eye(30)], 20)
        start = time.process_time()
        cc.approximate_stream("doubling", cc.read_chunks(path), 20)
    elif "matrix" in how:
        cc.read_data(path).problem(20, objective="kmedoids", precomputed=True)
    else:
        problem = cc.Problem(array, 20) if how == "array" else cc.read_data(path).problem(20)
        read = time.process_time()
        cost(problem, np.arange(problem.n) % 20)
        return read - start, time.process_time() - read
    return time.process_time() - start, None


def peer(how, path, precision):
    import pandas as pd

    start = time.process_time()
    if how == "CSV stream":
        sum(map(len, pd.read_csv(path, float_precision=precision, chunksize=10_000)))
    elif how == "CSV":
        pd.read_csv(path, float_precision=precision)
    else:
        np.load(path)
    return time.process_time() - start


def command(words, folder):
    start = time.monotonic()
    line = [sys.executable, "-m", "ccexact", *words.split()]
    subprocess.run(line, cwd=folder, capture_output=True, check=True)
    seconds, peak = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return f"{seconds:.1f}", peak // (2**20 if sys.platform == "darwin" else 2**10)


def main(pattern=""):
    reads, commands = [], []
    for run in READS + COMMANDS:
        how, shape, numbers, target = run
        about = ["{:,} × {:,}".format(*shape), numbers]
        if not re.search(pattern, " ".join([how, *about])):
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = isolated(write_input, folder, how, shape, numbers)[0]
            if run in COMMANDS:
                seconds, peak = isolated(command, how, folder)[0]
                commands.append([f"`{how}`", *about, seconds, target, peak])
                continue
            (seconds, pricing), peak = isolated(ours, how, path)
            usual = None if how == "array" else isolated(peer, how, path, None)[0]
            careful = isolated(peer, how, path, "round_trip")[0] if "CSV" in how else None
        times = [f"{x:.2f}" if x else "" for x in (seconds, target, usual, careful, pricing)]
        reads.append([how, *about, *times, peak])
    if pattern:
        print(*reads, *commands, sep="\n")
        return
    header = ["From", "Shape", "Numbers", "Seconds", "Target", "NumPy or pandas"]
    write_table("reading.md", "reads", [*header, "pandas, round trip", "Pricing", "Peak MB"], reads)
    write_table("reading.md", "commands", ["Command", *header[1:5], "Peak MB"], commands)


if __name__ == "__main__":
    main(*sys.argv[1:])
