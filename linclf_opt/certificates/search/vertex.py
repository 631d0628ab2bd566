"""Move a point exactly onto a system that has no interior, or has dependent equalities.

A linear program finds the least move, with the residuals magnified so that the LP solver sees
them. Its basis says which rows end at zero, and these are then solved in fractions.
"""

from collections.abc import Iterator
from typing import Any

import highspy
import numpy as np
import scipy.sparse as sp
from flint import fmpq, fmpq_mat
from scipy.sparse.csgraph import connected_components, maximum_bipartite_matching

from ...arithmetic.matrices import Matrix
from ...arithmetic.numbers import Exact, Interval, U
from ...inputs import Array
from ...support import clock
from ..core.program import System
from ..core.verdicts import Witness
from .local import Local, is_inside, look

MOST_ENTRIES = 400_000  # for fractions: about a second a pass
LARGEST_BLOCK = 1200  # of equations that must be solved together: a few seconds
MOST_WORK = 10**9  # entries times pivots for a small move. One that needs more is not small
SECONDS = 20.0  # for one LP, since the simplex method can stall


def vertex_points(system: System, point: Array) -> Iterator[Witness]:
    """An exact solution if one is near, and then one that needs the allowance."""
    polished = _polished(system, point)
    if polished is None:
        return
    affordable = len(system.matrix.rows) <= MOST_ENTRIES and system.matrix.entries.has_fractions
    if affordable and (exact := _exact(system, polished)) is not None:
        yield Witness(exact)
    yield Witness(Interval(polished), allowance=True)


def _polished(system: System, point: Array) -> Array | None:
    """A point whose linear rows hold to rounding, and which lies inside the cones."""
    height = system.matrix.height
    for attempt in range(6):
        local = look(system, point, 1e-13 * 4**attempt, push=attempt > 1, exact=True)
        rounding = np.zeros(len(local.values))
        rounding[:height] = U * system.matrix.terms(point) + _cancelled(system.matrix, point)
        equal, signed = (np.flatnonzero(rows) for rows in (system.equal, system.signed))
        lower, upper = local.targets - local.leeway / 2, local.targets + local.leeway / 2
        upper[height:] = upper[signed] = np.inf
        lower[signed], lower[equal], upper[equal] = 0, 0, 0
        lower, upper = lower - local.values, upper - local.values
        linear = np.maximum(lower, -upper)[:height] <= 4 * rounding[:height]
        if linear[system.linear].all() and is_inside(_cones_of(system), point):
            return point
        if (found := _least_move(local, lower - 2 * rounding, upper + 2 * rounding)) is None:
            return None
        moved = point + found[0]
        point = np.where(abs(moved) <= 1e-7 * abs(found[0]), 0, moved)
    return None


def _cancelled(M: Matrix, point: Array) -> Array:
    """The doubt in each row from coefficients that are sums, such as 0.1 + 0.2 - 0.3."""
    radii = M.entries.interval.radius
    excess = np.maximum(radii - 8 * U * abs(M.floats), 0) * abs(point[M.columns])
    return np.bincount(M.rows, excess, M.height)


def _cones_of(system: System) -> System:
    return System(system.matrix, system.width, system.linear, system.cones)


def _exact(system: System, start: Array) -> Exact | None:
    point, linear = Exact.of_floats(start), np.flatnonzero(system.linear)
    plain = system.only(system.linear)
    local = look(plain, start, 0.0)
    if system.cones:  # a variable at the edge of a cone has little room to move
        near = look(system, start, 0.0)
        room = near.leeway[near.rows] / abs(near.slopes)
        curved = np.r_[~system.linear, np.ones(len(near.values) - len(system.linear), bool)]
        sizes = local.sizes.copy()
        np.minimum.at(sizes, near.columns[curved[near.rows]], 1e8 * room[curved[near.rows]])
        local.sizes[:] = np.maximum(sizes, 1e-6 * local.sizes)
    for _ in range(6):
        rows = plain.matrix.times(point)
        if rows[plain.equal].is_zero.all() and rows[plain.signed].is_nonneg.all():
            return point
        values = rows.interval.middle
        found = _least_move(local, -values, np.where(system.equal[linear], -values, np.inf))
        if found is None or (step := _solved(plain.matrix, -rows, *found[1:], len(start))) is None:
            return None
        point = point + step
    return None


