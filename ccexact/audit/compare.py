"""Compare algorithms on instances: with the proved optimum, with known classes, with each other."""

import math
import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from importlib.util import find_spec
from statistics import fmean, median
from typing import TYPE_CHECKING

import numpy as np

from ccexact.audit.answers import Answer, read_answer
from ccexact.audit.campaign.algorithms import Algorithm, Builtin, named_algorithm, read_algorithm
from ccexact.audit.campaign.tasks import (
    Sandboxed,
    attempt,
    prepare,
    price_within,
    read_seeds,
    read_timeout,
)
from ccexact.audit.optima import PROVED, Settings, Solver
from ccexact.audit.priced import PricedAt
from ccexact.audit.ranks import RankTests, rank_tests
from ccexact.audit.ratios import CLOSE, ONE, Ratio, judge
from ccexact.audit.sandbox import release
from ccexact.audit.store import open_store
from ccexact.audit.tabulated import Tabulated, table_of
from ccexact.io.documents import Instance
from ccexact.io.reading import Source, naming
from ccexact.io.results import ResultTable
from ccexact.model.errors import InputError, counted, notify, shown
from ccexact.model.figures import to_float
from ccexact.model.infeasibility import infeasibility
from ccexact.model.numbers import Array, Number, exact, sequence
from ccexact.model.problem import Problem, require_problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.stopping import limited, seconds_allowed
from ccexact.solvers.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


OPTIMUM = "optimum"
NO_SKLEARN = 'ARI and NMI need scikit-learn: pip install "ccexact[sklearn]"'
# Each measure, and the sign that makes less better.
MEASURES = {"ratio": 1, "violation": 1, "links_broken": 1, "ari": -1, "nmi": -1}


