"""Complete an answer to a problem with sites: rows for its sites, or sites for its clusters.

Each is a problem with sites again, so `solve` proves that the completion is the best one.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from ccexact.audit.answers import candidates
from ccexact.model.clustering import clusters
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.distances import keys, strips
from ccexact.model.labels import Labels, clusters_of
from ccexact.model.numbers import Array
from ccexact.model.problem import Problem


def with_open(problem: Problem, sites: Iterable[int]) -> Problem:
    """The problem in which these sites are open too."""
    assert problem.sites
    return problem.replace(sites=replace(problem.sites, open=(*problem.sites.open, *sites)))


def nearest_sites(problem: Problem) -> Array | None:
    """Each row's nearest open site, if no constraint could make another assignment better."""
    assert problem.sites
    if problem.constraints or problem.sites.capacity:
        return None
    sites = np.array(problem.sites.open)
    columns, runs = problem.sites.columns(problem)[sites], strips(np.arange(problem.n), len(sites))
    return np.concatenate([sites[keys(problem, run, columns).argmin(axis=1)] for run in runs])


def with_clusters(problem: Problem, labels: Array) -> Problem:
    """The problem on the rows that are no outliers, whose only choice is each cluster's site."""
    assert problem.sites
    sites, kept = problem.sites, np.flatnonzero(labels >= 0)
    groups, radii = [x.tolist() for x in clusters_of(labels[kept])], sites.radius_of(problem)
    together = MustLink([(rows[0], row) for rows in groups for row in rows[1:]])
    apart = CannotLink(list(combinations((rows[0] for rows in groups), 2)))
    return problem.replace(
        points=problem.points.take(kept),
        weights=problem.weights and problem.weights.take(kept),
        k=problem.k or sites.count(problem),
        constraints=[x for x in (together, apart) if x.pairs],
        sites=replace(
            sites,
            candidates="columns" if problem.precomputed else candidates(problem),
            loads=sites.loads and tuple(sites.loads[row] for row in kept),
            radii=None if radii is None else tuple(radii[row] for row in kept),
        ),
    )


def labelled(
    problem: Problem, found: Labels | None, opened: Iterable[int] | None = None
) -> tuple[list[int] | None, list[int] | None]:
    """As results show a solution: its clusters, and their sites followed by idle open ones."""
    if found is None:
        return None, None
    array = np.asarray(found)
    if not problem.sites:
        return array.tolist(), None if opened is None else list(opened)
    labels = clusters(problem, array)
    serving = [int(array[rows[0]]) for rows in clusters_of(labels)]
    return labels.tolist(), serving + sorted({*problem.sites.open, *(opened or ())} - set(serving))
