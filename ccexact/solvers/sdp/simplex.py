"""Solve the relaxation without its semidefinite part: a linear program, on HiGHS."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from ccexact.model.numbers import Array
from ccexact.solvers.engine.search import Search
from ccexact.solvers.lp.highs import Solver
from ccexact.solvers.sdp.cuts import NO_CUTS, Cuts
from ccexact.solvers.sdp.relaxation import FORBIDDEN, Dual, MatrixRelaxation, Rows, Spectrum
from ccexact.solvers.sdp.warm import WarmStart

# The price of missing a row, in cutoffs. It keeps the program feasible and its duals finite.
ELASTIC = 1e4
# HiGHS's tolerances are absolute, so costs are magnified.
MAGNIFY = 1e3


class Simplex:
    cuts_per_group = 15
    window: ClassVar[int] = 3

    def __init__(
        self, search: Search, relaxation: MatrixRelaxation, warm: WarmStart | None
    ) -> None:
        self.relaxation = relaxation
        self.cuts = warm.cuts_for(relaxation) if warm else NO_CUTS
        lower = np.concatenate([np.tri(len(root), dtype=bool).ravel() for root in relaxation.roots])
        self.columns = np.flatnonzero(lower & (relaxation.costs < FORBIDDEN))
        self.x = np.zeros(len(lower))
        self.exclude([])

    def exclude(self, excluded: Sequence[Array]) -> None:
        relaxation, self.excluded = self.relaxation, list(excluded)
        flats = [sparse.coo_array(np.eye(len(r)).reshape(1, -1)) for r in relaxation.roots]
        diagonals = sparse.block_diag(flats)
        counts = np.array([(block.count[0], block.count[-1]) for block in relaxation.blocks], float)
        never = np.zeros(len(counts), dtype=bool)
        self.fixed = [
            *(family.rows for family in (relaxation.row_sums, *relaxation.families)),
            relaxation.exclusion_rows(excluded),
            Rows(sparse.csr_array(-diagonals), -counts[:, 0], never),
            Rows(sparse.csr_array(diagonals), counts[:, 1], never),
        ]
        self.solver = Solver()
        twice = 2 - diagonals.sum(axis=0).ravel()
        costs = np.minimum(relaxation.costs * np.asarray(twice).ravel(), 1e7)[self.columns]
        self.solver.add_columns(costs * MAGNIFY)
        for rows in self.fixed:
            self._add_rows(rows)
        rhs = np.concatenate([rows.rhs for rows in self.fixed])
        self.fixed_count = len(rhs)
        elastic = np.flatnonzero(
            (rhs < 0) | (rhs > 0) & (np.arange(len(rhs)) < len(relaxation.weights))
        )
        self._add_slacks(elastic, np.sign(rhs[elastic]), np.full(len(elastic), ELASTIC))
        prices = np.concatenate([np.broadcast_to(x.prices, len(x.rhs)) for x in self.fixed])
        priced = np.flatnonzero(np.isfinite(prices))
        self._add_slacks(priced, -np.ones(len(priced)), prices[priced])
        self._add_rows(relaxation.cut_rows(self.cuts))

    def _add_slacks(self, rows: Array, signs: Array, prices: Array) -> None:
        entries = signs, (rows, np.arange(len(rows)))
        matrix = sparse.csc_array(entries, shape=(self.fixed_count, len(rows)))
        self.solver.add_columns(prices * MAGNIFY, matrix=matrix)

    def _add_rows(self, rows: Rows) -> None:
        matrix = rows.matrix[:, self.columns]
        matrix.data = np.clip(matrix.data, -1e12, 1e12)
        self.solver.add_rows(matrix, np.where(rows.equality, rows.rhs, -np.inf), rows.rhs)

    def add_cuts(self, cuts: Cuts) -> None:
        """Add these cuts, and drop those that carry no weight."""
        idle = self.cuts.multipliers <= 0
        self.solver.delete_rows(np.flatnonzero(idle) + self.fixed_count)
        kept = self.cuts.where(~idle)
        table = np.concatenate([kept.table, cuts.table])
        self.cuts = Cuts(table, np.concatenate([kept.multipliers, cuts.multipliers]))
        self._add_rows(self.relaxation.cut_rows(cuts))

    def advance(self) -> float:
        found = self.solver.run()
        self.duals = np.zeros(self.fixed_count + len(self.cuts))
        if found.x is None or found.duals is None:
            return 0.0
        self.x[:] = 0
        self.x[self.columns] = found.x[: len(self.columns)]
        for block in self.relaxation.blocks_in(self.x):
            block += np.tril(block, -1).T
        self.duals = -found.duals / MAGNIFY
        self.cuts = Cuts(self.cuts.table, self.duals[self.fixed_count :])
        return found.value / MAGNIFY

    def solution(self) -> Array:
        return self.x

    def warm(self) -> WarmStart:
        return WarmStart.of(self.relaxation, self.cuts)

    def dual(self) -> Dual:
        ends = np.cumsum([len(rows.rhs) for rows in self.fixed])
        parts = zip(np.split(self.duals, ends)[:-1], self.fixed, strict=True)
        *families, exclusions, below, above = (
            np.where(rows.equality, duals, np.maximum(duals, 0)) for duals, rows in parts
        )
        return Dual(families, exclusions, self.cuts, [Spectrum(x) for x in below - above])
