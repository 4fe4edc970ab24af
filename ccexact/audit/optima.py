"""Solve a problem once: take its optimum from a store, or carry the stored search further."""

import json
import math
import signal
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ccexact.audit.executor import Executor
from ccexact.audit.sandbox import Closed, borrowed
from ccexact.audit.store import Entry, Record, locked, open_store
from ccexact.checker.certificate import check
from ccexact.checker.fields import Step, rational
from ccexact.io.documents import write_certificate
from ccexact.io.files import data_limit, write_text
from ccexact.io.reading import naming
from ccexact.io.strict import read_certificate
from ccexact.model.clustering import clusters, cost
from ccexact.model.encoding import digest
from ccexact.model.errors import InputError, Notice, notify
from ccexact.model.problem import Problem
from ccexact.model.stopping import stopped
from ccexact.solvers.result import Progress, Result, make_certificate
from ccexact.solvers.solve import solve

PROVED = ("optimal", "infeasible")
# A running search notes its time this often, so that `kill -9` does not hide it.
RECORD_SECONDS = 1.0
# What another run on the same store may need beyond its time limit, to check and to write.
WAIT_SECONDS = 10.0
NO_LIMIT = 1e9


@dataclass(frozen=True)
class Settings:
    """Arguments of `solve`. With a store, `time_limit` is for all runs together."""

    method: str = "auto"
    time_limit: float = math.inf
    gap: Fraction = Fraction(0)
    seed: int = 0
    jobs: int | None = 1

    @property
    def key(self) -> str:
        """The name under which a store's record keeps the time of such searches."""
        return f"{self.method}, seed {self.seed}"

    def used_up(self, record: Record) -> bool:
        """Whether such a search has already run to its end, with this time limit or a longer."""
        return min(self.time_limit, NO_LIMIT) <= record.limits.get(self.key, -1)

    def met_by(self, result: Result) -> bool:
        """Whether the result is proved, or within the gap."""
        close = self.gap > 0 and result.gap is not None and result.gap <= self.gap
        return close or result.status in PROVED


@dataclass(frozen=True)
class Solved:
    """A result, whose `seconds` and `nodes` are those of all runs so far.

    Where the store has a certificate and no record of the work, `seconds` is NaN.

    Attributes:
        reused: It came from the store with no new search, and has passed the checker again.
        certificate: The bytes of the stored certificate, which is gzipped.
        unsaved: Why the store could not be written, if so.
        copy: If the search ran on a copy of the entry: the record before it, and all files after.
    """

    result: Result
    reused: bool = False
    certificate: bytes | None = field(default=None, repr=False)
    unsaved: str | None = None
    copy: tuple[bytes | None, Mapping[str, bytes]] | None = field(default=None, repr=False)
    notices: tuple[str, ...] = ()

    def unless_unsaved(self) -> "Solved":
        """Raises InputError if the store could not be written."""
        if self.unsaved:
            raise InputError(self.unsaved)
        return self


@dataclass(frozen=True)
class Solver:
    """Hands problems to an executor, whose tasks run in the child processes of `pool`.

    The value of each `task` goes through `receive`.
    """

    store: Path | None = None
    executor: Executor = field(default_factory=Executor)
    pool: str = ""

    def solve(self, problem: Problem, settings: Settings) -> Solved:
        [(_, value)] = self.executor.finish([(0, self.task(problem, settings))])
        return self.receive(problem, value)

    def needs_search(self, problem: Problem, settings: Settings) -> bool:
        """A guess, which checks no certificate. It serves only to share out the cores."""
        if self.store is None:
            return True
        entry = Entry(self.store, digest(problem))
        return not (entry.path("optimum").exists() or settings.used_up(entry.record()))

    def task(self, problem: Problem, settings: Settings) -> tuple[Any, ...]:
        entry = Entry(self.store, digest(problem)) if self.store else None
        if self.executor.submit is None:
            return _solve, problem, settings, entry
        if entry is None or self.executor.client is None:
            return _solve_in_child, self.pool, problem, settings, entry
        # A worker that finds this file shares the folder. Any other needs the copy.
        write_text(marker := entry.store / "locks" / self.pool, "")
        return _solve_in_child, self.pool, problem, settings, entry, marker, entry.files()

    def receive(self, problem: Problem, solved: Solved | None) -> Solved:
        """Raises KeyboardInterrupt if the task was interrupted before it had a result."""
        if solved is None:
            raise KeyboardInterrupt
        for notice in solved.notices:
            notify(notice)
        solved = replace(solved, result=replace(solved.result, problem=problem))
        if self.store and solved.copy and not solved.reused:
            try:
                _copy_back(Entry(self.store, digest(problem)), *solved.copy)
            except InputError as error:
                return replace(solved, unsaved=str(error))
        return solved