@dataclass(frozen=True)
class ComparedRun:
    """One algorithm on one instance. A measure is None where it is not defined.

    The status is `done`, `broken` if the answer is infeasible, or `failed` for a `reason`.
    `ratio` is the cost over an optimum that is proved and not 0, unless the cost is 0 too. It is
    exact for rational costs, and may be below 1 if the run is broken. `ratio_low` and `ratio_high`
    enclose it for a feasible run, with or without that proof. `violations` has the amount by which
    each constraint is broken, and `violation` their sum.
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
    reason: str | None = None
    ratio_low: Ratio | None = None
    ratio_high: Ratio | None = None
    violation: Fraction | None = None
    violations: Mapping[str, Fraction] = field(default_factory=dict)
    priced_at: PricedAt | None = None


@dataclass(frozen=True)
class Summary:
    """An algorithm's runs. Each measure is the mean over instances of the mean over seeds.

    The ratios count only feasible runs. `seconds` is the median, since a first run also pays for
    its imports.
    """

    algorithm: str
    runs: int
    feasible: int
    failed: int
    ratio: float | None
    links_broken: float | None
    ari: float | None
    nmi: float | None
    seconds: float
    ratio_low: float | None
    ratio_high: float | None
    violation: float | None


@dataclass(frozen=True)
class Comparison(Tabulated):
    """What `compare` returns. The proved optima count as an algorithm, named "optimum".

    Attributes:
        summaries: A `Summary` of each algorithm, with its mean `ratio`, `ari` and other measures.
        tests: For each measure, the algorithms' mean ranks and Friedman's and Wilcoxon's tests.
        runs: A `ComparedRun` for each instance, algorithm and seed.
        optima: The `Result` of solving each instance, by its name.
        interrupted: Whether Ctrl-C ended it. It then holds only the instances and seeds that every
            algorithm had finished.
        reused_optima: How many of the `optima` came from the store with no new search.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.compare([cc.Problem([0, 1, 8, 9], 2)], [lambda *_: [0, 0, 0, 1]], trials=1)
        >>> found.table().column("ratio")
        [1.0, 38.0]
    """

    summaries: tuple[Summary, ...]
    tests: tuple[RankTests, ...]
    runs: tuple[ComparedRun, ...] = field(repr=False)
    optima: Mapping[str, Result] = field(repr=False)
    interrupted: bool = False
    reused_optima: int = field(default=0, compare=False)

    def table(self) -> ResultTable:
        """A row for each algorithm, with the mean of each measure that any of them has."""
        measures = [*self._ratios(), *(x for x in MEASURES if x != "ratio")]
        known = [m for m in measures if any(getattr(x, m) is not None for x in self.summaries)]
        counts = ["algorithm", "runs", "feasible", "failed"]
        return table_of(self.summaries, [*counts, *known, "seconds"])

    def full_table(self) -> ResultTable:
        """A row for each run."""
        return table_of(self.runs, [x.name for x in fields(ComparedRun) if x.name != "violations"])

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "list[Axes]":
        """Draw each feasible run's ratio, or the lower bound on it, and each run's time."""
        from ccexact.plot import plot_table

        columns = [self._ratios()[0], "seconds"]
        runs = (x if x.status == "done" else replace(x, ratio=None) for x in self.runs)
        table = table_of(runs, ["instance", "algorithm", *columns])
        return plot_table(table, "instance", "algorithm", columns, axes)

    def _ratios(self) -> list[str]:
        """Unless every feasible run has a ratio, only the bounds on it cover them all."""
        proved = all(best.status in PROVED for best in self.optima.values())
        known = all(run.ratio is not None for run in self.runs if run.status == "done")
        return ["ratio"] if proved and known else ["ratio_low", "ratio_high"]


def compare(
    problems: Mapping[str, Problem | Instance] | Iterable[Problem | Instance],
    algorithms: Iterable[object],
    *,
    classes: Mapping[str, Iterable[object]] | Iterable[object] | None = None,
    parameters: Mapping[str, Mapping[str, object]] | None = None,
    trials: int = 5,
    seed: int = 0,
    timeout: Number | None = None,
    time_limit: Number | None = 60,
    jobs: int | None = None,
    store: Source | None = None,
    progress: Callable[[str], None] | None = None,
) -> Comparison:
    """Measure algorithms against the proved optimum, against known classes and against each other.

    Every answer is tested and priced in exact arithmetic. A cost ratio is exact where the optimum
    is proved and the costs are rational, and is otherwise enclosed by proved bounds.

    Parameters:
        problems: Problems or instances. A mapping gives them names.
        algorithms: Each is anything that `audit` takes, and runs in a child process as it does
            there. A built-in that reaches its own time limit is judged on its best so far.
        classes: The true class of each row, or such a list for each name of a problem. By default
            they are an instance's known classes. ARI and NMI need them, and scikit-learn.
        parameters: Those of each built-in algorithm, by its name.
        trials: The runs of each algorithm on each problem.
        seed: That of the first run. The others count up.
        timeout: The seconds for one run.
        time_limit: The seconds for proving one optimum, and for pricing one answer.
        jobs: The cores for proving an optimum, by default all.
        store: A folder of optima and unfinished searches, shared with `batch` and `audit`.
        progress: Called with each problem's name as its turn comes.

    Returns:
        A `Comparison`. After Ctrl-C it has what is known so far.

    Examples:
        >>> import ccexact as cc
        >>> def halves(problem, seed):
        ...     return [0, 0, 1, 1]
        >>> found = cc.compare({"line": cc.Problem([0, 1, 2, 9], 2)}, [halves], trials=1)
        >>> [(run.algorithm, str(run.ratio)) for run in found.runs]
        [('optimum', '1'), ('halves', '25/2')]
    """
    if not isinstance(problems, Mapping):
        problems = {str(i): x for i, x in enumerate(sequence(problems, "problems"))}
    if not problems:
        raise InputError("give at least one problem")
    running, limit = read_timeout(timeout), seconds_allowed(time_limit)
    # Built-ins cannot disturb each other, so they share a child and its imports.
    shared = secrets.token_hex(8)
    compared = [
        Sandboxed(shared if isinstance(x, Builtin) else secrets.token_hex(8), x, running)
        for x in _read(algorithms, parameters or {})
    ]
    seeds, cases = read_seeds(seed, trials), _cases(problems, classes)
    runs: list[ComparedRun] = []
    optima: dict[str, Result] = {}
    solver, reused = Solver(None if store is None else open_store(store)), 0
    try:
        for sandboxed in compared:
            prepare(sandboxed, False)
        for title, problem, truth in cases:
            if progress:
                progress(title)
            # Seed by seed, so that what Ctrl-C leaves is fair to every algorithm.
            for each in seeds:
                with naming(title):
                    found = [(x.algorithm.name, _answer(x, problem, each)) for x in compared]
                # The first runs come first, so that a refusal does not wait for the solver.
                if title not in optima:
                    settings = Settings(time_limit=limit, seed=each, jobs=jobs)
                    solved = solver.solve(problem, settings).unless_unsaved()
                    best = optima[title] = solved.result
                    reused += solved.reused
                    if best.status == "optimal" and best.labels:
                        answer = replace(read_answer(problem, best), seconds=best.seconds)
                        found.insert(0, (OPTIMUM, answer))
                runs += [_measured(title, name, each, x, best, truth, limit) for name, x in found]
                if best.interrupted:
                    raise KeyboardInterrupt
    except KeyboardInterrupt:
        if not runs:
            raise
        return replace(summarize(runs, optima), interrupted=True, reused_optima=reused)
    finally:
        release(*(sandboxed.pool for sandboxed in compared))
    return replace(summarize(runs, optima), reused_optima=reused)


def summarize(runs: Sequence[ComparedRun], optima: Mapping[str, Result]) -> Comparison:
    """The means and the tests for some runs, such as those of one data set."""
    by_name: dict[str, list[ComparedRun]] = {}
    for run in runs:
        by_name.setdefault(run.algorithm, []).append(run)
    summaries = []
    for name, own in by_name.items():
        means = {m: _by_instance(own, m) for m in (*MEASURES, "ratio_low", "ratio_high")}
        # A store may hold an optimum without its time.
        times = [run.seconds for run in own if not math.isnan(run.seconds)]
        summaries.append(
            Summary(
                algorithm=name,
                runs=len(own),
                feasible=sum(run.status == "done" for run in own),
                failed=sum(run.status == "failed" for run in own),
                seconds=median(times or [math.nan]),
                **{m: _mean(x.values(), m) if x else None for m, x in means.items()},
            )
        )
    by_name.pop(OPTIMUM, None)
    broken = any(run.status == "broken" for run in runs)
    tests = (
        rank_tests(m, {name: _scores(own, m) for name, own in by_name.items()})
        for m in MEASURES
        if (broken if m == "violation" else any(getattr(run, m) is not None for run in runs))
    )
    return Comparison(tuple(summaries), tuple(filter(None, tests)), tuple(runs), optima)


def _read(given: object, parameters: Mapping[str, Mapping[str, object]]) -> list[Algorithm]:
    listed = sequence(given, "algorithms")
    for name in parameters:
        if name not in listed:
            raise InputError(f"there are parameters for {shown(name)}, which is not compared")
    named = (named_algorithm(x, parameters.get(x)) if isinstance(x, str) else x for x in listed)
    found = list(map(read_algorithm, named))
    if not found or len({OPTIMUM, *(x.name for x in found)}) <= len(found):
        raise InputError(f"give at least one algorithm, no name twice, and none named {OPTIMUM}")
    # Nothing is promised here, and equal time limits make a fair contest.
    return [replace(x, best_so_far=True) if isinstance(x, Builtin) else x for x in found]


def _cases(
    problems: Mapping[str, Problem | Instance], classes: object
) -> list[tuple[str, Problem, Array | None]]:
    """Each name, its problem, and its true classes as numbers."""
    if classes is not None and not isinstance(classes, Mapping):
        classes = dict.fromkeys(problems, sequence(classes, "classes"))
    cases = []
    for title, x in problems.items():
        problem, known = (
            (x.problem, x.known.get("classes")) if isinstance(x, Instance) else (x, None)
        )
        with naming(title):
            require_problem(problem, sites=True)
            given = known if classes is None else sequence(classes.get(title), "classes")
            cases.append((title, problem, None if given is None else _truth(problem, given)))
    if any(truth is not None for *_, truth in cases) and find_spec("sklearn") is None:
        if classes is not None:
            raise InputError(NO_SKLEARN)
        notify(NO_SKLEARN)
        return [(title, problem, None) for title, problem, _ in cases]
    return cases


def _truth(problem: Problem, classes: object) -> Array:
    listed = [str(name) for name in sequence(classes, "classes")]
    if len(listed) != problem.n:
        count = counted(len(listed), "class", "classes")
        raise InputError(f"{count} for {counted(problem.n, 'row')}")
    return np.unique(listed, return_inverse=True)[1]


def _answer(sandboxed: Sandboxed, problem: Problem, seed: int) -> Answer:
    answer = attempt(sandboxed, problem, seed)
    if answer.error == "refused":
        raise InputError(str(answer.message))
    return answer


def _measured(
    instance: str,
    name: str,
    seed: int,
    answer: Answer,
    best: Result,
    truth: Array | None,
    limit: float,
) -> ComparedRun:
    problem = best.problem
    run = ComparedRun(instance, name, seed, "failed", None, None, None, None, None, answer.seconds)
    priced = price_within(problem, answer, limit)
    if answer.error or (priced.doubt and not priced.violations):
        return replace(run, reason=priced.doubt or f"{answer.error}: {answer.message}")
    amounts: dict[str, Fraction] = defaultdict(Fraction)
    for violation in priced.violations:
        amounts[violation.constraint] += Fraction(violation.amount)
    run = replace(
        run,
        status="broken" if priced.violations else "done",
        violation=sum(amounts.values(), Fraction(0)),
        violations=dict(amounts),
        priced_at=priced.at,
    )
    if priced.labels is not None:
        run = replace(run, links_broken=infeasibility(problem, priced.labels))
    if priced.labels is not None and truth is not None:
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        ari = float(adjusted_rand_score(truth, priced.labels))
        run = replace(run, ari=ari, nmi=float(normalized_mutual_info_score(truth, priced.labels)))
    if priced.cost is None:
        return run
    paid, least, proved = priced.cost.high, best.upper_bound, best.status == "optimal"
    ratio = None if not proved else paid / least if least else None if paid else ONE
    if priced.violations:
        return replace(run, cost=paid, ratio=ratio)
    bounds = Enclosure(best.lower_bound or Fraction(0), paid if least is None else least)
    labels = None if best.labels is None else np.array(best.assignment or best.labels)
    with limited(limit):
        found = judge(problem, priced, ONE, bounds, labels, proved)
    if proved and (found.high == 1 or found.high > found.low * CLOSE):
        ratio = ONE if found.high == 1 else None
    return replace(run, cost=paid, ratio=ratio, ratio_low=found.low, ratio_high=found.high)


def _by_instance(runs: Sequence[ComparedRun], measure: str) -> dict[str, float]:
    values: dict[str, list[Ratio]] = {}
    for run in runs:
        value = getattr(run, measure)
        if value is not None and (measure != "ratio" or run.status == "done"):
            values.setdefault(run.instance, []).append(value)
    return {instance: _mean(x, measure) for instance, x in values.items()}


def _mean(values: Collection[Ratio], measure: str) -> float:
    """An exact sum makes equal results tie. A bound is rounded outward, so that it stays one."""
    if math.inf in values:
        return math.inf
    mean = sum(map(exact, values), Fraction(0)) / len(values)
    # The rank tests need finite values.
    return to_float(mean if measure == "ratio_high" else min(mean, Fraction(10**300)), measure)


def _scores(runs: Sequence[ComparedRun], measure: str) -> dict[str, tuple[float, float]]:
    """For each instance, the share of broken answers and then the measure. Less is better.

    Where all are broken and the measure is missing, their violation stands in for it.
    """
    broken: dict[str, list[bool]] = {}
    for run in runs:
        if run.status != "failed":
            broken.setdefault(run.instance, []).append(run.status == "broken")
    values = {x: y for x, y in _by_instance(runs, "violation").items() if all(broken[x])}
    values |= {x: MEASURES[measure] * y for x, y in _by_instance(runs, measure).items()}
    return {x: (fmean(broken[x]), value) for x, value in values.items()}
