"""The centroid identity, and Inaba's lemma on the mean of a sample."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ccexact.approx.grids import Point, compositions, grid_size
from ccexact.audit.lemmas.finding import Finding, judged, refined
from ccexact.audit.lemmas.parts import (
    MEANS,
    mean,
    paid,
    read_points,
    require_coordinates,
    spread,
    weight,
)
from ccexact.model.errors import InputError, shown
from ccexact.model.matrix import Points
from ccexact.model.numbers import Number, integer
from ccexact.model.objectives.base import Objective
from ccexact.model.objectives.bregman import Bregman
from ccexact.model.objectives.rows import row_weight
from ccexact.model.problem import Problem
from ccexact.model.reals import logarithms
from ccexact.model.reals.enclosure import ZERO, Enclosure
from ccexact.parameters import positive

# The most multisets, times the number of points, that an expectation is summed over.
MAX_WORK = 2_000_000
MAX_SAMPLE = 1000


def centroid_identity(
    points: Points,
    center: object,
    *,
    weights: Points | None = None,
    objective: Objective | str = "kmeans",
    centroid: object = None,
) -> Finding:
    """Decide whether the cost at c is the cost at the mean m, plus the total weight times D(m, c).

    Parameters:
        points: One cluster.
        center: The centre c.
        weights: A positive weight for each point.
        objective: The divergence D: kmeans, mahalanobis, kl or itakura_saito.
        centroid: A point to try in place of the mean.

    Returns:
        A `Finding`, whose margin is 0 if the identity holds.

    Examples:
        >>> from ccexact.audit.lemmas import centroid_identity
        >>> [centroid_identity([0, 1, 5], 4, centroid=x).verdict for x in (None, 1)]
        ['holds', 'violated']
    """
    problem = Problem(points, 1, objective=objective, weights=weights)
    require_coordinates(problem, "the centroid identity", MEANS)
    rows = np.arange(problem.n)
    at = read_points(problem, [center], "the centre", 1)[0]
    middle = mean(problem, rows)
    if centroid is not None:
        middle = read_points(problem, [centroid], "the centroid", 1)[0]
    alone = Problem([middle], 1, objective=problem.objective)

    def margin(bits: int) -> Enclosure:
        moved = alone.objective.point_cost(alone, 0, at, bits) * weight(problem, rows)
        return paid(problem, rows, middle, bits) + moved - paid(problem, rows, at, bits)

    found = refined(margin)
    if isinstance(problem.objective, Bregman) and _cancels(problem, middle, at):
        found = ZERO
    sign, statement = found.compare(ZERO), "cost at c = cost at m + weight · D(m, c)"
    details = {"centroid": middle, "center": at}
    if sign is None:
        return Finding(statement, "undecided", found, details)
    return Finding(statement, "violated" if sign else "holds", found, details)


def _cancels(problem: Problem, middle: Point, at: Point) -> bool:
    """Whether both sides are equal. The logarithm of a rational is 0 or irrational."""
    pairs = [(weight(problem, np.arange(problem.n)), middle, at)]
    for i in range(problem.n):
        own = row_weight(problem, i)
        pairs += [(own, problem.points[i], middle), (-own, problem.points[i], at)]
    rational, logs = Fraction(0), []
    for share, x, c in ((w, *pair) for w, a, b in pairs for pair in zip(a, b, strict=True)):
        if problem.objective.name == "kl":
            rational += share * (c - x)
            logs += [(share * x, x / c)] if x else []
        else:
            rational += share * (x / c - 1)
            logs.append((-share, x / c))
    bottom = math.lcm(*(factor.denominator for factor, _ in logs))
    return rational == 0 and logarithms.is_zero(
        (int(factor * bottom) * sign, part)
        for factor, x in logs
        for sign, part in ((1, x.numerator), (-1, x.denominator))
    )


def inaba_expectation(
    points: Points, sample_size: int, *, weights: Points | None = None, factor: Number | None = None
) -> Finding:
    """Decide whether the mean of M random points costs at most (1 + 1/M)·W in expectation.

    W is the least k-means cost of the points as one cluster. The expectation is summed over every
    sample, so with that factor the margin is exactly 0.

    Parameters:
        points: One cluster.
        sample_size: The number M of draws, with replacement.
        weights: A positive weight for each point, which also sets its chance.
        factor: A number to try in place of 1 + 1/M.

    Returns:
        A `Finding` with the details `expectation`, `least` and `factor`.

    Raises:
        InputError: If M is over 1,000, or the samples times the points are over 2,000,000.

    Examples:
        >>> from ccexact.audit.lemmas import inaba_expectation
        >>> inaba_expectation([0, 1, 2, 30], sample_size=3).margin
        Fraction(0, 1)
    """
    problem, draws = _sampled(points, sample_size, weights)
    bound = 1 + Fraction(1, draws) if factor is None else positive(factor, "factor")
    best = spread(problem, np.arange(problem.n))
    expected = sum((chance * cost for chance, cost in _outcomes(problem, draws)), Fraction(0))
    margin = Enclosure.of(bound * best - expected)
    return judged("E[cost] ≤ factor · W", margin, expectation=expected, least=best, factor=bound)


def inaba_probability(
    points: Points,
    sample_size: int,
    delta: Number,
    *,
    weights: Points | None = None,
    factor: Number | None = None,
) -> Finding:
    """Decide whether the mean of M random points costs at most (1 + 1/(δM))·W with chance 1 − δ.

    The chance is summed over every sample, and must be at least 1 − δ.

    Parameters:
        points: One cluster, whose least k-means cost is W.
        sample_size: The number M of draws, within the limits of `inaba_expectation`.
        delta: δ, above 0 and at most 1.
        weights: A positive weight for each point, which also sets its chance.
        factor: A number to try in place of 1 + 1/(δM).

    Returns:
        A `Finding` with the details `probability`, `least` and `factor`.

    Examples:
        >>> from ccexact.audit.lemmas import inaba_probability
        >>> inaba_probability([0, 1, 2, 30], 3, "1/2").details["probability"]
        Fraction(27, 32)
    """
    problem, draws = _sampled(points, sample_size, weights)
    if (risk := positive(delta, "delta")) > 1:
        raise InputError(f"delta must be at most 1, not {shown(delta)}")
    bound = 1 + 1 / (risk * draws) if factor is None else positive(factor, "factor")
    best = spread(problem, np.arange(problem.n))
    chance = sum((p for p, cost in _outcomes(problem, draws) if cost <= bound * best), Fraction(0))
    statement, margin = "P[cost ≤ factor · W] ≥ 1 − δ", Enclosure.of(chance - 1 + risk)
    return judged(statement, margin, probability=chance, least=best, factor=bound)


def _sampled(points: Points, sample_size: int, weights: Points | None) -> tuple[Problem, int]:
    problem, draws = Problem(points, 1, weights=weights), integer(sample_size, "sample_size", 1)
    if draws > MAX_SAMPLE or grid_size(problem.n, draws) * problem.n > MAX_WORK:
        raise InputError(f"there are too many samples of {draws:,} from {problem.n:,} points")
    return problem, draws


def _outcomes(problem: Problem, draws: int) -> Iterator[tuple[Fraction, Fraction]]:
    """The probability of each multiset, and the cost at its mean, summed row by row."""
    points, weights = (
        x.astype(object) for x in (problem.points.numerators, problem.weight_numerators)
    )
    unit = Fraction(1, (problem.points.denominator * draws) ** 2 * problem.weight_denominator)
    total, scaled_points = weights.sum() ** draws, points * draws
    for counts in compositions(problem.n, draws):
        orders = math.factorial(draws) // math.prod(map(math.factorial, counts))
        mass = math.prod(w**count for w, count in zip(weights, counts, strict=True))
        gaps = scaled_points - np.array(counts, object) @ points
        yield Fraction(orders * mass, total), weights @ (gaps * gaps).sum(axis=1) * unit
