"""The three simplex lemmas: a grid on the parts' centres holds a good centre for the whole."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice

import numpy as np

from ccexact.approx.grids import CenterGrid, Point, median_grid, simplex_grid
from ccexact.audit.lemmas.finding import Finding, judged
from ccexact.audit.lemmas.parts import (
    distances,
    mean,
    median_margin,
    paid,
    parts_of,
    read_points,
    spread,
    squared_distance,
    weight,
)
from ccexact.model.constraints.amounts import amount
from ccexact.model.errors import InputError
from ccexact.model.labels import Labels
from ccexact.model.matrix import Points
from ccexact.model.numbers import Number
from ccexact.model.problem import Problem
from ccexact.model.reals.enclosure import ROUGH_BITS
from ccexact.model.reals.padding import greatest
from ccexact.model.reals.radicals import signed
from ccexact.parameters import positive

# The most grid points, times the rows that each is measured against.
MAX_WORK = 500_000


def simplex_lemma(
    points: Points,
    labels: Labels,
    epsilon: Number,
    *,
    weights: Points | None = None,
    grid: object = None,
) -> Finding:
    """Decide whether a grid on the parts' means has a point within √ε·δ of the mean of all.

    Parameters:
        points: A set, whose variance is δ².
        labels: The part of each point.
        epsilon: The accuracy ε.
        weights: A positive weight for each point.
        grid: Points to try in place of `ccexact.approx.simplex_grid`.

    Returns:
        A `Finding` with the nearest grid `point`, the `mean`, the `squared_error`, the `variance`
        and the `grid_size` in its details.

    Raises:
        InputError: If the grid has over 500,000 points.

    Examples:
        >>> from ccexact.audit.lemmas import simplex_lemma
        >>> simplex_lemma([0, 2, 10], [0, 0, 1], "1/3").details["point"]
        (Fraction(4, 1),)
    """
    problem = Problem(points, 1, weights=weights)
    means = [mean(problem, rows) for rows in parts_of(problem, labels)]
    return _near_mean(problem, means, epsilon, Fraction(0), grid, "‖τ − o‖ ≤ √ε·δ")


def approximate_simplex_lemma(
    points: Points,
    labels: Labels,
    vertices: object,
    epsilon: Number,
    *,
    slack: Number | None = None,
    weights: Points | None = None,
    grid: object = None,
) -> Finding:
    """Decide the simplex lemma with the bound √ε·δ + L, for vertices within L of the parts' means.

    Ding and Xu allow (1 + ε)·L, which this grid does not need.

    Parameters:
        points: A set, whose variance is δ².
        labels: The part of each point.
        vertices: A point for each part, in the order of the labels.
        epsilon: The accuracy ε.
        slack: L. By default it is the least that the vertices allow.
        weights: A positive weight for each point.
        grid: Points to try in place of the grid on the vertices.

    Returns:
        A `Finding` with the details of `simplex_lemma`, and L² as `squared_slack`.

    Examples:
        >>> from ccexact.audit.lemmas import approximate_simplex_lemma
        >>> approximate_simplex_lemma([0, 2, 10], [0, 0, 1], [2, 12], "1/3").verdict
        'holds'
    """
    problem = Problem(points, 1, weights=weights)
    parts = parts_of(problem, labels)
    corners = read_points(problem, vertices, "vertices", len(parts))
    gaps = [
        squared_distance(mean(problem, rows), x) for rows, x in zip(parts, corners, strict=True)
    ]
    reach = _squared_slack(gaps, slack, "a vertex is farther from its part's mean")
    return _near_mean(problem, corners, epsilon, reach, grid, "‖τ − o‖ ≤ √ε·δ + L")


def median_simplex_lemma(
    points: Points,
    labels: Labels,
    epsilon: Number,
    *,
    anchors: object = None,
    slack: Number | None = None,
    weights: Points | None = None,
    grid: object = None,
) -> Finding:
    """Decide whether a grid on the parts' medians has a point that costs (1+ε)(μ + L) + L or less.

    The cost is the average distance to the points, and μ is the least such cost of any centre.

    Parameters:
        points: A set.
        labels: The part of each point.
        epsilon: The accuracy ε.
        anchors: A point for each part, in place of its median.
        slack: L, which bounds each point's distance from its anchor. By default it is the least.
        weights: A positive weight for each point.
        grid: Points to try in place of `ccexact.approx.median_grid`.

    Returns:
        A `Finding` with the best grid `point`, the `squared_slack` and the `grid_size`.

    Raises:
        InputError: If the grid's size times the number of points is over 500,000.

    Examples:
        >>> from ccexact.audit.lemmas import median_simplex_lemma
        >>> median_simplex_lemma([0, 1, 2, 10], [0, 0, 0, 1], "1/4").details["point"]
        (Fraction(1, 1),)
    """
    problem = Problem(points, 1, objective="kmedian", weights=weights)
    parts, everyone = parts_of(problem, labels), np.arange(problem.n)
    if anchors is None:
        anchors = [problem.objective.center(problem, rows) for rows in parts]
    corners = read_points(problem, anchors, "anchors", len(parts))
    gaps = [
        squared_distance(problem.points[i], x)
        for part, x in zip(parts, corners, strict=True)
        for i in part
    ]
    reach = _squared_slack(gaps, slack, "a row is farther from its anchor")
    share, total = positive(epsilon, "epsilon"), weight(problem, everyone)
    places = _places(problem, median_grid(corners, share) if grid is None else grid, problem.n)
    costs = [paid(problem, everyone, place, ROUGH_BITS) for place in places]
    ceiling = min(cost.high for cost in costs)
    margins = {
        place: median_margin(
            problem,
            [everyone],
            1 + share,
            [*distances(problem, everyone, place), (-(2 + share) * total, reach)],
        )
        for place, cost in zip(places, costs, strict=True)
        if cost.low <= ceiling
    }
    best = max(margins, key=lambda place: margins[place].low)
    return judged(
        "average cost at τ ≤ (1 + ε)(μ + L) + L",
        greatest(margins.values()) * (1 / total),
        point=best,
        squared_slack=reach,
        grid_size=len(places),
    )


def _near_mean(
    problem: Problem,
    vertices: Sequence[Point],
    epsilon: Number,
    reach: Fraction,
    grid: object,
    statement: str,
) -> Finding:
    everyone, share = np.arange(problem.n), positive(epsilon, "epsilon")
    middle = mean(problem, everyone)
    variance = spread(problem, everyone) / weight(problem, everyone)
    places = _places(problem, simplex_grid(vertices, share) if grid is None else grid, 1)
    error, best = min((squared_distance(place, middle), place) for place in places)
    return judged(
        statement,
        signed([(1, share * variance), (1, reach), (-1, error)]),
        point=best,
        mean=middle,
        squared_error=error,
        variance=variance,
        squared_slack=reach,
        grid_size=len(places),
    )


def _squared_slack(gaps: Sequence[Fraction], slack: Number | None, fault: str) -> Fraction:
    reach = max(gaps) if slack is None else amount(slack, "slack") ** 2
    if reach < max(gaps):
        raise InputError(f"the lemma says nothing here: {fault} than the slack")
    return reach


def _places(problem: Problem, grid: object, rows: int) -> list[Point]:
    most = MAX_WORK // rows
    if not isinstance(grid, Iterable):
        raise InputError("the grid must be a list of points")
    size = grid.size if isinstance(grid, CenterGrid) else 0
    points = list(islice(grid, most + 1)) if size <= most else []
    if max(size, len(points)) > most:
        raise InputError(f"the grid has more than {most:,} points; take a larger epsilon")
    return read_points(problem, points, "the grid", None)
