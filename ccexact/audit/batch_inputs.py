"""What a batch is asked to solve: its files and their names, its values of k, and its problems."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeAlias

from ccexact.io.documents import Instance, read_instance
from ccexact.io.files import suffix_of
from ccexact.io.formats.registry import read_data
from ccexact.io.reading import Source
from ccexact.model.constraints.base import Constraint
from ccexact.model.errors import InputError, counted, shown
from ccexact.model.numbers import integer, sequence
from ccexact.model.objectives.base import Objective
from ccexact.model.problem import Problem

Data: TypeAlias = Source | Problem | Instance
Reader: TypeAlias = Callable[[str, int | None], Problem]

MAX_ROWS = 100_000
# The files in a folder that are no data.
NO_DATA = re.compile(r"\..*|(readme|licen[cs]e)(\..*)?|.*\.cert\.json(\.gz)?", re.IGNORECASE)


def read_cluster_counts(k: int | str | Iterable[int]) -> Sequence[int]:
    """The distinct values of k in their order, from numbers or from text such as "2..10,20"."""
    if not isinstance(k, str):
        parts = islice(k, MAX_ROWS + 1) if isinstance(k, Iterable) else [k]
        found = [integer(x, "k", 1) for x in parts]
    else:
        found = []
        for part in k.split(","):
            if not (ends := re.fullmatch(r"\s*(\d+)\s*(?:\.\.\s*(\d+)\s*)?", part)):
                raise InputError(f"k is a number or a list such as 2..10,20, not {shown(k)}")
            first, last = integer(ends[1], "k", 1), integer(ends[2] or ends[1], "k", 1)
            if not first <= last <= first + MAX_ROWS - len(found):
                raise InputError(f"k: a range counts up, to {MAX_ROWS:,} values at most: {part}")
            found += range(first, last + 1)
    if not 0 < len(found) <= MAX_ROWS:
        raise InputError(f"give from 1 to {MAX_ROWS:,} values of k")
    return list(dict.fromkeys(found))


def data_files(path: Source) -> list[str]:
    """The path, or the data files of a folder, with pmed2 before pmed10."""
    if not os.path.isdir(path):
        return [os.fspath(path)]
    try:
        names = [x.name for x in os.scandir(path) if not (x.is_dir() or NO_DATA.fullmatch(x.name))]
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if not names:
        raise InputError(f"{path}: this folder has no data file")
    names.sort(key=lambda name: (re.sub(r"\d+", lambda x: x[0].zfill(20), name), name))
    return [os.path.join(path, name) for name in names]


def named_sources(data: object) -> dict[str, str | Problem]:
    """Each name with its path or its problem."""
    named: Iterable[tuple[object, object]]
    if isinstance(data, Mapping):
        named = data.items()
    else:
        single = isinstance(data, str) or not isinstance(data, Iterable)
        named = ((None, x) for x in ([data] if single else sequence(data, "data")))
    found: dict[str, str | Problem] = {}
    for at, (name, item) in enumerate(named):
        if isinstance(item, Problem | Instance):
            problem = item.problem if isinstance(item, Instance) else item
            found[f"instance {at}" if name is None else str(name)] = problem
        elif not isinstance(item, str | os.PathLike):
            raise InputError(f"data are paths or problems, not {shown(type(item).__name__)}")
        elif item == "-":
            raise InputError("a batch reads files, and not standard input")
        elif name is None or os.path.isdir(item):
            found |= {path: path for path in data_files(item)}
        else:
            found[str(name)] = os.fspath(item)
    if not found:
        raise InputError("give at least one instance")
    return found


def short_names(sources: Mapping[str, str | Problem]) -> dict[str, str]:
    """The shortest end of each path that no other has. A name that the user gave stays whole."""
    names: dict[str, str] = {}
    depth = 0
    while len(names) < len(sources):
        depth += 1
        ends = {
            name: os.sep.join(name.split(os.sep)[-depth:]) if name == source else name
            for name, source in sources.items()
        }
        times = Counter(ends.values())
        names = {name: end for name, end in ends.items() if times[end] == 1} | names
    return names


def load_problem(
    read: Reader | None,
    constraints: tuple[Constraint, ...],
    objective: Objective | str | None,
    source: str | Problem,
    k: int | None,
) -> Problem:
    if isinstance(source, Problem):
        problem = source
    elif read:
        problem = read(source, k)
    elif suffix_of(source) == ".json":
        problem = read_instance(source).problem
    else:
        return read_data(source).problem(k, constraints, objective or "kmeans")
    added = [x for x in constraints if x not in problem.constraints]
    if not added and objective is None and k in (None, problem.k):
        return problem
    return problem.replace(
        k=k or problem.k,
        constraints=[*problem.constraints, *added],
        objective=objective or problem.objective,
    )


def problems_for_each_k(
    source: str | Problem,
    counts: Iterable[int | None],
    load: Callable[[str | Problem, int | None], Problem],
) -> Iterator[tuple[Problem | Exception, str | None]]:
    """For each k, the problem or what prevents it, and the checksum of the file."""
    problem = checksum = None
    if isinstance(source, str) and os.path.isfile(source):
        with suppress(OSError), open(source, "rb") as stream:
            checksum = hashlib.file_digest(stream, "sha256").hexdigest()
    for k in counts:
        try:
            problem = load(source, k) if problem is None else problem.replace(k=k)
            if (problem.exact_k or 0) > problem.n:
                raise InputError(f"{counted(problem.n, 'row')} cannot fill {problem.k} clusters")
        except Exception as error:
            yield error, checksum
        else:
            yield problem, checksum
