"""What a slot loses because it takes a whole number of groups of each profile (proofs/sites.md)."""

import numpy as np

from ccexact.checker.fields import within_limit
from ccexact.model.labels import clusters_of
from ccexact.model.numbers import Array

MAX_PROFILES = 8
MAX_COUNTS = 20_000


class Windows:
    """Groups with equal columns of `values` form a profile, whose count may move by `width`."""

    def __init__(self, values: Array, width: int, top: int) -> None:
        self.values, profile = np.unique(values, axis=1, return_inverse=True)
        self.profiles, self.width, self.top = clusters_of(profile.ravel()), width, top
        within_limit(len(self.profiles), MAX_PROFILES, "profiles of group")
        self.shape = (2 * width + 1,) * len(self.profiles)
        within_limit(self.shape[0] ** len(self.shape), MAX_COUNTS, "counts in a window")
        self.moves = np.indices(self.shape).reshape(len(self.profiles), -1) - width
        self.added = self.values @ self.moves

    def losses(self, reduced: Array, multipliers: Array, caps: Array) -> tuple[Array, Array]:
        """For each line of reduced costs, the least loss, and the best counts in the window."""
        count, width, top = len(reduced), self.width, self.top
        total, counts = np.zeros((count, 1), np.int64), []
        outside, steps = np.full(count, top), np.arange(-width - 1, width + 2)
        for groups in self.profiles:
            costs = np.sort(reduced[:, groups], axis=1)
            counts.append(best := (costs < 0).sum(axis=1))
            sums, tried = np.pad(costs.cumsum(axis=1), ((0, 0), (1, 0))), best[:, None] + steps
            paid = np.take_along_axis(sums, np.clip(tried, 0, len(groups)), 1)
            paid = np.minimum(paid - paid[:, [width + 1]], top)
            paid[(tried < 0) | (tried > len(groups))] = top
            outside = np.minimum(outside, paid[:, [0, -1]].min(axis=1))
            total = (total[:, :, None] + paid[:, None, 1:-1]).reshape(count, -1)
        room = caps - np.transpose(counts) @ self.values.T
        for spare, added, factor in zip(room.T, self.added, multipliers.T, strict=True):
            if factor.any():
                total += np.clip((spare[:, None] - added) * factor[:, None], 0, top)
                np.minimum(total, top, out=total)
            if spare.min() < added.max():
                total[added > spare[:, None]] = top
        chosen = np.transpose(counts) + self.moves.T[total.argmin(axis=1)]
        return np.minimum(total.min(axis=1), outside), chosen
