"""Solve many instances for many k, and tabulate the results."""

import math
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ccexact.audit.batch_inputs import (
    MAX_ROWS,
    Data,
    Reader,
    load_problem,
    named_sources,
    problems_for_each_k,
    read_cluster_counts,
    short_names,
)
from ccexact.audit.executor import open_executor
from ccexact.audit.optima import PROVED, Settings, Solved, Solver
from ccexact.audit.sandbox import Died
from ccexact.audit.store import open_store
from ccexact.audit.tabulated import Tabulated, table_of
from ccexact.io.files import replacing
from ccexact.io.reading import Source
from ccexact.io.results import ResultTable
from ccexact.model.constraints.base import Constraint
from ccexact.model.encoding import digest
from ccexact.model.errors import InputError, shown
from ccexact.model.numbers import Number, fraction_text, integer, sequence
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem
from ccexact.model.stopping import seconds_allowed
from ccexact.solvers.engine.executors import available_cores
from ccexact.solvers.methods import METHODS
from ccexact.solvers.solve import read_gap

if TYPE_CHECKING:
    from matplotlib.axes import Axes


CERTIFICATE_SUFFIX = ".cert.json.gz"


@dataclass(frozen=True)
class BatchRow:
    """One instance with one k. A field is None where it does not apply or is not known.

    Attributes:
        instance: The path of the data, or its name in the mapping.
        n: The number of rows of the problem.
        k: The number of clusters.
        status: That of `solve`, or "error" if the instance could not be solved.
        lower_bound: No clustering costs less.
        upper_bound: The best clustering found costs no more.
        gap: (upper − lower) / upper.
        objective: The exact cost of that clustering, unless it is irrational.
        seconds: The time of the search, added up over all runs on the store.
        nodes: The nodes of branch and bound, added up likewise.
        method: The method that proved the bound.
        reused: Whether the result came from the store with no new search.
        sha256: The checksum of the data file, as `sha256sum` prints it.
        certificate: The path of the certificate in the store.
        reason: Why the status is not "optimal".
        error: What went wrong. Beside a result, it is that the store could not be written.

    Examples:
        >>> import ccexact as cc
        >>> [row] = cc.batch(cc.Problem([0, 1, 3, 7], 2), k=5).rows
        >>> row.status, row.error
        ('error', '4 rows cannot fill 5 clusters')
    """

    instance: str
    n: int | None = None
    k: int | None = None
    status: str = "unknown"
    lower_bound: Fraction | None = None
    upper_bound: Fraction | None = None
    gap: Fraction | None = None
    objective: Fraction | None = None
    seconds: float | None = None
    nodes: int | None = None
    method: str | None = None
    reused: bool = False
    sha256: str | None = None
    certificate: str | None = None
    reason: str | None = None
    error: str | None = None

    @property
    def proved(self) -> bool:
        """Whether the status is "optimal" or "infeasible"."""
        return self.status in PROVED


@dataclass(frozen=True)
class Batch(Tabulated):
    """What `batch` returns. As a condition, it is true if every row is proved.

    Attributes:
        rows: A `BatchRow` for each instance and k.
        interrupted: Whether Ctrl-C ended the batch. Rows that it did not reach are "unknown".
        names: For each `instance`, its name in the short table and the plot. That of a file has
            only the folders that are needed to tell it from the others.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.batch({"line": cc.Problem([0, 1, 3, 7], 3)})
        >>> bool(found), found.table().column("optimum")
        (True, [Fraction(1, 2)])
    """

    rows: tuple[BatchRow, ...]
    interrupted: bool = False
    names: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    panels = 3

    def __bool__(self) -> bool:
        return all(row.proved for row in self.rows)

    def table(self) -> ResultTable:
        """Each row's instance, n, k, status, optimum and seconds, and its error if any.

        Unless all rows with a result are proved, the bounds and the gap replace the optimum.
        """
        proved = all(row.proved or row.status == "error" for row in self.rows)
        values = ["upper_bound"] if proved else ["lower_bound", "upper_bound", "gap"]
        errors = ["error"] * any(row.error for row in self.rows)
        columns = ["instance", "n", "k", "status", *values, "seconds", *errors]
        header = ["optimum" if proved and x == "upper_bound" else x for x in columns]
        return ResultTable(header, table_of(self._named_rows(), columns).rows)

    def full_table(self) -> ResultTable:
        """Every field of each row, and `exact`, its objective as the text of a fraction."""
        header = [x.name for x in fields(BatchRow) if x.name != "reused"]
        exactly = (None if x.objective is None else fraction_text(x.objective) for x in self.rows)
        rows = [[*x, y] for x, y in zip(table_of(self.rows, header).rows, exactly, strict=True)]
        return ResultTable([*header, "exact"], rows)

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "list[Axes]":
        """Draw the best cost, the ratio of the two bounds, and the time, in three panels."""
        from ccexact.plot import plot_table

        columns = ["best cost", "upper bound / lower bound", "seconds"]
        rows = [[x.instance, x.k, x.upper_bound, _ratio(x), x.seconds] for x in self._named_rows()]
        table = ResultTable(["instance", "k", *columns], rows)
        if len({row.instance for row in self.rows}) == len(rows):
            return plot_table(table, "instance", None, columns, axes)
        return plot_table(table, "k", "instance", columns, axes)

    def _named_rows(self) -> list[BatchRow]:
        return [replace(x, instance=self.names.get(x.instance, x.instance)) for x in self.rows]


