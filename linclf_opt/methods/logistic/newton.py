"""Logistic and softmax regression by Newton's method, which here is IRLS.

It minimises sum of log-losses + ridge |w|^2 / 2. Phi has a leading column of ones, and the bias
has no ridge. Two classes have one column of weights, and K classes have K.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from itertools import combinations_with_replacement, pairwise

import numpy as np
from scipy.linalg import lapack

from ...algorithms.threads import split
from ...inputs import Array
from ...support import clock


def log_loss(scores: Array, T: Array) -> tuple[float, Array]:
    """The total loss and the probabilities. Each row is a class, and each column a point."""
    if len(scores) == 1:
        small = np.exp(-abs(scores))
        loss = np.log1p(small).sum() + np.maximum(scores * (1 - 2 * T), 0).sum()
        return float(loss), np.where(scores > 0, 1, small) / (1 + small)
    scores = scores - scores.max(axis=0)
    odds = np.exp(scores)
    total = odds.sum(axis=0)
    return float(np.log(total).sum() - np.vdot(T, scores)), odds / total


def _weighted_gram(Phi: Array, roots: Array, start: int, stop: int) -> Array:
    edges = [*range(start, stop, 1024), stop]  # pieces that stay in cache
    parts = (Phi[a:b] * roots[a:b, None] for a, b in pairwise(edges))
    return reduce(np.add, (part.T @ part for part in parts))


def hessian(Phi: Array, P: Array, ridge: float, rough: bool = False) -> Array:
    """The Hessian in the weights, laid out class by class.

    If `rough`, each pair of classes leaves out the points that hold 1% of its curvature at most.
    """
    m, width = len(P), Phi.shape[1]
    H: Array = np.zeros((m, width, m, width))
    for j, k in combinations_with_replacement(range(m), 2):
        if j != k or m == 1:  # the diagonal blocks follow, since the probabilities sum to 1
            curvature, rows = P[j] * (1 - P[j] if m == 1 else P[k]), Phi
            if rough and Phi.size > 20_000:
                kept = (curvature > 0.01 * curvature.mean()).nonzero()[0]
                if 0 < len(kept) < len(Phi) / 2:
                    curvature, rows = curvature[kept], Phi[kept]
            work = partial(_weighted_gram, rows, np.sqrt(curvature))
            parts = split(work, len(rows), rows.size * 3)
            block = reduce(np.add, parts)
            H[j, :, j] += block
            if j != k:
                H[k, :, k] += block
                H[j, :, k] = H[k, :, j] = -block
    H = H.reshape(m * width, -1)
    if m > 1:  # adding one vector to every class changes no probability, so pin that direction
        pin = np.diag(H.diagonal().reshape(m, width).sum(axis=0) / m**2)
        H.reshape(m, width, m, width)[:] += pin[:, None, :]
    H.flat[:: len(H) + 1] += ridge * (np.arange(len(H)) % width > 0)
    return H


def stepper(H: Array) -> Callable[[Array], Array]:
    """The function from a gradient to its Newton step. It raises if H is not definite."""
    factor, failed = lapack.dpotrf(H + np.diag(1e-14 * H.diagonal() + 1e-300))
    if failed:
        raise np.linalg.LinAlgError("The Hessian is not positive definite.")
    return lambda gradient: -lapack.dpotrs(factor, gradient.ravel())[0].reshape(gradient.shape)


def fit(Phi: Array, T: Array, ridge: float, accuracy: float = 1e-14) -> Array:
    """The weights, one row a class."""
    W, solve = np.zeros((len(T), Phi.shape[1])), None
    if ridge and len(Phi) > 2000 + 40 * W.size:  # a sample gives a start that needs few full steps
        sample = np.random.default_rng(0).choice(len(Phi), len(Phi) // 6, replace=False)
        if T[:, sample].mean(axis=1).min() > 0 and T[:, sample].mean(axis=1).max() < 1:
            W = fit(Phi[sample], T[:, sample], ridge / 6, 1e-4)
            P = log_loss(W @ Phi[sample].T, T[:, sample])[1]
            with suppress(np.linalg.LinAlgError):  # its Hessian is often close enough too
                solve = stepper(6 * hessian(Phi[sample], P, ridge / 6))

    def evaluate(W: Array) -> tuple[float, Array]:
        loss, P = log_loss(W @ Phi.T, T)
        return loss + ridge * float(np.vdot(W[:, 1:], W[:, 1:])) / 2, P

    (value, P), last = evaluate(W), np.inf
    for _ in range(100):
        clock.check()
        gradient = (P - T) @ Phi
        gradient[:, 1:] += ridge * W[:, 1:]
        # The Hessian costs most, so keep it while it still gains a digit a step.
        far = np.inf > last > 0.03 * value
        if solve is None or far or -np.vdot(gradient, solve(gradient)) > 0.05 * last:
            try:
                solve = stepper(hessian(Phi, P, ridge, rough=bool(ridge)))
            except np.linalg.LinAlgError:
                break
        step = solve(gradient)
        last = -np.vdot(gradient, step)
        for length in (0.5**halvings for halvings in range(40)):
            trial = evaluate(W + length * step)
            if trial[0] <= value * (1 + 1e-14) - 1e-4 * length * last:
                break
        W, (value, P) = W + length * step, trial
        if last <= accuracy * value:
            break
    return W
