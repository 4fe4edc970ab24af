"""The names of files, their decoding, and the one way to write them: whole or not at all."""

import codecs
import gzip
import io
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ccexact.io.reading import MAX_BYTES, Source, name_of
from ccexact.model.errors import InputError, shown

# These are tried in turn if there is no byte-order mark. The last one accepts every byte, so that
# different names in any other code page stay different.
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
ZERO_BYTES = "has zero bytes; it is no text, or UTF-16 with no byte-order mark"


def suffix_of(path: Source) -> str:
    """The file's extension in lower case, looking past `.gz`."""
    return Path(name_of(path).lower().removesuffix(".gz")).suffix


def data_limit() -> int:
    """The bytes that a data file may have: a quarter of the machine's memory, where it is known."""
    with suppress(AttributeError, ValueError, OSError):
        return max(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4, MAX_BYTES)
    return MAX_BYTES


def text_stream(data: bytes, name: str) -> io.TextIOWrapper:
    """The text, with every line end as a newline. ASCII, which may be huge, is not copied."""
    utf8 = data if data.isascii() and b"\0" not in data else decode(data, name).encode()
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")


def decode(data: bytes, name: str) -> str:
    if data in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return ""  # The library would log an empty text as a failure.
    if data.isascii():
        text = data.decode()
    else:
        from bs4.dammit import UnicodeDammit

        text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name}: {ZERO_BYTES}")
    return text


@contextmanager
def parsing(name: str, what: str) -> Iterator[None]:
    """Blame the file for any error, since libraries let those of their own parsers through."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name}: not a readable {what} ({shown(str(error))})") from None


def check_outputs(outputs: Iterable[Source | None], inputs: Iterable[Source | None] = ()) -> None:
    """Refuse, before any work, a path that cannot be written or that would replace another.

    It leaves nothing behind: a missing folder is made only when its file is written.
    """
    taken = [(path, "an input") for path in inputs if path is not None]
    for path in outputs:
        if path is None:
            continue
        if path in ("", "-"):
            raise InputError(f"{path!r} is no name for an output file; --json prints the result")
        stream = _is_stream(path)
        for other, role in taken:
            if same_file(path, other) and (os.path.isfile(path) or not stream):
                raise InputError(f"{path}: cannot write it: it is also {role} of this command")
        if stream:
            continue
        with _writing(path):
            existing = next(folder for folder in _target(path).parents if folder.exists())
            with _draft(existing, path):
                taken.append((path, "another output"))


@contextmanager
def replacing(path: Source) -> Iterator[Path]:
    """A path to write to, with the same extension, that becomes `path` once it is complete.

    Missing folders are made.
    """
    if _is_stream(path):
        with _writing(path), tempfile.TemporaryDirectory() as folder:
            yield (whole := Path(folder, Path(path).name))
            # Opening a descriptor's name anew would start its file again from the beginning.
            number = _descriptor(path)
            with open(path if number is None else os.dup(number), "wb") as stream:
                stream.write(whole.read_bytes())
        return
    with _writing(path):
        target = _target(path)
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target.parent, path) as draft:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)


def write_text(path: Source, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Source, data: bytes) -> None:
    """Write atomically, gzipped if the name ends in `.gz`."""
    if name_of(path).lower().endswith(".gz"):
        data = gzip.compress(data, compresslevel=4 if len(data) < 2**22 else 1, mtime=0)
    with replacing(path) as draft:
        draft.write_bytes(data)


@contextmanager
def _writing(path: Source) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None


def _target(path: Source) -> Path:
    """The file that a write to `path` replaces, past any links."""
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"{path}: cannot write it: it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot write it: it is read-only")
    return target


@contextmanager
def _draft(folder: Path, path: Source) -> Iterator[Path]:
    draft = folder / f".{secrets.token_hex(4)}.{Path(path).name}"
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Source) -> bool:
    """A pipe, a device or an open descriptor, which is written to and never replaced."""
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return special or _descriptor(path) is not None


def _descriptor(path: Source) -> int | None:
    """The number in /dev/fd/N, or that of standard output or error if the path leads there."""
    folder, name = os.path.split(os.path.abspath(path))
    if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    for number in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(number)):
                return number
    return None


def same_file(a: Source, b: Source) -> bool:
    """Whether two names lead to one file. `-` is the file that standard input comes from."""
    try:
        return os.path.samestat(*(os.stat(0 if path == "-" else path) for path in (a, b)))
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)
