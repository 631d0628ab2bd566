"""Mehrotra's interior-point method for the linear SVM's dual, on many points with few features.

The kernel matrix then has a low rank, along whose flat directions SMO crawls. A Newton step costs
only n d², since it is solved for (w, b), and some twenty steps reach any accuracy.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from ...inputs import Array
from ...support import clock

MOST_STEPS = 60  # three times what it usually takes
DAMPING = 0.995  # of the step to the nearest bound, so that the point stays inside


def near_optimum(X: Any, y: Array, prices: Array, gap: float) -> Array:
    """Weights alpha, most of them exactly at a bound. They may not yet balance the classes."""
    join = sp.hstack if sp.issparse(X) else np.hstack
    Z = join([X, np.ones((len(y), 1))]) * y[:, None]
    curved, wb = np.r_[np.ones(X.shape[1]), 0.0], np.zeros(Z.shape[1])
    # Each weight pairs with its margin's surplus, and its room below the price with its slack.
    weights, excess = np.stack([prices, prices]) / 2, np.ones((2, len(y)))
    for _ in range(MOST_STEPS):
        clock.check()
        products = weights * excess
        if products.sum() <= gap * weights[0].sum():
            break
        ratios = excess / weights
        ease = 1 / ratios.sum(axis=0)
        rows = Z * np.sqrt(ease)[:, None]
        factor, failed = lapack.dpotrf(rows.T @ rows + np.diag(curved))
        if failed:
            break
        short, pull = 1 - Z @ wb + excess[0] - excess[1], weights[0] @ Z - curved * wb
        wanted = -products
        for corrected in (False, True):
            drive = short + wanted[0] / weights[0] - wanted[1] / weights[1]
            move = lapack.dpotrs(factor, pull + (ease * drive) @ Z)[0]
            change = ease * (drive - Z @ move) * np.array([[1], [-1]])
            shift = wanted / weights - ratios * change
            length = DAMPING / max(DAMPING, -(change / weights).min(), -(shift / excess).min())
            if not corrected:
                left = np.vdot(weights + length * change, excess + length * shift) / products.sum()
                wanted = left**3 * products.mean() - products - change * shift
        wb += length * move
        weights, excess = weights + length * change, excess + length * shift
    at_zero, at_price = weights / prices < excess
    return np.where(at_zero, 0.0, np.where(at_price, prices, np.minimum(weights[0], prices)))
