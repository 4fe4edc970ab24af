"""Bound nodes on Dask. Only plain data travels, and the coordinator believes none of it."""

import ctypes
import os
import platform
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from ccexact.checker.branching import Disjunction, read_branching
from ccexact.checker.fields import Step
from ccexact.checker.node import Node
from ccexact.model.errors import notify
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.stopping import Stop, limited, seconds_left
from ccexact.solvers.engine.executors import WAIT_SECONDS, one_blas_thread
from ccexact.solvers.engine.leaves import CheckedLeaf, checked
from ccexact.solvers.engine.nodes import Branching, Explore, GaveUp, Prepare, Report
from ccexact.solvers.engine.search import Search

# So many nodes are under way at least, in case the cluster grows.
MIN_NODES = 8
MAX_NODES = 512
# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Task:
    path: tuple[tuple[Disjunction, bool], ...]
    warm: Any
    labels: Array | None
    seconds: float


@dataclass(frozen=True)
class Outcome:
    leaf: Step | None
    labels: Array | None
    branching: Branching | None
    reason: str | None
    gave_up: bool


@dataclass
class _Worker:
    """One search's state in a worker's process."""

    search: Search
    explore: Explore
    stops: list[Stop] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    name: str
    prepare: Prepare
    problem: Problem
    gap: Fraction
    target: Fraction | None
    seed: int


_workers: dict[str, _Worker] = {}


def bound_node(task: Task, job: Job) -> Outcome:
    """The worker's side."""
    if job.name not in _workers:
        _keep_freed_memory(True)
        search = Search(job.problem, gap=job.gap, target=job.target, seed=job.seed)
        _workers.setdefault(job.name, _Worker(search, job.prepare(search)))
    worker, branching, gave_up = _workers[job.name], None, False
    search = worker.search
    node = Node(search.problem, task.path)
    leaves: list[CheckedLeaf] = []
    with limited(max(task.seconds, 0)) as stop, one_blas_thread():
        worker.stops.append(stop)
        try:
            if task.labels is not None:
                search.offer(task.labels)
            branching = worker.explore(node, task.warm, lambda x: leaves.append(checked(node, x)))
        except GaveUp as error:
            search.reason, gave_up = str(error) or search.reason, True
        finally:
            worker.stops.remove(stop)
    leaf = max(leaves, key=lambda leaf: leaf.proved.bound, default=None)
    labels = search.best.labels if search.best else None
    return Outcome(leaf and dict(leaf), labels, branching, search.reason, gave_up)


def _end(name: str) -> None:
    if worker := _workers.pop(name, None):
        for stop in list(worker.stops):
            stop.request()
        _keep_freed_memory(bool(_workers))


def _keep_freed_memory(keep: bool) -> None:
    """Dask tells glibc to return each freed array to the system, which slows a node by a third.

    During a search, the two thresholds are those that glibc would reach by itself.
    """
    asked = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if asked.isdecimal() and platform.libc_ver()[0] == "glibc":
        trim, mmap = (2**26, 2**25) if keep else (int(asked), 2**17)
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, trim)
        libc.mallopt(M_MMAP_THRESHOLD, mmap)


@contextmanager
def on_cluster(search: Search, prepare: Prepare, local: Explore) -> Iterator[tuple[Explore, int]]:
    """A method's `explore` that runs on the search's cluster, and how many nodes to run at once."""
    client, cores = search.cluster, threading.Semaphore(search.jobs)
    job = Job(uuid.uuid4().hex, prepare, search.problem, search.gap, search.target, search.seed)
    # As a task, so that the scheduler can make it again when the worker that holds it dies.
    # Arguments go inside a partial, where Dask does not look for its own keys.
    shared = client.submit(partial(next, iter([job])), pure=False)
    warned = threading.Event()

    def explore(node: Node, warm: Any, report: Report) -> Branching | None:
        task = Task(node.path, warm, search.best.labels if search.best else None, seconds_left())
        try:
            future = client.submit(partial(bound_node, task), shared, pure=False)
            while not future.done():
                if search.finished:
                    future.cancel()
                    return None
                with suppress(TimeoutError):
                    future.exception(WAIT_SECONDS)
            outcome = future.result()
            with cores:
                return _accepted(search, outcome, report)
        except GaveUp:
            raise
        except Exception as error:
            if not warned.is_set():
                warned.set()
                notify(f"a node is bounded here, since the cluster failed on it: {error!r}")
            with cores:
                return local(node, warm, report)

    try:
        yield explore, min(max(2 * sum(client.nthreads().values()), MIN_NODES), MAX_NODES)
    finally:
        with suppress(Exception):  # The scheduler may be gone, and the result is still good.
            client.run(_end, job.name, on_error="ignore")


def _accepted(search: Search, outcome: Outcome, report: Report) -> Branching | None:
    if outcome.labels is not None:
        search.offer(outcome.labels)
    if outcome.leaf is not None:
        report(outcome.leaf)
    search.reason = outcome.reason or search.reason
    if outcome.gave_up:
        raise GaveUp
    if outcome.branching:
        read_branching(search.problem, outcome.branching.disjunction.step())
    return outcome.branching
