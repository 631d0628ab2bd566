"""Proofs that a matrix is positive semidefinite, and that equations have a solution nearby."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from ..inputs import Array
from ..support import clock
from .matrices import Matrix
from .numbers import ALLOWANCE, TINY, UP, U, gamma

MOST_ELIMINATIONS = 300_000  # exact operations: about a second


def is_semidefinite(middle: Any, radius: Any, lift: Any = 0.0, passes: int = 2) -> bool:
    """Whether M + diag(lift) is semidefinite for every symmetric M within `radius` of `middle`.

    It is if, for some L, the remainder M + diag(lift) - L L' is diagonally dominant, or passes
    this test itself. L is a Cholesky factor of a slightly lowered matrix, and nothing is assumed
    of its accuracy. The matrices may be dense or sparse.
    """
    lift = np.broadcast_to(lift, middle.shape[:1])
    used = np.flatnonzero((abs(middle) + radius).sum(axis=1) + abs(lift) != 0)
    if len(used) < len(lift):
        middle, radius, lift = middle[used][:, used], radius[used][:, used], lift[used]
    if not len(used):
        return True
    if not np.all(middle.diagonal() + lift > TINY):
        return False
    units = np.ldexp(1.0, -(np.frexp(middle.diagonal() + abs(lift))[1] // 2))  # exact to scale by
    M, doubt = _scaled(middle, units), _scaled(radius, units).sum(axis=1) + TINY
    lift = lift * units**2
    lift = lift - (doubt + 4 * U * abs(lift)) * UP  # a diagonal that outweighs every such M's error
    reserve = U * abs(M).sum(axis=1) * (3 if passes > 1 else 16 * np.sqrt(len(lift)))
    L = cholesky(_plus_diagonal(M, lift - reserve))
    if L is None or not (L * L).sum(axis=1).max() <= 3:
        return False
    for factor in (L, L * (1 - 2.0**-20))[:passes]:
        clock.check()
        remainder, error = _remainder(M, factor)
        left = lift - (error + 4 * U * abs(lift)) * UP
        if factor is not L:  # the remainder is far smaller, and so is the next factor's error
            return is_semidefinite(remainder, 0 * remainder, left, passes - 1)
        diagonal = remainder.diagonal()
        if np.all(diagonal + left >= abs(_plus_diagonal(remainder, -diagonal)).sum(axis=1) * UP):
            return True
    return False


def _remainder(M: Any, L: Any) -> tuple[Any, Array]:
    """M - L L', and the row sums of a symmetric bound on its error."""
    high = _on_grid(L)  # rows no longer than 2, on a grid of 2^-24, multiply with no rounding
    low, first = L - high, M - high @ high.T
    cross = (high + low / 2) @ low.T
    remainder = first - (cross + cross.T)
    sizes, low = abs(L) + abs(low), abs(low)
    error = gamma(L.shape[0] + 4) * (sizes @ low.sum(axis=0) + low @ sizes.sum(axis=0))
    return remainder, error + 2 * U * abs(first).sum(axis=1) + TINY


def allowed_lift(middle: Any) -> Array:
    """What a row's entries can add up to if each moves by the allowance, put on its diagonal."""
    roots = np.sqrt(abs(middle.diagonal()))
    inverse = np.divide(1, roots, out=np.zeros_like(roots), where=roots > 0)
    return ALLOWANCE * roots * (abs(middle) @ inverse)


def is_exactly_semidefinite(matrix: Matrix) -> bool:
    """Symmetric elimination in fractions. False also if that takes too long."""
    left: dict[int, dict[int, Any]] = {}
    values = matrix.entries.exact.values
    for i, j, value in zip(matrix.rows.tolist(), matrix.columns.tolist(), values, strict=True):
        if value:
            left.setdefault(i, {})[j] = value
    work = 0
    for k in sorted(left, key=lambda i: len(left[i])):
        clock.check()
        row = left.pop(k)
        pivot = row.pop(k, 0)
        work += len(row) ** 2 * (1 + (pivot and pivot.height_bits()) // 256)
        if pivot < 0 or (pivot == 0 and row) or work > MOST_ELIMINATIONS:
            return False
        for i, entry in row.items():
            target, factor = left[i], entry / pivot
            del target[k]
            for j, other in row.items():
                if value := target.pop(j, 0) - factor * other:
                    target[j] = value
    return True


def distance_to_solution(middle: Any, radius: Any, residual: Array) -> float:
    """A bound on |z| for some z with E z = r, for every E and r within these bounds.

    If E's least singular value is s > 0, the shortest z has |z| <= |r| / s. It is infinite if no
    such s can be shown.
    """
    lengths = np.sqrt((middle * middle).sum(axis=1))
    if not np.all(lengths > 1e-140):
        return np.inf
    units = np.ldexp(1.0, -np.frexp(lengths)[1])
    E, spread = (_rows_scaled(part, units) for part in (middle, radius))
    gram, sizes = E @ E.T, abs(E)
    if sp.issparse(gram) and (gram.shape[0] < 200 or gram.nnz > gram.shape[0] ** 2 / 5):
        gram = gram.toarray()
    # The rounding in the Gram matrix is at most these row sums, as a symmetric matrix.
    rounding = gamma(int((E != 0).sum(axis=1).max())) * (sizes @ sizes.sum(axis=0)) + TINY
    doubt = np.sqrt(spread.sum(axis=0).max() * spread.sum(axis=1).max()) * UP  # bounds its 2-norm
    for least in (2.0**-5, 2.0**-10, 2.0**-15, 2.0**-20, 2.0**-23):
        clock.check()
        if least > 2 * doubt and is_semidefinite(gram, 0 * gram, -(least**2 + rounding) * UP):
            largest = (residual * units).max() + TINY
            return (
                largest * np.linalg.norm(residual * units / largest) / (least - doubt) * UP + TINY
            )
    return np.inf


def cholesky(M: Any) -> Any:
    """Some L with L L' near M, or None."""
    if not sp.issparse(M):
        L, failed = lapack.dpotrf(M, lower=True, clean=True)
        return None if failed else L
    try:
        factors = splu(sp.csc_array(M), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except RuntimeError:
        return None
    pivots = factors.U.diagonal()
    if not np.all(pivots > 0):
        return None
    return sp.csr_array(factors.L @ sp.diags_array(np.sqrt(pivots)))[factors.perm_r]


def _rows_scaled(M: Any, units: Array) -> Any:
    return sp.diags_array(units) @ M if sp.issparse(M) else units[:, None] * M


def _scaled(M: Any, units: Array) -> Any:
    return _rows_scaled(_rows_scaled(M, units).T, units)


def _plus_diagonal(M: Any, diagonal: Array) -> Any:
    return M + (sp.diags_array(diagonal) if sp.issparse(M) else np.diag(diagonal))


def _on_grid(L: Any) -> Any:
    return (L * 2.0**24).rint() / 2.0**24 if sp.issparse(L) else np.rint(L * 2.0**24) / 2.0**24
