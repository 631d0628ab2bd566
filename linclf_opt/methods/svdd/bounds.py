"""Proved bounds on SVDD's optimum, from any weights alpha and their scores.

Any centre and radius give an upper bound, and any feasible alpha a lower one. Both are sums of
squared distances from the centre that alpha defines, so it is enough to enclose those.
"""

import numpy as np

from ...algorithms.kernels import Kernel
from ...algorithms.smo import MAX_ROUNDS
from ...algorithms.weights import State
from ...arithmetic.numbers import UP, gamma
from ...inputs import Array
from ...solution import Bounds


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
