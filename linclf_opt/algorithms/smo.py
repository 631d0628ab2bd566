"""The SVDD dual by sequential minimal optimisation on nested working sets.

A point's score is k(x, x) - 2 sum_j alpha_j k(x, x_j): its squared distance from the centre, less
a constant. At the optimum no point that can gain weight scores above one that can lose weight.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .. import clock
from ..inputs import Array
from .jit import Hot, argmax, each
from .kernels import Kernel
from .threads import own_threads

SMALL, LARGE = 192, 8192  # working sets. A large one's matrix takes 270 MB.
MAX_ROUNDS, MAX_LARGE_SETS = 2000, 200
MOST_UPDATES = 8 * (MAX_ROUNDS + MAX_LARGE_SETS)  # of the scores, over all the calls of one fit
GAP = 4e-7  # relative. Where progress is slow, this is enough for a certificate.


class State(NamedTuple):
    """Some points, with their weights and scores, which change in place."""

    points: Array
    caps: Array
    alpha: Array
    scores: Array
    travelled: Array  # by each weight while the scores were updated, which bounds their error

    def violation(self) -> float:
        gaining, losing = self.scores[self.alpha < self.caps], self.scores[self.alpha > 0]
        return float(gaining.max(initial=-np.inf) - losing.min(initial=np.inf))

    def gap(self) -> float:
        """How much more the weights would score on the highest points. It bounds their error."""
        order = np.argsort(-self.scores)
        best = _poured(self.alpha.sum(), self.caps[order])
        return float((best - self.alpha[order]) @ self.scores[order])

    def working_set(self, size: int) -> Array:
        """The lowest points that can lose weight, and the highest that can gain it."""
        rising = np.where(self.alpha < self.caps, -self.scores, np.inf)
        falling = np.where(self.alpha > 0, self.scores, np.inf)
        donors = min(size // 2, int(np.count_nonzero(self.alpha)))
        rising[np.argpartition(falling, donors)[:donors]] = -np.inf
        return np.argpartition(rising, size - 1)[:size]

    def adopt(self, kernel: Kernel, chosen: Array, alpha: Array) -> bool:
        """Give the chosen points these weights. False if none changes."""
        change = alpha - self.alpha[chosen]
        moved = change != 0
        self.alpha[chosen] = alpha
        self.travelled[chosen] += abs(change)
        self.scores[:] -= 2 * kernel.apply(self.points, self.points[chosen[moved]], change[moved])
        return bool(moved.any())


def enclose(
    kernel: Kernel,
    points: Array,
    caps: Array,
    accuracy: float,
    start: State | None = None,
) -> State:
    """The optimal alpha, with sum 1 and 0 <= alpha <= caps, and each point's score under it."""
    with own_threads() if len(points) > SMALL else nullcontext():
        diagonal = kernel.diagonal(points)
        state = start or state_of(kernel, points, caps, _start(kernel, points, caps, diagonal))
        n, alpha, scores = len(points), state.alpha, state.scores
        value = alpha @ (scores + diagonal) / 2
        floor = kernel.rounding * max(abs(scores).max(), abs(diagonal).max())
        # Small working sets are quick unless many close points lie on the sphere, as with a narrow
        # kernel. So give up on them once they have cost as much as a large one's matrix.
        patience = iter(range(40 + n * min(n, LARGE) // 400_000))
        tolerance = max(accuracy * value, floor)
        if not _by_small_sets(kernel, state, tolerance, MAX_ROUNDS, patience):
            value = max(value, alpha @ (scores + diagonal) / 2)
            _by_large_sets(kernel, state, max(max(accuracy / 8, GAP) * value, floor))
    # The scores of a small problem were updated pair by pair, with no record of their error.
    return state if n > SMALL else state_of(kernel, points, caps, alpha)


def state_of(kernel: Kernel, points: Array, caps: Array, alpha: Array) -> State:
    used = np.flatnonzero(alpha)
    scores = kernel.diagonal(points) - 2 * kernel.apply(points, points[used], alpha[used])
    return State(points, caps, alpha, scores, alpha.copy())


def _poured(total: float, caps: Array) -> Array:
    """Fill the caps in order until the total is used up."""
    return np.clip(total - (np.cumsum(caps) - caps), 0, caps)


def _start(kernel: Kernel, points: Array, caps: Array, diagonal: Array) -> Array:
    """Put the weight on the points farthest from the centre that a random sample suggests."""
    n = len(points)
    size = n // 6 if n > 8 * SMALL else min(n, 64)
    sample = np.random.default_rng(0).choice(n, size, replace=False)
    guess = caps[sample] / caps[sample].sum()
    if n > 8 * SMALL:
        guess = enclose(kernel, points[sample], guess * caps.sum(), 1e-3).alpha
    used = guess > 0
    order = np.argsort(2 * kernel.apply(points, points[sample[used]], guess[used]) - diagonal)
    shares = np.minimum(caps, np.maximum(caps / caps.sum(), 1 / 8))[order]  # several points
    alpha = np.zeros(n)
    alpha[order] = _poured(1, shares)
    last = order[np.count_nonzero(alpha) - 1]
    alpha[last] = np.clip(alpha[last] + 1 - alpha.sum(), 0, caps[last])  # cumsum drifts
    return alpha


def _by_small_sets(
    kernel: Kernel, state: State, tolerance: float, rounds: int, patience: Iterator[int]
) -> bool:
    """True once no pair of points is out of order. Each innermost round uses up `patience`."""
    n = len(state.points)
    if n <= SMALL:
        K = kernel.block(state.points, state.points)
        return _solve_small(K, state, tolerance, islice(patience, rounds))
    size = SMALL if n <= 8 * SMALL else n // 5
    for _ in range(rounds):
        if (violation := state.violation()) <= tolerance:
            return True
        chosen = state.working_set(size)
        part = State(*(array[chosen] for array in state))
        target = max(tolerance / 2, violation * (1e-2 if size == SMALL else 1e-3))
        _by_small_sets(kernel, part, target, 20, patience)
        if not state.adopt(kernel, chosen, part.alpha):
            break
    return False


def _solve_small(K: Array, state: State, tolerance: float, rounds: Iterator[int]) -> bool:
    tiny = 1e-13 * abs(K).max() + 1e-300
    for _ in rounds:
        clock.check()
        if _pair_steps(K, *state[1:4], tolerance, tiny, 50 + len(K)):
            return True
        # Pairs crawl along a flat valley, which Newton's method crosses at once.
        for _ in range(10):
            if _newton_step(K, *state[1:4]):
                break
    return False


def _by_large_sets(kernel: Kernel, state: State, tolerance: float) -> None:
    """Until the gap is small. Single precision only steers: `adopt` recomputes the scores."""
    n = len(state.points)
    unit = max(abs(state.scores).max(), abs(kernel.diagonal(state.points)).max())
    for _ in range(MAX_LARGE_SETS):
        if (gap := state.gap()) <= tolerance:
            break
        chosen = state.working_set(min(n, LARGE))
        points, caps, alpha, scores, travelled = (array[chosen] for array in state)
        K, part = kernel.single(points, unit), State(points, caps, alpha, scores / unit, travelled)
        target = 0.9 * tolerance if n <= LARGE else max(tolerance / 2, gap / 30)
        for steps in [20, 200, *[1000] * 1000]:  # short calls let `Hot` see the cost, and Ctrl-C in
            clock.check()
            if _pair_steps(K, *part[1:4], 0.0, 1e-9, steps) or unit * part.gap() <= target:
                break
        del K  # before the next one is made
        state.adopt(kernel, chosen, alpha)


@Hot
def _pair_steps(
    K: Array, caps: Array, alpha: Array, scores: Array, tolerance: float, tiny: float, steps: int
) -> bool:
    """Move weight to the farthest point, from the donor that gains most. True once optimal."""
    n, diagonal = len(K), np.diag(K).astype(np.float64)
    full = np.where(alpha < caps, 0.0, -np.inf)
    holding = np.where(alpha > 0, 1.0, 0.0)
    merit = scores + full
    for _ in range(steps):
        i = argmax(merit)
        top, own, row = merit[i], diagonal[i], K[i]
        for k in each(n):
            lead = np.maximum(top - scores[k], 0.0) * holding[k]
            merit[k] = lead * (lead / np.maximum(own + diagonal[k] - 2 * row[k], tiny))
        j = argmax(merit)
        if (top - scores[j]) * holding[j] <= tolerance or merit[j] == 0:
            for k in each(n):
                merit[k] = np.maximum(top - scores[k], 0.0) * holding[k]
            if merit[argmax(merit)] <= tolerance:
                return True
            j = argmax(merit)
        room, other = caps[i] - alpha[i], K[j]
        distance = max(own + diagonal[j] - 2 * row[j], tiny)
        step = min((top - scores[j]) / (2 * distance), room, alpha[j])
        alpha[i] = caps[i] if step == room else alpha[i] + step
        alpha[j] -= step
        full[i], holding[i] = (0.0 if alpha[i] < caps[i] else -np.inf), 1.0
        full[j], holding[j] = 0.0, (1.0 if alpha[j] > 0 else 0.0)
        for k in each(n):
            scores[k] -= 2 * step * (row[k] - other[k])
            merit[k] = scores[k] + full[k]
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
