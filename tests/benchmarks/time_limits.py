"""How long each command takes with --time-limit 1: python -m tests.benchmarks.time_limits [REGEX]

With a pattern, all the combinations whose names match it are run, and the page is left alone.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import write_table

SIZES = (3000, 50_000, 1_000_000)
OBJECTIVES = (
    *("kmeans", "kmedian", "kmedoids", "kcenter", "diameter", "pairwise"),
    *("kl", "itakura_saito", "pnorm --p 3"),
)
CONSTRAINTS = ("", "--balanced", "--outliers 10", "--links links.txt")
LIMIT, ALLOWED, KILLED = 1, 2, 10


def commands(every):
    for turn, objective in enumerate(OBJECTIVES):
        for rule in CONSTRAINTS if every or not turn else [CONSTRAINTS[turn % len(CONSTRAINTS)]]:
            problem = f"-k 5 --objective {objective} {rule}"
            yield f"solve x.npy {problem} --json --certificate c.json.gz"
            yield f"verify x.npy labels.txt {problem} --json --certificate v.json"
        if every or turn < 2:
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


def write_inputs(folder, n):
    rng = np.random.default_rng(n)
    points = rng.integers(1, 10**6, (n, 2))
    np.save(folder / "x.npy", points)
    np.save(folder / "line.npy", points[:, :1])
    np.savetxt(folder / "labels.txt", np.arange(n) % 5, "%d")
    np.savetxt(folder / "centers.txt", points[:5], "%d")
    np.savetxt(folder / "links.txt", np.arange(40).reshape(-1, 2), "CL %d %d")


def seconds(command, folder):
    """The wall time of the whole process, or None if the command was refused."""
    line = [sys.executable, "-m", "ccexact", *command.split(), "--time-limit", str(LIMIT)]
    started = time.monotonic()
    try:
        done = subprocess.run(line, cwd=folder, capture_output=True, timeout=KILLED)
    except subprocess.TimeoutExpired:
        return KILLED
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    if done.returncode == 2:
        print(done.stderr.decode(), end="")
        return None
    return time.monotonic() - started


def main(pattern=""):
    times = defaultdict(list)
    for n in SIZES:
        chosen = [x for x in commands(bool(pattern)) if re.search(pattern, f"{n} {x}")]
        with tempfile.TemporaryDirectory() as folder:
            if chosen:
                write_inputs(Path(folder), n)
            for command in chosen:
                if (taken := seconds(command, folder)) is not None:
                    times[command.split()[0], n].append(taken)
                    print(f"{taken:5.1f} {'LATE' * (taken > ALLOWED):4} {n} {command}", flush=True)
    rows = [
        [name, f"{n:,}", len(found), sum(x > ALLOWED for x in found), f"{max(found):.1f}"]
        for (name, n), found in sorted(times.items())
    ]
    if not pattern:
        header = ["Command", "Rows", "Runs", f"Over {ALLOWED} s", "Slowest (s)"]
        write_table("time_limits.md", "limits", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
