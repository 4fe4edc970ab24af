"""`solve` for a whole series of problems on the same points: --all-sizes and --all-k."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.cli.lines import elapsed, fact_lines, keep_going, write_if_any
from ccexact.cli.output import Exit, Report, number_text
from ccexact.cli.problem import load_data
from ccexact.cli.search import seconds_left, unknown_report
from ccexact.io.labels import write_labels
from ccexact.model.clustering import cost
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.result import Progress


@dataclass(frozen=True)
class Series:
    """One entry and one line for each problem. `labels` are the cheapest of all, if any."""

    key: str
    name: str
    entries: Sequence[Mapping[str, Any]]
    lines: Sequence[tuple[str, object]]
    costs: Mapping[int, Fraction]
    labels: list[int] | None
    proved: bool = True


def solve_series(args: argparse.Namespace) -> Report:
    for given, flag in (
        (args.certificate, "--certificate"),
        (args.export_model, "--export-model"),
        (args.gap, "--gap"),
        (args.start, "--start"),
        (args.checkpoint, "--checkpoint"),
        (args.scheduler, "--scheduler"),
        (args.method != "auto", "--method"),
    ):
        if given:
            raise InputError(f"{flag} is for one problem, not for a series")
    if args.plot:
        from ccexact.plot import new_figure, plot_clustering, plot_costs, save_figure
        from ccexact.plot.canvas import check_format

        check_format(args.plot)
    if args.all_sizes:
        args.k = args.k or 2
    data = load_data(args.data, args)
    problem = data.instance.problem
    args.method, series = "plane" if args.all_sizes else "line", None
    if args.all_sizes:
        with interruptible(seconds_left(args)):
            series = _all_sizes(problem)
    else:
        series = _all_k(problem, seconds_left(args))
    if series is None or (series.labels is None and not series.proved):
        return unknown_report("stopped before any optimum of the series was known", args)
    write_if_any(args.labels_out, write_labels, series.labels, "there is no clustering")
    if series.labels and args.plot:
        figure, axes = new_figure(2)
        plot_costs(series.costs, axes[0], series.name)
        best = problem.replace(k=max(series.labels) + 1)
        plot_clustering(best, series.labels, axes[1], title="the best of all", names=data.names)
        with keep_going():
            save_figure(figure, args.plot)
    return _report(series, problem, args)


def _all_sizes(problem: Problem) -> Series:
    from ccexact.solvers.plane import all_sizes

    plain = not problem.constraints and problem.weights is None
    if not plain or (problem.objective.name, problem.k) != ("kmeans", 2):
        raise InputError("--all-sizes is for k-means with k = 2, without weights or constraints")
    splits, n = all_sizes(problem.points), problem.n
    return Series(
        "all_sizes",
        "size of the smaller cluster",
        [{"sizes": [x.size, n - x.size], "objective": x.cost} for x in splits],
        [(f"sizes {x.size}, {n - x.size}", number_text(x.cost)) for x in splits],
        {x.size: x.cost for x in splits},
        min(splits, key=lambda split: split.cost).labels,
    )


def _all_k(problem: Problem, time_limit: float) -> Series:
    from ccexact.solvers.series import solve_each_k

    if problem.d != 1:
        raise InputError(f"--all-k is for points on a line, and these have {problem.d} coordinates")
    results = solve_each_k(problem, time_limit=time_limit)
    costs = {k: x.upper_bound for k, x in results.items() if x.upper_bound is not None}
    fields = ("status", "objective", "lower_bound", "upper_bound", "reason", "details")
    least = min(costs, key=costs.__getitem__, default=0)
    # Enclosures that overlap do not say which k is the cheapest.
    apart = all(
        k == least or x.lower_bound is None or x.lower_bound >= costs.get(least, 0)
        for k, x in results.items()
    )
    return Series(
        "all_k",
        "k",
        [{"k": k} | {name: getattr(x, name) for name in fields} for k, x in results.items()],
        fact_lines(
            (f"k = {k}", x.shown_cost if x.status == "optimal" else x.status)
            for k, x in results.items()
        ),
        costs,
        results[least].labels if costs else None,
        apart and all(x.status in ("optimal", "infeasible") for x in results.values()),
    )


def _report(series: Series, problem: Problem, args: argparse.Namespace) -> Report:
    data: dict[str, Any] = {
        "status": "unknown",
        **dict.fromkeys(("objective", "lower_bound", "upper_bound", "gap", "labels", "centers")),
        "reason": None,
        "method": args.method,
        "seconds": elapsed(args),
    }
    data[series.key] = series.entries
    lines = [*series.lines, ("time", f"{data['seconds']:.2f} s")]
    if series.labels is None:
        data |= {"status": "infeasible", "reason": "no problem of the series has a clustering"}
        return Report(Exit.NO, data, lines)
    labels = np.array(series.labels)
    least = cost(problem, labels)
    lower = least.low if series.proved else Fraction(0)
    data |= {
        "status": "optimal" if series.proved else "feasible",
        "objective": least.value,
        "lower_bound": lower,
        "upper_bound": least.high,
        "gap": Progress(0, lower, least.high, 0).gap,
        "labels": series.labels,
        "centers": problem.objective.centers(problem, labels),
    }
    return Report(Exit.YES if series.proved else Exit.STOPPED, data, lines)