def _least_move(local: Local, lower: Array, upper: Array) -> tuple[Array, Array, Array] | None:
    """The move that changes each row by between these amounts, its tight rows, and its columns."""
    clock.check()
    zoom = (np.maximum(lower, -upper) / local.terms).max(initial=0)
    if not 0 < zoom < 10:
        return None
    (height, width), units = (len(lower), len(local.sizes)), zoom * local.terms
    slopes = local.slopes * local.sizes[local.columns] / local.terms[local.rows]
    A = sp.csc_array((slopes, (local.rows, local.columns)), shape=(height, width))
    lower, upper = lower / units, upper / units
    limits = np.where(lower < -1e12, -np.inf, lower), np.where(upper > 1e12, np.inf, upper)
    highs = simplex(np.ones(2 * width), sp.hstack([A, -A], format="csc"), *limits, floor=0.0)
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    basis, both = highs.getBasis(), np.reshape(highs.getSolution().col_value, (2, width))
    basic = np.array([int(s) for s in basis.col_status]).reshape(2, width) == 1
    tight = np.array([int(s) for s in basis.row_status]) != 1
    move = (both[0] - both[1]) * local.sizes * zoom
    return move, np.flatnonzero(tight), np.flatnonzero(basic.any(axis=0))


def simplex(cost: Array, A: sp.csc_array, lower: Array, upper: Array, floor: float) -> Any:
    """HiGHS, after it has minimised cost'x with lower <= A x <= upper and x >= floor."""
    highs, lp = highspy.Highs(), highspy.HighsLp()
    options: dict[str, Any] = {
        "output_flag": False,
        "solver": "simplex",
        "small_matrix_value": 1e-12,
    }
    options |= {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
    options |= {"time_limit": max(min(SECONDS, clock.remaining()), 1e-3)}
    options |= {"simplex_iteration_limit": MOST_WORK // (A.nnz + 1)} if floor == 0 else {}
    options |= {"presolve": "on" if A.nnz > 2000 and floor == 0 else "off"}
    for name, value in options.items():
        highs.setOptionValue(name, value)
    lp.num_row_, lp.num_col_ = A.shape
    lp.col_cost_, lp.row_lower_, lp.row_upper_ = cost, lower, upper
    lp.col_lower_, lp.col_upper_ = np.full(len(cost), floor), np.full(len(cost), np.inf)
    lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_ = A.indptr, A.indices, A.data
    highs.passModel(lp)
    highs.run()
    return highs


def _solved(M: Matrix, wanted: Exact, rows: Array, columns: Array, width: int) -> Exact | None:
    """The move in these columns that changes these rows exactly as wanted.

    Such a basis is nearly triangular, so it is solved one strongly connected block at a time.
    """
    size, step = len(rows), np.full(width, fmpq(0), dtype=object)
    if size != len(columns) or not size:
        return None
    pattern = M.sparse(width, np.arange(1.0, len(M.rows) + 1))[rows][:, columns]
    partners = maximum_bipartite_matching(pattern, "column")
    if partners.min() < 0:
        return None
    pattern, columns = pattern[:, partners], columns[partners]
    count, blocks = connected_components(pattern, connection="strong")  # those needed come first
    if np.bincount(blocks).max() > LARGEST_BLOCK:
        return None
    entries, found = M.entries.exact.values[pattern.data.astype(int) - 1], [fmpq(0)] * size
    starts, others, rest = pattern.indptr.tolist(), pattern.indices.tolist(), wanted.values[rows]
    members: list[list[int]] = [[] for _ in range(count)]
    for i, block in enumerate(blocks.tolist()):
        members[block].append(i)
    for block in members:
        clock.check()
        place = {i: k for k, i in enumerate(block)}
        B, right = fmpq_mat(len(block), len(block)), fmpq_mat(len(block), 1)
        for i, k in place.items():
            total = rest[i]
            for at in range(starts[i], starts[i + 1]):
                if (j := others[at]) in place:
                    B[k, place[j]] = entries[at]
                elif found[j]:
                    total -= entries[at] * found[j]
            right[k, 0] = total
        try:
            for i, value in zip(block, B.solve(right).entries(), strict=True):
                found[i] = value
        except ZeroDivisionError:
            return None
    step[columns] = found
    return Exact(step)
