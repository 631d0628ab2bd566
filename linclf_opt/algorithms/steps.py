"""The two steps that improve the weights of a working set: along a pair, and Newton's."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from ..inputs import Array
from .jit import MOST_RANKED, Hot, better, each


@Hot
def pair_steps(
    K: Array,
    slots: Array,
    diagonal: Array,
    floors: Array,
    caps: Array,
    alpha: Array,
    scores: Array,
    spread: float,
    least: float,
    steps: int,
) -> int:
    """Move weight to the highest score, from the donor that gains most (Fan, Chen and Lin).

    Point i's row is K[slots[i]], and one whose slot is -1 stays as it is. It returns the number of
    steps taken, which is less than `steps` once no two scores are out of order by `spread`.
    """
    n, real = len(alpha), scores.dtype.type
    zero, tiny = real(0), real(least)
    full = np.where((alpha < caps) & (slots >= 0), zero, real(-np.inf))
    empty = np.where((alpha > floors) & (slots >= 0), zero, real(-np.inf))
    i: Any = np.argmax(scores + full)
    for taken in range(steps):
        top, best = real(scores[i] + full[i] - spread), np.int32(0)
        own, row = diagonal[i], K[slots[i]]
        for k in each(n):
            lead = np.maximum(top - scores[k] + empty[k], zero)
            distance = np.maximum(own + diagonal[k] - row[k] - row[k], tiny)
            best = better(best, lead * (lead / distance), k)
        j = best % MOST_RANKED
        if best < MOST_RANKED:
            return taken

        other, violation = K[slots[j]], scores[i] - scores[j]
        step = np.float64(violation / max(own + diagonal[j] - row[j] - row[j], tiny)) / 2
        room, held = caps[i] - alpha[i], alpha[j] - floors[j]
        step = min(step, room, held)
        alpha[i] = caps[i] if step == room else min(alpha[i] + step, caps[i])
        alpha[j] = floors[j] if step == held else max(alpha[j] - step, floors[j])
        full[i], empty[i] = (0 if alpha[i] < caps[i] else -np.inf), 0
        full[j], empty[j] = 0, (0 if alpha[j] > floors[j] else -np.inf)

        twice, base, best = real(2 * step), scores[j] - violation, np.int32(j)
        for k in each(n):
            scores[k] -= twice * (row[k] - other[k])
            best = better(best, scores[k] + full[k] - base, k)
        i = best % MOST_RANKED
    return steps


def newton_step(
    K: Array, slots: Array, floors: Array, caps: Array, alpha: Array, scores: Array
) -> bool:
    """Step towards equal scores on the free points. True unless a bound stopped it."""
    free = np.flatnonzero((alpha > floors) & (alpha < caps) & (slots >= 0))
    if len(free) < 2:
        return True
    rows, s = K[slots[free]], scores[free]
    Q = rows[:, free]
    hessian = Q[1:, 1:] - Q[1:, :1] - Q[:1, 1:] + Q[0, 0]  # the first point balances the sum
    hessian.flat[:: len(free)] += 1e-13 * abs(Q).max()  # so that dependent points have a factor
    _, step, failed = lapack.dposv(hessian, (s[1:] - s[0]) / 2)
    if failed:
        return True
    step, weights = np.concatenate([[-step.sum()], step]), alpha[free]
    bound = np.where(step > 0, caps[free], floors[free])
    reach = np.divide(bound - weights, step, out=np.full(len(step), np.inf), where=step != 0)
    length = min(1.0, reach.min())
    moved = np.where(reach <= length, bound, weights + length * step)
    alpha[free] = moved = np.minimum(np.maximum(moved, floors[free]), caps[free])
    scores -= 2 * (moved - weights) @ rows
    return length == 1
