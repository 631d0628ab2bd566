"""Sequential minimal optimisation, for the SVM and for SVDD.

Each round improves the weights of a working set, and then updates every point's score. The set is
as large as the number of points that want to move, and its kernel rows are computed on demand.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from ..inputs import Array
from ..support import clock
from .jit import MOST_RANKED
from .kernels import Kernel
from .steps import newton_step, pair_steps
from .threads import own_threads
from .weights import State

SMALL = 640  # points whose matrix is cheaper to compute whole than a few rows at a time
MEDIUM = 1536  # points whose rows stay in double precision. Past that, single is twice as fast
LARGE = min(7000, MOST_RANKED)  # the largest working set, whose rows take at most 200 MB
MAX_ROUNDS = 2000  # far more than any fit needs. The proofs bound their rounding with it
PATIENCE = 20  # rounds without a smaller gap, after which rounding is taken to be the cause
ROUGH = 1e-3  # of the gap. Solving further is wasted while points outside the set want to move

Report = Callable[[float], None] | None


def accuracy_for(n: int) -> float:
    """The relative gap to aim at: within a proof's 5e-7, or every digit where that costs little."""
    return 4.5e-7 if n > 128 else 1e-12


def threads_for(n: int) -> Any:
    """Our own threads, for a problem large enough to pay for starting them."""
    return own_threads() if n > SMALL else nullcontext()


def improve(
    kernel: Kernel,
    state: State,
    value: Callable[[], float],
    accuracy: float,
    report: Report = None,
    first: Array | None = None,
    stake: float = 0.0,
) -> None:
    """Change the weights until the gap is at most `accuracy * value()`, or stops closing.

    `report` gets each relative gap on the way, and `first` is a working set to start with.
    A small gap allows a few scores to be well off. So any two that are out of order also count as a
    gap, of `stake` times their difference.
    """
    n, single, best, stalled = len(state.alpha), True, np.inf, 0
    with threads_for(n):
        for _ in range(MAX_ROUNDS):
            gap, enough = _error(state, stake), accuracy * value()
            if report and enough > 0:
                report(gap / value())
            best, stalled = (gap, 0) if gap < 0.95 * best else (best, stalled + 1)
            if gap <= enough or stalled > PATIENCE:
                return
            most = LARGE if single else int(LARGE / 2**0.5)  # the same memory
            chosen, first = _choose(state, most) if first is None else first, None
            whole = len(chosen) == n and enough > 0
            part = WorkingSet(kernel, state, chosen, single and len(chosen) > MEDIUM)
            part.solve(0.9 * enough if whole else max(enough / 2, ROUGH * gap), stake)
            state.adopt(kernel, chosen, part.state.alpha)
            if part.K.itemsize == 4:  # has single precision steered well enough to go on?
                single = part.state._replace(scores=state.scores[chosen]).gap() <= gap / 2
            del part  # its rows, before the next are made


def _error(state: State, stake: float) -> float:
    return max(state.gap(), stake * np.subtract(*state.extremes())) if stake else state.gap()


