"""The perceptron's update rule."""

from dataclasses import dataclass

import numpy as np

from ..inputs import Array
from .jit import Hot

MAX_TRACE = 1_000_000


@dataclass(frozen=True)
class Run:
    w: Array
    converged: bool
    epochs: int
    updates: int
    trace: Array  # the row of each update, up to MAX_TRACE of them


def run(Z: Array, steps: Array, start: Array, max_epochs: int) -> Run:
    """Visit the rows in order. Add steps[i] * z_i to w at each mistake, until there is none."""
    w, trace = np.array(start, dtype=float), np.empty(MAX_TRACE, np.int64)
    visits = updates = clean = 0
    while clean < len(Z) and visits < max_epochs * len(Z):
        # Short calls at first let `Hot` see the cost, and later keep Ctrl-C prompt.
        stop = min(visits + 20_000 + min(visits, 2_000_000), max_epochs * len(Z))
        visits, updates, clean = _visit(Z, steps, w, trace, visits, stop, updates, clean)
    return Run(w, clean == len(Z), -(-visits // len(Z)), updates, trace[:updates].copy())


@Hot
def _visit(
    Z: Array, steps: Array, w: Array, trace: Array, visit: int, stop: int, updates: int, clean: int
) -> tuple[int, int, int]:
    n, i = len(Z), visit % len(Z)
    while visit < stop and clean < n:
        clean += 1
        if np.dot(Z[i], w) <= 0:  # a margin of exactly 0 is a mistake
            for j in range(len(w)):
                w[j] += steps[i] * Z[i, j]
            if updates < len(trace):
                trace[updates] = i
            updates, clean = updates + 1, 0
        visit, i = visit + 1, i + 1 if i + 1 < n else 0
    return visit, updates, clean
