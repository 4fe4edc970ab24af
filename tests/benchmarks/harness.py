"""What the sections share: a solve by `cc.batch` with a timed check, and the known values."""

import csv
import math
import multiprocessing
import re
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

import ccexact as cc
from ccexact.model.numbers import decimal_text
from tests.benchmarks import pages

# Linux counts resident memory in KiB, and macOS in bytes.
RUSAGE_UNIT = 2**20 if sys.platform == "darwin" else 2**10
# Beside a solve this long, the seconds of compiling a loop are within the noise.
LONG_SECONDS = 100


def compile_cache():
    """When each index of Numba's cache was written."""
    return {path: path.stat().st_mtime for path in Path(cc.__file__).parent.rglob("*.nbi")}


@dataclass(frozen=True)
class Run:
    """A result, the seconds to check its certificate, and megabytes of certificate and memory."""

    row: "cc.BatchRow"
    check: float
    size: float
    peak: int = 0
    resumed: bool = False


@dataclass
class Bench:
    """The options of the command, for one section. `resumed` lists what came from its store."""

    data: Path
    limit: float | None = None
    peer_limit: float | None = None
    rows: str | None = None
    store: Path | None = None
    resumed: list[str] = field(default_factory=list)
    cache: dict[Path, float] = field(default_factory=compile_cache)

    def wants(self, title):
        return bool(re.search(self.rows or "", title))

    def chosen(self, cases):
        """The cases whose title, which is their first item, matches `--rows`."""
        return [case for case in cases if self.wants(case[0])]

    def seconds(self, default):
        return default if self.limit is None else self.limit

    def solve(self, title, problem, limit, **options):
        """One problem in a fresh process, so that it has all the cores and its own peak memory."""
        with tempfile.TemporaryDirectory() as folder:
            # With a store each, two rows about one problem do not shorten each other's time.
            store = self.store / re.sub(r"\W+", "-", title) if self.store else Path(folder, "new")
            if resumed := store.exists():
                self.resumed.append(title)
            options |= {"store": store, "time_limit": self.seconds(limit)}
            run, peak = isolated(_batch_of_one, title, problem, options)
            if self.cache != compile_cache() and run.row.seconds < LONG_SECONDS and not resumed:
                print(f"{title}: it compiled some loops, so it is solved again", file=sys.stderr)
                shutil.rmtree(store)
                self.cache = compile_cache()
                run, peak = isolated(_batch_of_one, title, problem, options)
        print(f"{title}: {outcome(run)}, {run.row.seconds:.1f} s", file=sys.stderr, flush=True)
        return replace(run, peak=peak, resumed=resumed)

    def load(self, words):
        """The problem that `ccexact solve WORDS` states in the data folder, and its arguments."""
        from ccexact.cli.problem import load_problem
        from ccexact.cli.program import build_parser

        args = build_parser(["solve"]).parse_args(["solve", *words.split()])
        with chdir(self.data):
            return load_problem(args.data, args), args

    def link_files(self, name):
        """The arguments of `ccexact solve` for each of a data set's link files."""
        files = sorted((self.data / "links" / name).glob("*.txt"))
        assert files, f"there is no link file in {self.data / 'links' / name}"
        return [f"links/{name}.txt -k 3 --links links/{name}/{file.name}" for file in files]

    def solve_public(self, words, limit):
        problem, args = self.load(words)
        run = self.solve(words, problem, limit, method=args.method, gap=args.gap)
        self.record(words, args, run)
        return run

    def record(self, words, args, run):
        """Compare a proved optimum of public data with its reference, and list it."""
        if run.row.status != "optimal":
            return
        cost, known = float(run.row.upper_bound), self._reference(words, args)
        if known is not None:
            slack = max(1e-7 * cost, 10.0 ** known.as_tuple().exponent / 2)
            # Any reference is the cost of some clustering. Those for medoids and radii are optima.
            low = float(known) - slack if args.objective in ("kmedoids", "kcenter") else -math.inf
            assert low <= cost <= float(known) + slack, f"{words}: {cost}, against {known}"
        if self.rows is None:
            files = {x: pages.checksum(self.data / x) for x in [args.data, *(args.links or ())]}
            pages.record_optimum(f"ccexact solve {words}", files, run)

    def _reference(self, words, args):
        if not (path := self.data / "references.tsv").exists():
            return None
        options = re.sub(r" --method \w+", "", words).partition(" ")[2]
        with path.open(encoding="utf-8") as stream:
            for line in csv.DictReader(stream, delimiter="\t"):
                # The p-median files state their own k and capacities.
                p_median = "p-median" in line["problem"] and args.objective == "kmedoids"
                if line["file"] == args.data and (line["problem"] == options or p_median):
                    return Decimal(line["value"])
        return None


def _batch_of_one(title, problem, options):
    [row] = cc.batch({title: problem}, **options).rows
    assert row.error is None, row.error
    return _checked(row)


def _checked(row):
    report, seconds = timed(lambda: cc.check(cc.read_certificate(row.certificate)))
    assert report.valid, report.reason
    return Run(row, seconds, Path(row.certificate).stat().st_size / 1e6)


def run_of(result):
    """The `Run` of a result that did not come from `batch`."""
    names = "status", "lower_bound", "upper_bound", "gap", "objective", "seconds", "nodes"
    with tempfile.TemporaryDirectory() as folder:
        cc.write_certificate(path := f"{folder}/proof.json.gz", result.document)
        row = cc.BatchRow("", certificate=path, **{name: getattr(result, name) for name in names})
        return isolated(_checked, row)[0]


def isolated(function, *args):
    """Call a top-level function in a fresh process. Returns its value and the peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *args).result()


def _with_peak(function, *args):
    value, status = function(*args), Path("/proc/self/status")
    # On Linux, a process's own ru_maxrss starts from its parent's size.
    if status.exists():
        own = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    else:
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return value, max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) // RUSAGE_UNIT


def timed(function, *args, clock=time.perf_counter, **options):
    """The function's value, and the seconds that it took."""
    start = clock()
    return function(*args, **options), clock() - start


def outcome(*runs):
    if len(runs) > 1:
        return f"{sum(run.row.status == 'optimal' for run in runs)} of {len(runs)} optimal"
    row = runs[0].row
    if row.gap is None:
        return row.status
    cost = decimal_text(row.upper_bound)
    return f"optimal, {cost}" if row.status == "optimal" else f"{cost}, gap {float(row.gap):.4%}"


def table_row(title, *runs, beside=(), combine=max):
    """The usual columns. Those `beside` follow the result, and several runs are combined."""
    return {
        "Instance": title,
        "Result": outcome(*runs),
        **dict(beside),
        "Solve s": f"{combine(run.row.seconds for run in runs):.1f}",
        "Check s": f"{combine(run.check for run in runs):.2f}",
        "Nodes": combine(run.row.nodes for run in runs),
        "Certificate MB": f"{combine(run.size for run in runs):.1f}",
        "Peak MB": max(run.peak for run in runs),
    }
