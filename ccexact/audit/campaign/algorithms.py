"""The three kinds of algorithm: a built-in, a Python function, and any program.

Each has a `name`, the `arguments` that state it to the command, an `identity` as JSON, the
`roots` of its code, and `load`, which runs in a sandbox and gives the function to call.
"""

import dis
import hashlib
import importlib
import inspect
import io
import operator
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias

import cloudpickle
import numpy as np

from ccexact.approx.catalog import parameters_of
from ccexact.approx.run import approximate
from ccexact.audit.campaign.instances import assignments, path_argument
from ccexact.audit.sandbox import ending
from ccexact.io.documents import write_instance
from ccexact.io.labels import read_answer_file
from ccexact.model.errors import InputError, shown
from ccexact.model.problem import Problem
from ccexact.parameters import read_parameters

Function: TypeAlias = Callable[[Problem, int], object]
Roots: TypeAlias = tuple[list[Path], list[str]]

# What a program may print: this much, and 100 bytes for each row and each coordinate.
OUTPUT_BYTES = 2**20


class Failure(Exception):
    """A run gave no answer. The arguments are the kind of error and a message."""


@dataclass(frozen=True)
class Builtin:
    """An algorithm of `ccexact.approx` with its parameters, for `audit` or `compare`.

    Attributes:
        name: The algorithm's name.
        parameters: Its parameters. Unless they include an epsilon, an algorithm that has one aims
            at the audited ratio.
        best_so_far: Whether a run that its own `time_limit` cuts short is judged on what it has.
            Otherwise it is a timeout. `compare` sets this.

    Examples:
        >>> from ccexact.audit import Builtin
        >>> Builtin("single-swap", {"start": "worst"}).arguments
        ['single-swap', '--param=start=worst']
    """

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    best_so_far: bool = field(default=False, repr=False)

    @property
    def arguments(self) -> list[str] | None:
        settings = assignments("--param", self.parameters)
        return None if settings is None else [self.name, *settings]

    @property
    def identity(self) -> dict[str, Any]:
        settings = read_parameters(self.name, parameters_of(self.name), self.parameters)
        # NumPy would print two long arrays alike.
        with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
            return {"builtin": self.name, "parameters": {x: str(y) for x, y in settings.items()}}

    def roots(self) -> Roots:
        return [], ["ccexact", "numpy"]

    def load(self) -> Function:
        return self._run

    def _run(self, problem: Problem, seed: int) -> object:
        try:
            found = approximate(self.name, problem, seed=seed, **self.parameters)
        except InputError as error:
            raise Failure("refused", str(error)) from None
        if found.stopped and not self.best_so_far:
            raise Failure("timeout", "its own time limit cut the run short")
        if found.labels is None:
            raise Failure("gave up", found.reason or "it found no clustering")
        return found


@dataclass(frozen=True)
class Imported:
    """`module:function` or `file.py:function`."""

    name: str

    @property
    def arguments(self) -> list[str]:
        return [path_argument(self.name)]

    @property
    def identity(self) -> dict[str, Any]:
        return {"function": os.path.basename(self.name)}

    def roots(self) -> Roots:
        place = self.name.rpartition(":")[0]
        return ([Path(place)], []) if place.endswith(".py") else ([], [place])

    def load(self) -> Function:
        place, _, attribute = self.name.rpartition(":")
        if place.endswith(".py"):
            path = Path(place).resolve()
            sys.path.insert(0, str(path.parent))
            name = "_audited" if path.stem in sys.modules else path.stem
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            # From the text, since cached bytecode can miss a quick edit.
            exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
        else:
            sys.path.insert(0, os.getcwd())
            module = importlib.import_module(place)
        function: Function = operator.attrgetter(attribute)(module)
        if not callable(function):
            raise TypeError(f"{attribute} is no function")
        _check_signature(self.name, function)
        return function


@dataclass(frozen=True)
class Pickled:
    """Any callable of this process, with the values that it closes over."""

    name: str
    arguments: list[str] | None
    code: bytes = field(repr=False)
    modules: list[str] = field(repr=False)

    @property
    def identity(self) -> dict[str, Any]:
        return {"callable": self.name, "pickle": hashlib.sha256(self.code).hexdigest()}

    def roots(self) -> Roots:
        return [], self.modules

    def load(self) -> Function:
        pickle.loads(self.code)  # so that its imports do not count as running time
        # A fresh copy each time, or a result would depend on which runs shared a worker.
        return lambda problem, seed: pickle.loads(self.code)(problem, seed)


