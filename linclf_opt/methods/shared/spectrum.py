"""Proved bounds on how far apart the classes lie, which least squares and Fisher both rest on.

Take roots B'B = S_B and R'R = S_W, and any T that makes R T nearly orthonormal. If R T has
singular values within `doubt` of 1, and B T is known to within `blur`, then the generalized
eigenvalues of S_B and S_W are the squared singular values of B T, to within both. T is a mere
guess. The two errors are bounded from the data, by the Cauchy-Schwarz inequality on each column.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg as la
from scipy.linalg import lapack

from ...algorithms.scatter import Moments, Scatter, moments, whiten
from ...arithmetic.numbers import UP, U, gamma, is_own_decimal
from ...inputs import Array
from ...solution import TOLERANCE, Basis

ENOUGH = TOLERANCE / 32  # a larger error is worth another pass over the data


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled points whose S_W is replaced by keep * S_W + rows' rows, as a ridge does."""

    X: Array
    codes: Array
    weights: Array | None
    scatter: Scatter  # of the points alone
    rows: Array | None = None
    keep: float = 1.0

    @property
    def lengths(self) -> Array:
        """At least the norm of each column less the origin."""
        first = self.scatter.passes[0]
        return np.sqrt(first.squares * (1 + gamma(first.depth + 8)))

    @property
    def magnitudes(self) -> Array:
        """At least the norm of each column that varies. A constant one only shifts the bias."""
        lengths, scatter = self.lengths, self.scatter
        return (lengths + np.sqrt(scatter.counts.sum()) * abs(scatter.origin) * UP) * (lengths > 0)

    @property
    def shrunk(self) -> Scatter:
        return self.scatter if self.rows is None else self.scatter.with_rows(self.rows, self.keep)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """B T is within `blur` of a matrix with these singular values, on these axes among classes.

    An infinite value stands for a direction with no scatter within the classes.
    """

    sizes: Array
    axes: Array  # within `tilt` of an orthogonal matrix. Those past `sizes` have the size 0
    tilt: float
    blur: float
    doubt: float
    basis: Basis
    log_volume: tuple[float, float] | None = (
        None  # log det R over the varying columns, and its error
    )

    def ratios(self) -> tuple[Array, Array]:
        """Lower and upper bounds on the generalized eigenvalues, largest first."""
        lower = np.maximum(self.sizes - self.blur, 0) / (1 + self.doubt)
        upper = (
            (self.sizes + self.blur) / (1 - self.doubt) if self.doubt < 1 else self.sizes + np.inf
        )
        return lower**2 * (1 - gamma(8)), upper**2 * (1 + gamma(8))

    def least_squares(self, targets: Array, error: float) -> tuple[float, float]:
        """Bounds on the least |targets - B W|^2 + |R W|^2, for targets known to within `error`.

        With W = T V, the errors change the residual by at most (blur + doubt) |V|, and |V| is
        part of the residual itself.
        """
        sizes = np.r_[self.sizes, np.zeros(len(self.axes) - len(self.sizes))]
        length = np.linalg.norm((self.axes.T @ targets) / np.hypot(1, sizes)[:, None])
        error += (self.tilt + gamma(len(targets) ** 2)) * np.linalg.norm(targets)
        share = self.blur + self.doubt + gamma(targets.size + 8)
        return (max(length - error, 0) * max(1 - share, 0)) ** 2, (
            (length + error) * (1 + share)
        ) ** 2


