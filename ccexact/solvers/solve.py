"""Choose a method, run it, and stop it on time."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from fractions import Fraction

from ccexact.model.errors import InputError, shown
from ccexact.model.labels import Labels
from ccexact.model.numbers import Number, exact, integer
from ccexact.model.problem import Problem, require_problem
from ccexact.model.stopping import seconds_allowed, stopped
from ccexact.solvers.auto import choose_method, plan, run
from ccexact.solvers.engine.checkpoint import open_checkpoint
from ccexact.solvers.engine.executors import available_cores, connect
from ccexact.solvers.engine.search import Search
from ccexact.solvers.engine.stalling import STALLED, while_moving
from ccexact.solvers.heuristics.start import improve, offer_start
from ccexact.solvers.obstructions import explain_sites, obstructed
from ccexact.solvers.result import Progress, Result

MAX_CLOSED_FORM_ROWS = 200


def solve(
    problem: Problem,
    method: str = "auto",
    *,
    time_limit: Number | None = None,
    gap: Number = 0,
    target: Number | None = None,
    start: Labels | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    patience: Number | None = None,
) -> Result:
    """Find a clustering of the least cost, and prove that there is none cheaper.

    The statuses "optimal" and "infeasible" and both bounds are proved in exact arithmetic. A search
    that ends early, at a limit or at Ctrl-C, returns the best clustering and a proved lower bound.

    Parameters:
        problem: What is to be solved.
        method: The name of a method, or "auto" to choose by the problem.
        time_limit: The seconds after which the search ends. By default there is no limit.
        gap: Stop once (upper − lower)/upper is at most this.
        target: Stop once it is proved whether some clustering costs less than this.
        start: Labels to beat. They are ignored if they are infeasible.
        seed: The seed of the heuristics.
        jobs: The cores to use. The default is all.
        progress: Called a few times a second with the bounds so far.
        checkpoint: A file to which the search is saved as it goes, and from which it resumes.
        scheduler: The address of a Dask scheduler, whose workers then bound the nodes of the tree.
        patience: Give up on a proof once the gap has not halved for so many seconds, or for ten
            times as long as the first clustering took. A last local search follows.

    Returns:
        The best clustering, its status and bounds, and a certificate.

    Raises:
        InputError: If an argument is bad, the method does not cover the problem, or the checkpoint
            or the scheduler cannot be used.

    Examples:
        >>> import ccexact as cc
        >>> result = cc.solve(cc.Problem([0, 1, 2, 9], 2, [cc.MinSize(2)]))
        >>> result.status, result.objective, result.labels
        ('optimal', Fraction(25, 1), [0, 0, 1, 1])
    """
    require_problem(problem, sites=True)
    search = Search(
        problem,
        gap=read_gap(gap),
        target=None if target is None else exact(target, "target"),
        seed=integer(seed, "seed"),
        jobs=available_cores() if jobs is None else integer(jobs, "jobs", 1),
    )
    name = method
    with search.running(time_limit, progress):
        name = choose_method(problem, method)
        with (
            nullcontext() if scheduler is None else connect(scheduler) as search.cluster,
            open_checkpoint(checkpoint, problem) as search.checkpoint,
        ):
            search.resume()
            if start is not None:
                offer_start(search, start)
            with while_moving(search, seconds_allowed(patience, "patience")) as watch:
                for choice in [] if obstructed(search) else plan(problem, method):
                    earlier, lower, name = name, search.lower, choice.name
                    run(search, choice)
                    if search.finished or search.bounds_meet:
                        break
                    # The result names the last method that raised the bound.
                    name = earlier if search.lower == lower else name
            if watch.stalled:
                improve(search)
                search.reason = STALLED
        _add_closed_forms(search)
        explain_sites(search)
    return search.result(name)


def read_gap(gap: Number) -> Fraction:
    if not 0 <= (tolerance := exact(gap, "gap")) < 1:
        raise InputError(f"gap must be at least 0 and below 1, not {shown(gap)}")
    return tolerance


def _add_closed_forms(search: Search) -> None:
    problem, best = search.problem, search.best
    # A rational cost needs no closed form, and that of many rows is never short.
    wanted = problem.objective.name == "pnorm" and problem.n <= MAX_CLOSED_FORM_ROWS
    if wanted and best and best.cost.value is None and not stopped():
        from ccexact.solvers.closed_forms import closed_forms

        search.details["closed_forms"] = closed_forms(problem, best.labels)
