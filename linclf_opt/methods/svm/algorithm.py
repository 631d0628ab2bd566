"""The SVM dual in beta = y alpha: weights that sum to 0, with the scores 2 (y - K beta)."""

import numpy as np

from ...algorithms.kernels import Kernel, linear_rows
from ...algorithms.smo import LARGE, Report, accuracy_for, improve, threads_for
from ...algorithms.weights import State, poured, state_of
from ...arithmetic.numbers import U
from ...errors import InputError
from ...inputs import Array
from .descent import descend
from .interior import near_optimum

HOPELESS = 1000  # a bound on a score's rounding, in margins, beyond which the steps are noise
FEW_FEATURES = 1000  # up to which a linear fit starts from an interior point
FEW_POINTS = 192  # up to which SMO with Newton steps is quicker than that start
THINNING = 6  # a start comes from the solution on one point in so many


def separate(
    kernel: Kernel,
    points: Array,
    y: Array,
    prices: Array,
    gap: float | None = None,
    report: Report = None,
) -> State:
    """The optimal beta, to this relative gap. `report` gets each gap on the way."""
    with threads_for(len(y)):
        beta, doubtful = _start(kernel, points, y, prices)
        state = margin_state(kernel, points, y, prices, beta)
        if U * abs(beta).sum() * abs(kernel.diagonal(points)).max() > HOPELESS:
            raise InputError(
                "C is too large for the scale of these data: rounding would swamp the margin. "
                "Standardise X, or lower C."
            )

        def value() -> float:
            return max(state.alpha @ (state.scores + 2 * y) / 2, 0)

        improve(kernel, state, value, gap or accuracy_for(len(y)), report, doubtful)
    return state


def margin_state(kernel: Kernel, points: Array, y: Array, prices: Array, beta: Array) -> State:
    return state_of(
        kernel, points, np.minimum(y * prices, 0), np.maximum(y * prices, 0), beta, 2 * y
    )


def _balanced(alpha: Array, y: Array, prices: Array) -> Array:
    """Take the surplus from the heavier class, and first from its weights between the bounds."""
    surplus = alpha @ y
    own = np.flatnonzero(y * surplus > 0)
    order = own[np.argsort(-np.minimum(alpha, prices - alpha)[own])]
    alpha[order] -= poured(abs(float(surplus)), alpha[order])
    return alpha


def _start(kernel: Kernel, points: Array, y: Array, prices: Array) -> tuple[Array, Array | None]:
    """Weights to start from, and on large data the points whose weights are most in doubt."""
    X, beta = linear_rows(kernel, points), np.zeros(len(y))
    if X is not None and len(y) > FEW_POINTS:
        few = X.shape[1] <= FEW_FEATURES
        alpha = near_optimum(X, y, prices, 1e-9) if few else descend(X, y, prices, 3e-8)
        return y * _balanced(alpha, y, prices), None
    if len(y) <= 4 * FEW_POINTS:
        return beta, None
    # Give their full price to the points that a random sample puts well within the margin.
    sample = np.random.default_rng(0).permutation(len(y))[::THINNING]
    if np.ptp(y[sample]) == 0:
        return beta, None
    rough = separate(kernel, points[sample], y[sample], THINNING * prices[sample], 1e-2)
    used, bound = rough.alpha != 0, abs(rough.alpha) == THINNING * prices[sample]
    margins = y * kernel.apply(points, points[sample[used]], rough.alpha[used])
    total = min(abs(rough.alpha[bound]).sum() / 2, prices[y > 0].sum(), prices[y < 0].sum())
    doubt = np.zeros(len(y))  # how many places a point is from the last full one of its class
    for own in (np.flatnonzero(y > 0), np.flatnonzero(y < 0)):
        order = own[np.argsort(margins[own])]
        beta[order] = y[order] * poured(total, prices[order])
        doubt[order] = abs(np.arange(len(own)) - np.count_nonzero(beta[own]))
    return beta, np.argpartition(doubt, LARGE)[:LARGE] if len(y) > LARGE else None
