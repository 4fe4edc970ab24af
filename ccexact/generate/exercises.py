"""An instance in two copies: one for the student, and the key for the teacher."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any

from ccexact.generate.catalog import DECIDING_SECONDS, find_family, generate, reduce
from ccexact.generate.reduction import Reduction
from ccexact.io.documents import Instance
from ccexact.model.constraints.copies import Uncertain
from ccexact.model.names import name_numbers
from ccexact.model.numbers import Number


@dataclass(frozen=True)
class Exercise:
    """Two copies of one problem, with the same rows in the same order.

    Attributes:
        student: The problem and its question, and nothing else.
        key: The same, with the family, the parameters, the seed and all that is `known`.
        reduction: For a reduction, the maps that turn a student's clustering into a solution.

    Examples:
        >>> from ccexact.generate import exercise
        >>> made = exercise("three-partition", random=2, answer="yes")
        >>> made.student.problem == made.key.problem
        True
    """

    student: Instance
    key: Instance
    reduction: Reduction | None = field(default=None, repr=False, compare=False)


def exercise(
    family: str,
    *,
    seed: int | None = None,
    time_limit: Number | None = DECIDING_SECONDS,
    **parameters: Any,
) -> Exercise:
    """Make an instance for students, which gives no solution away, and its key.

    The rows of a table are shuffled, since they are often sorted by class. The key of a reduction
    always has a proved answer: `answer` is `"any"` unless it is given.

    Parameters:
        family: One of `family_names()`.
        seed: By default a secret one, which only the key records. A student who guesses the seed
            and the parameters can make the key.
        time_limit: The seconds allowed for proving the answer of a reduction.
        **parameters: As for `generate`.

    Returns:
        The student's copy and the key. The key's parameters and seed give the same pair again.

    Examples:
        >>> from ccexact.generate import exercise
        >>> made = exercise("three-partition", random=2, answer="yes")
        >>> made.student.known, made.student.seed, made.key.known["answer"]
        ({}, None, 'yes')
    """
    # So many bits survive in every JSON reader.
    seed = secrets.randbits(53) if seed is None else seed
    reduction = None
    if find_family(family).is_reduction:
        if parameters.get("answer") is None:
            parameters["answer"] = "any"
        reduction = reduce(family, seed=seed, time_limit=time_limit, **parameters)
        key = reduction.instance
    else:
        if parameters.get("table") is not None:
            parameters["shuffle"] = True
        key = _with_neutral_names(generate(family, seed=seed, **parameters))
    return Exercise(Instance(key.problem, key.threshold, question=key.question), key, reduction)


def _with_neutral_names(instance: Instance) -> Instance:
    """Number uncertain items as they appear, since a planted item's number tells its cluster."""
    constraints = [
        Uncertain(name_numbers(x.items), x.assigned) if isinstance(x, Uncertain) else x
        for x in instance.problem.constraints
    ]
    return replace(instance, problem=instance.problem.replace(constraints=constraints))
