"""Find an algorithm by name, run it, and price and check what it returns."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ccexact.approx.grids import Point
from ccexact.approx.result import Approximation, Interrupted, Outcome, Status
from ccexact.approx.stopping import watching
from ccexact.model.clustering import cost, numbered, violations
from ccexact.model.discovery import hyphenated_names, named_module
from ccexact.model.errors import InputError
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array, Number, integer
from ccexact.model.problem import Problem, require_problem
from ccexact.parameters import Parameter, positive, read_parameters

ALGORITHMS = "ccexact.approx.algorithms"


def algorithm_names() -> list[str]:
    return list(hyphenated_names(ALGORITHMS))


def find_algorithm(name: str) -> Any:
    """The algorithm's module."""
    return named_module(ALGORITHMS, name, "algorithm")


def parameters_of(name: str) -> tuple[Parameter, ...]:
    """What the algorithm declares, with `epsilon` first if it has one."""
    module = find_algorithm(name)
    declared = tuple(getattr(module, "PARAMETERS", ()))
    if hasattr(module, "EPSILON"):
        return (Parameter("epsilon", positive, module.EPSILON, "aim at 1 + EPSILON"), *declared)
    return declared


def approximate(
    name: str,
    problem: Problem,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Approximation:
    """Run an algorithm once. One that has no ε ignores `epsilon`. The seed fixes the result.

    Ctrl-C raises `Interrupted`, if the algorithm is one that keeps a best so far.
    """
    require_problem(problem)
    started, seed = time.monotonic(), integer(seed, "seed")
    settings = _settings(name, epsilon, parameters)
    with watching() as watch:
        outcome: Outcome = find_algorithm(name).run(problem, seed=seed, **settings)
    found = _unpriced(name, outcome, settings, seed, problem)
    if outcome.labels is not None:
        labels = numbered(problem, outcome.labels)
        broken = tuple(violations(problem, labels))
        found = replace(
            found,
            status="broken" if broken else "done",
            labels=labels.tolist(),
            cost_bounds=cost(problem, labels),
            centers=_centers(problem, outcome, labels),
            violations=broken,
        )
        if broken and outcome.guarantee:
            found = replace(found, guarantee=None, reason="the labels break a constraint")
    found = replace(found, seconds=time.monotonic() - started)
    if watch.pressed:
        raise Interrupted(replace(found, stopped="interrupt"))
    return replace(found, stopped="time limit" if watch.late else None)


def approximate_stream(
    name: str,
    chunks: Iterable[object],
    k: int,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Approximation:
    """Run a one-pass algorithm on chunks of rows, without ever holding them all."""
    started, seed, module = time.monotonic(), integer(seed, "seed"), find_algorithm(name)
    if not hasattr(module, "run_stream"):
        raise InputError(f"{name} needs all the data at once, so it takes no stream")
    settings = _settings(name, epsilon, parameters)
    outcome = module.run_stream(chunks, integer(k, "k", 1), seed=seed, **settings)
    found = _unpriced(name, outcome, settings, seed, None)
    return replace(found, seconds=time.monotonic() - started)


def candidate_tuples(
    name: str,
    problem: Problem,
    *,
    epsilon: Number | None = None,
    seed: int = 0,
    **parameters: object,
) -> Iterator[tuple[Point, ...]]:
    """The tuples of exact centres among which `approximate` chooses, made as they are read."""
    require_problem(problem)
    module = find_algorithm(name)
    if not hasattr(module, "make_list"):
        raise InputError(f"{name} makes no list of candidates")
    settings = _settings(name, epsilon, parameters)
    paths = module.make_list(problem, seed=integer(seed, "seed"), **settings).paths
    return (tuple(center.exact for center in path) for path in paths)


def requirements(
    name: str, problem: Problem, *, epsilon: Number | None = None, **parameters: object
) -> dict[str, Any]:
    """What the algorithm's theorem would need on this problem. Nothing is run."""
    require_problem(problem)
    module = find_algorithm(name)
    if not hasattr(module, "requirements"):
        raise InputError(f"{name} has no theorem that depends on its parameters")
    return dict(module.requirements(problem, **_settings(name, epsilon, parameters)))


def _settings(name: str, epsilon: Number | None, given: Mapping[str, object]) -> dict[str, Any]:
    if hasattr(find_algorithm(name), "EPSILON"):
        given = {**given, "epsilon": epsilon}
    return read_parameters(name, parameters_of(name), given)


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


def _centers(problem: Problem, outcome: Outcome, labels: Array) -> list[Sequence[Fraction]] | None:
    """The algorithm's centres, in the order of the renumbered clusters."""
    if outcome.centers is None:
        return problem.objective.centers(problem, labels)
    given = np.asarray(outcome.labels)
    return [outcome.centers[given[rows[0]]] for rows in clusters_of(labels)]
