"""The perceptron's update rule."""

from dataclasses import dataclass

import numpy as np

from ... import inputs
from ...algorithms.jit import Hot
from ...inputs import Array
from ...solution import Check, Outcome
from ...support import clock

MAX_TRACE = 1_000_000  # updates that are recorded, in 8 MB


@dataclass(frozen=True)
class Run:
    w: Array
    converged: bool
    epochs: int
    updates: int
    trace: Array  # the row of each update, up to MAX_TRACE of them

    def outcome(self, mistakes: float) -> Outcome:
        """Its value is the number of mistakes that w still makes."""
        values = {"w": self.w, "trace": self.trace}
        if self.converged or not mistakes:
            return Outcome(mistakes, values, checks=(Check("feasibility", mistakes),))
        reason = (
            f"the update rule still makes mistakes after {self.epochs:,} epochs, as it must "
            'without a separator. To find out if there is one, try lo.Perceptron(method="lp")'
        )
        return Outcome(mistakes, values, "iteration_limit", unchecked=reason)


def run(Z: Array, eta: float, max_epochs: int, weights: Array | None = None) -> Run:
    """Visit the rows in order. Add eta weights[i] z_i to w at each mistake, until there is none."""
    max_epochs = int(inputs.positive(max_epochs, "max_epochs"))
    steps = inputs.positive(eta, "eta") * (np.ones(len(Z)) if weights is None else weights)
    w, trace = np.zeros(Z.shape[1]), np.empty(MAX_TRACE, np.int64)
    visits = updates = clean = 0
    while clean < len(Z) and visits < max_epochs * len(Z):
        clock.check()
        # Short calls at first let `Hot` see the cost, and later keep Ctrl-C prompt.
        stop = min(visits + 2_000 + min(visits, 2_000_000), max_epochs * len(Z))
        visits, updates, clean = _visit(Z, steps, w, trace, visits, stop, updates, clean)
    return Run(w, clean == len(Z), -(-visits // len(Z)), updates, trace[:updates].copy())


@Hot
def _visit(
    Z: Array, steps: Array, w: Array, trace: Array, visit: int, stop: int, updates: int, clean: int
) -> tuple[int, int, int]:
    n, i, whole = len(Z), visit % len(Z), len(w) // 4 * 4
    while visit < stop and clean < n:
        clean += 1
        a = b = c = e = 0.0  # four sums at once, which is quicker than BLAS on one short row
        for j in range(0, whole, 4):
            a, b = a + Z[i, j] * w[j], b + Z[i, j + 1] * w[j + 1]
            c, e = c + Z[i, j + 2] * w[j + 2], e + Z[i, j + 3] * w[j + 3]
        for j in range(whole, len(w)):
            a += Z[i, j] * w[j]
        if (a + b) + (c + e) <= 0:  # a margin of exactly 0 is a mistake
            step = steps[i]
            for j in range(len(w)):
                w[j] += step * Z[i, j]
            if updates < len(trace):
                trace[updates] = i
            updates, clean = updates + 1, 0
        visit, i = visit + 1, i + 1 if i + 1 < n else 0
    return visit, updates, clean
