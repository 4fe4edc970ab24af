"""The three stages of 3SHACC.

1. k-means is run with n/3 to 2n/3 clusters, and a link gets a greater weight w the more often it
   is broken. The metric A ⪰ 0 maximises Σ w·‖x − y‖_A over the cannot-links, subject to
   Σ w·‖x − y‖²_A ≤ 1 over the must-links.
2. Each point is rebuilt from the others: Z minimises ‖X − XZ‖² + `ridge`·‖Z‖² +
   `locality`·Σ P_ij·|Z_ij|, where P holds the squared learned distances. S keeps the largest
   entries in each column of Z, is made symmetric, and has its columns scaled to unit length.
3. Each step joins the clusters A and B with the greatest 1ᵀS_AB·S_BA·1/|A|² + 1ᵀS_BA·S_AB·1/|B|²,
   plus 10⁴ for each must-link between them and less 10⁴ for each cannot-link.

They follow the author's code (`ggalmagro/3SHACC` on GitHub), apart from the metric learner that it
calls. The default parameters are this project's, and these details are inferred or differ:

- The metric is learned by projected gradient ascent, with a small ridge on the must-links. Each
  link's term is multiplied by its weight, and none is dropped. Without must-links, the trace of A
  is bounded instead. Without cannot-links, the points are pushed away from their mean.
- A link's weight is (runs that break it + 1)/(runs + 1), so that none is 0. All runs count equally.
- Columns are scaled to [0, 1], and P to the mean of the squared Euclidean distances.
- The objective of stage 2 is the one that the code's update implies. Each coordinate step is exact,
  starting from Z = 0, whereas the code does not divide its threshold by ‖x‖² + `ridge`.
- The code has the step that makes S symmetric commented out, and `--no-symmetric` follows it.
  Outliers then tend to end as clusters of their own.
- At a tie in stage 3, the pair with the least mean P merges.

In this module, links are an array `pairs` of two rows each, and `joins` marks the must-links.
"""

import numpy as np
from scipy.spatial.distance import cdist

from ccexact.model.distances import strips
from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.heuristics.lloyd import lloyd, means, nearest

LLOYD_PASSES = 10
ASCENT_STEPS = 200
# Without it, a direction in which no must-link differs could be stretched without end.
RIDGE = 1e-3
TOLERANCE = 1e-4
LINK_PRIORITY = 1e4
TIE_BREAK = 1e-9


def kmeans(points: Array, k: int, rng: np.random.Generator) -> Array:
    """A few passes of Lloyd's algorithm from random rows. Empty clusters are dropped."""

    def assign(centers: Array) -> Array:
        return np.unique(nearest(points, centers), return_inverse=True)[1]

    def recenter(labels: Array) -> Array:
        return means(points, np.ones(len(points)), labels, labels.max() + 1)

    start = points[rng.choice(len(points), k, replace=False)]
    return list(lloyd(start, assign, recenter, LLOYD_PASSES + 1))[-1]


