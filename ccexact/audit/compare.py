"""Compare algorithms on instances: with the proved optimum, with known classes, with each other."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from importlib.util import find_spec
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from ccexact.approx.result import Approximation
from ccexact.approx.run import approximate, find_algorithm
from ccexact.io.files import naming
from ccexact.model.clustering import infeasibility
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Array, Number, integer, sequence
from ccexact.model.problem import Problem
from ccexact.solvers.clock import seconds_allowed
from ccexact.solvers.result import Result
from ccexact.solvers.solve import choose_method, solve

OPTIMUM = "optimum"
# Each measure, and the sign that makes less better.
MEASURES = {"ratio": 1, "links_broken": 1, "ari": -1, "nmi": -1}


@dataclass(frozen=True)
class Run:
    """One algorithm on one instance. A measure is None where it is not defined.

    `ratio` is the cost over the optimum, and needs an optimum that is proved and not 0, unless the
    cost is 0 too. It is exact for rational costs. Labels that break hard links may be below 1.
    """

    instance: str
    algorithm: str
    seed: int
    status: str
    cost: Fraction | None
    ratio: Fraction | None
    links_broken: int | None
    ari: float | None
    nmi: float | None
    seconds: float


@dataclass(frozen=True)
class Summary:
    """An algorithm's runs. Each measure is the mean over instances of the mean over seeds."""

    algorithm: str
    runs: int
    feasible: int
    failed: int
    ratio: float | None
    links_broken: float | None
    ari: float | None
    nmi: float | None
    seconds: float


@dataclass(frozen=True)
class PairTest:
    """Wilcoxon's two-sided signed-rank test. `adjusted` is Holm's correction over the pairs."""

    first: str
    second: str
    wins: int
    losses: int
    p_value: float
    adjusted: float


@dataclass(frozen=True)
class RankTests:
    """The tests for one measure, on the `instances` where every algorithm has a value.

    Rank 1 is best. `friedman` is the p-value of Friedman's test, which needs three algorithms.
    """

    measure: str
    instances: int
    mean_ranks: Mapping[str, float]
    friedman: float | None
    wilcoxon: tuple[PairTest, ...]


@dataclass(frozen=True)
class Comparison:
    """`runs` and `summaries` include the proved optima, under the name "optimum"."""

    summaries: tuple[Summary, ...]
    tests: tuple[RankTests, ...]
    runs: tuple[Run, ...] = field(repr=False)
    optima: Mapping[str, Result] = field(repr=False)


