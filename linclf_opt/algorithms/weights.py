"""The problem that the duals of the SVM and of SVDD share, and how far weights are from solving it.

Both maximise c'alpha - alpha'K alpha, with each weight between its floor and its cap, and with the
sum of the weights held where it starts. A point's score is its slope, c - 2 K alpha. At the optimum
no point that can gain weight scores above one that can lose weight.
"""

from typing import NamedTuple

import numpy as np

from ..arithmetic.numbers import U
from ..inputs import Array
from .kernels import Kernel


class State(NamedTuple):
    """Some points, with their weights and scores, which change in place."""

    points: Array
    floors: Array
    caps: Array
    alpha: Array
    scores: Array
    travelled: Array  # by each weight while the scores were updated, which bounds their error
    noise: Array  # the rounding in each score, from adding those updates

    def free(self) -> Array:
        """Which weights are strictly between their bounds."""
        return (self.alpha > self.floors) & (self.alpha < self.caps)

    def level(self) -> float:
        """The score of the last point to be filled, if the highest took all the weight."""
        order = self.scores.argsort()[::-1]
        filled = (self.caps - self.floors)[order].cumsum()
        return self.scores[order[filled[:-1].searchsorted((self.alpha - self.floors).sum())]]

    def gap(self) -> float:
        """How much more the weights would score on the highest points. It bounds their error."""
        lead = self.scores - self.level()
        return float((np.where(lead > 0, self.caps, self.floors) - self.alpha) @ lead)

    def extremes(self) -> tuple[float, float]:
        """The highest score among the points that can gain, and the lowest that can lose."""
        top = self.scores.max(where=self.alpha < self.caps, initial=-np.inf)
        return float(top), float(self.scores.min(where=self.alpha > self.floors, initial=np.inf))

    def adopt(self, kernel: Kernel, chosen: Array, alpha: Array) -> None:
        """Give the chosen points these weights, and update every score."""
        change = alpha - self.alpha[chosen]
        moved = change.nonzero()[0]
        self.alpha[chosen] = alpha
        self.travelled[chosen] += abs(change)
        self.scores[:] -= 2 * kernel.apply(self.points, self.points[chosen[moved]], change[moved])
        self.noise[:] += U * abs(self.scores)


def state_of(
    kernel: Kernel, points: Array, floors: Array, caps: Array, alpha: Array, linear: Array
) -> State:
    """The state of these weights, where `linear` is the objective's c."""
    used = alpha.nonzero()[0]
    scores = linear - 2 * kernel.apply(points, points[used], alpha[used])
    return State(points, floors, caps, alpha, scores, abs(alpha), U * abs(scores))


def poured(total: float, caps: Array) -> Array:
    """Fill the caps in order until the total is used up."""
    return np.minimum(np.maximum(total - (caps.cumsum() - caps), 0), caps)
