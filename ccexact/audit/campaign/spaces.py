"""The inputs that a search tries: small points, metrics or graphs under the given constraints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ccexact.audit.campaign.variants import (
    as_matrix,
    is_graph,
    lowered,
    nudged,
    redrawn,
    restricted,
    simpler,
    site_count,
    with_sites,
)
from ccexact.model.errors import InputError
from ccexact.model.problem import Problem
from ccexact.parameters import choice

SPACES = ("points", "metrics", "graphs")
# Larger instances take too long to solve hundreds of times, so samples of their rows, and of their
# sites, stand in.
MAX_ROWS = 12
SAMPLED_ROWS = 10


@dataclass(frozen=True)
class Space:
    """One of `SPACES`. Without a name, points stay points and a matrix stays a metric.

    Wherever there are `labels`, they are a feasible solution of the problem.
    """

    name: str | None = None

    def __post_init__(self) -> None:
        if self.name is not None:
            choice(SPACES)(self.name, "space to search")

    def validate(self, problem: Problem) -> None:
        if self.name == "points" and problem.precomputed:
            raise InputError("a distance matrix has no points to move; search over metrics")
        self._shaped(problem)

    def holds(self, problem: Problem) -> bool:
        """Whether a search may go on from this problem."""
        if max(problem.n, site_count(problem)) > MAX_ROWS:
            return False
        if self.name == "graphs":
            return is_graph(problem)
        return problem.precomputed or self.name != "metrics"

    def any_metric(self, problem: Problem) -> bool:
        """Whether a search from this problem may try every metric."""
        return self.name == "metrics" or (problem.precomputed and self.name is None)

    def near(self, problem: Problem, rng: np.random.Generator) -> Problem | None:
        return nudged(problem, rng, self.name == "graphs")

    def restart(
        self, problem: Problem, labels: Sequence[int], rng: np.random.Generator, fewer: bool = False
    ) -> Problem | None:
        """A random input, or a sample of a large one. With `fewer`, it may lose some rows."""
        found: Problem | None = problem
        if max(problem.n, site_count(problem)) > MAX_ROWS:
            found = _sample(problem, labels, rng)
            if found is None or (rng.random() >= 0.5 and self.holds(found)):
                return found
        elif fewer:
            # A row of each cluster stays, and with them k.
            firsts = np.unique(labels, return_index=True)[1]
            others = rng.permutation(np.setdiff1d(np.arange(problem.n), firsts))
            rows = np.append(firsts, others[: rng.integers(len(others) + 1) + 1])
            found = restricted(problem, labels, np.sort(rows).tolist())
        return redrawn(self._shaped(found or problem), rng, self.name == "graphs")

    def simpler(
        self, problem: Problem, labels: Sequence[int], before: Problem | None = None
    ) -> Iterator[Problem]:
        """`before` is the problem that this one was made from."""
        found = simpler(problem, labels)
        if before and problem.precomputed and (before.n, before.d) == (problem.n, problem.d):
            # A matrix has many entries, so those from the last change on have their turn first.
            changed = np.flatnonzero(before.points.numerators != problem.points.numerators)
            found = chain(lowered(problem, int(min(changed, default=0))), found)
        return filter(is_graph, found) if self.name == "graphs" and is_graph(problem) else found

    def _shaped(self, problem: Problem) -> Problem:
        return as_matrix(problem) if self.name in ("metrics", "graphs") else problem


def _sample(problem: Problem, labels: Sequence[int], rng: np.random.Generator) -> Problem | None:
    # In turns from a few clusters, so that equal sizes stay equal.
    clusters = rng.permutation(np.unique(labels))[: SAMPLED_ROWS // 2]
    share = SAMPLED_ROWS // len(clusters)
    rows = [rng.permutation(np.flatnonzero(np.equal(labels, c)))[:share] for c in clusters]
    sample = restricted(problem, labels, np.sort(np.concatenate(rows)).tolist())
    if not sample or not problem.sites:
        return sample
    sites = dict.fromkeys([*clusters[clusters >= 0], *rng.permutation(site_count(problem))])
    return with_sites(sample, sorted(list(sites)[:SAMPLED_ROWS]))