def _ratio(row: BatchRow) -> Fraction | None:
    return None if row.gap is None or row.gap == 1 else 1 / (1 - row.gap)


def batch(
    data: Data | Iterable[Data] | Mapping[str, Data],
    k: int | str | Iterable[int] | None = None,
    *,
    constraints: Iterable[Constraint] = (),
    objective: Objective | str | None = None,
    read: Reader | None = None,
    store: Source | None = None,
    time_limit: Number | None = None,
    method: str = "auto",
    gap: Number = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[BatchRow, int, int], None] | None = None,
) -> Batch:
    """Solve every instance with every k. Each row's status and bounds are proved, as in `solve`.

    A bad file, a k that does not fit, or a worker that crashes gives a row with the status "error",
    and the others go on. Ctrl-C stops the searches and returns the rows as they stand.

    Parameters:
        data: Data files of any format, instance files, folders of these, or problems. A mapping
            gives them names.
        k: A number of clusters, several, or text such as "2..10,20". By default each instance has
            its own.
        constraints: Added to those of every instance.
        objective: Replaces that of every instance. For a data file the default is k-means.
        read: Makes a problem from a path and a k or None, in place of the usual reading. For the
            file's other values of k, only the problem's k is changed.
        store: A folder that keeps the certificates and the unfinished searches. A later call
            resumes from it, and so do `compare` and `audit`.
        time_limit: The seconds for each row, over all calls with this store, method and seed. The
            same limit again does no new work, and a longer one goes on for the difference.
        method: The method of `solve`.
        gap: A row's search stops once (upper − lower) / upper is at most this.
        seed: That of the heuristics.
        jobs: The cores to use, by default all. Each row runs in a child process, on one core or,
            if fewer rows than cores still need a search, on an equal share of them.
        scheduler: The address of a Dask scheduler, whose workers then solve a row each.
        progress: Called with each row as it ends, the number that have ended, and that of all.

    Returns:
        A `Batch`, whose rows are in the order of `data` and then of `k`.

    Raises:
        InputError: For an argument that is wrong whatever the data.

    Examples:
        >>> import ccexact as cc
        >>> found = cc.batch({"line": cc.Problem([0, 1, 3, 7], 1)}, k="2..3", jobs=1)
        >>> [(row.k, row.status, str(row.objective)) for row in found.rows]
        [(2, 'optimal', '14/3'), (3, 'optimal', '1/2')]
    """
    sources, counts = named_sources(data), [None] if k is None else read_cluster_counts(k)
    if len(sources) * len(counts) > MAX_ROWS:
        raise InputError(f"a batch has at most {MAX_ROWS:,} rows")
    tolerance = read_gap(gap)
    if method not in ("auto", *METHODS):
        raise InputError(f"the method is one of auto, {', '.join(METHODS)}, not {shown(method)}")
    load = partial(load_problem, read, tuple(sequence(constraints, "constraints")), objective)
    rows = [BatchRow(name, k=k, reason="interrupted") for name in sources for k in counts]
    cores = (1 if scheduler else available_cores()) if jobs is None else integer(jobs, "jobs", 1)
    settings = Settings(method, seconds_allowed(time_limit), tolerance, integer(seed, "seed"))
    problems: dict[int, Problem] = {}
    ended: set[int] = set()

    def end(at: int, row: BatchRow) -> None:
        rows[at] = row
        ended.add(at)
        if progress:
            progress(row, len(ended), len(rows))

    def read_rows() -> Iterator[tuple[int, Problem]]:
        """Files are read as their turn comes, so that few are in memory at once."""
        found = (
            x for source in sources.values() for x in problems_for_each_k(source, counts, load)
        )
        for at, (problem, checksum) in enumerate(found):
            rows[at] = replace(rows[at], sha256=checksum)
            if isinstance(problem, Exception):
                end(at, _failed(rows[at], problem))
            else:
                problems[at], rows[at] = problem, replace(rows[at], n=problem.n, k=problem.k)
                yield at, problem

    def take(at: int, value: Solved | Exception | None) -> None:
        problem = problems.pop(at)
        if isinstance(value, Exception):
            end(at, _failed(rows[at], value))
        elif value:
            end(at, _finished(rows[at], solver.receive(problem, value), store))

    pool, interrupted = secrets.token_hex(8), False
    with open_executor(cores, scheduler, pool, inline=False) as executor:
        solver = Solver(None if store is None else open_store(store), executor, pool)
        try:
            tasks = _tasks(read_rows(), solver, settings, cores)
            for at, value in executor.finish(tasks, catch=True):
                take(at, value)
        except KeyboardInterrupt:
            interrupted = True
            with suppress(KeyboardInterrupt):
                for at, value in executor.interrupt(pool):
                    take(at, value)
    return Batch(tuple(rows), interrupted, short_names(sources))


