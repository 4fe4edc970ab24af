"""What the algorithms need of a problem whose cost is made of distances.

A key is an integer that orders the distances exactly, as `model.distances.keys` gives it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from ccexact.approx.result import Guarantee, Outcome, short_bound
from ccexact.model.decimal_matrix import DecimalMatrix
from ccexact.model.distances import denominator, keys, strips
from ccexact.model.matrix import magnitude, widened
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem
from ccexact.model.reals.radicals import root
from ccexact.model.stopping import limited, poll, stopped
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.floats import centered_floats
from ccexact.solvers.heuristics.farthest import farthest_first

# The triangle inequality takes cubic time to check.
MAX_CHECKED_ROWS = 500
# The rows are measured against this many centres at a time.
BATCH = 16
CUT_SHORT = "the run was stopped before its end"


def square(problem: Problem, key: int) -> Fraction:
    """The squared distance that has this key."""
    return Fraction(int(key) ** (2 if problem.rational_distances else 1), denominator(problem) ** 2)


@dataclass(frozen=True)
class Traversal:
    """Centres, each row's nearest, and the key of its distance. A centre serves itself."""

    centers: list[int]
    labels: Array
    gaps: Array


def traversal(problem: Problem, chosen: Sequence[int], count: int) -> Traversal:
    """Add to `chosen` the row farthest from all of them, until there are `count` distinct rows.

    The centres for which the stop leaves no time serve only themselves.
    """
    rows, centers = np.arange(problem.n), list(chosen)
    labels, gaps = nearest_center(problem, centers[:1])

    def serve(start: int, stop: int) -> None:
        nonlocal labels, gaps
        poll()
        nearest, away = nearest_center(problem, centers[start:stop])
        labels, gaps = np.where(away < gaps, start + nearest, labels), np.minimum(gaps, away)

    with limited():
        for start in range(1, len(centers), BATCH):
            serve(start, start + BATCH)
        taken = np.where(np.isin(rows, centers), -1, gaps)
        order = farthest_first(taken, lambda _: gaps, begun=True)
        for row in until_stopped(islice(order, count - len(centers))):
            centers.append(row)
            serve(len(centers) - 1, len(centers))
    if missing := count - len(centers):
        spare = np.where(np.isin(rows, centers), -1, gaps)
        centers += spare.argpartition(-missing)[-missing:].tolist()
    labels[centers] = np.arange(count)
    return Traversal(centers, labels, gaps)


def nearest_center(problem: Problem, centers: Sequence[int]) -> tuple[Array, Array]:
    """Each row's nearest centre and the key of its distance. A centre serves itself."""
    if isinstance(problem.points, DecimalMatrix) and centers[2:] and not problem.rational_distances:
        return _nearest_by_floats(problem, centers)
    labels, gaps = [], []
    for strip in strips(np.arange(problem.n), len(centers) + problem.d):
        table = keys(problem, strip, np.array(centers))
        labels.append(table.argmin(axis=1))
        gaps.append(table[np.arange(len(strip)), labels[-1]])
    nearest = np.concatenate(labels)
    nearest[list(centers)] = np.arange(len(centers))
    return nearest, np.concatenate(gaps)


def _nearest_by_floats(problem: Problem, centers: Sequence[int]) -> tuple[Array, Array]:
    """The same for long numbers. Only the centres that floats cannot rule out are measured."""
    points, chosen = centered_floats(problem.points)[0], np.array(centers)
    labels, gaps = np.full(problem.n, -1), np.zeros(problem.n, object)
    for strip in strips(np.arange(problem.n), len(centers)):
        table = (points[chosen] ** 2).sum(axis=1) - 2 * points[strip] @ points[chosen].T
        # Within the unit cube, rounding moves an entry by far less than this.
        close = table <= table.min(axis=1, keepdims=True) + problem.d**2 * 2.0**-44
        for c, marks in enumerate(close.T):
            rows = strip[marks]
            away = keys(problem, rows, chosen[c : c + 1])[:, 0]
            better = (labels[rows] < 0) | (away < gaps[rows])
            labels[rows[better]], gaps[rows[better]] = c, away[better]
    labels[chosen] = np.arange(len(centers))
    return labels, gaps


def non_metric_reason(problem: Problem) -> str | None:
    """Why the distances are not known to obey the triangle inequality."""
    if not (problem.precomputed or problem.round or problem.metric == "sqeuclidean"):
        return None
    if problem.n > MAX_CHECKED_ROWS:
        return (
            "the guarantee needs the triangle inequality, "
            f"which is checked only up to {MAX_CHECKED_ROWS} rows"
        )
    table = keys(problem, np.arange(problem.n), np.arange(problem.n))
    table = widened(table, 2 * magnitude(table))
    for via, line in enumerate(table):
        for i, j in np.argwhere(table > line[:, None] + line)[:1]:
            return f"rows {i}, {via} and {j} break the triangle inequality"
    return None


def traversal_outcome(problem: Problem, found: Traversal, guarantee: Guarantee | None) -> Outcome:
    """The outcome for centres that are rows. The guarantee needs a metric, and a whole run."""
    doubt = CUT_SHORT if stopped() else non_metric_reason(problem)
    return Outcome(
        found.labels,
        None if problem.precomputed else [problem.points[row] for row in found.centers],
        None if doubt else guarantee,
        doubt,
        {"center_rows": found.centers},
    )


def witnessed_outcome(
    problem: Problem,
    found: Traversal,
    witness: Sequence[int],
    guarantee: Guarantee,
    **details: object,
) -> Outcome:
    """The outcome of a k-center algorithm. The witness is k + 1 rows, or none."""
    outcome, rows = traversal_outcome(problem, found, guarantee), np.array(witness, np.int64)
    with limited():
        if outcome.reason != CUT_SHORT:
            table = keys(problem, rows, rows)[np.triu_indices(len(rows), 1)] if witness else [0]
            closest, radius = square(problem, np.min(table)), square(problem, found.gaps.max())
            details = witness_details(witness, closest, radius, not outcome.reason) | details
    return replace(outcome, details={**outcome.details, **details})


def witness_details(
    witness: Sequence[int], closest: Fraction, radius: Fraction, metric: bool = True
) -> dict[str, Any]:
    """From the squares of the witness's least distance and of a radius that covers every row."""
    ratio = root(4 * radius / closest).high if closest and radius else Fraction(1)
    return {
        "witness": list(witness),
        "witness_separation": short_bound(root(closest).low, ROUND_FLOOR),
        "radius_at_most": short_bound(root(radius).high),
        "ratio_at_most": short_bound(ratio) if metric else None,
    }
