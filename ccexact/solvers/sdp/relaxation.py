"""The matrix relaxation of one node in floats, and the way from its duals to a checker's leaf.

The variables are X[g, h] = √(w_g·w_h)·Z[g, h], block after block in one flat array. Rows use only
the lower triangles. Costs are scaled so that the cutoff is near 1.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from ccexact.checker.dual.matrix import Block, blocks_of, costs_of, excludable, least_crossing
from ccexact.checker.node import Node
from ccexact.checker.penalties import open_links, settled_penalty
from ccexact.model.labels import outliers_alone
from ccexact.model.matrix import bit_size, magnitude
from ccexact.model.numbers import Array, fraction_text
from ccexact.model.objectives.kmeans import KMeans
from ccexact.solvers.floats import capped_float, scaled_floats
from ccexact.solvers.heuristics.geometry import Geometry
from ccexact.solvers.packing import pack
from ccexact.solvers.sdp.cuts import Cuts

# The cost of a pair that cannot share a cluster.
FORBIDDEN = 1e30
# Multipliers are rounded to 2**-_BITS of the cutoff, and factors to half as many bits.
_BITS = 80
# A penalty of this many cutoffs is as good as a ban, and does not yet spoil the floats.
MAX_PENALTY = Fraction(100)
# With the points' squares within this many cutoffs in all, floats find the costs well enough.
MAX_SPREAD = 1e4
# The most limits whose products become rows.
MAX_FACTORS = 6


@dataclass(frozen=True)
class Rows:
    """matrix·X ≤ rhs, or = where `equality`. A row with a finite price may be missed at it."""

    matrix: sparse.csr_array
    rhs: Array
    equality: Array
    prices: Array | float = np.inf


@dataclass(frozen=True)
class RowFamily:
    """One row for each of `groups`: the row sums or a soft link (no block), or a block's limit."""

    block: int | None
    limit: int
    groups: Array
    rows: Rows
    # The rows are the checker's, divided by 2**bits.
    bits: int = 0
    # With a second limit, the one row is the product of the two.
    other: int | None = None

    @property
    def key(self) -> Hashable:
        return self.block, self.limit, self.other

    @property
    def is_size(self) -> bool:
        return self.block is not None and self.limit < 2


@dataclass(frozen=True)
class Spectrum:
    """The matrix trace·I + factor·factorᵀ − stretch·stretchᵀ, with a triangular factor."""

    trace: float
    factor: Array | None = None
    stretch: Array | None = None


@dataclass(frozen=True)
class Dual:
    """Multipliers, by family (the row sums first) and by exclusion, and what they leave."""

    families: Sequence[Array]
    exclusions: Array
    cuts: Cuts
    blocks: Sequence[Spectrum]


