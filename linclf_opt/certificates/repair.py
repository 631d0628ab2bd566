"""Turn a point that nearly solves M v = rhs into one that solves it to rounding.

A solver's residual of 1e-8 proves nothing: on ill-conditioned data it can hide any error in the
value. A repaired point is feasible, so weak duality applies to it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import qdldl
import scipy.sparse as sp

from ..inputs import Array

ROUNDING = 1e-14
REGULARISATIONS = (1e-5, 1e-7)  # let the indefinite system factor without pivoting
MAX_DENSE = 250_000


def repair(M: sp.coo_array, rhs: Array, v: Array, signed: Array, sizes: Array) -> Array | None:
    """A solution near `v` whose `signed` entries are not negative, or None.

    A signed entry moves in proportion to its own value. Another moves in proportion to its
    entry of `sizes` or, where that is NaN, to the size that its rows give it.
    """
    rows, columns, entries = M.row, M.col, abs(M.data)
    m, n = M.shape
    v = np.where(signed, np.maximum(v, 0), v)

    def gross(u: Array) -> Array:
        return np.bincount(rows, entries * abs(u)[columns], m) + abs(rhs)

    terms = gross(v)
    norms = np.bincount(columns, entries**2, n)

    def reach(terms: Array) -> Array:
        return np.bincount(columns, entries * terms[rows], n) / np.where(norms > 0, norms, 1)

    # In |w| <= t, with both near zero, t learns its size from w in a second round.
    unknown, first = np.isnan(sizes), np.maximum(abs(v), reach(terms))
    second = reach(gross(np.where(unknown, first, v)))
    sizes = np.where(unknown, np.maximum(first, 1e-2 * second), sizes)
    allowed = ROUNDING * (1 + np.sqrt(np.bincount(rows, minlength=m)) / 10)
    allowed *= terms + 1e-6 * gross(np.where(signed, 0, sizes))

    for _ in range(6):  # each round pins the entries that the last one pushed below zero
        if np.all(abs(rhs - M @ v) <= allowed):
            return v
        moved = _project(M, rhs, v, np.where(signed, v, sizes), allowed)
        if moved is None:
            return None
        v = np.where(signed, np.maximum(moved, 0), moved)
    return None


def _project(M: sp.coo_array, rhs: Array, v: Array, sizes: Array, allowed: Array) -> Array | None:
    """The solution nearest to `v` when each entry is measured in its size."""
    scaled = M.data * sizes[M.col]
    norms = np.sqrt(np.bincount(M.row, scaled**2, M.shape[0]))
    norms[norms == 0] = 1
    for solve in _least_norm_solvers(M, scaled / norms[M.row]):
        point = v
        for _ in range(8):  # iterative refinement removes the regularisation
            residual = rhs - M @ point
            if np.all(abs(residual) <= allowed / 2):
                break
            point = point + sizes * solve(residual / norms)
        if np.all(abs(rhs - M @ point) <= allowed):
            return point
    return None


def _least_norm_solvers(M: sp.coo_array, entries: Array) -> Iterator[Callable[[Array], Array]]:
    """For the matrix with M's pattern and these entries: from the most stable to the sharpest."""
    m, n = M.shape
    diagonal = np.arange(n + m)
    where = np.r_[diagonal, M.col], np.r_[diagonal, n + M.row]
    for shift in REGULARISATIONS:
        upper = sp.csc_matrix((np.r_[np.repeat([shift, -shift], [n, m]), entries], where))
        with suppress(RuntimeError, ValueError):
            factor = qdldl.Solver(upper, upper=True)
            yield lambda residual, solve=factor.solve: solve(np.r_[np.zeros(n), residual])[:n]  # type: ignore[misc]
    if m * n <= MAX_DENSE:
        yield np.linalg.pinv(upper[:n, n:].toarray().T, rcond=1e-14).dot
