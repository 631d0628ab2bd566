"""Proved bounds on SVDD's optimum, from any weights alpha and their scores.

Any centre and radius give an upper bound, and any feasible alpha a lower one. Both are sums of
squared distances from the centre that alpha defines, so it is enough to enclose those.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from ..algorithms.kernels import Kernel
from ..algorithms.smo import MAX_ROUNDS
from ..algorithms.weights import State
from ..arithmetic.numbers import UP, U, gamma
from ..errors import InputError
from ..inputs import Array
from ..solution import Bounds


def cost_bounds(
    kernel: Kernel, state: State, radii: tuple[float, float], offsets: Array, indefinite: float
) -> Bounds:
    """`offsets` bounds the error in each row of X, and `indefinite` that in the kernel's sign."""
    points, _, caps, alpha, scores, travelled, _ = state
    rounding, total = gamma(len(alpha) + 8), alpha.sum()
    if not (alpha.min() >= 0 and abs(total - 1) < 1e-3):
        return Bounds(0.0, np.inf, basis="exact")

    # Each update added entries times a change of weight, and the weights do not sum to exactly 1.
    h, diagonal = kernel.errors(points, rounding + gamma(MAX_ROUNDS)), kernel.diagonal(points)
    pulls = (diagonal - scores) / 2
    errors = 2 * (h * (travelled.sum() + 1) + travelled @ h)
    errors += 3 * (abs(total - 1) + rounding) * (abs(pulls) + abs(diagonal))
    distances = scores + alpha @ pulls
    errors = (
        errors + 2 * alpha @ errors + 1e-290
    ) * 1.01  # for underflow, and dividing by the total

    # With r >= 0 the dual asks only for a sum of at most 1, so alpha can shrink to fit its caps.
    used = alpha > 0
    shrink = min(1 / total, (caps[used] / alpha[used]).min()) * (1 - rounding)
    lower = shrink * max(alpha @ (distances - errors), 0) * (1 - rounding)
    upper = min(r + caps @ np.maximum(distances + errors - r, 0) for r in radii) * (1 + rounding)
    # Two sets of weights differ by a squared length of at most twice the largest.
    upper += 2 * indefinite * min(caps.max(), 1.0) + 8 * h.max() * (not kernel.semidefinite)

    # The root of the cost is a norm of the distances, so moving the points moves it no further.
    moves = kernel.displacement(points, offsets) + np.zeros(len(alpha))
    move = min(moves.max(), np.sqrt(caps @ moves**2)) * UP
    lower, upper = max(np.sqrt(lower) - move, 0) ** 2, (np.sqrt(upper) + move) ** 2
    basis = "allowance" if indefinite else "exact"
    return Bounds(float(lower) * (1 - gamma(8)), float(upper) * (1 + gamma(8)), basis=basis)  # type: ignore[arg-type]


def row_errors(X: Any) -> Array:
    """How far each row may be from its decimals. A sparse kernel's own errors allow for that."""
    return np.zeros(X.shape[0]) if sp.issparse(X) else U * np.sqrt(np.einsum("ij,ij->i", X, X)) * UP


def indefiniteness(kernel: Kernel, points: Array, precision: float) -> float:
    """A bound on -z'K z / |z|^2 where z sums to zero. It raises if that is more than rounding.

    A Cholesky factorisation that runs to its end is exact for a matrix whose distance is at most
    gamma(n + 1) times the trace (Demmel).
    """
    K, n = kernel.block(points, points), len(points)
    kernel.largest, kernel.asymmetry = float(abs(K).max()), float(abs(K - K.T).max())
    noise = (1e-12 + 8 * precision * n) * kernel.largest + 1e-300
    if kernel.asymmetry > noise:
        raise InputError("The kernel matrix is not symmetric. Pass k(x_i, x_j) for all pairs.")
    pivot = int(np.argmin(np.diag(K) - 2 * K.mean(axis=0)))  # only differences of points matter
    K = K - K[pivot]
    K = np.delete(np.delete(K - K[:, [pivot]], pivot, 0), pivot, 1)
    doubt = 2 * gamma(n + 2) * abs(np.diag(K)).sum()
    entries = 8 * n * (kernel.errors(points, 4 * U).max())
    lifts = [
        -doubt - entries,
        *np.geomspace(8 * U * np.sqrt(n) * kernel.largest + 1e-300, noise, 4),
    ]
    for lift in lifts:
        lifted = K.copy()
        lifted[np.diag_indices_from(lifted)] += lift
        if n == 1 or not lapack.dpotrf(lifted.T, overwrite_a=True, clean=False)[1]:
            return float(lift + doubt + 64 * U * kernel.largest) if lift > 0 else 0.0
    raise InputError(
        "The kernel is not positive semidefinite (PSD) on these data, even on "
        "sum(alpha) = 1: it is indefinite, so no feature space exists. Use a PSD kernel."
    )
