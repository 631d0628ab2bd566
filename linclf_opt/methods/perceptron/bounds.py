"""Proved bounds on the perceptron's least total violation.

Any w gives an upper bound. Any u with Z'u = 0 and 0 <= u <= costs gives the lower bound sum(u).
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...algorithms.rows import Rows
from ...arithmetic.definite import distance_to_solution
from ...arithmetic.matrices import Matrix
from ...arithmetic.numbers import UP, Numbers, U, gamma, is_own_decimal
from ...certificates.core.program import Program, System
from ...inputs import Array
from ...solution import Bounds

AT_A_BOUND = 1e-7  # a share of its cost: the interior-point method leaves such a u far nearer


def violation_bounds(X: Array, codes: Array, costs: Array, w: Array, u: Array) -> Bounds:
    """From nearly optimal w and u."""
    origin = X[0]  # shifting the points changes only the biases
    rows = Rows(X - origin, codes)
    slips = U * (abs(rows.X).max(axis=0) + abs(X).max(axis=0) * np.ptp(X, axis=0).astype(bool))
    if np.any(slips > 1e-11 * abs(rows.X).max(axis=0)):
        slips = np.where(is_own_decimal(X).all(axis=0), U * abs(rows.X).max(axis=0), slips)
    W = w.reshape(-1, X.shape[1] + 1).copy()
    W[:, 0] += W[:, 1:] @ origin
    error = rows.rounding(W.ravel()) + 2 * (abs(W[:, 1:]) @ slips).max()
    rounding = gamma(len(rows) + 8)
    upper = costs @ np.maximum(1 - rows @ W.ravel() + error, 0) * (1 + rounding)
    lower = _dual_value(rows, codes, np.r_[0, slips], costs, u) * (1 - rounding)
    bounds = Bounds(float(lower), float(upper), basis="exact")
    return bounds if bounds.tight else bounds & _by_the_general_proof(X, codes, costs, w, u)


def _dual_value(rows: Rows, codes: Array, slips: Array, costs: Array, u: Array) -> float:
    """The rows strictly between their bounds can absorb what is left of Z'u."""
    u = np.where(u < AT_A_BOUND * costs, 0, np.minimum(u, costs))
    freedom = np.minimum(u, costs - u)
    free = np.flatnonzero(freedom > AT_A_BOUND * costs)
    Phi = np.column_stack([np.ones(len(rows.X)), rows.X])
    shares = np.zeros((2, len(Phi), rows.signs.shape[1]))
    for k, signs in enumerate(rows.signs.T):
        shares[:, :, k] = [
            np.bincount(rows.point, part * u, len(Phi)) for part in (signs, abs(signs))
        ]
    gross = shares[1].T @ abs(Phi)
    residual = abs(shares[0].T @ Phi) + gamma(len(rows) + 8) * gross
    residual += shares[1].sum(axis=0)[:, None] * slips * (gross > 0)

    needed = (
        gross > 0
    )  # equal floats have equal decimals, so a feature that cancels does so exactly
    if len(needed) > 1:  # among classes that share rows, the equations of one follow from the rest
        pairs = abs(rows.signs[u > 0])
        groups = connected_components(pairs.T @ pairs > 0)[1]
        needed[np.unique(groups, return_index=True)[1]] = False
    if not (needed.any() and len(free)):
        return 0.0
    E = (rows[free] * freedom[free, None]).T[needed.ravel()]
    spread = (np.tile(slips, len(needed))[:, None] * freedom[free])[needed.ravel()] + U * abs(E)
    distance = distance_to_solution(E, spread * UP, residual[needed] * UP)
    return u.sum() - distance * np.linalg.norm(freedom[free]) * UP if distance < 0.5 else 0.0


def _by_the_general_proof(X: Array, codes: Array, costs: Array, w: Array, u: Array) -> Bounds:
    """For ties and dependent features, which need exact arithmetic or the allowance."""
    from ...certificates.search.prover import Prover  # a usual fit need not load the solvers
    from ...certificates.search.solvers import Guess

    rows = Rows(X, codes)
    m, width = len(rows), rows.width
    every, (i, k) = np.arange(m), np.nonzero(rows.signs)
    entries = rows.signs[i, k, None] * np.column_stack([np.ones(len(X)), X])[rows.point[i]]
    which, j = np.nonzero(entries)
    columns = 1 + k[which] * entries.shape[1] + j
    Z = Matrix(i[which], columns, Numbers.of_decimals(entries[which, j]), m)
    xi = Matrix.picking(1 + width + every)
    margins = Matrix.total([Z, xi, Matrix.of_integers(every, 0 * every, -1, m)])
    system = System(Matrix.stack([margins, xi]), 1 + width + m, np.zeros(2 * m, bool))
    cost = Matrix(0 * every, xi.columns, Numbers.of_decimals(costs), 1)
    prover = Prover(Program(cost, Matrix.stack([]), Matrix.stack([]), system))
    with np.errstate(all="ignore"):
        point = np.r_[1, w, np.maximum(1 - rows @ w, 0)]
        prover.consider(Guess("optimal", point, np.r_[u, costs - u]))
    return prover.bounds
