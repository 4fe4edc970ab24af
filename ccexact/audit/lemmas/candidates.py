"""Statements about candidate tuples: the constant ratio, the key lemma and the list property."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import permutations

from ccexact.approx.grids import Point
from ccexact.approx.schemes.tuples import best_tuple, tuple_count
from ccexact.approx.schemes.unconstrained import nearest_cost
from ccexact.audit.lemmas.finding import Finding, judged, refined
from ccexact.audit.lemmas.parts import (
    MEANS,
    TIME_LIMIT,
    distances,
    mean,
    median_margin,
    paid,
    parts_of,
    read_points,
    require_coordinates,
    spread,
    squared_distance,
    unproved,
    weight,
)
from ccexact.checker.node import Node
from ccexact.model.arrays import rational_matrix
from ccexact.model.constraints.amounts import amount
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.matching import cheapest_matching
from ccexact.model.numbers import Array, Number
from ccexact.model.problem import Problem
from ccexact.model.reals import radicals
from ccexact.model.reals.enclosure import ZERO, Enclosure
from ccexact.model.reals.padding import greatest
from ccexact.model.reals.radicals import signed
from ccexact.model.stopping import limited
from ccexact.parameters import positive
from ccexact.solvers.partition.costs import exact_costs
from ccexact.solvers.solve import solve

MAX_TUPLES = 100_000
# Up to this many clusters, a tie between irrational costs is settled order by order.
MAX_PERMUTED = 5


def constant_ratio(
    problem: Problem,
    centers: object,
    *,
    ratio: Number | None = None,
    time_limit: Number | None = TIME_LIMIT,
) -> Finding:
    """Decide whether the best k-tuple of some centres costs at most `ratio` times the optimum.

    A tuple may repeat a centre, and its cost is that of the best assignment under the constraints.

    Parameters:
        problem: A problem with k, under kmeans, mahalanobis or kmedian.
        centers: The centres. They may form up to 100,000 tuples.
        ratio: By default 1 + (1 + √λ)² for means, and λ + 2 for medians. Here λ is the centres'
            cost without constraints over the constrained optimum, which is the sharpest form.
        time_limit: Seconds for the optimum, after which the verdict is "undecided".

    Returns:
        A `Finding` with the best `tuple`, its `labels` and `cost`, and the `optimum`.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import constant_ratio
        >>> problem = cc.Problem([0, 1, 2, 9], 2, [cc.MinSize(2)])
        >>> [constant_ratio(problem, [1, 9], ratio=x).verdict for x in (None, 1)]
        ['holds', 'violated']
    """
    require_coordinates(problem, "the constant ratio", ("kmeans", "mahalanobis", "kmedian"))
    if problem.k is None:
        raise InputError("the constant ratio needs k")
    statement, claimed = "best tuple ≤ ratio · OPT", ratio is not None and positive(ratio, "ratio")
    places = read_points(problem, centers, "centres", None)
    if tuple_count(problem, len(places)) > MAX_TUPLES:
        raise InputError(f"the centres form more than {MAX_TUPLES:,} tuples")
    result = solve(problem, time_limit=time_limit, jobs=1)
    if result.status == "infeasible":
        raise InputError("no clustering meets the constraints")
    costs = exact_costs(problem, rational_matrix(places))
    with limited(time_limit):
        upper = lower = best_tuple(Node(problem), costs.high, costs.unit, MAX_TUPLES)
        if (costs.low != costs.high).any():
            lower = best_tuple(Node(problem), costs.low, costs.unit, MAX_TUPLES)
    if result.lower_bound is None or result.upper_bound is None or upper.value is None:
        return unproved(statement)
    best = Enclosure(lower.value if lower.proved and lower.value else Fraction(0), upper.value)
    free, optimum = nearest_cost(problem, places), Enclosure(result.lower_bound, result.upper_bound)

    def margin(opt: Fraction, base: Fraction, cost: Fraction) -> Enclosure:
        if claimed:
            return Enclosure.of(claimed * opt - cost)
        cross = 0 if problem.objective.name == "kmedian" else 2
        return signed([(2 * opt + base - cost, 1), (cross, opt * base)])

    ends = margin(optimum.low, free.low, best.high), margin(optimum.high, free.high, best.low)
    return judged(
        statement,
        Enclosure(ends[0].low, ends[1].high),
        tuple=upper.choice,
        labels=None if upper.labels is None else upper.labels.tolist(),
        cost=best,
        optimum=optimum,
        optimal_labels=result.labels,
        unconstrained_cost=free,
    )


def key_lemma(
    problem: Problem,
    labels: Labels,
    tuples: Iterable[object],
    epsilon: Number,
    *,
    constant: Number | None = None,
) -> Finding:
    """Decide whether some tuple has ‖p_j − m_j‖ ≤ ε·δ_j + (1 + ε)·j·√(ε/β_j)·δ for each cluster j.

    Cluster j has the mean m_j, the variance δ_j² and the share β_j of the weight. Clusters count
    from 1 by falling weight, then by label. δ² is the average cost of all rows. Ding and Xu's talk
    gives the second term only as O(√ε)·δ, and this form was not checked against their paper.

    Parameters:
        problem: A problem under kmeans.
        labels: The clusters.
        tuples: Tuples of centres in any order, such as those of `candidate_tuples`. They are read
            only up to the first that meets the bound.
        epsilon: The accuracy ε.
        constant: With it, the second term is constant·√ε·δ, as in the talk.

    Returns:
        A `Finding` with the margin, the `index` and the `centers` of that first tuple, or else of
        the closest.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import key_lemma
        >>> problem = cc.Problem([0, 2, 10, 12], 2)
        >>> key_lemma(problem, [0, 0, 1, 1], [[5, 6], [11, 1]], "1/4").details["index"]
        1
    """
    require_coordinates(problem, "the key lemma", ("kmeans",))
    share = positive(epsilon, "epsilon")
    factor = None if constant is None else amount(constant, "constant")
    parts = sorted(parts_of(problem, labels), key=lambda rows: -weight(problem, rows))
    weights, costs = ([f(problem, rows) for rows in parts] for f in (weight, spread))
    means = [mean(problem, rows) for rows in parts]
    limits: list[list[radicals.Term]] = [
        [
            (share, own / w),
            ((1 + share) * j, share * sum(costs) / w)
            if factor is None
            else (factor, share * sum(costs) / sum(weights)),
        ]
        for j, (w, own) in enumerate(zip(weights, costs, strict=True), 1)
    ]

    @cache
    def margins(center: Point) -> list[Enclosure]:
        return [
            signed([*x, (-1, squared_distance(m, center))])
            for x, m in zip(limits, means, strict=True)
        ]

    def margin(centers: Sequence[Point]) -> Enclosure:
        return _at_both_ends(_best_worst_entry, list(map(margins, centers)))

    second = "(1 + ε)·j·√(ε/β_j)·δ" if factor is None else "constant·√ε·δ"
    return _some_tuple(f"‖p_j − m_j‖ ≤ ε·δ_j + {second}", problem, len(parts), tuples, margin)


def list_property(
    problem: Problem, labels: Labels, tuples: Iterable[object], epsilon: Number
) -> Finding:
    """Decide whether some tuple serves the clusters within 1 + ε of their own best centres.

    Parameters:
        problem: A problem under kmedian, or an objective whose centre is the mean.
        labels: Any partition. Constraints and penalties play no part.
        tuples: Tuples of centres in any order, such as those of `candidate_tuples`. They are read
            only up to the first that meets the bound.
        epsilon: The accuracy ε.

    Returns:
        A `Finding` with the margin, the `index` and the `centers` of that first tuple, or else of
        the closest.

    Examples:
        >>> import ccexact as cc
        >>> from ccexact.audit.lemmas import list_property
        >>> list_property(cc.Problem([0, 2, 10, 12], 2), [0, 0, 1, 1], [[11, "3/2"]], "1/4").margin
        Fraction(1, 2)
    """
    require_coordinates(problem, "the list property", (*MEANS, "kmedian"))
    factor, parts = 1 + amount(epsilon, "epsilon"), parts_of(problem, labels)
    objective, median = problem.objective, problem.objective.name == "kmedian"
    means = [mean(problem, rows) for rows in parts]
    shrunk = Problem(means, 1, (), objective, [weight(problem, rows) for rows in parts])

    @cache
    def allowance(bits: int) -> Enclosure:
        own = sum((objective.cluster_cost(problem, rows, bits) for rows in parts), ZERO)
        return own * (factor if median else factor - 1)

    @cache
    def prices(center: Point, bits: int) -> list[Enclosure]:
        """For means only the excess over the cluster's own cost, by the centroid identity."""
        if median:
            return [paid(problem, rows, center, bits) for rows in parts]
        return [objective.point_cost(shrunk, j, center, bits) for j in range(len(parts))]

    def at_precision(centers: Sequence[Point], bits: int) -> Enclosure:
        table = [prices(center, bits) for center in centers]
        return allowance(bits) - _at_both_ends(_cheapest, table)

    def margin(centers: Sequence[Point]) -> Enclosure:
        found = refined(lambda bits: at_precision(centers, bits))
        if median and found.compare(ZERO) is None and len(parts) <= MAX_PERMUTED:
            return greatest(_exact_margin(problem, parts, factor, x) for x in permutations(centers))
        return found

    return _some_tuple("cost at a tuple ≤ (1 + ε) · cost", problem, len(parts), tuples, margin)


