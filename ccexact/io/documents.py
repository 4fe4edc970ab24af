"""The JSON files: instances and certificates."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ccexact.io.files import decode, write_bytes
from ccexact.io.reading import MAX_BYTES, Source, name_of, naming, read_bytes
from ccexact.io.strict import MAX_VALUES, strict_json, values_in
from ccexact.model.codec import problem_from_json
from ccexact.model.encoding import problem_to_json, to_json
from ccexact.model.errors import InputError, notify, shown
from ccexact.model.matrix_text import matrix_json
from ccexact.model.numbers import MAX_RESULT_DIGITS, exact, fraction_text, integer
from ccexact.model.problem import Problem, require_problem

FORMAT = "ccexact-instance/1"
_ONE_CENTROID = ("pnorm", 1, 1, ())


@dataclass(frozen=True)
class Instance:
    """A problem, with a question about it and a record of where it came from.

    Attributes:
        problem: The problem.
        threshold: If given, the answer is yes when some clustering costs at most this.
        family: The family of `generate` that made it.
        parameters: The parameters of that family.
        seed: The seed of that family.
        known: What its construction shows, as JSON values. No solver relies on it.
        question: `"cost"`, or `"centroid"` to ask instead whether the p-centroid of the only
            cluster exceeds the threshold.

    Examples:
        >>> import ccexact as cc
        >>> cc.Instance(cc.Problem([0, 1, 5], k=2), threshold=0.5).threshold
        Fraction(1, 2)
    """

    problem: Problem
    threshold: Fraction | None = None
    family: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    known: Mapping[str, Any] = field(default_factory=dict)
    question: str = "cost"

    def __post_init__(self) -> None:
        if self.threshold is not None:
            self.__dict__["threshold"] = exact(self.threshold, "threshold", MAX_RESULT_DIGITS)
        if self.question not in ("cost", "centroid"):
            raise InputError(f'the question is "cost" or "centroid", not {shown(self.question)}')
        problem = self.problem
        shape = (problem.objective.name, problem.k, problem.d, problem.constraints)
        if self.question == "centroid" and self.threshold is not None and shape != _ONE_CENTROID:
            raise InputError("a centroid question needs pnorm, k = 1, one column, no constraints")


def read_instance(path: Source) -> Instance:
    """Read an instance file. An unknown or repeated key is an error, so no constraint is lost.

    Parameters:
        path: A file of the format `ccexact-instance/1`, gzipped or not.

    Returns:
        The instance, with its `problem` and any `threshold`.

    Examples:
        >>> import ccexact as cc
        >>> cc.write_instance("line.json", cc.Problem([0, 1, 5], k=2))
        >>> cc.read_instance("line.json").problem.k
        2
    """
    return parse_instance(read_bytes(path), name_of(path))


def parse_instance(data: bytes, name: str) -> Instance:
    document = parse_json(data, name)
    with naming(name):
        return instance_from_json(document)


def write_instance(path: Source, instance: Instance | Problem) -> None:
    """Write an instance file, with every number exact. The file appears only when it is complete.

    Parameters:
        path: Its name, which ends in `.json` or `.json.gz`.
        instance: An `Instance`, or just a `Problem`.

    Examples:
        >>> import ccexact as cc
        >>> problem = cc.Problem([0, "1/3", 5], k=2, constraints=[cc.Balanced()])
        >>> cc.write_instance("line.json.gz", problem)
        >>> cc.read_instance("line.json.gz").problem == problem
        True
    """
    if not isinstance(instance, Instance):
        require_problem(instance, sites=True)
        instance = Instance(instance)
    write_json(path, instance_to_json(instance))


def instance_to_json(instance: Instance) -> dict[str, Any]:
    about = {
        "family": instance.family,
        "parameters": {key: to_json(x) for key, x in instance.parameters.items()} or None,
        "seed": instance.seed,
        "threshold": None if instance.threshold is None else fraction_text(instance.threshold),
        "question": None if instance.question == "cost" else instance.question,
        "known": dict(instance.known) or None,
    }
    stated = {key: value for key, value in about.items() if value is not None}
    return {"format": FORMAT} | stated | problem_to_json(instance.problem)


def instance_from_json(document: object) -> Instance:
    if not isinstance(document, dict) or "format" not in document:
        raise InputError(f'not an instance: expected a JSON object with "format": "{FORMAT}"')
    rest = dict(document)
    if (found := rest.pop("format")) != FORMAT:
        raise InputError(f"the format is {shown(found)}, not {FORMAT!r}")
    threshold, family, parameters, seed, known = (
        rest.pop(key, None) for key in ("threshold", "family", "parameters", "seed", "known")
    )
    if not isinstance(family, str | None) or not isinstance(parameters, dict | None):
        raise InputError('"family" must be a string, and "parameters" an object')
    question = rest.pop("question", "cost")
    if not isinstance(known, dict | None):
        raise InputError('"known" must be an object')
    return Instance(
        problem_from_json(rest),
        threshold,
        family,
        parameters or {},
        None if seed is None else integer(seed, "seed"),
        known or {},
        question,
    )


def write_certificate(path: Source, certificate: Mapping[str, Any]) -> None:
    """Write a certificate as JSON. The file appears only when it is complete.

    Parameters:
        path: Its name. If that ends in `.gz`, the file is gzipped.
        certificate: The `certificate` of a result.

    Examples:
        >>> import ccexact as cc
        >>> cc.write_certificate("proof.json", cc.solve(cc.Problem([0, 1, 5], k=2)).certificate)
        >>> cc.check(cc.read_certificate("proof.json")).valid
        True
    """
    if not isinstance(certificate, Mapping):
        raise InputError("expected a certificate, such as `result.certificate`")
    write_json(path, certificate)


def write_json(path: Source, document: Mapping[str, Any]) -> None:
    """One top-level key a line, gzipped if the name ends in `.gz`."""
    pieces = [b"{"]
    for key, value in document.items():
        pieces += [b",\n" if pieces[1:] else b"\n", *_encoded(key), b": ", *_encoded(value)]
    data = b"".join([*pieces, b"\n}\n"])
    if len(data) > MAX_BYTES or (len(data) > MAX_VALUES and values_in(data) > MAX_VALUES):
        notify(f"{path}: this file is past the limits within which ccexact reads one")
    write_bytes(path, data)


def _encoded(value: object) -> list[bytes]:
    """A problem's points go straight to text, which is much faster than through lists."""
    if isinstance(value, Problem):
        (rest,) = _encoded(problem_to_json(value, without="points"))
        return [rest[:-1], b',"points":', *matrix_json(value.points), b"}"]
    return [json.dumps(value, separators=(",", ":"), allow_nan=False, default=_decimal).encode()]


def parse_json(data: bytes, name: str) -> Any:
    """JSON that people may have typed, in any common encoding."""
    return strict_json(decode(data, name), name)


def _decimal(value: object) -> str:
    if not isinstance(value, Decimal):
        raise TypeError(f"{type(value).__name__} has no JSON form")
    return str(value)