def _choose(state: State, most: int) -> Array:
    """The lowest points that can lose weight, and the highest that can gain it."""
    _, floors, caps, alpha, scores, _, _ = state
    if len(alpha) <= SMALL:
        return np.arange(len(alpha))
    free = scores[state.free()]  # where many are free, their common score is the level to come
    level = free.mean() if len(free) > 40 else state.level()
    restless = np.count_nonzero(np.where(scores > level, caps, floors) != alpha)
    size = min(max(int(restless) * 3 // 2, SMALL + 1), most)
    if len(alpha) <= min(2 * size, most):
        return np.arange(len(alpha))
    rising = np.where(alpha < caps, -scores, np.inf)
    falling = np.where(alpha > floors, scores, np.inf)
    donors = min(size // 2, int(np.count_nonzero(alpha > floors)))
    rising[np.argpartition(falling, donors)[:donors]] = -np.inf
    return np.argpartition(rising, size - 1)[:size]


class WorkingSet:
    """Some points, with the rows of their kernel matrix that have been needed so far.

    It only steers, so it may round freely: `adopt` recomputes the scores from the new weights.
    """

    def __init__(self, kernel: Kernel, state: State, chosen: Array, single: bool = False) -> None:
        n, real = len(chosen), np.float32 if single else np.float64
        part = State(*(array[chosen] for array in state))
        diagonal, scores = kernel.diagonal(part.points), part.scores - part.scores.mean()
        first_row = kernel.block(part.points, part.points[:1])
        self.kernel, self.unit = kernel, max(abs(diagonal).max(), abs(first_row).max()) or 1.0
        self.diagonal = (diagonal / self.unit).astype(real)
        self.state = part._replace(scores=(scores / self.unit).astype(real))
        self.K, self.slots, self.used = np.empty((n, n), real), np.full(n, -1), 0
        self._load(np.arange(n) if n <= SMALL else part.free().nonzero()[0])

    def solve(self, enough: float, stake: float) -> None:
        """Until the gap is at most `enough`, in calls short enough for Ctrl-C and the clock."""
        state, n, enough, taken, credit = self.state, len(self.slots), enough / self.unit, 0, 0.0
        for _ in range(100):  # about a million steps. The next round can go on from there
            clock.check()
            if (gap := _error(state, stake)) <= enough:
                return
            before = self.used
            violation, waiting = self.load_most_urgent()
            steps = min(max(taken // 8, self.used // 2, 200), 20_000)
            if waiting > violation / 10:  # more rows are due, so only settle the new ones
                steps = 3 * (self.used - before) // 2 + 32
            steps = self.pair_steps(violation * max(0.01, 0.5 * enough / gap), steps)
            taken += steps
            # Pairs crawl along a flat valley, which Newton's method crosses at once. It gets as
            # much time as they took, by these rough costs in nanoseconds.
            credit += 50_000 + steps * (50 + n / 4)
            free = np.count_nonzero(state.free())
            cost = 30_000 + free * (2 * n + 10 * free + free**2 / 30)
            while credit >= cost and self.K.itemsize == 8:
                credit -= cost
                if newton_step(self.K, self.slots, *state[1:5]):
                    break

    def pair_steps(self, spread: float, steps: int) -> int:
        least = 1e-13 if self.K.itemsize == 8 else 1e-9  # distance, so that equal points can trade
        return pair_steps(self.K, self.slots, self.diagonal, *self.state[1:5], spread, least, steps)

    def load_most_urgent(self) -> tuple[float, float]:
        """Fetch rows for the points that are furthest out of order. BLAS likes many at once.

        It returns how far out of order any two points are, and any one that still has no row.
        """
        _, floors, caps, alpha, scores, _, _ = self.state
        top, bottom = self.state.extremes()
        scores -= (top + bottom) / 2  # near zero, they keep their digits
        waiting, most = 0.0, max(self.used // 2, 32)
        if self.used == len(alpha):
            return top - bottom, waiting
        for urge in (scores * (alpha < caps), -scores * (alpha > floors)):
            new = ((urge > 0) & (self.slots < 0)).nonzero()[0]
            if len(new) > most:
                new = new[np.argpartition(-urge[new], most)]
                waiting = max(waiting, urge[new[most]])
            self._load(new[:most])
        return top - bottom, waiting

    def _load(self, new: Array) -> None:
        start, self.used = self.used, self.used + len(new)
        self.slots[new] = np.arange(start, self.used)
        out, points = self.K[start : self.used], self.state.points

        def store(rows: slice, columns: slice, tile: Array) -> None:
            np.multiply(tile, 1 / self.unit, out=out[rows, columns], casting="same_kind")

        if len(new):
            self.kernel.tiles(points[new], points, store)


def pair_by_pair(kernel: Kernel, state: State, most: int = 2000) -> Iterator[State]:
    """The state after each step of plain SMO, for a figure."""
    everyone = np.arange(len(state.alpha))
    part = WorkingSet(kernel, state, everyone)
    for _ in range(most):
        yield state
        part.load_most_urgent()
        if not part.pair_steps(1e-6 / part.unit, 1):
            return
        state.adopt(kernel, everyone, part.state.alpha)
