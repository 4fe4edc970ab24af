"""`check` on several certificates, on a folder of them, or on a store."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ccexact.cli.output import Exit, Report
from ccexact.io.strict import read_certificate
from ccexact.model.budget import OverBudget, budgeted
from ccexact.model.errors import InputError


def check_all(paths: Sequence[str], check: Callable[[str], Report]) -> Report:
    """A false certificate decides the exit code, then a bad file, then one that is not checked."""
    reports = [(path, _or_unreadable(check, path)) for path in list(_files(paths))]
    lines: list[str | tuple[str, object]] = []
    for path, report in reports:
        lines += [("file", path), *report.lines, ""]
    faults = [report.code for _, report in reports if report.code != Exit.YES]
    lines.append(("valid", f"{len(reports) - len(faults):,} of {len(reports):,}"))
    listed = [{"file": path, **report.data} for path, report in reports]
    return Report(
        min(faults, default=Exit.YES), {"valid": not faults, "certificates": listed}, lines
    )


def _files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if not Path(path).is_dir():
            yield path
            continue
        found = _json_files(Path(path))
        if (optima := Path(path, "optima")).is_dir():
            found = list(filter(_may_be_certificate, found))
            named = set(map(_checksum, found)) - {None}
            others = [*_json_files(optima), *_json_files(Path(path, "searches"))]
            found += [x for x in others if _checksum(x) not in named]
        if not found:
            raise InputError(f"{path}: this folder has no certificate named *.json or *.json.gz")
        yield from found


def _json_files(folder: Path) -> list[str]:
    names = map(str, folder.glob("[!.]*"))
    return sorted(x for x in names if x.lower().endswith((".json", ".json.gz")))


def _may_be_certificate(path: str) -> bool:
    """A store also holds saved instances and runs. A damaged file is never passed over."""
    if ".cert." in Path(path).name:
        return True
    try:
        with budgeted(math.inf, None):
            document = read_certificate(path)
    except (InputError, OverBudget):
        return True
    return "proof" in document or "certificate" in str(document.get("format"))


def _checksum(path: str) -> bytes | None:
    """`batch` copies each certificate to a readable name, and equal files need one check."""
    with suppress(OSError), open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
    return None


def _or_unreadable(check: Callable[[str], Report], path: str) -> Report:
    try:
        return check(path)
    except InputError as error:
        data = {"valid": False, "checked": False, "error": str(error)}
        return Report(Exit.BAD_INPUT, data, [("certificate", "unreadable"), ("reason", error)])
