"""Run an algorithm within its time limit, and price and check what it returns."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ccexact.approx.catalog import find_algorithm, parameters_of
from ccexact.approx.grids import Point
from ccexact.approx.result import LATE, OVERTIME, Approximation, Interrupted, Outcome, Status
from ccexact.model.clustering import clusters, cost, numbered, violations
from ccexact.model.errors import InputError
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array, Number, integer
from ccexact.model.problem import Problem, require_problem
from ccexact.model.stopping import limited, stopped
from ccexact.parameters import read_parameters
from ccexact.solvers.engine.interrupts import interruptible


def approximate(
    name: str,
    problem: Problem,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Approximation:
    """Run an approximation algorithm or a heuristic once, and compute its exact cost.

    The labels are tested against the constraints. A guarantee is reported only if its theorem
    applies to this run. The seed fixes the result, unless the run is stopped early.

    Parameters:
        name: One of `ccexact.approx.algorithm_names()`.
        problem: The problem, whose objective and constraints the algorithm must cover.
        epsilon: The accuracy that a scheme aims at. Other algorithms ignore it.
        seed: Fixes the random choices.
        **parameters: `time_limit` in seconds, and the algorithm's own parameters, which
            `ccexact approx NAME --help` lists.

    Returns:
        The labels, their cost and the guarantee. It is true if the labels are feasible.

    Raises:
        InputError: If the algorithm does not take this problem or these parameters.
        Interrupted: At Ctrl-C, with the best clustering so far.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, 1, 2, 10, 11, 12], k=2, objective="kcenter")
        >>> found = cc.approximate("gonzalez", problem)
        >>> print(found.labels, found.cost, found.guarantee.ratio)
        [0, 0, 0, 1, 1, 1] 1 2
    """
    algorithm = find_algorithm(name)
    require_problem(problem, algorithm.sites)
    run = partial(algorithm.run, problem)
    return _timed(name, run, _settings(name, epsilon, parameters), seed, problem)


def approximate_stream(
    name: str,
    chunks: Iterable[object],
    k: int,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Approximation:
    """Run a one-pass algorithm on chunks of rows, without ever holding them all.

    Parameters:
        name: `"doubling"`, `"doubling-random"` or `"small-space"`.
        chunks: An iterable of arrays, DataFrames or lists of rows, such as `read_chunks` gives.
        k: The number of centres.
        epsilon: Ignored by these three algorithms.
        seed: Fixes the random choices.
        **parameters: As for `approximate`.

    Returns:
        The centres and the guarantee. There are no labels or cost, which need a second pass.

    Raises:
        Interrupted: At Ctrl-C, with centres for the rows that were read.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.approximate_stream("doubling", [[[0], [1]], [[10], [11]]], k=2)
        >>> found.details["center_rows"]
        [0, 2]
    """
    if not (run_stream := find_algorithm(name).run_stream):
        raise InputError(f"{name} needs all the data at once, so it takes no stream")
    run = partial(run_stream, chunks, integer(k, "k", 1))
    return _timed(name, run, _settings(name, epsilon, parameters), seed, None)


def candidate_tuples(
    name: str,
    problem: Problem,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Iterator[tuple[Point, ...]]:
    """The tuples of exact centres among which an approximation scheme chooses.

    The lists of `list-kmeans` and `list-kmedian` do not depend on the constraints. Where the budget
    allows a node only some of its children, their subsets are drawn from the neighbourhood of a
    random row, since a uniform subset rarely lies within one cluster. Centres are drawn and ranked
    in floating point, which cannot see structure finer than about 1e-15 of the data's range.

    Parameters:
        name: `"list-kmeans"`, `"list-kmedian"` or `"peeling"`.
        problem: The problem.
        epsilon: The accuracy that the scheme aims at.
        seed: Fixes the random choices.
        **parameters: As for `approximate`.

    Returns:
        An iterator that makes each tuple of k centres when it is asked for.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx import candidate_tuples
        >>> problem = cc.Problem([0, 1, 10, 11], k=2)
        >>> [len(x) for x in candidate_tuples("list-kmeans", problem, candidates=3)]
        [2, 2, 2]
    """
    require_problem(problem)
    if not (make_list := find_algorithm(name).make_list):
        raise InputError(f"{name} makes no list of candidates")
    settings = _settings(name, epsilon, parameters)
    return make_list(problem, seed=integer(seed, "seed"), **settings)


def requirements(
    name: str, problem: Problem, *, epsilon: Number | None = None, **parameters: object
) -> dict[str, Any]:
    """The sample and list sizes that an algorithm's theorem would need. Nothing is run.

    The constants of the three schemes were not checked against their papers. N rows are drawn at a
    node, and M of them make a centre.

    - `list-kmeans` has N = 136448·k/ε³ and M = 100/ε, with 2^k trees. For `kl`, both are divided
      by the least ratio of a column's minimum to its maximum, and for `itakura_saito` by its
      square. A proof may need still more.
    - `list-kmedian` has N = αk/ε⁶ and M = β/ε⁴, with the unknown α and β counted as 1.
    - `peeling` draws (8k³/ε⁹)·ln(k²/ε⁶) rows, and takes every subset and a grid of accuracy ε²/4.

    Parameters:
        name: `"constant"`, `"list-kmeans"`, `"list-kmedian"` or `"peeling"`.
        problem: The problem.
        epsilon: The accuracy of the theorem.
        **parameters: As for `approximate`.

    Returns:
        The sizes by name. A huge one is text, such as `"about 10^893"`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.approx import requirements
        >>> requirements("list-kmeans", cc.Problem([0, 1, 5], k=2), epsilon="1/2")["sample_size"]
        2183168
    """
    require_problem(problem)
    if not (needs := find_algorithm(name).requirements):
        raise InputError(f"{name} has no theorem that depends on its parameters")
    return dict(needs(problem, **_settings(name, epsilon, parameters)))


def _settings(name: str, epsilon: Number | None, given: Mapping[str, object]) -> dict[str, Any]:
    if find_algorithm(name).epsilon:
        given = {**given, "epsilon": epsilon}
    return read_parameters(name, parameters_of(name), given)


def _timed(
    name: str,
    run: Callable[..., Outcome],
    settings: Mapping[str, Any],
    seed: int,
    problem: Problem | None,
) -> Approximation:
    started, seed, outcome = time.monotonic(), integer(seed, "seed"), LATE
    own = {key: value for key, value in settings.items() if key != "time_limit"}
    with interruptible(settings["time_limit"]) as stop:
        with limited():
            outcome = run(seed=seed, **own)
        late, found = outcome.late or stopped(), _unpriced(name, outcome, settings, seed, problem)
        if problem is not None and outcome.labels is not None:
            found, unfinished = replace(found, guarantee=None, reason=LATE.reason), True
            with limited(overtime=OVERTIME):
                labels = numbered(problem, outcome.labels)
                found = _checked(found, outcome, problem, labels)
                found = replace(found, cost_bounds=cost(problem, labels))
                if found.centers is None and not problem.sites:
                    found = replace(found, centers=problem.objective.centers(problem, labels))
                unfinished = False
            late |= unfinished
    found = replace(found, seconds=time.monotonic() - started)
    if stop.pressed:
        raise Interrupted(replace(found, stopped="interrupt"))
    return replace(found, stopped="time limit" if late else None)


def _unpriced(
    name: str, outcome: Outcome, settings: Mapping[str, Any], seed: int, problem: Problem | None
) -> Approximation:
    centers = None if outcome.centers is None else list(outcome.centers)
    status: Status = "done" if problem is None and centers is not None else "failed"
    return Approximation(
        algorithm=name.replace("_", "-"),
        status="infeasible" if outcome.infeasible else status,
        labels=None,
        cost_bounds=None,
        centers=centers,
        guarantee=outcome.guarantee,
        reason=outcome.reason,
        violations=(),
        details=outcome.details,
        parameters=settings,
        seed=seed,
        seconds=0.0,
        problem=problem,
    )


def _checked(
    found: Approximation, outcome: Outcome, problem: Problem, labels: Array
) -> Approximation:
    """With the labels, what they break, and the algorithm's centres in their new order."""
    broken, given, centers = tuple(violations(problem, labels)), np.asarray(outcome.labels), None
    if outcome.centers is not None:
        centers = [outcome.centers[given[rows[0]]] for rows in clusters_of(labels)]
    void = broken and outcome.guarantee
    return replace(
        found,
        status="broken" if broken else "done",
        labels=(clusters(problem, labels) if problem.sites else labels).tolist(),
        centers=centers,
        violations=broken,
        guarantee=None if broken else outcome.guarantee,
        reason="the labels break a constraint" if void else outcome.reason,
    )