def spectrum_of(data: Data) -> Spectrum | None:
    """None if some direction is too thin to measure, yet too thick to be rounding."""
    T = _triangular_guess(data)
    if T is not None:
        measured = _measured(data, T)
        return _spectrum(*measured[:3], 0, "exact", measured[3])

    shrunk = data.shrunk
    if (moved := dependence(data)) is None:
        return None
    T = shrunk.whitening
    if moved.any():  # the other columns span the same, once these have moved
        T = whiten(shrunk.total * (moved == 0), shrunk.noise, shrunk.counts.sum())
        if T.shape[1] < shrunk.whitening.shape[1]:
            return None
    if not T.size:
        return Spectrum(np.zeros(0), np.eye(len(shrunk.counts)), 0, 0, 0, _basis(moved))
    root = np.vstack(
        [shrunk.within @ T, np.zeros((max(T.shape[1] - len(shrunk.within), 0), T.shape[1]))]
    )
    _, spreads, turn = np.linalg.svd(root, full_matrices=False)
    allowed = _allowed(data) * (data.magnitudes @ abs(T) @ abs(turn.T) + 1)
    perfect = spreads <= allowed / 2
    T = (T @ turn.T / np.where(perfect, 1, spreads))[:, np.argsort(perfect, kind="stable")]
    B, blur, doubt, _ = _measured(data, T, allowed[perfect])
    count = int(perfect.sum())
    if count and not _is_flat(data, T[:, -count:]):
        return None
    return _spectrum(B, blur, doubt, count, "allowance" if count else _basis(moved), None)


def dependence(data: Data) -> Array | None:
    """How far the columns that whitening found dependent are from combinations of the others.

    None if that is more than the rounding in such a combination. The others get 0.
    """
    scatter, (n, d) = data.shrunk, data.X.shape
    norms, rank = np.linalg.norm(scatter.total, axis=0), scatter.whitening.shape[1]
    varying = (data.lengths > 0) | (norms > 0)
    if rank == varying.sum() or (data.rows is None and rank == n - 1):
        return np.zeros(d)
    units = np.where(norms > 0, norms, 1)
    _, R, order = la.qr(
        scatter.total / units * scatter.whitening.any(axis=1), mode="economic", pivoting=True
    )
    kept, dropped = order[:rank], order[rank:]
    mix = la.solve_triangular(R[:rank, :rank], R[:rank, rank:]) * units[dropped] / units[kept, None]
    mix[abs(mix) * units[kept, None] <= _allowed(data) * units[dropped]] = 0
    if not _are_combinations(data, kept, dropped, mix):
        # Where the kept columns are nearly dependent too, noise has spread over them.
        for j, column in enumerate(dropped):
            used = abs(mix[:, j]) * units[kept] > TOLERANCE * units[column]
            fit = np.linalg.lstsq(
                scatter.total[:, kept[used]] / units[kept[used]], scatter.total[:, column]
            )
            mix[:, j], mix[used, j] = 0, fit[0] / units[kept[used]]
            if not _are_combinations(data, kept, dropped[[j]], mix[:, [j]]):
                return None
    sizes, moved = data.magnitudes, np.zeros(d)
    moved[dropped] = 4 * _allowed(data) * (sizes[dropped] + sizes[kept] @ abs(mix))
    return moved


