"""What a search has found so far, in a file that survives the end of its process.

The file is an SQLite table of JSON values. It is trusted no more than a certificate is: a resumed
search checks every leaf and clustering again.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from ccexact.model.encoding import digest
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.problem import Problem

FORMAT = "ccexact-checkpoint/1"
SAVE_SECONDS = 5


class Checkpoint:
    """JSON values under JSON keys. Without a database, nothing is kept."""

    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        self._database = database
        self._pending: dict[str, object] = {}
        self._lock = threading.Lock()
        self._due = 0.0
        self._durable_from = time.monotonic() + SAVE_SECONDS

    def __bool__(self) -> bool:
        return self._database is not None

    def load(self, key: object) -> Any:
        """The value that was saved, or None."""
        if self._database is None:
            return None
        self.flush()
        try:
            with self._lock:
                if self._pending.get(json.dumps(key), key) is None:
                    return None
                query = "SELECT value FROM saved WHERE key = ?"
                row = self._database.execute(query, [json.dumps(key)]).fetchone()
            return row and json.loads(row[0])
        except (sqlite3.Error, ValueError):
            return None  # A damaged entry costs only the work of finding it again.

    def save(self, key: object, value: object) -> None:
        """The value is read when it is written, some seconds from now."""
        if self._database is not None:
            with self._lock:
                self._pending[json.dumps(key)] = value

    def flush(self, now: bool = False) -> None:
        if self._database is None or not (now or time.monotonic() >= self._due):
            return
        with self._lock:
            self._due = time.monotonic() + SAVE_SECONDS
            rows = [(key, json.dumps(x, default=_listed)) for key, x in self._pending.items()]
            try:
                if time.monotonic() >= self._durable_from:
                    self._database.execute("PRAGMA synchronous = FULL")
                with self._database:
                    self._database.executemany("INSERT OR REPLACE INTO saved VALUES (?, ?)", rows)
                self._pending.clear()
            except sqlite3.Error as error:
                # A full disk must not end the search that the file is there to protect.
                notify(f"the checkpoint could not be written: {error}")
                self._due += 10 * SAVE_SECONDS


@contextmanager
def open_checkpoint(path: str | os.PathLike[str] | None, problem: Problem) -> Iterator[Checkpoint]:
    """Start a file, or resume one. Any other file is refused, and left as it is."""
    if path is None:
        yield Checkpoint()
        return
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"the checkpoint is the name of a file, not {shown(path)}")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path}: a checkpoint must be a regular file")
    # An absolute path, since SQLite gives names such as :memory: a meaning of their own.
    file = os.path.abspath(path)
    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        database = sqlite3.connect(file, timeout=1, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot use it as a checkpoint: {error}") from None
    with closing(database):
        try:
            _claim(database, problem)
        except (sqlite3.Error, InputError) as error:
            raise InputError(f"{path}: cannot use it as a checkpoint: {error}") from None
        checkpoint = Checkpoint(database)
        try:
            yield checkpoint
        finally:
            checkpoint.flush(now=True)


def _claim(database: sqlite3.Connection, problem: Problem) -> None:
    ours = FORMAT, digest(problem)
    # The lock is held to the end, so that two searches cannot share a file.
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    # Waiting for the disk takes longer than a small search, and a new file has little to lose.
    if database.execute("PRAGMA page_count").fetchone() == (0,):
        database.execute("PRAGMA synchronous = OFF")
    with database:
        database.execute("BEGIN EXCLUSIVE")
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not tables:
            database.execute("CREATE TABLE checkpoint (format TEXT, problem TEXT)")
            database.execute("CREATE TABLE saved (key TEXT PRIMARY KEY, value TEXT)")
            database.execute("INSERT INTO checkpoint VALUES (?, ?)", ours)
        elif "checkpoint" not in tables:
            raise InputError("it is another program's database")
        theirs = database.execute("SELECT format, problem FROM checkpoint").fetchone()
    if theirs is None or theirs[0] != FORMAT:
        raise InputError(f"its format is not {FORMAT}")
    if theirs != ours:
        raise InputError("it belongs to another problem")


def _listed(value: Any) -> Any:
    return value.tolist()
