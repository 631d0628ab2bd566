"""The shortest w with Z w >= 1, or the proof that there is none.

Both come from one non-negative least-squares problem: minimise |Z'u|^2 + (1 - sum u)^2 over
u >= 0. If its optimum is 0, u is Gordan's certificate. Otherwise w = Z'u / (1 - sum u).
"""

from fractions import Fraction
from time import perf_counter
from typing import Any

import numpy as np
import scipy.linalg as la
from flint import fmpq, fmpq_mat
from scipy.optimize import nnls

from ...algorithms.rows import Rows
from ...inputs import Array
from ...support import clock


def search(rows: Rows, basis: Any, shortest: bool) -> tuple[Array | None, Array]:
    """In floats, with w = basis @ v and v as short as possible: a guess at w, and its support.

    Only a few rows matter, so solve on a working set and add the rows that the answer violates.
    Unless the `shortest` is wanted, stop at the first w that separates.
    """
    width = basis.shape[1]
    batch = min(3 * width + 20, 150 + width // 4)  # when wide, more but smaller solves
    working = np.unique(np.linspace(0, len(rows) - 1, batch).astype(int))
    support, length = working[:0], 1.0
    for _ in range(500):
        clock.check()
        Z = rows[working] @ basis
        target = np.append(np.zeros(width), 1)
        lifted = np.vstack([Z.T * length, np.ones(len(Z))])  # near |v| = 1 the two terms balance
        try:
            u, residual = nnls(lifted, target, maxiter=20 * len(Z))
        except RuntimeError:
            return None, support
        support = working[u > 0]
        if residual < 1e-11:
            return None, support
        v = la.lstsq(Z[u > 0], np.ones(len(support)), cond=1e-15, lapack_driver="gelsy")[0]
        margins, length = rows @ (basis @ v), float(np.linalg.norm(v))
        wrong = np.setdiff1d(np.flatnonzero(margins < 1 - 1e-9), working, assume_unique=True)
        if not len(wrong) or (not shortest and margins.min() > 0.01):
            return basis @ v, support
        worst = wrong[np.argsort(margins[wrong])[:batch]]
        near = working[np.argsort(margins[working])[:batch]]
        working = np.union1d(np.union1d(support, near), worst)
    return None, support


def finish(
    rows: Rows, support: Array, shortest: bool, seconds: float
) -> tuple[list[Fraction] | None, dict[int, Fraction]]:
    """Lawson and Hanson's method in exact rationals, from a guess at the support.

    Returns w and its multipliers, or None and Gordan's multipliers. It always ends, but raises
    TimeoutError rather than run past `seconds`.
    """
    deadline = perf_counter() + seconds
    lifted: dict[int, list[fmpq]] = {}

    def matrix(chosen: list[int]) -> fmpq_mat:
        for row in set(chosen).difference(lifted):
            lifted[row] = [*(fmpq(z.numerator, z.denominator) for z in rows.exactly(row)), fmpq(1)]
        return fmpq_mat([lifted[row] for row in chosen])

    def least_squares(chosen: list[int]) -> dict[int, fmpq]:
        clock.check()
        if perf_counter() > deadline:
            raise TimeoutError(f"exact arithmetic did not finish in {seconds:g} s")
        E = matrix(chosen)
        if E.nrows() == E.ncols():
            u = E.transpose().solve(fmpq_mat(len(chosen), 1, [0] * rows.width + [1]))
        else:
            u = (E * E.transpose()).solve(fmpq_mat(len(chosen), 1, [1] * len(chosen)))
        return dict(zip(chosen, u.entries(), strict=True))

    chosen = [int(row) for row in support] or [0]
    while True:
        try:
            u = least_squares(chosen)
        except ZeroDivisionError:  # rounding made dependent rows look independent
            reduced, rank = matrix(chosen).transpose().rref()
            pivots = ([e != 0 for e in line].index(True) for line in reduced.tolist()[:rank])
            chosen = [chosen[pivot] for pivot in pivots]
            continue
        if min(u.values()) > 0:
            break
        chosen = [row for row in chosen if u[row] > 0]

    while (slack := 1 - sum(u.values())) != 0:
        combined = fmpq_mat([list(u.values())]) * matrix(list(u))
        w = [_fraction(entry / slack) for entry in combined.entries()[:-1]]
        entering = rows.violated(w, level=int(shortest))
        if entering is None:
            return w, {row: _fraction(weight / slack) for row, weight in u.items()}
        u[entering] = fmpq(0)
        while min((goal := least_squares(list(u))).values()) <= 0:
            step = min(u[row] / (u[row] - goal[row]) for row in u if goal[row] <= 0)
            u = {row: moved for row in u if (moved := u[row] + step * (goal[row] - u[row])) > 0}
        u = goal
    return None, {row: _fraction(weight) for row, weight in u.items()}


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))
