"""Plan the order in which the core shows that a system's equalities can be met.

Most equalities have a variable of their own, and cost one division each. Only the rest need a
proof that their matrix has full rank, which costs far more.
"""

import numpy as np

from ...arithmetic.numbers import U
from ...inputs import Array
from ..core.program import System
from ..core.verdicts import Step

FEW = 8  # rows, which are quicker to prove together than to take apart
SHORT = 4  # variables in a row


def at_once(system: System, freedom: Array) -> tuple[Step, ...]:
    rows = _movable(system, freedom)
    return (Step(rows, freedom),) if rows.any() else ()


def in_stages(system: System, point: Array, freedom: Array) -> tuple[Step, ...]:
    if system.equal.sum() <= FEW:
        return at_once(system, freedom)
    M, freedom, left = system.matrix, freedom.copy(), _movable(system, freedom)
    used, noise = left[M.rows] & (M.columns > 0), U * M.terms(point)
    rows, columns, slopes = M.rows[used], M.columns[used], abs(M.floats[used])
    reserved = np.zeros(system.width, bool)
    first: list[Step] = []
    last: list[Step] = []

    def step(pivots: Array) -> Step:
        made = Step(np.zeros(M.height, bool), np.zeros(system.width))
        made.rows[rows[pivots]], made.freedom[columns[pivots]] = True, 1
        left[rows[pivots]], freedom[columns[pivots]] = False, 0
        return made

    for _ in range(8):
        if left.sum() <= FEW:
            break
        used = left[rows] & (freedom[columns] > 0)
        rows, columns, slopes = rows[used], columns[used], slopes[used]
        weights, counts = slopes * freedom[columns], np.bincount(columns, minlength=system.width)
        own = np.flatnonzero((counts[columns] == 1) & (weights > 30 * noise[rows]))
        if len(pivots := _heaviest(own, rows, weights, M.height)):
            # These rows come last, and their other variables may move only as far as they can.
            room = np.full(M.height, np.inf)
            room[rows[pivots]] = weights[pivots]
            np.minimum.at(freedom, columns, room[rows] / slopes)
            last.append(step(pivots))
            continue
        # A short row comes first, on one variable, and its others stay put. The long rows need
        # some variables too, so the rows with the most to spare are left to them.
        lengths = np.bincount(rows, minlength=M.height)
        pivots = _heaviest(np.flatnonzero(lengths[rows] <= SHORT), rows, weights, M.height)
        spare = np.bincount(rows, weights, M.height)[rows[pivots]] - weights[pivots]
        if not reserved.any():
            loosest = np.argsort(-spare)[: 3 * np.count_nonzero(lengths > SHORT)]
            reserved[columns[np.isin(rows, rows[pivots[loosest]])]] = True
        free = np.bincount(rows, reserved[columns], M.height) == 0
        pivots = pivots[free[rows[pivots]] & (weights > 30 * noise[rows])[pivots]]
        pivots = pivots[_apart(rows[pivots], rows, columns, lengths)]
        if len(pivots) < left.sum() / 4 or not np.any(lengths > SHORT):
            break
        first.append(step(pivots))
        freedom[columns[first[-1].rows[rows]]] = 0
    return (*first, *[Step(left, freedom)] * bool(left.any()), *reversed(last))


def _movable(system: System, freedom: Array) -> Array:
    M = system.matrix
    return system.equal & (
        np.bincount(M.rows, (freedom > 0)[M.columns] & (M.columns > 0), M.height) > 0
    )


def _apart(chosen: Array, rows: Array, columns: Array, lengths: Array) -> Array:
    """Which of the chosen rows to keep so that no two share a variable. The shorter row wins."""
    ranks = np.full(len(lengths), np.inf)
    ranks[chosen] = lengths[chosen] * len(lengths) + chosen
    best = np.full(columns.max() + 1, np.inf)
    np.minimum.at(best, columns, ranks[rows])
    return np.bincount(rows, best[columns] < ranks[rows], len(lengths))[chosen] == 0


def _heaviest(entries: Array, rows: Array, weights: Array, height: int) -> Array:
    """Of these entries, one with the largest weight in each row."""
    largest, chosen = np.zeros(height), np.full(height, -1)
    np.maximum.at(largest, rows[entries], weights[entries])
    best = entries[weights[entries] == largest[rows[entries]]]
    chosen[rows[best]] = best
    return chosen[chosen >= 0]
