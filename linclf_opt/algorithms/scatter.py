"""Class means and the within-class scatter: all that least squares and Fisher need of the data."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.linalg as la
from scipy.linalg import lapack

from ..errors import InputError
from ..inputs import Array
from ..solution import EPS
from .threads import split

BLOCK_ENTRIES = 2**15  # a block of rows stays in cache between its three uses
EASY = 1e-4  # a Gram matrix this well conditioned loses at most four digits to squaring


@dataclass(frozen=True, eq=False)
class Scatter:
    counts: Array  # the total weight of each class
    mean: Array
    offsets: Array  # class means minus `mean`, one row a class
    within: Array  # R with R'R = S_W

    @classmethod
    def of(cls, X: Array, codes: Array, weights: Array | None = None) -> "Scatter":
        """One pass over easy data. Otherwise a second one, by QR."""
        counts = np.bincount(codes, weights).astype(float)
        sample = X if weights is None else X[np.flatnonzero(weights)[:64]]
        sample = np.sort(sample[:: max(1, len(sample) // 32)], axis=0)
        origin = sample[len(sample) // 2]  # an entry of X, so a constant column cancels exactly
        gram, sums = _moments(X, codes, weights, origin, len(counts))
        means = sums / counts[:, None]
        within = None if gram is None else _cholesky(gram - means.T @ sums, np.diag(gram))
        if within is None:
            within = _qr(X, codes, weights, origin, means)
        centre = counts @ means / counts.sum()
        scatter = cls(counts, origin + centre, means - centre, within)
        underflowed = np.linalg.norm(scatter.total, axis=0) < 1e-140
        if weights is None and np.ptp(X[:, underflowed], axis=0).any():
            raise InputError("A column of X varies by less than 1e-140. Rescale it.")
        return scatter

    @cached_property
    def between(self) -> Array:
        """B with B'B = S_B, the scatter of the class means."""
        return np.sqrt(self.counts)[:, None] * self.offsets

    @cached_property
    def total(self) -> Array:
        return np.vstack([self.within, self.between])

    @cached_property
    def noise(self) -> Array:
        """What the rounding of X's entries can add to the norm of each centred column."""
        return EPS * np.sqrt(self.counts.sum()) * abs(self.mean)

    @cached_property
    def whitening(self) -> Array:
        """T such that (X - mean) T has orthonormal columns."""
        return whiten(self.total, self.noise, self.counts.sum())

    def with_rows(self, rows: Array, keep: float = 1.0) -> "Scatter":
        """The scatter whose S_W is keep * S_W + rows' rows."""
        return replace(self, within=np.vstack([np.sqrt(keep) * self.within, rows]))


def whiten(A: Array, noise: Array, n: float) -> Array:
    """T such that A T is an orthonormal basis of A's range, less what is only rounding.

    Columns are scaled first, so that the rank does not depend on their units.
    """
    d = A.shape[1]
    norms = np.linalg.norm(A, axis=0)
    live = norms > 4 * np.sqrt(d) * noise
    scaled = A[:, live] / norms[live]
    root = _cholesky(scaled.T @ scaled, np.ones(live.sum())) if len(A) >= d else None
    if not live.any():
        basis = np.zeros((0, 0))
    elif root is not None and np.all(noise[live] < 1e-3 * norms[live]):
        basis = lapack.dtrtri(root)[0]
    else:
        _, sizes, directions = la.svd(scaled, full_matrices=False, lapack_driver="gesvd")
        floor = np.linalg.norm(directions * noise[live] / norms[live], axis=1)
        real = sizes > floor + EPS * sizes[0] * (10 * np.sqrt(d) + np.sqrt(min(n, 1e6)))
        basis = directions[real].T / sizes[real]
    T = np.zeros((d, basis.shape[1]))
    T[live] = basis / norms[live, None]
    return T


def _moments(
    X: Array, codes: Array, weights: Array | None, origin: Array, classes: int
) -> tuple[Array | None, Array]:
    """The Gram matrix and the class sums of X - origin. A wide X gets no Gram matrix."""
    n, d = X.shape
    step, tall = max(BLOCK_ENTRIES // d, 4 * d, 256), n >= d + classes

    def work(start: int, stop: int) -> tuple[Array, Array]:
        gram, sums = np.zeros((d, d) if tall else 0), np.zeros((classes, d))
        buffer = np.empty_like(X[:step])
        for i in range(start, stop, step):
            rows = slice(i, min(i + step, stop))
            block = np.subtract(X[rows], origin, out=buffer[: rows.stop - i])
            members = (codes[rows] == np.arange(classes)[:, None]).astype(float)
            if weights is not None:
                block *= np.sqrt(weights[rows, None])
                members *= np.sqrt(weights[rows])
            sums += members @ block
            if tall:
                gram += block.T @ block
        return gram, sums

    grams, sums = zip(*split(work, n, n * d * (2 + d / 30)), strict=True)
    return np.sum(grams, axis=0) if tall else None, np.sum(sums, axis=0)


def _cholesky(gram: Array, squares: Array) -> Array | None:
    """R with R'R = gram, unless rounding in terms of the size of `squares` would spoil it."""
    live = squares > 0
    norms = np.sqrt(squares[live])
    factor, failed = lapack.dpotrf(gram[live][:, live] / norms / norms[:, None])
    if failed or not live.any() or lapack.dpocon(factor, 1.0)[0] < EASY:
        return None
    root = np.zeros((live.sum(), len(gram)))
    root[:, live] = factor * norms
    return root


def _qr(X: Array, codes: Array, weights: Array | None, origin: Array, means: Array) -> Array:
    """The R factor of the deviations from the class means, a block of rows at a time."""
    n, d = X.shape
    step = max(BLOCK_ENTRIES // d, 8 * d)

    def reduce(rows: Array) -> Array:
        if len(rows) <= d:
            return rows
        return np.triu(lapack.dgeqrt(min(d, 16), rows)[0][:d])

    def work(start: int, stop: int) -> Array:
        root = np.zeros((0, d))
        for i in range(start, stop, step):
            rows = slice(i, min(i + step, stop))
            block = X[rows] - origin - means[codes[rows]]
            if weights is not None:
                block *= np.sqrt(weights[rows, None])
            root = reduce(np.vstack([root, block]))
        return root

    return reduce(np.vstack(split(work, n, n * d * (5 + d / 5))))
