"""The shape of a clustering: separation, the string property, and locality."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any, TypeAlias

from ccexact.audit.lemmas.finding import Finding, judged
from ccexact.audit.lemmas.parts import (
    MEANS,
    TIME_LIMIT,
    given_or_optimal,
    paid,
    require_coordinates,
    squared_distance,
    unproved,
)
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.numbers import Array, Number
from ccexact.model.objectives.kmedian import KMedian
from ccexact.model.objectives.pnorm import PNorm
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import BITS, PRECISIONS, ZERO, Enclosure
from ccexact.model.registry import OBJECTIVES

# What a unit of weight at each row pays at each cluster's centre: table[cluster][row].
Table: TypeAlias = list[list[Enclosure]]
Margins: TypeAlias = Iterator[tuple[Enclosure, dict[str, Any]]]


def separation(
    problem: Problem,
    labels: Labels | None = None,
    *,
    strict: bool = True,
    time_limit: Number | None = TIME_LIMIT,
) -> Finding:
    """Decide whether a level surface of a difference of costs parts each two clusters A and B.

    The cost at A's centre minus that at B's must be lower on all of A than on all of B. With
    unequal weights, or other constraints than sizes, an optimum need not be separated.

    Parameters:
        problem: A problem under pnorm with p > 1, or an objective whose centre is the mean.
        labels: Any clustering. By default an optimum is proved and judged; a tied one may differ.
        strict: Lin's strict form fails where equal points are split. False allows ties.
        time_limit: Seconds for the optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` with the two `rows` that have the least margin, and the `clusters`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import separation
        >>> twins = cc.Problem([0, 0, 0, 1], 2, [cc.Sizes([2, 2])])
        >>> separation(twins).verdict, separation(twins, strict=False).verdict
        ('violated', 'holds')
    """
    require_coordinates(problem, "separation", (*MEANS, "pnorm"))
    if isinstance(problem.objective, PNorm) and problem.objective.p == 1:
        raise InputError("separation needs p > 1, where a cluster has only one centroid")
    statement = f"f on A {'<' if strict else '≤'} f on B"
    if (parts := given_or_optimal(problem, labels, time_limit)) is None:
        return unproved(statement)

    def margins(table: Table) -> Margins:
        for a, b in combinations(range(len(parts)), 2):
            f = {int(i): table[a][i] - table[b][i] for c in (a, b) for i in parts[c]}
            top, bottom = max(f[i].low for i in parts[a]), min(f[j].high for j in parts[b])
            # Only these rows can be the extremes, and equal points are one.
            ours = {problem.points[i]: int(i) for i in parts[a] if f[i].high >= top}
            theirs = {problem.points[j]: int(j) for j in parts[b] if f[j].low <= bottom}
            for x, i in ours.items():
                for y, j in theirs.items():
                    yield ZERO if x == y else f[j] - f[i], {"rows": (i, j)}

    return _judge(statement, problem, parts, margins, strict)


def locality(
    problem: Problem, labels: Labels | None = None, *, time_limit: Number | None = TIME_LIMIT
) -> Finding:
    """Decide whether every row is at least as near to its own cluster's centre as to any other.

    Where a cluster has several best centres, another choice may give another verdict.

    Parameters:
        problem: A problem with coordinates, whose objective has centres.
        labels: Any clustering. By default an optimum is proved and judged; a tied one may differ.
        time_limit: Seconds for the optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` with the `row` that has the least margin, its `other_cluster`, and the
        `clusters`. Where rows pay distances, the margin is a difference of their squares.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import locality
        >>> locality(cc.Problem([0, 1, 2, 40], 2, [cc.MinSize(2)])).counterexample["row"]
        2
    """
    require_coordinates(problem, "locality", (*MEANS, "pnorm", "kmedian", "kmedoids", "kcenter"))
    statement = "every row is at a nearest centre"
    if (parts := given_or_optimal(problem, labels, time_limit)) is None:
        return unproved(statement)

    def margins(table: Table) -> Margins:
        for a, rows in enumerate(parts):
            for b, i in ((b, int(i)) for b in range(len(parts)) if b != a for i in rows):
                yield table[b][i] - table[a][i], {"row": i, "other_cluster": b}

    return _judge(statement, problem, parts, margins, False)


def string_property(
    problem: Problem, labels: Labels | None = None, *, time_limit: Number | None = TIME_LIMIT
) -> Finding:
    """Decide whether each cluster is an interval. Equal values may be split between neighbours.

    Parameters:
        problem: A problem on a line.
        labels: Any clustering. By default an optimum is proved and judged; a tied one may differ.
        time_limit: Seconds for the optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` whose margin is the least gap between two clusters. If that is negative, the
        middle one of its three `rows` lies inside the cluster of the other two.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import string_property
        >>> string_property(cc.Problem([0, 1, 5], 2), [0, 1, 0]).counterexample["rows"]
        (0, 1, 2)
    """
    require_coordinates(problem, "the string property", list(OBJECTIVES))
    if problem.d != 1:
        raise InputError(f"the string property is about one coordinate, not {problem.d}")
    statement = "the clusters are intervals"
    if (parts := given_or_optimal(problem, labels, time_limit)) is None:
        return unproved(statement)
    x = [problem.points[i][0] for i in range(problem.n)]
    ends = [tuple(int(pick(rows, key=x.__getitem__)) for pick in (min, max)) for rows in parts]
    ends.sort(key=lambda pair: (x[pair[0]], x[pair[1]]))
    gaps = [(x[b[0]] - x[a[1]], (a[0], b[0], a[1])) for a, b in pairwise(ends)]
    if not gaps:
        return Finding(statement, "holds", None, _clusters(parts))
    gap, rows = min(gaps)
    return judged(statement, Enclosure.of(gap), rows=rows, **_clusters(parts))


def _clusters(parts: Sequence[Array]) -> dict[str, Any]:
    return {"clusters": [rows.tolist() for rows in parts]}


def _judge(
    statement: str,
    problem: Problem,
    parts: Sequence[Array],
    margins: Callable[[Table], Margins],
    strict: bool,
) -> Finding:
    """By the least of the margins, at the first precision that decides."""
    if len(parts) == 1:
        return Finding(statement, "holds", None, _clusters(parts))
    for bits in PRECISIONS:
        every = list(margins([_prices(problem, rows, bits) for rows in parts]))
        where = min(every, key=lambda pair: pair[0].high)[1] | _clusters(parts)
        found = judged(statement, _least(x for x, _ in every), strict=strict, **where)
        if found.verdict != "undecided":
            break
    return found


def _prices(problem: Problem, rows: Array, bits: int) -> list[Enclosure]:
    """What a unit of weight at every row pays at the centre of these rows."""
    objective, everyone = problem.objective, range(problem.n)
    if isinstance(objective, PNorm):
        unit = Fraction(1, problem.points.denominator)
        box = [column.centroid(bits) * unit for column in objective.columns(problem, rows)]
        return [_power_sum(problem.points[i], box, objective.p, bits) for i in everyone]
    center = objective.center(problem, rows) or ()
    if objective.name in MEANS:
        costs = (objective.point_cost(problem, i, center, bits) for i in everyone)
        return [cost * (1 / row_weight(problem, i)) for i, cost in enumerate(costs)]
    error = _median_error(problem, rows, center) if isinstance(objective, KMedian) else 0
    box = [Enclosure(x - error, x + error) for x in center]
    return [_power_sum(problem.points[i], box, Fraction(2), bits) for i in everyone]


def _power_sum(
    point: Sequence[Fraction], box: Sequence[Enclosure], p: Fraction, bits: int
) -> Enclosure:
    """Σ |x − c|^p for every centre c in a box."""
    total = ZERO
    for x, side in zip(point, box, strict=True):
        gaps = max(side.low - x, x - side.high, Fraction(0)), max(side.high - x, x - side.low)
        near, far = (radicals.root(gap**p.numerator, bits, p.denominator) for gap in gaps)
        total += Enclosure(near.low, far.high)
    return total


def _median_error(problem: Problem, rows: Array, near: Sequence[Fraction]) -> Fraction:
    """How far the median can be from a point that costs almost as little (proofs/lemmas.md)."""
    objective = KMedian()
    if objective.cloud(problem, rows).rational_median is not None:
        return Fraction(0)
    excess = paid(problem, rows, near, 2 * BITS).high - objective.cluster_cost(problem, rows).low
    points = [problem.points[i] for i in rows]
    reach, far = max((squared_distance(x, near), x) for x in points)
    # 4·‖a ∧ b‖², from the squares of the triangle's sides.
    area = max(
        4 * reach * squared_distance(x, near)
        - (reach + squared_distance(x, near) - squared_distance(x, far)) ** 2
        for x in points
    )
    diameter = 2 * radicals.root(reach).high
    lightest = min(row_weight(problem, i) for i in rows)
    return radicals.root(64 * diameter**5 * excess / (lightest * area)).high


def _least(values: Iterable[Enclosure]) -> Enclosure:
    lows, highs = zip(*((x.low, x.high) for x in values), strict=True)
    return Enclosure(min(lows), min(highs))
