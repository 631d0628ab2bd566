"""Dual coordinate descent for the linear SVM with many features (Hsieh and others, 2008).

It keeps w, so a step costs only the entries of one row. One weight alone cannot keep y'alpha = 0,
so an augmented Lagrangian enforces that, with the offset as its multiplier.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...algorithms.jit import Hot
from ...inputs import Array
from ...support import clock

MOST_PASSES = 1000  # liblinear's limit too. SMO goes on from wherever this stops
STIFFNESS = 0.02  # of the penalty on y'alpha, in mean squared lengths. More would slow each step


def descend(X: Any, y: Array, prices: Array, gap: float) -> Array:
    """Weights alpha near the optimum. They may not yet balance the classes."""
    X, draw = sp.csr_array(X), np.random.default_rng(0)
    squares = X.power(2) @ np.ones(X.shape[1])
    stiffness = STIFFNESS * float(squares.mean()) or 1.0
    rows = X.indptr, X.indices.astype(np.uint32), X.data  # unsigned, so no index is tested for sign
    alpha, w, b = np.zeros(len(y)), np.zeros(X.shape[1]), 0.0
    for _ in range(MOST_PASSES // 5):
        clock.check()
        short = 1 - y * (X @ w + b)
        if prices @ np.maximum(short, 0) - alpha @ short <= gap * alpha.sum() and alpha.any():
            break
        restless = np.flatnonzero(np.where(short > 0, prices, 0) != alpha)
        for _ in range(5):  # the others are at the bound they want, and seldom leave it
            b += stiffness * float(y @ alpha)
            # Short calls let `Hot` see the cost.
            for order in np.array_split(draw.permutation(restless), len(restless) // 1000 + 1):
                b = _pass(*rows, order, y, prices, squares, stiffness, alpha, w, b)
    return alpha


@Hot
def _pass(
    starts: Array,
    columns: Array,
    entries: Array,
    order: Array,
    y: Array,
    prices: Array,
    squares: Array,
    stiffness: float,
    alpha: Array,
    w: Array,
    b: float,
) -> float:
    """Give each weight in turn its best value, in place. It returns the new offset."""
    for i in order:
        used, row, score = columns[starts[i] : starts[i + 1]], entries[starts[i] : starts[i + 1]], b
        for k in range(len(row)):
            score += w[used[k]] * row[k]
        best = min(max(alpha[i] + (1 - y[i] * score) / (squares[i] + stiffness), 0.0), prices[i])
        change, alpha[i] = y[i] * (best - alpha[i]), best
        b += stiffness * change
        for k in range(len(row) if change else 0):
            w[used[k]] += change * row[k]
    return b
