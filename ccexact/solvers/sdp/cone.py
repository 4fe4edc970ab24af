"""The semidefinite matrices of bounded trace: projection on them, and their dual side.

Solutions have a low rank and move slowly, so only one end of each spectrum is tracked.
"""

import numpy as np

from ccexact.model.numbers import Array
from ccexact.model.stopping import poll
from ccexact.solvers.sdp.relaxation import Spectrum

# Eigenvectors kept beyond the rank, to notice the ones that are about to enter.
SPARE = 5
# Up to this many rows, a full decomposition in each round costs little.
SMALL = 130
# Krylov steps in one estimate of a spectrum's end, and the most estimates before a factorization.
DEPTH, MAX_ESTIMATES = 3, 8
# The slack often has close eigenvalues at its low end, and Krylov steps separate them only if all
# are tracked. So an estimate also keeps those within this share of the spectrum's width.
NEAR = 0.03
# Every so many projections search among those again. Otherwise the bound would wander.
REVISIT = 4


class Cone:
    """{X ⪰ 0, trace X in count}, and with `row_sums` also X·root = root."""

    def __init__(self, root: Array, count: range, row_sums: bool) -> None:
        self.size = len(root)
        self.norm = float(np.linalg.norm(root))
        # The eigenvector that the row sums fix, with eigenvalue 1.
        self.fixed = root / self.norm * row_sums
        self.row_sums = row_sums
        self.low, self.high = float(count[0] - row_sums), float(count[-1] - row_sums)
        self.rng = np.random.default_rng(0)
        self.basis: Array = np.zeros((0, self.size))
        # The vectors of the last estimate, and the projections since then.
        self.near, self.age = self.basis, 0

    def restart(self) -> None:
        """Make the next projection thorough, in case the tracked eigenvectors have missed one."""
        self.age = 0

    def _deflated(self, matrix: Array, shifted: float) -> Array:
        """The matrix on the complement of the fixed vector, whose eigenvalue becomes `shifted`."""
        image = matrix @ self.fixed
        image -= (image @ self.fixed + shifted) / 2 * self.fixed
        pair = np.stack([image, self.fixed])
        return matrix - pair.T @ pair[::-1]

    def project(self, state: Array, out: Array) -> None:
        if not self.age or 3 * len(self.basis) >= self.size:
            values, vectors = self._extreme_eigenpairs(state, -1)
        else:
            revisit = self.age % REVISIT == 0 and self.size > SMALL
            values, vectors = self._refine(state, -1, self.basis, 1, self.near if revisit else None)
        weights = _fit_trace(values[: len(vectors)], self.low, self.high)
        rank = len(weights)
        half = np.empty((rank + 1, self.size), out.dtype)
        half[:rank], half[rank] = vectors[:rank] * np.sqrt(weights[:, None]), self.fixed
        np.matmul(half.T, half.copy(), out=out)
        self.basis, self.age = np.ascontiguousarray(vectors[: rank + SPARE]), self.age + 1

    @property
    def _decompose_fully(self) -> bool:
        """Whether a thorough estimate would cost as much as a full decomposition."""
        width = max(len(self.basis), int(self.low), len(self.near)) + 2 * SPARE
        return self.size <= SMALL or 7 * width > self.size

    def _extreme_eigenpairs(
        self, matrix: Array, sign: int, again: bool = False
    ) -> tuple[Array, Array]:
        """The least eigenvalues, or with sign −1 the greatest, and the vectors of the first ones.

        The fixed vector is left out. `again` continues the last estimate, at a similar matrix.
        """
        rank = max(len(self.basis), int(self.low) + SPARE)
        if self._decompose_fully:
            shifted = sign * (2 * float(np.linalg.norm(matrix)) + self.high + 1)
            values, vectors = np.linalg.eigh(self._deflated(matrix, shifted))
            count = self.size - self.row_sums or 1
            values, vectors = values[::sign][:count], vectors.T[::sign][:count]
        else:
            drawn = self.rng.normal(size=(rank - len(self.basis) + SPARE, self.size))
            known = self.near if again else np.vstack([self.basis, self.near[len(self.basis) :]])
            start = self._orthonormal(np.vstack([known, drawn]), drawn[:0])
            values, vectors = self._refine(matrix, sign, start, DEPTH)
        beyond = np.abs(values[rank:] - values[rank : rank + 1])
        count = rank + int((beyond < NEAR * beyond[-1:]).sum())
        self.near = vectors[:count].copy()
        return values, vectors

    def _refine(
        self, matrix: Array, sign: int, basis: Array, depth: int, more: Array | None = None
    ) -> tuple[Array, Array]:
        """The same by Rayleigh–Ritz, on a Krylov space of an orthonormal basis and on `more`."""
        space, images = basis, [basis.astype(matrix.dtype) @ matrix]
        for _ in range(depth):
            extra = self._orthonormal(
                images[-1] if more is None else np.vstack([images[-1], more]), space
            )
            space = np.vstack([space, extra])
            images.append(extra.astype(matrix.dtype) @ matrix)
        values, mix = np.linalg.eigh(np.vstack(images) @ space.T)
        return values[::sign], mix.T[::sign][: 2 * len(basis)] @ space

    def _orthonormal(self, vectors: Array, space: Array) -> Array:
        """An orthonormal basis of what the vectors add to the space and the fixed vector."""
        known = np.vstack([space, self.fixed])
        vectors = vectors - (vectors @ known.T) @ known
        vectors /= np.sqrt((vectors * vectors).sum(axis=1))[:, None] + 1e-300
        vectors -= (vectors @ known.T) @ known
        scales, rotation = np.linalg.eigh(vectors @ vectors.T)
        strong = scales > 1e-6
        return np.asarray((rotation[:, strong] / np.sqrt(scales[strong])).T @ vectors)

    def _best_trace(self, values: Array) -> tuple[float, float]:
        """The least Σ v·x over 0 ≤ x ≤ 1 with Σx in range, and the multiplier of that range."""
        values = values[: self.size - self.row_sums]
        ends = [values[min(int(c), len(values)) - 1] for c in (self.low, self.high) if len(values)]
        return max(
            (min(t * self.low, t * self.high) - np.maximum(t - values, 0).sum(), float(t))
            for t in (0.0, *ends, *values[:1])
        )

    def least_value(self, slack: Array) -> float:
        """An estimate of the least ⟨slack, X⟩ over the set, given also that X ⪯ I.

        That makes the value fall with the square of the solver's error, not with the error.
        """
        if self._decompose_fully:
            shifted = 2 * float(np.linalg.norm(slack)) + 1
            values = np.linalg.eigvalsh(self._deflated(slack, shifted))
        else:
            values, _ = self._extreme_eigenpairs(slack, 1)
        return self._best_trace(values)[0] + float(self.fixed @ slack @ self.fixed)

    def factorize(self, slack: Array, tolerance: float = 0) -> tuple[Spectrum, Array, float]:
        """Write the slack as the spectrum plus (prices·rootᵀ + root·pricesᵀ)/2, and give the value
        that this shows, which is about `tolerance` short of the best."""
        norm, value = float(np.linalg.norm(slack)), np.inf
        for turn in range(MAX_ESTIMATES):
            poll()
            exact = self._decompose_fully
            values, vectors = self._extreme_eigenpairs(slack, 1, again=turn > 0)
            before, (value, trace) = value, self._best_trace(values)
            if (margin := 0 if exact else abs(before - value)) <= tolerance / (self.high + 1):
                break
        below = np.flatnonzero(values[: len(vectors)] < trace)
        stretch = vectors[below].T * np.sqrt(trace - values[below])
        rest = self._deflated(slack, trace)
        rest += stretch @ stretch.T
        # The rest is singular at best. A margin makes up for rounding and for missed eigenvalues.
        diagonal, margin = rest.diagonal() - trace, margin + 1e-15 * (norm + abs(trace)) + 1e-100
        while True:
            poll()
            np.fill_diagonal(rest, diagonal + margin)
            try:
                factor = np.linalg.cholesky(rest)
                break
            except np.linalg.LinAlgError:
                if not (margin := 8 * margin) < 100 * (norm + abs(trace) + 1):
                    raise
        if not np.isfinite(factor).all():
            raise np.linalg.LinAlgError("the factor is not finite")
        image = slack @ self.fixed - trace * self.fixed
        prices = (2 * image - (image @ self.fixed) * self.fixed) / self.norm
        value += float(self.fixed @ slack @ self.fixed) - margin * (self.high + self.row_sums)
        return Spectrum(trace - margin, factor, stretch), prices, value


def _fit_trace(values: Array, low: float, high: float) -> Array:
    """Project descending values on {v ≥ 0, low ≤ Σv ≤ high}. Returns those that stay positive."""
    totals = values.cumsum()
    shifts = (totals - min(max(totals.max(), low), high)) / np.arange(1, len(values) + 1)
    rank = np.count_nonzero(values > shifts)
    return np.asarray(np.abs(values[:rank] - shifts[rank - 1]))