def _are_combinations(data: Data, kept: Array, dropped: Array, mix: Array) -> bool:
    """Row by row, so that one huge row lends the others no allowance. One row fixes the bias."""
    X = data.X if data.weights is None else data.X[data.weights > 0]
    anchor = X[np.argmin(abs(X) @ (1 / (data.magnitudes + 1e-300) * (data.lengths > 0)))]
    for rows in np.array_split(X, X.size // 2**20 + 1):
        Z, sizes = rows - anchor, abs(rows) + abs(anchor)
        allowed = _allowed(data) * (sizes[:, dropped] + sizes[:, kept] @ abs(mix))
        if not np.all(abs(Z[:, dropped] - Z[:, kept] @ mix) <= allowed):
            return False
    return True


def _is_flat(data: Data, T: Array) -> bool:
    """Whether each row, within its allowance, projects on these directions as its class does."""
    live = np.arange(len(data.X)) if data.weights is None else np.flatnonzero(data.weights)
    parts = abs(T) * data.lengths[:, None]
    T = np.where(parts <= _allowed(data) * parts.sum(axis=0), 0, T)  # noise, where a zero belongs
    for k in range(len(data.scatter.counts)):
        X = data.X[live[data.codes[live] == k]]
        sizes = abs(X) @ abs(T)
        anchor = np.argmin(sizes.sum(axis=1))
        if not np.all(abs((X - X[anchor]) @ T) <= 2 * _allowed(data) * (sizes + sizes[anchor])):
            return False
    return True


def _allowed(data: Data) -> float:
    """The allowance, and the rounding in a combination of the columns."""
    return gamma(data.X.shape[1] + 8)


def _basis(moved: Array) -> Basis:
    return "allowance" if moved.any() else "exact"


def _triangular_guess(data: Data) -> Array | None:
    """The inverse of R on the columns that vary, unless some direction may be only rounding."""
    root = data.shrunk.within
    live = (data.lengths > 0) | (data.rows is not None and data.rows.any(axis=0))
    if len(root) < live.sum() or not live.any():
        return None
    root = root[:, live]
    if root.shape[0] > root.shape[1] or np.tril(root, -1).any():
        root = la.qr(root, mode="r")[0][: root.shape[1]]
    inverse, failed = lapack.dtrtri(root)
    T = np.zeros((len(live), len(root)))
    T[live] = np.triu(inverse)
    sizes = data.magnitudes
    if not failed and _allowed(data) * np.linalg.norm(sizes @ abs(T)) >= 0.1:
        whole = (np.rint(data.X) == data.X).all(axis=0) & is_own_decimal(data.X).all(axis=0)
        sizes = np.where(whole, data.lengths, sizes)  # an offset has not rounded these
    return T if not failed and _allowed(data) * np.linalg.norm(sizes @ abs(T)) < 0.1 else None


def _measured(data: Data, T: Array, perfect: Any = ()) -> tuple[Array, float, float, Any]:
    """B T, its blur, the doubt on R T, and log det R. The last columns of T may be `perfect`."""
    scatter, noise = data.scatter, U * data.magnitudes
    last = scatter.passes[-1]
    same = last.basis is None or (data.rows is None and T.shape == last.basis.shape)
    if last.gram is not None and same and not len(perfect):  # then an earlier pass may do
        turn = T if last.basis is None else np.triu(lapack.dtrtri(lapack.dpotrf(last.gram)[0])[0])
        found = _from_moments(data, last, turn, noise, perfect)
        if found[1] / min(abs(found[0]).max() + 1e-300, 1) + found[2] <= ENOUGH:
            return found
    # A thin direction magnifies the rounding, and even the gap between a float and its decimal.
    effects = noise * np.linalg.norm(T, axis=1)
    thin = np.linalg.norm((noise + _allowed(data) * 2 * data.lengths) @ abs(T)) > 2 * ENOUGH
    decimals = effects > ENOUGH / len(effects) if thin else None
    means = scatter.passes[0].sums / scatter.counts[:, None]
    fresh = moments(
        data.X, data.codes, data.weights, scatter.origin, len(means), means, T, decimals
    )
    noise = noise if decimals is None else np.where(decimals, 4 * U * noise, noise)
    return _from_moments(data, fresh, np.eye(T.shape[1]), noise, perfect)


def _from_moments(
    data: Data, m: Moments, turn: Array, noise: Array, perfect: Any
) -> tuple[Array, float, float, Any]:
    """The same for T = basis @ turn, where `noise` bounds the error in each column of the data."""
    assert m.gram is not None
    counts, (d, r) = data.scatter.counts, (data.X.shape[1], turn.shape[1] - len(perfect))
    rounding = gamma(m.depth + 2 * len(turn) + 2 * len(counts) + 16)
    if data.weights is not None:  # the counts are sums too
        rounding += gamma(len(data.X))
    roots, sizes = np.sqrt(counts)[:, None], abs(turn)
    gross = np.sqrt(m.squares) @ sizes * UP
    slip = noise + m.precision * UP * (4 if m.basis is None else 2 * d + 8) * data.lengths
    slip, centres = (slip if m.basis is None else slip @ abs(m.basis)) @ sizes, m.centres
    sums = m.sums / roots
    within = data.keep * turn.T @ (m.gram - sums.T @ sums) @ turn
    between = (roots * centres + sums) @ turn
    reach = np.linalg.norm(abs(roots * centres) @ sizes, axis=0) + gross
    between -= roots @ (roots.T @ between) / counts.sum()

    square_doubt = 5 * rounding * gross[:r] @ gross[:r]
    if data.rows is not None:
        rows = data.rows if m.basis is None else data.rows @ m.basis
        spread = np.linalg.norm(
            abs(data.rows) if m.basis is None else abs(data.rows) @ abs(m.basis), axis=0
        )
        within += (rows @ turn).T @ (rows @ turn)
        square_doubt += gamma(len(rows) + 4 * d + 16) * np.sum((spread @ sizes)[:r] ** 2)
    square_doubt += np.linalg.norm(within[:r, :r] - np.eye(r))
    doubt = (square_doubt + np.linalg.norm(slip[:r])) * UP
    if len(perfect) and not np.all(np.diag(within)[r:] <= np.square(perfect)):
        doubt = np.inf
    blur = (np.linalg.norm(slip + 4 * rounding * reach) + np.linalg.norm(perfect)) * UP

    steps = [turn[turn.any(axis=1)], *([] if m.basis is None else [m.basis[m.basis.any(axis=1)]])]
    logs = np.concatenate([np.log(abs(np.diag(step)) + 1e-300) for step in steps])
    volume = -logs.sum(), 2 * r * doubt + gamma(len(logs) + 16) * abs(logs).sum()
    return between, float(blur), float(doubt), volume if doubt < 0.5 else None


def _spectrum(
    B: Array, blur: float, doubt: float, perfect: int, basis: Basis, volume: Any
) -> Spectrum | None:
    K, r = len(B), B.shape[1] - perfect
    if not doubt < 1:
        return None
    if not perfect:
        axes, sizes, tilt, error = _svd(B)
        return Spectrum(
            sizes[: K - 1], axes, tilt, blur + error + sizes[K - 1 :].sum(), doubt, basis, volume
        )
    # The perfect directions fit their part of the class means at no cost. The rest is what counts.
    outer, widths, tilt, error = _svd(B[:, r:])
    if perfect >= K or not widths[-1] > 2 * (blur + error):
        return None
    tilt += 2 * (blur + error) / widths[-1] + gamma(K * K)
    inner, sizes, inner_tilt, error = _svd(outer[:, perfect:].T @ B[:, :r])
    rest = K - 1 - perfect
    blur += error + tilt * np.linalg.norm(B[:, :r]) + sizes[rest:].sum()
    axes = np.hstack([outer[:, :perfect], outer[:, perfect:] @ inner])
    return Spectrum(
        np.r_[np.full(perfect, np.inf), sizes[:rest]], axes, tilt + inner_tilt, blur, doubt, basis
    )


def _svd(M: Array) -> tuple[Array, Array, float, float]:
    """All left singular vectors and the singular values, with the error of each, as measured."""
    if not M.size:
        return np.eye(len(M)), np.zeros(0), 0.0, 0.0
    left, sizes, right = np.linalg.svd(M, full_matrices=M.shape[0] > M.shape[1])
    rounding = gamma(len(left) * (max(M.shape) + 2))
    tilt, skew = (np.linalg.norm(V @ V.T - np.eye(len(V))) + rounding for V in (left, right))
    error = np.linalg.norm(M - left[:, : len(sizes)] * sizes @ right)
    return left, sizes, float(tilt), float(error + (tilt + skew + rounding) * sizes[0]) * UP
