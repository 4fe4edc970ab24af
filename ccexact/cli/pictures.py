"""What `--plot` draws. Commands import this only when asked, since matplotlib loads slowly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from matplotlib.axes import Axes

from ccexact.audit.verify import Verification
from ccexact.generate.planar.layout import Layout
from ccexact.io.documents import Instance
from ccexact.model.constraints.sizes import SizeConstraint
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.problem import Problem
from ccexact.plot import (
    animate_sweep,
    new_figure,
    plot_bounds,
    plot_clustering,
    plot_comparison,
    plot_layout,
    plot_problem,
    plot_result,
    save_animation,
    save_figure,
)
from ccexact.plot.canvas import FORMATS, check_format, make_room, short
from ccexact.plot.colors import shapes_of
from ccexact.plot.constraints import fault_lines
from ccexact.plot.sweep import MAX_POINTS
from ccexact.solvers.feasibility.questions import Feasibility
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
    moved = len({round(x / top, 6) for x in bounds}) > 1
    with _picture(path, problem, names, 1 + moved, result.labels is not None) as axes:
        plot_result(result, axes[0], names=names)
        if moved:
            plot_bounds(result, axes[1])


def draw_feasibility(path: str, problem: Problem, found: Feasibility, names: Names) -> None:
    with _picture(path, problem, names, clustered=found.labels is not None) as (ax,):
        if found.result is None:
            plot_problem(problem, ax, title=found.status, names=names, note=found.reason or "")
        else:
            plot_result(found.result, ax, title=found.status, names=names)


def draw_verification(path: str, found: Verification, names: Names) -> None:
    problem, result, title = found.problem, found.result, f"answer ({found.verdict})"
    if found.centers is not None and found.cost_bounds:
        title += f": cost {short(found.cost_bounds.high)}"
    if found.labels is None:
        note = "; ".join(fault_lines(found.violations))
        with _picture(path, problem, names, clustered=False) as (ax,):
            plot_problem(problem, ax, title=title, names=names, note=note)
    elif result is None or result.labels is None:
        draw_clustering(problem, found.labels, found.sites, names, title, path)
    else:
        with _picture(path, problem, names, 2) as axes:
            plot_comparison(
                problem,
                found.labels,
                result.labels,
                axes,
                titles=(title, "optimum" if result.status == "optimal" else "best found"),
                names=names,
                centers=found.centers,
                sites=(found.sites, result.sites),
            )


def draw_generated(
    path: str, instance: Instance, layout: Layout | None, labels: list[int] | None
) -> None:
    """The picture tells no more than the instance and the labels do."""
    problem, known = instance.problem, instance.known
    if layout is None:
        title = "the known clustering" if labels else "the instance"
        title = f"a {known['answer']}-instance" if "answer" in known else title
        draw_clustering(problem, labels, known.get("sites"), None, title, path)
        return
    if labels is not None:
        title = "a satisfying assignment"
    elif "answer" in known:
        title = "the formula has no satisfying assignment"
    else:
        title = "no satisfying assignment was found" if known else "the instance"
    figure, [ax] = new_figure()
    inches = min(6 + problem.n**0.5 / 8, 24)
    figure.set_size_inches(inches, inches)
    plot_layout(layout, labels, ax, title)
    save_figure(figure, path)


@contextmanager
def _picture(
    path: str, problem: Problem, names: Names, panels: int = 1, clustered: bool = True
) -> Iterator[list[Axes]]:
    """Axes to draw on, which are then saved. Beside clusters, the colours get a panel too."""
    colored = clustered and shapes_of(problem) is not None
    figure, axes = new_figure(panels + colored)
    if colored:
        plot_problem(problem, axes[0], title="the colours", names=names)
    yield axes[colored:]
    make_room(figure)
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
    labels: Labels | None,
    sites: Sequence[int] | None,
    names: Names,
    title: str,
    path: str,
) -> None:
    with _picture(path, problem, names, clustered=labels is not None) as (ax,):
        plot_clustering(problem, labels, ax, names=names, title=title, sites=sites)
