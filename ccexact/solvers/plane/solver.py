"""Run a planar method inside a search: stop on request, and offer clusterings on the way."""

import math
import time
from collections.abc import Callable, Iterable, Iterator

from ccexact.checker.dual.plane import split_sizes
from ccexact.model.stopping import seconds_left
from ccexact.solvers.engine.search import Search
from ccexact.solvers.plane import bitangent, pivots
from ccexact.solvers.plane.cloud import Candidate, PointCloud
from ccexact.solvers.plane.support import Fan

# An offer prices all rows, so offers get about one part in this many of the time.
OFFER_SPACING = 20
# Checking a fan takes longer than building it, so a long run proves a lower bound just once: after
# this many seconds, or after this share of its time limit if that comes first.
BOUND_SECONDS, BOUND_SHARE = 30, 0.2


def decide(search: Search, candidates: Callable[[Fan], Iterable[Candidate]]) -> None:
    """`candidates` yields feasible clusters, often, and the optimum is among them.

    The certificate is the fan's, whether or not the candidates come from it.
    """
    sizes = split_sizes(search.problem)
    if not len(sizes):
        search.prove([{"rule": "plane", "fan": []}])
        return
    cloud = PointCloud(search.problem.points)
    fan = Fan(cloud, sizes)
    best, offered, due = None, None, 0.0
    bound_due = time.monotonic() + min(BOUND_SECONDS, BOUND_SHARE * seconds_left())
    for found in candidates(fan):
        search.nodes += 1
        if best is None or found.gain > best.gain:
            best = found
        stopping, now = search.finished, time.monotonic()
        if best is not offered and (stopping or now >= due):
            search.offer(cloud.labels(best))
            offered, due = best, now + OFFER_SPACING * (time.monotonic() - now)
        if stopping:
            return
        if now >= bound_due:
            search.prove(fan.proof_so_far())
            bound_due = math.inf
    assert best is not None
    search.decide(cloud.labels(best), fan.proof)


def swept(fan: Fan) -> Iterator[Candidate]:
    """Lin's algorithms: the bitangent sweep for one size, and the pivots for many."""
    cloud = fan.cloud
    sizes = set(fan.sizes[fan.sizes <= cloud.n // 2].tolist())
    if len(sizes) == 1 or cloud.n > pivots.MAX_ROWS:
        for size in sorted(sizes, reverse=True):
            yield from (found for _, found in bitangent.sweep(cloud, size))
        return
    _, best = next(bitangent.sweep(cloud, max(sizes)))
    for improved in pivots.improvements(cloud):
        allowed = [found for found in improved if found.size in sizes]
        best = max([best, *allowed], key=lambda found: found.gain)
        yield best