@dataclass(frozen=True, init=False)
class Command:
    """A program that gets an instance file and a seed as its last arguments, and prints an answer.

    The answer may have any form that `verify` reads. The program runs with all your rights.

    Parameters:
        words: The program and its arguments. Text is split into words as a POSIX shell would split
            it, but no shell runs.

    Examples:
        >>> from ccexact.audit import Command
        >>> Command("./cluster --mode 'very fast'").words
        ('./cluster', '--mode', 'very fast')
    """

    words: tuple[str, ...]

    def __init__(self, words: str | Sequence[str | os.PathLike[str]]) -> None:
        try:
            parts = shlex.split(words) if isinstance(words, str) else [os.fspath(x) for x in words]
            object.__setattr__(self, "words", tuple(parts))
        except (ValueError, TypeError) as error:
            raise InputError(f"the command {shown(words)} cannot be read: {error}") from None
        if not self.words:
            raise InputError("the command is empty")

    @property
    def name(self) -> str:
        return shlex.join(self.words)

    @property
    def arguments(self) -> list[str]:
        return [f"--command={self.name}"]

    @property
    def identity(self) -> dict[str, Any]:
        return {"command": list(self.words), "folder": os.getcwd()}

    def roots(self) -> Roots:
        program = shutil.which(self.words[0]) or ""
        named = [program, *self.words[1:], *(word.partition("=")[2] for word in self.words)]
        modules = [y for x, y in zip(self.words, self.words[1:], strict=False) if x == "-m"]
        return [Path(word) for word in named if os.path.isfile(word)], modules

    def load(self) -> Function:
        if shutil.which(self.words[0]) is None:
            raise InputError(f"{shown(self.words[0])} is not a program that can be run")
        return self._run

    def _run(self, problem: Problem, seed: int) -> object:
        with tempfile.TemporaryDirectory() as folder:
            instance, output = Path(folder, "instance.json"), Path(folder, "output")
            write_instance(instance, problem)
            width = 1 if problem.precomputed else problem.d
            words = [*self.words, str(instance), str(seed)]
            output.write_bytes(_output(words, OUTPUT_BYTES + 100 * problem.n * width))
            try:
                return read_answer_file(output, problem.n)
            except InputError as error:
                raise Failure("garbage", str(error).replace(str(output), "its output")) from None


Algorithm: TypeAlias = Builtin | Imported | Pickled | Command


def named_algorithm(name: str, parameters: Mapping[str, Any] | None = None) -> Builtin | Imported:
    """A built-in with these parameters, `module:function` or `file.py:function`."""
    if name.endswith((".py", ":")):
        raise InputError(f"name the function too, as in {name.removesuffix(':')}:FUNCTION")
    if ":" not in name:
        return Builtin(name, parameters or {})
    if parameters:
        raise InputError(f"{name} is no built-in algorithm, so it takes no parameters")
    return Imported(name)


def read_algorithm(algorithm: object, ratio: Fraction = Fraction(1)) -> Algorithm:
    if isinstance(algorithm, str):
        algorithm = named_algorithm(algorithm)
    if isinstance(algorithm, Builtin):
        declared, given = parameters_of(algorithm.name), dict(algorithm.parameters)
        if ratio > 1 and any(parameter.name == "epsilon" for parameter in declared):
            given.setdefault("epsilon", ratio - 1)
        read_parameters(algorithm.name, declared, given)
        return Builtin(algorithm.name, given)
    if isinstance(algorithm, Imported | Command):
        return algorithm
    if not callable(algorithm):
        raise InputError(f"{shown(algorithm)} is no algorithm's name, function or Command")
    name = getattr(algorithm, "__qualname__", type(algorithm).__name__)
    _check_signature(name, algorithm)
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(algorithm)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise InputError(f"the function cannot be sent to another process: {error}") from None
    home = getattr(algorithm, "__module__", "__main__")
    importable = home != "__main__" and getattr(sys.modules.get(home), name, None) is algorithm
    arguments = [f"{home}:{name}"] if importable else None
    return Pickled(name, arguments, stream.getvalue(), sorted(pickler.modules))


def _check_signature(name: str, function: Callable[..., object]) -> None:
    try:
        inspect.signature(function, follow_wrapped=False).bind("problem", "seed")
    except TypeError:
        raise InputError(f"{name} must take two arguments: (problem, seed)") from None
    except ValueError:
        pass  # a compiled function may not tell its signature


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the modules that the pickle refers to, and those that its code imports."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.modules: set[str] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, CodeType):
            steps = dis.get_instructions(value)
            self.modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        elif isinstance(value, type | FunctionType):
            # What is pickled by value does not depend on the rest of its module.
            if (by_value := super().reducer_override(value)) is not NotImplemented:
                return by_value
            self.modules.add(value.__module__)
        elif callable(value) and isinstance(home := getattr(value, "__module__", None), str):
            self.modules.add(home)
        return super().reducer_override(value)


def _output(words: list[str], limit: int) -> bytes:
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdout=pipe, stderr=pipe) as process:
        assert process.stdout and process.stderr
        tail: deque[bytes] = deque(maxlen=2)
        chunks = iter(partial(os.read, process.stderr.fileno(), 4096), b"")
        drain = threading.Thread(target=tail.extend, args=(chunks,), daemon=True)
        drain.start()
        output = process.stdout.read(limit + 1)
        if len(output) > limit:
            process.kill()
            raise Failure("garbage", f"it printed more than {limit:,} bytes")
        process.wait()
        drain.join(1)
    if process.returncode:
        last = b"".join(tail).decode(errors="replace").strip().splitlines()[-1:]
        raise Failure("crash", ": ".join([ending(process.returncode), *last]))
    return output