def link_weights(
    points: Array, pairs: Array, joins: Array, runs: int, rng: np.random.Generator
) -> Array:
    """Stage 1: how often k-means breaks each link, with from n/3 to 2n/3 clusters."""
    n, broken = len(points), np.zeros(len(pairs))
    for count in until_stopped(np.maximum(np.linspace(n // 3, 2 * n // 3, runs).astype(int), 1)):
        labels = kmeans(points, count, rng)
        broken += (labels[pairs[:, 0]] == labels[pairs[:, 1]]) != joins
    # So many clusters seldom break a cannot-link, and a weight of 0 would discard it.
    return (broken + 1) / (runs + 1)


def learn_metric(points: Array, pairs: Array, joins: Array, weights: Array) -> Array:
    """Stage 1: the A ⪰ 0 that maximises Σ_CL w·‖x − y‖_A, subject to Σ_ML w·‖x − y‖²_A ≤ 1.

    With no cannot-links, the points are pushed away from their mean instead.
    """
    d, gaps = points.shape[1], points[pairs[:, 0]] - points[pairs[:, 1]]
    scatter = (gaps[joins].T * weights[joins]) @ gaps[joins]
    scatter += np.eye(d) * (RIDGE * np.trace(scatter) / d or 1)
    # After whitening by the must-links, the feasible set is that of trace 1.
    values, vectors = np.linalg.eigh(scatter)
    whitening = vectors / np.sqrt(values)
    apart = ~joins & gaps.any(axis=1)
    if apart.any():
        shape = _ascend(gaps[apart] @ whitening, weights[apart])
    else:
        shape = _ascend((points - points.mean(axis=0)) @ whitening, np.ones(len(points)))
    return np.asarray(whitening @ shape @ whitening.T)


def _ascend(gaps: Array, weights: Array) -> Array:
    """Projected gradient ascent of Σ w·√(gᵀBg), which is concave, over B ⪰ 0 of trace 1."""

    def lengths(shape: Array) -> Array:
        return np.asarray(np.sqrt(np.maximum(((gaps @ shape) * gaps).sum(axis=1), 1e-100)))

    shape, step = np.eye(gaps.shape[1]) / gaps.shape[1], 1.0
    for _ in until_stopped(range(ASCENT_STEPS)):
        now = lengths(shape)
        slope = (gaps.T * (weights / now)) @ gaps
        values, vectors = np.linalg.eigh(shape + step * slope / (np.linalg.norm(slope) or 1))
        # The projection of the eigenvalues on the simplex.
        shift = ((np.cumsum(values[::-1]) - 1) / np.arange(1, len(values) + 1)).max()
        tried = (vectors * np.maximum(values - shift, 0)) @ vectors.T
        if weights @ lengths(tried) > weights @ now:
            shape, step = tried, min(1.5 * step, 10)
        elif (step := step / 2) < TOLERANCE**2:
            break
    return np.asarray(shape)


def learned_squares(points: Array, metric: Array) -> Array:
    """Squared distances under the metric, scaled to the mean of the Euclidean ones."""
    values, vectors = np.linalg.eigh(metric)
    mapped = points @ (vectors * np.sqrt(np.maximum(values, 0)))
    scale = points.var(axis=0).sum() / (mapped.var(axis=0).sum() or 1)
    parts = [cdist(run, mapped, "sqeuclidean") for run in strips(mapped, mapped.size // 16)]
    return np.asarray(np.concatenate(parts) * scale)


def reconstruct(points: Array, squares: Array, locality: float, ridge: float, sweeps: int) -> Array:
    """Stage 2: descend on ‖X − XZ‖² + ridge·‖Z‖² + locality·Σ P_ij·|Z_ij|, with Z_ii = 0.

    X has the points as columns, so column j of Z rebuilds point j from the others.
    """
    z, residual, norms = np.zeros_like(squares), points.copy(), (points**2).sum(axis=1)
    limits = locality * squares / 2
    np.fill_diagonal(limits, np.inf)
    for _ in until_stopped(range(sweeps)):
        moved = 0.0
        for i, point in until_stopped(enumerate(points)):
            pull = residual @ point + norms[i] * z[i]
            line = np.copysign(np.maximum(np.abs(pull) - limits[i], 0), pull) / (norms[i] + ridge)
            change = line - z[i]
            residual -= change[:, None] * point
            z[i], moved = line, moved + change @ change
        if moved <= TOLERANCE**2 * (z * z).sum():
            break
    return z


def similarities(z: Array, neighbors: int, symmetric: bool) -> Array:
    """Stage 2: the largest entries of each column, scaled to unit length."""
    kept = np.where(z >= np.sort(z, axis=0)[-min(neighbors, len(z))], z, 0)
    # Affinity needs paths both ways, so otherwise a point that rebuilds no other stays alone.
    kept = np.abs(kept) + np.abs(kept).T if symmetric else kept
    return np.asarray(kept / np.maximum(np.linalg.norm(kept, axis=0), 1e-300))


def merge(similar: Array, squares: Array, pairs: Array, joins: Array) -> Array:
    """Stage 3: the SciPy linkage matrix of the merges. A merge's height is its number, from 1.

    Each joins the A and B with the most 1ᵀS_AB·S_BA·1/|A|² + 1ᵀS_BA·S_AB·1/|B|², plus 10⁴ for
    each must-link between them, less 10⁴ for each cannot-link. The nearest pair wins a tie.
    """
    n = len(similar)
    links = np.zeros((n, n))
    for ends in (pairs.T, pairs.T[::-1]):
        np.add.at(links, tuple(ends), np.where(joins, LINK_PRIORITY, -LINK_PRIORITY))
    distances = squares * (TIE_BREAK / (squares.max() or 1))
    # A cluster lives at the index of one of its rows. paths[A, B] is 1ᵀS_AB·S_BA·1.
    outgoing, incoming = similar.copy(), similar.T.copy()
    paths = outgoing * incoming
    scores = paths + paths.T + links - distances
    np.fill_diagonal(scores, -np.inf)
    labels, names, sizes, linkage = np.arange(n), np.arange(n), np.ones(n), np.zeros((n - 1, 4))
    # No line of the scores exceeds its ceiling. Only the highest ceilings need be made tight.
    ceilings = scores.max(axis=1)
    for step in range(n - 1):
        poll()
        while scores[(a := int(ceilings.argmax())), (b := int(scores[a].argmax()))] < ceilings[a]:
            ceilings[a] = scores[a, b]
        labels[labels == b], sizes[a] = a, sizes[a] + sizes[b]
        linkage[step] = *sorted(names[[a, b]]), step + 1, sizes[a]
        names[a] = n + step
        for table in (outgoing, incoming, links, distances):
            table[a] += table[b]
        for table in (paths, links, distances):
            table[:, a] += table[:, b]
        paths[a] = np.bincount(labels, outgoing[a] * incoming[a], n)
        line = paths[a] / sizes[a] ** 2 + paths[:, a] / sizes**2 + links[a]
        line -= distances[a] / (sizes[a] * sizes)
        line[(labels != np.arange(n)) | (labels == a)] = -np.inf
        scores[a] = scores[:, a] = line
        scores[b] = scores[:, b] = -np.inf
        ceilings = np.maximum(ceilings, line)
        ceilings[a], ceilings[b] = line.max(), -np.inf
    return linkage
