"""Child processes that may crash, hang or print without harm to their parent.

They contain accidents, not malice: the code in them has all the user's rights. A pool from
`multiprocessing` would not do: it cannot end one task, cannot start inside a Dask worker, and
runs the user's main script again.
"""

import contextlib
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from ccexact.model.errors import InputError

# The search path comes as arguments. In the environment, it would reach an audited program too.
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"
_pools: dict[str, list["Sandbox"]] = {}
_released: set[str] = set()
_lock = threading.Lock()


class Died(Exception):
    """The child ended in the middle of a call."""


class Closed(Exception):
    """The pool starts no more calls."""


class Sandbox:
    """One child, and a folder for its temporary files."""

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(prefix="ccexact-")
        self.busy = self.alive = True
        # The names of what its borrowers have loaded in it.
        self.loaded: set[str] = set()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, self.folder, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PYTHONHASHSEED": "0", **os.environ},
            start_new_session=True,
        )

    def call(self, seconds: float, function: Callable[..., Any], *arguments: object) -> Any:
        """Raises TimeoutError or Died, after which the child is gone, or the call's InputError."""
        assert self.process.stdin and self.process.stdout
        late = threading.Event()

        def expire() -> None:
            late.set()
            self.kill()

        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        timer.start()
        try:
            # By value, since a problem may hold a constraint that the main script defines.
            pickle.dump(cloudpickle.dumps((function, arguments)), self.process.stdin)
            self.process.stdin.flush()
            failure, value = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            # An interpreter on its way out closes the pipe before it has an exit code.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(1)
            self.kill()
            raise (TimeoutError() if late.is_set() else Died(ending(self.process.wait()))) from None
        finally:
            timer.cancel()
            timer.join()
        if failure:
            raise failure(value)
        return value

    def kill(self) -> None:
        if self.alive:
            self.alive = False
            _kill_group(self.process.pid)

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError), self.process:
            pass  # closes the pipes, and waits
        shutil.rmtree(self.folder, ignore_errors=True)


@contextlib.contextmanager
def borrowed(pool: str) -> Iterator[Sandbox]:
    """An idle child of the named pool, or a new one."""
    with _lock:
        if pool in _released:
            raise Closed
        boxes = _pools.setdefault(pool, [])
        box = next((box for box in boxes if not box.busy), None)
        if box is None:
            boxes.append(box := Sandbox())
        box.busy = True
    try:
        yield box
    except BaseException:
        box.kill()
        raise
    finally:
        with _lock:
            box.busy = not box.alive
            if box.busy:
                boxes.remove(box)
                box.close()


def interrupt(pool: str) -> None:
    """Send SIGTERM to the busy children of a pool, and start no more."""
    with _lock:
        _released.add(pool)
        for box in _pools.get(pool, ()):
            if box.busy:
                box.process.terminate()


def release(*pools: str) -> None:
    """End the children of these pools, and start no more."""
    with _lock:
        _released.update(pools)
        for box in (box for pool in pools for box in _pools.pop(pool, ())):
            # A busy one is closed by its borrower.
            box.kill() if box.busy else box.close()


def ending(code: int) -> str:
    if code < 0:
        return f"ended by signal {-code} ({signal.strsignal(-code)})"
    return f"ended with exit code {code}"


def serve() -> None:
    """The child: answer calls until the parent is gone."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere, folder = os.open(os.devnull, os.O_RDWR), sys.argv[1]
    del sys.argv[1:]
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    tempfile.tempdir = folder
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(requests))
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            _kill_group(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    while True:
        reply: tuple[type[Exception] | None, object]
        try:
            function, arguments = pickle.loads(calls.get())
            reply = None, function(*arguments)
        except InputError as error:
            reply = InputError, str(error)
        except Exception as error:
            reply = RuntimeError, repr(error)
        pickle.dump(reply, replies)
        replies.flush()


def _kill_group(leader: int) -> None:
    """End a child, and on POSIX all that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)
