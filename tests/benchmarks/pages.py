"""Put tables into the pages of docs/benchmarks, and keep the list of proved optima."""

import csv
import gzip
import hashlib
import platform
import re
import tomllib
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from pathlib import Path

from ccexact.io import ResultTable
from ccexact.model.numbers import decimal_text, fraction_text
from ccexact.solvers.engine.executors import available_cores

ROOT = Path(__file__).parents[2]
PAGES = ROOT / "docs" / "benchmarks"
# A longer fraction stands only in optima.csv.
MAX_CHARACTERS = 32


def setup():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    machine = f"{model[1] if model else platform.machine()}, {available_cores()} cores"
    software = f"{platform.system()}, Python {platform.python_version()}"
    # The metadata of an editable installation keep the version that it was installed with.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return f"ccexact {project['version']} on {machine}, {software}"


def replace_block(page, name, text):
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    path, start = PAGES / page, f"<!-- {name} -->"
    before, rest = path.read_text(encoding="utf-8").split(start)
    after = rest[rest.index("<!-- end -->") :]
    path.write_text(f"{before}{start}\n\n{text.rstrip()}\n\n{after}", encoding="utf-8")


def checksum(path):
    """Of the contents, since the bytes of a gzipped file depend on who packed it and when."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def record_optimum(command, checksums, run):
    """Add a proved optimum to optima.csv in place of that command's last, and rewrite its page."""
    path, records = PAGES / "optima.csv", {}
    if path.exists():
        with path.open(encoding="utf-8", newline="") as stream:
            records = {record["command"]: record for record in csv.DictReader(stream)}
    row, rational = run.row, run.row.objective is not None
    records[command] = {
        "command": command,
        "optimum": decimal_text(row.upper_bound, 12),
        "exact": fraction_text(row.objective) if rational else "",
        "lower_bound": "" if rational else fraction_text(row.lower_bound),
        "upper_bound": "" if rational else fraction_text(row.upper_bound),
        "seconds": f"{row.seconds:.1f}" + " (from a store)" * run.resumed,
        "files": " ".join(checksums),
        "sha256": " ".join(checksums.values()),
        "measured_with": setup(),
    }
    listed = [records[command] for command in sorted(records, key=_natural_order)]
    ResultTable(list(listed[0]), [list(record.values()) for record in listed]).write(path)
    _write_optima_page(listed)


def _write_optima_page(records):
    rows = [[x["command"], x["optimum"], _exact(x), x["seconds"]] for x in records]
    table = ResultTable(["Command", "Optimum", "Exact", "Solve s"], rows).to_markdown()
    setups = "; ".join(sorted({x["measured_with"] for x in records}))
    caption = f"Measured with {setups}. The list is also in [optima.csv](optima.csv)."
    replace_block("optima.md", "optima", f"{table}\n{caption}")
    pairs = {y for x in records for y in zip(x["files"].split(), x["sha256"].split(), strict=True)}
    files = sorted(pairs, key=lambda pair: _natural_order(" ".join(pair)))
    replace_block("optima.md", "checksums", ResultTable(["File", "SHA-256"], files).to_markdown())


def _exact(record):
    if exact := record["exact"]:
        return exact if len(exact) <= MAX_CHARACTERS else "a long fraction"
    low = decimal_text(Fraction(record["lower_bound"]), 16, ROUND_FLOOR)
    return f"from {low} to {decimal_text(Fraction(record['upper_bound']), 16, ROUND_CEILING)}"


def _natural_order(text):
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), text)