def compare(
    problems: Mapping[str, Problem] | Iterable[Problem],
    algorithms: Iterable[str],
    *,
    classes: Mapping[str, Iterable[object]] | Iterable[object] | None = None,
    parameters: Mapping[str, Mapping[str, object]] | None = None,
    trials: int = 5,
    seed: int = 0,
    time_limit: Number | None = 60,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Comparison:
    """Solve each problem once, within `time_limit`, and run each algorithm with `trials` seeds.

    `classes` has one class for each row, or such a list for each name of a problem. `parameters`
    has those of each algorithm. `progress` is told each name as its turn comes.
    """
    if not isinstance(problems, Mapping):
        problems = {str(i): x for i, x in enumerate(sequence(problems, "problems"))}
    names, settings = sequence(algorithms, "algorithms"), parameters or {}
    for name in names:
        find_algorithm(name)
    if not problems or not names or len(set(names)) < len(names):
        raise InputError("give at least one problem and one algorithm, and no algorithm twice")
    for name in set(settings).difference(names):
        raise InputError(f"there are parameters for {shown(name)}, which is not compared")
    seeds = range(integer(seed, "seed"), integer(seed, "seed") + integer(trials, "trials", 1))
    limit = seconds_allowed(time_limit)
    if classes is not None and not isinstance(classes, Mapping):
        classes = dict.fromkeys(problems, sequence(classes, "classes"))
    truths = {}
    for title, problem in problems.items():
        with naming(title):
            choose_method(problem)
            truths[title] = None if classes is None else _truth(problem, classes.get(title))
    runs, optima = [], {}
    for title, problem in problems.items():
        if progress:
            progress(title)
        with naming(title):
            found = [
                approximate(name, problem, seed=each, **_own(settings.get(name, {})))
                for name in names
                for each in seeds
            ]
        best = optima[title] = solve(problem, time_limit=limit, seed=seeds[0], jobs=jobs)
        if best.interrupted:
            raise KeyboardInterrupt
        if best.status == "optimal":
            runs.append(_measured(title, OPTIMUM, best, best, truths[title]))
        for name, one in zip((name for name in names for _ in seeds), found, strict=True):
            runs.append(_measured(title, name, one, best, truths[title]))
    return summarize(runs, optima)


def summarize(runs: Sequence[Run], optima: Mapping[str, Result]) -> Comparison:
    """The means and the tests for some runs, such as those of one data set."""
    summaries, means = [], {}
    for name in dict.fromkeys(run.algorithm for run in runs):
        own = [run for run in runs if run.algorithm == name]
        means[name] = {measure: _by_instance(own, measure) for measure in MEASURES}
        summaries.append(
            Summary(
                algorithm=name,
                runs=len(own),
                feasible=sum(run.status == "done" for run in own),
                failed=sum(run.status in ("failed", "infeasible") for run in own),
                seconds=fmean(run.seconds for run in own),
                **{m: fmean(x.values()) if x else None for m, x in means[name].items()},
            )
        )
    means.pop(OPTIMUM, None)
    tests = (_rank_tests(m, {name: x[m] for name, x in means.items()}) for m in MEASURES)
    return Comparison(tuple(summaries), tuple(filter(None, tests)), tuple(runs), optima)


def _own(settings: Mapping[str, object]) -> dict[str, Any]:
    for name in {"seed", "name", "problem"}.intersection(settings):
        raise InputError(f"{name} is no parameter of an algorithm")
    return dict(settings)


def _truth(problem: Problem, classes: object) -> Array:
    listed = [str(name) for name in sequence(classes, "classes")]
    if len(listed) != problem.n:
        raise InputError(f"{len(listed)} classes for {problem.n} rows")
    if find_spec("sklearn") is None:
        raise InputError('ARI and NMI need scikit-learn: pip install "ccexact[sklearn]"')
    return np.unique(listed, return_inverse=True)[1]


def _measured(
    instance: str, name: str, found: Approximation | Result, best: Result, truth: Array | None
) -> Run:
    if isinstance(found, Result):
        seed, status, paid = 0, "done", found.upper_bound
    else:
        seed, status = found.seed, found.status
        paid = found.cost_bounds.high if found.cost_bounds else None
    ratio = broken = ari = nmi = None
    if paid is not None and best.status == "optimal":
        ratio = paid / best.upper_bound if best.upper_bound else None if paid else Fraction(1)
    if found.labels is not None:
        broken = infeasibility(best.problem, np.array(found.labels))
        if truth is not None:
            from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

            ari = float(adjusted_rand_score(truth, found.labels))
            nmi = float(normalized_mutual_info_score(truth, found.labels))
    return Run(instance, name, seed, status, paid, ratio, broken, ari, nmi, found.seconds)


def _by_instance(runs: Sequence[Run], measure: str) -> dict[str, float]:
    values: dict[str, list[Fraction]] = {}
    for run in runs:
        if (value := getattr(run, measure)) is not None:
            values.setdefault(run.instance, []).append(min(Fraction(value), Fraction(10**300)))
    # Exact sums, so that equal results tie.
    return {instance: float(sum(x) / len(x)) for instance, x in values.items()}


def _rank_tests(measure: str, values: Mapping[str, Mapping[str, float]]) -> RankTests | None:
    from scipy.stats import friedmanchisquare, rankdata, wilcoxon

    names = list(values)
    shared = [title for title in values[names[0]] if all(title in x for x in values.values())]
    if len(names) < 2 or len(shared) < 2:
        return None
    table = MEASURES[measure] * np.array([[values[name][x] for x in shared] for name in names])
    ranks = dict(zip(names, rankdata(table, axis=0).mean(axis=1).tolist(), strict=True))
    friedman = None
    if len(names) > 2:
        friedman = float(friedmanchisquare(*table).pvalue) if np.ptp(table, axis=0).any() else 1.0
    pairs = list(combinations(range(len(names)), 2))
    gaps = [table[a] - table[b] for a, b in pairs]
    raw = [float(wilcoxon(gap).pvalue) if gap.any() else 1.0 for gap in gaps]
    adjusted, floor = {}, -math.inf
    for place, pair in enumerate(sorted(range(len(raw)), key=raw.__getitem__)):
        adjusted[pair] = floor = max(floor, min(1.0, raw[pair] * (len(raw) - place)))
    tests = tuple(
        PairTest(names[a], names[b], int(sum(gap < 0)), int(sum(gap > 0)), raw[i], adjusted[i])
        for i, ((a, b), gap) in enumerate(zip(pairs, gaps, strict=True))
    )
    return RankTests(measure, len(shared), ranks, friedman, tests)
