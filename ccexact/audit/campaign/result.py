"""What an audit returns."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from ccexact.audit.campaign.algorithms import Algorithm
from ccexact.audit.campaign.instances import NamedInstance, path_argument
from ccexact.audit.campaign.optimum import Optimum, Outcome, Run
from ccexact.audit.campaign.promise import Case, Conclusion, Promise, badness
from ccexact.audit.priced import PRICED_AT, amounts_text, largest_amounts, violation_json
from ccexact.audit.ratios import Ratio, range_text
from ccexact.audit.sites import labelled
from ccexact.audit.tabulated import Tabulated
from ccexact.io.documents import write_certificate, write_instance, write_json
from ccexact.io.reading import Source
from ccexact.io.results import Cell, ResultTable
from ccexact.model.display import Facts, short_html
from ccexact.model.errors import InputError, counted
from ccexact.model.figures import with_floats
from ccexact.model.numbers import fraction_text
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.text import exact_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# By whether there are centres or an allowance, which a reader of the first format would overlook.
CASE_FORMATS = {False: "ccexact-audit-case/1", True: "ccexact-audit-case/2"}
# The name under which the runs with each outcome are counted.
COUNTS = {x: x for x in get_args(Outcome)} | {"error": "errors"}


@dataclass(frozen=True)
class Searched:
    """The inputs that the search tried, the runs on them that failed, and whether time ended it."""

    inputs: int
    errors: int
    timed_out: bool


@dataclass(frozen=True)
class Audit(Conclusion, Tabulated):
    """What `audit` returns. As a condition, it is true if the verdict is "holds" or "supported".

    Attributes:
        verdict: "holds" or "violated" for a guarantee that is to hold always, "supported" or
            "refuted" for one about a probability or an expectation, or else "undecided".
        reason: The verdict in a sentence.
        interval: Confidence bounds on the least probability, or the greatest expected ratio.
        cases: For each instance, its `instance`, its `optimum` and its `runs`.
        skipped: The names of the instances that have no feasible clustering.
        search: How many `inputs` the search tried, if there was one.
        counterexample: The case of the shrunk input, if the search broke the guarantee.
        saved: The instance file of the counterexample.
        interrupted: Whether Ctrl-C ended the audit.
        resumed_runs: How many runs came from the store.
        reused_optima: How many optima came from the store.
        algorithm: What was audited.
        promise: The guarantee that was tested.
        seeds: The seeds of the runs on each instance.
        timeout: The seconds allowed for one run.
        seconds: The time that the audit took.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit import audit
        >>> found = audit(lambda *_: [0, 0, 1, 1], cc.Problem([0, 1, 2, 9], 2), trials=1)
        >>> case, run = found.worst
        >>> run.outcome, str(run.cost.value), str(case.optimum.bounds.value)
        ('violated', '25', '2')
    """

    algorithm: Algorithm = field(kw_only=True)
    promise: Promise = field(kw_only=True)
    seeds: range = field(kw_only=True)
    timeout: float = field(kw_only=True, repr=False)
    cases: tuple[Case, ...] = field(kw_only=True, repr=False)
    skipped: tuple[str, ...] = ()
    search: Searched | None = None
    counterexample: Case | None = field(default=None, repr=False)
    saved: Path | None = None
    interrupted: bool = False
    resumed_runs: int = field(default=0, compare=False)
    reused_optima: int = field(default=0, compare=False)
    seconds: float = field(default=0.0, compare=False)

    def __bool__(self) -> bool:
        return self.verdict in ("holds", "supported")

    @property
    def runs(self) -> list[Run]:
        return [run for case in self.cases for run in case.runs]

    @property
    def trials(self) -> int:
        """The number of runs, over all instances."""
        return len(self.runs)

    @property
    def held(self) -> int:
        return self._count("held")

    @property
    def violated(self) -> int:
        return self._count("violated")

    @property
    def infeasible(self) -> int:
        return self._count("infeasible")

    @property
    def undecided(self) -> int:
        return self._count("undecided")

    @property
    def errors(self) -> int:
        return self._count("error")

    @property
    def worst_ratio(self) -> Ratio | None:
        """The greatest ratio of a feasible run; a proved lower bound on it, if it is not exact."""
        return _worst_ratio(self.runs)[0]

    @property
    def ratio_bounds(self) -> tuple[Ratio, Ratio] | None:
        """Bounds on the greatest ratio of a feasible run. They differ without a proved optimum."""
        low, high = _worst_ratio(self.runs)
        return None if low is None or high is None else (low, high)

    @property
    def largest_violations(self) -> dict[str, Fraction]:
        """For each constraint, the largest amount by which any run misses it."""
        return largest_amounts(x for run in self.runs for x in run.violations)

    @property
    def priced_at(self) -> str | None:
        """Whether the answers paid for their "named" centres, their "best" ones, or "mixed"."""
        places = {run.priced_at for run in self.runs if run.priced_at}
        return "mixed" if len(places) > 1 else min(places, default=None)

    @property
    def worst(self) -> tuple[Case, Run] | None:
        """An infeasible run if there is one, and otherwise the run with the greatest ratio."""
        pairs = [(case, run) for case in self.cases if (run := case.worst)]
        return max(pairs, key=lambda pair: badness(pair[1]), default=None)

    @property
    def faults(self) -> list[tuple[str, int, Case, Run]]:
        """Why runs were errors, infeasible or undecided: each cause, its count, and a first run."""
        first: dict[str, tuple[Case, Run]] = {}
        counts: Counter[str] = Counter()
        for case, run in ((x, y) for x in self.cases for y in x.runs if y.reason):
            cause = str(run.reason) if run.outcome == "error" else f"{run.outcome}: {run.reason}"
            first.setdefault(cause, (case, run))
            counts[cause] += 1
        return [(cause, count, *first[cause]) for cause, count in counts.most_common()]

    def replay(self, case: Case, run: Run, path: Source | None = None) -> str | None:
        """The shell command that makes this one run again, on the instance file at `path`.

        None if the algorithm, or the instance without a `path`, exists only in Python.
        """
        data = case.instance.arguments if path is None else (path_argument(path),)
        if not data or (algorithm := self.algorithm.arguments) is None:
            return None
        settings = (f"--ratio={exact_text(self.promise.ratio)}", f"--seed={run.seed}", "--trials=1")
        allowed = self.promise.allowance.settings().items()
        data = (*data, *(f"--{key.replace('_', '-')}={text}" for key, text in allowed))
        timeout = f"--timeout={min(self.timeout, 10**9):g}"
        return shlex.join(["ccexact", "audit", *algorithm, *data, *settings, timeout])

    def save(self, case: Case, folder: Source) -> Path:
        """Write the instance, its certificate and its worst run. Returns the instance's path."""
        path = save_instance(case.instance, case.optimum, folder)
        if run := case.worst:
            about = {
                "format": CASE_FORMATS[run.answer.names_centers or bool(self.promise.allowance)],
                "algorithm": self.algorithm.name,
            }
            promise = {"promise": promise_json(self.promise)}
            write_json(
                path.with_suffix(".run.json"), _plain(about | promise | self._run(case, run, path))
            )
        return path

    def write_report(self, path: Source) -> None:
        """Write one self-contained HTML page."""
        from ccexact.audit.campaign.page import write_page

        check_report_name(path)
        write_page(path, self)

    def facts(self) -> Facts:
        """The summary as names and values. Those that are None do not apply."""
        counts = ", ".join(f"{self._count(x):,} {x}" for x in COUNTS if x != "error")
        worst, search, first, last = self.ratio_bounds, self.search, self.seeds[0], self.seeds[-1]
        seeds = f"seed {first}" if first == last else f"seeds {first} to {last}"
        searched = search and f"{counted(search.inputs, 'input')} tried"
        if search and search.errors:
            searched = f"{searched}, on which {counted(search.errors, 'run')} gave no answer"
        optima = counted(self.reused_optima, "optimum", "optima")
        stored = f"{counted(self.resumed_runs, 'run')}, {optima}"
        return [
            ("algorithm", self.algorithm.name),
            ("promise", self.promise.describe()),
            ("verdict", self.verdict),
            ("reason", self.reason),
            ("interrupted", "yes" if self.interrupted else None),
            ("instances", f"{len(self.cases):,}, with {seeds}"),
            ("skipped", f"{len(self.skipped):,} with no clustering" if self.skipped else None),
            ("trials", f"{self.trials:,}: {counts}, {counted(self.errors, 'error')}"),
            ("priced at", PRICED_AT.get(self.priced_at)),
            ("worst ratio", worst and range_text(*worst)),
            ("worst misses", amounts_text(self.largest_violations)),
            ("search", f"{searched}; time ended it" if search and search.timed_out else searched),
            ("from the store", stored if self.resumed_runs or self.reused_optima else None),
        ]

    def table(self) -> ResultTable:
        """A row for each instance: its optimum, outcomes, worst ratio and total time."""
        header = ["instance", "lower_bound", "upper_bound", *COUNTS.values()]
        rows: list[list[Cell]] = [
            [
                case.instance.name,
                *optimum_cells(case.optimum),
                *map(case.count, COUNTS),
                *_worst_ratio(case.runs),
                sum((run.answer.seconds for run in case.runs), 0.0),
            ]
            for case in self.cases
        ]
        return ResultTable([*header, "ratio_low", "ratio_high", "seconds"], rows)

    def full_table(self) -> ResultTable:
        """A row for each run. `lower_bound` and `upper_bound` are those of the optimum."""
        header = ["instance", "n", "seed", "outcome", "cost", "lower_bound", "upper_bound"]
        rows: list[list[Cell]] = [
            [
                *(case.instance.name, case.instance.problem.n, run.seed, run.outcome),
                run.cost.high if run.cost else None,
                *optimum_cells(case.optimum),
                *_worst_ratio([run]),
                *(run.answer.seconds, run.reason),
            ]
            for case in self.cases
            for run in case.runs
        ]
        return ResultTable([*header, "ratio_low", "ratio_high", "seconds", "reason"], rows)

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "list[Axes]":
        """Draw the proved lower bound on each feasible run's ratio, and each run's time."""
        from ccexact.plot import plot_table

        return plot_table(self.full_table(), "instance", "outcome", ["ratio_low", "seconds"], axes)

    def _repr_html_(self) -> str:
        return short_html(self.facts())

    def to_json(self) -> dict[str, Any]:
        """The JSON of the command. Each exact figure is a string, with a float beside it."""
        return _plain(with_floats(self._summary()))

    def _summary(self) -> dict[str, Any]:
        small, worst = self.counterexample, self.worst
        low, high = self.ratio_bounds or (None, None)
        figures = {"ratio": self.promise.ratio, "probability": self.promise.probability}
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            **{name: getattr(self, name) for name in ("trials", *COUNTS.values())},
            "worst_ratio": self.worst_ratio,
            "ratio_low": low,
            "ratio_high": high,
            "priced_at": self.priced_at,
            "largest_violations": self.largest_violations,
            "interval": self.interval,
            "algorithm": self.algorithm.name,
            "promise": promise_json(self.promise) | figures,
            "worst": worst and self._run(*worst),
            "counterexample": small
            and small.worst
            and self._run(small, small.worst) | {"path": self.saved and str(self.saved)},
            "faults": [
                {"cause": cause, "count": count, "instance": case.instance.name, "seed": run.seed}
                for cause, count, case, run in self.faults
            ],
            "instances": list(map(_case_json, self.cases)),
            "skipped": list(self.skipped),
            "search": self.search and vars(self.search),
            "interrupted": self.interrupted,
            "resumed_runs": self.resumed_runs,
            "reused_optima": self.reused_optima,
            "seconds": round(self.seconds, 3),
        }

    def _count(self, outcome: str) -> int:
        return sum(case.count(outcome) for case in self.cases)

    def _run(self, case: Case, run: Run, path: Source | None = None) -> dict[str, Any]:
        labels, sites = labelled(case.instance.problem, case.optimum.labels)
        return {
            "instance": case.instance.name,
            "digest": case.instance.digest,
            "n": case.instance.problem.n,
            "seed": run.seed,
            "outcome": run.outcome,
            "labels": None,
            **run.answer.to_json(),
            "priced_at": run.priced_at,
            "violations": list(map(violation_json, run.violations)),
            "cost_bounds": ends(run.cost),
            "ratio_bounds": [x if isinstance(x, Fraction) else None for x in (run.low, run.high)],
            "best_labels": labels,
            **({} if sites is None else {"best_sites": sites}),
            "optimum_bounds": ends(case.optimum.bounds),
            "replay": self.replay(case, run, path),
        }


