"""Where work runs: in threads of this process, or on a Dask cluster."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import flint

from ccexact.model.errors import InputError, shown
from ccexact.model.stopping import Abandoned, limited, stopped

T = TypeVar("T")
CONNECT_SECONDS = 10
# A thread that waits asks this often whether to stop, which also reports progress.
WAIT_SECONDS = 0.1


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[], None], count: int) -> None:
    """Run `work` in this thread and in `count` − 1 others. If one fails, all are stopped."""
    errors: list[BaseException] = []
    threads = []
    with limited() as stop:

        def guarded() -> None:
            try:
                work()
            except BaseException as error:
                errors.append(error)
                stop.request()

        def in_new_thread() -> None:
            guarded()
            flint.ctx.cleanup()  # FLINT's cache of integers for this thread would outlive it

        try:
            # Some Pythons start no thread once the main one has ended.
            with suppress(RuntimeError):
                for _ in range(count - 1):
                    run = contextvars.copy_context().run
                    thread = threading.Thread(target=run, args=[in_new_thread], name="ccexact")
                    thread.start()
                    threads.append(thread)
            guarded()
            for thread in threads:
                while thread.is_alive():
                    thread.join(WAIT_SECONDS)
                    stopped()
        finally:
            stop.request()
    if errors:
        raise min(errors, key=lambda error: isinstance(error, Abandoned))


def each_in_thread(tasks: Sequence[Callable[[], T]]) -> list[T]:
    """The tasks' results, in their order."""
    waiting, results = enumerate(tasks), {}

    def work() -> None:
        for number, task in waiting:
            results[number] = task()

    in_threads(work, len(tasks))
    return [results[number] for number in range(len(tasks))]


class _BlasLimit:
    """The limit is the whole process's, so the last of several searches lifts it."""

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, ExitStack()


_blas = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_blas, "lock", threading.Lock()))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our own threads are the parallelism. BLAS threads would only compete with them."""
    from threadpoolctl import threadpool_limits

    with _blas.lock:
        if not _blas.users:
            _blas.limit.enter_context(threadpool_limits(1, user_api="blas"))
        _blas.users += 1
    try:
        yield
    finally:
        with _blas.lock:
            _blas.users -= 1
            if not _blas.users:
                _blas.limit.close()


def connect(address: str) -> Any:
    """A Dask client, which the caller closes."""
    # Dask would start a cluster of its own for an empty address.
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"the scheduler is an address, not {shown(repr(address))}")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'ccexact[dask]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {shown(address)}: {error}") from None
