"""The work that is handed out: load an algorithm, make a run, price it. Nothing is decided here."""

import os
import random
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ccexact.audit.allowance import STRICT, Allowance
from ccexact.audit.answers import Answer, read_answer
from ccexact.audit.campaign.algorithms import Algorithm, Failure, Function
from ccexact.audit.campaign.sources import Sources, trace
from ccexact.audit.priced import Priced
from ccexact.audit.pricing import price
from ccexact.audit.sandbox import Died, Sandbox, borrowed
from ccexact.model.errors import InputError
from ccexact.model.numbers import Number, integer
from ccexact.model.problem import Problem
from ccexact.model.stopping import seconds_allowed
from ccexact.solvers.engine.interrupts import interruptible

# The least time that an algorithm gets to load, whatever a run may take.
LOAD_SECONDS = 120
MESSAGE_LENGTH = 300
# NumPy's global generator and scikit-learn take no larger seed.
MAX_SEED = 2**32
CHANGED = "the algorithm's files changed during the audit, or differ between workers"


@dataclass(frozen=True)
class Sandboxed:
    """How to run the algorithm. `code` is the digest that its sources must have, if any."""

    pool: str
    algorithm: Algorithm
    timeout: float
    code: str | None = None


# In a sandbox: each algorithm that it serves, and whether its files are untouched.
_loaded: dict[str, tuple[Function, Callable[[], bool]]] = {}


def read_seeds(seed: int, trials: int, rounds: int = 1) -> range:
    """The seeds of the runs. There must be room for `rounds` times as many."""
    first, count = integer(seed, "seed"), integer(trials, "trials", 1)
    if first + count * rounds > MAX_SEED:
        raise InputError("seeds must stay below 2**32")
    return range(first, first + count)


def read_timeout(timeout: Number | None) -> float:
    if not (seconds := seconds_allowed(timeout)):
        raise InputError("the timeout must be positive")
    return seconds


def price_within(
    problem: Problem, answer: Answer, seconds: float, allowance: Allowance = STRICT
) -> Priced:
    if answer.error:
        return Priced(at=None)
    with interruptible(seconds) as stop:
        try:
            priced = price(problem, answer, allowance)
        except InputError as error:  # such as a centre at which the cost is infinite
            priced = Priced(doubt=str(error))
    if stop.interrupted:
        raise KeyboardInterrupt
    return priced


def prepare(sandboxed: Sandboxed, traced: bool) -> str | None:
    """Load the algorithm or raise InputError. Returns the digest of its sources, if `traced`."""
    with borrowed(sandboxed.pool) as box:
        return _start(box, sandboxed, traced)


def attempt(sandboxed: Sandboxed, problem: Problem, seed: int) -> Answer:
    with borrowed(sandboxed.pool) as box:
        name = sandboxed.algorithm.name
        if (
            name not in box.loaded
            and _start(box, sandboxed, sandboxed.code is not None) != sandboxed.code
        ):
            raise InputError(CHANGED)
        started = time.monotonic()
        try:
            answer: Answer = box.call(sandboxed.timeout, _run, name, problem, seed)
        except TimeoutError:
            answer = Answer(None, "timeout", f"no answer within {sandboxed.timeout:g} s")
        except Died as death:
            answer = Answer(None, "crash", str(death))
    return replace(answer, seconds=time.monotonic() - started)


def _start(box: Sandbox, sandboxed: Sandboxed, traced: bool) -> str | None:
    try:
        code: str | None = box.call(
            max(sandboxed.timeout, LOAD_SECONDS), _load, sandboxed.algorithm, traced
        )
    except (TimeoutError, Died) as error:
        cause = str(error) or "it took too long"
        raise InputError(f"{sandboxed.algorithm.name}: cannot load it: {cause}") from None
    box.loaded.add(sandboxed.algorithm.name)
    return code


def _load(algorithm: Algorithm, traced: bool) -> str | None:
    try:
        sources = trace(*algorithm.roots()) if traced else Sources()
        stamps = sources.stamps()
        _loaded[algorithm.name] = algorithm.load(), lambda: sources.stamps() == stamps
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        cause = _line(f"{type(error).__name__}: {error}")
        raise InputError(f"{algorithm.name}: cannot load it: {cause}") from None
    return sources.digest if traced else None


def _run(name: str, problem: Problem, seed: int) -> Answer:
    function, untouched = _loaded[name]
    random.seed(seed)
    np.random.seed(seed)
    try:
        return _answer(function, problem, seed)
    except Failure as failure:
        return Answer(None, failure.args[0], _line(failure.args[1]))
    finally:
        if not untouched():
            raise InputError(CHANGED)


def _answer(function: Function, problem: Problem, seed: int) -> Answer:
    try:
        given = function(problem, seed)
    except Failure:
        raise
    except BaseException as error:
        # The innermost line that is not the audit's own: a compiled function has none.
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [x for x in frames if os.path.dirname(x.filename) != os.path.dirname(__file__)]
        place = [f"({os.path.basename(x.filename)}, line {x.lineno})" for x in theirs[-1:]]
        raise Failure("crash", " ".join([f"{type(error).__name__}: {error}", *place])) from None
    try:
        return read_answer(problem, given)
    except Exception as error:  # it may be a generator, or any object at all
        raise Failure("garbage", str(error)) from None


def _line(message: str) -> str:
    text = " ".join(message.split())
    return text if len(text) <= MESSAGE_LENGTH else text[: MESSAGE_LENGTH - 3] + "..."