def save_instance(instance: NamedInstance, optimum: Optimum, folder: Source) -> Path:
    """Write the instance and its certificate. Returns the instance's path."""
    path = Path(folder, f"{instance.stem}.json")
    write_instance(path, instance.problem)
    write_certificate(path.with_suffix(".cert.json"), optimum.certificate)
    return path


def check_report_name(path: Source | None) -> None:
    """So that a slip cannot put a page in the place of a table or a program."""
    if path is not None and not str(path).lower().endswith((".html", ".htm")):
        raise InputError(f"{path}: the name of a report must end in .html or .htm")


def promise_json(promise: Promise) -> dict[str, Any]:
    return {
        "ratio": fraction_text(promise.ratio),
        "probability": promise.probability and fraction_text(promise.probability),
        "expectation": promise.expectation,
        **promise.allowance.settings(),
    }


def _case_json(case: Case) -> dict[str, Any]:
    return {
        "name": case.instance.name,
        "status": case.optimum.status,
        "optimum_bounds": ends(case.optimum.bounds),
        "trials": len(case.runs),
        **{name: case.count(outcome) for outcome, name in COUNTS.items()},
    }


def ends(bounds: Enclosure | None) -> list[Fraction] | None:
    return None if bounds is None else [bounds.low, bounds.high]


def optimum_cells(optimum: Optimum) -> Sequence[Cell]:
    return ends(optimum.bounds) or [optimum.lower_bound, None]


def _worst_ratio(runs: Sequence[Run]) -> tuple[Ratio | None, Ratio | None]:
    """Bounds on the greatest ratio among the feasible runs."""
    feasible = [run for run in runs if run.outcome not in ("infeasible", "error")]
    low = max((run.low for run in feasible if run.cost), default=None)
    return low, None if low is None else max(run.high for run in feasible)


def _plain(record: Mapping[str, Any]) -> dict[str, Any]:
    """With each Fraction as text."""
    return dict(json.loads(json.dumps(record, default=fraction_text)))
