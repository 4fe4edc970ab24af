"""Distances in floats, and the centres that suit given clusters. These only guide the searches."""

from functools import partial

import numpy as np

from ccexact.checker.dual.cover import quota_of
from ccexact.checker.node import Node
from ccexact.checker.programs.levels import center_columns, center_count, of_groups, serves
from ccexact.model.distances import keys
from ccexact.model.extremes import least_radii
from ccexact.model.labels import clusters_of
from ccexact.model.matrix import bit_size
from ccexact.model.numbers import Array
from ccexact.model.proximity import grid_of
from ccexact.solvers.engine.interrupts import until_stopped
from ccexact.solvers.floats import below_one, scaled_floats

# The length of a row to a site that is beyond its radius.
BEYOND = 1e200


class Lengths:
    """Weight × distance, in some unit and perhaps squared. Centres are rows or sites."""

    def __init__(self, node: Node) -> None:
        self.node, self.problem = node, (problem := node.problem)
        self.count, self.sites = center_count(problem), problem.sites
        self.opened = np.array(self.sites.open if self.sites else (), np.int64)
        self.quota, self.quotas = quota_of(problem)
        self._bits = bit_size(problem.points.numerators) if problem.precomputed else 0
        self._radii = bool(self.sites and self.sites.radius_of(problem))
        self._weights = below_one(problem.weight_numerators)
        if not problem.rational_distances:
            self._weights **= 2

    def plain(self, rows: Array, centers: Array) -> Array:
        """Without weights and radii."""
        return self._measure(rows, center_columns(self.problem, centers))

    def between(self, centers: Array, others: Array) -> Array:
        """From centres to centres. Columns of a table differ as their distances to some rows do."""
        if self.sites and self.sites.candidates == "columns":
            rows = np.arange(0, self.problem.n, 1 + self.problem.n // 64)
            a, b = self.plain(rows, centers), self.plain(rows, others)
            return np.asarray(abs(a[:, :, None] - b[:, None]).max(axis=0))
        table = self.plain(center_columns(self.problem, centers), others)
        squared = not (self.problem.precomputed or self.problem.metric == "cityblock")
        return np.sqrt(table) if squared else table

    def _measure(self, rows: Array, columns: Array) -> Array:
        if self.problem.precomputed:
            return scaled_floats(keys(self.problem, rows, columns), self._bits)
        return grid_of(self.problem).powers(rows, columns)

    def of_rows(self, rows: Array, centers: Array) -> Array:
        table = self.plain(rows, centers)
        if self.problem.weights:
            if self.problem.round and self.problem.metric == "euclidean":
                table = np.sqrt(table)
            table *= self._weights[rows, None]
        if self._radii:
            table[~serves(self.problem, rows, centers, None)] = BEYOND
        return table

    def of_groups(self, groups: Array, centers: Array) -> Array:
        return of_groups(self.node, groups, partial(self.of_rows, centers=centers), np.maximum)

    def room(self, centers: Array) -> Array:
        """Which candidates may join these centres."""
        taken = np.bincount(self.quota[centers] + 1, minlength=len(self.quotas) + 1)[1:]
        free: Array = np.append(taken < self.quotas, True)[self.quota]
        free[centers] = False
        return free

    def recenter(self, labels: Array, centers: Array) -> Array:
        """Move each centre to where its cluster has the least radius."""
        centers = centers.copy()
        for c, rows in until_stopped(enumerate(clusters_of(labels))):
            if len(rows) and centers[c] not in self.opened:
                candidates = rows
                if self.sites:
                    candidates = np.flatnonzero(self.room(np.delete(centers, c)))
                if len(candidates):
                    centers[c] = candidates[least_radii(self.of_rows, rows, candidates).argmin()]
        return centers
