"""Proved bounds on the SVM's optimum, from any weights beta = y alpha and their scores.

The weights give w = sum_i beta_i phi(x_i). Any multiple of w with any offset gives an upper bound,
and the weights, shrunk until they sum to exactly zero, give a lower one.
"""

from math import fsum

import numpy as np

from ...algorithms.kernels import Kernel, linear_rows, tiled_depth
from ...algorithms.weights import State
from ...arithmetic.numbers import UP, U, gamma
from ...inputs import Array
from ...solution import Bounds


def offset_of(state: State) -> float:
    """As in libsvm: the mean that the free points ask for, or else the middle of its range."""
    wanted, rising, falling = state.scores / 2, state.alpha < state.caps, state.alpha > state.floors
    if (rising & falling).any():
        return float(wanted[rising & falling].mean())
    return float(wanted[rising].max() + wanted[falling].min()) / 2


def cost_bounds(
    kernel: Kernel, state: State, y: Array, offsets: Array, indefinite: float
) -> Bounds:
    """`offsets` bounds the error in each row of X, and `indefinite` that in the kernel's sign."""
    beta, prices = state.alpha, state.caps - state.floors
    sizes, rounding = abs(beta), gamma(len(y) + 8)
    # This much weight, in all, must go for the sum to be zero and the prices to be their decimals.
    removed = abs(fsum(beta)) + 4 * U * sizes.sum()
    explicit = linear_rows(kernel, state.points) is not None
    pulls, errors, low, high = (_by_weights if explicit else _by_scores)(kernel, state, y, removed)
    moves = kernel.displacement(state.points, offsets) + np.zeros(len(y))
    length = np.sqrt(low) + sizes @ moves * UP
    lower = (sizes.sum() * (1 - rounding) - removed) - length**2 / 2 * (1 + rounding)

    errors = errors + np.sqrt(high) * moves * UP
    order = np.argsort(pulls - y)
    middle = order[min(np.searchsorted(np.cumsum(prices[order]), prices[y < 0].sum()), len(y) - 1)]
    upper = np.inf
    for b in (offset_of(state), y[middle] - pulls[middle]):
        margins = y * (pulls + b) - errors - 4 * U * (abs(pulls) + abs(b) + 1)
        # Where points are dear, it is cheaper to stretch w than to let any fall short.
        for stretch in (1, (1 + 8 * U) / np.clip(margins[sizes < prices].min(initial=1), 0.5, 1)):
            cost = stretch**2 * high / 2 + prices @ np.maximum(1 - stretch * margins, 0)
            upper = min(upper, cost * (1 + rounding))
    upper += indefinite * (prices @ prices) / 2
    return Bounds(
        max(float(lower), 0.0), float(upper), basis="allowance" if indefinite else "exact"
    )


def _by_weights(
    kernel: Kernel, state: State, y: Array, removed: float
) -> tuple[Array, Array, float, float]:
    """With a linear kernel, w is a vector. Its rounding then does not grow with the square of X."""
    X = linear_rows(kernel, state.points)
    w, reach = state.alpha @ X, abs(X)
    square = float(w @ w) * (1 + gamma(len(w) + 2))
    rounding = gamma(int(np.count_nonzero(state.alpha)) + 4)
    slack = rounding * np.linalg.norm(abs(state.alpha) @ reach)
    slack += removed * np.sqrt(kernel.diagonal(state.points).max())
    return (
        X @ w,
        gamma(len(w) + 4) * (reach @ abs(w)),
        (np.sqrt(square) + 1.01 * slack) ** 2,
        square,
    )


def _by_scores(
    kernel: Kernel, state: State, y: Array, removed: float
) -> tuple[Array, Array, float, float]:
    """Each w'phi(x_i) with its error, and twice an upper bound on |w|^2, for the shrunk weights."""
    h = kernel.errors(state.points, gamma(tiled_depth(len(y))))
    pulls, sizes = y - state.scores / 2, abs(state.alpha)
    largest = max(kernel.largest, abs(kernel.diagonal(state.points)).max() + abs(kernel.offset))
    errors = (
        h * state.travelled.sum() + state.travelled @ h + state.noise + 2 * U * (abs(pulls) + 1)
    )
    errors = (errors + removed * 2 * largest) * 1.01
    square = state.alpha @ pulls + (sizes @ errors + gamma(len(y)) * (sizes @ abs(pulls))) * 1.01
    square = max(float(square + removed * (abs(pulls) + errors).max()), 0.0)
    return pulls, errors, square, square
