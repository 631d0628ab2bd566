"""Move a solver's point strictly inside a system, by weighted least squares.

This is the quick way to a witness. It needs an interior, and independent equalities.
"""

from collections.abc import Iterator

import numpy as np
import qdldl
import scipy.sparse as sp

from ... import clock
from ...arithmetic.numbers import Interval
from ...inputs import Array
from ..core.program import System
from ..core.verdicts import Witness
from .local import Local, is_inside, look

# For each round: the least margin, the push, and how far a variable may go for a unit of violation.
ROUNDS = [(2e-14, 0, 1e3), (4e-13, 1, 1e3), (1e-11, 2, 1e4), (2e-10, 2, 1e5)]


def interior_points(system: System, point: Array) -> Iterator[Witness]:
    if not system.equal.any() and is_inside(system, point):
        yield Witness(Interval(point))
    last = np.inf
    for margin, push, reach in ROUNDS:
        clock.check()
        local = look(system, point, margin, push)
        if not local.violation <= 30 * max(last, margin):
            return
        last = local.violation
        step, freedom = _step(local, local.sizes * min(1.0, reach * max(last, margin)))
        point = point + step
        if not np.isfinite(point).all():
            return
        if is_inside(system, point):
            yield from (Witness(Interval(point), f) for f in _sparser_first(system, freedom))


def _step(local: Local, freedom: Array) -> tuple[Array, Array]:
    """The move that best meets the targets, and how freely each variable moved."""
    rows, columns, slopes = local.rows, local.columns, local.slopes
    height, width = len(local.values), len(freedom)
    wanted, leeway = local.targets - local.values, local.leeway

    # A row with one variable is a bound, which only makes that variable stiffer.
    bound = (np.bincount(rows, minlength=height) == 1) & (leeway > 0)
    i, j, a = rows[bound[rows]], columns[bound[rows]], slopes[bound[rows]]
    stiffness = np.minimum(abs(a) * freedom[j] / leeway[i], 1e100) ** 2
    total = 1 + np.bincount(j, stiffness, width)
    step = np.bincount(j, stiffness * wanted[i] / a, width) / total
    freedom = freedom / np.sqrt(total)

    scaled = slopes * freedom[columns]
    lengths = np.sqrt(np.bincount(rows, scaled**2, height))
    wanted = wanted - np.bincount(rows, slopes * step[columns], height)
    matters = ~bound & (lengths > 0) & ((leeway < 10 * lengths) | (abs(wanted) > leeway / 10))
    if matters.any():
        kept, norms = matters[rows], np.hypot(lengths, leeway)
        places = (np.cumsum(matters) - 1)[rows[kept]], columns[kept]
        wanted, leeway = (wanted / norms)[matters], (leeway / norms)[matters]
        step += freedom * _shortest(places, scaled[kept] / norms[rows[kept]], leeway, wanted, width)
    return step, freedom


def _shortest(places: tuple, entries: Array, leeway: Array, wanted: Array, n: int) -> Array:
    """The z of the shortest (z, e) with G z + leeway e = wanted."""
    (rows, columns), m = places, len(wanted)
    diagonal = np.arange(n + m)
    where = np.r_[diagonal, columns], np.r_[diagonal, n + rows]
    best, least = np.zeros(n), np.inf
    for shift in (1e-10, 1e-14):  # the first is the more stable, and the second the sharper
        values = np.r_[np.ones(n), -(leeway**2) - shift, entries]
        try:
            solve = qdldl.Solver(sp.csc_matrix((values, where)), upper=True).solve
        except (RuntimeError, ValueError):
            continue
        z, weights, top, bottom = np.zeros(n), np.zeros(m), np.zeros(n), wanted
        for _ in range(6):  # refinement takes the shift out again
            change = solve(np.r_[top, bottom])
            z, weights = z + change[:n], weights + change[n:]
            top = -z - np.bincount(columns, entries * weights[rows], n)
            bottom = wanted - np.bincount(rows, entries * z[columns], m) + leeway**2 * weights
            if (error := abs(bottom).max()) < least:
                best, least = z, error
            if error <= 1e-8 * abs(wanted).max():
                return best
    return best


def _sparser_first(system: System, freedom: Array) -> Iterator[Array]:
    """The core squares the equalities' matrix, which is much cheaper with fewer columns."""
    M = system.matrix
    used = system.equal[M.rows] & (M.columns > 0)
    rows, columns = M.rows[used], M.columns[used]
    counts = np.bincount(columns, minlength=system.width)
    if counts @ counts > 1e6:
        weights, largest = abs(M.floats[used]) * freedom[columns], np.zeros(M.height)
        alone = np.bincount(rows, counts[columns] == 1, M.height) > 0
        np.maximum.at(largest, rows, weights * (~alone[rows] | (counts[columns] == 1)))
        # A row with a free enough variable of its own needs no other.
        settled = alone & (largest > 1e-3 * np.bincount(rows, weights, M.height))
        needed = (weights > 1e-2 * largest[rows]) & (~settled[rows] | (counts[columns] == 1))
        yield freedom * (np.bincount(columns, needed, system.width) > 0)
    if counts @ counts < 2e9:
        yield freedom
