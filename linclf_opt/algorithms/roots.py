"""Roots of positive semidefinite matrices."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..arithmetic.numbers import ALLOWANCE
from ..inputs import Array


def root(matrix: Any) -> Array:
    """R with R'R = matrix. With the diagonal scaled to 1, only rounding is too small to keep."""
    units = np.sqrt(abs(np.diag(matrix)))
    inverse = np.divide(1, units, out=np.zeros_like(units), where=units > 0)
    scaled = (matrix + matrix.T) / 2 * np.outer(inverse, inverse)
    # Cholesky with pivoting stops at the rank, and keeps a banded matrix sparse.
    factor, order, rank, _ = lapack.dpstrf(scaled, tol=ALLOWANCE * max(len(scaled), 10))
    return np.triu(factor)[: max(rank, 1), np.argsort(order)] * (units if rank else 0)
