"""The meeting point of a method and the checker. Only what passes through here is believed."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ccexact.checker.certificate import is_optimal
from ccexact.checker.fields import Rejected, Step
from ccexact.checker.tree import Bound, ProvedBound, replay
from ccexact.model.clustering import clusters, compare, cost, numbered, violations
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.numbers import Array, Number
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import Enclosure
from ccexact.model.stopping import seconds_left, stopped
from ccexact.solvers.engine.checkpoint import Checkpoint
from ccexact.solvers.engine.interrupts import interruptible
from ccexact.solvers.engine.leaves import recall
from ccexact.solvers.result import Progress, Result, Status

PROGRESS_SECONDS = 0.2
ROUNDING = Fraction(1, 2**40)


@dataclass(frozen=True)
class Incumbent:
    labels: Array
    cost: Enclosure


class Search:
    """The best clustering and the best proof so far. Methods may call it from several threads.

    The search is over once the bounds are within `gap`, or both on one side of `target`.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        gap: Fraction = Fraction(0),
        target: Fraction | None = None,
        seed: int = 0,
        jobs: int = 1,
    ) -> None:
        self.problem, self.gap, self.target, self.seed, self.jobs = problem, gap, target, seed, jobs
        self.started = time.monotonic()
        self.checkpoint = Checkpoint()
        # A Dask client, if nodes are to be bounded there.
        self.cluster: Any = None
        self.interrupted = self.late = False
        # Unlike `seconds_left`, this ignores the limits that methods set on their own steps.
        self.time_left: Callable[[], float] = seconds_left
        self.best: Incumbent | None = None
        self.lower: Bound = Fraction(0)
        # An irrational optimum stays above the bound, even once it is proved.
        self.optimal = False
        self.nodes = 0
        # Why there is no clustering, or why the method gave up, in the user's terms.
        self.reason: str | None = None
        self.details: dict[str, Any] = {}
        # What one method has worked out, for the next to go on from.
        self.memo: dict[str, Any] = {}
        self.proof: Callable[[], Sequence[Step]] = partial(list, [{"rule": "zero"}])
        self._proved = ProvedBound(Fraction(0))
        # Pricing is slow for irrational costs, and each version of a proof lists the same ties.
        self._excepted: dict[bytes, Fraction] = {}
        self._history: list[Progress] = []
        self._lock = threading.RLock()

    @contextmanager
    def running(
        self, time_limit: Number | None, progress: Callable[[Progress], None] | None = None
    ) -> Iterator[None]:
        """The block in which methods run. It ends at the time limit or Ctrl-C, without an error."""
        owner, due = threading.get_ident(), time.monotonic() + PROGRESS_SECONDS
        errors: list[Exception] = []

        def tick() -> None:
            nonlocal due
            if time.monotonic() < due or threading.get_ident() != owner:
                return
            due = math.inf
            # This may be inside a library's callback, where nothing can be raised.
            try:
                self.checkpoint.flush()
                if progress:
                    progress(self.progress())
            except KeyboardInterrupt:
                stop.pressed = True
                stop.request()
            except Exception as error:
                errors.append(error)
                stop.request()
            else:
                due = time.monotonic() + PROGRESS_SECONDS

        with interruptible(time_limit) as stop:
            stop.tick, self.time_left = tick, stop.left
            try:
                yield
            finally:
                stop.tick = None
                self.interrupted, self.late = stop.interrupted, stopped()
        if errors:
            raise errors[0]

    def resume(self) -> None:
        """Take the checkpoint's clustering and bound. The tree takes its nodes as it meets them."""
        with suppress(InputError):
            if labels := self.checkpoint.load("labels"):
                self.offer(labels)
        with suppress(Rejected):
            if isinstance(proof := self.checkpoint.load("proof"), list):
                self.prove(proof, saved=True)

    @property
    def cutoff(self) -> Bound:
        """A part of the tree whose bound reaches this needs no more work."""
        best = self.best
        enough: Bound = math.inf if best is None else best.cost.high * (1 - self.gap)
        # Without a clustering, a bound above the target still leaves feasibility open.
        return enough if self.target is None or best is None else min(enough, self.target)

    @property
    def finished(self) -> bool:
        """Whether the method should return: it was told to stop, or the question is settled."""
        if stopped() or self.optimal or self.lower >= self.cutoff:
            return True
        return self.best is not None and self.best.cost.high < (self.target or 0)

    @property
    def bounds_meet(self) -> bool:
        """Whether the gap is within the rounding of an irrational cost, proved optimal or not."""
        return self.best is not None and self.lower >= self.best.cost.low * (1 - ROUNDING)

    def offer(self, labels: Labels) -> bool:
        """Take a clustering if it is feasible and provably cheaper than the best so far.

        With sites, `labels` here and in `best` are the numbers of the rows' sites.
        """
        labels = numbered(self.problem, labels)
        if self._is_best(labels) or violations(self.problem, labels):
            return False
        found = Incumbent(labels, cost(self.problem, labels))
        with self._lock:
            if self.best is not None:
                sign = found.cost.compare(self.best.cost)
                if (
                    compare(self.problem, labels, self.best.labels) if sign is None else sign
                ) != -1:
                    return False
            self.best = found
            self.checkpoint.save("labels", labels)
            self._note_change()
        return True

    def _is_best(self, labels: Array) -> bool:
        best = self.best
        return best is not None and np.array_equal(labels, best.labels)

    def prove(self, proof: Sequence[Step], saved: bool = False) -> None:
        """Check a proof, and keep it if it shows no less than the best so far.

        `saved` says that the checkpoint holds its parts already.
        """
        proved = replay(self.problem, proof, recall)
        lower = proved.bound
        for labels in proved.excluded:
            if (key := labels.tobytes()) not in self._excepted:
                self.offer(labels)
                best = self.best if self._is_best(labels) else None
                self._excepted[key] = (best.cost if best else cost(self.problem, labels)).low
            lower = min(lower, self._excepted[key])
        with self._lock:
            if not self.optimal and (lower, proved.bound) >= (self.lower, self._proved.bound):
                self.lower, self._proved, self.proof = lower, proved, partial(list, proof)
                self._note_change()
                if not saved:
                    self.checkpoint.save("proof", proof)

    def decide(self, labels: Labels, proof: Callable[[], Sequence[Step]]) -> None:
        """Take the optimum from a method that decided it in exact arithmetic by itself.

        `proof` is called only if a certificate is asked for, and must pickle.
        """
        labels = numbered(self.problem, labels)
        for violation in violations(self.problem, labels):
            raise AssertionError(f"an exact method broke a constraint: {violation.message}")
        found = Incumbent(labels, cost(self.problem, labels))
        with self._lock:
            if self.best is not None and self.best.cost.high < found.cost.low:
                raise AssertionError("an exact method missed a cheaper clustering")
            self.best, self.lower, self.optimal, self.proof = found, found.cost.low, True, proof

    def _note_change(self) -> None:
        self._history.append(self.progress())
        best, proved = self.best, self._proved
        # Nothing is priced again, unless the bounds are within the cost's own enclosure.
        self.optimal = best is not None and (
            self.lower >= best.cost.high
            or (proved.bound >= best.cost.low and is_optimal(self.problem, best.labels, proved))
        )

    def progress(self) -> Progress:
        with self._lock:
            lower = self.lower if isinstance(self.lower, Fraction) else None
            upper = None
            if self.best is not None:
                if self.lower > self.best.cost.high:
                    raise AssertionError("a checked bound exceeds the cost of a clustering")
                lower, upper = min(lower or Fraction(0), self.best.cost.low), self.best.cost.high
            return Progress(time.monotonic() - self.started, lower, upper, self.nodes)

    def result(self, method: str) -> Result:
        with self._lock:
            best, optimal, proof, now = self.best, self.optimal, self.proof, self.progress()
            history = (*self._history, now)
        sited, labels = self.problem.sites, best.labels.tolist() if best else None
        status: Status
        if best is None:
            status = "unknown" if now.lower_bound is not None else "infeasible"
        else:
            status = "optimal" if optimal else "feasible"
        return Result(
            seconds=now.seconds,
            lower_bound=now.lower_bound,
            upper_bound=now.upper_bound,
            nodes=now.nodes,
            status=status,
            objective=best.cost.value if best else None,
            labels=clusters(self.problem, best.labels).tolist() if sited and best else labels,
            assignment=labels if sited else None,
            method=method,
            reason=self._reason(status, now),
            interrupted=self.interrupted,
            details=dict(self.details),
            history=history,
            problem=self.problem,
            proof=proof,
        )

    def _reason(self, status: Status, now: Progress) -> str | None:
        if status == "optimal":
            return None
        if status == "infeasible":
            rules = "; ".join(c.describe() for c in self.problem.constraints)
            count = "" if self.problem.k is None else f" into {self.problem.k} clusters"
            return self.reason or f"no clustering{count} meets all of these at once: {rules}"
        if self.gap and now.gap is not None and now.gap <= self.gap:
            return "the bounds are within the gap that was asked for"
        if self.interrupted:
            return "interrupted before a proof"
        if self.late:
            return "the time limit came before a proof"
        if self.target is not None and self.finished:
            return "the bounds settle the question that was asked"
        if self.bounds_meet:
            return self.reason or "the costs of two clusterings could not be told apart"
        return self.reason or "a proof is beyond the reach of the methods"