class MatrixRelaxation:
    def __init__(self, geometry: Geometry, node: Node, scale: Fraction) -> None:
        self.geometry, self.node, self.scale = geometry, node, scale or Fraction(1)
        self.blocks = blocks_of(node)
        self.weights = np.bincount(node.group_of, geometry.weights)
        self.roots = [np.sqrt(self.weights[block.members]) for block in self.blocks]
        self.offsets = np.cumsum([0] + [len(root) ** 2 for root in self.roots])
        self.to_z = np.concatenate([1 / np.outer(root, root).ravel() for root in self.roots])
        weight_unit = 1 << geometry.weight_bits
        self.shares = [
            float(min(Fraction(block.count[-1] * weight_unit, block.lightest), Fraction(10**60)))
            for block in self.blocks
        ]
        # The penalty that is already due, as a cost that the row sums make constant.
        self.due = self._scaled(settled_penalty(node)) / self.weights.sum()
        self.costs = self._costs()
        self.families = [*self._limits(), *self._products(), *self._soft_links()]

    def blocks_in(self, flat: Array) -> list[Array]:
        """The blocks of a flat array, as views."""
        parts = zip(np.split(flat, self.offsets[1:-1]), self.roots, strict=True)
        return [part.reshape(len(root), len(root)) for part, root in parts]

    def z_blocks(self, x: Array) -> list[Array]:
        """The blocks of Z for a flat solution X."""
        return self.blocks_in(x * self.to_z)

    def _scaled(self, cost: Fraction) -> float:
        return float(min(cost / self.scale, MAX_PENALTY))

    def _costs(self) -> Array:
        parts = []
        for block in self.blocks:
            weights, spreads = self.weights[block.members], self._spreads(block)
            if self.due or block.charges.any():
                charges = np.outer(
                    [self._scaled(x) for x in block.charges] + self.due * weights, weights
                )
                spreads += (charges + charges.T) / 2
            parts.append(spreads.ravel())
        costs: Array = np.minimum(np.concatenate(parts) * self.to_z, FORBIDDEN)
        costs[~np.concatenate([block.may_share.ravel() for block in self.blocks])] = FORBIDDEN
        return costs

    def _spreads(self, block: Block) -> Array:
        """The costs of Z. They are found exactly where floats would lose those of close points."""
        geometry, node, members = self.geometry, self.node, block.members
        if node.problem.objective == KMeans():
            unit, weights = capped_float(geometry.unit / self.scale), geometry.weights
            seconds = (geometry.points**2).sum(axis=1) * weights
            if seconds.sum() * unit < MAX_SPREAD:
                first = node.by_group(geometry.points * weights[:, None], np.add)[members]
                sides = np.array([node.by_group(seconds, np.add) / 2, self.weights]).T[members]
                left, right = np.hstack([sides, -first]), np.hstack([sides[:, ::-1], first])
                return np.asarray(left * unit @ right.T)
        second, products, scale = costs_of(node, block)
        w = node.by_group(node.problem.weight_numerators.astype(object), np.add)[members]
        spreads = np.empty((len(w), len(w)))
        for product in products:
            rows = slice((end := product.shape[1]) - len(product), end)
            table = np.outer(second[rows], w[:end]) + np.outer(w[rows], second[:end]) - product
            bits = bit_size(table)
            unit = capped_float(scale * (1 << bits) / (self.scale * (2 << geometry.weight_bits)))
            spreads[rows, :end] = scaled_floats(table, bits) * min(unit, 1e200)
            spreads[:end, rows] = spreads[rows, :end].T
        return spreads

    @cached_property
    def _allowed_costs(self) -> Array:
        return np.where(self.costs < 1e3, self.costs, 0)

    def cost_of(self, x: Array) -> float:
        """The cost of a solution that may still be slightly infeasible."""
        return float(self._allowed_costs @ x)

    def _rows(self, terms: list[tuple[Any, int, Any, Any, Any]], rhs: Array, equality: Any) -> Rows:
        """Rows from terms (row, block, member, member, coefficient of Z), which broadcast."""
        rows, columns, values = [], [], []
        for row, s, g, h, value in terms:
            column = self.offsets[s] + np.maximum(g, h) * len(self.roots[s]) + np.minimum(g, h)
            row, column, value = (a.ravel() for a in np.broadcast_arrays(row, column, value))
            rows.append(row)
            columns.append(column)
            values.append(value * self.to_z[column])
        shape = len(rhs), len(self.to_z)
        entries = (np.concatenate([np.zeros(0, int), *part]) for part in (values, rows, columns))
        data, *where = entries
        matrix = sparse.csr_array((data.astype(float), tuple(where)), shape=shape)
        matrix.eliminate_zeros()
        return Rows(matrix, rhs, np.broadcast_to(equality, len(rhs)).copy())

    @cached_property
    def row_sums(self) -> RowFamily:
        terms = []
        for s, block in enumerate(self.blocks):
            local = np.arange(len(block.members))
            row, weights = block.members[:, None], self.weights[block.members]
            terms.append((row, s, local[:, None], local, weights))
        size = len(self.weights)
        return RowFamily(None, 0, np.arange(size), self._rows(terms, np.ones(size), True))

    def _limits(self) -> Iterator[RowFamily]:
        n, count = self.node.problem.n, self.node.count
        for s, block in enumerate(self.blocks[: len(self.node.cluster_types)]):
            (group_sizes, high), (_, low) = block.limits[:2]
            exact = (high == -low).astype(bool)
            # Size rows that the row sums and the trace already imply are left out.
            needed = [exact | (high < n - count[0] + 1), ~exact & (-low > group_sizes)]
            for t, (values, caps) in enumerate(block.limits):
                local = np.flatnonzero(needed[t]) if t < 2 else np.arange(len(group_sizes))
                if len(local):
                    bits = max(magnitude(values).bit_length() - 1, 0)
                    reach = int(np.abs(values).sum()) + 1
                    # Rounding a cap beyond every total would only spoil the floats.
                    local = local[(caps[local] < reach).astype(bool)]
                    a, b = scaled_floats(values, bits), scaled_floats(caps[local], bits)
                    row, used = np.arange(len(local)), np.flatnonzero(a)
                    terms = [
                        (row[:, None], s, local[:, None], used, a[used]),
                        (row, s, local, local, -b),
                    ]
                    rows = self._rows(terms, np.zeros(len(local)), exact[local] & (t == 0))
                    yield RowFamily(s, t, block.members[local], rows, bits)

    def _products(self) -> Iterator[RowFamily]:
        """These rows are dense, so they are left out where there would be many."""
        for s, block in enumerate(self.blocks):
            homogeneous = {
                t: values for t, (values, caps) in enumerate(block.limits) if not caps.any()
            }
            local = np.arange(len(block.members))
            for t, u in combinations(homogeneous, 2) if len(homogeneous) <= MAX_FACTORS else ():
                a, b = homogeneous[t], homogeneous[u]
                bits = max(magnitude(a), magnitude(b)).bit_length()
                table = -np.outer(scaled_floats(a, bits), scaled_floats(b, bits))
                rows = self._rows([(0, s, local[:, None], local, table)], np.zeros(1), False)
                yield RowFamily(s, t, block.members[:1], rows, 2 * bits, u)

    def _soft_links(self) -> Iterator[RowFamily]:
        """A link between g and h is broken by as much as these rows are missed, in weight."""
        size = len(self.weights)
        for place, (g, h, joins, penalty) in open_links(self.node).items():
            terms = []
            for s, block in enumerate(self.blocks):
                local = np.arange(len(block.members))
                for end, sign in ((g, 1), (h, -1 if joins else 1)):
                    terms += [
                        (block.members, s, i, local, sign) for i in local[block.members == end]
                    ]
                terms += [] if joins else [(block.members, s, local, local, -1)]
            rows = self._rows(terms, np.zeros(size), False)
            prices = self._scaled(penalty) * self.weights
            yield RowFamily(None, 1 + place, np.arange(size), replace(rows, prices=prices))

    def memberships(self, s: int, z: Array) -> Array:
        """How much of each group is in block s."""
        members = self.blocks[s].members
        return np.bincount(members, z @ self.weights[members], len(self.weights))

    def with_outliers(self, labels: Array, blocks: list[Array]) -> Array:
        """The labels, with −1 for the rows that the solution mostly leaves out."""
        if not self.node.problem.outliers:
            return labels
        return np.where(self.memberships(-1, blocks[-1])[self.node.group_of] > 0.5, -1, labels)

    def cluster_count(self, blocks: list[Array]) -> float:
        typed = zip(blocks[: len(self.node.cluster_types)], self.roots, strict=False)
        return float(sum(z.diagonal() @ root**2 for z, root in typed))

    def combined(self, blocks: list[Array]) -> Array:
        """The sum of the blocks, over all groups."""
        if len(blocks) == 1:
            return blocks[0]
        total = np.zeros((len(self.weights), len(self.weights)))
        for block, part in zip(self.blocks, blocks, strict=True):
            total[np.ix_(block.members, block.members)] += part
        return total

    def may_hold(self, labels: Array) -> bool:
        """Whether the clustering agrees with the node's pairs and may be excluded there."""
        node, of_group = self.node, self.of_groups(labels)
        if not excludable(node, labels) or not node.may_leave[node.group_of[labels < 0]].all():
            return False
        if (of_group[node.group_of] != outliers_alone(labels)).any():
            return False
        kept = of_group <= labels.max()
        return not any(of_group[g] == of_group[h] and kept[g] for g, h in node.apart)

    def of_groups(self, labels: Array) -> Array:
        return outliers_alone(labels)[self.node.firsts]

    def exclusion_rows(self, excluded: Sequence[Array]) -> Rows:
        terms = []
        for row, labels in enumerate(excluded):
            for s, block in enumerate(self.blocks):
                local = self.of_groups(labels)[block.members]
                g, h = np.nonzero(np.greater.outer(local, local) & block.may_share)
                weights = self.weights[block.members]
                terms.append((row, s, g, h, -2 * weights[g] * weights[h]))
        return self._rows(terms, np.full(len(excluded), -self.least_crossing), False)

    @cached_property
    def least_crossing(self) -> float:
        totals = self.node.by_group(self.node.problem.weight_numerators.astype(object), np.add)
        lightest = min(block.lightest for block in self.blocks[: len(self.node.cluster_types)])
        return float(least_crossing(totals, lightest) / (1 << self.geometry.weight_bits))

    def cut_rows(self, cuts: Cuts) -> Rows:
        """Each cut is halved, so that a triangle has coefficients ±1."""
        terms, rhs = [], np.zeros(len(cuts))
        for s, level, signs, chosen, members in cuts.by_shape():
            columns = list(zip(signs, members.T, strict=True))
            terms += [(chosen, s, g, h, -a * b) for (a, g), (b, h) in combinations(columns, 2)]
            diagonal = [(((2 * level + 1) * a - 1) // 2, g) for a, g in columns]
            terms += [(chosen, s, g, g, value) for value, g in diagonal if value]
            rhs[chosen] = level * self.shares[s]
        return self._rows(terms, rhs, False)

    def leaf(self, dual: Dual, excluded: Sequence[Array], loss: float = 0) -> dict[str, Any]:
        """A leaf of the rule `matrix`. If its bound may fall by `loss`, factors get fewer bits."""
        weight_bits = self.geometry.weight_bits
        parts: list[dict[str, Any]] = []
        for root, spectrum in zip(self.roots, dual.blocks, strict=True):
            trace = pack(np.array([spectrum.trace]), _BITS + weight_bits)
            parts.append({"trace": trace, "limits": [], "cuts": []})
            for key, matrix in (("factor", spectrum.factor), ("stretch", spectrum.stretch)):
                if matrix is not None and matrix.size:
                    matrix = matrix / root[:, None]
                    entries = matrix[np.tri(len(root), dtype=bool)] if key == "factor" else matrix
                    # Rows shorter than 2**31 let a checker multiply in 64 bits.
                    reach = np.linalg.norm(matrix, axis=1).max()
                    width = 2 if reach**2 * self.weights.sum() * 1e-4 < loss else 4
                    parts[-1][key] = pack(entries.ravel(), _BITS // 2, width, reach)
        row_bits, links = _BITS + 2 * weight_bits, []
        for family, duals in zip(self.families, dual.families[1:], strict=True):
            if family.block is None:
                if duals.any():
                    links.append({"link": family.limit - 1, "multipliers": pack(duals, row_bits)})
                continue
            if family.other is not None:
                pair = {"limits": [family.limit, family.other]}
                product = pair | {"multipliers": pack(duals, row_bits - family.bits)}
                parts[family.block].setdefault("products", []).append(product)
                continue
            members = self.blocks[family.block].members
            # The negative side of an exact size is the multiplier of the lower limit.
            for limit, sign in ((family.limit, 1), (1, -1)):
                spread = np.zeros(len(members))
                spread[np.searchsorted(members, family.groups)] = np.maximum(sign * duals, 0)
                if spread.any():
                    entry = {"limit": limit, "multipliers": pack(spread, row_bits - family.bits)}
                    parts[family.block]["limits"].append(entry)
        cuts = dual.cuts.where(dual.cuts.multipliers > 0)
        for s, level, signs, chosen, members in cuts.by_shape():
            entry = {
                "signs": signs,
                "level": level,
                "members": pack(members.ravel(), width=2),
                "multipliers": pack(cuts.multipliers[chosen], row_bits - 1, 4),
            }
            parts[s]["cuts"].append(entry)
        used = np.flatnonzero(dual.exclusions > 0)
        return {
            "rule": "matrix",
            "unit": fraction_text(self.scale / (1 << _BITS + weight_bits)),
            "prices": pack(-dual.families[0] / self.weights - self.due, _BITS),
            "except": [excluded[t].tolist() for t in used.tolist()],
            "exclusions": pack(dual.exclusions[used], _BITS),
            "links": links,
            "blocks": parts,
        }
