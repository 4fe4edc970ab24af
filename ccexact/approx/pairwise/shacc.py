"""3SHACC: agglomerative clustering with links, in three stages. It returns the dendrogram.

Stage 1 weights each link by how often k-means breaks it, and learns a metric from the weighted
links. Stage 2 rebuilds each point from those that are near in that metric, which gives
similarities. Stage 3 merges clusters by similarity, with links first. All links are soft.

Objective: none is minimised. The cut at k clusters is priced as kmeans.
Guarantee: none.
Time: O(n³ + (runs + sweeps)·n²·d), and memory O(n²).
Source: González-Almagro's talk "Constrained Clustering Challenges and Frontiers", and his code.
"""

from fractions import Fraction

import numpy as np

from ccexact.approx.algorithm import Algorithm
from ccexact.approx.pairwise.linked import NO_GUARANTEE, components, links_of
from ccexact.approx.result import Outcome
from ccexact.approx.scope import cluster_count
from ccexact.model.constraints.links import Links
from ccexact.model.constraints.penalties import SoftLinks
from ccexact.model.errors import InputError
from ccexact.model.infeasibility import infeasibility
from ccexact.model.problem import Problem
from ccexact.model.stopping import limited, stopped
from ccexact.parameters import Parameter, flag, positive, whole
from ccexact.solvers.engine.interrupts import share
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.heuristics.lloyd import fill_empty

MAX_ROWS = 2000
MAX_COLUMNS = 1000
PARAMETERS = (
    Parameter("runs", whole(1, 10_000), 10, "k-means runs that weight the links"),
    Parameter("locality", positive, Fraction(1), "λ: the price of rebuilding from far points"),
    Parameter("ridge", positive, Fraction(1), "β: spreads a point over more neighbours"),
    Parameter("sweeps", whole(), 30, "the most sweeps of the reconstruction"),
    Parameter("neighbors", whole(), 10, "similarities kept for each point"),
    Parameter("symmetric", flag, True, "make the similarities symmetric"),
)


def run(
    problem: Problem,
    *,
    seed: int,
    runs: int,
    locality: Fraction,
    ridge: Fraction,
    sweeps: int,
    neighbors: int,
    symmetric: bool,
) -> Outcome:
    from ccexact.approx.pairwise import stages

    n, k = problem.n, cluster_count(problem, "3shacc", ("kmeans",), (Links, SoftLinks), False)
    if n > MAX_ROWS or problem.d > MAX_COLUMNS:
        raise InputError(f"3shacc takes at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns")
    if not all(Fraction(1, 10**12) <= value <= 10**12 for value in (locality, ridge)):
        raise InputError("locality and ridge must be from 1e-12 to 1e12")
    links = [link for link in links_of(problem) if link.penalty and link.i != link.j]
    pairs = np.array([link[:2] for link in links], np.int64).reshape(-1, 2)
    joins = np.array([link.joins for link in links], bool)
    points = Geometry.of(problem).points
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)

    rng, linkage = np.random.default_rng(seed), None
    # The stages that improve step by step leave time for the merges.
    with limited():
        with limited(share(1 / 3)):
            weights = stages.link_weights(points, pairs, joins, runs, rng)
            metric, late = stages.learn_metric(points, pairs, joins, weights), stopped()
        squares = stages.learned_squares(points, metric)
        with limited(share(1 / 2)):
            z = stages.reconstruct(points, squares, float(locality), float(ridge), sweeps)
            late |= stopped()
        linkage = stages.merge(stages.similarities(z, neighbors, symmetric), squares, pairs, joins)
    if linkage is None:
        reason = "stopped before the dendrogram was whole, so the labels are those of k-means"
        fill_empty(labels := stages.kmeans(points, k, rng), np.zeros(n), k)
        return Outcome(labels, reason=reason)

    merges = enumerate(linkage[: n - k, :2].astype(int).tolist(), n)
    labels = components(2 * n - k, [(part, name) for name, parts in merges for part in parts])[:n]
    details = {
        "links_broken": infeasibility(problem, labels),
        "links": pairs,
        "link_weights": weights,
        "metric": metric,
        "linkage": linkage,
    }
    return Outcome(labels, reason=NO_GUARANTEE, details=details, late=late)


ALGORITHM = Algorithm(__doc__, run, PARAMETERS)
