"""Measure the sections of docs/benchmarks, and rewrite their tables."""

import argparse
import sys
import traceback
from pathlib import Path

import numpy as np

import ccexact as cc
from ccexact.io import ResultTable
from tests.benchmarks import bounds, pages, proofs, tools
from tests.benchmarks.harness import Bench, compile_cache

# Each name with its page and its function, which yields the rows of its table as dictionaries.
SECTIONS = {
    name: (page, function)
    for page, module in {"proofs.md": proofs, "bounds.md": bounds, "tools.md": tools}.items()
    for name, function in module.SECTIONS.items()
}


def fill_compile_cache():
    rng = np.random.default_rng(0)
    points = rng.integers(100, size=(40, 2))
    for objective, method in (("kmeans", "boxes"), ("kmedian", "boxes"), ("kmedoids", "medoids")):
        cc.solve(cc.Problem(points, 3, [cc.Balanced()], objective), method)
    cc.solve(cc.Problem(points, 3, [cc.CannotLink([(0, 1)])]))
    for objective in ("kcenter", "diameter"):
        cc.solve(cc.Problem(rng.random((100, 2)), 3, objective=objective))
    cc.solve(cc.Problem(rng.random(10_000), 3))
    cc.approximate_stream("small-space", [rng.random((10_000, 2))], 3)
    # The semidefinite solver has loops for double precision, and for single on many rows.
    for n in (60, 400):
        blobs = rng.normal(size=(n, 20)) + 3 * np.eye(20)[np.arange(n) % 3]
        cc.solve(cc.Problem(blobs, 3, [cc.Balanced()]), "sdp", gap="0.001")


def run(name, args):
    page, function = SECTIONS[name]
    bench = Bench(
        args.data, args.limit, args.peer_limit, args.rows, args.store and args.store / name
    )
    if not (rows := list(function(bench))):
        return
    table = ResultTable(list(rows[0]), [list(row.values()) for row in rows])
    caption = f"Measured with {pages.setup()}.\n"
    if bench.resumed:
        caption += (
            f"These came from the store of an earlier run: {'; '.join(bench.resumed)}. Their "
            "seconds add up all runs on that store, and their memory is that of the last.\n"
        )
    limits = {"--limit": args.limit, "--peer-limit": args.peer_limit}
    options = "".join(f" {option} {x:g}" for option, x in limits.items() if x is not None)
    caption += f"To repeat it: `python -m tests.benchmarks DATA {name}{options}`"
    print(name, *table.lines(), caption, "", sep="\n", flush=True)
    if bench.cache != compile_cache():
        print(f"{name} compiled some loops, so run it again for fair times", file=sys.stderr)
    if args.rows is None:
        pages.replace_block(page, name, f"{table.to_markdown()}\n{caption}")


def main():
    listing = f"The sections are {', '.join(SECTIONS)}."
    parser = argparse.ArgumentParser("python -m tests.benchmarks", None, __doc__, listing)
    add = parser.add_argument
    add("data", metavar="DATA_FOLDER", type=lambda text: Path(text).resolve())
    add("sections", metavar="SECTION", nargs="*", help="a name, or its part before a hyphen")
    add("--limit", metavar="S", type=float, help="the time limit of each solve")
    add("--peer-limit", metavar="S", type=float, help="the time limit of a peer on each problem")
    add("--rows", metavar="REGEX", help="measure only these rows, and change no page")
    add("--store", metavar="DIR", type=Path, help="keep certificates and searches, and resume them")
    args = parser.parse_intermixed_args()
    if not args.data.is_dir():
        parser.error(f"{args.data} is no folder")
    names = []
    for word in args.sections or SECTIONS:
        if not (found := [name for name in SECTIONS if word in (name, name.partition("-")[0])]):
            parser.error(f"there is no section {word}. {listing}")
        names += found
    fill_compile_cache()
    failed = []
    for name in dict.fromkeys(names):
        try:
            run(name, args)
        except Exception:  # A long run goes on with its other sections.
            traceback.print_exc()
            failed.append(name)
    return f"These sections failed, and keep their tables: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
