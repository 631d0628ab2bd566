"""The SVDD dual: weights that sum to 1, whose scores are squared distances from the centre."""

import numpy as np

from ...algorithms.kernels import Kernel
from ...algorithms.smo import MEDIUM, Report, accuracy_for, improve, threads_for
from ...algorithms.weights import State, poured, state_of
from ...inputs import Array

THINNING = 6  # a start comes from the solution on one point in so many


def enclose(
    kernel: Kernel, points: Array, caps: Array, gap: float | None = None, report: Report = None
) -> State:
    """The optimal alpha to this relative gap, with sum 1 and 0 <= alpha <= caps."""
    with threads_for(len(caps)):
        diagonal, gap = kernel.diagonal(points), gap or accuracy_for(len(caps))
        state = ball_state(kernel, points, caps, _start(kernel, points, caps, diagonal))
        rounding = kernel.rounding * max(abs(state.scores).max(), abs(diagonal).max())

        def value() -> float:
            return max(state.alpha @ (state.scores + diagonal) / 2, rounding / gap)

        # Then no score is further off than libsvm's default allows, which is 1e-3 of a cap.
        stake = 5e-4 / caps.mean() if caps.mean() < 5e-3 and gap < 1e-6 else 0.0
        improve(kernel, state, value, gap, report, stake=stake)
    return state


def ball_state(kernel: Kernel, points: Array, caps: Array, alpha: Array) -> State:
    return state_of(kernel, points, np.zeros(len(caps)), caps, alpha, kernel.diagonal(points))


def _start(kernel: Kernel, points: Array, caps: Array, diagonal: Array) -> Array:
    """Put the weight on the points farthest from the centre that a sample suggests."""
    n = len(caps)
    if n > MEDIUM:
        sample = np.random.default_rng(0).choice(n, n // THINNING, replace=False)
        guess = enclose(
            kernel, points[sample], caps[sample] * caps.sum() / caps[sample].sum(), 1e-3
        )
        sample, weights = sample[guess.alpha > 0], guess.alpha[guess.alpha > 0]
    else:
        sample = np.arange(0, n, n // 32 + 1)
        weights = caps[sample] / caps[sample].sum()
    order = np.argsort(2 * kernel.apply(points, points[sample], weights) - diagonal)
    shares = np.minimum(caps, np.maximum(caps / caps.sum(), 1 / 8))[order]  # several points
    alpha = np.zeros(n)
    alpha[order] = poured(1, shares)
    last = order[np.count_nonzero(alpha) - 1]
    alpha[last] = min(max(alpha[last] + 1 - alpha.sum(), 0), caps[last])  # cumsum drifts
    return alpha
