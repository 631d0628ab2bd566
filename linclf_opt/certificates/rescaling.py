"""Restate a cone program in the units that a rough solution suggests, and solve it again.

A solver scales rows and columns by their coefficients, not by the sizes that they take on. Nor
can it mend cvxpy's cone for x^2 <= t, which sets t beside 1 however large t is. Every map here
takes each cone onto itself, so the feasible x stay the same.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from .bounds import proved_bounds
from .conic import ConeProgram
from .witness import Witness

ROUNDS = 4
FLOOR = 1e-2  # a row that vanishes takes this share of the size of its fellows
TINY = 1e-100
# A point that drifts far enough nearly meets even an impossible cone, so aim strictly inside.
MARGIN = 1e-9
# With no claim of infeasible or unbounded allowed, a failed solve still heads for a far optimum.
PERSIST = {f"{kind}tol_infeas_{name}": TINY for kind in ("", "reduced_") for name in ("abs", "rel")}


def solve_rescaled(p: ConeProgram, seconds: float = np.inf) -> Witness:
    """The first round that bounds the optimum tightly, or else the last."""
    deadline = perf_counter() + seconds
    found = Witness(p, *p.solve(max_iter=50, time_limit=seconds, **PERSIST))
    for _ in range(ROUNDS):
        seconds = deadline - perf_counter()
        if found.bounds.tight or seconds <= 0 or found.x is None or not np.isfinite(found.x).all():
            break
        found = _round(p, found.x, seconds)
    return found


def _round(p: ConeProgram, x: Array, seconds: float) -> Witness:
    maps = _row_maps(p, x)
    A, b, size = p.A, p.b, abs(p.objective(x)) or 1.0
    for M in maps:  # one at a time, since their product would lose the smaller scale to rounding
        A, b = M @ A, M @ b

    # A variable's unit is the step that changes some row, or the objective, by its whole size.
    bound = p.alone & p.signed
    slopes = abs(sp.diags_array(1.0 * ~bound) @ A).max(axis=0).toarray().ravel() if len(b) else 0
    slopes = np.maximum(slopes, np.maximum(abs(p.c) / size, np.sqrt(abs(p.P.diagonal()) / size)))
    units = 1 / np.where(slopes > 0, slopes, 1)
    maps.append(sp.diags_array(np.where(bound, 1 / (abs(A) @ units + TINY), 1)))
    U, A, b = sp.diags_array(units), maps[-1] @ A, maps[-1] @ b
    P, c, d = sp.coo_array(U @ p.P @ U / size), units * p.c / size, p.d / size
    scaled, inside = ConeProgram(P, c, d, sp.coo_array(A @ U), b, p.dims), b.copy()
    for cone, rows in p.curved:
        inside[rows] -= MARGIN * cone.interior
    steps, y = replace(scaled, b=inside).solve(max_iter=100, time_limit=seconds, **PERSIST)
    bounds = proved_bounds(scaled, steps, y, None).mapped(size)
    for M in reversed(maps):
        y = M.T @ y
    return Witness(p, units * steps, size * y, bounds)


def _row_maps(p: ConeProgram, x: Array) -> list[sp.sparray]:
    """Matrices which, applied in turn, bring every row to a size near 1 at x."""
    m, rotated = len(p.b), _rotated_cones(p)
    first, second = np.concatenate([np.zeros((0, 2), int), *(r[:, :2] for r in rotated)]).T
    # Adding and subtracting the first two rows shows such a cone as |rest|^2 <= u v.
    turn = sp.eye_array(m) + _entries(m, np.r_[first, second], np.r_[second, first], 1.0)
    turn -= _entries(m, second, second, 2.0)
    A, b = sp.csr_array(turn @ p.A), turn @ p.b
    terms = abs(A) @ abs(x) + abs(b)
    sizes = np.maximum(abs(b - A @ x), 1e-9 * terms) + TINY

    linear = p.signed | (np.arange(m) < p.dims.zero)
    divisors, shear = np.ones(m), sp.eye_array(m)
    divisors[linear] = _floored(terms[linear], terms[linear & ~p.alone])
    for cone, rows in p.curved:
        if cone.name == "second order":
            peaks = sizes[rows].max(axis=1, keepdims=True)
            divisors[rows] = np.maximum(peaks, FLOOR * peaks.max())
        elif cone.name == "exponential":  # y exp(x / y) <= z
            y, z = _floored(sizes[rows[:, 1]]), sizes[rows[:, 2]]
            divisors[rows] = np.c_[y, y, z]
            shear += _entries(m, rows[:, 0], rows[:, 1], np.log(y / z))
        else:
            divisors[rows] = cone.balance(sizes[rows])
    for rows in rotated:
        pair, rest = rows[:, :2], np.sum(sizes[rows[:, 2:]] ** 2, axis=1, keepdims=True)
        uv, constant = sizes[pair], (abs(A).sum(axis=1) == 0)[pair]
        # Beside a constant, the other must grow until it holds the rest.
        uv = np.where(constant[:, ::-1], np.maximum(uv, rest / uv[:, ::-1]), uv)
        for side, free in zip(uv.T, ~constant.T, strict=True):
            side[free] = _floored(side[free])
        divisors[rows] = np.sqrt(uv.prod(axis=1, keepdims=True))
        divisors[pair] = 2 * uv  # turning twice doubles them
    return [turn, sp.diags_array(1 / divisors) @ shear, turn]


def _rotated_cones(p: ConeProgram) -> list[Array]:
    """The second-order cones whose first two rows are u + v and u - v, up to a factor."""
    A, found = abs(p.A.tocsr()), []
    for cone, rows in p.curved:
        if cone.name == "second order" and rows.shape[1] > 2:
            first, second = A[rows[:, 0]], A[rows[:, 1]]
            twins = (abs(first - second).sum(axis=1) == 0) & (first.sum(axis=1) > 0)
            found += [rows[twins]] if twins.any() else []
    return found


def _floored(sizes: Array, fellows: Array | None = None) -> Array:
    fellows = sizes if fellows is None else fellows
    typical = np.median(fellows) if len(fellows) else 0
    return np.where((sizes > 0) | (typical > 0), np.maximum(sizes, FLOOR * typical), 1)


def _entries(order: int, rows: Array, columns: Array, values: Array | float) -> sp.coo_array:
    return sp.coo_array((values * np.ones(len(rows)), (rows, columns)), shape=(order, order))
