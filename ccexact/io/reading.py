"""Bytes in: the names of files, gzip, and the limit on size."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias

from ccexact.model.budget import earn
from ccexact.model.errors import InputError, shown

Source: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 256 * 2**20


def name_of(path: Source) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {shown(type(path).__name__)}")
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put a file's name, or a place in it, before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def opened(path: Source) -> Iterator[Any]:
    """A file, or standard input for `-`, as a binary stream that is unpacked if it is gzipped."""
    name = name_of(path)
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip data is damaged ({error})") from None
    except OSError as error:
        raise InputError(f"{name}: cannot read it: {error.strerror}") from None


def read_bytes(path: Source, limit: int = MAX_BYTES) -> bytes:
    data = io.BytesIO()
    with opened(path) as stream:
        known = os.path.getsize(path) if path != "-" else 0
        while max(known, data.tell()) <= limit and data.write(stream.read(2**20)):
            earn()
    if max(known, data.tell()) > limit:
        raise InputError(f"{name_of(path)}: larger than the limit of {limit >> 20:,} MiB")
    return data.getvalue()
