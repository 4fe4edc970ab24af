"""The warm start that a node leaves to its children, and how it maps to their groups."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ccexact.model.numbers import Array
from ccexact.solvers.sdp.cuts import NO_CUTS, Cuts
from ccexact.solvers.sdp.relaxation import MatrixRelaxation


@dataclass(frozen=True)
class WarmStart:
    group_of: Array
    members: list[Array]
    cuts: Cuts
    states: list[Array] = field(default_factory=list)
    penalty: float = 1.0
    # Multipliers by family, spread over the rows of each group, and by excluded clustering.
    multipliers: dict[Hashable, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, relaxation: MatrixRelaxation, cuts: Cuts) -> "WarmStart":
        members = [block.members for block in relaxation.blocks]
        return cls(relaxation.node.group_of, members, cuts.where(cuts.multipliers > 0))

    @property
    def nbytes(self) -> int:
        return sum(a.nbytes for a in (*self.states, self.cuts.table, self.cuts.multipliers))

    def _moved(self, child: MatrixRelaxation, s: int) -> Array:
        """Where each member of block s is in the child's block, or −2 if it has left."""
        new_group = np.zeros(self.group_of.max() + 1, dtype=int)
        new_group[self.group_of] = child.node.group_of
        position = np.full(len(child.weights), -2)
        position[child.blocks[s].members] = np.arange(len(child.roots[s]))
        return np.asarray(position[new_group[self.members[s]]])

    def cuts_for(self, child: MatrixRelaxation) -> Cuts:
        table = self.cuts.table.copy()
        for s in range(len(self.members)):
            chosen = table[:, 0] == s
            table[chosen, 2:] = np.append(self._moved(child, s), -1)[table[chosen, 2:]]
        return Cuts(table, self.cuts.multipliers).where((table != -2).all(axis=1)).joined(NO_CUTS)

    def state_for(self, child: MatrixRelaxation) -> Array:
        weights = np.bincount(self.group_of, child.geometry.weights)
        parts = []
        for s, root in enumerate(child.roots):
            moved = self._moved(child, s)
            kept = np.flatnonzero(moved >= 0)
            shares = np.sqrt(weights[self.members[s][kept]]) / root[moved[kept]]
            merge = sparse.csr_array((shares, (moved[kept], kept)), (len(root), len(moved)))
            parts.append((merge @ (merge @ self.states[s]).T).ravel())
        return np.concatenate(parts)