def checked_result(problem: Problem, certificate: Mapping[str, Any]) -> Result:
    """Raises InputError unless the certificate is valid, and is about this problem."""
    # Past the checker's usual 2 GB, a large proof of our own would be searched for again and again.
    gigabytes = max(2, data_limit() // 10**9)
    report = check(certificate, problem, time_limit=math.inf, memory_limit=gigabytes)
    if not report.valid:
        raise InputError(f"the certificate is rejected: {report.reason}")
    claim, labels = report.claim, report.claim["labels"]
    lower, upper = (
        None if claim[key] is None else rational(claim[key])
        for key in ("lower_bound", "upper_bound")
    )
    return Result(
        seconds=math.nan,
        lower_bound=lower,
        upper_bound=upper,
        nodes=0,
        status=claim["status"],
        objective=cost(problem, np.array(labels)).value if labels else None,
        labels=clusters(problem, np.array(labels)).tolist() if labels and problem.sites else labels,
        assignment=labels if problem.sites else None,
        method="",
        reason=None,
        interrupted=False,
        details={},
        history=(),
        problem=problem,
        proof=partial(_plain, certificate["proof"]),
    )


def _solve(problem: Problem, settings: Settings, entry: Entry | None) -> Solved:
    if entry is None:
        return Solved(solve(problem, **vars(settings)))
    # Another run may be at work on this problem. Its result is worth waiting for, up to a point.
    with locked(entry.store, entry.digest, settings.time_limit + WAIT_SECONDS) as held:
        if held:
            return _resume(problem, settings, entry)
    return _solve_on_copy(problem, settings, entry.digest, entry.files())


def _solve_on_copy(
    problem: Problem, settings: Settings, key: str, files: Mapping[str, bytes]
) -> Solved:
    with tempfile.TemporaryDirectory() as folder:
        entry = Entry(open_store(folder), key)
        entry.replace_files(files)
        return replace(_resume(problem, settings, entry), copy=(files.get("record"), entry.files()))


def _copy_back(entry: Entry, record: bytes | None, files: Mapping[str, bytes]) -> None:
    """What another run has added in the meantime is kept, though a proof is always welcome."""
    with locked(entry.store, entry.digest, 0) as held:
        if held and entry.read("record") == record:
            entry.replace_files(files)
        elif "optimum" in files:
            entry.write("optimum", files["optimum"])


def _resume(problem: Problem, settings: Settings, entry: Entry) -> Solved:
    record, stored = entry.record(), _stored(problem, entry)
    if stored is None and stopped():
        # The check may have been cut short, so what is stored must stay as it is.
        return Solved(solve(problem, **vars(settings)))
    if stored is None and record.limits:
        record = Record()  # Its searches have ended, and their certificate is lost.
    if stored is not None and (settings.met_by(stored) or settings.used_up(record)):
        return Solved(_with_record(stored, record), True, entry.read(_role(stored)))
    key = settings.key
    spent, nodes, due = record.seconds.get(key, 0.0), record.nodes, RECORD_SECONDS

    def note(now: Progress) -> None:
        nonlocal due
        record.seconds[key], record.nodes = round(spent + now.seconds, 6), nodes + now.nodes
        if now.seconds >= due:
            due = now.seconds + RECORD_SECONDS
            with suppress(InputError):  # A full disk must not end the search.
                entry.write_record(record)

    rest = replace(settings, time_limit=max(settings.time_limit - spent, 0))
    found = solve(problem, **vars(rest), checkpoint=entry.checkpoint(problem), progress=note)
    note(found)
    # A search that stopped at the gap has time left for a smaller one.
    if found.status in PROVED or not (found.interrupted or settings.met_by(found)):
        record.limits[key] = min(settings.time_limit, NO_LIMIT)
    best = found if stored is None else _combined(stored, found)
    record.method, record.reason = best.method or record.method, found.reason
    best = replace(_with_record(best, record), interrupted=found.interrupted)
    best = replace(best, proof=partial(list, best.proof()))
    try:
        write_certificate(entry.path(_role(best)), best.document)
        entry.write_record(record)
    except InputError as error:
        return Solved(best, unsaved=str(error))
    if best.status in PROVED:
        entry.remove("bounds", "checkpoint", "journal")
    return Solved(best, certificate=entry.read(_role(best)))


def _role(result: Result) -> str:
    return "optimum" if result.status in PROVED else "bounds"


def _stored(problem: Problem, entry: Entry) -> Result | None:
    """The optimum or else the bounds, if their certificate passes the checker now."""
    for role in ("optimum", "bounds"):
        if (path := entry.path(role)).exists():
            try:
                certificate = read_certificate(path)
                with naming(str(path)):
                    if _role(found := checked_result(problem, certificate)) != role:
                        raise InputError(f"its status is {found.status}")
                return found
            except InputError as error:
                if not stopped():
                    notify(f"a stored problem is solved again: {error}")
    return None


def _with_record(result: Result, record: Record) -> Result:
    reason = record.reason or f"the stored certificate has the status {result.status}"
    return replace(
        result,
        seconds=sum(record.seconds.values()) if record.seconds else math.nan,
        nodes=record.nodes,
        method=record.method,
        reason=None if result.status == "optimal" else reason,
    )


def _combined(old: Result, new: Result) -> Result:
    """The better of each bound. A short run may end before it has replayed its checkpoint."""
    if new.status in PROVED:
        return new
    proving = max(new, old, key=lambda x: x.lower_bound or 0)
    cheapest = min(new, old, key=lambda x: math.inf if x.upper_bound is None else x.upper_bound)
    if proving is cheapest or cheapest.labels is None:
        return proving
    claim = cheapest.claim | {"lower_bound": proving.claim["lower_bound"]}
    if proving.lower_bound == cheapest.upper_bound:
        claim["status"] = "optimal"
    certificate = make_certificate(new.problem, claim, _plain(proving.proof()))
    try:
        return replace(checked_result(new.problem, certificate), method=proving.method)
    except InputError:  # The enclosures of two irrational costs overlap.
        return proving


def _plain(proof: Sequence[Step]) -> Any:
    """Nothing but JSON values. The reader of certificates gives Decimals for floats."""
    return json.loads(json.dumps(proof, default=float))


def _solve_in_child(pool: str, *arguments: Any) -> Solved | None:
    solved: Solved | None = None
    with suppress(Closed), borrowed(pool) as child:
        solved = child.call(math.inf, _serve, *arguments)
    return solved


def _serve(
    problem: Problem,
    settings: Settings,
    entry: Entry | None,
    marker: Path | None = None,
    files: Mapping[str, bytes] | None = None,
) -> Solved | None:
    """The task as the child runs it. None if it was interrupted outside the search."""

    def interrupt(*_: object) -> None:
        # Once, since both a batch system and the parent may send the signal.
        if not pressed:
            pressed.append(True)
            raise KeyboardInterrupt

    pressed: list[bool] = []
    signal.signal(signal.SIGTERM, interrupt)
    with suppress(KeyboardInterrupt), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        if entry and marker and not marker.exists():
            solved = _solve_on_copy(problem, settings, entry.digest, files or {})
        else:
            solved = _solve(problem, settings, entry)
        # The parent has the problem, whose classes may not pickle by name.
        bare: dict[str, Any] = {
            "problem": None,
            "proof": partial(list, _plain(solved.result.proof())),
        }
        notices = tuple(str(x.message) for x in caught if x.category is Notice)
        return replace(solved, result=replace(solved.result, **bare), notices=notices)
    return None
