"""Problems near a given one: with points moved, with rows left out, or with simpler numbers.

A distance matrix stays a metric, since guarantees assume the triangle inequality. That of a `graph`
counts the edges of shortest paths. Where its columns are sites, all edges join a row and a site.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from ccexact.audit.campaign.instances import RANDOM_SPAN, random_points
from ccexact.model.clustering import clusters
from ccexact.model.codec import problem_from_json
from ccexact.model.constraints.copies import FaultTolerant
from ccexact.model.distances import places
from ccexact.model.encoding import problem_to_json
from ccexact.model.errors import InputError
from ccexact.model.matrix import RationalMatrix, magnitude, reduced, widened
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem

# The fields of constraints that hold a value for each row, and that may hold one for each cluster.
BY_ROW = ("colors", "items", "loads", "labels")
BY_CLUSTER = {
    "sizes": "values",
    "min_size": "size",
    "max_size": "size",
    "max_load": "capacity",
    "min_load": "minimum",
}
# The fields of sites that may hold a value for each row, and for each site.
SITES_BY_ROW, SITES_BY_SITE = ("loads", "radii"), ("opening_cost", "capacity", "colors")
GRIDS = (2, 3, 5, 9, 20, 50, 100, 1000, 10**6)
FINEST = 1000


def site_count(problem: Problem) -> int:
    """How many candidates there are for a centre that is a row or a site."""
    return problem.sites.count(problem) if problem.sites else problem.n


def as_matrix(problem: Problem) -> Problem:
    """The same question about a distance matrix, which is yet to be drawn."""
    if problem.precomputed:
        return problem
    if not problem.objective.metric or problem.metric == "sqeuclidean" or problem.round:
        what = (
            "squared or rounded distances" if problem.objective.metric else problem.objective.name
        )
        raise InputError(f"a search over metrics or graphs has no meaning for {what}")
    sites = problem.sites
    if sites and sites.candidates != "rows":
        sites = replace(sites, candidates="columns")
    table = np.zeros((problem.n, site_count(problem)), int)
    return problem.replace(points=table, precomputed=True, metric="euclidean", sites=sites)


def redrawn(problem: Problem, rng: np.random.Generator, graph: bool = False) -> Problem | None:
    """The same constraints on random points, or on random distances."""
    shape = places(problem).numerators.shape
    if not graph:
        table = random_points(shape[0], shape[1], int(rng.integers(2**32)))
        return with_table(problem, table.astype(object), 1)
    edges, found = np.zeros(shape, bool), None
    while found is None and not edges.all():
        edges |= rng.random(shape) < rng.uniform(0.05, 0.4)
        found = _with_edges(problem, edges)
    return found


def untied(problem: Problem, rng: np.random.Generator) -> Problem | None:
    """The distances of a matrix made a little longer, so that no two sums of them tie."""
    table, fine = problem.points.numerators.astype(object), 10**7
    extra = rng.integers(fine // 100, fine // 50, table.shape).astype(object) * max(table.max(), 1)
    return with_table(problem, table * fine + extra, problem.points.denominator * fine)


def is_graph(problem: Problem) -> bool:
    return problem.precomputed and _with_edges(problem, problem.points.numerators == 1) == problem


def nudged(problem: Problem, rng: np.random.Generator, graph: bool = False) -> Problem | None:
    """One or two points, distances or edges changed. Coordinates that were positive stay so."""
    table, unit = places(problem).numerators.astype(object), places(problem).denominator
    square = not _has_columns(problem)
    if graph:
        edges = table == 1
        for row, other in rng.integers(table.shape, size=(rng.integers(1, 3), 2)):
            edges[row, other] ^= True
            if square:
                edges[other, row] = edges[row, other]
        return _with_edges(problem, edges)
    least = 1 if table.min() > 0 or problem.precomputed else None
    if _span(table) < FINEST and rng.random() < 0.15:
        table, unit = table * 2, unit * 2
    span = max(_span(table), RANDOM_SPAN)
    for _ in range(rng.integers(1, 3)):
        row, other = rng.integers(len(table), size=2)
        reach = Fraction(span, 2 ** int(rng.integers(1, 5)))
        step = np.array([round(reach * Fraction(x)) for x in rng.normal(size=problem.d)], object)
        if problem.precomputed:
            other = other if square else rng.integers(problem.d)
            table[row, other] += step[0]
            if square:
                table[other, row] = table[row, other]
        else:
            table[row] = table[other if rng.random() < 0.2 else row] + step
    return with_table(problem, table if least is None else np.maximum(table, least), unit)


def restricted(problem: Problem, labels: Sequence[int], rows: Sequence[int]) -> Problem | None:
    """The problem on these rows, with k and the sizes cut to what is left of `labels`."""
    before = clusters(problem, labels) if problem.sites else np.array(labels)
    after = before[list(rows)]
    left = np.unique(after[after >= 0]).tolist()
    if len(left) < min(2, before.max() + 1) or not left:
        return None
    old, new = np.bincount(before[before >= 0]), np.bincount(after[after >= 0])[left]
    data, place = problem_to_json(problem), {row: at for at, row in enumerate(rows)}
    data["k"] = problem.k and problem.k - len(old) + len(left)
    for key in ("points", "weights"):
        data[key] = data[key] and [data[key][row] for row in rows]
    _keep_values(data.get("sites") or {}, SITES_BY_ROW, rows)
    if not problem.sites or problem.sites.candidates == "rows":
        _keep_sites(data, rows)
    for stated in data["constraints"]:
        stated.update({key: [stated[key][row] for row in rows] for key in BY_ROW if key in stated})
        if "pairs" in stated:
            _keep_pairs(
                stated, [at for at, x in enumerate(stated["pairs"]) if set(x) <= set(place)]
            )
            stated["pairs"] = [[place[i], place[j]] for i, j in stated["pairs"]]
        if name := BY_CLUSTER.get(stated["type"]):
            sized, value = "size" in stated["type"], stated[name]
            if isinstance(value, list) and len(value) == len(old):
                lost = (old[left] - new).tolist()
                pairs = zip(left, lost, strict=True)
                stated[name] = [max(value[c] - x, 1) if sized else value[c] for c, x in pairs]
            elif sized:
                end = min if stated["type"] == "min_size" else max
                stated[name] = max(value - max(int(end(old) - end(new)), 0), 1)
    return _read(data)


def with_sites(problem: Problem, sites: Sequence[int]) -> Problem | None:
    """The problem with only these sites, unless its sites are its rows."""
    if not problem.sites or problem.sites.candidates == "rows":
        return problem
    _keep_sites(data := problem_to_json(problem), sites)
    return _read(data)


def simpler(problem: Problem, labels: Sequence[int]) -> Iterator[Problem]:
    """Problems of less `complexity`, the boldest first. `labels` is a feasible clustering."""
    own = complexity(problem)
    return (x for x in _reductions(problem, labels) if x is not None and complexity(x) < own)


def complexity(problem: Problem) -> tuple[int, ...]:
    """What shrinking lowers, in lexicographic order."""
    pairs = sum(len(getattr(c, "pairs", ())) for c in problem.constraints)
    extras = pairs + (problem.weights is not None)
    digits = int(abs(places(problem).numerators.astype(object)).sum())
    return problem.n, site_count(problem), problem.d, extras, places(problem).denominator, digits


def _reductions(problem: Problem, labels: Sequence[int]) -> Iterator[Problem | None]:
    for gone in _row_sets(np.array(labels)):
        yield restricted(problem, labels, np.setdiff1d(np.arange(problem.n), gone).tolist())
    sites = np.arange(site_count(problem))
    yield from (with_sites(problem, np.delete(sites, site).tolist()) for site in sites)
    table, unit = places(problem).numerators.astype(object), places(problem).denominator
    if problem.d > 1 and not problem.precomputed:
        yield from (with_table(problem, np.delete(table, c, 1), unit) for c in range(problem.d))
    if problem.weights is not None:
        yield _read(problem_to_json(problem) | {"weights": None})
    for at, stated in enumerate(problem.constraints):
        for gone_pair in range(count := len(getattr(stated, "pairs", ()))):
            data = problem_to_json(problem)
            _keep_pairs(data["constraints"][at], [x for x in range(count) if x != gone_pair])
            yield _read(data)
    shifted = table if problem.precomputed else table - table.min(axis=0)
    span = max(int(shifted.max()), 1)
    for grid in (*(grid for grid in GRIDS if grid < span), span):
        coarse = (2 * grid * shifted + span) // (2 * span)
        yield with_table(problem, coarse, 1) or with_table(problem, coarse + 1, 1)
    yield from lowered(problem)


def lowered(problem: Problem, first: int = 0) -> Iterator[Problem]:
    """Problems of less `complexity` with one value nearer to 0, from the `first` value on."""
    table, unit = places(problem).numerators.astype(object), places(problem).denominator
    for cell, old in islice(np.ndenumerate(table), first, None):
        for value in dict.fromkeys((0, old // 2, old - np.sign(old))):
            other = table.copy()
            other[cell] = value
            if (found := with_table(problem, other, unit)) and complexity(found) < complexity(
                problem
            ):
                yield found


def _row_sets(labels: Array) -> Iterator[Array]:
    """Whole clusters; the same share of each, which keeps equal sizes equal; and single rows."""
    clusters = [np.flatnonzero(labels == c) for c in np.unique(labels)]
    yield from clusters
    largest, parts = max(map(len, clusters)), 2
    while largest > 1 and parts < 2 * largest:
        step = min(parts, largest)
        yield from (np.concatenate([rows[at::step] for rows in clusters]) for at in range(step))
        parts *= 2
    yield from np.arange(len(labels))[:, None]


def _keep_values(stated: dict[str, Any], keys: Sequence[str], kept: Sequence[int]) -> None:
    """A single value is for all."""
    lists = (key for key in keys if isinstance(stated.get(key), list) and len(stated[key]) > 1)
    stated.update({key: [stated[key][at] for at in kept] for key in lists})


def _keep_sites(data: dict[str, Any], kept: Sequence[int]) -> None:
    if data["precomputed"]:
        data["points"] = [[line[site] for site in kept] for line in data["points"]]
    if stated := data.get("sites"):
        _keep_values(stated, ("candidates", *SITES_BY_SITE), kept)
        stated["open"] = [at for at, site in enumerate(kept) if site in stated.get("open", ())]


def _keep_pairs(stated: dict[str, Any], kept: list[int]) -> None:
    stated.update(
        {key: [stated[key][at] for at in kept] for key in ("pairs", "penalty") if key in stated}
    )


def with_table(problem: Problem, table: Array, unit: int) -> Problem | None:
    """With table/unit for its distances, or for its points followed by its own sites."""
    n, sites = problem.n, problem.sites
    for stated in problem.constraints:
        if isinstance(stated, FaultTolerant):
            first = [*map(stated.items.index, stated.items), *range(n, len(table))]
            square = problem.precomputed and not _has_columns(problem)
            table = table[np.ix_(first, first)] if square else table[first]
    if problem.precomputed:
        table = metric_closure(problem, table)[:n, -problem.d :]
    points: RationalMatrix = reduced(table[:n], unit)
    with contextlib.suppress(InputError):
        if sites and len(table) > n:
            sites = replace(sites, candidates=reduced(table[n:], unit))
        return problem.replace(points=points, sites=sites)
    return None


def metric_closure(problem: Problem, table: Array) -> Array:
    """The lengths of shortest paths between all rows, followed by the sites that are columns."""
    table = widened(table, 4 * magnitude(table) + 2)
    if _has_columns(problem):
        far = (np.full((x, x), 2 * table.max(), table.dtype) for x in table.shape)
        table = np.block([[next(far), table], [table.T, next(far)]])
    table = np.minimum(table, table.T)
    np.fill_diagonal(table, 0)
    for via in range(len(table)):
        table = np.minimum(table, table[:, [via]] + table[[via]])
    return table


def _has_columns(problem: Problem) -> bool:
    return problem.sites is not None and problem.sites.candidates == "columns"


def _with_edges(problem: Problem, edges: Array) -> Problem | None:
    """None unless the graph is connected."""
    far = sum(edges.shape)
    found = with_table(problem, np.where(edges, 1, far), 1)
    return found if found and found.points.numerators.max() < far else None


def _read(data: dict[str, Any]) -> Problem | None:
    data["constraints"] = [c for c in data["constraints"] if c.get("pairs", True)]
    with contextlib.suppress(InputError):
        return problem_from_json(data)
    return None


def _span(table: Array) -> int:
    return int((table.max(axis=0) - table.min(axis=0)).max())
