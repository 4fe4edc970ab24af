"""Where tasks run: in this process, in local processes, or on a Dask cluster."""

import queue
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from ccexact.audit.sandbox import interrupt, release
from ccexact.model.errors import InputError
from ccexact.solvers.engine.executors import available_cores, connect

Key = TypeVar("Key", bound=Hashable)

MAX_JOBS = max(256, available_cores())
# Tasks handed to a cluster at once: enough for a large one, and few enough to hold in memory.
CLUSTER_WINDOW = 2000


@dataclass(frozen=True)
class Executor:
    """Without `submit`, which returns a future, tasks run one by one in the calling thread.

    At most `window` tasks are handed out at once. `client` is that of Dask, if they run there.
    """

    submit: Callable[..., Any] | None = None
    window: int = 1
    client: Any = None
    _waiting: dict[Any, Any] = field(default_factory=dict)

    def finish(
        self, tasks: Iterable[tuple[Key, tuple[Any, ...]]], catch: bool = False
    ) -> Iterator[tuple[Key, Any]]:
        """Each key with the value of its (function, *arguments), as they come.

        With `catch`, the value of a submitted task that fails is its exception.
        """
        if self.submit is None:
            yield from ((key, function(*arguments)) for key, (function, *arguments) in tasks)
            return
        done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._waiting.clear()

        def take() -> tuple[Key, Any]:
            future = done.get()
            try:
                value = future.result()
            except Exception as error:
                if not catch:
                    raise
                value = error
            return self._waiting.pop(future), value

        for key, task in tasks:
            future = self.submit(*task)
            self._waiting[future] = key
            future.add_done_callback(done.put)
            while len(self._waiting) >= self.window or not done.empty():
                yield take()
        while self._waiting:
            yield take()

    def interrupt(self, pool: str) -> Iterator[tuple[Any, Any]]:
        """Ask the children of `pool` to stop. Yields the values that `finish` had not given."""
        if self.client is None:
            interrupt(pool)
        elif not self.client.run(interrupt, pool, on_error="ignore"):
            return  # There is no worker to wait for.
        for future, key in list(self._waiting.items()):
            value = None
            with suppress(Exception):  # The task never began, or the signal ended its child.
                value = future.result()
            yield key, value


@contextmanager
def open_executor(
    jobs: int, scheduler: str | None, *pools: str, inline: bool = True
) -> Iterator[Executor]:
    """The child processes of `pools` end with it. If `inline`, one job needs no thread."""
    if jobs > MAX_JOBS:
        raise InputError(f"jobs must be at most {MAX_JOBS}")
    if scheduler is not None:
        if jobs > 1:
            raise InputError("give jobs or a scheduler, not both")
        with _cluster(scheduler, pools) as executor:
            yield executor
        return
    # Each thread only waits for its own child process.
    threads = ThreadPoolExecutor(jobs, thread_name_prefix="ccexact-audit")
    try:
        yield Executor() if inline and jobs == 1 else Executor(threads.submit, 2 * jobs)
    finally:
        release(*pools)
        threads.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str, pools: tuple[str, ...]) -> Iterator[Executor]:
    with connect(address) as client:

        def submit(task: Callable[..., Any], *arguments: object) -> Any:
            # As one object, so that Dask does not look for its own keys in the arguments.
            return client.submit(partial(task, *arguments), pure=False)

        try:
            yield Executor(submit, CLUSTER_WINDOW, client)
        finally:
            with suppress(OSError, RuntimeError):  # The scheduler may be gone.
                client.run(release, *pools, on_error="ignore")
