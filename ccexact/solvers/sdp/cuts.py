"""Cuts: for an integer t = Σ ±[member is in the cluster], (t − level)(t − level − 1) ≥ 0.

A star has one negative member and level 0; with two positive ones it is a triangle.
A clique has only positive members and level 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ccexact.model.numbers import Array
from ccexact.solvers.compiled import kernel, subkernel

WIDTH = 6
# Stars tried at each apex in a round. Successive rounds try different ones.
STARTS = 64
TOLERANCE = 1e-7
# The low bits of a gain that give way to its member's number.
_PLACE = 2**13 - 1
_HASH = np.random.default_rng(0).integers(1, 2**62, WIDTH + 2)


@dataclass(frozen=True)
class Cuts:
    """One cut to a line: its block, its level, and its members, padded with −1."""

    table: Array
    multipliers: Array

    @classmethod
    def of(cls, table: Array) -> "Cuts":
        return cls(table, np.zeros(len(table)))

    def __len__(self) -> int:
        return len(self.table)

    def where(self, chosen: Array) -> "Cuts":
        return Cuts(self.table[chosen], self.multipliers[chosen])

    def times(self, factor: float) -> "Cuts":
        return Cuts(self.table, self.multipliers * factor)

    def joined(self, other: "Cuts") -> "Cuts":
        """Both sets of cuts, each cut once."""
        table = np.concatenate([self.table, other.table])
        # A sweep is quickest over cuts of one length, and gains most if they are in no other order.
        keys = (table @ _HASH) % 2**58 + ((table[:, 2:] >= 0).sum(axis=1) * 2 + table[:, 1] << 58)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        multipliers = np.concatenate([self.multipliers, other.multipliers])
        return Cuts(table[first], np.bincount(inverse, multipliers, len(first)).astype(float))

    def by_shape(self) -> Iterator[tuple[int, int, list[int], Array, Array]]:
        """The block, level, signs, positions and members of each set of cuts of one shape."""
        lengths = (self.table[:, 2:] >= 0).sum(axis=1)
        shapes = (self.table[:, 0] * 2 + self.table[:, 1]) * (WIDTH + 1) + lengths
        for shape in np.unique(shapes):
            chosen = np.flatnonzero(shapes == shape)
            (block, level), length = self.table[chosen[0], :2].tolist(), int(lengths[chosen[0]])
            signs = [1 if level else -1] + [1] * (length - 1)
            yield block, level, signs, chosen, self.table[chosen, 2 : 2 + length]


NO_CUTS = Cuts.of(np.zeros((0, WIDTH + 2), dtype=np.int64))


def separate(
    blocks: list[Array], roots: list[Array], shares: list[float], limit: int, turn: int
) -> Cuts:
    """The most violated cuts. `roots` are the square roots of the members' weights, and
    `shares` the largest value of Σ 1/weight over a block's clusters."""
    tables, depths = [], []
    for s, (z, root, share) in enumerate(zip(blocks, roots, shares, strict=True)):
        room = (STARTS + 1) * len(z)
        table, depth = np.full((room, WIDTH + 2), -1), np.zeros(room)
        gains, z = np.zeros((WIDTH, len(z)), np.float32), np.clip(z, -1e30, 1e30).astype(np.float32)
        scratch = np.zeros(len(z), np.int64), gains, np.zeros(WIDTH, np.int64)
        count = _separate(z, 1 / root**2, share, turn, STARTS, table, depth, *scratch)
        table[:, 0] = s
        tables.append(table[:count])
        depths.append(depth[:count])
    table, depth = np.concatenate(tables), np.concatenate(depths)
    if len(table) > limit:
        table = table[np.argpartition(-depth, limit)[:limit]]
    # The order of the positive members does not matter, so fix one.
    for level in (0, 1):
        chosen = table[:, 1] == level
        table[chosen, 3 - level :] = -np.sort(-table[chosen, 3 - level :], axis=1)
    return Cuts.of(table)


@kernel
def _separate(
    z: Array,
    inverse_weights: Array,
    share: float,
    turn: int,
    starts: int,
    table: Array,
    depths: Array,
    near: Array,
    gains: Array,
    members: Array,
) -> int:
    """Grow a star greedily from each pair (apex, first member), and a clique from each member."""
    size, count = len(z), 0
    for i in range(size):
        reach = 0
        for j in range(size):
            near[reach] = j
            reach += j != i and z[i, j] > 0.02 * z[i, i]
        stride = max((reach + starts - 1) // starts, 1)
        for start in range((turn + i) % stride - stride, reach, stride):
            # Line t of `gains` has what each member would add to the first t + 1.
            level, members[0] = 1 if start < 0 else 0, i
            if level:
                for p in range(size):
                    gains[1, p] = z[p, p]
                gains[1, i] = -1.0
                violation, j = z[i, i] - share, _subtract_argmax(gains[1], z[i], gains[0])
            else:
                if start < stride:
                    for p in range(size):
                        gains[0, p] = z[i, p] if p != i else -1.0
                violation, j = -z[i, i], near[start]
            norm, best, best_length = inverse_weights[i] ** 2, TOLERANCE, 0
            for t in range(1, WIDTH):
                if j < 0:
                    break
                gain, members[t] = gains[t - 1, j], j
                violation += gain
                for p in range(t):
                    norm += 0.5 * inverse_weights[j] * inverse_weights[members[p]]
                norm += level * inverse_weights[j] ** 2
                if violation > best * np.sqrt(norm):
                    best, best_length = violation / np.sqrt(norm), t + 1
                if t + 1 < WIDTH:
                    gains[t - 1, j] = -1.0
                    j = _subtract_argmax(gains[t - 1], z[j], gains[t])
                    gains[t - 1, members[t]] = gain
            if best_length:
                depths[count], table[count, 1] = best, level
                for p in range(WIDTH):
                    table[count, 2 + p] = members[p] if p < best_length else -1
                count += 1
    return count


@subkernel
def _subtract_argmax(gains: Array, losses: Array, out: Array) -> int:
    """Subtract, and return the place of nearly the largest result, or −1 if none is positive.

    Positive floats are ordered as their bits are, and a maximum of integers runs in vector steps.
    """
    top = np.int32(0)
    for p in range(len(out)):
        out[p] = gain = np.float32(gains[p] - losses[p])
        top = max(top, np.int32(gain.view(np.int32) & ~_PLACE | p))
    return int(top & _PLACE) if top > _PLACE else -1