def _exact_margin(
    problem: Problem, parts: Sequence[Array], factor: Fraction, centers: Sequence[Point]
) -> Enclosure:
    pairs = zip(parts, centers, strict=True)
    return median_margin(problem, parts, factor, [x for p in pairs for x in distances(problem, *p)])


def _some_tuple(
    statement: str,
    problem: Problem,
    k: int,
    tuples: Iterable[object],
    margin: Callable[[Sequence[Point]], Enclosure],
) -> Finding:
    """Read the list up to the first tuple that meets the bound. If none does, name the closest."""
    if not isinstance(tuples, Iterable):
        raise InputError("expected a list of tuples of centres")
    best: tuple[Enclosure, int, list[Point]] | None = None
    for index, given in enumerate(tuples):
        centers = read_points(problem, given, f"the centres of tuple {index}", k)
        found = margin(centers)
        if found.low >= 0:
            return judged(statement, found, index=index, centers=centers, tuples_read=index + 1)
        if best is None:
            best = found, index, centers
        else:
            closest = (index, centers) if found.high > best[0].high else best[1:]
            best = greatest([best[0], found]), *closest
    if best is None:
        raise InputError("the list of tuples is empty")
    return judged(statement, best[0], index=best[1], centers=best[2], tuples_read=index + 1)


def _at_both_ends(
    rising: Callable[[list[list[Fraction]]], Fraction], table: Sequence[Sequence[Enclosure]]
) -> Enclosure:
    """The value of a function that never falls when an entry of its table rises."""
    lows, highs = [[x.low for x in row] for row in table], [[x.high for x in row] for row in table]
    return Enclosure(rising(lows), rising(highs))


def _cheapest(table: Sequence[Sequence[Fraction]]) -> Fraction:
    """The least sum over the matchings of rows and columns."""
    bottom = math.lcm(*(x.denominator for row in table for x in row))
    pairs = cheapest_matching([[int(x * bottom) for x in row] for row in table])
    return sum((table[i][j] for i, j in pairs), Fraction(0))


def _best_worst_entry(table: Sequence[Sequence[Fraction]]) -> Fraction:
    """The greatest least entry over the matchings of rows and columns."""

    def too_high(level: Fraction) -> bool:
        return _cheapest([[Fraction(x < level) for x in row] for row in table]) > 0

    levels = sorted({x for row in table for x in row})
    return levels[bisect_left(levels, True, key=too_high) - 1]