def _tasks(
    problems: Iterable[tuple[int, Problem]], solver: Solver, settings: Settings, cores: int
) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Rows that need a search are held back until it is known whether each can have two cores."""
    rest, held = iter(problems), []
    for at, problem in rest:
        if cores > 1 and not solver.needs_search(problem, settings):
            yield at, solver.task(problem, settings)
            continue
        held.append((at, problem))
        if 2 * len(held) > cores:
            break
    shared = replace(settings, jobs=max(cores // max(len(held), 1), 1))
    for at, problem in chain(held, rest):
        yield at, solver.task(problem, shared)


def _failed(row: BatchRow, error: Exception) -> BatchRow:
    if isinstance(error, Died):
        message = f"its worker {error}"
    else:
        message = str(error) if isinstance(error, InputError) else repr(error)
    return replace(row, status="error", reason=message, error=message)


def _finished(row: BatchRow, solved: Solved, store: Source | None) -> BatchRow:
    result = solved.result
    same = ("status", "lower_bound", "upper_bound", "gap", "objective", "reason")
    row = replace(row, **{name: getattr(result, name) for name in same})
    row = replace(row, reused=solved.reused, error=solved.unsaved)
    if not math.isnan(result.seconds):
        row = replace(row, seconds=result.seconds, nodes=result.nodes, method=result.method or None)
    if store is None or solved.certificate is None:
        return row
    path = Path(store, _certificate_name(row.instance, result.problem))
    with suppress(OSError):
        if path.read_bytes() == solved.certificate:
            return replace(row, certificate=str(path))
    try:
        with replacing(path) as draft:
            draft.write_bytes(solved.certificate)
    except InputError as error:
        return replace(row, error=str(error))
    return replace(row, certificate=str(path))


def _certificate_name(instance: str, problem: Problem) -> str:
    """Such as `iris-k3-5febd07d5fd1.cert.json.gz`. The digest tells apart what the rest cannot."""
    stem = re.sub(r"(\.[A-Za-z]\w{0,6})?(\.gz)?$", "", os.path.basename(instance), count=1)
    parts = [re.sub(r"\W+", "-", stem)[:48].strip("-"), problem.k and f"k{problem.k}"]
    return "-".join([*map(str, filter(None, parts)), digest(problem)[:12]]) + CERTIFICATE_SUFFIX
