"""What every reduction provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np

from ccexact.generate.decision import centroid_answer
from ccexact.generate.planar.layout import Layout
from ccexact.io.documents import Instance
from ccexact.model.clustering import compare, numbered, violations
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.numbers import Array, integer, sequence


@dataclass(frozen=True)
class Reduction:
    """A clustering instance that has the answer of a source problem, and the maps between them.

    A solution of the source is a list of integers. Both maps check their result exactly, and
    raise `InputError` for an argument that does not show the answer to be yes.

    Attributes:
        instance: The clustering problem with its threshold.
        layout: For `planar-3sat`, the circuits and clause points, which `plot_layout` draws.
        encode: The map behind `to_labels`, without its checks.
        decode: The map behind `from_labels`, without its checks.

    Examples:
        >>> from ccexact.generate import reduce
        >>> reduction = reduce("three-partition", items=[4, 4, 4, 4, 5, 5])
        >>> reduction.from_labels(reduction.to_labels([0, 0, 1, 1, 0, 1]))
        [0, 0, 1, 1, 0, 1]
    """

    instance: Instance
    encode: Callable[[list[int]], Labels] = field(repr=False)
    decode: Callable[[Array], Iterable[Any]] = field(repr=False)
    layout: Layout | None = field(default=None, repr=False)

    def __getstate__(self) -> bytes:
        # Plain pickle refuses closures.
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

    def to_labels(self, solution: Iterable[int]) -> list[int]:
        """The clustering, within the threshold, that a solution of the source problem gives."""
        values = [integer(x, "the solution", -(2**62)) for x in sequence(solution, "the solution")]
        labels: list[int] = self._accepted(self.encode(values)).tolist()
        return labels

    def from_labels(self, labels: Labels) -> list[int]:
        """The solution of the source problem that a clustering within the threshold gives."""
        return list(map(int, self.decode(self._accepted(labels))))

    def _accepted(self, labels: Labels) -> Array:
        """The labels, numbered from 0, if they show that the answer is yes."""
        problem, threshold = self.instance.problem, self.instance.threshold
        assert threshold is not None
        found = numbered(problem, np.asarray(labels))
        for violation in violations(problem, found):
            raise InputError(f"the clustering is infeasible: {violation.message}")
        if self.instance.question == "centroid":
            if not centroid_answer(problem, threshold):
                raise InputError("the centroid does not exceed the threshold")
        elif compare(problem, found, threshold) not in (-1, 0):
            raise InputError("the clustering costs more than the threshold")
        return found
