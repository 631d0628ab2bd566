"""The SVDD dual by sequential minimal optimisation on nested working sets.

A point's score is k(x, x) - 2 sum_j alpha_j k(x, x_j): its squared distance from the centre, less
a constant. At the optimum no point that can gain weight scores above one that can lose weight.
"""

from contextlib import nullcontext

import numpy as np
from scipy.linalg import lapack

from ..inputs import Array
from .jit import Hot
from .kernels import Kernel
from .threads import own_threads

BLOCK = 192  # the largest working set whose kernel matrix is held
MAX_ROUNDS = 2000


def enclose(
    kernel: Kernel,
    points: Array,
    caps: Array,
    accuracy: float,
    start: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """The optimal alpha, with sum 1 and 0 <= alpha <= caps, and each point's score under it."""
    with own_threads() if len(points) > BLOCK else nullcontext():
        diagonal = kernel.diagonal(points)
        alpha = start[0] if start else _start(kernel, points, caps, diagonal)
        scores = start[1] if start else scores_of(kernel, points, alpha)
        value = alpha @ (scores + diagonal) / 2
        floor = kernel.rounding * max(abs(scores).max(), abs(diagonal).max())
        _descend(kernel, points, caps, alpha, scores, max(accuracy * value, floor), MAX_ROUNDS)
    return alpha, scores


def scores_of(kernel: Kernel, points: Array, alpha: Array) -> Array:
    used = np.flatnonzero(alpha)
    return kernel.diagonal(points) - 2 * kernel.apply(points, points[used], alpha[used])


def _start(kernel: Kernel, points: Array, caps: Array, diagonal: Array) -> Array:
    """Put the weight on the points farthest from the centre that a random sample suggests."""
    n = len(points)
    size = n // 6 if n > 8 * BLOCK else min(n, 64)
    sample = np.random.default_rng(0).choice(n, size, replace=False)
    guess = caps[sample] / caps[sample].sum()
    if n > 8 * BLOCK:
        guess, _ = enclose(kernel, points[sample], guess * caps.sum(), 1e-3)
    used = guess > 0
    order = np.argsort(2 * kernel.apply(points, points[sample[used]], guess[used]) - diagonal)
    shares = np.minimum(caps, np.maximum(caps / caps.sum(), 1 / 8))[order]  # several points
    alpha = np.zeros(n)
    alpha[order] = np.clip(1 - (np.cumsum(shares) - shares), 0, shares)
    last = order[np.count_nonzero(alpha) - 1]
    alpha[last] = np.clip(alpha[last] + 1 - alpha.sum(), 0, caps[last])  # cumsum drifts
    return alpha


def _descend(
    kernel: Kernel,
    points: Array,
    caps: Array,
    alpha: Array,
    scores: Array,
    tolerance: float,
    rounds: int,
) -> None:
    """Improve alpha and its scores in place, until no pair of points is out of order."""
    n = len(points)
    if n <= BLOCK:
        return _solve_block(kernel.block(points, points), caps, alpha, scores, tolerance, rounds)
    size = BLOCK if n <= 8 * BLOCK else n // 5
    for _ in range(rounds):
        rising = np.where(alpha < caps, -scores, np.inf)
        falling = np.where(alpha > 0, scores, np.inf)
        violation = -rising.min() - falling.min()
        if violation <= tolerance:
            break
        donors = min(size // 2, int(np.count_nonzero(alpha)))
        rising[np.argpartition(falling, donors)[:donors]] = -np.inf
        chosen = np.argpartition(rising, size)[:size]
        part, step = points[chosen], alpha[chosen]
        target = max(tolerance / 2, violation * (1e-2 if size == BLOCK else 1e-3))
        _descend(kernel, part, caps[chosen], step, scores[chosen], target, 20)
        change = step - alpha[chosen]
        if not change.any():
            break
        alpha[chosen] = step
        scores -= 2 * kernel.apply(points, part[change != 0], change[change != 0])


def _solve_block(
    K: Array, caps: Array, alpha: Array, scores: Array, tolerance: float, rounds: int
) -> None:
    for _ in range(min(rounds, 200)):
        if _pair_steps(K, caps, alpha, scores, tolerance, 50 + len(K)):
            break
        # Pairs crawl along a flat valley, which Newton's method crosses at once.
        for _ in range(10):
            if _newton_step(K, caps, alpha, scores):
                break


@Hot
def _pair_steps(
    K: Array, caps: Array, alpha: Array, scores: Array, tolerance: float, steps: int
) -> bool:
    """Move weight to the farthest point, from the donor that gains most. True once optimal."""
    diagonal = np.diag(K).copy()
    tiny = 1e-13 * np.abs(K).max() + 1e-300
    full = np.where(alpha < caps, 0.0, -np.inf)
    holding = np.where(alpha > 0, 1.0, 0.0)
    for _ in range(steps):
        i = np.argmax(scores + full)
        lead = np.maximum(scores[i] + full[i] - scores, 0.0) * holding
        j = np.argmax(lead * (lead / np.maximum(diagonal[i] + diagonal - 2 * K[i], tiny)))
        if lead[j] <= tolerance:
            j = np.argmax(lead)
            if lead[j] <= tolerance:
                return True
        room = caps[i] - alpha[i]
        distance = max(diagonal[i] + diagonal[j] - 2 * K[i, j], tiny)
        step = min(lead[j] / (2 * distance), room, alpha[j])
        alpha[i] = caps[i] if step == room else alpha[i] + step
        alpha[j] -= step
        scores -= 2 * step * (K[i] - K[j])
        full[i], holding[i] = (0.0 if alpha[i] < caps[i] else -np.inf), 1.0
        full[j], holding[j] = 0.0, (1.0 if alpha[j] > 0 else 0.0)
    return False


def _newton_step(K: Array, caps: Array, alpha: Array, scores: Array) -> bool:
    """Step towards equal scores on the free points. True unless a bound stopped it."""
    free = np.flatnonzero((alpha > 0) & (alpha < caps))
    if len(free) < 2:
        return True
    Q, s = K[free][:, free], scores[free]
    hessian = Q[1:, 1:] - Q[1:, :1] - Q[:1, 1:] + Q[0, 0]  # the first point balances the sum
    hessian[np.diag_indices_from(hessian)] += 1e-13 * abs(Q).max()
    _, step, failed = lapack.dposv(hessian, (s[1:] - s[0]) / 2)
    if failed:
        return True
    step = np.append(-step.sum(), step)
    bound = np.where(step > 0, caps[free], 0.0)
    with np.errstate(all="ignore"):
        reach = np.where(step != 0, (bound - alpha[free]) / step, np.inf)
    length = min(1.0, reach.min())
    moved = np.where(reach <= length, bound, alpha[free] + length * step).clip(0, caps[free])
    scores -= 2 * (moved - alpha[free]) @ K[free]
    alpha[free] = moved
    return length == 1
