"""The finished runs of an audit, as a file in its store. docs/files.md specifies it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ccexact.audit.answers import KEYS, Answer, read_answer
from ccexact.audit.campaign.instances import NamedInstance
from ccexact.audit.store import locked
from ccexact.io.files import write_text
from ccexact.io.reading import Source
from ccexact.model.arrays import rational_matrix
from ccexact.model.encoding import digest
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.numbers import integer, sequence

# The first format kept only the labels of an answer, so no audit resumes from it.
FORMAT = "ccexact-audit/2"
FORMATS = ("ccexact-audit/1", FORMAT)


@dataclass(frozen=True)
class Records:
    """A file of runs: what was audited, and each answer by its instance's digest and its seed."""

    header: Mapping[str, Any]
    answers: dict[tuple[str, int], Answer]


def read_records(path: Source) -> Records:
    """Read a file of runs from an audit's store, as any release wrote it.

    Lines that are cut short or damaged are left out, with a notice.

    Parameters:
        path: A file in the store's folder `runs`.

    Returns:
        An object with the file's `header`, and its `answers` by the instance's digest and the seed.

    Raises:
        InputError: If the file cannot be read, or has another format.

    Examples:
        >>> from pathlib import Path
        >>> import ccexact as cc
        >>> from ccexact.audit import audit, read_records
        >>> _ = audit(lambda *_: [0, 0, 1], cc.Problem([0, 1, 3], 2), trials=1, store="results")
        >>> [path] = Path("results", "runs").iterdir()
        >>> [answer.labels for answer in read_records(path).answers.values()]
        [(0, 0, 1)]
    """
    try:
        with open(path, "rb") as stream:
            header = _object(stream.readline())
            if header.get("format") not in FORMATS:
                found = shown(header["format"]) if "format" in header else "not stated"
                raise InputError(f"{path}: the format is {found}, not {' or '.join(FORMATS)}")
            lines = [_record(_object(line)) for line in stream]
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if damaged := lines.count(None):
        notify(f"{path}: damaged lines are left out: {damaged:,}")
    return Records(header, dict(filter(None, lines)))


class RunFile:
    """It is named after its header, so two audits that differ never share one."""

    def __init__(self, store: Path, about: Mapping[str, Any]) -> None:
        self.store, header = store, {"format": FORMAT, **about}
        self.path = store / "runs" / f"{digest(header)}.jsonl"
        with locked(store, self.path.stem):
            if not self.path.exists():
                write_text(self.path, json.dumps(header) + "\n")
            records = read_records(self.path)
        if records.header != header:
            raise InputError(f"{self.path}: its first line describes another audit")
        self.answers = records.answers

    def runs(self, instance: NamedInstance, seeds: range) -> Iterator[tuple[int, Answer]]:
        for seed in seeds:
            answer = self.answers.get((instance.digest, seed))
            if answer and answer.error:
                yield seed, answer
            elif answer:
                with suppress(InputError):
                    fitting = read_answer(instance.problem, answer.to_json())
                    yield seed, replace(fitting, seconds=answer.seconds)

    def add_run(self, instance: NamedInstance, seed: int, answer: Answer) -> None:
        record: dict[str, Any] = {"instance": instance.digest, "seed": seed}
        if answer.error:
            record |= {"error": answer.error, "message": answer.message}
        else:
            record |= answer.to_json()
        line = json.dumps(record | {"seconds": round(answer.seconds, 6)}, separators=(",", ":"))
        try:
            with locked(self.store, self.path.stem), self.path.open("ab+") as stream:
                stream.seek(-1, os.SEEK_END)
                torn = stream.read() != b"\n"
                stream.write(b"\n" * torn + line.encode() + b"\n")
        except OSError as error:
            raise InputError(f"{self.path}: cannot write it: {error.strerror}") from None


def _object(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _record(line: dict[str, Any]) -> tuple[tuple[str, int], Answer] | None:
    match line:
        case {"instance": str(instance), "seed": int(seed), "seconds": int() | float() as seconds}:
            key = instance, seed
        case _:
            return None
    labels, centers, sites = parts = [line.get(name) for name in KEYS]
    if parts == [None] * len(KEYS):
        error, message = line.get("error"), line.get("message")
        texts = error and isinstance(error, str) and isinstance(message, str)
        return (key, Answer(None, error, message, seconds)) if texts else None
    try:
        matrix = None if centers is None else rational_matrix(centers)
        answer = Answer(_integers(labels), None, None, seconds, matrix, _integers(sites))
    except InputError:
        return None
    return None if "error" in line else (key, answer)


def _integers(values: object) -> tuple[int, ...] | None:
    return None if values is None else tuple(integer(x, "it", -1) for x in sequence(values, "it"))
