"""The folder in which `batch`, `compare` and `audit` keep their searches for optima.

docs/files.md specifies it. A certificate in it counts only once the checker has passed it again.
"""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ccexact.io.files import check_outputs, replacing, write_text
from ccexact.io.reading import Source, name_of
from ccexact.model.errors import InputError, notify
from ccexact.model.problem import Problem
from ccexact.solvers.engine.checkpoint import open_checkpoint

FORMAT = "ccexact-search/1"
# The files of one problem, by their role. SQLite chooses the name of its journal.
FILES = {
    "optimum": "optima/{}.json.gz",
    "bounds": "searches/{}.json.gz",
    "record": "searches/{}.record",
    "checkpoint": "searches/{}.checkpoint",
    "journal": "searches/{}.checkpoint-journal",
}


def open_store(folder: Source) -> Path:
    """Make the store if it is new. Raises InputError if it cannot be written."""
    if name_of(folder) != str(folder) or not str(folder):
        raise InputError(f"{str(folder)!r} is no name for a store")
    for part in ("optima", "searches", "locks"):
        path = Path(folder, part)
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot make this store: {error.strerror}") from None
        check_outputs([path / "file"])
    return Path(folder).absolute()


@contextmanager
def locked(store: Path, name: str, seconds: float = math.inf) -> Iterator[bool]:
    """Whether the lock came within `seconds`. The system frees that of a process that dies."""
    with ExitStack() as stack:
        try:
            lock = FileLock(store / "locks" / name, timeout=-1 if seconds == math.inf else seconds)
            stack.enter_context(lock)
        except Timeout:
            held = False
        except OSError as error:
            raise InputError(f"{store}: cannot lock a file in it: {error.strerror}") from None
        else:
            held = True
        yield held


@dataclass
class Record:
    """The work that has gone into a problem. No bound or status is taken from it.

    `seconds` is the time that was spent with each method and seed. `limits` has the greatest time
    limit under which such a search ran to its end.
    """

    method: str = ""
    reason: str | None = None
    nodes: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    """The files of the problem with this `digest`. Whoever changes them holds its lock."""

    store: Path
    digest: str

    def path(self, role: str) -> Path:
        return self.store / FILES[role].format(self.digest)

    def read(self, role: str) -> bytes | None:
        with suppress(OSError):
            return self.path(role).read_bytes()
        return None

    def write(self, role: str, data: bytes) -> None:
        with replacing(self.path(role)) as draft:
            draft.write_bytes(data)

    def remove(self, *roles: str) -> None:
        for role in roles:
            with suppress(OSError):
                self.path(role).unlink()

    def files(self) -> dict[str, bytes]:
        """A copy of them all, for a worker that cannot see the store."""
        return {role: data for role in FILES if (data := self.read(role)) is not None}

    def replace_files(self, files: Mapping[str, bytes]) -> None:
        for role, data in files.items():
            self.write(role, data)
        self.remove(*FILES.keys() - files.keys())

    def record(self) -> Record:
        """An empty one if the file is missing or damaged."""
        try:
            found = json.loads(self.read("record") or b"{}")
        except (ValueError, RecursionError):
            return Record()
        match found:
            case {
                "method": str(method),
                "reason": (str() | None) as reason,
                "nodes": int(nodes),
                "seconds": dict(seconds),
                "limits": dict(limits),
            } if found.get("format") == FORMAT:
                times = [*seconds.values(), *limits.values()]
                if nodes >= 0 and all(type(x) in (int, float) and 0 <= x < 1e12 for x in times):
                    return Record(method, reason, nodes, seconds, limits)
        return Record()

    def write_record(self, record: Record) -> None:
        write_text(self.path("record"), json.dumps({"format": FORMAT, **asdict(record)}) + "\n")

    def checkpoint(self, problem: Problem) -> Path:
        """Its path. A file there that `solve` would refuse is deleted."""
        path = self.path("checkpoint")
        try:
            with open_checkpoint(path if path.exists() else None, problem):
                pass
        except InputError as error:
            notify(f"a search starts again: {error}")
            self.remove("checkpoint", "journal")
        return path
