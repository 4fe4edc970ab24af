"""What `--plot` draws. Commands import this only when asked, since matplotlib loads slowly."""

from collections.abc import Sequence

from ccexact.audit.verify import Verification
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.plot import (
    animate_sweep,
    new_figure,
    plot_bounds,
    plot_clustering,
    plot_comparison,
    save_animation,
    save_figure,
)
from ccexact.plot.canvas import FORMATS, check_format, legend, short
from ccexact.plot.constraints import fault_lines
from ccexact.plot.sweep import MAX_POINTS
from ccexact.solvers.result import Result

Names = Sequence[str] | None


def check_solve_picture(path: str, problem: Problem) -> None:
    check_format(path, (*FORMATS, ".gif"))
    if path.lower().endswith(".gif"):
        _sweep_size(problem)


def draw_result(path: str, result: Result, names: Names) -> None:
    problem = result.problem
    if path.lower().endswith(".gif"):
        ax = new_figure()[1][0]
        save_animation(animate_sweep(problem.points, _sweep_size(problem), ax), path)
        return
    # Bounds that met at once have no history worth a panel.
    bounds = {x for now in result.history for x in (now.lower_bound, now.upper_bound) if x}
    top = max(bounds, default=1)
    figure, axes = new_figure(2 if len({round(x / top, 6) for x in bounds}) > 1 else 1)
    plot_clustering(
        problem, result.labels, axes[0], title=result.status, names=names, sites=result.sites
    )
    for ax in axes[1:]:
        plot_bounds(result, ax)
    save_figure(figure, path)


def draw_verification(path: str, found: Verification, names: Names) -> None:
    result, title = found.result, f"answer ({found.verdict})"
    if found.centers is not None and found.cost_bounds:
        title += f": cost {short(found.cost_bounds.high)}"
    labels = found.labels
    if labels is None or result is None or result.labels is None:
        figure, axes = new_figure()
        plot_clustering(found.problem, labels, axes[0], title=title, names=names, sites=found.sites)
        if found.labels is None:
            legend(axes[0], fault_lines(found.violations))
    else:
        figure, axes = new_figure(2)
        plot_comparison(
            found.problem,
            labels,
            result.labels,
            axes,
            titles=(title, "optimum" if result.status == "optimal" else "best found"),
            names=names,
            centers=found.centers,
            sites=(found.sites, result.sites),
        )
    save_figure(figure, path)


def _sweep_size(problem: Problem) -> int:
    sizes = {size for ctype in problem.cluster_types for size in ctype.sizes}
    if not (
        (problem.objective.name, problem.k, problem.d) == ("kmeans", 2, 2)
        and problem.n <= MAX_POINTS
        and problem.weights is None
        and all(isinstance(c, SizeConstraint) for c in problem.constraints)
        and len({min(size, problem.n - size) for size in sizes}) == 1
    ):
        raise InputError(
            "a .gif shows the bitangent sweep, which takes unweighted k-means on at most "
            f"{MAX_POINTS} points in the plane, with --sizes A,B that add up to their number"
        )
    return min(sizes)


def draw_clustering(
    problem: Problem,
    labels: list[int],
    sites: list[int] | None,
    names: Names,
    title: str,
    path: str,
) -> None:
    figure, axes = new_figure()
    plot_clustering(problem, labels, axes[0], names=names, title=title, sites=sites)
    save_figure(figure, path)
