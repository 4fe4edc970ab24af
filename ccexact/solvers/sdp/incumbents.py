"""The clusterings that the relaxation is measured against: the best one and its ties."""

import numpy as np

from ccexact.model.clustering import cost, numbered, violations
from ccexact.model.numbers import Array
from ccexact.solvers.engine.search import Search
from ccexact.solvers.heuristics.start import good_clustering, suggest
from ccexact.solvers.sdp.relaxation import MatrixRelaxation

# More ties than this in one node are left to branching.
MAX_TIES = 4


class Incumbents:
    def __init__(self, search: Search) -> None:
        self.search = search
        self._ties: list[Array] = []

    def find(self, effort: int) -> None:
        """Descend from the best clustering, and search until `effort` is spent in all."""
        if best := self.search.best:
            suggest(self.search, best.labels, best.labels.max() + 1)
        good_clustering(self.search, effort)

    def to_exclude(self, relaxation: MatrixRelaxation) -> list[Array]:
        """The best clustering and its ties, where the node may hold them."""
        best = self.search.best
        if best is None or self.search.cutoff < best.cost.high:
            return []
        if not self._ties or self._ties[0] is not best.labels:
            self._ties = [best.labels]
        return [labels for labels in self._ties if relaxation.may_hold(labels)][:MAX_TIES]

    def round(self, relaxation: MatrixRelaxation, blocks: list[Array]) -> None:
        """Read a clustering off the relaxation's solution. It may beat or tie the best."""
        node, weights = relaxation.node, relaxation.weights
        trace = relaxation.cluster_count(blocks)
        k = min(max(round(trace), node.count[0]), node.count[-1])
        shares, unclaimed = np.zeros((len(weights), k)), np.ones(len(weights))
        for ctype, block, z in zip(node.cluster_types, relaxation.blocks, blocks, strict=False):
            members, diagonal = block.members, np.maximum(z.diagonal(), 1e-12)
            # This is 1 for a member whose cluster the relaxation is sure of.
            sharpness = (z * z) @ weights[members] / diagonal
            for c in ctype.clusters or range(k):
                pivot = (sharpness * unclaimed[members]).argmax()
                shares[members, c] = np.clip(z[pivot] / diagonal[pivot], 0, 1)
                unclaimed *= 1 - shares[:, c]
        labels = relaxation.with_outliers(shares.argmax(axis=1)[node.group_of], blocks)
        if np.abs(shares - np.rint(shares)).max() < 0.3:
            self._offer_or_keep_tie(labels)
        suggest(self.search, labels, k)

    def _offer_or_keep_tie(self, labels: Array) -> None:
        problem, ties = self.search.problem, self._ties
        labels = numbered(problem, labels)
        if any(np.array_equal(labels, tie) for tie in ties) or self.search.offer(labels):
            return
        best = self.search.best
        if best and not violations(problem, labels) and cost(problem, labels) == best.cost:
            ties.append(labels)
